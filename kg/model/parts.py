"""A graph is stored in immutable parts, which its revisions share."""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct

from kg.model.graph import CallCounts, Diagnostic, Edge, Node, Site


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
