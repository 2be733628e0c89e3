"""What depends on a symbol, a file or a change, and why."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from kg.answers.caveats import hidden_users
from kg.answers.change.commands import TestRun, test_run
from kg.answers.change.comparison import Comparison, Pair
from kg.answers.change.dependents import DISPATCH, Reach, walk_back
from kg.answers.change.diff import NodeChange
from kg.answers.change.downstream import Crossing, Dependent, Dependents, crossing
from kg.answers.change.selection import select
from kg.answers.change.targets import Targets
from kg.answers.design.state import design_of
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order, provenance_text
from kg.model.graph import Node
from kg.model.revision import Revision
from kg.model.testfiles import is_test_case
from kg.model.text import counted
from kg.model.vocabulary import PRECISIONS
from kg.store.reader import GraphReader

QUICK_SELECTION = 1000  # nodes; past this, impact says to run everything
_PACKAGES_NAMED = 20
_FIXTURES = ("setup", "teardown", "asyncsetup", "asyncteardown")


class Step(Struct):
    edge: str
    to: str
    line: int | None  # where the step before it has this edge
    provider: str
    precision: str

    def text(self) -> str:
        note = provenance_text(self.provider, self.precision)
        return f"{self.edge.lower()} {self.to.rpartition('::')[2]}{note}"


class Hit(Struct):
    symbol: Item
    depth: int
    precision: str  # the weakest on its path
    path: list[Step]  # from the hit to what changed

    def text(self) -> str:
        steps = " → ".join(map(Step.text, self.path))
        line = f":{self.path[0].line}" if self.path and self.path[0].line else ""
        guess = " [guess]" if self.precision == "heuristic" else ""
        return f"{self.symbol.ref}{line} {steps or 'is itself changed'}{guess}"


class Downstream(Struct):
    """Another repository of a team's store, which imports what is affected."""

    repository: str
    revision: Revision
    packages: list[str]
    importers: Page[Item]  # its files that import them
    affected: Page[Hit]  # its tests too

    def text(self) -> str:
        heading = f"{self.repository} at {self.revision.text()}, through {', '.join(self.packages)}"
        no_use = "It imports the package, but no use of an affected name was found."
        affected = self.affected.lines(Hit.text, "Affected", empty=no_use)
        return "\n  ".join([heading, *affected, *self.importers.lines(lambda item: item.ref, "Importers")])


class Impact(Answer):
    base: Revision | None  # where the impact is that of a change
    depth: int
    complete: bool  # false if more may lie beyond `depth`
    targets: Page[Item]
    api_changes: Page[NodeChange]  # to public symbols and routes
    affected: Page[Hit]  # the certain and the nearest first
    routes: Page[Hit]
    tests: Page[Hit]  # reached statically, unless the path is COVERS: only a run shows what a test covers
    design: Page[Item]  # components, requirements and acceptance criteria
    affected_files: int
    unresolved_calls: int  # with the name of something above, and so perhaps of it
    run: TestRun | None  # for a change
    notes: list[str]
    downstream: Page[Downstream]

    def lines(self) -> Iterator[str]:
        if self.base and not self.targets.total:
            yield f"No code has changed since {self.base.text()}."
            return
        yield from self.targets.lines(
            Item.text, f"Changed since {self.base.text()}" if self.base else "Target"
        )
        yield from self.api_changes.lines(NodeChange.text, "Public API")
        yield (
            f"{counted(self.affected.total, 'dependent')} and {counted(self.tests.total, 'test')}"
            f" in {counted(self.affected_files, 'file')}"
            + ("." if self.complete else f", to depth {self.depth}. A greater depth may find more.")
        )
        if self.unresolved_calls:
            yield f"Not followed: {counted(self.unresolved_calls, 'unresolved use')} of these names."
        yield from self.notes
        yield from self.affected.lines(Hit.text, "Affected")
        yield from self.routes.lines(Hit.text, "Routes")
        yield from self.tests.lines(Hit.text, "Tests reached")
        yield from self.design.lines(lambda item: f"{item.kind} {item.ref}: {item.name}", "Design")
        yield from self.downstream.lines(Downstream.text, "Other repositories")
        if self.run:
            yield from self.run.lines()


class _AffectedRepository(NamedTuple):
    dependent: Dependent
    crossing: Crossing
    reached: dict[str, Reach]
    complete: bool

    def shown(self, window: Window) -> Downstream:
        hits = sorted(
            self.reached.values(), key=lambda reach: (reach.node.is_test, reach.depth, reach.node.id)
        )
        return Downstream(
            self.dependent.name,
            self.dependent.reader.revision,
            [id.removeprefix("package:") for id in self.crossing.packages[:_PACKAGES_NAMED]],
            window.page(sorted(self.crossing.importers, key=in_reading_order), Item.of),
            window.page(hits, _hit),
        )


