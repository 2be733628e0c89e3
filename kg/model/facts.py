"""The project's vocabulary: what its words mean, and who says so."""

from typing import Literal

from msgspec import Struct

from kg.model.graph import Node
from kg.model.record import Record

FactStatus = Literal["candidate", "confirmed", "retired"]


class FactEvent(Struct):
    status: FactStatus
    by: str
    time: str
    note: str | None = None

    def text(self) -> str:
        return f"{self.time} {self.status} by {self.by}" + (f": {self.note}" if self.note else "")


class Fact(Record):
    """What it says never changes, so a confirmation holds for exactly the words that were read."""

    KIND, IN_GRAPH = "fact", True

    term: str
    aliases: list[str]
    meaning: str | None
    about: list[str]  # node ids
    scopes: list[str]  # none for a fact that holds everywhere
    source: str | None
    history: list[FactEvent]  # oldest first

    @property
    def status(self) -> FactStatus:
        return self.history[-1].status

    def node(self) -> Node:
        extra = {
            "status": self.status,
            "aliases": self.aliases,
            "meaning": self.meaning,
            "about": self.about,
            "scopes": self.scopes,
            "source": self.source,
            "history": [event.text() for event in self.history],
        }
        return Node(f"fact:{self.id}", "Fact", self.term, extra=extra)
