"""A repository's shown branch as plain nodes and relationships, for Cypher and Neo4j Browser."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from kg.model.graph import REPOSITORY_ID, Edge, Node
from kg.store.neo4j.blobs import batches
from kg.store.neo4j.server import Transaction
from kg.store.reader import GraphReader, Subgraph

_BATCH_ROWS = 5000
_LABELS = {
    "file": "File",
    "symbol": "Symbol",
    "route": "Route",
    "package": "Package",
    REPOSITORY_ID: "Repository",
}
_Shape = tuple[str, str, str]  # an edge's label, and those of its ends


class Side(NamedTuple):
    """A revision, and all of it that may differ from the other one."""

    reader: GraphReader | None
    rows: Subgraph


class Shown:
    """Changes it in one transaction, so that it is always one whole revision."""

    def __init__(self, transaction: Transaction, repository: str, report: Callable[[int, int], None]) -> None:
        self._transaction, self._repository, self._report = transaction, repository, report
        self._done = self._total = 0

    def change(self, before: Side, after: Side) -> bool:
        """True if the packages that it imports have changed."""
        old, new = ({node.id: node for node in side.rows.nodes} for side in (before, after))
        old_edges, new_edges = (
            {_identity(edge): edge for edge in side.rows.edges} for side in (before, after)
        )
        relabelled = {id for id in old.keys() & new.keys() if old[id].label != new[id].label}
        gone = {id: node for id, node in old.items() if id not in new or id in relabelled}
        if relabelled and after.reader:  # deleting a node deletes all its relationships
            for direction in ("in", "out"):
                labels = after.reader.count_edges()
                new_edges |= {
                    _identity(e): e for e, _ in after.reader.neighbours(relabelled, direction, labels)
                }
        fresh = {id: node for id, node in new.items() if id not in old or id in relabelled}
        # An edge to a node that was absent, such as a commit's to a file that has come back, was left out.
        renewed = gone.keys() | fresh.keys()
        kept = {key: edge for key, edge in old_edges.items() if renewed.isdisjoint(key[1:])}
        same = {
            key
            for key in kept.keys() & new_edges.keys()
            if kept[key].properties() == new_edges[key].properties()
        }
        changed = [node for id, node in new.items() if id in old and id not in gone and node != old[id]]
        self._total = len(gone) + len(fresh) + len(changed) + len(kept) + len(new_edges) - 2 * len(same)

        for (label, source, target), edges in _by_shape(
            (e for k, e in kept.items() if k not in same), old, before
        ).items():
            statement = f"{_ends(source, target)} MATCH (a)-[r:`{label}`]->(b) DELETE r"
            self._each(statement, [[edge.source, edge.target] for edge in edges])
        self._nodes("{found} DETACH DELETE n", gone.values())
        self._nodes("{found} SET n = row", changed)
        self._nodes("CREATE (n:`{label}`) SET n = row", fresh.values())
        added = (edge for key, edge in new_edges.items() if key not in same)
        for (label, source, target), edges in _by_shape(added, new, after).items():
            self._each(
                f"{_ends(source, target)} CREATE (a)-[r:`{label}`]->(b) SET r = row[2]",
                [[edge.source, edge.target, edge.properties()] for edge in edges],
            )
        return any(node.label in ("Package", "Repository") for node in (*gone.values(), *fresh.values()))

    def link_packages(self) -> None:
        """Joins what this repository imports to those that publish it, and the other way round."""
        # Two repositories that are pushed at once would each miss the other.
        self._run("MERGE (s:KgStore {key: 'links'}) SET s.turns = coalesce(s.turns, 0) + 1")
        self._run(
            "MATCH (p:Package)-[r:PUBLISHED_BY]->(o)"
            " WHERE $repository IN [p.repository, o.repository] DELETE r"
        )
        self._run(
            "MATCH (k:KgRepository) UNWIND k.publishes AS id MATCH (p:Package {id: id})"
            " WHERE p.repository <> k.owner AND $repository IN [p.repository, k.owner]"
            f" MATCH (o:Repository {{repository: k.owner, id: '{REPOSITORY_ID}'}})"
            " CREATE (p)-[:PUBLISHED_BY {provider: 'packages', precision: 'declared'}]->(o)"
        )

    def _nodes(self, statement: str, nodes: Iterable[Node]) -> None:
        rows = defaultdict(list)
        for node in nodes:
            rows[node.label].append({**node.properties(), "id": node.id, "repository": self._repository})
        for label, found in rows.items():
            self._each(statement.format(label=label, found=_match("n", label, "row.id")), found)

    def _each(self, statement: str, rows: list[Any]) -> None:
        for batch in batches(rows, _BATCH_ROWS):
            self._run("UNWIND $rows AS row " + statement, rows=batch)
            self._done += len(batch)
            self._report(self._done, self._total)

    def _run(self, statement: str, **parameters: Any) -> None:
        self._transaction.run(statement, parameters, repository=self._repository).consume()


def _identity(edge: Edge) -> tuple[str, str, str]:
    return edge.label, edge.source, edge.target


def _match(name: str, label: str, id: str) -> str:
    """The planner counts only committed nodes. With none, it would scan for each row."""
    node = f"{name}:`{label}`"
    return f"MATCH ({node} {{repository: $repository, id: {id}}}) USING INDEX SEEK {node}(repository, id)"


def _ends(source: str, target: str) -> str:
    return f"{_match('a', source, 'row[0]')} {_match('b', target, 'row[1]')}"


def _by_shape(edges: Iterable[Edge], nodes: dict[str, Node], side: Side) -> dict[_Shape, list[Edge]]:
    listed = list(edges)
    labels = _labels({id for edge in listed for id in (edge.source, edge.target)}, nodes, side.reader)
    shapes = defaultdict(list)
    for edge in listed:
        if edge.source in labels and edge.target in labels:
            shapes[edge.label, labels[edge.source], labels[edge.target]].append(edge)
    return shapes


def _labels(ids: Collection[str], nodes: dict[str, Node], reader: GraphReader | None) -> dict[str, str]:
    """Most ids say what they are, which saves loading their parts."""
    found = {
        id: label
        for id in ids
        if (label := nodes[id].label if id in nodes else _LABELS.get(id.partition(":")[0]))
    }
    if reader and (rest := [id for id in ids if id not in found]):
        found |= {id: node.label for id, node in reader.nodes(rest).items()}
    return found
