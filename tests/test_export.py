"""Exports, read back by other programs, and SPARQL, compared with another engine."""

import io
import json
import random
import re
import socket
from collections import Counter
from pathlib import Path

import networkx
import pyoxigraph
import pytest
import rdflib
from shop import REQUIREMENTS, SHOP

from kg.answers.export import exported
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Refused
from kg.model.graph import Edge, Node
from kg.store.rdf.ontology import KG, PREFIXES, ontology
from kg.store.snapshot import Snapshot

SYNTAX = {"turtle": pyoxigraph.RdfFormat.TURTLE, "ntriples": pyoxigraph.RdfFormat.N_TRIPLES}


@pytest.fixture
def shop(project):
    cycle = {"odd name é#1.py": "def a(): b()\ndef b(): a(); c()\ndef c(): ...\n"}
    return project.write(SHOP).write(REQUIREMENTS).write(cycle)


def stored(data, format="turtle"):
    store = pyoxigraph.Store()
    store.load(data, SYNTAX[format])
    return store


def select(store, query):
    def plain(term):
        kind = term.datatype.value if isinstance(term, pyoxigraph.Literal) else ""
        return (
            json.loads(term.value)
            if kind.endswith(("integer", "boolean", "decimal"))
            else term and term.value
        )

    return [list(map(plain, row)) for row in store.query(query, prefixes=PREFIXES)]


def unordered(rows):
    return Counter(json.dumps(row, sort_keys=True) for row in rows)


@pytest.mark.parametrize("format", SYNTAX)
def test_rdf_holds_every_node_and_edge_with_its_provenance(shop, format):
    data = shop.run("export", "--format", format.upper()).stdout
    store, rows = stored(data, format), shop.graph()
    assert len(rdflib.Graph().parse(data=data, format=format)) == len(store)
    properties = [
        [row["id"], KG[name], each]
        for row in rows
        if row["type"] == "node"
        for name, value in {"id": row["id"], **row["properties"]}.items()
        for each in (value if isinstance(value, list) else [value])
    ]
    query = "SELECT ?id ?p ?v { ?n kg:id ?id; ?p ?v FILTER(isLiteral(?v) && ?p != rdfs:label) }"
    assert unordered(select(store, query)) == unordered(properties)
    edges = [
        [
            row["source"],
            KG[row["label"]],
            row["target"],
            *map(row["properties"].get, ("provider", "precision", "line")),
        ]
        for row in rows
        if row["type"] == "edge"
    ]
    query = """SELECT ?a ?p ?b ?provider ?precision ?line { ?s ?p ?o; kg:id ?a. ?o kg:id ?b.
      ?e rdf:subject ?s; rdf:predicate ?p; rdf:object ?o; kg:provider ?provider; kg:precision ?precision OPTIONAL { ?e kg:line ?line } }"""
    assert unordered(select(store, query)) == unordered(edges)
    declared = {quad.subject.value for quad in stored(ontology())}
    assert {term.value for quad in store for term in quad.triple if term.value.startswith(KG)} <= declared


def test_graphml_is_read_back_whole(shop):
    graph = networkx.parse_graphml(shop.run("export", "--format", "graphml").stdout, force_multigraph=True)

    def row(data, **ends):
        data = {name: json.loads(value) if str(value)[:1] == "[" else value for name, value in data.items()}
        return {**ends, "label": data.pop("label"), "properties": data}

    nodes = [row(data, type="node", id=id) for id, data in graph.nodes(data=True)]
    edges = [row(data, type="edge", source=a, target=b) for a, b, data in graph.edges(data=True)]
    assert unordered(nodes + edges) == unordered(shop.graph())
    assert graph.graph["revision"] == shop.kg.status().revision.id


def test_any_text_stays_text():
    pieces = [*"\\\"'<>&%#. \n\r\t\0\x1b\x85\u2028é😀", '"""', "]]>", "\\u0041"]
    chance = random.Random(1)
    texts = sorted({"".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(400)} | {'\n\\"'})
    nodes = [Node(f"symbol:{text}", "Symbol", "f", doc=text) for text in texts]
    snapshot = Snapshot(
        "r1", None, nodes, [Edge("CALLS", nodes[0].id, node.id, "p", "syntax") for node in nodes]
    )
    for format in SYNTAX:
        data = b"".join(exported(snapshot, format, "https://example.com/a#"))
        assert sorted(select(stored(data, format), "SELECT ?doc { ?a kg:CALLS/kg:doc ?doc }")) == [
            [text] for text in texts
        ]
        assert sorted(map(str, rdflib.Graph().parse(data=data, format=format).objects(None, KG.doc))) == texts
    graph = networkx.read_graphml(io.BytesIO(b"".join(exported(snapshot, "graphml", None))))
    written = [text.replace("\0", "\\u0000").replace("\x1b", "\\u001b") for text in texts]
    assert dict(graph.nodes(data="doc")) == {f"symbol:{text}": text for text in written}


