"""Lays what the records know over a revision, which until then is a function of its files alone."""

from collections.abc import Collection
from importlib import import_module

from kg.ingest.manifest import Manifest
from kg.model.parts import Contents, Role
from kg.model.revision import Revision
from kg.store.records import Records
from kg.store.sqlite.database import Database, Stored
from kg.store.sqlite.reader import SqliteReader
from kg.store.sqlite.writer import Writer

# In order: the kinds of record that each reads, and its module, which has `apply(overlay: Overlay)`.
_OVERLAYS: list[tuple[tuple[str, ...], str]] = [
    (("file-facts",), "kg.ingest.semantic.overlay"),
    (("coverage",), "kg.ingest.providers.coverage.overlay"),
    (("evidence",), "kg.ingest.evidence"),
    (("problems", "suppression"), "kg.ingest.problems"),
    (("fact",), "kg.ingest.facts"),
    (("document",), "kg.ingest.documents.imported"),
]


class Overlay:
    """A revision that is being added to. The result must depend only on it and on the records."""

    def __init__(
        self,
        database: Database,
        records: Records,
        stored: Stored,
        revision: Revision,
        built: Manifest | None = None,
    ) -> None:
        """`built` is the revision's manifest if that is at hand, since reading it costs more than an edit."""
        self.records, self.digests, self.writer = records, stored.digests, Writer(database)
        self.manifest = built.with_files((), ()) if built else Manifest.read(self.writer, stored.membership)
        self._database, self._stored, self._revision = database, stored, revision

    def reader(self) -> SqliteReader:
        """The graph so far."""
        stored = self._stored._replace(membership=self.manifest.membership())
        return SqliteReader(self._database, stored, self._revision)

    def set_shared(self, name: str, contents: Contents) -> None:
        """Adds a part that belongs to no one file. Both ends of its edges must be in the graph."""
        self.manifest.set_links(self.writer.part_with(Role.SHARED, "/" + name, contents))

    def set_links(self, path: str, contents: Contents) -> None:
        self.manifest.set_links(self.writer.part_with(Role.LINKS, path, contents))


def apply_overlays(overlay: Overlay, kinds: Collection[str]) -> None:
    """Only those whose kinds of record exist."""
    for reads, module in _OVERLAYS:
        if any(kind in kinds for kind in reads):
            import_module(module).apply(overlay)
