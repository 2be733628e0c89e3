"""GraphQL from a real `kg serve`: credentials, subscriptions and many clients."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from shop import SHOP

EVENTS = "text/event-stream"


def post(server, body, token="token", accept="application/json"):
    connection = HTTPConnection(urlsplit(server["url"]).netloc, timeout=60)
    headers = {"Authorization": f"Bearer {server[token]}", "Accept": accept, "Connection": "close"}
    connection.request(
        "POST", "/graphql", body if isinstance(body, bytes) else json.dumps({"query": body}), headers
    )
    return connection.getresponse()


def next_event(response):
    return json.loads(next(line for line in response if line.startswith(b"data:"))[5:])["data"]["revisions"]


def test_a_subscriber_hears_of_each_edit_and_commit(project):
    query = (
        'subscription { revisions { revision { id commit } symbols(where: {name: "new"}) { totalCount } } }'
    )
    with project.write(SHOP).serving() as server:
        assert post(server, query).status == 406
        with closing(post(server, query, accept=EVENTS)) as first:
            before = next_event(first)
            project.write({"new.py": "def new(): ..."})
            while not (edited := next_event(first))["symbols"]["totalCount"]:  # it may be seen half written
                pass
            assert edited["revision"]["id"] != before["revision"]["id"]
            with closing(post(server, query, accept=EVENTS)) as late:
                assert next_event(late) == edited
                commit = project.commit()
                assert (
                    next_event(first)["revision"]["commit"]
                    == next_event(late)["revision"]["commit"]
                    == commit
                )
    assert project.run("graphql", query).returncode == 2


def test_credentials_bad_bodies_and_fifty_clients(project):
    def reply(query, token="token"):
        return json.load(post(server, query, token))

    with project.write(SHOP).serving() as server:
        approve = 'mutation { trustApprove(ids: ["0123456789abcdef"]) { __typename } }'
        assert reply(approve)["errors"][0]["extensions"]["code"] == "refused"
        assert reply(approve, "operator_token")["errors"][0]["extensions"]["code"] == "not_found"

        bodies = [b"", b"[]", b"\xff", b'{"query": "\\ud800"}', b"[" * 100_000, b" " * 1_000_001]
        assert [post(server, body).status for body in bodies] == [400] * 5 + [413]
        assert "errors" not in reply(b'\xef\xbb\xbf{"query": "{ __typename }", "extensions": {}}\r\n')

        query = "{ drift { blocking } graph { symbols { nodes { ref callers { nodes { ref } } } } } }"
        expected = reply(query)
        with ThreadPoolExecutor(50) as clients:
            assert list(clients.map(reply, [query] * 100)) == [expected] * 100
        assert "errors" not in expected


def test_a_dashboard_is_not_held_to_the_size_of_an_agents_reply(project):
    with project.serving() as server:
        query = '{ cypher(query: "UNWIND range(1, 20000) AS n RETURN n", limit: 20000) { truncated } }'
        assert json.load(post(server, query)) == {"data": {"cypher": {"truncated": False}}}
