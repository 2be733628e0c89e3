"""Facts as they cross between processes and rest in the cache: three sections, each read on its own."""

import marshal
from typing import Any, NamedTuple

import zstandard

from kg.ingest.syntax.facts import Interface, Outline, Uses

_LEVEL = 1


class Packed(NamedTuple):
    interface: bytes
    outline: bytes
    uses: bytes
    source: bytes | None


def pack(interface: Interface, outline: Outline, uses: Uses | None, source: bytes | None) -> Packed:
    sections: tuple[Any, ...] = (interface, tuple(outline), tuple(uses or Uses.empty()))
    first, second, third = (zstandard.compress(marshal.dumps(section), _LEVEL) for section in sections)
    return Packed(first, second, third, None if source is None else pack_source(source))


def pack_source(source: bytes) -> bytes:
    return zstandard.compress(source, _LEVEL)


def skipped(code: str, message: str) -> Packed:
    return pack({}, Outline([], 0, None, "skipped", [(0, code, message)], "", 0), None, None)


def unpack(section: bytes) -> Any:
    return marshal.loads(zstandard.decompress(section))
