"""The contract of a change set: preview, decisions, applying and undoing."""

import hashlib
import json
import os

import pytest
from shop import SHOP

from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, KgError, NotFound, Refused, StaleBase

MODEL = Caller("agent", is_operator=False, is_model=True)


def sha(project, path):
    return hashlib.sha256((project.root / path).read_bytes()).hexdigest()


def edit(project, path, old, new):
    return {"path": path, "sha256": sha(project, path), "edits": [{"old": old, "new": new}]}


def disk(root):
    """Every file and folder, with its bytes and mode."""
    return {
        str(path.relative_to(root)): (path.is_file() and path.read_bytes(), path.lstat().st_mode)
        for path in root.rglob("*")
        if ".git" not in path.relative_to(root).parts
    }


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    return project


@pytest.fixture
def several(shop):
    (shop.root / "shop/web.py").chmod(0o750)
    return [
        edit(shop, "shop/prices.py", "= 2", "= 3"),
        {"path": "new/deep/gifts.py", "content": "GIFT = 1\n"},
        {"path": "shop/web.py", "move_to": "site/web.py"},
        {"path": "tests/test_web.py", "delete": True},
    ]


def test_a_preview_tells_what_would_break_and_touches_nothing(shop):
    before, history = disk(shop.root), shop.kg.history().revisions.total
    new = "from shop import web\ndef rebate("
    preview = shop.kg.changes_propose([edit(shop, "shop/prices.py", "def discount(", new)])
    assert [(each.path, each.line) for each in preview.effects.broken.items] == [
        ("shop/cart.py", 1),
        ("shop/cart.py", 8),
    ]
    assert "undeclared-dependency" in [each.kind for each in preview.effects.drift.items]
    assert (preview.effects.risk, preview.effects.run.commands[0].runner) == ("high", "pytest")
    assert (
        "-def discount(amount, coupon):\n+from shop import web\n+def rebate(" in preview.files.items[0].diff
    )
    assert (disk(shop.root), shop.kg.history().revisions.total) == (before, history)
    shop.assert_equals_clean_build()
    applied = shop.kg.changes_apply(preview.change_set.id)
    assert applied.revision.id == preview.effects.after.id
    assert applied.effects.broken == preview.effects.broken


def test_a_set_is_applied_undone_and_applied_again(shop, several):
    before, id = disk(shop.root), shop.kg.changes_propose(several).change_set.id
    assert shop.kg.changes_propose(several[::-1], title="Other words").change_set.id == id
    shop.kg.changes_apply(id)
    after = disk(shop.root)
    assert after["site/web.py"] == before["shop/web.py"]
    assert before.keys() - after.keys() == {"shop/web.py", "tests/test_web.py"}
    with pytest.raises(Refused, match="nothing to apply"):
        shop.kg.changes_apply(id)
    assert shop.kg.changes_undo(id[:6]).change_set.state == "undone"
    assert disk(shop.root) == before
    shop.kg.changes_apply(id)
    assert disk(shop.root) == after


def test_files_are_accepted_and_rejected_one_by_one(shop, several):
    before, id = disk(shop.root), shop.kg.changes_propose(several).change_set.id
    shop.kg.changes_reject(id, files=["shop/web.py", "tests/test_web.py"])
    preview = shop.kg.changes_accept(id, files=["shop/prices.py"])
    assert {each.path: each.state for each in preview.files.items} == {
        "new/deep/gifts.py": "pending",
        "shop/prices.py": "accepted",
        "site/web.py": "rejected",
        "tests/test_web.py": "rejected",
    }
    assert [each.path for each in shop.kg.changes_apply(id).files.items] == ["shop/prices.py"]
    assert shop.kg.changes(state="pending").sets.total == 1
    assert shop.kg.changes_apply(id).change_set.state == "applied"
    assert disk(shop.root).keys() - before.keys() == {"new", "new/deep", "new/deep/gifts.py"}
    shop.kg.changes_undo(id)
    assert disk(shop.root) == before
    with pytest.raises(NotFound, match="does not change"):
        shop.kg.changes_accept(id, files=["nope.py"])


@pytest.mark.parametrize("name", ["user.note"] * hasattr(os, "setxattr"))
def test_extended_attributes_are_kept(folder, name):
    path = folder.write({"a.py": "b = 2\n"}).root / "a.py"
    os.setxattr(path, name, b"kept")
    folder.kg.file_edit(**edit(folder, "a.py", "2", "3"))
    assert (path.read_text(), os.getxattr(path, name)) == ("b = 3\n", b"kept")


def test_a_model_cannot_overrule_a_person(shop, several):
    with called_by(MODEL):
        id = shop.kg.changes_propose(several[:1]).change_set.id
        with pytest.raises(Refused, match="Only a person"):
            shop.kg.changes_accept(id)
    shop.kg.changes_reject(id)
    with called_by(MODEL):
        shop.kg.changes_reject(id)
        with pytest.raises(Refused, match="nothing to apply"):
            shop.kg.changes_apply(id)
        for again in (shop.kg.changes_propose, shop.kg.files_edit):
            with pytest.raises(Refused, match="has rejected"):
                again(several[:1])


