"""kglite's result values as JSON, with our ids and without its own fields."""

import datetime
import math
from functools import cached_property
from typing import Any

import kglite

from kg.model.errors import Refused
from kg.store.cypher import limits

_NODE = {"id", "labels", "properties"}
_EDGE = {"id", "start", "end", "type", "properties"}


class Converter:
    """A path needs no conversion: it is a map of `nodes` and `relationships`."""

    def __init__(self, graph: kglite.KnowledgeGraph) -> None:
        self._graph = graph

    def to_json(self, value: Any, depth: int = 0) -> Any:
        if depth > limits.NESTING:
            raise Refused(f"The result nests more than {limits.NESTING} deep.")
        if isinstance(value, list):
            return [self.to_json(item, depth + 1) for item in value]
        if isinstance(value, dict):
            element = self._node(value) or self._edge(value)
            return element or {key: self.to_json(item, depth + 1) for key, item in value.items()}
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if isinstance(value, datetime.date | datetime.time):
            return value.isoformat()
        return value

    def _node(self, value: dict[str, Any]) -> dict[str, Any] | None:
        # kglite gives a node as a plain map, and a query can build one with the same keys.
        match value:
            case {"id": int(), "labels": [label], "properties": {"id": id, "type": _, **stored}} if (
                value.keys() == _NODE
            ):
                if stored.get("title") == id:
                    del stored["title"]
                return {"id": id, "label": label, "properties": stored}
        return None

    def _edge(self, value: dict[str, Any]) -> dict[str, Any] | None:
        match value:
            case {"start": int(start), "end": int(end), "type": label, "properties": dict(stored)} if (
                value.keys() == _EDGE and start in self._ids and end in self._ids and "provider" in stored
            ):
                source, target = self._ids[start], self._ids[end]
                return {"label": label, "source": source, "target": target, "properties": stored}
        return None

    @cached_property
    def _ids(self) -> dict[int, str]:
        result: Any = self._graph.cypher("MATCH (n) RETURN toInteger(elementId(n)) AS index, n.id AS id")
        return dict(zip(result.column("index"), result.column("id"), strict=True))
