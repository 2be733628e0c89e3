"""GraphQL over HTTP."""

from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from kg.api.graphql import execute
from kg.api.session import Session

MAX_BODY_BYTES = 1_000_000
OPEN_PATHS: tuple[str, ...] = ()  # they hold no data, and need no token


class _Query(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None


def graphql_routes(session: Session) -> list[Route]:
    async def answer(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return _error(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes.")
        try:
            asked = msgspec.json.decode(body, type=_Query)
        except (ValueError, RecursionError) as error:
            return _error(
                400, f'Send JSON such as {{"query": "{{ status {{ totals {{ files }} }} }}"}}: {error}'
            )
        reply, _ = await run_in_threadpool(
            execute, session.ask, asked.query, asked.variables, asked.operation_name
        )
        return _json(200, reply)

    return [Route("/graphql", answer, methods=["POST"])]


def _json(status: int, value: object) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _error(status: int, message: str) -> Response:
    return _json(status, {"errors": [{"message": message}]})
