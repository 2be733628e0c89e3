"""Whatever a language server does, the graph gains only what it really said. These use a fake one."""

import os
import random
import re
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from faking import FAKE, FILES
from msgspec.structs import replace
from servers import served
from support import KG, everything, wait_until
from test_mcp_tasks import start, taking_tasks, until

from kg import Workspace
from kg.actions.trust import NeedsApproval
from kg.ingest.lsp import registry
from kg.ingest.lsp.asking import call_columns
from kg.ingest.lsp.client import Client
from kg.ingest.lsp.connection import ServerFailed
from kg.ingest.lsp.protocol import Position, Text
from kg.ingest.lsp.syntax import Spot
from kg.ingest.syntax.languages import dialects
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Cancelled, KgError, NotFound, Refused

SETTLED = {("CALLS", "Dog.speak", "semantic"), ("CALLS", "make", "semantic")}
GUESSED = {
    ("MAY_CALL", "Cat.speak", "heuristic"),
    ("MAY_CALL", "Dog.speak", "heuristic"),
    ("CALLS", "make", "syntax"),
}


def calls(project):
    edges = [
        edge for edge in everything(project.kg)["edges"] if "CALL" in edge.label and "app.py" in edge.source
    ]
    return {(edge.label, edge.target.partition("::")[2], edge.precision) for edge in edges}


def test_every_language_has_a_server_and_every_install_is_pinned():
    assert len(registry.languages()) == 22
    for dialect in dialects().values():
        if dialect.grammar:
            assert registry.language_of("a" + dialect.endings[0]), dialect.name
    for language in registry.languages():
        for server in registry.servers_for(language):
            assert bool(server.install) != bool(server.hint)
            for package in server.install.packages if server.install else ():
                assert all(map(str.isdigit, package.rpartition("@")[2].removeprefix("v").split(".")))


def test_a_server_starts_only_while_it_is_approved(folder, fake):
    folder.write(FILES)
    with pytest.raises(NeedsApproval) as asked:
        folder.kg.semantic_refresh()
    with pytest.raises(NeedsApproval):
        folder.kg.semantic_definition("app.py:4:5")
    assert not fake.heard("started")
    folder.kg.trust_approve(asked.value.ids)
    assert folder.kg.semantic_refresh().exit_code == 0
    assert calls(folder) == SETTLED
    folder.write({"pyproject.toml": "[tool.other]\n"})
    assert calls(folder) == GUESSED
    with pytest.raises(NeedsApproval):
        folder.kg.semantic_definition("app.py:4:5")
    assert fake.has_ended()


def test_only_what_changed_is_asked_about_and_the_doubted_first(pets, fake):
    assert calls(pets) == GUESSED
    pets.write({"a.py": "def first(): first()\n"}).kg.semantic_refresh()
    assert fake.asked_about()[0] == "app.py"
    pets.replace("app.py", "    make()", "    make()\n    make()")
    assert calls(pets) == GUESSED
    assert [each.asked for each in pets.kg.semantic_refresh().servers] == [1]
    assert fake.asked_about()[4:] == ["app.py"]
    assert calls(pets) == SETTLED
    assert pets.run("semantic", "refresh").returncode == 0  # with no approval either
    assert len(fake.heard("started")) == 1
    assert pets.kg.semantic_refresh(force=True).servers[0].asked == 4


def test_after_a_library_is_installed_a_new_server_is_asked_about_every_file(pets, fake):
    def asked(*installed):
        for name in installed:
            (pets.root / ".venv/lib/python3.11/site-packages" / name).mkdir(parents=True)
        return pets.kg.semantic_refresh().servers[0].asked

    assert [asked(), asked("lib-1.0.dist-info"), asked("__pycache__")] == [3, 3, 0]
    assert len(fake.heard("started")) == 2


def test_what_only_the_server_knew_goes_when_a_file_behind_it_changes(pets):
    pets.kg.semantic_refresh()
    pets.replace("lib.py", "def make(): ...", "def make(): ...\nclass Eel:\n    def speak(self): ...")
    assert ("CALLS", "Dog.speak", "semantic") not in calls(pets)
    pets.kg.semantic_refresh()
    assert ("CALLS", "Eel.speak", "semantic") in calls(pets)


