"""Writes several files as one. What was there is noted first, and put back unless the whole is confirmed."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import msgspec

from kg.model.errors import KgError, StaleBase
from kg.repo.location import Location, journal_path
from kg.repo.tree import Entry, Tree, name_of

_WAIT_SECONDS = 60


class Write(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None


class _Noted(msgspec.Struct):
    subject: str
    token: str
    writes: list[tuple[str, Entry | None, str | None]]  # each path, what it was, and the name of what it gets


class Journal:
    def __init__(self, location: Location, is_confirmed: Callable[[str, str], bool]) -> None:
        """`is_confirmed` is given the subject and the token of a write that was cut short."""
        self._tree, self._path, self._is_confirmed = Tree.of(location), journal_path(location), is_confirmed

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Inside, no other kg writes this work tree, and none has left it half written."""
        with ExitStack() as stack:
            # The folder itself, so that processes with different state folders take turns too.
            try:
                _lock(stack, self._tree.root, os.O_RDONLY)
            except OSError:  # NFS locks only what is open for writing
                _lock(stack, self._path + ".lock", os.O_RDWR | os.O_CREAT)
            self._recover()
            yield

    def write(self, subject: str, writes: Sequence[Write], confirm: Callable[[str], None]) -> None:
        """Call it while `locked`. The writes stand once `confirm` has stored the token that it is given."""
        noted = _Noted(subject, os.urandom(8).hex(), [(w.path, w.before, name_of(w.after)) for w in writes])
        try:
            with open(self._path + ".new", "wb") as file:
                file.write(msgspec.msgpack.encode(noted))
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, self._path)
        except OSError as error:
            raise KgError(f"Nothing was written: cannot keep {self._path}: {error.strerror}.") from None
        try:
            for path, before, after in writes:
                if name_of(self._tree.get(path)) != name_of(before):  # an editor takes no lock
                    raise StaleBase([path])
                self._tree.put(path, after, _draft(noted))
            confirm(noted.token)
        except BaseException:
            self._recover()
            raise
        os.unlink(self._path)

    def _recover(self) -> None:
        try:
            with open(self._path, "rb") as file:
                noted = msgspec.msgpack.decode(file.read(), type=_Noted)
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            raise KgError(f"Cannot read {self._path} ({error}). Check your files, and remove it.") from None
        if not self._is_confirmed(noted.subject, noted.token):
            for write in reversed(noted.writes):
                self._put_back(*write, _draft(noted))
        os.unlink(self._path)

    def _put_back(self, path: str, before: Entry | None, after: str | None, draft: str) -> None:
        """What somebody has changed since stays."""
        tree, beside = self._tree, path[: path.rfind("/") + 1] + draft
        try:
            if tree.status(beside):
                tree.put(beside, None, draft)
            present = tree.get(path)
        except KgError:  # it has become a link, or the like
            return
        if name_of(present) != after or (present and present.data is None and tree.names_in(path)):
            return
        try:
            for folder in tree.missing_folders(path):
                tree.put(folder, Entry(None), draft)
            tree.put(path, before, draft)
        except KgError as error:
            raise KgError(f"A change is half applied, and kg cannot take it back yet. {error}") from None


def _draft(noted: _Noted) -> str:
    return f".kg-{noted.token}.tmp"


def _lock(stack: ExitStack, path: str, flags: int) -> None:
    descriptor = os.open(path, flags, 0o600)
    stack.callback(os.close, descriptor)
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.005)
    raise KgError(f"Another process has been writing this work tree for {_WAIT_SECONDS} s. Try again.")
