"""The history that goes with a pushed commit. A shallow clone's is joined to what earlier pushes left."""

from collections.abc import Sequence
from datetime import datetime
from graphlib import TopologicalSorter

from msgspec.structs import replace

from kg.actions.push import Upload
from kg.model.revision import Ancestry, FileChange, Log
from kg.repo.git import Git
from kg.repo.log import read_ancestry, read_log
from kg.store.neo4j.blobs import Blobs
from kg.store.neo4j.catalog import Catalog, Push
from kg.store.neo4j.format import COMMITS, WHOLE_HISTORY, Build, Commits
from kg.store.neo4j.reader import graph_apart


def with_history(upload: Upload, blobs: Blobs, git: Git, pushes: Sequence[Push]) -> list[Push]:
    commits = {push.entry.commit for push in pushes if push.entry.commit}
    keys = {commit: _add_history(upload, blobs, git, commit, pushes) for commit in commits}
    return [replace(push, commits=keys.get(push.entry.commit or "")) for push in pushes]


def _add_history(upload: Upload, blobs: Blobs, git: Git, commit: str, pushing: Sequence[Push]) -> str:
    """Gives its key. Only a whole history is named by its commit, so a later push can better any other.

    The builds of `pushing` have been sent.
    """
    if not blobs.lacking([key := blobs.keys.of(WHOLE_HISTORY, commit.encode())]):
        return key
    own = Commits(read_ancestry(git, commit, COMMITS), read_log(git, commit, COMMITS))
    ids = {each.id for each, _ in own.ancestry}
    cut = {each.id: parents for each, parents in own.ancestry if not ids.issuperset(parents)}
    if len(ids) == COMMITS or not cut:
        return upload.add_named(WHOLE_HISTORY, commit, lambda: own)
    near = [commit, *cut, *(parent for parents in cut.values() for parent in parents)]
    earlier = Catalog(blobs.server).of_commits(blobs.keys.repository, near)
    pushed = {
        push.entry.commit: push for push in (*reversed(earlier), *pushing) if push.entry.origin == "commit"
    }
    latest = {push.entry.commit: push.commits for push in reversed(earlier)}
    stored = blobs.load(list(filter(None, map(latest.get, dict.fromkeys(near)))), Commits)
    files = {each.id: found for past in (*stored, own) for each, found in past.log if found}
    for id, (parent, *others) in cut.items():
        if id not in files and not others and id in pushed and parent in pushed:
            files[id] = _changed(blobs, pushed[parent], pushed[id])
    ancestry = _joined([past.ancestry for past in (own, *stored)])[:COMMITS]
    log: Log = [(each, files.get(each.id, [])) for each, parents in ancestry if len(parents) < 2]
    return upload.add("part of the commits", Commits(ancestry, log))


def _joined(lines: Sequence[Ancestry]) -> Ancestry:
    """Newest first, where that keeps each commit before its parents."""
    known = {commit.id: (commit, parents) for line in lines for commit, parents in line}
    children: dict[str, list[str]] = {id: [] for id in known}
    for id, (_, parents) in known.items():
        for parent in known.keys() & parents:
            children[parent].append(id)
    order, ready, found = TopologicalSorter(children), list[str](), []
    order.prepare()
    while ready := [*ready, *order.get_ready()]:
        ready.sort(key=lambda id: (datetime.fromisoformat(known[id][0].time), id))
        order.done(ready[-1])
        found.append(known[ready.pop()])
    return found


def _changed(blobs: Blobs, before: Push, after: Push) -> list[FileChange]:
    one, other = blobs.load([before.build, after.build], Build)
    old, new = (
        {(node.ref, node.get("sha256")) for node in graph_apart(blobs, *pair).nodes if node.label == "File"}
        for pair in ((one, other), (other, one))
    )
    return [FileChange(path, None, None) for path in sorted({path for path, _ in old ^ new})]
