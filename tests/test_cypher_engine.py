"""The embedded Cypher engine, on real kglite. The rows in `ANSWERS` are those of Neo4j 5.26."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from cypher_fixture import AWKWARD_TEXT, edge, load, symbol

from kg.model.errors import BadInput, KgError, Refused
from kg.model.graph import Edge, Node
from kg.model.vocabulary import EDGE_PROPERTIES, EDGE_TYPES, NODE_PROPERTIES
from kg.store.cypher import CypherEngine, limits
from kg.store.cypher.dialect import VIRTUAL_KEYS
from kg.store.cypher.functions import FUNCTIONS
from kg.store.cypher.guard import check_query
from kg.store.cypher.messages import Query, Statement

A = "MATCH (n:Symbol {name: 'a'})"
FUNCTION = "MATCH (n:Symbol {kind: 'function'})"
A_TO_D = "(:Symbol {name: 'a'})-[:CALLS*..5]->(:Symbol {name: 'd'})"
CHAIN = "MATCH (a {name: 'c0'}), (z {name: 'c14'})"
# kglite cannot interrupt this, and it needs little memory.
ENDLESS = "RETURN size(reduce(s = '', i IN range(1, 5000000) | s + 'x'))"
PARAMETERS = {"v": 5, "row": {"type": "x", "id": "symbol:a"}, "key": "label"}
FILE = {"name": "f", "path": "src/f.py", "language": "python", "is_test": False, "end_line": 5}

ANSWERS = {
    # Everyday Cypher
    f"{A} RETURN labels(n)": [[["Symbol"]]],
    f"{A} RETURN labels(n)[0]": [["Symbol"]],
    "MATCH (n) WHERE 'File' IN labels(n) RETURN n.name": [["f"]],
    "MATCH (:File)-[r]->() RETURN DISTINCT type(r)": [["CONTAINS"]],
    "MATCH (n) WHERE n:File RETURN n.name": [["f"]],
    "MATCH (n:Symbol:File) RETURN count(n)": [[0]],
    "MATCH (n:File|Decision) RETURN count(n)": [[2]],
    "MATCH ()-[r:CALLS|CONTAINS]->() RETURN count(r)": [[7]],
    f"MATCH p = shortestPath({A_TO_D}) RETURN length(p)": [[2]],
    f"MATCH p = allShortestPaths({A_TO_D}) RETURN count(p)": [[2]],
    "RETURN [x IN [1, 2, 3] WHERE x > 1 | x * 2]": [[[4, 6]]],
    "MATCH p = ({name: 'a'})-[:CALLS*3..3]->() RETURN [n IN nodes(p) | n.name]": [[["a", "b", "c", "d"]]],
    "MATCH (a {name: 'c'}) RETURN [(a)-[:CALLS]->(b) | b.name]": [[["d"]]],
    f"{FUNCTION} WHERE NOT EXISTS {{ MATCH (n)<-[:CALLS]-() }} RETURN n.name": [["a"]],
    f"{FUNCTION} WHERE NOT EXISTS {{ (n)<-[:CALLS]-() }} RETURN n.name": [["a"]],
    f"{A} RETURN COUNT {{ MATCH (n)-[:CALLS]->() }}": [[2]],
    f"{A} RETURN COUNT {{ (n)-[:CALLS]->() }}": [[2]],
    f"{A} CALL {{ WITH n MATCH (n)-[:CALLS]->(m) RETURN count(m) AS c }} RETURN c": [[2]],
    f"{A} CALL (n) {{ MATCH (n)-[:CALLS]->(m) RETURN count(m) AS c }} RETURN c": [[2]],
    f"{FUNCTION} WHERE NOT (n)<-[:CALLS]-() RETURN n.name": [["a"]],
    "MATCH (n {name: 'd'}) OPTIONAL MATCH (n)-[:CALLS]->(m) RETURN n.name, m.name": [["d", None]],
    "MATCH (n {name: 'd'}) OPTIONAL MATCH (n)-[:CALLS]->(m) RETURN n.name, collect(m.name)": [["d", []]],
    "UNWIND ['a', 'b'] AS x MATCH (n:Symbol {name: x}) RETURN n.line ORDER BY n.line": [[1], [2]],
    f"{FUNCTION} WHERE n.path =~ '(?i)SRC/.*' RETURN count(n)": [[4]],
    f"{FUNCTION} WHERE n.path =~ 'src' RETURN count(n)": [[0]],
    f"{FUNCTION} WHERE n.path STARTS WITH 'src' AND toLower(n.path) CONTAINS 'a.' RETURN n.name": [["a"]],
    "MATCH p = ()-[:CALLS*3]->() RETURN length(p), size(relationships(p)), size(nodes(p))": [[3, 3, 4]],
    f"{A} MATCH p = (n)-[:CALLS*..2]->() WHERE all(r IN relationships(p) WHERE r.line > 5) RETURN count(p)": [
        [3]
    ],
    f"{A} MATCH p = (n)-[*..2]->() WHERE all(r IN relationships(p) WHERE r.line > $v) RETURN count(p)": [[3]],
    f"{A} MATCH (n)-[rs:CALLS*1..2]->(m) WHERE all(r IN rs WHERE r.line > 5) RETURN count(m)": [[3]],
    f"{A} MATCH (n)-[:CALLS*1..2 {{line: 99}}]->(m) RETURN count(m)": [[3]],
    "MATCH ({name: 'b'})-[:CALLS]->()<-[:CALLS]-(o) RETURN o.name": [["a"], ["c"]],
    "MATCH ({name: 'a'})-[:CALLS*2..2]-({name: 'a'}) RETURN count(*)": [[0]],
    f"{FUNCTION} WITH n ORDER BY n.line DESC RETURN collect(n.name)": [[["d", "c", "b", "a"]]],
    "MATCH (n)<-[:CALLS]-(m) WITH n, count(m) AS c WHERE c > 1 RETURN n.name, c ORDER BY n.name LIMIT 5": [
        ["c", 2],
        ["d", 2],
    ],
    f"{A} RETURN n{{.name, .line}}": [[{"name": "a", "line": 1}]],
    f"{A} RETURN properties(n).name": [["a"]],
    f"{A} RETURN coalesce(n.nope, 'z')": [["z"]],
    "RETURN [10, 20, 30][0], [10, 20, 30][1]": [[10, 20]],
    "RETURN substring('hello', 1, 3), last(split('a/b', '/')) + toString(1)": [["ell", "b1"]],
    "MATCH (n:File) RETURN CASE WHEN n.end_line > 0 THEN 'y' ELSE 'n' END AS x "
    "UNION MATCH (n {kind: 'class'}) RETURN n.name AS x": [["K"], ["y"]],
    "MATCH ()-[r:CALLS]->({name: 'b'}) RETURN startNode(r).name, labels(endNode(r))": [["a", ["Symbol"]]],
    "RETURN reduce(s = 0, x IN [1, 2] | s + x);": [[3]],
    "UNWIND [1, 2] AS x RETURN percentileCont(x, 0.5)": [[1.5]],
    # Paths of more than 10 hops
    f"{CHAIN} MATCH (a)-[*]->(m) RETURN count(m)": [[14]],
    f"{CHAIN} MATCH (a)-[:DEPENDS_ON*..]->(m) RETURN count(m)": [[14]],
    f"{CHAIN} MATCH (a)-[*0..]->(m) RETURN count(DISTINCT m)": [[15]],
    f"{CHAIN} MATCH (z)<-[ * /* from */ 12 .. ]-(m) RETURN count(m)": [[3]],
    f"{CHAIN} MATCH (a)-[*..13]->(m) RETURN count(m)": [[13]],
    f"{CHAIN} MATCH (a)-[r* {{provider: 'test'}}]-(m) RETURN max(size(r))": [[14]],
    f"{CHAIN} WHERE (a)-[*]->(z) RETURN COUNT {{ (a)-[*]->() }}, size([(a)-[*]->(m) | m])": [[14, 14]],
    f"{CHAIN} CALL (a) {{ MATCH (a)-[*]->(m) RETURN count(m) AS c }} RETURN c": [[14]],
    f"{CHAIN} MATCH p = shortestPath((a)-[*]->(z)) RETURN length(p)": [[14]],
    f"{CHAIN} MATCH p = allShortestPaths((a)-[*]->(z)) RETURN length(p)": [[14]],
    f"{CHAIN} MATCH p = shortestPath((a)-[*..13]->(z)) RETURN length(p)": [],
    "MATCH ({name: 'x'})-[:MAY_CALL*]->(m) RETURN count(m)": [[6]],
    "RETURN '(a)-[*]->(b)', [2 * 3]": [["(a)-[*]->(b)", [6]]],
    # kglite's own fields
    f"{A} RETURN n.id, n.name, n.title, n.type, n.label, n.node_type": [["symbol:a", "a", *[None] * 4]],
    f"{A} RETURN n['title'], n.`type`, n[$key], n{{.title}} AS m": [[None, None, None, {"title": None}]],
    "MATCH (n:Requirement) RETURN n.name, n.title": [["R", "Log in"], ["U", None]],
    "MATCH (n) WHERE n.title IS NOT NULL RETURN n.name ORDER BY n.title DESC": [["D"], ["R"]],
    "MATCH (n {title: 'Log in'}) RETURN n.name": [["R"]],
    "MATCH (n {title: 'a'}) RETURN n.name": [],
    "MATCH (n) WHERE n.type = 'Symbol' RETURN n.name": [],
    "MATCH ()-[r:AFFECTS]->() RETURN r.id, r.type, r.start, r.end_id, size(keys(r))": [[*[None] * 4, 2]],
    "MATCH (n:File) RETURN properties(n), n{.*}, size(keys(n))": [[{"id": "file:f", **FILE}] * 2 + [6]],
    "MATCH (n:File) RETURN n{.*, k: 1}": [[{"id": "file:f", "k": 1, **FILE}]],
    "MATCH (f:File) WITH collect(f) AS fs UNWIND fs AS n RETURN n.title, n[$key], fs[0].type, n{.*}": [
        [None, None, None, {"id": "file:f", **FILE}]
    ],
    "WITH {type: 1, label: 2, title: 3} AS m RETURN m.type, m[$key], m{.title}": [[1, 2, {"title": 3}]],
    "MATCH (n:Symbol {id: $row.id}) RETURN n.name, $row.type": [["a", "x"]],
    # Values
    f"{A} RETURN n.doc": [[AWKWARD_TEXT]],
    f"{FUNCTION} RETURN n.signature ORDER BY n.name": [["12"], ["true"], ["2020-01-02"], ["[1]"]],
    "MATCH (n) WHERE n.doc = '' RETURN n.name": [["b"]],
    f"{FUNCTION} WHERE n.doc IS NULL RETURN n.name, n.is_test": [["c", False], ["d", True]],
    "MATCH (n:Requirement) RETURN n.risk ORDER BY n.name": [[["a,b", 'c"', ""]], [[]]],
    "MATCH (n) WHERE 'a,b' IN n.risk RETURN n.name": [["R"]],
    "MATCH (n:Decision) RETURN n.status": [["007"]],
    "MATCH (n:Symbol {body_hash: 'on no node'}) RETURN n": [],
    r"RETURN '\d\.', 'it\'s\b\\', '\u00e9'": [["\\d\\.", "it's\b\\", "é"]],
    r"MATCH (n:Symbol) WHERE n.signature =~ '\d+' RETURN n.name": [["a"]],
    # Words that only look like clauses
    "RETURN 'CREATE (n)', \"LOAD CSV\" AS `DELETE n`, {set: 1} // SET n.x = 1": [
        ["CREATE (n)", "LOAD CSV", {"set": 1}]
    ],
    f"{A} /* MERGE (m) ' */ RETURN n.set, n.create, n.call, n.limit, n.end AS delete": [[None] * 5],
    # What kglite answers differently unless the query is rewritten
    f"{FUNCTION} WHERE (n)-[:CALLS]->()<-[:CALLS]-() RETURN n.name": [["a"], ["b"], ["c"]],
    f"{FUNCTION} WHERE EXISTS {{ (n)-[:CALLS]->()<-[:CALLS]-() }} RETURN count(n)": [[3]],
    f"{FUNCTION} WHERE exists((n)-[:CALLS]->()<-[:CALLS]-()) RETURN count(n)": [[3]],
    "MATCH ()-[rs:CALLS*3..4]->({name: 'd'}) RETURN [r IN rs | r.count]": [[[2, 1, 1]]],
    "MATCH ()-[r:CALLS {line: 2}]->() WITH r, 1 AS k RETURN r{.line, k}": [[{"line": 2, "k": 1}]],
    "MATCH p = (n:File)-->()-->() WHERE any(n IN nodes(p) WHERE n.line = 2) RETURN count(*)": [[3]],
    "MATCH (n:File) RETURN [x IN [1] | n{.name, x}], [x IN [[1]] | [x IN x | {x: x}]]": [
        [[{"name": "f", "x": 1}], [[{"x": 1}]]]
    ],
    f"{FUNCTION} OPTIONAL MATCH (n)-[:CALLS]->(m) WITH m, count(*) AS c WHERE c > 1 RETURN m.name": [
        ["c"],
        ["d"],
    ],
    "MATCH ()-[:MAY_CALL*2]-({kind: 'method'}) RETURN count(*)": [[18]],
    "MATCH (n)-[:CALLS]->() RETURN n.name, count(*) AS c ORDER BY count(*), n.name LIMIT 1": [["c", 1]],
    f"{FUNCTION} RETURN n{{.name}} ORDER BY n.name DESC LIMIT 1": [[{"name": "d"}]],
    "RETURN {id: 1, labels: ['File'], properties: {}}": [[{"id": 1, "labels": ["File"], "properties": {}}]],
}

REFUSED = {
    "CREATE (n:Symbol)": "read-only",
    "MATCH (n) sEt n.x = 1 RETURN n": "read-only",
    "MATCH (n) DETACH DELETE n": "read-only",
    "MATCH (n) REMOVE n.name RETURN n": "read-only",
    "MERGE (n:Symbol) RETURN n": "read-only",
    "FOREACH (x IN [1] | CREATE ())": "read-only",
    "CALL { CREATE (n) } RETURN 1": "read-only",
    "CALL { RETURN 1 AS x } IN TRANSACTIONS RETURN x": "read-only",
    "RETURN 1; DROP INDEX x": "read-only",
    "WITH 1 AS as WITH as CREATE (n) RETURN n": "read-only",
    r"WITH '\u0027 AS x CREATE (n) RETURN n // '": "read-only",
    "WITH 1 AS x // comment\rCREATE (n)": "read-only",
    "LOAD CSV FROM 'file:///x.csv' AS row RETURN row": "LOAD CSV",
    "RETURN 1 AS row UNION load /* */ csv FROM 'x.csv' AS row RETURN row": "LOAD CSV",
    "CALL db.labels()": "Procedures",
    "MATCH (n) CALL `pagerank`() YIELD node RETURN node": "Procedures",
    "RETURN apoc.text.join([], '')": "built-in",
    "SHOW INDEXES": "SHOW",
    "USE other MATCH (n) RETURN n": "USE",
    "EXPLAIN MATCH (n) RETURN n": "EXPLAIN",
    f"MATCH p = shortestPath({A_TO_D}) WHERE length(p) > 2 RETURN p": "ORDER BY length",
    "MATCH p = shortestPath((:File)-[r*]->(:Symbol)) RETURN r": "relationship variable",
    f"CALL {{ MATCH p = allShortestPaths({A_TO_D}) RETURN p }} RETURN p": "subquery",
    "MATCH ()-[r]->() RETURN startNode(r)": "name it in the pattern",
    "MATCH ()-[r]->() RETURN r{.*, k: 1}": "properties",
    "MATCH (n)-->(m) WITH m AS n WHERE n.name = 'c' RETURN n": "another name",
    "MATCH (n)-->(m) RETURN m AS n ORDER BY n.name": "another name",
    "RETURN COLLECT { MATCH (n) RETURN n }": "comprehension",
    "RETURN 1" + " " * limits.QUERY_CHARACTERS: "longer than",
    "RETURN " + "[" * 33 + "]" * 33: "nests",
    "RETURN " + "1 + " * 4000 + "1": "nest",
    "RETURN reduce(s = [], i IN range(1, 50) | [s])": "result nests",
    "RETURN range(1, 100000000)": "too many",
    "RETURN reduce(s = 'x', i IN range(1, 24) | s + s)": "larger than 8 MiB",
}

BAD = {
    " // nothing": "empty",
    "METCH (n) RETURN n": "starts with",
    "MATCH (n RETURN n": "line 1, column 7",
    "RETURN 'a": "never closed",
    "RETURN 1 /* a": "never closed",
    "RETURN [1)": "unexpected",
    "RETURN '\ud800'": "Unicode",
    "MATCH (n)\nWHERE n.line > > 1\nRETURN n": "line 2",
    "MATCH (n:Nope) WHERE n.name = $name RETURN $other": r"\$name, \$other",
    "MATCH (n)": "ends with RETURN",
    "RETURN 1 AS x RETURN 2": "ends with RETURN",
    "RETURN 1; RETURN 2": "one statement",
    "RETURN x": "Undefined variable",
    "RETURN 1 / 0": "zero",
    "MATCH (n:Nope) RETURN nope(n)": "nope",
    "MATCH (n) RETURN text_score(n, 'doc', 'x')": "text_score",
    "MATCH (n {type: 'Symbol'}) RETURN n": "no property 'type'",
    "MATCH (n:Symbol {nope: 1}) RETURN n": "Unknown property 'nope' on Symbol.$",
    "MATCH (n)-->(m) RETURN {name: n.name, callees: count(m)}": "grouping key",
    "MATCH ({name: 'a'})-[r:CALLS WHERE r.line > 5]->{1,2}(m) RETURN count(m)": "syntax error",
    "RETURN 1 AS x LIMIT 1 FORMAT CSV": "FORMAT CSV",
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    engine = CypherEngine(str(tmp_path_factory.mktemp("cypher")))
    yield engine
    engine.close()


@pytest.fixture
def engine(tmp_path):
    engine = CypherEngine(str(tmp_path))
    yield engine
    engine.close()


def ask(
    engine, query="RETURN 1", parameters=PARAMETERS, *, revision="a1", load=load, timeout=60, max_rows=200
):
    return engine.run(revision, load, query, parameters, timeout=timeout, max_rows=max_rows)


def not_needed():
    raise AssertionError("the graph was loaded again")


def worker_of(engine):
    return psutil.Process(engine._worker._process.pid)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until_busy(process):
    idle = process.cpu_times().user
    wait_until(lambda: process.cpu_times().user > idle + 0.1)


def comparable(query, rows):
    """As JSON, because in Python `True == 1 == 1.0`."""
    texts = [json.dumps(row, sort_keys=True) for row in rows]
    return texts if "ORDER BY" in query else sorted(texts)


@pytest.mark.parametrize("query", ANSWERS)
def test_answers_as_neo4j_does(shared, query):
    assert comparable(query, ask(shared, query).rows) == comparable(query, ANSWERS[query])


@pytest.mark.parametrize("query", REFUSED, ids=lambda query: query[:60])
def test_refuses(shared, query):
    with pytest.raises(Refused, match=REFUSED[query]):
        ask(shared, query)


@pytest.mark.parametrize("query", BAD, ids=ascii)
def test_rejects(shared, query):
    with pytest.raises(BadInput, match=BAD[query]):
        ask(shared, query)


@pytest.mark.parametrize(
    "query", ["MATCH (n) RETURN n.set AS x", "MATCH (call:Create)-[:SET]->() RETURN call"]
)
def test_the_guard_passes_keywords_as_names(query):
    assert check_query(query, {})


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        (f"{A} RETURN n.title, count( * ), n{{.name}}, 1 AS `a b`", ["n.title", "count( * )", "n", "a b"]),
        (f"{A} RETURN COUNT {{ (n)-[*]->() }}", ["COUNT { (n)-[*]->() }"]),
        ("MATCH (z:Package)-->(a) RETURN *", ["a", "z"]),
    ],
)
def test_columns_are_named_as_written(shared, query, columns):
    assert ask(shared, query).columns == columns


def test_graph_values_are_plain_objects(shared):
    [[node, relationship, path, nested]] = ask(
        shared, "MATCH p = (n:Decision)-[r]->() MATCH (f:File) RETURN n, r, p, {files: [f]}"
    ).rows
    properties = {"name": "D", "title": "Use SQLite", "status": "007"}
    assert node == {"id": "design:D", "label": "Decision", "properties": properties}
    assert relationship == {
        "label": "AFFECTS",
        "source": "design:D",
        "target": "design:R",
        "properties": {"provider": "test", "precision": "syntax"},
    }
    assert [item["id"] for item in path["nodes"]] == ["design:D", "design:R"]
    assert path["relationships"] == [relationship]
    assert nested == {"files": [{"id": "file:f", "label": "File", "properties": FILE}]}


def test_other_values_are_json(shared):
    query = (
        "RETURN date('2020-01-02'), datetime('2020-01-02T03:04[Europe/Oslo]'), localtime('03:04'), sqrt(-1)"
    )
    assert ask(shared, query).rows == [["2020-01-02", "2020-01-02T03:04:00+01:00", "03:04:00", None]]


@pytest.mark.parametrize(("max_rows", "truncated"), [(0, True), (2, True), (3, False), (10**30, False)])
def test_the_row_cap_says_when_it_cut(shared, max_rows, truncated):
    found = ask(shared, "UNWIND [1, 3, 2] AS x RETURN x ORDER BY x DESC", max_rows=max_rows)
    assert (found.rows, found.truncated) == ([[3], [2], [1]][:max_rows], truncated)


def test_unknown_labels_match_nothing_and_warn(shared):
    found = ask(shared, "MATCH (n:Function|File)-[:USES]->(:Package) RETURN n")
    assert found.rows == []
    assert [warning.partition(".")[0] for warning in found.warnings] == [
        "There is no label Function",
        "There is no relationship type USES",
    ]


def test_parameters_keep_their_values(shared):
    value = [None, True, 1, 1.5, "", "1", AWKWARD_TEXT, {"title": [], "type": {}}]
    assert json.dumps(ask(shared, "RETURN $x", {"x": value}).rows) == json.dumps([[value]])


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (2**63, BadInput),
        (float("nan"), BadInput),
        ({1: 2}, BadInput),
        ([object()], BadInput),
        ("\ud800", BadInput),
        (json.loads("[" * 40 + "]" * 40), Refused),
        (["x" * limits.PARAMETER_BYTES], Refused),
    ],
)
def test_bad_parameters(shared, value, error):
    with pytest.raises(error, match="parameter"):
        ask(shared, "RETURN $x", {"x": value})


@pytest.mark.parametrize("bounds", [{"timeout": 0}, {"timeout": float("nan")}, {"max_rows": -1}])
def test_bad_bounds(shared, bounds):
    with pytest.raises(BadInput):
        ask(shared, **bounds)


def test_broken_queries_raise_only_our_errors(shared):
    for query in ANSWERS:
        for end in {match.start() for match in re.finditer(r"\W", query)}:
            try:
                ask(shared, query[:end] + query[end + 1 :])
                ask(shared, query[:end])
            except (BadInput, Refused):
                pass


def test_kglite_has_every_listed_function(shared):
    for name in set(FUNCTIONS) - {"all", "any", "none", "single", "reduce", "exists"}:  # these are syntax
        try:
            ask(shared, f"RETURN {name}(null)")
        except KgError as error:
            assert "unknown function" not in error.message.lower()


def test_the_whole_vocabulary_can_be_read(engine):
    samples = {str: "text", int: 3, bool: True, list: ["item"]}
    nodes = []
    for label, types in NODE_PROPERTIES.items():
        values = {key: samples[kind] for key, kind in types.items()}
        fields = {key: value for key, value in values.items() if key in Node.__struct_fields__}
        nodes.append(Node(label, label, **{"name": "text", **fields}, extra=values))
    edges = [Edge(label, nodes[0].id, nodes[1].id, "p", "syntax", (4, 5), "m") for label in EDGE_TYPES]
    ask(engine, load=lambda: (nodes, edges))
    for node in nodes:
        keys = ", ".join(f"n.{key}" for key in node.properties())
        rows = ask(engine, f"MATCH (n:{node.label}) RETURN {keys}, n").rows
        expected = {"id": node.id, "label": node.label, "properties": node.properties()}
        assert rows == [[*node.properties().values(), expected]]
    for item in edges:
        keys = ", ".join(f"r.{key}" for key in item.properties())
        assert ask(engine, f"MATCH ()-[r:{item.label}]->() RETURN {keys}").rows == [
            list(item.properties().values())
        ]
    assert not VIRTUAL_KEYS & set(EDGE_PROPERTIES).union(*NODE_PROPERTIES.values())


def test_a_mixed_column_keeps_its_types(engine):
    values = [1, "1", True, "", None, ["1"], 1.5]
    nodes = [Node(f"n{i}", "Decision", "d", extra={"status": value}) for i, value in enumerate(values)]
    for source in (lambda: (nodes, []), not_needed):
        rows = ask(engine, "MATCH (n) WITH n ORDER BY n.id RETURN collect([n.status])", load=source).rows
        assert json.dumps(rows) == json.dumps([[[[value] for value in values]]])
        engine.close()


def test_no_node_is_invented_or_merged(engine):
    a, b = symbol("a", 1), symbol("b", 2)
    assert ask(engine, "MATCH (n) RETURN n.name", load=lambda: ([a], [edge("CALLS", a, b)])).rows == [["a"]]
    with pytest.raises(KgError, match="two nodes"):
        ask(engine, revision="b2", load=lambda: ([a, a], []))


def test_an_empty_graph(engine):
    assert ask(engine, "MATCH (n:Symbol) RETURN count(n)", load=lambda: ([], [])).rows == [[0]]


def test_a_late_match_in_a_wide_graph_is_found(engine):
    hub, rare = symbol("hub", 1), symbol("rare", 1)
    spokes = [symbol(f"s{i}", 2) for i in range(12_000)]
    edges = [*(edge("CALLS", hub, spoke) for spoke in spokes), edge("CALLS", spokes[6000], rare)]
    ask(engine, load=lambda: ([hub, *spokes, rare], edges))
    assert ask(engine, "MATCH ()-[r]->() RETURN count(r)").rows == [[12_001]]
    assert ask(engine, "MATCH (:Symbol)-->()-->(n) RETURN n.name LIMIT 1").rows == [["rare"]]
    assert ask(engine, "MATCH (n) WHERE (n)-->()-->() RETURN n.name LIMIT 1").rows == [["hub"]]


def test_too_many_shortest_paths_are_refused_not_cut(engine):
    nodes = [symbol(f"s{i}", i) for i in range(28)]  # nine diamonds in a row; each doubles the paths
    pairs = [(i + a, i + b) for i in range(0, 27, 3) for a, b in [(0, 1), (0, 2), (1, 3), (2, 3)]]
    ask(engine, load=lambda: (nodes, [edge("CALLS", nodes[a], nodes[b]) for a, b in pairs]))
    query = "MATCH p = allShortestPaths(({line: 0})-[*]->(z)) WHERE z.line IN $ends RETURN count(p)"
    assert ask(engine, query, {"ends": [21, 22, 23]}).rows == [[3 * 128]]
    with pytest.raises(Refused, match="256 or more"):
        ask(engine, query, {"ends": [3, 27]})


def test_without_the_guard_the_worker_neither_reads_a_file_nor_writes(engine, tmp_path):
    (tmp_path / "data.csv").write_text("secret\n")
    read = f"LOAD CSV FROM '{(tmp_path / 'data.csv').as_uri()}' AS row RETURN row"
    for text, message in [(read, "Too many open files"), ("CREATE (n)", "read-only")]:
        with pytest.raises(KgError, match=message):
            engine._ask("a1", load, Query(Statement(text, [], [], False), {}, 60, 10))


@pytest.mark.parametrize(
    "query",
    [ENDLESS, "MATCH (a), (b), (c), (d), (e) WHERE a.line + e.line < b.line - c.line RETURN count(*)"],
)
def test_a_timeout_stops_the_query_and_the_next_one_works(engine, query):
    with pytest.raises(Refused, match=r"did not finish in 0\.05 s"):
        ask(engine, query, timeout=0.05)
    assert ask(engine, load=not_needed).rows == [[1]]


def test_the_memory_limit(engine, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_MEMORY_BYTES", 16 * limits.MIB)
    with pytest.raises(Refused, match="16 MiB of memory"):
        ask(engine, "RETURN size(reduce(s = 'x', i IN range(1, 30) | s + s))")
    assert ask(engine).rows == [[1]]


def test_a_crash_is_an_error_and_the_next_query_works(engine):
    ask(engine)
    worker = worker_of(engine)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(ask, engine, ENDLESS)
        wait_until_busy(worker)
        worker.kill()
        with pytest.raises(KgError, match="stopped unexpectedly"):
            running.result()
    assert ask(engine).rows == [[1]]


def test_the_worker_is_kept_until_it_dies_or_idles(engine, monkeypatch):
    ask(engine)
    worker = worker_of(engine)
    with pytest.raises(BadInput):
        ask(engine, "RETURN x")
    assert worker_of(engine) == worker
    worker.kill()
    wait_until(lambda: not engine._worker.is_alive())
    assert ask(engine).rows == [[1]]
    worker = worker_of(engine)
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0.01)
    ask(engine)
    wait_until(lambda: has_ended(worker))
    assert ask(engine).rows == [[1]]


def test_an_interrupted_query_leaves_no_answer_for_the_next(engine):
    ask(engine)
    worker = worker_of(engine)

    def interrupt():
        wait_until_busy(worker)
        os.kill(os.getpid(), signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
            pool.submit(interrupt)
            ask(engine, ENDLESS)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert has_ended(worker)
    assert ask(engine).rows == [[1]]


def test_the_worker_dies_with_a_killed_parent_in_mid_query(tmp_path):
    script = f"""