def test_a_far_edit_takes_only_what_was_inferred_and_only_that_is_asked_again(pets, fake):
    pets.write({"mid.py": "import zoo\n", "zoo.py": "import mid\n"})
    pets.replace("lib.py", "class Cat", "import mid\nclass Cat").kg.semantic_refresh()
    assert calls(pets.write({"other.py": "def busy(): ...\n"})) == SETTLED
    pets.write({"zoo.py": "import mid\nKIND = 1\n"})
    assert {each for each in calls(pets) if each[0] == "CALLS"} == {("CALLS", "make", "semantic")}
    before = len(fake.heard("textDocument/definition"))
    pets.kg.semantic_refresh()
    assert calls(pets) == SETTLED
    assert len(fake.heard("textDocument/definition")) == before + 1
    assert calls(pets.write({"zoo.py": "import mid\n"})) == SETTLED


@pytest.mark.parametrize("mode", ["loading", "reloads", "modified", "floods", "edits", "applies"])
def test_a_difficult_server_still_gives_the_whole_answer(pets, fake, mode):
    fake.behave(mode)
    assert pets.kg.semantic_refresh().exit_code == 0
    assert calls(pets) == SETTLED
    if mode == "applies":
        assert [reply["result"]["applied"] for reply in fake.heard(None)] == [False]
        assert (pets.root / "app.py").read_text().startswith("from")


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("hangs", "did not answer textDocument/definition within 2 s"),
        ("stuck", r"still loading after 10 s (Indexing)"),
        ("empty", "answered for no file"),
        ("blind", "answered for no file"),
        ("broken", "the component is not installed"),
        ("garbles", "broke the protocol"),
        ("huge", "broke the protocol"),
        ("malformed", "malformed reply"),
    ],
)
def test_a_failing_server_changes_nothing_and_is_named(pets, fake, mode, cause, monkeypatch):
    fake.behave(mode, timeout=2 if mode in ("hangs", "stuck") else None)
    if mode == "stuck":
        monkeypatch.setattr("kg.ingest.lsp.client.LOADING_PATIENCE", 0.25)
        cause = cause.replace("10", "0.5")
    reply = pets.kg.semantic_refresh()
    assert (reply.exit_code, reply.servers[0].state, reply.servers[0].fresh) == (1, "failed", 0)
    assert cause in reply.text()
    assert calls(pets) == GUESSED
    pets.kg.close()
    assert fake.has_ended()


def test_a_crash_keeps_the_finished_files_and_the_next_run_goes_on(pets, fake, monkeypatch):
    monkeypatch.setattr("kg.actions.semantic.refresh._BATCH_FILES", 1)
    fake.behave("crashes")
    reply = pets.write({"late.py": "def late(): late()\n"}).kg.semantic_refresh()
    assert (reply.exit_code, reply.servers[0].fresh) == (1, 1)
    assert "ended with status 1. It wrote: out of memory" in reply.text()
    assert calls(pets) == SETTLED
    [server] = pets.write({"late.py": None}).kg.semantic_refresh().servers
    assert (server.state, server.asked, len(fake.heard("started"))) == ("refreshed", 2, 2)


def test_a_file_that_the_server_does_not_know_is_listed_each_time(pets, fake):
    pets.write({"excluded.py": "def tagged(a): a.b(); a.c(); tagged()\n"})
    for state in ("refreshed", "current"):
        reply = pets.kg.semantic_refresh()
        assert (reply.servers[0].state, reply.servers[0].fresh) == (state, 3)
        assert [each.path for each in reply.unanswered.items] == ["excluded.py"]


def test_a_refresh_reports_progress_can_be_cancelled_and_blocks_no_question(pets, fake):
    fake.behave("hangs")
    cancelled, stages = threading.Event(), []

    def meanwhile():
        wait_until(lambda: fake.heard("textDocument/definition"))
        stages.append(pets.callers("make"))
        cancelled.set()

    threading.Thread(target=meanwhile, daemon=True).start()
    with (
        called_by(Caller(progress=lambda *step: stages.append(step), cancelled=cancelled)),
        pytest.raises(Cancelled),
    ):
        pets.kg.semantic_refresh()
    assert stages[-2:] == [(f"Asking {os.path.basename(sys.executable)}", 0, 3), ["app.py::run"]]


