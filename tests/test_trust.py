"""Approvals, and the runner behind them, with real processes."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace
from support import wait_until
from test_mcp import talk, text

import kg
from kg import Workspace
from kg.actions.trust import NeedsApproval
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Cancelled, Refused
from kg.repo.runner import Command, run, start

MARK = Command(
    sys.executable, ("-c", "open('ran', 'w')"), configuration=("tool.cfg",), purpose="leave a mark"
)
# It starts a child, and a daemon that leaves its session and its parent, and each writes down its id.
FAMILY = """
import os, time
if os.fork() == 0 and os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
with open("pids", "a") as file:
    print(os.getpid(), file=file)
time.sleep(60)
"""
AGENT = Caller("agent", is_operator=False)


def script(code, *arguments, **more):
    return Command(sys.executable, ("-c", code, *arguments), **more)


def permit(project, command):
    with Workspace.open(project.root, allow_risky_exec=True) as workspace:
        return workspace._permit([command])[0]


def ask(project, command):
    with pytest.raises(NeedsApproval) as refusal:
        project.kg._permit([command])
    return refusal.value.ids


def family(project):
    pids = project.root / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 3)
    return list(map(int, pids.read_text().split()))


def are_gone(pids):
    return not any(map(psutil.pid_exists, pids))


def test_a_request_is_exact_and_the_retry_goes_through_once_a_person_approves(folder):
    [id] = ask(folder.write({"tool.cfg": "a"}), MARK)
    assert ask(folder, MARK) == [id]
    listed = folder.run("trust").stdout
    assert all(
        word in listed for word in (id, sys.executable, "open(", str(folder.root), "tool.cfg (ca978112)")
    )
    assert folder.run("trust", "approve", id).returncode == 0
    assert not (folder.root / "ran").exists()
    assert run(*folder.kg._permit([MARK])).status == 0
    assert (folder.root / "ran").exists()
    folder.kg.trust_revoke([id])
    assert ask(folder, MARK) == [id]


def test_any_change_needs_a_new_approval(folder):
    folder.write({"sub/x": "", "tool": "#!/bin/sh\n"})
    (folder.root / "tool").chmod(0o755)
    own = Command("./tool")
    folder.kg.trust_approve(ask(folder, MARK) + ask(folder, own))
    for change in [
        {"program": "true"},
        {"arguments": (*MARK.arguments, "")},
        {"folder": "sub"},
        {"environment": {"A": "1"}},
        {"selection": ()},
    ]:
        ask(folder, replace(MARK, **change))
    permits = folder.kg._permit([MARK, own])
    folder.write({"tool.cfg": "", "tool": "#!/bin/sh\necho\n"})
    for each in permits:
        ask(folder, each.command)
        with pytest.raises(Refused, match="changed after"):
            run(each)


def test_one_approval_covers_any_tests_and_no_option(folder):
    folder.kg.trust_approve(ask(folder, replace(MARK, selection=())))
    assert folder.kg._permit([replace(MARK, selection=("tests/a.py::test_b",))])
    for word in ("--rootdir=x", "@options", "../other.py::test"):
        with pytest.raises(Refused, match=r"option|leads out"):
            folder.kg._permit([replace(MARK, selection=(word,))])


def test_the_flag_lasts_one_process_and_yields_to_a_denial(folder):
    assert permit(folder, MARK)
    assert folder.kg.trust().requests.total == 0
    folder.kg.trust_deny(ask(folder, MARK))
    with pytest.raises(Refused, match="denied"):
        permit(folder, MARK)


def test_a_one_shot_approval_is_exact_and_used_once_even_in_a_race(folder):
    def delete(sha256="1"):
        with Workspace.open(folder.root, allow_risky_exec=True) as workspace:
            try:
                workspace._permit_once("delete a file", {"path": "a.py", "sha256": sha256})
            except NeedsApproval as refusal:
                return refusal.ids
        return None

    ids, results = delete(), []
    folder.kg.trust_approve(ids)
    assert delete("2") not in (None, ids)
    threads = [threading.Thread(target=lambda: results.append(delete())) for _ in range(4)]
    for act in (threading.Thread.start, threading.Thread.join):
        list(map(act, threads))
    assert sorted(results, key=bool) == [None, ids, ids, ids]


def test_no_client_can_approve(folder):
    ids = ask(folder, MARK)

    async def conversation(client):
        assert ids[0] in await text(client, "more_tools", name="authorization_status")
        assert (await client.call_tool("trust_approve", {"ids": ids})).is_error
        assert (
            await client.call_tool("more_tools", {"name": "trust_approve", "arguments": {"ids": ids}})
        ).is_error

    talk(folder, conversation, "--allow-write")
    with called_by(AGENT), pytest.raises(Refused, match="Only a person"):
        folder.kg.trust_approve(ids)
    assert ask(folder, MARK) == ids


def test_approvals_that_lie_in_the_repository_do_not_count(folder, monkeypatch):
    monkeypatch.setenv("KG_HOME", str(folder.root / "state"))
    with pytest.raises(Refused, match="KG_HOME"):
        folder.kg._permit([MARK])
    assert permit(folder, MARK)


def test_a_request_shows_odd_text_as_it_is_and_needs_its_whole_id(folder):
    [id] = ask(folder, script("\x1b[2J\nin: /safe \u202e", purpose="x\nruns: true"))
    assert all(line.isascii() and line.isprintable() for line in folder.kg.trust().requests.items[0].covers)
    assert "\nruns: true" not in folder.kg.trust().text().replace("\n  ", "\n")
    with pytest.raises(BadInput, match="16 characters"):
        folder.kg.trust_approve([id[:4]])


def test_there_is_no_shell_and_no_secret_in_the_environment(folder, monkeypatch):
    given = {"KG_TOKEN": "t", "AWS_SECRET_ACCESS_KEY": "s", "DATABASE_URL": "d", "LUA_PATH": "lib/?.lua"}
    for name, value in (given | {"PIP_INDEX_URL": "https://me:pw@mirror.invalid/simple?key=1"}).items():
        monkeypatch.setenv(name, value)
    words = ["$HOME", "a; b", "*", "`id`"]
    code = "import json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ), sys.stdin.read()]))"
    arguments, environment, typed = json.loads(run(permit(folder, script(code, *words))).output)
    assert (arguments, typed) == (words, "")
    assert {name: environment[name] for name in given if name in environment} == {"LUA_PATH": "lib/?.lua"}
    assert environment["PIP_INDEX_URL"] == "https://mirror.invalid/simple"


def test_a_program_in_the_repository_is_never_found_by_name(project, monkeypatch):
    project.write({"a.py": ""}).commit()
    for name in ("git", "bin/git", "bin/only-here"):
        project.write({name: "#!/bin/sh\n: > ran\n"})
        (project.root / name).chmod(0o755)
    monkeypatch.setenv("PATH", f".:{project.root}/bin:{os.environ['PATH']}")
    assert run(*project.kg._permit([Command("only-here")])).unavailable
    assert project.run("diff").returncode == 0
    assert not (project.root / "ran").exists()


def test_output_is_bounded_and_keeps_its_start_and_end(folder):
    outcome = run(permit(folder, script("print('first', 'x' * 5_000_000, 'last'); exit(3)")), max_bytes=1000)
    assert (outcome.status, outcome.truncated, len(outcome.output) < 1100) == (3, True, True)
    assert (outcome.output[:5], outcome.output[-5:]) == ("first", "last\n")
    slow = run(permit(folder, script("import time; time.sleep(60)")), timeout=0.2)
    assert (slow.status, slow.timed_out, slow.seconds < 30) == (None, True, True)


def test_cancelling_ends_all_that_a_program_started(folder):
    cancelled = threading.Event()
    threading.Thread(target=lambda: (family(folder), cancelled.set())).start()
    with called_by(Caller(cancelled=cancelled)), pytest.raises(Cancelled):
        run(permit(folder, script(FAMILY)))
    assert are_gone(family(folder))


def test_a_child_outlives_the_thread_that_started_it_until_it_is_stopped(folder):
    made, allowed = [], permit(folder, script(FAMILY))
    thread = threading.Thread(target=lambda: made.append(start(allowed)))
    thread.start()
    thread.join()
    with made[0] as child, child.stdout:
        pids = family(folder)
        assert child.wait(0.3) is None
    assert are_gone(pids)


def test_children_die_with_a_killed_parent(folder):
    code = (
        "import sys, kg; from kg.repo.runner import Command, run\n"
        "run(*kg.Workspace.open(allow_risky_exec=True)._permit([Command(sys.executable, ('-c', sys.argv[1]))]))"
    )
    with subprocess.Popen([sys.executable, "-c", code, FAMILY], cwd=folder.root) as parent:
        pids = family(folder)
        parent.kill()
    wait_until(lambda: are_gone(pids))


def test_one_runner_and_one_maker_of_permits():
    """Besides what it permits, kg starts only git's plumbing, its own workers and the browser."""
    package = Path(kg.__file__).parent
    sources = {path.relative_to(package).as_posix(): path.read_text() for path in package.rglob("*.py")}
    starts = re.compile(
        r"Popen\(|subprocess\.(run|call|check_\w+|get\w+)\(|from subprocess|(import|from) multiprocessing|ProcessPool"
        r"|\bos\.(system|popen|fork|posix_spawn|exec|spawn)\w*\(|create_subprocess_|(open|run)_process\(|\.start_io\(|\n *import webbrowser"
    )
    starters = {name for name, source in sources.items() if starts.search(source)}
    makers = {name for name, source in sources.items() if "Permit(" in source}
    assert makers == {"repo/runner.py", "actions/trust.py"}
    assert starters == {"repo/processes.py", "repo/guardian.py"}
    callers = {name for name, source in sources.items() if re.search(r"(?<![\w.])spawn\(", source)}
    assert callers == {"repo/processes.py", "repo/runner.py", "repo/git.py"}
