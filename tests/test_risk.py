"""Risk and review, and the tests to run."""

import subprocess
import sys

import pytest

from kg.answers.change.signatures import only_adds_optional

BODY = ("shop/cart.py", "discount(1,", "discount(2,")


def reasons(project):
    risk = project.kg.risk()
    assert risk.level == next((each.level for each in risk.reasons.items), "none")
    return {each.code: each.level for each in risk.reasons.items}


def lines(count):
    return "".join(f"print({n})\n" for n in range(count))


def test_nothing_comments_and_a_tested_body(shop):
    assert reasons(shop) == {}
    shop.write({"README.md": "Words.\n"}).replace(
        "shop/cart.py", "class Gift", "# Note.\n" * 1200 + "class Gift"
    )
    assert reasons(shop) == {"cosmetic": "low"}
    shop.commit()
    assert reasons(shop.replace(*BODY)) == {"source-change": "low"}


@pytest.mark.parametrize(
    ("fields", "level"),
    [
        ("priority: high", "medium"),
        ("priority: critical", "high"),
        ("risk: {security: critical, performance: low}", "critical"),
    ],
)
def test_a_requirement_raises_the_level_of_its_code(shop, fields, level):
    shop.replace(".kg/design/requirements.yaml", "title:", f"{fields}\ntitle:").commit()
    assert reasons(shop.replace(*BODY)) == {"requirement": level}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop/prices.py": "RATE = 2\n"}, {"public-api": "high"}),
        ({"shop/prices.py": "RATE = 2\ndef discount(amount): ...\n"}, {"public-api": "high"}),
        ({"db/migrations/0002_add.py": "print()\n"}, {"migration": "high"}),
        (
            {"tests/test_web.py": "from shop.web import checkout\ndef test_checkout():\n    checkout()\n"},
            {"deleted-test": "high"},
        ),
        ({"a.py": "def check_password(): ...\n"}, {"security-sensitive": "high", "unreached": "medium"}),
        ({"a.py": "def author(): ...\n"}, {"unreached": "medium"}),
        ({"pyproject.toml": ""}, {"manifest": "medium"}),
        ({".kg/design/decisions.yaml": "id: D\n"}, {"invalid-design": "high"}),
        ({".kg/design/requirements/2.yaml": "{id: R2, title: a, intent: b}"}, {"missing-trace": "high"}),
        (
            {".kg/design/requirements/2.yaml": "{id: R2, title: a, intent: b, implemented_by: [web]}"},
            {"partial-trace": "medium"},
        ),
        ({"a.py": lines(399)}, {"source-change": "low"}),
        ({"a.py": lines(400)}, {"maintainability-concentrated-growth": "medium"}),
        ({f"{n}.py": lines(n + 1) for n in range(11)}, {"large-change": "medium"}),
        ({f"{n}.py": lines(n + 1) for n in range(51)}, {"large-change": "high"}),
    ],
)
def test_signals(shop, files, expected):
    assert reasons(shop.write(files)) == expected


@pytest.mark.parametrize(
    ("old", "new", "is_safe"),
    [
        ("def f(a)", "def f(a, b: dict[str, int] | None = None)", True),
        ("def f()", "def f(*, b=', ', **rest)", True),
        ("def f(a, *, c, **rest)", "def f(a, *, b=1, c, **rest)", True),
        ("f = (a: T): void", "f = (a: T, b?: (x: T, y: T) => T): void", True),
        ("func (c *T) f(a int) error", "func (c *T) f(a int, more ...Option) error", True),
        ("fun f(a: Map<A, B>)", "fun f(a: Map<A, B>, b: Map<A, B> = none)", True),
        ("def f(a)", "def f(a, b)", False),
        ("def f(a)", "def f(a, *, b)", False),
        ("def f(a)", "def f(a, b: Callable[..., Literal['=']])", False),
        ("def f(a=1)", "def f(b=1, a=1)", False),
        ("def f(a, *rest)", "def f(a, b=1, *rest)", False),
        ("def f(a)", "def f(a, /, b=1)", False),
        ("def f(a=1)", "def f(a=2, b=1)", False),
        ("def f(a) -> int", "def f(a, b=1) -> str", False),
        ("def f(a)", "async def f(a, b=1)", False),
        ("function f(a)", "function f(a, b: () => T)", False),
        ("function f(a)", "function f(a, { b = 1 })", False),
        ("void f(int a)", "void f(int a, char *b)", False),
        ("def f(a, b…", "def f(a, b=1…", False),
    ],
)
def test_which_new_parameters_leave_every_call_as_it_was(old, new, is_safe):
    assert only_adds_optional("f", old, new) is is_safe


