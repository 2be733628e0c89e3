"""`kg evidence import`: the shapes that JUnit reports come in, and reports that must not count."""

import os
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from proving import SAMPLES, require, states

from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Refused

TEST = "tests/test_a.py::test_a"


def case(inner="", holder="tests.test_a", name="test_a", more=""):
    return f'<testcase classname="{holder}" name="{name}" {more}>{inner}</testcase>'


def imported(project, xml, name="report.xml", **arguments):
    path = project.root.parent / name
    path.write_bytes(xml if isinstance(xml, bytes) else xml.encode())
    return project.kg.evidence_import([str(path)], **arguments)


def suite(*cases, more=""):
    return f"<testsuite {more}>{''.join(cases)}</testsuite>"


@pytest.fixture
def tested(project):
    require(project.write({"tests/test_a.py": "def test_a(): ...\n"}), [TEST]).commit()
    return project


def test_each_shape_of_a_result(tested):
    shapes = {
        "proven": [
            suite(case("<system-err>error</system-err>")),
            f'<testsuites xmlns="urn:x">{suite(suite(case()))}</testsuites>',
            "\ufeff<?xml version='1.0' encoding='UTF-8'?>\r\n" + suite(case()),
            ("<?xml version='1.0' encoding='UTF-16'?>" + suite(case())).encode("utf-16"),
        ],
        "failing": [
            suite(case("<error/>")),
            suite(case("<skipped/><failure/>")),
            suite(case("<failure/>"), case()),
            suite(case(more='status="failed"')),
        ],
        "inconclusive": [
            suite(case("<skipped/>")),
            suite(case("<flakyFailure/>")),
            suite(case(more='status="notrun"')),
        ],
    }
    for turn in range(4):  # each state follows another one
        for state, reports in shapes.items():
            imported(tested, reports[turn % len(reports)])
            assert states(tested) == {TEST: state}, reports[turn % len(reports)]
    assert imported(tested, suite(case(), more='errors="1"')).evidence.result == "fail"


def test_a_test_is_proven_only_if_all_of_its_cases_in_all_reports_passed(tested):
    chance, latest = random.Random(2), {}
    for _ in range(25):
        name = chance.choice(["linux.xml", "macos.xml"])
        latest[name] = chance.choices(["", "<failure/>", "<skipped/>"], [6, 1, 1], k=chance.randint(1, 3))
        imported(
            tested, suite(*(case(each, name=f"test_a[{n}]") for n, each in enumerate(latest[name]))), name
        )
        said = "".join(each for cases in latest.values() for each in cases)
        assert states(tested) == {
            TEST: "failing" if "failure" in said else "inconclusive" if said else "proven"
        }


@pytest.mark.parametrize(
    ("sample", "attributes", "test"),
    [
        ("go", ("example.test/shop/other", "TestSame/sub"), "other/other_test.go::TestSame"),
        ("rust", ("my-shop", "calc::tests::same"), "src/calc.rs::same"),
        ("rust", ("my-shop::outer", "same"), "tests/outer.rs::same"),
        ("node", ("calc v1.0 add same", "calc v1.0 add same"), "test/calc.test.js::add.same"),
        ("node", ("same", "calc v1.0 add same"), "test/calc.test.js::add.same"),
        (
            "node",
            ("calc v1.0 add", "keeps 7", 'file="/ci/job/test/calc.test.js"'),
            "test/calc.test.js::keeps %i",
        ),
        ("java", ("shop.CalcTest$Inner", "deep()"), "src/test/java/shop/CalcTest.java::deep"),
        ("java", ("shop.CalcTest", "Adds up"), "src/test/java/shop/CalcTest.java::same"),
        ("java", ("shop.CalcTest", "[1] 1"), "src/test/java/shop/CalcTest.java::each"),
    ],
    ids=[
        "gotestsum",
        "nextest",
        "nextest target",
        "jest-junit",
        "mocha-junit-reporter",
        "mocha",
        "gradle",
        "gradle display name",
        "gradle row",
    ],
)
def test_other_runners_names_for_a_test(project, sample, attributes, test):
    require(project.write((SAMPLES / f"{sample}.txt").read_text()), [test])
    imported(project, suite(case("", *attributes)))
    assert states(project) == {test: "proven"}


