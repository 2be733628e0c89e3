"""The revisions of one repository in a Neo4j store. Nothing is kept of them but in memory."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, cast

from kg.answers.change.downstream import Dependent
from kg.answers.replies import Window
from kg.answers.team import Pruned, StoreContents, StoredBranch
from kg.ingest.indexer import REVISION_ID
from kg.model.errors import Ambiguous, BadInput, NotFound
from kg.model.revision import EMPTY, WORK_TREE, Ancestry, Digests, HistoryEntry, Log, Revision
from kg.repo.location import make_state
from kg.store.cypher import Rows
from kg.store.neo4j.address import parse_address, whole_store
from kg.store.neo4j.blobs import Blobs
from kg.store.neo4j.catalog import Branch, Catalog, Push, Repository
from kg.store.neo4j.cypher import run_cypher
from kg.store.neo4j.format import WHOLE_HISTORY, Commits
from kg.store.neo4j.pruning import prune
from kg.store.neo4j.reader import Neo4jReader
from kg.store.neo4j.removal import remove_branch, remove_repository
from kg.store.neo4j.server import Server
from kg.store.reader import GraphReader
from kg.workspace.source import Source

_KEPT_READERS = 8
_STEPS = re.compile(r"(.+?)((?:[~^]\d{0,6})*)")  # as in `main~2^`
_COMMIT = re.compile(r"[0-9a-f]{4,64}")


class Remote(Source):
    def __init__(self, url: str) -> None:
        self._address = parse_address(url)
        self._server = Server(self._address)
        self._catalog = Catalog(self._server)
        self._blobs = Blobs(self._server, "")  # each repository's shares its memory
        self._readers: dict[tuple[str, Revision], Neo4jReader] = {}

    @cached_property
    def _name(self) -> str:
        if self._address.repository:
            return self._address.repository
        if len(names := self._catalog.names()) > 1:
            raise Ambiguous(
                "The store has several repositories. Give one of:", [*map(self._address.of, names[:50])]
            )
        if not names:
            raise NotFound(f"Nothing has been pushed to {self._address.server}. Run `kg push` in a checkout.")
        return names[0]

    @property
    def root(self) -> str:
        return self._address.of(self._name)

    @property
    def state(self) -> str:
        return make_state(repr(self._address))

    def close(self) -> None:
        super().close()
        self._server.close()

    @contextmanager
    def reading(self, *names: str | None) -> Iterator[list[GraphReader]]:
        head = self._head()
        readers = [self._reader_named(name, head) for name in names]
        try:
            yield list(readers)
        finally:
            # A look-up in a revision that is being pruned may miss rows, with no error.
            if any(each.push != head and not self._catalog.holds(self._name, each.push) for each in readers):
                self._readers.clear()
                raise NotFound("That revision was pruned from the store just now. Push it again.")

    def _repository(self) -> Repository:
        found = self._catalog.repository(self._name, self._address.branch)
        if found is None:
            names = [*map(self._address.of, self._catalog.names()[:50])]
            raise NotFound(
                f"{self._name!r} has not been pushed to this store." + " It has:" * bool(names), names
            )
        return found

    def _head(self) -> Push:
        repository = self._repository()
        if repository.head is None:
            raise NotFound(
                f"The branch {repository.branch!r} has not been pushed. These have:", [*self.branches()][:50]
            )
        return repository.head

    def _reader_named(self, name: str | None, head: Push) -> Neo4jReader:
        if name == EMPTY:
            empty = Revision(Digests.of({}).id, "empty", None, self.root)
            return self._reader(self._name, head, empty)
        push = head if name in (None, WORK_TREE) else self._push_named(name or "", head)
        return self._reader(self._name, push, push.revision(self.root))

    def _reader(self, repository: str, push: Push, revision: Revision) -> Neo4jReader:
        key = push.identity, revision
        reader = self._readers.pop(key, None) or Neo4jReader(self._blobs.of(repository), push, revision)
        self._readers[key] = reader
        if len(self._readers) > _KEPT_READERS:
            del self._readers[next(iter(self._readers))]
        return reader

    def _push_named(self, name: str, head: Push) -> Push:
        if REVISION_ID.fullmatch(name):
            found = self._catalog.of_revision(self._name, name)
        elif not _is_whole_commit(name) and (branch := self.branches().get(name)) and not branch.entry.commit:
            return branch  # with a commit, the name means that, as in git
        else:
            name = self.commit_named(name)
            found = self._catalog.of_commits(self._name, [name])
        if not found:
            raise BadInput(
                f"The revision {name[:17]} has not been pushed. Send it with `kg push --at {name[:17]}`."
            )
        return found[0]

    def branches(self) -> dict[str, Push]:
        return self._catalog.branches(self._name)

    def contents(self, window: Window) -> StoreContents:
        def shown(each: Branch) -> StoredBranch:
            entry, revision = each.head.entry, each.head.revision(self._address.of(each.repository))
            return StoredBranch(each.repository, each.name, each.is_shown, revision, entry.time, entry.totals)

        return StoreContents(whole_store(self._address), window.page(self._catalog.all_branches(), shown))

    def remove(self, repository: str, branch: str | None) -> None:
        if branch is None:
            remove_repository(self._server, repository)
        else:
            remove_branch(self._server, repository, branch)

    def prune(self, repository: str, days: int) -> Pruned:
        if self._catalog.repository(repository) is None:
            raise NotFound(f"The store has no repository {repository!r}. See `kg store list`.")
        return Pruned(whole_store(self._address), *prune(self._blobs.of(repository), days))

    def branch_commits(self) -> dict[str, str | None]:
        return {name: push.entry.commit for name, push in self.branches().items()}

    def commit_named(self, name: str) -> str:
        match = _STEPS.fullmatch(name)
        start, steps = match.groups() if match else ("", "")
        commit = start if _is_whole_commit(start) else self._commit_at(start)
        parents = (
            {each.id: found for each, found in self._commits(commit).ancestry} if commit and steps else {}
        )
        for mark, digits in re.findall(r"([~^])(\d*)", steps):
            number = int(digits or 1)
            for choice in [1] * number if mark == "~" else [number] * bool(number):
                commit = next(iter(parents.get(commit or "", [])[choice - 1 :]), None)
        if not commit:
            raise BadInput(
                f"Unknown revision {name!r}. Give a pushed branch or commit, or an id from `kg history`."
            )
        return commit

    def _commit_at(self, name: str) -> str | None:
        if push := self._head() if name == "HEAD" else self.branches().get(name):
            return push.entry.commit
        pushes = self._catalog.of_commits(self._name, [name]) if _COMMIT.fullmatch(name) else []
        if len(commits := {push.entry.commit for push in pushes}) > 1:
            raise Ambiguous(f"Several commits start with {name}:", sorted(map(str, commits)))
        return next(iter(commits), None)

    def _commits(self, commit: str) -> Commits:
        blobs = self._blobs.of(self._name)
        key = blobs.keys.of(WHOLE_HISTORY, commit.encode())
        if whole := blobs.present([key], Commits):
            return whole[key]
        keys = [push.commits for push in self._catalog.of_commits(self._name, [commit]) if push.commits]
        return blobs.one(keys[0], Commits) if keys else Commits([], [])

    def history(self) -> list[HistoryEntry]:
        entries: dict[str, HistoryEntry] = {}
        for push in self._catalog.history(self._name, self._repository().branch):
            entries.setdefault(push.entry.id, push.entry)
        return list(entries.values())

    def log(self, commit: str, most: int, following: str | None = None) -> Log:
        """A file is not followed through a rename, which only git can tell."""
        log = self._commits(commit).log
        if following:
            log = [(each, own) for each, files in log if (own := [f for f in files if f.path == following])]
        return log[:most]

    def ancestry(self, commit: str, most: int) -> Ancestry:
        return self._commits(commit).ancestry[:most]

    def readable(self, commits: Sequence[str]) -> set[str]:
        return {push.entry.commit or "" for push in self._catalog.of_commits(self._name, list(commits))}

    def merge_base(self, one: str, other: str) -> str | None:
        earlier = {commit.id for commit, _ in self._commits(one).ancestry}
        return next((commit.id for commit, _ in self._commits(other).ancestry if commit.id in earlier), None)

    def before_commit(self, commit: str) -> str:
        """The nearest commit before it that was pushed. Failing that its parent, for the error to name."""
        parents = {each.id: found[0] for each, found in self._commits(commit).ancestry if found}
        line = [commit]
        while line[-1] in parents:
            line.append(parents[line[-1]])
        pushed = {push.entry.commit for push in self._catalog.of_commits(self._name, line[1:])}
        return next((each for each in line[1:] if each in pushed), parents.get(commit, EMPTY))

    def run_cypher(
        self, reader: GraphReader, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> Rows:
        """The server has only the shown revision, and would not hide what a screened reader does."""
        found = None
        if isinstance(reader, Neo4jReader) and reader.revision.origin != "empty":
            found = run_cypher(self._server, (self._name, reader.push), query, parameters, timeout, rows)
        return found or self.run_embedded(reader, query, parameters, timeout, rows)

    def run_everywhere(
        self, query: str, parameters: dict[str, Any], timeout: float, rows: int
    ) -> tuple[Revision, Rows]:
        found = run_cypher(self._server, None, query, parameters, timeout, rows)
        return whole_store(self._address), cast(Rows, found)

    def dependents(self, readers: Sequence[GraphReader]) -> list[Dependent]:
        published: dict[str, list[str]] = {}
        for reader in readers:
            for package, paths in cast(Neo4jReader, reader).published().items():
                published[package] = published.get(package, []) + paths
        return [
            Dependent(name, self._reader(name, head, head.revision(self._address.of(name))), published)
            for name, _, head in self._catalog.importing(list(published))
            if head and self._address.of(name) != readers[0].revision.root
        ]


def _is_whole_commit(name: str) -> bool:
    return len(name) in (40, 64) and bool(_COMMIT.fullmatch(name))
