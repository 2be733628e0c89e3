"""JSON-RPC with a child process. No call waits without limit, whatever the child does."""

import json
import queue
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, NamedTuple

import msgspec

from kg.model.caller import stop_if_cancelled
from kg.model.errors import KgError
from kg.model.text import shorten
from kg.repo.runner import Child

METHOD_NOT_FOUND = -32601
MAX_MESSAGE_BYTES = 256_000_000
_LENGTH = re.compile(rb"Content-Length: (\d+)\r\n")
_MAX_HEADER_BYTES = 8000
_IN_FLIGHT = 32  # enough to keep a server busy, and few enough for a cancellation to be felt
_POLL_SECONDS = 0.05

Request = tuple[str, Any]  # method, parameters


class ServerFailed(KgError):
    """It crashed, hung, never finished loading, or broke the protocol."""

    code = "server_failed"


class Failure(NamedTuple):
    """An error that one side gives in reply to one request."""

    code: int
    message: str


class Connection:
    def __init__(self, name: str, child: Child, handle: Callable[[str, Any], Any]) -> None:
        """`handle` gets the server's requests and notifications, on another thread."""
        self._name, self._child, self._handle = name, child, handle
        self._changed = threading.Condition()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._last_id = 0
        self._waiting: set[int] = set()
        self._replies: dict[int, Any] = {}
        self._fault: str | None = None
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()

    @property
    def is_open(self) -> bool:
        return self._fault is None

    def close(self, fault: str = "was stopped") -> None:
        with self._changed:
            self._fault = self._fault or fault
            self._changed.notify_all()
        self._outbox.put(None)
        self._child.stop()

    def notify(self, method: str, parameters: Any) -> None:
        self._send({"method": method, "params": parameters})

    def ask(self, requests: Sequence[Request], seconds: float) -> list[Any]:
        """A result or a Failure for each. A server that answers none of them for `seconds` is ended."""
        ids: list[int] = []
        try:
            for method, parameters in requests:
                self._until_at_most(_IN_FLIGHT - 1, method, seconds)
                with self._changed:
                    self._last_id += 1
                    ids.append(self._last_id)
                    self._waiting.add(self._last_id)
                self._send(
                    {"id": ids[-1], "method": method} | ({} if parameters is None else {"params": parameters})
                )
            while self._waiting:
                self._until_at_most(len(self._waiting) - 1, requests[-1][0], seconds)
            return [self._replies[id] for id in ids]
        finally:
            with self._changed:
                for id in self._waiting:
                    self.notify("$/cancelRequest", {"id": id})
                self._waiting.clear()
                self._replies.clear()

    def wait(self, is_done: Callable[[], object], seconds: float) -> bool:
        """False if the time runs out. `is_done` is looked at after each message."""
        end = time.monotonic() + seconds
        with self._changed:
            while not is_done() and self._fault is None:
                stop_if_cancelled()
                if (left := end - time.monotonic()) <= 0:
                    return False
                self._changed.wait(min(left, _POLL_SECONDS))
            if is_done():
                return True
        raise self._failure()

    def _until_at_most(self, waiting: int, method: str, seconds: float) -> None:
        if not self.wait(lambda: len(self._waiting) <= max(waiting, 0), seconds):
            self.close(f"did not answer {method} within {seconds:g} s, and was stopped")
            raise self._failure()

    def _failure(self) -> ServerFailed:
        lines = [line.strip() for line in self._child.errors().splitlines() if line.strip()]
        said = [shorten(line, 300) for line in lines[:3] + lines[3:][-3:]]
        return ServerFailed(f"{self._name} {self._fault}." + " It wrote:" * bool(said), said)

    def _send(self, message: dict[str, Any]) -> None:
        body = msgspec.json.encode({"jsonrpc": "2.0", **message})
        self._outbox.put(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _write(self) -> None:
        with suppress(OSError, ValueError):  # it has ended, which the reader reports
            while data := self._outbox.get():
                self._child.stdin.write(data)
                if self._outbox.empty():
                    self._child.stdin.flush()

    def _read(self) -> None:
        with self._child.stdout as pipe:
            try:
                for body in _bodies(pipe):
                    self._receive(json.loads(body))
            except Exception as error:  # whatever a server sends must end it, and not just this thread
                self.close(f"broke the protocol ({shorten(str(error), 200)})")
        status = self._child.wait(1)
        self.close("closed its output" if status is None else f"ended with status {status}")

    def _receive(self, message: dict[str, Any]) -> None:
        with self._changed:
            id = message.get("id")
            if "method" in message:
                result = self._handle(message["method"], message.get("params"))
                if id is not None:
                    reply = {"error": result._asdict()} if isinstance(result, Failure) else {"result": result}
                    self._send({"id": id, **reply})
            elif id in self._waiting:
                error = message.get("error")
                failure = error and Failure(error.get("code", 0), shorten(str(error.get("message")), 300))
                self._replies[id] = failure or message.get("result")
                self._waiting.remove(id)
            self._changed.notify_all()


def _bodies(pipe: IO[bytes]) -> Iterator[bytes]:
    """pygls frames messages too, but importing that part takes longer than an edit with all its feedback."""
    size = 0
    while line := pipe.readline(_MAX_HEADER_BYTES):
        if not size and (found := _LENGTH.fullmatch(line)):
            size = int(found[1])
        elif size and not line.strip():
            if size > MAX_MESSAGE_BYTES:
                raise ValueError(f"a message of {size:,} bytes")
            if len(body := pipe.read(size)) < size:
                return
            yield body
            size = 0
