"""What a run may and may not prove, executors, stages and the quality matrix."""

import os
import re
import threading

import pytest
from proving import executors, need, require, results, script, states

from kg.actions.trust import NeedsApproval
from kg.actions.verification import ledger
from kg.actions.verification.catalogue import catalogue
from kg.actions.verification.findings import Findings
from kg.ingest.syntax.languages import dialects
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Cancelled, NotFound, Refused

CALC = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
}
ADD = "test_calc.py::test_add"
MODEL = Caller("agent", is_operator=False, is_model=True)


def test_from_the_command_line_a_person_approves_and_the_gate_follows_the_code(trusting):
    require(trusting.write(CALC), [ADD]).write(
        {".kg/project.yaml": "schema_version: 1\nname: calc\n"}
    ).commit()
    assert "needs_approval: pytest" in trusting.run("verify", "--dry-run").stdout
    refused = trusting.run("verify")
    assert (refused.returncode, "-m pytest" in refused.stderr) == (1, True)
    assert states(trusting) == {ADD: "unproven"}
    trusting.kg.trust_approve([each.id for each in trusting.kg.trust().requests.items])
    assert trusting.run("verify").returncode == 0
    assert trusting.kg.check(require_proof=True).passed

    trusting.replace("calc.py", "a + b", "a - b")
    assert states(trusting) == {ADD: "stale"}
    failed = trusting.run("verify")  # a selection of tests needs no approval of its own
    assert (failed.returncode, "test_calc.py:5: error test-failed" in failed.stdout) == (1, True)
    assert not trusting.kg.check(require_proof=True).passed
    trusting.replace("calc.py", "a - b", "a + b")
    assert trusting.kg.check(require_proof=True).passed
    assert trusting.git("status", "--short") == ""


def test_a_change_of_executors_needs_a_new_approval(project):
    executors(project, script("smoke", "pass"))
    with pytest.raises(NeedsApproval) as asked:
        project.kg.verify()
    project.kg.trust_approve(asked.value.ids)
    assert project.kg.verify().result == "pass"
    executors(project, script("smoke", "pass", timeout_seconds=9))
    with pytest.raises(NeedsApproval):
        project.kg.verify()


@pytest.mark.parametrize(
    "code",
    [
        "open('calc.py', 'a').write('# more')",
        "import time; time.sleep(.02); text = open('calc.py').read(); open('calc.py', 'w').write(''); open('calc.py', 'w').write(text)",
        "open('new.txt', 'w')",
        "import os; os.remove('calc.py')",
    ],
    ids=["an edit", "an edit that is undone", "a new file", "a removal"],
)
def test_a_run_during_which_files_change_proves_nothing(trusting, code):
    executors(require(trusting.write({"calc.py": "x = 1\n"}), ["smoke"]), script("smoke", code)).commit()
    run = trusting.kg.verify(full=True)
    assert (run.result, "changed during the run" in run.text()) == ("inconclusive", True)
    assert states(trusting) == states(trusting, at="HEAD") == {"smoke": "unproven"}


def test_whatever_is_not_a_pass_is_not_proof(trusting):
    report = '<testsuite><testcase classname="a" name="b"/></testsuite>'
    write = "import os, sys; os.makedirs('reports', exist_ok=True); open(sys.argv[-1] if sys.argv[1:] else 'reports/new.xml', 'w').write({!r})".format
    entries = {
        "unavailable": [{"id": "missing", "stage": "test", "program": "no-such-program"}],
        "inconclusive": [
            script("slow", "import time; time.sleep(60)", timeout_seconds=1),
            script("old-report", "pass", junit="reports/old.xml"),
            script("empty-report", write("<testsuite/>"), junit="reports/new.xml"),
        ],
        "fail": [
            script("status", write(report) + "; sys.exit(3)", junit="reports/*.xml"),
            script("cut-short", write(report[:-9]), junit="reports/new.xml"),
        ],
        "pass": [script("good", "", junit="{scratch}/r.xml", args=["-c", write(report), "{scratch}/r.xml"])],
    }
    wanted = {each["id"]: result for result, some in entries.items() for each in some}
    executors(require(trusting, wanted), *(each for some in entries.values() for each in some))
    run = trusting.write({"reports/old.xml": report}).kg.verify(full=True)
    assert (run.result, results(run)) == ("fail", wanted)
    assert [id for id, state in states(trusting).items() if state == "proven"] == ["good"]
    assert trusting.kg.verify(["missing", "good"]).exit_code == 1


