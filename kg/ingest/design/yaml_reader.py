"""YAML as values that know their lines.

Values are built from the parser's events, not by its loader. That keeps scalars as they were typed
(`001`, `no`) and applies the limits before the work that they guard against is done.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from kg.ingest.design.wording import quoted

MAX_BYTES = 1024 * 1024
MAX_VALUES = 50_000
MAX_DEPTH = 20
MAX_SYNTAX_ERRORS = 50

_NULLS = ("", "~", "null", "Null", "NULL")
_DOCUMENT_START = re.compile(r"---(\s|$)")
_NO_CONTENT = re.compile(r"(---)?\s*(#|$)")
_LIST_ITEM = re.compile(r" *-(?=\s|$)")
_QUOTE_HINT = "put text in quotes if it holds ': ' or starts with a sign such as *, !, @ or `"


@dataclass(frozen=True, slots=True)
class Value:
    line: int  # of its key, for the value of a field
    data: "str | list[Value] | dict[str, Value] | None"

    def plain(self) -> Any:
        if isinstance(self.data, list):
            return [value.plain() for value in self.data]
        if isinstance(self.data, dict):
            return {key: value.plain() for key, value in self.data.items()}
        return self.data

    def line_of(self, location: Sequence[str | int]) -> int:
        """The line of the value at `location`, or of the nearest one around it that exists."""
        if location:
            step, *rest = location
            if isinstance(self.data, list) and isinstance(step, int):
                return self.data[step].line_of(rest)
            if isinstance(self.data, dict) and isinstance(step, str) and step in self.data:
                return self.data[step].line_of(rest)
        return self.line


class Unreadable(Exception):
    def __init__(self, line: int, code: str, message: str) -> None:
        super().__init__(message)
        self.line = line
        self.code = code
        self.message = message


def read_items(data: bytes) -> tuple[list[Value], list[Unreadable]]:
    """The items of every document, each of which is one item or a list, and what could not be read."""
    try:
        text = _decode(data)
        try:
            return _Reader().items(text, 1), []
        except Unreadable as error:
            if error.code != "bad-yaml":
                raise
            items, errors = _read_apart(text)
            return items, errors or [error]
    except Unreadable as error:
        return [], [error]


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise Unreadable(0, "too-large", f"the file is over {MAX_BYTES:,} bytes; split it")
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"the file is not UTF-8 (byte 0x{error.object[error.start]:02x}); save it as UTF-8"
        raise Unreadable(line, "bad-encoding", message) from None


def _read_apart(text: str) -> tuple[list[Value], list[Unreadable]]:
    """Read each item alone, because a YAML parser cannot go on after a syntax error."""
    lines = text.split("\n")
    reader = _Reader()
    items: list[Value] = []
    errors: list[Unreadable] = []
    for start, end in pairwise([0, *_item_starts(lines), len(lines)]):
        try:
            items += reader.items("\n".join(lines[start:end]), start + 1)
        except Unreadable as error:
            if error.code != "bad-yaml":
                raise
            errors.append(error)
            if len(errors) == MAX_SYNTAX_ERRORS:
                message = f"stopped reading after {MAX_SYNTAX_ERRORS} syntax errors"
                return items, [*errors, Unreadable(end, "too-many-errors", message)]
    return items, errors


def _item_starts(lines: list[str]) -> Iterator[int]:
    """The lines that open a document, or a further item of a document that is a list."""
    first: str | None = None  # the document's first line of content
    for number, line in enumerate(lines):
        if _DOCUMENT_START.match(line):
            first = None
            yield number
        if first is None:
            first = None if _NO_CONTENT.match(line) else line
        elif (dash := _LIST_ITEM.match(line)) and first.startswith(dash[0]):
            yield number


def _syntax_hint(text: str, line: int) -> str:
    """Names the causes that cannot be seen in an editor."""
    nearby = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
    if re.search(r"(^ *|[:-])\xa0", nearby, re.MULTILINE):
        return "replace the no-break space (U+00A0) on this line or the one before with a plain space"
    if re.search(r"^ *\t", nearby, re.MULTILINE):
        return "indent with spaces, not tabs"
    return f"check the indentation, and {_QUOTE_HINT}"


class _Reader:
    """Reads the parts of one file, which share its anchors and its limits."""

    def __init__(self) -> None:
        self._anchors: dict[str, Value] = {}
        self._values = 0
        self._characters = 0
        self._events: Iterator[Any] = iter(())
        self._first_line = 1
        self._line = 1  # of the latest event
        self._yaml = YAML(typ="safe", pure=True)

    def items(self, text: str, first_line: int) -> list[Value]:
        self._first_line = self._line = first_line
        self._events = self._parse(text)
        found: list[Value] = []
        try:
            for event in self._events:
                if isinstance(event, events.NodeEvent):
                    document = self._value(event, 1)
                    found += document.data if isinstance(document.data, list) else [document]
        except Unreadable:
            self._yaml = YAML(typ="safe", pure=True)  # the old one stopped in mid-stream
            raise
        return [item for item in found if item.data is not None]

    def _parse(self, text: str) -> Iterator[Any]:
        try:
            for event in self._yaml.parse(text):
                self._line = self._first_line + event.start_mark.line
                yield event
        except MarkedYAMLError as error:
            # An open quote or bracket is noticed far from where it was typed.
            opened = error.context_mark and "block" not in error.context
            mark = error.context_mark if opened else error.problem_mark
            self._line = self._first_line + mark.line
            cause = ", ".join(filter(None, [error.context, error.problem]))
            raise self._error(f"{cause[:200]}; {_syntax_hint(text, mark.line)}") from None
        except ReaderError as error:
            self._line = self._first_line + text.count("\n", 0, error.position)
            raise self._error(f"the character U+{error.character:04X} is not allowed") from None
        except Exception as error:  # ruamel.yaml lets others out, for `%YAML 1.9` or "\UFFFFFFFF"
            raise self._error(str(error)[:200]) from None

    def _value(self, event: Any, depth: int) -> Value:
        line = self._line
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(f"{quoted('*' + event.anchor)} names no anchor; {_QUOTE_HINT}")
            self._count_copy(self._anchors[event.anchor], depth)
            return Value(line, self._anchors[event.anchor].data)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            raise self._error(f"{quoted(event.tag)} is read as a tag; {_QUOTE_HINT}")
        self._count(depth, getattr(event, "value", ""))
        if isinstance(event, events.ScalarEvent):
            value = Value(line, self._scalar(event))
        elif isinstance(event, events.SequenceStartEvent):
            value = Value(line, list(self._children(depth)))
        else:
            value = Value(line, self._fields(depth))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _scalar(self, event: Any) -> str | None:
        text: str = event.value
        if event.style == '"':
            try:  # JSON writers escape an emoji as two surrogates
                return text.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                raise self._error("a \\u escape is half of a surrogate pair") from None
        return None if text in _NULLS and not event.style and not event.tag else text

    def _children(self, depth: int) -> Iterator[Value]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield self._value(event, depth + 1)

    def _fields(self, depth: int) -> dict[str, Value]:
        fields: dict[str, Value] = {}
        children = self._children(depth)
        for key in children:
            if not isinstance(key.data, str):
                raise self._error(f"the name of a field must be text; {_QUOTE_HINT}")
            if key.data in fields:
                raise self._error(f"field {quoted(key.data)} is already on line {fields[key.data].line}")
            fields[key.data] = Value(key.line, next(children).data)
        if merge := fields.pop("<<", None):
            for source in merge.data if isinstance(merge.data, list) else [merge]:
                if not isinstance(source.data, dict):
                    self._line = merge.line
                    raise self._error("'<<' must be followed by fields to merge")
                fields = source.data | fields
        return fields

    def _count_copy(self, value: Value, depth: int) -> None:
        """An alias costs as much as the value that it stands for."""
        self._count(depth, value.data if isinstance(value.data, str) else "")
        if isinstance(value.data, list):
            for child in value.data:
                self._count_copy(child, depth + 1)
        elif isinstance(value.data, dict):
            for key, child in value.data.items():
                self._count(depth + 1, key)
                self._count_copy(child, depth + 1)

    def _count(self, depth: int, text: str) -> None:
        self._values += 1
        self._characters += len(text)
        if depth > MAX_DEPTH:
            raise Unreadable(self._line, "too-deep", f"values are nested more than {MAX_DEPTH} deep")
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            message = f"with aliases expanded, over {MAX_VALUES:,} values or {MAX_BYTES:,} characters"
            raise Unreadable(self._line, "too-large", f"the file holds, {message}; split it")

    def _error(self, message: str) -> Unreadable:
        return Unreadable(self._line, "bad-yaml", f"invalid YAML: {message}")
