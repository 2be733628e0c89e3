"""What every request to `kg serve` passes: Host, Origin and a credential.

A route finds who is asking in `request.state.caller`.
"""

import os
import re
import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kg.api.session import CLIENT
from kg.model.caller import Caller
from kg.model.errors import BadInput

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
MCP_PATH = "/mcp"
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource" + MCP_PATH
_MIN_OPERATOR_TOKEN = 16
_HOST = re.compile(r"(?:([a-z0-9_.-]+)|\[([0-9a-f:.]+)\])(?::[0-9]{1,5})?")


@dataclass(repr=False)
class Credentials:
    token: str  # clients hold it
    operator_token: str  # only a person does
    generated: dict[str, str] = field(default_factory=dict)  # by variable, those that the user did not choose

    @staticmethod
    def from_environment() -> "Credentials":
        """Takes them out of it, so that no program that the server starts inherits them."""
        chosen = {name: os.environ.pop(name, "").strip() for name in ("KG_TOKEN", "KG_OPERATOR_TOKEN")}
        generated = {name: secrets.token_urlsafe(32) for name, value in chosen.items() if not value}
        for name, value in chosen.items():
            if not (value.isascii() and value.isprintable()):
                raise BadInput(f"{name} must be printable ASCII.")
        token, operator_token = (chosen | generated).values()
        if len(operator_token) < _MIN_OPERATOR_TOKEN or operator_token == token:
            raise BadInput(
                f"KG_OPERATOR_TOKEN must have at least {_MIN_OPERATOR_TOKEN} characters,"
                " and differ from KG_TOKEN."
            )
        return Credentials(token, operator_token, generated)

    def is_client(self, given: str) -> bool:
        return _is_same(given, self.token)

    def is_operator(self, given: str) -> bool:
        return _is_same(given, self.operator_token)


@dataclass
class SiteGuard:
    """Stops pages of other sites, also one whose name has been pointed at this machine."""

    app: ASGIApp
    hosts: Collection[str]
    origins: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (_refusing(scope, refusal) if refusal else self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        hosts = [host.lower() for host in headers.getlist("host")]
        if len(hosts) != 1 or host_name(hosts[0]) not in (*LOOPBACK_NAMES, *self.hosts):
            return _error(421, "This server does not answer to that host name. `--allow-host` adds one.")
        allowed = (f"http://{hosts[0]}", f"https://{hosts[0]}", *self.origins)
        if any(origin.lower() not in allowed for origin in headers.getlist("origin")):
            return _error(403, "Pages of that origin may not use this server. `--allow-origin` adds one.")
        return None


@dataclass
class CredentialGuard:
    app: ASGIApp
    credentials: Credentials
    open_paths: Collection[str]  # they hold no data
    oauth_caller: Callable[[str, str], Caller | None]  # by access token and resource

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and scope["path"] not in self.open_paths:
            found = self._caller(Headers(scope=scope), scope["path"])
            if isinstance(found, Response):
                return await _refusing(scope, found)(scope, receive, send)
            scope.setdefault("state", {})["caller"] = found
        return await self.app(scope, receive, send)

    def _caller(self, headers: Headers, path: str) -> Caller | Response:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        token = given.strip() if scheme.lower() == "bearer" else ""
        if self.credentials.is_client(token):
            return CLIENT
        if self.credentials.is_operator(token):
            if path == MCP_PATH:  # an agent that held it could approve its own requests
                return _error(403, "The operator token is not for agents. Give them KG_TOKEN, or use OAuth.")
            return Caller()
        origin = origin_of(headers)
        if token and path == MCP_PATH and (approved := self.oauth_caller(token, origin + MCP_PATH)):
            return approved
        details = [f'resource_metadata="{origin}{RESOURCE_METADATA_PATH}"'] if path == MCP_PATH else []
        details += ['error="invalid_token"'] if token else []
        refusal = _error(401, "Send the token that `kg serve` printed, as `Authorization: Bearer TOKEN`.")
        refusal.headers["WWW-Authenticate"] = f"Bearer {', '.join(details)}".strip()
        return refusal


@dataclass
class BodyLimit:
    """Refuses a larger request as it arrives. The app gets the whole body in one message."""

    app: ASGIApp
    max_bytes: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            if len(body) > self.max_bytes:
                refusal = _error(413, f"The request is over the limit of {self.max_bytes:,} bytes.")
                return await refusal(scope, receive, send)
            if not message.get("more_body"):
                break
        else:
            return None  # the client has gone
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, again, send)


def host_name(host: str) -> str | None:
    """Without its port and brackets. None for what is no host."""
    match = _HOST.fullmatch(host.lower())
    return match and (match[1] or match[2])


def origin_of(headers: Headers) -> str:
    """How the client reached this server. Past loopback, OAuth requires a proxy that speaks HTTPS."""
    host = headers["host"].lower()
    return f"{'http' if host_name(host) in LOOPBACK_NAMES else 'https'}://{host}"


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.strip().encode(errors="replace"), secret.encode())


def _refusing(scope: Scope, refusal: Response) -> ASGIApp:
    async def close(scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "websocket.close", "code": 1008})

    return close if scope["type"] == "websocket" else refusal


def _error(status: int, message: str) -> Response:
    return JSONResponse({"errors": [{"message": message}]}, status)
