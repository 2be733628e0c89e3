"""Nothing grows with the number of edits or requests. bench/soak.py measures a real server."""

import gc
import os
import time
import weakref
from pathlib import Path

import pytest
from shop import SHOP
from support import everything
from test_changes import MODEL
from test_problems import note

from kg import Workspace
from kg.actions.changes import ledger
from kg.actions.problems import publishing
from kg.ingest.semantic import facts
from kg.model.caller import called_by
from kg.model.changes import ChangeSet, Content
from kg.model.problems import Origin, Published, Reported
from kg.model.revision import STAGED
from kg.repo import worktree
from kg.repo.location import stat_cache_name
from kg.store import records
from kg.store.screening import rules
from kg.store.sqlite import database, pruning, reader, schema

LONG_AGO = (time.time() - 40 * 24 * 3600,) * 2


@pytest.fixture
def shop(project, monkeypatch):
    """With a short history, so that a few edits are many."""
    monkeypatch.setattr(pruning, "KEPT_REVISIONS", 3)
    monkeypatch.setattr(pruning, "_SLACK", 1)
    project.write(SHOP).commit()
    project.kg.index()
    return project


def step(project, number):
    text = f"from shop.prices import discount\n\n\ndef step{number}():\n    return discount({number}, 'öß')\n"
    project.write({"step.py": text})


def steps(project, numbers):
    for number in numbers:
        step(project, number)
        project.kg.index()


