"""Context for a task, for a behaviour and for a symbol."""

import hashlib
import random

import msgspec
import pytest
from shop import REQUIREMENTS, SHOP
from support import Project

from kg.model.caller import Caller, called_by
from kg.model.words import indexed_terms
from kg.store.sqlite.reader import SqliteReader


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    return project


def paths(project, goal, **arguments):
    return [file.path for file in project.kg.context(goal, **arguments).files]


def twins(*names):
    """Files that words alone cannot tell apart."""
    return dict.fromkeys(names, "def first():\n    return 1\n\ndef second():\n    return 'retry limit'\n")


def test_context_has_files_source_tests_and_design(shop):
    context = shop.kg.context("reject expired coupons")
    assert context.files[0].path == "shop/prices.py"
    assert context.files[0].sha256 == hashlib.sha256((shop.root / "shop/prices.py").read_bytes()).hexdigest()
    assert (context.symbols[0].callers, context.readiness) == (["shop/cart.py::Cart.total"], "ready")
    assert "coupon.expired" in context.symbols[0].source
    assert "Money is counted in cents." in [note.summary for note in context.design]
    assert (context.tests, context.advisories) == (["tests/test_web.py::test_checkout"], [])


@pytest.mark.parametrize(
    "goal", ["zebra", "fix the bug", "?", "paint a striped zebra near the giraffe cart pen"]
)
def test_a_goal_that_points_nowhere_needs_a_target(shop, goal):
    shop.write({"notes.py": "# fix this bug\n"})
    assert shop.kg.context(goal).readiness == "needs_target"


def test_the_index_has_words_and_the_pairs_in_identifiers():
    assert indexed_terms(b"parseHTTPDates = parse_http") == (
        "parse~2 http~2 date~1 parsehttp~1 httpdate~1",
        5,
    )


@pytest.mark.parametrize("goal", ["raise maxRetries", "raise `MAX_RETRIES`", "raise the max retries"])
def test_an_identifier_beats_its_words_apart(folder, goal):
    folder.write({"a.py": "retries = max(1, 2)\n# retries, max\n", "b.py": "print(options.max_retries, 1)\n"})
    assert paths(folder, goal) == ["b.py", "a.py"]


@pytest.mark.parametrize(
    ("goal", "best"),
    [
        ("`Lexer.scan` drops the token", "b/x.py::Lexer.scan"),
        ("Lexer::scan drops the token", "b/x.py::Lexer.scan"),
        ("Reader#scan drops the token", "a/x.py::Reader.scan"),
        ("tools.scan() drops the token", "tools.py::scan"),
        (r"the token is dropped in b\x.py", "b/x.py::Lexer.scan"),
        ("rounding is off", "tools.py::round_up"),
    ],
)
def test_names_and_paths_in_a_goal(folder, goal, best):
    method = "class {}:\n    def scan(self):\n        return token\n"
    folder.write({"a/x.py": method.format("Reader"), "b/x.py": method.format("Lexer")})
    folder.write({"tools.py": "def scan():\n    return token\n\ndef round_up(): ...\n"})
    assert folder.kg.context(goal).symbols[0].ref == best


