"""Proposes components from the way that the source is laid out in folders."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from kg.answers.derived import sources_of
from kg.answers.design.dependencies import Grouped, between_groups, established
from kg.store.reader import GraphReader

IGNORED = ("tests", "type-only", "guesses")
_MAX_COMPONENTS = 30
_SPLIT_ABOVE = 0.2  # of all lines
_MIN_SHARE = 0.005  # a smaller folder stays with its parent
# These are not split.
_ASIDE = "example examples sample samples demo demos doc docs benchmarks vendor third_party".split()
_WRAPPERS = ("src", "lib", "main", "java", "kotlin", "packages", "crates", "Sources")


class Proposal(NamedTuple):
    id: str
    folder: str  # "" for the files at the root, or ending in `/`
    globs: list[str]
    files: int
    lines: int


def propose(reader: GraphReader, ignore: Collection[str] = IGNORED) -> tuple[list[Proposal], Grouped]:
    """The components, and their dependencies by id."""
    proposals, owner = infer(reader)
    return proposals, established(between_groups(reader, owner, ignore))


def infer(reader: GraphReader) -> tuple[list[Proposal], Callable[[str], str | None]]:
    """The components, and the id of the one that any path would belong to."""
    lengths = {
        path: file.end_line for path, file in sources_of(reader).items() if file.end_line and not file.is_test
    }
    groups = _divide(lengths)
    ids = _ids(list(groups))
    proposals = [
        Proposal(ids[folder], folder, _globs(folder, paths), len(paths), sum(map(lengths.__getitem__, paths)))
        for folder, paths in sorted(groups.items())
    ]
    suffixes = {path.rpartition(".")[2] for path in groups.get("", ())}

    def owner(path: str) -> str | None:
        """As the globs will have it: the deepest folder wins."""
        folder = path
        while folder := folder[: folder.rfind("/", 0, -1) + 1]:
            if folder in ids:
                return ids[folder]
        return ids[""] if "/" not in path and path.rpartition(".")[2] in suffixes else None

    return proposals, owner


def _divide(lengths: dict[str, int]) -> dict[str, list[str]]:
    """Splits the largest folder into its subfolders, again and again, while that tells more."""
    total = sum(lengths.values())

    def size(paths: list[str]) -> int:
        return sum(map(lengths.__getitem__, paths))

    groups = _by_subfolder("", list(lengths))
    whole = {"", *(folder for folder in groups if folder.strip("_/").lower() in _ASIDE)}
    while candidates := [
        folder for folder in groups if folder not in whole and size(groups[folder]) > total * _SPLIT_ABOVE
    ]:
        folder = max(candidates, key=lambda each: (size(groups[each]), each))
        whole.add(folder)
        inner = _by_subfolder(folder, groups[folder])
        large = [each for each in inner if each != folder and size(inner[each]) >= total * _MIN_SHARE]
        large = sorted(large, key=lambda each: (-size(inner[each]), each))[
            : max(_MAX_COMPONENTS - len(groups), len(inner) == 1)
        ]
        if rest := [path for each, paths in inner.items() if each not in large for path in paths]:
            groups[folder] = rest
        else:
            del groups[folder]
        groups |= {each: inner[each] for each in large}
    return groups


def _by_subfolder(folder: str, paths: list[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[path[: path.find("/", len(folder)) + 1] or folder].append(path)
    return dict(groups)


def _globs(folder: str, paths: list[str]) -> list[str]:
    if folder:
        return [re.sub(r"[*?\[:~]|^\s", r"[\g<0>]", folder).replace("\\", "?") + "**"]
    return sorted({"*." + path.rpartition(".")[2] if "." in path else path for path in paths})


def _ids(folders: list[str]) -> dict[str, str]:
    """Dotted paths, without the folders that only wrap or that all have."""
    steps = {
        folder: [step for step in folder.split("/") if step and step not in _WRAPPERS] for folder in folders
    }
    deep = [each for each in steps.values() if len(each) > 3]
    while len(deep) > 1 and all(len(each) > 2 and each[0] == deep[0][0] for each in deep):
        for each in deep:
            del each[0]
    ids: dict[str, str] = {}
    for folder in sorted(folders):
        name = (
            re.sub(r"[^A-Za-z0-9_.-]+", "-", ".".join(steps[folder]) or folder[:-1]).strip(".-")[-150:]
            or "root"
        )
        ids[folder] = name if name not in ids.values() else f"{name}-{len(ids)}"
    return ids
