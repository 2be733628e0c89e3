"""Python's built-ins, and the parts of its library that types flow through."""

import builtins

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import PLAIN, box, by_name, native
from kg.ingest.syntax.resolve.rules import ANY, FIRST_ARGUMENT, SECOND_ARGUMENT

_ANY_LIST, _OTHER = box("list", ANY), facts.variable("other")
_ITEM, _SAME_LIST = native(FIRST_ARGUMENT), native(box("list", FIRST_ARGUMENT))
_VALUE = native(SECOND_ARGUMENT)
_SEQUENCES = """
    list List set Set frozenset FrozenSet Sequence MutableSequence Collection Iterable AbstractSet
    MutableSet deque Deque AsyncIterable
"""
_MAPPINGS = """
    dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict ChainMap WeakValueDictionary
    WeakKeyDictionary
"""
_GENERATORS = "Iterator Generator AsyncIterator AsyncGenerator ContextManager AbstractContextManager"

BUILTINS = frozenset(vars(builtins))
NATIVES = by_name(
    ("list set frozenset tuple sorted reversed iter", native(_ANY_LIST, _ANY_LIST)),
    ("next min max", native(ANY, _ANY_LIST)),
    ("copy.copy copy.deepcopy dataclasses.replace functools.partial", native(ANY, ANY)),
    ("str repr int float bool bytes len", native(PLAIN)),
    ("dict collections.defaultdict collections.OrderedDict", native(box("dict", None, None))),
    ("weakref.ref", native((facts.LAMBDA, (), ANY), ANY)),
    ("getattr", native(None)),
    ("filter", native(_ANY_LIST, None, _ANY_LIST)),
    ("enumerate", native(box("list", box("tuple", PLAIN, ANY)), _ANY_LIST)),
    ("zip", native(box("list", box("tuple", ANY, _OTHER)), _ANY_LIST, box("list", _OTHER))),
)
GENERICS = by_name(
    (_SEQUENCES, "list"),
    (_MAPPINGS, "dict"),
    (_GENERATORS, "generator"),
    ("tuple Tuple", "tuple"),
    ("Awaitable Future Task", "promise"),
    ("str bytes int float bool", ""),
    ("ContextVar", "holder"),
    ("Optional Union", "union"),
    ("ClassVar Final Required NotRequired Annotated", "first"),
    ("type Type", "class"),
    ("Any object Generic Protocol ABC", "unknown"),
)
BOX_MEMBERS = {
    "list": {"pop": _ITEM, "popleft": _ITEM, "copy": _SAME_LIST},
    "holder": {"get": _ITEM},
    "generator": {"__enter__": _ITEM, "__aenter__": _ITEM},
    "dict": {
        **dict.fromkeys("get pop setdefault".split(), _VALUE),
        "keys": _SAME_LIST,
        "values": native(box("list", SECOND_ARGUMENT)),
        "items": native(box("list", box("tuple", FIRST_ARGUMENT, SECOND_ARGUMENT))),
        "copy": native(box("dict", FIRST_ARGUMENT, SECOND_ARGUMENT)),
    },
}
COMMON_METHODS = frozenset(
    [name for kind in (str, bytes, list, dict, set) for name in dir(kind)]
    + "read write close seek flush match search group sub readline".split()
)
