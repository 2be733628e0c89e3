"""The command line, as a process."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from inspect import getattr_static

import pytest
from shop import SHOP
from support import KG

from kg import Workspace
from kg.api.cli import run
from kg.model.operation import OPERATIONS
from kg.workspace import EVERYDAY, workspace_for


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    project.git("tag", "v1.0")
    project.replace("shop/prices.py", "= 2", "= 3").commit()
    project.git("tag", "v2.0")
    return project


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_commands_example_gives_text_and_json_that_name_the_revision(shop, name, capfd, monkeypatch):
    monkeypatch.chdir(shop.root)  # in this process, because there are so many
    with pytest.raises(SystemExit):
        run([*OPERATIONS[name].command.split(), "--help"])
    assert OPERATIONS[name].example.split("\n")[0] in capfd.readouterr().out
    for example in OPERATIONS[name].example.split("\n"):
        if OPERATIONS[name].effect == "runs" or re.search(r"\b(ID|FILE|FOLDER|URL|HANDLE|TRACE)\b", example):
            continue  # it needs a set-up of its own, which its feature's tests have
        arguments = shlex.split(example)[1:]
        status, text = run(arguments), capfd.readouterr()
        assert (status, text.err) == (0, "")
        shop.git("stash", "--include-untracked")
        run([*arguments, "--json"])
        assert f"revision {json.loads(capfd.readouterr().out)['revision']['id']}" in text.out
        shop.git("stash", "--include-untracked")


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["callers", "Fetch"], 1, "not_found"),
        (["callers", "total"], 1, "ambiguous"),
        (["cypher", "CREATE (n)"], 1, "refused"),
        (["cypher", "MATCH ("], 2, "bad_input"),
        (["diff", "nope"], 2, "bad_input"),
        (["context", "x", "--budget", "10"], 2, "bad_input"),
        (["callers"], 2, "bad_input"),
        (["frobnicate"], 2, "bad_input"),
        (["-C", "missing", "index"], 2, "bad_input"),
        (["-C", "missing", "mcp"], 2, "bad_input"),
    ],
)
def test_errors_have_an_exit_status_and_a_json_form(shop, arguments, status, code):
    text, structured = shop.run(*arguments), shop.run(*arguments, "--json")
    assert (text.returncode, text.stdout, text.stderr[:4]) == (status, "", "kg: ")
    assert (structured.returncode, json.loads(structured.stdout)["error"]["code"]) == (status, code)


def test_export_is_ordered_and_whole(shop):
    rows = [json.loads(line) for line in shop.run("export", "--format", "jsonl").stdout.splitlines()]
    ids = [row["id"] for row in rows if row["type"] == "node"]
    edges = [row for row in rows if row["type"] == "edge"]
    assert ids == sorted(set(ids))
    assert {edge[end] for edge in edges for end in ("source", "target")} == set(ids)
    assert all(edge["properties"].keys() >= {"provider", "precision"} for edge in edges)
    assert str(shop.root) not in json.dumps(rows)


def test_a_query_with_nothing_to_index_imports_nothing_heavy(shop):
    shop.kg.index()
    command = [sys.executable, "-X", "importtime", *KG[1:], "callers", "discount"]
    imported = set(
        re.findall(
            r"\| +(\w+)", subprocess.run(command, cwd=shop.root, capture_output=True, text=True).stderr
        )
    )
    assert "apsw" in imported
    assert not imported & {"mcp", "graphql", "rdflib", "pydantic", "tree_sitter", "rich", "kglite", "ruamel"}


@pytest.mark.parametrize("command", " ".join(EVERYDAY.values()).split())
def test_an_everyday_command_runs_as_in_the_whole_workspace(command):
    part = workspace_for(command)
    differing = {
        name
        for name in dir(part)
        if name[:2] != "__" and getattr_static(part, name) is not getattr_static(Workspace, name)
    }
    assert differing <= {"perform", "prepare", "close"}  # they screen for models, and tend servers
    assert all(hasattr(part, name) for name, each in OPERATIONS.items() if each.command.split()[0] == command)


def test_help_names_every_command_and_a_slip_gets_a_hint(folder):
    words = set(re.findall(r"\w+", folder.run("--help").stdout))
    assert {word for each in OPERATIONS.values() for word in each.command.split()} <= words
    assert "callers" in folder.run("calers", "x").stderr


def test_progress_is_shown_on_a_terminal_only(folder):
    folder.write({f"m{n}.py": f"# {n}\n" for n in range(20)})
    script = "import kg.api.progress as p, kg.api.cli as c; p._QUIET_SECONDS = 0; c.main()"
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(
        [sys.executable, "-c", script, "index"], cwd=folder.root, stderr=terminal, env=environment, check=True
    )
    os.close(terminal)
    assert b"Resolving" in os.read(screen, 100_000)
    os.close(screen)
    assert folder.write({"new.py": ""}).run("index").stderr == ""
