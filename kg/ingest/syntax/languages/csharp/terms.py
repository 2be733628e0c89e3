"""What the C# reader tells the rules: interface entries and hooks.

A *context* is a place where names are looked up: a type's key, or a made-up key for a namespace body.
A generic type's name ends in its number of type parameters, as in "List`1".
"""

from typing import NamedTuple

from kg.ingest.syntax.facts import Expr

FILE, ROOT = "{}", "{::}"  # contexts: the file with its usings, and the global namespace without them
CONSTRUCTOR, CONVERSION = "<new>", "<implicit>"  # names of overloads
PROMISED = "<partial>"  # starts the name of a partial method that has no body
INVOKE = "Invoke"  # the member of a delegate that is the function itself
BY_REFERENCE = "&"  # starts the label of a `ref` or `out` argument or parameter

# Hooks, with their arguments.
NAME = "name"  # context, name
TYPE_NAME = "type"  # context, name
ATTRIBUTE = "attribute"  # its name as written, and with `Attribute` after it
NAMESPACE = "namespace"  # full name
WHOLE = "whole"  # key of a part of a partial type
BASE_CLASS = "base"  # class key
NULLABLE = "nullable"  # type
ARITHMETIC = "arithmetic"  # left, right
ITEM = "item"  # sequence
SEQUENCE = "sequence"  # anything that can be looped over: a list of its items
INDEXED = "index"  # call of an indexer
ELEMENT = "element"  # what is deconstructed, position
CALLEE = "callee"  # call
RESULT = "result"  # call
EXPECTED = "expected"  # call, position

# Interface keys.
GLOBAL_USINGS = "<usings>"
NAMESPACES = "<namespaces>"
PROJECT_REFERENCES = "<references>"

# A using is (alias, expression). These two stand where there is no alias.
OPENS_NAMESPACE, OPENS_TYPE = "", "static"
Using = tuple[str, Expr]


class Body(NamedTuple):
    """A type or a namespace, as a context."""

    kind: str  # a symbol's kind
    full_name: str
    outer: str | None
    usings: tuple[Using, ...] = ()
    partial: bool = False
    optional: bool = False  # see `preprocessor`
    positions: tuple[str, ...] = ()  # a record's properties, as it deconstructs


class Method(NamedTuple):
    key: str  # of its signature; a primary constructor has its type's
    labels: tuple[str, ...]  # the names of its parameters
    type_parameters: tuple[str, ...]
    overrides: bool
    optional: bool = False
    hidden: bool = False  # from other files


class Call(NamedTuple):
    form: str  # `member` of a receiver, `name` in a context, `new` of a type, or a `value`
    subject: Expr
    context: str
    name: str
    type_arguments: tuple[Expr, ...] = ()
    labels: tuple[str, ...] = ()
    arguments: tuple[Expr, ...] = ()


def body_key(context: str) -> str:
    return "@" + context


def overloads_key(owner: str, name: str) -> str:
    """Methods. They are not read from the member's entry, which holds only a few."""
    return f"({owner}\0{name}"


def parts_key(full_name: str) -> str:
    """The keys of the parts of a partial type."""
    return "%" + full_name


def extensions_key(name: str) -> str:
    """Pairs of a static class's key and one of its extension methods."""
    return "+" + name


def overrider_key(key: str) -> str:
    """Of a member that may override: its type, its Method, and the interface that it names, if any."""
    return "!" + key


def optional_key(name: str) -> str:
    """The file uses this name in optional code; see `preprocessor`."""
    return "?" + name


def joined(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name
