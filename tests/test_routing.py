"""The many wordings of a question, and the route that each takes."""

import random
import time
from typing import get_args

import pytest

from kg.answers.ask.answering import _FORMS
from kg.answers.ask.routing import FORMS, route
from kg.model.errors import BadInput
from kg.workspace.asking import Intent

# A form, with its premise if it has one, and then its wordings. X is the subject, and Y the other.
WORDINGS = """
callers: who calls X | Who calls X? | what calls X | which functions call X | who is calling X | who uses X
  | where is X used | where's X called from | where do we call X | callers of X | X callers | find all usages of X
  | show me the callers of X | list all references to X | can you tell me who calls X, please? | who depends on X
  | does anything call X | how many places call X | what else uses X in this repo | tell me where X is used
  | WHO CALLS X | what code relies on X | which files import X | list functions that call X | who still uses X
  | whats calling X | where does X get called | who invokes X | I'd like to know who calls X | call sites of X
  | anyone using X | what are all the places that use X | in which files is X used
callers/used: is X used | is X still used anywhere | do we still use X | check if X is used | is X ever called
callers/unused: why is X never called | why is X unused | X is dead code, right | nobody calls X, right
  | why does nothing use X | is X dead code | why isn't X used | X isn't used anywhere
callees: what does X call | which functions does X call | callees of X | what is called by X | show me what X calls
subtypes: what implements X | who extends X | which classes inherit from X | subclasses of X | who overrides X
  | what are the implementations of X
impact: what breaks if I change X | what will break if we modify X | what would break if I removed X
  | what happens if I delete X | what's the impact of changing X | impact of X | blast radius of X
  | what is affected by X | what is affected by a change to X | if I change X, what breaks | is it safe to change X
  | what will changing X affect | what could go wrong if X changes | will anything break if I rename X
  | which tests fail if I change X | what do I need to update if I change X | how risky is it to modify X
  | what breaks when X is removed | would changing X break anything | who is affected if I edit X
  | what would be impacted by modifying X | what gets affected if I change X
  | if X is removed what fails | what depends on X and might break
refactor: can I delete X | is it safe to remove X | how do I rename X | can X be removed | is X safe to delete
  | can we rename X to Z | how to split X
relation: does X depend on Y | does X call Y | does X use Y | does X import Y | is Y used by X | is Y called from X
  | can X reach Y | is there a path from X to Y | does X indirectly depend on Y | is X dependent on Y
  | is Y a dependency of X | does X rely on Y | how does X use Y | does X inherit from Y | is X a subclass of Y
  | tell me whether X depends on Y | how are X and Y related | does X ever call Y | is Y reachable from X
  | is X using Y | does X have a dependency on Y
relation/linked: why does X call Y | X depends on Y, right | why does X depend on Y
relation/unlinked: why doesn't X call Y | X doesn't use Y, right | why does X not import Y | X never calls Y
dependencies: what does X depend on | dependencies of X | which modules does X import | tell me what X depends on
where: where is X | where is X defined | where's X | which file defines X | find the definition of X
  | where can I find X | in which file is X declared | tell me where X is defined | does X exist | where does X live
  | show me X definition
defined_in: is X defined in Y | X is defined in Y, right
explain: what is X | what does X do | explain X | how does X work | tell me about X | what's X for | X
  | what is the purpose of X | explain how X works | what does X return | tell me what X does | how do I use X
members: what methods does X have | what's in X | list the methods of X
tested: is X tested | which tests cover X | tests for X | does X have tests | is X proven | does X pass
  | are there any tests for X | what tests should I run if I change X | how is X tested | is X covered by tests
  | is there test coverage for X
tested/untested: why is X untested | why isn't X tested | X has no tests, right
tested/failing: why does X fail | why is X failing
history: who wrote X | when was X added | who last changed X | history of X | when did X last change
  | how has X changed | what changed in X | which commits touched X | why was X changed
history/removed: why was X removed | who deleted X
security: is X secure | is X vulnerable to injection | any security issues in X
implemented-: what is implemented here | What's implemented? | what does this project do | what is this repo
  | give me an overview | describe the architecture | what features are implemented | what has been built so far
  | how is the code organized | what does this workspace implement | what are the main components | what is this
  | summarize this codebase | what's in this repository | what does it do
  | what functionality does this repo provide
missing-: what is missing | what's missing here | what is not implemented yet | what's left to do | any gaps
  | what are we missing | is anything missing | which features are missing | are there any TODOs | what isn't done
  | what still needs to be done | what functionality is missing
priorities-: what should we fix first | what should I work on next | what needs fixing | what is broken
  | what are the biggest problems | what to fix first | what's the top priority | what should be fixed first
  | what's wrong with this code | what is the most important thing to fix | where should we start fixing
  | what's most urgent | which bug should I fix first | what do you recommend we fix first | what's next
commands-: which commands are available | what commands can I run | list the commands | what scripts are there
  | what can I run | how do I build this | available commands | what are the make targets | how to run it
  | what commands does this project have | show all CLI commands
unused-: is there any dead code | what code is unused | find unused functions | what can I delete
cycles-: are there circular dependencies | any import cycles
routes-: what routes are there | list all endpoints | which API endpoints exist
changes-: what changed | what did I change | what changed in the last commit
history-: what changed recently | recent commits
hotspots-: which files change most often | show the hotspots
impact-: what did I break | what does my change affect | what's the impact of my changes
security-: are there any security risks | any hardcoded secrets | is this code secure | what is the attack surface
"""
CASES = [
    (heading, wording.strip())
    for block in WORDINGS.replace("\n  |", " |").strip().split("\n")
    for heading, _, wordings in [block.partition(": ")]
    for wording in wordings.split("|")
]


