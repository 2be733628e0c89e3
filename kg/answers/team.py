"""Replies about a team's store."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer, Page
from kg.model.revision import Revision, Totals
from kg.model.text import counted


class Pushed(Answer):
    store: str  # to give as --store
    branch: str | None  # None where only a commit was added
    changed: bool
    is_behind: bool  # the branch is at a later commit, and was not moved
    is_shown: bool  # plain Cypher and Neo4j Browser see this branch
    with_source: bool
    parts: int
    bytes: int
    seconds: float

    def lines(self) -> Iterator[str]:
        place = self.store + (f", branch {self.branch}" if self.branch else "")
        sent = f"{counted(self.parts, 'part')}, {counted(self.bytes, 'byte')} in {self.seconds:.2f} s"
        yield f"Pushed to {place}: {sent}" if self.changed else f"{place} is up to date."
        if self.is_behind:
            yield "The branch is at a later commit, and stays there. Push with --rewind to move it back."
        elif self.branch and not self.is_shown:
            yield "Neo4j Browser shows another branch. Push with --show to change that."
        if not self.with_source:
            yield "No source text was sent. Push with --source for answers that quote code."


class Pruned(Answer):
    pushes: int
    blobs: int

    def lines(self) -> Iterator[str]:
        yield f"Deleted {counted(self.pushes, 'pushed revision')} and {counted(self.blobs, 'blob')}."


class StoredBranch(Struct):
    repository: str
    branch: str
    is_shown: bool
    revision: Revision
    time: str
    totals: Totals

    def text(self) -> str:
        name = f"{self.repository} {self.branch}{' (shown)' * self.is_shown}"
        return f"{name}: {self.revision.text()}, {counted(self.totals.files, 'file')}, pushed {self.time}"


class StoreContents(Answer):
    branches: Page[StoredBranch]

    def lines(self) -> Iterator[str]:
        yield from self.branches.lines(
            StoredBranch.text, "Branches", empty="The store is empty. Run `kg push URL` in a checkout."
        )
