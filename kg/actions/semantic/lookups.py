"""Asks a running server about one place, and puts its answer in kg's terms: lines and columns from 1."""

import re
from typing import TYPE_CHECKING, NamedTuple

from kg.answers.naming import find_file, find_one
from kg.answers.semantic import ServerDiagnostic, ServerPlace
from kg.ingest.lsp.asking import name_position
from kg.ingest.lsp.protocol import Diagnostic, Document, Place, Position, Text
from kg.ingest.lsp.registry import hint_for
from kg.model.errors import BadInput, NotFound
from kg.model.graph import Node
from kg.model.secrets import redact_literal_types, secret_spans
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader
from kg.store.screening.reader import is_hidden

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client

_PLACE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?")


class Target(NamedTuple):
    path: str
    symbol: Node | None
    line: int = 0
    column: int = 0

    def position(self, document: Document) -> Position:
        if self.symbol:
            if position := name_position(document, self.symbol):
                return position
            raise BadInput(f"{self.symbol.ref} has no name in the source. Give PATH:LINE:COLUMN.")
        if not 1 <= self.line <= len(document.lines):
            raise BadInput(f"{self.path} has no line {self.line}.")
        length = len(document.line(self.line - 1))
        if not 1 <= self.column <= length + 1:
            raise BadInput(
                f"Line {self.line} of {self.path} has {counted(length, 'character')}, counted from 1."
            )
        return document.position(self.line - 1, self.column - 1)


def split_place(text: str) -> tuple[str, str]:
    """The file or symbol, and the `:LINE:COLUMN` after it."""
    found = _PLACE.fullmatch(text := text.strip())
    return (found[1], text[found.end(1) :]) if found else (text, "")


def target_of(reader: GraphReader, name: str, numbers: str) -> Target:
    node = find_file(reader, name) if numbers else find_one(reader, name)
    if node.label == "Symbol" and node.path:
        return Target(node.path, node)
    if numbers.count(":") != 2:
        raise BadInput("Give a symbol, or a place as PATH:LINE:COLUMN.")
    return Target(readable(reader, node), None, *map(int, numbers.split(":")[1:]))


def readable(reader: GraphReader, file: Node) -> str:
    if not file.path or is_hidden(reader, file.path):
        raise NotFound(f"{file.ref!r} cannot be read.")
    return file.path


class Places:
    def __init__(self, reader: GraphReader) -> None:
        self._reader, self._files = reader, reader.files()
        self._texts: dict[str, Text] = {}

    def is_shown(self, place: Place) -> bool:
        return not (place.inside and is_hidden(self._reader, place.path))

    def shown(self, place: Place, name: str | None = None, kind: str | None = None) -> ServerPlace:
        """Only a file of the revision is quoted."""
        file = self._files.get(place.path) if place.inside else None
        if file and place.path not in self._texts:
            self._texts[place.path] = Text(self._reader.source(file) or "")
        text = self._texts.get(place.path, Text(""))
        line = text.line(place.start.line)
        column = text.column(place.start) if line else place.start.character
        quoted = shorten(line.strip(), 200) or None
        return ServerPlace(
            shorten(place.path, 500), place.start.line + 1, column + 1, not file, quoted, name, kind
        )


def outside_secrets(client: "Client", path: str) -> list[Diagnostic]:
    """A server that takes a secret for code would quote it piece by piece, as undefined names."""
    if not (found := client.diagnostics(path)):
        return found
    text = Text(whole := "\n".join(client.open(path).lines))
    spans = list(secret_spans(whole))
    return [each for each in found if not any(a <= text.offset(each.range.start) < b for a, b in spans)]


def diagnostics_of(client: "Client", path: str) -> list[ServerDiagnostic]:
    found, document = outside_secrets(client, path), client.open(path)

    def shown(each: Diagnostic) -> ServerDiagnostic:
        start, end = each.range.start, each.range.end
        return ServerDiagnostic(
            *(path, start.line + 1, document.column(start) + 1, end.line + 1, document.column(end) + 1),
            *(each.level, None if each.code is None else str(each.code), each.source or client.name),
            shorten(redact_literal_types(each.message), 2000),
        )

    return [shown(each) for each in sorted(found, key=lambda each: (each.range, each.message))]


def none_installed(language: str) -> str:
    return f"No language server for {language} is installed. To install: {hint_for(language)}"
