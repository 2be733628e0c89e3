"""Runs extraction in worker processes, so that a file that hangs or crashes a parser costs only itself.

`multiprocessing` does not fit: it cannot say which job killed a worker, forking is unsafe in a
server with threads, and spawning runs the caller's main script again.
"""

import marshal
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from kg.ingest.syntax.extract.packed import Packed, skipped
from kg.model.errors import KgError

FILE_SECONDS = 20.0
MAX_WORKERS = 8
_BATCH_BYTES = 100_000
# The worker gets this process's import path and nothing of the current folder, which is not ours.
_START = "import sys; sys.path[:] = sys.argv[1:]; from kg.ingest.syntax.extract.worker import main; main()"


class Job(NamedTuple):
    key: str
    dialect: str
    data: bytes


Results = list[tuple[Job, Packed]]


class _Worker:
    def __init__(self) -> None:
        self._process = self._start()

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        package = os.path.abspath(__file__).rsplit(os.sep, 5)[0]
        trusted = (path for path in map(os.path.abspath, sys.path) if path == package or path != os.getcwd())
        pipe = subprocess.PIPE
        command = [sys.executable, "-I", "-S", "-c", _START, *trusted]
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)

    def stop(self) -> str:
        """Returns what it wrote to standard error."""
        self._process.kill()
        with suppress(OSError, ValueError):
            return self._process.communicate()[1].decode(errors="replace")
        return ""

    def extract(self, batch: list[Job]) -> Results:
        started = time.monotonic()
        if (results := self._ask(batch)) is not None:
            return results
        if len(batch) > 1:
            return [result for job in batch for result in self.extract([job])]
        if time.monotonic() - started >= FILE_SECONDS:
            return [(batch[0], skipped("timeout", f"Not parsed: it took over {FILE_SECONDS:g} seconds."))]
        # Something else may have killed the worker, so the file gets a second chance.
        return self._ask(batch) or [
            (batch[0], skipped("parser-crashed", "Not parsed: it crashes the parser."))
        ]

    def _ask(self, batch: list[Job]) -> Results | None:
        process = self._process
        assert process.stdin and process.stdout
        request = marshal.dumps((FILE_SECONDS, [(job.dialect, job.data) for job in batch]))
        with suppress(OSError, EOFError):
            process.stdin.write(len(request).to_bytes(8) + request)
            process.stdin.flush()
            reply = marshal.loads(process.stdout.read(int.from_bytes(process.stdout.read(8))))
            return list(zip(batch, map(Packed._make, reply), strict=True))
        if "Traceback" in (errors := self.stop()):
            raise KgError(f"The extraction process cannot run: {errors.strip().splitlines()[-1]}")
        self._process = self._start()
        return None


class Pool:
    """Starts workers as the work needs them. One stays, so that the next edit does not wait for it."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.size = min(usable or 1, MAX_WORKERS)

    def warm(self, count: int = 1) -> None:
        while len(self._idle) < count:
            self._idle.append(_Worker())

    def close(self, keep: int = 0) -> None:
        while len(self._idle) > keep:
            self._idle.pop().stop()

    def extract(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Packed]]:
        """Results come in any order. Jobs are drawn only a little ahead, which bounds memory."""
        waiting: SimpleQueue[list[Job] | None] = SimpleQueue()
        finished: SimpleQueue[Results | Exception] = SimpleQueue()
        busy: list[_Worker] = []
        pending = 0

        def serve(worker: _Worker) -> None:
            while batch := waiting.get():
                try:
                    finished.put(worker.extract(batch))
                except Exception as error:
                    finished.put(error)
                    return

        def collect() -> Results:
            if isinstance(results := finished.get(), Exception):
                raise results
            return results

        try:
            for batch in _batches(jobs):
                if len(busy) < self.size:
                    busy.append(self._idle.pop() if self._idle else _Worker())
                    threading.Thread(target=serve, args=(busy[-1],), daemon=True).start()
                waiting.put(batch)
                pending += 1
                if pending > 4 * self.size:
                    yield from collect()
                    pending -= 1
            while pending:
                yield from collect()
                pending -= 1
        finally:
            for _ in busy:
                waiting.put(None)
            self._idle += busy
            self.close(keep=0 if pending else 1)


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += len(job.data) + 500
        if size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
