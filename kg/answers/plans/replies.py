"""The replies of `kg plan`, `kg plans` and `kg approvals`."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.plans.gates import Gate
from kg.answers.replies import Answer, Page
from kg.model.evidence import Complaint
from kg.model.plans import Policy, Reason
from kg.model.text import counted


class PlanSummary(Struct):
    id: str
    state: str  # ready, blocked, stale or closed
    risk: str
    revision: str
    base: str
    blockers: int
    queued_jobs: int
    approval: str  # not_required, pending, approved or denied
    requirements: list[str]  # the first few that the change touches
    made_by: str
    time: str

    def text(self) -> str:
        state = f"has {counted(self.blockers, 'blocker')}" if self.state == "blocked" else self.state
        approval = f", approval {self.approval}" * (self.approval != "not_required")
        touches = f", touches {', '.join(self.requirements)}" * bool(self.requirements)
        return f"{self.id} {state}: {self.risk} risk since {self.base[:10]}{approval}{touches} [{self.time}]"


class ReviewJob(Struct):
    id: str
    role: str
    capability: str
    state: str  # queued, claimed or submitted
    reviewer: str | None
    lease_ends: str | None
    verdict: str | None  # None until every job is submitted
    evidence: str | None


class PlanStatus(Answer):
    plan: PlanSummary
    ready: bool
    policy: Policy
    reasons: Page[Reason]
    blockers: Page[Gate]
    passed: Page[Gate]
    jobs: list[ReviewJob]
    findings: Page[Complaint]  # the reviewers', once every job is submitted
    notes: list[str]

    def lines(self) -> Iterator[str]:
        yield self.plan.text()
        yield from self.reasons.lines(Reason.text, "Risk")
        yield from self.passed.lines(Gate.text, "Passed")
        yield from self.blockers.lines(Gate.text, "Blockers")
        yield from self.findings.lines(Complaint.text, "Reviewers' findings")
        yield from self.notes
        yield "Ready." if self.ready else "Not ready."


class PlanDecision(PlanStatus):
    """A status that fails unless the plan is ready."""

    @property
    def exit_code(self) -> int:
        return 0 if self.ready else 1


class Plans(Answer):
    plans: Page[PlanSummary]  # newest first

    def lines(self) -> Iterator[str]:
        yield from self.plans.lines(
            PlanSummary.text, "Plans", empty="There is no plan. `kg plan` makes one for the present change."
        )


class Approvals(Plans):
    def lines(self) -> Iterator[str]:
        yield from self.plans.lines(PlanSummary.text, "Waiting for a person")
        if self.plans.total:
            yield "Read `kg plan status ID`, then decide with `kg plan approve ID` or `kg plan deny ID`."
        else:
            yield "No plan of this revision waits for a person."


class ClaimedJob(Answer):
    job: ReviewJob
    plan: str
    base: str
    risk: str
    guidance: str
    reasons: Page[Reason]
    files: Page[str]
    requirements: Page[str]

    def lines(self) -> Iterator[str]:
        job = self.job
        yield f"{job.id}: the {job.role} review of {self.plan} is {job.reviewer}'s until {job.lease_ends}."
        yield self.guidance
        yield from self.reasons.lines(Reason.text, f"Risk is {self.risk}")
        yield from self.files.lines(str, "Changed files")
        yield from self.requirements.lines(str, "Requirements")
        yield f"Read it with `kg review` (review_changes) and `kg diff` (graph_diff), base {self.base}."
        yield "Then answer with `kg plan submit` (verification_submit). Claim again to renew the lease."
