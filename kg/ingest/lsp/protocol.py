"""The parts of the protocol that kg reads. Lines count from 0 here, and columns in UTF-16 units."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

_LINE_END = re.compile(r"\r\n|\r|\n")


class Position(Struct, frozen=True, order=True):
    line: int
    character: int


class Range(Struct, frozen=True, order=True):
    start: Position
    end: Position


class Location(Struct, rename="camel"):
    """A Location or a LocationLink."""

    uri: str = ""
    range: Range | None = None
    target_uri: str = ""
    target_selection_range: Range | None = None


class Symbol(Struct, rename="camel"):
    """A DocumentSymbol, SymbolInformation, WorkspaceSymbol or CallHierarchyItem."""

    name: str
    kind: int
    uri: str = ""
    selection_range: Range | None = None
    location: Location | None = None
    children: "list[Symbol] | None" = None


class OutgoingCall(Struct, rename="camel"):
    to: Symbol
    from_ranges: list[Range] | None = None


class Diagnostic(Struct, omit_defaults=True):
    """It can be sent back as it is, to ask for quick fixes."""

    range: Range
    message: str
    severity: int | None = None
    code: int | str | None = None
    source: str | None = None
    data: Any = None

    @property
    def level(self) -> str:
        return {2: "warning", 3: "info", 4: "hint"}.get(self.severity or 1, "error")


class Place(NamedTuple):
    path: str  # from the root or, outside it, an absolute path or a URI
    inside: bool
    start: Position


class Text:
    """Converts between the protocol's positions and Python's characters."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def lines(self) -> list[str]:
        return _LINE_END.split(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]

    def line(self, index: int) -> str:
        return self.lines[index] if 0 <= index < len(self.lines) else ""

    def position(self, line: int, column: int) -> Position:
        return Position(line, len(self.line(line)[:column].encode("utf-16-le")) // 2)

    def column(self, position: Position) -> int:
        """One past the end of the line is its end."""
        units = self.line(position.line).encode("utf-16-le")[: 2 * max(position.character, 0)]
        return len(units.decode("utf-16-le", "ignore"))

    def word_at(self, position: Position) -> str:
        column, words = self.column(position), re.finditer(r"[\w$]+", self.line(position.line))
        return next((word[0] for word in words if word.start() <= column <= word.end()), "")

    def offset(self, position: Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        return self._starts[max(position.line, 0)] + self.column(position)


class Document(Text):
    """One version of a file, as the server has it: with its own line ends, and no byte order mark."""

    def __init__(self, path: str, uri: str, version: int, text: str) -> None:
        super().__init__(text)
        self.path, self.uri, self.version = path, uri, version

    def named(self) -> dict[str, Any]:
        return {"textDocument": {"uri": self.uri}}

    def at(self, position: Position) -> dict[str, Any]:
        return {**self.named(), "position": position}


SYMBOL_KINDS = dict(
    enumerate(
        "file module namespace package class method property field constructor enum interface function"
        " variable constant string number boolean array object key null member struct event operator"
        " type-parameter".split(),
        1,
    )
)
_ACTION_KINDS = ["", "quickfix", "refactor", "source", "source.organizeImports", "source.fixAll"]
CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "window": {"workDoneProgress": True},
    "workspace": {
        "applyEdit": False,
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]},
        "symbol": {"symbolKind": {"valueSet": list(SYMBOL_KINDS)}},
    },
    "textDocument": {
        **{name: {} for name in ("synchronization", "references", "callHierarchy", "formatting")},
        "definition": {"linkSupport": True},
        "implementation": {"linkSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {
            "hierarchicalDocumentSymbolSupport": True,
            "symbolKind": {"valueSet": list(SYMBOL_KINDS)},
        },
        "rename": {"prepareSupport": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": _ACTION_KINDS}},
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
        "publishDiagnostics": {"versionSupport": True, "dataSupport": True},
        "diagnostic": {"dynamicRegistration": True},
    },
    "experimental": {"serverStatusNotification": True},
}
