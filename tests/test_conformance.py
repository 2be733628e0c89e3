"""Both stores give the same answers."""

import os
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from shop import REQUIREMENTS, SHOP
from support import Project, everything
from team import Store, whole_graph, without_place
from test_evidence import record
from test_graphql import data

from kg.model.caller import Caller, called_by
from kg.model.errors import KgError, Refused
from kg.model.operation import OPERATIONS, Offer
from kg.store.saved import saved_queries

MORE = """
    --- shop/loop.py
    from shop import web
    def spin(): return web.summary(None)
    --- shop/secret.py
    from shop.prices import discount
    def margin(): return discount(3, None)
    --- .aiignore
    shop/secret.py
    --- docs/totals.md
    # Totals
    `Cart.total` adds up, as REQ-1 asks.
    --- go/go.mod
    module example.test/shop
    --- go/total.go
    package shop
    type Totaller interface { Total() int }
    type Basket struct{}
    func (b Basket) Total() int { return 1 }
    func Sum(t Totaller) int { return t.Total() }
    --- odd.py
    TEXT = 'total\u00a0price\u2028größe'
    --- broken.py
    def (:
    --- .kg/design/components.yaml
    - {id: pricing, name: Pricing, constraints: [no-floats], implementation: [{kind: file, path: shop/prices.py}]}
    - {id: cart, name: Cart, depends_on: [pricing], implementation: [{kind: symbol, path: shop/cart.py, symbol: Cart}]}
    - {id: web, name: Web, depends_on: [cart], implementation: [{kind: glob, path: shop/w*.py}]}
    - {id: loop, name: Loop, depends_on: [web], implementation: [{kind: file, path: shop/loop.py}]}
"""
CHANGE = {
    "shop/prices.py": "from shop import web\n\ndef discount(amount, coupon, rate=2):\n    return amount * rate\n",
    "shop/gifts.py": "from shop.cart import Gift\n\ndef wrap(): return Gift().total()\n",
}
BASE = {"base": "HEAD~1"}
QUESTIONS = {
    "status": [{}, {"at": "HEAD"}, {"at": "main"}, {"at": "HEAD^"}, {"at": "empty"}],
    "context": [{"goal": "reject expired coupons at checkout"}, {"goal": "Cart.total", "budget": 1000}],
    "search": [{"text": text} for text in ("total", "CART", "pric", "dicsount", "REQ-1", "adds up")],
    "outline": [{"path": "shop/cart.py"}, {"path": "cart.py", "at": "HEAD~1"}, {"path": "nowhere.py"}],
    "source": [{"symbol": "Cart.total"}, {"symbol": "discount", "at": "HEAD"}, {"symbol": "total"}],
    "callers": [{"symbol": name} for name in ("discount", "Cart.total", "Base.total", "shop/cart.py", "flask", "Totaller.Total", "Kart")],
    "sparql": [{"query": "SELECT ?a ?p ?b { [] rdf:subject ?a; rdf:object ?b; kg:precision ?p }"}],
    "callees": [{"symbol": "checkout"}, {"symbol": "audit"}],
    "impact": [{}, BASE, {"target": "discount"}, {"target": "REQ-1"}, {"target": "shop/cart.py", "depth": 1}],
    "tests": [{}, {"target": "discount"}],
    "diff": [{}, BASE, {"base": "HEAD~1", "at": "HEAD"}, {"base": "empty"}],
    "cochange": [{}, {"path": "shop/web.py"}],
    "architecture": [{}, BASE, {"base": "empty"}],
    "component": [{"id": "pricing"}, {"id": "cart", **BASE}, {"id": "kart"}],
    "dependency": [{"source": "cart", "target": "pricing"}, {"source": "pricing", "target": "web"}],
    "commits": [{"limit": 1}],
    "cycles": [{}, {"level": "file"}],
    "trace": [{}, {"requirement": "REQ-1"}, BASE],
    "drift": [{}, BASE, {"base": "HEAD~1..HEAD"}],
    "review": [{}, BASE],
    "risk": [{}, BASE],
    "check": [{}, BASE, {"format": "sarif"}, {"require_proof": True}],
    "evidence": [{}, {"subject": "REQ-1"}],
    "cypher": [{"query": "MATCH (f:File) RETURN f ORDER BY f.path", "at": at} for at in (None, "HEAD~1")],
    **{name: [{}] for name in "overview hotspots unused design_status design_show scopes conventions facts queries".split()},
    "problems": [{}, {"state": "all"}, {"paths": ["shop/cart.py"]}, {"at": "HEAD"}],
    "problems_suppressions": [{}],
    "find": [{"text": "total"}, {"text": "cart total", "kind": "method"}, {"text": "dicsount"}],
    "grep": [{"pattern": "total"}, {"pattern": r"def \w+t\b", "regex": True}, {"pattern": "RATE", "at": "HEAD~1"}],
    "match": [{"pattern": "discount($A, $$$)", "language": "python"}],
    "mentions": [{"target": "Cart.total"}, {"target": "docs/totals.md"}],
    "symbol_context": [{"symbol": "Cart.total"}, {"symbol": "shop/web.py"}],
    "software_context": [{"goal": "coupon expiry", "intent": intent} for intent in ("modify", "security", "history")],
    "ask": [{"question": question} for question in (
        "what breaks if I change Cart.total?", "where is discount defined?", "how does checkout work?", "what changed?",
        "is REQ-1 tested?", "what changed in the last commit?", "is there any injection risk?", "who changed shop/web.py?",
    )],
    "pack": [{"action": "explain", "target": "Cart.total"}, {"action": "tests", "target": "discount"},
             *({"action": action, **BASE} for action in ("review", "commit_message", "pull_request"))],
    "provider_status": [{}],
    "facts_query": [{"text": "basket"}],
}  # fmt: skip
# Each has a test of its own: it takes what another answer gave, or is about the store itself.
APART = {"eval", "history", "index", "pack_status", "problems_show", "replay", "store_list"}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    home = tmp_path_factory.mktemp("both")
    with (
        mock.patch.dict(os.environ, KG_HOME=str(home / "state"), HOME=str(home)),
        closing(Store()) as store,
        Project(home / "shop") as project,
    ):
        project.git("init", "-q", "-b", "main")
        project.write(SHOP).commit()
        project.write(REQUIREMENTS).write(MORE).replace(
            "shop/web.py", "app = ", "import shop.loop\napp = "
        ).commit()
        project.write(CHANGE)
        record(project, "fail")
        project.kg.problems_publish(
            "audit", [{"path": "shop/cart.py", "line": 3, "message": "The total rounds."}]
        )
        project.kg.problems_suppress("unmapped-code", reason="later")
        project.kg.facts_record("basket", alias=["cart"])
        project.kg.push(store.url, source=True, at="HEAD")
        project.kg.push(store.url, source=True)
        yield project.kg, store.kg


