"""Seeds faults in a Python package, runs its whole suite on each, and scores the tests that kg selects.

python bench/faults.py TREE PYTHON [--faults N] [--runs FILE] [--coverage]

TREE is a clean git checkout whose suite PYTHON can run with pytest. A fault makes one function, drawn at
random, raise at once, so every test that runs it fails. One that fails no test is drawn again.
With --coverage, kg first imports one run of the unchanged suite, for which PYTHON needs pytest-cov.
"""

import argparse
import ast
import json
import os
import random
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median

from kg import Workspace
from kg.model.testfiles import is_test_path


def pytest(tree, python, *arguments):
    environment = os.environ | {"PYTHONPATH": f"{tree}/src{os.pathsep}{tree}", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=no", *arguments]
    return subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, timeout=300)


def matching(tests, ids):
    """The tests that pytest's ids stand for: files, folders, classes or tests."""
    prefixes = tuple(id + separator for id in ids for separator in ("::", "[", "/"))
    return {test for test in tests if test in ids or test.startswith(prefixes)}


def failing(tree, python, tests):
    done = pytest(tree, python, "-rfE", "--continue-on-collection-errors")
    if done.returncode not in (0, 1):  # nothing could be loaded
        return set(tests)
    lines = [
        line.partition(" ")[2] for line in done.stdout.splitlines() if line.startswith(("FAILED ", "ERROR "))
    ]
    return matching(tests, {line.partition(" - ")[0] for line in lines})


def places(tree):
    """The first statement of each function of the package, where it has a line of its own."""
    packages = [init.parent for init in (*tree.glob("src/*/__init__.py"), *tree.glob("*/__init__.py"))]
    for path in sorted(path for package in packages for path in package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                first = node.body[0]
                line = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
                relative = path.relative_to(tree).as_posix()
                if not (
                    is_test_path(relative)
                    or path.read_bytes().splitlines()[line - 1][: first.col_offset].strip()
                ):
                    yield relative, line, first.col_offset


@contextmanager
def seeded(tree, path, line, column):
    original = (tree / path).read_bytes()
    lines = original.splitlines(keepends=True)
    lines.insert(line - 1, b" " * column + b"raise SystemError('seeded')\n")
    (tree / path).write_bytes(b"".join(lines))
    try:
        yield
    finally:
        (tree / path).write_bytes(original)


def run_faults(tree, python, count):
    tests = [line for line in pytest(tree, python, "--collect-only").stdout.splitlines() if "::" in line]
    broken = failing(tree, python, tests)
    candidates, faults = list(places(tree)), []
    random.Random(0).shuffle(candidates)
    while candidates and len(faults) < count:
        with seeded(tree, *(place := candidates.pop())):
            if failed := failing(tree, python, tests) - broken:
                faults.append((place, sorted(failed)))
    return {"tests": tests, "faults": faults}


def import_coverage(workspace, python, folder):
    os.environ |= {"COVERAGE_FILE": f"{folder}/.coverage", "COVERAGE_CORE": "ctrace"}
    pytest(Path(workspace.root), python, "--cov=.", "--cov-context=test", "--cov-report=")
    print(workspace.coverage_import(f"{folder}/.coverage").text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=lambda path: Path(path).resolve())
    parser.add_argument("python")
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--runs", type=Path, help="keeps the suite's results, to score again without it")
    parser.add_argument("--coverage", action="store_true")
    arguments = parser.parse_args()
    tree, saved = arguments.tree, arguments.runs
    runs = (
        json.loads(saved.read_text())
        if saved and saved.exists()
        else run_faults(tree, arguments.python, arguments.faults)
    )
    if saved:
        saved.write_text(json.dumps(runs))
    tests, rows = runs["tests"], []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KG_HOME"] = scratch  # no earlier import counts
        workspace = Workspace.open(tree)
        if arguments.coverage:
            import_coverage(workspace, arguments.python, scratch)
        for place, failed in runs["faults"]:
            with seeded(tree, *place):
                commands = [
                    each.arguments[1:] for each in workspace.tests().run.commands if each.folder == "."
                ]
            selected = (
                set(tests) if [] in commands else matching(tests, {id for each in commands for id in each})
            )
            rows.append((len(selected.intersection(failed)), len(failed), len(selected) / len(tests)))
            if missed := sorted(set(failed) - selected):
                print(f"{place[0]}:{place[1]} missed {len(missed)} of {len(failed)}, such as {missed[0]}")
        workspace.close()
    found, failed, shares = zip(*rows, strict=True)
    print(f"{tree.name}: {len(rows)} faults, {len(tests)} tests")
    print(f"  Failing tests that are selected: {sum(found) / sum(failed):.1%}")
    print(f"  The same, as a mean over faults: {mean(a / b for a, b, _ in rows):.1%}")
    print(f"  Faults with all of them selected: {sum(a == b for a, b, _ in rows)}")
    print(f"  Share of the suite that is selected: mean {mean(shares):.0%}, median {median(shares):.0%}")
    print(f"  Share of the suite that fails: mean {mean(failed) / len(tests):.0%}")


if __name__ == "__main__":
    main()
