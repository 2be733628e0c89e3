"""Times each refusal under a cap on memory, and how large input within a limit grows in time and memory.

python bench/limits.py [--only WORD]

Each input is taken at a quarter of its size and at all of it. Growth in proportion gives a ratio of 4 or less.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from past_limits import MEMORY_BYTES, Trial, attempted
from shop import SHOP
from support import KG

from kg.ingest.providers.scip_format import read_index

CASE = '<testcase classname="tests.test_web" name="test_checkout[%d]"><system-out>%s</system-out></testcase>'


def lines(form, count):
    return "".join(form.replace("#", str(n)) for n in range(count))


def source(trial, n):
    trial.file(lines("def f#(a):\n    return f0(a) + #\n", n), "large.py")
    return ["index"]


def design(trial, n):
    trial.file(lines("- {id: D#, title: T, decision: D}\n", n), ".kg/design/decisions.yaml")
    return ["status"]


def settings(trial, n):
    trial.file(f"index.exclude = {[f'gen{k}/*.py' for k in range(n)]}", ".kg/config.toml")
    return ["status"]


def edit(trial, n):
    trial.file(text := "first\n" + lines("line # of it\n", n), "text.txt")
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    return ["file", "edit", "text.txt", sha256, '{"old": "first", "new": "1"}']


def replace_all(trial, n):
    trial.file(text := lines("line # of it\n", n), "text.txt")
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    return ["file", "edit", "text.txt", sha256, '{"old": "of", "new": "in", "all": true}']


def junit(trial, n):
    cases = "".join(CASE % (k, "output\n" * 700) for k in range(n))
    return ["evidence", "import", trial.file(f"<testsuite>{cases}</testsuite>")]


def junit_message(trial, n):
    case = (
        f'<testcase classname="tests.test_web" name="test_checkout"><error message="{"a" * n}"/></testcase>'
    )
    return ["evidence", "import", trial.file(f"<testsuite>{case}</testsuite>")]


def sarif(trial, n):
    place = {"physicalLocation": {"artifactLocation": {"uri": "shop/cart.py"}, "region": {"startLine": 3}}}
    results = [{"ruleId": "R", "message": {"text": f"Bad {k}."}, "locations": [place]} for k in range(n)]
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
    return ["problems", "import", trial.file(json.dumps(log))]


def lcov(trial, n):
    others = lines("SF:vendor/#.py\n" + lines("DA:#,1\n", 300) + "end_of_record\n", n)
    return ["coverage", "import", trial.file("SF:shop/cart.py\nDA:8,1\nend_of_record\n" + others)]


def scip(trial, n):
    index = read_index(b"\n\0")
    index.documents.add(relative_path="shop/cart.py")
    names = [{"range": [k, 0, 4], "symbol": f"scip-python python a 1 a/f{k}()."} for k in range(200)]
    other = type(index)(documents=[{"relative_path": "vendor.py", "occurrences": names}]).SerializeToString()
    return ["provider", "import", trial.file(index.SerializeToString() + other * n)]


def documents(trial, n):
    for k in range(n):
        trial.file(lines("# Part\n\nSome words about `Cart.total`, and more.\n\n", 2000), f"out/notes/{k}.md")
    return ["import", "out/notes"]


def cypher(trial, n):
    return ["cypher", "RETURN [" + "1," * n + "1] AS ones"]


# Near the limit; SCIP and LCOV at a tenth of it.
SIZES = {
    source: 50_000,
    design: 7000,
    settings: 10_000,
    edit: 1_700_000,
    replace_all: 1_700_000,
    junit: 96_000,
}
SIZES |= {
    junit_message: 480_000_000,
    sarif: 100_000,
    lcov: 35_000,
    scip: 12_000,
    documents: 280,
    cypher: 9900,
}


def cost(make, size):
    """Seconds and peak MB of the command."""
    with tempfile.TemporaryDirectory() as folder, Trial(Path(folder, "project")) as trial:
        trial.git("init", "-q")
        trial.write(SHOP).write({".gitignore": "out/\n"}).commit()
        command, environment = [*KG, *make(trial, size)], os.environ | {"KG_HOME": f"{folder}/home"}
        # A process starts with the peak memory of its parent, so a small one comes between.
        words = [sys.executable, "-c", MEASURE, *command]
        done = subprocess.run(words, cwd=trial.root, env=environment, capture_output=True, text=True)
        if done.stderr:
            sys.exit(f"{make.__name__}: {done.stderr[:500]}")
        return json.loads(done.stdout)


MEASURE = """
import os, subprocess, sys, time
began = time.monotonic()
used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2]
print([time.monotonic() - began, used.ru_maxrss / 1024])
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="refusals, or a part of an input's name")
    only = parser.parse_args().only
    if only in "refusals":
        with tempfile.TemporaryDirectory() as folder:
            outcomes, _ = attempted(folder)
        print(
            f"{len(outcomes)} refusals within {MEMORY_BYTES >> 20} MiB. The slowest, with making the input:"
        )
        for name in sorted(outcomes, key=lambda name: -outcomes[name]["seconds"])[:5]:
            print(f"  {outcomes[name]['seconds']:.2f} s  {name}")
    for make, size in SIZES.items():
        if only in make.__name__:
            (short, small), (long, large) = cost(make, size // 4), cost(make, size)
            print(
                f"{make.__name__:14} {long:6.1f} s, ratio {long / short:.1f}"
                f" {large:7.0f} MB, ratio {large / small:.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
