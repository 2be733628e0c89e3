"""Runs a user's Cypher on Neo4j: checked by the guard, in a read transaction, and within the limits."""

import math
import time
from collections.abc import Sequence
from typing import Any

import msgspec
import neo4j
from neo4j import exceptions, graph

from kg.model.errors import BadInput, Refused
from kg.store.cypher import Rows, limits
from kg.store.cypher.clauses import clauses, flatten
from kg.store.cypher.guard import check_bounds, check_query
from kg.store.cypher.messages import timeout_message
from kg.store.cypher.tokens import Token, at, regroup, source, tokenize
from kg.store.cypher.unknown_names import unknown_names
from kg.store.neo4j.catalog import Push, decode
from kg.store.neo4j.server import Server, Transaction

_SCOPE = "kg_repository"
_WAIT_SECONDS = 2.0  # for a push to end


def run_cypher(
    server: Server,
    shown: tuple[str, Push] | None,
    query: str,
    parameters: dict[str, Any],
    timeout: float,
    rows: int,
) -> Rows | None:
    """On a repository and its revision, or else on all. None unless that revision is shown throughout."""
    check_bounds(timeout, rows)
    tokens = check_query(query, parameters)
    # What runs is what the guard read: its tokens, without comments, and with no escape left to decode.
    text = source(_scoped(tokens) if shown else tokens).replace("\\u", "\\u005Cu")
    name = shown and shown[0]

    @neo4j.unit_of_work(timeout=max(timeout, 0.001))
    def work(transaction: Transaction) -> Rows:
        try:
            return _rows(transaction.run(text, {**parameters, _SCOPE: name}), rows, scoped=bool(shown))
        except exceptions.Neo4jError as error:
            raise _explained(error, timeout) from None

    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        before, is_late = _marks(server, name), time.monotonic() > deadline
        is_steady = all(mark for mark, _ in before)
        if shown and (is_late or not before or decode(before[0][1]).identity != shown[1].identity):
            return None
        if is_steady or is_late:
            found = server.reading(work)
            found.warnings = unknown_names(tokens)
            if is_steady and _marks(server, name) == before:
                return found
            if is_late:
                found.warnings.append(
                    "A push was under way, or was cut short. The rows may mix its two revisions."
                )
                return found
        time.sleep(0.05)


def _marks(server: Server, name: str | None) -> list[Any]:
    query = (
        "MATCH (r:KgRepository) WHERE r.owner = coalesce($name, r.owner) AND r.shown IS NOT NULL"
        " RETURN r.steady, r.shown ORDER BY r.owner"
    )
    return list(map(tuple, server.read(query, name=name)))


def _scoped(tokens: Sequence[Token]) -> list[Token]:
    """With every node of every MATCH held to the repository. Other patterns start from one of those."""
    inner = [
        regroup(token, _scoped_group(tokens, n)) if token.inner else token for n, token in enumerate(tokens)
    ]
    found = clauses(inner)
    for clause in found:
        if clause.word == "MATCH":
            clause.tokens = _scoped_pattern(clause.tokens)
    return flatten(found)


def _scoped_group(tokens: Sequence[Token], index: int) -> list[Token]:
    group = _scoped(tokens[index].inner)
    is_bare = tokens[index].kind == "{" and at(tokens, index - 1).word in ("EXISTS", "COUNT")
    if is_bare and (first := clauses(group)[0]).word == "":  # its MATCH is implied
        return _scoped_pattern(first.tokens) + group[len(first.tokens) :]
    return group


def _scoped_pattern(tokens: Sequence[Token]) -> list[Token]:
    def scoped(token: Token) -> Token:
        inner = list(token.inner)
        end = next((n for n, each in enumerate(inner) if each.word == "WHERE"), len(inner))
        head, condition = inner[:end], inner[end:]
        if (
            at(head, 0).kind == "(" or at(head, 1).text == "=" or at(head, 1).kind == "("
        ):  # a path in brackets
            return regroup(token, _scoped_pattern(head) + condition)
        given = source(head.pop().inner) if head and head[-1].kind == "{" else ""
        scope = tokenize(f" {{repository: ${_SCOPE}{', ' * bool(given)}}}")[0]
        entries = Token("{", scope.text[:-1] + given + "}", " ")
        return regroup(token, [*head, entries, *condition])

    return [scoped(token) if token.kind == "(" else token for token in tokens]


def _rows(result: neo4j.Result, most: int, *, scoped: bool) -> Rows:
    found, room = Rows(list(result.keys()), [], False), limits.RESULT_BYTES
    for record in result:
        row = [_to_json(value, scoped, 0) for value in record.values()]
        room -= len(msgspec.json.encode(row))
        if len(found.rows) == most or (room < 0 and found.rows):
            found.truncated = True
            break
        found.rows.append(row)
    return found


def _to_json(value: Any, scoped: bool, depth: int) -> Any:
    if depth > limits.NESTING:
        raise Refused(f"The result nests more than {limits.NESTING} deep.")
    if isinstance(value, graph.Node):
        hidden = ("id", "repository") if scoped else ("id",)
        properties = {key: _to_json(item, scoped, depth) for key, item in value.items() if key not in hidden}
        return {"id": value.get("id"), "label": min(value.labels, default=None), "properties": properties}
    if isinstance(value, graph.Relationship):
        ends = [node and node.get("id") for node in (value.start_node, value.end_node)]
        return {"label": value.type, "source": ends[0], "target": ends[1], "properties": dict(value)}
    if isinstance(value, graph.Path):
        value = {"nodes": list(value.nodes), "relationships": list(value.relationships)}
    if isinstance(value, neo4j.time.Duration):
        return {"months": value.months, "days": value.days, "seconds": value.seconds}
    if isinstance(value, list | tuple):
        return [_to_json(item, scoped, depth + 1) for item in value]
    if isinstance(value, dict):
        return {key: _to_json(item, scoped, depth + 1) for key, item in value.items()}
    if isinstance(value, bytes | bytearray) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value.iso_format() if hasattr(value, "iso_format") else value


def _explained(error: exceptions.Neo4jError, timeout: float) -> Exception:
    if "TransactionTimedOut" in error.code:
        return Refused(timeout_message(timeout))
    if "Memory" in error.code:
        return Refused("The query needs more memory than Neo4j allows.")
    if ".Statement." in error.code:  # the rest of the message quotes the query as it was rewritten
        return BadInput(f"Cypher error: {error.message.partition(' (line ')[0]}")
    return error