def test_with_nothing_to_run_nothing_passes(trusting):
    trusting.write({"calc.py": ""})
    assert (trusting.kg.verify().exit_code, trusting.kg.stages_run().exit_code) == (1, 1)
    with pytest.raises(NotFound, match="Nothing is declared for 'fuzz'"):
        trusting.kg.stages_run(["fuzz"])


def test_a_run_can_be_cancelled_and_others_are_answered_meanwhile(trusting):
    code = "import os, time; os.mkdir('reports'); time.sleep(60)"
    executors(require(trusting, ["slow"]), script("slow", code))
    cancelled, seen = threading.Event(), []

    def ask():
        while not ((trusting.root / "reports").exists() or cancelled.wait(0.02)):
            pass
        seen.append(states(trusting))
        cancelled.set()

    threading.Thread(target=ask, daemon=True).start()
    with called_by(Caller(cancelled=cancelled)), pytest.raises(Cancelled):
        trusting.kg.verify()
    assert seen == [states(trusting)] == [{"slow": "unproven"}]


def test_a_model_learns_that_an_ignored_test_failed_and_no_more(trusting):
    hidden = "from calc import add\ndef test_private_formula():\n    assert add(40, 2) == 'the recipe'\n"
    trusting.write(CALC | {".aiignore": "test_hidden.py\n", "test_hidden.py": hidden}).commit()
    trusting.replace("calc.py", "a + b", "b + a")
    with called_by(MODEL):
        run = trusting.kg.perform("verify", {})
        replies = [
            run,
            trusting.kg.perform("evidence", {}),
            trusting.kg.perform("evidence_show", {"id": run.checks.items[0].evidence}),
        ]
    assert run.result == "fail"
    assert [word for word in ("private_formula", "recipe") if word in repr(replies)] == []


YAML = """\
schema_version: 1
executors:
  - id: canary
    stage: runtime_canary
    languages: [go]
    program: ./tools/canary
    args: [--port, 8080, no]
    cwd: .
    timeout_seconds: 60
"""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".kg/executors.yaml", YAML),
        (".wcode/executors.yml", "\ufeff" + YAML.replace("runtime_c", "Runtime-C").replace("\n", "\r\n\r\n")),
    ],
    ids=["clean", "as saved"],
)
def test_a_declared_stage(trusting, path, text):
    trusting.write({path: text, "tools/canary": '#!/bin/sh\ntest "$*" = "--port 8080 no"\n'})
    assert results(trusting.kg.stages()) == results(trusting.kg.stages_run()) == {"canary": "unavailable"}
    os.chmod(trusting.root / "tools/canary", 0o755)
    assert results(trusting.kg.stages_run(["runtime_canary"])) == {"canary": "pass"}
    assert trusting.problems() == {}
    with called_by(MODEL):
        assert "8080" not in trusting.kg.stages().text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runtime_canary", "canary", r":4: .*A stage is one of"),
        ("60", "soon", r":9: Expected `int`"),
        ("cwd: .", "cwd: ..", r":3: .*leads out of the repository"),
        ("cwd: .", "folder: .", r":3: .*unknown field `folder`"),
        ("cwd: .", "junit: ../*.xml", r":3: `junit` must be inside"),
        ("    program: ./tools/canary\n", "", r":3: 'canary' needs"),
        ("no]", "no", r":7: invalid YAML"),
        ("60\n", "60\n  - {id: Canary, enabled: false}\n", r":10: .*used twice"),
        ("version: 1", "version: 2", r":1: "),
    ],
)
def test_a_fault_in_executors_is_named_with_its_line(project, old, new, message):
    with pytest.raises(BadInput, match="executors.yaml" + message):
        project.write({".kg/executors.yaml": YAML.replace(old, new)}).kg.stages()


