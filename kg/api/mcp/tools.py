"""The tools: what each operation looks like to a model, which are listed, and how the rest are found."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

import kg.workspace.whole  # noqa: F401  it declares the operations
from kg.answers.replies import Window
from kg.model.errors import BadInput, NotFound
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
_FOUND_TOOLS, _FOUND_BYTES = 8, 5000
_WEAKEST_MATCH = 0.5  # of the best score: below it a tool only shares a common word
_FILLERS = frozenset("a an and are for how in is it of on or that the to what which with".split())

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
    names, offered = _offered([*_offered(_PREFERRED, offer)[:_LISTED], *also], offer), _offered(TOOLS, offer)
    listed = [_describe(TOOLS[name], writable) for name in names]
    if len(listed) < len(offered):
        summary = (
            f"Find or call {len(offered) - len(listed)} more tools. Sets: {', '.join(tool_sets(offer))}."
        )
        effects = {TOOLS[name].effect for name in offered}  # it can call any of them
        listed.append(_tool(MORE_TOOLS, summary, _schema(MoreTools), effects, writable))
    return listed


def named(tool: str, offer: Offer = EVERYTHING) -> Operation:
    if tool not in TOOLS:
        raise NotFound(
            f"There is no tool {tool[:80]!r}. {MORE_TOOLS} finds tools by words.",
            _offered(_matching(tool[:200]), offer)[:5],
        )
    return TOOLS[tool]


def find(text: str, offset: int, offer: Offer = EVERYTHING) -> str:
    """Describes the tools of a set, or those that match some words. With no text, names them all."""
    text = text.strip().lower()
    if not text:
        sets = (f"{name}: {', '.join(tools)}" for name, tools in tool_sets(offer).items())
        return "\n".join([*sets, "Give `find` for what a tool does, or `name` and `arguments` to call it."])
    found = [text] if text in TOOLS else tool_sets().get(text) or _matching(text)
    page = Window(_FOUND_TOOLS, offset, _FOUND_BYTES).page(_offered(found, offer), outline)
    lines = list(page.lines(str, "Tools"))
    if offer.has_checkout and page.total < len(found):
        lines.append("Some tools that match are off, since the server was started without --allow-write.")
    return "\n".join(lines) or f"No tool matches. With no arguments, {MORE_TOOLS} names them all."


def outline(tool: str) -> str:
    operation = TOOLS[tool]
    names = ", ".join(each.name + "?" * (not each.required) for each in operation.parameters)
    properties = _input_schema(operation)["properties"]
    effect = "" if operation.effect == "reads" else f" [{operation.effect}]"
    return "\n  ".join([f"{tool}({names}){effect}: {operation.summary}", *_explained(properties)])


def _offered(tools: Iterable[str], offer: Offer) -> list[str]:
    return [name for name in dict.fromkeys(tools) if name in TOOLS and offer.includes(TOOLS[name])]


def _explained(properties: Json, prefix: str = "") -> Iterator[str]:
    for name, schema in properties.items():
        if "description" in schema:
            shape = "" if (text := _shape(schema)) == "string" else f" ({text})"
            yield f"{prefix}{name}{shape}: {schema['description']}"
        yield from _explained(schema.get("items", schema).get("properties", {}), f"{prefix}{name}.")


def _shape(schema: Json) -> str:
    if "enum" in schema:
        return "|".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"[{_shape(schema['items'])}]"
    if "properties" in schema:
        required = schema.get("required", ())
        fields = (f"{n}{'?' * (n not in required)}: {_shape(s)}" for n, s in schema["properties"].items())
        return "{" + ", ".join(fields) + "}"
    return " or ".join(map(_shape, schema.get("anyOf", ()))) or str(schema.get("type", "any"))


def _matching(text: str) -> list[str]:
    """Best first. A rare word counts for more than a common one, and one in a name most."""
    scores = dict.fromkeys(TOOLS, 0.0)
    for stem in _stems(text):
        hits = {tool: weights[stem] for tool, weights in _weights().items() if stem in weights}
        for tool, weight in hits.items():
            scores[tool] += weight / len(hits) ** 0.5
    least = max(scores.values()) * _WEAKEST_MATCH
    return sorted((tool for tool in TOOLS if scores[tool] > least), key=lambda tool: -scores[tool])


@cache
def _weights() -> dict[str, dict[str, int]]:
    return {
        tool: dict.fromkeys(_stems(" ".join(each.help for each in operation.parameters)), 1)
        | dict.fromkeys(_stems(operation.summary), 3)
        | dict.fromkeys(_stems(f"{tool} {operation.command} {operation.effect.removeprefix('reads')}"), 6)
        for tool, operation in TOOLS.items()
    }


def _stems(text: str) -> list[str]:
    words = (word for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in _FILLERS)
    return sorted({re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)[:5] for word in words})


def _describe(operation: Operation, writable: bool) -> Json:
    return _tool(
        operation.tool or "", operation.summary, _input_schema(operation), {operation.effect}, writable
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


def _input_schema(operation: Operation) -> Json:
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
