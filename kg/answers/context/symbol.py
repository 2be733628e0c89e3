"""One symbol's source, with what bears on it."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import asdict

from kg.answers.calls import callers
from kg.answers.context.problems import problems_near
from kg.answers.context.surroundings import (
    DesignNote,
    design_items,
    likely_tests,
    sections_mentioning,
    tests_calling,
)
from kg.answers.derived import files_of
from kg.answers.naming import find_one
from kg.answers.providers import ProviderEdges, provenance_lines, provenance_of
from kg.answers.replies import Item, Page, Window, in_reading_order
from kg.answers.source import Source, source
from kg.model.errors import NotFound
from kg.model.graph import Edge, Node
from kg.store.reader import GraphReader
from kg.store.screening.hashes import shown_hash

T = TypeVar("T")

_MOST = 8  # of each list
_LISTS, _LIST_SHARE = 7, 0.04  # of the reply's bytes, for each


class SymbolContext(Source):
    """The lists come with the first page of source only."""

    callers: Page[str]
    callees: Page[str]
    possible_callers: int  # through dispatch, or with its name and no known target
    tests: Page[str]
    design: Page[DesignNote]
    documents: Page[str]
    problems: Page[str]
    provenance: list[ProviderEdges]  # of the callers and callees

    def lines(self) -> Iterator[str]:
        if self.total_lines:
            yield from super().lines()
        else:
            yield f"{self.symbol.text()}  {self.symbol.signature}\nThis store was pushed without source text."
        for heading, page, rest in (
            ("Callers", self.callers, "its callers"),
            ("Calls", self.callees, "its callees"),
            ("Tests", self.tests, "its impact"),
            ("Docs", self.documents, "a search"),
        ):
            if page.items:
                more = page.total - len(page.items)
                ending = f" and {more:,} more: ask for {rest}" if more else ""
                yield f"{heading}: {', '.join(page.items)}{ending}"
        yield from provenance_lines(self.provenance)
        if self.possible_callers:
            yield f"Possible callers: {self.possible_callers:,}; ask for its callers"
        yield from (f"Problem: {each}" for each in self.problems.items)
        if more := self.problems.total - len(self.problems.items):
            yield f"… {more:,} more problems: ask for those of its file"
        yield from (note.text() for note in self.design.items)
        if more := self.design.total - len(self.design.items):
            yield f"… {more:,} more design items: ask for its software context"


def symbol_context(reader: GraphReader, symbol: str, window: Window) -> SymbolContext:
    node = find_one(reader, symbol)
    each = Window(_MOST, 0, int(window.max_bytes * _LIST_SHARE))
    text = _source(reader, node, window._replace(max_bytes=window.max_bytes - _LISTS * each.max_bytes))
    nodes = [] if window.offset else [node]

    ids = [one.id for one in nodes]
    incoming, outgoing = reader.neighbours(ids, "in", ["CALLS"]), reader.neighbours(ids, "out", ["CALLS"])

    def refs(found: list[tuple[Edge, Node]]) -> Page[str]:
        others = sorted((other for _, other in found), key=in_reading_order)
        return _cut(each.page(others, lambda other: other.ref))

    calls = callers(reader, node.id, each) if nodes and node.label == "Symbol" else None
    tests = (tests_calling(reader, node) or likely_tests(reader, node, node.path or "")) if nodes else []
    return SymbolContext(
        **asdict(text),
        callers=refs(incoming),
        callees=refs(outgoing),
        possible_callers=calls.possible.total + calls.unresolved.total if calls else 0,
        tests=_cut(each.page(tests, str)),
        design=_cut(each.page(design_items(reader, nodes), DesignNote.of)),
        documents=_cut(each.page(sections_mentioning(reader, nodes), str)),
        problems=_cut(each.page(problems_near(reader, [], nodes), str)),
        provenance=provenance_of(edge for edge, _ in (*incoming, *outgoing))[:_MOST],
    )


def _source(reader: GraphReader, node: Node, window: Window) -> Source:
    """Empty in a store without source text, which still knows the rest."""
    from kg.store.screening.reader import is_hidden

    try:
        return source(reader, node.id, window)
    except NotFound:
        if node.label != "Symbol" or is_hidden(reader, node.path):
            raise
    sha256 = shown_hash(reader, files_of(reader)[node.path or ""])
    return Source(reader.revision, Item.of(node), node.doc, sha256, node.line or 1, "", 0, None)


def _cut(page: Page[T]) -> Page[T]:
    """`offset` pages through the source, so another question gives the rest of a list."""
    return Page(page.items, page.total, None)