def test_an_optional_parameter_breaks_no_caller_but_may_break_an_override(project):
    project.write(
        {
            "a.py": "class A:\n    def go(self, n): ...\n",
            "test_a.py": "from a import A\ndef test_go(): A().go(1)\n",
        }
    ).commit()
    assert reasons(project.replace("a.py", "n)", "n, fast=False)")) == {"source-change": "low"}
    assert reasons(project.replace("a.py", "    def", "    @staticmethod\n    def")) == {"public-api": "high"}
    project.replace("a.py", "    @staticmethod\n", "")
    project.write({"b.py": "from a import A\nclass B(A):\n    def go(self, n): ...\n"})
    assert reasons(project)["public-api"] == "high"


@pytest.mark.parametrize(
    ("changed", "selected"),
    [
        ("a.py::parse", ["test_a.py"]),
        ("b.ts::parse", ["b.test.js"]),
        ("c.c::parse", ["b.test.js", "test_a.py"]),
    ],
)
def test_a_name_selects_the_tests_that_could_mean_it(project, changed, selected):
    files = {
        "a.py": "def parse(): ...\n",
        "b.ts": "export function parse() {}\n",
        "c.c": "int parse(void) { return 0; }\n",
        "test_a.py": "def test_it(unknown):\n    unknown.parse()\n",
        "b.test.js": "test('it', (unknown) => unknown.parse())\n",
    }
    shown = project.write(files).kg.tests(changed).text()
    assert [path for path in sorted(files) if "test" in path and path in shown] == selected


def test_a_rename_that_brings_its_callers_along_breaks_no_api(shop):
    shop.replace("shop/prices.py", "discount", "rebate")
    assert reasons(shop) == {"public-api": "high", "unreached": "medium"}
    assert reasons(shop.replace("shop/cart.py", "discount", "rebate")) == {"source-change": "low"}


def test_crossing_a_thousand_lines_churn_across_scopes_and_fan_in(shop):
    scopes = "".join(f"  - {{id: {name}, roots: [{name}]}}\n" for name in "abc")
    shop.write({".kg/project.yaml": f"name: shop\nscopes:\n{scopes}", "a/x.py": lines(999)})
    shop.write(
        {
            "users.py": "from shop.prices import discount\n"
            + "".join(f"def f{n}(): discount()\n" for n in range(20))
        }
    ).commit()
    assert reasons(shop.write({"a/x.py": lines(1001)})) == {"maintainability-file-crossed-1k": "high"}
    shop.commit()
    shop.write({f"{name}/y.py": lines(340 + n) for n, name in enumerate("abc")})
    assert reasons(shop) == {"maintainability-cross-scope-churn": "medium"}
    shop.commit()
    assert reasons(shop.replace("shop/prices.py", "* RATE", "/ RATE")) == {"wide-fan-in": "medium"}


def test_a_review_has_files_new_drift_and_tests(shop):
    shop.write({"shop/wa.py": "import shop.prices\n"}).commit()
    review = shop.write({"shop/wb.py": "import shop.prices\n"}).replace(*BODY).kg.review()
    assert [(each.path, each.added, each.removed) for each in review.files.items] == [
        ("shop/cart.py", 1, 1),
        ("shop/wb.py", 1, 0),
    ]
    assert [site.path for each in review.drift.items for site in each.sites] == ["shop/wb.py"]
    assert [command.text() for command in review.run.commands] == ["pytest tests/test_web.py::test_checkout"]


LIBRARY = """
    --- lib.py
    REGISTRY = []
    def register(function):
        REGISTRY.append(function)
    class Box:
        def __len__(self):
            return size()
        def open(self):
            return opened()
    def size():
        return 1
    def opened():
        return 1
    def prepared():
        return 1
    def inherited():
        return 1
    def automatic():
        return 1
    @register
    def plugin():
        return 1
    --- tests/test_a.py
    import unittest
    import pytest
    import lib
    def test_len():
        assert len(lib.Box())
    @pytest.mark.parametrize("box", [lib.Box()])
    def test_untyped(box):
        assert box.open()
    def test_registry():
        assert lib.REGISTRY[0]()
    class Checks(unittest.TestCase):
        def setUp(self):
            lib.prepared()
        def test_nothing(self): ...
    class Mixin:
        def test_shared(self):
            lib.inherited()
    --- tests/test_b.py
    from test_a import Mixin
    class TestHeir(Mixin): ...
    --- tests/auto/conftest.py
    import pytest, lib
    @pytest.fixture(autouse=True)
    def always():
        lib.automatic()
    --- tests/auto/test_c.py
    def test_plain(): ...
    --- tests/test_far.py
    def test_far(): ...
"""


@pytest.mark.parametrize("function", ["size", "opened", "prepared", "inherited", "automatic", "plugin"])
def test_pytest_accepts_the_selection_and_it_has_every_test_that_fails(project, function):
    def failing(*arguments):
        command = [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-p",
            "no:xdist",
            "-p",
            "no:hypothesispytest",
            *arguments,
        ]
        done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
        assert done.returncode == 1, done.stdout + done.stderr
        return {line.split()[1] for line in done.stdout.splitlines() if line.startswith(("FAILED", "ERROR"))}

    project.write(LIBRARY).commit()
    [command] = (
        project.replace("lib.py", f"def {function}():\n    return 1", f"def {function}():\n    raise OSError")
        .kg.tests()
        .run.commands
    )
    assert failing(*command.arguments[1:]) == failing()
    assert not any("test_far" in argument for argument in command.arguments)


