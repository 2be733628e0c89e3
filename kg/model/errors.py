"""The errors that users are meant to see."""

from collections.abc import Sequence


class KgError(Exception):
    """A request that cannot be answered. The message names the cause."""

    code = "failed"
    exit_code = 1

    def __init__(self, message: str, options: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.options = list(options)  # what the user may have meant

    def __str__(self) -> str:
        return "\n  ".join([self.message, *self.options])

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "message": self.message, "options": self.options}


class BadInput(KgError):
    code = "bad_input"
    exit_code = 2


class NotFound(KgError):
    code = "not_found"


class Ambiguous(KgError):
    code = "ambiguous"


class Refused(KgError):
    """Understood, but not allowed or past a limit."""

    code = "refused"


class Cancelled(KgError):
    code = "cancelled"
