"""A whole revision in memory, for work that takes too long to hold the store open."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct

from kg.model.graph import Edge, Node
from kg.store.reader import GraphReader


class Snapshot(Struct):
    """A whole revision, in an order that depends only on its content."""

    revision: str
    commit: str | None  # none for a work tree, which may differ from its commit
    nodes: list[Node]
    edges: list[Edge]

    @staticmethod
    def of(reader: GraphReader) -> "Snapshot":
        return Snapshot.part_of(reader, reader.all_nodes(), reader.all_edges())

    @staticmethod
    def part_of(reader: GraphReader, nodes: Iterable[Node], edges: Iterable[Edge]) -> "Snapshot":
        revision = reader.revision
        return Snapshot(
            revision.id,
            revision.commit if revision.origin == "commit" else None,
            sorted(nodes, key=attrgetter("id")),
            sorted(edges, key=attrgetter("source", "label", "target")),
        )
