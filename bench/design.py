"""Times drift, impact and the gate on a Python package with an inferred design, and checks rules against import-linter.

python bench/design.py TREE PACKAGE
"""

import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from speed import choose

from tools import Kg, McpClient, git, milliseconds, timed

RUNS = 5


def subpackages(tree, package):
    return sorted(init.parent.name for init in (tree / package).glob("*/__init__.py"))


def write_rules(tree, package):
    """For each subpackage, that it imports none that sorts after it. Most real code breaks such rules."""
    names = subpackages(tree, package)
    ours, theirs = [], [f"[importlinter]\nroot_package = {package}\n"]
    for position, name in enumerate(names[:-1], 1):
        later = names[position:]
        folders = ", ".join(f"{package}/{each}" for each in later)
        rule = f"{{kind: forbidden, from: {package}/{name}, to: [{folders}], ignore: [calls]}}"
        ours.append(f"- {{id: rule-{name}, title: a, statement: b, rule: {rule}}}\n")
        modules = "".join(f"\n    {package}.{each}" for each in later)
        theirs.append(
            f"[importlinter:contract:{name}]\nname = {name}\ntype = forbidden\nallow_indirect_imports = True\n"
            f"source_modules = {package}.{name}\nforbidden_modules = {modules}\n"
        )
    (tree / ".kg/design/constraints.yaml").write_text("".join(ours))
    (tree / ".importlinter").write_text("\n".join(theirs))


def compare_with_import_linter(kg, package):
    write_rules(kg.tree, package)
    linter = [str(Path(sys.executable).with_name("lint-imports"))]
    environment = kg.environment | {"COLUMNS": "500"}
    runs = [
        [
            timed(subprocess.run, command, cwd=kg.tree, env=environment, capture_output=True, text=True)
            for command in ([kg.binary, "check"], linter)
        ]
        for _ in range(RUNS + 1)
    ]
    ours, theirs = (median(run[side][0] for run in runs[1:]) for side in (0, 1))
    print(
        f"With {len(subpackages(kg.tree, package)) - 1} rules, warm: kg check {ours:.2f} s, lint-imports {theirs:.2f} s"
    )
    found = set(re.findall(r"([\w.]+) -> ([\w.]+) \(l\.", runs[-1][1][1].stdout))
    kg.run(["baseline"])
    listed = re.findall(r'"(\S+)\.py -> (\S+)\.py"', (kg.tree / ".kg/baseline.json").read_text())
    own = {tuple(path.removesuffix("/__init__").replace("/", ".") for path in pair) for pair in listed}
    print(
        f"Violating imports: both {len(own & found)}, only kg {sorted(own - found)}, only import-linter {sorted(found - own)}"
    )


def time_changes(kg):
    _, _, functions = choose(kg, 20)
    client = McpClient(kg)
    client.call("drift_status", {})
    times = {
        "drift, after an edit": [],
        "drift, again": [],
        "impact of a change, after an edit": [],
        "impact, again": [],
    }
    for symbol in functions:
        path = kg.tree / symbol["path"]
        lines = path.read_text().split("\n")
        original = "\n".join(lines)
        for tool, names in (("drift_status", list(times)[:2]), ("impact_analysis", list(times)[2:])):
            added = f"    print({random.random()})"
            path.write_text("\n".join([*lines[: symbol["end_line"]], added, *lines[symbol["end_line"] :]]))
            for name in names:
                times[name].append(milliseconds(client.call, tool, {}))
        path.write_text(original)
    client.close()
    for name, samples in times.items():
        print(f"MCP {name}: median {median(samples):.0f} ms, slowest {max(samples):.0f} ms")


def main(source, package):
    with tempfile.TemporaryDirectory() as scratch:
        kg = Kg(Path(sys.executable).with_name("kg"), source, Path(scratch))
        shutil.rmtree(kg.tree / ".kg", ignore_errors=True)
        kg.run(["index"])
        print(f"kg design init --infer: {kg.run(['design', 'init', '--infer']):.2f} s")
        git(kg.tree, "add", ".kg")
        git(kg.tree, "commit", "-qm", "Add a design")
        print(f"kg check: {median(kg.run(['check']) for _ in range(RUNS)):.2f} s")
        time_changes(kg)
        compare_with_import_linter(kg, package)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
