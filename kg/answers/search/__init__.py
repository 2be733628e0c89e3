"""Finding things: by `names`, in `code`, in `documents`, and `everywhere` at once."""

from kg.answers.search.names import Found, search

__all__ = ["Found", "search"]
