"""Keeps a process that stays from holding memory which it has freed."""

import ctypes
import gc
import time

_MOST_ARENAS = -8  # glibc's M_ARENA_MAX
_RELEASE_SECONDS = 10

_libc = ctypes.CDLL(None)
_released_at = 0.0


def settle() -> None:
    """Call once the imports are done, and before the first thread starts."""
    gc.freeze()
    gc.enable()
    # glibc gives each thread an arena, and each comes to hold the most that any request needed.
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_MOST_ARENAS, 1)


def release() -> None:
    """Now and then, gives back the free pages that lie between used ones, which glibc never does itself."""
    global _released_at
    if time.monotonic() - _released_at > _RELEASE_SECONDS and hasattr(_libc, "malloc_trim"):
        _released_at = time.monotonic()
        _libc.malloc_trim(0)
