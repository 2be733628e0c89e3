"""JUnit XML. It has no standard, so this follows what runners write."""

import math
import os
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kg.actions.verification.cases import FAILURES, Case
from kg.model.errors import BadInput
from kg.model.evidence import Outcome

MAX_BYTES = 500_000_000
_MAX_DEPTH, _MAX_MESSAGE = 200, 4000
_CHILDREN: dict[str, Outcome] = {  # the first that a case has decides
    "failure": "failed",
    "error": "error",
    "rerunFailure": "failed",
    "rerunError": "error",
    "flakyFailure": "flaky",
    "flakyError": "flaky",
    "rerun": "flaky",
    "skipped": "skipped",
}
# GoogleTest, CTest and others say it in `status` or `result`.
_STATUSES: dict[str, Outcome] = {
    **dict.fromkeys(("notrun", "skipped", "disabled", "suppressed", "ignored", "pending"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    "error": "error",
}


class NotJunit(BadInput):
    """Well-formed XML of another kind."""


class Report(NamedTuple):
    cases: list[Case]
    began: float  # when its first suite did; infinite where none names a time zone
    seconds: float  # that its longest case took; a suite's time may be the sum of cases that ran at once


def read_junit(path: str) -> Report:
    if not os.path.isfile(path):
        raise BadInput(f"There is no report {path!r}.")
    if os.path.getsize(path) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES:,} bytes.")
    try:
        with open(path, "rb") as file:
            return _read(path, ElementTree.iterparse(file, ("start", "end")))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise BadInput(f"{path} is not well-formed XML ({error}). Was the run cut short?") from None


def _read(path: str, events: Iterator[tuple[str, Element]]) -> Report:
    cases: list[Case] = []
    began, seconds = math.inf, 0.0
    above: list[tuple[Element, int]] = []  # each open element, with the failures before it
    failures = 0
    for event, element in events:
        if event == "start":
            element.tag = element.tag.rpartition("}")[2]
            if not above and element.tag not in ("testsuites", "testsuite"):
                raise NotJunit(f"{path} is not a JUnit report: it starts with <{element.tag[:80]}>.")
            if len(above) > _MAX_DEPTH:
                raise BadInput(f"{path} is nested more than {_MAX_DEPTH} deep.")
            above.append((element, failures))
            continue
        _, before = above.pop()
        if element.tag == "testcase":
            cases.append(_case(element, [each for each, _ in above]))
            seconds = max(seconds, _seconds(element))
            failures += cases[-1].outcome in (*FAILURES, "flaky")
            element.clear()
        elif element.tag in ("testsuite", "testsuites"):
            began = min(began, _began(element))
            counted = any(element.get(name, "0").strip("0. ") for name in ("failures", "errors"))
            own = next((each for each in element if each.tag in ("failure", "error")), None)
            if own is not None or (counted and failures == before):  # it failed outside any test
                message = "the suite reports a failure of none of its tests" if own is None else _message(own)
                cases.append(Case(element.get("name", ""), "", "error", message))
                failures += 1
            element.clear()
    return Report(cases, began, seconds)


def _case(element: Element, suites: list[Element]) -> Case:
    children = {each.tag: each for each in reversed(element)}
    tag = next((each for each in _CHILDREN if each in children), None)
    statuses = [_STATUSES.get(element.get(name, "").lower()) for name in ("status", "result")]
    outcome: Outcome = _CHILDREN[tag] if tag else next((each for each in statuses if each), "passed")
    if tag == "skipped" and children[tag].get("type") == "pytest.xfail":
        outcome = "expected_failure"
    files = [each.get("file") or each.get("filepath") for each in (element, *suites[::-1])]
    holder = element.get("classname", element.get("class", suites[-1].get("name", "")))
    message = _message(children[tag]) if tag else ""
    return Case(
        holder.strip(), element.get("name", "").strip(), outcome, message, next(filter(None, files), "")
    )


def _message(element: Element) -> str:
    heading, text = element.get("message", "").strip(), (element.text or "").strip()
    if heading in ("Failed", "Skipped", "collection failure"):  # it says nothing that the outcome does not
        heading = next((line[1:].strip() for line in text.split("\n") if line.startswith("E  ")), "")
    if len(text) > _MAX_MESSAGE:  # some runners name the place first, and others last
        text = f"{text[: _MAX_MESSAGE // 2]}\n…\n{text[-_MAX_MESSAGE // 2 :]}"
    return f"{heading[:_MAX_MESSAGE]}\n{text}".strip()


def _began(suite: Element) -> float:
    try:
        began = datetime.fromisoformat(suite.get("timestamp", ""))
        if not began.tzinfo or began.year <= 1970:  # gotestsum has the year 1 where nothing ran
            return math.inf
        return began.timestamp() + (0 if began.microsecond else 1)  # whole seconds may be up to one early
    except (ValueError, OverflowError):
        return math.inf


def _seconds(case: Element) -> int:
    """Whole ones, since a file's time is not exact."""
    try:
        return min(int(float(case.get("time", ""))), 10**9)
    except (ValueError, OverflowError):
        return 0
