"""The files of one state of a repository, wherever they are read from."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

from kg.model.revision import Digests

MAX_FILE_BYTES = 2 * 1024 * 1024
MAX_HASHED_BYTES = 100 * 1024 * 1024  # a larger file is known by its size alone

# A file's content is named by its SHA-256, or by one of these and a detail when it is not read.
TOO_LARGE, LINK, NESTED, UNREADABLE = "!large:", "!link:", "!repository:", "!unreadable:"


class Snapshot:
    def __init__(
        self,
        files: dict[str, str],
        commit: str | None,
        read: Callable[[Sequence[str]], Iterator[bytes | None]],
        executables: frozenset[str] = frozenset(),
    ) -> None:
        self.files = files  # path to content name
        self.commit = commit
        self.read = read  # the bytes of each path; None for a file that has gone since
        self.executables = executables  # the one part of a file's mode that git keeps

    def digests(self) -> Digests:
        return Digests.of(self.files, self.executables)


def name_content(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def name_large(size: int | str, sha256: str = "") -> str:
    """With its hash, an edit that keeps the size is another revision too."""
    return f"{TOO_LARGE}{size}:{sha256}"


def was_read(content: str) -> bool:
    return content[0] != "!"


def why_not_read(content: str) -> tuple[str, str]:
    """A diagnostic's code and message."""
    kind, _, detail = content.partition(":")
    size = detail.partition(":")[0]
    return {
        TOO_LARGE: ("too-large", f"Not read: {size} bytes is over the limit of {MAX_FILE_BYTES}."),
        LINK: ("symlink", "Not read: symbolic links are not followed."),
        NESTED: ("nested-repository", "Not entered: this is another repository. Run kg inside it."),
        UNREADABLE: ("unreadable", f"Not read: {detail}."),
    }[kind + ":"]


def set_aside_bad_names(files: dict[str, str]) -> dict[str, str]:
    """A name that is not UTF-8 cannot be stored or sent as JSON, so it is listed in escaped form."""
    if "".join(files).isascii():
        return files
    named = {}
    for path, content in files.items():
        shown = path.encode(errors="surrogateescape").decode(errors="backslashreplace")
        named[shown] = content if shown == path else UNREADABLE + "its name is not UTF-8"
    return named
