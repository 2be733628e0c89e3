"""Replaces the lines of one definition."""

import re
import textwrap

from kg.actions.changes.draft import Draft
from kg.model.errors import BadInput, Refused, StaleBase
from kg.model.graph import Node, file_id
from kg.repo.tree import name_of
from kg.store.reader import GraphReader

_FIRST_WORD = re.compile(r"\s*(\w+|\S?)")


def replace_symbol(draft: Draft, reader: GraphReader, symbol: Node, sha256: str, source: str) -> None:
    if symbol.label != "Symbol" or not (symbol.path and symbol.line and symbol.end_line):
        raise BadInput(f"{symbol.ref} is not a symbol in a file.")
    path, entry = draft.present(symbol.path)
    if reader.nodes([file_id(path)])[file_id(path)].get("sha256") != name_of(entry):
        raise StaleBase([path])
    first, last = symbol.start_line or symbol.line, symbol.end_line
    for other in reader.nodes_in([path]):
        if other.label == "Symbol" and other.id != symbol.id and _shares_a_line(symbol, other, first, last):
            raise Refused(f"{symbol.ref} shares a line with {other.ref}. Replace its text with an edit.")
    with draft.editing(path, sha256) as text:
        lines, source = text.text.split("\n"), source.replace("\r\n", "\n").strip("\n")
        if source and _first_word(source) != _first_word(lines[first - 1]) and not _is_decorated(source):
            first = symbol.line
        if not source[:1].isspace():
            source = textwrap.indent(source, lines[first - 1].removesuffix(lines[first - 1].lstrip()))
        text.replace(source + "\n" * bool(source and last < len(lines)), first, last)


def _shares_a_line(symbol: Node, other: Node, first: int, last: int) -> bool:
    start, end = other.start_line or other.line or 0, other.end_line or 0
    if _holds(symbol, other):
        return False
    ends_with_it = _holds(other, symbol) and (symbol.path or "").endswith((".py", ".pyi"))  # it has no brace
    return first <= start <= last or (first <= end <= last and not ends_with_it)


def _holds(outer: Node, inner: Node) -> bool:
    return (inner.qualified_name or "").startswith(f"{outer.qualified_name}.")


def _first_word(text: str) -> str:
    return _FIRST_WORD.findall(text)[0]  # type: ignore[no-any-return]


def _is_decorated(source: str) -> bool:
    return source.lstrip().startswith(("@", "#[", "["))
