"""Where a workspace's revisions come from: a checkout, or a team's store."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kg.ingest.indexer import REVISION_ID
from kg.model.errors import Refused
from kg.model.graph import Node
from kg.model.revision import EMPTY, STAGED, WORK_TREE, Ancestry, HistoryEntry, Log, Revision
from kg.repo.location import user_secret
from kg.store.reader import GraphReader

if TYPE_CHECKING:
    from kg.answers.change.downstream import Dependent
    from kg.store.cypher import Rows
    from kg.workspace.copies import CypherCopies


class Source(ABC):
    """One thread uses it at a time."""

    @property
    @abstractmethod
    def root(self) -> str: ...

    @property
    @abstractmethod
    def state(self) -> str:
        """A folder for what a process keeps about it."""

    @cached_property
    def secret(self) -> bytes:
        """The key of the aliases that a model sees."""
        return user_secret(self.state)

    @abstractmethod
    def reading(self, *names: str | None) -> AbstractContextManager[Sequence[GraphReader]]:
        """The revisions, as they are now. None is the latest."""

    @abstractmethod
    def history(self) -> list[HistoryEntry]:
        """Each revision once, the most recently seen first."""

    @abstractmethod
    def log(self, commit: str, most: int, following: str | None = None) -> Log: ...

    @abstractmethod
    def ancestry(self, commit: str, most: int) -> Ancestry: ...

    @abstractmethod
    def commit_named(self, name: str) -> str: ...

    @abstractmethod
    def merge_base(self, one: str, other: str) -> str | None: ...

    @abstractmethod
    def before_commit(self, commit: str) -> str:
        """The name of the revision that a commit is compared with."""

    @abstractmethod
    def branch_commits(self) -> dict[str, str | None]: ...

    def readable(self, commits: Sequence[str]) -> set[str]:
        """Those whose content it can give."""
        return set(commits)

    def close(self) -> None:
        if copies := vars(self).pop("_copies", None):
            copies.close()

    def prepare(self) -> None:  # noqa: B027
        """For a process that will ask many times."""

    def named(self, text: str) -> str:
        """A symbol or path, as the graph has it."""
        return text

    def checkout_differences(self, before: Revision, after: Revision) -> Callable[[Node], bool]:
        """Tells the files that differ only as git's checkout makes them."""
        return lambda file: False

    def has_staged_change(self) -> bool:
        return False

    def run_cypher(
        self, reader: GraphReader, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> "Rows":
        return self.run_embedded(reader, query, parameters, timeout, rows)

    def run_everywhere(
        self, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> "tuple[Revision, Rows]":
        """On all repositories."""
        raise Refused("Only a team's store has several repositories. Give it with --store.")

    def run_embedded(
        self, reader: GraphReader, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> "Rows":
        return self._copies.run(reader, query, parameters, timeout, rows)

    @cached_property
    def _copies(self) -> "CypherCopies":
        from kg.workspace.copies import CypherCopies

        return CypherCopies(self)

    def is_comparable(self, earlier: GraphReader, reader: GraphReader) -> bool:
        """Whether a reader from an earlier request can still be read, beside this one."""
        return False

    def dependents(self, readers: Sequence[GraphReader]) -> "list[Dependent]":
        """The other repositories that import what these revisions of one repository publish."""
        return []

    def default_base(self, head: Revision) -> str:
        """A commit's parent, HEAD, or without git the revision before."""
        if head.commit:
            return self.before_commit(head.commit) if head.origin == "commit" else head.commit
        history = [] if self.has_git else [entry.id for entry in self.history()]
        return next(iter(history[history.index(head.id) + 1 :]), EMPTY) if head.id in history else EMPTY

    @property
    def has_git(self) -> bool:
        return False

    def fork(self, base: str, head: Revision) -> str:
        """Where `base` and `head` parted."""
        if not head.commit or base in (WORK_TREE, STAGED, EMPTY) or REVISION_ID.fullmatch(base):
            return base
        commit = self.commit_named(base)
        fork = self.merge_base(commit, head.commit) if commit != head.commit else None
        # A base that is simply later than the commit asked about is meant as it is.
        return commit if fork is None or (fork == head.commit and head.origin == "commit") else fork