def test_a_name_that_fits_two_tests_proves_neither(tested):
    other = "api/" + TEST
    require(tested.write({"api/tests/test_a.py": "def test_a(): ...\n"}), [TEST, other])
    assert imported(tested, suite(case())).unmatched.items == ["tests.test_a test_a"]
    assert set(states(tested).values()) == {"unproven"}
    imported(tested, suite(case()), ran_in="api")
    assert states(tested) == {TEST: "unproven", other: "proven"}


def test_a_report_that_is_older_than_the_code_needs_its_commit(tested):
    imported(tested, suite(case()), "old.xml", producer="earlier")
    old = tested.root.parent / "old.xml"
    os.utime(old, (time.time() - 5,) * 2)
    tested.replace("tests/test_a.py", "...", "assert 0")
    with pytest.raises(Refused, match="was written after"):
        tested.kg.evidence_import([str(old)])
    began = datetime.now(UTC) - timedelta(seconds=30)
    with pytest.raises(Refused, match="was written after"):
        imported(tested, suite(case(), more=f'timestamp="{began.isoformat()}" time="31"'))
    tested.kg.evidence_import([str(old)], at="HEAD")
    assert (states(tested), states(tested, at="HEAD")) == ({TEST: "stale"}, {TEST: "proven"})


BOMB = "<!DOCTYPE a [<!ENTITY e0 'xxxxxxxxxx'>" + "".join(
    f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(10)
)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("", "not well-formed"),
        (suite(case())[:-5], "cut short"),
        ("<coverage/>", "not a JUnit report"),
        ("<testsuites/>", "no test result"),
        ("<testsuite>" * 500, "nested more than"),
        (BOMB + "]>" + suite("&e10;"), "has a DOCTYPE"),
        ("<?xml version='1.0' encoding='nope'?><testsuite/>", "not well-formed"),
    ],
    ids=range(7),
)
def test_a_bad_report_is_refused_and_records_nothing(tested, xml, message):
    with pytest.raises(BadInput, match=message):
        imported(tested, xml)
    assert tested.kg.evidence().evidence.total == 0


def test_only_a_person_imports(tested):
    with called_by(Caller("agent", is_operator=False)), pytest.raises(Refused):
        imported(tested, suite(case()))


@pytest.mark.parametrize(
    ("row", "state"), [("keeps ", "failing"), ("a title that fits nothing", "inconclusive")]
)
def test_a_tables_odd_row_cannot_fail_unseen(project, row, state):
    test = "test/calc.test.js::keeps %i"
    require(project.write((SAMPLES / "node.txt").read_text()), [test])
    rows = (("", "keeps 1"), ("<failure/>", row))
    imported(
        project,
        suite(*(case(inner, "test/calc.test.js", f"calc v1.0 > add > {name}") for inner, name in rows)),
    )
    assert states(project) == {test: state}


def test_a_report_does_not_replace_another_of_the_same_name_or_folder(tested):
    outside = tested.root.parent
    for job, inner in (("linux", "<failure/>"), ("macos", "")):
        (outside / job).mkdir()
        imported(tested, suite(case(inner)), f"{job}/junit.xml")
    assert states(tested) == {TEST: "failing"}
    imported(tested, suite(case()), "linux/junit.xml")
    assert states(tested) == {TEST: "proven"}
    for job, inner in (("a", "<failure/>"), ("b", "")):
        for shard in "12":
            (outside / f"{job}{shard}.xml").write_text(suite(case(inner)))
        recorded = tested.kg.evidence_import([str(each) for each in outside.glob(f"{job}?.xml")])
    assert states(tested) == {TEST: "failing"} and str(outside) not in recorded.evidence.producer


