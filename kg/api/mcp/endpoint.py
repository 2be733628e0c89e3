"""MCP's Streamable HTTP transport. It keeps no session, so any of several servers can take a request."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import DEFAULT_MAX_REQUEST_BODY_SIZE
from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from kg.api.guard import BodyLimit


class McpEndpoint:
    """Replies in plain JSON, unless a request asks for progress, which needs an event stream."""

    def __init__(self, server: Server[Any]) -> None:
        self._plain = StreamableHTTPSessionManager(
            server, stateless=True, json_response=True, json_cancel_on_disconnect=True
        )
        self._streaming = StreamableHTTPSessionManager(server, stateless=True)
        self._buffered = BodyLimit(self._choose, DEFAULT_MAX_REQUEST_BODY_SIZE)

    @asynccontextmanager
    async def running(self, app: object) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._buffered(scope, receive, send)

    async def _choose(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [await receive()]  # the whole body
        can_stream = "text/event-stream" in Headers(scope=scope).get("accept", "")
        streams = can_stream and b'"progressToken"' in unread[0].get("body", b"")

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        await (self._streaming if streams else self._plain).handle_request(scope, again, send)
