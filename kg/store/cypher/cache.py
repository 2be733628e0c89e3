"""The latest projections on disk. Any number of processes may share the folder."""

import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import xxhash

from kg.store.cypher import limits

_KEPT = 2
_PREFIX = "cypher-"  # the folder may hold other state
_DIGEST_BYTES = 16


class ProjectionFile:
    """`key` names all that the projection depends on."""

    def __init__(self, folder: str, key: str) -> None:
        self._path = Path(folder, f"{_PREFIX}{xxhash.xxh3_128_hexdigest(key.encode())}.kgl")

    def read(self) -> bytes | None:
        """None if the file is missing or damaged."""
        try:
            with self._path.open("rb", buffering=0) as file:
                digest, data = file.read(_DIGEST_BYTES), file.readall()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path)  # marks it as recently used
        return data if digest == xxhash.xxh3_128_digest(data) else None

    def write(self, data: bytes) -> None:
        """A full disk costs only the next build. The checksum stands in for a sync."""
        with suppress(OSError):
            handle, temporary = tempfile.mkstemp(".tmp", _PREFIX, self._path.parent)
            try:
                with open(handle, "wb") as file:
                    file.writelines([xxhash.xxh3_128_digest(data), data])
                os.replace(temporary, self._path)
            finally:
                Path(temporary).unlink(missing_ok=True)
            self._prune()

    def _prune(self) -> None:
        used = {}
        for path in self._path.parent.glob(f"{_PREFIX}*"):
            with suppress(FileNotFoundError):
                used[path] = path.stat().st_mtime
        others = sorted((p for p in used if p.suffix == ".kgl" and p != self._path), key=used.__getitem__)
        abandoned = [p for p in used if p.suffix == ".tmp" and used[p] < time.time() - limits.BUILD_SECONDS]
        for path in [*others[::-1][_KEPT - 1 :], *abandoned]:
            path.unlink(missing_ok=True)
