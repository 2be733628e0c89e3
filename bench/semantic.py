"""Times `semantic refresh` on a copy of a tree: cold, with nothing changed, and after one file is edited.

python bench/semantic.py TREE LANGUAGE

The language's server must be installed. CPU time is that of kg and of the server together.
"""

import random
import statistics
import sys
import time
from contextlib import suppress

import psutil

from kg import Workspace
from tools import scratch_copy

EDITS = 10
ADDED = {
    "python": "\n\ndef added_{n}(value):\n    return str(value).strip()\n",
    "typescript": "\nexport function added{n}(value: number) {{ return String(value).trim(); }}\n",
    "go": "\nfunc added{n}(value int) int {{ return added{n}(value) }}\n",
}


def cpu_seconds():
    me, total = psutil.Process(), 0
    for process in [me, *me.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def refresh(workspace, language):
    began, used = time.perf_counter(), cpu_seconds()
    reply = workspace.semantic_refresh(language)
    if reply.exit_code:
        sys.exit(reply.text())
    return time.perf_counter() - began, cpu_seconds() - used, sum(each.asked for each in reply.servers)


def show(name, seconds, cpu, files):
    print(f"{name:<60} {seconds:6.2f} s  {cpu:6.2f} s CPU  {files:4g} files asked about", flush=True)


def measure(root, language):
    with Workspace.open(root, allow_risky_exec=True) as workspace:
        workspace.prepare()
        show("cold", *refresh(workspace, language))
        show("nothing changed", *refresh(workspace, language))
        with workspace._reading(None) as [reader]:
            paths = sorted(path for path, file in reader.files().items() if file.get("language") == language)
            used = [
                target for each in reader.dependencies().values() for target, _, _ in each if target in paths
            ]
        chosen = [*random.Random(0).sample(paths, min(EDITS, len(paths))), statistics.mode(sorted(used))]
        runs = []
        for n, path in enumerate(chosen):
            with (root / path).open("a") as file:
                file.write(ADDED[language].format(n=n))
            runs.append(refresh(workspace, language))
        show("one random file edited, median", *map(statistics.median, zip(*runs[:-1], strict=True)))
        show("one random file edited, slowest", *max(runs[:-1]))
        show(f"the most used file edited ({chosen[-1]})", *runs[-1])


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[2] not in ADDED:
        sys.exit(__doc__)
    with scratch_copy(sys.argv[1]) as tree:
        measure(tree, sys.argv[2])
