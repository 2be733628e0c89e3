"""`kg watch`, driven by Textual's pilot on real workspaces, and once as a process on a terminal."""

import asyncio
import functools
import html
import json
import os
import pty
import random
import re
import select
import signal
import subprocess
import sys
import termios
import threading
import time
import urllib.request
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
from planning import client, quickly
from rich.console import Console
from support import KG
from textual import events

from kg import Workspace
from kg.actions.trust import NeedsApproval
from kg.api.session import Session
from kg.api.tui import app as screen
from kg.api.tui import drawing, monitor
from kg.api.tui.observatory import Observatory
from kg.api.tui.requests import Request, Waiting
from kg.model.errors import Refused
from kg.repo.runner import Command

ODD = "[bold red]x[@click=app.quit]\x1b]0;owned\x07\u202e\x9b"


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(screen, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(monitor, "_SHORTEST_PAUSE", 0.03)
    monkeypatch.setattr(monitor, "_PAUSE_PER_LOOK", 0)


def awaited(test):
    return functools.wraps(test)(lambda **given: asyncio.run(test(**given)))


class View:
    def __init__(self, pilot, watching):
        self.pilot, self.app, self.monitor = pilot, pilot.app, watching

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, is_so):
        end = time.monotonic() + 30
        while not is_so():
            assert time.monotonic() < end, self.text()
            await asyncio.sleep(0.02)

    async def shows(self, *texts):
        await self.until(lambda: all(text in self.text() for text in texts))

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.until(lambda: self.app._subject_since <= time.monotonic())


@asynccontextmanager
async def viewing(project, size=(80, 24), **options):
    root = str(project.root)
    watching = monitor.Monitor(lambda: Workspace.open(root, **options))
    app = screen.WatchApp(watching, Observatory(Session(root, options), root))
    async with app.run_test(size=size) as pilot:
        yield View(pilot, watching)


def ask(project, purpose, *arguments):
    with Workspace.open(project.root) as workspace, client(), pytest.raises(NeedsApproval) as refusal:
        workspace._permit([Command(sys.executable, (purpose, *arguments), purpose=purpose)])
    return refusal.value.ids[0]


def states(project):
    return {each.purpose: each.state for each in project.kg._trust().requests()}


@awaited
async def test_it_follows_edits_and_evidence_and_is_idle_between(bank, monkeypatch):
    quickly(bank).commit()
    async with viewing(bank) as view:
        await view.shows(
            "No drift", "No gap", "No change", "0 of 1 proven", "None known", "Nothing waits", "live"
        )
        bank.replace("bank/ledger.py", "def withdraw", "import bank.web\ndef withdraw")
        await view.shows("1 blocking", "1 error")
        await view.press("right")
        await view.shows("bank/ledger.py:1")
        bank.kg.plan()
        await view.shows("plan: ", "live")
        await asyncio.sleep(0.3)
        await view.shows("live")
        done = []
        monkeypatch.setattr(Workspace, "status", lambda *_, **__: done.append("asked"))
        monkeypatch.setattr(view.app, "_draw", lambda: done.append("drawn"))
        await asyncio.sleep(0.5)
        assert not done


@awaited
async def test_empty_and_broken_states_say_what_to_do_and_it_recovers(folder):
    async with viewing(folder, (160, 40)) as view:
        await view.shows("No files", "kg -C DIR watch", "kg design init --infer", "No evidence", "live")
        assert "Unavailable" not in view.text()
        folder.write({".kg/config.toml": "[[["})
        await view.shows("Cannot index", "config.toml", "Put that right")
        folder.write({".kg/config.toml": None, ".kg/design/components.yaml": "id: [", "a.py": ""})
        await view.press("2")
        await view.shows("design error", "kg design status", "live")


@awaited
async def test_y_and_n_decide_the_selected_request_and_no_other(project):
    for purpose in ("first", "second", "third"):
        ask(project, purpose, "--flag")
    async with viewing(project) as view:
        await view.shows("Waiting for you: 3")
        await view.press("y")
        await view.shows("Select a request")
        await view.press("down", "down")
        await view.shows("2 of 3", "second --flag", "asked by: agent")
        view.app.post_message(events.Paste("y"))
        await view.press("y", "y", "y")
        await view.until(lambda: states(project)["second"] == "approved")
        await view.press("up", "N")
        await view.shows("Denied", "Waiting for you: 1")
    assert states(project) == {"first": "pending", "second": "approved", "third": "denied"}


