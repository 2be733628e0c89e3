"""A revision with its drift as Problem nodes. Finding drift takes time, so only a question about it does."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, cast

from xxhash import xxh3_64_hexdigest

from kg.model.graph import Edge, Node
from kg.store.reader import Direction, GraphReader, Subgraph
from kg.store.screening.reader import ScreenedReader, unscreened


def with_present_drift(reader: GraphReader, drift: Subgraph) -> GraphReader:
    added = cast(GraphReader, _WithDrift(unscreened(reader), drift))
    return reader.over(added) if isinstance(reader, ScreenedReader) else added


class _WithDrift:
    """It takes the place of any that was recorded."""

    def __init__(self, reader: GraphReader, drift: Subgraph) -> None:
        self._reader, self._edges = reader, drift.edges
        self._added = {node.id: node for node in drift.nodes}
        problems = reader.nodes_labelled(["Problem"])
        self._recorded = {node.id for node in problems if node.get("source") == "drift"}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)

    @cached_property
    def build_id(self) -> str:
        return xxh3_64_hexdigest(repr((self._reader.build_id, self._added)).encode())

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        found = self._kept(self._reader.nodes(ids).values())
        return {node.id: node for node in found} | {id: self._added[id] for id in ids if id in self._added}

    def nodes_named(self, names: Collection[str]) -> list[Node]:
        wanted = {name.lower() for name in names}
        added = (node for node in self._added.values() if node.name.lower() in wanted)
        return [*self._kept(self._reader.nodes_named(names)), *added]

    def nodes_labelled(self, labels: Collection[str]) -> list[Node]:
        added = self._added.values() if "Problem" in labels else ()
        return [*self._kept(self._reader.nodes_labelled(labels)), *added]

    def neighbours(
        self, ids: Collection[str], direction: Direction, labels: Collection[str]
    ) -> list[tuple[Edge, Node]]:
        found = self._reader.neighbours(ids, direction, labels)
        if "FOUND_IN" not in labels:
            return found
        ends = [(edge.source, edge.target)[:: 1 if direction == "out" else -1] for edge in self._edges]
        own = [(edge, far) for edge, (near, far) in zip(self._edges, ends, strict=True) if near in ids]
        nodes = self.nodes([far for _, far in own])
        kept = [each for each in found if each[0].source not in self._recorded]
        return kept + [(edge, nodes[far]) for edge, far in own if far in nodes]

    def all_nodes(self) -> Iterator[Node]:
        return chain(self._kept(self._reader.all_nodes()), self._added.values())

    def all_edges(self, labels: Collection[str] | None = None) -> Iterator[Edge]:
        added: Sequence[Edge] = self._edges if labels is None or "FOUND_IN" in labels else ()
        return chain(
            (each for each in self._reader.all_edges(labels) if each.source not in self._recorded), added
        )

    def _kept(self, nodes: Iterable[Node]) -> Iterator[Node]:
        return (node for node in nodes if node.id not in self._recorded)
