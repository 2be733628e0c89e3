"""`kg ask`: what it says, and what stands behind each claim."""

import hashlib
import json
import random

import pytest
from shop import REQUIREMENTS, SHOP
from test_evidence import record
from test_routing import CASES

from kg import Workspace
from kg.answers.replies import size_of
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound


def claims(answer, support):
    return [claim.statement for claim in answer.claims if claim.support == support]


def test_callers_come_first_with_the_line_and_hash_that_show_them(shop):
    answer = shop.kg.ask("Who calls discount()?")
    assert (answer.intent, answer.claims[0].statement) == ("locate", "`discount` has 1 caller.")
    digest = hashlib.sha256((shop.root / "shop/cart.py").read_bytes()).hexdigest()
    assert (
        answer.claims[1].text() == f"  - `Cart.total` calls it. [source-bound: shop/cart.py:8 @{digest[:8]}]"
    )
    assert answer.trace is None


def test_a_module_of_the_project_is_meant_before_a_benchmark_of_that_name(folder):
    folder.write({"benches/parse.rs": "fn a() {}", "src/parse.rs": "fn b() {}", "src/eval.rs": "fn c() {}"})
    assert "This is about `src/parse.rs`" in folder.kg.ask("does eval depend on parse?").text()


def test_a_guess_and_a_dispatch_are_not_passed_off_as_facts(shop):
    answer = shop.kg.ask("who calls total in Cart")
    assert "`checkout` calls it." in claims(answer, "source-bound")
    assert "`summary` calls `Base.total`, which may dispatch to it." in claims(answer, "inference")
    assert not any("audit" in each for each in claims(answer, "source-bound"))
    assert "3 definitions have that name" in shop.kg.ask("who calls total").text()


def test_impact_names_the_chain_the_route_the_tests_and_the_design(shop):
    text = shop.kg.ask("what breaks if I change the signature of discount?").text()
    for expected in (
        "`checkout` calls `Cart.total`, which calls `discount`",
        "`POST /checkout`",
        "1 test reaches it",
        "`REQ-1`",
    ):
        assert expected in text
    assert "No code has changed" in shop.kg.ask("what did I break?").text()
    shop.replace("shop/prices.py", "amount * RATE", "amount")
    assert "`Cart.total` calls `discount`" in shop.kg.ask("what did I break?").text()
    assert "`shop/prices.py::discount` has a new body" in shop.kg.ask("what changed?").text()


@pytest.mark.parametrize(
    ("question", "step"),
    [
        ("does checkout depend on discount", "`Cart.total` calls `discount`."),
        ("does web depend on pricing", "`shop/cart.py` imports `shop/prices.py`."),
        ("does shop/web.py use flask", "`shop/web.py` imports `flask`."),
        ("does tests depend on shop", "`tests/test_web.py` imports `shop/web.py`."),
        ("does prices.py use RATE", "`discount` refers to `RATE`."),
        ("is Cart a subclass of Base", "`Cart` extends `Base`."),
    ],
)
def test_a_yes_shows_its_path(shop, question, step):
    answer = shop.kg.ask(question)
    assert answer.verdict == "yes"
    assert step in claims(answer, "source-bound")


@pytest.mark.parametrize(
    "question",
    [
        "does discount depend on checkout",
        "why does discount call checkout",
        "does pricing depend on web",
        "does Gift extend Cart",
        "why does checkout never call discount",
        "does web.py import prices.py",
        "is FetchAll used",
        "is FetchAll dead code",
        "can I delete FetchAll",
        "is FetchAll tested",
        "do the tests pass",
        "does nothing_here call discount",
    ],
)
def test_a_missing_edge_is_never_a_no(shop, question):
    answer = shop.kg.ask(question)
    assert answer.verdict == "unknown"
    assert answer.not_established
    assert not claims(answer, "contradicted")


