"""What imported coverage can say about a change, and where it must give way to static reach."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct

from kg.answers.change.targets import Targets
from kg.answers.derived import files_of
from kg.model.graph import Node, file_id, path_of
from kg.model.testfiles import is_test_case
from kg.model.text import counted
from kg.store.reader import GraphReader

# Code that runs once, in whichever test comes first, and serves the others too.
_ONCE_DECORATOR = re.compile(r"""scope\s*=(?!\s*["']function)|cache(?!d_property)|memo""", re.IGNORECASE)
_ONCE_NAME = re.compile(r"(set_?up|tear_?down)_?(class|module|testdata|suite)|TestMain", re.IGNORECASE)


class CoverageUse(Struct):
    providers: list[str]
    revision: str  # at which its records hold: the one asked about, or the base
    measured_tests: int  # whose records are fresh
    covering_tests: int  # selected because they ran the code
    static_tests: int  # selected by static reach, where coverage cannot tell

    def text(self) -> str:
        return (
            f"Selected with coverage from {', '.join(self.providers)}, fresh for "
            f"{counted(self.measured_tests, 'test')}: {self.covering_tests:,} ran this code, and "
            f"{self.static_tests:,} more may by static reach."
        )


class Coverage:
    """The per-test records that hold at one revision."""

    def __init__(self, reader: GraphReader) -> None:
        self.reader = reader
        reports = {node.id: node for node in reader.nodes_labelled(["Coverage"])}
        self._files: dict[str, set[str]] = defaultdict(set)  # by report
        self._tests: dict[str, set[str]] = defaultdict(set)
        for edge, node in reader.neighbours(reports, "out", ["MEASURES"]):
            (self._files if node.label == "File" else self._tests)[edge.source].add(node.id)
        self.providers = sorted({reports[id].get("provider") for id in self._tests})
        self.measured = sum(map(len, self._tests.values()))
        self._measured_files = set[str]().union(*(self._files[id] for id in self._tests))
        self.covering: set[str] = set()  # the tests that ran anything that `observe` was given
        self.settled: set[str] = set()

    def observe(self, ids: Collection[str]) -> set[str]:
        """Returns those that only named tests ran. One that nothing ran may be beyond the report's sight."""
        ran, unnamed = set(), set()
        for edge, runner in self.reader.neighbours(ids, "in", ["COVERS"]):
            if runner.label == "Symbol":
                ran.add(edge.target)
                self.covering.add(runner.id)
            elif runner.id in self._tests:
                unnamed.add(edge.target)
        return {id for id in ran - unnamed if file_id(path_of(id)) in self._measured_files}

    def cleared(self) -> set[str]:
        """The tests that are known to have run none of the settled functions."""
        files = {file_id(path_of(id)) for id in self.settled}
        able = (tests for report, tests in self._tests.items() if files <= self._files[report])
        return set[str]().union(*able) - self.covering

    def shared_among(self, nodes: Iterable[Node]) -> list[Node]:
        """Those that run once for many tests, and may have done so in one of the covering tests."""
        ids = [node.id for node in nodes if not node.is_test]
        runs = self.reader.neighbours(ids, "in", ["COVERS"])
        ran = {edge.target for edge, _ in runs if edge.source in self.covering}
        return [node for node in nodes if node.is_test or node.id in ran]


def coverage_for(targets: Targets) -> Coverage | None:
    """A change makes stale the very records that tell who runs it, so the base may know more."""
    readers = [targets.reader, *([targets.change.before] if targets.change else [])]
    best = max(map(Coverage, readers), key=lambda coverage: coverage.measured)
    return best if best.measured else None


def running_once(reader: GraphReader, nodes: Iterable[Node]) -> list[Node]:
    """Cached functions, and fixtures that several tests share. With no source, any decorator may be one."""
    lines: dict[str, list[str]] = {}
    found = []
    for node in nodes:
        decorators, is_unknown = "", False
        if node.path and node.start_line != node.line and not is_test_case(node.kind, node.name):
            if node.path not in lines:
                lines[node.path] = (reader.source(files_of(reader)[node.path]) or "").split("\n")
            is_unknown = lines[node.path] == [""]
            decorators = "\n".join(lines[node.path][node.first_line - 1 : (node.line or 1) - 1])
        if (
            is_unknown
            or _ONCE_DECORATOR.search(decorators)
            or (node.is_test and _ONCE_NAME.fullmatch(node.name))
        ):
            found.append(node)
    return found


def covered(readers: Iterable[GraphReader], nodes: Iterable[Node]) -> set[str]:
    ids = [node.id for node in nodes]
    return {edge.target for reader in readers for edge, _ in reader.neighbours(ids, "in", ["COVERS"])}


def never_run(reader: GraphReader, nodes: Iterable[Node]) -> list[Node]:
    """Those that a report of this very code measured, and that no report saw run."""
    missed = {edge.target for edge, _ in reader.neighbours([node.id for node in nodes], "in", ["MISSES"])}
    found = [node for node in nodes if node.id in missed]
    ran = covered([reader], found)
    return [node for node in found if node.id not in ran]
