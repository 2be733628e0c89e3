"""The design as it is declared, item by item."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.design.state import Design, design_of
from kg.answers.replies import Answer, Page, Window
from kg.model.errors import NotFound
from kg.model.graph import Node, ref_of
from kg.model.text import shorten
from kg.model.vocabulary import DESIGN_LABELS
from kg.store.reader import GraphReader

_LINKS = ("IMPLEMENTED_BY", "DEPENDS_ON", "CONSTRAINED_BY", "ACCEPTED_BY", "AFFECTS")
_IN_HEADING = ("design_id", "name", "title", "path", "line")
_MAX_VALUE = 1500


class DeclaredField(Struct):
    name: str
    value: str


class DeclaredItem(Struct):
    id: str
    kind: str
    name: str
    path: str | None
    line: int | None
    fields: list[DeclaredField]

    def text(self) -> str:
        name = "" if self.name == self.id else f": {self.name}"
        heading = f"{self.kind} {self.id}{name} ({self.path}:{self.line})"
        return "\n  ".join([heading, *(f"{field.name}: {field.value}" for field in self.fields)])


class DeclaredDesign(Answer):
    items: Page[DeclaredItem]

    def lines(self) -> Iterator[str]:
        yield from self.items.lines(
            DeclaredItem.text,
            "Design items",
            empty="There is no design. `kg design init --infer` starts one.",
        )


def declared_design(reader: GraphReader, wanted: str | None, window: Window) -> DeclaredDesign:
    design = design_of(reader)
    found = [node for label in DESIGN_LABELS for node in design.labelled(label)]
    if wanted:
        found = [node for node in found if wanted in (node.id, node.ref) or wanted.title() == node.label]
        if not found:
            raise NotFound(f"The design has no item, or kind of item, {shorten(wanted, 80)!r}.")
    return DeclaredDesign(reader.revision, window.page(found, lambda node: _declared(design, node)))


def _declared(design: Design, node: Node) -> DeclaredItem:
    values = {name: value for name, value in node.properties().items() if name not in _IN_HEADING}
    values |= {label.lower(): list(map(ref_of, design.targets([node.id], label))) for label in _LINKS}
    texts = {
        name: "; ".join(value) if isinstance(value, list) else str(value) for name, value in values.items()
    }
    fields = [
        DeclaredField(name, shorten(" ".join(text.split()), _MAX_VALUE))
        for name, text in texts.items()
        if text
    ]
    name = shorten(node.get("title") or node.name, 200)
    return DeclaredItem(node.ref, node.label.lower(), name, node.path, node.line, fields)
