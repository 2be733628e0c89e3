"""Runs the fixtures under `languages/`: small projects whose comments say what each line must give.

[calls: a.py::f, g]   exactly these CALLS edges have a site on this line; no path means this file
[calls:]              none has: the call must not resolve
[may: ..] [refs: ..] [imports: ..] [inherits: ..] [implements: ..] [overrides: ..]    likewise
[unresolved: f] [external: g] [reads: h] [names: T]    exactly these names are kept as sites
[defines: method A.f]            exactly these symbols are on this line
[tests: A.f]                     those of them that are test code
[route: GET /a -> handler]       exactly these routes, with each of their handlers
[problem: syntax-error]          a diagnostic; any other one fails the test
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest
from support import everything, split_files

from kg.ingest.syntax.languages import dialects
from kg.model.graph import path_of

HERE = Path(__file__).parent / "languages"
FIXTURES = sorted(HERE.glob("*/*.txt"))
LABELS = {"CALLS": "calls", "MAY_CALL": "may", "REFERENCES": "refs"}
KINDS = "calls|may|refs|imports|inherits|implements|overrides|unresolved|external|reads|defines|tests|route|problem"
MARKER = re.compile(rf"\[({KINDS}):((?:[^\[\]]|\[[^\[\]]*\])*)\]")

each_fixture = pytest.mark.parametrize(
    "fixture", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}"
)


def facts_by_line(graph):
    found = defaultdict(set)
    nodes = {node.id: node for node in graph["nodes"]}

    def short(id, path):
        return id.partition(":")[2].removeprefix(path + "::")

    for edge in graph["edges"]:
        path = path_of(edge.source)
        for line in edge.lines:
            found[path, line, LABELS.get(edge.label, edge.label.lower())].add(short(edge.target, path))
        if edge.label == "HANDLES":
            route = nodes[edge.target]
            found[route.path, route.line, "route"].add(f"{route.name} -> {short(edge.source, route.path)}")
    for site in graph["sites"]:
        kind = (
            ("names" if site.external else "reads")
            if not site.is_call
            else "external"
            if site.external
            else "unresolved"
        )
        for line in site.lines:
            found[path_of(site.source), line, kind].add(site.name)
    for node in nodes.values():
        if node.label == "Symbol":
            found[node.path, node.line, "defines"].add(f"{node.kind} {short(node.id, node.path)}")
            found[node.path, node.line, "tests"].update([short(node.id, node.path)] * node.is_test)
    for problem in graph["diagnostics"]:
        found[problem.path, problem.line, "problem"].add(problem.code)
    return found


@each_fixture
def test_markers(folder, fixture):
    files = split_files(fixture.read_text())
    graph = everything(folder.write(files).kg)
    assert len(graph["edges"]) == graph["revision"][1].edges, "an edge has an end that is no node"
    found = facts_by_line(graph)
    expected = {place: set() for place in found if place[2] == "problem"}
    for path, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            for kind, listed in MARKER.findall(line):
                expected[path, number, kind] = set(filter(None, map(str.strip, listed.split(", "))))
    assert expected, "the fixture has no markers"
    wrong = [
        f"{place[0]}:{place[1]} {place[2]}: expected {sorted(wanted)}, found {sorted(found[place])}"
        for place, wanted in expected.items()
        if found[place] != wanted
    ]
    assert not wrong, "\n".join(wrong)


@each_fixture
def test_files_arriving_and_leaving_one_by_one_give_the_clean_build(folder, fixture):
    files = split_files(fixture.read_text())
    for path, text in files.items():
        folder.write({path: text}).kg.index()
    folder.assert_equals_clean_build()
    # Arriving in the other order, with a line added so that no revision is one seen before.
    folder.write(dict.fromkeys(files)).kg.index()
    for path, text in reversed(files.items()):
        folder.write({path: text + "\n"}).kg.index()
    folder.assert_equals_clean_build()
    for path in list(files)[::2]:
        folder.write({path: None}).kg.index()
    folder.assert_equals_clean_build()


def test_every_language_has_fixtures():
    assert {dialect.folder for dialect in dialects().values()} == {path.parent.name for path in FIXTURES}
