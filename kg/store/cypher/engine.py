"""Runs a query on a revision, keeping a worker process while queries come."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from kg.model.errors import KgError
from kg.model.graph import Edge, Node
from kg.store.cypher import limits
from kg.store.cypher.dialect import translate
from kg.store.cypher.guard import check_bounds, check_query
from kg.store.cypher.messages import Answer, Built, NeedsGraph, Open, Query, timeout_message
from kg.store.cypher.process import WorkerProcess
from kg.store.cypher.projection import batches
from kg.store.cypher.unknown_names import unknown_names

Load = Callable[[], tuple[Iterable[Node], Iterable[Edge]]]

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
    ) -> Rows:
        """`load` is called only if `revision` has no projection. Building one is outside of `timeout`."""
        check_bounds(timeout, max_rows)
        tokens = check_query(query, parameters)
        max_rows = min(max_rows, limits.RESULT_BYTES)  # more could not fit
        request = Query(translate(tokens), parameters, timeout, max_rows)
        with self._lock:
            if self._idle:
                self._idle.cancel()
            try:
                answer = self._ask(revision, load, request)
            finally:
                self._keep_or_stop_worker()
        return Rows(answer.columns, answer.rows, answer.truncated, unknown_names(tokens))

    def close(self) -> None:
        """Stops the worker, also in another thread's query. A later `run` starts a new one."""
        if worker := self._worker:
            worker.kill()
        with self._lock:
            self._stop_worker()

    def _ask(self, revision: str, load: Load, request: Query) -> Answer:
        worker = self._worker
        is_ready, self._revision = self._revision == revision, None
        if not (worker and is_ready and worker.is_alive()):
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
        too_slow = f"Preparing the graph for Cypher took more than {limits.BUILD_SECONDS:g} s."
        with worker.deadline(limits.BUILD_SECONDS, too_slow):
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
        self._worker = self._revision = self._idle = None
