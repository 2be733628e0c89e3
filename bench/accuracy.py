"""Writes kg's answers about a tree in the form that a scorer with ground truth reads.

python bench/accuracy.py calls TREE            lines of {"src_path", "src_line", "dst_path", "dst_line"}
python bench/accuracy.py context TREE TASKS    for lines of {"id", "goal"}, lines of {"id", "files"}
"""

import json
import sys
from pathlib import Path

from kg import Workspace


def calls(workspace):
    rows = [json.loads(line) for line in workspace.export()]
    nodes = {row["id"]: row["properties"] for row in rows if row["type"] == "node"}
    for row in rows:
        if row["label"] == "CALLS":
            source, target = nodes[row["source"]], nodes[row["target"]]
            caller = {"src_path": source["path"], "src_line": source.get("line", 0)}
            yield caller | {"dst_path": target["path"], "dst_line": target["line"]}


def context(workspace, tasks):
    for task in map(json.loads, Path(tasks).read_text().splitlines()):
        yield {"id": task["id"], "files": [file.path for file in workspace.context(task["goal"]).files]}


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("calls", "context"):
        sys.exit(__doc__)
    with Workspace.open(sys.argv[2]) as opened:
        for line in {"calls": calls, "context": context}[sys.argv[1]](opened, *sys.argv[3:]):
            print(json.dumps(line))
