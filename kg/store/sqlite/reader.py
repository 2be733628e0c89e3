"""GraphReader over the graph file. Use it inside a read transaction."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any, Self, TypeVar

import msgspec

from kg.model.caller import stop_if_cancelled
from kg.model.graph import CallCounts, Dependencies, Diagnostic, Edge, Node, Site, file_id
from kg.model.parts import DESIGN, Contents
from kg.model.revision import Revision, Totals
from kg.model.text import clean_source
from kg.model.vocabulary import PROSE_LABELS
from kg.store.reader import Direction, Subgraph, WordCounts
from kg.store.sqlite.database import Database, Stored
from kg.store.sqlite.schema import (
    NODE_COLUMNS,
    PART_SHIFT,
    in_part,
    key_of,
    live,
    live_part,
    parts_of,
)

T = TypeVar("T")

_SPARE_PARTS = 1000  # of other revisions, kept for the next comparison

_NODE = ", ".join("n." + column for column in NODE_COLUMNS.split(", "))
# CROSS JOIN fixes the order of a join, so a plan never depends on statistics.
_GIVEN = "json_each(?2) given CROSS JOIN"


def _id_of(key: str) -> str:
    # Every version of a node has the same id, so any row will do.
    return f"(SELECT id FROM node WHERE key = {key} LIMIT 1)"


_EDGE = f"{_id_of('e.source')}, {_id_of('e.target')}, e.kind, e.lines, e.mapping"
_SITE = f"{_id_of('s.source')}, s.name, s.lines, s.external, s.is_call"
_BY_KEY = f"SELECT {_NODE}, n.key FROM {_GIVEN} node n ON n.key = given.value AND {live('n')}"
_EXTRA = Node.__struct_fields__.index("extra")
_decode_dependencies = msgspec.msgpack.Decoder(list[tuple[str, str, int]]).decode


class SqliteReader:
    def __init__(self, database: Database, stored: Stored, revision: Revision) -> None:
        self._database, self._stored, self._revision = database, stored, revision
        self._kinds = {row[0]: row[1:] for row in database.rows("SELECT * FROM edge_kind")}
        self._lengths: tuple[dict[int, str], dict[str, int], set[str]] | None = None
        self._of_parts: dict[str, list[Any]] = {}

    @property
    def revision(self) -> Revision:
        return self._revision

    @property
    def build_id(self) -> str:
        return self._stored.id[1:] + self._stored.builder

    @property
    def stored(self) -> Stored:
        return self._stored

    def reads(self, stored: Stored, revision: Revision) -> bool:
        return (self._stored.serial, self._revision) == (stored.serial, revision)

    def totals(self) -> Totals:
        return self._stored.totals

    def _select(self, sql: str, *lists: Iterable[object]) -> Iterator[Any]:
        stop_if_cancelled()
        encoded = [msgspec.json.encode(list(values)).decode() for values in lists]
        if "[]" in encoded:
            return iter(())
        return self._database.connection.execute(sql, (self._stored.membership, *encoded))

    def _nodes(self, joined: str, *lists: Iterable[object]) -> list[Node]:
        return list(map(_node, self._select(f"SELECT {_NODE} FROM {joined} AND {live('n')}", *lists)))

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return {row[0]: _node(row) for row in self._select(_BY_KEY, map(key_of, ids))}

    def nodes_named(self, names: Collection[str]) -> list[Node]:
        return self._nodes("node n WHERE n.name IN (SELECT value FROM json_each(?2))", names)

    def nodes_labelled(self, labels: Collection[str]) -> list[Node]:
        indexed = "" if "Symbol" in labels else "AND n.label != 'Symbol'"
        return self._nodes(f"node n WHERE n.label IN (SELECT value FROM json_each(?2)) {indexed}", labels)

    def nodes_in(self, paths: Collection[str]) -> list[Node]:
        return self._nodes(
            f"{_GIVEN} node f ON f.key = given.value AND {live('f')}"
            f" CROSS JOIN node n ON {in_part('n', f'f.row >> {PART_SHIFT}')} AND n.label != 'Document'",
            {key_of(file_id(path)) for path in paths},
        )

    def nodes_containing(self, fragments: Sequence[str]) -> list[Node]:
        """The names of each part are kept as one text, which tells the few parts to look in."""
        text = "lower(coalesce(n.qualified_name, iif(n.label = 'File', n.path, n.id || ' ' || n.name)))"
        wanted = [fragment.encode().lower() for fragment in fragments]  # of ASCII only, as SQLite's is
        parts = self._gathered(f"CAST(group_concat({text}, '') AS BLOB)", "node n")
        for each in wanted:
            parts = [part for part in parts if each in part[1]]
        conditions = "".join(f" AND instr({text}, ?{n})" for n in range(2, len(wanted) + 2))
        sql = f"SELECT {_NODE} FROM json_each(?1) given CROSS JOIN node n ON {in_part('n', 'given.value')}"
        given = msgspec.json.encode([part for part, _ in parts]).decode()
        return list(map(_node, self._database.rows(sql + conditions, given, *map(bytes.decode, wanted))))

    def names(self) -> list[str]:
        names = f"json_group_array(name) FILTER (WHERE label NOT IN {PROSE_LABELS})"
        lists = ",".join([each for _, each in self._gathered(names, "node n")])
        return list(set().union(*msgspec.json.decode(f"[{lists}]")))

    def _kinds_of(self, labels: Collection[str] | None) -> str:
        return ",".join([str(id) for id, kind in self._kinds.items() if labels is None or kind[0] in labels])

    def neighbours(
        self, ids: Collection[str], direction: Direction, labels: Collection[str]
    ) -> list[tuple[Edge, Node]]:
        given, is_inward, kinds = list(ids), direction == "in", self._kinds_of(labels)
        if not (given and kinds):
            return []
        rows = list(self._select(_neighbours_sql(is_inward, kinds), map(key_of, given)))
        # Many edges may lead to one node, which is read once. In order, the index is read once too.
        nodes = {row[-1]: _node(row) for row in self._select(_BY_KEY, sorted({row[1] for row in rows}))}
        edge, found = self._edge, []
        for index, far, kind, lines, mapping in rows:
            if node := nodes.get(far):
                source, target = (node.id, given[index]) if is_inward else (given[index], node.id)
                found.append((edge(source, target, kind, lines, mapping), node))
        return found

    def sites_named(self, names: Collection[str], *, external: bool = False) -> list[Site]:
        rows = self._select(
            f"SELECT {_SITE} FROM {_GIVEN} site s"
            f" ON s.name = given.value AND s.external = {external:d} AND {live('s')}",
            set(names),
        )
        return list(map(_site, rows))

    def count_sites(self, names: Collection[str], but: Collection[str]) -> int:
        rows = self._select(
            f"SELECT total(1 + length(lines) - length(replace(lines, ',', ''))) FROM {_GIVEN} site s"
            f" ON s.name = given.value AND s.external = 0 AND {live('s')}"
            " AND s.source NOT IN (SELECT value FROM json_each(?3))",
            set(names),
            [0, *map(key_of, but)],  # an empty list would end the query
        )
        return int(sum(row[0] for row in rows))

    def sites_from(self, ids: Collection[str]) -> list[Site]:
        rows = self._select(
            f"SELECT n.id, s.name, s.lines, s.external, s.is_call"
            f" FROM {_GIVEN} node n ON n.key = given.value AND {live('n')}"
            f" CROSS JOIN part p ON p.path = n.path AND {live_part('p.id')}"
            f" CROSS JOIN site s ON {in_part('s', 'p.id')} AND s.source = n.key",
            map(key_of, ids),
        )
        return list(map(_site, rows))

    def word_counts(self, words: Collection[str]) -> WordCounts:
        if self._lengths is None:
            rows = list(self._select(f"SELECT * FROM text_length WHERE {live_part('part')}"))
            tests = {row[1] for row in rows if row[3]}
            self._lengths = {row[0]: row[1] for row in rows}, {row[1]: row[2] for row in rows}, tests
        paths, lengths, tests = self._lengths
        sql = (
            "SELECT doc, substr(term, length(?1) + 2) + 0 FROM word_instance"
            " WHERE term > ?1 || '~' AND term < ?1 || '~~'"
        )
        found = WordCounts({}, {}, lengths, tests)
        for word in words:
            rows = self._database.rows(sql, word)
            found.counts[word] = {paths[part]: count for part, count in rows if count and part in paths}
            found.in_path[word] = {paths[part] for part, count in rows if not count and part in paths}
        return found

    def source(self, file: Node) -> str | None:
        data = self._database.source(file.get("sha256") or "")
        return None if data is None else clean_source(data).decode(errors="replace")

    def sources(
        self, files: Sequence[Node], wanted: Callable[[bytes], object]
    ) -> Iterable[tuple[Node, bytes]]:
        texts = self._database.texts([file.extra and file.extra.get("sha256") for file in files])
        return ((file, text) for file, text in zip(files, texts, strict=True) if text and wanted(text))

    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic(*row[1:]) for row in self._select(f"SELECT * FROM diagnostic d WHERE {live('d')}")]

    def count_edges(self) -> dict[str, int]:
        return self._count_edges_by(itemgetter(0))

    def count_provenance(self) -> dict[tuple[str, str], int]:
        return self._count_edges_by(itemgetter(1, 2))

    def _count_edges_by(self, key_of_kind: Callable[[Any], T]) -> dict[T, int]:
        # One character for each edge.
        edges = "".join([each for _, each in self._gathered("group_concat(char(kind), '')", "edge e")])
        counts: Counter[T] = Counter()
        for id, kind in self._kinds.items():
            counts[key_of_kind(kind)] += edges.count(chr(id))
        return dict(+counts)

    def count_symbols(self) -> dict[str, int]:
        return dict(self._select(f"SELECT path, symbols FROM part WHERE symbols AND {live_part('id')}"))

    def count_calls(self) -> dict[str, CallCounts]:
        rows = self._select(
            f"SELECT path, resolved, external, unresolved FROM link_summary WHERE {live_part('part')}"
        )
        return {row[0]: CallCounts(*row[1:]) for row in rows}

    def all_nodes(self) -> Iterator[Node]:
        return map(_node, self._select(f"SELECT {_NODE} FROM node n WHERE {live('n')}"))

    def all_edges(self, labels: Collection[str] | None = None) -> Iterator[Edge]:
        ids = dict(self._select(f"SELECT key, id FROM node n WHERE {live('n')}"))
        rows = self._select(
            "SELECT source, target, kind, lines, mapping FROM edge e"
            f" WHERE kind IN ({self._kinds_of(labels)}) AND {live('e')}"
        )
        edge = self._edge
        # As in `neighbours`, an edge that lacks an end is no edge.
        return (
            edge(source, target, kind, lines, mapping)
            for first, second, kind, lines, mapping in rows
            if (source := ids.get(first)) and (target := ids.get(second))
        )

    def _edge(
        self, source: str, target: str, kind: int, lines: int | str | None, mapping: str | None
    ) -> Edge:
        label, provider, precision, type_only = self._kinds[kind]
        return Edge(label, source, target, provider, precision, _unpack(lines), mapping, bool(type_only))

    def dependencies(self) -> Dependencies:
        sql = (
            f"SELECT s.part, s.path, s.dependencies FROM {_GIVEN} link_summary s"
            f" ON s.part = given.value AND {live_part('s.part')}"
        )
        return dict(self._from_each_part(sql, lambda row: (row[1], _decode_dependencies(row[2]))))

    def files(self) -> dict[str, Node]:
        # A file is the first row of its part.
        sql = (
            f"SELECT given.value, {_NODE} FROM {_GIVEN} node n"
            f" ON n.row = given.value << {PART_SHIFT} AND n.label = 'File' AND {live('n')}"
        )
        return dict(self._from_each_part(sql, lambda row: (row[4], _node(row[1:]))))

    def _gathered(self, aggregate: str, table: str) -> list[tuple[int, Any]]:
        """Each part that has rows in the table, with one value made from them."""
        rows = f"{table} WHERE {in_part(table[-1], 'given.value')} HAVING count(*)"
        sql = f"SELECT given.value, (SELECT {aggregate} FROM {rows}) FROM json_each(?2) given"
        return self._from_each_part(sql, lambda row: row[1] and row)

    def _from_each_part(self, sql: str, make: Callable[[Any], T]) -> list[T]:
        """Parts never change, so the next revision reads only new ones. A row starts with its part."""
        if sql not in self._of_parts:
            known, parts = self._database.remembered.setdefault(sql, {}), self._parts
            if len(known) > len(parts) + _SPARE_PARTS:
                for gone in known.keys() - parts:
                    del known[gone]
            missing = [part for part in parts if part not in known]
            known.update(dict.fromkeys(missing) | {row[0]: make(row) for row in self._select(sql, missing)})
            self._of_parts[sql] = list(filter(None, map(known.__getitem__, parts)))
        return self._of_parts[sql]

    @cached_property
    def _parts(self) -> list[int]:
        return parts_of(self._stored.membership)

    def design_version(self) -> Hashable:
        return tuple(self._select(f"SELECT digest FROM part WHERE path = '{DESIGN}' AND {live_part('id')}"))

    def edges_between(self, path: str, target: str) -> list[Edge]:
        inside = f"SELECT n.key FROM node f JOIN node n ON {in_part('n', f'f.row >> {PART_SHIFT}')}"
        rows = self._database.rows(
            f"SELECT {_EDGE} FROM part p CROSS JOIN edge e ON {in_part('e', 'p.id')}"
            f" WHERE p.path = ?2 AND {live_part('p.id')}"
            f" AND (+e.target = ?3 OR +e.target IN ({inside} WHERE f.key = ?4 AND {live('f')}))",
            *(self._stored.membership, path, key_of(target), key_of(file_id(target))),
        )
        return [self._edge(*row) for row in rows]

    def contents(self, part: int) -> Contents:
        """A part's rows, without those that only a build reads."""

        def rows(columns: str, table: str) -> list[Any]:
            return self._database.rows(
                f"SELECT {columns} FROM {table} WHERE {in_part(table[-1], '?1')}", part
            )

        counts = "SELECT resolved, external, unresolved FROM link_summary WHERE part = ?"
        return Contents(
            list(map(_node, rows(_NODE, "node n"))),
            [self._edge(*row) for row in rows(_EDGE, "edge e")],
            list(map(_site, rows(_SITE, "site s"))),
            [Diagnostic(*row[1:]) for row in rows("*", "diagnostic d")],
            calls=next((CallCounts(*row) for row in self._database.rows(counts, part)), None),
        )

    def apart_from(self, other: Self) -> Subgraph:
        own = set(self._parts).difference(other._parts)
        sql = f"SELECT {_EDGE} FROM {_GIVEN} edge e ON {in_part('e', 'given.value')} AND {live('e')}"
        edges = [self._edge(*row) for row in self._select(sql, own)]
        return Subgraph(self._nodes(f"{_GIVEN} node n ON {in_part('n', 'given.value')}", own), edges)


@lru_cache(256)
def _neighbours_sql(is_inward: bool, kinds: str) -> str:
    near, far = ("target", "source") if is_inward else ("source", "target")
    return (
        f"SELECT given.key, e.{far}, e.kind, e.lines, e.mapping FROM {_GIVEN} edge e"
        f" ON e.{near} = given.value AND {live('e')} AND e.kind IN ({kinds})"
    )


def _node(row: Any) -> Node:
    node = Node(*row[:_EXTRA])
    node.is_test, node.is_public = bool(node.is_test), bool(node.is_public)
    if row[_EXTRA]:
        node.extra = msgspec.json.decode(row[_EXTRA])
    return node


def _site(row: Any) -> Site:
    return Site(row[0], row[1], _unpack(row[2]), bool(row[3]), bool(row[4]))


def _unpack(lines: int | str | None) -> tuple[int, ...]:
    if isinstance(lines, int):
        return (lines,)
    return tuple(map(int, lines.split(","))) if lines else ()
