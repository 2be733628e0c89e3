"""Which tools a project declares, and where their programs are. Nothing is run to find out."""

import configparser
import fnmatch
import glob
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import getitem

import msgspec
from msgspec.structs import replace

from kg.actions.verification.catalogue import Ecosystem, Tool, catalogue
from kg.actions.verification.checks import Check, is_own, prefix_of
from kg.actions.verification.executors import read_executors
from kg.model.evidence import DIMENSIONS
from kg.model.graph import Node
from kg.model.toml import read_toml
from kg.repo.command import Command
from kg.repo.environment import find_program, is_inside, is_program
from kg.repo.worktree import read_file

FUZZ_SECONDS = 10
_NO_PROJECT = re.compile(r"(^|/)(tests?|docs?|templates?|bench(es|marks?)?|src/(it|test))/")
_PYTEST_SETTINGS = (
    ("pytest.toml", "pytest"),
    ("pytest.ini", "pytest"),
    ("pyproject.toml", "tool.pytest"),
    ("pyproject.toml", "tool.pytest.ini_options"),
    ("tox.ini", "pytest"),
    ("setup.cfg", "tool:pytest"),
)
_NATIVE = (".c", ".cc", ".cpp", ".pyx", ".rs")
_MAX_CONFIGURATION = 20