def test_commands_for_go_and_javascript_run_where_their_manifest_is(project):
    project.write("""
        --- api/go.mod
        module m
        --- api/calc/calc.go
        package calc
        func Add() int { return 1 }
        --- api/calc/calc_test.go
        package calc
        func TestAdd(t *T) { Add() }
        func TestOther(t *T) {}
        --- web site/package.json
        {"devDependencies": {"jest": "29"}}
        --- web site/a.ts
        export const a = () => 1;
        --- web site/a.test.ts
        import { a } from "./a";
        test("a", () => { a(); });
    """).commit()
    project.replace("api/calc/calc.go", "1", "2").replace("web site/a.ts", "1", "2")
    assert [command.text() for command in project.kg.tests().run.commands] == [
        "(cd ./api && go test ./calc -run '^(TestAdd)$')",
        "(cd './web site' && npx jest --runTestsByPath ./a.test.ts)",
    ]
    project.replace("web site/package.json", "jest", "vitest")
    run = project.kg.tests().run
    assert "package.json" in run.whole_suite
    assert [command.arguments for command in run.commands] == [
        ["go", "test", "./..."],
        ["npx", "vitest", "run"],
    ]


def test_mocha_takes_the_files_of_its_test_folder(project):
    project.write(
        {
            "package.json": '{"devDependencies": {"mocha": "10"}}',
            "a.js": "exports.a = () => 1\n",
            "test/a.js": "const { a } = require('../a')\nit('is one', () => a())\n",
        }
    ).commit()
    run = project.replace("a.js", "1", "2").kg.tests().run
    assert ([each.text() for each in run.commands], run.other_files) == (["npm test -- ./test/a.js"], [])


def test_removing_design_or_renaming_a_test_away_is_high(shop):
    assert reasons(
        shop.write({".kg/design/acceptance.yaml": None, ".kg/design/requirements.yaml": None})
    ) == {"design-removed": "high"}
    shop.commit()
    assert reasons(shop.replace("tests/test_web.py", "test_unrelated", "xtest_unrelated")) == {
        "deleted-test": "high"
    }
    shop.commit()
    shop.git("mv", "tests/test_web.py", "tests/old_web.py")
    assert reasons(shop) == {"deleted-test": "high"}


GO = {"go.mod": "module m\n", "a/a.go": "package a\nfunc F() int { return 1 }\n"}
PYTHON = {"a.py": "def f():\n    return 1\n"}
RUST = {"Cargo.toml": '[package]\nname = "a"\n'}


@pytest.mark.parametrize(
    ("files", "lines"),
    [
        (
            {**PYTHON, "test_a.py": "import a, pytest\npytest.importorskip('x')\ndef test_f(): a.f()\n"},
            ["pytest test_a.py"],
        ),
        ({**PYTHON, "test_a.py": "import a\nif a:\n    def test_f(): a.f()\n"}, ["pytest test_a.py"]),
        (
            {**PYTHON, "test_a.py": "import a\n@fixture\ndef test_x(): a.f()\ndef test_f(test_x): ...\n"},
            ["pytest test_a.py::test_f"],
        ),
        ({**GO, "a/a_test.go": "package a\nfunc TestMain(m *M) { F() }\n"}, ["go test ./a"]),
        (
            {**GO, "a/a_test.go": "//go:build slow\n\npackage a\nfunc TestF(t *T) { F() }\n"},
            ["a/a_test.go (no command is known for it)"],
        ),
        ({**RUST, "src/lib.rs": "pub fn f() -> i32 { return 1 }\n"}, ["cargo test"]),
        (
            {**RUST, "src/lib.rs": "pub fn f() -> i32 { return 1 }\n#[test]\nfn t() { f(); }\n"},
            ["cargo test -- t", "cargo test --doc"],
        ),
    ],
)
def test_a_command_names_only_what_its_runner_will_find(project, files, lines):
    project.write(files).commit()
    project.write({path: text.replace("return 1", "return 2") for path, text in files.items()})
    assert list(map(str.strip, project.kg.tests().run.lines()))[1:] == lines


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        (
            {
                "g.h": "int g(int a = 1);\nint other();\n",
                "g.cpp": '#include "g.h"\nint g(int a) { return a; }\nint other() { return 0; }\n',
            },
            ("g.h", "= 1", "= 2"),
        ),
        (
            {"m.mli": "val g : int -> int\nval other : int\n", "m.ml": "let g x = x\nlet other = 0\n"},
            ("m.mli", "int -> int", "bool -> bool"),
        ),
    ],
    ids=["header", "interface"],
)
def test_a_changed_declaration_is_a_change_of_what_it_declares(project, files, edit):
    project.write(files).commit()
    assert [
        item.name for item in project.replace(*edit).kg.impact().targets.items if item.kind != "file"
    ] == ["g"]
