"""The MCP server. Its tools are derived from the workspace's operations."""

from typing import Any

import anyio
import mcp_types as types
import msgspec
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from kg import __version__
from kg.api.pipes import standard_streams
from kg.api.session import CLIENT, Session
from kg.model.errors import BadInput, KgError, NotFound
from kg.model.operation import OPERATIONS, Operation

MAX_REPLY_BYTES = 60_000  # clients refuse a result much over 25,000 tokens
MORE_TOOLS = "more_tools"
# The default list is sent to the model with every request, so it is short.
LISTED = (
    *("agent_context", "find_symbol", "file_outline", "symbol_context", "find_callers", "find_callees"),
    *("impact_analysis", "drift_status", "graph_diff"),
)
_EXPLAINED_ONCE = ("at", "limit", "offset")
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_INSTRUCTIONS = (
    "A graph of this repository that always reflects the files on disk. Start a task with agent_context."
    " After editing, call impact_analysis with no target. In the tools, `at` reads a commit instead of the"
    " work tree, `limit` and `offset` page through lists, and `json` gives structured output."
)

_TOOLS = {operation.tool: operation for operation in OPERATIONS.values() if operation.tool}
_UNLISTED = [name for name in _TOOLS if name not in LISTED]


def describe(operation: Operation) -> types.Tool:
    properties: dict[str, Any] = {}
    for parameter in operation.parameters:
        properties[parameter.name] = {"type": _JSON_TYPES.get(parameter.type, "object")}
        if parameter.name not in _EXPLAINED_ONCE:
            properties[parameter.name]["description"] = parameter.help
    required = [parameter.name for parameter in operation.parameters if parameter.required]
    return _tool(
        operation.tool or "", operation.summary, properties | {"json": {"type": "boolean"}}, required
    )


def _tool(name: str, description: str, properties: dict[str, Any], required: list[str]) -> types.Tool:
    schema = {"type": "object", "properties": properties} | ({"required": required} if required else {})
    hints = types.ToolAnnotations(read_only_hint=True)
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)


def listed_tools(*, writable: bool = False) -> list[types.Tool]:
    more = _tool(
        MORE_TOOLS,
        f"Call {', '.join(_UNLISTED)}. With no name, describes them.",
        {"name": {"type": "string"}, "arguments": {"type": "object"}},
        [],
    )
    more.annotations = types.ToolAnnotations(read_only_hint=not writable)
    return [*(describe(_TOOLS[name]) for name in LISTED), more]


def _outline(operation: Operation) -> str:
    explained = (each for each in operation.parameters if each.name not in _EXPLAINED_ONCE)
    names = ", ".join(each.name + "?" * (not each.required) for each in operation.parameters)
    return "\n  ".join(
        [
            f"{operation.tool}({names}): {operation.summary}",
            *(f"{each.name}: {each.help}" for each in explained),
        ]
    )


def call(session: Session, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    if name == MORE_TOOLS:
        if not arguments.get("name"):
            return _text("\n".join(_outline(_TOOLS[each]) for each in _UNLISTED))
        name, arguments = str(arguments["name"]), arguments.get("arguments") or {}
    if name not in _TOOLS:
        raise NotFound(f"There is no tool {name[:80]!r}. The tools are: {', '.join(_TOOLS)}.")
    if not isinstance(arguments, dict):
        raise BadInput("`arguments` must be an object.")
    given = {key: value for key, value in arguments.items() if key != "json"}
    answer = session.ask(_TOOLS[name].name, given, CLIENT._replace(is_model=True))
    if arguments.get("json") in (True, "true"):
        return types.CallToolResult(content=[], structured_content=msgspec.to_builtins(answer))
    return _text(answer.text())


def _text(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


def build_server(session: Session) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], parameters: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed_tools(writable=session.writable))

    async def call_tool(
        context: ServerRequestContext[Any], parameters: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            return await anyio.to_thread.run_sync(
                call, session, parameters.name, parameters.arguments or {}, abandon_on_cancel=True
            )
        except KgError as error:
            return _text(str(error), is_error=True)

    return Server(
        "kg",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(folder: str, writable: bool) -> None:
    """Returns when the client closes standard input. Worker processes end with this one."""
    server = build_server(Session(folder, MAX_REPLY_BYTES, writable))

    async def serve() -> None:
        async with stdio_server(*await standard_streams()) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
