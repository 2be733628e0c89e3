"""Grants, in the form that the SDK's handlers for registration, tokens and revocation take."""

from urllib.parse import urlsplit

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull as Registration
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl

from kg.api.guard import LOOPBACK_NAMES
from kg.api.oauth.grants import SECONDS, Client, Grants, Use
from kg.model.text import shorten

_MAX_REDIRECTS = 10
_GRANT_TYPES = ("authorization_code", "refresh_token")
_UNSAFE_SCHEMES = ("javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss")


class Provider:
    def __init__(self, grants: Grants) -> None:
        self._grants = grants

    async def register_client(self, asked: Registration) -> None:
        uris = [str(uri) for uri in asked.redirect_uris or ()]
        if not 0 < len(uris) <= _MAX_REDIRECTS or not all(map(_is_safe_redirect, uris)):
            raise RegistrationError(
                "invalid_redirect_uri",
                f"Give 1 to {_MAX_REDIRECTS} addresses with no fragment or user: HTTPS, HTTP on loopback,"
                " or an application's own scheme.",
            )
        # Anyone can register, so a client secret would prove nothing. The reply tells the client.
        asked.token_endpoint_auth_method = "none"
        asked.client_secret = asked.client_secret_expires_at = None
        asked.grant_types = [each for each in _GRANT_TYPES if each in asked.grant_types]
        name = shorten("".join(filter(str.isprintable, asked.client_name or "")).strip() or "unnamed", 60)
        self._grants.register(Client(asked.client_id, name, uris, asked.grant_types))

    async def get_client(self, id: str) -> Registration | None:
        if client := self._grants.client(id):
            return Registration(
                client_id=id, token_endpoint_auth_method="none", grant_types=client.grant_types
            )
        return None

    # A spent secret is loaded too, so that its use reaches `exchange`, which ends the grant.
    async def load_authorization_code(self, client: Registration, code: str) -> AuthorizationCode | None:
        if not (grant := self._grants.behind(code)):
            return None
        return AuthorizationCode(
            code=code,
            scopes=[],
            expires_at=grant.expiry(code, "code") or float("inf"),
            client_id=grant.client,
            code_challenge=grant.challenge,
            redirect_uri=AnyUrl(grant.redirect_uri),
            redirect_uri_provided_explicitly=grant.names_redirect,
        )

    async def load_refresh_token(self, client: Registration, token: str) -> RefreshToken | None:
        grant = self._grants.behind(token)
        return RefreshToken(token=token, client_id=grant.client, scopes=[]) if grant else None

    async def load_access_token(self, token: str) -> AccessToken | None:
        """Only for revoking it. `Grants.holder` checks the tokens of requests."""
        grant = self._grants.behind(token)
        return AccessToken(token=token, client_id=grant.client, scopes=[]) if grant else None

    async def exchange_authorization_code(self, client: Registration, code: AuthorizationCode) -> OAuthToken:
        return self._exchange(client, code.code, "code")

    async def exchange_refresh_token(
        self, client: Registration, token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self._exchange(client, token.token, "refresh")

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self._grants.revoke(token.token)

    def _exchange(self, client: Registration, secret: str, use: Use) -> OAuthToken:
        tokens = self._grants.exchange(secret, use, refreshable="refresh_token" in client.grant_types)
        if not tokens:
            raise TokenError("invalid_grant", "This has expired or was used before. Ask for consent again.")
        return OAuthToken(
            access_token=tokens.access, refresh_token=tokens.refresh, expires_in=SECONDS["access"]
        )


def _is_safe_redirect(uri: str) -> bool:
    parts = urlsplit(uri)
    if "#" in uri or "@" in parts.netloc or parts.scheme in _UNSAFE_SCHEMES:
        return False
    return parts.scheme != "http" or parts.hostname in LOOPBACK_NAMES
