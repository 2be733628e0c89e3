"""Resolves source files into the rows of their links, in this process or in a worker."""

import msgspec

from kg.ingest.manifest import Manifest
from kg.ingest.syntax.facts import Uses
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.linker import link_file
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.view import ANY_CHANGE_READ, View, pack_reads
from kg.model.graph import CallCounts, Diagnostic
from kg.model.parts import Contents
from kg.store.sqlite.database import Database
from kg.store.sqlite.writer import Writer

RECURSION_LIMIT = 50_000  # the resolver's own limits bound its depth


class Linker:
    def __init__(self, view: View) -> None:
        self._view = view
        self._evaluator = Evaluator(Program(view))

    def close(self) -> None:
        """Frees what it holds now, which is far quicker than leaving its cycles to the collector."""
        self._evaluator.program.forget()
        self._view.interface.cache_clear()

    def link(self, path: str) -> Contents:
        program, view = self._evaluator.program, self._view
        program.start_file()
        definitions, uses = view.definitions(path), Uses(*view.section(path, "uses"))
        try:
            edges, sites, calls = link_file(self._evaluator, path, definitions, uses)
        except (LookupError, TypeError, ValueError, AttributeError, AssertionError, RecursionError) as error:
            # What it had read is lost with the stack, so any change makes it worth another try.
            self._evaluator = Evaluator(Program(view))
            problem = Diagnostic(
                path, 0, "resolution-failed", f"Its calls are missing: {error!r}"[:300], "warning"
            )
            return Contents(diagnostics=[problem], calls=CallCounts(), reads=pack_reads([ANY_CHANGE_READ]))
        return Contents(edges=edges, sites=sites, calls=calls, reads=pack_reads(program.reads()))


class WorkerLinker(Linker):
    """Reads the files of a revision that the parent is building, and has published for this."""

    def __init__(self, state: str, membership: bytes) -> None:
        tables = Writer(Database(state))
        super().__init__(View(tables, Manifest.read(tables, membership)))

    def link_packed(self, paths: list[str]) -> list[bytes]:
        return [msgspec.msgpack.encode(self.link(path)) for path in paths]
