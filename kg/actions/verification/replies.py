"""What is said of checks: before they run, after, and later from the records."""

import os
import shlex
import zlib
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from kg.actions.verification.checks import Check
from kg.actions.verification.running import Ran
from kg.answers.proof.rollup import EvidenceItem
from kg.answers.proof.runs import CheckRun, EvidenceDetails, TestResult, Verification
from kg.answers.proof.status import proof_counts
from kg.answers.replies import Window
from kg.ingest.evidence import node_of
from kg.model.caller import caller
from kg.model.evidence import OUTCOMES, CaseResult, CaseResults, Complaint, Complaints, Evidence, worst
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.screening.reader import as_shown, hides_any, is_hidden
from kg.store.screening.reply import HIDDEN

_SEVERITIES = ("error", "warning", "note")


def shown(
    reader: GraphReader,
    checks: Sequence[Check],
    state: Callable[[Check], str],
    notes: list[str],
    window: Window,
) -> Verification:
    page = window.page(checks, lambda each: _listed(reader, each, state(each)))
    return Verification(reader.revision, "not_run", page, window.cut([]), None, notes)


def verification(reader: GraphReader, ran: Sequence[Ran], notes: list[str], window: Window) -> Verification:
    results = [each.evidence.result if each.evidence else "inconclusive" for each in ran]
    evidence = [each.evidence for each in ran if each.evidence and not each.evidence.void]
    if stale := [each.subject for each in evidence if each.group != reader.revision.id]:
        results.append("inconclusive")
        notes = [*notes, f"The files have changed since {', '.join(stale[:5])} ran. Run again."]
    if unmatched := sum(len(each.tested.unmatched) for each in ran if each.tested):
        notes = [*notes, f"{counted(unmatched, 'case')} matched no one test in the graph."]
    window = window.shared_by(2)
    complaints = sorted(
        (complaint for each in ran for complaint in each.complaints),
        key=lambda each: _SEVERITIES.index(each.severity),
    )
    findings = window.page(complaints, lambda each: screened(reader, each))
    if findings.next_offset is not None:  # asking again would run it all again
        findings.next_offset = None
        notes = [*notes, "`kg evidence show ID` (evidence_details) has all of a check's findings."]
    by_result = sorted(ran, key=lambda each: bool(each.evidence and each.evidence.result == "pass"))
    checks = window._replace(limit=max(len(ran), 1)).page(by_result, lambda each: _finished(reader, each))
    checks.next_offset = None
    return Verification(
        reader.revision, worst(results) or "inconclusive", checks, findings, proof_counts(reader), notes
    )


def details(reader: GraphReader, records: Records, evidence: Evidence, window: Window) -> EvidenceDetails:
    complaints = records.get(Complaints, evidence.id) or Complaints(evidence.id, [], "")
    packed = records.get(CaseResults, evidence.id)
    cases = msgspec.json.decode(zlib.decompress(packed.packed), type=list[CaseResult]) if packed else []
    cases.sort(key=lambda each: OUTCOMES.index(each.outcome))
    window = window._replace(max_bytes=window.max_bytes - 6 * len(complaints.output) // 5).shared_by(2)
    hides = hides_any(reader)

    def result(case: CaseResult) -> TestResult:
        if hides and (not case.symbol or is_hidden(reader, case.symbol.partition("::")[0])):
            return TestResult(HIDDEN, case.outcome, None)
        return TestResult(shorten(case.name, 300), case.outcome, case.symbol)

    return EvidenceDetails(
        reader.revision,
        item_of(evidence, reader),
        window.page(complaints.items, lambda each: screened(reader, each)),
        window.page(cases, result),
        "" if hides or evidence.result == "pass" else complaints.output,  # it may quote any file
    )


def item_of(evidence: Evidence, reader: GraphReader) -> EvidenceItem:
    is_current = evidence.group == reader.revision.id and not evidence.void
    return EvidenceItem.of(as_shown(reader, node_of(evidence, is_current)))


def screened(reader: GraphReader, complaint: Complaint) -> Complaint:
    if is_hidden(reader, complaint.path):
        return Complaint(complaint.path, None, complaint.rule, HIDDEN, complaint.severity)
    return complaint


def _finished(reader: GraphReader, ran: Ran) -> CheckRun:
    listed = _listed(reader, ran.check, ran.evidence.result if ran.evidence else "unavailable")
    id = ran.evidence.id if ran.evidence else None
    return replace(listed, summary=ran.summary, seconds=round(ran.seconds, 2), evidence=id, output=ran.output)


def _listed(reader: GraphReader, check: Check, result: str) -> CheckRun:
    command = check.command
    program = os.path.basename(command.program) if os.path.isabs(command.program) else command.program
    selection = command.selection or ()
    words = (program, *command.arguments, *(["…"] if selection and hides_any(reader) else selection))
    # An executor's arguments may name hosts or accounts.
    text = shlex.join(words) if caller().is_operator or not check.is_executor else program
    return CheckRun(
        check.id, check.dimension, result, check.depth, shorten(text, 400), command.folder, check.declared_by
    )
