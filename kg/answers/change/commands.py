"""Selected tests as commands that their runners accept."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.change.coverage import CoverageUse
from kg.answers.change.runners import RUNNERS, Runner, home_of, is_runnable
from kg.answers.change.selection import Selection
from kg.answers.derived import files_of
from kg.answers.replies import Answer
from kg.model.graph import Node
from kg.model.testfiles import is_test_case
from kg.model.text import counted
from kg.store.reader import GraphReader

_MAX_COMMAND_BYTES = 100_000  # well within what a shell takes
_MAX_LISTED = 20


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


def test_run(reader: GraphReader, selection: Selection, max_bytes: int) -> TestRun:
    by_file: dict[str, list[Node]] = defaultdict(list)
    for node in sorted(selection.tests, key=lambda node: (node.path, node.line or 0, node.id)):
        by_file[node.path or ""].append(node)
    files = files_of(reader) if by_file or selection.untraced or selection.too_wide else {}
    reason = None
    if selection.untraced:
        first, *more = selection.untraced
        reason = f"any may read {first}" + (f" or {len(more)} more such files" if more else "")
    elif selection.too_wide:
        reason = "this reaches too much to list quickly, and `kg tests` lists it all"
    else:
        runnable = {path: nodes for path, nodes in by_file.items() if is_runnable(reader, files[path])}
        others = [path for path, nodes in by_file.items() if path not in runnable and _seems_test(nodes)]
        # Where the names of tests are too many, their files are shorter.
        for chosen in (runnable, {path: [files[path]] for path in runnable}):
            commands = _commands(reader, chosen, whole=False)
            size = sum(len(command.text()) + 3 * len(command.arguments) for command in commands)
            if size <= min(max_bytes, _MAX_COMMAND_BYTES):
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


def _seems_test(nodes: list[Node]) -> bool:
    """Not only a helper that lies among tests."""
    return any(
        node.kind == "suite"
        or is_test_case(node.kind, node.name)
        or (node.label == "File" and node.get("language") != "python")
        for node in nodes
    )


def _commands(reader: GraphReader, by_file: dict[str, list[Node]], *, whole: bool) -> list[Command]:
    groups: dict[tuple[str, Runner], dict[str, list[Node]]] = defaultdict(dict)
    for path, nodes in by_file.items():
        if runner := RUNNERS.get(files_of(reader)[path].get("language")):
            folder = home_of(reader, path, runner)
            groups[folder, runner][path.removeprefix(folder)] = nodes
    return [
        Command(name, folder[:-1] or ".", arguments)
        for (folder, runner), chosen in groups.items()
        for name, arguments in runner.commands(reader, folder, None if whole else chosen)
    ]