def test_hypothesis(trusting):
    test = "from hypothesis import given, strategies as st\nfrom calc import add\n@given(st.integers())\ndef test_zero(n):\n    assert add(n, 0) == n\n"
    require(trusting.write(CALC | {"test_laws.py": test}), ["test_laws.py::test_zero", ADD])
    assert results(trusting.kg.stages_run()) == {"hypothesis": "pass"}
    assert states(trusting) == {"test_laws.py::test_zero": "proven", ADD: "unproven"}
    trusting.replace("calc.py", "a + b", "min(a + b, 1000)")
    [finding] = trusting.kg.stages_run(["property"]).findings.items
    assert "1001" in finding.message


def test_go_fuzz(trusting):
    need("go")
    trusting.write("""
        --- go.mod
        module example.test/cut

        go 1.21
        --- cut/cut_test.go
        package cut

        import "testing"

        func FuzzSound(f *testing.F) { f.Fuzz(func(t *testing.T, s string) { _ = s[:0] }) }

        func FuzzFaulty(f *testing.F) {
            f.Add("abc")
            f.Fuzz(func(t *testing.T, s string) { if len(s) > 3 { t.Fatal("too long") } })
        }
        """)
    sound, faulty = "go-fuzz:cut/FuzzSound", "go-fuzz:cut/FuzzFaulty"
    require(trusting, [sound, faulty])
    # The input that it leaves in testdata/ is its finding, and no edit that would void it.
    assert results(trusting.kg.stages_run([faulty], fuzz_seconds=60)) == {faulty: "fail"}
    assert results(trusting.kg.stages_run([sound], fuzz_seconds=1)) == {sound: "pass"}
    assert states(trusting) == {sound: "proven", faulty: "failing"}


def test_an_outside_systems_stage_counts_for_the_revision_that_it_names(project):
    require(project, ["mutation"]).commit()
    project.write({"later.py": ""})
    with called_by(MODEL):
        assert "does not count" in project.kg.stages_submit("mutation", "pass", "ci", "HEAD").text()
    assert states(project, at="HEAD") == {"mutation": "unproven"}
    project.kg.stages_submit("mutation", "pass", "ci", "HEAD")
    assert (states(project, at="HEAD"), states(project)) == ({"mutation": "proven"}, {"mutation": "stale"})
    with called_by(MODEL):
        project.kg.stages_submit("mutation", "fail", "ci", "HEAD")
    assert states(project, at="HEAD") == {"mutation": "failing"}


def test_checks_are_found_where_projects_are_and_not_in_samples(project):
    project.write("""
        --- api/pyproject.toml
        [tool.ruff]
        --- api/tests/test_a.py
        --- api/examples/demo/pytest.ini
        --- go.mod
        --- a.go
        --- tools/go.mod
        --- tools/testdata/go.mod
        --- rust/Cargo.toml
        --- rust/member/Cargo.toml
        [dev-dependencies]
        proptest = "1"
        --- rust/member/src/lib.rs
        --- web/package.json
        {"scripts": {"test": "ava"}}
        --- web/a.js
        --- .kg/executors.yaml
        executors: [{id: gofmt, enabled: false}, {id: go-vet, enabled: false}, {id: go-build, enabled: false}]
        """)
    assert list(results(project.kg.verify(full=True, dry_run=True))) == [
        "pytest:api", "npm-test:web", "go-test", "go-test:tools", "cargo-test:rust", "ruff:api", "cargo-check:rust",
    ]  # fmt: skip
    assert list(results(project.kg.stages())) == ["proptest:rust/member"]
    with pytest.raises(Refused, match="not known to only check"):
        project.kg.quality_run("npm-test")


