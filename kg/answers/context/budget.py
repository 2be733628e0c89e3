"""Keeps a reply within a budget, both as JSON and as text."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec.structs import replace

from kg.answers.replies import Answer, size_of
from kg.model.revision import Revision

BYTES_PER_TOKEN = 4
_MAX_ROOT = 300  # bytes

T = TypeVar("T")


class Room:
    """The bytes that are left. An item is charged for its JSON, so its text must not be longer."""

    def __init__(self, empty: Answer, tokens: int, reserved: int) -> None:
        self.left = tokens * BYTES_PER_TOKEN - max(size_of(empty), len(empty.text().encode())) - reserved
        self.trimmed = False

    def add(self, to: list[T], item: T, keep_free: int = 0) -> bool:
        size = size_of(item) + 8  # for a comma, or for the word before it in the text
        if size > self.left - keep_free:
            self.trimmed = True
            return False
        to.append(item)
        self.left -= size
        return True

    def add_all(self, to: list[T], items: Iterable[T], share: float = 1) -> None:
        """From the start of `items`, in at most that share of what is left."""
        keep_free = int(self.left * (1 - share))
        for item in items:
            if not self.add(to, item, keep_free):
                return


def with_short_root(revision: Revision) -> Revision:
    """A folder's path can be as long as the smallest budget."""
    if size_of(revision.root) <= _MAX_ROOT:
        return revision
    return replace(revision, root="…" + revision.root[-_MAX_ROOT // 6 :])
