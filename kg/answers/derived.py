"""What several answers work out from a revision, kept for as long as its reader is."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from kg.model.globs import FileTree
from kg.model.graph import Dependencies, Node
from kg.store.reader import GraphReader

T = TypeVar("T")


def per_revision(derive: Callable[[GraphReader], T]) -> Callable[[GraphReader], T]:
    """The result must not hold the reader, or neither is ever freed."""
    known: WeakKeyDictionary[GraphReader, T] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(reader: GraphReader) -> T:
        if reader not in known:
            known[reader] = derive(reader)
        return known[reader]

    return remembered


@per_revision
def files_of(reader: GraphReader) -> dict[str, Node]:
    return reader.files()


@per_revision
def sources_of(reader: GraphReader) -> dict[str, Node]:
    """The files in a programming language, in order of path."""
    files = files_of(reader)
    return {
        path: files[path]
        for path in sorted(files)
        if files[path].get("language") not in (None, "html", "css")
    }


@per_revision
def tree_of(reader: GraphReader) -> FileTree:
    return FileTree(files_of(reader))


@per_revision
def dependencies_of(reader: GraphReader) -> Dependencies:
    return reader.dependencies()
