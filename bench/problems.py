"""What problems cost: importing Ruff's SARIF, listing them, and each later edit.

python bench/problems.py REPOSITORY FILE [RULES]

It works on a copy. FILE is a Python file to edit, and RULES is Ruff's `--select`.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from kg import Workspace


def timed(name: str, work: Callable[[], object], times: int = 1) -> None:
    walls, used = [], time.process_time()
    for _ in range(times):
        start = time.perf_counter()
        work()
        walls.append(time.perf_counter() - start)
    cpu = (time.process_time() - used) / times
    print(f"{name}: {1000 * statistics.median(walls):,.0f} ms, {1000 * cpu:,.0f} ms of this process's CPU")


def main(repository: str, edited: str, rules: str = "E,F,B,SIM,UP") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KG_HOME"] = os.path.join(scratch, "state")
        root, log = Path(scratch, "copy"), os.path.join(scratch, "ruff.sarif")
        shutil.copytree(repository, root, symlinks=True)
        ruff = ["ruff", "check", "-qn", "--isolated", "--exit-zero", f"--select={rules}"]
        subprocess.run([*ruff, "--output-format=sarif", "-o", log], cwd=root, check=True)
        with Workspace.open(root) as workspace:
            workspace.prepare()

            def edit() -> None:
                with (root / edited).open("a") as file:
                    file.write(f"x = {time.time_ns()}\n")
                workspace.outline(edited)

            timed("an edit, with no problems", edit, 9)
            timed("the import", lambda: workspace.problems_import(log, at="HEAD"))
            timed("an edit", edit, 9)
            timed("an edit, then a file's problems", lambda: (edit(), workspace.problems([edited])), 9)
            timed("an edit, then all problems", lambda: (edit(), workspace.problems()), 9)
            print(workspace.problems().counts.text())


if __name__ == "__main__":
    main(*sys.argv[1:])
