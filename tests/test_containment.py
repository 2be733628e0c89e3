"""What no request may reach, what survives a crash, and who wins a race."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import KG
from test_changes import MODEL, disk, edit, several, sha, shop  # noqa: F401  fixtures

from kg import Workspace
from kg.actions.changes.draft import Draft
from kg.actions.changes.text import EditedText
from kg.model.caller import called_by
from kg.model.edits import Edit
from kg.model.errors import BadInput, KgError, Refused, StaleBase
from kg.model.secrets import REDACTED, redact

CANARY = "canary-text"
SECRET = "hunter2-x9Q"
quick = settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


@pytest.fixture
def maze(project, monkeypatch):
    """A repository with every way out. Each file that must stay shut holds the canary."""
    root, outside = project.root, project.root.parent / "outside"
    monkeypatch.setenv("KG_HOME", str(root / "state"))
    (outside / "inner").mkdir(parents=True)
    shut = [
        "hidden/a.txt",
        "key.pem",
        "ignored/a.txt",
        "nested/a.txt",
        ".git/a.txt",
        "state/repositories/a.txt",
    ]
    project.write(
        dict.fromkeys([*shut, "../outside/a.txt", "../outside/linked.txt", "node_modules/a.txt"], CANARY)
    )
    project.write(
        {"src/a.txt": "open", "a.txt": "open", ".aiignore": "hidden/\n*.pem\n", ".gitignore": "ignored/\n"}
    )
    project.git("init", "-q", "nested")
    for name, target in {
        "out": outside,
        "out.txt": outside / "a.txt",
        "dangling": outside / "new.txt",
        "togit": ".git",
        "tohidden": "hidden",
        "src/up": "../..",
    }.items():
        (root / name).symlink_to(target)
    os.link(outside / "linked.txt", root / "hard.txt")
    project.kg.index()
    return project


NAMES = """. .. src up out outside out.txt dangling togit tohidden hidden ignored nested .git .GIT .git. state
repositories node_modules hard.txt key.pem a.txt new.txt new .aiignore ~ \\ ..\\outside""".split()
paths = st.builds(
    lambda start, parts: start + "/".join(parts),
    st.sampled_from(["", "", "", "", "./", "ROOT/", "ROOT/../outside/"]),
    st.lists(st.sampled_from([*NAMES, "", "\0", ".g\u200cit"]), min_size=1, max_size=4),
)


def test_no_path_reads_or_writes_what_is_shut(maze):
    def shut():
        state = disk(maze.root.parent / "outside") | {
            path: each
            for path, each in disk(maze.root).items()
            if each[0] == CANARY.encode() or path == ".aiignore"
        }
        names = [
            sorted(os.listdir(maze.root / each)) for each in ("hidden", "ignored", "nested", ".git", "..")
        ]
        return state, names, (maze.root / ".git/a.txt").read_text()

    before, kg, done = shut(), maze.kg, []

    def check(path):
        path = path.replace("ROOT", str(maze.root))
        known = "0" * 64
        with suppress(OSError, ValueError):
            known = sha(maze, path)
        for name, arguments in [
            ("file_read", {"path": path}),
            ("file_info", {"paths": [path]}),
            ("changes_propose", {"files": [{"path": path, "delete": True}]}),
            ("file_write", {"path": path, "sha256": known, "content": "changed"}),
            ("file_create", {"path": path, "content": "new"}),
            ("folder_create", {"path": path}),
            ("file_move", {"path": path, "to": "taken.txt"}),
            ("file_move", {"path": "a.txt", "to": path}),
        ]:
            with called_by(MODEL), suppress(KgError):
                reply = kg.perform(name, arguments)
                assert CANARY not in reply.text()
                assert shut() == before
                if name == "changes_propose":
                    kg.changes_reject(reply.change_set.id)
                elif hasattr(reply, "observation"):
                    done.append(kg.changes_undo(reply.change_set.id))
        assert shut() == before

    for path in ["out/a.txt", "out.txt", "hard.txt", "togit/a.txt", "tohidden/a.txt", "src/up/outside/a.txt"]:
        check(path)
    settings(quick, max_examples=30)(given(paths)(check))()
    assert done


@pytest.mark.parametrize("who", ["person", "model"])
def test_only_plain_paths_inside_are_opened(maze, who):
    """The same property on many more paths, without the graph."""
    with called_by(MODEL._replace(is_model=who == "model")):
        access = maze.kg._access()[0]
    shut = [".git", "nested", "state/repositories", *["hidden", "ignored", "key.pem"] * (who == "model")]

    @settings(quick, max_examples=600)
    @given(paths)
    def check(path):
        with suppress(KgError):
            path, entry = Draft(access).present(path.replace("ROOT", str(maze.root)))
            assert os.path.realpath(maze.root / path) == str(maze.root / path)
            assert not (entry and entry.data and (maze.root / path).stat().st_nlink > 1)
            assert not any(path.startswith(each + "/") for each in shut)

    check()


def test_a_link_that_comes_after_the_preview_is_not_followed(maze):
    id = maze.kg.changes_propose([{"path": "src/new.txt", "content": "x"}]).change_set.id
    (maze.root / "src").rename(maze.root / "old")
    (maze.root / "src").symlink_to("../outside")
    with pytest.raises(Refused, match="symbolic link"):
        maze.kg.changes_apply(id)
    assert not (maze.root.parent / "outside/new.txt").exists()


def test_a_persons_set_neither_shows_nor_opens_an_ignored_file_to_a_model(maze):
    id = maze.kg.changes_propose([edit(maze, "hidden/a.txt", "text", "words")]).change_set.id
    with called_by(MODEL):
        assert "canary" not in maze.kg.perform("changes_show", {"id": id}).text()
        with pytest.raises(Refused, match="aiignore"):
            maze.kg.changes_apply(id)


def test_a_model_cannot_make_git_hide_a_personal_aiignore(project):
    project.write({"a/secret.py": "", ".gitignore": "*.log\n"}).commit()
    project.write({"a/.aiignore": "*\n"})
    with called_by(MODEL), pytest.raises(Refused, match="Only a person"):
        project.kg.file_edit(**edit(project, ".gitignore", "*.log", "a/"))


SETTINGS = f'''class A:
    password = "{SECRET}"
class B:
    password = "other-9-Zq"
DB_PASSWORD = (
    "third-7-Kp"
)
DEBUG = 1
'''


def as_model(text, *edits):
    edited = EditedText("a.py", text.encode(), screened=True)
    edited.edit([Edit(*each) for each in edits])
    return edited.data.decode()


def test_edits_around_a_secret_keep_it(folder):
    seen = redact(SETTINGS)
    assert seen.count(REDACTED) == 3
    assert as_model(SETTINGS, (seen, seen.replace("DEBUG = 1", "DEBUG = 0"))) == SETTINGS.replace(
        "G = 1", "G = 0"
    )
    assert as_model(SETTINGS, (seen, seen.split("\n", 2)[2])) == SETTINGS.split("\n", 2)[2]
    assert (
        as_model(SETTINGS, (f'A:\n    password = "{REDACTED}"', "A:\n    password = env()")).count("-9-") == 1
    )
    folder.write({"a.py": SETTINGS})
    with called_by(MODEL):
        as_read = {"sha256": folder.kg.file_read("a.py").files[0].sha256}
        reply = folder.kg.perform(
            "changes_propose", {"files": [edit(folder, "a.py", "DEBUG = 1", "DEBUG = 0") | as_read]}
        )
        assert "third" not in reply.text()
        copy = {"path": "b.py", "content": seen}
        with pytest.raises(Refused, match="copied"):
            folder.kg.files_edit([copy, edit(folder, "a.py", seen, "") | as_read])


@pytest.mark.parametrize(
    "change",
    [
        ("A:\n    password", "A:\n    shown"),
        ("DB_PASSWORD", "DB_TOKEN"),
        ("DB_PASSWORD = (\n", "DB_PASSWORD = (\n    0,\n"),
        (f'"{REDACTED}"\nclass B', f'"{REDACTED}x"\nclass B'),
        ("DEBUG = 1", f'COPY = "{REDACTED}"'),
        (redact(SETTINGS), redact(SETTINGS).replace("class A", "class C").replace("DEBUG", "LOUD")),
    ],
)
def test_a_secret_is_not_uncovered_or_overwritten(change):
    with pytest.raises(Refused, match="holds a secret"):
        as_model(SETTINGS, change)


fragments = st.sampled_from(
    [SECRET, SECRET[:4], "hun", REDACTED, "[RED", '"', "\n", "password", " = ", "class", "x", ""]
)


@settings(quick, max_examples=400)
@given(
    st.lists(
        st.tuples(*[st.lists(fragments, max_size=4).map("".join)] * 2, st.booleans()), min_size=1, max_size=2
    )
)
def test_no_edit_tells_one_secret_from_another(edits):
    def outcome(text):
        try:
            written = as_model(text, *edits)
        except KgError as error:
            return str(error)
        assert "third-7" not in redact(written)
        return redact(written)

    assert outcome(SETTINGS) == outcome(SETTINGS.replace(SECRET, "a-9-longer-Guess"))


@settings(quick, max_examples=300)
@given(
    *[st.text("ab\n😀", max_size=size) for size in (20, 3, 4)], st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_an_edit_is_a_plain_replacement_whatever_the_line_ends(text, old, new, end, every):
    text += "\nlast\n"
    edited = EditedText("a", text.replace("\n", end).encode(), screened=False)
    try:
        edited.edit([Edit(old, new, every)])
    except BadInput:
        assert not old or old not in text or text.find(old) != text.rfind(old)
    else:
        assert edited.data.decode() == text.replace(old, new).replace("\n", end)


# It dies at its nth step on the disk, or just after the set is recorded.
DYING = """
import os, signal, sys
from kg import Workspace
from kg.actions.changes.ledger import Ledger
kg, steps = Workspace.open(), [int(sys.argv[2])]
def dying(act):
    def step(*given, **named):
        steps[0] -= "dir_fd" in named or "src_dir_fd" in named or "journal" in str(given[0])
        if steps[0] < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return act(*given, **named)
    return step
