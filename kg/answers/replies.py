"""What all answers are made of."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

import msgspec
from msgspec import Struct

from kg.model.graph import Node
from kg.model.revision import Revision
from kg.model.text import shorten

T = TypeVar("T")
U = TypeVar("U")


class Screen(Protocol):
    def __call__(self, part: T, /) -> T: ...


class Answer(Struct):
    revision: Revision

    @property
    def exit_code(self) -> int:
        return 0

    def text(self) -> str:
        """Compact, for a person or a model to read."""
        return "\n".join([*self.lines(), f"revision {self.revision.text()} of {self.revision.root}"])

    def lines(self) -> Iterator[str]:
        yield from ()

    def screened(self, whole: Screen, secrets: Screen) -> Self:
        """For a model. `secrets` redacts those, and `whole` also takes out what `.aiignore` covers.

        A file's text is screened where it is read, and needs only `secrets`. Hiding the lines that an
        ignored file has too would confirm a model's guess at one.
        """
        return whole(self)


class Item(Struct):
    """A symbol, file, package or design item."""

    ref: str  # names exactly this one in another question
    name: str
    kind: str
    path: str | None
    line: int | None
    end_line: int | None
    signature: str | None
    is_test: bool

    @staticmethod
    def of(node: Node) -> "Item":
        name, kind = node.qualified_name or shorten(node.name, 200), node.kind or node.label.lower()
        return Item(node.ref, name, kind, node.path, node.line, node.end_line, node.signature, node.is_test)

    def text(self) -> str:
        if self.kind == "problem" and self.path:  # its ref does not say where it is
            return f"{self.ref} (problem {self.name}, {self.path}{f':{self.line}' if self.line else ''})"
        return f"{self.ref} ({self.kind}{f', line {self.line}' if self.line else ''})"


class Page(Struct, Generic[T]):
    items: list[T]
    total: int
    next_offset: int | None  # ask again with this `offset` for more

    def lines(
        self, show: Callable[[T], str], heading: str | None = None, *, empty: str = ""
    ) -> Iterator[str]:
        """`empty` is said where there are no items."""
        if empty and not self.total:
            yield empty
        if heading and self.total:
            yield f"{heading} ({self.total:,}):"
        for item in self.items:
            yield "  " + show(item).replace("\n", "\n  ")
        if self.next_offset is not None:
            yield "  " + more_text(self.total, self.next_offset)


class Window(NamedTuple):
    """Which items of each list a reply shows, and how many bytes of JSON they may take."""

    limit: int
    offset: int
    max_bytes: int

    def shared_by(self, lists: int) -> "Window":
        return self._replace(max_bytes=self.max_bytes // lists)

    def cut(self, items: Sequence[T]) -> Page[T]:
        return self.page(items, lambda item: item)

    def page(self, found: Sequence[U], make: Callable[[U], T]) -> Page[T]:
        """`make` runs only for what is shown. The first item is shown whatever its size."""
        items: list[T] = []
        room = self.max_bytes
        for each in found[self.offset : self.offset + self.limit]:
            item = make(each)
            room -= size_of(item) + 1
            if room < 0 and items:
                break
            items.append(item)
        end = self.offset + len(items)
        return Page(items, len(found), end if end < len(found) else None)


ALL = Window(10**9, 0, 10**12)  # for an answer that another is made from


def more_text(total: int, offset: int) -> str:
    return f"… {total - offset:,} more: ask again with offset {offset}"


def size_of(value: object) -> int:
    return len(msgspec.json.encode(value))


def in_reading_order(node: Node) -> tuple[bool, str, int, str]:
    return node.is_test, node.path or "", node.line or 0, node.id


def provenance_text(provider: str, precision: str) -> str:
    """Text leaves out the usual: syntax, a guess that its label tells, and what the design declares."""
    is_usual = provider == "tree-sitter" or precision == "declared"
    return "" if is_usual else f" [{precision}: {provider}]"


def lines_text(lines: Sequence[int]) -> str:
    return ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
