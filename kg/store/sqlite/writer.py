"""Adds parts to the graph file, and reads back what an incremental build needs."""

from collections.abc import Iterator
from itertools import starmap

import msgspec
from msgspec.structs import astuple
from xxhash import xxh3_128_digest

from kg.model.graph import Node
from kg.model.parts import Contents, Role, dependencies_in
from kg.model.words import count_words
from kg.store.sqlite import schema
from kg.store.sqlite.database import Database
from kg.store.sqlite.schema import PART_SHIFT, key_of


class Part(msgspec.Struct, frozen=True, gc=False):
    id: int
    role: int
    path: str
    content: str | None
    facts: str | None
    packages: str | None  # the ids of the Package nodes that its edges need, one a line
    symbols: int
    edges: int
    diagnostics: int


_Kind = tuple[str, str, str, bool]  # label, provider, precision, type_only
_PART = ", ".join(Part.__struct_fields__)


class _Keys(dict[str, int]):
    def __missing__(self, text: str) -> int:
        key = self[text] = key_of(text)
        return key


class Writer:
    """Lives for one write transaction."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._insert = database.connection.executemany
        kinds = database.rows("SELECT label, provider, precision, type_only, id FROM edge_kind")
        self._kinds: dict[_Kind, int] = {row[:4]: row[4] for row in kinds}

    def parts(self, membership: bytes) -> list[Part]:
        rows = self._database.rows(f"SELECT {_PART} FROM part WHERE {schema.live_part('id')}", membership)
        return list(starmap(Part, rows))

    def digests(self, membership: bytes) -> dict[int, bytes]:
        """By part. The same part has the same digest in any graph file."""
        return dict(
            self._database.rows(f"SELECT id, digest FROM part WHERE {schema.live_part('id')}", membership)
        )

    def parts_among(self, ids: list[int]) -> dict[int, Part]:
        """Those that are still stored."""
        sql = f"SELECT {_PART} FROM part WHERE id IN (SELECT value FROM json_each(?))"
        return {row[0]: Part(*row) for row in self._database.rows(sql, msgspec.json.encode(ids).decode())}

    def remember(self, name: str, value: bytes) -> None:
        self._database.rows("REPLACE INTO memo VALUES (?, ?)", name, value)

    def recall(self, name: str) -> bytes | None:
        found: bytes | None = self._database.value("SELECT value FROM memo WHERE name = ?", name)
        return found

    def find_part(self, digest: bytes) -> Part | None:
        rows = self._database.rows(f"SELECT {_PART} FROM part WHERE digest = ?", digest)
        return Part(*rows[0]) if rows else None

    def part_with(self, role: Role, path: str, contents: Contents) -> Part:
        """Named by its rows, because making them again often gives what is stored already."""
        digest = xxh3_128_digest(msgspec.msgpack.encode((role, path, contents)))
        if known := self.find_part(digest):
            return known
        packages = sorted(
            edge.target
            for edge in contents.edges
            if edge.label == "IMPORTS" and edge.target.startswith("package:")
        )
        return self.add_part(role, path, digest, contents, packages="\n".join(packages))

    def add_part(
        self,
        role: Role,
        path: str,
        digest: bytes,
        contents: Contents,
        *,
        content: str | None = None,
        facts: str | None = None,
        packages: str | None = None,
    ) -> Part:
        symbols = [node.label for node in contents.nodes].count("Symbol")
        fields = (
            int(role),
            path,
            content,
            facts,
            packages,
            symbols,
            len(contents.edges),
            len(contents.diagnostics),
        )
        self._database.rows("INSERT INTO part VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *fields, digest)
        part = Part(self._database.connection.last_insert_rowid(), *fields)
        self._add_rows(part.id << PART_SHIFT, contents)
        if contents.reads is not None:
            self._database.rows("INSERT INTO reads VALUES (?, ?)", part.id, contents.reads)
        if contents.calls:
            summary = (
                *astuple(contents.calls),
                msgspec.msgpack.encode(dependencies_in(path, contents.edges)),
            )
            self._database.rows("INSERT INTO link_summary VALUES (?, ?, ?, ?, ?, ?)", part.id, path, *summary)
        return part

    def _add_rows(self, first: int, contents: Contents) -> None:
        keys, kinds, insert = _Keys(), self._kinds, self._insert
        if nodes := contents.nodes:
            rows = [
                (
                    row,
                    keys[node.id],
                    *astuple(node)[:-1],
                    node.extra and msgspec.json.encode(node.extra).decode(),
                )
                for row, node in enumerate(nodes, first)
            ]
            insert(f"INSERT INTO node VALUES (?, ?{', ?' * len(Node.__struct_fields__)})", rows)
        if edges := contents.edges:
            rows = [
                (
                    row,
                    keys[edge.source],
                    keys[edge.target],
                    kinds.get(kind := (edge.label, edge.provider, edge.precision, edge.type_only))
                    or self._add_kind(kind),
                    _pack(edge.lines),
                    edge.mapping,
                )
                for row, edge in enumerate(edges, first)
            ]
            insert("INSERT INTO edge VALUES (?, ?, ?, ?, ?, ?)", rows)
        if sites := contents.sites:
            rows = [
                (row, keys[site.source], site.name, _pack(site.lines), site.external, site.is_call)
                for row, site in enumerate(sites, first)
            ]
            insert("INSERT INTO site VALUES (?, ?, ?, ?, ?, ?)", rows)
        if diagnostics := contents.diagnostics:
            rows = [(row, *astuple(diagnostic)) for row, diagnostic in enumerate(diagnostics, first)]
            insert("INSERT INTO diagnostic VALUES (?, ?, ?, ?, ?, ?)", rows)
        if contents.provides:
            insert("INSERT INTO provides VALUES (?, ?)", enumerate(map(key_of, contents.provides), first))

    def _add_kind(self, kind: _Kind) -> int:
        self._database.rows("INSERT INTO edge_kind VALUES (NULL, ?, ?, ?, ?)", *kind)
        self._kinds[kind] = self._database.connection.last_insert_rowid()
        return self._kinds[kind]

    def add_words(self, part: Part, words: str, length: int, is_test: bool) -> None:
        """`words` is `word~count` for each word, with spaces between."""
        self._database.rows(
            "INSERT INTO word(rowid, text) VALUES (?, ?)", part.id, indexed_words(part.path, words)
        )
        self._database.rows(
            "INSERT INTO text_length VALUES (?, ?, ?, ?)", part.id, part.path, length, is_test
        )

    def add_source(self, sha256: str, packed: bytes | None) -> None:
        """None records that the content is no text."""
        self._database.rows("INSERT OR IGNORE INTO source VALUES (?, ?)", sha256, packed)

    def knows_source(self, sha256: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM source WHERE sha256 = ?", sha256))

    def add_facts(self, key: str, interface: bytes, outline: bytes, uses: bytes) -> None:
        self._database.rows("INSERT OR IGNORE INTO facts VALUES (?, ?, ?, ?)", key, interface, outline, uses)

    def facts(self, key: str, section: str) -> bytes | None:
        found: bytes | None = self._database.value(f"SELECT {section} FROM facts WHERE key = ?", key)
        return found

    def publish(self) -> str:
        """Lets other processes read the parts so far, in the state folder that it returns."""
        return self._database.publish()

    def index_for_lookups(self) -> None:
        self._database.connection.execute(schema.LOOKUP_INDEXES)

    def index_for_reading(self) -> None:
        self._database.connection.execute(schema.READING_INDEXES)

    def providers(self, membership: bytes, key: str) -> list[str]:
        rows = self._database.rows(
            f"SELECT part.path FROM provides JOIN part ON part.id = provides.row >> {PART_SHIFT}"
            f" WHERE key = ?2 AND {schema.live('provides')}",
            *(membership, key_of(key)),
        )
        return sorted(row[0] for row in rows)

    def symbols_named(self, membership: bytes, name: str) -> list[tuple[str, str, str, bool]]:
        """The id, path, kind and is_test of each."""
        return self._database.rows(
            "SELECT id, path, kind, is_test FROM node"
            f" WHERE name = ?2 AND name = ?2 COLLATE BINARY AND {schema.live('node')} AND label = 'Symbol'",
            *(membership, name),
        )

    def reads(self, membership: bytes) -> Iterator[tuple[int, bytes]]:
        sql = f"SELECT part, keys FROM reads WHERE {schema.live_part('part')}"
        return self._database.connection.execute(sql, (membership,))


def indexed_words(path: str, words: str) -> str:
    return words + "".join([f" {word}~0" for word in count_words(path.rpartition(".")[0].encode())])


def _pack(lines: tuple[int, ...]) -> int | str | None:
    if len(lines) == 1:
        return lines[0]
    return ",".join(map(str, lines)) or None
