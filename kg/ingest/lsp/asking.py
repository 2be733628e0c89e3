"""Asks a server what one file calls, and what implements a symbol."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kg.ingest.lsp.connection import Failure, Request
from kg.ingest.lsp.protocol import Document, OutgoingCall, Place, Position, Range, Symbol, Text
from kg.ingest.lsp.syntax import FUNCTIONS, Source, Spot
from kg.model.errors import NotFound, Refused
from kg.model.graph import Node

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client

_SYMBOLS, _DEFINITION = "textDocument/documentSymbol", "textDocument/definition"
_HIERARCHY, IMPLEMENTATION = "textDocument/prepareCallHierarchy", "textDocument/implementation"
_ARGUMENTS = re.compile(r"\s*(?:\?\.|!)?(?:(?:::)?<[^()]*>|\[[^()\[\]]*\])?\s*\(")
_CALLED = re.compile(r"(?<![\w$@])([\w$]+)\(")
_WORD = re.compile(r"[\w$]+")
_OPENING = re.compile(r"\s*[<\[{`!]")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_Call = tuple[Spot, Position]


class Outgoing(NamedTuple):
    source: str
    target: Place
    spans: list[Range]


class Heard(NamedTuple):
    text: Text
    definitions: dict[Spot, list[list[Place]]]  # for each call of the spot
    outgoing: list[Outgoing]
    answered: bool = True  # if not, it knows nothing of the file, such as one that no build includes
    reason: str = ""
    is_partial: bool = False  # it was asked about some of the calls only


def columns_of(name: str, line: str) -> list[int]:
    if _WORD.fullmatch(name):  # compiling a pattern for each name would cost more than asking the server
        return [each.start() for each in _WORD.finditer(line) if each[0] == name]
    return [each.start() for each in re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", line)]


def is_called(name: str, line: str, column: int) -> bool:
    return _ARGUMENTS.match(line, column + len(name)) is not None


def call_columns(spot: Spot, line: str, declared: Iterable[int] = ()) -> list[int]:
    """Where on the line the calls are. None where they cannot be told from other uses of the name."""
    columns = [each for each in columns_of(spot.name, line) if each not in declared]
    strings = [range(*each.span()) for each in _STRING.finditer(line)] if len(columns) > 1 else []
    code = [each for each in columns if not any(each in string for string in strings)]
    called = [each for each in columns if is_called(spot.name, line, each)]
    opened = [each for each in code if _OPENING.match(line, each + len(spot.name))]
    options = (columns, called, [each for each in called if each in code], opened, code)
    return next((each for each in options if len(each) == spot.times), [])


def name_position(text: Text, node: Node) -> Position | None:
    index = (node.line or 1) - 1
    columns = columns_of(node.name, text.line(index))
    called = [each for each in columns if is_called(node.name, text.line(index), each)]
    return text.position(index, (called or columns)[0]) if columns else None


def ask_about(client: "Client", source: Source, only: Collection[tuple[int, str]] = ()) -> Heard:
    """With `only`, about the calls at these places, unless one cannot be found or none has an answer."""
    try:
        document = client.open(source.path)
    except (NotFound, Refused) as error:
        return Heard(Text(""), {}, [], False, error.message)
    if only:
        names = _name_positions(client, document, source.symbols, None)
        asked = _calls_in(document, [spot for spot in source.spots if spot[:2] in only], names)
        found = _places(client, _definitions(client, document, asked))
        if any(found.values()) and len(definitions := _by_spot(asked, found)) == len(only):
            return Heard(document, definitions, [], is_partial=True)
    [outline] = client.ask_all([(_SYMBOLS, document.named())]) if client.supports(_SYMBOLS) else [None]
    names = _name_positions(client, document, source.symbols, outline)
    asked = _calls_in(document, source.spots, names)
    replies = _definitions(client, document, [each for each in asked if each[0][:2] in source.doubted])
    callers = {
        node.id: names[node.id] for node in source.symbols if node.kind in FUNCTIONS and node.id in names
    }
    if client.server.slow_hierarchy:
        callers = {id: callers[id] for id in _with_unseen_calls(source, document, asked) if id in callers}
    outgoing = _outgoing(client, document, callers)
    # One reply of the hierarchy confirms most calls of a function, and saves a request for each.
    found = _confirmed(source, document, asked, outgoing)
    replies |= _definitions(
        client, document, [each for each in asked if each not in found and each not in replies]
    )
    found |= _places(client, replies)
    if not any(found.values()):
        failure = next((each for each in (*replies.values(), outline) if isinstance(each, Failure)), None)
        is_blind = any(spot[:2] in source.bound for spot, _ in asked)  # even syntax knows where these lead
        if failure or is_blind or (source.symbols and not outline and client.supports(_SYMBOLS)):
            return Heard(document, {}, [], False, failure.message if failure else "it returned nothing")
    return Heard(document, _by_spot(asked, found), outgoing)


def _calls_in(text: Text, spots: list[Spot], names: dict[str, Position]) -> list[_Call]:
    declared: dict[int, set[int]] = {}
    for position in names.values():
        declared.setdefault(position.line + 1, set()).add(text.column(position))
    return [
        (spot, text.position(spot.line - 1, column))
        for spot in spots
        for column in call_columns(spot, text.line(spot.line - 1), declared.get(spot.line, ()))
    ]


def _places(client: "Client", replies: dict[_Call, Any]) -> dict[_Call, list[Place]]:
    return {each: client.places(_result(reply)) for each, reply in replies.items()}


def _by_spot(asked: list[_Call], found: dict[_Call, list[Place]]) -> dict[Spot, list[list[Place]]]:
    definitions: dict[Spot, list[list[Place]]] = {}
    for each in asked:
        definitions.setdefault(each[0], []).append(found[each])
    return definitions


def _with_unseen_calls(source: Source, text: Text, asked: list[_Call]) -> list[str]:
    """The functions in which something looks like a call and is not among those that are asked about."""
    seen = {spot[:2] for spot, _ in asked} | {(node.line, node.name) for node in source.symbols}
    return [
        node.id
        for node in source.symbols
        if node.kind in FUNCTIONS
        and any(
            (line, name) not in seen
            for line in range(node.line or 1, (node.end_line or 0) + 1)
            for name in _CALLED.findall(text.line(line - 1))
        )
    ]


def _definitions(client: "Client", document: Document, asked: list[_Call]) -> dict[_Call, Any]:
    # At the start of a name that it does not know, clangd answers for the `->` before it.
    places = {
        (spot, start): document.position(
            start.line, document.column(start) + (client.server.guesses and len(spot.name) > 1)
        )
        for spot, start in asked
    }
    replies = client.ask_all([(_DEFINITION, document.at(places[each])) for each in asked])
    found = dict(zip(asked, replies, strict=True))
    if witness := client.server.witness:
        answered = [each for each in asked if _result(found[each])]
        proofs = client.ask_all([(witness, document.at(places[each])) for each in answered])
        found |= {each: None for each, proof in zip(answered, proofs, strict=True) if not _result(proof)}
    return found


def _confirmed(
    source: Source, text: Text, asked: list[_Call], outgoing: list[Outgoing]
) -> dict[_Call, list[Place]]:
    """The calls for which the hierarchy names just what syntax did: the same symbols, or a library."""
    by_end: dict[Position, set[Place]] = {}
    for each in outgoing:
        for span in each.spans:
            by_end.setdefault(span.end, set()).add(each.target)
    # Syntax may have followed a call through a library, as from Rust's `parse` to a `from_str`.
    unbound = {(line, site.name) for site in source.links.sites for line in site.lines}
    found = {}
    for spot, start in asked:
        places = by_end.get(text.position(start.line, text.column(start) + len(spot.name)), set())
        ours = {(place.path, place.start.line + 1) for place in places if place.inside}
        if places and ours == source.bound.get(spot[:2], set()) and (ours or spot[:2] in unbound):
            found[spot, start] = sorted(places)
    return found


def implementations(client: "Client", path: str, bases: Sequence[Node]) -> dict[str, list[Place]]:
    """`bases` are symbols of that file."""
    try:
        document = client.open(path)
    except (NotFound, Refused):
        return {}
    places = {node.id: position for node in bases if (position := name_position(document, node))}
    replies = client.ask_all([(IMPLEMENTATION, document.at(position)) for position in places.values()])
    return {id: client.places(_result(reply)) for id, reply in zip(places, replies, strict=True)}


def _name_positions(client: "Client", text: Text, nodes: list[Node], outline: Any) -> dict[str, Position]:
    """The server's own where it has the symbol, since a line may hold a name more than once."""
    theirs: dict[tuple[int, str], Position] = {}
    waiting = client.decoded(_result(outline) or [], list[Symbol])
    while waiting:
        symbol = waiting.pop()
        waiting += symbol.children or ()
        if (span := symbol.selection_range) and span.start.line == span.end.line:
            name = text.line(span.start.line)[text.column(span.start) : text.column(span.end)]
            theirs[span.start.line + 1, name] = span.start
    found = (
        (node.id, theirs.get((node.line or 0, node.name)) or name_position(text, node)) for node in nodes
    )
    return {id: position for id, position in found if position}


def _outgoing(client: "Client", document: Document, callers: dict[str, Position]) -> list[Outgoing]:
    if not client.supports(_HIERARCHY):
        return []
    prepared = client.ask_all([(_HIERARCHY, document.at(position)) for position in callers.values()])
    asked: list[tuple[str, Request]] = []
    for id, reply in zip(callers, prepared, strict=True):
        items = _result(reply) or []
        for item, symbol in zip(items, client.decoded(items, list[Symbol]), strict=True):
            if client.place(symbol.uri, callers[id]).path == document.path:
                asked.append((id, ("callHierarchy/outgoingCalls", {"item": item})))
    found = []
    for (id, _), reply in zip(asked, client.ask_all([request for _, request in asked]), strict=True):
        for call in client.decoded(_result(reply) or [], list[OutgoingCall]):
            if call.to.selection_range:
                target = client.place(call.to.uri, call.to.selection_range.start)
                found.append(Outgoing(id, target, call.from_ranges or []))
    return found


def _result(reply: Any) -> Any:
    """Servers say "no such name here" with an error too. That call keeps what syntax found."""
    return None if isinstance(reply, Failure) else reply