@awaited
async def test_a_list_that_changes_under_the_cursor_decides_nothing_else(project):
    first, second = ask(project, "first"), ask(project, "second")
    async with viewing(project) as view:
        await view.shows("Waiting for you: 2")
        await view.press("down", "down")
        ask(project, "third"), ask(project, "fourth"), project.kg.trust_deny([first])
        await view.shows("1 of 3", f"Request {second}")
        project.kg.trust_deny([second])
        await view.shows("no longer waits")
        await view.press("y")
        await view.shows("Select a request")
    assert states(project) == {"first": "denied", "second": "denied", "third": "pending", "fourth": "pending"}


@awaited
async def test_a_key_that_comes_before_the_request_can_be_read_does_not_count(project, monkeypatch):
    monkeypatch.setattr(screen, "SETTLE_SECONDS", 3600)
    ask(project, "first")
    async with viewing(project) as view:
        await view.shows("Waiting for you: 1")
        await view.press("down", "y", "n")
        await view.shows("Too soon")
    assert states(project) == {"first": "pending"}


@awaited
async def test_all_of_a_long_request_is_shown_before_it_is_approved(project):
    words = {f"--option-{n:03}" for n in range(200)}
    ask(project, "long", *sorted(words))
    async with viewing(project) as view:
        await view.shows("Waiting for you: 1")
        await view.press("down")
        seen = ""
        while view.app.waiting.selected:
            await view.pilot.pause()
            seen += view.text()
            await view.press("y")
        await view.shows("Approved")
    assert set(re.findall(r"--option-\d+", seen)) == words


@awaited
async def test_what_does_not_fit_on_the_screen_is_not_approved(project):
    ask(project, "first")
    async with viewing(project, (80, 4)) as view:
        await view.until(lambda: view.app.waiting.requests)
        await view.press("down", *"y" * 12)
        assert view.app.waiting.selected
    assert states(project) == {"first": "pending"}


@awaited
async def test_requests_are_decided_while_the_index_is_built(project, monkeypatch):
    from kg.ingest.builder import Builder

    release, build = threading.Event(), Builder.build
    monkeypatch.setattr(Builder, "build", lambda *given: release.wait() and build(*given))
    async with viewing(project.write({"a.py": ""})) as view:
        try:
            await view.shows("Reading the files")
            ask(project, "first")
            await view.shows("Waiting for you: 1")
            await view.press("down", "y")
            await view.shows("Approved", "Reading the files")
        finally:
            release.set()
        await view.shows("1 file", "live")


@pytest.mark.parametrize(("key", "approval"), [("y", "approved"), ("n", "denied")])
@awaited
async def test_a_plan_is_decided(bank, key, approval):
    plan = quickly(bank, low={"human_approval": True}, medium={"human_approval": True}).kg.plan().plan
    async with viewing(bank, (120, 40)) as view:
        await view.shows("Waiting for you: 1")
        await view.press("down")
        await view.shows(
            plan.id, f"revision: {plan.revision}", "changes: bank/web.py", "blocker: missing: review"
        )
        await view.press(key)
        await view.shows(f"{approval.capitalize()} {plan.id}")
    assert bank.kg.plan_status(plan.id).plan.approval == approval


def test_what_was_decided_elsewhere_or_has_changed_is_not_decided_again(bank):
    plan = quickly(bank).kg.plan(risk="critical").plan
    request = ask(bank, "first")
    with client(), pytest.raises(Refused):
        bank.kg.decide_request(request, approve=True)
    with client(), pytest.raises(Refused):
        bank.kg.decide_plan(plan.id, approve=True)
    bank.kg.trust_deny([request])
    with pytest.raises(Refused, match="no longer waits"):
        bank.kg.decide_request(request, approve=True)
    with pytest.raises(Refused):
        bank.write({"new.py": ""}).kg.decide_plan(plan.id, approve=True)
    bank.write({"new.py": None}).kg.plan_deny(plan.id)
    with pytest.raises(Refused, match="no longer waits"):
        bank.kg.decide_plan(plan.id, approve=True)


