"""Rust's module tree: which file a `mod` names, which module is above a file, and what a crate name means."""

import posixpath
from collections.abc import Iterator

from kg.ingest.syntax.facts import RECORD
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.library import STANDARD_CRATES
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.syntax.resolve.rules import folder_of, folders_up
from kg.ingest.syntax.resolve.values import EXTERNAL, Value, Values

DECLARER = "rust:mod "  # provider key, before the path of a file that may be a module of the provider
_MANIFEST = "Cargo.toml"


def module_at(path: str, scope: str = "") -> Value:
    return (RECORD, path, scope, ())


def module_files(path: str, inline: str, name: str, explicit: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Where `mod name;` in `path` may lead: for each `#[path]`, or else once, the places in order."""
    folder = folder_of(path)
    # A crate root keeps its modules beside it, and any file can be a crate root.
    owns_folder = path[len(folder) :] in ("mod.rs", "lib.rs", "main.rs")
    bases = [folder] if owns_folder else [path[:-3] + "/", folder]
    for written in explicit:
        yield tuple([_joined(base, inline + written) for base in (bases if inline else [folder])])
    if not explicit:
        yield tuple([_joined(base, inline + name + end) for base in bases for end in (".rs", "/mod.rs")])


class Crates:
    def __init__(self, program: Program) -> None:
        self._program = program

    def declared(self, path: str, inline: str, name: str, explicit: tuple[str, ...]) -> Values:
        found = []
        for places in module_files(path, inline, name, explicit):
            files = (each for each in places if each.endswith(".rs") and self._program.exists(each))
            if (file := next(files, path)) != path:
                found.append(module_at(file))
        return tuple(found)

    def lineage(self, path: str, scope: str) -> tuple[tuple[Value, bool], ...]:
        """The scope and each one around it up to the crate root, with whether its macros outlive it."""
        return self._program.remember(self._lineage, path, scope) or ((module_at(path, scope), False),)

    def _lineage(self, path: str, scope: str) -> tuple[tuple[Value, bool], ...]:
        if scope:
            outer, _, macro_use = self._program.read(path, terms.scope_key(scope))
            return ((module_at(path, scope), macro_use), *self.lineage(path, outer))
        declarers = self._program.providers(DECLARER + path)
        for parent in sorted(declarers, key=lambda each: (not each.endswith("lib.rs"), each)):
            for outer, macro_use, *declaration in self._program.read(parent, terms.FILES):
                if module_at(path) in self.declared(parent, *declaration):
                    return ((module_at(path), macro_use), *self.lineage(parent, outer))
        return ((module_at(path), False),)

    def root(self, path: str) -> Value:
        return self.lineage(path, "")[-1][0]

    def modules_up(self, path: str, scope: str) -> Values:
        """`self`, `super` and so on."""
        return tuple([each for each, _ in self.lineage(path, scope) if not self.is_block(each[1], each[2])])

    def is_block(self, path: str, scope: str) -> bool:
        return bool(scope) and self._program.read(path, terms.scope_key(scope))[1]

    def named(self, path: str, name: str) -> Values:
        """The crate that a file knows by this name."""
        root = self.root(path)
        original = self._program.read(root[1], terms.crate_key(name))
        if original == "self":
            return (root,)
        name = original or name
        found = self._program.remember(self._dependency, folder_of(root[1]), name)
        return found or (((EXTERNAL, name),) if original or name in STANDARD_CRATES else ())

    def manifests(self, folder: str) -> tuple[str, ...]:
        """Nearest first."""
        return tuple([up + _MANIFEST for up in folders_up(folder) if self._program.exists(up + _MANIFEST)])

    def _dependency(self, folder: str, name: str) -> Values:
        read, manifests = self._program.read, self._program.remember(self.manifests, folder)
        if not manifests:
            return ()
        declared = read(manifests[0], terms.DEPENDENCY + name)
        if declared is None:  # a binary, test or example names its own package's library
            library = read(manifests[0], terms.LIBRARY)
            return self._library(manifests[0]) if library and library[0] == name else ()
        prefixes = (terms.SHARED_DEPENDENCY, terms.PATCH) if declared[1] else (terms.PATCH,)
        around = ((each, read(each, prefix + name)) for prefix in prefixes for each in manifests)
        for manifest, dependency in ((manifests[0], declared), *around):
            if dependency and dependency[0]:
                target = _joined(folder_of(manifest), f"{dependency[0]}/{_MANIFEST}")
                if found := self._library(target):
                    return found
        return ((EXTERNAL, name),)

    def _library(self, manifest: str) -> Values:
        library = self._program.exists(manifest) and self._program.read(manifest, terms.LIBRARY)
        root = _joined(folder_of(manifest), library[1]) if library else ""
        return (module_at(root),) if root.endswith(".rs") and self._program.exists(root) else ()


def _joined(folder: str, relative: str) -> str:
    return posixpath.normpath(folder + relative)
