"""Results that were produced elsewhere: JUnit reports, and an outside system's word on a stage."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from kg.actions.verification.judging import cleaned
from kg.actions.verification.junit import NotJunit, Report, read_junit
from kg.model.caller import caller
from kg.model.errors import BadInput, Refused
from kg.model.evidence import Basis, Evidence, Kind, Result, new_evidence_id
from kg.model.revision import Digests
from kg.model.text import counted
from kg.repo.commits import tracked_paths
from kg.repo.git import Git
from kg.repo.location import short_digest
from kg.repo.worktree import stamps
from kg.store.reader import GraphReader


def read_reports(paths: Sequence[str]) -> dict[str, Report]:
    """A folder stands for the reports below it."""
    reports = {}
    for path in paths:
        if not os.path.isdir(path):
            reports[path] = read_junit(path)
            continue
        for each in sorted(str(each) for each in Path(path).rglob("*.[xX][mM][lL]") if each.is_file()):
            try:
                reports[each] = read_junit(each)
            except NotJunit:  # such as a coverage report
                continue
    if not any(report.cases for report in reports.values()):
        raise BadInput(f"There is no test result in {', '.join(paths[:3])}.")
    return reports


def producer_of(root: str, paths: Sequence[str]) -> str:
    """Importing the same reports again replaces them. Any others count beside them."""
    names = sorted({path.removeprefix(root + os.sep) for path in paths})
    if len(names) == 1 and not os.path.isabs(names[0]):
        return "junit:" + names[0]
    # Evidence is shared, so it names no folder outside the repository.
    return f"junit:{os.path.basename(os.path.commonpath(paths))}#{short_digest(repr(names))[:8]}"


def partial_notes(check: str, left_out: Sequence[str]) -> list[str]:
    if not left_out:
        return []
    return [
        f"The reports lack {counted(len(left_out), 'test')}, such as {left_out[0]}. So they prove their own "
        f"tests, and not the check {check}. Import all shards together, or give --full if no run has those."
    ]


def refuse_outdated(
    root: str, files: Collection[str], deleted: Collection[str], reports: dict[str, Report]
) -> None:
    """A report says nothing of its revision, so no file may have changed since its run began."""
    written = {path: os.stat(path).st_mtime_ns for path in reports}
    began = min(
        min(written[path] - report.seconds * 1e9, report.began * 1e9) for path, report in reports.items()
    )
    ended = max(written.values())

    def refusal(path: str, verb: str) -> Refused:
        return Refused(
            f"{os.path.relpath(path, root)} was {verb} after the tests began, so the report is not "
            "about this work tree. Run the tests again, or name their commit with --at."
        )

    paths = sorted({os.path.join(root, path) for path in files} - reports.keys())
    for path, stamp in zip(paths, stamps(paths), strict=True):
        # A file that is moved into place keeps its time of writing, and not that of its last change.
        if stamp and (stamp[0] > began or stamp[1] > ended):
            raise refusal(path, "written")
    for gone in (Path(root, path) for path in deleted):
        folder = next(each for each in gone.parents if each.exists())
        if not os.path.lexists(gone) and folder.stat().st_mtime_ns > ended:
            raise refusal(str(gone), "deleted, or its folder changed,")


def inputs(git: Git, reader: GraphReader) -> list[str]:
    """The files but those that a test run may have left, such as a coverage report."""
    tracked = tracked_paths(git)
    return [path for path, file in reader.files().items() if path in tracked or file.get("language")]


def brought(
    kind: Kind,
    subject: str,
    producer: str,
    category: str,
    result: Result,
    summary: str,
    reader: GraphReader,
    digests: Digests,
) -> Evidence:
    """Evidence that kg did not produce itself."""
    basis: Basis = "import" if caller().is_operator else "claim"
    return Evidence(
        id=new_evidence_id(),
        kind=kind,
        subject=subject,
        producer=producer,
        basis=basis,
        result=result,
        policy=basis,
        confidence="high" if basis == "import" else "low",
        digests=digests,
        commit=reader.revision.commit,
        summary=cleaned(summary, 500),
        category=category,
        client=None if basis == "import" else caller().name,
    )
