"""The records file: evidence, facts, plans and approvals. Unlike the graph, it cannot be rebuilt."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import apsw
import msgspec

from kg.model.errors import KgError, Refused
from kg.model.record import RECORDS_FILE, Record
from kg.store.sqlite.database import unusable

R = TypeVar("R", bound=Record)

# The file's format is the number of these that it has had. Add one, and never change one.
MIGRATIONS: Sequence[str] = (
    """
    CREATE TABLE record(
        serial INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, id TEXT, "group" TEXT, body BLOB,
        UNIQUE(kind, id));
    CREATE INDEX record_group ON record(kind, "group");
    CREATE TABLE stamp(kind TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
    """,
)
_WAIT_SECONDS = 60
_LOG_BYTES = 4_200_000  # or the log stays as large as the largest write, for as long as a server runs


class Records:
    """Shared by a repository's work trees, processes and threads. The first write makes the file."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, RECORDS_FILE)
        self._lock = threading.RLock()
        self._opened: tuple[apsw.Connection, int] | None = None  # with the file's inode

    def close(self) -> None:
        with self._lock:
            if self._opened:
                self._opened[0].close()
                self._opened = None

    def get(self, kind: type[R], id: str) -> R | None:
        return next(iter(self._decoded(kind, "AND id = ?", id)), None)

    def all(self, kind: type[R], group: str | None = None) -> list[R]:
        """In the order in which they were first stored."""
        if group is None:
            return self._decoded(kind, "ORDER BY serial")
        return self._decoded(kind, 'AND "group" = ? ORDER BY serial', group)

    def ids(self, kind: type[Record]) -> set[str]:
        return {row[0] for row in self._rows("SELECT id FROM record WHERE kind = ?", kind.KIND)}

    def has_any(self, *kinds: str) -> bool:
        return any(self._rows("SELECT 1 FROM record WHERE kind = ? LIMIT 1", kind) for kind in kinds)

    def ids_in_order(self, kind: type[Record]) -> list[str]:
        """As `all` would list them."""
        rows = self._rows("SELECT serial, id FROM record WHERE kind = ?", kind.KIND)
        return [row[1] for row in sorted(rows)]

    def stamps(self) -> dict[str, str]:
        """For each kind that is in the graph, a text that changes whenever one of its records does."""
        return dict(self._rows("SELECT kind, value FROM stamp"))

    def version(self) -> tuple[int, ...]:
        """It differs whenever a record does, whichever process changed it."""
        rows = self._rows("SELECT data_version, total_changes() FROM pragma_data_version")
        return (_inode(self.path), *rows[0]) if rows else ()

    def count_checked(self) -> int:
        """Reads the whole file, so that any damage is reported."""
        with self._explained():
            if (found := self._rows("PRAGMA quick_check(1)")) not in ([], [("ok",)]):
                raise apsw.CorruptError(found[0][0].splitlines()[-1])
        return sum(row[0] for row in self._rows("SELECT count(*) FROM record"))

    def add(self, record: Record) -> bool:
        """False, with nothing changed, if its id is taken."""
        return self._insert(record, "NOTHING")

    def put(self, record: Record) -> None:
        self._insert(record, 'UPDATE SET "group" = ?3, body = ?4 WHERE body != ?4')

    def delete(self, kind: type[Record], id: str) -> bool:
        return self._change(kind, "DELETE FROM record WHERE kind = ? AND id = ?", id)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """What is read inside stays true, and what is written is stored whole or not at all. It nests."""
        with self._lock, self._explained():
            connection = self._connection()
            with _savepoint(connection) if connection.in_transaction else _transaction(connection):
                self._format(connection)
                yield

    def _insert(self, record: Record, on_conflict: str) -> bool:
        sql = f"INSERT INTO record VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT DO {on_conflict}"
        return self._change(type(record), sql, record.id, record.group, msgspec.json.encode(record))

    def _change(self, kind: type[Record], sql: str, *parameters: Any) -> bool:
        with self.changing():
            changed = bool(self._rows(sql + " RETURNING 1", kind.KIND, *parameters))
            if changed and kind.IN_GRAPH:
                self._rows("REPLACE INTO stamp VALUES (?, ?)", kind.KIND, os.urandom(8).hex())
            return changed

    def _decoded(self, kind: type[R], rest: str, *parameters: Any) -> list[R]:
        rows = self._rows(f"SELECT body FROM record WHERE kind = ? {rest}", kind.KIND, *parameters)
        decode = msgspec.json.Decoder(kind).decode
        try:
            return [decode(row[0]) for row in rows]
        except ValueError as error:
            raise KgError(
                f"{self.path} holds a {kind.KIND} record that this kg cannot read ({error}). Upgrade kg."
            ) from None

    def _rows(self, sql: str, *parameters: Any) -> list[Any]:
        if not os.path.exists(self.path):
            return []
        with self._lock, self._explained():
            connection = self._connection()
            if not connection.in_transaction:
                self._format(connection)  # a newer kg may have migrated it since it was opened
            return connection.execute(sql, parameters).fetchall()

    def _connection(self) -> apsw.Connection:
        if self._opened and (self._opened[0].in_transaction or self._opened[1] == _inode(self.path)):
            return self._opened[0]
        self.close()
        connection = apsw.Connection(self.path)
        try:
            connection.set_busy_timeout(_WAIT_SECONDS * 1000)
            self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        self._opened = connection, _inode(self.path)
        return connection

    def _migrate(self, connection: apsw.Connection) -> None:
        connection.pragma("synchronous", "FULL")
        connection.pragma("journal_size_limit", _LOG_BYTES)
        if self._format(connection) == len(MIGRATIONS):
            return
        while connection.pragma("journal_mode") != "wal":
            try:
                connection.pragma("journal_mode", "wal")
            except apsw.BusyError:  # SQLite does not wait here when two processes start together
                time.sleep(0.01)
        with _transaction(connection):
            for migration in MIGRATIONS[self._format(connection) :]:
                connection.execute(migration)
            connection.pragma("user_version", len(MIGRATIONS))

    def _format(self, connection: apsw.Connection) -> int:
        found: int = connection.pragma("user_version")
        if found > len(MIGRATIONS):
            raise Refused(f"{self.path} was written by a newer kg, in format {found}. Upgrade kg to use it.")
        return found

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise KgError(
                f"{self.path} is damaged ({error}). It cannot be rebuilt: restore it, or move it aside."
            ) from None
        except apsw.Error as error:
            raise unusable(self.path, error) from None


@contextmanager
def _transaction(connection: apsw.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


@contextmanager
def _savepoint(connection: apsw.Connection) -> Iterator[None]:
    connection.execute("SAVEPOINT inner_change")
    try:
        yield
    except BaseException:
        if connection.in_transaction:  # on a full disk, SQLite has already undone it all
            connection.execute("ROLLBACK TO inner_change; RELEASE inner_change")
        raise
    connection.execute("RELEASE inner_change")


def _inode(path: str) -> int:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return 0