@pytest.mark.parametrize(
    ("question", "correction"),
    [
        ("why is discount never called?", "It is not unused: `discount` has 1 caller."),
        (
            "why doesn't checkout use discount?",
            "That is not so: `checkout` depends on `discount` indirectly, in 2 steps.",
        ),
        ("why does Base extend Cart?", "No, it is the other way round: `Cart` extends `Base` directly."),
        ("who calls the class discount?", "`discount` is not a class: it is a function."),
        (
            "what does FetchAll in prices.py do?",
            "`FetchAll` is not in `shop/prices.py`: it is defined in `shop/cart.py`.",
        ),
        (
            "is discount defined in cart.py?",
            "No. `discount` is defined in `shop/prices.py`, not in `shop/cart.py`.",
        ),
        ("is Cart a function?", "No. `Cart` is a class, not a function."),
        ("why was discount removed?", "`discount` has not been removed: it is in `shop/prices.py`."),
        ("why is checkout untested?", "It is not untested: 1 test reaches `checkout`, and that directly."),
    ],
)
def test_a_false_premise_is_corrected_first(shop, question, correction):
    first = shop.kg.ask(question).claims[0]
    assert (first.statement, first.support) == (correction, "contradicted")


def test_only_a_run_at_this_revision_certifies(shop):
    questions = (
        "is REQ-1 proven",
        "does test_checkout pass",
        "is checkout tested",
        "what is implemented here",
    )

    def certified():
        return [bool(claims(shop.kg.ask(question), "certified")) for question in questions]

    record(shop, basis="claim", producer="agent")
    assert certified() == [False] * 4
    evidence = record(shop)
    assert certified() == [True] * 4
    assert evidence.id in shop.kg.ask("is REQ-1 proven").text()
    assert shop.kg.ask("why does test_checkout fail").claims[0].support == "contradicted"
    shop.replace("shop/prices.py", "RATE = 2", "RATE = 3")
    assert certified() == [False] * 4
    record(shop, "fail", summary="2 != 3")
    assert [shop.kg.ask(question).verdict for question in (*questions[:2], "do the tests pass")] == ["no"] * 3
    assert "2 != 3" in shop.kg.ask("what should we fix first?").claims[1].statement


def test_a_passing_linter_does_not_say_that_the_tests_pass(shop):
    record(shop, kind="check", subject="ruff", category="lint")
    assert shop.kg.ask("do the tests pass").verdict == "unknown"
    record(shop, kind="check", subject="pytest", category="test")
    assert shop.kg.ask("do the tests pass").verdict == "yes"


def test_a_verdict_rests_on_the_results_that_are_left_out_too(shop):
    record(shop, kind="check", subject="a", category="test")
    record(shop, "inconclusive", kind="check", subject="b", category="test")
    assert [shop.kg.ask("do the tests pass", limit=limit).verdict for limit in (1, 9)] == ["unknown"] * 2


@pytest.mark.parametrize("is_model", [False, True])
def test_the_word_that_replaces_a_secret_is_no_secret(shop, is_model):
    shop.write({"shop/log.py": 'MASK = "[REDACTED]"\npassword = "hunter2!x9"\n'})
    with called_by(Caller(is_model=is_model)):
        found = shop.kg.ask("any security issues").claims[0]
    assert [(each.path, each.line) for each in found.citations] == [("shop/log.py", 2)]


def test_a_mark_of_unfinished_work_is_cited_on_its_own_line(project):
    project.write({"a.js": "/*\n\n * FIXME: round\n */\n//\nXXX = 1\n"})
    quoted = [each for each in project.kg.ask("what is missing").claims if each.is_detail]
    assert [(each.statement, each.citations[0].line) for each in quoted] == [("`* FIXME: round`", 3)]


def test_a_rake_task_is_cited_on_its_own_line(project):
    project.write({"Rakefile": "require 'x'\n\n\ntask :build\n"})
    assert project.kg.ask("what commands are there").claims[0].citations[0].line == 4


