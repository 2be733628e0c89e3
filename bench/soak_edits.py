"""Seeded edits of a Python repository, of the kinds that people make. The tree keeps its size."""

import hashlib
import re
from functools import partial

from tools import git

HOT_FILES, NEW_FILES = 150, 8
FUNCTION = re.compile(r"^( *)def (\w+)\((\w+)[\w, ]*\)(?: -> [^:\n]+)?:\n", re.MULTILINE)
NOTES, REQUIREMENTS = "NOTES.md", ".kg/design/requirements/soak.yaml"


class Editor:
    """Each edit starts from a file's first text, so that none of them adds up."""

    def __init__(self, tree, chance, call):
        self.tree, self.chance, self.call, self.number = tree, chance, call, 0
        self.git = partial(git, tree)
        paths = [path for path in self.git("ls-files", "-z", "*.py").split("\0") if path]
        texts = {path: (tree / path).read_bytes().decode(errors="replace") for path in paths}
        usable = [path for path in paths if FUNCTION.search(texts[path]) and texts[path].isascii()]
        if not usable:
            raise SystemExit("The tree has no Python functions to edit.")
        self.first = {path: texts[path] for path in chance.sample(usable, min(HOT_FILES, len(usable)))}
        self.git("checkout", "-qB", "soak-a")
        self.commit()
        self.git("branch", "-f", "soak-b")
        self.kinds = {
            self.body: 40,
            self.signature: 12,
            self.change_set: 12,
            self.new_file: 6,
            self.delete_file: 3,
            self.rename_file: 4,
            self.syntax_error: 4,
            self.document: 4,
            self.design: 4,
            self.commit: 6,
            self.switch: 2,
            self.revert: 3,
        }

    def edit(self):
        self.number += 1
        self.chance.choices(list(self.kinds), list(self.kinds.values()))[0]()

    def pick(self):
        """A file that is in place, and one of the functions of its first text."""
        path = self.chance.choice([path for path in self.first if (self.tree / path).exists()])
        return path, self.chance.choice(list(FUNCTION.finditer(self.first[path])))

    def write(self, path, text):
        (self.tree / path).parent.mkdir(parents=True, exist_ok=True)
        (self.tree / path).write_bytes(text.encode())

    def with_line(self, function, line):
        return (
            f"{function.string[: function.end()]}{function[1]}    {line}\n{function.string[function.end() :]}"
        )

    def body(self):
        path, function = self.pick()
        self.write(path, self.with_line(function, f"step{self.number} = repr({function[3]})"))

    def signature(self):
        path, function = self.pick()
        at, text = self.chance.choice([(function.end(2), "_v"), (function.end(3), ", option")])
        self.write(path, f"{function.string[:at]}{text}{self.number}{function.string[at:]}")

    def syntax_error(self):
        path, function = self.pick()
        self.write(path, self.with_line(function, f"if step{self.number} ="))

    def change_set(self):
        """Written at once, or proposed and then applied, undone or rejected."""
        path, function = self.pick()
        file = {
            "path": path,
            "sha256": hashlib.sha256((self.tree / path).read_bytes()).hexdigest(),
            "content": self.with_line(function, f"undefined{self.number}({function[3]})"),
        }
        steps = self.chance.choice([(), (), ("apply",), ("apply", "undo"), ("reject",)])
        if not steps:
            self.call("apply_file_edits", {"files": [file]})
            return
        id = re.search(r"\b[0-9a-f]{16}\b", self.call("propose_changes", {"files": [file]}))[0]
        for step in steps:
            self.call(f"{step}_changes", {"id": id})

    def new_file(self):
        made = sorted(self.tree.glob("soak_*/feature.py"))
        for file in self.chance.sample(made, max(0, len(made) + 1 - NEW_FILES)):
            file.unlink()
            file.parent.rmdir()
        path, function = self.pick()
        module = path.removeprefix("src/").removesuffix(".py").replace("/", ".")
        text = f"import {module}\n\n\ndef feature{self.number}():\n    return {module}.{function[2]}()\n"
        self.write(f"soak_{self.number}/feature.py", text)

    def delete_file(self):
        self.put_back()
        (self.tree / self.pick()[0]).unlink()

    def rename_file(self):
        self.put_back()
        file = self.tree / self.pick()[0]
        file.rename(file.with_name(f"{file.stem}_moved{self.number}.py"))

    def put_back(self):
        """Whatever was deleted or renamed."""
        for path, text in self.first.items():
            if not (file := self.tree / path).exists():
                for moved in file.parent.glob(f"{file.stem}_moved*.py"):
                    moved.unlink()
                self.write(path, text)

    def document(self):
        path, function = self.pick()
        self.write(NOTES, f"# Notes\n\n## Step {self.number}\n\n`{function[2]}` in `{path}` has changed.\n")

    def design(self):
        self.write(
            REQUIREMENTS, f"- id: SOAK-{self.number}\n  title: Step {self.number}\n  intent: It works.\n"
        )

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", f"Step {self.number}", "--allow-empty")

    def switch(self):
        self.commit()
        self.git("checkout", "-q", "soak-b" if "soak-a" in self.git("branch", "--show-current") else "soak-a")

    def revert(self):
        self.git("checkout", "-q", "--", ".")
        self.git("clean", "-qfd")
