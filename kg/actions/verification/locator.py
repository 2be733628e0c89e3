"""From a runner's name for a test to its symbol. Where two would fit, neither is taken for certain."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from kg.actions.verification.cases import FAILURES, Case
from kg.model.graph import Node, path_of
from kg.model.testfiles import is_test_case, may_be_run
from kg.store.reader import GraphReader

_JS = ("javascript", "typescript", "tsx")
_OWN_RULES = ("python", "go", "rust", *_JS)
_PLACEHOLDER = re.compile(r"%[psdifjoO#$]|\$\{[^}]*\}|\$[\w.#]+")
_RUST_FILE = re.compile(r"(?P<crate>(?:.*/)?)(?P<kind>src/bin|src|tests|benches|examples)/(?P<rest>.*)\.rs")
_DISPLAY_NAME = re.compile(r'@(?:[\w.]*\.)?DisplayName\(\s*(?:value\s*=\s*)?"((?:[^"\\]|\\.)*)"\s*\)')
_TEMPLATE = re.compile(r"@(?:[\w.]*\.)?(?:ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_ROW = re.compile(r"\[\d+\]|repetition \d+ of ")
_RUN_BY_NAME = ("php", "ruby", "swift")  # elsewhere, the code marks its tests
_COLLECTED = re.compile(r"(^|/)test[^/]*\.py$|_test\.py$")
_FIXTURE = re.compile(r"@[\w.]*fixture\b")
_MAX_BASES = 30


class Found(NamedTuple):
    path: str
    test: Node | None = None
    holder: Node | None = None  # the class that ran it, which may have inherited it


class Locator:
    def __init__(self, reader: GraphReader, root: str, prefix: str | None) -> None:
        """`prefix` is the folder where the tests ran, if that is known."""
        self._reader, self._root, self._prefix = reader, root, prefix
        self._files = {path: file for path, file in reader.files().items() if path.startswith(prefix or "")}
        wanted = [path for path, file in self._files.items() if file.is_test or path.endswith(".rs")]
        self.tests = sorted(
            (
                node
                for node in reader.nodes_in(wanted)
                if node.label == "Symbol" and may_be_run(path_of(node.id), node.kind, node.name)
            ),
            key=lambda node: node.id,
        )
        self._qualified = {(node.path, node.qualified_name): node for node in self.tests}
        self._named: dict[str, list[Node]] = defaultdict(list)
        for node in self._qualified.values():
            self._named[node.name].append(node)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            self._by_ending[posixpath.basename(path)].append(path)
        self._paths: dict[str, list[str]] = {}
        self._bases: dict[str, list[Node]] = {}
        self._headings: dict[str, list[tuple[Node, str]]] = {}

    def find(self, case: Case) -> list[Found]:
        """All that it may be."""
        stated = case.file or (case.holder if self.paths(case.holder) else "")
        paths = self.paths(stated)
        if any(self._language(path) in _JS for path in paths):
            return self._javascript(case, paths) or self._any_row(case, paths)
        found = self._python(case) or self._go(case) or self._rust(case) or self._by_class(case, paths)
        if not (found or stated):
            found = self._javascript(case, None)
        exact = [each for each in found if each.test]
        return exact or found or [Found(path) for path in paths]

    def paths(self, text: str) -> list[str]:
        """The files that a path may mean, which may be from another folder or another machine."""
        if text not in self._paths:
            self._paths[text] = self._paths_ending(posixpath.normpath(text.replace("\\", "/")))
        return self._paths[text]

    def _paths_ending(self, path: str) -> list[str]:
        named = self._by_ending.get(posixpath.basename(path), [])
        if path.startswith(self._root + "/"):
            return [each for each in named if each == path[len(self._root) + 1 :]]
        if self._prefix is not None and self._prefix + path in named:
            return [self._prefix + path]
        if re.match(r"/|\w:/", path):
            return sorted((each for each in named if path.endswith("/" + each)), key=len)[-1:]
        return [each for each in named if f"/{each}".endswith("/" + path)]

    def holders(self, node: Node) -> list[Node]:
        """The classes and suites around it, outermost first."""
        whole, found = node.qualified_name or "", []
        for dot in re.finditer(r"\.", whole[: -len(node.name)]):
            if holder := self._qualified.get((node.path, whole[: dot.start()])):
                found.append(holder)
        return found

    def is_always_run(self, node: Node) -> bool:
        """Whether a whole run reports it. A helper may only be named like a test."""
        language = self._language(node.path)
        if not is_test_case(node.kind, node.name):
            return False
        if language == "go":
            return node.kind == "function" and node.name.startswith("Test") and node.name != "TestMain"
        if language != "python":
            return node.kind == "test" or (node.kind == "method" and language in _RUN_BY_NAME)
        if not _COLLECTED.search(node.path or ""):
            return False
        *around, _ = (node.qualified_name or "").split(".")
        is_named = all("Test" in name for name in around)
        if around and not (node.kind == "method" and (is_named or self._is_unittest(self.holders(node)))):
            return False
        if not (decorators := range(node.start_line or 1, node.line or 1)):
            return True
        lines = self._text(self._files[node.path or ""]).split("\n")
        return not any(_FIXTURE.search(lines[number - 1]) for number in decorators)

    def _is_unittest(self, classes: list[Node]) -> bool:
        """Whatever its name, a class that comes from a `TestCase` is run."""
        return any(
            "TestCase" in (each.signature or "") or self._is_unittest(self._bases_of(each))
            for each in classes
        )

    def _language(self, path: str | None) -> str | None:
        language: str | None = self._files[path or ""].get("language")
        return language

    def _python(self, case: Case) -> list[Found]:
        # A file that is not collected has no class name, and its module as its name.
        parts, name = (case.holder or case.name).split("."), re.split(r"[\[ @]", case.name)[0]
        for end in range(len(parts), 0, -1):
            if paths := self.paths("/".join(parts[:end]) + ".py"):
                holder = ".".join(parts[end:])
                return [self._member(path, holder, name if case.holder else "") for path in paths]
        return []

    def _member(self, path: str, holder_name: str, name: str) -> Found:
        if not holder_name:
            return Found(path, self._qualified.get((path, name)))
        holder = self._qualified.get((path, holder_name))
        classes = [holder] if holder else []
        while 0 < len(classes) < _MAX_BASES:
            members = [self._qualified.get((each.path, f"{each.qualified_name}.{name}")) for each in classes]
            if any(members):  # of several bases, the graph does not tell which comes first
                return Found(path, _only(members), holder)
            classes = [base for each in classes for base in self._bases_of(each)]
        return Found(path, None, holder)

    def _bases_of(self, holder: Node) -> list[Node]:
        if holder.id not in self._bases:
            self._bases[holder.id] = []  # a class that inherits itself ends here
            found = [base for _, base in self._reader.neighbours([holder.id], "out", ["INHERITS"])]
            self._bases[holder.id] = [base for base in found if not self._inherits(base, holder)]
        return self._bases[holder.id]

    def _inherits(self, heir: Node, base: Node) -> bool:
        return heir.id == base.id or any(self._inherits(each, base) for each in self._bases_of(heir))

    @cached_property
    def _go_packages(self) -> dict[str, list[str]]:
        """Each import path's test files."""
        modules, packages = {}, defaultdict(list)
        for path, file in self._reader.files().items():
            if file.name == "go.mod" and (name := re.search(r'(?m)^module\s+"?([^\s"]+)', self._text(file))):
                modules[path.removesuffix("go.mod")] = name[1]
        for path in self._files:
            if path.endswith("_test.go") and (homes := list(filter(path.startswith, modules))):
                home = max(homes, key=len)
                packages[posixpath.dirname(f"{modules[home]}/{path.removeprefix(home)}")].append(path)
        return packages

    def _text(self, file: Node) -> str:
        return self._reader.source(file) or ""

    def _go(self, case: Case) -> list[Found]:
        paths, (name, *inner) = self._go_packages.get(case.holder, []), case.name.split("/")
        found = [Found(path, test) for path in paths if (test := self._qualified.get((path, name)))]
        # testify runs the methods of a suite as subtests.
        methods = [node for node in self._named.get(inner[0], ()) if node.path in paths] if inner else []
        methods = [node for node in methods if node.kind == "method"]
        if len(found) == len(methods) == 1:
            return [Found(methods[0].path or "", methods[0], found[0].test)]
        return found

    def _rust(self, case: Case) -> list[Found]:
        """cargo gives the target's file and binary, and nextest `crate` or `crate::target`."""
        fitting = []
        crate, _, target = case.holder.replace("-", "_").partition("::")
        for node in self._named.get(case.name.rpartition("::")[2], ()):
            if node.kind != "test" or not (place := _RUST_FILE.fullmatch(node.path or "")):
                continue
            modules = [each for each in place["rest"].split("/") if each not in ("lib", "main", "mod")]
            inner = (node.qualified_name or "").split(".")
            is_library = place["kind"] == "src"
            own = "" if is_library else "".join(modules[:1]).replace("-", "_")
            if case.file:
                if is_library != (case.file.startswith("src/") and not case.file.startswith("src/bin/")):
                    continue
                if is_library and place["rest"] in ("lib", "main") and case.file != f"src/{place['rest']}.rs":
                    continue
            elif is_library == bool(target) and not target.startswith("bin/"):
                continue
            # A file in tests/ is a target of its own, or else a module of another.
            is_target = not is_library and own == (target.removeprefix("bin/") or crate)
            if "::".join([*modules[is_target:], *inner]) == case.name:
                fitting.append((self._crate_name(place["crate"]), node))
        if crate in self._crates and (not case.file or case.file == "src/lib.rs"):
            fitting = [each for each in fitting if each[0] == crate]
        return [Found(node.path or "", node) for _, node in fitting]

    @cached_property
    def _crates(self) -> dict[str, str]:
        """Each name's folder."""
        manifests = [file for file in self._reader.files().values() if file.name == "Cargo.toml"]
        pattern = re.compile(r"""(?m)^\[package\][^\[]*?^name\s*=\s*["']([\w-]+)""")
        return {
            name[1].replace("-", "_"): file.ref.removesuffix(file.name)
            for file in manifests
            if (name := pattern.search(self._text(file)))
        }

    def _crate_name(self, folder: str) -> str | None:
        return next((name for name, home in self._crates.items() if home == folder), None)

    def _by_class(self, case: Case, paths: Sequence[str]) -> list[Found]:
        """Java, and the languages whose runners name a class and a method as its runners do."""
        parts = re.split(r"[.$+\\]|::", case.holder)
        name = re.split(r"[(\[{]| with data set ", case.name.removeprefix(case.holder + "."))[0].strip()
        found = []
        for holder in self._named.get(parts[-1], ()):
            path, own = holder.path or "", (holder.qualified_name or "").split(".")
            if self._language(path) in _OWN_RULES or (paths and path not in paths):
                continue
            package = "".join(f"/{each}" for each in parts[: -len(own)])
            is_there = self._language(path) != "java" or f"/{posixpath.dirname(path)}".endswith(package)
            if is_there and parts[-len(own) :] == own[-len(parts) :]:
                found += self._displayed(case, self._member(path, holder.qualified_name or "", name), holder)
        if found or not paths:
            return found
        return [Found(node.path or "", node) for node in self._named.get(name, ()) if node.path in paths]

    def _displayed(self, case: Case, named: Found, holder: Node) -> list[Found]:
        """Gradle gives JUnit 5's display name, which for a row of a table does not name its method."""
        methods = [(Found(named.path, node, holder), text) for node, text in self._methods(holder)]
        titled = [
            found
            for found, text in methods
            if (title := _DISPLAY_NAME.search(text))
            and re.sub(r"\\(.)", r"\1", title[1]).strip() == case.name
        ]
        if named.test:
            return [named, *(each for each in titled if each.test != named.test)]
        tables = [found for found, text in methods if _TEMPLATE.search(text)]
        is_own_row = _ROW.match(case.name) and not self._bases_of(holder)
        return titled or (tables if tables and is_own_row else [named])

    def _methods(self, holder: Node) -> list[tuple[Node, str]]:
        """Each with its annotations."""
        if holder.id not in self._headings:
            lines = self._text(self._files[holder.path or ""]).split("\n")
            self._headings[holder.id] = [
                (node, "\n".join(lines[(node.start_line or 1) - 1 : node.line]))
                for _, node in self._reader.neighbours([holder.id], "out", ["CONTAINS"])
                if node.kind == "test"
            ]
        return self._headings[holder.id]

    @cached_property
    def _titles(self) -> tuple[dict[str, list[Node]], dict[str | None, list[tuple[re.Pattern[str], Node]]]]:
        """JavaScript's tests by their whole title; and by file, those whose title is filled in."""
        plain, patterns = defaultdict(list), defaultdict(list)
        for node in self._qualified.values():
            if node.kind == "test" and self._language(node.path) in _JS:
                title = _spaced(" ".join(each.name for each in (*self.holders(node), node)))
                plain[title].append(node)
                if _PLACEHOLDER.search(title):
                    first, *middle, last = (re.escape(each.strip()) for each in _PLACEHOLDER.split(title))
                    # Atomic groups, so that many placeholders take no longer than one.
                    pattern = first + "".join(f"(?>.*?{each})" for each in middle) + ".*" + last
                    patterns[node.path].append((re.compile(pattern, re.DOTALL), node))
        return plain, patterns

    def _javascript(self, case: Case, paths: Sequence[str] | None) -> list[Found]:
        plain, patterns = self._titles
        # mocha puts the titles of the suites in the class name.
        is_split = case.holder and case.holder not in case.name and not self.paths(case.holder)
        title = _spaced(f"{case.holder} {case.name}" if is_split else case.name)
        nodes = [node for node in plain.get(title, ()) if paths is None or node.path in paths]
        filled = [
            node
            for path in (patterns if paths is None else paths)
            for pattern, node in patterns.get(path, ())
            if pattern.fullmatch(title) and node not in nodes
        ]
        here = [
            node
            for node in (*nodes, *filled)
            if (node.line or 0) <= (case.line or -1) <= (node.end_line or 0)
        ]
        # A row of a table that has the very title of another test must not hide its failure.
        rest = nodes if nodes and case.outcome == "passed" else [*nodes, *filled]
        return [Found(node.path or "", node) for node in here or rest] if case.name else []

    def _any_row(self, case: Case, paths: Sequence[str]) -> list[Found]:
        """A failure with an unknown title may be a row of any table in its file."""
        tables = self._titles[1] if case.name and case.outcome in FAILURES else {}
        return [
            *map(Found, paths),
            *(Found(path, node) for path in paths for _, node in tables.get(path, ())),
        ]


def _spaced(title: str) -> str:
    return " ".join(word for word in title.split() if word not in (">", "\u203a"))


def _only(nodes: Iterable[Node | None]) -> Node | None:
    found = {node.id: node for node in nodes if node}
    return next(iter(found.values())) if len(found) == 1 else None