TRACES = {
    "py": """Traceback (most recent call last):
  File "/srv/app/core/main.py", line 2, in run
  File "/venv/lib/python3.11/site-packages/core/work.py", line 5, in step
  File "/venv/lib/python3.11/site-packages/requests/work.py", line 1, in get
KeyError: 'retry limit'""",
    "js": "TypeError: retry limit\n    at step (file:///srv/core/work.js:5:3)\n    at /srv/core/main.js:2:1",
    "go": "panic: retry limit\n\ncore.step()\n\t/src/core/work.go:5 +0x1d\nmain.run()\n\t/src/core/main.go:2 +0x2",
    "java": "java.lang.Error: retry limit\n\tat core.work.step(work.java:5)\n\tat core.main.run(main.java:2)",
    "rs": "thread 'main' panicked at core/work.rs:5:9:\nretry limit\n   1: run\n   at ./core/main.rs:2:5",
    "cs": "Error: retry limit\n at W.step() in C:\\My App\\core\\work.cs:line 5\n at M() in C:\\My App\\core\\main.cs:line 2",
    "rb": "/app/core/work.rb:5:in `step': retry limit (RuntimeError)\n\tfrom /app/core/main.rb:2:in `run'",
    "php": "Error: retry limit\n#0 /www/core/work.php(5): step()\n#1 /www/core/main.php(2): run()",
}
CODE = {
    "py": "def one():\n    pass\n\ndef two():\n    pass\n",
    "js": "function one() {\n}\n\nfunction two() {\n}\n",
    "go": "package core\nfunc one() {}\n\nfunc two() {\n}\n",
    "java": "class A {\nvoid one() {}\n\nvoid two() {\n}\n}\n",
    "rs": "fn one() {\n}\n\nfn two() {\n}\n",
    "cs": "class A {\nvoid one() {}\n\nvoid two() {\n}\n}\n",
    "rb": "def one\nend\n\ndef two\nend\n",
    "php": "<?php\nfunction one() {}\n\nfunction two() {\n}\n",
}


def test_a_stack_trace_leads_to_its_innermost_frame_in_the_repository(folder):
    for suffix, code in CODE.items():
        folder.write(
            {f"{stem}.{suffix}": code for stem in ("src/core/main", "src/core/work", "other/work", "work")}
        )
    folder.write(twins("retry.py"))
    for suffix, trace in TRACES.items():
        context = folder.kg.context(trace)
        best = [file.path for file in context.files[:3]]
        assert best[0] == f"src/core/work.{suffix}"
        assert f"src/core/main.{suffix}" in best
        assert context.symbols[0].ref.endswith("two"), suffix


@pytest.mark.parametrize(
    ("suffix", "frame"),
    [
        (
            "go",
            "example.com/lib.(*T).{}(0xc0, {{0x1}})\n\t/home/u/go/pkg/mod/example.com/lib@v1.2.0/work.go:1 +0x1d",
        ),
        ("js", "    at Lib.{} [as run] (/srv/node_modules/lib/work.js:1:3)"),
        ("rs", "   2: lib::{}\n      at /home/u/.cargo/registry/src/lib-1.2.0/work.rs:1:5"),
        ("rb", "\tfrom /var/lib/gems/lib-1.2.0/work.rb:1:in 'block in Lib#{}'"),
    ],
)
def test_a_frame_of_an_installed_copy_counts_if_its_function_is_here(folder, suffix, frame):
    folder.write({f"work.{suffix}": CODE[suffix]} | twins("retry.py"))
    assert folder.kg.context("retry limit\n" + frame.format("two")).symbols[0].ref == f"work.{suffix}::two"
    assert paths(folder, "retry limit\n" + frame.format("foreign"))[0] == "retry.py"


def test_a_frame_of_another_library_does_not_lead_to_its_namesake(folder):
    folder.write({"lib/utils.js": CODE["js"]} | twins("retry.py"))
    assert paths(folder, "retry limit\n at merge (/srv/node_modules/qs/lib/utils.js:4:1)")[0] == "retry.py"


def test_the_root_cause_of_a_jvm_trace_is_its_innermost_frame(folder):
    folder.write({f"core/{stem}.java": CODE["java"] for stem in ("main", "work")})
    trace = "Error\n\tat core.main.two(main.java:5)\nCaused by: Fault\n\tat core.work.two(work.java:5)"
    assert paths(folder, trace) == ["core/work.java", "core/main.java"]


def test_a_file_is_found_by_the_name_that_people_call_it(folder):
    folder.write({"README.md": "# A\n", "Dockerfile": "FROM a\n"} | twins("retry.py"))
    assert paths(folder, "explain the retry limit in the README")[0] == "README.md"
    assert paths(folder, "use alpine in the Dockerfile") == ["Dockerfile"]


def test_an_excerpt_of_top_level_code_lists_only_its_own_calls(folder):
    code = "def near(): ...\ndef far(): ...\nfar()\n" + "print()\n" * 200 + "near(pool_timeout=3)\n"
    assert folder.write({"a.py": code}).kg.context("raise the pool timeout").symbols[0].callees == ["near"]


