"""What a server writes to standard error: one line for each fault, also in a library or another thread."""

import logging
import os
import threading

from kg.model.caller import Caller, called_by
from kg.model.faults import DEBUG, explained


class _Brief(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        with called_by(Caller()):  # the log is the operator's, whoever asked
            cause = f": {explained(error)}" if isinstance(error, Exception) else ""
        return f"kg: {record.getMessage().strip()}{cause}"


def log_briefly() -> None:
    if os.environ.get(DEBUG):
        return
    handler = logging.lastResort = logging.StreamHandler()  # for every logger with no handler of its own
    handler.setLevel(logging.WARNING)
    handler.setFormatter(_Brief())
    threading.excepthook = lambda ended: logging.getLogger("kg").error(
        "Work in the background failed", exc_info=ended.exc_value
    )
