"""The schema, walks through the graph, cursors and limits."""

import json
import random
import time
from collections import Counter
from typing import Annotated, Literal

import msgspec
import pytest
from graphql import (
    get_introspection_query,
    get_named_type,
    is_leaf_type,
    is_required_argument,
    print_schema,
    print_type,
    validate_schema,
)
from msgspec import Meta, Struct
from shop import REQUIREMENTS, SHOP

from kg.api.graphql.execution import Query, execute
from kg.api.graphql.request import Limits, Request
from kg.api.graphql.schema import build_schema, schema
from kg.api.graphql.types import camel
from kg.api.session import CLIENT
from kg.ingest.indexer import Indexer
from kg.model.caller import called_by
from kg.model.operation import OPERATIONS, Offer, Operation
from kg.store.sqlite.reader import SqliteReader

STAR = {
    "hub.py": "def hub(): ...\n",
    **{f"m{n}.py": f"from hub import hub\ndef f{n}(): hub()\ndef g{n}(): f{n}(); hub()\n" for n in range(20)},
}


@pytest.fixture
def shop(project):
    return project.write(SHOP).write(REQUIREMENTS)


def ask(project, query, limits=Limits(), after_each=lambda: None, **variables):  # noqa: B008
    def perform(name, arguments, who):
        with called_by(who):
            answer = project.kg.perform(name, arguments)
        after_each()
        return answer

    return json.loads(execute(schema(), Request(perform, CLIENT, limits), Query(query, variables)).json)


def data(project, query, **options):
    reply = ask(project, query, **options)
    assert "errors" not in reply
    return reply["data"]


def error(project, query, **options):
    [first] = ask(project, query, **options)["errors"]
    return f"{first['extensions']['code']}: {first['message']}"


def test_the_schema_is_valid_and_has_every_operation_by_its_effect():
    built = build_schema(OPERATIONS.values())
    built._validation_errors = None  # it assumes that there are none
    assert validate_schema(built) == []
    for each in OPERATIONS.values():
        root = built.query_type if each.effect == "reads" else built.mutation_type
        assert root.fields[camel(each.name)].description.startswith(each.summary)


def whole(type, depth=5):
    """A selection of every field."""
    type = get_named_type(type)
    if not hasattr(type, "fields") or not depth:
        return "" if is_leaf_type(type) else "{ __typename }"
    return "{" + " ".join(name + whole(field.type, depth - 1) for name, field in type.fields.items()) + "}"


def test_every_answer_fits_its_type(shop):
    shop.commit()
    shop.replace("shop/prices.py", "amount, coupon", "amount")
    given = {
        "symbol": "Cart.total",
        "text": "total",
        "goal": "total",
        "path": "shop/cart.py",
        "pattern": "total",
    }
    answered = []
    for name, field in schema().query_type.fields.items():
        required = [key for key, argument in field.args.items() if is_required_argument(argument)]
        if name != "graph" and set(required) <= given.keys():
            arguments = ", ".join(f'{key}: "{given[key]}"' for key in required)
            reply = ask(shop, f"{{ {name}{arguments and f'({arguments})'} {whole(field.type)} }}")
            # A question may refuse, but no field of its answer may fail.
            assert [each for each in reply.get("errors", ()) if each.get("path") != [name]] == []
            answered += [name] * ("errors" not in reply)
    assert {"status", "context", "impact", "drift", "trace", "diff", "review"} <= set(answered)


class Edit(Struct):
    old_text: str
    kind: Literal["a", "b"] = "a"
    more: list["Edit"] = []


class Done(Struct):
    edits: list[Edit]


def test_a_new_operation_gets_input_types():
    def edit_files(self, edits: Annotated[list[Edit], Meta(description="what to do")]) -> Done:
        """Edit."""

    declared = Operation(edit_files, tool=None, example="", effect="writes", operator=False, slow=False)
    built = build_schema([declared])
    assert "edits: [EditInput!]!" in print_schema(built)
    request = Request(lambda name, given, who: Done(**declared.checked(given)), CLIENT, Limits())
    query = 'mutation { editFiles(edits: {oldText: "x", kind: null, more: [{oldText: "y", kind: "%s"}]}) { edits { kind more { oldText kind } } } }'
    assert json.loads(execute(built, request, Query(query % "b")).json)["data"] == {
        "editFiles": {"edits": [{"kind": "a", "more": [{"oldText": "y", "kind": "b"}]}]}
    }
    assert execute(built, request, Query(query % "c")).exit_code == 2


