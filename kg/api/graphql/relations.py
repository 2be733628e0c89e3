"""Names for the steps that are taken most. Any other edge is followed with `outgoing` and `incoming`."""

from typing import NamedTuple

from kg.model.vocabulary import DESIGN_LABELS, STORED_NODES
from kg.store.reader import Direction

CODE_LABELS = ("File", "Symbol", "Route")


class Relation(NamedTuple):
    name: str
    starts: tuple[str, ...]  # the labels that have the field
    edge: str
    direction: Direction
    ends: tuple[str, ...]  # the labels that it lists


def _both(
    sources: tuple[str, ...], name: str, edge: str, targets: tuple[str, ...], inverse: str | None
) -> list[Relation]:
    forward = Relation(name, sources, edge, "out", targets)
    return [forward, Relation(inverse, targets, edge, "in", sources)] if inverse else [forward]


_FILE, _SYMBOL, _COMPONENT = ("File",), ("Symbol",), ("Component",)
_ANY = tuple(STORED_NODES)
RELATIONS = [
    *_both(("Repository",), "files", "CONTAINS", _FILE, None),
    *_both(_FILE, "symbols", "CONTAINS", _SYMBOL, None),
    *_both(_SYMBOL, "members", "CONTAINS", _SYMBOL, None),
    *_both(_FILE, "imports", "IMPORTS", _FILE, "importedBy"),
    *_both(_FILE, "packages", "IMPORTS", ("Package",), "importedBy"),
    *_both(CODE_LABELS, "callees", "CALLS", CODE_LABELS, "callers"),
    *_both(CODE_LABELS, "possibleCallees", "MAY_CALL", CODE_LABELS, "possibleCallers"),
    *_both(CODE_LABELS, "references", "REFERENCES", CODE_LABELS, "referencedBy"),
    *_both(_SYMBOL, "bases", "INHERITS", _SYMBOL, "subtypes"),
    *_both(_SYMBOL, "interfaces", "IMPLEMENTS", _SYMBOL, "implementations"),
    *_both(_SYMBOL, "overrides", "OVERRIDES", _SYMBOL, "overriddenBy"),
    *_both(_SYMBOL, "routes", "HANDLES", ("Route",), "handlers"),
    *_both(("Requirement",), "components", "IMPLEMENTED_BY", _COMPONENT, "requirements"),
    *_both(("Requirement",), "acceptances", "ACCEPTED_BY", ("Acceptance",), "requirements"),
    *_both(("Acceptance",), "tests", "VERIFIED_BY", CODE_LABELS, "verifies"),
    *_both(_COMPONENT, "files", "MAPS_TO", _FILE, None),
    *_both(_COMPONENT, "dependencies", "DEPENDS_ON", _COMPONENT, "dependents"),
    *_both(DESIGN_LABELS, "constraints", "CONSTRAINED_BY", ("Constraint",), "constrains"),
    *_both(("Decision",), "affects", "AFFECTS", DESIGN_LABELS, "decisions"),
    *_both(("Acceptance",), "checks", "CHECKED_BY", ("Check",), "acceptances"),
    *_both(("Evidence",), "subjects", "ABOUT", _ANY, "evidence"),
    *_both(("Problem",), "foundIn", "FOUND_IN", ("Repository", *CODE_LABELS), "problems"),
    *_both(("Document",), "mentions", "MENTIONS", _ANY, "documents"),
    *_both(("Fact",), "mentions", "MENTIONS", _ANY, "facts"),
]
