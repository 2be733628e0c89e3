"""`kg verify` and `kg evidence import` with the real test runners."""

import json
import os
import subprocess
import sys

import pytest
from proving import need, require, results, sample, states


def expected(**by_state):
    return {test: state for state, tests in by_state.items() for test in tests}


def under(path, names):
    return [f"{path}::{name}" for name in names.split(",")]


def outcomes(project, run):
    [check] = [each for each in run.checks.items if each.dimension == "test"]
    return {each.symbol for each in project.kg.evidence_show(check.evidence).tests.items} - {None}


PY = "tests/test_calc.py"
PYTHON = expected(
    proven=under(PY, "test_same,test_each,TestOuter,TestInner,TestPartly.test_good,TestHeir,test_inherited"),
    failing=[
        *under(PY, "test_one_case_fails,test_error,TestPartly,test_subtests"),
        "tests/other/test_calc.py::test_same",
    ],
    inconclusive=under(PY, "test_one_case_is_skipped,test_skipped,test_expected_failure"),
    unproven=under(PY, "test_never_collected"),
)
JS = "test/calc.test.js"
NODE = expected(
    proven=under(JS, "add.same,keeps %i,calc v1.0.add,row,only true"),
    failing=[*under(JS, "calc v1.0.same,calc v1.0"), "test/other.test.js::only true"],
    inconclusive=under(JS, "skipped"),
    unproven=["test/broken.test.js::unloaded"],
)
JAVA_FILE = "src/test/java/shop/CalcTest.java"
JAVA = expected(
    proven=under(JAVA_FILE, "same,each,Inner,deep"),
    failing=[*under(JAVA_FILE, "error,CalcTest"), "src/test/java/other/CalcTest.java::same"],
    inconclusive=under(JAVA_FILE, "skipped"),
)


def test_pytest(trusting):
    require(sample(trusting, "python"), PYTHON).commit()
    run = trusting.kg.verify(full=True)
    assert (run.result, results(run)) == ("fail", {"pytest": "fail"})
    assert states(trusting) == PYTHON
    failure = next(each for each in run.findings.items if each.symbol == f"{PY}::test_one_case_fails")
    assert (failure.path, failure.line) == (PY, 13)
    assert "assert 1.5 == 1" in failure.text()

    trusting.replace("calc.py", "a + b", "b + a")
    quick = trusting.kg.verify()
    assert (quick.result, quick.checks.items[0].depth) == ("fail", "quick")
    # pytest would refuse the id of a test that it does not collect, so the whole file runs.
    assert {each.partition("::")[0] for each in outcomes(trusting, quick)} == {PY}


def test_a_quick_run_proves_only_the_tests_that_it_ran(trusting):
    trusting.write("""
        --- src/calc.py
        def add(a, b): return a + b
        def half(n): return n / 2
        --- tests/test_calc.py
        from calc import add, half
        class TestCalc:
            def test_add(self): assert add(1, 2) == 3
            def test_half(self): assert half(2) == 1
        """)
    names = [*under(PY, "test_add,test_half,TestCalc"), "pytest"]
    require(trusting, names).commit()
    trusting.replace("src/calc.py", "a + b", "b + a")
    assert trusting.kg.verify().result == "pass"
    assert list(map(states(trusting).get, names)) == ["proven", "unproven", "unproven", "unproven"]
    trusting.commit()
    assert trusting.kg.verify().notes == ["Every test is selected: no code has changed."]
    assert set(states(trusting).values()) == {"proven"}


def test_pytests_own_report_is_imported(trusting):
    require(sample(trusting, "python"), PYTHON)
    for family in ("xunit1", "xunit2"):
        trusting.write({"family.txt": family})
        command = [sys.executable, "-m", "pytest", "--junitxml=reports/all.xml", f"-ojunit_family={family}"]
        subprocess.run(command, cwd=trusting.root, capture_output=True)
        assert trusting.kg.evidence_import(["reports"]).unmatched.items == []
        assert states(trusting) == PYTHON | {f"{PY}::test_never_collected": "unproven"}


def test_go(trusting):
    wanted = expected(
        proven=["calc/calc_test.go::TestSame"],
        failing=[
            "calc/calc_test.go::TestSubtestFails",
            "other/other_test.go::TestSame",
            "crash/crash_test.go::TestCrashes",
        ],
        inconclusive=under("calc/calc_test.go", "TestSubtestIsSkipped,TestSkipped"),
        unproven=["broken/broken_test.go::TestUnbuilt", "crash/crash_test.go::TestAfterTheCrash"],
    )
    require(sample(trusting, "go"), wanted).write({"ugly.go": "package  shop\n"}).commit()
    run = trusting.kg.verify(full=True)
    assert results(run) == {"go-test": "fail", "gofmt": "fail", "go-build": "pass", "go-vet": "fail"}
    assert states(trusting) == wanted
    places = {(each.path, each.line, each.rule) for each in run.findings.items}
    assert places >= {
        ("calc/calc_test.go", 11, "test-failed"),
        ("ugly.go", None, "gofmt"),
        ("broken/broken_test.go", 5, "go-vet"),
    }

    trusting.replace("calc/calc.go", "a + b", "b + a")
    quick = trusting.kg.verify()
    assert (quick.result, outcomes(trusting, quick)) == ("pass", {"calc/calc_test.go::TestSame"})


