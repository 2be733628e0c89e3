"""`kg`, with a slow operation that a test can hold up, and many more than it will ever have."""

import os
import time
from typing import Annotated

from kg import Workspace
from kg.answers.status import Status
from kg.api.cli import main
from kg.model.operation import operation
from kg.workspace.arguments import text


def wait_for(self, path: Annotated[str, text("a file")]) -> Status:
    """Wait until a file exists."""
    for done in range(6000):
        self._progress("Waiting", done, 6000)
        if os.path.exists(path):
            break
        time.sleep(0.02)
    if path == "crash":
        raise RuntimeError("a secret")
    return self.status()


def ask_to_run(self) -> Status:
    """Do something that needs a person's approval."""
    self._permit_once("Test", {"what": "something"})
    return self.status()


def add(method, **declaration):
    method.__module__ = "kg.workspace.extra"
    setattr(Workspace, method.__name__, operation(tool=method.__name__, example="", **declaration)(method))


add(wait_for, slow=True)
add(ask_to_run, effect="runs")
for number in range(int(os.environ.get("MORE_OPERATIONS", 0))):

    def filler(self) -> Status:
        """One of very many operations, with a summary that is as long as that of most others."""
        return self.status()

    filler.__name__ = f"filler_{number}"
    add(filler)

main()
