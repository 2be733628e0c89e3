"""The only way for resolution to see other files, so that all it depends on is recorded."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar
from zlib import crc32

from kg.ingest.syntax.facts import Interface

T = TypeVar("T")
# A result, how deep its working went, what that read itself, and the other results that it used.
_Known = tuple[tuple[Any, ...], int, list[int], list["_Known"]]

_MAX_DEPTH = 40
_MAX_REMEMBERED = 400_000


class Files(Protocol):
    """The revision being built."""

    def interface(self, path: str) -> Interface: ...

    def exists(self, path: str) -> bool:
        """Also of a folder, as `a/b/`, and of any file with a suffix below one, as `a/b/*.py`."""

    def providers(self, key: str) -> list[str]: ...

    def namesakes(self, language: str, name: str) -> tuple[str, ...] | None:
        """None if nothing callable has the name. Otherwise the ids worth a guess, if any are."""


# What can be read. Keys are 32-bit hashes: a collision only resolves a file once too often.
def entry_read(path: str, key: str) -> int:
    return crc32(f"{path}\n{key}".encode())


def existence_read(path: str) -> int:
    return entry_read("\1", path)


def providers_read(key: str) -> int:
    return entry_read("\2", key)


def namesakes_read(language: str, name: str) -> int:
    return entry_read("\3" + language, name)


class Program:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._reads: list[int] = []
        self._used: list[_Known] = []
        self._shared: dict[Hashable, _Known] = {}
        self._local: dict[Hashable, tuple[Any, ...]] = {}
        self._active: list[Hashable] = []
        self._deepest = 0
        self._cut = False

    def start_file(self) -> None:
        self._reads, self._used = [], []
        self._local.clear()
        if len(self._shared) > _MAX_REMEMBERED:
            self._shared.clear()

    def reads(self) -> set[int]:
        """All that this file's answers rest on. It is gathered once, and not again at each step."""
        found, seen, waiting = set(self._reads), set(), self._used.copy()
        while waiting:
            if id(known := waiting.pop()) not in seen:
                seen.add(id(known))
                found.update(known[2])
                waiting += known[3]
        return found

    def forget(self) -> None:
        self._shared.clear()
        self._local.clear()

    def read(self, path: str, key: str) -> Any:
        self._reads.append(entry_read(path, key))
        return self._files.interface(path).get(key)

    def exists(self, path: str) -> bool:
        self._reads.append(existence_read(path))
        return self._files.exists(path)

    def providers(self, key: str) -> list[str]:
        self._reads.append(providers_read(key))
        return self._files.providers(key)

    def namesakes(self, language: str, name: str) -> tuple[str, ...] | None:
        self._reads.append(namesakes_read(language, name))
        return self._files.namesakes(language, name)

    def remember(self, compute: Callable[..., tuple[T, ...]], *arguments: Hashable) -> tuple[T, ...]:
        """`compute(*arguments)`, once. Where it would recur without end, the inner result is empty.

        A result that was cut short depends on where the asking began. It is kept for the present
        file only, so no file's edges depend on which files were resolved before it.
        """
        key, active = (compute, arguments), self._active
        depth = len(active)
        if (known := self._shared.get(key)) and (reach := depth + known[1]) <= _MAX_DEPTH:
            self._used.append(known)
            if reach > self._deepest:
                self._deepest = reach
            return known[0]
        if key in active or depth == _MAX_DEPTH:
            self._cut |= key != active[-1]  # asking for itself directly is the same from anywhere
            return ()
        if self._local and (key, depth) in self._local:
            self._cut = True
            return self._local[key, depth]
        reads, used, cut, deepest = self._reads, self._used, self._cut, self._deepest
        self._reads, self._used, self._cut, self._deepest = [], [], False, depth + 1
        active.append(key)
        result = compute(*arguments)
        active.pop()
        used.append(known := (result, self._deepest - depth, self._reads, self._used))
        if self._cut:
            self._local[key, depth] = result
        else:
            self._shared[key], self._cut = known, cut
        self._reads, self._used = reads, used
        if deepest > self._deepest:
            self._deepest = deepest
        return result
