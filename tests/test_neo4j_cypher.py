"""A user's Cypher on a real Neo4j: the same rows as the embedded engine gives, and nothing but rows."""

import re
from contextlib import closing
from pathlib import Path

import pytest
from cypher_cases import ANSWERS, PARAMETERS, REFUSED, comparable
from cypher_fixture import load
from team import Store

from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, KgError, NotFound, Refused
from kg.model.revision import HistoryEntry, Totals
from kg.model.vocabulary import EDGE_TYPES, NODE_PROPERTIES
from kg.store.neo4j import catalog, cypher, schema
from kg.store.neo4j.shown import Shown, Side
from kg.store.reader import Subgraph

PUSH = catalog.Push(HistoryEntry("r", "worktree", None, "", "", "", Totals(0, 0, 0, 0)), "b", "", None, "")
GUARDED = [
    query
    for query, why in REFUSED.items()
    if why in ("read-only", "LOAD CSV", "Procedures", "built-in", "SHOW", "USE")
]


@pytest.fixture(scope="module")
def shown():
    """The embedded engine's test graph. It is there twice, so that a query that strays finds too much."""
    with closing(Store()) as store, closing(Store()) as twin:
        schema.prepare(store.server)
        for each in (store, twin):
            each.server.writing(lambda transaction, name=each.name: show(transaction, name))
        yield store


def show(transaction, name):
    Shown(transaction, name, lambda *_: None).change(
        Side(None, Subgraph([], [])), Side(None, Subgraph(*load()))
    )
    query = "CREATE (:KgRepository {owner: $name, format: 1, shown: $push, steady: 'yes'})"
    transaction.run(query, name=name, push=catalog.encode(PUSH))


def ask(store, query, parameters=PARAMETERS, timeout=60, rows=200):
    return cypher.run_cypher(store.server, (store.name, PUSH), query, parameters, timeout, rows)


@pytest.mark.parametrize("query", ANSWERS)
def test_the_embedded_engine_s_answers_are_neo4j_s(shown, query):
    rows = ask(shown, query).rows
    if "size(keys(n))" in query:  # the one place where `repository` shows
        rows[0][-1] -= 1
    assert comparable(query, rows) == comparable(query, ANSWERS[query])


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("RETURN size([(a)-[:CALLS]->(b) | b])", 5),
        ("RETURN size([()<-[:CONTAINS]-(:File {}) | 1])", 2),
        ("RETURN COUNT { (:File) }", 1),
        ("RETURN size(COLLECT { MATCH (f:File) RETURN f })", 1),
        ("MATCH (f:File WHERE f.end_line > (1)) RETURN count(f)", 1),
        ("MATCH (:File) ((a)-[:CONTAINS]->(b)){1} () RETURN count(*)", 2),
        ("MATCH (f:File), (g:File) RETURN count(*)", 1),
        ("WITH 3 AS a, 1 AS b RETURN (a) - (b)", 2),
        ("MATCH (n:KgRepository) RETURN count(n)", 0),
    ],
)
def test_a_query_sees_one_repository(shown, query, count):
    assert ask(shown, query).rows == [[count]]


@pytest.mark.parametrize("query", GUARDED)
def test_the_guard_refuses(shown, query):
    with pytest.raises(Refused, match=REFUSED[query]):
        ask(shown, query)


@pytest.mark.parametrize(
    "query",
    [
        r"RETURN '\u005Cu0027 AS x CALL db.labels() YIELD label RETURN label // ' AS text",
        r"RETURN '\\u0027 AS x CALL db.labels() YIELD label RETURN label // ' AS text",
        r"RETURN 1 AS text // \u005Cu000A UNION CALL db.labels() YIELD label RETURN label AS text",
    ],
)
def test_an_escape_cannot_hide_a_clause_from_the_guard(shown, query):
    try:
        found = ask(shown, query)
    except KgError:
        return
    assert (found.columns, len(found.rows)) == (["text"], 1)


def test_without_the_guard_the_server_refuses_a_write(shown, monkeypatch):
    monkeypatch.setattr("kg.store.cypher.guard._check_clause", lambda *_: None)
    with pytest.raises(KgError, match="read access mode"):
        ask(shown, "MATCH (n:File) SET n.name = 'x' RETURN n")


def test_limits_and_errors(shown):
    assert ask(shown, "UNWIND range(1, 1000000) AS n RETURN n", rows=3).truncated
    with pytest.raises(Refused, match=r"0\.2 s"):
        ask(
            shown,
            "MATCH (a), (b), (c), (d), (e), (f), (g) WHERE a.name + b.name + c.name + d.name + e.name + f.name = g.name RETURN 1",
            timeout=0.2,
        )
    with pytest.raises(BadInput, match="`x` not defined"):
        ask(shown, "RETURN x")
    assert "Nope" in ask(shown, "MATCH (n:Nope) RETURN n").warnings[0]


def test_only_the_operator_reads_all_repositories(shown):
    with called_by(Caller("client", False)), pytest.raises(Refused, match="operator"):
        shown.kg.cypher("RETURN 1", everywhere=True)


def test_a_saved_query_is_named_by_itself(folder):
    with pytest.raises(NotFound, match="blast-radius"):
        folder.kg.cypher(saved="../saved")
    with pytest.raises(BadInput, match=r"\$name"):
        folder.kg.cypher(saved="Blast-Radius.cypher")


def test_the_style_sheet_gives_each_label_a_caption_that_it_has():
    text = (Path(__file__).parents[1] / "queries/style.grass").read_text()
    captions = dict(re.findall(r"node\.(\w+) \{[^}]*caption: '\{(\w+)\}'", text))
    assert all(
        captions[label] in {*properties, "repository"} for label, properties in NODE_PROPERTIES.items()
    )
    assert set(re.findall(r"relationship\.(\w+)", text)) <= EDGE_TYPES.keys()
