"""GraphQL over HTTP, with subscriptions as server-sent events, and GraphiQL."""

from collections.abc import AsyncIterator, Hashable
from contextlib import aclosing
from typing import Any

import msgspec
from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.routing import Route

from kg.api.graphql.changes import Changes
from kg.api.graphql.execution import Query, Reply, execute, is_subscription, refusal
from kg.api.graphql.request import Limits, Request
from kg.api.graphql.schema import schema
from kg.api.session import CLIENT, Session
from kg.api.web import page_routes
from kg.model.caller import Caller
from kg.model.errors import BadInput, KgError, Refused

MAX_BODY_BYTES, MAX_SUBSCRIBERS = 1_000_000, 200
_PAGES = page_routes("/graphiql", "graphiql")
OPEN_PATHS = tuple(route.path for route in _PAGES)  # they hold no data, and need no token


def graphql_routes(session: Session) -> list[Route]:
    def version(reader: Any) -> Hashable:
        return reader.build_id, reader.revision

    changes = Changes(lambda: Request(session.ask, CLIENT, Limits()).read(None, version))

    def run(asked: Query, who: Caller) -> Reply:
        return execute(schema(session.offer), Request(session.ask, who, Limits()), asked)

    async def events(asked: Query, who: Caller) -> AsyncIterator[bytes]:
        async with aclosing(changes.follow()) as following:
            async for _ in following:
                reply = await run_in_threadpool(run, asked, who)
                yield _event(reply)
                if reply.exit_code == BadInput.exit_code:  # it would be the same every time
                    break
        yield _COMPLETE

    async def answer(request: HttpRequest) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return _error(413, Refused(f"The request is over the limit of {MAX_BODY_BYTES:,} bytes."))
        try:
            asked = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=Query)
        except (ValueError, RecursionError) as error:
            example = '{"query": "{ status { totals { files } } }"}'
            return _error(400, BadInput(f"Send JSON such as {example}: {error}"))
        accepted, who = request.headers.get("accept", ""), request.state.caller
        if reply := await run_in_threadpool(
            lambda: None if is_subscription(schema(session.offer), asked) else run(asked, who)
        ):
            if _EVENTS in accepted and "json" not in accepted:
                return Response(_event(reply) + _COMPLETE, media_type=_EVENTS)
            return Response(reply.json, media_type="application/json")
        if _EVENTS not in accepted:
            return _error(406, BadInput(f"A subscription needs the header `Accept: {_EVENTS}`."))
        if changes.listeners >= MAX_SUBSCRIBERS:
            return _error(503, Refused(f"There are {MAX_SUBSCRIBERS} subscriptions, which is the limit."))
        return EventSourceResponse(events(asked, who))

    return [Route("/graphql", answer, methods=["POST"]), *_PAGES]


_EVENTS, _COMPLETE = "text/event-stream", b"event: complete\ndata:\n\n"


def _event(reply: Reply) -> bytes:
    return b"event: next\ndata: " + reply.json + b"\n\n"


def _error(status: int, error: KgError) -> Response:
    return Response(refusal(error).json, status, media_type="application/json")
