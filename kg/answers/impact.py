"""What depends on a symbol, a file or a change, and why."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.comparison import compare
from kg.answers.naming import find_one
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order
from kg.model.graph import Edge, Node
from kg.model.revision import Revision
from kg.model.testfiles import is_test_case
from kg.model.text import counted
from kg.store.reader import GraphReader

_DEPENDS = ("CALLS", "MAY_CALL", "REFERENCES", "INHERITS", "IMPLEMENTS", "OVERRIDES")
_STRENGTH = {
    label: rank
    for rank, label in enumerate(
        ("CALLS", "INHERITS", "IMPLEMENTS", "OVERRIDES", "REFERENCES", "IMPORTS", "MAY_CALL")
    )
}
# The edges whose target depends on their source, as they read from the target.
_DISPATCH = "DISPATCHES_TO"
_BACKWARDS = {"OVERRIDES": _DISPATCH, "HANDLES": "HANDLED_BY"}
_FIXTURES = ("setup", "teardown", "asyncsetup", "asyncteardown")


class Step(Struct):
    edge: str
    to: str
    line: int | None  # where the step before it has this edge


class Hit(Struct):
    symbol: Item
    depth: int
    precision: str  # the weakest on its path
    path: list[Step]  # from the hit to what changed

    def text(self) -> str:
        steps = " → ".join(f"{step.edge.lower()} {step.to.rpartition('::')[2]}" for step in self.path)
        line = f":{self.path[0].line}" if self.path and self.path[0].line else ""
        guess = " [guess]" if self.precision == "heuristic" else ""
        return f"{self.symbol.ref}{line} {steps or 'is itself changed'}{guess}"


class Impact(Answer):
    base: Revision | None  # where the impact is that of a change
    depth: int
    complete: bool  # false if more may lie beyond `depth`
    targets: Page[Item]
    affected: Page[Hit]
    tests: Page[Hit]  # reached statically; only a run shows what a test covers
    affected_files: int
    unresolved_calls: int  # that have a target's name, and so may reach it too

    def lines(self) -> Iterator[str]:
        if self.base and not self.targets.total:
            yield f"No code has changed since {self.base.text()}."
            return
        yield from self.targets.lines(
            Item.text, f"Changed since {self.base.text()}" if self.base else "Target"
        )
        yield (
            f"{counted(self.affected.total, 'dependent')} and {counted(self.tests.total, 'test')}"
            f" in {counted(self.affected_files, 'file')}"
            + ("." if self.complete else f", to depth {self.depth}. A greater depth may find more.")
        )
        if self.unresolved_calls:
            yield f"Not followed: {counted(self.unresolved_calls, 'unresolved call')} with a target's name."
        yield from self.affected.lines(Hit.text, "Affected")
        yield from self.tests.lines(Hit.text, "Tests reached")


class _Reach(NamedTuple):
    node: Node
    depth: int = 0
    guessed: bool = False
    label: str = ""
    edge: Edge | None = None
    towards: "_Reach | None" = None

    def on_to(self, node: Node, edge: Edge, label: str) -> "_Reach":
        return _Reach(node, self.depth + 1, self.guessed or edge.precision == "heuristic", label, edge, self)


def impact_of(reader: GraphReader, target: str, depth: int, window: Window) -> Impact:
    node = find_one(reader, target)
    seeds = [node]
    if node.label not in ("File", "Symbol", "Package"):
        seeds = [mapped for _, mapped in reader.neighbours([node.id], "out", ["MAPS_TO"])]
    files = {seed.ref for seed in seeds if seed.label == "File"}
    holders = [seed for seed in seeds if seed.label == "Symbol" and seed.kind not in ("function", "method")]
    seeds += reader.nodes_in(files) if files else []
    while holders:
        holders = [
            inner for _, inner in reader.neighbours([each.id for each in holders], "out", ["CONTAINS"])
        ]
        seeds += holders
    return _impact(reader, None, [node], seeds, [], depth, window)


def impact_of_change(before: GraphReader, after: GraphReader, depth: int, window: Window) -> Impact:
    pairs = [pair for pair in compare(before, after).nodes if pair.node.label in ("Symbol", "File")]
    # What used a symbol that is gone has no edge to it any more, so the base revision tells.
    gone = {pair.old.id: _Reach(pair.old) for pair in pairs if pair.old and pair.change != "changed"}
    users = list(_dependents(before, gone, importers=True))
    survivors = after.nodes({reach.node.id for reach in users})
    broken = [reach._replace(node=survivors[reach.node.id]) for reach in users if reach.node.id in survivors]
    targets = sorted((pair.node for pair in pairs), key=in_reading_order)
    return _impact(
        after, before.revision, targets, [pair.new for pair in pairs if pair.new], broken, depth, window
    )


def _impact(
    reader: GraphReader,
    base: Revision | None,
    targets: list[Node],
    seeds: list[Node],
    first: list[_Reach],
    depth: int,
    window: Window,
) -> Impact:
    frontier = {node.id: _Reach(node) for node in seeds}
    reached = dict(frontier)
    for level in range(depth):
        found = [*_dependents(reader, frontier, importers=not level), *(() if level else first)]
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
        if not frontier:
            break
    hits = [reach for reach in reached.values() if reach.depth or (base and _is_test(reach.node))]
    hits.sort(key=lambda reach: (reach.guessed, reach.node.is_test, reach.depth, reach.node.id))
    names = {node.name for node in (*seeds, *targets) if node.label == "Symbol"}
    unresolved = sum(len(site.lines) for site in reader.sites_named(names) if site.source not in reached)
    window = window.shared_by(3)
    return Impact(
        reader.revision,
        base,
        depth,
        not frontier,
        window.page(targets, Item.of) if base else Page([Item.of(targets[0])], 1, None),
        window.page([reach for reach in hits if not _is_test(reach.node)], _hit),
        window.page([reach for reach in hits if _is_test(reach.node)], _hit),
        len({reach.node.path for reach in hits}),
        unresolved,
    )


def _dependents(reader: GraphReader, frontier: dict[str, _Reach], *, importers: bool) -> Iterator[_Reach]:
    """Importing a file matters where that file itself has changed, and not for each call that it makes."""
    for edge, node in reader.neighbours(frontier, "in", (*_DEPENDS, "IMPORTS") if importers else _DEPENDS):
        towards = frontier[edge.target]
        # A change in one override does not reach its siblings.
        if edge.label != "OVERRIDES" or towards.label != _DISPATCH:
            yield towards.on_to(node, edge, edge.label)
    for edge, node in reader.neighbours(frontier, "out", _BACKWARDS):
        towards = frontier[edge.source]
        if edge.label != "OVERRIDES" or towards.label != "OVERRIDES":
            yield towards.on_to(node, edge, _BACKWARDS[edge.label])


def _rank(reach: _Reach) -> tuple[bool, int, str]:
    """Of several paths of one length, the one that explains best. Never the order of rows."""
    return reach.guessed, _STRENGTH.get(reach.label, 9), reach.towards.node.id if reach.towards else ""


def _is_test(node: Node) -> bool:
    return node.is_test and (
        node.label == "File"
        or node.kind == "suite"
        or is_test_case(node.kind, node.name)
        or node.name.lower().startswith(_FIXTURES)
    )


def _hit(reach: _Reach) -> Hit:
    steps, at = [], reach
    while at.towards and at.edge:
        line = at.edge.lines[0] if at.edge.lines and at.label != _DISPATCH else None
        steps.append(Step(at.label, at.towards.node.ref, line))
        at = at.towards
    return Hit(Item.of(reach.node), reach.depth, "heuristic" if reach.guessed else "syntax", steps)
