"""What an edit reports, the primitives around it, and who is offered them."""

import base64
import json
import struct
import sys
import wave
import zlib

import pytest
from servers import served
from test_changes import MODEL, disk, edit, sha, shop  # noqa: F401  a fixture
from test_mcp import talk, text

from kg import Workspace
from kg.actions.changes.commands import refuse_unless_allowed
from kg.actions.trust import NeedsApproval
from kg.api.graphql.schema import schema
from kg.api.mcp import tools
from kg.model.caller import MEDIA_CAPABILITY, called_by
from kg.model.errors import KgError, Refused
from kg.model.operation import Offer
from kg.model.secrets import REDACTED, redact_literal_types

LIBRARY = """
    --- lib.py
    class Box:
        def __init__(self, size): ...
        @staticmethod
        def make(a, b): ...
        def put(self, a, b=1):
            return a
    def plain(a, b): ...
    --- facade.py
    from lib import (
        Box,
        plain,
    )
    --- app.py
    from facade import Box, plain
    def use(rest):
        box = Box(1)
        box.put(1, b=2)
        Box.put(box, 1)
        box.make(1, 2)
        plain(1, 2)
        plain(*rest)
"""


@pytest.mark.parametrize(
    ("path", "old", "new", "broken", "to_check"),
    [
        ("lib.py", "return a", "return b", [], []),
        ("lib.py", "self, size)", "self, size, more)", ["app.py:3"], []),
        ("lib.py", "self, size)", "self, size, more=1)", [], []),
        ("lib.py", "a, b=1", "a, c=1", ["app.py:4"], []),
        ("lib.py", "make(a, b)", "make(a)", ["app.py:6"], []),
        ("lib.py", "plain(a, b)", "plain(b, a)", [], ["app.py:7", "app.py:8"]),
        ("lib.py", "plain(a, b)", "plain(a, *, b)", ["app.py:7"], ["app.py:8"]),
        ("lib.py", "def plain(a, b): ...", "", ["app.py:7", "facade.py:3"], []),
        ("facade.py", "    plain,\n", "", [], ["app.py:7"]),
        ("app.py", "    box.make(1, 2)\n", "", [], []),
    ],
)
def test_broken_uses_are_told_from_those_to_check(folder, path, old, new, broken, to_check):
    effects = folder.write(LIBRARY).kg.changes_propose([edit(folder, path, old, new)]).effects
    found = [
        [f"{each.path}:{each.line}" for each in page.items] for page in (effects.broken, effects.to_check)
    ]
    assert found == [broken, to_check]


def test_a_complete_rename_or_move_breaks_nothing(folder):
    folder.write(LIBRARY)
    renames = [
        {"path": path, "sha256": sha(folder, path), "edits": [{"old": "plain", "new": "simple", "all": True}]}
        for path in ("lib.py", "facade.py", "app.py")
    ]
    move = [{"path": "lib.py", "move_to": "core.py"}, edit(folder, "facade.py", "from lib", "from core")]
    for files in (renames, move):
        effects = folder.kg.changes_propose(files).effects
        assert (effects.broken.items, effects.to_check.items) == ([], [])
    assert folder.kg.changes_propose(move[:1]).effects.broken.items[0].path in ("app.py", "facade.py")


def test_python_gets_one_observation_from_ruff_with_no_approval(folder):
    folder.write({"a.py": "import os\nprint(old)\n", "b.py": "x = 1\n", "ruff.toml": "not toml"})
    reply = folder.kg.files_edit(
        [edit(folder, "a.py", "import os\n", "\n\n"), edit(folder, "b.py", "1", "'😀' + y")]
    )
    seen = reply.observation
    assert [(each.path, each.column, each.code) for each in seen.introduced.items] == [("b.py", 11, "F821")]
    assert [(each.path, each.code) for each in seen.resolved.items] == [("a.py", "F401")]
    assert [each.path for each in folder.kg.problems().problems.items] == ["a.py", "b.py"]
    clean = folder.kg.file_move("a.py", "c.py")
    assert (clean.observation.resolved.total, "do not replace tests" in clean.text()) == (0, True)
    assert (folder.kg.trust().requests.total, sorted(disk(folder.root))) == (0, ["b.py", "c.py", "ruff.toml"])