def test_an_export_names_its_revision_and_takes_a_base(shop):
    commit = shop.commit()
    shop.write({"later.py": ""})
    data = shop.run("export", "--format", "rdf", "--at", "HEAD", "--base", "https://example.com/shop/").stdout
    assert select(stored(data), "SELECT ?c { ?s a kg:Snapshot; kg:commit ?c }") == [[commit]]
    assert "<https://example.com/shop/file:shop/cart.py>" in data
    assert "later.py" not in data
    for arguments in (
        ["--format", "turtle", "--base", "http://a/> <b/"],
        ["--base", "urn:a:"],
        ["--format", "csv"],
    ):
        done = shop.run("export", *arguments)
        assert (done.returncode, done.stdout, done.stderr[:4]) == (2, "", "kg: ")


PATTERNS = [
    "?a ?b ?c",
    "?a a kg:Symbol. ?b a kg:Symbol. ?a kg:CALLS ?b",
    '?a ?b "total"^^xsd:string',
    '?c kg:name "discount". ?a ?b ?c',
    "?a ?b kg:CALLS",
    "<urn:codekg:graph:shop:symbol:shop/cart.py::Cart.total> ?a ?b",
    "?a kg:line 7; a ?b",
    "?a kg:is_test true; kg:name ?b",
    "?a kg:CALLS+ ?b",
    "?a kg:CALLS* ?a; a kg:Symbol",
    '?a kg:name "a"; kg:CALLS* ?b',
    '?b kg:name "a". ?a kg:CALLS+ ?b',
    '?a kg:name "a"; kg:CALLS? ?b',
    '?a kg:name "a"; (kg:CALLS|^kg:CONTAINS)+/kg:name ?b',
    "?a kg:IMPLEMENTED_BY/kg:MAPS_TO/kg:CONTAINS*/^kg:CALLS [ rdfs:label ?b ]",
    "?a a kg:Symbol FILTER NOT EXISTS { [] kg:CALLS ?a } OPTIONAL { ?a kg:doc ?b }",
    '?a kg:name ?b MINUS { ?a kg:kind "class" } FILTER REGEX(?b, "^c", "i") BIND(SHA1(UCASE(?b)) AS ?c)',
    "SELECT ?a (COUNT(*) AS ?b) (MAX(?l) AS ?c) { [] kg:precision ?a; kg:line ?l } GROUP BY ?a",
    'BIND("a\tb" AS ?a)',
    'VALUES ?b { "Cart" "Gift" } ?a kg:name ?b; kg:INHERITS ?c',
    'BIND(YEAR("2020-01-02T03:04:05Z"^^xsd:dateTime) AS ?a) BIND(ENCODE_FOR_URI("é") AS ?b) BIND(STRLEN(STRUUID()) AS ?c)',
]


def test_sparql_gives_the_rows_that_another_engine_finds_in_the_export(shop):
    query = (
        "SELECT ?n ?a ?b ?c {"
        + " UNION ".join(f"{{ {{ {each} }} BIND({n} AS ?n) }}" for n, each in enumerate(PATTERNS))
        + "}"
    )
    ours = shop.kg.sparql(query, limit=100_000)
    theirs = select(stored(b"".join(shop.kg.export_as("turtle"))), query)
    for n, pattern in enumerate(PATTERNS):
        found, expected = (unordered(row for row in rows if row[0] == n) for rows in (ours.rows, theirs))
        assert found == expected != {}, pattern
    assert (ours.truncated, ours.warnings) == (False, [])


