"""What is published matches the code."""

import re
import zlib
from itertools import combinations
from pathlib import Path

import pytest

from kg import Workspace
from kg.api.contracts import contracts
from kg.ingest.syntax.languages import dialects
from kg.model.testfiles import is_test_path
from kg.store.sqlite import schema

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("path", contracts())
def test_generated_files_are_current(path):
    assert (ROOT / path).read_text() == contracts()[path], "run `make contracts`"


def test_the_manual_names_every_file_ending():
    page = (ROOT / "docs/languages.md").read_text()
    assert [
        ending for dialect in dialects().values() for ending in dialect.endings if f"`{ending}`" not in page
    ] == []


def test_the_one_rule_for_test_files():
    tests = "calc_test.go tests/a.py a/test_b.py conftest.py a.spec.tsx a/__tests__/b.js m/src/test/java/A.java A.Tests/B.cs"
    others = "calc.go latest/a.go contest.py attests/a.py lib/test/client.py api/spec/a.ts testing.go protest_b.py src/main/java/a/test/A.java"
    assert [path for path in f"{tests} {others}".split() if is_test_path(path)] == tests.split()


def test_the_graph_files_tables_are_those_of_its_format():
    """Users' files have these tables. Other tables need the next format's name, and a migration to it."""
    tables = re.sub(r"--.*|\s", "", schema.TABLES)
    assert (schema.FILE_NAME, zlib.crc32(tables.encode())) == ("graph-2.db", 2105925982)


def test_no_part_of_the_workspace_hides_anothers_method():
    parts = [each for each in Workspace.__mro__ if each is not object]
    hidden = [
        (first.__name__, second.__name__, name)
        for first, second in combinations(parts, 2)
        for name, value in vars(first).items()
        if callable(value) and name in vars(second) and not issubclass(first, second)
    ]
    assert hidden == []
