"""No answer is read from files that a write has left half changed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kg.repo.location import journal_path
from kg.store.reader import GraphReader
from kg.workspace.revisions import Revisions

if TYPE_CHECKING:
    from kg.actions.changes.ledger import Ledger


class Recovering(Revisions):
    @contextmanager
    def _reading_unscreened(self, *names: str | None) -> Iterator[list[GraphReader]]:
        """First waits for a write that is under way, or takes back one that was cut short."""
        with self._lock:
            if self._writable and self.has_checkout and os.path.exists(journal_path(self._location)):
                self._ledger().recover()
            with super()._reading_unscreened(*names) as readers:
                yield readers

    def _ledger(self) -> "Ledger":
        from kg.actions.changes.ledger import Ledger

        return Ledger(self._location, self._records)
