"""Makes pushed revisions visible. Their blobs are stored by then, so this is one transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.model.revision import Progress
from kg.model.timeline import timeline
from kg.store.neo4j import catalog
from kg.store.neo4j.blobs import Blobs
from kg.store.neo4j.catalog import Push
from kg.store.neo4j.format import Commits
from kg.store.neo4j.reader import Neo4jReader, graph_apart
from kg.store.neo4j.server import Transaction
from kg.store.neo4j.shown import Shown, Side
from kg.store.reader import Subgraph


class Published(NamedTuple):
    changed: bool
    is_behind: bool  # the branch was at a later commit, and stays there
    is_shown: bool  # plain Cypher sees the branch


def publish(
    blobs: Blobs,
    head: Push,
    bases: Sequence[Push],
    branch: str | None,
    *,
    show: bool,
    rewind: bool,
    progress: Progress,
) -> Published:
    """Records them and moves `branch`, if there is one, to `head`.

    Neo4j lets a query see a transaction that is half applied. So while the shown graph may change, the
    repository has no `steady` mark, and a query counts only if the mark is the same before and after it.
    """
    server, name = blobs.server, blobs.keys.repository

    def work(transaction: Transaction) -> Published | None:
        state = catalog.lock(transaction, name)
        blobs.hold(transaction)
        shown = catalog.decode(state["shown"]) if "shown" in state else None
        is_behind = not rewind and _is_behind(blobs, head, catalog.head_of(transaction, name, branch))
        moves = branch is not None and not is_behind
        is_shown = moves and (show or state.get("shown_branch", branch) == branch)
        differs = is_shown and not (shown and shown.identity == head.identity)
        if differs and "steady" in state:
            transaction.run("MATCH (r:KgRepository {owner: $name}) REMOVE r.steady", name=name).consume()
            return None
        changed = [catalog.record(transaction, name, base, branch, moves=False) for base in bases]
        changed.append(catalog.record(transaction, name, head, branch, moves=moves))
        if differs:
            _show(transaction, blobs, shown, head, progress)
        if is_shown:
            query = "MATCH (r:KgRepository {owner: $name}) SET r.shown_branch = $branch"
            transaction.run(query, name=name, branch=branch).consume()
        was_shown = branch is not None and state.get("shown_branch") == branch
        return Published(
            any(changed) or differs or (is_shown and not was_shown), is_behind, is_shown or was_shown
        )

    while (published := server.writing(work)) is None:
        pass
    # Taking the lock shows that no other push is half applied.
    server.write(
        "MATCH (r:KgRepository {owner: $name}) SET r.turns = r.turns + 1"
        " SET r.steady = coalesce(r.steady, randomUUID())",
        name=name,
    )
    return published


def _is_behind(blobs: Blobs, push: Push, present: Push | None) -> bool:
    """CI jobs end in any order, and old ones are run again."""
    later = blobs.one(present.commits, Commits).ancestry if present and present.commits else []
    return any(push.entry.commit in parents for _, parents in later)


def _show(transaction: Transaction, blobs: Blobs, old: Push | None, new: Push, progress: Progress) -> None:
    name = blobs.keys.repository
    before, after = (Neo4jReader(blobs, push, push.revision(name)) if push else None for push in (old, new))

    def side(push: Push | None, reader: Neo4jReader | None, other: Neo4jReader | None) -> Side:
        if not (push and reader):
            return Side(None, Subgraph([], []))
        rows = graph_apart(blobs, reader.build, other.build if other else None)
        commits = blobs.one(push.commits, Commits) if push.commits else Commits([], [])
        nodes, edges = timeline(push.entry.id, commits.ancestry, commits.log)
        return Side(reader, Subgraph(rows.nodes + nodes, rows.edges + edges))

    shown = Shown(transaction, name, lambda done, total: progress("Showing", done, total))
    packages_changed = shown.change(side(old, before, after), side(new, after, before))
    publishes = sorted(blobs.one(new.publishes, dict[str, list[str]]))
    was_published = transaction.run(
        "MATCH (r:KgRepository {owner: $name}) WITH r, r.publishes AS earlier"
        " SET r.shown = $push, r.publishes = $publishes RETURN earlier",
        name=name,
        push=catalog.encode(new),
        publishes=publishes,
    ).value()[0]
    if packages_changed or publishes != was_published:
        shown.link_packages()
