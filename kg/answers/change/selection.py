"""The tests that a change may break. Unlike impact, this errs toward too many."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from kg.answers.caveats import is_implicit
from kg.answers.change.coverage import Coverage, CoverageUse, coverage_for, running_once
from kg.answers.change.diff import is_unread
from kg.answers.change.targets import USES, Targets
from kg.answers.derived import files_of, per_revision
from kg.model.digraph import reachable
from kg.model.graph import FUNCTIONS, Node, family_of, file_id, is_code, path_of
from kg.model.revision import DESIGN_FOLDERS
from kg.model.testfiles import is_test_case
from kg.store.reader import GraphReader

_PROSE = re.compile(
    r"\.(md|rst|adoc)$|^docs?/(?!.*(requirements|constraints)[^/]*$)"
    r"|(^|/)(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|README|\.gitignore$)"
)
_METHODS = ("method", "property")
_NATIVE = ("c", "rust")  # what any language calls through bindings
_WITH_COVERAGE = 20_000  # nodes: a wide walk is worth finishing where its tests can then be narrowed
_Level = dict[str, Node]
_Steps = Iterator[tuple[str, Node]]


class _Callers(NamedTuple):
    """Who can mean a symbol by its name."""

    only_tests: bool
    family: str | None  # of languages; None for any


class Selection(NamedTuple):
    tests: list[Node]  # test cases, and the classes, suites and files that must run whole
    untraced: list[str]  # changed files that are not code, so any test may read them
    too_wide: bool  # the walk was given up
    unreached: list[Node]  # the changed symbols from which no static path leads to a test
    coverage: CoverageUse | None = None


def is_prose(file: Node) -> bool:
    """Documentation and design files, which no test is expected to read."""
    return not (is_code(file) or file.is_test) and (
        file.ref.startswith(DESIGN_FOLDERS) or _PROSE.search(file.ref) is not None
    )


class _Walk:
    """Backwards from some nodes, to all that may run them."""

    def __init__(self, reader: GraphReader) -> None:
        self._reader = reader
        self.reached: dict[str, Node] = {}
        self.frontier: dict[str, Node] = {}  # what is left to follow
        self.causes: dict[str, list[str]] = defaultdict(list)  # a node to those that led to it
        self._followed_names: set[str] = set()

    def follow(
        self, starts: Iterable[Node], most_nodes: int, ends: Callable[[_Level], Collection[str]] | None = None
    ) -> None:
        """`ends` picks the nodes of a level to go no further from."""
        reached = self.reached
        self.frontier = {node.id: node for node in starts}
        reached |= self.frontier
        while self.frontier and len(reached) <= most_nodes:
            ended = ends(self.frontier) if ends else ()
            level, self.frontier = {id: node for id, node in self.frontier.items() if id not in ended}, {}
            for cause, node in _steps(self._reader, level, self._by_name):
                self.causes[node.id].append(cause)
                if node.id not in reached:
                    reached[node.id] = self.frontier[node.id] = node
                    if len(reached) > most_nodes:
                        self.frontier |= level  # not all of it was followed
                        break

    def _by_name(self, level: _Level) -> _Steps:
        """The name is the cause, since many symbols and many unresolved calls may have the same one."""
        new: dict[str, dict[str, _Callers]] = defaultdict(dict)  # each name's causes
        for node in filter(_is_reached_by_name, level.values()):
            family = self._family(node.id)
            cause = f"{'test ' * node.is_test}{family} name:{node.name}"
            self.causes[cause].append(node.id)
            if cause not in self._followed_names:
                new[node.name][cause] = _Callers(node.is_test, None if family in _NATIVE else family)
        sites = [
            (site, cause, wanted.only_tests)
            for site in self._reader.sites_named(new)
            for cause, wanted in new[site.name].items()
            if wanted.family in (None, self._family(site.source))
        ]
        callers = self._reader.nodes({site.source for site, _, _ in sites})
        for site, cause, only_tests in sites:
            if (caller := callers[site.source]).is_test >= only_tests:
                yield cause, caller
        self._followed_names.update(*new.values())

    def _family(self, id: str) -> str | None:
        file = files_of(self._reader).get(path_of(id))
        return family_of(file) if file else None

    def leading_to(self, tests: list[Node]) -> set[str]:
        """The nodes from which the walk came to a test, or to where it was given up."""
        ends = [*(node.id for node in tests), *self.frontier]
        return reachable(ends, lambda ids: (cause for id in ids for cause in self.causes.get(id, ())))

    def tests(self) -> list[Node]:
        return [node for node in self.reached.values() if node.is_test and _is_runnable(node)]


def select(targets: Targets, most_nodes: int) -> Selection:
    walk, coverage = _Walk(targets.reader), coverage_for(targets)
    starts = [*targets.seeds, *(orphan.node for orphan in targets.orphans)]
    walk.follow(starts, max(most_nodes, _WITH_COVERAGE) if coverage else most_nodes)
    tests, use = walk.tests(), None
    leading = walk.leading_to(tests)
    if coverage and starts and not walk.frontier:
        tests, use = _narrowed(targets, starts, walk, coverage)
    changed = [
        node
        for node in targets.named
        if node.label == "Symbol" and not node.is_test and node.id in walk.reached
    ]
    untraced = [node.ref for node in targets.named if node.label == "File" and _is_untraceable(node)]
    # Doctests and the tests that macros make are in no graph, so changed Rust stands for its own file's.
    tests += [node for node in changed if node.ref.partition("::")[0].endswith(".rs")]
    unreached = [node for node in changed if node.id not in leading]
    return Selection(tests, untraced, bool(walk.frontier), unreached, use)


def _narrowed(
    targets: Targets, starts: list[Node], static: _Walk, coverage: Coverage
) -> tuple[list[Node], CoverageUse]:
    """Walks again, but only as far as the functions of which coverage tells exactly who runs them."""
    reader, pairs = targets.reader, targets.change.nodes if targets.change else []
    once = running_once(reader, static.reached.values())
    # A signature runs when its file is loaded, and a file that does not parse cannot be.
    unsure = {node.id for node in once} | {pair.node.id for pair in pairs if "signature" in pair.changed}
    broken = {
        pair.node.path for pair in (targets.change.files if targets.change else ()) if is_unread(pair.node)
    }
    seeds = {node.id for node in targets.seeds}

    def ends(level: _Level) -> set[str]:
        # A base method that is reached stands for its overrides.
        bases = {edge.target for edge, _ in reader.neighbours(level.keys() - seeds, "in", ["OVERRIDES"])}
        found = {
            id
            for id in coverage.observe(level) - unsure - bases
            if not (level[id].is_test or level[id].path in broken or level[id].line == level[id].end_line)
        }
        coverage.settled |= found
        return found

    coverage.observe([pair.old.id for pair in pairs if pair.old])
    walk = _Walk(reader)
    while starts:
        walk.follow(starts, len(static.reached), ends)
        # A file that the first test loads runs its top level for the later ones too.
        callers = (node for _, node in reader.neighbours(coverage.settled, "in", ["CALLS"]))
        loaded = [node for node in callers if node.kind not in FUNCTIONS]
        starts = [node for node in (*loaded, *coverage.shared_among(once)) if node.id not in walk.reached]
    covering, cleared = reader.nodes(coverage.covering), coverage.cleared()
    unknown = {node.id: node for node in (*walk.tests(), *_uncleared(reader, static.tests(), cleared))}
    more = [node for id, node in unknown.items() if covering.keys().isdisjoint(_with_holders(id))]
    use = CoverageUse(
        coverage.providers, coverage.reader.revision.id, coverage.measured, len(covering), len(more)
    )
    return [*covering.values(), *more], use


def _uncleared(reader: GraphReader, tests: list[Node], cleared: set[str]) -> Iterator[Node]:
    """A file or class that would run whole is taken apart, where some of its tests need not run."""
    in_part = {holder for id in cleared for holder in _with_holders(id)[1:]}
    split = {node.id for node in tests if node.id in in_part or (node.kind == "class" and node.id in cleared)}
    paths = {path_of(id) for id in split}
    inside = [
        node
        for node in reader.nodes_in(paths)
        if node.is_test and _is_runnable(node) and not split.isdisjoint(_with_holders(node.id))
    ]
    heirs = {edge.source for edge, _ in reader.neighbours([node.id for node in inside], "out", ["INHERITS"])}
    classes = {node.id for node in (*tests, *inside) if node.kind == "class"}
    for node in (*tests, *inside):
        # A class is cleared of the tests that it inherits, and not of its own.
        own, *holders = _with_holders(node.id)
        is_cleared = own in cleared or any(id in cleared and id not in classes for id in holders)
        if not is_cleared and (own not in in_part or own in heirs):
            yield node


def _with_holders(id: str) -> list[str]:
    """A node's id, and then those of what is around it."""
    head, _, key = id.partition("::")
    names = key.split(".") if key else []
    symbols = [f"{head}::{'.'.join(names[:count])}" for count in range(len(names), 0, -1)]
    return [*symbols, file_id(path_of(id))]


