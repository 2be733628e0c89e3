"""The rows of a user's Cypher or SPARQL query, cut only where the reply says so."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from kg.answers.replies import Answer, Window, size_of
from kg.model.errors import Refused
from kg.model.revision import Revision
from kg.model.text import counted
from kg.store.saved import SavedQuery

if TYPE_CHECKING:
    from kg.store.cypher import Rows


class Table(Answer):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool
    warnings: list[str]

    def lines(self) -> Iterator[str]:
        yield "\t".join(self.columns)
        yield from ("\t".join(map(_cell, row)) for row in self.rows)
        more = "; TRUNCATED, there are more: raise the limit, or page with ORDER BY and SKIP (SPARQL: OFFSET)"
        yield f"({counted(len(self.rows), 'row')}{more * self.truncated})"
        yield from (f"Warning: {warning}" for warning in self.warnings)


class SavedQueries(Answer):
    queries: list[SavedQuery]

    def lines(self) -> Iterator[str]:
        yield from (f"{each.name}: {each.description}" for each in self.queries)
        yield "Run one with `kg cypher --saved NAME`, and give each $name with `--param name=VALUE`."


def table(revision: Revision, found: "Rows", window: Window) -> Table:
    if size_of([found.columns, found.rows[:1]]) > window.max_bytes:
        raise Refused(
            f"One row is over the {window.max_bytes:,} bytes of a reply. Return less, or UNWIND a list."
        )
    page = window.page(found.rows, list)
    return Table(
        revision, found.columns, page.items, found.truncated or page.next_offset is not None, found.warnings
    )


def _cell(value: Any) -> str:
    return value if isinstance(value, str) and value.isprintable() else msgspec.json.encode(value).decode()
