"""What every question needs: the revisions that it names, brought up to date and opened for reading."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, cast

from kg.answers.change.comparison import Comparison, compare
from kg.answers.replies import Answer, Window
from kg.ingest.indexer import REVISION_ID, Indexer
from kg.model.caller import caller, stop_if_cancelled
from kg.model.errors import BadInput, KgError, Refused
from kg.model.graph import Node
from kg.model.revision import EMPTY, WORK_TREE, Progress, Revision
from kg.repo import commits
from kg.repo.checkout import checkout_differences
from kg.repo.location import Location
from kg.repo.log import Log, read_log
from kg.store.records import Records
from kg.store.sqlite.database import Database
from kg.store.sqlite.reader import SqliteReader

if TYPE_CHECKING:
    from kg.store.cypher import CypherEngine, Rows
    from kg.store.reader import GraphReader
    from kg.store.screening.rules import IgnoreRules

MAX_REPLY_BYTES = 8_000_000
_ENVELOPE_BYTES = 6000  # what a reply holds besides its lists
_RULE_SECONDS, _RULE_ROWS = 30, 20_000


class Revisions:
    _allow_risky_exec = False

    def __init__(self, path: str, progress: Progress, max_reply_bytes: int, writable: bool) -> None:
        self._show_progress, self._own_reply_bytes, self._writable = progress, max_reply_bytes, writable
        self._lock = threading.RLock()
        self._is_prepared = False
        self._last_rules: IgnoreRules | None = None  # those of the last reading for a model
        self._connect(Location(path))

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        progress: Progress | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
        writable: bool = True,
        allow_risky_exec: bool = False,
    ) -> Self:
        """Opens the repository or folder around `path`. Nothing is indexed until it is asked.

        Where it is not `writable`, an operation that writes files only proposes them. With
        `allow_risky_exec`, every program that a person has not denied may run.
        """
        opened = cls(os.fspath(path), progress or (lambda *_: None), max_reply_bytes, writable)
        opened._allow_risky_exec = allow_risky_exec
        return opened

    def _connect(self, location: Location) -> None:
        self._location = location
        self._database = Database(location.state)
        self._records = Records(location.state)
        self._indexer = Indexer(location, self._database, self._records, self._progress)
        self._readers: list[SqliteReader] = []  # the last few, with what was worked out from them
        self._cypher: CypherEngine | None = None

    @property
    def root(self) -> str:
        return self._location.root

    def close(self) -> None:
        with self._lock:
            self._indexer.close()
            self._database.close()
            self._records.close()
            if self._cypher:
                self._cypher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def prepare(self) -> None:
        """For a process that will ask many times: follow change events in place of scanning the files."""
        with self._lock:
            self._is_prepared = True
            self._indexer.prepare()

    def perform(self, name: str, arguments: dict[str, Any]) -> Answer:
        """Runs an operation by name, with arguments from outside."""
        answer: Answer = getattr(self, name)(**arguments)
        return answer

    def _progress(self, what: str, done: int, total: int) -> None:
        """Long work reports here, which is also where it is cancelled."""
        stop_if_cancelled()
        (caller().progress or self._show_progress)(what, done, total)

    def _log(self, revision: Revision, commits: int, following: str | None = None) -> Log:
        if not revision.commit:
            raise Refused("This needs git history, and there is no commit.")
        return read_log(self._location.git, revision.commit, commits, following)

    @property
    def _max_reply_bytes(self) -> int:
        return caller().max_reply_bytes or self._own_reply_bytes

    def _window(self, limit: int, offset: int) -> Window:
        return Window(limit, offset, self._max_reply_bytes - _ENVELOPE_BYTES)

    def _named(self, text: str) -> str:
        """A path that exists from the folder where the user is means that file."""
        path, separator, rest = text.partition("::")
        if self._location.start == self.root or "\0" in path:
            return text
        whole = os.path.normpath(os.path.join(self._location.start, path))
        return os.path.relpath(whole, self.root) + separator + rest if os.path.isfile(whole) else text

    @contextmanager
    def _reading(self, *names: str | None) -> Iterator[list[SqliteReader]]:
        """For a model, screened by the `.aiignore` files of these revisions and of today."""
        if not caller().is_model:
            with self._reading_unscreened(*names) as readers:
                yield readers
            return
        from kg.store.screening.reader import screened
        from kg.store.screening.rules import rules_of

        with self._reading_unscreened(*names, *[None] * (None not in names)) as readers:
            rules = self._last_rules = rules_of(readers)
            yield [screened(reader, rules) for reader in readers[: len(names)]]

    @contextmanager
    def _reading_unscreened(self, *names: str | None) -> Iterator[list[SqliteReader]]:
        with self._lock:
            self._follow_location()
            while True:
                found = [self._indexer.sync(name) for name in names]
                with self._database.reading():
                    # Another process may have pruned one since.
                    if all(self._database.holds(stored) for stored, _ in found):
                        readers = [
                            next((known for known in self._readers if known.reads(*each)), None)
                            or SqliteReader(self._database, *each)
                            for each in found
                        ]
                        self._readers = list(dict.fromkeys([*readers, *self._readers]))[:3]
                        yield readers
                        return
                self._indexer.forget()

    def _follow_location(self) -> None:
        """The state may have been deleted, or the folder made a repository, since the last question."""
        if not (self._location.is_current() and self._database.is_in_place()):
            location = Location(self._location.start)
            self.close()
            self._connect(location)
            if self._is_prepared:
                self.prepare()

    @contextmanager
    def _comparing(
        self, base: str | None, at: str | None, *, since_fork: bool = True
    ) -> Iterator[Comparison]:
        """With `since_fork`, a base that has gone its own way counts from where the two parted."""
        with self._lock:
            if base and ".." in base:
                if at is not None:
                    raise BadInput("Give a range or `at`, not both.")
                since_fork = "..." in base
                base, _, end = base.partition("..." if since_fork else "..")
                base, at = base or "HEAD", end or "HEAD"
            with self._reading(at) as [reader]:
                head = reader.revision
                earlier = [] if head.commit else [entry.id for entry in self._database.history(self.root)]
            base = (
                self._default_base(head, earlier)
                if base is None
                else self._fork(base, head)
                if since_fork
                else base
            )
            with self._reading(base, at) as [before, after]:
                yield compare(before, after, self._checkout_differences(before.revision, after.revision))

    def _default_base(self, head: Revision, history: list[str]) -> str:
        """A commit's parent, HEAD, or without git the revision before."""
        if head.commit and head.origin == "commit":
            parent = commits.parent_of(self._location.git, head.commit)
            return f"{head.commit[:12]}^" if parent else EMPTY
        if self._location.has_git or head.id not in history:
            return head.commit or EMPTY
        return next(iter(history[history.index(head.id) + 1 :]), EMPTY)

    def _fork(self, base: str, head: Revision) -> str:
        if not head.commit or base in (WORK_TREE, EMPTY) or REVISION_ID.fullmatch(base):
            return base
        commit = commits.resolve_commit(self._location.git, base)
        fork = commits.merge_base(self._location.git, commit, head.commit) if commit != head.commit else None
        # A base that is simply later than the commit asked about is meant as it is.
        return commit if fork is None or (fork == head.commit and head.origin == "commit") else fork

    def _checkout_differences(self, before: Revision, after: Revision) -> Callable[[Node], bool]:
        if (before.origin, after.origin) != ("commit", "worktree"):
            return lambda file: False
        return checkout_differences(self._location)

    def _run_cypher(
        self, reader: SqliteReader, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> "Rows":
        from kg.store.cypher import CypherEngine

        engine = self._cypher = self._cypher or CypherEngine(self._location.state)
        return engine.run(
            reader.build_id,
            lambda: (reader.all_nodes(), reader.all_edges()),
            query,
            parameters,
            timeout=timeout,
            max_rows=rows,
        )

    def _run_rule(self, reader: "GraphReader", query: str) -> list[dict[str, Any]]:
        found = self._run_cypher(cast(SqliteReader, reader), query, {}, _RULE_SECONDS, _RULE_ROWS)
        if found.truncated:
            raise Refused(f"its query returns over {_RULE_ROWS:,} rows.")
        if found.warnings:  # it would match nothing, and so always pass
            raise KgError(found.warnings[0])
        return [dict(zip(found.columns, row, strict=True)) for row in found.rows]