def test_a_refresh_is_an_mcp_task_with_progress_once_a_person_approves(folder, fake):
    fake.behave("loading")

    async def conversation(client):
        refused = await until(client, await start(client, "semantic_provider_refresh"))
        assert refused.result["isError"] and not fake.heard("started")
        [id] = re.findall(r"kg trust approve (\w+)", refused.result["content"][0]["text"])
        assert server.run("trust", "approve", id).returncode == 0
        task = await start(client, "semantic_provider_refresh")
        await until(client, task, lambda state: state.status_message.startswith(("Starting", "Asking")))
        assert "facts for 3 of 3 files" in (await until(client, task)).result["content"][0]["text"]

    with served(folder.write(FILES)) as server:
        server.talk(conversation, **taking_tasks())


@pytest.mark.parametrize("doubt", [{"guesses": True}, {"witness": "textDocument/symbolInfo"}])
def test_a_servers_own_guesses_are_no_facts(pets, fake, monkeypatch, doubt):
    fake.behave("guesses")
    with_server(pets, monkeypatch, **doubt)
    pets.kg.semantic_refresh()
    assert fake.heard("textDocument/definition")
    assert calls(pets) == GUESSED


def with_server(pets, monkeypatch, **traits):
    found = registry.find(pets.kg.root, "python")
    monkeypatch.setattr(registry, "find", lambda *_: found._replace(server=replace(found.server, **traits)))


def test_the_operator_before_a_name_is_not_taken_for_it(pets, fake, monkeypatch):
    fake.behave("touches")
    with_server(pets, monkeypatch, guesses=True)
    pets.kg.semantic_refresh()
    assert calls(pets) == SETTLED


def test_the_function_around_a_call_is_not_taken_for_its_target(pets, fake):
    fake.behave("encloses")
    pets.kg.semantic_refresh()
    assert fake.heard("textDocument/definition")
    assert calls(pets) == GUESSED


def test_a_slow_hierarchy_is_asked_only_where_a_call_may_be_unseen(pets, fake, monkeypatch):
    fake.behave("hierarchy")
    with_server(pets, monkeypatch, slow_hierarchy=True)
    pets.write({"other.py": "def idle():\n    return 'make()'\n"})
    pets.kg.semantic_refresh()
    [asked] = fake.heard("textDocument/prepareCallHierarchy")
    assert asked["params"]["textDocument"]["uri"].endswith("other.py")
    assert calls(pets) == SETTLED


def test_an_idle_server_is_stopped_and_started_again(pets, fake, monkeypatch):
    monkeypatch.setattr("kg.ingest.lsp.pool.IDLE_SECONDS", 0.01)
    for _ in range(2):
        assert pets.kg.semantic_definition("app.py:4:5").places.items[0].source == "def make(): ..."
        assert fake.has_ended()


def test_the_server_dies_with_kg(pets, fake):
    fake.behave("hangs")
    with subprocess.Popen([*KG, "--allow-risky-exec", "semantic", "refresh"], cwd=pets.root) as running:
        while not fake.heard("textDocument/definition"):
            assert running.poll() is None
            time.sleep(0.02)
        running.kill()
    assert fake.has_ended()


def test_status_probes_away_from_the_repository(folder, fake, monkeypatch):
    def python():
        return next(each for each in folder.kg.semantic_status().providers if each.language == "python")

    folder.write(FILES)
    assert (python().state, python().version, python().approved) == ("working", "1.2", False)
    assert str(folder.root) not in fake.log.read_text()
    fake.behave("broken")
    assert (python().state, python().hint) == ("broken", "kg semantic install python")
    assert "the component is not installed" in python().problem
    own = folder.write({"bin/server": f"#!/bin/sh\ntouch {folder.root}/ran\n"}).root / "bin/server"
    own.chmod(0o755)
    monkeypatch.setenv("KG_SERVER_PYTHON", str(own))
    assert python().state == "installed"
    assert not (folder.root / "ran").exists()
    monkeypatch.setenv("KG_SERVER_PYTHON", "pyright")
    monkeypatch.setattr(registry, "find_program", lambda *_: None)
    assert python().state == "missing"
    assert folder.kg.semantic_refresh().exit_code == 1


