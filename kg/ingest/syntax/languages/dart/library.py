"""The parts of Dart's core libraries that types flow through."""

from kg.ingest.syntax.facts import Expr, box, by_name, function, native, variable
from kg.ingest.syntax.resolve.rules import FIRST_ARGUMENT, SECOND_ARGUMENT

PLAIN_TYPES = ("String", "int", "double", "num", "bool")
GENERICS = {
    **{name: name for name in PLAIN_TYPES},
    **dict.fromkeys(
        "List Iterable Set Queue ListQueue HashSet LinkedHashSet ListBase IterableBase".split(), "list"
    ),
    **dict.fromkeys("Map HashMap LinkedHashMap SplayTreeMap MapBase".split(), "dict"),
    **dict.fromkeys(("Future", "FutureOr"), "future"),
    **{name: name for name in ("Stream", "Iterator", "MapEntry", "Completer", "State", "ValueNotifier")},
    **dict.fromkeys(("dynamic", "Object", "Function"), "unknown"),
}
# A library's functions that give back their one type argument.
LOOKUPS = frozenset(("read", "watch", "of", "get", "find"))

_ITEM, _VALUE, _RESULT = FIRST_ARGUMENT, SECOND_ARGUMENT, variable("<result>")
_ITEMS, _EACH = box("list", _ITEM), function(None, _ITEM, _ITEM)
_MAPPER = function(_RESULT, _ITEM)
_ROWS: dict[str, dict[str, Expr]] = {
    "list": {
        "first last single firstOrNull lastOrNull singleOrNull": _ITEM,
        "reversed nonNulls": _ITEMS,
        "iterator": box("Iterator", _ITEM),
        "firstWhere lastWhere singleWhere reduce elementAt removeAt removeLast removeFirst": native(
            _ITEM, _EACH
        ),
        "where toList toSet skip take skipWhile takeWhile sublist followedBy": native(_ITEMS, _EACH),
        "forEach any every sort indexWhere removeWhere retainWhere": native(None, _EACH),
        "map": native(box("list", _RESULT), _MAPPER),
        "expand": native(box("list", _RESULT), function(box("list", _RESULT), _ITEM)),
        "fold": native(_RESULT, _RESULT, function(None, _RESULT, _ITEM)),
    },
    "dict": {
        "keys": _ITEMS,
        "values": box("list", _VALUE),
        "entries": box("list", box("MapEntry", _ITEM, _VALUE)),
        "remove putIfAbsent update": native(_VALUE),
        "forEach removeWhere map": native(None, function(None, _ITEM, _VALUE)),
    },
    "future": {
        "then": native(box("future", _RESULT), _MAPPER),
        "catchError whenComplete timeout": native(box("future", _ITEM)),
    },
    "Stream": {
        "listen forEach": native(None, _EACH),
        "where": native(box("Stream", _ITEM), _EACH),
        "map": native(box("Stream", _RESULT), _MAPPER),
        "first last single": box("future", _ITEM),
    },
    "String": {"trim substring toLowerCase toUpperCase replaceAll": native(box("String"))},
    "Iterator": {"current": _ITEM},
    "MapEntry": {"key": _ITEM, "value": _VALUE},
    "Completer": {"future": box("future", _ITEM)},
    "State": {"widget": _ITEM},
    "ValueNotifier": {"value": _ITEM},
    "function": {"call": _ITEM},
}
MEMBERS = {kind: by_name(*rows.items()) for kind, rows in _ROWS.items()}
COMMON_METHODS = frozenset(name for members in MEMBERS.values() for name in members) | frozenset(
    "add addAll clear close cancel contains containsKey dispose insert join toString write".split()
)
