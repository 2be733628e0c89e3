"""Coverage as the real tools write it: edges, their freshness, and the tests that are selected."""

import os
import random
import re
import subprocess
import sys
from textwrap import dedent

import pytest
from provider_tools import GO_CACHE, tool
from support import everything

from kg.ingest.providers.coverage.formats import Hits, read_report
from kg.ingest.providers.places import locate
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, KgError, NotFound, Refused

CALC = """
--- .gitignore
.coverage*
*.info
*.out
report*
__pycache__
--- pytest.ini
--- calc/__init__.py
--- calc/limits.py
MOST = 9
--- calc/ops.py
from functools import cache
from calc.limits import MOST

def add(a, b):
    return a + b

def mul(a, b):
    return min(a * b, MOST)

def hidden(a, b):
    return 0

def idle(
    a=1,
):
    return a

def make_table():
    return {"one": 1}

TABLE = make_table()

def load():
    return 5

@cache
def settings():
    return load()

def connect():
    return "db"

def apply(name, a, b):
    if name == "add":
        return add(a, b)
    return mul(a, b)
--- tests/test_ops.py
import pytest
from calc import ops

@pytest.fixture(scope="module")
def db():
    return ops.connect()

@pytest.mark.parametrize("a", [1, 2], ids=["a|b", "c::d"])
def test_add(a):
    assert ops.apply("add", a, 0) == a

def test_mul():
    assert ops.apply("mul", 2, 3) == 6

def test_computed():
    assert getattr(ops, "hid" + "den")(1, 2) == 0

def test_table():
    assert ops.TABLE["one"] == ops.add(1, 0)

def test_first(db):
    assert ops.settings() == ops.add(5, 0)

def test_second(db):
    assert ops.settings() == ops.add(5, 0)

class TestBase:
    def test_sum(self):
        assert ops.apply("add", 1, 1) == 2

class TestHeir(TestBase):
    pass
"""
PER_TEST = ("pytest", "-q", "-p", "no:cacheprovider", "--cov=calc", "--cov-context=test")


def python(project, *arguments):
    environment = os.environ | {"COVERAGE_CORE": "ctrace", "PYTHONDONTWRITEBYTECODE": "1"}
    environment |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_cov.plugin"}
    subprocess.run([sys.executable, "-m", *arguments], cwd=project.root, env=environment, check=True)


def short(ref):
    return ref.rpartition("::")[2]


def covers(project):
    """With no name for what ran outside any test."""
    return {(short(a) if "::" in a else "", short(b)) for a, b in project.edges("COVERS")}


def missed(project):
    return {short(target) for _, target in project.edges("MISSES")}


def selected(project, *target, **arguments):
    run = project.kg.tests(*target, **arguments).run
    names = {word.partition("::")[2] or word for each in run.commands for word in each.arguments[1:]}
    if "tests/test_ops.py" in names:
        names |= {*re.findall(r"(?:def|class) ([Tt]est\w+)", CALC), "TestBase::test_sum"}
    return names


def reasons(project):
    return {each.code: each.subjects for each in project.kg.risk().reasons.items}


@pytest.fixture
def calc(project):
    project.write(CALC).commit()
    return project


@pytest.fixture
def measured(calc):
    python(calc, *PER_TEST)
    calc.kg.coverage_import(".coverage")
    return calc


@pytest.mark.parametrize("form", ["lines", "branches", "json"])
def test_each_test_covers_what_it_ran_and_not_what_was_only_defined(calc, form):
    python(calc, *PER_TEST, *["--cov-branch"] * (form == "branches"))
    if form == "json":
        python(calc, "coverage", "json", "--show-contexts", "-o", "report.json")
    done = calc.run("coverage", "import", "report.json" if form == "json" else ".coverage")
    assert "each of 8 tests" in done.stdout
    adding = {
        (test, name) for test in ("test_add", "TestBase.test_sum", "TestHeir") for name in ("apply", "add")
    }
    assert covers(calc) == adding | {
        *(("test_first", name) for name in ("connect", "settings", "load", "add")),
        *(("test_mul", "apply"), ("test_mul", "mul"), ("test_computed", "hidden")),
        *(("test_table", "add"), ("test_second", "add"), ("", "make_table")),
    }
    assert missed(calc) == {"idle"}
    kinds = {(e.provider, e.precision) for e in everything(calc.kg)["edges"] if e.label == "COVERS"}
    assert kinds == {("coverage.py", "runtime")}


