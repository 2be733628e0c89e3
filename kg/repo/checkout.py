"""The ways in which a clean checkout differs from its commit."""

import os
from collections.abc import Callable

from kg.model.graph import Node
from kg.repo.git import split
from kg.repo.location import Location
from kg.repo.snapshot import name_content
from kg.repo.worktree import read_file


def checkout_differences(location: Location) -> Callable[[Node], bool]:
    """Tells whether a commit's file is only left out by a sparse checkout, or checked out with CRLF."""
    is_sparse = os.path.exists(os.path.join(location.git_dir, "info", "sparse-checkout"))
    listed = split(location.git.run("ls-files", "-z", "-t")) if is_sparse else []
    left_out = {entry[2:] for entry in listed if entry[0] == "S"}

    def is_unchanged(file: Node) -> bool:
        path = os.path.join(location.root, file.ref)
        if file.ref in left_out:
            return not os.path.lexists(path)
        try:  # in source files, line ends are layout already
            return not file.get("language") and name_content(
                read_file(path).replace(b"\r\n", b"\n")
            ) == file.get("sha256")
        except OSError:
            return False

    return is_unchanged
