"""The one place where kg starts a process: with no shell, a given environment, and no life after kg's own.

What may run a repository's code comes here through `runner`, which adds the permit and the bounds.
"""

import fcntl
import os
import signal
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE

from kg.model.errors import KgError
from kg.repo.environment import desktop_environment, plain_environment

__all__ = ["DEVNULL", "Process", "open_in_browser", "spawn", "start_worker"]

Process = subprocess.Popen[bytes]

_BROWSE = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_BROWSER_SECONDS = 3
_lifelines: "weakref.WeakKeyDictionary[Process, weakref.finalize[[int], Process]]" = (
    weakref.WeakKeyDictionary()
)


def spawn(
    words: Sequence[str],
    *,
    folder: str,
    environment: Mapping[str, str],
    stdin: int = PIPE,
    stdout: int = PIPE,
    stderr: int = PIPE,
    shared: Sequence[int] = (),
    own_session: bool = False,
    tied: bool = True,
) -> Process:
    """Raises OSError. `shared` are descriptors that it inherits.

    With `own_session` it has no terminal, and gets no signal that is meant for kg's group, such as Ctrl-C.
    On Linux, one that is `tied` is killed when kg ends, or lets go of the result.
    """
    lifeline = os.pipe() if tied and sys.platform == "linux" else ()
    try:
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=[*shared, *lifeline[:1]],
            start_new_session=own_session,
        )
    except BaseException:
        for end in lifeline:
            os.close(end)
        raise
    if lifeline:
        _tie(process, *lifeline)
    return process


def start_worker(code: str, name: str, *, stderr: int = PIPE, own_session: bool = True) -> Process:
    """Runs kg's own Python, with this process's import path but for the current folder, which is not ours."""
    words = [sys.executable, "-I", "-S", "-c", f"import sys; sys.path[:] = sys.argv[1:]; {code}"]
    try:
        words += _import_path()
        return spawn(
            words, folder="/", environment=plain_environment(), stderr=stderr, own_session=own_session
        )
    except OSError as error:
        raise KgError(f"The {name} worker could not be started: {error}") from None


def open_in_browser(root: str, address: str) -> bool:
    """False if there is no browser. Other users can read `address`. The browser is the user's, and stays."""
    process = spawn(
        [sys.executable, "-I", "-S", "-c", _BROWSE, address],
        folder="/",
        environment=desktop_environment(root),
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        own_session=True,
        tied=False,
    )
    try:
        return process.wait(_BROWSER_SECONDS) == 0
    except subprocess.TimeoutExpired:  # some commands return only when the browser is closed
        return True


def _import_path() -> list[str]:
    try:
        here = os.getcwd()
    except FileNotFoundError:  # it was deleted under a server
        return list(filter(os.path.isabs, sys.path))
    package = os.path.abspath(__file__).rsplit(os.sep, 3)[0]
    return [path for path in map(os.path.abspath, sys.path) if path == package or path != here]


def _tie(process: Process, theirs: int, ours: int) -> None:
    """Has the kernel kill it when our end of the pipe closes, by making SIGKILL the pipe's signal of input.

    That costs no process and no polling, and works while it is stuck in C. The parent-death signal would not
    do: it follows the thread that started it, and setting it takes a full fork.
    """
    _lifelines[process] = weakref.finalize(process, os.close, ours)
    try:
        if sys.platform == "linux":
            fcntl.fcntl(theirs, fcntl.F_SETOWN, process.pid)
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
    except ProcessLookupError:  # it has ended, in a program that ignores SIGCHLD
        pass
    finally:
        os.close(theirs)


def _let_go() -> None:
    """A fork of kg must not keep kg's children alive."""
    for close in list(_lifelines.values()):
        close()


os.register_at_fork(after_in_child=_let_go)
