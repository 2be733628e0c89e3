"""Steps through the graph from many nodes at once, for clients that choose their own way."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec.structs import replace

from kg.answers.derived import per_revision
from kg.answers.design.ownership import Owners
from kg.model.graph import Edge, Node, path_of
from kg.model.vocabulary import PRECISIONS
from kg.store.reader import Direction, GraphReader


class Reached(NamedTuple):
    node: Node
    edge: Edge | None = None

    def order(self) -> tuple[str, int, str, str]:
        """Unique within one list, and the same in every store."""
        return self.node.path or "", self.node.line or 0, self.node.id, self.edge.label if self.edge else ""


Found = dict[str, list[Reached]]  # by the id of the node that the step starts from


def labelled(reader: GraphReader, label: str) -> list[Reached]:
    """In order."""
    known = _by_label(reader)
    if label not in known:
        known[label] = ordered(map(Reached, reader.nodes_labelled([label])))
    return known[label]


def matching(reader: GraphReader, label: str, wanted: Mapping[str, Any]) -> Sequence[Reached]:
    """In order, the nodes with these properties. `under` is a folder that holds their path."""
    equal = {name: value for name, value in wanted.items() if value is not None}
    folder = equal.pop("under", "").removeprefix("./").strip("/")
    prefix = "" if folder in ("", ".") else folder + "/"
    if "name" in equal:
        found = ordered(Reached(node) for node in reader.nodes_named([equal["name"]]) if node.label == label)
    elif label == "Symbol":
        counts = _symbol_counts(reader)
        paths = [path for path in counts if path.startswith(prefix) and equal.get("path", path) == path]
        if not equal:
            return _Symbols(reader, paths)
        found = _symbols_in(reader, paths) if prefix or "path" in equal else labelled(reader, label)
    else:
        found = labelled(reader, label)
    if prefix:
        found = [each for each in found if (each.node.path or "").startswith(prefix)]
    for name, value in equal.items():
        found = [each for each in found if each.node.get(name) == value]
    return found


def ordered(found: Iterable[Reached], weakest: str | None = None) -> list[Reached]:
    if weakest:
        enough = PRECISIONS[: PRECISIONS.index(weakest) + 1]
        found = (each for each in found if each.edge and each.edge.precision in enough)
    return sorted(found, key=Reached.order)


def follow(
    reader: GraphReader, nodes: Sequence[Node], direction: Direction, labels: Collection[str]
) -> Found:
    found: Found = defaultdict(list)
    for edge, node in reader.neighbours([node.id for node in nodes], direction, labels):
        found[edge.target if direction == "in" else edge.source].append(Reached(node, edge))
    return found


def owned_symbols(reader: GraphReader, components: Sequence[Node]) -> Found:
    """Each with the most specific mapping that covers it, which may be of its class or its file."""
    mappings, ids = _mappings(reader), {component.id for component in components}
    paths = {path_of(target) for target, owner in mappings.owners.items() if owner.node.id in ids}
    found: Found = defaultdict(list)
    for node in reader.nodes_in(paths):
        if node.label == "Symbol" and (owner := mappings.of(node)):
            found[owner.node.id].append(Reached(node, owner.edge))
    return found


def owner_of(reader: GraphReader, node: Node) -> Node | None:
    owner = _mappings(reader).of(node)
    return owner.node if owner else None


def unresolved_calls(reader: GraphReader, nodes: Sequence[Node]) -> dict[str, int]:
    """By name, the lines with a call that may lead to a symbol of that name."""
    counts: dict[str, int] = defaultdict(int)
    for site in reader.sites_named({node.name for node in nodes}):
        counts[site.name] += len(site.lines)
    return counts


class _Symbols(Sequence[Reached]):
    """Those of some files, in order. Only the files that a page lies in are read."""

    def __init__(self, reader: GraphReader, paths: list[str]) -> None:
        self._reader, self._paths = reader, paths
        self._starts = [0, *accumulate(map(_symbol_counts(reader).__getitem__, paths))]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, at: Any) -> Any:
        if not isinstance(at, slice):
            return self[at : at + 1][0]
        start, end, _ = at.indices(len(self))
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        before = self._starts[first]
        return _symbols_in(self._reader, self._paths[first:last])[start - before : max(start, end) - before]


def _symbols_in(reader: GraphReader, paths: list[str]) -> list[Reached]:
    return ordered(Reached(node) for node in reader.nodes_in(paths) if node.label == "Symbol")


@per_revision
def _symbol_counts(reader: GraphReader) -> dict[str, int]:
    return dict(sorted(reader.count_symbols().items()))


class _Mappings(NamedTuple):
    owners: dict[str, Reached]  # the id of what is mapped, to its component
    covering: Owners  # gives the id of what is mapped

    def of(self, node: Node) -> Reached | None:
        return self.owners.get(self.covering.of(node.id) or "")


@per_revision
def _mappings(reader: GraphReader) -> _Mappings:
    components = {each.node.id: each.node for each in labelled(reader, "Component")}
    edges = [edge for edge, _ in reader.neighbours(components, "out", ["MAPS_TO"])]
    return _Mappings(
        {edge.target: Reached(components[edge.source], edge) for edge in edges},
        Owners(replace(edge, source=edge.target) for edge in edges),
    )


@per_revision
def _by_label(reader: GraphReader) -> dict[str, list[Reached]]:
    return {}
