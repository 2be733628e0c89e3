"""The parts that make up one revision, by path."""

from collections.abc import Iterable
from itertools import chain

from kg.model.parts import Role
from kg.model.revision import Totals
from kg.store.sqlite.writer import Part, Writer


class Manifest:
    def __init__(self) -> None:
        self.files: dict[str, Part] = {}
        self.links: dict[str, Part] = {}
        self.contents: dict[str, str] = {}  # as in a snapshot
        self._membership = bytearray(1)

    @staticmethod
    def read(writer: Writer, membership: bytes) -> "Manifest":
        found, parts, file = Manifest(), writer.parts(membership), Role.FILE.value
        found.files = {part.path: part for part in parts if part.role == file}
        found.links = {part.path: part for part in parts if part.role != file}
        found.contents = {path: part.content or "" for path, part in found.files.items()}
        found._membership = bytearray(membership)
        return found

    def with_files(self, changed: Iterable[str], parts: Iterable[Part]) -> "Manifest":
        """A copy without anything of the changed paths, and then with these parts."""
        copy = Manifest()
        copy.files, copy.links, copy.contents = self.files.copy(), self.links.copy(), self.contents.copy()
        copy._membership = self._membership.copy()
        for path in changed:
            copy.contents.pop(path, None)
            for table in (copy.files, copy.links):
                if gone := table.pop(path, None):
                    copy._membership[gone.id] = 0
        for part in parts:
            copy._add(part)
        return copy

    def set_links(self, part: Part) -> None:
        if gone := self.links.get(part.path):
            self._membership[gone.id] = 0
        self._add(part)

    def _add(self, part: Part) -> None:
        if part.role == Role.FILE:
            self.files[part.path], self.contents[part.path] = part, part.content or ""
        else:
            self.links[part.path] = part
        if part.id >= len(self._membership):
            self._membership += bytes(part.id + 1 - len(self._membership))
        self._membership[part.id] = 1

    def packages_of(self, paths: Iterable[str]) -> set[str]:
        """The ids of the Package nodes that these files import."""
        lists = {part.packages for part in map(self.links.get, paths) if part and part.packages}
        return {id for each in lists for id in each.split("\n")}

    def membership(self) -> bytes:
        return bytes(self._membership)

    def totals(self) -> Totals:
        symbols = edges = diagnostics = 0
        for part in chain(self.files.values(), self.links.values()):
            symbols += part.symbols
            edges += part.edges
            diagnostics += part.diagnostics
        return Totals(len(self.files), symbols, edges, diagnostics)
