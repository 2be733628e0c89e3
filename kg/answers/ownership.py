"""Which component owns a file or symbol."""

from collections.abc import Iterable

from kg.model.graph import Edge, file_id, path_of


class Owners:
    def __init__(self, mappings: Iterable[Edge]) -> None:
        self._direct = {edge.target: edge.source for edge in mappings}
        self._split_files = {path_of(id) for id in self._direct if id.startswith("symbol:")}

    def of(self, id: str) -> str | None:
        """The most specific mapping wins: the symbol's own, one around it, or its file's."""
        path = path_of(id)
        if path in self._split_files:
            prefix = f"symbol:{path}::"
            while len(id) > len(prefix):
                if id in self._direct:
                    return self._direct[id]
                id = id.rpartition(".")[0]
        return self._direct.get(file_id(path))