def _is_untraceable(file: Node) -> bool:
    return not is_prose(file) and (not is_code(file) or file.get("status") == "skipped")


def _is_runnable(node: Node) -> bool:
    return node.label == "File" or node.kind in ("suite", "class") or is_test_case(node.kind, node.name)


def _steps(reader: GraphReader, frontier: _Level, by_name: Callable[[_Level], _Steps]) -> _Steps:
    """Each node that may run one of the frontier, with that one's id."""
    used = set()
    for edge, user in reader.neighbours(frontier, "in", (*USES, "IMPORTS")):
        if edge.label != "OVERRIDES" and not edge.type_only:
            yield edge.target, user
            used.add(edge.target)
    dispatched = set()
    for edge, base in reader.neighbours(frontier, "out", ["OVERRIDES"]):
        yield edge.source, base
        dispatched.add(edge.source)
    yield from by_name(frontier)
    hidden = [
        node.id
        for node in frontier.values()
        if _has_unseen_callers(node, node.id in used, node.id in dispatched)
    ]
    yield from (
        (edge.target, holder)
        for edge, holder in reader.neighbours(hidden, "in", ["CONTAINS"])
        if holder.label != "Repository"
    )
    # A subclass inherits tests, and runs them too.
    cases = [
        node.id
        for node in frontier.values()
        if node.is_test and node.kind == "method" and is_test_case(node.kind, node.name)
    ]
    classes = {edge.source: edge.target for edge, _ in reader.neighbours(cases, "in", ["CONTAINS"])}
    yield from ((classes[edge.target], heir) for edge, heir in reader.neighbours(classes, "in", ["INHERITS"]))
    for file in frontier.values():
        if file.label == "File" and (file.name == "conftest.py" or file.get("language") == "go"):
            yield from ((file.id, test) for test in _loaded_with(reader, file))


