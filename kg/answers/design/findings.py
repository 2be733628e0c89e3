"""What drift and the gate report."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from kg.answers.design.dependencies import Crossing
from kg.answers.replies import provenance_text
from kg.model.graph import CALL, GUESS, IMPORT, TYPE_IMPORT, Node, ref_of
from kg.model.text import shorten
from kg.store.reader import GraphReader

_MAX_SITES, _MAX_TEXT = 5, 600
_ORDER = (IMPORT, CALL, TYPE_IMPORT, GUESS)


class Place(Struct, frozen=True):
    path: str
    line: int
    detail: str
    provider: str | None = None  # where it is an edge's
    precision: str | None = None

    @staticmethod
    def of(node: Node, detail: str = "") -> "Place":
        return Place(node.path or "", node.line or 1, detail or node.qualified_name or node.ref)


class Finding(Struct):
    id: str  # the same in every run
    kind: str
    blocking: bool
    subject: str  # a design item's id, or a folder
    target: str
    message: str
    next_step: str
    sites: list[Place]
    total_sites: int

    def text(self) -> str:
        more = [f"… {self.total_sites - len(self.sites):,} more"] * (self.total_sites > len(self.sites))
        details = [*(f"{site.path}:{site.line} {site.detail}" for site in self.sites), *more, self.next_step]
        return "\n  ".join(
            [f"{'blocking' if self.blocking else 'advisory'} {self.kind}: {self.message}", *details]
        )


class Instance(NamedTuple):
    """One occurrence, which a baseline can accept. Its name survives line shifts."""

    name: str
    where: Place | Crossing


class Issue(NamedTuple):
    """A finding before its sites are looked up, which is done only for those that are shown."""

    kind: str
    blocking: bool
    subject: str
    target: str
    message: str
    next_step: str
    instances: Sequence[Instance]

    @property
    def group(self) -> str:
        """The heading of its instances in a baseline."""
        return f"{self.kind} {self.subject}" + (
            f" -> {self.target}" if self.kind == "undeclared-dependency" else ""
        )

    def finding(self, reader: GraphReader) -> Finding:
        wheres = [instance.where for instance in self.instances]
        id = hashlib.sha256(f"{self.kind}\0{self.subject}\0{self.target}".encode()).hexdigest()[:12]
        target, message, next_step = (
            shorten(text, _MAX_TEXT) for text in (self.target, self.message, self.next_step)
        )
        sites = [
            replace(site, detail=shorten(site.detail, _MAX_TEXT))
            for site in islice(_places(reader, wheres), _MAX_SITES)
        ]
        total = sum(where.edge_count if isinstance(where, Crossing) else 1 for where in wheres)
        return Finding(id, self.kind, self.blocking, self.subject, target, message, next_step, sites, total)


def instances_of(found: Iterable[Crossing]) -> list[Instance]:
    """Guesses only where there is nothing else."""
    found = list(found)
    chosen = [each for each in found if each.how != GUESS] or found
    return [Instance(each.name, each) for each in sorted(chosen, key=strongest_first)]


def strongest_first(crossing: Crossing) -> tuple[object, ...]:
    """Within each pair of files."""
    return crossing[:2], _ORDER.index(crossing.how), crossing


def is_certain(instances: Sequence[Instance]) -> bool:
    first = instances[0].where
    return not (isinstance(first, Crossing) and first.how == GUESS)


def _places(reader: GraphReader, wheres: list[Place | Crossing]) -> Iterator[Place]:
    for where in wheres:
        if isinstance(where, Place):
            yield where
        else:
            for edge in where.edges(reader):
                detail = f"{edge.label} {ref_of(edge.target)}"
                detail += provenance_text(edge.provider, edge.precision)
                yield Place(where.path, min(edge.lines, default=1), detail, edge.provider, edge.precision)
