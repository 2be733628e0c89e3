"""Tells overloads apart.

A language that knows its conversions finds the parameter for each argument with `places`, puts a Cost on
passing it, and keeps the `best` candidates. For the others, `fit` compares types in a way that suits most.
"""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, LAMBDA, VAR
from kg.ingest.syntax.resolve.values import FOREIGN, Value, Values, identity

if TYPE_CHECKING:
    from kg.ingest.syntax.resolve.members import Members

T = TypeVar("T")

# Scores, not exclusions: conversions and library hierarchies are more than we can see.
_SAME, _SUBTYPE, _OPEN, _PERHAPS, _UNLIKELY = 40, 30, 10, 5, -100


class Cost(NamedTuple):
    """The least and the most that a conversion may cost. It is infinite where there is none."""

    least: float
    most: float


def certain(cost: float) -> Cost:
    return Cost(cost, cost)


EXACT, NEVER, UNKNOWN = certain(0), certain(inf), Cost(0, inf)
TRAILING = "{"  # the label of a function that is written after the brackets


class Candidate(NamedTuple, Generic[T]):
    overload: T
    costs: Sequence[Cost]  # of each argument
    wanted: Sequence[object]  # of each argument: where two candidates want the same, neither is better
    rank: tuple[float, ...] = ()  # the lower breaks a tie

    @property
    def may_fit(self) -> bool:
        return NEVER not in self.costs

    @property
    def surely_fits(self) -> bool:
        return all(cost.most < inf for cost in self.costs)

    def beats(self, other: "Candidate[T]") -> bool:
        """It cannot be worse for any argument, and is surely better for one."""
        pairs = zip(self.wanted, other.wanted, self.costs, other.costs, strict=True)
        differing = [(ours, theirs) for a, b, ours, theirs in pairs if a != b]
        if any(ours.most > theirs.least for ours, theirs in differing):
            return False
        return any(ours.most < theirs.least for ours, theirs in differing) or self.rank < other.rank


def best(candidates: Iterable[Candidate[T]]) -> list[T]:
    """Only a sure loser is dropped, so several remain where the types that are known do not decide."""
    viable = [each for each in candidates if each.may_fit]
    if len(viable) > 1:
        viable = [one for one in viable if not any(other.beats(one) for other in viable)]
    return [each.overload for each in viable]


def places(
    labels: Sequence[str], count: int, names: Sequence[str], required: Iterable[int], vararg: int
) -> tuple[int, ...] | None:
    """Which of `count` parameters each argument goes to. None if one is left over, or a required one out.

    An argument without a label has "", and a function without a parameter that repeats has -1 for it.
    """
    found: list[int] = []
    for at, label in enumerate(labels):
        if label == TRAILING:
            at = count - 1
        elif label and names:
            at = names.index(label) if label in names else -1
        elif 0 <= vararg < at:
            at = vararg
        if not 0 <= at < count or (at in found and at != vararg and names):
            return None
        found.append(at)
    return tuple(found) if set(found).issuperset(required) else None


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
        return _SAME if parameter[0] == LAMBDA else _UNLIKELY if parameter[0] == BOX else _PERHAPS
    lineage = members.lineage(argument)
    for distance, ancestor in enumerate(lineage):
        if identity(ancestor) == identity(parameter) != (FOREIGN,):
            return max(_SUBTYPE - distance, _OPEN + 1) if distance else _SAME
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
