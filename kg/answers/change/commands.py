"""Selected tests as commands that their runners accept."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.change.coverage import CoverageUse
from kg.answers.change.selection import Selection
from kg.answers.derived import files_of
from kg.answers.replies import Answer
from kg.model.graph import Node
from kg.model.testfiles import is_test_case
from kg.model.text import counted
from kg.store.reader import GraphReader

_MAX_COMMAND_BYTES = 100_000  # well within what a shell takes
_MAX_LISTED = 20
_PYTEST_FILE = re.compile(r"(test_.*|.*_test|tests)\.py")
_SKIPS_ITSELF = re.compile(r"importorskip|allow_module_level|SkipTest")
_BUILD_TAG = re.compile(r"^//go:build (?!!)(?!.*\b(linux|darwin|unix|go1)\b)", re.MULTILINE)
_JS_TEST_FILE = re.compile(r".*(\.(test|spec)|/__tests__/.*)\.[cm]?[jt]sx?")


class Command(Struct):
    runner: str  # pytest, go, cargo, jest, vitest or npm
    folder: str  # where to run it, from the root
    arguments: list[str]

    def text(self) -> str:
        command = shlex.join(self.arguments)
        return command if self.folder == "." else f"(cd {shlex.quote('./' + self.folder)} && {command})"


class TestRun(Struct):
    whole_suite: str | None  # why every test must run
    test_files: int
    commands: list[Command]
    other_files: list[str]  # the first selected test files that no command runs
    coverage: CoverageUse | None = None  # None where the selection is by static reach alone

    def lines(self) -> Iterator[str]:
        if self.coverage:
            yield self.coverage.text()
        if self.whole_suite:
            yield f"Run every test: {self.whole_suite}."
        else:
            yield (
                f"Tests to run, in {counted(self.test_files, 'file')}:"
                if self.test_files
                else "No test is known to reach this."
            )
        yield from (f"  {command.text()}" for command in self.commands)
        yield from (f"  {path} (no command is known for it)" for path in self.other_files)


class Tests(Answer):
    run: TestRun

    def lines(self) -> Iterator[str]:
        return self.run.lines()


class _Runner(NamedTuple):
    manifests: tuple[str, ...]  # the nearest is where the command runs
    commands: Callable[[GraphReader, str, dict[str, list[Node]] | None], list[tuple[str, list[str]]]]


def test_run(reader: GraphReader, selection: Selection, max_bytes: int) -> TestRun:
    by_file: dict[str, list[Node]] = defaultdict(list)
    for node in sorted(selection.tests, key=lambda node: (node.path, node.line or 0, node.id)):
        by_file[node.path or ""].append(node)
    files = files_of(reader) if by_file or selection.untraced or selection.too_wide else {}
    reason = None
    if selection.untraced:
        reason = (
            f"any may read {selection.untraced[0]}"
            + f" or {len(selection.untraced) - 1} more such files" * (len(selection.untraced) > 1)
        )
    elif selection.too_wide:
        reason = "this reaches too much to list quickly, and `kg tests` lists it all"
    else:
        runnable = {path: nodes for path, nodes in by_file.items() if _is_runnable(reader, files[path])}
        others = [path for path, nodes in by_file.items() if path not in runnable and _seems_test(nodes)]
        # Where the names of tests are too many, their files are shorter.
        for chosen in (runnable, {path: [files[path]] for path in runnable}):
            commands = _commands(reader, chosen, whole=False)
            if sum(len(command.text()) + 3 * len(command.arguments) for command in commands) <= min(
                max_bytes, _MAX_COMMAND_BYTES
            ):
                count = len(runnable) + len(others)
                return TestRun(None, count, commands, others[:_MAX_LISTED], selection.coverage)
        reason = f"the {len(by_file):,} files that are selected are too many to list"
    tests = [file for file in files.values() if file.is_test and file.get("language")]
    # One file of a folder is enough to find its runner. Rust keeps tests in any file.
    samples = {
        (file.ref.rpartition("/")[0], file.get("language")): file
        for file in (*tests, *(files[path] for path in files if path.endswith(".rs")))
    }
    everything = {file.ref: [file] for file in sorted(samples.values(), key=lambda file: file.id)}
    return TestRun(reason, len(tests), _commands(reader, everything, whole=True)[:_MAX_LISTED], [])


def _is_runnable(reader: GraphReader, file: Node) -> bool:
    """Whether its runner takes it by default. Naming any other file makes the command fail."""
    match file.get("language"):
        case "python":
            return _PYTEST_FILE.fullmatch(file.name) is not None
        case "go":
            is_test = file.name.endswith("_test.go") and "testdata/" not in file.ref
            return is_test and not _BUILD_TAG.search(reader.source(file) or "")
        case "rust":
            return True
        case language:
            return language in _RUNNERS and _JS_TEST_FILE.fullmatch("/" + file.ref) is not None


def _seems_test(nodes: list[Node]) -> bool:
    """Not only a helper that lies among tests."""
    return any(
        node.kind == "suite"
        or is_test_case(node.kind, node.name)
        or (node.label == "File" and node.get("language") != "python")
        for node in nodes
    )


def _commands(reader: GraphReader, by_file: dict[str, list[Node]], *, whole: bool) -> list[Command]:
    groups: dict[tuple[str, _Runner], dict[str, list[Node]]] = defaultdict(dict)
    for path, nodes in by_file.items():
        files = files_of(reader)
        if runner := _RUNNERS.get(files[path].get("language")):
            folders = [path[: at + 1] for at in range(len(path) - 1, -1, -1) if path[at] == "/"]
            folder = next(
                (each for each in folders if any(each + name in files for name in runner.manifests)), ""
            )
            groups[folder, runner][path.removeprefix(folder)] = nodes
    return [
        Command(name, folder[:-1] or ".", arguments)
        for (folder, runner), chosen in groups.items()
        for name, arguments in runner.commands(reader, folder, None if whole else chosen)
    ]


def _pytest(
    reader: GraphReader, folder: str, chosen: dict[str, list[Node]] | None
) -> list[tuple[str, list[str]]]:
    ids = [
        ("./" if path.startswith(("-", "@")) else "") + "::".join([path, *filter(None, name.split("."))])
        for path, nodes in (chosen or {}).items()
        for name in _pytest_names(reader, nodes)
    ]
    return [("pytest", ["pytest", *ids])] if ids or chosen is None else []


def _pytest_names(reader: GraphReader, nodes: list[Node]) -> list[str]:
    """pytest fails on an id that it does not collect, so any doubt selects the file, which is ""."""
    text = reader.source(files_of(reader)[nodes[0].path or ""]) or ""
    if not text or any(node.label == "File" for node in nodes) or _SKIPS_ITSELF.search(text):
        return [""]
    lines = text.split("\n")
    symbols = {node.qualified_name: node for node in reader.nodes_in([nodes[0].path or ""])}
    names = set()
    for node in nodes:
        outer = symbols[(node.qualified_name or "").partition(".")[0]]
        inner = symbols.get(".".join((node.qualified_name or "").split(".")[:2]), outer)
        depths = [
            len(line) - len(line.lstrip())
            for line in (lines[(each.line or 1) - 1] for each in (outer, inner))
        ]
        if depths[0] or depths[1] > 4:  # it is defined under a condition
            return [""]
        if outer.kind == "function" and outer.name.startswith("test"):
            if not re.search(r"@[\w.]*fixture\b", "\n".join(lines[(outer.start_line or 1) - 1 : outer.line])):
                names.add(outer.name)
        elif outer.kind == "class" and _has_tests(outer, symbols):
            if not (outer.name.startswith("Test") or "TestCase" in (outer.signature or "")):
                return [""]
            names.add(
                (
                    inner if inner.kind == "method" and is_test_case(inner.kind, inner.name) else outer
                ).qualified_name
                or ""
            )
    return sorted(name for name in names if "." not in name or name.partition(".")[0] not in names)


def _has_tests(holder: Node, symbols: dict[str | None, Node]) -> bool:
    """Its own, or perhaps inherited ones."""
    own = any(name and name.startswith(holder.name + ".test") for name in symbols)
    return own or ("(" in (holder.signature or "") and "Test" in (holder.signature or ""))


def _go(
    reader: GraphReader, folder: str, chosen: dict[str, list[Node]] | None
) -> list[tuple[str, list[str]]]:
    if chosen is None:
        return [("go", ["go", "test", "./..."])]
    packages: dict[str, list[Node]] = defaultdict(list)
    for path, nodes in chosen.items():
        packages["./" + path.rpartition("/")[0]] += nodes
    commands = []
    for package, nodes in packages.items():
        # A suite's method has no name of its own, and TestMain runs around every test.
        named = all(node.kind == "function" and node.name != "TestMain" for node in nodes)
        only = ["-run", f"^({'|'.join(node.name for node in nodes)})$"] * named
        commands.append(("go", ["go", "test", package, *only]))
    return commands


def _cargo(
    reader: GraphReader, folder: str, chosen: dict[str, list[Node]] | None
) -> list[tuple[str, list[str]]]:
    """Cargo runs the tests that have any of the names in theirs."""
    nodes = [node for each in (chosen or {}).values() for node in each]
    wholly = {node.path or "" for node in nodes if node.kind != "test"}
    names = sorted({node.name for node in (*nodes, *reader.nodes_in(wholly)) if node.kind == "test"})
    commands = [["cargo", "test", *["--"] * bool(names), *names]]
    if names and folder + "src/lib.rs" in files_of(reader):  # a filter leaves the doctests out
        commands.append(["cargo", "test", "--doc"])
    return [("cargo", command) for command in commands]


def _node(
    reader: GraphReader, folder: str, chosen: dict[str, list[Node]] | None
) -> list[tuple[str, list[str]]]:
    paths = ["./" + path for path in chosen or ()]
    files = files_of(reader)
    manifests = [
        reader.source(files[path]) or ""
        for path in (folder + "package.json", "package.json")
        if path in files
    ]
    named = next((match[1] for text in manifests if (match := re.search(r"\b(vitest|jest)\b", text))), None)
    if named == "vitest" or (named is None and reader.nodes(["package:npm:vitest"])):
        return [("vitest", ["npx", "vitest", "run", *paths])]
    if named == "jest":
        return [("jest", ["npx", "jest", *["--runTestsByPath"] * bool(paths), *paths])]
    return [("npm", ["npm", "test", *["--"] * bool(paths), *paths])] if manifests else []


_RUNNERS = {
    "python": _Runner(("pyproject.toml", "pytest.ini", "setup.py", "tox.ini"), _pytest),
    "go": _Runner(("go.mod",), _go),
    "rust": _Runner(("Cargo.toml",), _cargo),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _Runner(("package.json",), _node)),
}
