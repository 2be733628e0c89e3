"""The ways in which a clean checkout differs from its commit."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress

from kg.model.errors import KgError
from kg.model.graph import Node
from kg.repo.git import split
from kg.repo.location import Location
from kg.repo.snapshot import name_content
from kg.repo.worktree import read_file

_LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n"


def checkout_differences(location: Location) -> Callable[[Node], bool]:
    """Tells whether a commit's file is only left out by a sparse checkout, or checked out with CRLF."""
    left_out = _left_out(location)

    def is_unchanged(file: Node) -> bool:
        path = os.path.join(location.root, file.ref)
        if file.ref in left_out:
            return not os.path.lexists(path)
        try:  # in source files, line ends are layout already
            return not file.get("language") and _with_lf(path) == file.get("sha256")
        except OSError:
            return False

    return is_unchanged


def is_checkout_of(location: Location, committed: Mapping[str, str], present: Mapping[str, str]) -> bool:
    """Whether they differ only by what git did: a sparse checkout, LFS, or CRLF that was asked for."""
    gone = committed.keys() - present.keys()
    if present.keys() - committed.keys() or (gone and gone - _left_out(location)):
        return False
    converted = []
    try:
        for name in (name for name, content in present.items() if content != committed[name]):
            path = os.path.join(location.root, name)
            pointer = _LFS_POINTER.format(present[name].rpartition(":")[2], os.path.getsize(path))
            if name_content(pointer.encode()) != committed[name]:
                if _with_lf(path) != committed[name]:
                    return False
                converted.append(name)
    except OSError:
        return False
    return not converted or _asks_for_crlf(location, converted)


def _asks_for_crlf(location: Location, paths: list[str]) -> bool:
    with suppress(KgError):
        if location.git.run("config", "--bool", "--get", "core.autocrlf").strip() == b"true":
            return True
    given = os.fsencode("\0".join(paths))
    return set(split(location.git.run("check-attr", "-z", "--stdin", "eol", given=given))[2::3]) == {"crlf"}


def _left_out(location: Location) -> set[str]:
    is_sparse = os.path.exists(os.path.join(location.git_dir, "info", "sparse-checkout"))
    listed = split(location.git.run("ls-files", "-z", "-t")) if is_sparse else []
    return {entry[2:] for entry in listed if entry[0] == "S"}


def _with_lf(path: str) -> str:
    return name_content(read_file(path).replace(b"\r\n", b"\n"))
