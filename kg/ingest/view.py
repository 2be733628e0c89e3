"""A revision's files as resolution sees them, loaded as they are asked for."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import Any

from kg.ingest.manifest import Manifest
from kg.ingest.syntax.extract.packed import unpack
from kg.ingest.syntax.facts import Definition, Interface, Outline
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.syntax.resolve.program import entry_read, existence_read
from kg.ingest.syntax.resolve.rules import folder_of, folders_up
from kg.model.testfiles import may_be_run
from kg.store.sqlite.writer import Writer, indexed_words

PATHS_READ = existence_read("")  # the list of all paths
ANY_CHANGE_READ = existence_read("/")
_MAX_GUESSES = 3
_LOADED_INTERFACES = 4000
_CALLABLE_KINDS = ("method", "function", "class", "property", "constructor", "macro")


def outline_read(path: str) -> int:
    return entry_read("\4", path)


def mention_read(name: str) -> int:
    """Which symbols, files and design items have this name."""
    return entry_read("\5", name)


def pack_reads(reads: Collection[int]) -> bytes:
    return array("I", sorted(reads)).tobytes()


class View:
    def __init__(self, writer: Writer, manifest: Manifest) -> None:
        self._writer, self._files, self._membership = writer, manifest.files, manifest.membership()
        self.interface = lru_cache(_LOADED_INTERFACES)(self._interface)
        self.providers = lru_cache(None)(self._providers)
        self.namesakes = lru_cache(None)(self._namesakes)

    @property
    def paths(self) -> Collection[str]:
        return self._files.keys()

    def has_facts(self, path: str) -> bool:
        return path in self._files and self._files[path].facts is not None

    def is_source(self, path: str) -> bool:
        dialect = dialect_of(path)
        return dialect is not None and dialect.grammar is not None and self.has_facts(path)

    def section(self, path: str, name: str) -> Any:
        return unpack(self._writer.facts(self._files[path].facts or "", name) or b"")

    def definitions(self, path: str) -> list[Definition]:
        return list(map(Definition._make, self.section(path, "outline")[0])) if self.is_source(path) else []

    def words(self, path: str) -> tuple[list[tuple[str, int]], int]:
        """What the word index holds of a file: each word's count, or 0 for one of the path, and their sum."""
        outline = Outline(*self.section(path, "outline")) if self.has_facts(path) else None
        if not (outline and outline.length):
            return [], 0
        counted = (each.rpartition("~") for each in indexed_words(path, outline.words).split(" "))
        return [(word, int(count)) for word, _, count in counted], outline.length

    def _interface(self, path: str) -> Interface:
        return self.section(path, "interface") if self.has_facts(path) and dialect_of(path) else {}

    def exists(self, path: str) -> bool:
        if path in self._files:
            return True
        folder, star, suffix = path.rpartition("*")
        if not (star and folder.endswith("/")):
            folder, suffix = path, ""
        if folder[-1:] not in ("/", ""):
            return False
        ordered = self._ordered
        for at in range(bisect_left(ordered, folder), len(ordered)):
            if not ordered[at].startswith(folder):
                break
            if not suffix or _suffix(ordered[at]) == suffix:
                return True
        return False

    @cached_property
    def _ordered(self) -> list[str]:
        return sorted(self._files)

    def _providers(self, key: str) -> list[str]:
        return self._writer.providers(self._membership, key)

    def symbols_named(self, name: str) -> list[tuple[str, str, str, bool]]:
        return self._writer.symbols_named(self._membership, name)

    def _namesakes(self, language: str, name: str) -> tuple[str, ...] | None:
        found = [
            (id, kind, is_test)
            for id, path, kind, is_test in self.symbols_named(name)
            if kind in _CALLABLE_KINDS and (dialect := dialect_of(path)) and dialect.folder == language
        ]
        # A test's double is never the guess for real code.
        methods = sorted(id for id, kind, is_test in found if kind == "method" and not is_test)
        return (tuple(methods) if len(methods) <= _MAX_GUESSES else ()) if found else None


def implied_by(path: str) -> list[str]:
    """What else exists because this file does."""
    folders, suffix = list(folders_up(folder_of(path))), _suffix(path)
    return [*folders, *(f"{each}*{suffix}" for each in folders if each)]


def _suffix(path: str) -> str:
    dot = path.rfind(".")
    return path[dot:] if dot > path.rfind("/") else ""


class DesignView:
    """What design mappings may ask, with a record of what they did."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.reads: set[int] = set()

    def paths(self) -> Collection[str]:
        self.reads.add(PATHS_READ)
        return self._view.paths

    def exists(self, path: str) -> bool:
        self.reads.add(existence_read(path))
        return path in self._view.paths

    def symbols(self, path: str) -> Sequence[str]:
        self.reads.add(outline_read(path))
        return [definition.key for definition in self._view.definitions(path) if definition.kind != "route"]

    def tests(self, path: str) -> Collection[str]:
        self.reads.add(outline_read(path))
        return [each.key for each in self._view.definitions(path) if may_be_run(path, each.kind, each.name)]
