"""Where a view finds nodes and edges: in a whole copy, or by asking for those that a query comes to."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal

from msgspec import Struct

from kg.model.graph import Edge, Node
from kg.store.reader import Direction
from kg.store.snapshot import Snapshot

Lookup = Literal["id", "name", "label", "in", "out", "whole"]


class Wanted(Struct, tag=True, frozen=True):
    by: Lookup
    key: str = ""


class Piece(Struct):
    """The nodes that were wanted, or the edges and their far ends. It may be all there are instead."""

    snapshot: Snapshot
    is_whole: bool


class Graph:
    """Nodes and edges come in a snapshot's order."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.head = snapshot  # names the revision
        self._whole: Snapshot | None = snapshot
        self.nodes = {node.id: node for node in snapshot.nodes}  # at least those that were given out

    def whole(self) -> Snapshot:
        assert self._whole
        return self._whole

    def having(self, by: Lookup, value: str) -> Sequence[Node] | None:
        """Those with this value, and perhaps others. None if that takes a look at each."""
        if by == "id":
            return [self.nodes[value]] if value in self.nodes else []
        return None

    def edges(self, id: str, direction: Direction) -> Sequence[Edge]:
        return (self._incoming if direction == "in" else self._outgoing).get(id, ())

    @cached_property
    def _outgoing(self) -> dict[str, list[Edge]]:
        return self._edges_by(lambda edge: edge.source)

    @cached_property
    def _incoming(self) -> dict[str, list[Edge]]:
        return self._edges_by(lambda edge: edge.target)

    def _edges_by(self, end: Callable[[Edge], str]) -> dict[str, list[Edge]]:
        found = defaultdict(list)
        for edge in self.whole().edges:
            found[end(edge)].append(edge)
        return found


class FetchedGraph(Graph):
    def __init__(self, fetch: Callable[[Wanted], Piece]) -> None:
        first = fetch(Wanted("id"))
        super().__init__(first.snapshot)
        self._fetch, self._whole = fetch, first.snapshot if first.is_whole else None
        self._pieces: dict[Wanted, Snapshot] = {}

    def whole(self) -> Snapshot:
        self._piece(Wanted("whole"))
        return super().whole()

    def having(self, by: Lookup, value: str) -> Sequence[Node] | None:
        piece = self._piece(Wanted(by, value))
        return piece.nodes if piece else super().having(by, value)

    def edges(self, id: str, direction: Direction) -> Sequence[Edge]:
        piece = None if self._whole else self._piece(Wanted(direction, id))
        return piece.edges if piece else super().edges(id, direction)

    def _piece(self, wanted: Wanted) -> Snapshot | None:
        """None once the whole is here."""
        if not self._whole and wanted not in self._pieces:
            piece = self._fetch(wanted)
            self.nodes.update((node.id, node) for node in piece.snapshot.nodes)
            self._pieces[wanted] = piece.snapshot
            self._whole = piece.snapshot if piece.is_whole else None
        return None if self._whole else self._pieces[wanted]
