"""Pages that ship in the wheel. They hold no data: each asks /graphql with the token that it is given."""

import gzip
from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".txt": "text/plain",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:;"
        " font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def page_routes(address: str, folder: str) -> list[Route]:
    """The folder's index.html at `address`, and its other files below /FOLDER. NAME.gz is served as NAME."""
    routes, root = [], Path(__file__).parent / folder
    for file in sorted(root.rglob("*")):
        name = file.relative_to(root).as_posix().removesuffix(".gz")
        if media_type := _TYPES.get(Path(name).suffix):
            path = address if name == "index.html" else f"/{folder}/{name}"
            routes.append(Route(path, partial(_send, file, media_type)))
    return routes


def _send(file: Path, media_type: str, request: Request) -> Response:
    data = file.read_bytes()
    return Response(gzip.decompress(data) if file.suffix == ".gz" else data, 200, _HEADERS, media_type)
