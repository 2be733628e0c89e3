"""Runs one check, and keeps what it showed."""

import glob
import os
import re
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from kg.actions.verification import cases
from kg.actions.verification.cases import Case
from kg.actions.verification.catalogue import TEST_READERS
from kg.actions.verification.checks import Check
from kg.actions.verification.findings import Findings
from kg.actions.verification.judging import Tested, Verdict, cleaned, keep_check
from kg.actions.verification.junit import NotJunit, read_junit
from kg.model.errors import BadInput
from kg.model.evidence import Complaint, Evidence, new_evidence_id
from kg.model.revision import Digests
from kg.model.text import counted
from kg.repo import runner
from kg.repo.worktree import Stamp, stamps
from kg.store.reader import GraphReader
from kg.store.records import Records

_MAX_OUTPUT_BYTES = 200_000_000  # `go test` and cargo report every test there
_TALLY_CHARACTERS = 5_000_000
_NO_TESTS_COLLECTED = 5  # pytest's exit status
_BUILT_BY_TIME = ("rust", "java", "kotlin", "c", "cpp", "csharp")

# Syncs, and opens the work tree as it is now.
Present = Callable[[], AbstractContextManager[tuple[GraphReader, Digests]]]


class Ran(NamedTuple):
    check: Check
    evidence: Evidence | None  # None if its program is not installed
    summary: str
    seconds: float = 0
    complaints: Sequence[Complaint] = ()
    output: str = ""
    tested: Tested | None = None


def run_check(check: Check, permit: runner.Permit, present: Present, records: Records, policy: str) -> Ran:
    root = permit.root
    with present() as (reader, before):
        _touch_backdated(root, check, reader)
        stamped = _stamped(root, reader.files())  # they also show an edit that is undone before the end
        hashes = _hashes(reader)
    with tempfile.TemporaryDirectory(prefix="kg-", ignore_cleanup_errors=True) as scratch:
        old_reports = _stamped(root, _reports(root, check))
        outcome = runner.run(permit, timeout=check.timeout, max_bytes=_MAX_OUTPUT_BYTES, scratch=scratch)
        if outcome.unavailable:
            return Ran(check, None, outcome.output)
        # A report that this run did not write is about another revision.
        reports = [
            path
            for path, stamp in _stamped(root, _reports(root, check)).items()
            if old_reports.get(path) != stamp
        ]
        reports = [*(os.path.join(root, path) for path in reports), *map(str, Path(scratch).rglob("*.xml"))]
        report = b""
        with suppress(OSError):
            report = Path(scratch, "report.json").read_bytes()
        found, output = _cases(check, outcome.output, reports, report)
    with present() as (reader, after):
        files = reader.files()
        tested = Tested(reader, root, check.prefix, found)
        complaints = list(tested.complaints())
        if check.reads not in TEST_READERS or (outcome.status and not complaints):
            findings = Findings(root, check.command.folder, files, check.tool)
            complaints = findings.read(check.reads, output, report)
        result, summary = _verdict(check, outcome, tested, complaints)
        changed = _changed(check, stamped, _stamped(root, files))
        is_void = bool(changed) or any(hashes.get(path, new) != new for path, new in _hashes(reader).items())
        if is_void:
            result, summary = "inconclusive", _void_summary(changed, stamped, summary)
        evidence = Evidence(
            id=new_evidence_id(),
            kind="stage" if check.is_stage else "check",
            subject=check.id,
            producer=check.id,
            basis="run",
            result=result,
            policy=policy,
            confidence="high" if check.is_stage else "deterministic",  # a stage samples
            digests=before if is_void else after,
            commit=reader.revision.commit,
            summary=summary,
            depth=check.depth,
            category=check.dimension,
            void=is_void,
        )
        evidence, kept = keep_check(
            records, evidence, tested, complaints, output, check.command.configuration
        )
    is_unexplained = result != "pass" and not kept and not is_void
    tail = cleaned("\n".join(output.strip().split("\n")[-20:])[-1500:], 1500) if is_unexplained else ""
    return Ran(check, evidence, summary, outcome.seconds, kept, tail, tested)


