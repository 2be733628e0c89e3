"""The graph file: its connection, its transactions and the revisions that it holds."""

import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

import apsw
import msgspec

from kg.model.errors import Damaged, KgError
from kg.model.revision import Digests, HistoryEntry, Origin, Totals
from kg.model.text import clean_source
from kg.store.sqlite import schema

WRITER_WAIT_SECONDS = 1800
_CHECKPOINT_PAGES = 1000  # SQLite's default
_KEPT_TEXT_BYTES = 256 << 20
_TEXTS_A_SWEEP = 100
NUMBERING = "numbering"  # a memo that differs once parts have other ids


class Stored(NamedTuple):
    """A revision as one version of the indexer built it."""

    serial: int
    id: str
    builder: str
    digests: Digests
    membership: bytes
    totals: Totals


def unusable(path: str, error: apsw.Error) -> KgError:
    """Where a full disk keeps SQLite from making its shared memory file, it only says "disk I/O error"."""
    folder = os.path.dirname(path)
    if isinstance(error, apsw.BusyError):
        return KgError(f"Another process has been writing {path} for longer than kg waits. Try again.")
    if isinstance(error, apsw.ReadOnlyError) or (os.path.isdir(folder) and not os.access(folder, os.W_OK)):
        return KgError(
            f"Cannot write {path}: it or its folder is read-only. Nothing was lost."
            " Make them writable, or set KG_HOME to another folder."
        )
    if isinstance(error, apsw.FullError) or getattr(error, "extendedresult", 0) == apsw.SQLITE_IOERR_SHMSIZE:
        return KgError(f"Cannot write {path}: the disk is full. Nothing was lost. Make room, and try again.")
    return KgError(f"Cannot use {path}: {error}.")


