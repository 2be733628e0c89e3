"""A workspace for a server: opened by the first request, so that an idle server does no work."""

import threading
from contextlib import suppress
from typing import Any

from kg.answers.replies import Answer
from kg.model.caller import Caller, called_by
from kg.model.errors import KgError
from kg.repo.location import require_folder
from kg.workspace import Workspace

CLIENT = Caller("client", is_operator=False)


class Session:
    allow_risky_exec = False  # the command line sets this, for the whole process

    def __init__(self, folder: str, max_reply_bytes: int, writable: bool) -> None:
        require_folder(folder)
        self._folder, self._max_reply_bytes, self.writable = folder, max_reply_bytes, writable
        self._workspace: Workspace | None = None
        self._lock = threading.Lock()

    def ask(self, name: str, arguments: dict[str, Any], who: Caller = CLIENT) -> Answer:
        with self._lock:
            is_first = self._workspace is None
            workspace = self._workspace = self._workspace or Workspace.open(
                self._folder,
                max_reply_bytes=self._max_reply_bytes,
                writable=self.writable,
                allow_risky_exec=self.allow_risky_exec,
            )
        try:
            with called_by(who):
                return workspace.perform(name, arguments)
        finally:
            if is_first:  # afterwards, so that the first answer does not wait for it
                threading.Timer(0.005, self._prepare, [workspace]).start()

    def _prepare(self, workspace: Workspace) -> None:
        with suppress(KgError):  # the next request meets the same error, and reports it
            workspace.prepare()