def test_a_name_means_one_type_on_every_server():
    store = schema(Offer(writable=False, has_checkout=False))
    for name, type in store.type_map.items():
        if name not in ("Query", "Mutation"):
            assert print_type(type) == print_type(schema().type_map[name])

    def other(self) -> msgspec.defstruct("Graph", [("size", int)]):
        """Another."""

    with pytest.raises(TypeError, match="Two GraphQL types are named Graph"):
        build_schema([Operation(other, tool=None, example="", effect="reads", operator=False, slow=False)])


def test_a_dashboard_walks_from_a_requirement_to_callers(shop):
    found = data(
        shop,
        """{ graph { requirements { nodes { designId components { edges { precision node { name
             symbols { nodes { ref file { path } component { designId } unresolvedCalls source
               callers { edges { type provider precision lines node { ref } } } } } } } } } } } }""",
    )
    [requirement] = found["graph"]["requirements"]["nodes"]
    [component] = requirement["components"]["edges"]
    cart, total = component["node"]["symbols"]["nodes"]
    assert (requirement["designId"], component["precision"], cart["ref"]) == (
        "REQ-1",
        "declared",
        "shop/cart.py::Cart",
    )
    [edge] = total["callers"]["edges"]
    assert edge.pop("provider")
    assert edge == {
        "type": "CALLS",
        "precision": "syntax",
        "lines": [7],
        "node": {"ref": "shop/web.py::checkout"},
    }
    assert (total["file"], total["component"]) == ({"path": "shop/cart.py"}, {"designId": "cart"})
    assert (total["unresolvedCalls"], total["source"].split()[:2]) == (1, ["def", "total(self):"])


@pytest.mark.parametrize("field", ["outgoing", "incoming"])
def test_a_walk_meets_every_edge_of_the_export(shop, field):
    rows = shop.graph()
    found = data(
        shop,
        f"query($ids: [ID!]!) {{ graph {{ nodes(ids: $ids) {{ id {field}(first: 1000) {{ edges {{ type provider precision node {{ id }} }} }} }} }} }}",
        ids=[row["id"] for row in rows if row["type"] == "node"],
    )
    walked = [
        (
            *[node["id"], edge["node"]["id"]][:: 1 if field == "outgoing" else -1],
            edge["type"],
            edge["provider"],
            edge["precision"],
        )
        for node in found["graph"]["nodes"]
        for edge in node[field]["edges"]
    ]
    assert sorted(walked) == sorted(
        (
            row["source"],
            row["target"],
            row["label"],
            row["properties"]["provider"],
            row["properties"]["precision"],
        )
        for row in rows
        if row["type"] == "edge"
    )


def test_a_symbol_leads_to_the_documents_that_name_it(shop):
    shop.write({"guide.md": "# Totals\nSee `Cart.total`.\n"})
    found = data(
        shop,
        '{ graph { node(ref: "Cart.total") { documents { nodes { name mentions { nodes { name } } } } } } }',
    )
    assert found["graph"]["node"]["documents"]["nodes"] == [
        {"name": "Totals", "mentions": {"nodes": [{"name": "total"}]}}
    ]


def test_a_step_is_one_read_however_many_nodes_take_it(project, monkeypatch):
    query = "query($n: Int) { graph { symbols(first: $n) { nodes { unresolvedCalls file { path } callers { nodes { callees { nodes { callers { totalCount } } } } } } } } }"
    data(project.write(STAR), query, n=1)
    reads, select = Counter(), SqliteReader._select
    for count in (3, 41):
        monkeypatch.setattr(
            SqliteReader, "_select", lambda *given, count=count: reads.update([count]) or select(*given)
        )
        assert len(data(project, query, n=count)["graph"]["symbols"]["nodes"]) == count
    assert 4 <= reads[3] == reads[41] <= 8


PAGE = """query($first: Int, $after: String, $last: Int, $before: String) { graph { node(ref: "hub.py::hub") { ... on SymbolNode {
  callers(first: $first, after: $after, last: $last, before: $before) {
    totalCount nodes { ref } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } } } } } }"""


