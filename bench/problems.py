"""What problems cost: importing Ruff's SARIF, listing them, and each later edit.

python bench/problems.py REPOSITORY FILE [RULES]

It works on a copy. FILE is a Python file to edit, and RULES is Ruff's `--select`.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

from kg import Workspace
from tools import scratch_copy, timed


def report(name: str, work: Callable[[], object], times: int = 1) -> None:
    used = time.process_time()
    walls = [timed(work)[0] for _ in range(times)]
    cpu = (time.process_time() - used) / times
    print(f"{name}: {1000 * statistics.median(walls):,.0f} ms, {1000 * cpu:,.0f} ms of this process's CPU")


def main(repository: str, edited: str, rules: str = "E,F,B,SIM,UP") -> None:
    with scratch_copy(repository) as root:
        log = str(root.with_name("ruff.sarif"))
        ruff = ["ruff", "check", "-qn", "--isolated", "--exit-zero", f"--select={rules}"]
        subprocess.run([*ruff, "--output-format=sarif", "-o", log], cwd=root, check=True)
        with Workspace.open(root) as workspace:
            workspace.prepare()

            def edit() -> None:
                with (root / edited).open("a") as file:
                    file.write(f"x = {time.time_ns()}\n")
                workspace.outline(edited)

            report("an edit, with no problems", edit, 9)
            report("the import", lambda: workspace.problems_import(log, at="HEAD"))
            report("an edit", edit, 9)
            report("an edit, then a file's problems", lambda: (edit(), workspace.problems([edited])), 9)
            report("an edit, then all problems", lambda: (edit(), workspace.problems()), 9)
            print(workspace.problems().counts.text())


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