def test_a_probe_runs_nothing_of_the_repository_and_installs_nothing(folder, fake, tmp_path, monkeypatch):
    def state(language="python"):
        return folder.kg.semantic_status(language).providers[0].state

    def program(path, command):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{command}\n")
        path.chmod(0o755)
        return str(path)

    ran = tmp_path / "ran"
    folder.write(FILES).write({"sitecustomize.py": f"open({str(ran)!r}, 'w')\n"})
    monkeypatch.setenv("PYTHONPATH", str(folder.root))
    monkeypatch.setenv("KG_SERVER_PYTHON", shlex.join([sys.executable, FAKE[-1], str(fake.log)]))
    assert state() == "working"
    monkeypatch.setenv("KG_SERVER_RUBY", program(tmp_path / "bin/ruby-lsp", f"touch {ran}"))
    assert state("ruby") == "installed"

    monkeypatch.setenv("KG_SERVERS", str(folder.root / ".cache"))
    pyright = registry.servers_for("python")[0]
    program(Path(pyright.program_in(pyright.folder)), f"touch {ran}")
    assert folder.kg.semantic_install("python").state == "unconfirmed"
    with pytest.raises(Refused, match="KG_SERVERS"):
        folder.kg.semantic_install("python", yes=True)
    monkeypatch.setattr("tempfile.tempdir", str(folder.root))
    assert state() == "installed"
    assert not ran.exists()


@pytest.mark.parametrize("mode", ["versioned", "versionless"])
def test_diagnostics_are_of_the_present_or_proposed_text(pets, fake, mode):
    fake.behave(mode)
    assert not pets.kg.semantic_diagnostics("other.py").diagnostics.items
    pets.write({"other.py": b"\xef\xbb\xbfgood = 1\r\nbad = 2\r\n"})
    assert [each.text() for each in pets.kg.semantic_diagnostics("other.py").diagnostics.items] == [
        "other.py:2:1: error 7: bad word"
    ]
    with pets.kg._language_server("other.py") as client:
        with client.proposing({"other.py": "x = 1\n", "new.py": "bad = 1\n"}):
            assert [len(client.diagnostics(path)) for path in ("other.py", "new.py")] == [0, 1]
        assert client.open("other.py").text == "good = 1\r\nbad = 2\r\n"
        with pytest.raises(NotFound):
            client.open("new.py")


def test_silence_is_not_taken_for_a_clean_file(pets, fake):
    fake.behave("mute", timeout=2)
    with pytest.raises(ServerFailed, match="published no diagnostics"):
        pets.kg.semantic_diagnostics("other.py")


def test_documents_outside_the_root_and_bad_places_are_refused(pets, tmp_path):
    (outside := tmp_path / "outside.py").write_text("def secret(): ...\n")
    (pets.root / "link.py").symlink_to(outside)
    for path in ("../outside.py", str(outside), "link.py"):
        with pytest.raises(Refused, match="outside the repository"):
            pets.kg.semantic_definition(f"{path}:1:5")
        with pets.kg._language_server("app.py") as client, pytest.raises(Refused):
            client.open(path)
    for place in ("app.py", "app.py:3", "app.py:0:1", "app.py:99:1", "app.py:4:99", ""):
        with pytest.raises(BadInput):
            pets.kg.semantic_definition(place)
    with pytest.raises(Refused, match="does not offer textDocument/hover"):
        pets.kg.semantic_hover("run")
    with pytest.raises(BadInput, match="Unknown language"):
        pets.kg.semantic_refresh("cobol")


def test_a_model_is_not_led_into_an_ignored_file(pets):
    pets.write({".aiignore": "lib.py\n"})
    assert pets.kg.semantic_definition("app.py:4:5").places.total == 1
    with called_by(Caller("model", is_operator=False, is_model=True)):
        assert pets.kg.perform("semantic_definition", {"place": "app.py:4:5"}).places.total == 0
        assert "Dog" not in pets.kg.perform("semantic_audit", {}).text()
        with pytest.raises(KgError):
            pets.kg.perform("semantic_diagnostics", {"path": "lib.py"})


def test_a_hover_keeps_its_rules_while_another_model_begins_to_ask(pets, fake, monkeypatch):
    fake.behave("hovers")
    pets.write({".aiignore": "lib.py\n"})
    began, may_end, open_document = threading.Event(), threading.Event(), Client.open

    def ask(name, **arguments):
        with called_by(Caller("model", is_operator=False, is_model=True)):
            return pets.kg.perform(name, arguments)

    def waiting_status():
        began.set()
        may_end.wait()
        return Workspace.status(pets.kg)

    def open_once_the_other_began(client, path):
        if not began.is_set():
            other.start()
            began.wait()
        return open_document(client, path)

    other = threading.Thread(target=ask, args=["status"])
    monkeypatch.setattr(pets.kg, "status", waiting_status)
    monkeypatch.setattr(Client, "open", open_once_the_other_began)
    try:
        with pytest.raises(Refused, match="defined in a file that"):
            ask("semantic_hover", place="app.py:4:5")
    finally:
        may_end.set()
        other.join()


