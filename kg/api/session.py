"""A workspace for a server: opened by the first request, so that an idle server does no work."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kg.answers.replies import Answer
from kg.api.memory import release
from kg.model.caller import Caller, called_by
from kg.model.errors import KgError
from kg.model.faults import explained
from kg.model.operation import OPERATIONS, Offer
from kg.repo.location import require_folder, server_state
from kg.store.records import Records
from kg.workspace import Workspace

CLIENT = Caller("client", is_operator=False, is_model=True)  # agents hold the same token as dashboards
MAX_REPLY_BYTES = 60_000  # MCP clients refuse a result much over 25,000 tokens


class Session:
    def __init__(self, folder: str, options: Mapping[str, Any]) -> None:
        """`options` are keyword arguments of `Workspace.open`. Unless they say so, nothing is written."""
        self._folder = require_folder(folder)
        self._options = {"max_reply_bytes": MAX_REPLY_BYTES, "writable": False, **options}
        self.writable: bool = self._options["writable"]
        powers = {
            "write files in the repository": self.writable,
            "run its programs with no approval": self._options.get("allow_risky_exec"),
        }
        self.powers = [power for power, is_given in powers.items() if is_given]  # of a client, beyond asking
        self.offer = Offer(self.writable, self._options.get("store") is None)
        self._workspace: Workspace | None = None
        self._records: Records | None = None
        self._is_prepared = False
        self._lock = threading.Lock()

    @property
    def records(self) -> Records:
        """The server's own state, tasks and OAuth grants, which needs no checkout."""
        with self._lock:
            self._records = self._records or Records(server_state(self._folder, self._options.get("store")))
            return self._records

    def open(self) -> None:
        """Ahead of the first request, which meets any error again and reports it. Nothing is indexed."""
        with suppress(KgError, OSError):
            self._opened()

    def ask(self, name: str, arguments: dict[str, Any], who: Caller = CLIENT) -> Answer:
        with called_by(who):
            try:
                workspace = self._opened()
                answer = workspace.perform(name, arguments)
            except KgError:
                raise
            except Exception as error:
                if name not in OPERATIONS:  # a walk of the graph, whose errors GraphQL sorts
                    raise
                logging.getLogger(__name__).exception("%s failed", name)
                raise explained(error) from error
        release()
        # It indexes, so not before the first answer, which would wait for it, nor after a cancelled one.
        if not self._is_prepared:
            self._is_prepared = True
            threading.Timer(0.005, self._prepare, [workspace]).start()
        return answer

    def _opened(self) -> Workspace:
        with self._lock:
            self._workspace = self._workspace or Workspace.open(self._folder, **self._options)
            return self._workspace

    def _prepare(self, workspace: Workspace) -> None:
        with suppress(KgError):  # the next request meets the same error, and reports it
            workspace.prepare()
