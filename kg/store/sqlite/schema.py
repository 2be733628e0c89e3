"""The tables of the graph file, and how rows belong to revisions.

Rows are grouped into immutable *parts*: what one file defines, or what it links to. A revision is
a set of parts, so revisions share all that they have in common and any one can be built from any
other. A row's id holds its part in the high bits; a revision's *membership* has one byte a part.
"""

from itertools import compress, count

from xxhash import xxh3_64_intdigest

FILE_NAME = "graph-2.db"  # the number is the format
PART_SHIFT = 24
ROW_TABLES = ("node", "edge", "site", "diagnostic", "provides")

NODE_COLUMNS = (
    "id, label, name, path, qualified_name, kind, line, start_line, end_line, signature, doc, is_test,"
    " is_public, signature_hash, body_hash, extra"
)

TABLES = """
CREATE TABLE revision(
    serial INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, builder TEXT, code TEXT, design TEXT, membership BLOB,
    files INT, symbols INT, edges INT, diagnostics INT, UNIQUE(id, builder));
CREATE TABLE history(
    n INTEGER PRIMARY KEY, root TEXT, revision TEXT, origin TEXT, git_commit TEXT, time REAL);
CREATE TABLE git_blob(id TEXT PRIMARY KEY, sha256 TEXT) WITHOUT ROWID;
CREATE TABLE source(sha256 TEXT UNIQUE, text BLOB);
CREATE TABLE facts(key TEXT UNIQUE, interface BLOB, outline BLOB, uses BLOB);
-- An id is used again only after `pruning` has renumbered, which retires every membership that is in hand.
CREATE TABLE part(
    id INTEGER PRIMARY KEY AUTOINCREMENT, role INT, path TEXT, content TEXT, facts TEXT, packages TEXT,
    symbols INT, edges INT, diagnostics INT, digest BLOB UNIQUE);
CREATE TABLE reads(part INTEGER PRIMARY KEY, keys BLOB);
CREATE TABLE text_length(part INTEGER PRIMARY KEY, path TEXT, words INT, is_test INT);
-- Summaries of a file's links, so that a question about all files need not read all edges.
CREATE TABLE link_summary(
    part INTEGER PRIMARY KEY, path TEXT, resolved INT, external INT, unresolved INT, dependencies BLOB);
-- Tokens are `word~count`, and `word~0` for a word of the path.
-- Ranking is ours, because FTS5's own would count the files of every revision.
CREATE VIRTUAL TABLE word USING fts5(
    text, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '~'");
CREATE VIRTUAL TABLE word_instance USING fts5vocab(word, instance);
-- What an overlay keeps so as not to redo its work. It may name parts that were pruned since.
CREATE TABLE memo(name TEXT PRIMARY KEY, value BLOB);
CREATE TABLE edge_kind(id INTEGER PRIMARY KEY, label TEXT, provider TEXT, precision TEXT, type_only INT);
CREATE TABLE node(
    row INTEGER PRIMARY KEY, key INT, id TEXT, label TEXT, name TEXT COLLATE NOCASE, path TEXT,
    qualified_name TEXT, kind TEXT, line INT, start_line INT, end_line INT, signature TEXT, doc TEXT,
    is_test INT, is_public INT, signature_hash TEXT, body_hash TEXT, extra TEXT);
-- `lines` is one number, or several joined by commas.
CREATE TABLE edge(row INTEGER PRIMARY KEY, source INT, target INT, kind INT, lines, mapping TEXT);
CREATE TABLE site(row INTEGER PRIMARY KEY, source INT, name TEXT, lines, external INT, is_call INT);
CREATE TABLE diagnostic(row INTEGER PRIMARY KEY, path TEXT, line INT, code TEXT, message TEXT, severity TEXT);
CREATE TABLE provides(row INTEGER PRIMARY KEY, key INT);
"""

# The first build makes these after its rows, which is quicker than keeping them up to date.
LOOKUP_INDEXES = """
CREATE INDEX IF NOT EXISTS node_name ON node(name);
CREATE INDEX IF NOT EXISTS provides_key ON provides(key);
"""
READING_INDEXES = """
CREATE INDEX IF NOT EXISTS part_path ON part(path);
CREATE INDEX IF NOT EXISTS node_key ON node(key);
CREATE INDEX IF NOT EXISTS node_label ON node(label) WHERE label != 'Symbol';
CREATE INDEX IF NOT EXISTS edge_source ON edge(source);
CREATE INDEX IF NOT EXISTS edge_target ON edge(target);
CREATE INDEX IF NOT EXISTS site_name ON site(name, external);
"""


def key_of(text: str) -> int:
    """Stands for a node's id in edges and indexes, at an eighth of the size."""
    return xxh3_64_intdigest(text.encode()) >> 1


def live(table: str) -> str:
    """The condition that a row is in the revision whose membership is parameter 1."""
    return live_part(f"({table}.row >> {PART_SHIFT})")


def live_part(part: str) -> str:
    return f"substr(?1, {part} + 1, 1) = x'01'"


def in_part(table: str, part: str) -> str:
    return f"{table}.row BETWEEN ({part}) << {PART_SHIFT} AND ((({part}) + 1) << {PART_SHIFT}) - 1"


def parts_of(membership: bytes) -> list[int]:
    return list(compress(count(), membership))
