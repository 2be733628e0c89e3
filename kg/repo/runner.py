"""The one way to run a program that may run a repository's code: permitted, bounded, and with no shell."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, NamedTuple, Self

from kg.model.caller import stop_if_cancelled
from kg.model.errors import KgError, Refused
from kg.repo.command import SCRATCH, Command, Exact, exact
from kg.repo.environment import scrubbed_environment
from kg.repo.processes import spawn

__all__ = ["SCRATCH", "Child", "Command", "Outcome", "Permit", "Unavailable", "run", "start"]

_GUARDIAN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "guardian.py")
SECONDS, OUTPUT_BYTES = 600, 1_000_000  # unless an operation sets its own
_POLL_SECONDS, _END_SECONDS = 0.05, 5
_ERROR_BYTES = 16_000


class Permit(NamedTuple):
    """Leave to run a command. Only `kg.actions.trust` makes one."""

    root: str
    command: Command
    exact: Exact


class Outcome(NamedTuple):
    status: int | None  # negative for a signal; None if it timed out or is unavailable
    timed_out: bool
    unavailable: bool  # it could not be started, and `output` says why
    output: str  # standard output and error together: their start and their end
    truncated: bool
    seconds: float


class Unavailable(KgError):
    """The program is not installed, or cannot be started."""

    code = "unavailable"


def run(
    permit: Permit, *, timeout: float = SECONDS, max_bytes: int = OUTPUT_BYTES, scratch: str | None = None
) -> Outcome:
    """Runs to the end, with no input. Raises Cancelled, once the program is ended, if the caller cancels."""
    stop_if_cancelled()
    began = time.monotonic()
    try:
        process = _Guarded(permit, scratch, subprocess.DEVNULL, subprocess.STDOUT)
    except Unavailable as error:
        return Outcome(None, False, True, error.message, False, time.monotonic() - began)
    with process:
        output = _Drain(process.stdout, max_bytes)
        while process.poll() is None and time.monotonic() - began < timeout:
            stop_if_cancelled()
            output.join(_POLL_SECONDS)
            if not output.is_alive():
                process.wait(_POLL_SECONDS)
        status = process.poll()
    output.join(_END_SECONDS)
    return Outcome(
        status, status is None, False, output.text(), output.left_out > 0, time.monotonic() - began
    )


def start(permit: Permit, *, scratch: str | None = None) -> "Child":
    """Starts a program to talk to. Raises Unavailable."""
    return Child(permit, scratch)


class _Guarded:
    """A program under a guardian, which ends it and all that it started when kg ends, in whatever way."""

    def __init__(self, permit: Permit, scratch: str | None, stdin: int, stderr: int) -> None:
        words, environment = _prepared(permit, scratch)
        reading, writing = os.pipe()
        self._report = os.fdopen(reading)
        try:
            self._guardian = spawn(
                [sys.executable, "-I", "-S", _GUARDIAN, str(os.getpid()), str(writing), *words],
                folder=permit.exact.folder,
                environment=environment,
                stdin=stdin,
                stderr=stderr,
                shared=[writing],
                own_session=True,
                tied=False,  # it notices kg's end itself, and must live to end the rest
            )
        except (OSError, UnicodeError) as error:
            self._report.close()
            raise Unavailable(f"Cannot start {permit.command.program!r}: {error}.") from None
        finally:
            os.close(writing)
        first = self._report.readline().strip()
        if not first.isdigit():
            self._report.close()
            self._guardian.communicate()
            raise Unavailable(f"Cannot start {permit.command.program!r}: {first or 'it ended at once'}.")
        assert self._guardian.stdout
        self.pid, self.stdout = int(first), self._guardian.stdout
        self._status: int | None = None
        self._lock = threading.Lock()

    def poll(self) -> int | None:
        """The exit status, negative for a signal, or None while it runs."""
        with self._lock:
            if self._status is None and self._guardian.poll() is not None:
                with self._report:
                    reported = self._report.readline()
                self._status = int(reported or -signal.SIGKILL)
                if not reported:  # the guardian was killed
                    with suppress(OSError):
                        os.killpg(self.pid, signal.SIGKILL)
            return self._status

    def wait(self, timeout: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._guardian.wait(timeout)
        return self.poll()

    def stop(self) -> None:
        """Kills it and all that it started. Any thread may call this, at any time."""
        self._guardian.terminate()
        if self.wait(_END_SECONDS) is None:
            self._guardian.kill()
            self.wait(_END_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class Child(_Guarded):
    """Write to `stdin` and read `stdout`, which are buffered. Whoever reads `stdout` closes it at its end."""

    def __init__(self, permit: Permit, scratch: str | None) -> None:
        super().__init__(permit, scratch, subprocess.PIPE, subprocess.PIPE)
        assert self._guardian.stdin and self._guardian.stderr
        self.stdin = self._guardian.stdin
        self._errors = _Drain(self._guardian.stderr, _ERROR_BYTES)

    def errors(self) -> str:
        """The start and the end of its standard error so far."""
        if self.poll() is not None:
            self._errors.join(_END_SECONDS)
        return self._errors.text()

    def stop(self) -> None:
        super().stop()
        with suppress(OSError):
            self.stdin.close()


def _prepared(permit: Permit, scratch: str | None) -> tuple[list[str], dict[str, str]]:
    root, command, permitted = permit
    if exact(root, command) != permitted:
        raise Refused(f"{command.program!r} or its configuration changed after it was permitted. Try again.")
    if permitted.program is None:
        raise Unavailable(f"{command.program!r} is not installed, or not on PATH outside the repository.")

    def filled(text: str) -> str:
        return text.replace(SCRATCH, scratch) if scratch else text

    words = [permitted.program, *map(filled, permitted.arguments), *(command.selection or ())]
    return words, scrubbed_environment(root) | {name: filled(value) for name, value in permitted.environment}


class _Drain(threading.Thread):
    """Reads a pipe to its end, so that the writer never blocks, and keeps the first and the last of it."""

    def __init__(self, pipe: IO[bytes], max_bytes: int) -> None:
        super().__init__(daemon=True)
        self._pipe, self._max_bytes = pipe, max_bytes
        self._kept, self.left_out = bytearray(), 0
        self._head = max_bytes // 4  # the summary and the cause of a failure are mostly at the end
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := os.read(self._pipe.fileno(), 1 << 16):
                self._kept += chunk
                if (over := len(self._kept) - self._max_bytes) > 0:
                    del self._kept[self._head : self._head + over]
                    self.left_out += over

    def text(self) -> str:
        kept = bytes(self._kept)
        gap = f"\n… {self.left_out:,} bytes left out …\n".encode() if self.left_out else b""
        return (kept[: self._head] + gap + kept[self._head :]).decode(errors="replace")