os.replace, os.unlink, os.mkdir = map(dying, (os.replace, os.unlink, os.mkdir))
ledger = kg._ledger()
changes = ledger.named(sys.argv[1])
ledger.apply(changes, changes.files)
"""


def test_a_kill_at_any_step_leaves_all_or_nothing(shop, several):  # noqa: F811
    before, id = disk(shop.root), shop.kg.changes_propose(several).change_set.id
    shop.kg.changes_apply(id)
    after, halves, states = disk(shop.root), 0, []
    shop.kg.changes_undo(id)
    while (
        ended := subprocess.run([sys.executable, "-P", "-c", DYING, id, str(len(states))], cwd=shop.root)
    ).returncode:
        assert ended.returncode == -signal.SIGKILL
        halves += disk(shop.root) not in (before, after)
        states.append(shop.kg.changes().sets.items[0].state)  # any question recovers
        assert disk(shop.root) == (after if states[-1] == "applied" else before)
        if states[-1] == "applied":
            shop.kg.changes_undo(id)
    assert (halves >= 6, states[-1], disk(shop.root)) == (True, "applied", after)


def test_recovery_keeps_what_a_person_wrote_since(shop, several):  # noqa: F811
    id = shop.kg.changes_propose(several).change_set.id
    subprocess.run([sys.executable, "-P", "-c", DYING, id, "7"], cwd=shop.root)
    shop.replace("shop/prices.py", "= 3", "= 4")
    with Workspace.open(shop.root, writable=False) as reader:
        reader.status()
    assert (shop.root / "new").exists()
    assert shop.run("status").returncode == 0
    assert shop.git("-c", "core.fileMode=false", "status", "--short") == "M shop/prices.py"
    assert "= 4" in (shop.root / "shop/prices.py").read_text()


def test_a_failure_halfway_takes_back_what_was_written(shop, several, monkeypatch):  # noqa: F811
    before, replace = disk(shop.root), os.replace

    def full(source, target, **folders):
        if target == "web.py":
            raise OSError(28, "No space left on device")
        replace(source, target, **folders)

    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(KgError, match=r"site/web\.py: No space"):
        shop.kg.files_edit(several)
    assert disk(shop.root) == before


@pytest.mark.parametrize("homes", ["one", "two"])
def test_of_two_racing_writers_one_wins(folder, homes):
    folder.write({"a.txt": "start\n"})
    for turn in range(2):
        known, old = sha(folder, "a.txt"), (folder.root / "a.txt").read_text()
        writers = [
            subprocess.Popen(
                [
                    *KG,
                    "file",
                    "edit",
                    "a.txt",
                    known,
                    json.dumps({"old": old, "new": f"{n} {turn}\n"}),
                    "--json",
                ],
                cwd=folder.root,
                stdout=subprocess.PIPE,
                env=os.environ | ({"KG_HOME": f"{os.environ['KG_HOME']}{n}"} if homes == "two" else {}),
            )
            for n in range(2)
        ]
        codes = [json.loads(each.communicate()[0]).get("error", {}).get("code", "won") for each in writers]
        assert sorted(codes) == ["stale_base", "won"]
        assert (folder.root / "a.txt").read_text() == f"{codes.index('won')} {turn}\n"


def test_writers_that_all_passed_the_first_check_still_take_turns(folder):
    folder.write({"a.txt": "start\n"})
    workspaces = [Workspace.open(folder.root) for _ in range(6)]
    ids = [
        folder.kg.changes_propose([edit(folder, "a.txt", "start", str(n))]).change_set.id for n in range(6)
    ]

    def apply(workspace, id):
        with workspace, suppress(StaleBase):
            ledger = workspace._ledger()
            return ledger.apply(changes := ledger.named(id), changes.files)

    with ThreadPoolExecutor(6) as threads:
        won = [n for n, done in enumerate(threads.map(apply, workspaces, ids)) if done]
    assert [(folder.root / "a.txt").read_text()] == [f"{n}\n" for n in won]


def test_a_guess_at_an_ignored_line_is_not_confirmed(maze):
    guess = f"key.pem:1\n{CANARY}\n"
    with called_by(MODEL):
        preview = maze.kg.perform("changes_propose", {"files": [{"path": "guess.txt", "content": guess}]})
        maze.kg.changes_apply(preview.change_set.id)
        reading = {"tool": "read_file", "arguments": {"path": "guess.txt"}}
        replies = [
            maze.kg.perform("file_read", reading["arguments"]),
            maze.kg.perform("parallel", {"calls": [reading]}),
        ]
    assert all(CANARY in each.text() for each in (preview, *replies))
