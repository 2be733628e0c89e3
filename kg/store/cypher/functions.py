"""The functions of Neo4j that kglite has. Its own, some of which call an embedding model, are left out."""

from collections.abc import Sequence

from kg.model.errors import BadInput, Refused
from kg.store.cypher.tokens import Token, at

_AGGREGATES = ("avg", "collect", "count", "max", "min", "percentileCont", "percentileDisc", "stDev", "sum")
_TEMPORAL = ("date", "datetime", "localdatetime", "localtime", "time")
FUNCTIONS = (
    *_AGGREGATES,
    *("all", "any", "exists", "none", "single", "reduce", "coalesce", "randomUUID", "valueType"),
    *("elementId", "endNode", "id", "keys", "labels", "length", "nodes", "properties", "relationships"),
    *("startNode", "type", "head", "last", "range", "reverse", "size", "tail"),
    *("btrim", "left", "ltrim", "replace", "right", "rtrim", "split", "substring", "toLower", "toUpper"),
    *("trim", "toBoolean", "toFloat", "toInteger", "toString"),
    *("abs", "ceil", "exp", "floor", "log", "log10", "pi", "rand", "round", "sign", "sqrt"),
    *("acos", "asin", "atan", "atan2", "cos", "cot", "degrees", "haversin", "radians", "sin", "tan"),
    *_TEMPORAL,
    *(f"{name}.truncate" for name in _TEMPORAL),
    *("duration", "duration.between", "duration.inDays", "duration.inMonths", "duration.inSeconds"),
)
_KGLITE_NAMES = {name.lower(): name.lower() for name in FUNCTIONS} | {
    "percentilecont": "percentile_cont",
    "percentiledisc": "percentile_disc",
}


def is_aggregate(tokens: Sequence[Token], index: int) -> bool:
    return at(tokens, index + 1).kind == "(" and at(tokens, index).word in map(str.upper, _AGGREGATES)


def kglite_function(name: str) -> str:
    """kglite itself finds a function unknown only once a row reaches it."""
    if name.lower() in ("shortestpath", "allshortestpaths"):
        raise Refused(f"{name}() is supported only as MATCH p = {name}(...).")
    if name.lower() not in _KGLITE_NAMES:
        raise BadInput(f"The function {name}() is unknown or not supported.")
    return _KGLITE_NAMES[name.lower()]
