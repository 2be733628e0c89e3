"""Pairs the nodes of two revisions, through moves and renames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from kg.model.graph import Edge, Node, file_id, path_of
from kg.model.vocabulary import DESIGN_LABELS, PROOF_LABELS, PROSE_LABELS
from kg.store.reader import GraphReader, Subgraph

_POSITIONS = ("path", "line")  # of a design item; moving one is no change


class Pair(NamedTuple):
    """A node that was added has no `old`; one that was removed has no `new`."""

    old: Node | None
    new: Node | None
    changed: tuple[str, ...] = ()  # `signature`, `body`, or a design item's properties

    @property
    def node(self) -> Node:
        node = self.new or self.old
        assert node
        return node

    @property
    def change(self) -> str:
        old, new = self.old, self.new
        if old is None or new is None:
            return "removed" if new is None else "added"
        if (old.path, old.qualified_name) == (new.path, new.qualified_name) or old.id == new.id:
            return "changed"
        return "moved" if old.name == new.name or old.label == "File" else "renamed"


class Comparison(NamedTuple):
    before: GraphReader
    after: GraphReader
    nodes: list[Pair]
    edges: list[tuple[Edge | None, Edge | None]]
    files: list[Pair]  # those whose bytes or path differ at all

    def design_changes(self) -> set[str]:
        """The design items whose text changed. A new file under a glob is no such change."""
        changed = {pair.node.id for pair in self.nodes if pair.node.label in DESIGN_LABELS}
        edges = (new or old for old, new in self.edges)
        return changed | {
            edge.source for edge in edges if edge and edge.provider == "design" and edge.mapping is None
        }


def compare(
    before: GraphReader, after: GraphReader, is_unchanged: Callable[[Node], bool] = lambda file: False
) -> Comparison:
    """`is_unchanged` is asked about a file of `before` that is missing or differs."""
    old, new = _without_notes(before.apart_from(after)), _without_notes(after.apart_from(before))
    if same := {node.path for node in old.nodes if node.label == "File" and is_unchanged(node)}:
        is_sparse = not same <= {node.path for node in new.nodes}
        old, new = (_without(graph, same, is_sparse) for graph in (old, new))
    pairs = _pair(old.nodes, new.nodes)
    became = {pair.old.id: pair.new.id for pair in pairs if pair.old and pair.new}
    old_edges = {
        (_relation(e), became.get(e.source, e.source), became.get(e.target, e.target)): e
        for e in _guesses_first(old.edges)
    }
    new_edges = {(_relation(e), e.source, e.target): e for e in _guesses_first(new.edges)}
    edges = [(old_edges.get(key), new_edges.get(key)) for key in sorted(old_edges.keys() | new_edges.keys())]
    return Comparison(
        before,
        after,
        [pair for pair in pairs if pair.changed or pair.change != "changed"],
        [
            (a, b)
            for a, b in edges
            if not (a and b and (a.provider, a.precision) == (b.provider, b.precision))
        ],
        [pair for pair in pairs if pair.node.label == "File"],
    )


def _without_notes(graph: Subgraph) -> Subgraph:
    """Proof and prose are about the code. A changed document is a changed file, and no more."""
    notes = {node.id for node in graph.nodes if node.label in (*PROOF_LABELS, *PROSE_LABELS)}
    edges = [edge for edge in graph.edges if notes.isdisjoint((edge.source, edge.target))]
    nodes = [node for node in graph.nodes if node.id not in notes]
    return Subgraph(nodes, [edge for edge in edges if edge.label != "MENTIONS"])


def _relation(edge: Edge) -> str:
    """A guess and a certain call between two nodes are one edge, known more or less well."""
    return "CALLS" if edge.label == "MAY_CALL" else edge.label


def _guesses_first(edges: list[Edge]) -> list[Edge]:
    """Without what contains what, which the nodes' own changes tell, and what a test was seen to run."""
    kept = (edge for edge in edges if edge.label not in ("CONTAINS", "COVERS", "MEASURES", "MISSES"))
    return sorted(kept, key=lambda edge: edge.label != "MAY_CALL")


