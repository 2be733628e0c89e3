"""A result for each test, from what `go test`, cargo, jest and vitest report."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from kg.model.evidence import Outcome

FAILURES: tuple[Outcome, ...] = ("failed", "error")


class Case(Struct, gc=False):
    """In its runner's words. With no name, it is about a whole file or package."""

    holder: str  # a class, package or crate
    name: str
    outcome: Outcome
    message: str = ""
    file: str = ""
    line: int | None = None

    @property
    def title(self) -> str:
        place = self.holder if self.holder != self.name else ""
        return " ".join(filter(None, [place or self.file, self.name]))


class _GoEvent(Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


_GO: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_GO_NOISE = re.compile(r"\s*(=== |--- |fuzz: |# |(FAIL|PASS)\b)")


def go_cases(output: str) -> tuple[list[Case], str]:
    """With the output as `go test` prints it for a person."""
    decode = msgspec.json.Decoder(_GoEvent).decode
    printed: dict[tuple[str, str], list[str]] = defaultdict(list)
    outcomes: dict[tuple[str, str], Outcome] = {}
    plain = []
    for line in output.split("\n"):
        try:
            event = decode(line)
        except (ValueError, RecursionError):
            plain.append(line + "\n")
            continue
        key = event.package or event.import_path, event.test
        plain.append(event.output)
        if event.output and not _GO_NOISE.match(event.output):
            printed[key].append(event.output)
        if event.action == "run":
            outcomes[key] = "error"  # until it ends
        elif event.action in _GO and (event.test or event.action == "fail"):
            outcomes[key] = _GO[event.action]
            printed[key] += printed.get((event.failed_build, ""), ())
    explained = {package for (package, test), outcome in outcomes.items() if test and outcome in FAILURES}
    cases = [
        Case(package, test, outcome if test else "error", _go_message(printed[package, test], outcome))
        for (package, test), outcome in outcomes.items()
        if test or package not in explained
    ]
    return cases, "".join(plain)


def _go_message(lines: list[str], outcome: Outcome) -> str:
    return "" if outcome == "passed" else "".join(lines) or "it did not end" * (outcome == "error")


_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(.+) \(.*[/\\](\w+)-\w+(?:\.exe)?\)|Doc-tests (\w+))$", re.M
)
_LIBTEST = re.compile(
    r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b,? ?(.*)", re.M
)
_CAPTURED = re.compile(r"^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:$|\Z)", re.M | re.S)
_CARGO: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def cargo_cases(output: str) -> Iterator[Case]:
    """Stable Rust has no other format than the text."""
    pieces = _TARGET.split(output)[1:]
    for file, binary, crate, text in zip(*[iter(pieces)] * 4, strict=True):
        # What follows the list was printed by the tests, and may look like it.
        listed, *rest = re.split(r"^(?:failures|successes):$", text, maxsplit=1, flags=re.M)
        messages = dict(_CAPTURED.findall("".join(rest)))
        for name, word, reason in _LIBTEST.findall(listed):
            yield Case(binary or crate, name, _CARGO[word], messages.get(name, reason), file or "")
        if re.search(r"^running \d+ tests?$", text, re.M) and "\ntest result: " not in text:
            yield Case(binary or crate, "", "error", "the tests did not end\n" + text[-1000:], file or "")


class _Location(Struct):
    line: int | None = None


class _Assertion(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    invocations: int = 1
    location: _Location | None = None


class _JestFile(Struct, rename="camel"):
    name: str
    status: str = ""
    message: str | None = None
    assertion_results: list[_Assertion] = []


class _JestReport(Struct, rename="camel"):
    test_results: list[_JestFile]


def jest_cases(report: bytes) -> Iterator[Case]:
    """vitest writes the same format. A report that cannot be read has no cases, and so proves nothing."""
    files = []
    with suppress(ValueError, RecursionError):
        # JavaScript writes half a surrogate pair, which msgspec refuses.
        files = msgspec.convert(json.loads(report), _JestReport).test_results
    for file in files:
        for each in file.assertion_results:
            outcome: Outcome = "failed" if each.status == "failed" else "skipped"
            if each.status == "passed":
                outcome = "flaky" if each.invocations > 1 or each.failure_messages else "passed"
            name = " ".join(filter(None, [*each.ancestor_titles, each.title]))
            message = "\n".join(each.failure_messages or ())
            line = each.location.line if each.location else None
            yield Case("", _whole(name), outcome, _whole(message), file.name, line)
        if file.status == "failed" and all(each.status != "failed" for each in file.assertion_results):
            yield Case("", "", "error", _whole(file.message or ""), file.name)


def _whole(text: str) -> str:
    return text.encode(errors="replace").decode()
