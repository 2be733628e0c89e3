"""From the cases that a runner reported to evidence about tests."""

import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from kg.actions.problems.producers import publish_check
from kg.actions.problems.publishing import MAX_FINDINGS
from kg.actions.verification import ledger
from kg.actions.verification.cases import FAILURES, Case
from kg.actions.verification.checks import Check, is_own
from kg.actions.verification.locator import Found, Locator
from kg.answers.design.state import design_of
from kg.model.evidence import (
    OUTCOMES,
    CaseResult,
    CaseResults,
    Complaint,
    Complaints,
    Evidence,
    Result,
    Standing,
    new_evidence_id,
)
from kg.model.graph import Node, path_of
from kg.model.secrets import redact
from kg.model.testfiles import is_test_case
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader
from kg.store.records import Records

MAX_COMPLAINTS = 10_000
_MAX_FAILED_TESTS, _MAX_DETAILS, _MAX_MESSAGE, _OUTPUT_CHARACTERS = 200, 5, 2000, 8000
_DOCTEST = re.compile(r"\.(rs|md) - .*\(line \d+\)$")  # it has no symbol
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
Key = tuple[str | None, str | None]  # a path and a qualified name: a name that is defined twice is one test


class Verdict(NamedTuple):
    result: Result
    summary: str


class Tested:
    """The cases of one run or import, each with its place in the graph."""

    def __init__(self, reader: GraphReader, root: str, prefix: str | None, cases: Sequence[Case]) -> None:
        self.reader, self._locator = reader, Locator(reader, root, prefix) if cases else None
        self._found = [(case, self._locator.find(case)) for case in cases] if self._locator else []
        self.counts = Counter(case.outcome for case in cases)
        self._root = root + "/"
        self.unmatched = [
            case.title.removeprefix(self._root)
            for case, found in self._found
            if case.name and not _symbol(found) and not _DOCTEST.search(case.name)
        ]

    def verdict(self) -> Verdict:
        summary = ", ".join(
            f"{self.counts[each]:,} {each.replace('_', ' ')}" for each in OUTCOMES if self.counts[each]
        )
        if any(self.counts[each] for each in FAILURES):
            return Verdict("fail", summary)
        if self.counts["flaky"] or not self.counts["passed"]:
            return Verdict("inconclusive", summary or "no test was reported")
        return Verdict("pass", summary)

    def complaints(self) -> Iterator[Complaint]:
        for case, found in self._found:
            if case.outcome in (*FAILURES, "flaky"):
                only = found[0] if len(found) == 1 else None
                node = only and (only.test or only.holder)
                path = (
                    node.path if node else found[0].path if len({each.path for each in found}) == 1 else None
                )
                line = _line_in(case.message, path, node) if path else None
                message = f"{case.name or case.title}: {case.message.strip() or case.outcome}"
                yield Complaint(path, line, f"test-{case.outcome}", message, symbol=_symbol(found))

    def ran(self) -> set[str]:
        """The refs of the tests that ran, and their files."""
        reached = [found for case, found in self._found if case.outcome != "skipped" and len(found) == 1]
        return {place for found in reached for place in (found[0].path, _symbol(found)) if place}

    def left_out(self, check: Check | None) -> list[str]:
        """The tests that no case stands for: the check's, or else those in the languages that ran."""
        if not self._locator:
            return []
        files = self.reader.files()
        found = [each for _, own in self._found for each in own]
        reported = {_key(each.test) for each in found if each.test}
        unclear = {each.path for each in found if not each.test}  # a case there may be any of its tests
        languages = (check and check.languages) or {files[each.path].get("language") for each in found}
        return [
            node.ref
            for node in self._locator.tests
            if _key(node) not in reported
            and files[path := path_of(node.id)].get("language") in languages
            and path not in unclear
            and (check.covers if check else is_own)(path)
            and self._locator.is_always_run(node)
        ]

    def results(self) -> list[CaseResult]:
        return [
            CaseResult(case.title.removeprefix(self._root), case.outcome, _symbol(found))
            for case, found in self._found
        ]

    def evidence(self, check: Evidence, known: Collection[str]) -> Iterator[Evidence]:
        """For the tests that a criterion names, that failed, or that have evidence to replace.

        The others are only listed with the check, so that a large suite does not weigh on every edit.
        """
        if not self._locator:
            return
        certain, doubtful = self._by_test(self._locator)
        unreported = Counter(
            _key(holder)
            for node in self._locator.tests
            if is_test_case(node.kind, node.name) and _key(node) not in certain
            for holder in self._locator.holders(node)
        )
        design = design_of(self.reader)
        named = set(design.targets(design.items, "VERIFIED_BY"))
        room = _MAX_FAILED_TESTS
        for node in self._locator.tests:
            key = _key(node)
            verdict = _judged(certain.get(key, []), doubtful.get(key, []))
            if verdict and verdict.result == "pass" and unreported[key]:
                missing = Verdict("inconclusive", f"{counted(unreported[key], 'test')} of it did not run")
                verdict = missing if check.depth == "full" else None
            if verdict and node.id not in named and node.ref not in known:
                is_new = verdict.result == "fail" and is_test_case(node.kind, node.name) and room > 0
                verdict, room = verdict if is_new else None, room - is_new
            if verdict:
                yield replace(
                    check,
                    id=new_evidence_id(),
                    kind="test",
                    subject=node.ref,
                    result=verdict.result,
                    summary=cleaned(verdict.summary, 300),
                    details=[],
                )

    def _by_test(self, locator: Locator) -> tuple[dict[Key, list[Case]], dict[Key, list[Case]]]:
        """The cases of each test and suite, and those that did not pass and may be its own."""
        certain: dict[Key, list[Case]] = defaultdict(list)
        doubtful: dict[Key, list[Case]] = defaultdict(list)
        for case, found in self._found:
            if len(found) == 1 or case.outcome != "passed":
                for each in found:
                    nodes = [node for node in (each.test, each.holder) if node]
                    for key in {_key(around) for node in nodes for around in (node, *locator.holders(node))}:
                        (certain if len(found) == 1 else doubtful)[key].append(case)
        return certain, doubtful


