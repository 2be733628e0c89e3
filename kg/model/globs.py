"""Glob patterns, anchored at the repository root.

A pattern is matched a segment at a time against the folder tree, so `src/auth/**` never looks outside its
folder. One regular expression for a whole path backtracks without end on `*a*a*a*...`.
"""

import fnmatch
import re
from collections.abc import Iterable

_WILDCARD = re.compile(r"[*?]|\[.+?\]")


def specificity(pattern: str) -> tuple[int, ...]:
    """Greater for a narrower pattern. It ignores what is matched, so a new file moves no other file."""
    segments = pattern.split("/")
    if not _WILDCARD.search(segments[-1]):
        segments.append("**")
    fixed = next(index for index, segment in enumerate(segments) if _WILDCARD.search(segment))
    literal = sum(len(_WILDCARD.sub("", segment)) for segment in segments)
    single = sum(wildcard != "*" for wildcard in _WILDCARD.findall(pattern))
    return fixed, literal, single, -segments.count("**"), len(segments)


class _Folder:
    __slots__ = ("files", "folders")

    def __init__(self) -> None:
        self.files: dict[str, str] = {}  # name to path
        self.folders: dict[str, _Folder] = {}


class FileTree:
    def __init__(self, paths: Iterable[str]) -> None:
        self._root = _Folder()
        for path in paths:
            *steps, name = path.split("/")
            folder = self._root
            for step in steps:
                if step not in folder.folders:
                    folder.folders[step] = _Folder()
                folder = folder.folders[step]
            folder.files[name] = path

    def match(self, pattern: str) -> list[str]:
        """The paths that match, in no order. A last segment that names a folder matches all below it."""
        *steps, last = pattern.split("/")
        folders = {self._root}
        for step in steps:
            folders = _with_descendants(folders) if step == "**" else _subfolders(folders, step)
        if last == "**":
            return _files_below(folders)
        matches = _matcher(last)
        found = [path for folder in folders for name, path in folder.files.items() if matches.match(name)]
        return found + _files_below(folder.folders[last] for folder in folders if last in folder.folders)


def _matcher(segment: str) -> re.Pattern[str]:
    # A segment also matches itself, for folders such as Next.js's `[id]`.
    return re.compile(rf"{re.escape(segment)}\Z|{fnmatch.translate(segment)}")


def _subfolders(folders: set[_Folder], segment: str) -> set[_Folder]:
    matches = _matcher(segment)
    return {child for folder in folders for name, child in folder.folders.items() if matches.match(name)}


def _with_descendants(folders: Iterable[_Folder]) -> set[_Folder]:
    found: set[_Folder] = set()
    pending = list(folders)
    while pending:
        if (folder := pending.pop()) not in found:
            found.add(folder)
            pending += folder.folders.values()
    return found


def _files_below(folders: Iterable[_Folder]) -> list[str]:
    return [path for folder in _with_descendants(folders) for path in folder.files.values()]
