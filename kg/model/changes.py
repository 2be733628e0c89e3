"""The records of change sets."""

from typing import Literal

from msgspec import Struct

from kg.model.record import Record

FileState = Literal["pending", "accepted", "rejected", "applied", "undone"]
WAITING = ("pending", "accepted")


class PlannedFile(Struct):
    path: str
    base: str | None  # a SHA-256, `folder`, or None where nothing may be there
    result: str | None
    mode: int | None  # for where it has to be made
    moved_from: str | None = None
    state: FileState = "pending"
    by_person: bool = False  # who accepted or rejected it


class ChangeSet(Record):
    """Its id is that of its work tree, a slash, and the hash of its paths, bases and results."""

    KIND = "change-set"

    title: str
    author: str
    time: str  # of the last thing that happened to it
    files: list[PlannedFile]
    made_folders: tuple[str, ...] = ()
    last_write: str = ""  # the journal's token

    @property
    def group(self) -> str:
        return self.id.partition("/")[0]

    @property
    def name(self) -> str:
        return self.id.partition("/")[2]

    @property
    def moves(self) -> dict[str, str]:
        """Where each moved file went or, once that is undone, came back to."""
        moved = [(file.moved_from, file.path, file.state) for file in self.files if file.moved_from]
        return dict((to, source) if state == "undone" else (source, to) for source, to, state in moved)

    @property
    def state(self) -> str:
        states = {"pending" if file.state in WAITING else file.state for file in self.files}
        return next(each for each in ("pending", "applied", "undone", "rejected") if each in states)


class Content(Record):
    """What a file of a change set was, or is to be. Its id is its SHA-256."""

    KIND = "change-content"

    compressed: bytes