def keep_check(
    records: Records,
    check: Evidence,
    tested: Tested,
    complaints: Sequence[Complaint],
    output: str,
    settings: Collection[str] = (),
) -> tuple[Evidence, list[Complaint]]:
    """Stores a check with all that is behind it, and returns what was stored."""
    items = [_cleaned(each) for each in complaints[:MAX_COMPLAINTS]]
    check = replace(check, details=[each.text() for each in items[:_MAX_DETAILS]])
    output = redact(_COLOUR.sub("", output[-4 * _OUTPUT_CHARACTERS :]))[-_OUTPUT_CHARACTERS:]
    packed = zlib.compress(msgspec.json.encode(tested.results()))
    earlier = (*ledger.standing(records, Standing.NEWEST), *ledger.standing(records, check.group))
    known = {each.subject for each in earlier if each.kind == "test"}
    tests = [] if check.void else list(tested.evidence(check, known))
    attached = [Complaints(check.id, items, output), CaseResults(check.id, packed)]
    with records.changing():
        ledger.keep(records, [check, *tests], attached)
        if not check.void:
            rest = [_cleaned(each) for each in complaints[MAX_COMPLAINTS:MAX_FINDINGS]]
            publish_check(records, tested.reader, check, [*items, *rest], tested.ran(), settings)
    return check, items


def cleaned(text: str, limit: int) -> str:
    """What a program printed, fit to be kept for good."""
    return shorten(redact(_COLOUR.sub("", text[: 4 * limit])).strip(), limit)


def _cleaned(complaint: Complaint) -> Complaint:
    return replace(complaint, message=cleaned(complaint.message, _MAX_MESSAGE))


def _judged(cases: list[Case], doubtful: list[Case]) -> Verdict | None:
    if not cases:
        return None
    worst = min(cases, key=lambda case: (OUTCOMES.index(case.outcome), not case.message))
    reason = worst.message.strip().partition("\n")[0]
    share = f"{sum(case.outcome == worst.outcome for case in cases)} of {len(cases)} cases " * (
        len(cases) > 1
    )
    summary = share + worst.outcome.replace("_", " ") + f": {reason}" * bool(reason)
    if worst.outcome in FAILURES:
        return Verdict("fail", summary)
    if doubtful:
        return Verdict("inconclusive", f"{doubtful[0].title} did not pass, and may be this test")
    return Verdict("pass" if worst.outcome == "passed" else "inconclusive", summary)


def _key(node: Node) -> Key:
    return node.path, node.qualified_name


def _symbol(found: list[Found]) -> str | None:
    return found[0].test.ref if len(found) == 1 and found[0].test else None


def _line_in(message: str, path: str, test: Node | None) -> int | None:
    """Where the message points into the test, or else the test's own line."""
    lines = map(int, re.findall(re.escape(posixpath.basename(path)) + r":(\d{1,9})", message))
    first, last = (test.line or 0, test.end_line or 0) if test else (1, 10**9)
    return next((line for line in lines if first <= line <= last), test.line if test else None)
