"""Tells when the libraries that a server reads are others than before, without starting it."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from xxhash import xxh3_64

from kg.repo.environment import find_program
from kg.repo.worktree import read_file

_PYTHON = "{python}"  # in a pattern: each environment that a server may take for the project's


def libraries_digest(root: str, patterns: Iterable[str]) -> str:
    """Of the names that match, and the contents of the files among them."""
    digest = xxh3_64()
    for pattern in patterns:
        homes = map(glob.escape, _python_homes(root)) if _PYTHON in pattern else [""]
        found = {path for home in homes for path in glob.glob(pattern.replace(_PYTHON, home), root_dir=root)}
        for path in sorted(found):
            digest.update(os.fsencode(path) + b"\0")
            with suppress(OSError):  # a folder has only its name
                digest.update(read_file(os.path.join(root, path)))
    return digest.hexdigest()


def _python_homes(root: str) -> Iterator[str]:
    yield from (".venv", "venv", os.path.expanduser("~/.local"))
    yield from filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    if python := find_program(root, "python3"):
        yield os.path.dirname(os.path.dirname(python))
