"""How a model finds the tools that are not listed: by a name, a set or some words."""

import re
from collections.abc import Iterator
from functools import cache

from kg.answers.replies import Window
from kg.api.mcp.tools import MORE_TOOLS, TOOLS, Json, input_schema, offered, tool_sets
from kg.model.errors import NotFound
from kg.model.operation import EVERYTHING, Offer, Operation

_FOUND_TOOLS, _FOUND_BYTES = 8, 5000
_WEAKEST_MATCH = 0.5  # of the best score: below it a tool only shares a common word
_FILLERS = frozenset("a an and are for how in is it of on or that the to what which with".split())


def named(tool: str, offer: Offer = EVERYTHING) -> Operation:
    if tool not in TOOLS:
        raise NotFound(
            f"There is no tool {tool[:80]!r}. {MORE_TOOLS} finds tools by words.",
            offered(_matching(tool[:200]), offer)[:5],
        )
    return TOOLS[tool]


def find(text: str, offset: int, offer: Offer = EVERYTHING) -> str:
    """Describes the tools of a set, or those that match some words. With no text, names them all."""
    text = text.strip().lower()
    if not text:
        sets = (f"{name}: {', '.join(tools)}" for name, tools in tool_sets(offer).items())
        return "\n".join([*sets, "Give `find` for what a tool does, or `name` and `arguments` to call it."])
    found = [text] if text in TOOLS else tool_sets().get(text) or _matching(text)
    page = Window(_FOUND_TOOLS, offset, _FOUND_BYTES).page(offered(found, offer), outline)
    lines = list(page.lines(str, "Tools"))
    if offer.has_checkout and page.total < len(found):
        lines.append("Some tools that match are off, since the server was started without --allow-write.")
    return "\n".join(lines) or f"No tool matches. With no arguments, {MORE_TOOLS} names them all."


def outline(tool: str) -> str:
    operation = TOOLS[tool]
    names = ", ".join(each.name + "?" * (not each.required) for each in operation.parameters)
    properties = input_schema(operation)["properties"]
    effect = "" if operation.effect == "reads" else f" [{operation.effect}]"
    return "\n  ".join([f"{tool}({names}){effect}: {operation.summary}", *_explained(properties)])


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