@pytest.mark.parametrize("change", ["delete", "git rm", "move in"])
def test_a_change_that_writes_no_file_outdates_a_report_too(tested, change):
    tested.write(
        {"app/a.py": "a = 1\n", "app/b.py": "b = 1\n", "old/gone.py": "", "old/kept.py": ""}
    ).commit()
    (tested.root / "old/gone.py").unlink()  # before the tests, which is no fault
    (older := tested.root.parent / "older.py").write_text("a = 0\n")
    imported(tested, suite(case()))
    time.sleep(0.03)
    if change == "delete":
        (tested.root / "app/a.py").unlink()
    elif change == "git rm":
        tested.git("rm", "-rq", "app")
    else:
        older.replace(tested.root / "app/a.py")
    with pytest.raises(Refused, match=r"app/a\.py was"):
        tested.kg.evidence_import([str(tested.root.parent / "report.xml")])


def test_a_new_report_file_of_a_run_that_began_before_an_edit_is_refused(tested):
    hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    copied, with_no_zone = (
        suite(case(), more=f'timestamp="{hour_ago}" time="1"'),
        suite(case(more='time="600"')),
    )
    for report in (copied, with_no_zone):
        with pytest.raises(Refused, match="was written after"):
            imported(tested, report)
    imported(tested, suite(case(), more='timestamp="0001-01-01T00:00:00Z" time="0.000000"'))  # gotestsum
    for seconds in ("nan", "inf", "1,5", "-1e400", ""):
        imported(tested, suite(case(more=f'time="{seconds}"')))


def test_a_row_that_gradle_does_not_name_proves_neither_of_two_tables(project):
    tests = [f"src/test/java/shop/CalcTest.java::{name}" for name in ("each", "flaky")]
    require(project.write((SAMPLES / "java.txt").read_text()), tests)
    project.replace("src/test/java/shop/CalcTest.java", "@Test void flaky", "@RepeatedTest(2) void flaky")
    imported(project, suite(case("", "shop.CalcTest", "[1] 1")))
    assert set(states(project).values()) == {"unproven"}


def test_gos_helpers_and_benchmarks_are_not_missed_in_a_report(project):
    names = ("TestOne", "TestMain", "BenchmarkOne", "ExampleOne", "testHelper")
    code = "package a\n" + "".join(f"func {name}() {{}}\n" for name in names)
    project.write({"go.mod": "module a\n", "a_test.go": code})
    assert imported(project, suite(case("", "a", "TestOne"))).notes == []


def test_a_report_of_some_tests_does_not_pass_the_whole_check(project):
    others = {
        "tests/test_b.py": "def test_b():\n    def test_inner(): ...\n",
        "tests/conftest.py": "def test_client(): ...\n",
        "tests/test_helpers.py": "@pytest.fixture\ndef test_app(): ...\nclass View:\n    def test_func(self): ...\n",
        "examples/tests/test_c.py": "def test_c(): ...\n",
        "web/a.test.js": "test('x', () => {})\n",
    }
    require(project.write({"tests/test_a.py": "def test_a(): ...\n", **others}), [TEST, "pytest", "junit"])
    for check in ("pytest", "junit"):
        [note] = imported(project, suite(case()), check=check).notes
        assert "lack 1 test, such as tests/test_b.py::test_b" in note
    assert states(project) == {TEST: "proven", "pytest": "unproven", "junit": "unproven"}
    whole = suite(case(), case("<skipped/>", "tests.test_b", "test_b"))
    assert imported(project, whole, check="pytest").notes == []
    imported(project, suite(case()), full=True)
    assert set(states(project).values()) == {"proven"}


def test_a_unittest_class_of_any_name_is_missed(project):
    code = "import unittest\nclass Base(unittest.TestCase): ...\nclass Cart(Base):\n    def test_sum(self): ...\n"
    project.write({"tests/test_a.py": "def test_a(): ...\n", "tests/test_b.py": code})
    [note] = imported(project, suite(case())).notes
    assert "lack 1 test, such as tests/test_b.py::Cart.test_sum" in note