import sys
from kg.store.cypher import CypherEngine
engine = CypherEngine({str(tmp_path)!r})
for query in ["RETURN 1", {ENDLESS!r}]:
    engine.run("a1", lambda: ([], []), query, {{}}, timeout=60, max_rows=1)
    print("kglite" in sys.modules, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        try:
            assert parent.stdout.readline() == b"False\n"
            [worker] = psutil.Process(parent.pid).children()
            wait_until_busy(worker)
        finally:
            parent.kill()
    wait_until(lambda: has_ended(worker))


def test_the_current_directory_is_not_importable(engine, tmp_path, monkeypatch):
    (tmp_path / "kglite.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    assert ask(engine).rows == [[1]]


def test_threads_get_their_own_answers(shared):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda x: ask(shared, "RETURN $x", {"x": x}).rows, range(40))
        assert list(found) == [[[x]] for x in range(40)]


def test_a_saved_projection_answers_alike(engine):
    ask(engine)
    engine.close()
    for query, rows in ANSWERS.items():
        assert comparable(query, ask(engine, query, load=not_needed).rows) == comparable(query, rows)


def test_the_two_latest_revisions_are_kept(engine, tmp_path):
    (tmp_path / "graph.db").touch()
    query = "MATCH (n) RETURN n.name"
    for name in ("a", "b", "c"):
        assert ask(engine, query, revision=name, load=lambda n=name: ([symbol(n, 1)], [])).rows == [[name]]
    for name in ("b", "c"):
        assert ask(engine, query, revision=name, load=not_needed).rows == [[name]]
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".db", ".kgl", ".kgl"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.glob("*.kgl"))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.swapcase()])
def test_a_damaged_projection_is_rebuilt(engine, tmp_path, damage):
    ask(engine)
    engine.close()
    [path] = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert ask(engine, f"{A} RETURN n.line").rows == [[1]]
    engine.close()
    assert ask(engine, f"{A} RETURN n.line", load=not_needed).rows == [[1]]


def test_a_failed_load_saves_nothing(engine, tmp_path):
    def failing_edges():
        yield from load()[1]
        raise OSError("unreadable")

    with pytest.raises(OSError, match="unreadable"):
        ask(engine, load=lambda: (load()[0], failing_edges()))
    assert not list(tmp_path.iterdir())
    assert ask(engine, "MATCH ()-[r:CALLS]->() RETURN count(r)").rows == [[5]]


def test_it_answers_when_nothing_can_be_saved(engine, tmp_path):
    tmp_path.rmdir()
    assert ask(engine).rows == [[1]]


def test_workers_share_a_folder(tmp_path):
    def count(revision):
        engine = CypherEngine(str(tmp_path))
        try:
            return ask(engine, "MATCH (n:Symbol) RETURN count(n)", revision=revision).rows
        finally:
            engine.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, "aabcab")) == [[[8]]] * 6


def test_the_manual_s_examples_run(shared):
    manual = (Path(__file__).parent.parent / "docs" / "cypher.md").read_text()
    examples = re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL) + re.findall(r"kg cypher '(.*)'", manual)
    assert examples
    for query in examples:
        assert ask(shared, query, {"name": "a"}).warnings == []