@pytest.mark.parametrize("trace", ['File "/srv/a.py", line 1, in second', "at app.A.second(a.py:1)"])
def test_the_function_of_a_frame_beats_its_stale_line(folder, trace):
    assert folder.write(twins("a.py")).kg.context(trace).symbols[0].ref == "a.py::second"


def test_an_excerpt_of_a_long_function_has_the_line_of_the_frame(folder):
    folder.write({"a.py": "def long():\n" + "".join(f"    step_{n}()\n" for n in range(2, 900))})
    context = folder.kg.context("crash at a.py:700", budget=1000)
    assert "step_700()" in context.symbols[0].source
    assert (context.readiness, context.trimmed) == ("needs_source", True)


def test_code_outside_symbols_and_files_of_other_kinds_are_quoted(folder):
    settings = "".join(f"print({n})\n" for n in range(200))
    folder.write(
        {"setup.py": f"{settings}configure(pool_timeout=3)\n{settings}", "ci.yml": "image: debian\n"}
    )
    assert "pool_timeout=3" in folder.kg.context("raise the pool timeout").symbols[0].source
    assert folder.kg.context("use alpine in ci.yml").symbols[0].source == "image: debian"


@pytest.mark.parametrize(
    ("manifest", "line"),
    [
        ("package.json", '"body-parser": "^1.20.1",'),
        ("pyproject.toml", '"Body-Parser[fast]>=1.2",'),
        ("Cargo.toml", 'body-parser = { version = "1" }'),
        ("go.mod", "example.org/body-parser/v2 v2.0.1"),
        ("pom.xml", "<artifactId>body-parser</artifactId>"),
    ],
)
def test_a_goal_about_a_dependency_leads_to_its_line_in_the_manifest(folder, manifest, line):
    code = "const bodyParser = require('body-parser')\nfunction parseBody() { return bodyParser() }\n"
    folder.write({manifest: "\n" * 99 + line + "\n" * 99, "body.js": code, "yarn.lock": "body-parser@1"})
    context = folder.kg.context("bump body-parser")
    assert [file.path for file in context.files] == [manifest, "body.js"]
    assert line in context.symbols[0].source
    assert paths(folder, "body-parser drops the last byte of an upgrade") == ["body.js"]


def test_a_file_that_the_best_one_uses_beats_its_equal(folder):
    folder.write(twins("aa.py", "zz.py") | {"client.py": "import zz\ndef fetch_page(): zz.first()\n"})
    assert paths(folder, "fetch_page ignores the retry limit") == ["client.py", "zz.py", "aa.py"]


def test_tests_and_examples_come_after_their_equals_unless_named(folder):
    folder.write(twins("examples/a.py", "tests/test_a.py", "z.py"))
    assert paths(folder, "retry limit") == ["z.py", "examples/a.py", "tests/test_a.py"]
    assert paths(folder, "retry limit in tests/test_a.py")[0] == "tests/test_a.py"
    folder.write({"tests/test_b.py": "def test_backoff_grows(): ...\n"})
    assert paths(folder, "test_backoff_grows is flaky at the retry limit")[0] == "tests/test_b.py"


def test_history_tells_equals_apart_and_belongs_to_the_revision(project):
    first = project.write(twins("aa.py", "mm.py", "zz.py")).commit()
    for path in ("mm.py", "zz.py", "zz.py", "zz.py"):
        project.write({path: (project.root / path).read_text() + "\n"}).commit()
    project.write({f"bulk/{n}.txt": "" for n in range(30)}).replace("aa.py", "1", "2").commit()
    assert paths(project, "retry limit")[0] == "zz.py"
    assert paths(project, "retry limit", at=first) == ["aa.py", "mm.py", "zz.py"]


@pytest.mark.parametrize("goal", ["implement REQ-1.", "AC-1 fails", "items do not add up"])
def test_design_leads_to_code_that_has_none_of_the_words(shop, goal):
    context = shop.write(REQUIREMENTS).kg.context(goal)
    assert context.files[0].path == "shop/cart.py"
    assert {"REQ-1", "AC-1", "cart"} <= {note.id for note in context.design}