@pytest.mark.parametrize(
    "meanwhile", ["shop/prices.py", "new/deep/gifts.py", "shop/web.py", "site/web.py", "tests/test_web.py"]
)
def test_one_stale_base_stops_every_write(shop, several, meanwhile):
    id = shop.kg.changes_propose(several).change_set.id
    before = disk(shop.write({meanwhile: "mine = 1\n"}).root)
    preview = shop.kg.changes_show(id)
    assert (sum(each.stale for each in preview.files.items), preview.effects) == (1, None)
    with pytest.raises(StaleBase, match=meanwhile):
        shop.kg.changes_apply(id)
    assert disk(shop.root) == before


def test_undoing_a_change_of_signature_brings_no_drift(shop):
    done = shop.kg.file_edit(**edit(shop, "shop/prices.py", "amount, coupon)", "amount, coupon, rate)"))
    assert [each.kind for each in done.effects.drift.items] == ["design-drift"]
    assert shop.kg.changes_undo(done.change_set.id).effects.drift.items == []


def test_undo_keeps_later_work(shop, several):
    id = shop.kg.files_edit(several).change_set.id
    before = disk(shop.replace("shop/prices.py", "= 3", "= 4").root)
    with pytest.raises(StaleBase):
        shop.kg.changes_undo(id)
    assert disk(shop.root) == before
    shop.replace("shop/prices.py", "= 4", "= 3").write({"new/mine.txt": ""}).kg.changes_undo(id)
    assert os.listdir(shop.root / "new") == ["mine.txt"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a = 1\r\nb = 2\r\n", b"a = 1\r\nb = 3\r\nc = 4\r\n"),
        (b"\xef\xbb\xbfb = 2", b"\xef\xbb\xbfb = 3\nc = 4"),
        (b"x\r\ny\nb = 2\r\nz\r\n", b"x\r\ny\nb = 3\r\nc = 4\r\nz\r\n"),
        (b"# caf\xe9\nb = 2 # \xe9\n", b"# caf\xe9\nb = 3\nc = 4 # \xe9\n"),
        ("'😀\u2028\x0c'\nb = 2\n".encode(), "'😀\u2028\x0c'\nb = 3\nc = 4\n".encode()),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_mode_line_ends_and_encoding_are_kept(folder, before, after, end):
    path = folder.write({"a.py": before}).root / "a.py"
    path.chmod(0o751)
    reply = folder.kg.file_edit(**edit(folder, "a.py", "b = 2", f"b = 3{end}c = 4"))
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (after, 0o751)
    assert reply.files.items[0].sha256 == sha(folder, "a.py")


@pytest.mark.parametrize(
    ("request_", "error", "words"),
    [
        ({"edits": [{"old": "RATE", "new": "x"}]}, BadInput, "2 times, at lines 1, 5"),
        ({"edits": [{"old": "RATE  = 2", "new": "x"}]}, BadInput, "Nearest is line 1: 'RATE = 2'"),
        ({"edits": [{"old": "", "new": "x"}]}, BadInput, "empty"),
        ({"edits": [{"old": "= 2", "new": "= 3"}, {"old": "= 2", "new": ""}]}, BadInput, "Edit 2"),
        ({"edits": [{"old": "= 2", "new": "= 3"}], "sha256": None}, BadInput, "Give the sha256"),
        ({"content": "", "sha256": "0" * 64}, StaleBase, "changed since"),
        ({"content": "", "sha256": None}, StaleBase, "exists already"),
        ({"content": "", "delete": True}, BadInput, "give `edits`"),
        ({"move_to": "shop/cart.py"}, StaleBase, "exists already"),
        ({"move_to": "shop/cart.py/a.py"}, KgError, "Not a directory"),
        ({"path": "shop", "delete": True}, Refused, "not empty"),
        ({"path": "shop", "move_to": "shop/inner"}, BadInput, "into itself"),
        ({"path": "nope.py", "content": ""}, NotFound, "no file"),
    ],
)
def test_a_bad_request_says_why_and_writes_nothing(shop, request_, error, words):
    before, base = disk(shop.root), {"path": "shop/prices.py", "sha256": sha(shop, "shop/prices.py")}
    with pytest.raises(error, match=words):
        shop.kg.files_edit([{"path": "fine.py", "content": ""}, base | request_])
    assert disk(shop.root) == before


def test_the_command_line_lists_previews_applies_and_undoes(shop, several):
    before = disk(shop.root)
    id = json.loads(shop.run("changes", "propose", *map(json.dumps, several), "--json").stdout)["change_set"][
        "id"
    ]
    assert f"{id} pending" in shop.run("changes").stdout
    assert "moved shop/web.py → site/web.py" in shop.run("changes", "show", id).stdout
    assert shop.run("changes", "accept", id, "--files", "shop/prices.py").returncode == 0
    assert "edited shop/prices.py sha256" in shop.run("changes", "apply", id).stdout
    assert shop.run("changes", "undo", id).returncode == 0
    assert disk(shop.root) == before


def test_design_files_are_a_change_set_too(project):
    before = disk(project.write({"app/a.py": "a = 1\n"}).root)
    project.kg.design_init(infer=True)
    project.kg.changes_undo(project.kg.changes().sets.items[0].id)
    assert disk(project.root) == before
