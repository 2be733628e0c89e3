"""How nodes and edges read in a sentence."""

import re
import shlex
from collections.abc import Iterable

from kg.answers.ask.claims import Support
from kg.model.graph import Edge, Node
from kg.model.text import shorten

VERBS = {
    "CALLS": "calls",
    "MAY_CALL": "may call",
    "REFERENCES": "refers to",
    "INHERITS": "extends",
    "IMPLEMENTS": "implements",
    "OVERRIDES": "overrides",
    "IMPORTS": "imports",
}


def named(node: Node) -> str:
    if node.label == "Symbol":
        return f"`{shorten(node.qualified_name or node.name, 120)}`"
    return f"`{node.name if node.label in ('Package', 'Route') else node.ref}`"


def kind_of(node: Node) -> str:
    return node.kind or node.label.lower()


def a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def listed(texts: Iterable[str], most: int = 5) -> str:
    found = list(dict.fromkeys(texts))
    found = found if len(found) <= most + 1 else [*found[:most], f"{len(found) - most:,} more"]
    return " and ".join(filter(None, [", ".join(found[:-1]), *found[-1:]]))


def agreeing(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def how_many(some: int, total: int) -> str:
    if total == 1:
        return "and that" if some else "though not"
    return "all" if some == total else f"{some:,} of them" if some else "none"


def first_sentence(text: str | None) -> str:
    paragraph = " ".join((text or "").strip().split("\n\n")[0].split())
    paragraph = re.sub(r":\w+:`(?:~[\w.]*\.|\.)?", "`", paragraph).replace("``", "`")  # Sphinx's markup
    return shorten(re.split(r"(?<=[^.]{4}[.!?])\s+(?=[A-Z])", paragraph)[0], 240)


def support_of(edge: Edge) -> Support:
    return "conjecture" if edge.precision == "heuristic" else "source-bound"


def command(name: str, argument: str) -> str:
    return f"{name} {shlex.quote(argument)}"
