"""Kills kg at random moments of indexing, pushing, verifying and applying changes, and checks what is left.

python bench/kills.py neo4j://HOST [--kills 100] [--seed 0]

Each kill is a SIGKILL, at a random share of the time that the work last took. One that comes too late is not
counted. Writing the files is a small part of applying a change, so half of those kills are timed from its
start. After each, the graph must equal a clean build, and every record must still be there.
"""

import argparse
import json
import os
import random
import select
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import Project
from team import whole_graph

from kg import Workspace
from kg.repo.location import journal_path

FILES = 20
# It speaks once Python has started, so that no kill is spent on that.
CHILD = """
import json, sys
from kg import Workspace
print(flush=True)
name, arguments = json.loads(sys.argv[1])
Workspace.open(allow_risky_exec=name == "verify").perform(name, arguments)
print(flush=True)
"""


def modules(version):
    def text(n):
        calls = "".join(f"def f{k}_{version}(): m{n // 2}.f{k // 2}_{version}()\n" for k in range(8))
        return f"import m{n // 2}\n{calls}"

    return {f"m{n}.py": text(n) for n in range(FILES)}


def is_killed(project, request, after, once=None):
    """Also gives the seconds that it worked. `after` counts from when the file `once` exists."""
    command = [sys.executable, "-c", CHILD, json.dumps(request)]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE, bufsize=0) as child:
        child.stdout.read(1)
        started = time.monotonic()
        while once and not os.path.exists(once) and not select.select([child.stdout], [], [], 0.0005)[0]:
            pass
        select.select([child.stdout], [], [], after)
        child.kill()
        has_ended = bool(child.stdout.read(1))
        assert has_ended or child.wait() == -9, request
        return not has_ended, time.monotonic() - started


def records(project):
    """With their bodies, apart from the summary of evidence, which each new piece rewrites."""
    sql = "SELECT kind, id, iif(kind = 'evidence-standing', NULL, body) FROM record"
    return set(project.kg._records._rows(sql))


def indexing(project, url, version):
    project.write(modules(version))
    if version % 3 == 0:  # a first build
        os.unlink(project.kg._database.path)
    yield "index", {}


def pushing(project, url, version):
    with Workspace.open(store=url) as store:
        before = whole_graph(store)
        project.write(modules(version)).kg.index()
        yield "push", {"url": url}
        left = whole_graph(store)
        project.kg.push(url)
        assert whole_graph(store) == whole_graph(project.kg)
        assert left in (before, whole_graph(store)), "the store showed a mix of two revisions"


def verifying(project, url, version):
    project.write({"test_m.py": f"import m1\ndef test_{version}(): assert m1.m0\n"}).kg.index()
    yield "verify", {"full": True}
    project.kg.evidence()


def applying(project, url, version):
    def on_disk():
        return {path.name: path.read_text() for path in project.root.glob("m*.py")}

    before, after = on_disk(), modules(version)
    shown = {path: project.kg.file_info([path]).paths[0].sha256 for path in before}
    files = [{"path": path, "sha256": shown[path], "content": text} for path, text in after.items()]
    id = project.kg.changes_propose(files).change_set.id
    project.kg.changes_accept(id)
    yield "changes_apply", {"id": id}
    is_applied = project.kg.changes_show(id).change_set.state == "applied"
    assert on_disk() == (after if is_applied else before), "the change is half applied"
    assert not list(project.root.glob(".kg-*"))


def run(project, url, kills, chance):
    project.git("init", "-q", "-b", "main")
    project.write(modules(0) | {".gitignore": "__pycache__\n.*_cache\n", "pytest.ini": "[pytest]\n"}).commit()
    project.kg.push(url)
    works, hits, seconds, version = [indexing, pushing, verifying, applying], Counter(), {}, 0
    half_written = 0
    while hits.total() < kills:
        work, version = min(works, key=hits.__getitem__), version + 1
        project.kg.facts_record(f"word{version}", alias=[f"other{version}"])
        kept, steps = records(project), work(project, url, version)
        after = seconds.get(work) and chance.uniform(0, seconds[work] * 1.1)
        journal = journal_path(project.kg._location)
        timing = (
            (chance.uniform(0, 0.03), journal) if after and work is applying and hits[work] % 2 else (after,)
        )
        was_killed, took = is_killed(project, next(steps), *timing)
        half_written += os.path.exists(journal)
        if was_killed:
            hits[work] += 1
        else:
            seconds[work] = took
        project.kg.index()  # any request first takes back a change that was cut short
        project.assert_equals_clean_build(with_records=True)
        next(steps, None)
        assert not (lost := kept - records(project)), f"lost: {lost}"
        print(
            f"{hits.total():3} {work.__name__} {'killed' if was_killed else 'ended'} at {took:.3f} s",
            flush=True,
        )
    print(f"{half_written} kills fell while files were being written")
    counts = ", ".join(f"{count} {work.__name__}" for work, count in hits.items())
    print(
        f"{kills} kills ({counts}): no difference, and all {project.kg._records.count_checked()} records kept"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    name = f"kills/{uuid.uuid4().hex}"
    url = f"{arguments.server}/{name}"
    with tempfile.TemporaryDirectory() as scratch, Project(f"{scratch}/project") as project:
        os.environ["KG_HOME"] = f"{scratch}/state"
        with closing(Workspace.open(store=url)) as store:
            try:
                run(project, url, arguments.kills, random.Random(arguments.seed))
            finally:
                store.store_remove(name)


if __name__ == "__main__":
    main()
