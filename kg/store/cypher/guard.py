"""What a user's Cypher may do on any back end: one statement that reads the graph, within the limits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from kg.model.errors import BadInput, Refused
from kg.store.cypher import limits
from kg.store.cypher.tokens import Token, at, dotted_name, tokenize, walk

_READS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL"}
_WRITES = {"CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "DETACH", "NODETACH", "FOREACH", "DROP"}
_COMMANDS = {
    *("ALTER", "CYPHER", "DEALLOCATE", "DENY", "DRYRUN", "ENABLE", "EXPLAIN", "GRANT", "PROFILE"),
    *("REALLOCATE", "RENAME", "REVOKE", "SHOW", "START", "STOP", "TERMINATE", "USING"),
}
# Any other namespace holds plug-ins, which can do anything.
_NAMESPACES = {"date", "datetime", "duration", "localdatetime", "localtime", "point", "time"}


def check_query(query: str, parameters: Mapping[str, Any]) -> list[Token]:
    """The tokens of a query that may run. Raises `Refused` or `BadInput` for any other."""
    if len(query) > limits.QUERY_CHARACTERS:
        raise Refused(
            f"The query is longer than {limits.QUERY_CHARACTERS:,} characters. Pass data as parameters."
        )
    tokens = tokenize(query.removeprefix("\ufeff"))  # as `"$(cat query.cypher)"` may give it
    if at(tokens, len(tokens) - 1).text == ";":
        tokens.pop()
    if not tokens:
        raise BadInput("The query is empty.")
    if tokens[0].word in _COMMANDS:
        raise Refused(f"{tokens[0].word} is not allowed: a query may only read the graph.")
    for kind, group, index in walk(tokens):
        if kind == "{":  # clauses stand only in a query or a subquery
            _check_clause(group, index)
        _check_function(group, index)
    if any(token.text == ";" for token in tokens):
        raise BadInput("Give one statement at a time.")
    if tokens[0].word not in _READS:
        raise BadInput("Cypher syntax error: a query starts with MATCH, WITH, UNWIND, RETURN or CALL { }.")
    _check_parameters(tokens, parameters)
    return tokens


def _check_clause(tokens: Sequence[Token], index: int) -> None:
    word, after = tokens[index].word, at(tokens, index + 1)
    # A word passes as a name only where no clause could be. Following AS is no proof: `as` can be a name.
    if at(tokens, index - 1).text == "." or after.text in ("", ",", ".", ":", "=", "<>", "<", ">"):
        return
    if after.word == "ORDER" and at(tokens, index + 2).word == "BY":
        return
    if word in _WRITES:
        raise Refused(f"{word} is not allowed: Cypher is read-only here.")
    if word == "LOAD" and after.word == "CSV":
        raise Refused("LOAD CSV is not allowed: a query reads no file.")
    if word == "USE":
        raise Refused("USE is not allowed: a query reads one graph.")
    if word == "TRANSACTIONS" and at(tokens, index - 1).word in ("IN", "CONCURRENT"):
        raise Refused("IN TRANSACTIONS is not allowed: Cypher is read-only here.")
    if word == "CALL" and at(tokens, index + (2 if after.kind == "(" else 1)).kind != "{":
        raise Refused("Procedures are not allowed. CALL may only start a subquery: CALL { ... }.")


def _check_function(tokens: Sequence[Token], index: int) -> None:
    if tokens[index].is_name and at(tokens, index + 1).kind == "(":
        name = dotted_name(tokens, index)
        if "." in name and name.rpartition(".")[0].lower() not in _NAMESPACES:
            raise Refused(f"{name}() is not allowed: a query may call only built-in functions.")


def _check_parameters(tokens: Sequence[Token], parameters: Mapping[str, Any]) -> None:
    used = {group[index].name for _, group, index in walk(tokens) if group[index].kind == "parameter"}
    if missing := sorted(used - parameters.keys()):
        raise BadInput(f"No value was given for {', '.join('$' + name for name in missing)}.")
    _check_value("parameters", dict(parameters), 0)
    try:
        size = len(msgspec.json.encode(dict(parameters)))
    except UnicodeError:
        raise BadInput("A parameter is not valid Unicode.") from None
    if size > limits.PARAMETER_BYTES:
        raise Refused(f"The parameters are larger than {limits.PARAMETER_BYTES // limits.MIB} MiB.")


def _check_value(name: str, value: object, depth: int) -> None:
    if depth > limits.NESTING:
        raise Refused(f"The parameter {name} nests more than {limits.NESTING} deep.")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        for key, item in value.items():
            _check_value(name if depth else f"${key}", item, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            _check_value(name, item, depth + 1)
    elif isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise BadInput(f"The parameter {name} does not fit a 64-bit integer.")
    elif not (value is None or isinstance(value, str) or (isinstance(value, float) and math.isfinite(value))):
        raise BadInput(f"The parameter {name} is not a JSON value.")
