"""Checks JSON facts against their contract, and against the code."""

from collections import defaultdict
from collections.abc import Callable

import msgspec

from kg.ingest.providers.places import EDITED, NOT_HERE, Outline, outlines_of, sources_in
from kg.ingest.semantic.facts import Call, FileFacts, Link, facts_about
from kg.ingest.semantic.reach import Reach
from kg.model.errors import BadInput
from kg.model.graph import Node
from kg.model.provider_facts import Position, ProviderFacts
from kg.store.reader import GraphReader

Shown = Callable[[Node], str | None]  # the other hash of a file, which a model may have been given

_OWN_PROVIDERS = ("tree-sitter", "design", "evidence")
_MAX_PROBLEMS = 20


def read_document(data: bytes) -> ProviderFacts:
    try:
        given = msgspec.json.decode(data.decode("utf-8-sig"), type=ProviderFacts)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"These facts do not follow the contract: {error}.") from None
    check_provider(given.provider)
    return given


def check_provider(name: str) -> None:
    if name.lower() in _OWN_PROVIDERS:
        raise BadInput(f"The provider name {name!r} is kg's own.")


def facts_in(
    reader: GraphReader, given: ProviderFacts, shown: Shown | None
) -> tuple[list[FileFacts], dict[str, str]]:
    """With the files that were skipped, and why. Any other fault refuses the whole document."""
    sources = sources_in(reader)
    skipped = {
        path: EDITED if path in sources else NOT_HERE
        for path, sha256 in given.files.items()
        if path not in sources
        or sha256.lower() not in (sources[path].get("sha256"), shown and shown(sources[path]))
    }
    ends = _Ends(outlines_of(reader, given.files.keys() - skipped.keys()), skipped)
    calls: dict[str, list[Call]] = defaultdict(list)
    links: dict[str, list[Link]] = defaultdict(list)
    for number, edge in enumerate(given.edges):
        where = f"$.edges[{number}]"
        source, target = ends.find(edge.source, where), ends.find(edge.target, where)
        line = edge.line or (edge.source.line if isinstance(edge.source, Position) else None)
        if source and target and (not line or ends.find(Position(source.path or "", line), where)):
            if edge.type == "IMPORTS" and not source.label == target.label == "File":
                ends.problems.append(f"{where}: IMPORTS joins two files")
            label = _label(edge.type, given.precision)
            links[source.path or ""].append(Link(label, source.id, target.id, (line,) if line else ()))
    for number, call in enumerate(given.calls):
        where = f"$.calls[{number}]"
        source = ends.find(Position(call.path, call.line), where)
        found = [ends.find(target, where) for target in call.targets]
        if source and all(found):
            targets = tuple(sorted({node.id for node in found if node}))
            if given.precision == "heuristic":
                links[call.path] += [Link("MAY_CALL", source.id, id, (call.line,)) for id in targets]
            else:
                calls[call.path].append(Call(call.line, call.name, source.id, targets))
    if ends.problems:
        raise BadInput(
            "Nothing was imported, as these facts do not fit the code:", ends.problems[:_MAX_PROBLEMS]
        )
    reach = Reach(reader, skipped) if given.precision == "semantic" else None
    return [
        facts_about(
            reader, path, given.provider, given.precision, calls=calls[path], links=links[path], reach=reach
        )
        for path in sorted(ends.outlines)
    ], skipped


def _label(type: str, precision: str) -> str:
    return "MAY_CALL" if (type, precision) == ("CALLS", "heuristic") else type


class _Ends:
    def __init__(self, outlines: dict[str, Outline], skipped: dict[str, str]) -> None:
        self.outlines, self._skipped = outlines, skipped
        self._by_ref = {
            node.ref: node for outline in outlines.values() for node in (outline.file, *outline.symbols)
        }
        self.problems: list[str] = []

    def find(self, end: str | Position, where: str) -> Node | None:
        path = end.partition("::")[0] if isinstance(end, str) else end.path
        if path in self._skipped:
            return None
        if path not in self.outlines:
            problem = f"{path[:200]!r} is not in `files`"
        elif isinstance(end, str):
            if end in self._by_ref:
                return self._by_ref[end]
            problem = f"there is no symbol {end[:200]!r}"
        elif end.line <= self.outlines[path].file.last_line:
            return self.outlines[path].around(end.line)
        else:
            problem = f"{path} has no line {end.line}"
        self.problems.append(f"{where}: {problem}")
        return None
