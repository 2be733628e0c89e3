"""A progress bar on standard error, when that is a terminal and the work takes a while."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from kg.model.revision import Progress

_QUIET_SECONDS = 0.3


@contextmanager
def terminal_progress() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    bar: Any = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() - started < _QUIET_SECONDS:
                return
            from rich import progress
            from rich.console import Console

            columns = (
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
            )
            bar = stack.enter_context(
                progress.Progress(*columns, console=Console(stderr=True), transient=True)
            )
            bar.add_task(stage)
        bar.update(bar.task_ids[0], description=stage, completed=done, total=total)

    with ExitStack() as stack:
        yield report
