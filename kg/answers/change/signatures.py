"""Whether a new signature still takes every call that the old one took, as told by its text."""

import re

from kg.answers.change.comparison import Comparison, Pair
from kg.answers.derived import file_at, text_of
from kg.model.graph import Node
from kg.store.reader import GraphReader

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[-=]>|.""")
# A default, `name?: T`, or one that takes any number: `*names`, `...names`, `names ...T`.
_OPTIONAL = re.compile(r"^\*|^[\w$]+\?|\.\.\.|=(?!>)")


def keeps_calls(change: Comparison, pair: Pair) -> bool:
    """All that changed is that optional parameters were added, where no argument moves to one."""
    old, new, _ = pair
    return bool(
        old
        and new
        and old.id == new.id
        and (old.is_public, old.kind) == (new.is_public, new.kind)
        and only_adds_optional(new.name, old.signature or "", new.signature or "")
        and _decorators(change.before, old) == _decorators(change.after, new)
    )


def only_adds_optional(name: str, old: str, new: str) -> bool:
    (around, before), (around_now, after) = _split(name, old), _split(name, new)
    added = [each for each in after if each not in before]
    if around != around_now or not added or [each for each in after if each in before] != before:
        return False
    placed = before[: next((at + 1 for at, each in enumerate(before) if re.match(r"\*(?!\*)", each)), None)]
    placed = [each for each in placed if not each.startswith("**")]
    return after[: len(placed)] == placed and all(_OPTIONAL.search(_outermost(each)) for each in added)


def _split(name: str, signature: str) -> tuple[str, list[str]]:
    """The text around the parameters, and those. A signature that was cut short has none."""
    opening = re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])[^(]*\(", signature)
    if not opening:
        return signature, []
    parameters, depth = [""], 0
    for token in _TOKEN.finditer(signature, opening.end()):
        depth += _nesting(token[0])
        if depth < 0:
            around = signature[: opening.end()] + signature[token.start() :]
            return around, list(filter(None, map(str.strip, parameters)))
        if token[0] == "," and not depth:
            parameters.append("")
        else:
            parameters[-1] += token[0]
    return signature, []


def _outermost(parameter: str) -> str:
    """Without what brackets and quotes hold, such as the `...` of `Callable[..., int]`."""
    kept, depth = "", 0
    for token in _TOKEN.findall(parameter):
        depth += _nesting(token)
        kept += token * (not depth and token[0] not in "\"'")
    return kept


def _nesting(token: str) -> int:
    return (token in ("(", "[", "{", "<")) - (token in (")", "]", "}", ">"))


def _decorators(reader: GraphReader, node: Node) -> list[str]:
    """They count as part of a signature, and its text leaves them out."""
    line = node.line or 1
    above = text_of(reader, file_at(reader, node.path)).split("\n")[(node.start_line or line) - 1 : line - 1]
    return [each.strip() for each in above if not each.strip().startswith(("/", "*", "#"))]
