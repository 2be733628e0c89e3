"""One list of problems: its producers, freshness, identity, and who may hide what."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from planning import quickly
from shop import SHOP

from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound, Refused

MODEL = Caller("agent", is_operator=False, is_model=True)
RUFF = "[tool.ruff.lint]\nselect = ['F']\n"
CODE = "import os\n\n\ndef total(items):\n    unused = 1\n    return sum(items)\n"
DESIGN = """
- {id: pricing, name: Pricing, implementation: [{kind: file, path: shop/prices.py}]}
- {id: cart, name: Cart, implementation: [{kind: file, path: shop/cart.py}]}
"""


def listed(project, *paths, **arguments):
    return project.kg.problems(list(paths) or None, limit=1000, **arguments).problems.items


def brief(project, **arguments):
    return [(each.path, each.line, each.rule, each.current) for each in listed(project, **arguments)]


def note(path, line, message="It is wrong.", **more):
    return {"path": path, "line": line, "message": message, **more}


@pytest.fixture
def linted(trusting):
    trusting.write({"pyproject.toml": RUFF, "a.py": CODE, "b.py": "import sys\n"}).kg.quality_run("ruff")
    return trusting


def test_a_linters_findings_go_stale_keep_their_ids_and_come_back(linted):
    first = listed(linted)
    assert brief(linted) == [("a.py", 1, "F401", True), ("a.py", 5, "F841", True), ("b.py", 1, "F401", True)]
    assert (first[0].source, first[0].basis) == ("lint", "run")
    assert linted.kg.evidence_show(first[0].provenance).evidence.result == "fail"
    assert linted.kg.problems_show(first[1].id).symbol == "a.py::total"
    assert [(each.line, each.end_line) for each in linted.kg.problems_fix(first[0].id).edits] == [(1, 2)]

    linted.write({"a.py": "# One.\n# Two.\n" + CODE.replace("import os", "import re")})
    assert brief(linted) == [
        ("b.py", 1, "F401", True),
        ("a.py", None, "F401", False),
        ("a.py", 7, "F841", False),
    ]
    assert [each.fix for each in listed(linted, state="stale")] == [None, None]
    with pytest.raises(Refused, match="stale"):
        linted.kg.problems_fix(first[0].id)
    linted.kg.quality_run("ruff")
    assert [each.id in {old.id for old in first} for each in listed(linted)] == [False, True, True]

    linted.write({"a.py": "", "b.py": None}).kg.quality_run("ruff")
    assert brief(linted) == []
    linted.write({"a.py": CODE})
    assert listed(linted) == first[:2]


def test_a_linter_that_breaks_clears_nothing(linted):
    linted.write({"pyproject.toml": "[tool.ruff]\nline-length = 'long'\n"}).kg.quality_run("ruff")
    assert [each.rule for each in listed(linted)] == ["check-failed", "F401", "F841", "F401"]
    linted.write({"pyproject.toml": RUFF}).kg.quality_run("ruff")
    assert [each.rule for each in listed(linted)] == ["F401", "F841", "F401"]


def test_a_failed_test_stays_until_it_runs_again(trusting):
    tests = {
        f"test_{name}.py": f"import {name}\ndef test_it():\n    assert {name}.value() == 1\n" for name in "ab"
    }
    wrong = "def value(): return 2\n"
    trusting.write(
        {"pyproject.toml": "[tool.pytest.ini_options]\n", "a.py": wrong, "b.py": wrong, **tests}
    ).commit()
    trusting.kg.verify(full=True)
    first = listed(trusting, source="test")
    assert brief(trusting) == [("test_a.py", 3, "test-failed", True), ("test_b.py", 3, "test-failed", True)]
    trusting.replace("a.py", "2", "3").kg.verify()
    assert [(each.id, each.current) for each in listed(trusting)] == [
        (first[0].id, True),
        (first[1].id, False),
    ]
    trusting.replace("a.py", "3", "1").kg.verify()
    assert brief(trusting) == [("test_b.py", 3, "test-failed", False)]
    assert brief(trusting.write({"test_b.py": ""})) == []


def test_a_servers_diagnostics_depend_on_what_the_file_imports(pets):
    pets.replace("app.py", "    make()", "    make()  # bad").write({"other.py": "bad = 1\n"})
    assert pets.kg.problems_refresh(["*.py"]).counts.errors == 2
    assert brief(pets, source="lsp") == [("app.py", 4, "7", True), ("other.py", 1, "7", True)]
    pets.replace("lib.py", "make()", "make(kind)")
    assert [each.path for each in listed(pets, state="stale")] == ["app.py"]
    pets.write({"other.py": "good = 1\n"}).kg.semantic_diagnostics("other.py")
    assert [each.path for each in listed(pets)] == ["app.py"]
    assert pets.kg.problems_refresh().counts.stale == 0


def test_drift_is_listed_and_hiding_it_opens_no_gate(project):
    project.write(SHOP).write({".kg/design/components.yaml": DESIGN}).commit()
    [found] = listed(project, severity="error")
    assert (found.source, found.rule, found.path) == ("drift", "undeclared-dependency", "shop/cart.py")
    query = "MATCH (p:Problem {severity: 'error'})-[:FOUND_IN]->(place) RETURN p.id, place.path"
    for _ in ("before it is recorded", "and after"):
        assert project.kg.cypher(query).rows == [["problem:" + found.id, "shop/cart.py"]]
        for ask, kind in ((project.kg.search, "problem"), (project.kg.find, "Problem")):
            assert found.id in ask(found.rule, kind=kind).text()
        assert project.kg.context(f"fix {found.id}").files[0].path == "shop/cart.py"
        project.kg.problems_refresh()
    text = (project.root / "shop/cart.py").read_text()
    assert project.write({"shop/cart.py": ""}).kg.cypher(query).rows == []
    assert found.id not in str(project.graph())
    project.write({"shop/cart.py": text})
    project.kg.problems_dismiss([found.id], reason="soon")
    assert listed(project, severity="error") == []
    assert not project.kg.check().passed
    project.kg.problems_restore(found.id)
    project.kg.baseline()
    assert [each.note for each in listed(project, state="suppressed")] == ["accepted in .kg/baseline.json"]


def test_a_plans_findings_appear_only_once_every_review_is_in(bank):
    quickly(bank, low={"reviewers": ["correctness", "security"]}).kg.plan()
    finding = note("bank/web.py", 4, severity="error")
    with called_by(MODEL):
        for role, findings in (("correctness", [finding]), ("security", [])):
            assert listed(bank, source="review") == []
            job = bank.kg.plan_claim("ana", [role]).job.id
            bank.kg.plan_submit(job, "ana", {"verdict": "fail", "summary": "No.", "findings": findings})
        [found] = listed(bank, source="review")
        assert (found.producer, found.line, found.client) == ("plan:ana/correctness", 4, "agent")
        with pytest.raises(Refused):
            bank.kg.problems_publish(found.producer)


def test_a_producer_replaces_only_its_own(linted):
    linted.kg.problems_publish("ruff", [note("a.py", 4)])
    with called_by(MODEL):
        linted.kg.problems_publish("ruff", [note("b.py", 1)])
    with called_by(MODEL._replace(name="other")):
        linted.kg.problems_publish("ruff")
    assert [each.basis for each in listed(linted)] == ["run", "run", "run", "person", "claim"]
    with called_by(MODEL):
        linted.kg.problems_publish("ruff")
        with pytest.raises(Refused):
            linted.kg.problems_forget("ruff")
    assert [each.basis for each in listed(linted)] == ["run", "run", "run", "person"]
    assert linted.kg.problems_forget("Ruff").problems.total == 0


def test_a_model_only_proposes_to_hide(linted):
    id = listed(linted)[1].id
    with called_by(MODEL):
        [one] = linted.kg.problems_dismiss([id], reason="harmless").suppressions.items
        [rule] = linted.kg.problems_suppress("f401", reason="noise").suppressions.items
        with pytest.raises(Refused):
            linted.kg.problems_accept(rule.id)
    assert (one.status, rule.problems, linted.kg.problems().counts.proposed) == ("proposed", 2, 3)
    assert listed(linted)[1].note == "agent proposes to hide it: harmless"

    linted.kg.problems_accept(one.id)
    linted.kg.problems_restore(rule.id)
    linted.kg.problems_suppress("F401", producer="ruff", path="./b.py", reason="re-exported")
    with called_by(MODEL):
        assert linted.kg.problems_dismiss([id], reason="mine").suppressions.items[0].reason == "harmless"
        with pytest.raises(Refused):
            linted.kg.problems_restore(id)
    linted.write({"a.py": "\n\n" + CODE, "b.py": "import sys\nimport re\n"})
    assert linted.kg.quality_run("ruff").result == "fail"
    assert linted.kg.problems().counts.text() == "1 error, 1 dismissed, 2 suppressed."
    assert len(linted.kg.problems_restore(id).suppressions.items[0].history) == 3
    assert len(listed(linted)) == 2


def test_bad_input_names_its_cause_and_changes_nothing(folder):
    folder.write({"a.py": CODE}).kg.problems_publish("me", [note("a.py", 1)])
    for finding, error, cause in (
        (note("b.py", 1), NotFound, "b.py"),
        (note("a.py", 99), BadInput, "no line 99"),
        (note(None, 1), BadInput, "needs a path"),
        (note("a.py", 1, severity="fatal"), BadInput, "severity"),
    ):
        with pytest.raises(error, match=cause):
            folder.kg.problems_publish("me", [note("a.py", 2), finding])
    [kept] = listed(folder)
    with pytest.raises(BadInput, match="reason"):
        folder.kg.problems_dismiss([kept.id])
    with pytest.raises(NotFound):
        folder.kg.problems_dismiss([kept.id, "P-0"], reason="both")
    with pytest.raises(NotFound):
        folder.kg.problems_suppress("review", path="nowhere", reason="typo")
    assert listed(folder) == [kept]


def test_they_are_in_the_graph_in_search_and_in_context(linted):
    linted.commit()
    found = listed(linted)[1]
    assert linted.edges("FOUND_IN") >= {(found.id, "a.py::total")}
    assert linted.kg.cypher(saved="problem-hotspots").rows == [["a.py", "total", 1, 0]]
    reply = json.loads(
        linted.run("graphql", "{ graph { symbols { nodes { problems { nodes { rule } } } } } }").stdout
    )
    assert reply["data"]["graph"]["symbols"]["nodes"] == [{"problems": {"nodes": [{"rule": "F841"}]}}]
    assert linted.kg.search("never used").problems.items == [found]
    assert [each.ref for text in ("f841", found.id) for each in linted.kg.find(text).results.items] == [
        found.id
    ] * 2
    context = linted.kg.context(f"fix {found.id}")
    assert (context.symbols[0].ref, context.problems[0]) == ("a.py::total", found.text())
    assert linted.kg.symbol_context("total").problems.items[0] == found.text()
    assert "F841" not in linted.write({"a.py": "\n" + CODE}).kg.diff().text()


def test_a_model_reads_no_ignored_text_and_no_secret(linted):
    key = "Zq8vN3xK7pL2mW9rT4yB6cD1"
    linted.write({".aiignore": "a.py\n", "b.py": f"password = '{key}'\n"})
    quoting = note("b.py", 1, f"Possible hardcoded: {key}\n    return sum(items)")
    linted.kg.problems_publish("scan", [quoting])
    hidden = listed(linted, "a.py")[0].id
    with called_by(MODEL):
        asked = [
            ("problems", {}),
            ("problems_show", {"id": hidden}),
            ("search", {"text": "never", "kind": "problem"}),
            ("cypher", {"query": "MATCH (p:Problem)-->(n) RETURN toLower(p.message), n.name, p.fix"}),
        ]
        said = "\n".join(linted.kg.perform(*each).text() for each in asked)
        with pytest.raises(Refused, match="aiignore"):
            linted.kg.problems_fix(hidden)
    assert "a.py:5:5: error F841" in said
    assert [
        word for word in (key, key.lower(), "`unused`", "`os`", "total", "sum(items)") if word in said
    ] == []


def test_a_teams_store_has_them(linted, store):
    linted.commit()
    linted.kg.push(store.url)
    found = listed(linted)
    assert store.kg.problems().problems.items == found
    assert store.kg.problems_show(found[1].id).symbol == "a.py::total"
    linted.kg.problems_dismiss([found[1].id], reason="soon")
    linted.kg.push(store.url)
    query = "MATCH (p:Problem)-[:FOUND_IN]->(n) RETURN p.state, n.id ORDER BY n.id"
    assert store.kg.cypher(query).rows == linted.kg.cypher(query).rows
    assert store.kg.cypher(query).rows[-1] == ["dismissed", "symbol:a.py::total"]


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_give_what_a_new_graph_gives_and_only_unchanged_files_are_current(folder, seed):
    chance, ids = random.Random(seed), {}
    texts = {f"{name}.py": f"def {name}():\n    return 1\n" for name in "abc"}
    seen = set()
    folder.write(texts)
    for _ in range(15):
        path = chance.choice(sorted(texts))
        if chance.random() < 0.5:
            texts[path] = chance.choice(["\n" + texts[path], texts[path].lstrip()])
            folder.write(texts)
        else:
            folder.kg.problems_publish(path, [note(path, texts[path].count("\n"))])
            seen.add((path, texts[path]))
        for each in listed(folder):
            assert ids.setdefault(each.path, each.id) == each.id
            assert each.line == texts[each.path].count("\n")
            assert not each.current or (each.path, texts[each.path]) in seen
    before, state = folder.graph(), Path(folder.kg._location.state)
    folder.kg.close()
    for path in state.iterdir():
        if not path.name.startswith("records.db"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    del folder.kg
    assert folder.graph() == before


def ruff_log(project, path):
    subprocess.run(
        ["ruff", "check", "-n", "-q", "--output-format=sarif", "-o", path], cwd=project.root, check=False
    )
    return path


def test_ruffs_own_sarif_agrees_with_running_it(linted, tmp_path):
    linted.write({"é dir/c.py": b"\xef\xbb\xbfimport re\r\nx = 1\r\n"}).commit()
    linted.kg.quality_run("ruff")
    log = ruff_log(linted, tmp_path / "ruff.sarif")
    linted.kg.problems_import(str(log))
    assert brief(linted, source="sarif") == brief(linted, source="lint")
    run, imported = (listed(linted, source=source)[0] for source in ("lint", "sarif"))
    assert linted.kg.problems_fix(imported.id).edits == linted.kg.problems_fix(run.id).edits
    assert imported.url.startswith("https://") and imported.provenance.startswith("ruff ")

    # As from another machine, and saved with a byte order mark.
    before = [each.id for each in listed(linted)]
    log.write_text(log.read_text().replace(str(linted.root), "/C:/build/repo"), encoding="utf-8-sig")
    linted.kg.problems_import(str(log))
    assert [each.id for each in listed(linted)] == before

    linted.write({"b.py": "import json\n"})
    assert "Stale: 1 file" in linted.kg.problems_import(str(log)).text()
    assert [each.path for each in listed(linted, source="sarif", state="stale")] == ["b.py"]
    linted.kg.problems_import(str(log), at="HEAD")
    assert listed(linted, source="sarif", state="stale", at="HEAD") == []


def imported(project, results, **run):
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Scan"}}, "results": results, **run}]}
    path = project.root.parent / "log.sarif"
    path.write_text(json.dumps(log))
    return project.kg.problems_import(str(path))


def result(uri="a.py", line=1, region=(), **more):
    artifact = uri if isinstance(uri, dict) else {"uri": uri}
    place = {"artifactLocation": artifact, "region": {"startLine": line, **dict(region)}}
    return {"ruleId": "R", "message": {"text": "Bad."}, "locations": [{"physicalLocation": place}], **more}


def test_sarifs_indirections(folder):
    folder.write({"src/a.py": "x = '😀'; y = 1\n" + CODE})
    rule = {
        "id": "py/x",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"m": {"text": "{0} from [here](1) {{x}}"}},
    }
    results = [
        result(
            {"index": 0},
            region={"startColumn": 11},
            ruleId=None,
            rule={"index": 0, "toolComponent": {"index": 0}},
            message={"id": "m", "arguments": ["Taint"]},
        ),
        result("src/a.py", 2, kind="pass"),
        result("src/a.py", 3, baselineState="absent"),
        result("src/a.py", 4, suppressions=[{"kind": "external", "status": "rejected"}]),
        result("src/a.py", 5, suppressions=[{"kind": "inSource", "justification": "fine"}]),
        result("src/a.py", 6, kind="review"),
        result("/usr/lib/other.py"),
    ]
    reply = imported(
        folder,
        results,
        tool={"driver": {"name": "Scan"}, "extensions": [{"name": "pack", "rules": [rule]}]},
        artifacts=[{"location": {"uri": "a.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={"SRC": {"uri": "src/", "uriBaseId": "ROOT"}},
        automationDetails={"id": "python/2"},
        columnKind="utf16CodeUnits",
    )
    first, *rest = listed(folder, state="all")
    assert (first.producer, first.rule, first.message) == ("scan:python", "py/x", "Taint from here {x}")
    assert (first.severity, first.column) == ("error", 10)
    assert [(each.line, each.severity, each.note) for each in rest] == [
        (4, "warning", None),
        (6, "note", None),
        (5, "warning", "fine"),
    ]
    assert "Left out: 1 file" in reply.text()


@pytest.mark.parametrize(
    ("found", "run"),
    [
        (result(line=99), {}),
        (result(region={"snippet": {"text": "import re"}}), {}),
        (result(), {"artifacts": [{"location": {"uri": "a.py"}, "hashes": {"sha-256": "00"}}]}),
    ],
)
def test_a_log_of_other_text_is_stale(folder, found, run):
    imported(folder.write({"a.py": CODE}), [found], **run)
    assert brief(folder) == [("a.py", None, "R", False)]


def test_a_bad_or_unfinished_log_clears_nothing(folder, tmp_path):
    imported(folder.write({"a.py": CODE}), [result()])
    imported(folder, None)
    imported(folder, [], invocations=[{"executionSuccessful": False}])
    with pytest.raises(Refused, match="no file"):
        imported(folder, [result("elsewhere.py")])
    for text in ("", "[]", '{"version": "1.0.0"}', '{"version": "2.1.0", "runs": [{}]}', "[" * 100_000):
        (tmp_path / "bad.sarif").write_text(text)
        with pytest.raises(BadInput, match="SARIF"):
            folder.kg.problems_import(str(tmp_path / "bad.sarif"))
    assert len(listed(folder)) == 1
    assert imported(folder, []).problems.total == 0


@pytest.mark.parametrize("guess", ["margin = 4", "margin = 5"])
def test_an_import_tells_a_model_nothing_of_an_ignored_file(folder, guess):
    folder.write({".aiignore": "a.py\n", "a.py": "margin = 4\n"})
    run = {"tool": {"driver": {"name": "x"}}, "results": [result(region={"snippet": {"text": guess}})]}
    folder.write({"log.sarif": json.dumps({"version": "2.1.0", "runs": [run]})})
    with called_by(MODEL):
        [found] = folder.kg.problems_import("log.sarif").problems.items
    assert (found.current, found.basis) == (True, "claim")


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_staged_fixes_give_what_the_tool_itself_writes(trusting, mark, end):
    text = mark + "import os, re\nimport sys\nprint('😀', f'a', sys)\n".replace("\n", end)
    trusting.write({"pyproject.toml": RUFF, "a.py": text}).kg.quality_run("ruff")
    with called_by(MODEL):
        staged = trusting.kg.problems_stage([each.id for each in listed(trusting)])
    assert (trusting.root / "a.py").read_bytes() == text.encode()
    trusting.kg.changes_apply(staged.change_set.id)
    ours = (trusting.root / "a.py").read_bytes()
    subprocess.run(["ruff", "check", "-qn", "--fix"], cwd=trusting.write({"a.py": text}).root, check=True)
    assert ours == (trusting.root / "a.py").read_bytes()


def test_fixes_that_overlap_are_refused(folder):
    def fixing(rule, column):
        replacement = {"deletedRegion": {"startLine": 1, "startColumn": column}}
        change = {"artifactLocation": {"uri": "a.py"}, "replacements": [replacement]}
        return result(ruleId=rule, fixes=[{"artifactChanges": [change]}])

    found = imported(folder.write({"a.py": CODE}), [fixing("A", 1), fixing("B", 3)]).problems.items
    with pytest.raises(Refused, match="overlap"):
        folder.kg.problems_stage([each.id for each in found])


def test_a_change_to_a_linters_settings_makes_its_findings_stale(linted):
    [settings] = linted.root.glob("*.toml")
    settings.write_text(settings.read_text() + "\n# Another rule.\n")
    assert {each.current for each in listed(linted)} == {False}
