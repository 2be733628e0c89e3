"""For each language, the command that runs some tests, or all of them."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from kg.answers.derived import files_of, text_of
from kg.model.graph import Node
from kg.model.testfiles import is_test_case
from kg.store.reader import GraphReader

_PYTEST_FILE = re.compile(r"(test_.*|.*_test|tests)\.py")
_SKIPS_ITSELF = re.compile(r"importorskip|allow_module_level|SkipTest")
_BUILD_TAG = re.compile(r"^//go:build (?!!)(?!.*\b(linux|darwin|unix|go1)\b)", re.MULTILINE)
_JS_TEST_FILE = re.compile(r".*(\.(test|spec)|/__tests__/.*)\.[cm]?[jt]sx?")
_MOCHA_FILE = re.compile(r"(.*/)?test/[^/]*\.[cm]?js")

Chosen = dict[str, list[Node]] | None  # tests, by their path from the folder; None for all
Commands = list[tuple[str, list[str]]]  # each with the name of its runner


class Runner(NamedTuple):
    manifests: tuple[str, ...]  # the nearest is where the command runs
    commands: Callable[[GraphReader, str, Chosen], Commands]


def is_runnable(reader: GraphReader, file: Node) -> bool:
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
            if language in RUNNERS and (found := _MOCHA_FILE.fullmatch(file.ref)):
                manifest = files_of(reader).get(f"{found[1] or ''}package.json")
                if '"mocha"' in text_of(reader, manifest):
                    return True
            is_named_so = language in RUNNERS and _JS_TEST_FILE.fullmatch("/" + file.ref) is not None
            return is_named_so and bool(
                _javascript(reader, home_of(reader, file.ref, RUNNERS[language]), None)
            )


def home_of(reader: GraphReader, path: str, runner: Runner) -> str:
    """The nearest folder with its manifest, as `a/b/`, or else the root."""
    files = files_of(reader)
    folders = (path[: at + 1] for at in range(len(path) - 1, -1, -1) if path[at] == "/")
    return next((each for each in folders if any(each + name in files for name in runner.manifests)), "")


def _pytest(reader: GraphReader, folder: str, chosen: Chosen) -> Commands:
    ids = [
        ("./" if path.startswith(("-", "@")) else "") + "::".join([path, *filter(None, name.split("."))])
        for path, nodes in (chosen or {}).items()
        for name in _pytest_names(reader, nodes)
    ]
    return [("pytest", ["pytest", *ids])] if ids or chosen is None else []


def _pytest_names(reader: GraphReader, nodes: list[Node]) -> list[str]:
    """pytest fails on an id that it does not collect, so any doubt selects the file, which is ""."""
    is_whole = any(node.label == "File" for node in nodes)
    text = "" if is_whole else text_of(reader, files_of(reader)[nodes[0].path or ""])
    if not text or _SKIPS_ITSELF.search(text):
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
            if not re.search(r"@[\w.]*fixture\b", "\n".join(lines[outer.first_line - 1 : outer.line])):
                names.add(outer.name)
        elif outer.kind == "class" and _has_tests(outer, symbols):
            if not (outer.name.startswith("Test") or "TestCase" in (outer.signature or "")):
                return [""]
            is_case = inner.kind == "method" and is_test_case(inner.kind, inner.name)
            names.add((inner if is_case else outer).qualified_name or "")
    return sorted(name for name in names if "." not in name or name.partition(".")[0] not in names)


def _has_tests(holder: Node, symbols: dict[str | None, Node]) -> bool:
    """Its own, or perhaps inherited ones."""
    own = any(name and name.startswith(holder.name + ".test") for name in symbols)
    return own or ("(" in (holder.signature or "") and "Test" in (holder.signature or ""))


def _go(reader: GraphReader, folder: str, chosen: Chosen) -> Commands:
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


def _cargo(reader: GraphReader, folder: str, chosen: Chosen) -> Commands:
    """Cargo runs the tests that have any of the names in theirs."""
    nodes = [node for each in (chosen or {}).values() for node in each]
    wholly = {node.path or "" for node in nodes if node.kind != "test"}
    names = sorted({node.name for node in (*nodes, *reader.nodes_in(wholly)) if node.kind == "test"})
    commands = [["cargo", "test", *["--"] * bool(names), *names]]
    if names and folder + "src/lib.rs" in files_of(reader):  # a filter leaves the doctests out
        commands.append(["cargo", "test", "--doc"])
    return [("cargo", command) for command in commands]


def _javascript(reader: GraphReader, folder: str, chosen: Chosen) -> Commands:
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


RUNNERS = {
    "python": Runner(("pyproject.toml", "pytest.ini", "setup.py", "tox.ini"), _pytest),
    "go": Runner(("go.mod",), _go),
    "rust": Runner(("Cargo.toml",), _cargo),
    **dict.fromkeys(("javascript", "typescript", "tsx"), Runner(("package.json",), _javascript)),
}