def row_counts(project):
    graph = project.kg._database
    tables = [row[0] for row in graph.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    return {table: graph.value(f"SELECT count(*) FROM {table}") for table in tables if "word" not in table}


def test_no_table_grows(shop):
    def most(numbers):
        seen = []
        for number in numbers:
            step(shop, number)
            (shop.root / "link").unlink(missing_ok=True)
            (shop.root / "link").symlink_to(f"nowhere{number}")
            shop.commit()
            shop.kg.diff("HEAD~1")
            seen.append(row_counts(shop))
        return {table: max(each[table] for each in seen) for table in seen[0]}

    most(range(2))
    assert most(range(2, 8)) == most(range(8, 14))


def test_what_is_only_staged_is_pruned_too(shop):
    for number in range(14):
        step(shop, number)
        shop.git("add", "step.py")
        shop.kg._indexer.sync(STAGED)
    assert row_counts(shop)["revision"] <= 10


def test_pruning_knows_every_table_that_names_a_part(shop):
    named = shop.kg._database.rows(
        "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c"
        " WHERE t.type = 'table' AND c.name IN ('part', 'row')"
    )
    assert {"part", *(row[0] for row in named)} == {*schema.ROW_TABLES, *pruning._PART_COLUMNS}


def test_renumbering_bounds_a_membership_and_changes_no_answer_in_any_process(shop, monkeypatch):
    monkeypatch.setattr(pruning, "_IDS_A_PART", 1)
    monkeypatch.setattr(pruning, "_SPARE_IDS", 0)
    shop.kg.problems_publish("lint", [note("shop/prices.py", 1)])

    def seen(workspace, at=None):
        with workspace._reading(at) as [reader]:
            words = reader.word_counts(["öß", "step", "discount", "price"])
            return reader.files(), reader.dependencies(), words, sorted(reader.all_edges(), key=repr)

    with Workspace.open(shop.root) as other:
        for number in range(12):
            earlier, before = shop.kg.status().revision.id, seen(shop.kg)
            step(shop, number)
            first, second = (shop.kg, other) if number % 3 else (other, shop.kg)
            assert seen(first) == seen(second)
            assert seen(first)[2].counts["öß"] == {"step.py": 1}
            assert seen(first, earlier) == seen(second, earlier) == before
            assert everything(first) == everything(second)
    with shop.kg._reading(None) as [reader]:
        assert len(reader.stored.membership) <= row_counts(shop)["part"] + 1
    assert shop.kg._database.check()
    shop.assert_equals_clean_build(with_records=True)


def test_a_server_forgets_the_texts_and_readers_of_old_revisions(shop, monkeypatch):
    monkeypatch.setattr(database, "_TEXTS_A_SWEEP", 2)
    readers = weakref.WeakSet()
    for number in range(20):
        step(shop, number)
        with called_by(MODEL):
            assert shop.kg.grep(f"step{number}").hits.total == 1
            shop.kg.context("discount")
        readers.update(shop.kg._checkout._readers)
    gc.collect()
    assert len(readers) <= 3
    assert len(shop.kg._database._texts) <= row_counts(shop)["source"] + 5


def test_a_server_forgets_what_it_read_from_old_parts(shop, monkeypatch):
    monkeypatch.setattr(reader, "_SPARE_PARTS", 4)
    sizes = []
    for number in range(9):
        step(shop, number)
        shop.kg.drift()
        sizes.append(max(map(len, shop.kg._database.remembered.values())))
    assert max(sizes) - sizes[0] <= 6  # the spare ones, and those of one edit


def test_a_server_forgets_files_that_came_and_went(shop, monkeypatch):
    monkeypatch.setattr(worktree, "_SCAN_AFTER", 5)
    shop.kg.prepare()
    tree = shop.kg._indexer._work_tree
    files = len(tree.snapshot().files)
    for number in range(20):
        shop.write({f"shop/{number}.txt": ""})
        assert f"shop/{number}.txt" in tree.snapshot().files
        shop.write({f"shop/{number}.txt": None})
    assert len(tree._listed) <= files + 6


def test_ignore_rules_remember_only_so_many_paths(monkeypatch):
    monkeypatch.setattr(rules, "_MAX_REMEMBERED", 10)
    ignoring = rules.IgnoreRules(frozenset({(("", "private/\n"),)}))
    assert all(ignoring.ignores(f"private/{n}") and not ignoring.ignores(f"open/{n}") for n in range(50))
    assert len(ignoring._known) <= 12


def test_idle_files_of_other_formats_and_of_removed_work_trees_go(shop):
    state = Path(shop.kg._location.state)
    going = [
        "graph-1.db",
        "graph-1.db-wal",
        "graph-1.db-turn",
        stat_cache_name("/gone"),
        "stat-0a.1b",
        "tree-0a",
    ]
    staying = [
        stat_cache_name(shop.kg.root),
        *shop.kg._location.key_files(),
        "journal-0a",
        "graph-99.db",
        "notes.txt",
    ]
    for name in going + staying:
        (state / name).touch()
    for file in state.iterdir():
        os.utime(file, LONG_AGO)
    (state / "graph-99.db-wal").touch()  # another version of kg is using it
    steps(shop, range(6))
    names = set(os.listdir(state))
    assert names.isdisjoint(going)
    assert names >= {*staying, schema.FILE_NAME, schema.FILE_NAME + "-turn"}


def test_old_change_sets_and_those_of_a_removed_work_tree_go_with_their_contents(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "KEPT", 3)
    monkeypatch.setattr(ledger, "_SLACK", 1)
    with monkeypatch.context() as patch:
        patch.setattr(ledger, "now", lambda: "2020-01-01T00:00:00Z")
        for name in ("removed", "idle"):
            shop.git("worktree", "add", "-q", str(tmp_path / name))
            with Workspace.open(tmp_path / name) as other:
                other.changes_propose([{"path": f"{name}.txt", "content": name}])
    shop.git("worktree", "remove", str(tmp_path / "removed"))
    for number in range(6):
        made = shop.kg.changes_propose([{"path": "a.txt", "content": str(number)}])
        shop.kg.changes_reject(made.change_set.id)
    kept = shop.kg._records
    assert [each.files[0].path for each in kept.all(ChangeSet)] == ["idle.txt", *["a.txt"] * 4]
    assert len(kept.ids(Content)) == 5


def test_problems_of_files_that_are_gone_are_kept_only_for_the_latest(shop, monkeypatch):
    monkeypatch.setattr(publishing, "_KEPT_ABSENT", 2)
    for number in range(6):
        shop.write({(path := f"{number}.py"): "x = 1\n"})
        with shop.kg._reading(None) as [reader]:
            found = [Reported(rule="E1", message="It is wrong.", path=path, line=1)]
            publishing.publish(
                shop.kg._records, reader, Origin("lsp", "ruff"), found, provenance="", places=[path]
            )
        shop.write({path: None})
    assert [each.path for each in shop.kg._records.all(Published)] == ["3.py", "4.py", "5.py"]
    back = shop.write({"4.py": "x = 1\n"}).kg.problems().problems.items
    assert [each.path for each in back if each.rule == "E1"] == ["4.py"]


def test_so_are_a_providers_facts(shop, monkeypatch):
    monkeypatch.setattr(facts, "_KEPT_ABSENT", 2)
    kept = shop.kg._records
    for number in range(5):
        with shop.write({(path := f"{number}.py"): "x = 1\n"}).kg._reading(None) as [reader]:
            facts.store(kept, [facts.facts_about(reader, path, "checker", "semantic")])
    facts.forget_absent(kept, {"0.py"})
    assert [each.path for each in kept.all(facts.FileFacts)] == ["0.py", "3.py", "4.py"]


def test_the_log_of_the_records_shrinks_after_a_large_write(shop):
    kept = shop.kg._records
    for size in (8_000_000, 1, 2):
        kept.add(Content(str(size), bytes(size)))
    assert os.path.getsize(kept.path + "-wal") <= records._LOG_BYTES
