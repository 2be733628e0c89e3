"""Finds the file that an `#include` names, without the build's include paths."""

import posixpath

from kg.ingest.syntax.languages.c import CPP_HEADERS
from kg.ingest.syntax.languages.c.library import C_HEADERS, SYSTEM_FOLDERS
from kg.ingest.syntax.languages.c.terms import INCLUDES
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.syntax.resolve.rules import folder_of, nearest, reachable

_UNSEEN = ""  # stands for a header that is neither ours nor standard, and may declare anything


def file_provider(path: str) -> str:
    return "c:file:" + posixpath.basename(path)


def is_header(path: str) -> bool:
    return path.endswith((".h", *CPP_HEADERS))


def is_standard(name: str) -> bool:
    is_cpp = name.replace("_", "").isalpha() and name.islower()
    return is_cpp or name.startswith(SYSTEM_FOLDERS) or name.removesuffix(".h") in C_HEADERS


class Includes:
    def __init__(self, program: Program) -> None:
        self._program = program

    def candidates(self, folder: str, specifier: str) -> tuple[str, ...]:
        """One file if it can be told which is meant, and none if it is not ours."""
        is_quoted, name = specifier[0] == '"', specifier[1:]
        beside = posixpath.normpath(folder + name)
        if is_quoted and "*" not in beside and self._program.exists(beside):
            return (beside,)
        if not is_quoted and is_standard(name):
            return ()
        tail = "/" + posixpath.normpath(name).replace("../", "")
        found = [path for path in self._program.providers(file_provider(name)) if f"/{path}".endswith(tail)]
        # Builds search the folders around a file and those named `include`, sooner than any other.
        likely = [
            path
            for path in found
            if folder.startswith(root := f"/{path}"[1 : -len(tail) + 1])
            or root.endswith(("include/", "inc/"))
        ]
        if not likely and is_standard(name):
            return ()
        best = nearest(found, folder) or nearest(likely, folder)
        return (best,) if best else tuple(sorted(found))

    def sees(self, path: str, other: str) -> bool:
        """Whether `path` is or includes `other`."""
        remember = self._program.remember
        return path == other or other in remember(self._direct, path) or other in remember(self._all, path)[0]

    def sees_everything(self, path: str) -> bool:
        return not self.sees(path, _UNSEEN)

    def _direct(self, path: str) -> tuple[str, ...]:
        found = []
        for specifier in self._program.read(path, INCLUDES) or ():
            files = self._program.remember(self.candidates, folder_of(path), specifier)
            if files or not is_standard(specifier[1:]):
                found.append(files[0] if len(files) == 1 else _UNSEEN)
        return tuple(found)

    def _all(self, path: str) -> tuple[frozenset[str]]:
        found = reachable([path], lambda each: self._program.remember(self._direct, each) if each else ())
        return (frozenset(found),)
