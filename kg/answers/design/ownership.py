"""Which component owns a file or symbol."""

from collections.abc import Iterable

from kg.model.graph import Edge, path_of


class Owners:
    def __init__(self, mappings: Iterable[Edge]) -> None:
        self.files: dict[str, str] = {}  # path to component id
        self.symbols: dict[str, str] = {}  # those that are mapped by name
        for edge in mappings:
            if edge.target.startswith("file:"):
                self.files[path_of(edge.target)] = edge.source
            else:
                self.symbols[edge.target] = edge.source
        self.split_files = {path_of(id) for id in self.symbols}

    def of(self, id: str) -> str | None:
        """The most specific mapping wins: the symbol's own, one around it, or its file's."""
        return self.by_name(id) or self.files.get(path_of(id))

    def by_name(self, id: str) -> str | None:
        path = path_of(id)
        while path in self.split_files and len(id) > len(f"symbol:{path}::"):
            if id in self.symbols:
                return self.symbols[id]
            id = id.rpartition(".")[0]
        return None
