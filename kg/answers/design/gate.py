"""`kg check`: passes only where there is a valid design and nothing new breaks it."""

from collections.abc import Iterator

from kg.answers.change.comparison import Comparison
from kg.answers.design.baseline import Accepted, accept, read_baseline, without
from kg.answers.design.drift import NO_DESIGN, drift_issues
from kg.answers.design.findings import Finding, Instance, Issue, Place
from kg.answers.design.rules import RunCypher
from kg.answers.design.state import design_diagnostics, design_errors, design_of
from kg.answers.design.trace import Coverage, coverage, coverage_gaps, coverage_text, design_state
from kg.answers.proof.rollup import proofs_of
from kg.answers.proof.status import ProofCounts, proof_counts
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Diagnostic
from kg.model.revision import Revision
from kg.model.text import counted
from kg.store.reader import GraphReader


class Check(Answer):
    passed: bool
    design: str  # missing, invalid or valid
    base: Revision | None
    coverage: list[Coverage]
    errors: Page[Diagnostic]
    failures: Page[Finding]
    advisories: Page[Finding]
    accepted: int  # violations that the baseline accepts
    existing: int  # others that the base revision has too
    unneeded: Page[str]  # baseline entries that match nothing
    proof: ProofCounts | None  # where proof is required
    report: str | None = None  # in the format that was asked for

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1

    def verdict(self) -> str:
        if self.design == "missing":
            return f"Failed. {NO_DESIGN}"
        if self.design == "invalid":
            return f"Failed: the design has {counted(self.errors.total, 'error')}."
        notes = [f"{counted(self.accepted, 'violation')} accepted by the baseline"] * bool(self.accepted)
        notes += [f"{counted(self.existing, 'violation')} already in the base"] * bool(self.existing)
        notes += [f"{self.advisories.total:,} advisory"] * bool(self.advisories.total)
        outcome = "Passed" if self.passed else f"Failed: {counted(self.failures.total, 'blocking finding')}"
        return f"{outcome} ({'; '.join(notes)})." if notes else f"{outcome}."

    def text(self) -> str:
        return self.report or super().text()

    def lines(self) -> Iterator[str]:
        yield from self.errors.lines(Diagnostic.text, "Design errors")
        yield from self.failures.lines(Finding.text, "Blocking")
        yield from self.advisories.lines(lambda each: f"{each.kind}: {each.message}", "Advisory")
        yield from self.unneeded.lines(
            str, "No longer needed in the baseline; `kg baseline --prune` removes them"
        )
        if self.design != "missing":
            yield coverage_text(self.coverage)
        if self.proof:
            yield self.proof.text()
        if self.design == "valid" and not self.base:
            yield "Changed signatures are judged only against a base."
        yield self.verdict()


def check(
    reader: GraphReader,
    change: Comparison | None,
    run_cypher: RunCypher,
    window: Window,
    *,
    require_proof: bool,
) -> Check:
    issues, baseline = [*_warnings(reader), *all_issues(reader, change, run_cypher)], read_baseline(reader)
    present = accept(issues)
    beyond_baseline = without((issue for issue in issues if issue.blocking), baseline)
    failures = brought_by(change, beyond_baseline, run_cypher) if change else beyond_baseline
    unneeded = [
        f"{group}: {name}"
        for group in sorted(baseline)
        for name in sorted(baseline[group] - present.get(group, set()))
    ]
    state, window = design_state(reader), window.shared_by(4)
    left = _size(accept(beyond_baseline))
    existing = left - _size(accept(failures))
    if require_proof:  # neither a baseline nor the base revision excuses these
        failures = [*failures, *_unproven(reader)]
    return Check(
        reader.revision,
        state == "valid" and not failures,
        state,
        change and change.before.revision,
        coverage(design_of(reader)),
        window.cut(design_errors(reader)),
        window.page(failures, lambda issue: issue.finding(reader)),
        window.page([issue for issue in issues if not issue.blocking], lambda issue: issue.finding(reader)),
        _size(present) - left,
        existing,
        window.page(unneeded if state == "valid" else [], str),
        proof_counts(reader) if require_proof else None,
    )


def _unproven(reader: GraphReader) -> Iterator[Issue]:
    """Each criterion that is not proven, and each requirement that has none."""
    design, proofs = design_of(reader), proofs_of(reader)
    bare = [item for item in design.labelled("Requirement") if not design.targets([item.id], "ACCEPTED_BY")]
    items = [*design.labelled("Acceptance"), *bare]
    for item in items:
        if (proof := proofs[item.id]).state != "proven":
            message = f"{item.ref} is {proof.state}: {proof.reason}"
            if item.label == "Requirement":
                step = "Fill in `acceptance`."
            elif proof.state in ("failing", "inconclusive"):
                step = "Make it pass, then run `kg verify --full` or `kg evidence import`."
            else:
                step = "Run `kg verify --full`, or import a report with `kg evidence import`."
            yield Issue(
                "missing-proof", True, item.ref, "", message, step, [Instance("proof", Place.of(item))]
            )
    if design.items and not items:
        where = [Instance("proof", Place.of(next(iter(design.items.values()))))]
        message = "the design has no requirement or criterion, so nothing is proven"
        yield Issue("missing-proof", True, "design", "", message, "Add one with its test.", where)


def _warnings(reader: GraphReader) -> Iterator[Issue]:
    """A misnamed design file holds rules that do not run."""
    for each in design_diagnostics(reader):
        if each.severity != "error":
            where = [Instance(each.code, Place(each.path, each.line or 1, each.code))]
            yield Issue(
                "design-warning", False, each.path, each.code, f"{each.path}: {each.message}", "", where
            )


def all_issues(reader: GraphReader, change: Comparison | None, run_cypher: RunCypher) -> list[Issue]:
    return [*drift_issues(reader, change, run_cypher), *coverage_gaps(design_of(reader))]


def brought_by(change: Comparison, issues: list[Issue], run_cypher: RunCypher) -> list[Issue]:
    """Without what the base revision has too."""
    if not issues:
        return []
    earlier = all_issues(change.before, None, run_cypher)
    # An advisory finding that has come to block is new.
    known = {True: accept(earlier), False: accept(issue._replace(blocking=True) for issue in earlier)}
    return [
        new
        for blocking in known
        for new in without(
            (each for each in issues if each.blocking == blocking), _moved(known[blocking], change)
        )
    ]


def _moved(accepted: Accepted, change: Comparison) -> Accepted:
    """A violation that only moved with its file is not new."""
    moves = {
        pair.old.ref: pair.new.ref
        for pair in change.nodes
        if pair.old and pair.new and pair.old.label == "File"
    }
    return {
        group: names | {" -> ".join(moves.get(end, end) for end in name.split(" -> ")) for name in names}
        for group, names in accepted.items()
    }


def _size(accepted: Accepted) -> int:
    return sum(map(len, accepted.values()))
