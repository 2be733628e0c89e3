"""The revisions of a folder on this machine, indexed into the graph file as they are asked for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from kg.ingest.indexer import Indexer
from kg.model.errors import Damaged
from kg.model.graph import Node
from kg.model.revision import EMPTY, Ancestry, HistoryEntry, Log, Progress, Revision
from kg.repo import commits
from kg.repo.checkout import checkout_differences
from kg.repo.location import Location
from kg.repo.log import read_ancestry, read_log
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.sqlite.database import Database
from kg.store.sqlite.reader import SqliteReader
from kg.workspace.source import Source

T = TypeVar("T")


class Checkout(Source):
    def __init__(self, path: str, progress: Progress) -> None:
        self._progress, self._is_prepared = progress, False
        self._connect(Location(path))

    def _connect(self, location: Location) -> None:
        self.location = location
        self.database = Database(location.state)
        self.records = Records(location.state)
        self.indexer = Indexer(location, self.database, self.records, self._progress)
        self._readers: list[SqliteReader] = []  # the last few, with what was worked out from them

    @property
    def root(self) -> str:
        return self.location.root

    @property
    def state(self) -> str:
        return self.location.state

    @property
    def has_git(self) -> bool:
        return self.location.has_git

    def close(self) -> None:
        super().close()
        self.indexer.close()
        self.database.close()
        self.records.close()

    def prepare(self) -> None:
        self._is_prepared = self.database.keeps_texts = True
        self.indexer.prepare()

    def named(self, text: str) -> str:
        """A path that exists from the folder where the user is means that file."""
        path, separator, rest = text.partition("::")
        if self.location.start == self.root or "\0" in path:
            return text
        whole = os.path.normpath(os.path.join(self.location.start, path))
        return os.path.relpath(whole, self.root) + separator + rest if os.path.isfile(whole) else text

    @contextmanager
    def reading(self, *names: str | None) -> Iterator[list[SqliteReader]]:
        while True:
            found = self._synced(lambda: [self.indexer.sync(name) for name in names])
            with self.database.reading():
                # Another process may have pruned one since.
                if all(self.database.holds(stored) for stored, _ in found):
                    readers = [
                        next((known for known in self._readers if known.reads(*each)), None)
                        or SqliteReader(self.database, *each)
                        for each in found
                    ]
                    self._readers = list(dict.fromkeys([*readers, *self._readers]))[:3]
                    yield readers
                    return
            self.indexer.forget()

    @contextmanager
    def reading_files(self, name: str | None) -> Iterator[tuple[SqliteReader, bytes]]:
        """A revision as its files alone give it, with no records over it, and its membership."""
        while True:
            stored, revision = self._synced(lambda: self.indexer.sync_files(name))
            with self.database.reading():
                if self.database.holds(stored):
                    yield SqliteReader(self.database, stored, revision), stored.membership
                    return
            self.indexer.forget()

    def _synced(self, sync: Callable[[], T]) -> T:
        with suppress(Damaged):
            self.follow_location()
            return sync()
        self.follow_location()
        return sync()

    def follow_location(self) -> None:
        """Since the last question, the state may be gone or damaged, or the folder made a repository."""
        if not (self.location.is_current() and self.database.is_in_place()):
            location = Location(self.location.start)
            self.close()
            self._connect(location)
            if self._is_prepared:
                self.prepare()

    def is_comparable(self, earlier: GraphReader, reader: GraphReader) -> bool:
        return (
            isinstance(earlier, SqliteReader)
            and isinstance(reader, SqliteReader)
            and self.database.holds(earlier.stored)
        )

    def history(self) -> list[HistoryEntry]:
        return self.database.history(self.root)

    def log(self, commit: str, most: int, following: str | None = None) -> Log:
        return read_log(self.location.git, commit, most, following)

    def ancestry(self, commit: str, most: int) -> Ancestry:
        return read_ancestry(self.location.git, commit, most)

    def branch_commits(self) -> dict[str, str | None]:
        return dict(commits.branches(self.location.git)) if self.has_git else {}

    def has_staged_change(self) -> bool:
        git = self.location.git
        return self.has_git and bool(commits.staged_changes(git, commits.head_commit(git)))

    def commit_named(self, name: str) -> str:
        return commits.resolve_commit(self.location.git, name)

    def merge_base(self, one: str, other: str) -> str | None:
        return commits.merge_base(self.location.git, one, other)

    def before_commit(self, commit: str) -> str:
        return f"{commit[:12]}^" if commits.parents_of(self.location.git, commit) else EMPTY

    def checkout_differences(self, before: Revision, after: Revision) -> Callable[[Node], bool]:
        if (before.origin, after.origin) != ("commit", "worktree"):
            return super().checkout_differences(before, after)
        return checkout_differences(self.location)
