"""JUnit XML. It has no standard, so this follows what runners write."""

import math
import os
from datetime import datetime
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kg.actions.verification.cases import FAILURES, Case
from kg.model.errors import BadInput
from kg.model.evidence import Outcome

MAX_BYTES = 500_000_000
_MAX_DEPTH, _MAX_MESSAGE = 200, 4000
_CHUNK_BYTES = 1 << 16
_ROOTS = ("testsuites", "testsuite")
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
            return _Reader(path).read(file)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise BadInput(f"{path} is not well-formed XML ({error}). Was the run cut short?") from None


class _Reader:
    """The parser's target. Of each element it keeps only the children that tell an outcome."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._cases: list[Case] = []
        self._began, self._seconds = math.inf, 0.0
        self._above: list[tuple[Element, int]] = []  # each open element, with the failures before it
        self._failures = 0
        self._text: list[str] | None = None  # of the open element, if that is a message
        self._has_moved = self._has_doctype = False

    def read(self, file: BinaryIO) -> Report:
        parser, size = ElementTree.XMLParser(target=self), _CHUNK_BYTES
        while chunk := file.read(size):
            self._has_moved = False
            parser.feed(chunk)
            # Expat before 2.6 reads an unfinished tag again with each chunk.
            size = _CHUNK_BYTES if self._has_moved else 2 * size
        parser.close()
        return Report(self._cases, self._began, self._seconds)

    def doctype(self, *_: object) -> None:
        self._has_doctype = True

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition("}")[2]
        if not self._above:
            self._check_root(tag)
        if len(self._above) > _MAX_DEPTH:
            raise BadInput(f"{self._path} is nested more than {_MAX_DEPTH} deep.")
        self._end_text()
        self._above.append((Element(tag, attributes), self._failures))
        self._text = [] if tag in _CHILDREN else None

    def data(self, text: str) -> None:
        self._has_moved = True
        if self._text is not None:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._end_text()
        element, before = self._above.pop()
        if element.tag == "testcase":
            self._cases.append(case := _case(element, [each for each, _ in self._above]))
            self._seconds = max(self._seconds, _seconds(element))
            self._failures += case.outcome in (*FAILURES, "flaky")
        elif element.tag in _ROOTS:
            self._began = min(self._began, _began(element))
            counted = any(element.get(name, "0").strip("0. ") for name in ("failures", "errors"))
            own = next((each for each in element if each.tag in ("failure", "error")), None)
            if own is not None or (counted and self._failures == before):  # it failed outside any test
                message = "the suite reports a failure of none of its tests" if own is None else _message(own)
                self._cases.append(Case(element.get("name", ""), "", "error", message))
                self._failures += 1
        elif element.tag in _CHILDREN and (parent := self._above[-1][0]).find(element.tag) is None:
            parent.append(element)

    def _end_text(self) -> None:
        if self._text:
            self._above[-1][0].text = "".join(self._text)
        self._text, self._has_moved = None, True

    def _check_root(self, tag: str) -> None:
        if tag not in _ROOTS:
            raise NotJunit(f"{self._path} is not a JUnit report: it starts with <{tag[:80]}>.")
        if self._has_doctype:
            raise BadInput(f"{self._path} has a DOCTYPE, whose entities could make it any size. Remove that.")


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