def test_any_language_gets_its_syntax_checked(folder):
    reply = folder.write({"a.go": "package a\nfunc A() {}\n"}).kg.file_edit(**edit(folder, "a.go", "{}", "{"))
    assert [each.source for each in reply.observation.introduced.items] == ["parser"]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("def make(a):\n    return a", ["    @staticmethod", "    def make(a):", "        return a"]),
        ("    @classmethod\n    def make(cls): ...\n", ["    @classmethod", "    def make(cls): ..."]),
        ("", []),
    ],
)
def test_a_symbol_is_replaced_in_its_place(folder, source, lines):
    old = (folder.write(LIBRARY).root / "lib.py").read_text().split("\n")
    folder.write({"lib.py": "\r\n".join(old)}).kg.symbol_replace("Box.make", sha(folder, "lib.py"), source)
    assert (folder.root / "lib.py").read_bytes().decode().split("\r\n") == [*old[:2], *lines, *old[4:]]


def test_a_symbol_that_shares_its_line_is_not_replaced(folder):
    folder.write({"a.js": "function a() {} function b() {}\nclass C {\n  m() {} }\n"})
    for symbol in ("a", "C.m"):
        with pytest.raises(Refused, match="shares a line"):
            folder.kg.symbol_replace(symbol, sha(folder, "a.js"), "function a() { return 1 }")


def test_a_folder_is_moved_and_moved_back(shop):  # noqa: F811
    before, reply = disk(shop.root), shop.kg.file_move("shop", "src/store")
    assert ((shop.root / "shop").exists(), (shop.root / "src/store/cart.py").exists()) == (False, True)
    shop.kg.changes_undo(reply.change_set.id)
    assert disk(shop.root) == before


def test_each_deletion_needs_its_own_approval(folder):
    folder.write({"a.txt": "one", "b.txt": "two"})
    kg = folder.kg = Workspace.open(folder.root, allow_risky_exec=True)
    kg.folder_create("empty")

    def refused(act):
        with called_by(MODEL), pytest.raises(NeedsApproval) as raised:
            act()
        return raised.value.ids

    for path in ("a.txt", "empty"):
        kg.trust_approve(refused(lambda path=path: kg.file_delete(path)))
        with called_by(MODEL):
            kg.changes_undo(kg.file_delete(path).change_set.id)
        refused(lambda path=path: kg.file_delete(path))
    kg.trust_approve(refused(lambda: kg.file_delete("a.txt")))
    folder.write({"a.txt": "other"})
    refused(lambda: kg.file_delete("a.txt"))
    refused(lambda: kg.files_edit([{"path": "b.txt", "delete": True}]))
    id = kg.changes_propose([{"path": "b.txt", "delete": True}]).change_set.id
    refused(lambda: kg.changes_apply(id))
    kg.changes_accept(id)
    with called_by(MODEL):
        kg.changes_apply(id)
    assert sorted(disk(folder.root)) == ["a.txt", "empty"]


@pytest.mark.parametrize("again", [{"path": "b.txt", "content": "x"}, {"path": "a.txt", "move_to": "b.txt"}])
def test_a_deletion_does_not_pass_for_an_edit(folder, again):
    folder.write({"a.txt": "one", "b.txt": "two"})
    with called_by(MODEL), pytest.raises(KgError, match="deleted and made again"):
        folder.kg.files_edit([{"path": "b.txt", "delete": True}, again])


def test_a_model_needs_approval_to_make_git_ignore_less(project):
    project.write({".gitignore": "*.log\n", "a/.env": "A=b", "a/b.txt": ""}).commit()
    kg = project.kg
    with called_by(MODEL):
        added = kg.file_edit(**edit(project, ".gitignore", "*.log", "# mine\n.env\n*.log"))
    for act in (
        lambda: kg.changes_undo(added.change_set.id),
        lambda: kg.file_create("a/.gitignore", "!.env"),
        lambda: kg.file_move(".gitignore", "old"),
        lambda: kg.file_edit(**edit(project, ".gitignore", ".env\n", "")),
    ):
        with called_by(MODEL), pytest.raises(NeedsApproval) as raised:
            act()
    kg.trust_approve(raised.value.ids)
    with called_by(MODEL):
        act()
        assert "A=b" in kg.file_read("a/.env").text()


def test_a_checker_does_not_spell_out_a_secret(folder):
    folder.write({"a.env": "DB_PASSWORD=hunter2-x9Qzz\nB=other\n"})
    with called_by(MODEL):
        said = folder.kg.file_move("a.env", "a.py").text() + folder.kg.problems().text()
    assert ("other" in said, "hunter2" in said, "x9Qzz" in said) == (True, False, False)


