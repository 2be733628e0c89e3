"""What `kg import` says."""

import shlex
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer, Page
from kg.model.text import counted


class ImportPlan(Answer):
    plan: str  # names exactly this content, and what it replaces
    applied: bool
    collection: str
    folder: str
    added: int
    changed: int
    unchanged: int
    removed: Page[str]
    sections: int
    decision_records: int
    links: int  # to symbols, files and design items, at this revision
    warnings: Page[str]
    unsupported: Page[str]

    def lines(self) -> Iterator[str]:
        yield f"{'Imported' if self.applied else 'Plan for'} {self.folder} as @{self.collection}"
        yield (
            f"Documents: {self.added:,} new, {self.changed:,} changed, {self.unchanged:,} unchanged,"
            f" {self.removed.total:,} removed"
        )
        yield f"Sections: {self.sections:,}. Decision records: {self.decision_records:,}"
        yield f"Links to code and design: {self.links:,}"
        yield from self.removed.lines(str, "Removed")
        yield from self.warnings.lines(str, "Warnings")
        yield from self.unsupported.lines(str, "Unsupported")
        if not self.applied:
            command = ["kg", "import", self.folder, "--name", self.collection, "--plan", self.plan]
            yield f"Nothing is imported yet. To apply: {shlex.join(command)}"


class DocumentCollection(Struct):
    name: str
    folder: str
    time: str  # of its latest change
    documents: int

    def text(self) -> str:
        return f"@{self.name}: {counted(self.documents, 'document')} from {self.folder}, {self.time}"


class DocumentCollections(Answer):
    collections: Page[DocumentCollection]

    def lines(self) -> Iterator[str]:
        yield from self.collections.lines(
            DocumentCollection.text, "Imported", empty="No documents are imported."
        )
