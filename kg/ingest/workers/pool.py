"""Runs worker processes, so that a file that hangs or crashes a parser costs only itself.

`multiprocessing` does not fit: it cannot say which job killed a worker, forking is unsafe in a
server with threads, and spawning runs the caller's main script again.
"""

import marshal
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from kg.ingest.syntax.extract.packed import Packed, skipped
from kg.model.errors import KgError
from kg.repo.processes import Process, start_worker

FILE_SECONDS = 20.0
MAX_WORKERS = 8
_MAX_LINKERS = 3  # each holds what it has worked out, so more cost memory and repeat work
_LINKED_AT_ONCE = 8
_BATCH_BYTES = 100_000
_START = "from kg.ingest.workers.worker import main; main()"


class Job(NamedTuple):
    key: str
    dialect: str
    data: bytes


Results = list[tuple[Job, Packed]]


class _Worker:
    def __init__(self) -> None:
        self._process = self._start()
        self._is_dismissed = False

    @staticmethod
    def _start() -> Process:
        return start_worker(_START, "parser", own_session=False)

    def stop(self) -> str:
        """Returns what it wrote to standard error."""
        self._process.kill()
        with suppress(OSError, ValueError):
            return self._process.communicate()[1].decode(errors="replace")
        return ""

    def extract(self, batch: list[Job]) -> Results:
        process = self._process
        if (results := self._ask(batch)) is not None:
            return results
        if len(batch) > 1:
            return [result for job in batch for result in self.extract([job])]
        if process.returncode == -signal.SIGPROF:
            return [(batch[0], skipped("timeout", f"Not parsed: it took over {FILE_SECONDS:g} seconds."))]
        # Something else may have killed the worker, so the file gets a second chance.
        return self._ask(batch) or [
            (batch[0], skipped("parser-crashed", "Not parsed: it crashes the parser."))
        ]

    def _ask(self, batch: list[Job]) -> Results | None:
        reply = self.request("extract", FILE_SECONDS, [(job.dialect, job.data) for job in batch])
        return reply and list(zip(batch, map(Packed._make, reply), strict=True))

    def request(self, task: str, setting: object, batch: list[Any]) -> list[Any] | None:
        """None if the process died, in which case another has taken its place."""
        process = self._process
        assert process.stdin and process.stdout
        request = marshal.dumps((task, setting, batch))  # type: ignore[arg-type]
        with suppress(OSError, EOFError):
            process.stdin.write(len(request).to_bytes(8) + request)
            process.stdin.flush()
            reply: list[Any] = marshal.loads(process.stdout.read(int.from_bytes(process.stdout.read(8))))
            return reply
        if "Traceback" in (errors := self.stop()):
            raise KgError(f"A worker process cannot run: {errors.strip().splitlines()[-1]}")
        if not self._is_dismissed:
            self._process = self._start()
        return None

    def dismiss(self) -> None:
        """Ends it for good, also while another thread waits for it."""
        self._is_dismissed = True
        self._process.kill()


class Pool:
    """Starts workers as the work needs them."""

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
            if pending:
                self.close()

    @contextmanager
    def linking(self, paths: deque[str], setting: object) -> Iterator[deque[tuple[str, bytes]]]:
        """Workers take paths from the right and the caller from the left, so each keeps to its folders.

        Gives the queue of what they finish. The caller links whatever they have not when it gets there.
        """
        finished: deque[tuple[str, bytes]] = deque()
        workers = [
            self._idle.pop() if self._idle else _Worker() for _ in range(min(self.size - 1, _MAX_LINKERS))
        ]

        def serve(worker: _Worker) -> None:
            with suppress(IndexError, KgError, ValueError):
                while batch := [paths.pop() for _ in range(min(_LINKED_AT_ONCE, len(paths) // 8))]:
                    if not (reply := worker.request("link", setting, batch)):
                        break
                    finished.extend(zip(batch, reply, strict=True))

        threads = [threading.Thread(target=serve, args=(worker,), daemon=True) for worker in workers]
        for thread in threads:
            thread.start()
        try:
            yield finished
        finally:
            for worker, thread in zip(workers, threads, strict=True):
                worker.dismiss()
                thread.join()
                worker.stop()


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