@pytest.mark.parametrize(
    "message",
    ["""Type "Literal['{}']" is no "list[int]\"""", """Type '"{}"' is no 'number'.""", 'const a: "{}"\n'],
)
def test_a_literal_type_does_not_give_a_secret(message):
    assert redact_literal_types(message.format("hunter2-x9Q")) == message.format(REDACTED)
    assert redact_literal_types(plain := message.format("read-only")) == plain


def test_a_symbol_is_replaced_where_lines_end_in_cr(folder):
    (folder.root / "a.py").write_bytes(b"def f():\r    return 1\rdef g(): ...\r")
    folder.kg.symbol_replace("f", sha(folder, "a.py"), "def f():\n    return 2")
    assert (folder.root / "a.py").read_bytes() == b"def f():\r    return 2\rdef g(): ...\r"


def test_a_moved_folder_keeps_its_mode(folder):
    (folder.write({"own/in/a.txt": ""}).root / "own").chmod(0o700)
    moved = folder.kg.file_move("own", "lib/mine")
    assert (folder.root / "lib/mine").stat().st_mode & 0o777 == 0o700
    folder.kg.changes_undo(moved.change_set.id)
    assert (folder.root / "own").stat().st_mode & 0o777 == 0o700


def test_a_command_runs_with_no_shell_once_it_is_approved(folder):
    command = [sys.executable, "-c", "import sys; print(sys.argv[1]); sys.exit(3)", "$HOME; *"]
    with pytest.raises(NeedsApproval) as raised:
        folder.kg.run(command)
    folder.kg.trust_approve(raised.value.ids)
    done = folder.kg.run(command)
    assert (done.status, done.output) == (3, "$HOME; *\n")
    with pytest.raises(Refused, match="out of the repository"):
        folder.kg.run(command, cwd="..")


@pytest.mark.parametrize(
    "command",
    """git push -f|git push --force-with-lease=a o b|git push --forc|git push -uf o|git push o +main|git push o :b
    |git push --mirror|git push -d o b|git reset --hard|git rebase main|git commit --amend|git commit --amen
    |git clean -fd|git checkout .|git restore a|git branch -D a|git stash drop|git reflog expire|git gc|git add -f a
    |git filter-branch|git update-ref -d a|git -c alias.a=b a|git -C .. status|git myalias|git pull --rebase
    |/usr/bin/git reset|git-reset|env git reset|bash -c true|uv run git push -f|git switch -C a|git tag -f a
    |git branch -m -f a b|git branch -mf a b|git switch -m -C a|git commit -m -m --amend|git tag -fm x a|git pull -p
    |uv run /usr/bin/git reset|find . -exec git clean|git ls-remote --upload-pack=sh .""".split("|"),
)
def test_forcing_and_destroying_are_refused_before_any_approval(command):
    with pytest.raises(Refused):
        refuse_unless_allowed(command.split())


@pytest.mark.parametrize(
    "command",
    "git status|git --no-pager log --follow a|git commit -m -f|git commit -amfix|git branch -m a b|git push -u o b|git stash|pytest -f|grep -r git .".split(
        "|"
    ),
)
def test_ordinary_commands_may_be_asked_for(command):
    assert refuse_unless_allowed(command.split()) is None


def test_parallel_calls_are_cut_to_a_small_reply_whatever_their_letters(folder):
    folder.write({"faces.txt": "😀" * 1000})
    with Workspace.open(folder.root, max_reply_bytes=10_000) as kg:
        results = kg.parallel([{"tool": "read_file", "arguments": {"path": "faces.txt"}}] * 10).results
    assert all("😀\n… cut" in each.text and len(each.text.encode()) < 400 for each in results)


def test_parallel_calls_keep_their_order_where_they_conflict(shop):  # noqa: F811
    calls = [
        ("read_file", {"path": "shop/prices.py"}),
        ("apply_edits", edit(shop, "shop/prices.py", "= 2", "= 3")),
        ("apply_edits", edit(shop, "./shop/prices.py", "def discount", "def rebate")),
        ("read_file", {"path": "shop/prices.py"}),
        ("apply_edits", edit(shop, "shop/web.py", "absent", "x")),
        ("move_path", {"path": "shop/web.py", "to": "web.py"}),
        ("create_file", {"path": "notes.txt", "content": "x"}),
        ("find_symbol", {"text": "rebate"}),
    ]
    results = shop.kg.parallel([{"tool": tool, "arguments": given} for tool, given in calls]).results
    assert [each.state for each in results] == [*["done"] * 4, "failed", "skipped", "done", "done"]
    assert ("RATE = 2" in results[0].text, "RATE = 3" in results[3].text, "::rebate" in results[7].text) == (
        True,
    ) * 3


