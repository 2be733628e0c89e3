"""Who asked for the operation that is running. A surface sets it, and any layer may read it."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

from kg.model.errors import Cancelled
from kg.model.revision import Progress

MEDIA_CAPABILITY = "kg/media-content"


class Caller(NamedTuple):
    name: str = "operator"  # for the records that it makes
    is_operator: bool = True  # a person at this machine, and no client of a server
    is_model: bool = False  # the reply goes to a language model
    progress: Progress | None = None
    cancelled: threading.Event | None = None
    max_reply_bytes: int | None = None  # in place of the workspace's own
    takes_media: bool = False  # its client has declared that it can pass on images and audio


class Deadline(threading.Event):
    """Cancels an operation at a time, with no thread to wait for it."""

    def __init__(self, end: float) -> None:
        super().__init__()
        self.end = end

    def is_set(self) -> bool:
        return time.monotonic() > self.end

    @contextmanager
    def paused(self) -> Iterator[None]:
        left, self.end = self.end - time.monotonic(), math.inf
        try:
            yield
        finally:
            self.end = time.monotonic() + left


_current: ContextVar[Caller | None] = ContextVar("caller", default=None)


def caller() -> Caller:
    return _current.get() or Caller()


@contextmanager
def called_by(who: Caller) -> Iterator[None]:
    earlier = _current.set(who)
    try:
        yield
    finally:
        _current.reset(earlier)


def untimed() -> AbstractContextManager[None]:
    """For work that does not count against the caller's deadline, if it has one."""
    cancelled = caller().cancelled
    return cancelled.paused() if isinstance(cancelled, Deadline) else nullcontext()


def stop_if_cancelled() -> None:
    if (cancelled := caller().cancelled) and cancelled.is_set():
        raise Cancelled("The operation was cancelled.")