def test_contexts_by_function_name(calc):
    calc.write({".coveragerc": "[run]\ndynamic_context = test_function\ncontext = linux\nsource = calc\n"})
    python(calc, "coverage", "run", "-m", "pytest", "-q", "-p", "no:cacheprovider")
    calc.kg.coverage_import(".coverage")
    assert covers(calc) >= {("test_mul", "mul"), ("TestBase.test_sum", "add"), ("", "connect")}


def test_selection_narrows_finds_computed_calls_and_says_so(calc):
    assert selected(calc, "hidden") == set()
    assert "test_add" in selected(calc, "mul")
    assert calc.kg.tests("mul").run.coverage is None
    python(calc, *PER_TEST)
    calc.kg.coverage_import(".coverage")
    assert selected(calc, "hidden") == {"test_computed"}
    calc.replace("calc/ops.py", "a * b", "b * a")
    assert selected(calc) == {"test_mul"}
    assert (
        "coverage from coverage.py, fresh for 8 tests: 1 ran this code, and 0 more" in calc.kg.tests().text()
    )
    hit = calc.kg.impact().tests.items[0]
    assert (hit.symbol.name, hit.precision, hit.path[0].provider) == ("test_mul", "runtime", "coverage.py")
    assert [each.edge for each in calc.kg.diff().edges.items] == []


def test_what_coverage_cannot_see_is_selected_statically(measured):
    original = (measured.root / "calc/ops.py").read_text()
    for old, new, needed in [
        ("return 5", "return 6", {"test_first", "test_second"}),  # behind a cache
        ('"db"', '"other"', {"test_first", "test_second"}),  # in a shared fixture
        ('{"one": 1}', "{}", {"test_table"}),  # on import
        ("def mul(a, b)", "def mul(a, b, c=0)", {"test_mul"}),
    ]:
        measured.write({"calc/ops.py": original.replace(old, new)})
        assert needed <= selected(measured), old
    measured.write(
        {"calc/ops.py": original.replace("a * b", "times(a, b)") + "def times(a, b):\n    return 6\n"}
    )
    assert selected(measured) == {"test_mul"}
    measured.write({"calc/ops.py": original, "calc/limits.py": "MOST = 1\n"})
    assert selected(measured) == {"test_mul"}


def test_a_test_with_no_fresh_record_is_not_cleared(measured):
    measured.write({"tests/test_new.py": "from calc import ops\ndef test_new(): ops.apply('mul', 1, 1)\n"})
    measured.replace("calc/ops.py", 'name == "add"', 'name != "add"').commit()
    measured.replace("calc/ops.py", "a * b", "b * a")
    assert selected(measured) >= {"test_new", "test_add", "test_mul", "TestBase::test_sum", "TestHeir"}


def test_stale_records_leave_at_once_and_return_with_an_undo(measured):
    before, text = covers(measured), (measured.root / "calc/ops.py").read_text()
    assert covers(measured.write({"calc/ops.py": "# moved down\n" + text})) == before
    assert missed(measured) == set()
    measured.write({"calc/ops.py": text.replace("a * b", "b * a")})
    assert covers(measured) == {pair for pair in before if pair[0] != "test_mul"}
    assert covers(measured.write({"calc/ops.py": text + "print()\n"})) == set()
    assert covers(measured.write({"calc/ops.py": None})) == set()
    assert covers(measured.write({"calc/ops.py": text})) == before
    assert covers(measured.write({"calc/limits.py": "MOST = 1\n"})) == {("", "make_table")}