def test_cargo(trusting):
    wanted = expected(
        proven=["src/calc.rs::same", "src/calc.rs::tests", "src/lib.rs::panics", "tests/outer.rs::same"],
        failing=["src/lib.rs::same", "src/lib.rs::tests"],
        inconclusive=["src/lib.rs::skipped"],
        unproven=["tests/crash.rs::crashes"],
    )
    require(sample(trusting, "rust"), wanted)
    run = trusting.kg.verify(full=True)  # it writes Cargo.lock, which is no edit
    assert results(run) == {"cargo-test": "fail", "cargo-check": "pass"}
    assert states(trusting) == wanted
    assert {(each.path, each.line) for each in run.findings.items} == {
        ("src/lib.rs", 7),
        ("tests/crash.rs", None),
    }

    trusting.commit()
    trusting.replace("src/lib.rs", "panic!()", 'panic!("on purpose")')
    quick = trusting.kg.verify()
    assert (quick.result, outcomes(trusting, quick)) == ("pass", {"src/lib.rs::tests.panics"})

    trusting.replace("src/calc.rs", "n / 2", "let unused = 1; n / 2")
    [warning] = trusting.kg.quality_run("types").findings.items
    assert (warning.path, warning.rule, warning.fix.edits[0].text) == (
        "src/calc.rs",
        "unused_variables",
        "_unused",
    )


@pytest.mark.parametrize(("runner", "script"), [("jest", "node -v"), ("vitest", "vitest run --globals")])
def test_node(trusting, runner, script):
    manifest = {"scripts": {"test": script}, "devDependencies": {runner: "*"}}
    require(sample(trusting, "node"), NODE).write({"package.json": json.dumps(manifest)}).commit()
    run = trusting.kg.verify(full=True)
    assert results(run) == {runner: "fail"}
    assert states(trusting) == NODE
    assert {each.path for each in run.findings.items} == {JS, "test/other.test.js", "test/broken.test.js"}

    trusting.replace("test/other.test.js", 'throw new Error("no");', "")
    quick = trusting.kg.verify()
    assert (quick.result, outcomes(trusting, quick)) == ("pass", {"test/other.test.js::only true"})

    if runner == "vitest":
        trusting.git("checkout", ".")
        trusting.write({"again.txt": ""})
        command = [
            "node_modules/.bin/vitest",
            "run",
            "--globals",
            "--reporter=junit",
            "--outputFile=reports/all.xml",
        ]
        subprocess.run(command, cwd=trusting.root, capture_output=True)
        trusting.kg.evidence_import(["reports/all.xml"])
        assert states(trusting) == NODE


def test_maven(trusting):
    require(sample(trusting, "java"), [*JAVA, f"{JAVA_FILE}::flaky"]).commit()
    assert results(trusting.kg.verify(full=True)) == {"maven": "fail"}
    found = states(trusting)
    assert found.pop(f"{JAVA_FILE}::flaky") in ("failing", "inconclusive")
    assert found == JAVA
    assert trusting.kg.evidence_import(["target/surefire-reports"]).unmatched.items == []

    # The reports of the other classes are still there, and are not this run's.
    other = "src/test/java/other/CalcTest.java"
    trusting.write(
        {
            other: None,
            other.replace(
                "Calc", "New"
            ): "package other;\nclass NewTest { @org.junit.jupiter.api.Test void t() {} }\n",
        }
    )
    quick = trusting.kg.verify()
    assert (quick.result, outcomes(trusting, quick)) == (
        "pass",
        {"src/test/java/other/NewTest.java::NewTest.t"},
    )


def test_a_file_that_is_put_back_with_its_old_time_is_built_again(trusting):
    need("cargo")
    code = "#[test]\nfn holds() { assert!(%s) }\n"
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    require(trusting.write({"Cargo.toml": manifest, "src/lib.rs": code % "true"}), ["src/lib.rs::holds"])
    for value, state in (("true", "proven"), ("false", "failing")):
        os.utime(trusting.write({"src/lib.rs": code % value}).root / "src/lib.rs", (1e9, 1e9))  # as `cp -p`
        trusting.kg.verify(["cargo-test"], full=True)
        assert states(trusting) == {"src/lib.rs::holds": state}
