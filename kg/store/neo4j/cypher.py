"""Runs a user's Cypher on Neo4j: checked by the guard, in a read transaction, and within the limits."""

import math
import time
from typing import Any

import msgspec
import neo4j
from neo4j import exceptions, graph

from kg.model.errors import BadInput, Refused
from kg.store.cypher import Rows, limits
from kg.store.cypher.guard import check_query
from kg.store.cypher.messages import timeout_message
from kg.store.cypher.tokens import source
from kg.store.cypher.unknown_names import unknown_names
from kg.store.neo4j.catalog import Push, decode
from kg.store.neo4j.scoping import SCOPE, scoped
from kg.store.neo4j.server import Server, Transaction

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
    tokens = check_query(query, parameters)
    # What runs is what the guard read: its tokens, without comments, and with no escape left to decode.
    text = source(scoped(tokens) if shown else tokens).replace("\\u", "\\u005Cu")
    name = shown and shown[0]

    @neo4j.unit_of_work(timeout=max(timeout, 0.001))
    def work(transaction: Transaction) -> Rows:
        try:
            return _Values(name).rows(transaction, transaction.run(text, {**parameters, SCOPE: name}), rows)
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


class _Values:
    """Neo4j's values as JSON."""

    def __init__(self, scope: str | None) -> None:
        self._scope = scope
        self._relationships: list[dict[str, Any]] = []  # whose ends are element ids so far

    def rows(self, transaction: Transaction, result: neo4j.Result, most: int) -> Rows:
        found, room = Rows(list(result.keys()), [], False), limits.RESULT_BYTES
        for record in result:
            row = [self._json(value, 0) for value in record.values()]
            room -= len(msgspec.json.encode(row))
            if len(found.rows) == most or (room < 0 and found.rows):
                found.truncated = True
                break
            found.rows.append(row)
        result.consume()  # the server drops the rest
        self._name_ends(transaction)
        return found

    def _name_ends(self, transaction: Transaction) -> None:
        """A relationship comes without its nodes."""
        if ends := list({each[end] for each in self._relationships for end in ("source", "target")}):
            query = "MATCH (n) WHERE elementId(n) IN $ends RETURN collect([elementId(n), n.id])"
            ids = dict(transaction.run(query, ends=ends).value()[0])
            for each in self._relationships:
                each.update(source=ids.get(each["source"]), target=ids.get(each["target"]))

    def _json(self, value: Any, depth: int) -> Any:
        if depth > limits.NESTING:
            raise Refused(f"The result nests more than {limits.NESTING} deep.")
        if isinstance(value, graph.Node):
            properties = self._json(dict(value), depth - 1)
            return {
                "id": properties.pop("id", None),
                "label": min(value.labels, default=None),
                "properties": properties,
            }
        if isinstance(value, graph.Relationship):
            source, target = (node.element_id if node is not None else None for node in value.nodes)
            self._relationships.append(
                {"label": value.type, "source": source, "target": target, "properties": dict(value)}
            )
            return self._relationships[-1]
        if isinstance(value, graph.Path):
            value = {"nodes": list(value.nodes), "relationships": list(value.relationships)}
        if isinstance(value, neo4j.time.Duration):
            return {"months": value.months, "days": value.days, "seconds": value.seconds}
        if isinstance(value, list | tuple):
            return [self._json(item, depth + 1) for item in value]
        if isinstance(value, dict):
            # A node's properties are then as the embedded engine has them.
            is_of_node = self._scope and "id" in value and value.get("repository") == self._scope
            shown = (key for key in value if key != "repository" or not is_of_node)
            return {key: self._json(value[key], depth + 1) for key in shown}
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
