"""Deletes a repository's old revisions, and the blobs that only they need.

A revision's record goes before its blobs, so a reader that still finds the record has read all of it. A push
trusts what it once found on the server, so one that a sweep overtakes must start again: see `Blobs.hold`.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from kg.model.parts import Role
from kg.store.neo4j import catalog
from kg.store.neo4j.blobs import Blobs, batches
from kg.store.neo4j.catalog import Push
from kg.store.neo4j.format import WHOLE_HISTORY, Build, Commits, Entry, Summary
from kg.store.neo4j.server import Transaction

_AT_ONCE = 2000


def prune(blobs: Blobs, days: int) -> tuple[int, int]:
    """How many pushes and blobs went. It may be cut short at any point."""
    name, since = blobs.keys.repository, datetime.now(UTC) - timedelta(days)

    def forget(transaction: Transaction) -> int:
        shown_branch = catalog.lock(transaction, name).get("shown_branch")
        query = "MATCH (b:KgBranch {owner: $name}) RETURN b.branch, b.push"
        heads = {branch: catalog.decode(push) for branch, push in transaction.run(query, name=name)}
        pushes = _pushes(transaction, name)
        pushed = {push.entry.commit for _, _, push in pushes if push.entry.origin == "commit"}
        recent = [push for _, last, push in pushes if datetime.fromisoformat(last or push.entry.time) > since]
        kept = {push.identity for push in (*recent, *heads.values())}
        bases = set(_bases(blobs, list(heads.values()), heads.get(shown_branch or ""), pushed))
        bases.update(push.entry.commit or "" for push in recent)
        old = [
            number
            for number, _, push in pushes
            if push.identity not in kept
            and not (push.entry.origin == "commit" and push.entry.commit in bases)
        ]
        query = "MATCH (p:KgPush {owner: $name}) WHERE p.number IN $old DELETE p"
        transaction.run(query, name=name, old=old).consume()
        return len(old)

    def sweep(transaction: Transaction) -> int:
        """One transaction, as a blob that is left must have all that it lists."""
        catalog.lock(transaction, name)
        needed = set(_needed(blobs, [push for _, _, push in _pushes(transaction, name)]))
        query = "MATCH (b:KgBlob {owner: $name}) RETURN collect(b.key)"
        unused = set(transaction.run(query, name=name).value()[0]) - needed
        for batch in batches(unused, _AT_ONCE):
            transaction.run("UNWIND $keys AS key MATCH (b:KgBlob {key: key}) DELETE b", keys=batch).consume()
        if unused:
            query = "MATCH (r:KgRepository {owner: $name}) SET r.swept = randomUUID()"
            transaction.run(query, name=name).consume()
        return len(unused)

    return blobs.server.writing(forget), blobs.server.writing(sweep)


def _pushes(transaction: Transaction, name: str) -> list[tuple[int, str | None, Push]]:
    """Each with its number, and when a branch last moved on from it."""
    query = "MATCH (p:KgPush {owner: $name}) RETURN p.number, p.left, p.push"
    return [(number, left, catalog.decode(push)) for number, left, push in transaction.run(query, name=name)]


def _bases(blobs: Blobs, heads: list[Push], shown: Push | None, pushed: set[str | None]) -> Iterator[str]:
    """The commits that a branch is compared with: its own, the last pushed before it, and where it forked."""

    def ancestry(push: Push | None) -> dict[str, list[str]]:
        found = blobs.one(push.commits, Commits).ancestry if push and push.commits else []
        return {commit.id: parents for commit, parents in found}

    trunk = ancestry(shown)
    for head in heads:
        if commit := head.entry.commit:
            yield commit
            parents = ancestry(head)
            yield from [each for each in parents if each in trunk][:1]
            while parents.get(commit) and (commit := parents[commit][0]) not in pushed:
                pass
            yield commit


def _needed(blobs: Blobs, pushes: Sequence[Push]) -> Iterator[str]:
    for push in pushes:
        yield from (push.build, push.empty, push.publishes, push.commits or "")
        yield blobs.keys.of(WHOLE_HISTORY, (push.entry.commit or "").encode())
    builds = {key for push in pushes for key in (push.build, push.empty)}
    yield from (blobs.keys.of("packages", key.encode()) for key in builds)
    buckets = {
        key
        for batch in batches(builds, _AT_ONCE)
        for build in blobs.load(batch, Build)
        for key in build.buckets
    }
    yield from buckets
    entries = {
        entry
        for batch in batches(buckets, _AT_ONCE)
        for each in blobs.load(batch, list[Entry])
        for entry in each
    }
    yield from (entry.key for entry in entries)
    for batch in batches((entry.key for entry in entries if entry.role == Role.FILE), _AT_ONCE):
        files = (summary.file for summary in blobs.load(batch, Summary, "summary"))
        yield from (blobs.keys.source(file.get("sha256") or "") for file in files if file)
