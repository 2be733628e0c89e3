"""Compares the types of arguments and parameters, to tell overloads apart."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, LAMBDA, VAR
from kg.ingest.syntax.resolve.values import FOREIGN, Value, Values, identity

if TYPE_CHECKING:
    from kg.ingest.syntax.resolve.members import Members

# Scores, not exclusions: conversions and library hierarchies are more than we can see.
_EXACT, _SUBTYPE, _OPEN, _PERHAPS, _UNLIKELY = 40, 30, 10, 5, -100


def fit(members: "Members", parameter: Callable[[int], Values], arguments: Sequence[Values]) -> float:
    """Higher for a better fit. An argument of unknown type favours no overload."""
    total = 0
    for position, argument in enumerate(arguments):
        if known := [value for value in argument if value != (FOREIGN,)]:
            declared = parameter(position)
            total += max((_fit(members, value, each) for value in known for each in declared), default=_OPEN)
    return total


def _fit(members: "Members", argument: Value, parameter: Value) -> int:
    if parameter[0] == VAR:
        return max((_fit(members, argument, bound) - 1 for bound in parameter[2]), default=_OPEN)
    if argument[0] in (FUNCTION, CLOSURE, LAMBDA):  # it may stand for an interface with one method
        return _EXACT if parameter[0] == LAMBDA else _UNLIKELY if parameter[0] == BOX else _PERHAPS
    lineage = members.lineage(argument)
    for distance, ancestor in enumerate(lineage):
        if identity(ancestor) == identity(parameter) != (FOREIGN,):
            return max(_SUBTYPE - distance, _OPEN + 1) if distance else _EXACT
    outside = (BOX, FOREIGN)
    if not lineage or parameter == (FOREIGN,):
        return _OPEN
    return _PERHAPS if parameter[0] in outside and any(each[0] in outside for each in lineage) else _UNLIKELY


def same_types(ours: Sequence[Values], theirs: Sequence[Values]) -> bool:
    """A type variable, or a type that is not known, matches any."""
    return len(ours) == len(theirs) and all(
        not a or not b or VAR in (a[0][0], b[0][0]) or identity(a[0]) == identity(b[0])
        for a, b in zip(ours, theirs, strict=True)
    )
