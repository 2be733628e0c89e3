"""The last screen, for text that did not come from a reader: a program's output, a record, a commit."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from msgspec import Struct
from msgspec.structs import astuple, replace

from kg.model.graph import Node
from kg.model.secrets import redact

T = TypeVar("T")

HIDDEN = "[hidden by .aiignore]"
# As tracebacks and compilers name a place: `a.py:3`, `a.py", line 3`, `a.ts(3,1)`.
_PLACE = re.compile(r"""(?<![\w.-])([\w.-]++)(?::\d|", line \d|\(\d+,\d)""")
# As test runners and records name a symbol, unless it has its alias already.
_REF = re.compile(r"(?<![\w./@-])([\w./@-]++)::(?!hidden_[0-9a-f]{10}|__[a-z]+__)[^\s`'\",)]+")
_QUOTE_MARKS = re.compile(r"\s*(?:E\s|[>+-]\s|\d+\s*[|:\t]|\|)*\s*")
_NO_TEXT = frozenset({int, bool, float, type(None)})
_LEAST_LINE = 8  # a shorter line, such as `else:`, tells nothing


class Withheld(NamedTuple):
    lines: set[str]
    names: set[str]


class Screen(Protocol):
    """What `.aiignore` covers in one revision."""

    @property
    def ignored_files(self) -> list[Node]: ...

    def hides(self, path: str | None) -> bool: ...

    def withheld(self, file: Node) -> Withheld: ...


def without_secrets(reply: T) -> T:
    """`reply` is text, or structs, lists and dicts that hold some."""
    whole = "\0\n".join(set(strings_in(reply)))
    return reply if redact(whole) is whole else _changed(reply, redact)


def without_ignored(reply: T, reader: Screen, *, ran_code: bool) -> T:
    """Takes out the lines of the ignored files that a text points into, or of any if a program wrote it."""
    texts = strings_in(reply)

    def unnamed(ref: re.Match[str]) -> str:
        return f"{ref[1]}::hidden" if reader.hides(ref[1].removeprefix("./")) else ref[0]

    if any(unnamed(ref) != ref[0] for text in texts if "::" in text for ref in _REF.finditer(text)):
        reply = _changed(reply, lambda text: _REF.sub(unnamed, text))
    places = {name for text in texts for name in _PLACE.findall(text)}
    if not (places or ran_code):
        return reply
    files = [file for file in reader.ignored_files if ran_code or file.name in places]

    def screen(text: str) -> str:
        pointed = set(_PLACE.findall(text))
        quoted = [reader.withheld(file) for file in files if ran_code or file.name in pointed]
        if not quoted:
            return text
        lines = text.split("\n")
        for at, line in enumerate(lines):
            bare = {line.strip(), line[_QUOTE_MARKS.match(line).end() :].strip()}  # type: ignore[union-attr]
            if any(len(each) >= _LEAST_LINE and each in own.lines for each in bare for own in quoted):
                lines[at] = HIDDEN
        names = {name for file in files if file.name in pointed for name in reader.withheld(file).names}
        # Not a word that is part of a path.
        word = r"(?<![\w/])\w++(?![/]|\.\w+[:\"(])"
        return re.sub(word, lambda each: "hidden" if each[0] in names else each[0], "\n".join(lines))

    return _changed(reply, screen) if files else reply


def strings_in(reply: object) -> list[str]:
    found: list[str] = []
    waiting: list[Iterable[object]] = [[reply]]
    while waiting:
        for value in waiting.pop():
            if isinstance(value, str):
                found.append(value)
            elif type(value) in _NO_TEXT:
                continue
            elif isinstance(value, Struct):
                waiting.append(astuple(value))
            elif isinstance(value, (list, tuple)):
                waiting.append(value)
            elif isinstance(value, dict):
                waiting.append(value.items())
    return found


def _changed(value: T, change: Callable[[str], str]) -> T:
    new: Any = value
    if isinstance(value, str):
        new = change(value)
    elif isinstance(value, Struct):
        fields = zip(value.__struct_fields__, astuple(value), strict=True)
        new = replace(value, **{name: _changed(each, change) for name, each in fields})
    elif isinstance(value, (list, tuple)):
        new = getattr(value, "_make", type(value))(_changed(each, change) for each in value)
    elif isinstance(value, dict):
        new = {_changed(key, change): _changed(each, change) for key, each in value.items()}
    return cast(T, new)
