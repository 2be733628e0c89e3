"""What the processes that run users' queries share: how they start, and what ends them."""

import math
import os
import resource
import subprocess
import sys
import threading
import time

from kg.model.errors import KgError

OUT_OF_MEMORY = 77  # the worker's exit status
_WATCH_SECONDS = 0.05


def start_worker(module: str, language: str) -> "subprocess.Popen[bytes]":
    """Its one argument is the id of this process."""
    try:
        return subprocess.Popen(
            # The current directory is someone else's repository: nothing in it may be imported,
            # also not through a relative PYTHONPATH.
            [sys.executable, "-P", "-m", module, str(os.getpid())],
            cwd="/",
            env={name: value for name, value in os.environ.items() if not name.startswith("KGLITE_")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
    except OSError as error:
        raise KgError(f"The {language} worker could not be started: {error}") from None


class Watchdog(threading.Thread):
    """Ends the process when its parent is gone or it grows too large. kglite queries release the GIL.

    It polls because the alternatives are not portable or not exact: macOS enforces no memory limit,
    Linux's parent-death signal follows a thread, and a fork of the parent keeps our input open.
    """

    def __init__(self, parent: int) -> None:
        super().__init__(daemon=True)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self._parent = parent
        self._memory_limit = math.inf

    def allow(self, memory: int) -> None:
        """Bytes beyond what the process has taken so far."""
        self._memory_limit = _peak_memory() + memory

    def run(self) -> None:
        while os.getppid() == self._parent:
            if _peak_memory() > self._memory_limit:
                os._exit(OUT_OF_MEMORY)
            time.sleep(_WATCH_SECONDS)
        os._exit(0)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
