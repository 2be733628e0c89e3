"""A submodule is not entered, but the commit that it is at is part of the revision."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from kg.model.errors import KgError
from kg.repo.git import Git, finish, split
from kg.repo.location import follow

LIST, MODE = ".gitmodules", "160000"


def in_index(git: Git, folders: Sequence[str]) -> dict[str, str]:
    """Those that are submodules, each with the commit that git's index names."""
    rows = split(git.run("--literal-pathspecs", "ls-files", "-z", "--stage", "--", *folders))
    return {row.partition("\t")[2]: row.split()[1] for row in rows if row.startswith(MODE)}


def checked_out(folder: str) -> str | None:
    """None for one that has not been fetched."""
    with suppress(OSError, ValueError, KgError):
        git_dir = follow(os.path.join(folder, ".git"))
        if os.path.isfile(head := os.path.join(git_dir, "HEAD")):
            with open(head, encoding="ascii", errors="replace") as file:
                text = file.read(100).strip()
            if re.fullmatch("[0-9a-f]{40,64}", text):  # detached, as is usual, so git need not start
                return text
            return finish(Git(folder, git_dir).start_resolving("HEAD")).decode().strip() or None
    return None