def test_only_a_confirmed_fact_expands_the_goal(shop):
    fact = shop.kg.facts_record("voucher", meaning="What marketing calls a coupon.", alias=["coupon"]).fact
    assert paths(shop, "voucher") == []
    shop.kg.facts_confirm(fact.id)
    context = shop.kg.context("voucher")
    assert context.files[0].path == "shop/prices.py"
    assert "What marketing calls a coupon." in [note.summary for note in context.design]


def test_documents_that_mention_the_code_are_listed(shop):
    shop.write({"guide.md": "# Guide\n\n## Sales\n\nCall `discount()` once.\n\n## Other\n\nNothing.\n"})
    [section] = shop.kg.context("reject expired coupons").documents
    assert "sales" in section.lower()
    assert shop.kg.symbol_context("discount").documents.items == [section]


def test_a_test_that_may_call_the_code_is_shown_as_a_partial_check(folder):
    test = "it('sends', () => serve((req, res) => res.sendStatus(201)))\n"
    folder.write({"res.js": "var res = {}\nres.sendStatus = function (code) {}\n", "test/a.js": test})
    context = folder.kg.context("res.sendStatus")
    assert (context.tests, context.verify_readiness) == (["test/a.js::sends"], "partial")


def test_readiness_to_verify(shop):
    def state(goal):
        return shop.kg.context(goal).verify_readiness

    assert [state(goal) for goal in ("FetchAll", "summary", "discount")] == [
        "needs_mapping",
        "partial",
        "ready",
    ]
    shop.write(REQUIREMENTS)
    assert state("Cart.total") == "ready"
    shop.replace(
        ".kg/design/acceptance.yaml",
        "verification:",
        "verification:\n  - {kind: test, path: a.py, symbol: b}",
    )
    assert state("Cart.total") == "partial"
    shop.replace("tests/test_web.py", "test_checkout", "test_renamed")
    assert state("Cart.total") == "unresolved"


