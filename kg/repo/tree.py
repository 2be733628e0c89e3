"""Reads and writes files by path, and only inside the work tree.

A path is walked from the root one open folder at a time, so a link swapped in meanwhile leads nowhere.
"""

import os
import posixpath
import stat
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Self

from kg.model.errors import BadInput, KgError, Refused
from kg.repo.environment import is_inside
from kg.repo.location import Location
from kg.repo.snapshot import name_content

FOLDER = "folder"  # in place of a hash
MAX_BYTES = 32 * 1024 * 1024
_MAX_DEPTH, _MAX_PATH = 100, 2000
_OPEN = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class Entry(NamedTuple):
    data: bytes | None  # None for a folder
    mode: int | None = None  # None for that of a new file


def name_of(entry: Entry | None) -> str | None:
    return entry and (FOLDER if entry.data is None else name_content(entry.data))


def folders_above(path: str) -> list[str]:
    """Outermost first."""
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


class Tree:
    def __init__(self, root: str, private: Sequence[str] = ()) -> None:
        """`private` are folders that are never entered, besides any `.git`."""
        self.root = root
        inner = (os.path.relpath(each, root) for each in private if each != root and is_inside(root, each))
        self._private = tuple(_folded(each) + "/" for each in inner)

    @classmethod
    def of(cls, location: Location) -> Self:
        return cls(location.root, [os.path.dirname(location.state), location.git_dir, location.common_dir])

    def checked(self, path: str) -> str:
        """In its one spelling. The disk is not looked at."""
        shown = repr(path[:200])
        if any(unicodedata.category(each) in ("Cc", "Cs") for each in path) or "\\" in path:
            raise BadInput(f"The path {shown} holds a control character or a backslash. Write it with `/`.")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if path.startswith(self.root + "/") and ".." not in parts:
            raise Refused(f"Give the path from the root: {path[len(self.root) + 1 :][:200]!r}.")
        if path.startswith("/") or ".." in parts:
            raise Refused(f"The path {shown} could lead outside the repository. Give it from the root.")
        if not parts:
            raise BadInput("Give the path of something in the repository.")
        if len(parts) > _MAX_DEPTH or len(path) > _MAX_PATH:
            raise Refused(
                f"The path {shown} is over the limit of {_MAX_PATH:,} characters or {_MAX_DEPTH} parts."
            )
        folded = _folded("/".join(parts))
        if any(part.rstrip(". ") == ".git" for part in folded.split("/")):
            raise Refused(f"{shown} is git's own, so kg does not open it.")
        if (folded + "/").startswith(self._private):
            raise Refused(f"{shown} is git's or kg's own state, so kg does not open it.")
        return "/".join(parts)

    def status(self, path: str) -> os.stat_result | None:
        """Of a link itself."""
        with self._inside(path, "read") as (folder, name):
            return None if folder is None else _status(folder, name, path)

    def get(self, path: str) -> Entry | None:
        with self._inside(path, "read") as (folder, name):
            if folder is None or (status := _status(folder, name, path)) is None:
                return None
            if stat.S_ISDIR(status.st_mode):
                return Entry(None, stat.S_IMODE(status.st_mode))
            _require_plain(status, path)
            with open(os.open(name, _OPEN, dir_fd=folder), "rb") as file:
                _require_plain(status := os.fstat(file.fileno()), path)
                return Entry(file.read(MAX_BYTES), stat.S_IMODE(status.st_mode))

    def names_in(self, path: str) -> list[str]:
        """Of a folder, or of the root if `path` is empty."""
        with self._inside(posixpath.join(path, "*"), "list") as (folder, _):
            return [] if folder is None else sorted(os.listdir(folder))

    def missing_folders(self, path: str) -> list[str]:
        return [folder for folder in folders_above(path) if not self.status(folder)]

    def put(self, path: str, entry: Entry | None, draft: str) -> None:
        """Replaces or removes one thing, at once. `draft` is a free name, for a file on its way."""
        with self._inside(path, "write") as (folder, name):
            if folder is None:
                raise KgError(f"Cannot write {path}: its folder is gone.")
            old = _status(folder, name, path)
            if entry is None:
                if old:
                    (os.rmdir if stat.S_ISDIR(old.st_mode) else os.unlink)(name, dir_fd=folder)
            elif entry.data is None:
                os.mkdir(name, 0o777 if entry.mode is None else entry.mode, dir_fd=folder)
            else:
                flags, mode = os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if entry.mode is None else 0o600
                with open(os.open(draft, flags, mode, dir_fd=folder), "wb") as file:
                    file.write(entry.data)
                    file.flush()
                    if old:
                        with suppress(PermissionError):
                            os.fchown(file.fileno(), old.st_uid, old.st_gid)
                        _copy_attributes(folder, name, file.fileno())
                    if entry.mode is not None:
                        os.fchmod(file.fileno(), entry.mode)
                    os.fsync(file.fileno())
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)

    @contextmanager
    def _inside(self, path: str, verb: str) -> Iterator[tuple[int | None, str]]:
        """The open folder that holds a path, or None if there is none, and the name in it."""
        *folders, name = self.checked(path).split("/")
        opened: list[int] = []
        try:
            opened.append(os.open(self.root, os.O_RDONLY | os.O_DIRECTORY))
            for part in folders:
                if (status := _status(opened[0], part, path)) is None:
                    yield None, name
                    return
                if stat.S_ISLNK(status.st_mode):
                    raise Refused(
                        f"{path} is behind a symbolic link, which could lead out of the repository."
                    )
                opened.append(os.open(part, _OPEN | os.O_DIRECTORY, dir_fd=opened[0]))
                os.close(opened.pop(0))
                with suppress(FileNotFoundError):
                    os.lstat(".git", dir_fd=opened[0])
                    raise Refused(f"{path} is in another repository. Run kg inside that one.")
            yield opened[0], name
        except OSError as error:
            raise KgError(f"Cannot {verb} {path[:200]}: {error.strerror}.") from None
        finally:
            for each in opened:
                os.close(each)


def _status(folder: int, name: str, path: str) -> os.stat_result | None:
    try:
        status = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None
    # Where the disk ignores letter case, another spelling would pass every rule about paths.
    if name not in os.listdir(folder):
        with suppress(FileNotFoundError):
            if os.lstat(name, dir_fd=folder).st_ino == status.st_ino:
                raise Refused(f"{path} is spelled differently on disk.")
    return status


def _copy_attributes(folder: int, name: str, target: int) -> None:
    """On Linux they hold the access control list, without which a group could gain what one user had."""
    if sys.platform != "linux":
        return
    with suppress(OSError), open(os.open(name, _OPEN, dir_fd=folder), "rb") as source:
        for key in os.listxattr(source.fileno()):
            if key.startswith(("user.", "system.", "security.selinux")):  # others vouch for the old content
                with suppress(OSError):
                    os.setxattr(target, key, os.getxattr(source.fileno(), key))


def _require_plain(status: os.stat_result, path: str) -> None:
    if stat.S_ISLNK(status.st_mode):
        raise Refused(f"{path} is a symbolic link, which could lead out of the repository.")
    if not stat.S_ISREG(status.st_mode):
        raise Refused(f"{path} is not a regular file.")
    if status.st_nlink > 1:
        raise Refused(f"{path} is a hard link, so it may also be a file outside the repository.")
    if status.st_size > MAX_BYTES:
        raise Refused(f"{path} is over the limit of {MAX_BYTES:,} bytes.")


def _folded(path: str) -> str:
    """As the most forgiving file system compares names."""
    return "".join(each for each in path if unicodedata.category(each) != "Cf").casefold()
