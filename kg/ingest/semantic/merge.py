"""Confirms, corrects or retracts what syntax found in one file."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict, replace

from kg.ingest.semantic.facts import Call, FileFacts
from kg.model.graph import CallCounts, Edge, Node, Site
from kg.model.parts import Contents
from kg.model.vocabulary import PRECISIONS

CALL_LABELS = ("CALLS", "MAY_CALL")
_SYNTAX = PRECISIONS.index("syntax")
# An edge of one of these labels says all that a reference between the same two nodes would.
_STRONGER = ("CALLS", "INHERITS", "IMPLEMENTS")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct", "init")
_Key = tuple[str, str, str]  # label, source, target


def merged(syntax: Contents, facts: Sequence[FileFacts], nodes: Mapping[str, Node]) -> Contents:
    """`nodes` has the targets of the calls that syntax found."""
    merger = _Merger(syntax, nodes)
    for each in sorted(facts, key=lambda each: (PRECISIONS.index(each.precision), each.provider)):
        merger.add(each)
    return merger.contents()


def is_named_by(name: str, target: str, beside: Sequence[str], nodes: Mapping[str, Node]) -> bool:
    """Whether a call of `name` explains an edge. One of a class also explains that to its constructor."""
    if nodes[target].name == name:
        return True
    owner = target.rpartition(".")[0]
    return owner in beside and nodes[owner].name == name and nodes[target].name in _CONSTRUCTORS


class _Merger:
    def __init__(self, syntax: Contents, nodes: Mapping[str, Node]) -> None:
        self._syntax, self._nodes = syntax, nodes
        self._edges = {(edge.label, edge.source, edge.target): edge for edge in syntax.edges}
        self._lines = {key: set(edge.lines) for key, edge in self._edges.items()}
        self._sites = {
            (site.source, site.name, site.external, site.is_call): set(site.lines) for site in syntax.sites
        }
        self._counts: dict[str, int] = asdict(syntax.calls or CallCounts())
        self._settled: set[tuple[int, str]] = set()
        self._edges_on: dict[int, list[_Key]] = {}
        for key, edge in self._edges.items():
            for line in edge.lines if edge.label in CALL_LABELS else ():
                self._edges_on.setdefault(line, []).append(key)
        self._sites_on: dict[tuple[int, str], list[Site]] = {}
        for site in syntax.sites:
            for line in site.lines if site.is_call else ():
                self._sites_on.setdefault((line, site.name), []).append(site)

    def add(self, facts: FileFacts) -> None:
        """Call with the strongest provider first: its word on a call stands."""
        by_place: dict[tuple[int, str], list[Call]] = {}
        for call in facts.calls:
            by_place.setdefault(call.place, []).append(call)
        for place, calls in by_place.items():
            if PRECISIONS.index(facts.precision) >= _SYNTAX:  # it knows no better than syntax does
                for call in calls:
                    for target in call.targets:
                        self._assert(("CALLS", call.source, target), (call.line,), facts)
            elif place not in self._settled:
                self._settled.add(place)
                self._settle(*place, calls, facts)
        for link in facts.links:
            self._assert((link.label, link.source, link.target), link.lines, facts)

    def _settle(self, line: int, name: str, calls: list[Call], facts: FileFacts) -> None:
        targets = {target for call in calls for target in call.targets}
        on_line, sites = self._edges_on.get(line, []), self._sites_on.get((line, name), [])
        beside = [key[2] for key in on_line]
        edges = [
            key for key in on_line if key[2] in targets or is_named_by(name, key[2], beside, self._nodes)
        ]
        for key in edges:
            # A provider may name only the class, or only its constructor.
            implied = key[2].rpartition(".")[0] in targets or any(
                target.rpartition(".")[0] == key[2] for target in targets
            )
            if key[0] == "MAY_CALL" or not (key[2] in targets or implied):
                self._lines[key].discard(line)
        for site in sites:
            self._sites[site.source, name, site.external, True].discard(line)
        owners = [site.source for site in sites] + [key[1] for key in edges]
        # A guess has a site too, under which it was counted.
        were = ["external" if site.external else "unresolved" for site in sites]
        were += ["resolved"] * any(key[0] == "CALLS" or not sites for key in edges)
        for call in calls:
            source = call.source if call.source in owners or not owners else owners[0]
            for target in call.targets:
                self._assert(("CALLS", source, target), (line,), facts)
            if not call.targets:
                self._sites.setdefault((source, name, True, True), set()).add(line)
        becomes = ["resolved" if call.targets else "external" for call in calls for _ in range(call.count)]
        for at, count in enumerate(becomes):
            if not were:  # syntax did not see it
                self._counts[count] += 1
            elif self._counts[was := were[min(at, len(were) - 1)]]:
                self._counts[was] -= 1
                self._counts[count] += 1

    def _assert(self, key: _Key, lines: Sequence[int], facts: FileFacts) -> None:
        known = self._edges.get(key)
        if known is None or PRECISIONS.index(facts.precision) < PRECISIONS.index(known.precision):
            type_only = known is not None and known.type_only
            self._edges[key] = Edge(*key, facts.provider, facts.precision, type_only=type_only)
        self._lines.setdefault(key, set()).update(lines)

    def contents(self) -> Contents:
        kept = {key for key, edge in self._edges.items() if self._lines[key] or not edge.lines}
        edges = [
            replace(edge, lines=tuple(sorted(self._lines[key])))
            for key, edge in self._edges.items()
            if key in kept
            and not (key[0] == "REFERENCES" and any((label, *key[1:]) in kept for label in _STRONGER))
        ]
        sites = [
            Site(source, name, tuple(sorted(lines)), external, is_call)
            for (source, name, external, is_call), lines in self._sites.items()
            if lines
        ]
        counts = self._syntax.calls and CallCounts(**self._counts)
        return replace(self._syntax, edges=edges, sites=sites, calls=counts)
