"""What `parse` hands to `link`. It is all builtin types, so that marshal can cache it."""

from typing import Any, NamedTuple, TypedDict

Problem = tuple[str, int, str, str, str]  # the fields of a Diagnostic, in order
Reference = tuple[str, str, int]  # field, id, line


class Entry(TypedDict):
    """One entry of `implementation` or `verification`."""

    text: str  # such as `symbol:PATH::NAME`
    kind: str
    path: str  # empty for a check
    symbol: str  # empty unless it names a symbol or a test
    line: int


class Item(TypedDict):
    label: str
    id: str
    name: str
    line: int
    properties: dict[str, str | list[str]]
    references: list[Reference]
    entries: list[Entry]


class ParsedFile(TypedDict):
    projects: list[tuple[int, str, dict[str, Any]]]  # line, name, the other fields that are given
    items: list[Item]
    invalid_ids: list[str]  # of items left out for an error, which references to them need not repeat
    diagnostics: list[Problem]


class Relation(NamedTuple):
    edge: str
    target: str | None  # the label that a reference must name; None for any
    reverse: bool = False  # the edge ends at the item that holds the reference


REFERENCE_FIELDS = {
    "implemented_by": Relation("IMPLEMENTED_BY", "Component"),
    "acceptance": Relation("ACCEPTED_BY", "Acceptance"),
    "constraints": Relation("CONSTRAINED_BY", "Constraint"),
    "depends_on": Relation("DEPENDS_ON", "Component"),
    "applies_to": Relation("CONSTRAINED_BY", None, reverse=True),
    "affects": Relation("AFFECTS", None),
}