def test_no_edge_dangles_or_doubles_after_any_edits_and_imports(measured):
    rng = random.Random(3)
    texts = {path: (measured.root / path).read_text() for path in ("calc/ops.py", "tests/test_ops.py")}
    names = ["add", "mul", "idle", "load", "make_table", "test_mul", "TestHeir", "return 0"]
    (measured.root / "report").write_bytes((measured.root / ".coverage").read_bytes())
    measured.kg.coverage_import("report")
    for _ in range(25):
        path, name = rng.choice(sorted(texts)), rng.choice(names)
        measured.write({path: rng.choice([texts[path].replace(name, name + "1"), texts[path], ""])})
        graph = everything(measured.kg)
        keys = [(edge.label, edge.source, edge.target) for edge in graph["edges"]]
        assert len(keys) == len(set(keys))
        assert {id for key in keys for id in key[1:]} <= {node.id for node in graph["nodes"]}


def test_only_coverage_of_this_very_code_calls_a_function_untested(measured):
    measured.replace("calc/ops.py", "return a\n", "return -a\n").replace(
        "calc/ops.py", "return 0", "return +0"
    )
    assert reasons(measured) == {"unreached": ["calc/ops.py::idle"]}
    python(measured, *PER_TEST)
    measured.kg.coverage_import(".coverage")
    assert reasons(measured) == {"untested": ["calc/ops.py::idle"]}
    measured.write({"tests/test_idle.py": "from calc.ops import idle\ndef test_idle(): idle()\n"})
    assert "untested" not in reasons(measured)


def test_a_report_older_than_the_code_needs_its_commit(calc):
    python(calc, *PER_TEST)
    for path in ("calc/ops.py", "calc/limits.py", "calc/__init__.py"):
        calc.write({path: "\n" * 3 + (calc.root / path).read_text()})
    with pytest.raises(Refused, match=r"ops\.py: changed since the report"):
        calc.kg.coverage_import(".coverage")
    assert calc.kg.coverage_import(".coverage", at="HEAD").tests == 8
    assert ("test_mul", "mul") in covers(calc)
    assert "coverage.py" not in calc.kg.provider_forget("coverage.py").text()
    assert covers(calc) == set()


def test_lcov_with_no_tests_does_not_narrow(calc):
    static = selected(calc, "mul")
    python(calc, *PER_TEST, "--cov-report=lcov:lcov.info")
    text = (calc.root / "lcov.info").read_text()
    for saved in (
        text,
        "\ufeff\n" + text.replace("\n", " \r\n\r\n"),
        text.replace("calc/", "C:\\ci\\calc\\"),
    ):
        assert "names no test" in calc.write({"lcov.info": saved}).kg.coverage_import("lcov.info").text()
        assert (missed(calc), ("", "hidden") in covers(calc)) == ({"idle"}, True)
    assert selected(calc, "mul") == static


def test_lcov_from_node(project):
    project.write("""
        --- lib.js
        function used() { return 1; }
        const arrow = () => {
          return 2;
        };
        class Box {
          open() {
            return used();
          }
          shut() {
            return 4;
          }
        }
        module.exports = { Box, arrow };
        --- lib.test.js
        const { Box } = require("./lib");
        require("node:test")("opens", () => { new Box().open(); });
        """)
    subprocess.run([tool("c8"), "--reporter=lcovonly", "node", "lib.test.js"], cwd=project.root, check=True)
    assert project.kg.coverage_import("coverage/lcov.info").provider == "lcov"
    assert {name for _, name in covers(project)} >= {"used", "Box.open"}
    assert missed(project) == {"arrow", "Box.shut"}


