"""A whole revision in memory, for work that takes too long to hold the store open."""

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
        revision = reader.revision
        return Snapshot(
            revision.id,
            revision.commit if revision.origin == "commit" else None,
            sorted(reader.all_nodes(), key=lambda node: node.id),
            sorted(reader.all_edges(), key=lambda edge: (edge.source, edge.label, edge.target)),
        )
