"""Notices that the graph has changed, once for all subscribers."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Hashable

from starlette.concurrency import run_in_threadpool

from kg.model.errors import KgError

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.2, 2.0


class Changes:
    """Polls only while someone listens. A listener that is slow skips to the latest state."""

    def __init__(self, version: Callable[[], Hashable]) -> None:
        self._read_version = version
        self._listeners: set[asyncio.Event] = set()
        self._polling: asyncio.Task[None] | None = None
        self._version: Hashable = None

    @property
    def listeners(self) -> int:
        return len(self._listeners)

    async def follow(self) -> AsyncGenerator[None, None]:
        """Yields for the present state, and after each change."""
        changed = asyncio.Event()
        self._listeners.add(changed)
        if self._version is not None:
            changed.set()
        self._polling = self._polling or asyncio.create_task(self._poll())
        try:
            while await changed.wait():
                changed.clear()
                yield
        finally:
            self._listeners.remove(changed)

    async def _poll(self) -> None:
        try:
            while self._listeners:
                started = time.monotonic()
                try:
                    version = await run_in_threadpool(self._read_version)
                except (KgError, OSError) as error:  # each listener meets it too, and reports it
                    version = str(error)
                if version != self._version:
                    self._version = version
                    for listener in self._listeners:
                        listener.set()
                # Where a look is costly, as with no change events from the system, it is taken less often.
                await asyncio.sleep(
                    min(max(10 * (time.monotonic() - started), _SHORTEST_PAUSE), _LONGEST_PAUSE)
                )
        finally:
            self._polling = self._version = None
