"""One revision as the statements that create it in kglite.

Its bulk loaders change values: CSV has no empty string, and `from_records` turns a mixed column into text.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from kg.model.errors import KgError
from kg.model.graph import Edge, Node
from kg.model.vocabulary import NODE_PROPERTIES
from kg.store.cypher.amendments import Amendment
from kg.store.cypher.messages import Batch
from kg.store.cypher.tokens import quote

FORMAT = 1  # raise it when the statements change, so that saved projections are rebuilt
_BATCH_ROWS = 1000


def amending(change: Amendment) -> Iterator[Batch]:
    yield from (Batch(f"MATCH (n:{quote(label)}) DETACH DELETE n", []) for label in change.cleared)
    gone = defaultdict(list)
    for node in change.gone:
        gone[node.label].append([node.id])
    for label, rows in gone.items():
        yield Batch(f"UNWIND $rows AS row MATCH (n:{quote(label)} {{id: row[0]}}) DETACH DELETE n", rows)
    yield from batches(change.nodes, change.edges, change.ends)


def batches(nodes: Iterable[Node], edges: Iterable[Edge], present: Iterable[Node] = ()) -> Iterator[Batch]:
    """An edge may also end at a node that is `present` already."""
    labels: dict[str, str] = {}
    pending: defaultdict[str, list[list[Any]]] = defaultdict(list)
    for node in nodes:
        if node.id in labels:
            raise KgError(f"The graph has two nodes with the id {node.id}.")
        labels[node.id] = node.label
        # Every kglite node has a title. One that equals the id is hidden from keys() and properties().
        # The nulls declare each property, or matching on one that no node has yet would be an error.
        values = {"id": node.id, **dict.fromkeys(NODE_PROPERTIES[node.label]), "title": node.id}
        rows = pending[node.label]
        rows.append(list((values | node.properties()).values()))
        if len(rows) == _BATCH_ROWS:
            yield _node_batch(node.label, pending.pop(node.label))
    for label, rows in pending.items():
        yield _node_batch(label, rows)

    labels.update((node.id, node.label) for node in present)
    shapes: defaultdict[tuple[str, ...], list[list[Any]]] = defaultdict(list)
    for edge in edges:
        # No pattern can match an edge that lacks an end.
        if edge.source in labels and edge.target in labels:
            properties = edge.properties()
            shape = (edge.label, labels[edge.source], labels[edge.target], *properties)
            rows = shapes[shape]
            rows.append([edge.source, edge.target, *properties.values()])
            if len(rows) == _BATCH_ROWS:
                yield _edge_batch(shape, shapes.pop(shape))
    for shape, rows in shapes.items():
        yield _edge_batch(shape, rows)


def _node_batch(label: str, rows: list[list[Any]]) -> Batch:
    keys = dict.fromkeys(["id", *NODE_PROPERTIES[label], "title"])
    return Batch(f"UNWIND $rows AS row CREATE (:{quote(label)} {_map(keys, 0)})", rows)


def _edge_batch(shape: tuple[str, ...], rows: list[list[Any]]) -> Batch:
    label, source, target, *keys = shape
    return Batch(
        f"UNWIND $rows AS row MATCH (a:{quote(source)} {{id: row[0]}}), (b:{quote(target)} {{id: row[1]}}) "
        f"CREATE (a)-[:{quote(label)} {_map(keys, 2)}]->(b)",
        rows,
    )


def _map(keys: Iterable[str], first_column: int) -> str:
    entries = (f"{quote(key)}: row[{column}]" for column, key in enumerate(keys, first_column))
    return "{" + ", ".join(entries) + "}"
