"""Results that were produced elsewhere: JUnit reports, and an outside system's word on a stage."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from kg.actions.verification.junit import NotJunit, Report, read_junit
from kg.model.errors import BadInput, Refused
from kg.repo.worktree import stamps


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
    """Importing the same report again replaces it. Reports of other jobs count beside it."""
    common = os.path.commonpath(paths)
    inside = common.startswith(root + os.sep)
    return "junit:" + (os.path.relpath(common, root) if inside else os.path.basename(common))


def refuse_outdated(root: str, files: Collection[str], reports: dict[str, Report]) -> None:
    """A report says nothing of its revision, so it is the work tree's only if no file is newer."""
    written = min(os.stat(path).st_mtime_ns for path in reports)
    spans = [span for report in reports.values() for span in report.spans]
    began, ended = (min(spans)[0], max(end for _, end in spans)) if spans else (0, 0)
    paths = sorted({os.path.join(root, path) for path in files} - reports.keys())
    for path, stamp in zip(paths, stamps(paths), strict=True):
        if stamp and (stamp[0] > written or began < stamp[0] / 1e9 < ended):
            raise Refused(
                f"{os.path.relpath(path, root)} was written after the tests began, so the report is not "
                "about this work tree. Run the tests again, or name their commit with --at."
            )
