"""What turns the copy of one revision into that of another, so that an edit does not cost a whole copy."""

from typing import NamedTuple

from kg.model.graph import Edge, Node
from kg.model.vocabulary import STORED_EDGES
from kg.store.reader import GraphReader

_MOST_SHARE = 0.1  # of the edges; replacing more is no quicker than a new copy
_LEAST_ROWS = 1000


class Amendment(NamedTuple):
    """Nodes are replaced whole, with all their edges."""

    gone: list[Node]
    nodes: list[Node]
    edges: list[Edge]
    ends: list[Node]  # of the edges, and perhaps among `nodes`
    cleared: tuple[str, ...] = ()  # labels of which every node is gone


def amendment(before: GraphReader, after: GraphReader) -> Amendment | None:
    """None where too much differs."""
    from kg.store.screening.reader import as_copied

    old, new = before.apart_from(after), after.apart_from(before)
    if len(old.edges) + len(new.edges) > _LEAST_ROWS + _MOST_SHARE * after.totals().edges:
        return None
    ids = {node.id for node in (*old.nodes, *new.nodes)}
    earlier, later = ({repr(edge): edge for edge in each.edges} for each in (old, new))
    ids |= {(earlier.get(key) or later[key]).source for key in earlier.keys() ^ later.keys()}
    nodes = after.nodes(ids)
    around = [
        *after.neighbours(nodes, "out", STORED_EDGES),
        *(each for each in after.neighbours(nodes, "in", STORED_EDGES) if each[1].id not in nodes),
    ]
    return Amendment(
        list(before.nodes(ids).values()),
        list(as_copied(after, nodes.values())),
        [edge for edge, _ in around],
        [node for _, node in around],
    )
