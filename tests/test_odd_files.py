"""A bad file is a diagnostic. It never fails the run or vanishes."""

import os
import random
from pathlib import Path

import pytest
from support import split_files

from kg.ingest.syntax.extract.extraction import extract
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.workers import pool

GOOD = {"good.py": "def f(): ...\nf()\n"}


def assert_others_unaffected(project):
    assert project.callers("good.py::f") == ["good.py"]


def test_videos_named_like_source_are_skipped(folder):
    folder.write({**GOOD, "clip.ts": b"G@\0\x10" * 225_000, "film.ts": b"", "poster.png": b""})
    for name in ("film.ts", "poster.png"):
        os.truncate(folder.root / name, 400_000_000)
    assert folder.problems() == {"clip.ts": "binary", "film.ts": "too-large"}
    assert {each.language: each.skipped for each in folder.kg.status().languages} == {
        "python": 0,
        "typescript": 2,
    }
    assert_others_unaffected(folder)


@pytest.mark.parametrize(
    ("name", "nested"),
    [
        ("deep.ts", "{\n" * 16_000 + "}\n" * 16_000),
        ("deep.go", "package a\nfunc g() {\n" + "{\n" * 16_000 + "}\n" * 16_001),
        ("deep.py", "x = " + "[\n" * 16_000 + "]\n" * 16_000),
    ],
    ids=["typescript", "go", "python"],
)
def test_deep_nesting_costs_only_that_definition(folder, name, nested):
    after = {"deep.ts": "function after() {}", "deep.go": "func after() {}", "deep.py": "def after(): ..."}[
        name
    ]
    assert folder.write({**GOOD, name: f"{nested}{after}\n"}).problems() == {name: "too-deep"}
    assert folder.kg.source("after").symbol.path == name
    assert_others_unaffected(folder)


def test_long_chains_and_doubling_values_stay_bounded(folder):
    chain = "class A:\n    def m(self): return self\nx = (A()\n" + ".m()\n" * 400 + ")\n"
    doubling = "def g(a=A):\n" + "    a = (a, a, g(a, a))\n" * 300 + "    return a\ng()[0][0].m()\n"
    aliases = "".join(f"def h{n}(): return (h{n + 1}(), h{n + 1}())\n" for n in range(200)) + "h0()[0].m()\n"
    assert folder.write({"chain.py": chain + doubling + aliases}).problems() == {}
    assert folder.callers("A.m") == ["chain.py"]


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("sum(range(10**14))", "timeout"),
        ("os.abort()", "parser-crashed"),
        ("1 / 0", "extraction-failed"),
    ],
)
@pytest.mark.own_parsers
def test_a_parser_that_hangs_or_crashes_costs_one_file(folder, monkeypatch, fault, code):
    # No grammar is known to do either, so the worker is made to, in C and holding the interpreter's lock.
    patch = (
        "import os; from kg.ingest.workers import worker; real = worker.extract;"
        f" worker.extract = lambda dialect, data: {fault} if b'BAD' in data else real(dialect, data); main()"
    )
    monkeypatch.setattr(pool, "_START", pool._START.removesuffix("main()") + patch)
    monkeypatch.setattr(pool, "FILE_SECONDS", 1.0)
    assert folder.write({**GOOD, "bad.py": "BAD = 1\n"}).problems() == {"bad.py": code}
    assert_others_unaffected(folder)


@pytest.mark.own_parsers
def test_a_parser_that_is_kept_waiting_costs_no_file(folder, monkeypatch):
    patch = (
        "import time; from kg.ingest.workers import worker; real = worker.extract;"
        " worker.extract = lambda *given: time.sleep(1.2) or real(*given); main()"
    )
    monkeypatch.setattr(pool, "_START", pool._START.removesuffix("main()") + patch)
    monkeypatch.setattr(pool, "FILE_SECONDS", 1.0)
    assert folder.write({"slow.py": "def f(): ...\n"}).problems() == {}


def test_each_files_parse_status_is_recorded_and_shown(folder):
    files = {
        "half.py": "def whole(): ...\n\ndef half(:\n",
        "wide.js": "var a=1;" * 5000,
        "utf16.py": "def f(): ...".encode("utf-16"),
        "latin.py": b"# caf\xe9\ndef latin():\n    'caf\xe9'\n",
        "package.json": "{ not json",
        "empty.py": "",
    }
    problems = {
        "half.py": "syntax-error",
        "wide.js": "minified",
        "utf16.py": "binary",
        "package.json": "bad-manifest",
    }
    assert folder.write(files).problems() == problems
    assert "half.py:3: warning syntax-error" in folder.run("status").stdout
    assert "syntax-error" in folder.kg.outline("half.py").text()
    assert [folder.kg.source(name).symbol.path for name in ("whole", "latin")] == ["half.py", "latin.py"]


def test_a_pipe_in_place_of_a_tracked_file_does_not_block(project):
    project.write({**GOOD, "pipe.py": ""}).commit()
    project.write({"pipe.py": None})
    os.mkfifo(project.root / "pipe.py")
    assert project.problems() == {"pipe.py": "unreadable"}


def test_an_empty_repository_answers(project):
    assert project.kg.index().totals.files == 0
    assert project.kg.diff().symbols.total == project.kg.impact().targets.total == 0
    assert project.kg.context("anything").readiness == "needs_target"


@pytest.mark.parametrize(
    "language", sorted((Path(__file__).parent / "languages").iterdir()), ids=lambda path: path.name
)
def test_half_typed_code_never_fails_extraction(language):
    dice = random.Random(0)
    for fixture in sorted(language.glob("*.txt")):
        for path, text in split_files(fixture.read_text()).items():
            for _ in range(25 if dialect_of(path) and text else 0):
                start = dice.randrange(len(text))
                end = start + dice.choice([1, 3, 12, len(text)])
                mangled = text[:start] + dice.choice(["", "", *"(){}[]<>\"',.:\n"]) + text[end:]
                assert extract(dialect_of(path).name, mangled.encode()).outline


def test_a_line_break_in_an_import_is_only_an_odd_package(folder):
    assert folder.write({"a.go": "package a\nimport `x\ny`\n"}).edges("IMPORTS") == {("a.go", "go:x y")}
