"""GraphQL from the command line and from `kg serve`, and the token that guards the server."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from shop import SHOP

CALLERS = "query($s: String!) { callers(symbol: $s) { callers { total items { symbol { ref } lines } } } }"
ANSWER = {
    "callers": {
        "callers": {"total": 1, "items": [{"symbol": {"ref": "shop/cart.py::Cart.total"}, "lines": [8]}]}
    }
}


def request(server, path, body=None, token=None):
    connection = HTTPConnection(urlsplit(server["url"]).netloc, timeout=60)
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_the_command_runs_a_query_with_variables(project):
    done = project.write(SHOP).run("graphql", CALLERS, "--var", "s=discount")
    assert (done.returncode, json.loads(done.stdout)) == (0, {"data": ANSWER})
    piped = project.run(
        "graphql", "-", input='{ cypher(query: "RETURN $a, null", parameters: {a: [1]}) { rows } }'
    )
    assert json.loads(piped.stdout)["data"] == {"cypher": {"rows": [[[1], None]]}}


def test_one_fields_error_leaves_the_other_answers(project):
    done = project.write(SHOP).run(
        "graphql", '{ callers(symbol: "Fetch") { symbol { ref } } drift { blocking } }'
    )
    reply = json.loads(done.stdout)
    assert (done.returncode, done.stderr, reply["data"]) == (
        1,
        "",
        {"callers": None, "drift": {"blocking": 0}},
    )
    assert reply["errors"][0]["extensions"] == {
        "code": "not_found",
        "options": ["shop/cart.py::FetchAll (function, line 13)"],
    }


@pytest.mark.parametrize(
    "query",
    [
        "{",
        "",
        "{ nope }",
        "{" + " ".join(f"a{n}: drift {{ blocking }}" for n in range(40)) + "}",
        "{a" * 900 + "}" * 900,
    ],
    ids=["unfinished", "empty", "unknown field", "aliases", "nesting"],
)
def test_a_bad_query_is_an_error_with_no_traceback(project, query):
    done = project.run("graphql", query)
    assert (done.returncode, done.stderr, json.loads(done.stdout)["data"]) == (2, "", None)


def test_all_data_needs_the_token(project):
    query = {"query": CALLERS, "variables": {"s": "discount"}}
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "find_symbol", "arguments": {"text": "RATE"}},
    }
    with project.write(SHOP).serving() as server:
        assert urlsplit(server["url"]).hostname == "127.0.0.1"
        assert request(server, "/ready") == (200, {"ready": True})
        for token in (None, "wrong", "é", server["token"][:-1]):
            assert (
                request(server, "/graphql", query, token)[0] == request(server, "/mcp", call, token)[0] == 401
            )
        assert request(server, "/graphql", query, server["token"]) == (200, {"data": ANSWER})
        assert (
            "prices.py::RATE"
            in request(server, "/mcp", call, server["token"])[1]["result"]["content"][0]["text"]
        )
        assert request(server, "/graphql", {"qeury": "{}"}, server["token"])[0] == 400
        project.write({"shop/cart.py": ""})
        assert (
            request(server, "/graphql", query, server["token"])[1]["data"]["callers"]["callers"]["total"] == 0
        )


def test_a_chosen_token_is_used_and_not_printed_and_a_busy_port_is_explained(project):
    with project.serving(KG_TOKEN="chosen") as server:
        assert server["token"] is None
        assert request(server, "/graphql", {"query": "{ drift { blocking } }"}, "chosen")[0] == 200
        second = project.run("serve", "--port", str(urlsplit(server["url"]).port))
    assert (second.returncode, "Cannot listen" in second.stderr) == (1, True)


@pytest.mark.parametrize(
    "query",
    [
        '{ source(symbol: "shop/prices.py") { source } }',
        "{ graph { symbols { nodes { name signature doc source } } } }",
        '{ cypher(query: "MATCH (s:Symbol) RETURN s.doc") { rows } }',
    ],
)
def test_only_the_operator_reads_what_is_hidden_from_models(project, query):
    with project.write(SHOP).write({".aiignore": "prices.py\n"}).serving() as server:
        client, operator = (
            json.dumps(request(server, "/graphql", {"query": query}, server[token])[1])
            for token in ("token", "operator_token")
        )
    assert "has expired" in operator
    assert "has expired" not in client
