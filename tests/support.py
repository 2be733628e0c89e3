"""A scratch project, and the ways in which tests look at it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from unittest import mock

import psutil
import pytest

from kg import Workspace

KG = [sys.executable, "-P", "-m", "kg"]


def split_files(text):
    """Files, each after a line `--- PATH`. What comes before the first is a description."""
    _, *pieces = re.split(r"^--- (\S.*)\n", dedent(text), flags=re.MULTILINE)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


def leave_out(reason):
    """For a test whose tool is missing. CI must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def running_server(root, program, flags, environment):
    """Its process, and what it announced. It takes a free port, unless a flag names one."""
    command = [*program, "serve", "--port", "0", "--json", *flags]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.terminate()


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "kg" in self.__dict__:
            self.kg.close()

    @cached_property
    def kg(self):
        return Workspace.open(self.root)

    def write(self, files):
        """A dict of paths to text or bytes, or one text for `split_files`. None removes a file."""
        for path, content in (split_files(files) if isinstance(files, str) else files).items():
            target = self.root / path
            if content is None:
                target.unlink()
            else:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def replace(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        return self.write({path: text.replace(old, new)})

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)
        return done.stdout.decode(errors="replace").strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, **options):
        return subprocess.run([*KG, *arguments], cwd=self.root, capture_output=True, text=True, **options)

    @contextmanager
    def serving(self, *arguments, **environment):
        """A real `kg serve`. Gives what it announced: `url` and the tokens."""
        with running_server(self.root, KG, arguments, os.environ | environment) as (_, announced):
            yield announced

    def graph(self, at=None):
        return [json.loads(line) for line in self.kg.export(at=at)]

    def edges(self, label):
        rows = [row for row in self.graph() if row["type"] == "edge" and row["label"] == label]
        return {(row["source"].partition(":")[2], row["target"].partition(":")[2]) for row in rows}

    def callers(self, symbol, **arguments):
        return [link.symbol.ref for link in self.kg.callers(symbol, **arguments).callers.items]

    def problems(self):
        return {each.path: each.code for each in self.kg.status(limit=1000).diagnostics.items}

    def assert_equals_clean_build(self, with_records=False):
        kept = self.kg._records
        with (
            tempfile.TemporaryDirectory() as home,
            mock.patch.dict(os.environ, KG_HOME=home),
            Workspace.open(self.root) as clean,
        ):
            if with_records:
                kept._rows("VACUUM INTO ?", clean._records.path)
            expected = everything(clean)
        assert everything(self.kg) == expected


def everything(workspace):
    """All that a revision holds: more than an export shows, with every site's lines."""
    with workspace._reading(None) as [reader]:
        nodes = sorted(reader.all_nodes(), key=lambda node: node.id)
        return {
            "revision": (reader.revision.id, reader.totals()),
            "nodes": nodes,
            "edges": sorted(reader.all_edges(), key=repr),
            "sites": sorted(reader.sites_from([node.id for node in nodes]), key=repr),
            "diagnostics": sorted(reader.diagnostics()),
            "calls": reader.count_calls(),
        }
