"""`kg serve`: GraphQL and MCP on loopback, behind a bearer token."""

import os
import secrets
import socket
from collections.abc import Callable

import msgspec
import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from kg.api.graphql.routes import OPEN_PATHS, graphql_routes
from kg.api.mcp import server as mcp
from kg.api.session import Session
from kg.model.errors import BadInput, KgError

HOST = "127.0.0.1"
_OPEN_PATHS = ("/", "/ready", *OPEN_PATHS)  # they hold no data


def build_app(session: Session, token: str) -> ASGIApp:
    routes = [
        *graphql_routes(session),
        Route("/ready", lambda request: _json(200, {"ready": True})),
        Route(
            "/", lambda request: PlainTextResponse("kg: POST to /graphql or /mcp, with the bearer token.\n")
        ),
    ]
    app = mcp.build_server(session).streamable_http_app(
        json_response=True, stateless_http=True, host=HOST, custom_starlette_routes=routes
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] not in _OPEN_PATHS:
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(
                given.strip().encode(), token.encode()
            ):
                refusal = _error(
                    401, "Send the token that `kg serve` printed, as `Authorization: Bearer TOKEN`."
                )
                refusal.headers["WWW-Authenticate"] = "Bearer"
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def serve_http(folder: str, port: int, writable: bool, announce: Callable[[str, str | None], None]) -> None:
    """`announce` gets the address and, unless the user chose it, the token."""
    chosen = os.environ.get("KG_TOKEN", "").strip()
    if not chosen.isascii() or not 0 <= port <= 65535:
        raise BadInput("The port must be from 0 to 65535." if chosen.isascii() else "KG_TOKEN must be ASCII.")
    token = chosen or secrets.token_urlsafe(32)
    session = Session(folder, mcp.MAX_REPLY_BYTES, writable)
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise KgError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce(f"http://{HOST}:{listener.getsockname()[1]}", None if chosen else token)
    config = uvicorn.Config(
        build_app(session, token), log_level="warning", ws="none", timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run([listener])


def _json(status: int, value: object) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _error(status: int, message: str) -> Response:
    return _json(status, {"errors": [{"message": message}]})
