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


class NothingToChange(BadInput):
    pass


class NotFound(KgError):
    code = "not_found"


class Ambiguous(KgError):
    code = "ambiguous"


class Refused(KgError):
    """Understood, but not allowed or past a limit."""

    code = "refused"


class StaleBase(Refused):
    """A file is no longer what a change was made for."""

    code = "stale_base"

    def __init__(self, paths: Sequence[str], *, exists: bool = False) -> None:
        more = f" and {len(paths) - 5:,} more" * (len(paths) > 5)
        super().__init__(
            f"{paths[0]} exists already. Nothing was written."
            if exists
            else f"Stale base: {', '.join(paths[:5])}{more} changed since it was read. Nothing was written."
            " Read it again, and redo the change."
        )


class Damaged(KgError):
    """The graph file could not be read. The next request starts a new one."""


class Cancelled(KgError):
    code = "cancelled"