def impact(targets: Targets, depth: int, window: Window, dependents: Dependents = lambda _: ()) -> Impact:
    reader, change = targets.reader, targets.change
    orphans = [Reach(gone).on_to(node, edge, edge.label) for node, edge, gone in targets.orphans]
    reached, complete = walk_back(reader, targets.seeds, orphans, depth)
    origins = {**{node.id: Reach(node) for node in targets.named}, **reached}
    others = _downstream([reader, change.before] if change else [reader], origins, depth, dependents)
    reached |= _covering(targets)
    hits = [reach for reach in reached.values() if reach.depth or (change and _is_test(reach))]
    hits.sort(key=lambda reach: (reach.guessed, reach.node.is_test, reach.depth, reach.node.id))
    nodes = (
        *targets.named,
        *(reach.node for reach in reached.values() if not (reach.guessed or reach.node.is_test)),
    )
    names = {node.name for node in nodes if node.label == "Symbol" and node.kind != "constructor"}
    window = window.shared_by(7 + bool(others))
    return Impact(
        reader.revision,
        change and change.before.revision,
        depth,
        complete and all(other.complete for other in others),
        (window if change else window._replace(offset=0)).page(targets.named, Item.of),
        window.page(api_changes(change) if change else [], NodeChange.of),
        window.page([reach for reach in hits if reach.node.label != "Route" and not _is_test(reach)], _hit),
        window.page([reach for reach in hits if reach.node.label == "Route"], _hit),
        window.page([reach for reach in hits if _is_test(reach)], _hit),
        window.page(_design_items(targets, reached), Item.of),
        len({reach.node.path for reach in hits}),
        reader.count_sites(names, but=reached),
        test_run(reader, select(targets, QUICK_SELECTION), window.max_bytes) if change else None,
        [] if hits or not targets.named else hidden_users(reader, targets.named[0]),
        window._replace(offset=0).page(others, lambda other: other.shown(window.shared_by(2 * len(others)))),
    )


def api_changes(change: Comparison) -> list[Pair]:
    """What can break a user comes first."""

    def is_api(node: Node | None) -> bool:
        return node is not None and not node.is_test and (node.is_public or node.label == "Route")

    pairs = [
        pair
        for pair in change.nodes
        if (is_api(pair.old) or is_api(pair.new))
        and (pair.change != "changed" or "signature" in pair.changed or is_api(pair.old) != is_api(pair.new))
    ]
    return sorted(pairs, key=lambda pair: (pair.old is None, in_reading_order(pair.node)))


def _downstream(
    readers: Sequence[GraphReader], reached: dict[str, Reach], depth: int, dependents: Dependents
) -> list[_AffectedRepository]:
    """Each repository once, by way of the nearest that affects it. Those that only import come last."""
    found: list[_AffectedRepository] = []
    seen, waiting = {readers[0].revision.root}, [(readers, reached)]
    for sources, affected in waiting:
        near = [reach.node for reach in affected.values() if reach.depth < depth]
        for dependent in dependents(sources) if near else ():
            reader = dependent.reader
            if reader.revision.root not in seen and (way := crossing(sources[0], dependent, near)).importers:
                seen.add(reader.revision.root)
                entering = [affected[edge.target].on_to(node, edge, edge.label) for node, edge in way.uses]
                found.append(_AffectedRepository(dependent, way, *walk_back(reader, (), entering, depth)))
                waiting.append(([reader], found[-1].reached))
    return sorted(found, key=lambda other: not other.reached)


def _covering(targets: Targets) -> dict[str, Reach]:
    """The tests that ran what is asked about, here or before it changed."""
    seeds = {node.id: node for node in targets.seeds}
    readers = [*([targets.change.before] if targets.change else []), targets.reader]
    edges = [edge for reader in readers for edge, _ in reader.neighbours(seeds, "in", ["COVERS"])]
    tests = targets.reader.nodes({edge.source for edge in edges} - seeds.keys())
    return {
        edge.source: Reach(seeds[edge.target]).on_to(tests[edge.source], edge, edge.label)
        for edge in sorted(edges, key=lambda edge: edge.target)
        if edge.source in tests and tests[edge.source].is_test
    }


def _design_items(targets: Targets, reached: dict[str, Reach]) -> list[Node]:
    """Those of what changed, then those of what it affects."""
    design = design_of(targets.reader)
    if not design.items:
        return []
    found: list[str] = []
    for ids in ([node.id for node in (*targets.named, *targets.seeds)], list(reached)):
        components = design.components_of(ids)
        requirements = design.sources(components, "IMPLEMENTED_BY")
        found += [
            *components,
            *requirements,
            *design.targets(requirements, "ACCEPTED_BY"),
            *design.sources(ids, "VERIFIED_BY"),
        ]
    return [design.items[id] for id in dict.fromkeys(found)]


def _is_test(reach: Reach) -> bool:
    node = reach.node
    return node.is_test and (
        reach.label == "COVERS"
        or node.label == "File"
        or node.kind == "suite"
        or is_test_case(node.kind, node.name)
        or node.name.lower().startswith(_FIXTURES)
    )


def _hit(reach: Reach) -> Hit:
    steps, at = [], reach
    while at.towards and at.edge:
        line = at.edge.lines[0] if at.edge.lines and at.label != DISPATCH else None
        steps.append(Step(at.label, at.towards.node.ref, line, at.edge.provider, at.edge.precision))
        at = at.towards
    weakest = max((step.precision for step in steps), key=PRECISIONS.index, default="syntax")
    return Hit(Item.of(reach.node), reach.depth, "heuristic" if reach.guessed else weakest, steps)