def outcome(workspace, name, arguments):
    try:
        return without_place(workspace, workspace.perform(name, arguments))
    except KgError as error:
        return error.as_json()


def test_every_question_is_compared():
    offered = {
        name for name, each in OPERATIONS.items() if each.effect == "reads" and each.needs == "nothing"
    }
    assert offered == QUESTIONS.keys() | APART


@pytest.mark.parametrize("who", [Caller(), Caller("agent", False, True)], ids=["person", "model"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_answers_are_equal(both, name, who, monkeypatch):
    monkeypatch.setenv("KG_HOME", str(Path(both[0].root).parent / "state"))  # where the aliases' key is
    with called_by(who):
        local, remote = ([outcome(each, name, arguments) for arguments in QUESTIONS[name]] for each in both)
    assert remote == local
    assert "revision" in local[0]


def test_the_graphs_are_equal(both):
    local, remote = both
    assert everything(remote) == everything(local)
    assert remote.export() == local.export()
    assert whole_graph(remote) == whole_graph(local)
    assert {row[0]["label"] for row in whole_graph(remote)[0]} >= {"Commit", "Revision", "Evidence", "Fact"}


def test_graphql_walks_both_alike(both):
    query = """query($after: String) { drift { blocking } old: graph(at: "HEAD") { totals { symbols } }
      graph { symbols(first: 9, after: $after) { pageInfo { endCursor } nodes { ref source unresolvedCalls component { name }
        incoming { edges { type provider precision lines node { id } } } } } } }"""

    def pages(workspace):
        project = SimpleNamespace(kg=workspace)
        first = data(project, query)
        return first, data(project, query, after=first["graph"]["symbols"]["pageInfo"]["endCursor"])["graph"]

    local, remote = map(pages, both)
    assert remote == local


def test_the_history_has_what_was_pushed(both):
    local, remote = both
    ids = [local.status(at=at).revision.id for at in (None, "HEAD", "HEAD~1")]
    assert [entry.id for entry in remote.history().revisions.items] == ids
    assert [remote.status(at=id).totals for id in ids] == [local.status(at=id).totals for id in ids]


@pytest.mark.parametrize("saved", saved_queries(), ids=lambda each: each.name)
def test_a_saved_query_gives_the_same_rows(both, saved):
    name = {"subtypes": "Base", "documented-by": "total"}.get(saved.name, "discount")
    local, remote = (each.cypher(saved=saved.name, parameters={"name": name}) for each in both)
    order = (lambda rows: rows) if "ORDER BY" in saved.query else (lambda rows: sorted(rows, key=repr))
    assert (remote.columns, order(remote.rows), remote.warnings) == (local.columns, order(local.rows), [])
    assert local.rows or saved.name == "repository-dependencies"


@pytest.mark.parametrize("name", [name for name, each in OPERATIONS.items() if each.needs != "nothing"])
def test_what_needs_a_checkout_says_so_and_is_not_offered(both, name):
    assert not Offer(has_checkout=False).includes(OPERATIONS[name])
    with pytest.raises(Refused, match="checkout"):
        both[1].perform(name, {})


def test_a_handle_from_the_checkout_works_in_the_store(both):
    local, remote = both
    assert remote.replay(local.ask("who calls discount?", trace=True).trace.replay).same
    assert not remote.pack_status(local.pack("explain", "Cart.total").handle).stale
    asked = {"id": local.problems().problems.items[0].id}
    assert outcome(remote, "problems_show", asked) == outcome(local, "problems_show", asked)
    assert remote.index().totals == local.index().totals


def test_scenarios_find_the_same_files(both, tmp_path):
    path = tmp_path / "scenarios.yaml"
    path.write_text("- {id: coupon, goal: reject expired coupons, required: [shop/prices.py]}")
    local, remote = (each.eval(str(path)).candidate.observations[0] for each in both)
    assert remote.files == local.files != []