def test_the_matrix_tells_declared_from_available_and_only_the_declared_runs(trusting):
    source = "import os\n"
    trusting.write({"a.py": source, "pyproject.toml": "[tool.ruff]\nfix = true\n", ".bandit": ""})
    executors(trusting, {"id": "scan", "stage": "security", "program": "no-such-program"})
    [python] = trusting.kg.quality().languages.items
    found = {each.dimension: each.state for each in python.capabilities}
    assert len(found) == 12
    assert [found[each] for each in ("syntax", "lint", "types", "security", "fuzz")] == [
        "declared",
        "declared",
        "available",
        "missing",
        "missing",
    ]
    with pytest.raises(NotFound):
        trusting.kg.quality_run("mypy")

    run = trusting.kg.quality_run("ruff")
    assert (run.result, (trusting.root / "a.py").read_text()) == ("fail", source)
    [(evidence, complaints)] = ledger.complaints(trusting.kg._records, run.revision.id)
    [unused] = [each for each in complaints if each.rule == "F401"]
    assert (evidence.category, unused.path, unused.line, unused.fix.safe) == ("lint", "a.py", 1, True)
    assert [(each.line, each.end_line, each.text) for each in unused.fix.edits] == [(1, 2, "")]


def test_formatters_and_type_checkers_findings(trusting):
    trusting.write(
        {
            "a b.py": "x  =  1\n",
            "c.py": "y: int = ''\n",
            "pyproject.toml": "[tool.ruff.format]\nquote-style = 'single'\n[tool.mypy]\nfiles = ['c.py']\n",
        }
    )
    run = trusting.kg.verify(["format", "types"])
    assert [(each.path, each.line, each.rule) for each in run.findings.items] == [
        ("a b.py", None, "ruff-format"),
        ("c.py", 1, "assignment"),
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.x(3,7): error TS2322: Wrong type.", ("TS2322", "Wrong type.", "error")),
        ("./a.x:3:1: E302 expected 2 blank lines", ("E302", "expected 2 blank lines", "error")),
        ("a.x:3:1: warning: Quote this. [SC2086]", ("SC2086", "Quote this.", "warning")),
        ("  /r/sub/a.x:3:5 - error: Unbound (reportUnbound)", ("reportUnbound", "Unbound", "error")),
        ("[WARN] /r/sub/a.x:[3,5] Too long [LineLength]", ("LineLength", "Too long", "warning")),
    ],
)
def test_the_usual_forms_of_a_finding(line, expected):
    [found] = Findings("/r", "sub", {"sub/a.x"}, "tool").read("lines", f"12:30:01 start\n{line}\n", b"")
    assert (found.path, found.line, (found.rule, found.message, found.severity)) == ("sub/a.x", 3, expected)


def test_the_catalogue_is_whole():
    known = catalogue()
    covered = {language for each in known.ecosystems.values() for language in each.languages}
    assert covered == {name for name, each in dialects().items() if each.grammar}
    for name, tool in known.tools.items():
        assert tool.ecosystem in known.ecosystems and bool(tool.command) != bool(tool.through), name
        assert {*tool.through, *tool.unless} <= set(list(known.tools)[: list(known.tools).index(name)]), name
        assert all(re.compile(each) for each in (*tool.declared.values(), tool.leaves))


@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['./unit/']\n"},
        {"setup.cfg": "\ufeff[tool:pytest]\r\ntestpaths =\r\n    unit\r\n    other\r\n"},
    ],
)
def test_a_quick_run_has_no_test_that_a_full_run_lacks(project, settings):
    test = CALC["test_calc.py"]
    project.write(CALC | settings | {"unit/test_a.py": test, "examples/test_b.py": test}).commit()
    [check] = project.replace("calc.py", "a + b", "b + a").kg.verify(dry_run=True).checks.items
    assert check.command.endswith("report.xml' ./unit/test_a.py::test_add")
