"""The graph as a whole."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from kg.workspace.revisions import Revisions

if TYPE_CHECKING:
    from kg.store.reader import GraphReader

T = TypeVar("T")


class GraphQuestions(Revisions):
    def read(self, question: Callable[["GraphReader"], T], *, at: str | None = None) -> T:
        """Asks any function of a reader. It must not keep the reader, wait, or ask the workspace."""
        with self._reading(at) as [reader]:
            return question(reader)
