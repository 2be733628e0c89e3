"""The commands that a project declares: in its build files, and as subcommands in its code."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from kg.answers.ask.inquiry import Inquiry, is_sample
from kg.answers.ask.wider import MAX_FILES, paths_with
from kg.answers.ask.wording import listed
from kg.answers.derived import files_of
from kg.model.graph import Node
from kg.model.toml import read_toml


class Declared(NamedTuple):
    command: str
    line: int | None


_TARGET = r"(?m)^([A-Za-z][\w.-]*(?: [A-Za-z][\w.-]*)*) *:(?![:=])"
_RECIPE = r"(?m)^@?(?!alias |set |export )([A-Za-z][\w-]*)[^:\n]*:(?!=)"
# By a word that the file must have: click and typer, argparse and commander, and cobra.
_SUBCOMMANDS = {
    "command": r"""(?m)^\s*@[\w.]+\.command\((?:\s*(?:name=)?["']([\w:-]+)["']"""
    r"""|(?s:.{0,2000}?)\n\s*(?:async )?def (\w+))"""
    r"""|(?:program|cli|yargs|^\s*)\.command\(\s*["']([\w:-]+)""",
    "parser": r"""\.add_parser\(\s*["']([\w:-]+)""",
    "cobra": r"""cobra\.Command\{\s*Use:\s*["`]([\w:-]+)""",
}
_RELATED = {
    "build": "build|compile|dist",
    "start": "start|serve|run|dev",
    "lint": "lint|check|vet|style",
    "format": "format|fmt",
}
_MAX_DEPTH = 2  # of a build file; deeper ones belong to parts and examples


def commands(inquiry: Inquiry) -> None:
    found = inquiry.ran("declared commands", "", list(_declared(inquiry)))
    wanted = "test" if "test" in inquiry.route.subject.lower() else inquiry.route.verb
    if wanted not in ("", "run"):
        fitting = [
            (file, [each for each in own if re.search(_RELATED.get(wanted, wanted), each.command)])
            for file, own in found
        ]
        if not any(own for _, own in fitting):
            inquiry.doubt(f"which command is the one to {wanted} it. None is named so.")
        found = [each for each in fitting if each[1]] or found
    for file, own in inquiry.first(found, "files that declare commands"):
        lines = [each.line for each in own if each.line]
        where = (
            f"The Django commands in `{file.ref.removesuffix(file.name)}` are"
            if own[0].command.startswith("manage.py ")
            else f"`{file.ref}` declares"
        )
        inquiry.say(
            f"{where} {listed((f'`{each.command}`' for each in own), inquiry.window.limit * 3)}.",
            "source-bound" if lines else "inference",
            inquiry.place(file.ref, min(lines, default=None), max(lines, default=None)),
        )
    inquiry.doubt(
        "that they work, or that there are no others. None was run, and those that are built at run time"
        " are not seen."
        if found
        else "which commands there are. No build file or subcommand of a known form declares any."
    )
    _in_documents(inquiry)


def _in_documents(inquiry: Inquiry) -> None:
    for path in sorted(
        path for path in files_of(inquiry.reader) if re.fullmatch(r"(?i)(readme|contributing)\.md", path)
    ):
        text, shown = inquiry.source(path), {}
        for block in re.finditer(r"(?ms)^```(?:sh|bash|shell|console)\n(.*?)^```", text):
            for line in re.finditer(r"(?m)^(?:\$ )?([a-z.][^#\n]{2,70}?) *(?: #.*)?$", block[1]):
                shown[f"`{line[1]}`"] = _line(text, block.start(1) + line.start())
        if shown:
            cited = inquiry.place(path, min(shown.values()), max(shown.values()))
            inquiry.say(f"`{path}` shows {listed(shown, inquiry.window.limit)}.", "source-bound", cited)


def _declared(inquiry: Inquiry) -> Iterator[tuple[Node, list[Declared]]]:
    files = {
        path: file for path, file in files_of(inquiry.reader).items() if not (file.is_test or is_sample(path))
    }
    ordered = sorted(files, key=lambda path: (path.count("/"), path))
    for path in ordered:
        if (read := _BUILD_FILES.get(files[path].name.lower())) and path.count("/") <= _MAX_DEPTH:
            try:
                if own := list(read(inquiry.source(path))):
                    yield files[path], own
            except (ValueError, RecursionError):
                inquiry.doubt(f"what `{path}` declares. It is not well formed.")
    in_code: dict[str, list[Declared]] = {}
    for word, pattern in _SUBCOMMANDS.items():
        for path in [each for each in paths_with(inquiry, word) if each in files][:MAX_FILES]:
            text = inquiry.source(path)
            for found in re.finditer(pattern, text):
                in_code.setdefault(path, []).append(
                    Declared(found[found.lastindex or 0], _line(text, found.start(found.lastindex or 0)))
                )
    yield from ((files[path], in_code[path]) for path in ordered if path in in_code)
    folders: dict[str, list[str]] = {}
    for path in ordered:
        if folder := re.fullmatch(r"(.*management/commands/)[a-z]\w*\.py", path):
            folders.setdefault(folder[1], []).append(path)
    for paths in sorted(folders.values(), key=len, reverse=True):
        names = (files[path].name.removesuffix(".py") for path in paths)
        yield files[paths[0]], [Declared(f"manage.py {name}", None) for name in names]
    for path in ordered:
        if program := re.fullmatch(r"((?:.+/)?cmd/[^/]+)/main\.go", path):
            yield files[path], [Declared(f"go run ./{program[1]}", None)]
        elif module := re.fullmatch(r"(?:src/)?(.+)/__main__\.py", path):
            yield files[path], [Declared(f"python -m {module[1].replace('/', '.')}", None)]


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _matching(pattern: str, runner: str) -> Callable[[str], Iterator[Declared]]:
    def read(text: str) -> Iterator[Declared]:
        for found in re.finditer(pattern, text):
            yield from (Declared(f"{runner} {name}", _line(text, found.start())) for name in found[1].split())

    return read


def _keys(text: str, document: Any, path: str, runner: str) -> Iterator[Declared]:
    """The names in a table of a JSON or TOML document."""
    start = 0
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
        start = max(text.find(key, start), start)
    for name in document if isinstance(document, dict) else ():
        found = re.compile(rf"(?<![\w-]){re.escape(name)}[\"']?\s*[:=\]]").search(text, start)
        yield Declared(f"{runner} {name}".strip(), found and _line(text, found.start()))


def _tables(parse: Callable[[str], Any], runners: dict[str, str]) -> Callable[[str], Iterator[Declared]]:
    def read(text: str) -> Iterator[Declared]:
        document = parse(text) if text else {}
        for path, runner in runners.items():
            yield from _keys(text, document, path, runner)

    return read


_BUILD_FILES = {
    **dict.fromkeys(("makefile", "gnumakefile"), _matching(_TARGET, "make")),
    **dict.fromkeys(("justfile", ".justfile"), _matching(_RECIPE, "just")),
    "rakefile": _matching(r"""(?m)^[ \t]*task[ (]+[:"']?([\w-]+)""", "rake"),
    "tox.ini": _matching(r"(?m)^\[testenv:([\w.-]+)\]", "tox -e"),
    "cargo.toml": _matching(r"""(?m)^\[\[bin\]\]\s+name = "([\w-]+)""", "cargo run --bin"),
    "package.json": _tables(json.loads, {"bin": "", "scripts": "npm run"}),
    "composer.json": _tables(json.loads, {"scripts": "composer run"}),
    "deno.json": _tables(json.loads, {"tasks": "deno task"}),
    "pyproject.toml": _tables(
        read_toml,
        {
            "project.scripts": "",
            "tool.poetry.scripts": "",
            "tool.tox.env": "tox -e",
            "tool.pdm.scripts": "pdm run",
            "tool.poe.tasks": "poe",
        },
    ),
}
