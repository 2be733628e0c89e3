"""OAuth on `kg serve`: first with the SDK's own client, then each rule on the wire."""

import base64
import hashlib
import json
import time
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
import pytest
from mcp.client.oauth import BrowserAuth
from servers import bearer, served
from shop import SHOP
from support import Project

from kg.api.oauth import grants
from kg.store.records import Records

REDIRECT, VERIFIER = "http://127.0.0.1:9/back", "v" * 50
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(Project(tmp_path_factory.mktemp("oauth") / "project").write(SHOP)) as started:
        yield started


def destination(page):
    return page.headers["refresh"].partition("url=")[2]


class App:
    """A client that takes each step by hand."""

    def __init__(self, server, name="app"):
        self.server = server
        self.id = register(server, client_name=name).json()["client_id"]

    def request(self, **changes):
        asked = {"client_id": self.id, "response_type": "code", "redirect_uri": REDIRECT, "state": "a b&c"}
        asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        asked |= {"resource": f"{self.server.url}/mcp", **changes}
        return {name: value for name, value in asked.items() if value is not None}

    def consent(self, decision="approve", token=None, **changes):
        form = {"decision": decision, "token": token or self.server.operator_token}
        return self.server.http.post("/authorize", params=self.request(**changes), data=form)

    def code(self):
        return dict(parse_qsl(urlsplit(destination(self.consent())).query))["code"]

    def redeem(self, code, **changes):
        return self.ask_token(
            "authorization_code",
            {"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT} | changes,
        )

    def refresh(self, tokens):
        return self.ask_token("refresh_token", {"refresh_token": tokens["refresh_token"]})

    def ask_token(self, grant_type, form):
        return self.server.http.post(
            "/token", data={"grant_type": grant_type, "client_id": self.id} | form
        ).json()

    def works(self, tokens):
        return self.server.call(tokens["access_token"]).status_code == 200


def register(server, **metadata):
    grant_types = ["authorization_code", "refresh_token"]
    return server.http.post(
        "/register", json={"redirect_uris": [REDIRECT], "grant_types": grant_types} | metadata
    )


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_connects_once_the_operator_consents(server, mode):
    pages = []

    async def operator(url):
        async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
            page = await browser.get(url)
            pages.append(page.text)
            done = await browser.post(page.url, data={"decision": "approve", "token": server.operator_token})
            await browser.get(destination(done))

    async def connect():
        with anyio.fail_after(120):
            async with anyio.create_task_group() as group:

                async def open_url(url):
                    group.start_soon(operator, url)

                async with server.client(
                    BrowserAuth(f"Agent {mode}", open_url=open_url), mode=mode
                ) as client:
                    return await client.call_tool("find_symbol", {"text": "RATE"})

    assert "prices.py::RATE" in anyio.run(connect).content[0].text
    assert [f"Agent {mode}" in page for page in pages] == [True]


def test_a_refusal_leads_to_the_metadata(server):
    challenge = server.call(None).headers["www-authenticate"]
    resource = server.http.get(challenge.split('"')[1]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{server.url}/mcp", [server.url])
    metadata = server.http.get("/.well-known/oauth-authorization-server").json()
    assert (metadata["issuer"], metadata["code_challenge_methods_supported"]) == (server.url, ["S256"])
    assert 'error="invalid_token"' in server.call("wrong").headers["www-authenticate"]


def test_no_client_can_give_consent(server):
    app = App(server)
    for token in (server.token, app.redeem(app.code())["access_token"], "wrong", "é"):
        page = app.consent(token=token)
        assert (page.status_code, "refresh" in page.headers) == (403, False)
    answer = dict(parse_qsl(urlsplit(destination(app.consent("deny"))).query))
    assert answer == {"error": "access_denied", "state": "a b&c", "iss": server.url}


def test_a_clients_name_stays_text_on_the_consent_page(server):
    page = server.http.get("/authorize", params=App(server, "<script>alert(1)</script>").request())
    assert ("<script" in page.text, "&lt;script&gt;" in page.text) == (False, True)
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    "changes",
    [
        {"code_challenge": None},
        {"code_challenge": "short"},
        {"code_challenge_method": "plain"},
        {"code_challenge_method": None},
        {"response_type": "token"},
        {"client_id": "unknown"},
        {"redirect_uri": "https://other.example.com/back"},
        {"redirect_uri": REDIRECT + "/more"},
        {"resource": "https://other.example.com/mcp"},
    ],
    ids=str,
)
def test_a_bad_request_gets_no_code_and_no_redirect(server, changes):
    page = App(server).consent(**changes)
    assert (page.status_code, {"refresh", "location"} & set(page.headers)) == (400, set())


def test_a_loopback_client_may_listen_on_another_port(server):
    page = App(server).consent(redirect_uri="http://127.0.0.1:10/back")
    assert destination(page).startswith("http://127.0.0.1:10/back?code=")


@pytest.mark.parametrize(
    "uri",
    [
        "http://other.example.com/",
        "javascript:alert(1)",
        "https://a.example/#b",
        "https://a@b.example/",
        "back",
    ],
)
def test_an_unsafe_redirect_cannot_be_registered(server, uri):
    assert register(server, redirect_uris=[uri]).status_code == 400


@pytest.mark.parametrize("path", ["/register", "/token", "/revoke", "/authorize"])
@pytest.mark.parametrize(
    "kind", ["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]
)
def test_nonsense_is_the_clients_error(server, path, kind):
    for body in (b"", b"\xff{", b"[]", b"client_id=%ff%00&token=%ed%a0%80", b"[" * 15_000, b"a" * 20_000):
        assert 400 <= server.http.post(path, content=body, headers={"Content-Type": kind}).status_code < 500


def test_a_code_needs_its_verifier_client_redirect_and_resource(server):
    app = App(server)
    code = app.code()
    assert app.redeem(code, code_verifier="w" * 50)["error"] == "invalid_grant"
    assert app.redeem(code, client_id=App(server).id)["error"] == "invalid_grant"
    assert app.redeem(code, redirect_uri=REDIRECT + "2")["error"] == "invalid_request"
    assert app.redeem(code, resource="https://other.example.com/mcp")["error"] == "invalid_target"
    assert not app.works({"access_token": code})
    assert app.works(app.redeem(code))


def test_a_token_is_good_only_for_the_resource_that_it_was_issued_for(server):
    app = App(server)
    tokens = app.redeem(app.code())
    token = tokens["access_token"]
    assert app.works(tokens)
    assert server.call(token, {"Host": f"localhost:{urlsplit(server.url).port}"}).status_code == 401
    assert server.graphql(token, "{ __typename }").status_code == 401
    assert server.http.get("/whoami", headers=bearer(token)).status_code == 401
    assert server.call(tokens["refresh_token"]).status_code == 401


def test_a_code_or_refresh_token_that_is_used_twice_ends_its_grant(server):
    app = App(server)
    tokens = app.redeem(code := app.code())
    assert (app.redeem(code)["error"], app.works(tokens)) == ("invalid_grant", False)

    first = app.redeem(app.code())
    second = app.refresh(first)
    assert app.works(second)
    assert (app.refresh(first)["error"], app.works(second)) == ("invalid_grant", False)


def test_the_client_or_the_operator_can_revoke(server):
    app = App(server, "to revoke")
    tokens = app.redeem(app.code())
    assert server.http.post(
        "/revoke", data={"client_id": app.id, "token": tokens["refresh_token"]}
    ).is_success
    assert not app.works(tokens)

    tokens = app.redeem(app.code())
    clients = json.loads(server.run("serve", "clients", "--json").stdout)["clients"]
    [id] = [client["id"] for client in clients if client["name"] == "to revoke"]
    assert server.run("serve", "clients", "--revoke", id).returncode == 0
    assert (app.works(tokens), app.refresh(tokens)["error"]) == (False, "invalid_grant")


def test_grants_outlive_the_server_expire_and_are_stored_only_as_hashes(tmp_path, monkeypatch):
    client, before = grants.Client("id", "name", [REDIRECT], []), grants.Grants(Records(str(tmp_path)))
    before.register(client)
    code, unused = (before.consent(client, "resource", CHALLENGE, REDIRECT, True) for _ in range(2))
    tokens = before.exchange(code, "code", refreshable=True)
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not [each for each in (code, *tokens) if each.rpartition(".")[2].encode() in stored]

    after = grants.Grants(Records(str(tmp_path)))
    for number in range(grants.MAX_UNAPPROVED + 1):
        after.register(grants.Client(str(number), "name", [REDIRECT], []))
    assert (after.holder(tokens.access, "resource"), after.client("0")) == (client, None)

    later = time.time() + grants.SECONDS["access"] + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert (after.holder(tokens.access, "resource"), after.exchange(unused, "code", refreshable=True)) == (
        None,
        None,
    )
    assert (
        after.holder(after.exchange(tokens.refresh, "refresh", refreshable=True).access, "resource") == client
    )


def test_a_server_with_more_powers_needs_a_new_consent(project):
    records, client = Records(str(project.root)), grants.Client("id", "name", [REDIRECT], [])
    reading, writing = grants.Grants(records), grants.Grants(records, ["write"])
    reading.register(client)
    narrow, wide = (
        each.exchange(each.consent(client, "here", CHALLENGE, REDIRECT, True), "code", refreshable=True)
        for each in (reading, writing)
    )
    assert writing.holder(narrow.access, "here") is None
    assert writing.exchange(narrow.refresh, "refresh", refreshable=True) is None
    assert reading.holder(narrow.access, "here") == reading.holder(wide.access, "here") == client
