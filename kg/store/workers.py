"""What the processes that run users' queries share: how they start, talk and end."""

import math
import os
import resource
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec

from kg.repo.processes import DEVNULL, Process, start_worker

OUT_OF_MEMORY = 77  # the worker's exit status
_WATCH_SECONDS = 0.05


def start_query_worker(module: str, language: str) -> Process:
    """Its `main` is given the id of this process."""
    return start_worker(f"from {module} import main; main({os.getpid()})", language, stderr=DEVNULL)


def send(stream: IO[bytes], message: msgspec.Struct) -> None:
    """As MessagePack, after its length."""
    data = msgspec.msgpack.encode(message)
    stream.writelines([len(data).to_bytes(8), data])
    stream.flush()


def receive(stream: IO[bytes], kind: Any) -> Any:
    size = int.from_bytes(stream.read(8))
    data = stream.read(size)
    if not data or len(data) < size:
        raise EOFError
    return msgspec.msgpack.decode(data, type=kind)


class Watchdog(threading.Thread):
    """Ends the process when its parent is gone or it grows too large. kglite queries release the GIL.

    It polls because macOS enforces no memory limit, and does not end a process with its parent.
    """

    def __init__(self, parent: int) -> None:
        super().__init__(daemon=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self._parent = parent
        self._memory_limit = math.inf

    def allow(self, memory: int) -> None:
        """Bytes beyond what the process has taken so far."""
        self._memory_limit = _peak_memory() + memory

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """What the process takes inside is added to what it is allowed."""
        limit, before, self._memory_limit = self._memory_limit, _peak_memory(), math.inf
        yield
        self._memory_limit = limit + _peak_memory() - before

    def run(self) -> None:
        while os.getppid() == self._parent:
            if _peak_memory() > self._memory_limit:
                os._exit(OUT_OF_MEMORY)
            time.sleep(_WATCH_SECONDS)
        os._exit(0)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