def _touch_backdated(root: str, check: Check, reader: GraphReader) -> None:
    """cargo, Maven and make do not rebuild a file that `mv` or `cp -p` put in place with an old time."""
    languages = {each for each in _BUILT_BY_TIME if each in check.languages or not check.languages}
    paths = [path for path, file in reader.files().items() if file.get("language") in languages]
    for path, stamp in _stamped(root, paths).items():
        if stamp and stamp[1] - stamp[0] > 1e9:
            with suppress(OSError):
                os.utime(os.path.join(root, path), follow_symlinks=False)


def _hashes(reader: GraphReader) -> dict[str, str | None]:
    return {path: file.get("sha256") or file.body_hash for path, file in reader.files().items()}


def _stamped(root: str, paths: Collection[str]) -> dict[str, Stamp | None]:
    return dict(zip(paths, stamps(os.path.join(root, path) for path in paths), strict=True))


def _reports(root: str, check: Check) -> list[str]:
    return [path for pattern in check.reports for path in glob.glob(pattern, root_dir=root, recursive=True)]


def _changed(check: Check, before: dict[str, Stamp | None], after: dict[str, Stamp | None]) -> list[str]:
    return sorted(
        path
        for path in before.keys() | after.keys()
        if (before.get(path), path in before) != (after.get(path), path in after)
        and not (path not in before and check.leaves and re.search(check.leaves, path))
    )


def _void_summary(changed: list[str], before: Collection[str], summary: str) -> str:
    names = ", ".join(changed[:3]) + f" and {len(changed) - 3:,} more" * (len(changed) > 3)
    advice = "; have git ignore what the run writes" * any(path not in before for path in changed)
    return f"{names or 'files'} changed during the run, so it proves nothing ({summary}){advice}"


def _cases(check: Check, output: str, reports: list[str], report: bytes) -> tuple[list[Case], str]:
    match check.reads:
        case "go":
            return cases.go_cases(output)
        case "cargo":
            return list(cases.cargo_cases(output)), output
        case "jest":
            return list(cases.jest_cases(report)), output
        case "junit":
            return [case for path in sorted(reports) for case in _junit_cases(path)], output
    return [], output


def _junit_cases(path: str) -> list[Case]:
    try:
        return read_junit(path).cases
    except NotJunit:
        return []
    except BadInput as error:
        return [Case("", "", "error", error.message)]


def _verdict(check: Check, outcome: runner.Outcome, tested: Tested, complaints: list[Complaint]) -> Verdict:
    if check.reads in TEST_READERS:
        verdict = tested.verdict()
    else:
        # A formatter may list files, and still exit with 0.
        is_faulty = bool(complaints) and (check.reads == "paths" or outcome.status != 0)
        verdict = Verdict("fail" if is_faulty else "pass", counted(len(complaints), "finding"))
    if verdict.result == "fail":
        return verdict
    if outcome.timed_out:
        return Verdict("inconclusive", f"it did not end within {check.timeout:,} s")
    if outcome.status == _NO_TESTS_COLLECTED and check.reads == "junit" and not tested.counts:
        return verdict
    if outcome.status:
        return Verdict(
            "fail", f"exit status {outcome.status}" + f", with {verdict.summary}" * bool(tested.counts)
        )
    if check.survivors:
        if not (tallies := list(re.finditer(check.survivors, outcome.output[-_TALLY_CHARACTERS:]))):
            return Verdict("inconclusive", "it did not say how many mutants survived")
        survivors = sum(map(int, tallies[-1].groups()))
        return Verdict("fail" if survivors else "pass", f"{counted(survivors, 'mutant')} survived")
    if outcome.truncated and check.reads in ("go", "cargo"):
        return Verdict("inconclusive", f"its output is over {_MAX_OUTPUT_BYTES:,} bytes")
    return verdict if complaints or check.reads in TEST_READERS else Verdict("pass", "exit status 0")
