"""Facts from a SCIP index. It tells what each name means; syntax tells which of them are calls."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from kg.ingest.providers.contract import check_provider
from kg.ingest.providers.places import EDITED, NOT_HERE, Outline, locate, outlines_of, sources_in
from kg.ingest.providers.scip_format import DEFINITION, ENCODINGS, FORWARD_DEFINITION, IMPORT, span_of
from kg.ingest.semantic.facts import Call, FileFacts, Link, facts_about
from kg.ingest.semantic.merge import CALL_LABELS
from kg.ingest.semantic.reach import Reach
from kg.model.graph import FUNCTIONS, Node
from kg.model.text import clean_source
from kg.store.reader import GraphReader

_HERITAGE = ("INHERITS", "IMPLEMENTS", "OVERRIDES")
_CALLABLE = (*FUNCTIONS, "class", "struct", "macro")
_OPENS_CALL = r"\s*(?:\?\.|!|(?:::)?<[^()]*>)?\s*[(`]"
_opens_call = re.compile(_OPENS_CALL).match
_ANY_CALL = re.compile(rf"([\w$]++)(?={_OPENS_CALL})")


class _Name(NamedTuple):
    """One occurrence."""

    line: int
    column: int
    text: str
    symbol: str
    roles: int
    opens_call: bool


def provider_of(index: Any) -> str:
    name = re.sub(r"[^A-Za-z0-9._+-]+", "-", index.metadata.tool_info.name)[:59].strip("-")
    check_provider(name)
    return name if name.startswith("scip") else f"scip-{name}".rstrip("-")  # apart from its language server


def facts_in_index(
    reader: GraphReader, index: Any, folder: str, is_edited: Callable[[str], bool]
) -> tuple[list[FileFacts], dict[str, str]]:
    """`reader` has what syntax alone found. Also returns the files that were skipped, and why."""
    sources, root = sources_in(reader), reader.revision.root
    base = unquote(urlsplit(index.metadata.project_root.replace("[", "%5B").replace("]", "%5D")).path)
    start = base.rstrip("/") + "/" if (base + "/").startswith(root + "/") else ""
    located = locate({start + each.relative_path for each in index.documents}, sources, root, folder)
    names: dict[str, list[_Name]] = defaultdict(list)
    bases: list[tuple[str, str]] = []
    skipped, packages = {}, set()
    for document in index.documents:
        packages |= {_package(each.symbol) for each in document.symbols}
        if (path := located.get(start + document.relative_path)) is None:
            skipped[document.relative_path] = NOT_HERE
            continue
        found = _names(document, path, reader.source(sources[path]) or "")
        if found is None or (not document.text and is_edited(path)):
            skipped[path] = EDITED
            continue
        names[path] += found
        bases += [
            (_unique(each.symbol, path), _unique(related.symbol, path))
            for each in document.symbols
            for related in each.relationships
            if related.is_implementation
        ]
    meanings = _Meanings(outlines_of(reader, names), names, bases, packages)
    provider, version = provider_of(index), index.metadata.tool_info.version[:80]
    facts, reach = [], Reach(reader, skipped)
    for path, found in sorted(names.items()):
        file = _File(reader, meanings, meanings.outlines[path], found)
        calls, links = list(file.calls()), [*file.heritage(), *file.references()]
        facts.append(
            facts_about(
                reader, path, provider, "semantic", calls=calls, links=links, reach=reach, basis=version
            )
        )
    return facts, skipped


def _unique(symbol: str, path: str) -> str:
    return f"{symbol} {path}" if symbol.startswith("local ") else symbol


def _package(symbol: str) -> str:
    """Its scheme, manager and name. Two spaces stand for one inside a field."""
    return " ".join(symbol.replace("  ", "\0").split(" ")[:3])


def _names(document: Any, path: str, text: str) -> list[_Name] | None:
    """None if the index is plainly of another text: it holds no hashes, but its symbols spell their names."""
    if document.text and clean_source(document.text.encode()).decode() != text:
        return None
    lines, found = text.split("\n"), []
    declared = ENCODINGS.get(document.position_encoding)
    for occurrence in document.occurrences:
        span, symbol = span_of(occurrence), occurrence.symbol
        if span is None or not symbol or span[1] >= span[2]:
            continue
        if not 0 <= span[0] < len(lines):
            return None
        line = lines[span[0]]
        if line.isascii():
            name, rest = line[span[1] : span[2]], line[span[2] :]
        else:
            cuts = [_cut(line, *span[1:], *each) for each in ([declared] if declared else ENCODINGS.values())]
            name, rest = max(cuts, key=lambda cut: (cut[0].isidentifier() and cut[0] in symbol, len(cut[0])))
        roles = occurrence.symbol_roles
        found.append(_Name(span[0] + 1, span[1], name, _unique(symbol, path), roles, bool(_opens_call(rest))))
    defined = [each for each in found if each.roles & DEFINITION and each.symbol.endswith(("().", "#"))]
    misspelt = sum(not each.text.strip() or each.text.strip("'\"") not in each.symbol for each in defined)
    return None if 2 * misspelt > len(defined) else found


def _cut(line: str, start: int, end: int, encoding: str, width: int) -> tuple[str, str]:
    data = line.encode(encoding)
    name, rest = data[start * width : end * width], data[end * width :]
    return name.decode(encoding, "replace"), rest.decode(encoding, "replace")


class _Meanings:
    """The nodes that the index's symbols stand for."""

    def __init__(
        self,
        outlines: dict[str, Outline],
        names: dict[str, list[_Name]],
        bases: list[tuple[str, str]],
        packages: set[str],
    ) -> None:
        self.outlines, self._packages = outlines, packages
        self.nodes: dict[str, dict[str, Node]] = {}
        for path, found in names.items():
            by_name = defaultdict(list)
            for node in outlines[path].symbols:
                by_name[node.name].append(node)
            for name in found:
                if name.roles & DEFINITION and not name.symbol.endswith((")", "]", "/", ":")):
                    for node in by_name.get(name.text, ()):
                        is_overload = name.symbol.endswith(").") and name.line <= node.last_line
                        if node.first_line <= name.line and (name.line <= (node.line or 0) or is_overload):
                            self.nodes.setdefault(name.symbol, {})[node.id] = node
        self.bases: dict[str, dict[str, Node]] = defaultdict(dict)
        for symbol, base in bases:
            if len(self.nodes.get(symbol, ())) == len(self.nodes.get(base, ())) == 1:
                self.bases[min(self.nodes[symbol])] |= self.nodes[base]

    def is_external(self, symbol: str) -> bool:
        is_own = symbol in self.nodes or symbol.startswith("local ")
        return not is_own and _package(symbol) not in self._packages


