"""The engine's handle on one worker process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kg.model.errors import BadInput, KgError, Refused
from kg.store.cypher import limits, messages
from kg.store.cypher.messages import Failure, Message
from kg.store.workers import OUT_OF_MEMORY, send, start_query_worker

_ERRORS = {error.code: error for error in (KgError, BadInput, Refused)}


class WorkerProcess:
    def __init__(self) -> None:
        self._process = start_query_worker("kg.store.cypher.worker", "Cypher")
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._overdue: str | None = None

    def is_alive(self) -> bool:
        return self._overdue is None and self._process.poll() is None

    def send(self, message: Message) -> None:
        try:
            send(self._requests, message)
        except BrokenPipeError:
            self.receive()  # raises the cause
            raise self._cause_of_death() from None

    def receive(self) -> Message:
        try:
            reply = messages.receive(self._replies)
        except EOFError:
            raise self._cause_of_death() from None
        if isinstance(reply, Failure):
            raise _ERRORS[reply.code](reply.message)
        return reply

    @contextmanager
    def deadline(self, seconds: float, message: str) -> Iterator[None]:
        """Kills the worker once the time is up, so that `send` and `receive` raise `Refused(message)`."""

        def expire() -> None:
            self._overdue = message
            self.kill()

        timer = threading.Timer(seconds, expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def kill(self) -> None:
        """Safe from any thread."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._replies.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def _cause_of_death(self) -> KgError:
        status = self._process.wait()
        if self._overdue:
            return Refused(self._overdue)
        if status == OUT_OF_MEMORY:
            return Refused(
                f"The query needs more than {limits.QUERY_MEMORY_BYTES // limits.MIB:,} MiB of memory. "
                "Narrow it, or bound its paths."
            )
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return KgError(f"The Cypher worker stopped unexpectedly ({how}). The next query starts a new one.")