def test_the_audit_scores_syntax_and_sorts_its_misses(pets):
    pets.write({"z.py": "from lib import Cat\ndef cat():\n    Cat().speak()\n"})
    reply = pets.kg.semantic_audit()
    [audit] = reply.audits
    assert (audit.right, audit.wrong, audit.missed, audit.f1) == (2, 1, 2, 0.5714)
    assert [each.text() for each in reply.misses.items] == [
        "z.py:3 missed: bound to a namesake (method): lib.py::Dog.speak",
        "app.py:3 missed: only guessed (method): lib.py::Dog.speak",
        "z.py:3 wrong: it is a namesake (method): lib.py::Cat.speak",
    ]


def test_the_audit_says_what_its_scores_leave_out(pets):
    pets.write({"excluded.py": "from lib import make\ndef f(g):\n    make()\n    g()\n"})
    reply = pets.kg.semantic_audit()
    [audit] = reply.audits
    assert (audit.right, audit.unjudged, audit.unsettled) == (1, 1, 1)
    last = "excluded.py:3 unjudged: no answer for the file (function): lib.py::make"
    assert reply.misses.items[-1].text() == last


@pytest.mark.parametrize("outcome", ["works", "fails", "broken"])
def test_an_install_is_confirmed_and_all_or_nothing(pets, fake, tmp_path, monkeypatch, outcome):
    server = shlex.join([*FAKE, str(fake.log), outcome])
    (npm := tmp_path / "bin" / "npm").parent.mkdir()
    npm.write_text(
        f'#!/bin/sh\necho "$@" >{tmp_path}/arguments\nmkdir -p node_modules/.bin; cd node_modules/.bin\n'
        f"printf '#!/bin/sh\\nexec {server}' >pyright-langserver; chmod +x *\ntest {outcome} != fails\n"
    )
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", f"{npm.parent}:{os.environ['PATH']}")
    monkeypatch.delenv("KG_SERVER_PYTHON")
    assert pets.kg.semantic_install("Python").exit_code == 1
    with called_by(Caller("client", is_operator=False)), pytest.raises(Refused):
        pets.kg.semantic_install("python", yes=True)
    with pytest.raises(Refused, match="rustup"):
        pets.kg.semantic_install("rust", yes=True)
    assert not (tmp_path / "arguments").exists()
    if outcome == "works":
        assert [pets.kg.semantic_install("python", yes=True).state for _ in range(2)] == [
            "installed",
            "present",
        ]
        assert registry.find(pets.kg.root, "python").program.startswith(str(tmp_path / "servers"))
    else:
        with pytest.raises(KgError):
            pets.kg.semantic_install("python", yes=True)
    assert len(os.listdir(tmp_path / "servers")) == (outcome == "works")
    assert "--ignore-scripts" in (tmp_path / "arguments").read_text().split()


def test_positions_and_offsets_agree():
    chance = random.Random(7)
    for _ in range(300):
        text = Text("".join(chance.choices(["a", "é", "😀", "\u2028", "\f", "\n", "\r\n", "\r"], k=12)))
        for index, line in enumerate(text.lines):
            for column in range(len(line) + 1):
                position = text.position(index, column)
                assert position.character == column + line[:column].count("😀")
                assert text.text[text.offset(position) :].startswith(line[column:])
            assert text.column(Position(index, 99)) == len(line)


@pytest.mark.parametrize(
    ("line", "times", "columns"),
    [
        ("go = go(go)", 1, [5]),
        ("a.go().go()", 2, [2, 7]),
        ('log("go()", go())', 1, [12]),
        ("go.go::<Vec<T>>()", 1, [3]),
        ("go ago, go", 1, []),
    ],
)
def test_a_call_is_told_from_other_uses_of_its_name(line, times, columns):
    assert call_columns(Spot(1, "go", "", times), line) == columns
