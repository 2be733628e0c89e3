"""Every question, in repositories that are in an odd state."""

import json
import os
import shlex
import subprocess

import pytest
from shop import REQUIREMENTS, SHOP
from support import Project

from kg.api.cli import run
from kg.model.caller import Caller, called_by
from kg.model.operation import OPERATIONS

NAMES = [
    *("a b.py", "-rf.py", ":(glob)x.py", "[x]*?.py", 'q"uo\'te.py', "back\\slash.py", "a::b.py", "#1%20&<b>.py"),
    *("größe/日本.py", "e\u0301.py", "\u00e9.py", "HEAD", "v1.0", "a..b/{a => b}.py", "x" * 250 + ".py", " .py"),
]  # fmt: skip
UNPRINTABLE = ["new\nline.py", "tab\t.py", "esc\x1b[2J.py", os.fsdecode(b"latin\xe9.py")]
CALLER = "from shop.prices import discount\ndef odd(): discount()\n"


def shallow(project, tmp_path):
    project.git("clone", "-q", "--depth=1", "--no-tags", f"file://{project.root}", tmp_path / "clone")
    return Project(tmp_path / "clone")


def submodules(project, tmp_path):
    inner = Project(tmp_path / "inner").write({"inner.py": CALLER})
    inner.git("init", "-q")
    inner.commit()
    for name in ("present", "absent.py"):
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.root, name)
    project.commit()
    project.git("submodule", "deinit", "-f", "absent.py")
    Project(project.root / "present").write({"more.py": ""}).commit()
    return project


def empty(project, tmp_path):
    made = Project(tmp_path / "empty")
    made.git("init", "-q", "-b", "main")
    return made


def unborn(project, tmp_path):
    project.git("checkout", "-q", "--orphan", "new")
    return project


def merging(project, tmp_path):
    project.git("checkout", "-qb", "other", "v1.0")
    project.replace("shop/prices.py", "= 2", "= 4").write(
        {"both.py": "a = 1\n", "gone.py": "b = 2\n"}
    ).commit()
    project.git("checkout", "-q", "main")
    project.write({"both.py": "a = 2\n", "gone.py": None}).commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "other")
    return project


def odd_names(project, tmp_path):
    for turn in range(3):
        project.write(dict.fromkeys(NAMES + UNPRINTABLE, f"{CALLER}# {turn}\n"))
        if turn < 2:
            project.replace("shop/cart.py", "class Gift", "\nclass Gift").commit()
    return project


@pytest.fixture
def shop(project):
    project.write(SHOP).write(REQUIREMENTS).write({"gone.py": ""}).commit()
    project.git("tag", "v1.0")
    project.replace("shop/prices.py", "= 2", "= 3").commit()
    project.git("tag", "v2.0")
    return project


@pytest.fixture
def ask(capsysbinary):
    def ask(project, *words):
        run(["-C", str(project.root), "--json", *words])
        return json.loads(capsysbinary.readouterr().out)

    return ask


@pytest.mark.parametrize("make", [shallow, submodules, empty, unborn, merging, odd_names])
def test_every_question_answers_or_says_why_not(shop, tmp_path, ask, capsysbinary, make):
    project, failed = make(shop, tmp_path), {}
    examples = [
        line for each in OPERATIONS.values() if each.effect == "reads" for line in each.example.split("\n")
    ]
    more = [
        "kg diff empty",
        "kg review --at HEAD",
        "kg check --base empty --format sarif",
    ]
    for example in [line for line in examples if "URL" not in line] + more:
        words = shlex.split(example.replace("FILE", "shop/cart.py"))[1:]
        with called_by(Caller(is_model=make is odd_names)):  # the screen reads names too
            run(["-C", str(project.root), *words])
            error = capsysbinary.readouterr().err and ask(project, *words)["error"]
        if error and error["code"] not in ("not_found", "bad_input", "refused"):
            failed[example] = error
    assert failed == {}
    with project:
        project.assert_equals_clean_build()


def test_a_file_with_an_odd_name_can_be_asked_about(shop, tmp_path):
    kg = odd_names(shop, tmp_path).kg
    for name in (name for name in NAMES if name.endswith(".py")):
        assert f"{name}::odd" in shop.callers("discount", limit=100)
        assert "discount()" in kg.source(f"{name}::odd").text(), name
        assert "odd" in kg.outline(name, at="HEAD").text(), name
        assert "\\" in name or "# 2" in kg.file_read(name).text(), name  # the file tools refuse a backslash
        assert kg.log(f"{name}::odd").changes.total == 1, name


def test_an_odd_name_does_not_get_past_aiignore(shop):
    shop.write({name: CALLER.replace("odd", "canary") for name in NAMES}).write(
        {".aiignore": "*\n!shop/\n!shop/*\n"}
    )
    with called_by(Caller(is_model=True)):
        for name, arguments in [
            ("callers", {"symbol": "discount"}),
            ("impact", {"target": "discount"}),
            ("review", {}),
            ("diff", {}),
            ("context", {"goal": "discount"}),
            ("cypher", {"query": "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r"}),
        ]:
            assert "canary" not in repr(shop.kg.perform(name, arguments)), name


def test_a_merge_in_progress_lists_each_file_once(shop, tmp_path):
    found = merging(shop, tmp_path).kg.cypher("MATCH (f:File) RETURN f.path").rows
    assert [found.count([path]) for path in ("both.py", "gone.py", "shop/prices.py")] == [1, 1, 1]
    assert shop.callers("discount") == ["shop/cart.py::Cart.total"]


def test_a_shallow_clone_does_not_take_its_oldest_commit_for_the_first(shop, tmp_path, ask):
    clone = shallow(shop, tmp_path)
    for words in (["diff", "--at", "HEAD"], ["diff", "HEAD~1"], ["check", "--base", "origin/other"]):
        assert "shallow" in ask(clone, *words)["error"]["message"]
