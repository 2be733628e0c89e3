"""Removes the files of a state folder that nothing will read again."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress

from kg.repo.location import Location, stat_cache_name

# Another version of kg may be in use beside this one, and a draft may still be being written.
_IDLE_SECONDS = 7 * 24 * 3600
_DISPOSABLE = re.compile(r"(graph-\d+\.db)(?:-\w+)?|(?:stat|tree)-\w+(?:\.\w+)?")


def remove_leftovers(location: Location, graph: str, roots: Iterable[str]) -> None:
    """Graph files of other formats, and what was noted of work trees that are gone."""
    state, own = os.path.split(graph)
    found: dict[str, list[str]] = {}  # a graph file goes with its log, or not at all
    for name in os.listdir(state):
        if match := _DISPOSABLE.fullmatch(name):
            found.setdefault(match[1] or name, []).append(os.path.join(state, name))
    needed = {own, *location.key_files(), *map(stat_cache_name, filter(os.path.isdir, roots))}
    for name in found.keys() - needed:
        with suppress(OSError):
            if max(map(os.path.getmtime, found[name])) < time.time() - _IDLE_SECONDS:
                for path in found[name]:
                    os.unlink(path)
