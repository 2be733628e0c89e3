"""Documents from outside the repository."""

from typing import Annotated

from kg.answers.imports import DocumentCollections, ImportPlan
from kg.model.operation import operation
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.revisions import Revisions


class DocumentImports(Revisions):
    # Only a person may have kg read a folder outside the repository.
    @operation(
        tool=None, example="kg import FOLDER\nkg import FOLDER --plan ID", effect="records", operator=True
    )
    def import_(
        self,
        path: Annotated[str, text("a folder of Markdown")],
        *,
        name: Annotated[str, text("of the collection that it replaces; default: the folder's")] | None = None,
        plan: Annotated[str, text("the id of the plan to apply; without it, nothing changes")] | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> ImportPlan:
        """Plan the import of an outside folder of documents, or apply that plan."""
        from kg.actions.documents import Import
        from kg.ingest.documents.imported import ImportedDocument, linker_of
        from kg.ingest.overlays import Overlay

        read = Import(path, name)
        with self._lock:
            self._follow_location()
            built, revision = self._indexer.sync_files(None)
            with self._database.reading():
                linker = linker_of(Overlay(self._database, self._records, built, revision))
                links = sum(1 for each in read.documents for _ in each.edges(linker))
        stored = self._records.all(ImportedDocument, read.name)
        if plan is not None:
            read.apply(self._records, plan)
        before, after = ({each.id: each.sections for each in side} for side in (stored, read.documents))
        same = sum(before.get(id) == sections for id, sections in after.items())
        nodes = [node for each in read.documents for node in each.nodes()]
        window = self._window(limit, offset).shared_by(3)
        return ImportPlan(
            revision,
            read.plan_id(stored),
            applied=plan is not None,
            collection=read.name,
            folder=read.folder,
            added=len(after.keys() - before.keys()),
            changed=len(after.keys() & before.keys()) - same,
            unchanged=same,
            removed=window.page(sorted(before.keys() - after.keys()), str),
            sections=len(nodes),
            decision_records=len({node.path for node in nodes if node.kind == "adr"}),
            links=links,
            warnings=window.page(read.warnings, str),
            unsupported=window.page(read.unsupported, str),
        )

    @operation(tool=None, example="kg import list", operator=True, needs="checkout")
    def import_list(self, *, limit: Limit = 50, offset: Offset = 0) -> DocumentCollections:
        """The collections of imported documents."""
        from kg.actions.documents import collections

        with self._reading(None) as [reader]:
            page = self._window(limit, offset).cut(collections(self._records))
            return DocumentCollections(reader.revision, page)

    @operation(tool=None, example="kg import remove ID", effect="records", operator=True)
    def import_remove(self, name: Annotated[str, text("a collection's name")]) -> DocumentCollections:
        """Remove a collection of imported documents from the graph. Its folder is left alone."""
        from kg.actions.documents import remove_collection

        remove_collection(self._records, name)
        return self.import_list()