class Database:
    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, schema.FILE_NAME)
        self._remembered: tuple[bytes | None, dict[str, dict[int, Any]]] = None, {}
        self._texts: dict[str, bytes] = {}  # by hash
        self._text_bytes = self._swept_texts = 0
        self.keeps_texts = False  # a command searches once
        try:
            self._open()
        except Damaged:
            self.close()
            self._open()

    def _open(self) -> None:
        self._is_damaged = False
        if not os.path.exists(self.path):
            self._start_file()
        with self._explained():
            self.connection = apsw.Connection(self.path)
            self._inode = os.stat(self.path).st_ino
            self.connection.set_busy_timeout(WRITER_WAIT_SECONDS * 1000)
            self.connection.execute(
                "PRAGMA synchronous=NORMAL; PRAGMA cache_size=-32000; PRAGMA threads=2;"
                " PRAGMA journal_size_limit=8000000"
            ).fetchall()
            if not self.connection.pragma("user_version"):
                self._create()

    def _start_file(self) -> None:
        """A deleted file's log and its index may still be open in another process, and must not be shared."""
        with self._turn():
            if not os.path.exists(self.path):
                for suffix in ("-wal", "-shm"):
                    with suppress(FileNotFoundError):
                        os.unlink(self.path + suffix)
                apsw.Connection(self.path).close()

    def _create(self) -> None:
        self.connection.pragma("page_size", 8192)
        while True:
            try:
                self.connection.pragma("journal_mode", "wal")
                break
            except apsw.BusyError:  # SQLite does not wait here when two processes start together
                time.sleep(0.01)
        with self.writing():
            if not self.connection.pragma("user_version"):
                self.connection.execute(schema.TABLES + "PRAGMA user_version=1")

    def is_in_place(self) -> bool:
        """False once the file is found damaged, or deleted, even if another process has made a new one."""
        return not self._is_damaged and self._is_at_path()

    def _is_at_path(self) -> bool:
        try:
            return os.stat(self.path).st_ino == self._inode
        except OSError:
            return False

    def close(self) -> None:
        try:
            if self._is_damaged:
                self._discard()
        finally:
            self._inode = 0  # a new file may now be given the number
            self.connection.close()

    def _discard(self) -> None:
        """Not emptied in place: other processes know its parts by number, and must see that it is new."""
        if self._is_at_path():  # or another process was first, and may be building
            with self._turn():
                if self._is_at_path():
                    os.unlink(self.path)

    @property
    def remembered(self) -> dict[str, dict[int, Any]]:
        """What readers have loaded, by query and part. Use it inside a transaction."""
        numbering = self.value("SELECT value FROM memo WHERE name = ?", NUMBERING)
        if numbering != self._remembered[0]:
            self._remembered = numbering, {}
        return self._remembered[1]

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, *parameters: Any) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view. It must end with the request, or the log grows without bound."""
        yield from self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Waits for other writers. All of it is stored or none, apart from what `publish` has."""
        with self._turn():
            yield from self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A lock of its own, so that it outlasts `publish`. It ends with the process, too."""
        path = self.path + "-turn"
        if os.path.exists(path) and os.path.getsize(path):  # nothing is kept in it, so this is damage
            os.truncate(path, 0)
        with self._explained(), closing(apsw.Connection(path)) as turn:
            turn.set_busy_timeout(WRITER_WAIT_SECONDS * 1000)
            turn.execute("BEGIN IMMEDIATE")
            yield

    def publish(self) -> str:
        """Commits, and goes on writing. Parts that no revision has yet are in no answer."""
        self.connection.wal_autocheckpoint(0)  # the last commit will do it
        self.connection.execute("COMMIT; BEGIN IMMEDIATE")
        self.connection.wal_autocheckpoint(_CHECKPOINT_PAGES)
        return os.path.dirname(self.path)

    def _transaction(self, begin: str) -> Iterator[None]:
        with self._explained():
            self.connection.execute(begin)
            try:
                yield
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (
            apsw.FullError,
            apsw.IOError,
            apsw.CantOpenError,
            apsw.ReadOnlyError,
            apsw.BusyError,
        ) as error:
            raise unusable(self.path, error) from None
        except (KgError, OSError, MemoryError):
            raise
        except Exception as error:
            if not self._is_damage(error):
                raise
            self._is_damaged = True
            raise Damaged(f"{self.path} was damaged ({error}). The next request builds it again.") from None

    def _is_damage(self, error: Exception) -> bool:
        """Damage can come out as any error, in whatever code uses the rows."""
        import zstandard

        plain = (apsw.CorruptError, apsw.NotADBError, zlib.error, zstandard.ZstdError)
        return isinstance(error, plain) or not self.check()

    def check(self) -> bool:
        """Reads the whole file. One that is not sound is discarded on closing."""
        try:
            self._is_damaged = self.value("PRAGMA quick_check(1)") != "ok"
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeError):
            self._is_damaged = True
        return not self._is_damaged

    def revision(self, id: str, builder: str | None = None) -> Stored | None:
        """Without a builder, whichever build is newest."""
        return self._stored("id = ?1 AND builder = coalesce(?2, builder) ORDER BY rowid DESC", id, builder)

    def holds(self, stored: Stored) -> bool:
        """The same content, pruned and built again, has other parts."""
        return bool(self.value("SELECT 1 FROM revision WHERE serial = ?", stored.serial))

    def nearest_revision(self, root: str, builder: str) -> Stored | None:
        """The best base for a new revision: this work tree's last state, or else the newest of any."""
        last = self.last_seen(root)
        return self._stored("builder = ? ORDER BY id IS ? DESC, rowid DESC", builder, last and last[0])

    def _stored(self, condition: str, *parameters: Any) -> Stored | None:
        for row in self.rows(f"SELECT * FROM revision WHERE {condition} LIMIT 1", *parameters):
            return Stored(
                row[0], row[1], row[2], Digests(*row[3:5]), zlib.decompress(row[5]), Totals(*row[6:])
            )
        return None

    def add_revision(self, builder: str, digests: Digests, membership: bytes, totals: Totals) -> Stored:
        self.rows(
            "INSERT OR IGNORE INTO revision VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(digests.id, builder, digests.code, digests.design, zlib.compress(membership, 1)),
            *(totals.files, totals.symbols, totals.edges, totals.diagnostics),
        )
        stored = self.revision(digests.id, builder)
        assert stored
        return stored

    def last_seen(self, root: str) -> tuple[str, str | None] | None:
        """The revision and commit that a work tree was last found at."""
        sql = (
            "SELECT revision, git_commit FROM history WHERE root = ? AND origin = 'worktree' ORDER BY n DESC"
        )
        return next(iter(self.rows(sql + " LIMIT 1", root)), None)

    def roots(self) -> list[str]:
        """The work trees that have a history."""
        return [row[0] for row in self.rows("SELECT DISTINCT root FROM history")]

    def revision_of_commit(self, root: str, commit: str) -> str | None:
        sql = "SELECT revision FROM history WHERE root = ? AND origin = 'commit' AND git_commit = ?"
        found: str | None = self.value(sql, root, commit)
        return found

    def record(self, root: str, revision: str, origin: Origin, commit: str | None) -> None:
        self.rows(
            "DELETE FROM history WHERE root = ?1 AND origin = ?3"
            " AND iif(origin = 'commit', git_commit = ?4, revision = ?2)",
            *(root, revision, origin, commit),
        )
        self.rows(
            "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)", root, revision, origin, commit, time.time()
        )

    def history(self, root: str) -> list[HistoryEntry]:
        """Each revision once, the most recently seen first."""
        rows = self.rows(
            "SELECT max(h.n), r.id, h.origin, h.git_commit, strftime('%FT%TZ', h.time, 'unixepoch'), r.code,"
            " r.design, r.files, r.symbols, r.edges, r.diagnostics"
            " FROM history h JOIN revision r ON r.id = h.revision"
            " WHERE h.root = ? GROUP BY r.id ORDER BY 1 DESC",
            root,
        )
        return [HistoryEntry(*row[1:7], Totals(*row[7:])) for row in rows]  # type: ignore[call-arg]

    def git_blobs(self) -> dict[str, str]:
        return dict(self.rows("SELECT id, sha256 FROM git_blob"))

    def add_git_blobs(self, blobs: dict[str, str]) -> None:
        self.connection.executemany("INSERT OR IGNORE INTO git_blob VALUES (?, ?)", sorted(blobs.items()))

    def source(self, sha256: str) -> bytes | None:
        import zstandard

        packed = self.value("SELECT text FROM source WHERE sha256 = ?", sha256)
        return None if packed is None else zstandard.decompress(packed)

    def texts(self, hashes: Sequence[Any]) -> Iterator[bytes | None]:
        """Many sources, cleaned. Where more searches may come, as many as fit are kept for them."""
        import zstandard

        keeps, self.keeps_texts = self.keeps_texts, True
        known, decompress = self._texts, zstandard.ZstdDecompressor().decompress
        if len(known) > 2 * len(hashes) and self._text_bytes > _KEPT_TEXT_BYTES:
            known.clear()
            self._text_bytes = self._swept_texts = 0
        elif len(known) > self._swept_texts + _TEXTS_A_SWEEP:
            self._forget_pruned_texts()
        texts = list(map(known.get, hashes))
        missing = [each for each, text in zip(hashes, texts, strict=True) if text is None]
        rows = self.connection.execute(
            "SELECT s.sha256, s.text FROM json_each(?) given LEFT JOIN source s ON s.sha256 = given.value",
            [msgspec.json.encode(missing).decode()],
        )
        for text in texts:
            if text is None and (row := next(rows))[0]:
                text = known[row[0]] if row[0] in known else row[1] and clean_source(decompress(row[1]))
                if keeps and self._text_bytes <= _KEPT_TEXT_BYTES and row[0] not in known:
                    known[row[0]] = text or b""
                    self._text_bytes += len(text or b"")
            yield text

    def _forget_pruned_texts(self) -> None:
        for sha256 in self._texts.keys() - {row[0] for row in self.rows("SELECT sha256 FROM source")}:
            self._text_bytes -= len(self._texts.pop(sha256))
        self._swept_texts = len(self._texts)
