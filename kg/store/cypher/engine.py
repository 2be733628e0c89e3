"""Runs a query on a revision, keeping a worker process while queries come."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from msgspec import Struct

from kg.model.errors import KgError
from kg.model.graph import Edge, Node
from kg.store.cypher import limits
from kg.store.cypher.amendments import Amendment
from kg.store.cypher.dialect import translate
from kg.store.cypher.guard import check_query
from kg.store.cypher.messages import Amend, Answer, Built, NeedsGraph, Open, Query, timeout_message
from kg.store.cypher.process import WorkerProcess
from kg.store.cypher.projection import amending, batches
from kg.store.cypher.unknown_names import unknown_names
from kg.store.reader import GraphReader

Load = Callable[[], tuple[Iterable[Node], Iterable[Edge]]]
Amender = Callable[[GraphReader], Amendment | None]  # given the reader that the worker's copy is of

_GRACE_SECONDS = 0.5  # for kglite to stop by itself, which keeps the worker


class Rows(Struct):
    columns: list[str]
    rows: list[list[Any]]  # JSON values
    truncated: bool  # there were more rows than the cap
    warnings: list[str] = []  # labels in the query that the vocabulary lacks


class CypherEngine:
    """Threads may share one. Their queries run one after another."""

    def __init__(self, cache_dir: str) -> None:
        self._cache_dir = os.path.abspath(cache_dir)
        self._lock = threading.Lock()
        self._worker: WorkerProcess | None = None
        self._revision: str | None = None  # set while the worker waits for a query
        self._reader: GraphReader | None = None  # of that revision
        self._idle: threading.Timer | None = None

    def run(
        self,
        revision: str,
        load: Load,
        query: str,
        parameters: dict[str, Any],
        *,
        timeout: float,
        max_rows: int,
        reader: GraphReader | None = None,
        since: Amender = lambda _: None,
    ) -> Rows:
        """`load` is called only if `revision` has no projection, and `since` cannot amend the last one.

        Building one is outside of `timeout`.
        """
        tokens = check_query(query, parameters)
        max_rows = min(max_rows, limits.RESULT_BYTES)  # more could not fit
        request = Query(translate(tokens), parameters, timeout, max_rows, query)
        with self._lock:
            if self._idle:
                self._idle.cancel()
            try:
                answer = self._ask(revision, load, since, request)
            finally:
                self._reader = reader
                self._keep_or_stop_worker()
        return Rows(answer.columns, answer.rows, answer.truncated, unknown_names(tokens))

    def close(self) -> None:
        """Stops the worker, also in another thread's query. A later `run` starts a new one."""
        if worker := self._worker:
            worker.kill()
        with self._lock:
            self._stop_worker()

    def _ask(self, revision: str, load: Load, since: Amender, request: Query) -> Answer:
        worker, held, self._revision = self._worker, self._revision, None
        is_ready = worker is not None and held is not None and worker.is_alive()
        if worker and is_ready and held != revision:
            is_ready = _amend(worker, since(self._reader) if self._reader else None)
        if not (worker and is_ready):
            worker = self._start_worker(revision, load)
        with worker.deadline(request.timeout + _GRACE_SECONDS, timeout_message(request.timeout)):
            try:
                worker.send(request)
                answer = worker.receive()
            except KgError:
                self._revision = revision  # it has replied or died; after Ctrl-C it would still be busy
                raise
        self._revision = revision
        assert isinstance(answer, Answer)
        return answer

    def _start_worker(self, revision: str, load: Load) -> WorkerProcess:
        self._stop_worker()
        worker = self._worker = WorkerProcess()
        with _building(worker):
            worker.send(Open(self._cache_dir, revision, limits.QUERY_MEMORY_BYTES))
            if isinstance(worker.receive(), NeedsGraph):
                for batch in batches(*load()):
                    worker.send(batch)
                worker.send(Built())
                worker.receive()
        return worker

    def _keep_or_stop_worker(self) -> None:
        if self._worker and self._revision is not None and self._worker.is_alive():
            self._idle = threading.Timer(limits.IDLE_SECONDS, self._stop_idle_worker)
            self._idle.daemon = True
            self._idle.start()
        else:
            self._stop_worker()

    def _stop_idle_worker(self) -> None:
        with self._lock:
            if self._idle is threading.current_thread():  # or a query came while this waited for the lock
                self._stop_worker()

    def _stop_worker(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._worker:
            self._worker.close()
        self._worker = self._revision = self._reader = self._idle = None


def _building(worker: WorkerProcess) -> AbstractContextManager[None]:
    too_slow = f"Preparing the graph for Cypher took more than {limits.BUILD_SECONDS:g} s."
    return worker.deadline(limits.BUILD_SECONDS, too_slow)


def _amend(worker: WorkerProcess, change: Amendment | None) -> bool:
    """False if the worker must be replaced."""
    if change is None:
        return False
    try:
        with _building(worker):
            worker.send(Amend())
            for batch in amending(change):
                worker.send(batch)
            worker.send(Built())
            worker.receive()
    except KgError:
        return False
    return True
