"""JavaScript's built-ins, and how types flow through them."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import PLAIN, Expr, box, by_name, native
from kg.ingest.syntax.resolve.rules import ANY, FIRST_ARGUMENT, SECOND_ARGUMENT

_GLOBALS = """
    Array ArrayBuffer ArrayLike AsyncIterable AsyncGenerator Awaited BigInt Boolean Buffer Date Error
    Function Generator InstanceType Intl Iterable IterableIterator JSON Map Math NonNullable Number
    Object Omit Partial Pick Promise PromiseLike Proxy RangeError Readonly ReadonlyArray ReadonlyMap
    ReadonlySet Record Reflect RegExp Required ReturnType Set String Symbol SyntaxError TypeError URL
    URLSearchParams Uint8Array WeakMap WeakSet clearInterval clearTimeout console decodeURIComponent
    document encodeURIComponent fetch isFinite isNaN parseFloat parseInt process queueMicrotask
    setInterval setTimeout structuredClone
"""
_METHODS = """
    add apply bind call catch charAt clear delete endsWith exec finally has hasOwnProperty includes
    indexOf join log match next on replace set split startsWith test then toLowerCase toString
    toUpperCase trim unshift
"""


def _callback(result: Expr = None, *parameters: Expr) -> Expr:
    return (facts.LAMBDA, parameters or (FIRST_ARGUMENT,), result)


_SAME_LIST, _ANY_LIST = box("list", FIRST_ARGUMENT), box("list", ANY)
_LIST = by_name(
    ("pop shift at", native(FIRST_ARGUMENT)),
    ("find findLast", native(FIRST_ARGUMENT, _callback())),
    ("forEach some every findIndex", native(None, _callback())),
    ("slice splice concat reverse values toReversed", native(_SAME_LIST)),
    ("sort toSorted", native(_SAME_LIST, _callback(None, FIRST_ARGUMENT, FIRST_ARGUMENT))),
    ("filter", native(_SAME_LIST, _callback())),
    ("map", native(_ANY_LIST, _callback(ANY))),
    ("flatMap", native(_ANY_LIST, _callback(_ANY_LIST))),
    ("reduce", native(None, _callback(None, None, FIRST_ARGUMENT))),
    ("entries", native(box("list", box("tuple", PLAIN, FIRST_ARGUMENT)))),
    ("push", native(PLAIN, FIRST_ARGUMENT)),
)
_ENTRIES = box("list", box("tuple", FIRST_ARGUMENT, SECOND_ARGUMENT))

BUILTINS = frozenset(_GLOBALS.split())
NATIVES = by_name(
    ("Object.freeze Object.assign Object.create structuredClone", native(ANY, ANY)),
    ("Array.from Set", native(_ANY_LIST, _ANY_LIST)),
    ("Map", native(box("map", None, None))),
    ("Object.keys", native(box("list", PLAIN))),
    ("Object.values", native(_ANY_LIST, box("dict", None, ANY))),
    ("Object.entries", native(box("list", box("tuple", PLAIN, ANY)), box("dict", None, ANY))),
    ("Promise.resolve", native(box("promise", ANY), ANY)),
)
GENERICS = by_name(
    ("Array ReadonlyArray ArrayLike Set ReadonlySet Iterable", "list"),
    ("IterableIterator Generator AsyncIterable AsyncGenerator", "list"),
    ("Map ReadonlyMap WeakMap", "map"),
    ("Promise PromiseLike", "promise"),
    ("Partial Readonly Required NonNullable Omit Pick Awaited", "first"),
    ("ReturnType InstanceType", "result"),
    ("Record", "dict"),
)
BOX_MEMBERS = {
    "list": _LIST,
    "map": {
        "get": native(SECOND_ARGUMENT),
        "forEach": native(None, _callback(None, SECOND_ARGUMENT, FIRST_ARGUMENT)),
        "keys": native(_SAME_LIST),
        "values": native(box("list", SECOND_ARGUMENT)),
        "entries": native(_ENTRIES),
    },
    "dict": {"*": SECOND_ARGUMENT},
    "promise": {"then": native(box("promise", ANY), _callback(ANY))},
    "function": {"call": FIRST_ARGUMENT, "apply": FIRST_ARGUMENT, "bind": native(FIRST_ARGUMENT)},
}
COMMON_METHODS = frozenset([*_LIST, *BOX_MEMBERS["map"], *_METHODS.split()])
