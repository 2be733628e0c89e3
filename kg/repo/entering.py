"""A work tree whose revision also covers the uncommitted edits in its submodules."""

import marshal
import os
from collections.abc import Callable
from contextlib import suppress

from kg.model.errors import KgError
from kg.repo import snapshot, submodules
from kg.repo.checkout import is_checkout_of
from kg.repo.location import Location, write_atomically
from kg.repo.worktree import WorkTree


class EnteringWorkTree(WorkTree):
    """No code of a submodule is in the graph, so its edits matter only to proof. They cost a scan to find."""

    def __init__(self, location: Location, keeps_proof: Callable[[], bool]) -> None:
        super().__init__(location)
        self._keeps_proof = keeps_proof
        self._entered: dict[str, EnteringWorkTree] = {}
        self._edits: tuple[snapshot.Snapshot, str] | None = None

    def close(self) -> None:
        super().close()
        while self._entered:
            self._entered.popitem()[1].close()

    def _submodule_content(self, path: str, indexed: str) -> str:
        commit = submodules.checked_out(self._root + path)
        if not (commit and self._keeps_proof()):
            return snapshot.NESTED + (commit or indexed)
        try:
            return snapshot.NESTED + commit + self._inside(path)._uncommitted(commit)
        except KgError as error:
            raise KgError(f"In the submodule {path}: {error.message}") from None

    def _inside(self, path: str) -> "EnteringWorkTree":
        if path not in self._entered:
            self._entered[path] = EnteringWorkTree(Location(self._root + path), lambda: True)
            if self._wants_watcher:
                self._entered[path].watch()
        return self._entered[path]

    def _uncommitted(self, commit: str) -> str:
        """Empty if the files are as git checks the commit out."""
        present = self.snapshot()
        if not (self._edits and self._edits[0] is present):
            files, executables = self._listing_of(commit)
            is_clean = present.executables == executables.intersection(present.files) and is_checkout_of(
                self._location, files, present.files
            )
            self._edits = present, "" if is_clean else "+" + present.digests().id
        return self._edits[1]

    def _listing_of(self, commit: str) -> tuple[dict[str, str], frozenset[str]]:
        """Its files and executables. The last are kept, since they take a read of every file."""
        path = os.path.join(self._location.state, "commit-files")
        with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as file:
            known, files, executables = marshal.loads(file.read())
            if known == commit:
                return files, executables
        from kg.repo.commits import read_commit

        found = read_commit(self._location.git, commit, {})[0]
        with suppress(OSError):
            write_atomically(path, marshal.dumps((commit, found.files, found.executables)))
        return found.files, found.executables
