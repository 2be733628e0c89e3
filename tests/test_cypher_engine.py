"""The embedded Cypher engine, on real kglite: its answers, its worker and what it saves."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from cypher_cases import ANSWERS, BAD, FILE, PARAMETERS, REFUSED, A, comparable
from cypher_fixture import AWKWARD_TEXT, edge, load, symbol
from support import has_ended, wait_until

from kg.model.errors import BadInput, KgError, Refused
from kg.model.graph import Edge, Node
from kg.model.vocabulary import EDGE_PROPERTIES, EDGE_TYPES, NODE_PROPERTIES
from kg.store.cypher import CypherEngine, limits
from kg.store.cypher.dialect import VIRTUAL_KEYS
from kg.store.cypher.functions import FUNCTIONS
from kg.store.cypher.guard import check_query
from kg.store.cypher.messages import Query, Statement

# kglite cannot interrupt this, and it needs little memory.
ENDLESS = "RETURN size(reduce(s = '', i IN range(1, 5000000) | s + 'x'))"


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


def wait_until_busy(process):
    idle = process.cpu_times().user
    wait_until(lambda: process.cpu_times().user > idle + 0.1)


@pytest.mark.parametrize("query", ANSWERS)
def test_answers_as_neo4j_does(shared, query):
    assert comparable(query, ask(shared, query).rows) == comparable(query, ANSWERS[query])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("MATCH (s:Symbol)-[:CALLS*]->(b) WHERE s.name = ", "= 3 RETURN s"),
        ("\n// é\nMATCH (\ns)-[*]->(b) /* a\nb */\nWHERE s.name = 'é😀' AND s.line = ", "= 3\nRETURN s"),
        ("MATCH (s)-[*]->(b) RETURN s.name, size(s.name) ORDER BY s.line +", ""),
    ],
)
def test_a_syntax_error_points_into_the_query_as_it_was_typed(shared, before, after):
    with pytest.raises(BadInput) as raised:
        ask(shared, before + after)
    *above, start = before.split("\n")
    summary, *quoted = raised.value.message.split("\n")
    assert f"at line {len(above) + 1}, column {len(start) + 1}:" in summary
    assert quoted == ["   " + start + after.partition("\n")[0], " " * (3 + len(start)) + "^"]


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


def test_broken_queries_raise_only_our_errors(shared):
    for query in ANSWERS:
        for end in {match.start() for match in re.finditer(r"\W", query)}:
            for broken in (query[:end] + query[end + 1 :], query[:end]):
                with suppress(BadInput, Refused):
                    ask(shared, broken)
    assert ask(shared).rows == [[1]]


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
            engine._ask("a1", load, lambda _: None, Query(Statement(text, [], [], False), {}, 60, 10))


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


def test_a_byte_order_mark_is_no_part_of_a_query():
    assert check_query("\ufeffRETURN 1", {}) == check_query("RETURN 1", {})
