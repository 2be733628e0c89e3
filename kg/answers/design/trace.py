"""Requirement to component to code, and to criterion to test."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from kg.answers.change.comparison import Comparison
from kg.answers.design.drift import NO_DESIGN
from kg.answers.design.findings import Instance, Issue, Place
from kg.answers.design.state import Design, design_diagnostics, design_errors, design_of
from kg.answers.proof.rollup import Proof, proofs_of
from kg.answers.proof.status import ProofCounts, proof_counts
from kg.answers.replies import Answer, Page, Window
from kg.answers.status import Tally
from kg.model.errors import NotFound
from kg.model.graph import Diagnostic, Node, ref_of
from kg.model.text import shorten
from kg.store.reader import GraphReader

_MAX_LISTED = 20
# What each figure counts, and what an item lacks when it is not covered.
_FIGURES = {
    "Requirement": ("requirement to component", "is implemented by no component", "implemented_by"),
    "Component": ("design to implementation", "has no mapping to code", "implementation"),
    "Acceptance": ("acceptance to verification", "has no test or check", "verification"),
}


class Coverage(Struct):
    name: str
    covered: int
    total: int

    def text(self) -> str:
        return f"{self.name}: {self.covered} of {self.total}"


def coverage_text(figures: list[Coverage]) -> str:
    return "Coverage: " + "; ".join(map(Coverage.text, figures))


class TraceLink(Struct):
    id: str
    covered: bool
    entries: list[str]  # the first 20 mappings, tests or checks
    proof: str | None  # of a criterion

    def text(self) -> str:
        note = " (not covered)" if not self.covered else f" ({self.proof})" if self.proof else ""
        return f"{self.id}{note}: {', '.join(self.entries) or 'nothing'}"


class RequirementTrace(Struct):
    id: str
    title: str
    priority: str
    trace: str  # complete, partial or missing
    state: str  # incomplete, needs_convergence, changing or stable
    proof: str  # proven, stale, unproven, inconclusive or failing
    reasons: list[str]
    components: list[TraceLink]
    acceptance: list[TraceLink]

    def text(self) -> str:
        links = [
            f"{word} {link.text()}"
            for word, group in (("in", self.components), ("by", self.acceptance))
            for link in group
        ]
        heading = f"{self.id} {self.title} [{self.priority}]: trace {self.trace}, {self.state}, {self.proof}"
        return "\n  ".join([heading, *self.reasons, *links])


class Traceability(Answer):
    coverage: list[Coverage]
    proof: ProofCounts | None
    requirements: Page[RequirementTrace]

    def lines(self) -> Iterator[str]:
        yield coverage_text(self.coverage)
        if self.proof:
            yield self.proof.text()
        yield from self.requirements.lines(RequirementTrace.text, "Requirements")


class DesignStatus(Answer):
    state: str  # missing, invalid or valid
    items: list[Tally]
    coverage: list[Coverage]
    diagnostics: Page[Diagnostic]

    def lines(self) -> Iterator[str]:
        if self.state == "missing":
            yield NO_DESIGN
        else:
            items = ", ".join(f"{each.count} {each.label}" for each in self.items)
            yield f"The design is {self.state}: {items or 'no items'}"
            yield coverage_text(self.coverage)
        yield from self.diagnostics.lines(Diagnostic.text, "Diagnostics")


def design_status(reader: GraphReader, window: Window) -> DesignStatus:
    design = design_of(reader)
    labels = [item.label for item in design.items.values()]
    items = [Tally(label, labels.count(label)) for label in sorted(set(labels))]
    page = window.cut(design_diagnostics(reader))
    return DesignStatus(reader.revision, design_state(reader), items, coverage(design), page)


def design_state(reader: GraphReader) -> str:
    return "invalid" if design_errors(reader) else "valid" if design_of(reader).items else "missing"


def traceability(
    reader: GraphReader, change: Comparison, issues: list[Issue], only: str | None, window: Window
) -> Traceability:
    design = design_of(reader)
    requirements = [each for each in design.labelled("Requirement") if only in (None, each.ref)]
    if only and not requirements:
        raise NotFound(
            f"There is no requirement {only!r}.",
            [each.ref for each in design.labelled("Requirement")[:_MAX_LISTED]],
        )
    touched, proofs = touched_requirements(design, change), proofs_of(reader)
    pressing = [
        issue for issue in issues if issue.blocking or issue.kind in ("design-drift", "implementation-drift")
    ]

    def describe(requirement: Node) -> RequirementTrace:
        components, criteria = (
            design.targets([requirement.id], label) for label in ("IMPLEMENTED_BY", "ACCEPTED_BY")
        )
        holders = [requirement.id, *components]
        own = set(map(ref_of, (*holders, *criteria, *design.targets(holders, "CONSTRAINED_BY"))))
        reasons = [shorten(issue.message, 200) for issue in pressing if issue.subject in own][:5]
        trace, proof = trace_of(design, requirement.id), proofs[requirement.id]
        reasons += [proof.reason] * (proof.state == "failing")
        if trace != "complete":
            state = "incomplete"
        elif reasons:
            state = "needs_convergence"
        else:
            state = "changing" if requirement.id in touched else "stable"
        links = (_links(design, ids, proofs) for ids in (components, criteria))
        return RequirementTrace(
            requirement.ref,
            shorten(requirement.name, 200),
            requirement.get("priority"),
            trace,
            state,
            proof.state,
            reasons,
            *links,
        )

    page = window.page(requirements, describe)
    return Traceability(reader.revision, coverage(design), proof_counts(reader), page)


def coverage(design: Design) -> list[Coverage]:
    groups = {name: design.labelled(label) for label, (name, _, _) in _FIGURES.items()}
    return [
        Coverage(name, sum(_is_covered(design, item) for item in items), len(items))
        for name, items in groups.items()
    ]


def coverage_gaps(design: Design) -> Iterator[Issue]:
    """A broken mapping is a finding of its own."""
    for label, (_, lack, field) in _FIGURES.items():
        for item in design.labelled(label):
            if not (_is_covered(design, item) or item.get("broken")):
                step = f"Fill in `{field}` at {item.path}:{item.line}."
                yield Issue(
                    "coverage-gap",
                    True,
                    item.ref,
                    "",
                    f"{item.ref} {lack}",
                    step,
                    [Instance(field, Place.of(item))],
                )
    for item in design.labelled("Requirement"):
        if _is_covered(design, item) and not design.targets([item.id], "ACCEPTED_BY"):
            where = [Instance("acceptance", Place.of(item))]
            message = f"{item.ref} has no acceptance criterion"
            yield Issue(
                "coverage-gap", False, item.ref, "acceptance", message, "Fill in `acceptance`.", where
            )


def trace_of(design: Design, requirement: str) -> str:
    components, criteria = (
        [design.items[id] for id in design.targets([requirement], label)]
        for label in ("IMPLEMENTED_BY", "ACCEPTED_BY")
    )
    if not any(len(_entries(each)) > len(each.get("broken") or ()) for each in components):
        return "missing"
    return (
        "complete"
        if criteria and all(_is_covered(design, each) for each in (*components, *criteria))
        else "partial"
    )


def touched_requirements(design: Design, change: Comparison) -> set[str]:
    """Those that changed, or whose components, criteria or tests did."""
    changed = {pair.node.id for pair in change.nodes} | change.design_changes()
    changed.update(design.components_of(changed), design.sources(changed, "VERIFIED_BY"))
    changed.update(
        design_of(change.before).components_of(
            pair.old.id for pair in change.nodes if pair.old and not pair.new
        )
    )
    reached = changed.union(design.sources(changed, "IMPLEMENTED_BY", "ACCEPTED_BY"))
    return {each.id for each in design.labelled("Requirement") if each.id in reached}


def _is_covered(design: Design, item: Node) -> bool:
    if item.label == "Requirement":
        return bool(design.targets([item.id], "IMPLEMENTED_BY"))
    return bool(_entries(item)) and not item.get("broken")


def _entries(item: Node) -> list[str]:
    entries: list[str] = item.get("implementation") or item.get("verification") or []
    return entries


def _links(design: Design, ids: Iterable[str], proofs: dict[str, Proof]) -> list[TraceLink]:
    items = [design.items[id] for id in ids][:_MAX_LISTED]
    return [
        TraceLink(
            item.ref,
            _is_covered(design, item),
            _entries(item)[:_MAX_LISTED],
            proofs[item.id].state if item.label == "Acceptance" else None,
        )
        for item in items
    ]
