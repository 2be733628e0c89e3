"""Relay's connections, and the levels that make a step one read however many nodes take it."""

import base64
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec

from kg.answers.walk import Reached
from kg.model.errors import BadInput
from kg.model.graph import Edge, Node
from kg.store.reader import GraphReader

T = TypeVar("T")
DEFAULT_PAGE, MAX_PAGE = 50, 1000


class Level:
    """All the nodes at one place in a reply. The first to take a step takes it for all."""

    def __init__(self, reader: GraphReader, nodes: Iterable[Node] = ()) -> None:
        self.reader = reader
        self.nodes = {node.id: node for node in nodes}
        self._steps: dict[Hashable, Any] = {}

    def step(self, key: Hashable, load: Callable[[GraphReader, list[Node]], T]) -> T:
        if key not in self._steps:
            self._steps[key] = load(self.reader, list(self.nodes.values()))
        found: T = self._steps[key]
        return found


class Placed(NamedTuple):
    """What the fields of a node, and of the edge that led to it, are read from."""

    node: Node
    level: Level
    edge: Edge | None = None

    def cursor(self) -> str:
        cursor = Cursor(self.level.reader.revision.id, Reached(self.node, self.edge).order())
        return base64.urlsafe_b64encode(msgspec.json.encode(cursor)).decode()


class Cursor(NamedTuple):
    """It holds a place in the order, and no count: records may add to a revision between two pages."""

    revision: str
    order: tuple[str, int, str, str]


def read_cursor(text: str) -> Cursor:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(text), type=Cursor)
    except ValueError:
        raise BadInput(f"{text[:40]!r} is not a cursor. Give one from `pageInfo`.") from None


class Connection(NamedTuple):
    items: list[Placed]
    total: int
    has_previous: bool
    has_next: bool


EMPTY = Connection([], 0, False, False)


class Slice:
    def __init__(self, arguments: dict[str, Any]) -> None:
        self._first, self._last = arguments.get("first"), arguments.get("last")
        if not all(0 <= count <= MAX_PAGE for count in (self._first or 0, self._last or 0)):
            raise BadInput(f"`first` and `last` must be from 0 to {MAX_PAGE:,}.")
        after, before = arguments.get("after"), arguments.get("before")
        self._after = read_cursor(after).order if after else None
        self._before = read_cursor(before).order if before else None
        if self._first is None and self._last is None:
            self._first, self._last = (None, DEFAULT_PAGE) if before and not after else (DEFAULT_PAGE, None)

    def of(self, ordered: Sequence[Reached], level: Level) -> Connection:
        """The nodes of the page join `level`."""
        start = bisect_right(ordered, self._after, key=Reached.order) if self._after else 0
        end = bisect_left(ordered, self._before, key=Reached.order) if self._before else len(ordered)
        if self._first is not None:
            end = min(end, start + self._first)
        if self._last is not None:
            start = max(start, end - self._last)
        items = [Placed(node, level, edge) for node, edge in ordered[start:end]]
        level.nodes.update((item.node.id, item.node) for item in items)
        return Connection(items, len(ordered), start > 0, end < len(ordered))
