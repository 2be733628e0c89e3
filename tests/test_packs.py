"""Context packs, and the MCP prompts that embed them."""

import hashlib
import subprocess

import pytest
from mcp import MCPError
from shop import REQUIREMENTS, SHOP
from test_mcp import talk, text

from kg.answers.replies import size_of
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound


@pytest.fixture
def shop(project):
    project.write(SHOP).write(REQUIREMENTS).write({"AGENTS.md": "Use cents.\n```\nx\n```\n"}).commit()
    return project


def in_conflict(shop):
    shop.git("checkout", "-qb", "other")
    shop.replace("shop/prices.py", "RATE = 2", "RATE = 3").commit()
    shop.git("checkout", "-q", "main")
    shop.replace("shop/prices.py", "RATE = 2", "RATE = 4").commit()
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("merge", "other")


def test_each_part_has_its_hash_and_origin(shop):
    pack = shop.kg.pack("tests", "discount")
    kinds = [part.kind for part in pack.parts]
    assert kinds[:2] == ["source", "instructions"]
    assert {"callers", "callees", "design", "impact"} <= set(kinds)
    for part in pack.parts:
        assert part.sha256 == hashlib.sha256(part.text.encode()).hexdigest()
        if part.provenance in ("file", "design"):
            assert part.file_sha256 == hashlib.sha256((shop.root / part.path).read_bytes()).hexdigest()
    assert "Money is counted in cents." in pack.text()
    assert "def test_checkout" in pack.text()
    assert "````\nUse cents." in pack.text()


@pytest.mark.parametrize(
    ("path", "addition", "changed"),
    [
        ("notes.txt", "unrelated", None),
        ("shop/prices.py", "\nOTHER = 1\n", "source: shop/prices.py::discount"),
        (
            "shop/more.py",
            "from shop.prices import discount\ndiscount()\n",
            "callers: shop/prices.py::discount",
        ),
        ("shop/AGENTS.md", "Be brief.", "instructions: shop/AGENTS.md"),
    ],
)
def test_a_pack_goes_stale_with_its_parts_and_with_nothing_else(shop, path, addition, changed):
    handle = shop.kg.pack("explain", "discount").handle
    before = (shop.root / path).read_text() if (shop.root / path).exists() else None
    status = shop.write({path: (before or "") + addition}).kg.pack_status(handle)
    assert (status.stale, status.changed[:1]) == (bool(changed), [changed] * bool(changed))
    assert not shop.write({path: before}).kg.pack_status(handle).stale


def test_a_pack_whose_subject_is_gone_is_stale(shop):
    shop.replace("shop/prices.py", "amount * RATE", "amount")
    message, symbol = shop.kg.pack("commit_message"), shop.kg.pack("explain", "FetchAll")
    assert "-    return amount * RATE" in message.text()
    assert not shop.kg.pack_status(message.handle).stale
    shop.replace("shop/cart.py", "FetchAll", "fetch").commit()
    assert [shop.kg.pack_status(each.handle).exit_code for each in (message, symbol)] == [1, 1]


def test_a_commit_message_is_about_what_is_staged(shop):
    shop.replace("shop/prices.py", "amount * RATE", "amount * 7").write({"later.py": "X = 1\n"})
    shop.git("add", "-N", "later.py")
    everything = shop.kg.pack("commit_message")
    assert "+X = 1" in everything.text()
    shop.git("add", "shop/prices.py")
    shop.git("mv", "shop/web.py", "shop/site é.py")
    shop.replace("shop/prices.py", "amount * 7", "amount * 8")
    staged = shop.kg.pack("commit_message")
    assert staged.revision.origin == "staged"
    assert "+    return amount * 7" in staged.text() and "shop/site é.py" in staged.text()
    assert "amount * 8" not in staged.text() and "later.py" not in staged.text()
    assert shop.kg.pack_status(everything.handle).stale
    assert not shop.write({"later.py": "X = 2\n"}).kg.pack_status(staged.handle).stale
    assert "amount * 8" in shop.kg.pack("commit_message", at="worktree").text()


