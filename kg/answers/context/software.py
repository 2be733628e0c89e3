"""What a behaviour is meant to be and where it lives: its design, symbols, risks and neighbourhood."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from kg.answers.context.budget import Room, with_short_root
from kg.answers.context.reply import ContextFile
from kg.answers.context.surroundings import DesignNote, design_items, sections_mentioning
from kg.answers.design.state import Design, design_of
from kg.answers.design.trace import Coverage, coverage, trace_of
from kg.answers.proof.rollup import proofs_of
from kg.answers.replies import Answer, Item
from kg.model.graph import Edge, Node, ref_of
from kg.model.scenarios import Intent
from kg.model.text import counted, shorten
from kg.model.vocabulary import PRECISIONS
from kg.store.reader import GraphReader
from kg.store.screening.hashes import shown_hash

if TYPE_CHECKING:
    from kg.answers.ranking import Ranking

Purpose = Literal["modify", Intent]

_RELATIONS = ("IMPLEMENTED_BY", "DEPENDS_ON", "CONSTRAINED_BY", "ACCEPTED_BY", "AFFECTS")
_CODE_EDGES = ("CALLS", "HANDLES", "INHERITS", "IMPLEMENTS", "OVERRIDES", "REFERENCES", "MAY_CALL")
_MAX_FILES, _MAX_SYMBOLS, _MAX_ITEMS, _MAX_EDGES, _MAX_RELATIONS = 10, 12, 30, 60, 10
_CENTRES = 5  # the symbols whose edges are shown
_RESERVED_BYTES = 250  # for the headings of the text


class RelatedItem(Struct):
    id: str
    kind: str
    summary: str
    matched: bool  # by the query; if not, it applies to the code that matched
    relations: list[str]  # its first ten edges, as `IMPLEMENTED_BY cart`
    trace: str | None  # of a requirement
    proof: str | None

    def text(self) -> str:
        state = ", ".join(filter(None, (self.trace and f"trace {self.trace}", self.proof)))
        heading = f"  {self.kind} {self.id}{f' [{state}]' * bool(state)}: {self.summary}"
        return heading + f"\n    {', '.join(self.relations)}" * bool(self.relations)


class Relation(Struct):
    source: str
    label: str
    target: str
    provider: str
    precision: str

    def text(self) -> str:
        return f"  {self.source} {self.label} {self.target} ({self.provider}, {self.precision})"


class SoftwareContext(Answer):
    budget: int
    intent: str
    design: list[RelatedItem]
    facts: list[DesignNote]  # the confirmed ones that expanded the query
    risks: list[str]
    coverage: list[Coverage]
    files: list[ContextFile]  # best first
    symbols: list[Item]
    graph: list[Relation]  # around the first symbols
    documents: list[str]
    trimmed: bool

    def lines(self) -> Iterator[str]:
        for heading, lines in (
            ("Design", [each.text() for each in self.design]),
            ("Facts", [f"  {each.id}: {each.summary}" for each in self.facts]),
            ("Risks", [f"  {each}" for each in self.risks]),
            ("Coverage", [f"  {each.text()}" for each in self.coverage]),
            ("Files", [f"  {each.path}" for each in self.files]),
            ("Symbols", [f"  {each.text()}  {each.signature}" for each in self.symbols]),
            ("Graph", [each.text() for each in self.graph]),
            ("Documents", [f"  {each}" for each in self.documents]),
        ):
            yield from [f"{heading}:", *lines] if lines else ()
        if self.trimmed:
            yield f"A budget over {counted(self.budget, 'token')} shows more."
        elif not (self.design or self.files):
            yield "Nothing matches. Use other words, or search for a name."


def software_context(
    reader: GraphReader, ranking: "Ranking", intent: Purpose, budget: int
) -> SoftwareContext:
    design, files = design_of(reader), [file for file, _ in ranking.files[:_MAX_FILES]]
    scored = [
        (weight * score, node)
        for file, weight in ranking.files
        for node, score in ranking.symbols.get(file.ref, ())
    ]
    symbols = [node for _, node in sorted(scored, key=lambda each: (-each[0], each[1].id))[:_MAX_SYMBOLS]]
    items = design_items(reader, [*symbols[:3], *files[:1]], list(ranking.mentions.design)[:5])[:_MAX_ITEMS]
    reply = SoftwareContext(
        with_short_root(reader.revision), budget, intent, [], [], [], [], [], [], [], [], False
    )
    room = Room(reply, budget, _RESERVED_BYTES)
    room.add_all(reply.design, (_related(reader, design, item, ranking) for item in items), share=0.4)
    room.add_all(reply.files, (ContextFile(file.ref, shown_hash(reader, file)) for file in files), share=0.5)
    room.add_all(reply.risks, _risks(reader, design, items, intent), share=0.25)
    room.add_all(reply.facts, map(DesignNote.of, ranking.facts), share=0.2)
    room.add_all(reply.symbols, map(Item.of, symbols), share=0.6)
    room.add_all(reply.coverage, coverage(design) if design.items else ())
    room.add_all(
        reply.documents, sections_mentioning(reader, [*symbols[:3], *files[:1], *items[:3]])[:8], 0.2
    )
    room.add_all(reply.graph, _neighbourhood(reader, symbols[:_CENTRES], intent))
    reply.trimmed = room.trimmed
    return reply


def _related(reader: GraphReader, design: Design, item: Node, ranking: "Ranking") -> RelatedItem:
    note, proof = DesignNote.of(item), proofs_of(reader).get(item.id)
    relations = [f"{label} {ref_of(id)}" for label in _RELATIONS for id in design.targets([item.id], label)]
    return RelatedItem(
        note.id,
        note.kind,
        note.summary,
        item.id in ranking.mentions.design,
        relations[:_MAX_RELATIONS],
        trace_of(design, item.id) if item.label == "Requirement" else None,
        proof.state if proof else None,
    )


def _risks(reader: GraphReader, design: Design, items: list[Node], intent: Purpose) -> list[str]:
    found = []
    for item in items:
        if item.get("priority") in ("high", "critical"):
            found.append(f"{item.ref} has {item.get('priority')} priority.")
        found += [f"{item.ref} declares the risk {risk}." for risk in item.get("risk") or ()]
        found += [
            shorten(f"{item.ref} has a broken mapping: {each[2]}", 300) for each in item.get("broken") or ()
        ]
        if item.label == "Requirement":
            if (trace := trace_of(design, item.id)) != "complete":
                found.append(f"{item.ref} has a {trace} trace.")
            if (proof := proofs_of(reader)[item.id]).state == "failing":
                found.append(shorten(f"{item.ref} is failing: {proof.reason}", 300))
    return sorted(found, key=lambda risk: intent == "security" and "security" not in risk)


def _neighbourhood(reader: GraphReader, centres: list[Node], intent: Purpose) -> Iterator[Relation]:
    """To understand code, what it uses comes first; to verify it, its tests; and otherwise, what uses it."""
    order = {node.id: at for at, node in enumerate(centres)}
    found: dict[tuple[str, str, str], tuple[tuple[object, ...], Edge]] = {}
    for direction in ("in", "out"):
        for edge, other in reader.neighbours(order, direction, _CODE_EDGES):
            centre = edge.target if direction == "in" else edge.source
            key = edge.source, edge.label, edge.target
            wanted = direction == ("out" if intent in ("understand", "locate") else "in")
            place = (
                other.is_test != (intent == "verify"),
                other.id not in order,
                not wanted,
                order[centre],
                PRECISIONS.index(edge.precision),
                _CODE_EDGES.index(edge.label),
                key,
            )
            found[key] = min(found.get(key, (place, edge)), (place, edge), key=lambda each: each[0])
    for _, edge in sorted(found.values(), key=lambda each: each[0])[:_MAX_EDGES]:
        yield Relation(ref_of(edge.source), edge.label, ref_of(edge.target), edge.provider, edge.precision)
