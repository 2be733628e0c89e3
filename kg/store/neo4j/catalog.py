"""What has been pushed: repositories, their branches, and each one's history. Only this is ever changed."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from kg.model.errors import Refused
from kg.model.revision import HistoryEntry, Revision
from kg.store.neo4j.format import FORMAT
from kg.store.neo4j.server import Server, Transaction

_HISTORY_ENTRIES = 10_000


class Push(Struct):
    """A revision as it was pushed."""

    entry: HistoryEntry
    build: str  # this and the rest are keys of blobs
    publishes: str
    commits: str | None
    empty: str  # the build of no files, by the same version of kg

    @property
    def identity(self) -> str:
        return f"{self.build} {self.entry.origin} {self.commits}"

    def revision(self, root: str) -> Revision:
        return Revision(self.entry.id, self.entry.origin, self.entry.commit, root)


class Repository(NamedTuple):
    name: str
    branch: str  # the one that is shown, unless another was asked for
    head: Push | None  # None if there is no such branch


class Branch(NamedTuple):
    repository: str
    name: str
    is_shown: bool
    head: Push


class Catalog:
    def __init__(self, server: Server) -> None:
        self._server = server

    def names(self) -> list[str]:
        query = "MATCH (r:KgRepository) WHERE r.shown_branch IS NOT NULL RETURN r.owner ORDER BY r.owner"
        return [row[0] for row in self._server.read(query)]

    def repository(self, name: str, branch: str | None = None) -> Repository | None:
        return next(iter(self._repositories("r.owner = $name", name=name, branch=branch)), None)

    def importing(self, packages: list[str]) -> list[Repository]:
        """Those whose shown branch imports any of these packages."""
        condition = "r.owner IN COLLECT { MATCH (p:Package) WHERE p.id IN $packages RETURN p.repository }"
        return self._repositories(condition, packages=packages, branch=None) if packages else []

    def _repositories(self, condition: str, **parameters: Any) -> list[Repository]:
        rows = self._server.read(
            f"MATCH (r:KgRepository) WHERE {condition} AND r.shown_branch IS NOT NULL"
            " WITH r, coalesce($branch, r.shown_branch) AS branch"
            " OPTIONAL MATCH (b:KgBranch {owner: r.owner, branch: branch})"
            " RETURN r.owner, r.format, branch, b.push ORDER BY r.owner",
            **parameters,
        )
        for name, format, *_ in rows:
            require_format(name, format)
        return [Repository(name, branch, push and decode(push)) for name, _, branch, push in rows]

    def branches(self, name: str) -> dict[str, Push]:
        query = "MATCH (b:KgBranch {owner: $name}) RETURN b.branch, b.push ORDER BY b.branch"
        return {branch: decode(push) for branch, push in self._server.read(query, name=name)}

    def all_branches(self) -> list[Branch]:
        rows = self._server.read(
            "MATCH (r:KgRepository), (b:KgBranch {owner: r.owner}) WHERE r.shown_branch IS NOT NULL"
            " RETURN r.owner, b.branch, b.branch = r.shown_branch, b.push, r.format"
            " ORDER BY r.owner, b.branch"
        )
        return [Branch(*row[:3], decode(row[3])) for row in rows if row[4] <= FORMAT]  # type: ignore[call-arg]

    def history(self, name: str, branch: str) -> list[Push]:
        """The latest first."""
        return self._pushes(name, "p.branch = $branch", branch=branch)

    def of_revision(self, name: str, id: str) -> list[Push]:
        return self._pushes(name, "p.revision = $id", id=id)

    def of_commits(self, name: str, commits: list[str]) -> list[Push]:
        """Each commit as git has it, and no work tree that differs from it. A start of its id will do."""
        condition = "p.is_commit AND any(commit IN $commits WHERE p.commit STARTS WITH commit)"
        return self._pushes(name, condition, commits=commits)

    def holds(self, name: str, push: Push) -> bool:
        query = "RETURN EXISTS { (:KgPush {owner: $name, identity: $identity}) }"
        return bool(self._server.read(query, name=name, identity=push.identity)[0][0])

    def _pushes(self, name: str, condition: str, **parameters: Any) -> list[Push]:
        rows = self._server.read(
            f"MATCH (p:KgPush {{owner: $name}}) WHERE {condition}"
            f" WITH p ORDER BY p.number DESC LIMIT {_HISTORY_ENTRIES} RETURN collect(p.push)",
            name=name,
            **parameters,
        )
        return list(map(decode, rows[0][0]))


def lock(transaction: Transaction, name: str, *, removing: bool = False) -> dict[str, Any]:
    """Waits for other pushes to this repository, and gives its properties as they left them."""
    found: dict[str, Any] = transaction.run(
        "MERGE (r:KgRepository {owner: $name}) ON CREATE SET r.format = $format"
        " SET r.turns = coalesce(r.turns, 0) + 1 RETURN properties(r)",
        name=name,
        format=FORMAT,
    ).value()[0]
    require_format(name, found["format"])
    if "removing" in found and not removing:
        raise Refused(f"{name} is being removed. If that was cut short, run `kg store remove {name}` again.")
    return found


def head_of(transaction: Transaction, name: str, branch: str | None) -> Push | None:
    query = "MATCH (b:KgBranch {owner: $name, branch: $branch}) RETURN b.push"
    return next(map(decode, transaction.run(query, name=name, branch=branch).value()), None)


def record(transaction: Transaction, name: str, push: Push, branch: str | None, *, moves: bool) -> bool:
    """Adds to the history of `branch`, and makes this its head if it `moves`. False if that was so.

    Hold the lock.
    """
    given = {"name": name, "branch": branch or "", "identity": push.identity}
    label = "KgBranch" if moves else "KgPush"
    known = (
        f"MATCH (p:{label} {{owner: $name, identity: $identity}}) WHERE $branch IN ['', p.branch] RETURN 1"
    )
    if transaction.run(known, given).value():
        return False
    if moves:
        transaction.run(
            "MATCH (b:KgBranch {owner: $name, branch: $branch})"
            " MATCH (p:KgPush {owner: $name, identity: b.identity}) SET p.left = $time",
            given,
            time=push.entry.time,
        ).consume()
    transaction.run(
        "MATCH (r:KgRepository {owner: $name}) SET r.pushes = coalesce(r.pushes, 0) + 1"
        " CREATE (:KgPush {owner: $name, number: r.pushes, branch: $branch, identity: $identity,"
        " revision: $revision, commit: $commit, is_commit: $is_commit, push: $push})"
        " WITH r WHERE $moves MERGE (b:KgBranch {owner: $name, branch: $branch})"
        " SET b.identity = $identity, b.push = $push",
        given,
        revision=push.entry.id,
        commit=push.entry.commit,
        is_commit=push.entry.origin == "commit",
        push=encode(push),
        moves=moves,
    ).consume()
    return True


def require_format(name: str, format: int) -> None:
    if format > FORMAT:
        raise Refused(f"{name} was pushed by a newer kg, in format {format}. Upgrade kg to use it.")


def encode(push: Push) -> str:
    return msgspec.json.encode(push).decode()


def decode(text: str) -> Push:
    return msgspec.json.decode(text, type=Push)
