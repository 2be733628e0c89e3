"""Who calls a symbol, and what it calls. Neither answer hides what could not be worked out."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.caveats import hidden_users
from kg.answers.naming import find_one
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order, lines_text, provenance_text
from kg.model.digraph import reachable
from kg.model.errors import BadInput
from kg.model.graph import Edge, Node, Site, path_of, ref_of
from kg.model.text import counted
from kg.store.reader import GraphReader

_CALLS = ("CALLS", "MAY_CALL")
_USES = ("REFERENCES", "INHERITS", "IMPLEMENTS", "OVERRIDES")
_MAX_LINES = 20
_MAX_BASE_METHODS = 200


class Link(Struct):
    """An edge, seen from one end."""

    symbol: Item
    edge: str
    provider: str
    precision: str
    lines: list[int]  # in the file that has the call
    via: str | None  # the base or interface method that is called, which may dispatch to this one

    def text(self) -> str:
        note = f" via {self.via}" if self.via else "" if self.edge == "CALLS" else f" [{self.edge}]"
        place = f" at line {lines_text(self.lines)}" if self.lines else ""
        return self.symbol.ref + place + note + provenance_text(self.provider, self.precision)


class Unresolved(Struct):
    name: str
    caller: str
    path: str
    lines: list[int]


class Callers(Answer):
    symbol: Item
    callers: Page[Link]
    possible: Page[Link]  # guessed from the name, or through dispatch
    unresolved: Page[Unresolved]  # other calls and reads of this name, whose target is not known
    references: Page[Link]  # uses that are not calls
    notes: list[str]  # where there are no callers: why there may be some

    def lines(self) -> Iterator[str]:
        counts = [counted(self.callers.total, "caller")]
        if self.possible.total:
            counts.append(f"{self.possible.total:,} possible")
        if self.unresolved.total:
            counts.append(f"{counted(self.unresolved.total, 'unresolved call')} with this name")
        yield f"{self.symbol.text()}: {', '.join(counts)}"
        yield from self.notes
        yield from self.callers.lines(Link.text)
        yield from self.possible.lines(Link.text, "Possible callers")
        yield from self.unresolved.lines(
            lambda each: f"{each.caller} at line {lines_text(each.lines)}", "Unresolved"
        )
        yield from self.references.lines(Link.text, "Other uses")


class Callees(Answer):
    symbol: Item
    callees: Page[Link]
    possible: Page[Link]  # guessed from the name
    unresolved: Page[Unresolved]
    external: Page[Unresolved]

    def lines(self) -> Iterator[str]:
        yield f"{self.symbol.text()}: {counted(self.callees.total, 'callee')}"
        yield from self.callees.lines(Link.text)
        yield from self.possible.lines(Link.text, "Possible callees")
        for heading, page in (("Unresolved", self.unresolved), ("External", self.external)):
            yield from page.lines(lambda each: f"{each.name} at line {lines_text(each.lines)}", heading)


def callers(reader: GraphReader, symbol: str, window: Window) -> Callers:
    node = _code(reader, symbol)
    found = _sorted(reader.neighbours([node.id], "in", (*_CALLS, *_USES, "IMPORTS")))
    certain = [pair for pair in found if pair[0].label == "CALLS"]
    bases = _overridden(reader, node) if node.kind in ("method", "property") else []
    through_bases = _sorted(reader.neighbours(bases, "in", ["CALLS"])) if bases else []
    known = {caller.id for _, caller in certain} | {node.id}
    possible = {
        pair[1].id: pair
        for pair in (*through_bases, *found)
        if pair[0].label in _CALLS and pair[1].id not in known
    }
    guessed = {edge.source for edge, _ in found if edge.label == "MAY_CALL"}
    sites = _sorted_sites([site for site in reader.sites_named([node.name]) if site.source not in guessed])
    window = window.shared_by(4)
    lesser = window._replace(limit=max(window.limit // 3, 1))

    def link(pair: tuple[Edge, Node]) -> Link:
        return _link(pair, ref_of(pair[0].target) if pair[0].target != node.id else None)

    return Callers(
        reader.revision,
        Item.of(node),
        window.page(certain, link),
        lesser.page(list(possible.values()), link),
        lesser.page(sites, _unresolved),
        lesser.page([pair for pair in found if pair[0].label not in _CALLS], link),
        [] if certain else hidden_users(reader, node),
    )


def callees(reader: GraphReader, symbol: str, window: Window) -> Callees:
    node = _code(reader, symbol)
    found = sorted(reader.neighbours([node.id], "out", _CALLS), key=lambda pair: (pair[0].lines, pair[1].id))
    sites = _sorted_sites([site for site in reader.sites_from([node.id]) if site.is_call])
    window = window.shared_by(4)
    return Callees(
        reader.revision,
        Item.of(node),
        window.page([pair for pair in found if pair[0].label == "CALLS"], _link),
        window.page([pair for pair in found if pair[0].label != "CALLS"], _link),
        window.page([site for site in sites if not site.external], _unresolved),
        window.page([site for site in sites if site.external], _unresolved),
    )


def _code(reader: GraphReader, text: str) -> Node:
    node = find_one(reader, text)
    if node.label not in ("Symbol", "File", "Package"):
        raise BadInput(f"{text!r} is a {node.label.lower()}, which has no calls.")
    return node


def _overridden(reader: GraphReader, method: Node) -> list[str]:
    def bases(ids: set[str]) -> list[str]:
        return [base.id for _, base in reader.neighbours(ids, "out", ["OVERRIDES"])]

    return sorted(reachable([method.id], bases, enough=_MAX_BASE_METHODS) - {method.id})


def _sorted(pairs: list[tuple[Edge, Node]]) -> list[tuple[Edge, Node]]:
    return sorted(pairs, key=lambda pair: (in_reading_order(pair[1]), pair[0].label, pair[0].target))


def _sorted_sites(sites: list[Site]) -> list[Site]:
    return sorted(sites, key=lambda site: (path_of(site.source), site.lines, site.name, site.source))


def _link(pair: tuple[Edge, Node], via: str | None = None) -> Link:
    edge, node = pair
    return Link(Item.of(node), edge.label, edge.provider, edge.precision, list(edge.lines[:_MAX_LINES]), via)


def _unresolved(site: Site) -> Unresolved:
    return Unresolved(
        site.name[:200], ref_of(site.source), path_of(site.source), list(site.lines[:_MAX_LINES])
    )
