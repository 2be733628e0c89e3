"""The running servers of one work tree, kept from one question to the next."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kg.ingest.lsp.registry import Found
from kg.model.caller import stop_if_cancelled
from kg.repo.command import Exact
from kg.repo.runner import Permit

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client

IDLE_SECONDS = 900  # a server holds hundreds of megabytes


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.running: tuple[Client, tuple[Exact, str], str] | None = None  # with what it is, and its folder
        self._timer: threading.Timer | None = None

    def stop(self, *, unless_in_use: bool = False) -> None:
        is_free = self.lock.acquire(blocking=False)
        try:
            if (is_free or not unless_in_use) and (running := self.running):
                self.running = None
                self.stop_after(None)
                running[0].close(at_once=not is_free)
                shutil.rmtree(running[2], ignore_errors=True)
        finally:
            if is_free:
                self.lock.release()

    def stop_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        if seconds and self.running:
            self._timer = threading.Timer(seconds, self.stop, kwargs={"unless_in_use": True})
            self._timer.daemon = True
            self._timer.start()


class Pool:
    def __init__(self) -> None:
        self._slots: dict[tuple[str, ...], _Slot] = {}

    @contextmanager
    def using(self, found: Found, permit: Permit) -> Iterator["Client"]:
        """Starts it if it is not running, has crashed, or was started on another configuration."""
        slot = self._slots.setdefault((found.program, *found.arguments), _Slot())
        while not slot.lock.acquire(timeout=0.05):
            stop_if_cancelled()
        try:
            identity, running = (permit.exact, found.stamp()), slot.running
            if not (running and running[0].is_running and running[1] == identity):
                slot.stop()
                client, scratch = _started(found, permit)
                running = slot.running = client, identity, scratch
            yield running[0]
        finally:
            slot.stop_after(IDLE_SECONDS)
            slot.lock.release()

    def stop(self, found: Found) -> None:
        if slot := self._slots.get((found.program, *found.arguments)):
            slot.stop()

    def close(self) -> None:
        for slot in list(self._slots.values()):
            slot.stop()


def _started(found: Found, permit: Permit) -> tuple["Client", str]:
    from kg.ingest.lsp.client import Client

    scratch = os.path.realpath(tempfile.mkdtemp(prefix="kg-server-"))
    try:
        return Client(found.server, permit, scratch), scratch
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
