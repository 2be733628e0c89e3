"""Queries on the graph of `cypher_fixture`. The rows in `ANSWERS` are those of Neo4j 5.26."""

import json

from cypher_fixture import AWKWARD_TEXT

from kg.store.cypher import limits

A = "MATCH (n:Symbol {name: 'a'})"
FUNCTION = "MATCH (n:Symbol {kind: 'function'})"
A_TO_D = "(:Symbol {name: 'a'})-[:CALLS*..5]->(:Symbol {name: 'd'})"
CHAIN = "MATCH (a {name: 'c0'}), (z {name: 'c14'})"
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


def comparable(query, rows):
    """As JSON, because in Python `True == 1 == 1.0`."""
    texts = [json.dumps(row, sort_keys=True) for row in rows]
    return texts if "ORDER BY" in query else sorted(texts)