def _without(graph: Subgraph, paths: set[str | None], is_sparse: bool) -> Subgraph:
    """In a sparse checkout, imports of what is left out look like packages, so only edited files count."""
    nodes = [
        node for node in graph.nodes if node.path not in paths and not (is_sparse and node.label == "Package")
    ]
    edited = {node.path for node in nodes}
    edges = [edge for edge in graph.edges if paths.isdisjoint((path_of(edge.source), path_of(edge.target)))]
    return Subgraph(nodes, [edge for edge in edges if not is_sparse or path_of(edge.source) in edited])


def _pair(old_nodes: list[Node], new_nodes: list[Node]) -> list[Pair]:
    old, new = (
        {node.id: node for node in sorted(nodes, key=lambda node: node.id)}
        for nodes in (old_nodes, new_nodes)
    )
    whole = _whole_hashes(old.values()), _whole_hashes(new.values())
    pairs: list[Pair] = []

    def match(key: Callable[[Node, int], Hashable], *, only_if_unique: bool = True) -> None:
        groups: dict[Hashable, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for side, nodes in enumerate((old, new)):
            for node in nodes.values():
                if (found := key(node, side)) is not None:
                    groups[node.label, found][side].append(node)
        for olds, news in groups.values():
            if not only_if_unique or len(olds) == len(news) == 1:
                pairs.extend(
                    Pair(old.pop(a.id), new.pop(b.id), _differences(a, b))
                    for a, b in zip(olds, news, strict=False)
                )

    def of_code(key: Callable[[Node, int], Hashable]) -> Callable[[Node, int], Hashable]:
        return lambda node, side: key(node, side) if node.body_hash else None

    # A name that a file defines twice is numbered by position, so content comes before the id.
    match(
        of_code(lambda n, _: (n.path, n.qualified_name, n.signature_hash, n.body_hash)), only_if_unique=False
    )
    match(lambda n, _: n.id)
    match(of_code(lambda n, _: (n.path, n.qualified_name)))
    match(of_code(lambda n, side: (n.qualified_name or n.name, whole[side][n.id])))
    match(of_code(lambda n, side: (n.name, whole[side][n.id])))
    # Under a new name, a short definition must stay in its file to be taken for the same.
    match(of_code(lambda n, side: (n.path if _is_short(n) else None, whole[side][n.id])))
    became = {pair.old.id: pair.new.id for pair in pairs if pair.old and pair.new}
    match(
        lambda n, side: (
            (_parent_id(n) if side else became.get(_parent_id(n)), n.name) if n.qualified_name else None
        )
    )
    match(lambda n, _: (n.qualified_name, n.body_hash) if n.qualified_name and not _is_short(n) else None)
    # What was edited too is told by its neighbours, which went from the same file to the same other one.
    moves = Counter((a.path, b.path) for a, b, _ in pairs if a and b and a.path != b.path)
    went = {source: target for (source, target), _ in reversed(moves.most_common())}
    match(of_code(lambda n, side: (n.path if side else went.get(n.path), n.qualified_name)))
    pairs += [Pair(node, None) for node in old.values()] + [Pair(None, node) for node in new.values()]
    return pairs


def _is_short(node: Node) -> bool:
    return (node.end_line or 0) - (node.line or 0) < 2 and (
        node.label == "Symbol" or node.get("language") is not None
    )


def _parent_id(node: Node) -> str:
    if node.qualified_name == node.name:
        return file_id(node.path or "")
    return f"symbol:{node.path}::{(node.qualified_name or '').removesuffix('.' + node.name)}"


def _whole_hashes(nodes: Iterable[Node]) -> dict[str, Hashable]:
    """A class or file is told by its members too, since its own body may be empty."""
    nodes = list(nodes)
    members = defaultdict(set)
    for node in nodes:
        if node.qualified_name:
            # A method's body may name its class, and so change when that is renamed.
            body = node.body_hash if node.qualified_name == node.name else None
            members[_parent_id(node)].add((node.name, node.signature_hash, body))
    return {
        node.id: (node.signature_hash, node.body_hash, frozenset(members.get(node.id, ()))) for node in nodes
    }


def _differences(old: Node, new: Node) -> tuple[str, ...]:
    if old.body_hash:
        signature = (old.signature_hash, old.kind) != (new.signature_hash, new.kind)
        return ("signature",) * signature + ("body",) * (old.body_hash != new.body_hash)
    a, b = old.properties(), new.properties()
    return tuple(
        sorted(name for name in a.keys() | b.keys() if a.get(name) != b.get(name) and name not in _POSITIONS)
    )