@pytest.mark.parametrize("name", ["X", "`Cart.total`", "shop/web.py::check_out()"])
def test_each_wording_takes_its_route(name):
    wrong = []
    for heading, wording in CASES:
        form, _, premise = heading.rstrip("-").partition("/")
        expected = form, premise, name * (not heading.endswith("-")), "Y" * (" Y" in wording)
        found = route(wording.replace("X", name), None)
        other = found.other if form != "security" else ""
        if (found.form, found.premise, found.subject, other) != expected:
            wrong.append((wording, found))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("which functions end up invoking make_str", ("callers", "make_str")),
        ("echo is called by whom", ("callers", "echo")),
        ("functions called from prompt", ("callees", "prompt")),
        ("secho calls what", ("callees", "secho")),
        ("does a/b.py pull in c/d.py", ("relation", "a/b.py", "c/d.py")),
        ("are there concrete versions of Shell", ("subtypes", "Shell")),
        ("what's downstream of strip_ansi", ("impact", "strip_ansi")),
        ("if I tweak the signature of echo, what else needs updating", ("impact", "echo")),
        ("what is affected by my uncommitted work", ("impact",)),
        ("any reason to keep term_len", ("refactor", "term_len")),
        ("is there a unit test for term_len", ("tested", "term_len")),
        ("side effects of changing post_entry", ("impact", "post_entry")),
        ("last person to edit a/b.py", ("history", "a/b.py")),
        ("need the declaration of post_entry", ("where", "post_entry")),
        ("what is a/b.py pulling in", ("dependencies", "a/b.py")),
        ("whose code is a/b.py", ("history", "a/b.py")),
        ("summarize the differences from HEAD~1 to now", ("changes", "HEAD~1")),
        ("which functions does nobody call", ("unused",)),
        ("do any modules import each other", ("cycles",)),
        ("most volatile parts of the code", ("hotspots",)),
        ("I'm new here, where do I start?", ("implemented",)),
    ],
)
def test_a_question_with_no_wording_goes_by_its_names_and_ideas(question, expected):
    found = route(question, None)
    assert tuple(filter(None, (found.form, found.subject, found.other))) == expected


def test_a_topic_is_not_taken_for_the_idea_that_one_of_its_words_has():
    for question in (
        "how are routes registered",
        "how does the event loop start",
        "what happens when a request fails",
        "where is the handler for missing templates",
        "where is the source of delete",
        "where is the implementation of echo",
        "does Session delete cookies",
        "does Parser cover comments",
        "test client",
        "run",
    ):
        found = route(question, None)
        assert found.form in ("where", "explain") and question.split()[-1] in found.subject, question


def test_a_name_that_is_also_a_word_of_the_router_stays_a_name():
    for name in ("impact", "history", "change", "commands", "check", "show", "list", "find", "all"):
        found = route(f"who calls {name}?", None)
        assert (found.form, found.subject) == ("callers", name)
        assert route(f"what breaks if I change {name}", None).subject == name


def test_a_named_intent_wins_and_keeps_the_subject():
    assert set(get_args(Intent)) == set(FORMS)
    assert {form for forms in FORMS.values() for form in forms} == set(_FORMS)
    for intent in FORMS:
        found = route("who calls Cart.total", intent)
        assert (found.intent, found.subject) == (intent, "Cart.total")


def test_any_text_is_routed_or_refused_without_long_backtracking():
    words = " ".join(wording for _, wording in CASES).split()
    draw = random.Random(6)
    texts = [" ".join(draw.choices(words, k=draw.choice([1, 3, 8, 400])))[:2000] for _ in range(100)]
    started = time.process_time()
    for text in [*texts, "what " * 400, "a" * 2000, "please " * 285, "if I change " * 160, "x here" * 300]:
        assert route(text, None).form in _FORMS
    assert time.process_time() - started < 20
    with pytest.raises(BadInput, match="Ask a question"):
        route(" ?? ", None)
