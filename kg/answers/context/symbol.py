"""One symbol's source, with what bears on it."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import asdict

from kg.answers.context.surroundings import (
    DesignNote,
    design_items,
    sections_mentioning,
    test_files_importing,
    tests_calling,
)
from kg.answers.naming import find_one
from kg.answers.replies import Page, Window, in_reading_order
from kg.answers.source import Source, source
from kg.model.graph import Node
from kg.store.reader import Direction, GraphReader

T = TypeVar("T")

_MOST = 8  # of each list
_LISTS, _LIST_SHARE = 5, 0.04  # of the reply's bytes, for each


class SymbolContext(Source):
    """The lists come with the first page of source only."""

    callers: Page[str]
    callees: Page[str]
    unresolved_calls: int  # with its name, which may be calls of it
    tests: Page[str]
    design: Page[DesignNote]
    documents: Page[str]

    def lines(self) -> Iterator[str]:
        yield from super().lines()
        for heading, page, rest in (
            ("Callers", self.callers, "its callers"),
            ("Calls", self.callees, "its callees"),
            ("Tests", self.tests, "its impact"),
            ("Docs", self.documents, "a search"),
        ):
            if page.items:
                more = page.total - len(page.items)
                yield f"{heading}: {', '.join(page.items)}" + f" and {more:,} more: ask for {rest}" * bool(
                    more
                )
        if self.unresolved_calls:
            yield f"Unresolved calls with this name: {self.unresolved_calls:,}"
        yield from (note.text() for note in self.design.items)
        if more := self.design.total - len(self.design.items):
            yield f"… {more:,} more design items: ask for its software context"


def symbol_context(reader: GraphReader, symbol: str, window: Window) -> SymbolContext:
    node = find_one(reader, symbol)
    each = Window(_MOST, 0, int(window.max_bytes * _LIST_SHARE))
    text = source(reader, symbol, window._replace(max_bytes=window.max_bytes - _LISTS * each.max_bytes))
    nodes = [] if window.offset else [node]

    def linked(direction: Direction, *labels: str) -> list[Node]:
        return [other for _, other in reader.neighbours([one.id for one in nodes], direction, labels)]

    def refs(found: list[Node]) -> Page[str]:
        return _cut(each.page(sorted(found, key=in_reading_order), lambda other: other.ref))

    is_symbol = bool(nodes) and node.label == "Symbol"
    sites = reader.sites_named([node.name]) if is_symbol else []
    tests = (tests_calling(reader, node) or test_files_importing(reader, node.path or "")) if nodes else []
    return SymbolContext(
        **asdict(text),
        callers=refs(linked("in", "CALLS")),
        callees=refs(linked("out", "CALLS")),
        unresolved_calls=sum(len(site.lines) for site in sites if site.is_call)
        + len(linked("in", "MAY_CALL")),
        tests=_cut(each.page(tests, str)),
        design=_cut(each.page(design_items(reader, nodes), DesignNote.of)),
        documents=_cut(each.page(sections_mentioning(reader, nodes), str)),
    )


def _cut(page: Page[T]) -> Page[T]:
    """`offset` pages through the source, so another question gives the rest of a list."""
    return Page(page.items, page.total, None)
