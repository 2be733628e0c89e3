"""Keeps the history bounded, and removes what no revision needs any more."""

import os
import zlib

from kg.store.sqlite import schema
from kg.store.sqlite.database import Database

KEPT_REVISIONS = 50
_SLACK = 10  # a sweep reads every part, so it is not done for each revision


def prune(database: Database) -> None:
    """Call inside a write transaction."""
    # A revision may be stored twice: from its files alone, and with the records, under a longer builder.
    counts = "SELECT max((SELECT count(*) FROM history), (SELECT count(*) / 2 FROM revision))"
    roots = database.rows("SELECT root, max(n) FROM history WHERE origin = 'worktree' GROUP BY root")
    if database.value(counts) < KEPT_REVISIONS + _SLACK + len(roots):
        return
    present = {n for root, n in roots if os.path.isdir(root)}
    old = database.rows("SELECT n FROM history ORDER BY n DESC LIMIT -1 OFFSET ?", KEPT_REVISIONS)
    execute_many = database.connection.executemany
    execute_many("DELETE FROM history WHERE n = ?", [row for row in old if row[0] not in present])
    database.rows(
        "DELETE FROM revision WHERE id NOT IN (SELECT revision FROM history)"
        " OR rowid NOT IN (SELECT max(rowid) FROM revision GROUP BY id, length(builder))"
    )
    needed = 0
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
    for table, column in (
        ("text_length", "part"),
        ("link_summary", "part"),
        ("reads", "part"),
        ("part", "id"),
    ):
        execute_many(f"DELETE FROM {table} WHERE {column} = ?", parts)
    contents = {row[1] for row in dead} - {row[0] for row in database.rows("SELECT content FROM part")}
    facts = {row[2] for row in dead} - {row[0] for row in database.rows("SELECT facts FROM part")}
    execute_many("DELETE FROM source WHERE sha256 = ?", [(content,) for content in contents])
    execute_many("DELETE FROM facts WHERE key = ?", [(key,) for key in facts])
    # A blob's name is forgotten with its content.
    blobs = [(blob,) for blob, content in database.git_blobs().items() if content in contents]
    execute_many("DELETE FROM git_blob WHERE id = ?", blobs)
