"""Says in one line what went wrong, for an error that no code expected."""

import os

from kg.model.caller import caller
from kg.model.errors import KgError

DEBUG = "KG_DEBUG"  # the variable that asks for tracebacks
_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Internal(KgError):
    code = "internal"


def explained(error: Exception) -> KgError:
    """A model is not given the error's own text, which has passed no screen."""
    if isinstance(error, KgError):
        return error
    is_model = caller().is_model
    if isinstance(error, OSError) and error.strerror:
        return KgError(error.strerror + (f": {error.filename}." if error.filename and not is_model else "."))
    if isinstance(error, MemoryError):
        return KgError("Out of memory.")
    what = type(error).__name__ + ("" if is_model else ": " + " ".join(str(error).split())[:300])
    if isinstance(error, ImportError):
        return KgError(f"The installation is broken ({what}). Install kg again.")
    return Internal(f"Internal error at {_place(error)} ({what}). Please report it; {DEBUG}=1 shows more.")


def _place(error: Exception) -> str:
    """The innermost line of our own."""
    place, step = "kg", error.__traceback__
    while step:
        if (path := step.tb_frame.f_code.co_filename).startswith(_PACKAGE):
            place = f"kg{path.removeprefix(_PACKAGE)}:{step.tb_lineno}"
        step = step.tb_next
    return place
