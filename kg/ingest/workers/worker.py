"""A worker process. It answers batches on its pipes, and ends when its parent closes them."""

import gc
import marshal
import os
import signal
import sys

from kg.ingest.documents import MARKDOWN
from kg.ingest.syntax.extract.extraction import extract
from kg.ingest.syntax.extract.packed import Packed, skipped

# Always the same here, so where a deeply nested file is cut does not depend on who asked.
_RECURSION_LIMIT = 2500


def main() -> None:
    for ending in (signal.SIGINT, signal.SIGPROF):
        signal.signal(ending, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    gc.disable()  # one sweep a batch is far cheaper than one every 700 tuples
    gc.freeze()
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    linker = None
    while size := int.from_bytes(requests.read(8)):
        task, setting, batch = marshal.loads(requests.read(size))
        if task == "extract":
            reply = marshal.dumps(_extract_all(batch, setting))
        else:  # a worker links for one build only, and is then stopped
            from kg.ingest.links import RECURSION_LIMIT, WorkerLinker

            sys.setrecursionlimit(RECURSION_LIMIT)
            linker = linker or WorkerLinker(*setting)
            reply = marshal.dumps(linker.link_packed(batch))
        replies.write(len(reply).to_bytes(8) + reply)
        replies.flush()
        if linker is None:
            gc.collect(0)  # all that the batch made, and none of the caches that outlive it
    os._exit(0)


def _extract_all(batch: list[tuple[str, bytes]], seconds: float) -> list[tuple[bytes | None, ...]]:
    sys.setrecursionlimit(_RECURSION_LIMIT)
    results = []
    for dialect, data in batch:
        # A parser stuck in C cannot be interrupted, but an alarm that nothing handles ends the process.
        # It counts processor time, so that a busy or suspended machine costs no file.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        results.append(tuple(_extract(dialect, data)))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return results


def _extract(dialect: str, data: bytes) -> Packed:
    try:
        if dialect == MARKDOWN:
            from kg.ingest.documents.parse import extract_document

            return extract_document(data)
        return extract(dialect, data)
    except ImportError:  # the installation is at fault, not the file
        raise
    except Exception as error:
        return skipped("extraction-failed", f"Not parsed: {type(error).__name__}: {error}"[:300])
