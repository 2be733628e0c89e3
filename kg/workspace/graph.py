"""The graph as a whole: walked, exported, or asked in SPARQL."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated, TypeVar

from msgspec import Meta

from kg.answers.cypher import Table, table
from kg.answers.export import exported
from kg.model.errors import Damaged
from kg.model.operation import operation
from kg.model.text import is_about_problems
from kg.store.reader import GraphReader
from kg.store.snapshot import Snapshot
from kg.workspace.arguments import At, Limit
from kg.workspace.revisions import Revisions

T = TypeVar("T")
_SPARQL_TURN = threading.Lock()  # a query may take a copy of the graph


class GraphQuestions(Revisions):
    def read(self, question: Callable[[GraphReader], T], *, at: str | None = None) -> T:
        """Asks any function of a reader. It must not keep the reader, wait, or ask the workspace."""
        with suppress(Damaged), self._reading(at) as [reader]:
            return question(reader)
        with self._reading(at) as [reader]:
            return question(reader)

    def export(self, *, at: str | None = None) -> list[bytes]:
        """The whole graph as JSON lines."""
        return list(self.export_as("jsonl", at=at))

    def export_as(self, format: str, *, at: str | None = None, base: str | None = None) -> Iterator[bytes]:
        """The pieces of a file. The graph is read first, so a slow consumer holds no transaction open."""
        return exported(self.read(Snapshot.of, at=at), format, base)

    @operation(
        tool="graph_sparql", example="kg sparql 'SELECT ?path { ?s kg:name \"total\"; kg:path ?path }'"
    )
    def sparql(
        self,
        query: Annotated[str, Meta(description="read-only SPARQL 1.1", max_length=20_000)],
        *,
        timeout: Annotated[float, Meta(description="seconds", ge=0.001, le=600)] = 30,
        at: At | None = None,
        limit: Limit = 200,
    ) -> Table:
        """Run SPARQL, as in: SELECT ?id { ?a kg:CALLS/kg:name "f"; kg:id ?id }"""
        from kg.store.rdf.engine import Question, run_sparql

        with _SPARQL_TURN:
            reading = self._reading_problems(at, wanted=is_about_problems(query))
            revision, found = run_sparql(reading, Question(query, timeout, limit))
        return table(revision, found, self._window(limit, 0))
