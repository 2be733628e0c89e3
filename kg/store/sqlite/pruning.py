"""Keeps the history bounded, and removes what no revision needs any more."""

import os
import zlib

from kg.store.sqlite import schema
from kg.store.sqlite.database import NUMBERING, Database

KEPT_REVISIONS = 50
_SLACK = 10  # a sweep reads every part, so it is not done for each revision
# Ids may run this far ahead of the number of parts. Renumbering reads the whole index of words.
_IDS_A_PART, _SPARE_IDS = 4, 20_000
_PART_COLUMNS = {"text_length": "part", "link_summary": "part", "reads": "part", "part": "id"}


def prune(database: Database) -> bool:
    """Call inside a write transaction. After a sweep, which returns True, any `Stored` may be out of date."""
    # A revision may be stored twice: from its files alone, and with the records, under a longer builder.
    counts = "SELECT max((SELECT count(*) FROM history), (SELECT count(*) / 2 FROM revision))"
    roots = database.rows("SELECT root, max(n) FROM history WHERE origin = 'worktree' GROUP BY root")
    if database.value(counts) < KEPT_REVISIONS + _SLACK + len(roots):
        return False
    _remove_revisions(database, {n for root, n in roots if os.path.isdir(root)})
    _remove_parts(database)
    [(parts, highest)] = database.rows("SELECT count(*), coalesce(max(id), 0) FROM part")
    if highest > _IDS_A_PART * parts + _SPARE_IDS:
        _renumber(database)
    return True


def _remove_revisions(database: Database, spared: set[int]) -> None:
    old = database.rows("SELECT n FROM history ORDER BY n DESC LIMIT -1 OFFSET ?", KEPT_REVISIONS)
    database.connection.executemany(
        "DELETE FROM history WHERE n = ?", [row for row in old if row[0] not in spared]
    )
    database.rows(
        "DELETE FROM revision WHERE id NOT IN (SELECT revision FROM history)"
        " OR rowid NOT IN (SELECT max(rowid) FROM revision GROUP BY id, length(builder))"
    )


def _remove_parts(database: Database) -> None:
    needed, execute_many = 0, database.connection.executemany
    for (membership,) in database.rows("SELECT membership FROM revision"):
        needed |= int.from_bytes(zlib.decompress(membership), "little")
    union = needed.to_bytes((needed.bit_length() + 7) // 8, "little")
    dead = database.rows(
        f"SELECT id, content, facts FROM part WHERE NOT {schema.live_part('id')}", union + b"\0"
    )
    parts = [(row[0],) for row in dead]
    for table in schema.ROW_TABLES:
        execute_many(f"DELETE FROM {table} WHERE {schema.in_part(table, '?1')}", parts)
    execute_many("DELETE FROM word WHERE rowid = ?1 AND ?1 IN (SELECT part FROM text_length)", parts)
    for table, column in _PART_COLUMNS.items():
        execute_many(f"DELETE FROM {table} WHERE {column} = ?", parts)
    contents = {row[1] for row in dead} - {row[0] for row in database.rows("SELECT content FROM part")}
    facts = {row[2] for row in dead} - {row[0] for row in database.rows("SELECT facts FROM part")}
    execute_many("DELETE FROM source WHERE sha256 = ?", [(content,) for content in contents])
    execute_many("DELETE FROM facts WHERE key = ?", [(key,) for key in facts])
    # A blob's name is forgotten with its content. That of a link or a large file ends in the hash.
    hashes = {content.rpartition(":")[2] for content in contents if content}
    blobs = [(blob,) for blob, sha256 in database.git_blobs().items() if sha256 in hashes]
    execute_many("DELETE FROM git_blob WHERE id = ?", blobs)


def _renumber(database: Database) -> None:
    """Moves the highest parts into the gaps, since a membership has a byte for every id below its last."""
    ids, execute_many = (
        {row[0] for row in database.rows("SELECT id FROM part")},
        database.connection.executemany,
    )
    wanted = set(range(1, len(ids) + 1))
    moved = dict(zip(sorted(ids - wanted), sorted(wanted - ids), strict=True))
    for table in schema.ROW_TABLES:
        shifted = f"row + ((?2 - ?1) << {schema.PART_SHIFT})"
        execute_many(f"UPDATE {table} SET row = {shifted} WHERE {schema.in_part(table, '?1')}", moved.items())
    for table, column in _PART_COLUMNS.items():
        execute_many(f"UPDATE {table} SET {column} = ?2 WHERE {column} = ?1", moved.items())
    words = database.rows(
        "SELECT doc, group_concat(term, ' ') FROM word_instance WHERE doc > ? GROUP BY doc", len(ids)
    )
    execute_many("DELETE FROM word WHERE rowid = ?", [(part,) for part, _ in words])
    execute_many("INSERT INTO word(rowid, text) VALUES (?, ?)", [(moved[part], text) for part, text in words])
    database.rows("UPDATE sqlite_sequence SET seq = ? WHERE name = 'part'", len(ids))
    # Each revision gets a new serial, so that no process goes on with a membership that it has in hand.
    for id, builder in database.rows("SELECT id, builder FROM revision ORDER BY serial"):
        stored = database.revision(id, builder)
        assert stored
        membership = bytearray(len(ids) + 1)
        for part in schema.parts_of(stored.membership):
            membership[moved.get(part, part)] = 1
        database.rows("DELETE FROM revision WHERE serial = ?", stored.serial)
        database.add_revision(builder, stored.digests, bytes(membership), stored.totals)
    database.rows("DELETE FROM memo")
    database.rows("INSERT INTO memo VALUES (?, randomblob(8))", NUMBERING)
