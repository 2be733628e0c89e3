"""Matches in worker processes, which are ended when the time is up or the caller cancels."""

import marshal
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import msgspec

from kg.model.caller import stop_if_cancelled
from kg.model.errors import KgError
from kg.repo.processes import start_worker
from kg.store.matching.patterns import Span, SyntaxPattern, TextPattern

Result = list[Span] | str | None  # a text's spans, why the pattern does not suit it, or None if not reached

_BYTES_PER_WORKER, _MAX_WORKERS = 300_000, 8
_POLL_SECONDS = 0.05
_decode = msgspec.json.Decoder(Result).decode


def match_apart(
    pattern: TextPattern | SyntaxPattern,
    texts: Sequence[tuple[bytes, str | None]],
    most: int,
    deadline: float,
) -> list[Result]:
    """Each text comes with its language. At least the first `most` spans are found."""
    size = sum(len(text) for text, _ in texts)
    count = min(size // _BYTES_PER_WORKER + 1, len(texts), os.cpu_count() or 1, _MAX_WORKERS)
    seconds = max(deadline - time.monotonic(), 0)
    results: list[Result] = [None] * len(texts)
    workers, outputs = [], []
    with ThreadPoolExecutor(count or 1) as threads:
        try:
            for n in range(count):
                job = type(pattern).__name__, pattern.arguments, list(texts[n::count]), most, seconds
                workers.append(start_worker("from kg.store.matching.worker import main; main()", "search"))
                outputs.append(threads.submit(workers[-1].communicate, marshal.dumps(job)))
            while wait(outputs, _POLL_SECONDS).not_done and time.monotonic() < deadline:
                stop_if_cancelled()
        finally:
            for worker in workers:
                worker.kill()
    for n, output in enumerate(outputs):
        printed, errors = output.result()
        if workers[n].returncode == 1 and not printed and time.monotonic() < deadline:
            raise KgError("The search failed: " + errors.decode(errors="replace").strip().rpartition("\n")[2])
        for at, line in enumerate(printed.split(b"\n")[:-1]):
            results[n + at * count] = _decode(line)
    return results
