"""Deleting old revisions from a real Neo4j, also while others read and push."""

from unittest import mock

import pytest
from support import everything

from kg import Workspace
from kg.model.errors import BadInput, NotFound

LONG_AGO = "2001-01-01T00:00:00Z"


def pushed(project, store, word, **options):
    commit = project.write({"a.py": f"def {word}(): ...\n"}).commit()
    project.kg.push(store.url, source=True, **options)
    return commit


def pushed_long_ago(project, store, *words):
    with mock.patch("kg.actions.push.now", lambda: LONG_AGO):
        return [pushed(project, store, word) for word in words]


def assert_answers(store, project, commit):
    with Workspace.open(store=store.url) as kg:  # with nothing loaded
        assert kg.export(at=commit) == project.kg.export(at=commit)
        assert kg.grep("def", at=commit).text().split("\n")[:-1] == project.kg.grep("def", at=commit).text().split("\n")[:-1]  # fmt: skip


def test_old_revisions_go_and_what_a_branch_needs_stays(shop, store, other_store):
    first, fork = pushed_long_ago(shop, store, "first", "fork")
    shop.kg.push(other_store.url, at=first, branch="main")
    shop.git("switch", "-qc", "idle")
    early, *idle = pushed_long_ago(shop, store, "early", "before_idle", "idle")
    shop.git("switch", "-q", "main")
    middle, superseded = pushed_long_ago(shop, store, "middle", "superseded")
    head = pushed(shop, store, "head")

    done = store.kg.store_prune(store.name)
    assert done.pushes >= 3 and done.blobs > 3 * 4
    for commit in (first, early, middle):
        with pytest.raises(BadInput, match="has not been pushed"):
            store.kg.status(at=commit)
    for commit in (fork, *idle, superseded, head):
        assert_answers(store, shop, commit)
    assert store.kg.diff("idle~1", "idle").text() and store.kg.impact().text()
    assert other_store.kg.export() == shop.kg.export(at=first)
    again = store.kg.store_prune(store.name)
    assert (again.pushes, again.blobs) == (0, 0)
    shop.kg.push(store.url, at=middle, source=True)
    assert_answers(store, shop, middle)


@pytest.mark.parametrize("stage", ["Packing", "Sending"])
def test_a_push_that_counted_on_what_is_pruned_starts_again(shop, store, stage):
    pushed_long_ago(shop, store, "old", "second", "third")
    shop.write({"a.py": "def old(): ...\n", "b.py": "def new(): ...\n"}).commit()
    pruned = []

    def progress(what, done, total):
        if what == stage and not pruned:
            pruned.append(store.kg.store_prune(store.name))

    with Workspace.open(shop.root, progress=progress) as kg:
        kg.push(store.url, source=True)
    assert pruned[0].blobs
    assert everything(store.kg) == everything(shop.kg)
    assert_answers(store, shop, "HEAD")


def test_a_question_on_a_revision_that_is_pruned_meanwhile_fails(shop, store):
    old, *_ = pushed_long_ago(shop, store, "old", "second", "third")
    with pytest.raises(NotFound, match="was pruned"), store.kg._reading(old) as [reader]:
        with Workspace.open(store=store.url) as other:
            other.store_prune(store.name)
        reader.nodes_named(["old"])
    shop.kg.push(store.url, at=old)
    assert store.kg.find("old", at=old).results.total