def test_parallel_calls_are_screened_gated_and_bounded(folder):
    folder.write({"a.py": 'password = "hunter2-x9Q"\n' + "x = '\\x00 long line'\n" * 9000})
    calls = [{"tool": "read_file", "arguments": {"path": "a.py", "limit": 9000}}] * 31
    calls.append({"tool": "create_file", "arguments": {"path": "b.py", "content": ""}})
    with Workspace.open(folder.root, writable=False, max_reply_bytes=60_000) as kg, called_by(MODEL):
        reply = kg.perform("parallel", {"calls": calls})
    assert ("hunter" in reply.text(), len(reply.text()) < 60_000) == (False, True)
    assert "--allow-write" in reply.results[-1].text


def png(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))


def test_media_is_described_by_its_bytes(folder):
    folder.write(
        {
            "a.bin": png(3, 2),
            "text.png": "GIF89a = 1\n",
            "cut.png": png(3, 2)[:18],
            "cut.wav": b"RIFF\0\0\0\0WAVEfmt ",
        }
    )
    with wave.open(str(folder.root / "a.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(24000))
    picture = folder.kg.file_media("a.bin")
    assert (picture.mime_type, picture.width, picture.height, picture.content) == ("image/png", 3, 2, None)
    assert (folder.kg.file_media("a.wav").seconds, folder.kg.file_media("cut.png").width) == (1.5, None)
    assert not folder.kg.file_media("cut.wav").seconds
    for act in (lambda: folder.kg.file_media("text.png"), lambda: folder.kg.file_read("a.bin")):
        with pytest.raises(KgError):
            act()


@pytest.mark.parametrize("declared", [False, True])
def test_media_content_goes_only_to_a_client_that_declares_it(folder, declared):
    from mcp.client.extension import advertise

    async def conversation(client):
        reply = await client.call_tool("read_media", {"path": "a.png", "include_content": True})
        content = [base64.b64decode(each.data) for each in reply.content[1:]]
        assert (reply.is_error, content) == (not declared, [png(3, 2)] * declared)

    talk(
        folder.write({"a.png": png(3, 2)}), conversation, extensions=[advertise(MEDIA_CAPABILITY)] * declared
    )


@pytest.mark.parametrize("flags", [[], ["--allow-write"]])
def test_write_tools_exist_only_where_the_operator_allows_them(shop, flags):  # noqa: F811
    async def conversation(client):
        listed = await client.list_tools()
        assert len(listed.tools) <= 10
        assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) <= 6000
        named = await text(client, "more_tools") + await text(client, "more_tools", find="edit delete run")
        assert ("apply_edits" in [tool.name for tool in listed.tools]) == bool(flags)
        assert {each in named for each in ("apply_edits", "delete_path", "run_command")} == {bool(flags)}
        reply = await client.call_tool("apply_edits", edit(shop, "shop/prices.py", "= 2", "= 3"))
        assert reply.is_error != bool(flags)

    talk(shop, conversation, *flags)
    with served(shop, *flags) as server:
        mutation = 'mutation { fileCreate(path: "a.txt", content: "") { files { items { path } } } }'
        reply = server.graphql(server.operator_token, mutation).json()
    assert ("Cannot query field" in json.dumps(reply)) != bool(flags)
    assert len(shop.git("status", "--short").splitlines()) == 2 * len(flags)


def test_a_store_offers_nothing_that_edits():
    offer = Offer(writable=True, has_checkout=False)
    assert not {"editing", "changes", "refactoring", "files"} & tools.tool_sets(offer).keys()
    assert not {"fileEdit", "changesApply", "designInit", "run"} & schema(offer).mutation_type.fields.keys()


def test_a_person_in_a_subfolder_means_that_folder(project):
    with Workspace.open(project.write({"sub/a.txt": ""}).root / "sub") as kg:
        kg.file_move("a.txt", "b.txt")
        kg.file_create("sub/c.txt", "")
        kg.file_create("../d.txt", "")
        with pytest.raises(Refused, match="outside"):
            kg.file_create("../../e.txt", "")
    assert sorted(disk(project.root)) == ["d.txt", "sub", "sub/b.txt", "sub/c.txt"]
