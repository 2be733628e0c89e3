"""What syntax alone found in a revision: the calls to ask a server about, and the symbols it may name."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from kg.ingest.lsp.protocol import Place, Text
from kg.ingest.manifest import Manifest
from kg.ingest.semantic.reach import Reach
from kg.ingest.syntax.facts import Uses
from kg.ingest.view import View
from kg.model.graph import Node, definition_id, file_id
from kg.model.parts import Contents
from kg.store.sqlite.reader import SqliteReader
from kg.store.sqlite.writer import Writer

FUNCTIONS = ("function", "method", "constructor", "macro")
HOLDERS = ("variable", "constant", "property", "field")  # what is called is what they hold
INTERFACES = ("interface", "trait", "protocol")
HERITAGE = ("INHERITS", "IMPLEMENTS", "OVERRIDES")
_WORD = re.compile(r"[#~]?[\w$]+")


class Spot(NamedTuple):
    """The calls of one name on one line."""

    line: int
    name: str
    source: str
    times: int


class Source(NamedTuple):
    """All that asking about one file takes, so that no reader is held while a server works."""

    path: str
    symbols: list[Node]
    spots: list[Spot]  # the unresolved and guessed ones first
    links: Contents
    doubted: set[tuple[int, str]]  # the line and name of those
    bound: dict[tuple[int, str], set[tuple[str, int]]]  # for others, the path and line of each target


class Syntax:
    """Use it inside the read transaction of `reader`, which has no overlay."""

    def __init__(self, reader: SqliteReader, tables: Writer, membership: bytes) -> None:
        self.reader, self._tables, self._membership = reader, tables, membership
        self.reach = Reach(reader)
        self._symbols: dict[str, list[Node]] = {}
        self._texts: dict[str, Text] = {}

    @cached_property
    def _manifest(self) -> Manifest:
        return Manifest.read(self._tables, self._membership)

    @cached_property
    def _view(self) -> View:
        return View(self._tables, self._manifest)

    @cached_property
    def files(self) -> dict[str, Node]:
        return self.reader.files()

    @property
    def hashes(self) -> dict[str, str]:
        return self._manifest.contents

    def is_parsed(self, path: str) -> bool:
        return path in self._manifest.links and self.files[path].get("status") in ("parsed", "partial")

    def links(self, path: str) -> Contents:
        return self.reader.contents(self._manifest.links[path].id)

    def symbols(self, path: str) -> list[Node]:
        if path not in self._symbols:
            self._symbols[path] = [node for node in self.reader.nodes_in([path]) if node.label == "Symbol"]
        return self._symbols[path]

    def source(self, path: str) -> Source:
        links, definitions = self.links(path), self._view.definitions(path)
        ids = [file_id(path), *(definition_id(path, each.kind, each.key) for each in definitions)]
        counts: Counter[tuple[int, str]] = Counter()
        owners: dict[tuple[int, str], set[str]] = {}
        for (_, name, _), places in Uses(*self._view.section(path, "uses")).calls.items():
            for owner, line in zip(places[::2], places[1::2], strict=True):
                counts[line, name] += 1
                owners.setdefault((line, name), set()).add(ids[owner])
        # With two callers on a line, a column would be needed to tell whose call is which.
        spots = [
            Spot(*key, min(owners[key]), counts[key]) for key in counts if key[1] and len(owners[key]) == 1
        ]
        doubted = {(line, site.name) for site in links.sites if not site.external for line in site.lines}
        spots.sort(key=lambda spot: (spot[:2] not in doubted, spot))
        calls = [edge for edge in links.edges if edge.label == "CALLS"]
        targets = self.reader.nodes({edge.target for edge in calls})
        bound: dict[tuple[int, str], set[tuple[str, int]]] = {}
        for edge in calls:
            node = targets[edge.target]
            for line in edge.lines:
                bound.setdefault((line, node.name), set()).add((node.path or "", node.line or 0))
        return Source(path, self.symbols(path), spots, links, doubted, bound)

    def is_outside(self, place: Place) -> bool:
        """A library is, even where it is installed in the work tree."""
        return not (place.inside and place.path in self.files)

    def symbol_at(self, place: Place) -> Node | None:
        """The one whose name is declared there. A local variable or a parameter has none."""
        if self.is_outside(place):
            return None
        if place.path not in self._texts:
            self._texts[place.path] = Text(self.reader.source(self.files[place.path]) or "")
        text, number = self._texts[place.path], place.start.line + 1
        line, column = text.line(place.start.line), text.column(place.start)
        word = _WORD.match(line, column)
        if not word or re.search(rf"(?<![\w$]){re.escape(word[0])}\([^)]*$", line[:column]):
            return None  # the second is a parameter with its function's name
        found = [
            node
            for node in self.symbols(place.path)
            if node.name == word[0] and self._declares(node, number, text)
        ]
        return max(found, key=lambda node: (node.line == number, node.start_line or 0), default=None)

    @staticmethod
    def _declares(node: Node, number: int, text: Text) -> bool:
        """Overloads make one symbol, whose name is on several lines, all as far in."""
        if number == node.line:
            return True
        first, last = node.start_line or node.line or 0, node.end_line or 0
        indents = {len(line) - len(line.lstrip()) for line in map(text.line, (number - 1, first - 1))}
        return first <= number <= last and len(indents) == 1
