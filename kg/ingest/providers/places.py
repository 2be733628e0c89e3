"""Finds the files and symbols that a report means by its paths and lines."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from kg.model.errors import BadInput
from kg.model.graph import Node, is_code, outermost_first, symbols_by_line
from kg.store.reader import GraphReader

NOT_HERE, EDITED = "not a source file of the repository", "changed since the report was made"


class Outline:
    """The symbols of one file, by line."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = sorted(nodes, key=lambda node: (node.label != "File", outermost_first(node)))
        self.file = self.nodes[0]
        self.symbols = [node for node in self.nodes if node.label == "Symbol"]

    def around(self, line: int) -> Node:
        """The innermost symbol, or else the file."""
        return self._by_line.get(line, self.file)

    @cached_property
    def _by_line(self) -> dict[int, Node]:
        return symbols_by_line(self.symbols)


def outlines_of(reader: GraphReader, paths: Collection[str]) -> dict[str, Outline]:
    by_path = defaultdict(list)
    for node in reader.nodes_in(paths):
        by_path[node.path or ""].append(node)
    return {path: Outline(nodes) for path, nodes in by_path.items()}


def sources_in(reader: GraphReader) -> dict[str, Node]:
    """Not templates, which coverage.py lists with the lines of the code that they compile to."""
    return {
        path: file
        for path, file in reader.files().items()
        if is_code(file) and file.get("status") != "skipped"
    }


def locate(named: Collection[str], paths: Collection[str], root: str, folder: str) -> dict[str, str]:
    """Which of `paths` each name means. `folder` is the report's own, from the root.

    A report may come from another machine, a subfolder or an installed copy, and Go writes import paths.
    So its names differ from ours in their start, and the start that explains most of them is taken.
    """
    clean = {name: posixpath.normpath(name.replace("\\", "/")) for name in named}
    parts = folder.split("/") if folder else []
    starts = [
        (root + "/", ""),
        *(("", "/".join(parts[:n]) + "/" * (n > 0)) for n in range(len(parts), -1, -1)),
    ]

    def moved(theirs: str, ours: str) -> dict[str, str]:
        found = {name: ours + path[len(theirs) :] for name, path in clean.items() if path.startswith(theirs)}
        return {name: normal for name, path in found.items() if (normal := posixpath.normpath(path)) in paths}

    if found := max((moved(*start) for start in starts), key=len):
        return found
    by_name = defaultdict(list)
    for path in paths:
        by_name[posixpath.basename(path)].append(path)
    votes = Counter(
        start
        for name in clean.values()
        for start in _starts(name, by_name[posixpath.basename(name)])
        if not name.startswith(root + "/")
    )
    ranked = sorted(votes, key=lambda start: (-votes[start], not start[1].startswith(folder), len(start[0])))
    if not ranked or 2 * votes[ranked[0]] < sum(name.startswith(ranked[0][0]) for name in clean.values()):
        return {}
    found = moved(*ranked[0])
    for rival in ranked[1:2]:
        is_as_near = rival[1].startswith(folder) == ranked[0][1].startswith(folder)
        if votes[rival] == votes[ranked[0]] and is_as_near and moved(*rival).keys() == found.keys():
            raise BadInput(
                f"Its paths fit both ./{ranked[0][1]} and ./{rival[1]}. Put it in the one it is about."
            )
    return found


def _starts(name: str, namesakes: list[str]) -> list[tuple[str, str]]:
    """What is left of both, without the longest end that they share."""
    theirs = name.split("/")
    shared = {path: len(posixpath.commonprefix([theirs[::-1], path.split("/")[::-1]])) for path in namesakes}
    return [
        ("/".join([*theirs[:-count], ""]), "/".join([*path.split("/")[:-count], ""]))
        for path, count in shared.items()
        if count == max(shared.values())
    ]