def test_only_a_key_moves_the_cursor_to_another_request():
    chance, waiting = random.Random(7), Waiting()
    for _ in range(2000):
        if chance.random() < 0.4:
            waiting.move(chance.choice((-1, 1)))
            continue
        earlier, order = waiting.selected, [each.id for each in waiting.requests]
        present = [
            Request("program", id, "", "", (chance.choice("aaab"),)) for id in chance.sample("012345", 4)
        ]
        waiting.update(present)
        assert waiting.selected == (earlier if earlier in present else None)
        kept = [id for id in order if id in {each.id for each in present}]
        assert [each.id for each in waiting.requests][: len(kept)] == kept


@awaited
async def test_repository_text_stays_text(bank):
    quickly(bank).replace(".kg/design/requirements.yaml", "No overdrafts", json.dumps(ODD))
    bank.kg.problems_publish("[b]lint", [{"path": "bank/web.py", "line": 1, "message": ODD}])
    ask(bank, ODD)
    async with viewing(bank, (200, 50)) as view:
        await view.shows("live", "Waiting for you: 1")
        for key in ("3", "5", "6", "down"):
            await view.press(key)
            await view.pilot.pause()
            assert (
                view.text().count("[bold red]x[@click=app.quit]") >= 2
            )  # the request's row, and the details
            assert view.text().replace("\n", "").isprintable()


@awaited
async def test_a_store_is_shown_with_no_requests(bank, store):
    url = store.url
    quickly(bank).commit()
    bank.kg.push(url)
    async with viewing(bank, store=url) as view:
        await view.shows("No drift", "No gap", "0 of 1 proven", "Nothing waits", "live")
        assert "Unavailable" not in view.text()


def test_on_a_terminal_the_observatory_opens_with_the_token_on_no_command_line(project, tmp_path):
    project.write({f"{ODD[:10]}\x1b]0;owned\x07.py": "def ("})
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\n(echo "$@"; env) > {told}.new; mv {told}.new {told}\n')
    browser.chmod(0o700)
    ours, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    environment = os.environ | {"TERM": "xterm", "BROWSER": str(browser), "NEO4J_PASSWORD": "hunter2"}
    streams, shown = dict.fromkeys(("stdin", "stdout", "stderr"), terminal), bytearray()

    def until(text):
        while text not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown.extend(os.read(ours, 1 << 16))

    with subprocess.Popen([*KG, "watch"], cwd=project.root, env=environment, **streams) as process:
        try:
            until(b"live")
            os.write(ours, b"o")
            until(b"is opening")
            page = Path(told.read_text().split("\n")[0].removeprefix("file://"))
            assert not (page.stat().st_mode | page.parent.stat().st_mode) & 0o077
            url, token = html.unescape(re.search('href="(.*?)"', page.read_text())[1]).split("/#token=")
            asked = urllib.request.Request(f"{url}/whoami", headers={"Authorization": f"Bearer {token}"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(asked) as reply:
                assert json.load(reply) == {"operator": True}
            process.send_signal(signal.SIGTERM)
            until(b"\x1b[?1049l")  # the screen that was there before is back
            assert process.wait(30) == 128 + signal.SIGTERM
        finally:
            process.kill()
            for end in (ours, terminal):
                with suppress(OSError):
                    os.close(end)
    assert token not in told.read_text() + shown.decode(errors="replace")
    assert "hunter2" not in told.read_text()
    assert b"\x1b]0;owned" not in shown
    assert not page.exists()


def test_with_no_terminal_it_prints_json_or_says_so(project):
    refused = project.write({"a.py": ""}).run("watch", stdin=subprocess.DEVNULL)
    assert (refused.returncode, "--json" in refused.stderr) == (2, True)
    with subprocess.Popen([*KG, "watch", "--json"], cwd=project.root, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["panels"]["index"]["headline"] == "1 file"
            id = ask(project, "first")
            assert [each["id"] for each in json.loads(process.stdout.readline())["requests"]] == [id]
        finally:
            process.kill()


@awaited
async def test_a_report_that_comes_while_quitting_is_dropped(folder):
    async with viewing(folder) as view:
        await view.shows("live")
    view.app.on_changed()
    view.app._say("late")
    assert view.app.return_code in (None, 0)


def test_wrapping_loses_nothing_and_tells_a_cut_word_from_two():
    chance = random.Random(3)
    for _ in range(200):
        line = " ".join("".join(chance.choices("ab/語", k=chance.choice((1, 5, 23, 70)))) for _ in range(6))
        console = Console(width=chance.randrange(20, 80), color_system=None)
        with console.capture() as shown:
            console.print(drawing.Lines([drawing.plain(line)]))
        assert shown.get().replace("↩\n    ", "").split() == line.split()