def _is_reached_by_name(node: Node) -> bool:
    """A function's inner function has no name outside it."""
    is_inner = node.kind == "function" and node.qualified_name != node.name and not node.is_public
    return (
        node.label == "Symbol"
        and node.kind != "constructor"
        and not (is_inner or is_test_case(node.kind, node.name))
    )


def _has_unseen_callers(node: Node, is_used: bool, is_dispatched: bool) -> bool:
    """Whether whatever uses its holder may run it: through a framework, a registry or the language."""
    if node.label != "Symbol":
        return False
    has_seen_ones = is_used or is_dispatched
    is_nested = node.qualified_name != node.name
    if node.is_test and is_test_case(node.kind, node.name):
        return False
    if node.is_test:  # a set-up method, an automatic fixture, a view inside a test
        return not has_seen_ones or (is_nested and (node.kind not in _METHODS or is_dispatched))
    if node.kind in _METHODS:
        return is_implicit(node) or not has_seen_ones
    return (is_nested and node.kind != "constructor") or (
        not has_seen_ones
        and (
            node.start_line != node.line
            or node.name in ("init", "__getattr__")
            or node.kind in ("variable", "constant")
        )
    )


def _loaded_with(reader: GraphReader, file: Node) -> Iterator[Node]:
    """The test files that run a file's top level without importing it, in pytest and in Go."""
    folder, language, tests = file.ref.removesuffix(file.name), file.get("language"), _tests_by_folder(reader)
    folders = [folder] if language == "go" else [each for each in tests if each.startswith(folder)]
    return (test for each in folders for test in tests.get(each, ()) if test.get("language") == language)


@per_revision
def _tests_by_folder(reader: GraphReader) -> dict[str, list[Node]]:
    found = defaultdict(list)
    for path, file in files_of(reader).items():
        if file.is_test:
            found[path.removesuffix(file.name)].append(file)
    return found
