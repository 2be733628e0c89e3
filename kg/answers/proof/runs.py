"""The replies of `kg verify`, `kg stages` and `kg quality`."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.proof.rollup import EvidenceItem
from kg.answers.proof.status import ProofCounts
from kg.answers.replies import Answer, Page
from kg.model.evidence import Complaint
from kg.model.text import counted


class CheckRun(Struct):
    id: str
    dimension: str
    result: str  # pass, fail, inconclusive or unavailable; or, where nothing ran, ready or needs_approval
    depth: str
    command: str
    folder: str
    declared_by: str
    summary: str = ""
    seconds: float = 0
    evidence: str | None = None
    output: str = ""  # its last lines, where nothing else says why it did not pass

    def text(self) -> str:
        heading = f"{self.result}: {self.id} ({self.dimension}{', quick' * (self.depth == 'quick')})"
        heading += f": {self.summary}" * bool(self.summary)
        heading += f" [{self.seconds:.1f} s, {self.evidence}]" if self.evidence else f" [{self.declared_by}]"
        command = f"$ {self.command}" + f"  (in {self.folder})" * (self.folder != ".")
        return "\n  ".join([heading, command, *self.output.splitlines()])


class Verification(Answer):
    result: str  # pass, fail or inconclusive; or not_run, where the checks are only shown
    checks: Page[CheckRun]
    findings: Page[Complaint]  # failed tests, and what linters and compilers say
    proof: ProofCounts | None
    notes: list[str]

    @property
    def exit_code(self) -> int:
        return 0 if self.result in ("pass", "not_run") else 1

    def lines(self) -> Iterator[str]:
        yield from self.checks.lines(CheckRun.text, "Checks")
        yield from self.findings.lines(Complaint.text, "Findings")
        yield from self.notes
        if self.proof:
            yield self.proof.text()
        if self.result != "not_run":
            yield {"pass": "Passed.", "fail": "Failed."}.get(self.result, "Inconclusive.")


class Recorded(Answer):
    """It succeeds once the evidence is kept, whatever the evidence says."""

    evidence: EvidenceItem
    unmatched: Page[str]  # cases that are no test in the graph, or may be several
    proof: ProofCounts | None
    notes: list[str]

    def lines(self) -> Iterator[str]:
        yield "Recorded " + self.evidence.text()
        yield from self.unmatched.lines(str, "Not matched to one test")
        yield from self.notes
        if self.proof:
            yield self.proof.text()


class TestResult(Struct):
    name: str
    outcome: str  # failed, error, flaky, skipped, expected_failure or passed
    symbol: str | None

    def text(self) -> str:
        return f"{self.outcome}: {self.name}" + (f" ({self.symbol})" if self.symbol else "")


class EvidenceDetails(Answer):
    evidence: EvidenceItem
    findings: Page[Complaint]
    tests: Page[TestResult]
    output: str  # the end of what the program printed

    def lines(self) -> Iterator[str]:
        yield self.evidence.text().partition("\n")[0]
        yield from self.findings.lines(lambda each: each.text(whole=True), "Findings")
        yield from self.tests.lines(TestResult.text, "Tests")
        if self.output:
            yield "Output:\n  " + self.output.strip().replace("\n", "\n  ")


class Provider(Struct):
    id: str
    declared: bool
    installed: bool
    declared_by: str | None = None


class Capability(Struct):
    dimension: str
    state: str  # declared, available or missing
    providers: list[Provider]


class LanguageQuality(Struct):
    language: str
    files: int
    capabilities: list[Capability]

    def text(self) -> str:
        lines = [f"{self.language} ({counted(self.files, 'file')})"]
        for state in ("declared", "available", "missing"):
            if cells := [_cell(each) for each in self.capabilities if each.state == state]:
                lines.append(f"{state}: {', '.join(cells)}")
        return "\n  ".join(lines)


def _cell(capability: Capability) -> str:
    names = [
        each.id if each.installed else f"{each.id} is declared and not installed"
        for each in capability.providers
        if each.declared or (each.installed and capability.state == "available")
    ]
    return capability.dimension + f" ({', '.join(names)})" * bool(names)


class Quality(Answer):
    languages: Page[LanguageQuality]

    def lines(self) -> Iterator[str]:
        yield from self.languages.lines(
            LanguageQuality.text, "Languages", empty="There is no source in a language that kg knows."
        )
