"""Narrows a check to some of its tests."""

import posixpath
import re
from collections.abc import Sequence

from msgspec.structs import replace

from kg.actions.verification.checks import Check, prefix_of
from kg.answers.change.commands import Command, test_run
from kg.answers.change.selection import Selection, select
from kg.answers.change.targets import Targets
from kg.model.graph import Node, path_of
from kg.store.reader import GraphReader

_MAX_NODES, _MAX_BYTES = 200_000, 100_000
_SUREFIRE_CLASS = re.compile(r"Test\w*|\w*(Tests?|TestCase)")


def quick_checks(checks: Sequence[Check], targets: Targets) -> tuple[list[Check], str | None]:
    """Those that the change reaches, with only the tests that it reaches. Or else all, and why."""
    if not targets.named:
        return list(checks), "no code has changed"
    selection = select(targets, _MAX_NODES)
    if selection.untraced:
        return list(checks), f"any may read {selection.untraced[0]}"
    if selection.too_wide:
        return list(checks), "the change reaches too much to list"
    reached = [
        found
        for each in checks
        if (found := narrowed(each, targets.reader, selection.tests) if each.dimension == "test" else each)
    ]
    if any(each.dimension == "test" for each in reached):
        return reached, None
    return list(checks), "none is known to reach the change"


def narrowed(check: Check, reader: GraphReader, tests: Sequence[Node]) -> Check | None:
    """None if it has none of these tests. It stays whole if its runner cannot be told which to run."""
    files = reader.files()
    own = [
        node
        for node in tests
        if check.covers(path := path_of(node.id))
        and (not check.languages or files[path].get("language") in check.languages)
    ]
    if not own:
        return None if check.languages else check
    if check.selects == "maven":
        words = _maven(own)
    elif check.selects:
        run = test_run(reader, Selection(own, [], False, []), _MAX_BYTES)
        commands = [each for each in run.commands if prefix_of(each.folder).startswith(check.prefix)]
        if check.selects == "go":  # a module below has a check of its own
            commands = [each for each in commands if each.folder == check.command.folder]
        if not (commands or run.whole_suite or run.other_files):
            return None
        words = [] if run.whole_suite or run.other_files else _words(check, commands)
    else:
        words = []
    if not words:
        return check
    return replace(check, command=replace(check.command, selection=tuple(words)), depth="quick")


def _words(check: Check, commands: list[Command]) -> list[str]:
    """What `kg tests` prints as several commands, as the end of one."""
    if check.selects == "go":
        patterns = [each.arguments[4] for each in commands if len(each.arguments) > 4]
        only = ["-run", "|".join(dict.fromkeys(patterns))] * (len(patterns) == len(commands))
        return [*only, *(each.arguments[2] for each in commands)]
    if check.selects == "cargo":
        names = [each.arguments[3:] for each in commands if "--doc" not in each.arguments]
        # Every doctest has `(line` in its name.
        return ["--", *(name for some in names for name in some), "(line"] if all(names) else []
    paths = [
        prefix_of(each.folder).removeprefix(check.prefix) + word.removeprefix("./")
        for each in commands
        for word in each.arguments[1:]
        if each.runner == "pytest" or word.startswith("./")
    ]
    if check.selects == "jest":  # it takes regular expressions
        return [re.sub(r"[^\w/]", ".", path) + "$" for path in paths]
    return ["./" + path for path in paths]


def _maven(tests: list[Node]) -> list[str]:
    stems = {posixpath.splitext(posixpath.basename(path_of(node.id)))[0] for node in tests}
    classes = ",".join(name + "*" for name in sorted(stems) if _SUREFIRE_CLASS.fullmatch(name))
    return ["-D", "test=" + classes] if 0 < len(classes) < _MAX_BYTES else []
