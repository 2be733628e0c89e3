"""Groups of components, folders or files that depend on each other."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.design.dependencies import (
    Grouped,
    between_components,
    between_groups,
    established,
    established_pairs,
)
from kg.answers.design.state import design_of
from kg.answers.replies import Answer, Page, Window
from kg.model.digraph import strongly_connected
from kg.model.graph import ref_of
from kg.model.text import counted
from kg.store.reader import GraphReader

_MAX_MEMBERS = 30
_GROUPS: dict[str, Callable[[str], str]] = {
    "file": str,
    "folder": lambda path: path.rpartition("/")[0] or ".",
}


class Knot(NamedTuple):
    """Each member reaches every other."""

    members: list[str]
    example: list[str]  # a shortest cycle through the first member, which it starts and ends with


class Cycle(Struct):
    size: int
    members: list[str]  # the first 30
    example: list[str]


class Cycles(Answer):
    level: str
    cycles: Page[Cycle]

    def lines(self) -> Iterator[str]:
        if not self.cycles.total:
            yield f"No cycles between {self.level}s."
        yield from self.cycles.lines(
            lambda each: f"{counted(each.size, self.level)}: {' → '.join(each.example)}", "Cycles"
        )


def cycles(reader: GraphReader, level: str | None, ignore: Collection[str], window: Window) -> Cycles:
    level = level or ("component" if design_of(reader).labelled("Component") else "folder")
    pairs = (
        dependencies_at(reader, level, ignore)
        if level == "component"
        else established_pairs(reader, _GROUPS[level], ignore)
    )
    found = sorted(knots(pairs), key=lambda knot: -len(knot.members))
    page = window.page(
        found, lambda knot: Cycle(len(knot.members), knot.members[:_MAX_MEMBERS], knot.example[:100])
    )
    return Cycles(reader.revision, level, page)


def dependencies_at(reader: GraphReader, level: str, ignore: Collection[str]) -> Grouped:
    if level == "component":
        grouped = between_components(reader, design_of(reader).owners, ignore)
        return established({(ref_of(user), ref_of(used)): found for (user, used), found in grouped.items()})
    return established(between_groups(reader, _GROUPS[level], ignore))


def knots(pairs: Iterable[tuple[str, str]]) -> list[Knot]:
    """The strongly connected components with a cycle, in order of name."""
    forward: dict[str, list[str]] = defaultdict(list)
    for user, used in sorted(pairs):
        forward[user].append(used)
    groups = strongly_connected(forward)
    return sorted(Knot(members, _shortest_cycle(members, forward)) for members in groups if len(members) > 1)


def _shortest_cycle(members: list[str], edges: dict[str, list[str]]) -> list[str]:
    start, inside = members[0], set(members)
    came_from: dict[str, str] = {}
    queue = deque([start])
    while start not in came_from:
        node = queue.popleft()
        for other in edges[node]:
            if other in inside and other not in came_from:
                came_from[other] = node
                queue.append(other)
    path = [start, came_from[start]]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
