"""What a revision looks like as blobs. Stored data outlives releases: only add fields with defaults.

A build lists buckets, a bucket lists parts, and each is named by its content. A blob is stored after all
that it lists, so a push that finds a bucket knows that the server has its parts.
"""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard
from msgspec import Struct
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest, xxh3_128_hexdigest

from kg.model.graph import CallCounts, Diagnostic, Node, path_of
from kg.model.parts import Contents, Role, dependencies_in
from kg.model.revision import DESIGN_FOLDERS, Ancestry, Digests, Log, Totals, is_ai_ignore

T = TypeVar("T")

FORMAT = 1
BUCKETS = 128
COMMITS = 1000  # of history; as many as a question reads by default
WHOLE_HISTORY = "commits"  # the kind of blob that a commit names
WORD = struct.Struct("<QI")  # a word's hash, and its count in the file, or 0 for a word of the path


class Build(Struct):
    digests: Digests
    totals: Totals
    buckets: list[str]
    has_source: bool


class Commits(Struct):
    """Git's history up to one commit."""

    ancestry: Ancestry
    log: Log


class Entry(Struct, array_like=True, frozen=True, order=True):
    """A part, as its bucket lists it."""

    path: str
    role: Role
    key: str


class Summary(Struct):
    """What a question about all files needs of one part."""

    file: Node | None
    calls: CallCounts | None
    dependencies: list[tuple[str, str, int]]
    edges: dict[str, int]
    diagnostics: list[Diagnostic]
    length: int  # in words


class Blob(NamedTuple):
    key: str
    data: bytes
    summary: bytes | None = None
    words: bytes | None = None
    terms: str | None = None  # by which the index finds a part


class Keys:
    """Keys and terms differ between repositories, so one's look-ups never meet another's blobs."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self._seed = xxh3_64_intdigest(repository.encode())

    def of(self, kind: str, content: bytes) -> str:
        return xxh3_128_hexdigest(kind.encode() + b"\0" + content, self._seed)

    def source(self, sha256: str) -> str:
        return self.of("source", sha256.encode())

    def blob(self, kind: str, value: object) -> Blob:
        return Blob(self.of(kind, msgspec.msgpack.encode(value)), pack(value))

    def term(self, kind: str, text: str) -> str:
        """A clash only loads a part in vain. Names are found whatever their ASCII case."""
        encoded = f"{kind} {text}".encode()
        return xxh3_64_hexdigest(encoded.lower() if kind == "name" else encoded, self._seed)[:12]

    def part(self, entry: Entry, contents: Contents, words: Iterable[tuple[str, int]], length: int) -> Blob:
        summary = Summary(
            contents.nodes[0] if entry.role == Role.FILE else None,
            contents.calls,
            dependencies_in(entry.path, contents.edges) if contents.calls else [],
            Counter(edge.label for edge in contents.edges),
            list(contents.diagnostics),
            length,
        )
        # Hashed and sorted, so that they do not give away the text of a file that is pushed without it.
        hashed = b"".join(sorted(WORD.pack(word_hash(word), count) for word, count in words))
        terms = " ".join(self.term(*term) for term in set(_terms(entry.path, contents)))
        return Blob(entry.key, pack(contents), pack(summary), hashed or None, terms)


def _terms(path: str, contents: Contents) -> Iterator[tuple[str, str]]:
    """What has the part's own path in its id is found by that, and needs no term."""
    for node in contents.nodes:
        yield "name", node.name
        yield "label", node.label
    ids = (
        ("node", {node.id for node in contents.nodes}),
        ("in", {edge.target for edge in contents.edges}),
        ("out", {edge.source for edge in contents.edges}),
    )
    yield from ((kind, id) for kind, found in ids for id in found if path_of(id) != path)
    yield from (("external" if site.external else "site", site.name) for site in contents.sites)


def is_always_sent(path: str) -> bool:
    """The text of what the graph is judged and screened by."""
    return path.startswith(DESIGN_FOLDERS) or is_ai_ignore(path)


def bucket_of(path: str) -> int:
    return xxh3_64_intdigest(path.encode()) % BUCKETS


def word_hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode())


def pack(value: object) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(value))


def unpack(data: bytes, kind: type[T]) -> T:
    found: T = _decoder(kind).decode(zstandard.decompress(data))  # type: ignore[arg-type]
    return found


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind)