def test_weak_support_brings_one_wider_search_and_no_invention(shop):
    shop.write({"shop/jobs.py": "def run(module):\n    getattr(module, 'FetchAll')()\n"})
    answer = shop.kg.ask("who calls FetchAll", trace=True)
    assert [each.query for each in answer.trace.queries if each.is_wider] == ["text"]
    assert "shop/jobs.py:2" in answer.claims[-1].text()
    assert not any(each.is_wider for each in shop.kg.ask("who calls discount", trace=True).trace.queries)
    assert "`shop/prices.py::discount`" in claims(shop.kg.ask("who calls discuont"), "conjecture")[0]
    assert "`shop/prices.py`" in claims(shop.kg.ask("where are expired coupons handled"), "conjecture")[0]
    unknown = shop.kg.ask("what is the weather in Paris?")
    assert (unknown.claims, unknown.exit_code) == ([], 1)
    assert "'weather'" in unknown.not_established[0]


def test_the_project_s_gaps_priorities_and_risks_come_from_its_files(shop):
    shop.write("""
        --- README.md
        # Shop

        New in this release: nothing much at all.

        Shop is a [small](https://example.invalid) web shop. It sells things.
        --- shop/wild.py
        import pickle, re
        def load(data):  # FIXME: check the signature
            re.compile("a").exec(data)
            return pickle.loads(data)
        --- .kg/design/requirements/refunds.yaml
        id: REQ-2
        title: Refunds
        intent: An order can be refunded.
    """)
    shop.replace("shop/prices.py", "RATE = 2", "import shop.web\nRATE = 2")
    assert (
        shop.kg.ask("what is implemented here").claims[0].statement
        == "Its README says: “Shop is a small web shop.”"
    )
    missing = shop.kg.ask("what is missing").text()
    assert "REQ-2 is implemented by no component" in missing
    assert "check the signature" in missing
    assert (
        shop.kg.ask("what should we fix first")
        .claims[0]
        .statement.startswith("First: The code breaks its design")
    )
    [danger] = [
        each for each in claims(shop.kg.ask("any security risks?"), "source-bound") if "calls" in each
    ]
    assert danger == "`load` calls `pickle.loads`, which builds objects from data."


def test_commands_are_read_from_build_files_and_code_however_they_were_saved(project):
    files = {
        "Makefile": "X := 1\n.PHONY: test\ntest lint: dep\n\techo a: b\n",
        "package.json": '{"name": "build",\n"scripts": {\n"build": "tsc"}}',
        "pyproject.toml": "[project.scripts]\nshop = 'cli:main'\n",
        "cli.py": "import click\n@click.command()\ndef serve(): ...\ndef main(sub): sub.add_parser('load-data')\n",
        "web/package.json": "{broken",
    }
    expected = [
        "`Makefile` declares `make test` and `make lint`.",
        "`package.json` declares `npm run build`.",
        "`pyproject.toml` declares `shop`.",
        "`cli.py` declares `serve` and `load-data`.",
    ]
    for saved in (files, {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}):
        answer = project.write(saved).kg.ask("which commands are available?")
        assert claims(answer, "source-bound") == expected
        assert [claim.citations[0].line for claim in answer.claims] == [3, 3, 2, 3]
        assert "web/package.json" in answer.not_established[0]
    assert claims(project.kg.ask("how do I run the tests?"), "source-bound") == [
        "`Makefile` declares `make test`."
    ]


@pytest.mark.parametrize(
    ("question", "plainly"),
    [
        ("give me a rundown of Cart", "explain Cart"),
        ("what is Cart responsible for", "explain Cart"),
        ("has anyone modified discount lately", "history of discount"),
    ],
)
def test_a_name_is_found_among_words_that_say_little(shop, question, plainly):
    assert shop.kg.ask(question).claims == shop.kg.ask(plainly).claims


def test_history_cites_commits(shop):
    first = shop.git("rev-parse", "HEAD")
    second = shop.replace("shop/prices.py", "amount * RATE", "amount").commit()
    for subject in ("discount", "prices.py", "shop/"):
        assert [claim.citations[0].commit for claim in shop.kg.ask(f"who changed {subject}").claims] == [
            second,
            first,
        ]
    assert shop.kg.ask("when was discount added").claims[0].citations[0].commit == first


