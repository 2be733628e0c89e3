"""What every question needs: the revisions that it names, brought up to date and opened for reading."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

from kg.answers.change.comparison import Comparison, compare
from kg.answers.replies import Answer, Window
from kg.ingest.indexer import Indexer
from kg.model.caller import caller, stop_if_cancelled, untimed
from kg.model.errors import BadInput, KgError, Refused
from kg.model.operation import NEEDS_CHECKOUT
from kg.model.revision import Log, Progress, Revision
from kg.model.vocabulary import DESIGN_LABELS
from kg.repo.location import Location
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.sqlite.database import Database
from kg.workspace.checkout import Checkout
from kg.workspace.source import Source

if TYPE_CHECKING:
    from kg.answers.change.downstream import Dependent
    from kg.store.screening.rules import IgnoreRules

MAX_REPLY_BYTES = 8_000_000
_ENVELOPE_BYTES = 6000  # what a reply holds besides its lists
_RULE_SECONDS, _RULE_ROWS = 30, 20_000


class _OfThread(threading.local):
    rules: "IgnoreRules | None" = None  # those of its last reading for a model


class Revisions:
    _allow_risky_exec = False

    def __init__(
        self, path: str, store: str | None, progress: Progress, max_reply_bytes: int, writable: bool
    ) -> None:
        self._show_progress, self._own_reply_bytes, self._writable = progress, max_reply_bytes, writable
        self._lock = threading.RLock()
        self._thread = _OfThread()
        self._source: Source
        if store is None:
            self._source = Checkout(path, self._progress)
        else:
            from kg.workspace.remote import Remote

            self._source = Remote(store)

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        store: str | None = None,
        progress: Progress | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
        writable: bool = True,
        allow_risky_exec: bool = False,
    ) -> Self:
        """Opens the repository or folder around `path`. Nothing is indexed until it is asked.

        With `store`, a `neo4j://` URL, it answers from what was pushed there and reads no folder.
        Where it is not `writable`, an operation that writes files only proposes them. With
        `allow_risky_exec`, every program that a person has not denied may run.
        """
        opened = cls(os.fspath(path), store, progress or (lambda *_: None), max_reply_bytes, writable)
        opened._allow_risky_exec = allow_risky_exec
        return opened

    @property
    def root(self) -> str:
        return self._source.root

    @property
    def has_checkout(self) -> bool:
        return isinstance(self._source, Checkout)

    @property
    def _checkout(self) -> Checkout:
        if not isinstance(self._source, Checkout):
            raise Refused(NEEDS_CHECKOUT)
        return self._source

    @property
    def _location(self) -> Location:
        return self._checkout.location

    @property
    def _database(self) -> Database:
        return self._checkout.database

    @property
    def _records(self) -> Records:
        return self._checkout.records

    @property
    def _indexer(self) -> Indexer:
        return self._checkout.indexer

    def close(self) -> None:
        with self._lock:
            self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def prepare(self) -> None:
        """For a process that will ask many times: follow change events in place of scanning the files."""
        with self._lock:
            self._source.prepare()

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
        return self._source.log(revision.commit, commits, following)

    def _branches(self) -> dict[str, str | None]:
        """Each with its commit."""
        return self._source.branch_commits()

    @property
    def _max_reply_bytes(self) -> int:
        return caller().max_reply_bytes or self._own_reply_bytes

    def _window(self, limit: int, offset: int) -> Window:
        return Window(limit, offset, self._max_reply_bytes - _ENVELOPE_BYTES)

    def _named(self, text: str) -> str:
        return self._source.named(text)

    @contextmanager
    def _reading(self, *names: str | None) -> Iterator[list[GraphReader]]:
        """For a model, screened by the `.aiignore` files of these revisions and of today."""
        if not caller().is_model:
            with self._reading_unscreened(*names) as readers:
                yield readers
            return
        from kg.store.screening.reader import screened
        from kg.store.screening.rules import rules_of

        with self._reading_unscreened(*names, *[None] * (None not in names)) as readers:
            rules = self._thread.rules = rules_of(readers)
            yield [screened(reader, rules, self._source.secret) for reader in readers[: len(names)]]

    @contextmanager
    def _reading_problems(self, at: str | None, *, wanted: bool) -> Iterator[GraphReader]:
        """If it is `wanted`, the revision has its present drift among its problems."""
        with self._reading(at) as [reader]:
            if not (wanted and reader.nodes_labelled(DESIGN_LABELS)):  # nothing to judge, so no base is built
                yield reader
                return
        from kg.answers.design.drift import drift_issues
        from kg.answers.problems.drift import drift_graph
        from kg.answers.problems.present import with_present_drift

        with self._comparing(None, at) as change:
            issues = drift_issues(change.after, change, self._run_rule)
            yield with_present_drift(change.after, drift_graph(change.after, issues))

    @contextmanager
    def _reading_unscreened(self, *names: str | None) -> Iterator[list[GraphReader]]:
        with ExitStack() as stack:
            with untimed():  # if indexing were stopped, a large repository could never be asked
                stack.enter_context(self._lock)
                readers = stack.enter_context(self._source.reading(*names))
            yield list(readers)

    def _revision(self) -> Revision:
        with self._reading(None) as [reader]:
            return reader.revision

    def _follow_location(self) -> None:
        self._checkout.follow_location()

    def _dependents(self, readers: Sequence[GraphReader]) -> "list[Dependent]":
        """For a model, each is screened by its own rules."""
        found = self._source.dependents(readers)
        if not (found and caller().is_model):
            return found
        from kg.store.screening.reader import screened
        from kg.store.screening.rules import rules_of

        return [
            each._replace(reader=screened(each.reader, rules_of([each.reader]), self._source.secret))
            for each in found
        ]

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
                if base is None:
                    base = self._source.default_base(head)
                elif since_fork:
                    base = self._source.fork(base, head)
            with self._reading(base, at) as [before, after]:
                yield compare(
                    before, after, self._source.checkout_differences(before.revision, after.revision)
                )

    @contextmanager
    def _reading_or_comparing(
        self, compares: bool, base: str | None, at: str | None
    ) -> Iterator[tuple[GraphReader, Comparison | None]]:
        if compares:
            with self._comparing(base, at) as change:
                yield change.after, change
        else:
            with self._reading(at) as [reader]:
                yield reader, None

    def _run_rule(self, reader: GraphReader, query: str) -> list[dict[str, Any]]:
        # On the embedded engine for any store, so that a check has one verdict.
        found = self._source.run_embedded(reader, query, {}, _RULE_SECONDS, _RULE_ROWS)
        if found.truncated:
            raise Refused(f"its query returns over {_RULE_ROWS:,} rows.")
        if found.warnings:  # it would match nothing, and so always pass
            raise KgError(found.warnings[0])
        return [dict(zip(found.columns, row, strict=True)) for row in found.rows]
