"""Turns what a server said of a file into facts. What it left open stays as syntax has it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kg.ingest.lsp.asking import Heard, Outgoing, columns_of, is_called
from kg.ingest.lsp.protocol import Place
from kg.ingest.lsp.registry import Server
from kg.ingest.lsp.syntax import FUNCTIONS, HERITAGE, HOLDERS, INTERFACES, Source, Spot, Syntax
from kg.ingest.semantic.facts import Call, FileFacts, Link, facts_about
from kg.model.graph import Node, path_of

PRECISION = "semantic"
UNANSWERED = " unanswered: "  # in a basis, before the reason


class Implementer(NamedTuple):
    node: Node
    base: Node
    rests_on: frozenset[str]  # paths


def owner_of(id: str) -> str:
    """The id of the symbol around this one, if there is one."""
    return id.rpartition(".")[0] if "." in id.partition("::")[2] else ""


def implementers(syntax: Syntax, heard: Mapping[str, Sequence[Place]]) -> dict[str, list[Implementer]]:
    """By their file."""
    bases = syntax.reader.nodes(heard)
    pairs = [
        (node, base)
        for id, base in bases.items()
        for node in map(syntax.symbol_at, heard[id])
        if node and node.id != id
    ]
    # In Go a type implements an interface through methods in any file of its folder.
    methods: dict[tuple[str, str], set[str]] = {}
    for node, base in pairs:
        path = path_of(node.id)
        methods.setdefault((owner_of(base.id), posixpath.dirname(path)), set()).add(path)
    found: dict[str, list[Implementer]] = {}
    for node, base in pairs:
        path, folder = path_of(node.id), posixpath.dirname(path_of(node.id))
        paths = {path_of(base.id), *methods.get((owner_of(base.id) or base.id, folder), ())}
        found.setdefault(path, []).append(Implementer(node, base, frozenset(paths)))
    return found


class Judge:
    def __init__(self, syntax: Syntax, server: Server, source: Source, heard: Heard) -> None:
        self._syntax, self._server, self._source, self._heard = syntax, server, source, heard
        self._bound: dict[int, set[str]] = {}  # by line, the targets of syntax's calls
        for edge in source.links.edges:
            for line in edge.lines if edge.label == "CALLS" else ():
                self._bound.setdefault(line, set()).add(edge.target)
        self._named = {
            (line, edge.target)
            for edge in source.links.edges
            if edge.label == "REFERENCES"
            for line in edge.lines
        }
        self._targets = syntax.reader.nodes(set().union(*self._bound.values()))
        self._sites = {
            (line, site.name): site.external
            for site in source.links.sites
            if site.is_call
            for line in site.lines
        }
        self._files: set[str] = set()

    def facts(self, basis: str, found: Sequence[Implementer], kept: FileFacts | None) -> FileFacts:
        """With `kept`, the server was not asked about implementations again."""
        source, heard = self._source, self._heard
        calls = self._calls()
        links = [*self._unseen(calls), *self._heritage(found), *(kept.links if kept else ())]
        return facts_about(
            *(self._syntax.reader, source.path, self._server.name, PRECISION),
            calls=calls,
            links=links,
            files=[*self._server.configuration, *self._files],
            syntax=source.links,
            reach=self._syntax.reach,
            basis=basis if heard.answered else basis + UNANSWERED + heard.reason,
        )

    def renewed(self, kept: FileFacts) -> FileFacts:
        """Where only the inferred calls were asked about. One that is open now stays among them."""
        return facts_about(
            *(self._syntax.reader, kept.path, kept.provider, PRECISION),
            calls=[*kept.calls, *self._calls()],
            links=kept.links,
            files=kept.files,
            syntax=self._source.links,
            reach=self._syntax.reach,
            inferred=kept.inferred,
            basis=kept.basis,
        )

    def _calls(self) -> list[Call]:
        return [call for each in self._heard.definitions.items() for call in self._settled(*each)]

    def _settled(self, spot: Spot, answers: list[list[Place]]) -> list[Call]:
        """Nothing, unless each call of the spot is known."""
        bound = self._bound.get(spot.line, set())
        namesakes = {id for id in bound if self._targets[id].name == spot.name}
        constructors = [id for id in namesakes if self._targets[id].kind == "constructor"]
        counts: dict[tuple[str, ...], int] = {}
        is_partial = False
        for places in answers:
            inside = [self._syntax.symbol_at(each) for each in places if not self._syntax.is_outside(each)]
            nodes = [node for node in inside if node and self._is_callee(node, spot, bound)]
            if not places or (inside and not nodes):
                return []
            functions = {node.id for node in nodes if node.kind in FUNCTIONS}
            if self._server.guesses and len(places) - len(nodes) + len(functions) > 1 and inside:
                return []
            if nodes and not functions and any(path_of(id) != nodes[0].path for id in constructors):
                return []  # it names the class, and so says nothing against a constructor that is elsewhere
            is_partial |= len(nodes) < len(inside)
            targets = tuple(sorted({node.id for node in nodes}))
            counts[targets] = counts.get(targets, 0) + 1
        named = {id for targets in counts for id in targets}
        if is_partial and not namesakes <= named:
            return []  # the place that is no symbol may stand for syntax's target
        if not named and not namesakes and (spot.line, spot.name) not in self._sites:
            return []  # syntax knows this call under another name
        return [Call(spot.line, spot.name, spot.source, targets, times) for targets, times in counts.items()]

    def _is_callee(self, node: Node, spot: Spot, bound: set[str]) -> bool:
        if node.id in bound:
            return True
        # In code that it cannot compile, clangd answers with what is around the call.
        if node.kind == "namespace" or (node.id == spot.source and node.name != spot.name):
            return False
        if node.kind in FUNCTIONS:
            return True
        is_open = (spot.line, spot.name) in self._sites
        if node.kind in HOLDERS:  # a server stops there, and syntax may know what it holds
            return is_open and node.kind in ("variable", "constant")
        # Not a type that shares its name with the callee, or one that a value is converted to.
        is_named = (spot.line, node.id) in self._named and not is_open
        return node.kind not in (*INTERFACES, "type") and not is_named

    def _unseen(self, calls: list[Call]) -> Iterator[Link]:
        """From the call hierarchy: calls that no definition settled, such as those in a macro."""
        settled = {call.place for call in calls}
        if self._server.guesses:
            settled |= {spot[:2] for spot in self._source.spots}
        for outgoing in self._heard.outgoing:
            target = self._syntax.symbol_at(outgoing.target)
            for line in self._lines(outgoing, target.name) if target and target.kind in FUNCTIONS else ():
                if target and (line, target.name) not in settled and self._caller(line) == outgoing.source:
                    yield Link("CALLS", outgoing.source, target.id, (line,))

    def _lines(self, outgoing: Outgoing, name: str) -> Iterator[int]:
        """Servers mark the name, the callee or the whole call, and some mark uses that call nothing."""
        text = self._heard.text
        for span in outgoing.spans:
            found = [
                index + 1
                for index in range(span.start.line, min(span.end.line + 1, len(text.lines)))
                for column in columns_of(name, text.line(index))
                if span.start <= text.position(index, column) < span.end
                and is_called(name, text.line(index), column)
            ]
            yield from found if len(found) == 1 else ()

    def _caller(self, line: int) -> str | None:
        """Some servers give a function the calls of those that it holds."""
        around = [
            node
            for node in self._source.symbols
            if (node.line or 0) <= line <= (node.end_line or 0) and node.kind not in HOLDERS[:2]
        ]
        return max(around, key=lambda node: (node.line or 0, len(node.id))).id if around else None

    def _heritage(self, found: Sequence[Implementer]) -> Iterator[Link]:
        known = {
            (edge.source, edge.target): edge for edge in self._source.links.edges if edge.label in HERITAGE
        }
        for node, base, paths in found:
            if edge := known.get((node.id, base.id)):
                yield Link(edge.label, node.id, base.id)
                continue
            owners = self._syntax.reader.nodes([owner_of(node.id)]).values()
            is_abstract = any(each.kind in INTERFACES for each in (node, *owners))
            is_method = node.kind == base.kind == "method" and node.name == base.name
            is_type = base.kind in INTERFACES and node.kind not in (*FUNCTIONS, *HOLDERS)
            # Servers list descendants of any depth, and the graph has an edge for each step.
            if (is_method or is_type) and not is_abstract and base.id not in self._ancestors(node.id):
                self._files |= paths
                yield Link("OVERRIDES" if is_method else "IMPLEMENTS", node.id, base.id, (node.line or 1,))

    def _ancestors(self, id: str) -> set[str]:
        found: set[str] = set()
        frontier = {id}
        while frontier:
            frontier = {
                node.id for _, node in self._syntax.reader.neighbours(frontier, "out", HERITAGE)
            } - found
            found |= frontier
        return found