@pytest.mark.parametrize(
    "question",
    [
        "who calls discount",
        "what changed",
        "what did I break",
        "who wrote discount",
        "what changed in the last commit",
    ],
)
def test_a_trace_is_replayed_at_its_revision(shop, question):
    shop.replace("shop/prices.py", "amount * RATE", "amount")
    asked = shop.kg.ask(question, trace=True)
    shop.replace("shop/cart.py", "discount(1, self.coupon)", "0").commit()
    replayed = shop.kg.replay(asked.trace.replay)
    assert (replayed.same, replayed.revision.id) == (True, asked.revision.id)
    assert replayed.answer.claims == asked.claims


def test_a_replay_elsewhere_uses_the_commit_and_tells_of_a_difference(shop, monkeypatch, tmp_path):
    clean = shop.kg.ask("is REQ-1 proven", trace=True).trace.replay
    record(shop)
    assert shop.kg.replay(clean).exit_code == 1
    dirty = shop.write({"new.py": ""}).kg.ask("who calls discount", trace=True).trace.replay
    shop.write({"newer.py": ""}).commit()
    monkeypatch.setenv("KG_HOME", str(tmp_path / "elsewhere"))
    with Workspace.open(shop.root) as elsewhere:
        assert elsewhere.replay(clean).same
        with pytest.raises(NotFound, match="not kept"):
            elsewhere.replay(dirty)
        for bad in ("", "nonsense", clean[:-4], "é"):
            with pytest.raises(BadInput, match="not a trace"):
                elsewhere.replay(bad)


def test_the_command_line_takes_a_question_without_quotes(shop):
    done = shop.run("ask", "who", "calls", "discount?", "--trace")
    assert "Route: locate/callers" in done.stdout
    handle = done.stdout.partition("kg replay ")[2].split()[0]
    assert "the same answer" in shop.run("replay", handle).stdout
    assert (
        json.loads(shop.run("ask", "discount", "--intent", "impact", "--json").stdout)["intent"] == "impact"
    )
    assert shop.run("ask", "discount", "--intent", "guess").returncode == 2


@pytest.mark.parametrize("kind", ["shop", "empty"])
def test_every_question_on_every_subject_cites_only_what_is_there(project, kind):
    if kind == "shop":
        project.write(SHOP).write(REQUIREMENTS).write({"README.md": "# Shop\nSee `discount`.\n"})
    project.commit()
    subjects = [
        "discount",
        "total",
        "Cart",
        "RATE",
        "shop/",
        "cart.py",
        "README.md",
        "flask",
        "web",
        "REQ-1",
        "AC-1",
    ]
    subjects += [
        "no-floats",
        "POST /checkout",
        "test_checkout",
        "missing_one",
        "the expired coupon",
        "'",
        "a.b(",
        "/",
    ]
    draw, one_each = random.Random(6), dict(CASES).values()
    questions = [
        (wording, subject) for wording in one_each for subject in (subjects if "X" in wording else "-")
    ]
    questions += [(wording, draw.choice(subjects)) for _, wording in CASES]
    questions += [
        (f"does X {verb} Y", subject) for verb in ("call", "use", "extend") for subject in subjects * 4
    ]
    project.kg.prepare()
    for wording, subject in questions[:: 1 if kind == "shop" else 7]:
        question = wording.replace("X", subject).replace(" Y", " " + draw.choice(subjects))
        answer = project.kg.ask(question)
        assert answer.claims or answer.not_established, question
        for claim in answer.claims:
            assert claim.citations or claim.support != "source-bound", question
            for cited in (each for each in claim.citations if each.path):
                data = (project.root / cited.path).read_bytes()
                assert cited.sha256 == hashlib.sha256(data).hexdigest(), question
                assert (cited.end_line or 0) <= data.count(b"\n") + 1, question


def test_a_reply_is_bounded_and_says_what_it_left_out(project):
    project.write({"a.py": "def f(): ...\n" + "".join(f"def {'g' * 90}{n}(): f()\n" for n in range(1500))})
    assert project.kg.ask("who calls f").more == ["Left out: 1,492 of the uses. See `kg callers a.py::f`."]
    with Workspace.open(project.root, max_reply_bytes=20_000) as small:
        answer = small.ask("who calls f", limit=1000, trace=True)
    assert size_of(answer) <= 20_000
    assert "do not fit" in answer.more[-1]
