"""The MCP server that both transports run. Its tools are derived from the workspace's operations."""

import asyncio
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import anyio
import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from kg import __version__
from kg.api.mcp.calls import Call, Context, LatestProgress, caller_of, read_call, text_result
from kg.api.mcp.prompts import add_prompts
from kg.api.mcp.resources import add_resources
from kg.api.mcp.tasks import Tasks, accepts_tasks, add_tasks
from kg.api.mcp.tools import Json, listed_tools
from kg.api.pipes import standard_streams
from kg.api.session import Session
from kg.model.errors import KgError

_INSTRUCTIONS = (
    "A graph of this repository that always reflects the files on disk. Start a task with agent_context."
    " After editing, call impact_analysis with no target. more_tools finds the tools that are not listed, and"
    " calls them by name: search_code(pattern), review_changes(), check_design() and, in a checkout,"
    " read_file(path) and verify_project(), which runs the tests. Paths are from the repository's root."
    " `at` reads a commit instead of the work tree, `offset` skips items or lines, `limit` bounds them, and"
    " `json` gives structured output."
)
_PROGRESS_SECONDS, _QUICK_SECONDS = 0.2, 0.002
# A call that waits for a person or a program holds a thread, so there are more than cores.
_threads = ThreadPoolExecutor(40)


def build_server(session: Session, also_listed: Collection[str] = ()) -> Server[Any]:
    tasks = Tasks(session)

    @cache
    def listed() -> list[types.Tool]:
        return [types.Tool(**tool) for tool in listed_tools(**session.offer._asdict(), also=also_listed)]

    async def list_tools(context: Context, parameters: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed())

    async def call_tool(context: Context, parameters: types.CallToolRequestParams) -> Json:
        try:
            call = read_call(parameters.name, parameters.arguments or {}, session.offer)
            if isinstance(call, str):
                return text_result(call)
            if call.operation.slow and accepts_tasks(context):
                return await anyio.to_thread.run_sync(tasks.start, call, caller_of(context))
            return await _answer(session, call, context)
        except KgError as error:
            return text_result(str(error), is_error=True)

    server = Server(
        "kg",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        get_tool_input_schema=lambda name: None,  # no argument is a header, so a call need not list the tools
    )
    server.middleware.clear()  # tracing, which kg exports nowhere
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    add_tasks(server, tasks)
    add_resources(server, session)
    add_prompts(server, session)
    return server


async def _answer(session: Session, call: Call, context: Context) -> Json:
    progress = LatestProgress() if context.meta and "progress_token" in context.meta else None
    # A question that is given up on still ends its indexing, or a client's time limit could bar every answer.
    cancelled = threading.Event() if call.operation.slow else None
    who = caller_of(context)._replace(progress=progress, cancelled=cancelled)
    running = _threads.submit(call.result, session, who)
    with suppress(TimeoutError):  # most answers take less than it costs to go round the event loop for them
        return running.result(_QUICK_SECONDS)
    work = asyncio.wrap_future(running)
    try:
        sent = None
        while progress and not work.done():
            await asyncio.wait([work], timeout=_PROGRESS_SECONDS)
            if (state := progress.state) and state[0] != sent:
                sent = state[0]
                await context.session.report_progress(*state)
        return await work
    finally:
        work.cancel()
        if cancelled:
            cancelled.set()


def serve_stdio(session: Session, also_listed: Collection[str]) -> None:
    """Returns when the client closes standard input. Worker processes end with this one."""
    server = build_server(session, also_listed)

    async def serve() -> None:
        async with stdio_server(*await standard_streams()) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options(extensions={}))

    anyio.run(serve)
