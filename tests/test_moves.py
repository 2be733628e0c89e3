"""Records follow a repository that is moved, and stay with it when it is copied or cloned."""

import hashlib
import shutil
import sys

import pytest
from support import Project

from kg.actions.trust import NeedsApproval
from kg.model.errors import Refused

CODE = "x = 1\n"


def record(root, *terms):
    with Project(root) as there:
        for term in terms:
            there.kg.facts_record(term, meaning="a word", source="test")
        return sorted(each.term for each in there.kg.facts().facts.items)


@pytest.fixture
def root(project):
    project.write({"a.py": CODE}).commit()
    record(project.root, "basket")
    return project.root


def test_records_follow_there_and_back(root):
    moved = root.rename(root.with_name("renamed"))
    assert record(moved, "cart") == ["basket", "cart"]
    assert record(moved.rename(root)) == ["basket", "cart"]


def test_they_follow_to_another_disk_and_back(root):
    def carry(source, target):
        shutil.copytree(source, target)
        shutil.rmtree(source)
        return target

    far = carry(root, root.with_name("far"))
    assert record(far, "cart") == ["basket", "cart"]
    assert record(carry(far, root)) == ["basket", "cart"]


def test_a_copy_and_a_clone_start_with_none(root):
    copy, clone = root.with_name("copy"), root.with_name("clone")
    shutil.copytree(root, copy)
    Project(root).git("clone", "-q", ".", str(clone))
    assert record(copy, "copied") == ["copied"]
    moved, moved_copy = root.rename(root.with_name("moved")), copy.rename(root.with_name("moved-copy"))
    assert record(clone) == []
    assert record(moved) == ["basket"]
    assert record(moved_copy) == ["copied"]


def test_a_copy_that_was_tried_takes_them_once_the_original_is_gone(root):
    copy = shutil.copytree(root, root.with_name("copy"))
    assert record(copy) == []
    shutil.rmtree(root)
    assert record(copy, "cart") == record(copy) == ["basket", "cart"]


def test_a_backup_or_a_clone_that_was_tried_keeps_the_records_of_the_place_it_takes(root):
    backup = shutil.copytree(root, root.with_name("backup"))
    Project(root).git("clone", "-q", ".", "../clone")
    assert record(backup) == record(root.with_name("clone")) == []
    for each in (backup, root.with_name("clone")):
        shutil.rmtree(root)
        assert record(each.rename(root)) == ["basket"]


def test_a_copy_keeps_its_own_when_its_modes_change_after_the_original_went(root):
    copy = shutil.copytree(root, root.with_name("copy"))
    record(copy, "copied")
    record(old := root.rename(root.with_name("old")))
    shutil.rmtree(old)
    (copy / ".git/description").chmod(0o664)
    assert record(copy) == ["copied"]


def test_they_follow_into_a_state_that_was_used_before(project):
    assert record(project.write({"a.py": CODE}).root) == []
    shutil.rmtree(project.root / ".git")
    record(project.root, "basket")
    project.git("init", "-q")
    assert record(project.root) == ["basket"]


def test_a_denial_follows_a_move_until_it_is_revoked(root):
    Project(root).write({"run.sh": "#!/bin/sh\n"})
    (root / "run.sh").chmod(0o755)
    with Project(root) as first:
        with pytest.raises(NeedsApproval) as asked:
            first.kg.run(["./run.sh"])
        first.kg.trust_deny(asked.value.ids)
    with Project(root.rename(root.with_name("moved"))) as moved:
        assert "has denied this" in moved.run("--allow-risky-exec", "run", "./run.sh").stderr
        with pytest.raises(Refused, match=f"denied this, as {asked.value.ids[0]}"):
            moved.kg.run(["./run.sh"])
        moved.kg.trust_revoke(asked.value.ids)
        with pytest.raises(NeedsApproval):
            moved.kg.run(["./run.sh"])


def test_two_repositories_that_swap_places_keep_their_own(root):
    other = Project(root.with_name("other"))
    other.git("init", "-q")
    record(other.root, "other")
    aside = root.rename(root.with_name("aside"))
    assert record(other.root.rename(root)) == ["other"]
    assert record(aside.rename(other.root)) == ["basket"]


def test_a_new_clone_at_the_path_keeps_the_records_and_no_approval(root):
    command = [sys.executable, "-V"]
    with Project(root) as first:
        with pytest.raises(NeedsApproval) as asked:
            first.kg.run(command)
        first.kg.trust_approve(asked.value.ids)
        first.kg.run(command)
    old = root.rename(root.with_name("old"))
    Project(old).git("clone", "-q", ".", str(root))
    assert record(root, "cart") == ["basket", "cart"]
    assert "basket" in record(old)
    for each in (root, old):
        with Project(each) as there:
            with pytest.raises(NeedsApproval) as asked:
                there.kg.run(command)
            there.kg.trust_approve(asked.value.ids)
            there.kg.run(command)
    assert record(root) == ["basket", "cart"]


def test_a_folder_without_git_is_followed_also_into_a_repository(folder):
    record(folder.write({"a.py": CODE}).root, "basket")
    moved = Project(folder.root.rename(folder.root.with_name("moved")))
    assert record(moved.root) == ["basket"]
    moved.git("init", "-q")
    assert record(moved.root, "cart") == ["basket", "cart"]
    shutil.rmtree(moved.root / ".git")
    assert record(moved.root) == ["basket", "cart"]
    shutil.rmtree(moved.root)
    assert record(moved.root.with_name("new")) == []  # it may well have the same inode


def test_a_work_trees_change_sets_and_reconciliation_follow_it(root):
    with Project(root) as first:
        first.kg.file_write("a.py", hashlib.sha256(CODE.encode()).hexdigest(), "x = 2\n")
        first.kg.reconcile()
    with Project(root.rename(root.with_name("moved"))) as moved:
        moved.git("worktree", "add", "-q", str(root))
        with Project(root) as newcomer:
            assert newcomer.kg.changes().sets.items == []
        assert moved.kg.reconcile_status().text()  # with none, it would not be found
        moved.kg.changes_undo(moved.kg.changes().sets.items[0].id)
        assert (moved.root / "a.py").read_text() == CODE
