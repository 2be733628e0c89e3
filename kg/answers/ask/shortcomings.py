"""What a project lacks, and what needs work first."""

from collections import Counter
from collections.abc import Iterator

from kg.answers.architecture.churn import hotspots
from kg.answers.architecture.cycles import cycles
from kg.answers.architecture.inference import IGNORED
from kg.answers.ask.claims import Citation
from kg.answers.ask.inquiry import Inquiry, is_sample
from kg.answers.ask.project import by_priority
from kg.answers.ask.verifying import proof
from kg.answers.ask.wider import lines_matching, paths_with
from kg.answers.ask.wording import agreeing, listed
from kg.answers.derived import dependencies_of, sources_of
from kg.answers.design.conventions import convention_status
from kg.answers.design.findings import Issue
from kg.answers.design.gate import all_issues
from kg.answers.design.state import design_errors, design_of
from kg.answers.proof.rollup import evidence_of, proofs_of
from kg.model.digraph import reachable
from kg.model.text import counted

_MARK = r"(?:#|//|/\*|--|^[ \t]*\*)[ \t]*(?:TODO|FIXME|XXX|HACK)\b|\b(?:todo|unimplemented)!\("
_MAX_MARKED_FILES = 400


def missing(inquiry: Inquiry) -> None:
    for part in (_gaps, _unproven, _marks, _untested):
        part(inquiry)
    if not inquiry.claims:
        inquiry.say(
            "No gap in the design, unproven requirement or mark of unfinished work was found.", "inference"
        )
    if not design_of(inquiry.reader).labelled("Requirement"):
        inquiry.doubt(
            "which features are missing. No requirement says what there should be; `kg design init`"
            " starts a design."
        )


def priorities(inquiry: Inquiry) -> None:
    """Faults come before gaps, and gaps before what only makes work harder."""
    faults, gaps = (_failures, _invalid, _violations), (_gaps, _unproven)
    burdens = (_unparsed, _cycles, _hotspots, _oversized, _marks)
    openings = iter(("First", "Second", "Third", "Fourth"))
    opening: str | None = next(openings)
    for part in (*faults, *gaps, *burdens):
        start = len(inquiry.claims)
        part(inquiry)
        if len(inquiry.claims) > start:
            lead = inquiry.claims[start]
            lead.statement = f"{opening}: {lead.statement}"
            if not (opening := next(openings, None)):
                break
    if not inquiry.claims:
        inquiry.say("No failure, drift, gap, cycle or oversized code was found.", "inference")
    if not any(each.current for each in evidence_of(inquiry.reader)):
        inquiry.doubt(
            "whether a test fails, which would come first. Nothing has run at this revision; `kg verify`"
            " does."
        )


def _failures(inquiry: Inquiry) -> None:
    failed = [each for each in evidence_of(inquiry.reader) if each.current and each.result == "fail"]
    if inquiry.ran("failing evidence", "", failed):
        inquiry.say(
            f"{agreeing(len(failed), 'result is a failure', 'results are failures')} at this revision.",
            "inference",
        )
    for each in inquiry.first(
        sorted(failed, key=lambda each: (each.kind != "test", each.subject)), "failures", "evidence", share=2
    ):
        inquiry.detail(
            f"The {each.kind} `{each.subject}` failed{': ' * bool(each.summary)}{each.summary}.",
            "source-bound",
            Citation(evidence=each.id),
        )


def _invalid(inquiry: Inquiry) -> None:
    if errors := inquiry.ran("design errors", "", design_errors(inquiry.reader)):
        inquiry.say(f"The design has {counted(len(errors), 'error')}.", "inference")
    for each in inquiry.first(errors, "errors", "design status", share=2):
        inquiry.detail(each.message, "source-bound", inquiry.place(each.path, each.line or None))


def _issues(inquiry: Inquiry, *, gaps: bool) -> Iterator[Issue]:
    for issue in all_issues(inquiry.reader, None, inquiry.around.run_cypher):
        is_gap = issue.kind in ("coverage-gap", "broken-mapping", "unmapped-code")
        if is_gap == gaps and (gaps or issue.blocking):
            yield issue


def _findings(inquiry: Inquiry, issues: list[Issue], lead: str) -> None:
    if issues:
        inquiry.say(lead, "inference")
    for issue in inquiry.first(issues, "findings", "check", share=2):
        found = issue.finding(inquiry.reader)
        cited = [inquiry.place(site.path, site.line) for site in found.sites]
        inquiry.detail(
            f"{found.message.rstrip('.')}. {found.next_step}",
            "source-bound" if cited else "inference",
            *cited,
        )


def _violations(inquiry: Inquiry) -> None:
    issues = inquiry.ran("blocking drift", "", list(_issues(inquiry, gaps=False)))
    _findings(inquiry, issues, f"The code breaks its design in {counted(len(issues), 'way')}.")


def _gaps(inquiry: Inquiry) -> None:
    issues = inquiry.ran("gaps in the design", "", list(_issues(inquiry, gaps=True)))
    _findings(
        inquiry,
        issues,
        f"There {'is' if len(issues) == 1 else 'are'} {counted(len(issues), 'gap')} between the design,"
        " the code and the tests.",
    )


