"""What was found out about one exact revision, by whom, and how far it can be believed."""

import os
from collections.abc import Iterable
from typing import ClassVar, Literal, get_args

from msgspec import Struct, field

from kg.model.record import Record, now
from kg.model.revision import Digests
from kg.model.text import gist

Result = Literal["fail", "disagree", "inconclusive", "pass"]
RESULTS: tuple[Result, ...] = get_args(Result)  # worst first
# The subject of a check or stage is its id, and that of a test is its symbol's ref.
# For the others it is a design item's id, or any name, such as a reviewer's role.
Kind = Literal["check", "test", "stage", "review", "disagreement", "approval", "task"]
# kg ran it, an operator brought it from elsewhere, a person decided it, or a client of a server said so.
Basis = Literal["run", "import", "person", "claim"]
Confidence = Literal["low", "medium", "high", "deterministic"]
Depth = Literal["quick", "full"]
Stage = Literal["property", "mutation", "fuzz", "runtime_canary"]
STAGES: tuple[Stage, ...] = get_args(Stage)
Outcome = Literal["failed", "error", "flaky", "skipped", "expected_failure", "passed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)  # worst first
CheckDimension = Literal["format", "lint", "types", "static_analysis", "test", "security"]
Dimension = Literal[CheckDimension, Stage]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # worst first
QUICK_POLICY = "verify/quick"  # of a run that chose its tests for the change since HEAD


class Evidence(Record, kw_only=True, omit_defaults=True):
    """Never changed or deleted. Store it with `kg.actions.verification.ledger.keep`."""

    KIND: ClassVar[str] = "evidence"
    IN_GRAPH: ClassVar[bool] = True

    kind: Kind
    subject: str
    producer: str
    basis: Basis
    result: Result
    policy: str  # what asked for it, such as `verify/full`
    confidence: Confidence
    digests: Digests
    commit: str | None = None
    time: str = field(default_factory=now)
    summary: str = ""
    details: list[str] = field(default_factory=list)  # a few lines, such as the first failures
    depth: Depth = "full"
    category: str | None = None  # a stage, or a check's dimension, such as `test` or `lint`
    plan: str | None = None
    model: str | None = None
    client: str | None = None  # that claims a stage's result
    void: bool = False  # the files changed under the run, so it is kept and counts for nothing

    @property
    def group(self) -> str:
        return self.digests.id


class Standing(Record):
    """The evidence that counts at one revision, so that an edit need not read all that there ever was."""

    KIND: ClassVar[str] = "evidence-standing"
    NEWEST: ClassVar[str] = "newest"  # the id of the one that has the newest of any revision

    evidence: list[Evidence]


class TextEdit(Struct, frozen=True):
    """Lines and columns count from 1, columns in characters, and the end is not included."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class Fix(Struct, frozen=True):
    title: str
    edits: tuple[TextEdit, ...]  # in the complaint's file
    safe: bool  # its tool holds that it keeps the meaning


class Complaint(Struct, frozen=True):
    """A failed test, or one message of a compiler or linter."""

    path: str | None  # from the root, if it is in the repository
    line: int | None
    rule: str
    message: str
    severity: Severity = "error"
    symbol: str | None = None  # the ref of the test
    column: int | None = None
    fix: Fix | None = None

    def text(self, *, whole: bool = False) -> str:
        place = "".join(f"{each}:" for each in (self.path, self.path and self.line) if each)
        message = self.message if whole else gist(self.message)
        return f"{place} {self.severity} {self.rule}: {message}".strip()


class Complaints(Record):
    """Those behind the check or stage evidence that has this id."""

    KIND: ClassVar[str] = "evidence-complaints"

    items: list[Complaint]
    output: str  # the end of what the program printed


class CaseResult(Struct, array_like=True, gc=False):
    """One test case, as its runner reported it."""

    name: str
    outcome: Outcome
    symbol: str | None  # the ref of its test, if that is certain


class CaseResults(Record):
    """Every case behind the evidence that has this id."""

    KIND: ClassVar[str] = "evidence-cases"

    packed: bytes  # a JSON list of CaseResult, compressed with zlib


def new_evidence_id() -> str:
    return "EV-" + os.urandom(8).hex()


def worst(results: Iterable[Result]) -> Result | None:
    return min(results, key=RESULTS.index, default=None)
