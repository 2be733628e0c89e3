"""The files and symbols that a mapping entry names."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Protocol

from kg.ingest.design.parsed import Entry
from kg.ingest.design.wording import did_you_mean, nearest, quoted
from kg.model.globs import FileTree
from kg.model.graph import file_id, symbol_id

_REPEAT = re.compile(r"#\d+$")
_MAX_CANDIDATES = 5


class Code(Protocol):
    """The code of the revision that the design is linked to."""

    def paths(self) -> Collection[str]:
        """Every file. Called at most once, and only for a glob."""

    def exists(self, path: str, /) -> bool: ...

    def symbols(self, path: str, /) -> Sequence[str]:
        """A file's symbol keys, as `symbol_id` takes them. Empty for a missing or unparsed file."""

    def tests(self, path: str, /) -> Collection[str]:
        """The keys of a file's test cases, and of the classes and suites that may hold some."""


class Unmatched(Exception):
    def __init__(self, reason: str, code: str = "broken-mapping") -> None:
        super().__init__(reason)
        self.reason = reason
        self.code = code


class Targets:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._symbols: dict[str, dict[str, list[str]]] = {}

    def find(self, entry: Entry) -> list[str]:
        """The ids of the nodes that `entry` names. Raises `Unmatched`."""
        path = entry["path"]
        if entry["kind"] == "check":
            return []
        if entry["kind"] == "glob":
            if paths := self._tree.match(path):
                return [file_id(found) for found in paths]
            hint = "; braces are not expanded, so write an entry for each choice" if "{" in path else ""
            raise Unmatched(f"no file matches {quoted(path)}{hint}")
        if not self._code.exists(path):
            hint = "; a pattern needs 'kind: glob'" if "*" in path else ""
            raise Unmatched(f"there is no file {quoted(path)}{hint}")
        if entry["kind"] == "file":
            return [file_id(path)]
        return [symbol_id(path, key) for key in self._keys(path, entry["symbol"])]

    def is_test(self, path: str, id: str) -> bool:
        return any(symbol_id(path, key) == id for key in self._code.tests(path))

    @cached_property
    def _tree(self) -> FileTree:
        return FileTree(self._code.paths())

    def _keys(self, path: str, name: str) -> list[str]:
        symbols = self._symbols_of(path)
        if name in symbols:
            return symbols[name]
        names = sorted(found for found in symbols if found.endswith(f".{name}"))
        if len(names) == 1:
            return symbols[names[0]]
        if names:
            listed = ", ".join(names[:_MAX_CANDIDATES]) + (", ..." if len(names) > _MAX_CANDIDATES else "")
            reason = f"{quoted(name)} matches {len(names)} symbols of {path}: {listed}"
            raise Unmatched(reason, "ambiguous-mapping")
        if not symbols:
            raise Unmatched(f"{path} has no symbol {quoted(name)}, nor any other that is indexed")
        raise Unmatched(f"{path} has no symbol {quoted(name)}{_suggestion(name, symbols)}")

    def _symbols_of(self, path: str) -> dict[str, list[str]]:
        """Each qualified name with its keys: a property's getter and setter are one symbol to a design."""
        if path not in self._symbols:
            symbols = self._symbols[path] = {}
            for key in self._code.symbols(path):
                symbols.setdefault(_REPEAT.sub("", key), []).append(key)
        return self._symbols[path]


def _suggestion(name: str, symbols: Collection[str]) -> str:
    """Falls back on the last part alone, as the name may lack its class or have the wrong one."""
    if hint := did_you_mean(name, symbols):
        return hint
    by_last_part = {symbol.rpartition(".")[2]: symbol for symbol in sorted(symbols, reverse=True)}
    found = nearest(name.rpartition(".")[2], by_last_part)
    return f"; did you mean {quoted(by_last_part[found])}?" if found else ""
