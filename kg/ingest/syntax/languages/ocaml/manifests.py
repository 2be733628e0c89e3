"""What a `dune` file says about the libraries in its folder and those they use."""

import re
from itertools import pairwise
from typing import Any

from kg.ingest.syntax.facts import Interface

# Interface keys.
LIBRARIES = "libraries"  # for each one defined here: name, public name, whether it is wrapped
USES = "uses"  # the libraries that anything here is built with
OPENS = "opens"  # the modules of `-open` flags
SUBFOLDERS = "subfolders"  # `qualified` or `unqualified`, if they are included

_TOKEN = re.compile(r'[()]|"(?:[^"\\]|\\.)*"|;.*|[^\s()";]+')
_STANZAS = ("library", "executable", "executables", "test", "tests")


def read_manifest(dialect: str, text: str) -> Interface:
    if text.startswith("(* -*- tuareg"):  # a program that prints the file
        return {}
    libraries, uses, opens, interface = [], [], [], dict[str, Any]()
    for kind, *rest in filter(_is_form, _parse(text)):
        if kind == "include_subdirs" and rest in (["qualified"], ["unqualified"]):
            interface[SUBFOLDERS] = rest[0]
        elif kind in _STANZAS:
            fields = {field[0]: _atoms(field[1:]) for field in filter(_is_form, rest)}
            uses += fields.get("libraries", [])
            flags = fields.get("flags", [])
            opens += [name for flag, name in pairwise(flags) if flag == "-open"]
            names = [*fields.get("name", []), *fields.get("public_name", [])]
            if kind == "library" and names:
                libraries.append((names[0], names[-1], fields.get("wrapped") != ["false"]))
    return interface | {LIBRARIES: libraries, USES: sorted(set(uses)), OPENS: list(dict.fromkeys(opens))}


def _parse(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(text):
        if token == "(":
            stack[-1].append(inner := list[Any]())
            stack.append(inner)
        elif token == ")" and len(stack) == 1:
            raise ValueError("it closes a parenthesis that is not open")
        elif token == ")":
            stack.pop()
        elif token[0] != ";":
            stack[-1].append(token.strip('"'))
    if len(stack) > 1:
        raise ValueError("a parenthesis is not closed")
    return stack[0]


def _is_form(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and isinstance(item[0], str)


def _atoms(items: list[Any]) -> list[str]:
    return [atom for item in items for atom in ([item] if isinstance(item, str) else _atoms(item))]
