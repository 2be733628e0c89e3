"""From evidence to criteria, requirements and components. Whatever is not known to pass does not."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from kg.answers.derived import per_revision
from kg.answers.design.state import Design, design_of
from kg.model.evidence import Result, worst
from kg.model.graph import Node, ref_of
from kg.model.text import shorten
from kg.store.reader import GraphReader

State = Literal["failing", "inconclusive", "unproven", "stale", "proven"]
STATES: tuple[State, ...] = ("failing", "inconclusive", "unproven", "stale", "proven")  # worst first
_STATE_OF: dict[Result, State] = {
    "fail": "failing",
    "disagree": "inconclusive",
    "inconclusive": "inconclusive",
    "pass": "proven",
}


class EvidenceItem(Struct):
    id: str
    kind: str  # check, test, stage, review, disagreement, approval or task
    subject: str
    producer: str
    basis: str  # run, import, person or claim
    result: str  # pass, fail, disagree or inconclusive
    current: bool  # if not, it is about another revision
    depth: str
    policy: str
    confidence: str
    time: str
    revision: str
    code_digest: str
    design_digest: str
    commit: str | None = None
    category: str | None = None
    plan: str | None = None
    model: str | None = None
    summary: str = ""
    details: list[str] = []

    @staticmethod
    def of(node: Node) -> "EvidenceItem":
        return EvidenceItem(node.name, node.kind or "", **node.extra or {})

    def text(self) -> str:
        is_hearsay = self.basis == "claim" and self.kind not in ("review", "disagreement")
        result = f"claimed {self.result}" if is_hearsay else self.result
        result = result if self.current else f"stale {result} (at {self.revision})"
        heading = f"{result}: {self.kind} {self.subject}{', quick' * (self.depth == 'quick')}"
        heading += f"{': ' * bool(self.summary)}{self.summary} [{self.producer}, {self.time}, {self.id}]"
        return "\n  ".join([heading, *(self.details if self.current else ())])


class Proof(Struct, frozen=True):
    state: State
    reason: str = ""  # why it is not proven


@per_revision
def evidence_of(reader: GraphReader) -> list[EvidenceItem]:
    """Each producer's latest on each subject, newest first. A stale one stands in for none."""
    items = map(EvidenceItem.of, reader.nodes_labelled(["Evidence"]))
    return sorted(items, key=lambda each: (each.time, each.id), reverse=True)


def aggregate(evidence: Iterable[EvidenceItem]) -> Result | None:
    """The worst that any producer says of this revision, or None if none says anything.

    A claim that a check, test or stage passed says nothing. A claim that it failed is believed.
    """
    return worst(
        result
        for each in evidence
        for result in _STATE_OF
        if each.current and each.result == result and (result != "pass" or _can_pass(each))
    )


def conclusive(evidence: Iterable[EvidenceItem]) -> list[EvidenceItem]:
    """A quick run of a check leaves tests out, so it can fail the check and cannot pass it."""
    return [each for each in evidence if each.kind == "test" or each.depth == "full" or each.result == "fail"]


def _can_pass(evidence: EvidenceItem) -> bool:
    if evidence.kind == "approval":
        return evidence.basis == "person"
    return evidence.basis in ("run", "import") or evidence.kind in ("review", "disagreement", "task")


@per_revision
def proofs_of(reader: GraphReader) -> dict[str, Proof]:
    """By node id, for each criterion, requirement, and component that implements a requirement."""
    design = design_of(reader)
    about: dict[str, list[EvidenceItem]] = defaultdict(list)
    for each in evidence_of(reader):
        if each.kind in ("test", "check", "stage"):
            about[("symbol:" if each.kind == "test" else "check:") + each.subject].append(each)
    proofs = {item.id: _criterion(design, item, about) for item in design.labelled("Acceptance")}
    for item in design.labelled("Requirement"):
        criteria = design.targets([item.id], "ACCEPTED_BY")
        proofs[item.id] = _of_parts(criteria, proofs) or Proof("unproven", "it has no acceptance criterion")
    for item in design.labelled("Component"):
        if proof := _of_parts(design.sources([item.id], "IMPLEMENTED_BY"), proofs):
            proofs[item.id] = proof
    return proofs


def _of_parts(ids: list[str], proofs: dict[str, Proof]) -> Proof | None:
    if not ids:
        return None
    id = min(ids, key=lambda id: STATES.index(proofs[id].state))
    state, reason = proofs[id].state, proofs[id].reason
    return Proof(state, reason and f"{ref_of(id)}: {reason}")


def _criterion(design: Design, item: Node, about: dict[str, list[EvidenceItem]]) -> Proof:
    checks = [entry for entry in item.get("verification") or () if entry.startswith("check:")]
    proofs = [_subject(id, about.get(id, [])) for id in (*design.targets([item.id], "VERIFIED_BY"), *checks)]
    proofs += [Proof("unproven", reason) for _, _, reason in item.get("broken") or ()]
    nothing = Proof("unproven", "it has no test or check")
    return min(proofs, key=lambda proof: STATES.index(proof.state), default=nothing)


def _subject(id: str, evidence: list[EvidenceItem]) -> Proof:
    name = ref_of(id) if id.startswith("symbol:") else f"check {ref_of(id)}"
    counting = conclusive(evidence)
    result = aggregate(counting)
    if result == "pass":
        return Proof("proven")
    if result:
        cause = next(each for each in counting if each.current and each.result == result)
        return Proof(_STATE_OF[result], shorten(f"{name}: {cause.summary or result}", 300))
    if earlier := next((each for each in evidence if not each.current and _can_pass(each)), None):
        return Proof("stale", f"{name} last ran at {earlier.revision} ({earlier.result})")
    if any(each.basis == "claim" for each in evidence):
        return Proof("unproven", f"{name} is only claimed to pass")
    return Proof("unproven", f"{name} has not run{' in full' * bool(evidence)}")