def test_a_first_commit_message_is_about_what_is_staged(folder):
    folder.write({"a.py": "A = 1\n", "b.py": "B = 1\n"}).git("init")
    folder.git("add", "a.py")
    assert [part.path for part in folder.kg.pack("commit_message").parts if part.kind == "diff"] == ["a.py"]


def test_a_person_can_check_the_pack_of_a_model(shop):
    shop.write({".aiignore": "cart.py\n"})
    with called_by(Caller("agent", is_operator=False, is_model=True)):
        handle = shop.kg.pack("explain", "discount").handle
    assert not shop.kg.pack_status(handle).stale


@pytest.mark.parametrize("budget", [1000, 2500, 8000])
def test_a_pack_keeps_its_budget_and_its_digest_covers_what_was_cut(shop, budget):
    body = "".join(f"def f{n}(): return '{'é' * 60}'\n" for n in range(60))
    shop.write({f"gen/{'n' * 80}{n}.py": body for n in range(50)} | {"a.py": f"X = '{'x' * 3000}'\n"})
    pack = shop.kg.pack("review", budget=budget)
    assert size_of(pack) <= budget * 4
    assert pack.left_out and not all(part.complete for part in pack.parts)
    assert shop.write({f"gen/{'n' * 80}9.py": body + "# more\n"}).kg.pack_status(pack.handle).stale


def test_bad_requests_name_their_cause(shop):
    for arguments, error, cause in [
        (("review",), NotFound, "Nothing has changed"),
        (("resolve_conflict",), NotFound, "No conflict marker"),
        (("pull_request", "discount"), BadInput, "no target"),
        (("sing",), BadInput, "action"),
    ]:
        with pytest.raises(error, match=cause):
            shop.kg.pack(*arguments)
    with pytest.raises(BadInput, match="not the handle"):
        shop.kg.pack_status(shop.kg.ask("who calls discount", trace=True).trace.replay)


def test_the_six_prompts_embed_a_pack_that_can_be_checked(shop):
    first = shop.git("rev-parse", "HEAD")
    in_conflict(shop)
    asked = {
        "explain": ({"target": "Cart.total", "base": ""}, "return discount(1, self.coupon)"),
        "review": ({}, "+<<<<<<< HEAD"),
        "tests": ({"target": "checkout"}, "def test_checkout"),
        "commit_message": ({}, "for their style"),
        "pull_request": ({"base": first}, shop.git("rev-parse", "HEAD")[:10]),
        "resolve_conflict": ({}, "RATE = 4\n3\t=======\n4\tRATE = 3"),
    }

    async def conversation(client):
        assert [each.name for each in (await client.list_prompts()).prompts] == list(asked)
        for name, (arguments, expected) in asked.items():
            [message] = (await client.get_prompt(name, arguments)).messages
            assert expected in message.content.text
            handle = message.content.text.partition("for pack_status: ")[2].split()[0]
            assert "is current" in await text(client, "pack_status", handle=handle)
        shop.replace("shop/prices.py", "RATE = 4", "RATE = 5")
        assert "conflict: shop/prices.py" in await text(client, "pack_status", handle=handle)
        for name, arguments in [("sing", {}), ("explain", {"at": "x"}), ("explain", {"target": "nothing"})]:
            with pytest.raises(MCPError):
                await client.get_prompt(name, arguments)

    talk(shop, conversation)


def test_only_a_line_feed_ends_a_line_of_a_diff(project):
    project.write({"a.py": 'A = "\u2028"\n\f\nB = 1\n'}).commit()
    project.replace("a.py", "B = 1", "B = 2")
    [diff] = [part.text for part in project.kg.pack("review").parts if part.kind == "diff"]
    assert "@@ -1,3 +1,3 @@" in diff
    assert project.kg.review().files.items[0].lines == 3
