"""OAuth's endpoints. None needs a token: only the operator's consent yields one."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.datastructures import FormData
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kg.api.guard import MCP_PATH, RESOURCE_METADATA_PATH, BodyLimit, Credentials, origin_of
from kg.api.oauth.consent import authorize, is_own_resource
from kg.api.oauth.grants import Grants
from kg.api.oauth.provider import Provider
from kg.api.session import Session

_MAX_BODY_BYTES = 16_000


def oauth_routes(session: Session, credentials: Credentials) -> list[Route]:
    def provider() -> Any:  # it lacks the SDK's `authorize`, which no handler here calls
        return Provider(Grants(session.records, session.powers))

    async def consent(request: Request) -> Response:
        return await authorize(request, Grants(session.records, session.powers), credentials)

    async def register(request: Request) -> Response:
        return await RegistrationHandler(provider(), ClientRegistrationOptions(enabled=True)).handle(request)

    async def token(request: Request) -> Response:
        form = await request.form(max_files=0)
        if not is_own_resource(str(form.get("resource", "")), origin_of(request.headers)):
            return JSONResponse({"error": "invalid_target"}, 400)
        # There are no scopes, so any that a client asks for are ignored, as they were at consent.
        request._form = FormData([pair for pair in form.multi_items() if pair[0] != "scope"])
        response: Response = await TokenHandler(provider(), ClientAuthenticator(provider())).handle(request)
        return response

    async def revoke(request: Request) -> Response:
        return await RevocationHandler(provider(), ClientAuthenticator(provider())).handle(request)

    def posted(path: str, handle: Callable[[Request], Awaitable[Response]], *also: str) -> Route:
        limit = Middleware(BodyLimit, _MAX_BODY_BYTES)
        return Route(path, handle, methods=["POST", *also], middleware=[limit])

    return [
        Route(RESOURCE_METADATA_PATH, _resource_metadata),
        Route(RESOURCE_METADATA_PATH.removesuffix(MCP_PATH), _resource_metadata),
        Route("/.well-known/oauth-authorization-server", _server_metadata),
        posted("/authorize", consent, "GET"),
        posted("/register", register),
        posted("/token", token),
        posted("/revoke", revoke),
    ]


async def _resource_metadata(request: Request) -> Response:
    origin = origin_of(request.headers)
    return JSONResponse(
        {
            "resource": origin + MCP_PATH,
            "resource_name": "kg",
            "authorization_servers": [origin],
            "bearer_methods_supported": ["header"],
        }
    )


async def _server_metadata(request: Request) -> Response:
    origin = origin_of(request.headers)
    return JSONResponse(
        {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/authorize",
            "registration_endpoint": f"{origin}/register",
            "token_endpoint": f"{origin}/token",
            "revocation_endpoint": f"{origin}/revoke",
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": True,
        }
    )
