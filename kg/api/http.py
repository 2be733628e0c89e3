"""`kg serve`: GraphQL, MCP and OAuth on one port, behind one guard."""

import socket
from collections.abc import Collection, Sequence

import uvicorn
from starlette.applications import Starlette
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from kg.api.graphql.routes import OPEN_PATHS, graphql_routes
from kg.api.guard import MCP_PATH, CredentialGuard, Credentials, SiteGuard, host_name
from kg.api.mcp.calls import client_name
from kg.api.mcp.endpoint import McpEndpoint
from kg.api.mcp.server import build_server
from kg.api.oauth.grants import Grants
from kg.api.oauth.routes import oauth_routes
from kg.api.session import Session
from kg.api.web import page_routes
from kg.model.caller import Caller
from kg.model.errors import BadInput, KgError

MAX_CONNECTIONS = 500  # each may wait with a request, so this bounds the line and its memory
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # each with the one that this machine uses


def build_app(
    session: Session,
    credentials: Credentials,
    *,
    hosts: Sequence[str] = (),
    origins: Sequence[str] = (),
    also_listed: Collection[str] = (),
) -> ASGIApp:
    def oauth_caller(token: str, resource: str) -> Caller | None:
        if not (client := Grants(session.records, session.powers).holder(token, resource)):
            return None
        return Caller(f"{client_name('oauth', client.name)}:{client.short_id}", is_operator=False)

    mcp = McpEndpoint(build_server(session, also_listed))
    public = [
        Route("/ready", JSONResponse({"ready": True})),
        *page_routes("/", "observatory"),
        *oauth_routes(session, credentials),
    ]
    guarded = [Route(MCP_PATH, mcp), Route("/whoami", _who_am_i), *graphql_routes(session)]
    app: ASGIApp = Starlette(routes=[*guarded, *public], lifespan=mcp.running)
    app = CredentialGuard(app, credentials, {*OPEN_PATHS, *(route.path for route in public)}, oauth_caller)
    if origins := [_checked_origin(origin) for origin in origins]:
        app = CORSMiddleware(app, origins, ["GET", "POST"], ["*"], expose_headers=["WWW-Authenticate"])
    return SiteGuard(app, [_checked_host(host) for host in hosts], origins)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """With the address at which this machine reaches it."""
    if not 0 <= port <= 65535 or not host:
        raise BadInput("The port must be from 0 to 65535." if host else "`--host` must not be empty.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (")[0]
        raise KgError(f"Cannot listen on {host}, port {port}: {cause}. See --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{_bracketed(_EVERY_ADDRESS.get(host, host))}:{listener.getsockname()[1]}"


def serve_http(app: ASGIApp, listener: socket.socket) -> None:
    http_server(app).run([listener])


def http_server(app: ASGIApp) -> uvicorn.Server:
    # No access log: an address may hold a client's secrets.
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=3,
        limit_concurrency=MAX_CONNECTIONS + 1,  # it counts the one that asks
    )
    return uvicorn.Server(config)


async def _who_am_i(request: Request) -> JSONResponse:
    """Lets a page offer approvals only to the operator."""
    return JSONResponse({"operator": request.state.caller.is_operator})


def _checked_host(given: str) -> str:
    if name := host_name(given) or host_name(_bracketed(given)):
        return name
    raise BadInput(f"{given[:80]!r} is not a host name, such as kg.example.com.")


def _checked_origin(given: str) -> str:
    origin = given.lower().removesuffix("/")
    scheme, _, host = origin.partition("://")
    if scheme not in ("http", "https") or not host_name(host):
        raise BadInput(f"{given[:80]!r} is not an origin, such as https://dashboard.example.com.")
    return origin


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
