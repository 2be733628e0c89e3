"""The files from which a type can reach a file: all that it depends on, however indirectly."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from xxhash import xxh3_64_hexdigest

from kg.model.components import components
from kg.model.graph import GUESS
from kg.store.reader import GraphReader

# In the other languages, a file can use its neighbours without naming them.
_IMPORT_ALL_THEY_USE = ("python", "javascript", "typescript", "tsx")
_DECLARATIONS = (".pyi", ".d.ts", ".d.mts", ".d.cts")  # a checker reads these though nothing imports them


class Reach:
    """`reader` has what syntax alone found."""

    def __init__(self, reader: GraphReader) -> None:
        self._reader = reader

    def digest(self, paths: Iterable[str]) -> str:
        """Differs when one of these source files changes, or any that they depend on."""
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
        digests: dict[str, str] = {}
        for group in reversed(components(uses)):
            own = [f"{path} {files[path].get('sha256')}" for path in group if path in files]
            below = [digests[used] for path in group for used in uses[path] if used in digests]
            digests |= dict.fromkeys(group, _digest([*own, *below]))
        return digests


def _digest(parts: Iterable[str]) -> str:
    return xxh3_64_hexdigest("\0".join(sorted(set(parts))).encode(errors="surrogatepass"))
