"""Documents from outside the repository: how they are kept, and laid over a revision."""

from collections.abc import Iterator

from msgspec.structs import replace

from kg.ingest.documents.link import DocumentLinker
from kg.ingest.documents.sections import Section, section_node
from kg.ingest.overlays import Overlay
from kg.ingest.view import View
from kg.model.graph import Edge, Node, document_id
from kg.model.parts import Contents
from kg.model.record import Record

SECTIONS = "documents"  # the name of their part


class ImportedDocument(Record):
    """Its id is its path in the graph: `@collection/path`."""

    KIND, IN_GRAPH = "document", True

    collection: str
    origin: str  # the folder that it was read from
    time: str
    sections: list[tuple[Section, str]]  # each with its text

    @property
    def group(self) -> str:
        return self.collection

    def nodes(self) -> Iterator[Node]:
        for section, text in self.sections:
            node = section_node(self.id, section)
            node.extra = {**(node.extra or {}), "collection": self.collection, "text": text}
            yield node

    def edges(self, linker: DocumentLinker) -> Iterator[Edge]:
        for section, _ in self.sections:
            yield from linker.edges(document_id(self.id, section.anchor), section.mentions, None)


def without_text(section: Node) -> Node:
    return replace(
        section, extra={name: value for name, value in (section.extra or {}).items() if name != "text"}
    )


def linker_of(overlay: Overlay) -> DocumentLinker:
    return DocumentLinker(View(overlay.writer, overlay.manifest))


def apply(overlay: Overlay) -> None:
    # A file of the repository keeps its path.
    documents = [
        each for each in overlay.records.all(ImportedDocument) if each.id not in overlay.manifest.files
    ]
    documents.sort(key=lambda each: each.id)
    linker = linker_of(overlay)
    # Apart, so that an edit which changes a link does not store the text again.
    overlay.set_shared(SECTIONS, Contents([node for each in documents for node in each.nodes()]))
    overlay.set_shared(
        "mentions", Contents(edges=[edge for each in documents for edge in each.edges(linker)])
    )
