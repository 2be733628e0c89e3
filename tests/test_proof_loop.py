"""The whole loop, as docs/proof-loop.md tells it: its files are written, and its commands are run."""

import re
import shlex
import subprocess
from pathlib import Path

from support import KG

PAGE = Path(__file__).parents[1] / "docs/proof-loop.md"
ID = re.compile(r"(?<=\b[VR][A-Z]-)[0-9a-f]{10}\b|\b[0-9a-f]{16}\b")


def test_the_page_is_what_happens(trusting, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    trusting.write({".gitignore": None})
    ids, output = {}, ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL):
        if language != "console":
            heading, _, content = block.partition("\n")
            trusting.write({heading.removeprefix("# "): content})
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *expected = step.splitlines()
            output = run(trusting, ID.sub(lambda id: ids[id[0]], command))
            expect(output, expected, ids)
    assert "Requirements proven: 1 of 1" in output


def run(project, command):
    line = re.sub("^kg", lambda _: shlex.join(KG), command)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(line, shell=True, cwd=project.root, **pipes)
    assert done.returncode == command.endswith("# exits 1"), done.stdout
    return done.stdout


def expect(output, lines, ids):
    """Each line in turn. An id of the page stands for the first real one that it meets."""
    rest = iter(output.splitlines())
    for line in lines:
        pattern = re.escape(ID.sub("\0", line)).replace("\0", "([0-9a-f]+)").replace("…", ".*")
        found = next(filter(None, (re.fullmatch(pattern, each) for each in rest)), None)
        assert found, f"{line}\nis not in\n{output}"
        for shown, real in zip(ID.findall(line), found.groups(), strict=True):
            assert ids.setdefault(shown, real) == real
