"""What extraction says about a file, in terms that all languages share.

Facts are plain tuples, lists and dicts, because millions are made, compared and marshalled.

An *expression* is `(operator, ...)`, or None where nothing is known. Local variables are already
replaced by what they hold, and no expression has a position, so moving code changes none of them.

A file's *interface* is all that other files can see of it: a dict under the keys below. Resolving
records each key that it reads, so an edit matters only to the files that read a key that changed.
"""

import marshal
from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple, TypeVar

Expr = tuple[Any, ...] | None
Interface = dict[str, Any]
T = TypeVar("T")

# Definitions in this file. A key is a symbol's key, or a made-up one for something anonymous.
CLASS = 1  # key: the class itself, not an instance
FUNCTION = 2  # key
VARIABLE = 3  # key
PROPERTY = 4  # key: a function that is called by reading it
TYPE = 5  # key: an interface or alias, which is no value
CLOSURE = 6  # key: an anonymous function
RECORD = 7  # key: an anonymous thing with members
# Names from elsewhere.
GLOBAL = 8  # name: not bound in this file
MODULE = 9  # specifier, as written
HOOK = 10  # a key of the language's `Rules.hooks`, and the arguments for that function
# Operations.
MEMBER = 11  # object, name
CALL = 12  # callee, positional arguments
ITEM = 13  # iterable: what a loop over it yields
INDEX = 14  # container, position or None
UNWRAP = 15  # expression, box kind: the content of such a box, or else the expression
PARAMETER = 16  # callable, position, earlier arguments: what it expects there
UNION = 17  # any of these
FIRST = 18  # the first of these that is known
NARROWED = 19  # assigned value, declared type
SUPER = 20  # class key, or an expression for the class
# Types. A type stands for its instances.
INSTANCE = 21  # class, type arguments
META = 22  # instance: its class
VAR = 23  # name, bound: a type variable
BOX = 24  # kind, type arguments: a built-in container or, with no kind, any built-in value
LAMBDA = 25  # parameter types, result type
NATIVE = 26  # the same, for a function that is built in
NOTHING = 27  # a name that is bound, to no one knows what
KNOWN = 28  # value: with which rules pass what they have worked out where an expression is wanted

UNKNOWN: Expr = (NOTHING,)
PLAIN: Expr = (BOX, "", ())
SELF = "Self"  # the type variable for a method's receiver
CALL_MEMBER, INDEX_MEMBER = "()", "[]"  # members that have no name in the source

ANONYMOUS = ">\1"  # ends a made-up key, which is no node
STATIC = "static "  # before the name of a class's member, where its instances have one of that name too

# Interface keys.
STARS = "*"  # expressions for the modules whose names this one takes over
NAMESPACE = "namespace"  # where files share their top-level names: the name that this file declares


def member_key(owner: str, name: str) -> str:
    """An expression. The owner of a top-level name is ""."""
    return f"{owner}\0{name}"


def last_name(key: str) -> str:
    """A symbol's name, from its key."""
    return key.rpartition(".")[2].partition("#")[0]


def shape_key(key: str) -> str:
    """A type's (bases, names of its type parameters)."""
    return "=" + key


def value_key(key: str) -> str:
    """The expression that a variable holds or an alias stands for."""
    return ":" + key


def signatures_key(key: str) -> str:
    """For each overload: (parameter types, how many are required, whether the last repeats, result)."""
    return ">" + key


class Definition(NamedTuple):
    """Owners and parents are 1-based positions in the outline; 0 is the file."""

    key: str
    name: str
    qualified_name: str
    kind: str
    parent: int
    line: int
    start_line: int
    end_line: int
    signature: str
    doc: str | None
    is_public: bool
    signature_hash: str
    body_hash: str


class Outline(NamedTuple):
    definitions: list[tuple[Any, ...]]  # as Definition
    lines: int
    body_hash: str | None  # of what lies outside every definition
    status: str  # parsed, partial or skipped
    problems: list[tuple[int, str, str]]  # line, code, message
    words: str  # `word~count`, with spaces between
    length: int  # in words


Call = tuple[Expr, str, tuple[Expr, ...]]  # callee, its name as written, arguments where overloads need them


class Uses(NamedTuple):
    """Places are flat lists: owner, line, owner, line..."""

    calls: dict[Call, list[int]]
    references: dict[Expr, list[int]]
    heritage: list[tuple[str, int, Expr, int]]  # edge label, owner, base type, line
    imports: list[tuple[str, tuple[str, ...], int, bool]]  # specifier, names taken, line, for types only
    routes: list[tuple[int, Expr]]  # route, handler

    @staticmethod
    def empty() -> "Uses":
        return Uses({}, {}, [], [], [])


_MAX_EXPRESSION_BYTES = 3000
_MAX_UNION = 32


def union(*options: Expr) -> Expr:
    found: list[Expr] = []
    for option in options:
        if option is not None:
            for one in option[1:] if option[0] == UNION else (option,):
                if one not in found:
                    found.append(one)
    if len(found) > 1:
        return (UNION, *found[:_MAX_UNION])
    return found[0] if found else None


def member(owner: Expr, name: str) -> Expr:
    return owner and (MEMBER, owner, name)


def instance(of: Expr, arguments: Iterable[Expr] = ()) -> Expr:
    return of and (INSTANCE, of, tuple(arguments))


def item(iterable: Expr) -> Expr:
    return iterable and (ITEM, iterable)


def index(container: Expr, position: int | None = None) -> Expr:
    return container and (INDEX, container, position)


def unwrap(value: Expr, kind: str) -> Expr:
    return value and (UNWRAP, value, kind)


def hook(*arguments: Any) -> Expr:
    """The arguments must be plain and hashable."""
    return (HOOK, *arguments)


def box(kind: str, *arguments: Expr) -> Expr:
    return (BOX, kind, arguments)


def native(result: Expr, *parameters: Expr) -> Expr:
    return (NATIVE, parameters, result)


def function(result: Expr, *parameters: Expr) -> Expr:
    return (LAMBDA, parameters, result)


def by_name(*rows: tuple[str, T]) -> dict[str, T]:
    """For a table about a library, in which each row has several names with spaces between."""
    return {name: value for names, value in rows for name in names.split()}


def variable(name: str, bound: Expr = None) -> Expr:
    return (VAR, name, bound)


def bounded(expr: Expr) -> Expr:
    """Substituting variables can double an expression at each line, so a large one loses detail."""
    if expr is None or size_of(expr) <= _MAX_EXPRESSION_BYTES:
        return expr
    expr = _without_arguments(expr, 100)
    return expr if size_of(expr) <= _MAX_EXPRESSION_BYTES else None


def size_of(expr: Expr) -> float:
    """In bytes."""
    try:
        return len(marshal.dumps(expr, 2))  # version 2 spells out shared parts
    except ValueError:  # nested too deeply even to measure
        return inf


def _without_arguments(expr: Expr, depth: int) -> Expr:
    if expr is None or not depth:
        return None
    if expr[0] == CALL:
        return (CALL, _without_arguments(expr[1], depth - 1), (None,) * min(len(expr[2]), 30))
    if expr[0] == PARAMETER:
        return (PARAMETER, _without_arguments(expr[1], depth - 1), expr[2], ())
    if expr[0] in (MEMBER, ITEM, INDEX, UNWRAP):
        return (expr[0], _without_arguments(expr[1], depth - 1), *expr[2:])
    if expr[0] == UNION:
        return union(*(_without_arguments(option, depth - 1) for option in expr[1:]))
    return expr
