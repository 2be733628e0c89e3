"""One request: who asks, the revisions that it reads, and what it may still spend."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from kg.model.caller import Caller, Deadline
from kg.model.errors import Cancelled, Refused
from kg.model.operation import Operation
from kg.model.revision import EMPTY, WORK_TREE
from kg.store.reader import GraphReader

T = TypeVar("T")
Ask = Callable[[str, dict[str, Any], Caller], Any]  # runs a method of the workspace by name


class Limits(NamedTuple):
    seconds: float = 30
    reply_bytes: int = 16_000_000


class Stopped(BaseException):
    """Ends the whole request. An `Exception` would end one field, and the others would go on."""

    def __init__(self, message: str) -> None:
        self.error = Refused(message)


class Request:
    def __init__(self, ask: Ask, who: Caller, limits: Limits) -> None:
        # A list in an answer is cut to a page before the whole reply would be refused.
        self._who = who._replace(max_reply_bytes=limits.reply_bytes // 2)
        self._ask, self._limits = ask, limits
        self._deadline = Deadline(time.monotonic() + limits.seconds)
        self._spent = 0
        self._pinned: dict[str, str] = {}  # what each name of a revision meant when it was first read

    def spend(self, size: int) -> None:
        """Counts bytes that the reply is sure to have."""
        self._spent += size
        self.check_size(self._spent)
        if time.monotonic() > self._deadline.end:
            raise self._late()

    def check_size(self, size: int) -> None:
        if size > self._limits.reply_bytes:
            raise Stopped(
                f"The reply is over the limit of {self._limits.reply_bytes:,} bytes."
                " Ask for fewer fields, or for smaller pages."
            )

    def read(self, at: str | None, question: Callable[[GraphReader], T]) -> T:
        name, started = at or WORK_TREE, time.monotonic()

        def timed(reader: GraphReader) -> T:
            self._pinned.setdefault(name, reader.revision.id)
            # Indexing is not counted. If it were stopped, a large repository could never be asked.
            self._deadline.end += time.monotonic() - started
            return question(reader)

        at = at if at == EMPTY else self._pinned.get(name, at)  # the history does not have the empty tree
        answer: T = self._ask("read", {"at": at, "question": timed}, self._who)
        return answer

    def perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        if (
            operation.effect != "reads" or operation.slow
        ):  # each has its own limits, and must not end half done
            with self._deadline.paused():
                return self._ask(operation.name, arguments, self._who)
        at = arguments.get("at")
        name = at or WORK_TREE
        if "at" not in arguments or ".." in f"{at} {arguments.get('base')}":
            return self._within_time(operation, arguments)
        if name not in self._pinned:
            self.read(at, lambda reader: None)
        answer = self._within_time(operation, arguments)
        if answer.revision.id != self._pinned[name]:  # a file was saved since an earlier field
            answer = self._within_time(operation, arguments | {"at": self._pinned[name]})
        return answer

    def _within_time(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        if timeout := arguments.get("timeout"):  # a worker process is stopped by this alone
            left = max(self._deadline.end - time.monotonic(), 0.001)
            arguments = arguments | {"timeout": min(timeout, left)}
        try:
            return self._ask(operation.name, arguments, self._who._replace(cancelled=self._deadline))
        except (Cancelled, Refused):
            if self._deadline.is_set():
                raise self._late() from None
            raise

    def _late(self) -> Stopped:
        return Stopped(
            f"The request took over the limit of {self._limits.seconds:g} s. Ask for less at once."
        )
