"""What identifies a state of the code base."""

import hashlib
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

DESIGN_FOLDERS = (".kg/", ".wcode/")  # in order of preference
BASELINE_PATH = ".kg/baseline.json"
AI_IGNORE = ".aiignore"  # in any folder: the files that no model may read
EMPTY = "empty"  # the revision with no files, which a first commit is compared with
PROPOSAL = "\0proposal"  # the work tree as a change set would leave it. No user can name it
WORK_TREE = "worktree"  # the name of the work tree wherever a revision is expected
STAGED = "\0staged"  # what `git commit` would record. No user can name it either

Origin = Literal["worktree", "commit", "empty", "store", "proposal", "staged"]
Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, out of how much


def is_ai_ignore(path: str) -> bool:
    return path.rpartition("/")[2] == AI_IGNORE


class Digests(Struct, frozen=True):
    """The same content gives the same digests, wherever it is read from."""

    code: str
    design: str

    @property
    def id(self) -> str:
        # The letter keeps an id apart from an abbreviated commit.
        return "r" + hashlib.sha256((self.code + self.design).encode()).hexdigest()[:16]

    @staticmethod
    def of(files: Mapping[str, str], executables: Collection[str] = ()) -> "Digests":
        modes = (f"{path}\0!executable" for path in executables if path in files)
        entries = sorted([*map("\0".join, files.items()), *modes])
        design: list[str] = []
        for folder in DESIGN_FOLDERS:  # a folder's entries stand together, and "0" comes after "/"
            inside = slice(bisect_left(entries, folder), bisect_left(entries, folder[:-1] + "0"))
            design += entries[inside]
            del entries[inside]
        return Digests(*(hashlib.sha256("\0".join(part).encode()).hexdigest() for part in (entries, design)))


class Revision(Struct, frozen=True):
    """The state that an answer was read from."""

    id: str
    origin: Origin
    commit: str | None  # for the work tree, the commit that is checked out
    root: str

    def text(self) -> str:
        if self.origin == "empty":
            return "the empty tree"
        if self.origin == "store":
            return "latest, in each repository"
        if self.origin == "proposal":
            return f"{self.id} (proposed)"
        if self.origin == "commit":
            return f"{self.id} (commit {(self.commit or '')[:10]})"
        what = "staged" if self.origin == "staged" else "work tree"
        return f"{self.id} ({what}{f' on {self.commit[:10]}' if self.commit else ''})"


class Totals(Struct, frozen=True):
    files: int
    symbols: int
    edges: int
    diagnostics: int


class HistoryEntry(Struct):
    id: str
    origin: Origin
    commit: str | None
    time: str
    code_digest: str
    design_digest: str
    totals: Totals


class Work(Struct, frozen=True):
    """How many files a build found changed, parsed and resolved."""

    changed: int = 0
    parsed: int = 0
    resolved: int = 0


class Commit(Struct, frozen=True):
    id: str
    time: str
    author: str
    subject: str


class FileChange(NamedTuple):
    path: str
    old_blob: str | None
    new_blob: str | None


Log = list[tuple[Commit, list[FileChange]]]  # newest first, without merges
Ancestry = list[tuple[Commit, list[str]]]  # each with its parents, and before them
