"""`kg serve`: MCP over HTTP, the checks of Host and Origin, and the two credentials."""

import json
import socket
from urllib.parse import urlsplit

import anyio
import psutil
import pytest
from servers import ACCEPT, EXTENDED_KG, bearer, served
from shop import SHOP
from support import Project

from kg.api.session import Session
from kg.model.errors import Refused
from kg.model.operation import OPERATIONS

DASHBOARD = "https://dashboard.example.com"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("serving") / "project").write(SHOP)
    flags = ("--allow-host", "KG.example.com", "--allow-origin", DASHBOARD + "/")
    with served(project, *flags, program=EXTENDED_KG) as started:
        yield started


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_both_protocol_versions_get_fresh_answers_resources_and_progress(server, mode, version):
    async def conversation(client):
        assert client.protocol_version == version
        assert len((await client.list_tools()).tools) == 10
        server.project.write({f"{mode}.py": "from shop.prices import discount\ndiscount()\n"})
        assert (
            f"{mode}.py" in (await client.call_tool("find_callers", {"symbol": "discount"})).content[0].text
        )
        assert (
            "CALLS" in json.loads((await client.read_resource("kg://schema/graph")).contents[0].text)["edges"]
        )

        reports = []

        async def report(done, total, message):
            reports.append((done, message))
            if len(reports) == 2:
                server.project.write({f"{mode}.go": ""})

        waited = await client.call_tool("wait_for", {"path": f"{mode}.go"}, progress_callback=report)
        assert not waited.is_error
        assert (reports[0][0] < reports[1][0], reports[0][1][:8]) == (True, "Waiting:")

    server.talk(conversation, mode=mode)


def test_many_clients_at_once_each_get_their_own_answer(server):
    async def ask(name):
        async with server.client() as client:
            for _ in range(3):
                found = await client.call_tool("find_callers", {"symbol": name, "json": True})
                assert found.structured_content["symbol"]["ref"].endswith(name)

    async def together():
        async with anyio.create_task_group() as group:
            for name in ["discount", "Cart.total", "FetchAll"] * 4:
                group.start_soon(ask, name)

    anyio.run(together)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Host": "kg.example.com", "Origin": "https://kg.example.com"}, 200),
        ({"Origin": DASHBOARD}, 200),
        ({"Host": "other.example.com"}, 421),
        ({"Host": "localhost.example.com"}, 421),
        ({"Host": "other.example.com", "Origin": "http://other.example.com"}, 421),
        ({"Origin": "https://other.example.com"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": DASHBOARD + ".example.org"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_on_every_path(server, headers, status):
    assert server.call(server.token, headers).status_code == status
    for path in ("/ready", "/.well-known/oauth-authorization-server"):
        assert server.http.get(path, headers=headers).status_code == status


def test_a_page_of_an_allowed_origin_passes_the_browsers_preflight(server):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    reply = server.http.options("/graphql", headers={"Origin": DASHBOARD, **asking})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (200, DASHBOARD)


def test_only_the_operators_token_approves(server):
    def run():
        return server.call(server.token, parameters={"name": "ask_to_run"}).json()["result"]

    assert run()["isError"]
    [request] = json.loads(server.run("trust", "--json").stdout)["requests"]["items"]
    ids = [request["id"]]
    mutation = f"mutation {{ trustApprove(ids: {json.dumps(ids)}) {{ __typename }} }}"

    assert "Only a person" in server.graphql(server.token, mutation).json()["errors"][0]["message"]
    for name in ("trust_approve", "trust approve"):
        direct = {"name": name, "arguments": {"ids": ids}}
        for parameters in (direct, {"name": "more_tools", "arguments": direct}):
            assert server.call(server.token, parameters=parameters).json()["result"]["isError"]
    assert server.call(server.operator_token).status_code == 403
    assert run()["isError"]

    assert "errors" not in server.graphql(server.operator_token, mutation).json()
    assert not run()["isError"]


def test_a_page_can_ask_whose_token_it_holds(server):
    replies = [
        server.http.get("/whoami", headers=bearer(t)) for t in (server.token, server.operator_token, "")
    ]
    assert [reply.json().get("operator", reply.status_code) for reply in replies] == [False, True, 401]


@pytest.mark.parametrize("name", [name for name, each in OPERATIONS.items() if each.operator])
def test_a_session_refuses_every_operator_operation_by_default(folder, name):
    with pytest.raises(Refused, match="Only a person"):
        Session(str(folder.root), {"allow_risky_exec": True, "writable": True}).ask(name, {})


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"{", 400), (b"\xff", 400), (b"[]", 400), (b"[" * 100_000, 400), (b" " * 5_000_000, 413)],
    ids=["empty", "unfinished", "not text", "batch", "nested", "large"],
)
def test_a_bad_message_is_refused_and_the_server_goes_on(server, body, status):
    headers = ACCEPT | bearer(server.token) | {"Content-Type": "application/json"}
    assert server.http.post("/mcp", content=body, headers=headers).status_code == status
    assert server.call(server.token).status_code == 200


def test_the_default_address_is_loopback_and_another_can_be_chosen(server, folder):
    def listening(served):
        connections = psutil.Process(served.process.pid).net_connections()
        return [each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN]

    assert listening(server) == ["127.0.0.1"]
    with served(folder, "--host", "localhost", KG_OPERATOR_TOKEN="chosen-by-the-operator") as other:
        assert (urlsplit(other.url).hostname, other.operator_token) == ("localhost", None)
        assert listening(other) == [socket.gethostbyname("localhost")]
        assert other.http.get("/whoami", headers=bearer("chosen-by-the-operator")).json()["operator"]


@pytest.mark.parametrize(
    ("flags", "environment", "words"),
    [
        (["--port", "70000"], {}, "65535"),
        (["--allow-host", "https://kg.example.com"], {}, "not a host name"),
        (["--allow-origin", "*"], {}, "not an origin"),
        (["--tools", "nope"], {}, "no tool set"),
        ([], {"KG_OPERATOR_TOKEN": "short"}, "at least 16"),
        ([], dict.fromkeys(("KG_TOKEN", "KG_OPERATOR_TOKEN"), "x" * 20), "differ from"),
    ],
)
def test_bad_settings_are_explained(folder, monkeypatch, flags, environment, words):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    done = folder.run("serve", "--port", "0", *flags, timeout=60)
    assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True)
