"""Indexing and asking write nothing in the repository, and run nothing that it configures."""

import os
import stat
from pathlib import Path

from support import Project

QUESTIONS = [
    ["index"],
    ["diff"],
    ["impact"],
    ["status", "--at", "HEAD~1"],
    ["context", "f"],
    ["cypher", "RETURN 1"],
    ["review", "--base", "HEAD~1"],
    ["hotspots"],
    ["log", "g"],
]


def contents(root):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in root.rglob("*")}


def test_nothing_in_the_repository_is_written(project):
    project.write({"a.py": "def f(): ...\n", ".gitignore": "*.log\n", "x.log": ""}).commit()
    project.commit()
    project.write({"a.py": "def g(): ...\n", "b.py": ""})
    status = project.git("status", "--ignored")
    before = contents(project.root)
    assert [project.run(*question).returncode for question in QUESTIONS] == [0] * len(QUESTIONS)
    assert contents(project.root) == before
    assert project.git("status", "--ignored") == status


def test_nothing_that_the_repository_configures_is_run(project, tmp_path):
    ran, script = tmp_path / "ran", tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {ran}\ncat\n")
    script.chmod(0o755)
    shadowing = f"open({str(ran)!r}, 'w')\n"
    project.write(
        {f"{name}.py": shadowing for name in ("tree_sitter", "kglite", "msgspec", "sitecustomize", "re")}
    )
    project.write({"a.py": "def f(): ...\n", ".gitattributes": "* filter=x diff=x\n"}).commit()
    project.commit()
    settings = (
        "core.fsmonitor core.pager gpg.program filter.x.clean filter.x.smudge diff.x.textconv diff.external"
    )
    for name in settings.split():
        project.git("config", name, str(script))
    for hook in ("post-index-change", "reference-transaction"):
        (project.root / ".git/hooks" / hook).symlink_to(script)
    project.write({"a.py": "def g(): ...\n"})
    assert [project.run(*question).returncode for question in QUESTIONS] == [0] * len(QUESTIONS)
    project.kg.prepare()
    assert not ran.exists()
    script.write_text(f"#!/bin/sh\ntouch {ran}\n")
    project.git("ls-files")  # the set-up does run it for a plain git command
    assert ran.exists()


def test_a_partial_clone_is_never_fetched_into(project, tmp_path):
    project.write({"a.py": "def old(): ...\n"}).commit()
    project.write({"a.py": "def new(): ...\n"}).commit()
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--filter=blob:none", project.root.as_uri(), str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    before = contents(clone.root)
    refused = clone.run("diff", "HEAD~1")
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert contents(clone.root) == before


def test_state_is_for_its_owner_only(project):
    project.write({"a.py": ""}).kg.index()
    [graph] = Path(os.environ["KG_HOME"]).rglob("graph-*.db")
    assert stat.S_IMODE(graph.parent.stat().st_mode) == 0o700


def test_a_hooks_git_variables_do_not_redirect_it(project, tmp_path):
    project.write({"a.py": "def a(): ...\n"}).commit()
    done = project.run(
        "source", "a", "--at", "HEAD", env=os.environ | {"GIT_DIR": str(tmp_path / "elsewhere")}
    )
    assert "def a()" in done.stdout


def test_source_cannot_drive_the_terminal(folder):
    shown = folder.write({"a.py": "def a():\n    '\x1b[2Jx'\n"}).run("source", "a").stdout
    assert "[2Jx" in shown
    assert "\x1b" not in shown
