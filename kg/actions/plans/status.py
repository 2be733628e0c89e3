"""What is said of plans, from the records."""

import re

from msgspec.structs import replace

from kg.actions.plans.reviews import counting
from kg.actions.verification.replies import screened
from kg.answers.plans.gates import UNDECLARED, Gate, gates_of, is_met
from kg.answers.plans.policy import GUIDANCE
from kg.answers.plans.replies import ClaimedJob, PlanStatus, PlanSummary, ReviewJob
from kg.answers.proof.rollup import EvidenceItem
from kg.answers.replies import Page, Window
from kg.ingest.evidence import node_of
from kg.model.evidence import Complaints
from kg.model.plans import Job, Plan, Reason
from kg.model.text import shorten
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.screening.reader import hides_any, is_hidden
from kg.store.screening.reply import HIDDEN

_REF = re.compile(r"([^\s:'\"(]++)::\S+")
_APPROVAL = {"missing": "pending", "pass": "approved", "fail": "denied"}
_STALE = "the files have changed since it was made; `kg plan` makes a new one"


class Judged:
    """A plan against the evidence of its own revision, and against the present."""

    def __init__(self, records: Records, reader: GraphReader, plan: Plan) -> None:
        self.plan, self._records, self._reader = plan, records, reader
        self.evidence = [EvidenceItem.of(node_of(e, True)) for e in counting(records, plan.group, plan.id)]
        self.gates = gates_of(plan, self.evidence)
        self.unmet = [each for each in self.gates if each.result != "pass"]
        is_stale = plan.group != reader.revision.id
        self.state = (
            "closed" if plan.closed else "stale" if is_stale else "blocked" if self.unmet else "ready"
        )
        own = {"closed": f"a person gave it up at {plan.closed}", "stale": _STALE}.get(self.state)
        self.blockers = [Gate("plan", plan.id, self.state, own), *self.unmet] if own else self.unmet
        decision = next(
            (e.result for e in self.gates if (e.kind, e.subject) == ("approval", "by a person")), ""
        )
        self.approval = _APPROVAL.get(decision, "not_required")

    def summary(self) -> PlanSummary:
        plan = self.plan
        return PlanSummary(
            plan.id,
            self.state,
            plan.risk,
            plan.group,
            plan.base,
            len(self.blockers),
            sum(job.state == "queued" for job in plan.jobs),
            self.approval,
            plan.requirements[:5],
            plan.made_by,
            plan.time,
        )

    def status(self, window: Window, notes: list[str]) -> PlanStatus:
        plan, reader, window = self.plan, self._reader, window.shared_by(5)
        reviews = (job.evidence and self._records.get(Complaints, job.evidence) for job in plan.jobs)
        findings = [each for review in reviews if review for each in review.items]
        return PlanStatus(
            reader.revision,
            self.summary(),
            self.state == "ready",
            plan.policy,
            _reasons(reader, plan, window),
            window.page(self.blockers, self.shown),
            window.page([each for each in self.gates if each.result == "pass"], self.shown),
            [_job(job, self.evidence) for job in plan.jobs],
            window.page(findings, lambda each: screened(reader, each)),
            [*plan.notes, *notes, *self._next_steps()],
        )

    def to_run(self) -> tuple[set[str], set[str]]:
        """The checks and stages that have not passed, and those of them for which a quick run will do."""
        plan, evidence = self.plan, self.evidence
        unmet = {e.subject: e for e in plan.demands if e.kind != "test" and not is_met(plan, e, evidence)}
        # A quick run does not replace a full one that failed.
        failed = {
            e.subject for e in evidence if e.basis == "run" and e.result != "pass" and e.depth == "full"
        }
        return set(unmet), {id for id, each in unmet.items() if not each.full} - failed

    def shown(self, gate: Gate) -> Gate:
        is_withheld = gate.kind == "test" and is_hidden(self._reader, gate.subject.partition("::")[0])
        detail = HIDDEN if is_withheld and gate.evidence else veiled(self._reader, gate.detail)
        return replace(gate, subject=veiled(self._reader, shorten(gate.subject, 500)), detail=detail)

    def _next_steps(self) -> list[str]:
        if self.state != "blocked":
            return []
        runnable = {each.subject for each in self.plan.demands if each.kind != "test"}
        can_run = any(each.result == "missing" and each.subject in runnable for each in self.unmet)
        can_claim = any(job.state == "queued" for job in self.plan.jobs)
        return [
            *["`kg plan run` (verification_run) runs the checks and stages."] * can_run,
            *["A reviewer takes a job with `kg plan claim` (verification_claim)."] * can_claim,
            *self._without_tools(),
        ]

    def _without_tools(self) -> list[str]:
        """Few projects have a tool for every stage, so a first plan above low risk usually ends here."""
        lacking = [each.subject for each in self.unmet if each.detail == UNDECLARED]
        if not lacking:
            return []
        policy = self.plan.policy
        fields = [
            f"{field}: [{', '.join(name for name in names if name not in lacking)}]"
            for field, names in (("checks", policy.checks), ("stages", policy.stages))
            if any(name in lacking for name in names)
        ]
        return [
            f"The project has no tool for {', '.join(lacking)}, which {self.plan.risk} risk asks for."
            " Add one to .kg/executors.yaml, or report an outside run with `kg stages submit` or"
            " `kg evidence import`.",
            "Or its owner can do without: put this in .kg/project.yaml, which `kg design init` creates,"
            " commit it to the base apart from this change, and plan again.",
            f"  verification: {{{self.plan.risk}: {{{', '.join(fields)}}}}}",
        ]


def claimed_job(reader: GraphReader, plan: Plan, job: Job, window: Window) -> ClaimedJob:
    window = window.shared_by(3)
    return ClaimedJob(
        reader.revision,
        _job(job, []),
        plan.id,
        plan.base,
        plan.risk,
        GUIDANCE[job.role],
        _reasons(reader, plan, window),
        window.page(plan.files, str),
        window.page(plan.requirements, str),
    )


def veiled(reader: GraphReader, text: str) -> str:
    """Plans are made from the whole graph, so their text may name what a model must not read."""
    if not hides_any(reader):
        return text
    return _REF.sub(lambda ref: f"{ref[1]}::hidden" if is_hidden(reader, ref[1]) else ref[0], text)


def _reasons(reader: GraphReader, plan: Plan, window: Window) -> Page[Reason]:
    return window.page(
        plan.reasons,
        lambda e: Reason(e.code, e.level, e.message, [veiled(reader, shorten(s, 300)) for s in e.subjects]),
    )


def _job(job: Job, evidence: list[EvidenceItem]) -> ReviewJob:
    lease = job.lease if job.state != "queued" else None
    return ReviewJob(
        job.id,
        job.role,
        job.capability,
        job.state,
        lease.holder if lease else None,
        lease.ends if lease and job.state == "claimed" else None,
        next((each.result for each in evidence if each.id == job.evidence), None),
        job.evidence,
    )
