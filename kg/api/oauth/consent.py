"""The page on which the operator approves a client. It runs no script and loads nothing."""

import base64
import hashlib
import re
from html import escape
from urllib.parse import urlsplit

from mcp.server.auth.handlers.authorize import AuthorizationRequest
from mcp.server.auth.provider import construct_redirect_uri
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from kg.api.guard import LOOPBACK_NAMES, MCP_PATH, Credentials, origin_of
from kg.api.oauth.grants import Client, Grants
from kg.model.errors import BadInput

_STYLE = (
    ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:34rem;margin:4rem auto;"
    "padding:0 1rem;overflow-wrap:anywhere}input{box-sizing:border-box;width:100%}"
    "input,button{font:inherit;padding:.4rem .8rem}[role=alert]{color:#d33}"
)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; form-action 'self';"
    " frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with no-referrer, a browser would send the form with a null Origin
    "X-Content-Type-Options": "nosniff",
}


async def authorize(request: Request, grants: Grants, credentials: Credentials) -> Response:
    """The request stays in the address, so nothing is stored until the operator approves it."""
    origin = origin_of(request.headers)
    try:
        asked, client, redirect = _checked(request, grants, origin)
    except BadInput as error:  # shown and not redirected, or any address could be reached through this one
        return _page(400, "This request cannot be approved", f"<p>{escape(str(error))}</p>")
    if request.method != "POST":
        return _question(200, client, redirect, grants.powers, "")
    form = await request.form(max_files=0)
    if form.get("decision") != "approve":
        return _return_to(
            construct_redirect_uri(redirect, error="access_denied", state=asked.state, iss=origin)
        )
    if not credentials.is_operator(str(form.get("token", ""))):
        return _question(403, client, redirect, grants.powers, "That is not the operator token.")
    code = grants.consent(client, origin + MCP_PATH, asked.code_challenge, redirect, bool(asked.redirect_uri))
    return _return_to(construct_redirect_uri(redirect, code=code, state=asked.state, iss=origin))


def is_own_resource(resource: str | None, origin: str) -> bool:
    """A client may name the server as a whole, or leave it out."""
    return not resource or resource.rstrip("/").lower() in (origin, origin + MCP_PATH)


def _checked(request: Request, grants: Grants, origin: str) -> tuple[AuthorizationRequest, Client, str]:
    try:
        asked = AuthorizationRequest.model_validate(dict(request.query_params))
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"Bad parameter {first['loc'][0]}: {first['msg']}.") from None
    if "code_challenge_method" not in asked.model_fields_set or not re.fullmatch(
        r"[\w-]{43}", asked.code_challenge
    ):
        raise BadInput("PKCE with the method S256 is required.")
    if not (client := grants.client(asked.client_id)):
        raise BadInput("The client is not registered. Remove this server from the client, and add it again.")
    if not is_own_resource(asked.resource, origin):
        raise BadInput(f"Tokens are issued only for the resource {origin}{MCP_PATH}.")
    redirect = str(asked.redirect_uri or (client.redirect_uris[0] if len(client.redirect_uris) == 1 else ""))
    if _without_loopback_port(redirect) not in map(_without_loopback_port, client.redirect_uris):
        raise BadInput("The redirect_uri is not one that the client registered.")
    return asked, client, redirect


def _without_loopback_port(uri: str) -> str:
    """An application takes whichever port is free (RFC 8252)."""
    parts = urlsplit(uri)
    is_loopback = parts.scheme == "http" and parts.hostname in LOOPBACK_NAMES
    return parts._replace(netloc=re.sub(r":\d+$", "", parts.netloc)).geturl() if is_loopback else uri


def _question(status: int, client: Client, redirect: str, powers: tuple[str, ...], problem: str) -> Response:
    more = "".join(f", and to {power}" for power in powers)
    body = f"""
<p>A program that calls itself <strong><bdi>{escape(client.name)}</bdi></strong> asks to read all the code and
data on this server and to keep records in it{more}.</p>
<p>The answer goes to <code>{escape(redirect)}</code>.
Approve only if you have just connected that program.</p>
<form method="post">
<p><label>Operator token, which <code>kg serve</code> printed or took from <code>KG_OPERATOR_TOKEN</code>
<input type="password" name="token" autocomplete="off" required autofocus></label></p>
<p role="alert">{problem}</p>
<button name="decision" value="approve">Approve</button>
<button name="decision" value="deny" formnovalidate>Deny</button>
</form>"""
    return _page(status, "Connect to kg?", body)


def _return_to(address: str) -> Response:
    """Not a redirect: browsers hold each hop after a form to `form-action`, and clients add hops."""
    page = _page(200, "Done", f'<p><a href="{escape(address)}">Return to the program</a></p>')
    page.headers["Refresh"] = f"0; url={address}"
    return page


def _page(status: int, title: str, body: str) -> Response:
    head = '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    text = f"{head}<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>{body}</html>"
    return HTMLResponse(text, status, _HEADERS)
