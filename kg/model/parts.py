"""A graph is stored in immutable parts, which its revisions share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum

from msgspec import Struct

from kg.model.graph import CallCounts, Diagnostic, Edge, Node, Site, dependence_of, place_of

DESIGN, PACKAGES = "/design", "/packages"  # the parts of no one file; no path starts with a slash


class Role(IntEnum):
    FILE = 0  # what a file defines: a function of its path and bytes
    LINKS = 1  # what a file links to, which depends on other files
    SHARED = 2  # what belongs to no one file


class Contents(Struct):
    """The rows of a part."""

    nodes: Sequence[Node] = ()
    edges: Sequence[Edge] = ()
    sites: Sequence[Site] = ()
    diagnostics: Sequence[Diagnostic] = ()
    provides: Sequence[str] = ()  # names under which other files can find this one
    reads: bytes | None = None  # what was looked up to make it
    calls: CallCounts | None = None


def dependencies_in(path: str, edges: Iterable[Edge]) -> list[tuple[str, str, int]]:
    """A file's links, summed up by where they lead."""
    counts = Counter([(place_of(edge.target), how) for edge in edges if (how := dependence_of(edge))])
    return [(*key, count) for key, count in sorted(counts.items()) if key[0] != path]
