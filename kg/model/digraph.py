"""Algorithms for any directed graph."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping


def reachable(
    starts: Iterable[str],
    step: Callable[[set[str]], Iterable[str]],
    *,
    enough: int = sys.maxsize,
    depth: int = sys.maxsize,
) -> set[str]:
    """With the starts. `step` takes a whole level, so that a store is asked once for each."""
    frontier = set(starts)
    found = set(frontier)
    for _ in range(depth):
        if not frontier or len(found) >= enough:
            break
        frontier = set(step(frontier)) - found
        found |= frontier
    return found


def strongly_connected(forward: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """By Kosaraju's two passes. Each comes before those that it leads to, and has its members sorted."""
    backward: dict[str, list[str]] = defaultdict(list)
    for user, targets in forward.items():
        for used in targets:
            backward[used].append(user)
    seen: set[str] = set()
    finished = [node for start in forward for node in _finishing_order(start, forward, seen)]
    seen.clear()
    groups = (sorted(_finishing_order(start, backward, seen)) for start in reversed(finished))
    return list(filter(None, groups))


def _finishing_order(start: str, edges: Mapping[str, Iterable[str]], seen: set[str]) -> Iterator[str]:
    stack = [] if start in seen else [(start, iter(edges.get(start, ())))]
    seen.add(start)
    while stack:
        if (node := next((each for each in stack[-1][1] if each not in seen), None)) is None:
            yield stack.pop()[0]
        else:
            seen.add(node)
            stack.append((node, iter(edges.get(node, ()))))
