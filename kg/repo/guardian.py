"""Stands between kg and a program, and ends all that the program started when either of them ends.

Run as a script: `guardian.py PARENT REPORT PROGRAM [ARGUMENT...]`. It writes the program's process id, and
then its exit status, to the descriptor REPORT. Linux's parent-death signal would not do: it follows a thread,
and reaches no grandchild.
"""

import os
import select
import signal
import sys

_POLL_SECONDS = 0.1
_PR_SET_CHILD_SUBREAPER = 36


def main(parent: int, report: int, command: list[str]) -> None:
    os.set_inheritable(report, False)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    _adopt_orphans()
    try:
        ignored = (signal.SIGPIPE, signal.SIGXFSZ)  # by Python, and a program would inherit that
        child = os.posix_spawn(command[0], command, os.environ, setpgroup=0, setsigdef=ignored)
    except OSError as error:
        os.write(report, f"{error.strerror}\n".encode())
        return
    status = None
    try:
        for stream in range(3):  # the pipes must close when the program closes them
            os.close(stream)
        os.write(report, b"%d\n" % child)
        while status is None and os.getppid() == parent:
            if select.select([woken], [], [], _POLL_SECONDS)[0] and signal.SIGTERM in os.read(woken, 4096):
                break
            while status is None and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                status = os.waitstatus_to_exitcode(ended[1]) if ended[0] == child else None
    finally:
        _end_all(child)
    os.write(report, b"%d\n" % (-signal.SIGKILL if status is None else status))


def _adopt_orphans() -> None:
    """So that a process which leaves the group, as a daemon does, is still found."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _end_all(group: int) -> None:
    _kill(-group)
    try:
        while True:  # each that ends leaves its own children to us
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    _kill(child)
                os.wait()
    except ChildProcessError:
        return


def _kill(process: int) -> None:
    try:
        os.kill(process, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):  # it has ended
            continue
    return found


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