def test_each_form_of_query_gives_a_table(shop):
    done = shop.run(
        "sparql",
        "SELECT * { ?z kg:CALLS ?y. ?y kg:name ?x OPTIONAL { ?y kg:nme ?w } }",
        "--limit",
        "2",
        "--json",
    )
    table = json.loads(done.stdout)
    assert (table["columns"], len(table["rows"]), table["truncated"]) == (["z", "y", "x", "w"], 2, True)
    assert table["warnings"] == ["kg:nme is not in the ontology, and matches nothing."]
    assert shop.kg.sparql('\ufeffask {\r\n ?a kg:name "Cart" }\r\n').rows == [[True]]
    assert len(shop.kg.sparql("CONSTRUCT WHERE { ?a kg:INHERITS ?b } LIMIT 1").rows) == 1
    assert [str(KG.kind), "class"] in [
        row[1:] for row in shop.kg.sparql('DESCRIBE ?a { ?a kg:name "Gift" }').rows
    ]


def test_the_manuals_queries_find_something(shop):
    queries = re.findall(
        r"```sparql\n(.*?)```", (Path(__file__).parent.parent / "docs/export.md").read_text(), re.S
    )
    assert [shop.kg.sparql(query).rows for query in queries] == [
        [["symbol:shop/cart.py::Cart.total", 8, "syntax"]],
        [["symbol:tests/test_web.py::test_checkout"]],
    ]


def test_a_long_chain_of_calls_is_followed(folder):
    folder.write({"a.py": "".join(f"def f{n}(): f{n + 1}()\n" for n in range(5000))})
    query = 'SELECT (COUNT(*) AS ?n) { ?a a kg:Symbol. ?b a kg:Symbol. ?a kg:CALLS+ ?b; kg:name "f0" }'
    assert folder.kg.sparql(query).rows == [[4999]]


def test_a_narrow_query_reads_only_what_it_comes_to(shop, monkeypatch):
    query = """SELECT ?n ?p ?v { { ?a a kg:Symbol; kg:name "discount". ?b kg:CALLS ?a; ?p ?v }
        UNION { ?c a kg:Component; kg:name ?n } UNION { [] kg:id "file:shop/cart.py"; ?p ?v } }"""
    monkeypatch.setattr("kg.store.rdf.engine._PIECES_SECONDS", 0)
    expected = shop.kg.sparql(query).rows
    monkeypatch.setattr("kg.store.rdf.engine._PIECES_SECONDS", 600)
    monkeypatch.setattr(Snapshot, "of", None)
    assert shop.kg.sparql(query).rows == expected != []


def test_a_query_reaches_no_file_or_server(folder, tmp_path):
    (file := tmp_path / "other.ttl").write_text('<urn:a> <urn:b> "other" .')
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        for query in (
            f"SELECT * {{ SERVICE <{url}> {{ ?a ?b ?c }} }}",
            f"ASK {{ FILTER NOT EXISTS {{ {{ SELECT * {{ service silent <{url}> {{ ?a ?b ?c }} }} }} }} }}",
            f"SELECT * FROM <{file.as_uri()}> {{ ?a ?b ?c }}",
            f"SELECT * FROM NAMED <{url}> {{ GRAPH ?g {{ ?a ?b ?c }} }}",
            f"PREFIX a: <urn:a> LOAD <{url}>",
        ):
            with pytest.raises(Refused, match=r"not allowed|read-only"):
                folder.kg.sparql(query)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("SELECT (COUNT(*) AS ?n) { ?a ?b ?c. ?d ?e ?f. ?g ?h ?i }", Refused, "did not finish in 1 s"),
        ('ASK { FILTER REGEX("' + "a" * 60 + '!", "^(a+)+$") }', Refused, "did not finish"),
        ("SELECT *\n{ ?a ?b }", BadInput, "syntax error at line 2"),
        ("ASK { ?a nope:b ?c }", BadInput, "nope"),
    ],
    ids=["join", "regex", "syntax", "prefix"],
)
def test_a_bad_or_endless_query_is_explained(shop, query, error, message):
    with pytest.raises(error, match=message):
        shop.kg.sparql(query, timeout=1 if error is Refused else 30)


def test_a_model_reads_nothing_that_is_hidden_from_it(shop):
    shop.write({".aiignore": "shop/prices.py\n"})
    query = 'ASK { ?a ?b ?c FILTER(CONTAINS(STR(?c), "expired") || CONTAINS(STR(?a), "::discount")) }'
    assert shop.kg.sparql(query).rows == [[True]]
    with called_by(Caller(is_operator=False, is_model=True)):
        assert shop.kg.sparql(query).rows == [[False]]