@pytest.mark.parametrize("forwards", [True, False])
def test_pages_list_each_node_once_while_files_change(project, forwards):
    def page(**arguments):
        return data(project, PAGE, **arguments)["graph"]["node"]["callers"]

    project.write(STAR)
    whole, seen, cursor, sizes = page(first=100)["nodes"], [], None, random.Random(5)
    while True:
        size = sizes.randint(4, 15)
        found = page(first=size, after=cursor) if forwards else page(last=size, before=cursor)
        seen = seen + found["nodes"] if forwards else found["nodes"] + seen
        cursor = found["pageInfo"]["endCursor" if forwards else "startCursor"]
        project.write({f"m{sizes.randrange(20)}.py": ""})
        if not found["pageInfo"]["hasNextPage" if forwards else "hasPreviousPage"]:
            break
    assert (seen, len(whole)) == (whole, 40)
    assert page()["totalCount"] < 40


def test_a_revision_is_chosen_and_one_request_reads_one_work_tree(shop):
    shop.commit()
    shop.write({"new.py": "def new(): ..."})
    count = '{ symbols(where: {name: "new"}) { totalCount } }'
    found = data(shop, f'{{ old: graph(at: "HEAD") {count} now: graph {count} }}')
    assert [each["symbols"]["totalCount"] for each in found.values()] == [0, 1]
    edits = iter(range(99))
    found = data(
        shop,
        "{ a: graph { revision { id } } drift { revision { id } } b: graph { revision { id } } }",
        after_each=lambda: shop.write({"new.py": f"x = {next(edits)}"}),
    )
    assert len({each["revision"]["id"] for each in found.values()}) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('{ graph(at: "nope") { buildId } }', "nope"),
        ('{ graph { node(ref: "nope") { id } } }', "not_found"),
        ('{ graph { files(after: "é") { totalCount } } }', "is not a cursor"),
        ("{ graph { files(first: -1) { totalCount } } }", "from 0 to 1,000"),
        ("{ graph { symbols { nodes {" + "callers { nodes {" * 9 + "id" + "}}" * 9 + "}}}}", "22 levels"),
        (
            "{ a: drift { ...F } b: drift { ...F } } fragment F on Drift {"
            + "".join(f" a{n}: blocking" for n in range(15))
            + "}",
            "32 aliases",
        ),
        ("{ ...F } fragment F on Query { ...F }", "within itself"),
        ("{" + "__typename " * 3000 + "}", "2000 tokens"),
        ('mutation { trustApprove(ids: ["x"]) { __typename } }', "refused: Only a person"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_requests_are_explained(shop, query, expected):
    assert expected in error(shop, query)


def test_tools_can_introspect(folder):
    assert data(folder, get_introspection_query())["__schema"]["subscriptionType"]["name"] == "Subscription"


FAN_OUT = (
    "{ graph { symbols { nodes {" + "callers { nodes { callees { nodes {" * 4 + "id" + "}}}}" * 4 + "}}}}"
)


def test_the_whole_reply_is_limited_in_size(project):
    small = Limits(reply_bytes=30_000)
    assert "over the limit of 30,000 bytes" in error(project.write(STAR), FAN_OUT, limits=small)
    one = "graph { symbols { nodes { id ref name signature } } }"
    assert data(project, f"{{ {one} }}", limits=small)
    many = "{" + " ".join(f"a{n}: {one}" for n in range(20)) + "}"
    assert "over the limit" in error(project, many, limits=small)


@pytest.mark.parametrize(
    "query",
    [FAN_OUT, '{ cypher(query: "MATCH (a)-[*]-(b) RETURN count(*)", timeout: 600) { rows } }'],
    ids=["walk", "cypher"],
)
def test_a_request_is_limited_in_time(project, query):
    project.write(STAR).kg.status()
    started = time.monotonic()
    assert "over the limit of 0.2 s" in error(project, query, limits=Limits(0.2, 10**12))
    assert time.monotonic() - started < 30
    assert data(project, "{ graph { totals { files } } }")["graph"]["totals"]["files"] == 21


@pytest.mark.parametrize(
    "field", ['diff(base: "HEAD~1")', 'risk(base: "HEAD~1..HEAD")', 'status(at: "HEAD~1")']
)
def test_indexing_does_not_count_against_the_time(project, monkeypatch, field):
    project.write({"a.py": "def one(): ..."}).commit()
    project.write({"a.py": "def two(): ..."}).commit()
    clock, sync, spent = time.monotonic, Indexer.sync, []

    def slow_sync(self, name):
        spent.append(100)
        return sync(self, name)

    monkeypatch.setattr(Indexer, "sync", slow_sync)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(spent))
    assert data(project, f"{{ {field} {{ revision {{ id }} }} }}") and spent
