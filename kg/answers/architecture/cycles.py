"""Groups of components, folders or files that depend on each other."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.design.dependencies import Grouped, between_components, between_groups, established
from kg.answers.design.state import design_of, name_of
from kg.answers.replies import Answer, Page, Window
from kg.model.text import counted
from kg.store.reader import GraphReader

_MAX_MEMBERS = 30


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
    found = sorted(knots(dependencies_at(reader, level, ignore)), key=lambda knot: -len(knot.members))
    page = window.page(
        found, lambda knot: Cycle(len(knot.members), knot.members[:_MAX_MEMBERS], knot.example[:100])
    )
    return Cycles(reader.revision, level, page)


def dependencies_at(reader: GraphReader, level: str, ignore: Collection[str]) -> Grouped:
    if level == "component":
        grouped = between_components(reader, design_of(reader).owners, ignore)
        return established({(name_of(user), name_of(used)): found for (user, used), found in grouped.items()})
    return established(
        between_groups(
            reader, lambda path: path if level == "file" else path.rpartition("/")[0] or ".", ignore
        )
    )


def knots(pairs: Iterable[tuple[str, str]]) -> list[Knot]:
    """The strongly connected components with a cycle, by Kosaraju's two passes, in order of name."""
    forward: dict[str, list[str]] = defaultdict(list)
    backward: dict[str, list[str]] = defaultdict(list)
    for user, used in sorted(pairs):
        forward[user].append(used)
        backward[used].append(user)
    seen: set[str] = set()
    finished = [node for start in list(forward) for node in _finishing_order(start, forward, seen)]
    seen.clear()
    groups = [sorted(_finishing_order(start, backward, seen)) for start in reversed(finished)]
    return sorted(Knot(members, _shortest_cycle(members, forward)) for members in groups if len(members) > 1)


def _finishing_order(start: str, edges: dict[str, list[str]], seen: set[str]) -> Iterator[str]:
    stack = [] if start in seen else [(start, iter(edges.get(start, ())))]
    seen.add(start)
    while stack:
        if (node := next((each for each in stack[-1][1] if each not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(node)
            stack.append((node, iter(edges.get(node, ()))))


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
