"""A project whose language server is `fake_server.py`."""

import json
import os
import shlex
import sys
from pathlib import Path

import psutil
import pytest

from kg import Workspace

FAKE = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fake_server.py"))]
FILES = """
--- lib.py
class Cat:
    def speak(self): ...
class Dog:
    def speak(self): ...
def make(): ...
--- app.py
from lib import make
def run(pet):
    "😀"; pet.speak()
    make()
--- other.py
def idle(): ...
"""


class Fake:
    def __init__(self, log, monkeypatch):
        self.log, self._monkeypatch = log, monkeypatch
        log.touch()
        self.behave()

    def behave(self, *modes, timeout=None):
        self._monkeypatch.setenv("KG_SERVER_PYTHON", shlex.join([*FAKE, str(self.log), *modes]))
        if timeout:
            self._monkeypatch.setenv("KG_SERVER_TIMEOUT", str(timeout))

    def heard(self, method):
        messages = map(json.loads, self.log.read_text().splitlines())
        return [each for each in messages if each.get("method") == method]

    def asked_about(self):
        return [
            each["params"]["textDocument"]["uri"].rpartition("/")[2]
            for each in self.heard("textDocument/documentSymbol")
        ]

    def has_ended(self):
        return not psutil.wait_procs(
            [psutil.Process(pid) for each in self.heard("started") if psutil.pid_exists(pid := each["pid"])],
            10,
        )[1]


@pytest.fixture
def fake(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("KG_SERVER_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KG_SERVERS", str(tmp_path / "servers"))
    return Fake(tmp_path / "log", monkeypatch)


@pytest.fixture
def pets(folder, fake):
    folder.kg = Workspace.open(folder.write(FILES).root, allow_risky_exec=True)
    return folder