def test_go_profiles_of_one_test_each(project):
    project.write("""
        --- .gitignore
        *.out
        --- go.mod
        module example.com/m/v2
        go 1.19
        --- calc/calc.go
        package calc
        func Add(a, b int) int { return a + b }
        func Mul(a, b int) int {
            return a * b
        }
        func Apply(add bool) int {
            if add {
                return Add(1, 2)
            }
            return Mul(1, 2)
        }
        --- calc/calc_test.go
        package calc
        import "testing"
        func TestAdd(t *testing.T) { Apply(true) }
        func TestMul(t *testing.T) { Apply(false) }
        """).commit()
    for name in ("TestAdd", "TestMul"):
        command = [tool("go"), "test", "-vet=off", "./...", "-run", name, "-coverprofile=cover.out"]
        subprocess.run(
            command,
            cwd=project.root,
            check=True,
            env=os.environ | {"GOTOOLCHAIN": "local", "GOCACHE": GO_CACHE},
        )
        project.kg.coverage_import("cover.out", test=name)
    assert covers(project) == {
        ("TestAdd", "Apply"),
        ("TestAdd", "Add"),
        ("TestMul", "Apply"),
        ("TestMul", "Mul"),
    }
    project.replace("calc/calc.go", "a * b", "b * a")
    assert project.kg.tests().run.commands[0].arguments[-1] == "^(TestMul)$"
    project.kg.coverage_import("cover.out", at="HEAD")
    assert missed(project.replace("calc/calc.go", "b * a", "a * b")) == {"Add"}
    with pytest.raises(BadInput, match="not a test"):
        project.kg.coverage_import("cover.out", test="Add")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_go_profile_may_have_any_line_ends(end):
    report = read_report(f"\ufeffmode: set{end}m/a.go:3.14,5.2 1 1{end}".encode())
    assert report.files["m/a.go"][""].lines == {3}


def test_lcov_names_tests_and_counts_functions_in_each_of_its_forms():
    text = """
        TN:one
        SF:a.c
        FN:1,f<a,b>
        FN:5,7,g
        FNDA:2,f<a,b>
        FNDA:0,g
        FNL:0,9,11
        FNA:0,3,h
        DA:2,1.2e+10,hash
        DA:6,0
        end_of_record
        """
    assert read_report(dedent(text).encode()).files == {
        "a.c": {"one": Hits({2}, {1: True, 5: False, 9: True})}
    }


@pytest.mark.parametrize(
    ("names", "folder", "expected"),
    [
        (["/r/src/p/a.py", "/usr/lib/util.py"], "", ["src/p/a.py"]),
        (["/tox/site-packages/p/a.py", "/tox/site-packages/p/util.py"], "", ["src/p/a.py", "src/p/util.py"]),
        (["lib/x.js"], "web/coverage", ["web/lib/x.js"]),
        (["/ci/util.py", "/ci/b.py", "/ci/c.py"], "", []),
        (["/r/build/p/a.py"], "", []),
    ],
)
def test_paths_are_found_by_their_common_start(names, folder, expected):
    paths = {"src/p/a.py", "src/p/util.py", "util.py", "web/lib/x.js", "app/lib/x.js"}
    assert sorted(locate(names, paths, "/r", folder).values()) == expected
    with pytest.raises(BadInput, match="fit both"):
        locate(["/ci/lib/x.js"], paths, "/r", "")


def test_bad_reports_are_named_and_lose_nothing(measured, tmp_path):
    before, data = covers(measured), (measured.root / ".coverage").read_bytes()
    for content, words in [
        (b"", "is not coverage"),
        (data[:5000], "damaged"),
        (b"SF:calc/ops.py\nDA:x\nend_of_record", "Line 2"),
        (b"SF:calc/ops.py\nDA:5,1\n", "cut short"),
        (b"SF:calc/ops.py\nDA:500,1\nend_of_record", "changed since"),
        (b"SF:other.py\nDA:5,1\nend_of_record", "not a source file"),
        (b"mode: set\nnonsense", "Line 2"),
        (b'{"files": 3}', "coverage json"),
    ]:
        with pytest.raises(KgError, match=words):
            measured.write({"report": content}).kg.coverage_import("report")
    with pytest.raises(NotFound):
        measured.kg.coverage_import("absent")
    with pytest.raises(BadInput, match="regular file"):
        measured.kg.coverage_import("calc")
    (tmp_path / "outside").write_bytes(data)
    with called_by(Caller("agent", is_operator=False)), pytest.raises(Refused, match="leads out"):
        measured.kg.coverage_import("../outside")
    assert covers(measured) == before
