"""Which sections of documents speak of something, and what a document speaks of."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from kg.answers.derived import per_revision
from kg.answers.naming import find_one, matches
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order, lines_text
from kg.answers.source import sections_in
from kg.model.graph import Edge, Node
from kg.store.reader import GraphReader


class Passage(Struct):
    """A section of a document."""

    section: Item
    summary: str | None  # its first paragraph
    status: str | None  # of a decision record

    @staticmethod
    def of(node: Node) -> "Passage":
        return Passage(Item.of(node), node.doc, node.get("status"))

    def text(self) -> str:
        section, status = self.section, f", {self.status}" if self.status else ""
        return (
            f"{section.ref} ({section.kind}{status}, lines {section.line}-{section.end_line}) {section.name}"
        )


class Mention(Struct):
    section: Item
    target: Item
    lines: list[int]  # the first 20
    precision: str  # declared for a link, a path or a design id; heuristic for a name

    def text(self) -> str:
        return f"{self.section.ref} line {lines_text(self.lines)} → {self.target.ref} ({self.precision})"


class Mentions(Answer):
    subject: Item
    mentioned_in: Page[Mention]
    mentions: Page[Mention]

    def lines(self) -> Iterator[str]:
        yield self.subject.text()
        yield from self.mentioned_in.lines(Mention.text, "Mentioned in")
        yield from self.mentions.lines(Mention.text, "Mentions")
        if not self.mentioned_in.total + self.mentions.total:
            yield "No document is linked to it. A name that could mean several things is linked to none."


def mentions(reader: GraphReader, name: str, window: Window) -> Mentions:
    """A file stands for its symbols and sections too, and a class for its members."""
    subject = find_one(reader, name)
    parts = [subject]
    if subject.label == "File":
        parts = [*reader.nodes_in([subject.ref]), *sections_in(reader, [subject.ref])]
    elif subject.label == "Symbol":
        parts += [node for _, node in reader.neighbours([subject.id], "out", ["CONTAINS"])]
    nodes, window = {node.id: node for node in parts}, window.shared_by(2)
    inward = [(each, edge, nodes[edge.target]) for edge, each in mentioning(reader, list(nodes))]
    outward = [
        (nodes[edge.source], edge, each) for edge, each in reader.neighbours(nodes, "out", ["MENTIONS"])
    ]
    outward.sort(key=lambda found: (found[1].lines, found[2].id))
    return Mentions(reader.revision, Item.of(subject), window.page(inward, _of), window.page(outward, _of))


def mentioning(reader: GraphReader, ids: Sequence[str]) -> list[tuple[Edge, Node]]:
    """The sections that mention these nodes, decision records first."""
    found = [each for each in reader.neighbours(ids, "in", ["MENTIONS"]) if each[1].label == "Document"]
    return sorted(found, key=lambda each: (each[1].kind != "adr", in_reading_order(each[1]), each[0].target))


def sections_for(reader: GraphReader, text: str, headed: list[Node], scope: set[str] | None) -> list[Node]:
    """Those `headed` by the text, those that mention what it names, and imported ones that have its words."""
    linked = [node for _, node in mentioning(reader, [node.id for node in matches(reader, text)])]
    words = text.lower().split()
    imported = [node for node, body in _imported(reader) if all(word in body for word in words)]
    found = {node.id: node for node in (*headed, *linked, *imported) if scope is None or node.path in scope}
    return list(found.values())


@per_revision
def _imported(reader: GraphReader) -> list[tuple[Node, str]]:
    sections = [node for node in reader.nodes_labelled(["Document"]) if node.get("text")]
    return [(node, node.get("text").lower()) for node in sorted(sections, key=in_reading_order)]


def _of(found: tuple[Node, Edge, Node]) -> Mention:
    section, edge, target = found
    return Mention(Item.of(section), Item.of(target), list(edge.lines[:20]), edge.precision)
