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
        name: Annotated[str, text("the collection to make or replace; default: the folder's")] | None = None,
        plan: Annotated[str, text("the id of the plan to apply; without it, nothing changes")] | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> ImportPlan:
        """Plan the import of an outside folder of documents, or apply that plan."""
        from kg.actions.documents import Import
        from kg.ingest.documents.imported import linker_of
        from kg.ingest.overlays import Overlay

        read = Import(path, name)
        with self._lock:
            self._follow_location()
            built, revision = self._indexer.sync_files(None)
            with self._database.reading():
                linker = linker_of(Overlay(self._database, self._records, built, revision))
                links = sum(1 for each in read.documents for _ in each.edges(linker))
        return read.planned(self._records, plan, revision, links, self._window(limit, offset))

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
