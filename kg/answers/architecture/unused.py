"""Symbols that nothing is known to use. Syntax cannot prove that, so each comes with its doubts."""

import re
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.architecture.dispatch import Dispatch
from kg.answers.derived import per_revision, sources_of
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order
from kg.model.graph import Node
from kg.store.reader import GraphReader

_USES = ("CALLS", "MAY_CALL", "REFERENCES", "INHERITS", "IMPLEMENTS", "MAPS_TO")
_KINDS = ("function", "method", "class", "struct", "interface", "trait", "enum", "type")
_RUN_BY_THE_LANGUAGE = re.compile(r"__\w+__|main|Main|init|_|default|~.*|operator\W.*")


class Candidate(Struct):
    symbol: Item
    doubts: list[str]


class Unused(Answer):
    candidates: Page[Candidate]  # the least doubtful first

    def lines(self) -> Iterator[str]:
        yield "No use of these is known. Reflection, settings and other repositories may still use them."
        yield from self.candidates.lines(
            lambda each: f"{each.symbol.text()}{''.join(f'; {doubt}' for doubt in each.doubts)}", "Candidates"
        )


def unused(reader: GraphReader, window: Window) -> Unused:
    return Unused(
        reader.revision, window.page(_candidates(reader), lambda each: Candidate(Item.of(each[0]), each[1]))
    )


@per_revision
def _candidates(reader: GraphReader) -> list[tuple[Node, list[str]]]:
    """It takes a look at every edge, which a further page need not."""
    nodes = reader.nodes_in([path for path, file in sources_of(reader).items() if not file.is_test])
    used: set[str] = set()
    inheriting = []
    for edge in reader.all_edges((*_USES, "OVERRIDES", "HANDLES")):
        if edge.label == "INHERITS":
            inheriting.append(edge)
        if edge.label not in _USES:  # it is reached through its base or its route
            used.add(edge.source)
        elif edge.source != edge.target and not edge.source.startswith(edge.target + "."):
            used.add(edge.target)
    used.update([id.rpartition(".")[0] for id in used])  # a class whose method is used
    dispatch = Dispatch(reader, nodes, inheriting)
    found = [
        node
        for node in nodes
        if node.kind in _KINDS
        and not node.is_test
        and node.id not in used
        and not _RUN_BY_THE_LANGUAGE.fullmatch(node.name)
        and not (node.kind == "method" and dispatch.reaches(node))
    ]
    unresolved = {site.name for site in reader.sites_named({node.name for node in found})}
    bases = {node.id: dispatch.outside_base(node) for node in found if node.kind == "method"}
    doubts = {node.id: _doubts(node, unresolved, bases.get(node.id)) for node in found}
    # A framework calls most such methods, so that one doubt outweighs the others.
    found.sort(key=lambda node: (bool(bases.get(node.id)), len(doubts[node.id]), in_reading_order(node)))
    return [(node, doubts[node.id]) for node in found]


def _doubts(node: Node, unresolved: set[str], outside_base: str | None) -> list[str]:
    doubts = {
        "calls with its name are unresolved": node.name in unresolved,
        "it is public": node.is_public,
        "a decorator or attribute may register it": node.start_line != node.line,
        "a library may call it as a method of its own interface": node.kind == "method" and not outside_base,
        f"its class extends {outside_base}, whose library may call it": bool(outside_base),
    }
    return [doubt for doubt, applies in doubts.items() if applies]
