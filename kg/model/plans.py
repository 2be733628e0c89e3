"""What must be shown of one change before it is ready, and the reviews that are part of that."""

import os
import time
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, Struct, field

from kg.model.caller import caller
from kg.model.errors import BadInput
from kg.model.evidence import CheckDimension, Depth, Dimension, Severity, Stage
from kg.model.record import Record, now, timestamp
from kg.model.revision import Digests

RiskLevel = Literal["low", "medium", "high", "critical"]
Role = Literal[
    "correctness",
    "maintainability",
    "architecture",
    "security",
    "adversarial",
    "design",
    "performance",
    "compatibility",
    "test_synthesis",
]
ROLES: tuple[Role, ...] = get_args(Role)
_Sentence = Annotated[str, Meta(max_length=2000)]


class Policy(Struct, frozen=True):
    depth: Depth
    checks: tuple[CheckDimension, ...]  # each needs a pass, even if the project declares no such tool
    stages: tuple[Stage, ...]
    reviewers: tuple[Role, ...]
    human_approval: bool


class Demand(Struct, frozen=True):
    """Evidence that a plan needs."""

    kind: Literal["check", "stage", "test"]
    subject: str  # a check's id or a test's ref; empty where the project declares nothing of this category
    category: Dimension | None = None
    full: bool = True
    criterion: str | None = None  # the one that names it


class Lease(Struct, frozen=True):
    holder: str  # the name that it gave
    client: str  # the name that the server knows it by
    until: float

    @staticmethod
    def taken_by(holder: str, seconds: int) -> "Lease":
        return Lease(holder, caller().name, time.time() + seconds)

    def renewed(self, seconds: int) -> "Lease":
        return Lease(self.holder, self.client, time.time() + seconds)

    @property
    def is_live(self) -> bool:
        return time.time() < self.until

    @property
    def ends(self) -> str:
        return timestamp(self.until)

    def is_of(self, holder: str) -> bool:
        """A person may act for any holder. A client cannot borrow another's name."""
        return self.holder == holder and (self.client == caller().name or caller().is_operator)


class ReviewFinding(Struct, frozen=True, forbid_unknown_fields=True):
    message: Annotated[str, Meta(min_length=1, max_length=2000)]
    path: Annotated[str, Meta(description="from the repository's root", max_length=1024)] | None = None
    line: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    severity: Severity = "warning"
    rule: Annotated[str, Meta(description="default: the job's role", max_length=100)] = ""


class Submission(Struct, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["pass", "fail", "inconclusive"]
    summary: Annotated[str, Meta(min_length=1, max_length=4000)]
    findings: Annotated[list[ReviewFinding], Meta(max_length=500)] = []
    claims: Annotated[list[_Sentence], Meta(description="what you checked", max_length=100)] = []
    risks: Annotated[list[_Sentence], Meta(description="what may still go wrong", max_length=100)] = []
    model: Annotated[str, Meta(description="provider/model/version", max_length=200)] | None = None


class Job(Struct):
    id: str
    role: Role
    lease: Lease | None = None  # the last, which stays once it has been submitted
    sealed: Submission | None = None  # no answer reads it, until it becomes evidence
    evidence: str | None = None  # the id of its latest review

    @property
    def capability(self) -> str:
        return capability_of(self.role)

    @property
    def state(self) -> str:
        if self.sealed or self.evidence:
            return "submitted"
        return "claimed" if self.lease and self.lease.is_live else "queued"


class Reason(Struct):
    code: str
    level: str
    message: str
    subjects: list[str]  # the first few

    def text(self) -> str:
        heading = f"{self.level} {self.code}: {self.message}"
        return f"{heading}: {', '.join(self.subjects)}" if self.subjects else heading


class Plan(Record, kw_only=True):
    """One is open for a revision and a base. What it asks for can grow, and never shrinks."""

    KIND: ClassVar[str] = "verification-plan"

    digests: Digests
    commit: str | None
    base: str  # a commit, or else a revision's id
    risk: RiskLevel
    reasons: list[Reason]
    policy: Policy
    demands: list[Demand]
    faults: list[str]  # design errors and new blocking drift, which only an edit can clear
    files: list[str]
    requirements: list[str]  # that the change touches
    notes: list[str]
    jobs: list[Job] = field(default_factory=list)
    made_by: str = field(default_factory=lambda: caller().name)
    time: str = field(default_factory=now)
    closed: str | None = None  # when a person gave it up

    @property
    def group(self) -> str:
        return self.digests.id


def capability_of(role: Role) -> str:
    return role if role == "test_synthesis" else f"{role}_review"


def holder_named(typed: str) -> str:
    name = typed.strip()
    if not (name and name.isprintable()):
        raise BadInput("A reviewer's or worker's name must be one line, and not blank.")
    return name


def new_id(prefix: str) -> str:
    return f"{prefix}-{os.urandom(5).hex()}"


def as_id(prefix: str, typed: str) -> str:
    """In any letter case, and with or without its prefix."""
    return f"{prefix}-" + typed.strip().lower().removeprefix(prefix.lower() + "-")
