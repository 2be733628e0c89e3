"""Several processes share one store, and any of them may be killed."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import KG, Project, has_ended, wait_until

from kg import Workspace

# Every version of the file defines one pair, so a mix of two revisions shows.
WRITER = """
import os, sys, kg
with kg.Workspace.open() as workspace:
    for n in range(45):
        tag = f"{sys.argv[1]}{n}"
        with open(f"../draft-{tag}", "w") as file:
            file.write(f"def callee_{tag}(): ...\\ndef caller_{tag}():\\n    callee_{tag}()\\n")
        os.replace(f"../draft-{tag}", "pair.py")
        workspace.index()
"""
READER = """
import json, os, kg
seen = set()
with kg.Workspace.open() as workspace:
    while not os.path.exists("../done"):
        rows = [json.loads(line) for line in workspace.export()]
        callee, caller = sorted(row["id"] for row in rows if row["label"] == "Symbol")
        assert [(row["source"], row["target"]) for row in rows if row["label"] == "CALLS"] == [(caller, callee)]
        assert caller.rpartition("_")[2] == callee.rpartition("_")[2]
        seen.add(caller)
print(len(seen))
"""
KILLED = """
import os, signal, sys, kg
def progress(stage, done, total):
    if stage == sys.argv[1] and done > total // 2:
        os.kill(os.getpid(), signal.SIGKILL)
kg.Workspace.open(progress=progress).index()
"""


def start(project, script, *arguments):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments], cwd=project.root, stdout=pipe, stderr=pipe, text=True
    )


def many_files(tag):
    body = "".join(f"def {tag}{n}():\n    {tag}{n // 2}()\n" for n in range(60))
    return {f"m{n}.py": f"import m{n // 2}\nm{n // 2}.{tag}1()\n# {n}\n{body}" for n in range(120)}


def wait_until_gone(processes):
    wait_until(lambda: all(map(has_ended, processes)))


def test_four_readers_and_two_indexers(project):
    project.write({"pair.py": "def callee_0(): ...\ndef caller_0():\n    callee_0()\n"})
    readers = [start(project, READER) for _ in range(4)]
    writers = [start(project, WRITER, tag) for tag in "ab"]
    results = [writer.communicate(timeout=300) for writer in writers]
    (project.root.parent / "done").touch()
    results += [reader.communicate(timeout=60) for reader in readers]
    assert [errors for _, errors in results] == [""] * 6
    assert max(int(output) for output, _ in results[2:]) > 1
    project.assert_equals_clean_build()


@pytest.mark.parametrize("stage", ["Parsing", "Resolving"])
def test_a_killed_indexer_leaves_the_last_revision_whole(project, stage):
    last = project.write(many_files("old")).kg.index().revision.id
    graph = project.graph()
    project.write(many_files("new"))
    assert start(project, KILLED, stage).wait(timeout=120) == -signal.SIGKILL
    assert project.graph(at=last) == graph
    assert json.loads(project.run("index", "--json").stdout)["work"]["changed"] == 120
    project.assert_equals_clean_build()


def test_kills_at_any_moment_of_a_first_build_need_no_repair(project):
    project.write(many_files("f"))
    for pause in range(1, 9):
        with subprocess.Popen([*KG, "index"], cwd=project.root, stdout=subprocess.DEVNULL) as indexer:
            time.sleep(pause * 0.06)
            indexer.kill()
    project.assert_equals_clean_build()


def test_workers_die_with_a_killed_parent(project):
    project.write({"a.py": "def a(): ...\n"})
    script = (
        "import kg, time; w = kg.Workspace.open(); w.cypher('RETURN 1'); print(flush=True); time.sleep(600)"
    )
    with start(project, script) as parent:
        parent.stdout.readline()
        workers = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(workers) == 2
    wait_until_gone(workers)


def test_one_process_asks_about_one_repository_then_another_then_the_first(project, tmp_path):
    project.write({"a.py": "def a(): ...\n"})
    with Project(tmp_path / "other") as other:
        other.write({"b.py": "def b(): ...\n"})
        found = [
            Workspace.open(each.root).search(".py").results.items[0].ref for each in (project, other, project)
        ]
    assert found == ["a.py", "b.py", "a.py"]


def test_asking_again_writes_nothing_and_holds_no_transaction(project):
    project.write({"a.py": "def a(): ...\n"}).commit()
    project.kg.diff()
    database = project.kg._database
    version = database.connection.pragma("data_version"), database.connection.total_changes()
    for command in (["index"], ["callers", "a"], ["diff"], ["history"]):
        assert project.run(*command).returncode == 0
    project.kg.diff()
    assert (database.connection.pragma("data_version"), database.connection.total_changes()) == version
    assert not database.connection.in_transaction