class Project:
    """The work tree's files, as far as they say how it is checked."""

    def __init__(self, root: str, files: Mapping[str, Node]) -> None:
        self.root, self.files = root, files
        self.languages = {file.get("language") for file in files.values()}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(files):
            if is_own(path):
                self._by_name[posixpath.basename(path)].append(path)
        self._homes: dict[Ecosystem, set[str]] = {}

    def checks(self, fuzz_seconds: int = FUZZ_SECONDS) -> list[Check]:
        """All that it declares, tests first. An executor takes the place of a tool with its id."""
        found: list[Check] = []
        for name, tool in catalogue().tools.items():
            if self.languages.intersection(catalogue().ecosystems[tool.ecosystem].languages):
                found += self._checks_of(name, tool, found, fuzz_seconds)
        executors, disabled = read_executors(self.root, self.files)
        gone = {name.casefold() for name in (*disabled, *(each.id for each in executors))}
        kept = [
            each
            for each in found
            if each.id.casefold() not in gone and each.tool not in map(str.casefold, disabled)
        ]
        return sorted(
            [*kept, *executors], key=lambda each: (each.dimension != "test", DIMENSIONS.index(each.dimension))
        )

    def is_installed(self, tool: Tool, folder: str = ".") -> bool:
        if not tool.command:
            return False
        return self._program(tool, folder, tool.needs or tool.command[0]) is not None

    def _checks_of(self, name: str, tool: Tool, earlier: list[Check], seconds: int) -> Iterator[Check]:
        for folder, markers in self._declaring(tool).items():
            around = [each for each in earlier if prefix_of(folder).startswith(each.prefix)]
            if any(each.tool in tool.unless and each.command.folder == folder for each in around):
                continue
            id = name if folder == "." else f"{name}:{folder}"
            if tool.through:
                runners = [each for wanted in tool.through for each in around[::-1] if each.tool == wanted]
                only = tuple(path for path in markers if self.files[path].is_test)
                for runner in runners[:1]:
                    yield replace(
                        runner, id=id, tool=name, dimension=tool.dimension, declared_by=markers[0], only=only
                    )
            elif tool.each:
                for path, target in self._targets(tool, markers):
                    package = posixpath.dirname(path.removeprefix(prefix_of(folder)))
                    values = {"{name}": target, "{package}": package, "{seconds}": str(seconds)}
                    id = f"{name}:{posixpath.join(posixpath.dirname(path), target)}"
                    yield self._check(id, name, tool, folder, [path], values)
            else:
                yield self._check(id, name, tool, folder, markers, {})

    def _check(
        self, id: str, name: str, tool: Tool, folder: str, markers: list[str], values: dict[str, str]
    ) -> Check:
        ecosystem, prefix = catalogue().ecosystems[tool.ecosystem], prefix_of(folder)
        first, *arguments = (
            re.sub(r"\{\w+\}", lambda found: values.get(found[0], found[0]), word) for word in tool.command
        )
        manifests = [path for pattern in ecosystem.manifests for path in self._named(pattern)]
        configuration = [path for path in manifests if posixpath.dirname(path) == prefix[:-1]]
        configuration += [path for path in markers if not self.files[path].is_test]
        command = Command(
            self._program(tool, folder, first) or first,
            tuple(arguments),
            folder,
            tool.environment,
            f"run {id}",
            tuple(dict.fromkeys(configuration))[:_MAX_CONFIGURATION],
            self._everything(tool, prefix),
            {"go": ("-run",), "cargo": ("--",), "maven": ("-D",)}.get(tool.selects or "", ()),
        )
        if first == "pytest":
            command = self._as_module(command)
        elif first == "mypy" and not any(
            re.search(r"(?m)^(files|packages) *=", self.text(p)) for p in markers
        ):
            command = replace(command, arguments=(*command.arguments, "."))
        elif tool.ecosystem == "node" and tool.dimension == "test" and first != "npm":
            command = self._as_script(command, first)
        homes = sorted(each for each in self._homes_of(ecosystem) if prefix_of(each).startswith(prefix))
        return Check(
            id,
            name,
            tool.dimension,
            ecosystem.languages,
            command,
            min(markers, key=lambda path: (self.files[path].is_test, path.count("/"))),
            self.is_installed(tool, folder),
            tool.reads,
            tuple(glob.escape(prefix_of(each)) + tool.reports for each in homes if tool.reports),
            tool.selects,
            roots=self._testpaths(prefix) if first == "pytest" else (),
            survivors=tool.survivors,
            leaves=tool.leaves,
            builds=tool.builds,
            check_only=tool.check_only,
        )

    def _everything(self, tool: Tool, prefix: str) -> tuple[str, ...] | None:
        """The selection of a full run."""
        if tool.selects != "sources":
            return None if tool.selects is None else ("./...",) if tool.selects == "go" else ()
        languages = catalogue().ecosystems[tool.ecosystem].languages
        ours = sorted(path for paths in self._by_name.values() for path in paths if path.startswith(prefix))
        return tuple(
            "./" + path.removeprefix(prefix)
            for path in ours
            if self.files[path].get("language") in languages and self.files[path].get("status") != "skipped"
        )

    def _as_module(self, command: Command) -> Command:
        """So that the tests import this work tree, and not a copy that is installed."""
        program = os.path.join(self.root, command.folder, command.program)
        if "/" not in command.program:
            program = find_program(self.root, command.program) or ""
        python = os.path.join(os.path.dirname(os.path.normpath(program)), "python")
        if program and is_program(python):
            command = replace(command, program=python, arguments=("-m", "pytest", *command.arguments))
        # Python would trust bytecode after an edit that keeps a file's size and second.
        environment = {"PYTHONDONTWRITEBYTECODE": "1"}
        source = prefix_of(command.folder) + "src/"
        below = [path for path in self.files if path.startswith(source)]
        is_layout = any(path.endswith(".py") for path in below) and source + "__init__.py" not in self.files
        if is_layout and not any(path.endswith(_NATIVE) for path in below):
            paths = filter(None, [os.path.join(self.root, source[:-1]), os.environ.get("PYTHONPATH")])
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        return replace(command, environment=environment)

    def _testpaths(self, prefix: str) -> tuple[str, ...]:
        for name, section in _PYTEST_SETTINGS:
            with suppress(ValueError, KeyError, TypeError, RecursionError, configparser.Error):
                if name.endswith(".toml"):
                    table = reduce(getitem, section.split("."), read_toml(self.text(prefix + name)))
                    paths = table["testpaths"]
                else:
                    parser = configparser.ConfigParser(interpolation=None)
                    parser.read_string(self.text(prefix + name))
                    paths = parser[section]["testpaths"]
                return tuple(map(posixpath.normpath, paths.split() if isinstance(paths, str) else paths))
        return ()

    def _as_script(self, command: Command, runner: str) -> Command:
        """Where `npm test` ends in the runner, it holds the options and variables that the tests need."""
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            manifest = msgspec.json.decode(self.text(prefix_of(command.folder) + "package.json"))
            script = manifest["scripts"]["test"]
            if re.search(rf"(^|[ /]){runner}(\.js)?( [^&|;>]*)?$", script):
                # vitest refuses an option that is given twice.
                arguments = [each for each in command.arguments if each not in script.split()]
                return replace(command, program="npm", arguments=("test", "--", *arguments))
        return command

    def _program(self, tool: Tool, folder: str, name: str) -> str | None:
        """As a command names it. The project's own comes first, unless an environment is activated."""
        is_activated = tool.ecosystem == "python" and any(
            map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))
        )
        if is_activated and find_program(self.root, name):
            return name
        own = [f"{each}/{name}" for each in catalogue().ecosystems[tool.ecosystem].bins]
        for above in _upward(folder):
            for path in (*filter(None, [tool.wrapper]), *own):
                whole = os.path.normpath(os.path.join(self.root, above, path))
                if is_program(whole) and is_inside(self.root, os.path.realpath(whole)):
                    return "./" + os.path.relpath(whole, os.path.join(self.root, folder))
        return name if find_program(self.root, name) else None

    def _declaring(self, tool: Tool) -> dict[str, list[str]]:
        """Each folder where it runs, with the files that declare it there."""
        ecosystem, found = catalogue().ecosystems[tool.ecosystem], defaultdict(list)
        homes = self._homes_of(ecosystem)
        for pattern, expression in tool.declared.items():
            for path in self._named(pattern):
                if not expression or re.search(expression, self.text(path), re.MULTILINE):
                    home = next((each for each in _upward(posixpath.dirname(path)) if each in homes), ".")
                    has_home = home in homes or tool.ecosystem == "python" or not ecosystem.manifests
                    if has_home and not _NO_PROJECT.search(prefix_of(home)):
                        found[home].append(path)
        apart = tool.each or not ecosystem.nests
        return {
            folder: found[folder]
            for folder in sorted(found)
            if apart or not any(each in found for each in _upward(folder) if each != folder)
        }

    def _targets(self, tool: Tool, markers: list[str]) -> Iterator[tuple[str, str]]:
        for path in markers:
            for expression in tool.declared.values():
                yield from ((path, name) for name in re.findall(expression, self.text(path), re.MULTILINE))

    def _homes_of(self, ecosystem: Ecosystem) -> set[str]:
        if ecosystem not in self._homes:
            paths = (path for pattern in ecosystem.manifests for path in self._named(pattern))
            self._homes[ecosystem] = {posixpath.dirname(path) or "." for path in paths}
        return self._homes[ecosystem]

    def _named(self, pattern: str) -> list[str]:
        folder, _, name = pattern.rpartition("/")
        names = fnmatch.filter(self._by_name, name) if "*" in name else [name]
        paths = [path for each in names for path in self._by_name.get(each, ())]
        return [path for path in paths if not folder or f"/{posixpath.dirname(path)}".endswith("/" + folder)]

    def text(self, path: str) -> str:
        try:
            return read_file(os.path.join(self.root, path)).decode("utf-8-sig", "replace")
        except OSError:
            return ""


def _upward(folder: str) -> Iterator[str]:
    while folder not in ("", "."):
        yield folder
        folder = posixpath.dirname(folder)
    yield "."