class _File:
    def __init__(
        self, reader: GraphReader, meanings: _Meanings, outline: Outline, names: list[_Name]
    ) -> None:
        self._meanings, self._outline = meanings, outline
        self._lines = (reader.source(outline.file) or "").split("\n")
        self._uses: dict[tuple[int, str], list[_Name]] = defaultdict(list)
        for name in dict.fromkeys(names):
            if not name.roles & (DEFINITION | FORWARD_DEFINITION | IMPORT):
                self._uses[name.line, name.text].append(name)
        ids = [node.id for node in outline.nodes]
        edges = reader.neighbours(ids, "out", (*CALL_LABELS, *_HERITAGE, "REFERENCES"))
        self._known = {(edge.source, edge.target): edge.label for edge, _ in edges if edge.label in _HERITAGE}
        self._referrers = {
            (line, edge.target): edge.source
            for edge, _ in edges
            if edge.label == "REFERENCES"
            for line in edge.lines
        }
        # The calls that syntax saw, by line and name or target, with their callers.
        self._callers = {
            (line, site.name): site.source
            for site in reader.sites_from(ids)
            if site.is_call
            for line in site.lines
        }
        self._bound: set[tuple[int, str]] = set()
        for edge, target in edges:
            if edge.label in CALL_LABELS:
                places = [(line, key) for line in edge.lines for key in (target.name, target.id)]
                self._callers |= dict.fromkeys(places, edge.source)
                self._bound.update(places if edge.label == "CALLS" else ())

    def _meant(self, use: _Name) -> dict[str, Node]:
        """An indexer may give namesakes one symbol, as scip-python does. Then syntax picks."""
        nodes = self._meanings.nodes.get(use.symbol, {})
        return {
            id: node
            for id, node in nodes.items()
            if len(nodes) == 1 or (use.line, id) in self._bound or (use.line, id) in self._referrers
        }

    def calls(self) -> Iterator[Call]:
        for (line, text), uses in self._uses.items():
            called = [use for use in uses if use.opens_call] or uses[: len(uses) == 1]
            found = list(map(self._meant, called))
            targets = {id: node for nodes in found for id, node in nodes.items()}
            keys = [(line, key) for key in (text, *sorted(targets))]
            caller = next((self._callers[key] for key in keys if key in self._callers), None)
            if caller is None or not called:
                continue
            # An index may not know a package of the same repository, or what a variable holds.
            is_bound = (line, text) in self._bound
            is_sure = all(
                all(node.kind in _CALLABLE or (line, id) in self._bound for id, node in nodes.items())
                if nodes
                else self._meanings.is_external(use.symbol) and (not is_bound or bool(targets))
                for use, nodes in zip(called, found, strict=True)
            )
            written = _ANY_CALL.findall(self._lines[line - 1]).count(text)
            if is_sure and len({use.column for use in called}) >= written:
                yield Call(line, text, caller, tuple(sorted(targets)), max(written, 1))

    def references(self) -> Iterator[Link]:
        for (line, text), uses in self._uses.items():
            for use in uses:
                for id in self._meant(use):
                    holder = self._outline.around(line)
                    if source := self._referrers.get((line, id)):
                        yield Link("REFERENCES", source, id, (line,))
                    # At the top level, many indexers do not tell a use from an import.
                    elif holder.label != "File" and holder.id != id and (line, text) not in self._callers:
                        yield Link("REFERENCES", holder.id, id, (line,))

    def heritage(self) -> Iterator[Link]:
        """Indexers list every ancestor, and an edge is to the nearest."""
        bases = self._meanings.bases
        for node in self._outline.symbols:
            own = bases.get(node.id, {})
            for id, base in own.items():
                is_nearest = id != node.id and not any(id in bases.get(other, ()) for other in own)
                if label := self._known.get((node.id, id)):
                    yield Link(label, node.id, id)
                elif is_nearest and node.id not in bases.get(id, ()) and (label := _heritage(node, base)):
                    yield Link(label, node.id, id, (node.line or 1,))


def _heritage(node: Node, base: Node) -> str | None:
    if node.kind in FUNCTIONS or base.kind in FUNCTIONS:
        return "OVERRIDES" if node.kind in FUNCTIONS and base.kind in FUNCTIONS else None
    if {node.kind, base.kind} & {"variable", "constant", "field"}:
        return None
    abstract = ("interface", "trait", "protocol")
    return "IMPLEMENTS" if base.kind in abstract and node.kind not in abstract else "INHERITS"
