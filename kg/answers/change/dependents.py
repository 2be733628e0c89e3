"""The walk from some nodes to what depends on them, which keeps the best path to each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kg.answers.caveats import is_implicit
from kg.answers.change.targets import USES
from kg.model.graph import Edge, Node
from kg.store.reader import GraphReader

_STRONGEST_FIRST = ("CALLS", "INHERITS", "IMPLEMENTS", "OVERRIDES", "REFERENCES", "IMPORTS", "MAY_CALL")
_STRENGTH = {label: rank for rank, label in enumerate(_STRONGEST_FIRST)}
# The edges whose target depends on their source, as they read from the target.
DISPATCH = "DISPATCHES_TO"
_BACKWARDS = {"OVERRIDES": DISPATCH, "HANDLES": "HANDLED_BY"}


class Reach(NamedTuple):
    """A node, and the step by which it leads towards where the walk began."""

    node: Node
    depth: int = 0
    guessed: bool = False
    label: str = ""
    edge: Edge | None = None
    towards: "Reach | None" = None

    def on_to(self, node: Node, edge: Edge, label: str) -> "Reach":
        return Reach(node, self.depth + 1, self.guessed or edge.precision == "heuristic", label, edge, self)


def walk_back(
    reader: GraphReader, seeds: Iterable[Node], entering: Sequence[Reach], depth: int
) -> tuple[dict[str, Reach], bool]:
    """What it reached, and whether that is all.

    `entering` is what depends on something that this graph lacks, each at its own depth.
    """
    frontier = {node.id: Reach(node) for node in seeds}
    reached = dict(frontier)
    for level in range(depth):
        found = list(_dependents(reader, frontier, importers=not level))
        found += [reach for reach in entering if reach.depth == level + 1]
        frontier = {}
        for reach in found:
            id = reach.node.id
            known = reached.get(id)
            if (
                known is None
                or (known.guessed and not reach.guessed)
                or (id in frontier and _rank(reach) < _rank(known))
            ):
                reached[id] = frontier[id] = reach
        if not frontier and all(reach.depth <= level + 1 for reach in entering):
            break
    return reached, not frontier


def _dependents(reader: GraphReader, frontier: dict[str, Reach], *, importers: bool) -> Iterator[Reach]:
    """Importing a file matters where that file itself has changed, and not for each call that it makes."""
    for edge, node in reader.neighbours(frontier, "in", (*USES, "IMPORTS") if importers else USES):
        towards = frontier[edge.target]
        # A change in one override does not reach its siblings.
        if edge.label != "OVERRIDES" or towards.label != DISPATCH:
            yield towards.on_to(node, edge, edge.label)
    for edge, node in reader.neighbours(frontier, "out", _BACKWARDS):
        towards = frontier[edge.source]
        if edge.label != "OVERRIDES" or towards.label != "OVERRIDES":
            yield towards.on_to(node, edge, _BACKWARDS[edge.label])
    if implicit := [id for id, reach in frontier.items() if is_implicit(reach.node)]:
        # Any user of the class may run it.
        for edge, holder in reader.neighbours(implicit, "in", ["CONTAINS"]):
            yield frontier[edge.target].on_to(holder, edge, "IMPLICITLY_CALLS")._replace(guessed=True)


def _rank(reach: Reach) -> tuple[bool, int, str]:
    """Of several paths of one length, the one that explains best. Never the order of rows."""
    return reach.guessed, _STRENGTH.get(reach.label, 9), reach.towards.node.id if reach.towards else ""
