"""`kg serve` in a process of its own, and the clients that tests use on it."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

import anyio
import httpx2
from mcp import Client
from mcp.client.oauth import BearerAuth
from support import KG, running_server

EXTENDED_KG = [sys.executable, "-P", str(Path(__file__).with_name("more_operations.py"))]
ACCEPT = {"Accept": "application/json, text/event-stream"}
FIND_RATE = {"name": "find_symbol", "arguments": {"text": "RATE"}}


class Served:
    def __init__(self, project, process, announced, environment):
        self.project, self.process, self.environment = project, process, environment
        self.url, self.token, self.operator_token = map(announced.get, ("url", "token", "operator_token"))
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False)

    def call(self, token, headers=None, parameters=FIND_RATE):
        """One tool, as a client of the older protocol calls it."""
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
        return self.http.post("/mcp", json=body, headers=ACCEPT | bearer(token) | (headers or {}))

    def graphql(self, token, query):
        return self.http.post("/graphql", json={"query": query}, headers=bearer(token))

    def client(self, auth=None, **options):
        return Client(f"{self.url}/mcp", auth=auth or BearerAuth(self.token), **options)

    def talk(self, conversation, auth=None, **options):
        async def connected():
            with anyio.fail_after(120):
                async with self.client(auth, **options) as client:
                    return await conversation(client)

        return anyio.run(connected)

    def run(self, *arguments):
        """A command that sees the same state as the server."""
        return self.project.run(*arguments, env=self.environment)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def served(project, *flags, program=KG, **environment):
    """Its state lies beside the project, so a server that tests share needs no test's own home."""
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    environment = inherited | {"KG_HOME": str(project.root.parent / "served")} | environment
    with running_server(project.root, program, flags, environment) as (process, announced):
        server = Served(project, process, announced, environment)
        with server.http:
            yield server
