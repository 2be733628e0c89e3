"""The tests that a change may break. Unlike impact, this errs toward too many."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kg.answers.caveats import is_implicit
from kg.answers.change.targets import USES, Targets
from kg.answers.derived import files_of
from kg.model.graph import Node
from kg.model.revision import DESIGN_FOLDERS
from kg.model.testfiles import is_test_case
from kg.store.reader import GraphReader

_PROSE = re.compile(
    r"\.(md|rst|adoc)$|^docs?/(?!.*(requirements|constraints)[^/]*$)"
    r"|(^|/)(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|README|\.gitignore$)"
)
_METHODS = ("method", "property")


class Selection(NamedTuple):
    tests: list[Node]  # test cases, and the classes, suites and files that must run whole
    untraced: list[str]  # changed files that are not code, so any test may read them
    too_wide: bool  # the walk was given up
    untested: list[Node]  # the changed symbols that lead to no test


def is_prose(file: Node) -> bool:
    """Documentation and design files, which no test is expected to read."""
    is_code = file.get("language") not in (None, "html", "css")
    return not (is_code or file.is_test) and (
        file.ref.startswith(DESIGN_FOLDERS) or _PROSE.search(file.ref) is not None
    )


def select(targets: Targets, most_nodes: int) -> Selection:
    reader = targets.reader
    frontier = {node.id: node for node in (*targets.seeds, *(orphan.node for orphan in targets.orphans))}
    reached = dict(frontier)
    causes: dict[str, list[str]] = defaultdict(list)  # a node to those that led to it
    while frontier and len(reached) <= most_nodes:
        level, frontier = frontier, {}
        for cause, node in _steps(reader, level):
            causes[node.id].append(cause)
            if node.id not in reached:
                reached[node.id] = frontier[node.id] = node
                if len(reached) > most_nodes:
                    frontier |= level  # not all of it was followed
                    break
    tests = [node for node in reached.values() if node.is_test and _is_runnable(node)]
    tested = _leading_to([*(node.id for node in tests), *frontier], causes)
    changed = [
        node for node in targets.named if node.label == "Symbol" and not node.is_test and node.id in reached
    ]
    untraced = [node.ref for node in targets.named if node.label == "File" and _is_untraceable(node)]
    # Doctests and the tests that macros make are in no graph, so changed Rust stands for its own file's.
    tests += [node for node in changed if node.ref.partition("::")[0].endswith(".rs")]
    return Selection(tests, untraced, bool(frontier), [node for node in changed if node.id not in tested])


def _is_untraceable(file: Node) -> bool:
    return not is_prose(file) and (
        file.get("language") in (None, "html", "css") or file.get("status") == "skipped"
    )


def _is_runnable(node: Node) -> bool:
    return node.label == "File" or node.kind in ("suite", "class") or is_test_case(node.kind, node.name)


def _steps(reader: GraphReader, frontier: dict[str, Node]) -> Iterator[tuple[str, Node]]:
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
    by_name = defaultdict(list)
    for node in frontier.values():
        if _is_reached_by_name(node):
            by_name[node.name].append(node.id)
    sites = reader.sites_named(by_name)
    callers = reader.nodes({site.source for site in sites})
    for site in sites:
        caller = callers[site.source]
        yield from ((id, caller) for id in by_name[site.name] if caller.is_test or not frontier[id].is_test)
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
    folder, language = file.ref.removesuffix(file.name), file.get("language")
    for path, test in files_of(reader).items():
        if (
            test.is_test
            and path.startswith(folder)
            and test.get("language") == language
            and (language != "go" or path == folder + test.name)
        ):
            yield test


def _leading_to(ends: Iterable[str], causes: dict[str, list[str]]) -> set[str]:
    found = set(ends)
    pending = list(found)
    while pending:
        new = set(causes.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
