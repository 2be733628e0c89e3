"""What an expression can turn out to be, and how type variables in it are filled in.

A value is a tuple, as an expression is, and reuses its operators. `Values` is a union; the empty
one is "not known". Type arguments are each a `Values`.

    (INSTANCE, path, key, arguments)     (RECORD, path, key, bindings)
    (META, value)                        (VAR, name, bound)
    (FUNCTION, path, key, bindings)      (CLOSURE, path, key, bindings)
    (LAMBDA, parameters, result)         (NATIVE, parameters, result)
    (BOX, kind, arguments)               (SUPER, path, key)
    (MODULE, path, language)             (PACKAGE, namespace, language)
    (EXTERNAL, dotted name)              (FOREIGN,) or (FOREIGN, name of its type)

Three more only name a symbol, and stand for other values or for none:

    (VARIABLE, path, key)                (PROPERTY, path, key, bindings)         (TYPE, path, key)
"""

from collections.abc import Iterable
from typing import Any

from kg.ingest.syntax.facts import (
    BOX,
    CLOSURE,
    FUNCTION,
    INSTANCE,
    LAMBDA,
    META,
    NATIVE,
    PROPERTY,
    RECORD,
    SELF,
    VAR,
)

Value = tuple[Any, ...]
Values = tuple[Value, ...]
Bindings = tuple[tuple[str, Values], ...]

PACKAGE = 40  # top-level names that several files share
EXTERNAL = 41  # something that a library or the language defines
FOREIGN = 42  # what such a thing gave us, which may well be one of our own objects

SOMETHING_FOREIGN: Values = ((FOREIGN,),)
MAX_UNION = 32
_MAX_NESTING = 4
_IDENTIFYING = {BOX: 2, FOREIGN: 2, VAR: 2, META: 1, LAMBDA: 1}  # how many items; of other kinds, three
_BOUND = (FUNCTION, CLOSURE, PROPERTY, RECORD)


def merge(values: Iterable[Value]) -> Values:
    found: list[Value] = []
    for value in values:
        if value not in found:
            found.append(value)
            if len(found) == MAX_UNION:
                break
    return tuple(found)


def identity(value: Value) -> Value:
    """A type without its type arguments."""
    return value[: _IDENTIFYING.get(value[0], 3)]


def bounds_of(value: Value) -> Values:
    """What a type variable is known to be. Any other value is itself."""
    return value[2] if value[0] == VAR else (value,)


def instance_of(value: Value) -> Value:
    """A class's instance. Any other value is itself."""
    return value[1] if value[0] == META else value


def external_member(owner: Value, name: str) -> Values:
    return ((EXTERNAL, f"{owner[1]}.{name}"[-200:]),)


def box_bindings(arguments: tuple[Values, ...]) -> dict[str, Values]:
    """A box's type arguments, under the names that FIRST_ARGUMENT and SECOND_ARGUMENT have."""
    return dict(zip("01", (*arguments, (), ()), strict=False))


def substitute_each(types: Iterable[Values], bindings: dict[str, Values]) -> tuple[Values, ...]:
    return tuple([substitute(each, bindings) for each in types] if bindings else types)


def substitute(values: Values, bindings: dict[str, Values], depth: int = _MAX_NESTING) -> Values:
    """Fills in type variables, and cuts types that have grown too deep to matter."""
    if not depth:
        return ()
    found: list[Value] = []
    for value in values:
        kind = value[0]
        if kind == VAR:
            given = bindings.get(value[1])
            if given:
                found += given if depth == _MAX_NESTING else substitute(given, {}, depth)
            else:  # left for later, or known to be unknown
                found += (value,) if given is None else value[2]
        elif kind == META:
            found += [(META, inner) for inner in substitute((value[1],), bindings, depth)]
        elif kind in (INSTANCE, BOX) and value[-1]:
            found.append((*value[:-1], tuple([substitute(each, bindings, depth - 1) for each in value[-1]])))
        elif kind in (LAMBDA, NATIVE):
            parameters = tuple([substitute(each, bindings, depth - 1) for each in value[1]])
            found.append((kind, parameters, substitute(value[2], bindings, depth - 1)))
        elif kind in _BOUND and (value[3] or bindings):
            own = {name: substitute(given, bindings, depth - 1) for name, given in value[3]}
            outer = (
                bindings
                if depth == _MAX_NESTING
                else {name: substitute(given, {}, depth - 1) for name, given in bindings.items()}
            )
            found.append((*value[:3], tuple((outer | own).items())))
        else:
            found.append(value)
    return merge(found) if len(found) > 1 else tuple(found)


def has_variable(values: Values) -> bool:
    """Whether the arguments of a call could tell more about these."""
    for value in values:
        kind = value[0]
        if kind == VAR:
            if value[1] != SELF:
                return True
        elif kind == META:
            if has_variable(value[1:]):
                return True
        elif kind in (INSTANCE, BOX):
            if any(map(has_variable, value[-1])):
                return True
        elif kind in (LAMBDA, NATIVE) and (has_variable(value[2]) or any(map(has_variable, value[1]))):
            return True
    return False
