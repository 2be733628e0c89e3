"""A revision's design, loaded whole."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from kg.answers.derived import per_revision
from kg.answers.design.ownership import Owners
from kg.model.graph import REPOSITORY_ID, Diagnostic, Node
from kg.model.revision import DESIGN_FOLDERS
from kg.model.vocabulary import DESIGN_LABELS
from kg.store.reader import GraphReader

_EDGES = (
    "IMPLEMENTED_BY",
    "MAPS_TO",
    "DEPENDS_ON",
    "CONSTRAINED_BY",
    "ACCEPTED_BY",
    "VERIFIED_BY",
    "AFFECTS",
)


class Design:
    def __init__(self, reader: GraphReader) -> None:
        self.items = {
            node.id: node for node in sorted(reader.nodes_labelled(DESIGN_LABELS), key=lambda node: node.id)
        }
        self.project: dict[str, Any] = reader.nodes([REPOSITORY_ID])[REPOSITORY_ID].extra or {}
        edges = [edge for edge, _ in reader.neighbours(self.items, "out", _EDGES)] if self.items else []
        self.owners = Owners(edge for edge in edges if edge.label == "MAPS_TO")
        self._forward: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._backward: dict[tuple[str, str], list[str]] = defaultdict(list)
        for edge in edges:
            self._forward[edge.source, edge.label].append(edge.target)
            if edge.label != "MAPS_TO":
                self._backward[edge.target, edge.label].append(edge.source)

    def labelled(self, label: str) -> list[Node]:
        return [item for item in self.items.values() if item.label == label]

    def targets(self, ids: Iterable[str], *labels: str) -> list[str]:
        return sorted({each for id in ids for label in labels for each in self._forward.get((id, label), ())})

    def sources(self, ids: Iterable[str], *labels: str) -> list[str]:
        return sorted(
            {each for id in ids for label in labels for each in self._backward.get((id, label), ())}
        )

    def components_of(self, ids: Iterable[str]) -> list[str]:
        return sorted({owner for id in ids if (owner := self.owners.of(id))}) if self.items else []


# Most edits leave the design as it is. It is kept while any reader has it.
_designs: WeakValueDictionary[Hashable, Design] = WeakValueDictionary()
_latest: list[Design] = []  # or until another is asked for


@per_revision
def design_of(reader: GraphReader) -> Design:
    version = reader.design_version()
    design = _designs[version] = _designs.get(version) or Design(reader)
    _latest[:] = [design]
    return design


def design_diagnostics(reader: GraphReader) -> list[Diagnostic]:
    found = (each for each in reader.diagnostics() if each.path.startswith(DESIGN_FOLDERS))
    return sorted(found, key=lambda each: (each.severity != "error", each))


def design_errors(reader: GraphReader) -> list[Diagnostic]:
    """What makes the design invalid. A broken mapping is drift, but an unread file is an error."""
    return [
        each
        for each in design_diagnostics(reader)
        if each.code in ("too-large", "symlink", "unreadable")
        or (each.severity == "error" and not each.code.endswith("-mapping"))
    ]
