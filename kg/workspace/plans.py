"""Verification plans: what a change must show, its blind reviews, and a person's approval."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import astuple

from kg.answers.change.comparison import Comparison
from kg.answers.plans.replies import Approvals, ClaimedJob, PlanDecision, Plans, PlanStatus
from kg.model.caller import called_by, caller
from kg.model.errors import BadInput, Refused
from kg.model.operation import operation
from kg.model.plans import Plan, RiskLevel, Role, Submission
from kg.model.revision import Digests
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.verification import Timeout, VerificationOperations

if TYPE_CHECKING:
    from kg.actions.verification.checks import Check

PlanId = Annotated[str, text("a plan's id")]
AnyPlan = Annotated[str, text("a plan's id; default: that of this revision")]
Since = Annotated[str, text("revision to compare with; default: HEAD")]
Holder = Annotated[str, Meta(description="your name", max_length=100)]
LeaseSeconds = Annotated[int, Meta(description="seconds until another may take it", ge=1, le=86_400)]
Note = Annotated[str, text("why")]
_SHOWN = 30


class PlanOperations(VerificationOperations):
    @operation(tool="verification_plan", example="kg plan\nkg plan --base main", effect="records")
    def plan(
        self,
        *,
        base: Since | None = None,
        risk: Annotated[RiskLevel, Meta(description="treat it as at least this risky")] = "low",
        review: Annotated[list[Role], Meta(description="a further reviewer's role", max_length=20)]
        | None = None,
        limit: Limit = _SHOWN,
    ) -> PlanStatus:
        """Turn the change's risk into the checks, stages, blind reviews and approval that it needs."""
        return self._plan_reply(self._make_plan(base, risk, review or [], ()), limit)

    @operation(tool="verification_status", example="kg plan status ID", needs="checkout")
    def plan_status(
        self, plan_id: AnyPlan | None = None, *, limit: Limit = _SHOWN, offset: Offset = 0
    ) -> PlanDecision:
        """What blocks a verification plan, and whether the change is ready."""
        return PlanDecision(*astuple(self._plan_reply(self._plan_meant(plan_id), limit, offset)))

    @operation(tool="verification_history", example="kg plans", needs="checkout")
    def plans(self, *, limit: Limit = 20, offset: Offset = 0) -> Plans:
        """The verification plans, newest first."""
        from kg.actions.plans.reviews import plan_named
        from kg.actions.plans.status import Judged

        with self._reading(None) as [reader]:
            records = self._records
            page = self._window(limit, offset).page(
                records.ids_in_order(Plan)[::-1],
                lambda id: Judged(records, reader, plan_named(records, id)).summary(),
            )
            return Plans(reader.revision, page)

    @operation(tool="verification_approvals", example="kg approvals", needs="checkout")
    def approvals(self, *, limit: Limit = 20, offset: Offset = 0) -> Approvals:
        """The plans of this revision that wait for a person's approval."""
        from kg.actions.plans.drafting import open_plans
        from kg.actions.plans.status import Judged

        with self._reading(None) as [reader]:
            found = (
                Judged(self._records, reader, each) for each in open_plans(self._records, reader.revision.id)
            )
            waiting = [each for each in found if each.approval == "pending"]
            return Approvals(reader.revision, self._window(limit, offset).page(waiting, Judged.summary))

    @operation(tool="verification_run", example="kg plan run", effect="runs", slow=True)
    def plan_run(
        self,
        plan_id: AnyPlan | None = None,
        *,
        fuzz_seconds: Annotated[int, Meta(description="for each fuzz target", ge=1, le=3000)] = 10,
        timeout: Timeout | None = None,
        limit: Limit = _SHOWN,
    ) -> PlanDecision:
        """Run each check and stage that a plan needs and that has not passed."""
        from kg.actions.plans.reviews import require_open
        from kg.answers.plans.gates import policy_name

        plan = require_open(self._plan_meant(plan_id), self._exact(None)[1].id)
        ran = self._run_checks(self._unmet_checks(plan, fuzz_seconds), policy_name(plan), timeout=timeout)
        notes = [
            f"{each.check.id} is {'void' if each.evidence else 'unavailable'}: {each.summary[:300]}."
            for each in ran
            if not each.evidence or each.evidence.void
        ]
        return PlanDecision(*astuple(self._plan_reply(plan, limit, notes=notes[:10])))

    @operation(
        tool="verification_claim", example="kg plan claim agent-1 correctness --plan-id ID", effect="records"
    )
    def plan_claim(
        self,
        reviewer: Holder,
        capabilities: Annotated[
            list[str], Meta(description="such as correctness_review", min_length=1, max_length=20)
        ],
        *,
        role: Annotated[Role, Meta(description="only a job of this role")] | None = None,
        plan_id: AnyPlan | None = None,
        lease_seconds: LeaseSeconds = 1800,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> ClaimedJob:
        """Take a blind reviewer job that fits your capabilities, or renew the lease on yours."""
        from kg.actions.plans.reviews import claim
        from kg.actions.plans.status import claimed_job

        with self._reading(None) as [reader]:
            plan, job = claim(
                self._records, reader.revision.id, plan_id, reviewer, capabilities, role, lease_seconds
            )
            return claimed_job(reader, plan, job, self._window(limit, offset))

    @operation(
        tool="verification_submit",
        example="""kg plan submit ID agent-1 '{"verdict": "pass", "summary": "No fault found."}'""",
        effect="records",
    )
    def plan_submit(
        self,
        job_id: Annotated[str, text("the job that you claimed")],
        reviewer: Holder,
        submission: Annotated[Submission, Meta(description="a verdict and a summary, with any findings")],
    ) -> PlanStatus:
        """Hand in a review. Nobody sees it until every job of its plan is in."""
        from kg.actions.plans.reviews import submit
        from kg.actions.problems.producers import publish_reviews

        with self._reading(None) as [reader], self._records.changing():
            plan = submit(self._records, reader.files(), reader.revision.id, job_id, reviewer, submission)
            publish_reviews(self._records, reader, plan)
        return self._plan_reply(plan)

    @operation(tool=None, example="kg plan approve ID", effect="records", operator=True)
    def plan_approve(self, plan_id: PlanId, *, note: Note = "") -> PlanStatus:
        """Give a person's approval to exactly the revision of this plan."""
        from kg.actions.plans.reviews import decide

        revision = self._exact(None)[1].id
        return self._plan_reply(decide(self._records, revision, plan_id, "pass", note))

    @operation(
        tool=None, example="kg plan deny ID --note 'Not before the release.'", effect="records", operator=True
    )
    def plan_deny(self, plan_id: PlanId, *, note: Note = "") -> PlanStatus:
        """Block a plan, at any risk level, or take back its approval."""
        from kg.actions.plans.reviews import decide

        revision = self._exact(None)[1].id
        return self._plan_reply(decide(self._records, revision, plan_id, "fail", note))

    @operation(tool=None, example="kg plan close ID", effect="records", operator=True)
    def plan_close(self, plan_id: PlanId) -> PlanStatus:
        """Give a plan up. Its reviews are unsealed and stop counting, and `kg plan` starts afresh."""
        from kg.actions.plans.reviews import close

        self._exact(None)
        return self._plan_reply(close(self._records, plan_id))

    @contextmanager
    def _whole_change(self, base: str | None) -> Iterator[tuple[Comparison, Digests]]:
        """The work tree's change, with what a model may not read: it is no less of a risk."""
        if base and ".." in base:
            raise BadInput("A plan is for the work tree, so `base` is one revision and no range.")
        with self._lock, called_by(caller()._replace(is_model=False)):
            while True:
                digests = self._exact(None)[1]
                with self._comparing(base, None) as change:
                    if change.after.revision.id == digests.id:
                        yield change, digests
                        return

    def _make_plan(
        self, base: str | None, least: RiskLevel, roles: Sequence[Role], criteria: Collection[str]
    ) -> Plan:
        from kg.actions.plans.drafting import check_demands, criteria_demands, draft, keep_plan
        from kg.answers.design.state import design_of

        with self._whole_change(base) as (change, digests):
            plan = draft(change, digests, self._run_rule, least, roles)
            named = criteria_demands(design_of(change.after), plan, criteria)
        is_quick = plan.policy.depth == "quick" and not named
        quick = self._checks_for([], full=False, base=plan.base)[0] if is_quick else None
        plan.demands = [*check_demands(plan.policy, self._project().checks(), quick), *named]
        if self._exact(None)[1] != digests:
            raise Refused("The files changed while the plan was being made. Try again.")
        return keep_plan(self._records, plan)

    def _plan_meant(self, id: str | None) -> Plan:
        from kg.actions.plans.reviews import plan_meant

        with self._reading(None) as [reader]:
            return plan_meant(self._records, reader.revision.id, id)

    def _unmet_checks(self, plan: Plan, fuzz_seconds: int) -> list["Check"]:
        from kg.actions.plans.status import Judged

        with self._reading(None) as [reader]:
            unmet, quick = Judged(self._records, reader, plan).to_run()
        narrow = (
            {e.id: e for e in self._checks_for([], full=False, base=plan.base)[0] if e.id in quick}
            if quick
            else {}
        )
        whole = [each for each in self._project().checks() if not each.is_stage]
        return [narrow.get(e.id, e) for e in (*whole, *self._stage_checks(fuzz_seconds)) if e.id in unmet]

    def _plan_reply(
        self, plan: Plan, limit: int = _SHOWN, offset: int = 0, notes: Sequence[str] = ()
    ) -> PlanStatus:
        from kg.actions.plans.reviews import plan_named
        from kg.actions.plans.status import Judged

        with self._reading(None) as [reader]:
            judged = Judged(self._records, reader, plan_named(self._records, plan.id))
            return judged.status(self._window(limit, offset), list(notes))
