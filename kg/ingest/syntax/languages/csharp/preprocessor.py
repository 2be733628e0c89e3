"""Takes `#if` out of C#, so that every branch that can be parsed in place is read.

A branch that needs a symbol to be defined is *optional*. Such code often stands in for a part of .NET
that an old runtime lacks, so only other optional code is bound to what it declares.
"""

import re
from itertools import pairwise

from kg.ingest.syntax.extract.blanks import blank

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(if|elif|else|endif)\b(.*)", re.MULTILINE)
_NOT_CODE = re.compile(rb"""//.*|^[ \t]*#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'""", re.MULTILINE)
_EDGE = b"\f\f"  # white space to the grammar, left where optional code starts and ends
_MAX_NESTING = 16
_STEPS = [
    (re.compile(pattern), value)
    for pattern, value in (
        (rb"!0|\(1\)|1&&1", b"1"),
        (rb"!1|\(0\)|0&&[01]|1&&0", b"0"),
        (rb"(?<![&!])(1\|\|[01]|0\|\|1)(?!&)", b"1"),
        (rb"(?<![&!])0\|\|0(?!&)", b"0"),
    )
]


def without_conditions(source: bytes) -> bytes:
    """Of branches that are not whole statements or declarations, only the first is kept."""
    kept = bytearray(source)
    blocks: list[list[tuple[int, bool]]] = []  # for each open one: where a branch starts, and if it is taken
    edges, optional = [], False
    for directive in _DIRECTIVE.finditer(source):
        start, end = directive.span()
        kept[start:end] = b" " * (end - start)
        if directive[1] == b"if":
            blocks.append([])
        if not blocks:
            continue
        holds = directive[1] == b"else" or _holds(directive[2])
        blocks[-1].append((end, holds and not any(taken for _, taken in blocks[-1][-_MAX_NESTING:])))
        if directive[1] == b"endif":
            starts = [position for position, _ in blocks.pop()]
            if len(starts) > 2 and len(blocks) < _MAX_NESTING and not _stand_alone(kept, starts):
                kept[starts[1] : end] = blank(kept[starts[1] : end])
        if optional == all(block[-1][1] for block in blocks[:_MAX_NESTING]):
            optional = not optional
            edges.append(start)
    for start in edges:
        kept[start : start + len(_EDGE)] = _EDGE
    return bytes(kept)


def optional_edges(code: bytes, offset: int) -> list[int]:
    """The positions at which optional code starts and ends, in turn. `code` starts at its first token."""
    edges = [offset + found.start() for found in re.finditer(_EDGE, code)]
    return [-1] * (len(edges) % 2) + edges


def _holds(condition: bytes) -> bool:
    """With no symbol defined."""
    text = re.sub(rb"\w+", lambda word: b"%d" % (word[0] == b"true"), condition[:500].partition(b"//")[0])
    text, before = b"".join(text.split()), b""
    while text != before:
        before = text
        for pattern, value in _STEPS:
            text = pattern.sub(value, text)
    return text == b"1"


def _stand_alone(source: bytearray, starts: list[int]) -> bool:
    before = _NOT_CODE.sub(b"", source[max(starts[0] - 2000, 0) : starts[0]]).rstrip()
    branches = [_NOT_CODE.sub(b"", source[start:end]).strip() for start, end in pairwise(starts)]
    return before[-1:] in b";{}]:" and all(
        code[-1:] in b";}" and code.count(b"{") == code.count(b"}") for code in branches
    )
