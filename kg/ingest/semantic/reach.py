"""The files from which a type can reach a file: all that it depends on, however indirectly."""

import posixpath
from collections.abc import Collection, Iterable
from functools import cached_property

from xxhash import xxh3_64_hexdigest

from kg.model.digraph import strongly_connected
from kg.model.graph import FUNCTIONS, GUESS, Node
from kg.store.reader import GraphReader

# In the other languages, a file can use its neighbours without naming them.
_IMPORT_ALL_THEY_USE = ("python", "javascript", "typescript", "tsx")
_DECLARE_ALL_TYPES = ("go", "java", "rust", "csharp")  # no type is inferred from a function's body
_MAX_SHAPES = 100_000
_shapes: dict[tuple[str, str], str] = {}  # by path and hash, as they cost a read of all the file's symbols
_DECLARATIONS = (".pyi", ".d.ts", ".d.mts", ".d.cts")  # a checker reads these though nothing imports them


class Reach:
    """`reader` has what syntax alone found. A digest that takes in an `unknown` file matches no revision."""

    def __init__(self, reader: GraphReader, unknown: Collection[str] = ()) -> None:
        self._reader, self._unknown = reader, unknown

    def digest(self, paths: Iterable[str]) -> str:
        """Differs when a type may differ in one of these source files, or in any that they depend on."""
        return _digest(filter(None, map(self._digests.get, paths)))

    @cached_property
    def _digests(self) -> dict[str, str]:
        files = {path: file for path, file in self._reader.files().items() if file.get("language")}
        dependencies = self._reader.dependencies()
        uses = {
            path: {used for used, how, _ in dependencies.get(path, ()) if how != GUESS and used in files}
            for path in files
        }
        for path, file in files.items():
            is_explicit = file.get("language") in _IMPORT_ALL_THEY_USE
            shared = "/" if is_explicit else f"{posixpath.dirname(path)}/{file.get('language')}/"
            uses[path].add(shared)  # it ends as no path does
            members = uses.setdefault(shared, set())
            if not is_explicit or path.endswith(_DECLARATIONS):
                members.add(path)
        known = self._versions({path: file for path, file in files.items() if path not in self._unknown})
        digests: dict[str, str] = {}
        for group in reversed(strongly_connected(uses)):
            own = [f"{path} {known[path]}" for path in group if path in known]
            below = [digests[used] for path in group for used in uses[path] if used in digests]
            digests |= dict.fromkeys(group, _digest([*own, *below]))
        return digests

    def _versions(self, files: dict[str, Node]) -> dict[str, str]:
        """For each file, a hash of all in it that can decide a type elsewhere."""
        hashes = {path: file.get("sha256") for path, file in files.items()}
        declared = [path for path, file in files.items() if file.get("language") in _DECLARE_ALL_TYPES]
        shapes = {path: _shapes.get((path, hashes[path]), "") for path in declared}
        parts: dict[str, list[str]] = {path: [] for path in declared if not shapes[path]}
        for node in self._reader.nodes_in(parts):
            body = "" if node.kind in FUNCTIONS else node.body_hash
            parts[node.path or ""].append(f"{node.id} {node.signature_hash} {body}")
        if len(_shapes) > _MAX_SHAPES:
            _shapes.clear()
        for path, found in parts.items():
            shapes[path] = _shapes[path, hashes[path]] = _digest(found)
        return hashes | shapes


def _digest(parts: Iterable[str]) -> str:
    return xxh3_64_hexdigest("\0".join(sorted(set(parts))).encode(errors="surrogatepass"))
