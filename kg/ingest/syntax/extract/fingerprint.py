"""Hashes each symbol's signature and own body so that reformatting changes neither.

A language's LAYOUT query marks what a formatter may touch:

    @comment   dropped, and the source of a symbol's doc
    @omit      dropped: optional tokens, docstrings
    @parens    its first and last byte are dropped
    @group     its extent counts, which keeps `(a + b) * c` apart from `a + b * c`
    @block     its end counts, for languages where indentation closes a block
    @string    its quotes do not count, and its white space does
    @text      its white space counts
    @prose     all but its white space counts
"""

import re
from binascii import hexlify
from operator import itemgetter
from typing import Any

from tree_sitter import Node
from xxhash import xxh3_64_hexdigest

from kg.ingest.syntax.extract.reader import Symbol

Captures = dict[str, list[Node]]

_OPEN, _CLOSE, _QUOTE, _UNQUOTE = b"\1", b"\2", b"\3", b"\4"
_ENDS, _SWITCHES, _STARTS = range(3)  # the order of events at one position
_STRING = re.compile(rb"""([A-Za-z]*)('''|\"\"\"|['"`])(.*)\2""", re.DOTALL)
_FIELD = re.compile(rb"\{[^{}]*\}")
_FIELD_SPACE = re.compile(rb'("[^"]*"|:.*)| ')  # not in a string or a format
_DROPPED_CLOSER = b"\5"  # stays until the comma before it is gone
_TRAILING_COMMA = re.compile(rb",,*+(?=\x02*(?:[)\]}>\x05]|$))")  # a plain first byte is searched for quickly


def fingerprints(source: bytes, captures: Captures, symbols: list[Symbol]) -> list[tuple[str, str]]:
    """Signature and body hash of each symbol. Its name is in neither, so a rename can be told."""
    sinks: list[tuple[list[bytes], list[bytes]]] = [([], [symbol.salt]) for symbol in symbols]
    events = _layout_events(source, captures) + _switches(symbols, sinks)
    events.sort(key=itemgetter(0))
    sink, done = sinks[0][1], 0
    for order, end, payload in events:
        start = order >> 2
        if start > done:
            sink.append(source[done:start])
        if order & 3 == _SWITCHES:
            sink = payload
        elif start >= done:
            sink.append(payload)
        if end > done:
            done = end
    sink.append(source[done:])
    return [(_digest(signature), _digest(body)) for signature, body in sinks]


def _layout_events(source: bytes, captures: Captures) -> list[tuple[int, int, Any]]:
    """Each is (position and order, where the text goes on, what stands in its place)."""

    def ranges(*names: str) -> list[tuple[int, int]]:
        return [span for name in names for span in {node.byte_range for node in captures.get(name, ())}]

    events = [(start << 2 | _STARTS, start, _OPEN) for start, _ in ranges("group")]
    events += [(end << 2 | _ENDS, end, _CLOSE) for _, end in ranges("group", "block")]
    # Before comments, since of two at one position the first counts.
    events += [(start << 2 | _STARTS, end, hexlify(source[start:end])) for start, end in ranges("text")]
    events += [
        (start << 2 | _STARTS, end, hexlify(b"".join(source[start:end].split())))
        for start, end in ranges("prose")
    ]
    events += [
        (start << 2 | _STARTS, end, _DROPPED_CLOSER * (source[start:end] == b")"))
        for start, end in ranges("comment", "omit")
    ]
    for start, end in ranges("parens"):
        if source[start] == ord("(") and source[end - 1] == ord(")"):
            events += (start << 2 | _STARTS, start + 1, b""), ((end - 1) << 2 | _STARTS, end, _DROPPED_CLOSER)
    events += [(start << 2 | _STARTS, end, _string(source[start:end])) for start, end in ranges("string")]
    return events


def _string(literal: bytes) -> bytes:
    match = _STRING.fullmatch(literal)
    if match is None:
        return hexlify(literal)
    prefix, _, text = match.groups()
    text = text.replace(b"\\'", b"'").replace(b'\\"', b'"')
    if b"{" in text and b"f" in prefix.lower():  # formatters reach into replacement fields
        text = _FIELD.sub(lambda field: _FIELD_SPACE.sub(rb"\1", field[0].replace(b"'", b'"')), text)
    return prefix.lower().lstrip(b"u") + _QUOTE + hexlify(text) + _UNQUOTE


def _switches(
    symbols: list[Symbol], sinks: list[tuple[list[bytes], list[bytes]]]
) -> list[tuple[int, int, Any]]:
    """The positions from which the text belongs to another signature or body."""
    regions: list[tuple[int, int, list[bytes]]] = []
    for symbol, (signature, body) in zip(symbols, sinks, strict=True):
        for span in symbol.spans:
            regions.append((span.start, -span.end, body))
            regions.append((span.start, -span.body, signature))
            regions.append((span.name_start, -span.name_end, []))
    regions.sort(key=itemgetter(0, 1))
    switches = []
    stack = [(1 << 62, sinks[0][1])]
    for start, negative_end, sink in [*regions, (1 << 61, 0, [])]:
        while stack[-1][0] <= start:
            end = stack.pop()[0]
            switches.append((end << 2 | _SWITCHES, end, stack[-1][1]))
        stack.append((min(-negative_end, stack[-1][0]), sink))
        switches.append((start << 2 | _SWITCHES, start, sink))
    return switches[:-1]


def _digest(pieces: list[bytes]) -> str:
    code = _TRAILING_COMMA.sub(b"", b"".join(pieces).translate(None, b" \t\n\r\f;\\"))
    code = code.replace(_DROPPED_CLOSER, b"").replace(_UNQUOTE + _QUOTE, b"")  # adjacent strings are one
    # Groups around a symbol open and close at its edges, and are not its own.
    return xxh3_64_hexdigest(code.strip(_OPEN + _CLOSE))
