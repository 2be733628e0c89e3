"""Tells which files differ from a commit, with no index and no filter of git's."""

import hashlib
import os
from collections.abc import Sequence

from kg.repo.git import Git, split
from kg.repo.worktree import read_file


class Committed:
    """One commit's files."""

    def __init__(self, git: Git, root: str, commit: str) -> None:
        self._root, self.commit = root, commit
        entries = (
            line.partition("\t") for line in split(git.run("ls-tree", "-r", "-z", "--full-tree", commit))
        )
        self._blobs = {path: details for details, _, path in entries}

    def differing(self, paths: Sequence[str]) -> list[str]:
        return [path for path in paths if self._differs(path)]

    def _differs(self, path: str) -> bool:
        if path not in self._blobs:
            return True
        mode, _, blob = self._blobs[path].split()
        if not mode.startswith("100"):  # a link or a submodule
            return False
        try:
            data = read_file(os.path.join(self._root, path))
        except OSError:
            return False
        kind = "sha1" if len(blob) == 40 else "sha256"
        # Git may have checked it out with CRLF.
        forms = {data, data.replace(b"\r\n", b"\n")} if b"\r" in data else {data}
        return all(
            hashlib.new(kind, b"blob %d\0%b" % (len(form), form)).hexdigest() != blob for form in forms
        )