def test_advisories_of_the_work_tree(shop):
    text = (shop.root / "shop/prices.py").read_text()
    shop.write({"shop/prices.py": text.replace("\n", "\r\n")})
    assert shop.kg.context("expired coupons").advisories == []
    shop.write({"shop/prices.py": f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n"})
    assert shop.kg.context("expired coupons").advisories == [
        "shop/prices.py has an unresolved merge conflict.",
        "Uncommitted changes in shop/prices.py: keep them.",
        "shop/prices.py is not fully parsed, so facts about it may be missing.",
    ]
    assert shop.kg.context("expired coupons", at="HEAD").advisories == []


def test_without_source_it_ranks_and_says_that_there_is_none(shop, monkeypatch):
    monkeypatch.setattr(SqliteReader, "source", lambda *_: None)
    context = shop.kg.context("reject expired coupons")
    assert (context.symbols[0].ref, context.symbols[0].source) == ("shop/prices.py::discount", None)
    assert context.readiness == "needs_source"
    assert context.advisories == ["No source for shop/prices.py: this store was pushed without source text."]
    symbol = shop.kg.symbol_context("discount")
    assert (symbol.source, symbol.callers.items) == ("", ["shop/cart.py::Cart.total"])
    assert "without source text" in symbol.text()


def test_a_model_is_told_that_a_named_file_is_hidden(shop):
    shop.write({".aiignore": "prices.py\n"})
    with called_by(Caller(is_model=True)):
        text = shop.kg.perform("context", {"goal": "expired coupons in shop/prices.py:5"}).text()
    assert ".aiignore hides it" in text
    assert "RATE" not in text


def test_source_is_the_last_to_go(shop):
    body = "".join(f"    coupon_{n} = amount * {n}\n" for n in range(65))
    shop.write({f"shop/more{n}.py": "def coupon(): ...\n" for n in range(12)})
    shop.write({"shop/prices.py": f"def discount(amount):\n{body}"})
    context = shop.kg.context("`discount` of a coupon", budget=1000)
    assert (context.readiness, context.trimmed) == ("ready", True)
    assert len(context.files) < len(paths(shop, "`discount` of a coupon"))


def test_software_context_has_design_risks_and_a_graph_with_provenance(shop):
    shop.write(REQUIREMENTS).replace(".kg/design/requirements.yaml", "title:", "priority: critical\ntitle:")
    found = shop.kg.software_context("how Cart.total adds up items")
    requirement = next(item for item in found.design if item.id == "REQ-1")
    assert (requirement.matched, requirement.trace, requirement.proof) == (True, "complete", "unproven")
    assert requirement.relations == ["IMPLEMENTED_BY cart", "ACCEPTED_BY AC-1"]
    assert (found.risks, found.symbols[0].name) == (["REQ-1 has critical priority."], "Cart.total")
    calls = [(each.source, each.target, each.precision) for each in found.graph if each.label == "CALLS"]
    assert ("shop/web.py::checkout", "shop/cart.py::Cart.total", "syntax") in calls
    assert shop.kg.software_context("checkout", intent="verify").graph[0].source.startswith("tests/")
    assert "Nothing matches" in shop.kg.software_context("zebra").text()


def test_symbol_context_adds_its_lists_to_the_first_page_of_source(shop):
    found = shop.kg.symbol_context("Cart.total", limit=1)
    assert (found.source, found.next_offset) == ("    def total(self):", 1)
    assert (found.callers.items, found.callees.items) == (
        ["shop/web.py::checkout"],
        ["shop/prices.py::discount"],
    )
    assert (found.tests.items, found.design.items[0].id) == (["tests/test_web.py::test_checkout"], "cart")
    assert found.possible_callers == 2
    assert shop.kg.symbol_context("Cart.total", offset=1).callers.total == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_budget_holds_for_any_repository_and_goal(tmp_path, seed):
    chance = random.Random(seed)

    def name(most):
        return "_".join(
            chance.choices(["cart", "größe", "値段", "total", "widget"], k=chance.randint(1, most))
        )

    def line():
        odd = "".join(
            chance.choices(["\t", "\\\\", "'", "\x01", "😀", " widget "], k=chance.choice([0, 5, 900]))
        )
        return f'    {chance.choice(names)}("{odd}")\n'

    root = tmp_path.joinpath(*["é" * 100] * (seed * 4), "project")
    root.mkdir(parents=True)
    names = [name(chance.choice([2, 60])) for _ in range(12)]
    files = ["/".join(name(8) for _ in range(chance.choice([1, 2, 20]))) + f"{n}.py" for n in range(14)]
    with Project(root) as project:
        for path in [*files, "tests/test_cart.py"]:
            bodies = (
                f"def {each}():\n" + "".join(line() for _ in range(chance.choice([1, 3, 40])))
                for each in names[:5]
            )
            project.write({path: "".join(bodies) + chance.choice(["", "def broken(\n"])})
        for kind, fields in {
            "components": "name: cart, implementation: [{kind: glob, path: '**/*.py'}]",
            "requirements": f"title: cart, intent: {name(90)}, implemented_by: [components0], acceptance: [acceptance0]",
            "acceptance": f"title: t, statement: {name(90)}, verification: [{{kind: test, path: a.py, symbol: {name(90)}}}]",
        }.items():
            project.write(
                {f".kg/design/{kind}.yaml": "".join(f"- {{id: {kind}{n}, {fields}}}\n" for n in range(9))}
            )
        goals = [
            "widget " * 9000,
            "a." * 20_000 + "\n" * 50_000 + "a",
            f"{files[0]}:{chance.randint(1, 99)}",
            *names[:3],
            name(9),
            "requirements1",
        ]
        for goal in goals:
            for budget in (1000, 1001, chance.randint(1002, 3000), chance.randint(3000, 30_000), None):
                for ask in (project.kg.context, project.kg.software_context):
                    reply = ask(goal, budget=budget)
                    assert reply.budget == budget or (budget is None and 1400 <= reply.budget <= 4000)
                    assert len(msgspec.json.encode(reply)) <= reply.budget * 4
                    assert len(reply.text().encode()) <= reply.budget * 4
                    assert reply.files or reply.trimmed or goal.startswith("a.")
