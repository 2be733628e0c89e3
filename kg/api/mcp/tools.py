"""The tools: what each operation looks like to a model, and which are listed."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

import kg.workspace.whole  # noqa: F401  it declares the operations
from kg.model.errors import BadInput
from kg.model.operation import EVERYTHING, OPERATIONS, Effect, Offer, Operation

Json = dict[str, Any]

MORE_TOOLS = "more_tools"
# The default list is sent to the model with every request, so it is short: the first nine that apply.
_PREFERRED = (
    *("agent_context", "find_symbol", "file_outline", "symbol_context", "find_callers", "find_callees"),
    *("impact_analysis", "apply_edits", "drift_status", "graph_diff"),
)
_LISTED = 9
_EXPLAINED_ONCE = ("at", "limit", "offset")  # in the server's instructions

TOOLS = {each.tool: each for each in OPERATIONS.values() if each.tool and not each.operator}


class MoreTools(Struct, forbid_unknown_fields=True):
    find: Annotated[str, Meta(description="words, or a set's name", max_length=2000)] = ""
    offset: Annotated[int, Meta(ge=0)] = 0
    name: Annotated[str, Meta(description="the tool to call")] = ""
    arguments: Json = {}


@cache
def tool_sets(offer: Offer = EVERYTHING) -> dict[str, list[str]]:
    """A set is named after the module of kg.workspace that declares its tools."""
    sets: dict[str, list[str]] = {}
    for tool, operation in TOOLS.items():
        if offer.includes(operation):
            sets.setdefault(operation.module, []).append(tool)
    return dict(sorted(sets.items()))


def tools_in(names: Collection[str]) -> list[str]:
    """Each name is that of a set or a tool, or `all`."""
    known = {tool: [tool] for tool in TOOLS} | tool_sets() | {"all": list(TOOLS)}
    if unknown := [name for name in names if name not in known]:
        raise BadInput(
            f"There is no tool set {unknown[0][:80]!r}. Give `all`, a tool, or:", list(tool_sets())
        )
    return [tool for name in names for tool in known[name]]


def listed_tools(
    *, writable: bool = False, has_checkout: bool = True, also: Collection[str] = ()
) -> list[Json]:
    offer = Offer(writable, has_checkout)
    names, every = offered([*offered(_PREFERRED, offer)[:_LISTED], *also], offer), offered(TOOLS, offer)
    listed = [_describe(TOOLS[name], writable) for name in names]
    if len(listed) < len(every):
        summary = f"Find or call {len(every) - len(listed)} more tools. Sets: {', '.join(tool_sets(offer))}."
        effects = {TOOLS[name].effect for name in every}  # it can call any of them
        listed.append(_tool(MORE_TOOLS, summary, _schema(MoreTools), effects, writable))
    return listed


def offered(tools: Iterable[str], offer: Offer) -> list[str]:
    return [name for name in dict.fromkeys(tools) if name in TOOLS and offer.includes(TOOLS[name])]


def _describe(operation: Operation, writable: bool) -> Json:
    return _tool(
        operation.tool or "", operation.summary, input_schema(operation), {operation.effect}, writable
    )


def _tool(name: str, description: str, schema: Json, effects: set[Effect], writable: bool) -> Json:
    only_reads = effects == {"reads"}
    hints = {
        "readOnlyHint": only_reads,
        # Records are added or superseded. Files are overwritten, and a program may do anything.
        "destructiveHint": "runs" in effects or ("writes" in effects and writable),
        "idempotentHint": only_reads,
        "openWorldHint": "runs" in effects,
    }
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


def input_schema(operation: Operation) -> Json:
    properties = {each.name: _schema(each.annotation) for each in operation.parameters}
    for name in properties.keys() & _EXPLAINED_ONCE:
        properties[name] = {"type": properties[name]["type"]}
    required = [each.name for each in operation.parameters if each.required]
    schema = {"type": "object", "properties": properties | {"json": {"type": "boolean"}}}
    return schema | ({"required": required} if required else {})


def _schema(annotation: Any) -> Json:
    """Without references and null, which some clients refuse, and without limits that few calls meet."""
    (whole,), structs = msgspec.json.schema_components([annotation], ref_template="{name}")

    def plain(schema: Json, inside: tuple[str, ...]) -> Json:
        kept: Json = {key: schema[key] for key in ("type", "description", "enum") if key in schema}
        if name := schema.get("$ref"):
            return ({"type": "object"} if name in inside else plain(structs[name], (*inside, name))) | kept
        if choices := [plain(each, inside) for each in schema.get("anyOf", ()) if each != {"type": "null"}]:
            return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | kept
        if "enum" in schema:
            kept["type"] = "string" if isinstance(schema["enum"][0], str) else "integer"
        if schema.get("minimum", 0) > 1:
            kept["minimum"] = schema["minimum"]
        if schema.get("type") == "array":
            kept["items"] = plain(schema.get("items") or {}, inside)
        if "properties" in schema:
            kept["properties"] = {name: plain(each, inside) for name, each in schema["properties"].items()}
        return kept | ({"required": schema["required"]} if schema.get("required") else {})

    return plain(whole, ())
