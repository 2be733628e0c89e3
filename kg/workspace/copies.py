"""Keeps the embedded Cypher engine's copy of the graph in step with the revision that is asked about."""

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

from kg.model.graph import Edge, Node
from kg.model.timeline import COMMITS, timeline
from kg.store.cypher import CypherEngine, Rows
from kg.store.cypher.amendments import Amendment, amendment
from kg.store.reader import GraphReader, Subgraph
from kg.store.screening.reader import copies_in_pieces, unscreened
from kg.workspace.source import Source


class CypherCopies:
    def __init__(self, source: Source) -> None:
        self._source, self._engine = source, CypherEngine(source.state)

    def close(self) -> None:
        self._engine.close()

    def run(
        self, reader: GraphReader, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> Rows:
        key = reader.build_id + (reader.revision.commit or "")[:16]

        def load() -> tuple[Iterable[Node], Iterable[Edge]]:
            past = self._timeline(reader)
            return chain(reader.all_nodes(), past.nodes), chain(reader.all_edges(), past.edges)

        since = partial(self._amendment, after=reader)
        return self._engine.run(
            key, load, query, parameters, timeout=timeout, max_rows=rows, reader=reader, since=since
        )

    def _amendment(self, before: GraphReader, after: GraphReader) -> Amendment | None:
        is_alike = type(before) is type(after) and copies_in_pieces(before) and copies_in_pieces(after)
        if not (is_alike and self._source.is_comparable(unscreened(before), unscreened(after))):
            return None
        if (change := amendment(before, after)) is None:
            return None
        past = self._timeline(after)
        change.nodes.extend(past.nodes)
        change.edges.extend(past.edges)
        change.ends.extend(after.nodes({edge.target for edge in past.edges}).values())
        return change._replace(cleared=("Commit", "Revision"))  # git may no longer have the earlier commits

    def _timeline(self, reader: GraphReader) -> Subgraph:
        """An edge to a file that is gone lacks an end, and so is not copied."""
        commit, source = reader.revision.commit, self._source
        past = (source.ancestry(commit, COMMITS), source.log(commit, COMMITS)) if commit else ([], [])
        return Subgraph(*timeline(reader.revision.id, *past))