def _unproven(inquiry: Inquiry) -> None:
    proofs = proofs_of(inquiry.reader)
    items = [
        each
        for each in design_of(inquiry.reader).labelled("Requirement")
        if proofs[each.id].state != "proven"
    ]
    if inquiry.ran("requirements without proof", "", items):
        inquiry.say(
            f"{agreeing(len(items), 'requirement lacks', 'requirements lack')} proof at this revision.",
            "inference",
        )
    for item in inquiry.first(by_priority(items), "requirements", "evidence", share=2):
        proof(inquiry, item, is_detail=True)


def _marks(inquiry: Inquiry) -> None:
    having = {
        path
        for word in ("todo", "fixme", "xxx", "hack", "unimplemented")
        for path in paths_with(inquiry, word)
    }
    paths = sorted(having.intersection(inquiry.own_code()))
    found = inquiry.ran(
        "text", "marks of unfinished work", list(lines_matching(inquiry, paths[:_MAX_MARKED_FILES], _MARK))
    )
    if found:
        least = "At least " * (len(paths) > _MAX_MARKED_FILES)
        inquiry.say(
            f"{least}{agreeing(len(found), 'line', 'lines')} outside tests"
            f" {'is' if len(found) == 1 else 'are'} marked as unfinished.",
            "inference",
        )
    for path, line, text in inquiry.first(
        sorted(found, key=lambda each: "FIXME" not in each[2]), "marks", share=2
    ):
        inquiry.detail(f"`{text}`", "source-bound", inquiry.place(path, line))


def _untested(inquiry: Inquiry) -> None:
    graph, sources = dependencies_of(inquiry.reader), sources_of(inquiry.reader)
    tests = [path for path, file in sources.items() if file.is_test]
    if not tests:
        if sources:
            inquiry.say("No test file was found.", "inference")
        return
    reached = reachable(tests, lambda paths: (used for path in paths for used, _, _ in graph.get(path, ())))
    paths = sorted(
        (path for path in sources if path not in reached and sources[path].end_line and not is_sample(path)),
        key=lambda path: (-(sources[path].end_line or 0), path),
    )
    if inquiry.ran("files that no test reaches", "", paths):
        statement = (
            f"No test imports or calls {counted(len(paths), 'file')}, even indirectly, so tests may be"
            " missing"
        )
        inquiry.say(f"{statement} for {listed((f'`{path}`' for path in paths), 3)}.", "conjecture")


def _unparsed(inquiry: Inquiry) -> None:
    code = set(inquiry.own_code())
    found = sorted(
        each for each in inquiry.reader.diagnostics() if each.path in code and "syntax" in each.code
    )
    if inquiry.ran("syntax problems", "", found):
        files = counted(len({each.path for each in found}), "file")
        cited = (inquiry.place(each.path, each.line or None) for each in found)
        inquiry.say(
            f"{files} could not be parsed in full, and may have a syntax error.", "conjecture", *cited
        )


def _cycles(inquiry: Inquiry) -> None:
    found = cycles(inquiry.reader, None, IGNORED, inquiry.window)
    inquiry.counted("cycles between", f"{found.level}s", found.cycles.total)
    for each in found.cycles.items[:1]:
        inquiry.say(
            f"{counted(each.size, found.level)} depend on each other, as in {' → '.join(each.example)}.",
            "inference",
        )


def _hotspots(inquiry: Inquiry) -> None:
    commits = inquiry.changed_paths()
    found = [
        each for each in hotspots(inquiry.reader, commits, inquiry.window).hotspots.items if each.commits > 2
    ]
    if inquiry.ran("hotspots", "", found):
        names = listed(f"`{each.path}` ({counted(each.commits, 'commit')})" for each in found[:3])
        inquiry.say(
            f"{names} change most and are widely used, so a cleanup may pay most there.", "conjecture"
        )


def _oversized(inquiry: Inquiry) -> None:
    found = convention_status(inquiry.reader, inquiry.window._replace(limit=1000)).breaches.items
    found = inquiry.ran(
        "oversized code", "", [each for each in found if each.code in ("oversized-module", "long-function")]
    )
    if found:
        kinds = Counter("file" if each.code == "oversized-module" else "function" for each in found)
        sizes = listed(counted(count, kind) for kind, count in kinds.items())
        inquiry.say(
            f"{sizes} {'is' if len(found) == 1 else 'are'} longer than the project's conventions allow.",
            "inference",
        )
    for each in inquiry.first(
        sorted(found, key=lambda each: -each.size / each.limit), "long ones", "conventions", share=2
    ):
        node = inquiry.reader.nodes([f"file:{each.subject}", f"symbol:{each.subject}"]).popitem()[1]
        inquiry.detail(
            f"`{each.subject}` has {each.size:,} lines; the limit is {each.limit:,}.",
            "source-bound",
            inquiry.cite(node),
        )
