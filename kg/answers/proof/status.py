"""`kg evidence`: what is proven now, and by what."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.design.state import Design, design_of
from kg.answers.proof.rollup import STATES, EvidenceItem, Proof, evidence_of, proofs_of
from kg.answers.replies import Answer, Page, Window
from kg.model.errors import NotFound
from kg.model.evidence import RESULTS
from kg.model.graph import Node, design_id, ref_of
from kg.model.text import shorten
from kg.store.reader import GraphReader

_LABELS = ("Requirement", "Acceptance", "Component")


class ItemProof(Struct):
    id: str
    title: str
    state: str  # proven, stale, unproven, inconclusive or failing
    reason: str

    @staticmethod
    def of(item: Node, proof: Proof) -> "ItemProof":
        return ItemProof(item.ref, shorten(item.name, 200), proof.state, proof.reason)

    def text(self) -> str:
        return f"{self.state}: {self.id} {self.title}" + f" ({self.reason})" * bool(self.reason)


class ProofCounts(Struct):
    """Requirements, by their state."""

    failing: int
    inconclusive: int
    unproven: int
    stale: int
    proven: int

    def text(self) -> str:
        counts = {state: getattr(self, state) for state in STATES}
        others = ", ".join(
            f"{count} {state}" for state, count in counts.items() if count and state != "proven"
        )
        return f"Requirements proven: {self.proven} of {sum(counts.values())}" + f" ({others})" * bool(others)


class EvidenceStatus(Answer):
    counts: ProofCounts | None  # None where there is no requirement
    requirements: Page[ItemProof]
    criteria: Page[ItemProof]
    components: Page[ItemProof]
    evidence: Page[EvidenceItem]

    def lines(self) -> Iterator[str]:
        if self.counts:
            yield self.counts.text()
        yield from self.requirements.lines(ItemProof.text, "Requirements")
        yield from self.criteria.lines(ItemProof.text, "Criteria")
        yield from self.components.lines(ItemProof.text, "Components")
        yield from self.evidence.lines(
            EvidenceItem.text,
            "Evidence",
            empty="There is no evidence. `kg verify` or `kg evidence import` records some.",
        )


def proof_counts(reader: GraphReader) -> ProofCounts | None:
    states = [proofs_of(reader)[item.id].state for item in design_of(reader).labelled("Requirement")]
    return ProofCounts(*map(states.count, STATES)) if states else None


def evidence_status(reader: GraphReader, subject: str | None, window: Window) -> EvidenceStatus:
    design, proofs, evidence = design_of(reader), proofs_of(reader), evidence_of(reader)
    ids = set(proofs)
    if subject is not None:
        ids, subjects = (
            _behind(design, design_id(subject)) if design_id(subject) in design.items else (set(), set())
        )
        evidence = [each for each in evidence if each.subject in subjects or _is_named(each, subject)]
        if not (ids or evidence):
            known = [item.ref for item in design.labelled("Requirement")]
            known += sorted({each.subject for each in evidence_of(reader) if each.kind != "test"})
            raise NotFound(f"No design item or evidence is named {subject!r}.", known[:20])
    window = window.shared_by(4)
    shown = sorted(ids & proofs.keys(), key=lambda id: (STATES.index(proofs[id].state), id))
    requirements, criteria, components = (
        window.page(
            [id for id in shown if design.items[id].label == label],
            lambda id: ItemProof.of(design.items[id], proofs[id]),
        )
        for label in _LABELS
    )
    order: tuple[str, ...] = RESULTS
    evidence = sorted(
        evidence, key=lambda each: (not each.current, order.index(each.result), each.kind == "test")
    )
    page = window.cut(evidence)
    return EvidenceStatus(reader.revision, proof_counts(reader), requirements, criteria, components, page)


def _behind(design: Design, id: str) -> tuple[set[str], set[str]]:
    """The design items that an item's proof rests on, and the subjects of their evidence."""
    ids = {id, *design.sources([id], "IMPLEMENTED_BY")}
    ids.update(design.targets(ids, "ACCEPTED_BY"))
    entries = [entry for each in ids for entry in design.items[each].get("verification") or ()]
    named = [
        *ids,
        *design.targets(ids, "VERIFIED_BY"),
        *(each for each in entries if each.startswith("check:")),
    ]
    return ids, {ref_of(each) for each in named}


def _is_named(evidence: EvidenceItem, name: str) -> bool:
    names = (evidence.id, evidence.subject, evidence.plan, evidence.category)
    return name in names or (evidence.kind == "test" and evidence.subject.endswith((f"::{name}", f".{name}")))
