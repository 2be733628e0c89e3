"""Makes context tasks from real changes: the goal is a change's message, and the files are those it changed.

python bench/tasks.py TREE LOG        LOG is the output of `git log --stat`, as some releases ship it
python bench/tasks.py TREE PATCHES    a folder of patches with descriptions, such as debian/patches

It prints lines of {"id", "goal", "files"}, newest first, which `kg eval` reads. A change counts if it touches one to
three source files outside tests, all of which TREE still has.
"""

import json
import re
import sys
from itertools import islice
from pathlib import Path

from kg.ingest.syntax.languages import dialect_of
from kg.model.testfiles import is_test_path

MOST = 150
FIELD = re.compile(r"^ *(From|[A-Z][\w-]+):.*\n|^From \w{40} .*\n", re.MULTILINE)
CHORE = re.compile(r"bump|copyright|\(c\)|^merge|^revert|\d\.\d+\.\d", re.IGNORECASE)


def from_log(log):
    for entry in re.split(r"^commit ", log.read_text(errors="replace"), flags=re.MULTILINE)[1:]:
        message = "\n".join(re.findall(r"^    (.*)|^$", entry.partition("\n\n")[2], re.MULTILINE))
        yield entry[:10], message, re.findall(r"^ (\S+) +\|", entry, re.MULTILINE)


def from_patches(folder):
    for patch in sorted(path for path in folder.rglob("*") if path.is_file()):
        text = patch.read_text(errors="replace")
        head = re.split(r"^(?:---|diff |Index: )", text, maxsplit=1, flags=re.MULTILINE)[0]
        head = re.sub(r"^(Subject|Description): *(\[.*?\] *)*", "", head, flags=re.MULTILINE)
        yield patch.name, head, re.findall(r"^\+\+\+ [^/]+/(\S+)", text, re.MULTILINE)


def tasks(tree, changes):
    for id, message, paths in changes:
        paragraphs = re.split(r"\n\s*\n", FIELD.sub(_unless_prose, message + "\n").strip())
        goal = "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs[:2])
        files = sorted({p for p in paths if (d := dialect_of(p)) and d.grammar and not is_test_path(p)})
        is_usable = len(goal.split()) >= 4 and not CHORE.search(goal.partition("\n")[0])
        if is_usable and 1 <= len(files) <= 3 and all((tree / path).is_file() for path in files):
            yield {"id": id, "goal": goal, "files": files}


def _unless_prose(field):
    """`Parser: fix a crash` is a subject, and `Signed-off-by: ...` is not."""
    return (
        ""
        if re.search(r"@|://|^From |^ *(Date|Forwarded|Last-Update|Origin|Bug\S*):", field[0])
        else field[0]
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    tree, changes = map(Path, sys.argv[1:])
    for task in islice(tasks(tree, (from_patches if changes.is_dir() else from_log)(changes)), MOST):
        print(json.dumps(task))
