"""Chooses among the functions that a call may mean, and fills in their type variables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kg.ingest.syntax.facts import BOX
from kg.ingest.syntax.languages.java.descriptions import Function
from kg.ingest.syntax.languages.java.relations import Types, kind_of
from kg.ingest.syntax.languages.java.terms import ARRAY, SPREAD
from kg.ingest.syntax.resolve.overloads import TRAILING, places
from kg.ingest.syntax.resolve.values import FOREIGN, Values

_DEFAULT, _VARARGS = 0.01, 1000  # what counts against leaving out an argument, and against spreading them


class Level(NamedTuple):
    """Functions that compete as equals. A call takes the first level in which one fits."""

    functions: Sequence[Function]
    receiver: Values = ()  # for those that are extensions
    # Whether it holds all that the call can mean, so that one with the right number of parameters will do.
    complete: bool = False


class Match(NamedTuple):
    function: Function
    receiver: Values
    parameters: tuple[Values, ...]  # one for each argument


def choose(types: Types, level: Level, arguments: Sequence[Values], labels: Sequence[str]) -> list[Match]:
    """Several where the types that are known do not decide."""
    scored: list[tuple[int, float, Match]] = []
    counted = []
    for function in level.functions:
        wanted = _wanted(function, arguments, labels)
        if wanted is None:
            continue
        parameters, penalty = wanted
        match = Match(function, level.receiver, parameters)
        if level.complete and len(level.functions) == 1:
            return [match]
        costs = list(map(types.cost, arguments, parameters))
        if function.receiver is not None:
            costs.append(types.cost(level.receiver, function.receiver))
        counted.append(match)
        if None not in costs:
            scored.append((sum(filter(None, costs)), penalty, match))
    if not scored:
        return counted if level.complete else []
    if len(scored) == 1:
        return [scored[0][2]]
    cost, penalty, first = min(scored, key=lambda each: each[0] + each[1])
    # Defaults and varargs only break a tie between functions that are known to fit.
    doubtful = [at for at, argument in enumerate(arguments) if not argument or argument[0][0] == FOREIGN]
    best = [
        match
        for its_cost, its_penalty, match in scored
        if its_cost == cost
        and (its_penalty == penalty or any(match.parameters[at] != first.parameters[at] for at in doubtful))
    ]
    if len(best) > 1 and all(arguments):
        return [one for one in best if all(_as_specific(types, one, other) for other in best)][:1] or best
    return best


def inferred(
    types: Types, match: Match, arguments: Iterable[Values], explicit: Sequence[Values]
) -> dict[str, Values]:
    """What the function's type variables stand for in this call."""
    variables = match.function.traits.variables
    given: dict[str, Values] = dict.fromkeys(variables, ())
    if len(explicit) < len(variables):
        types.infer(match.function.receiver or (), match.receiver, given)
        for parameter, argument in zip(match.parameters, arguments, strict=True):
            types.infer(parameter, argument, given)
    return given | dict(zip(variables, explicit, strict=False))


def _wanted(
    function: Function, arguments: Sequence[Values], labels: Sequence[str]
) -> tuple[tuple[Values, ...], float] | None:
    """The type that is wanted of each argument, and what counts against calling the function so."""
    traits, count, size = function.traits, len(arguments), len(function.parameters)
    vararg, defaults = traits.vararg, (size - count) * _DEFAULT
    if vararg < 0 and not labels:
        takes = count == size or (traits.required or (-1,))[-1] < count < size
        return (function.parameters[:count], defaults) if takes else None
    named = [label.lstrip(SPREAD) for label in labels] or [""] * count
    positions = places(named, size, traits.names, traits.required, vararg)
    if positions is None:
        return None
    parameters = [function.parameters[at] for at in positions]
    if vararg < 0:
        return tuple(parameters), defaults
    penalty = _VARARGS
    for index, at in enumerate(positions):
        if at == vararg and parameters[index]:
            whole = count == size and _holds(arguments[index], parameters[index])
            if whole or (labels and labels[index] not in ("", TRAILING)):
                parameters[index], penalty = ((BOX, ARRAY, (parameters[index],)),), 0
    return tuple(parameters), penalty


def _holds(argument: Values, element: Values) -> bool:
    """Whether the argument is an array of the elements, and not one of them."""
    if not argument or kind_of(argument[0]) != ARRAY or not argument[0][2]:
        return False
    inner = "".join(map(kind_of, argument[0][2][0][:1]))
    wanted = kind_of(element[0])
    return inner == wanted or not (wanted == ARRAY or inner.islower())


def _as_specific(types: Types, one: Match, other: Match) -> bool:
    ours, theirs = (one.function.receiver, *one.parameters), (other.function.receiver, *other.parameters)
    if one is not other and ours == theirs:  # twins, from modules that are equally near
        return False
    return all(
        a == b or (a and b and types.is_subtype(a[0], b[0])) for a, b in zip(ours, theirs, strict=True)
    )
