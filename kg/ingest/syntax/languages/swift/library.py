"""The parts of Swift's standard library that types flow through."""

from kg.ingest.syntax.facts import Expr, box, by_name, function, native, variable
from kg.ingest.syntax.resolve.rules import FIRST_ARGUMENT, SECOND_ARGUMENT

# An optional stands for what it wraps.
BOXES = {
    **{name: name for name in ("String", "Int", "Double", "Bool")},
    **dict.fromkeys(("Array", "ContiguousArray", "ArraySlice"), "list"),
    **dict.fromkeys(("Set", "AnySequence", "AsyncStream", "AsyncThrowingStream"), "set"),
    "Dictionary": "dict",
}
# The names under which a box may be extended.
EXTENDED = {
    "list": "Array RandomAccessCollection RangeReplaceableCollection MutableCollection Collection Sequence",
    "set": "Set Collection Sequence",
    "dict": "Dictionary Collection Sequence",
    "String": "String StringProtocol",
}

_ITEM, _RESULT = FIRST_ARGUMENT, variable("<result>")
_ITEMS, _EACH = box("list", _ITEM), function(None, _ITEM, _ITEM)
_SEQUENCE = by_name(
    ("first last", _ITEM),
    ("lazy", _ITEMS),
    ("count", box("Int")),
    ("first( last( min( max( removeFirst( removeLast( popLast( remove( randomElement(", native(_ITEM, _EACH)),
    ("filter( sorted( reversed( shuffled( prefix( suffix( drop( dropFirst( dropLast(", native(_ITEMS, _EACH)),
    ("forEach( contains( allSatisfy( firstIndex( lastIndex( removeAll( sort(", native(None, _EACH)),
    ("append( insert(", native(None, _ITEM)),
    ("map( compactMap(", native(box("list", _RESULT), function(_RESULT, _ITEM))),
    ("flatMap(", native(box("list", _RESULT), function(box("list", _RESULT), _ITEM))),
    ("reduce(", native(_RESULT, _RESULT, function(None, _RESULT, _ITEM))),
    ("enumerated(", native(box("list", box("tuple", box("Int"), _ITEM)))),
)
# A method's name ends in `(`.
MEMBERS: dict[str, dict[str, Expr]] = {
    "list": _SEQUENCE,
    "set": _SEQUENCE,
    "dict": {
        "keys": _ITEMS,
        "values": box("list", SECOND_ARGUMENT),
        "removeValue(": native(SECOND_ARGUMENT),
        "forEach(": native(None, function(None, None, SECOND_ARGUMENT)),
    },
}
COMMON_METHODS = frozenset(name[:-1] for name in _SEQUENCE if name[-1] == "(") | {"encode", "decode", "get"}
