"""What kg's own runs find, as problems."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import asdict

from kg.actions.problems.publishing import Reach, publish
from kg.answers.semantic import ServerDiagnostic
from kg.model.evidence import STAGES, Complaint, Complaints, Evidence, Severity
from kg.model.plans import Plan
from kg.model.problems import Origin, Reported
from kg.store.reader import GraphReader
from kg.store.records import Records

PLAN_PREFIX = "plan:"  # of a producer that is a plan's reviewer
_LOCAL = ("format", "lint", "security")  # the other dimensions look across files
_SEVERITIES: dict[str, Severity] = {"error": "error", "warning": "warning"}


def publish_check(
    records: Records,
    reader: GraphReader,
    check: Evidence,
    found: Sequence[Complaint],
    ran: Collection[str],
    settings: Collection[str],
) -> None:
    """`ran` has the tests that ran, and their files. What a check did not get to keeps its problems."""
    is_test = check.category in ("test", *STAGES)
    reports = [Reported(**asdict(each), key=_case_name(each)) for each in found]
    if check.result == "fail" and not reports:
        reports = [
            Reported(None, None, "check-failed", f"{check.subject} failed: {check.summary}", key="check")
        ]
    is_whole = check.result == "pass" or (check.result == "fail" and bool(found) and not ran and not is_test)
    has_ended = check.depth == "full" and check.result != "inconclusive"
    reach: Reach = "revision" if is_test else "file" if check.category in _LOCAL else "imports"
    publish(
        records,
        reader,
        Origin("test" if is_test else "lint", check.producer, check.basis),
        reports,
        provenance=check.id,
        places=None if is_whole and has_ended else {*ran, *[""] * has_ended},
        reach=reach,
        settings=settings,
    )


def publish_diagnostics(
    records: Records, reader: GraphReader, server: str, by_path: Mapping[str, Iterable[ServerDiagnostic]]
) -> None:
    """All that a server says of each file, as `reader` has it. A clean file has an empty list."""
    reports = [
        Reported(
            path,
            each.line,
            each.code or each.source,
            each.message,
            _SEVERITIES.get(each.severity, "note"),
            column=each.column,
        )
        for path, found in by_path.items()
        for each in found
        if each.severity != "hint"  # an editor greys these out, and lists none
    ]
    publish(
        records, reader, Origin("lsp", server), reports, provenance=server, places=by_path, reach="imports"
    )


def publish_reviews(records: Records, reader: GraphReader, plan: Plan) -> None:
    """Those that are no longer sealed. Each replaces its reviewer's earlier ones in the plan's files."""
    for job in plan.jobs:
        if job.lease and job.evidence and (found := records.get(Complaints, job.evidence)):
            origin = Origin(
                "review", f"{PLAN_PREFIX}{job.lease.holder}/{job.role}", "claim", job.lease.client
            )
            publish(records, reader, origin, found.items, provenance=job.evidence, places={*plan.files, ""})


def _case_name(found: Complaint) -> str | None:
    """A test that fails in another way is the same problem."""
    return found.message.partition(": ")[0] if found.rule.startswith("test-") else None
