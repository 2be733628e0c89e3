"""Reviewer jobs and a person's decisions.

A submission stays in its plan, which no answer shows, until the last job is in. Only then does it become
evidence, so there is nothing for the graph or any query to give away.
"""

import posixpath
from collections.abc import Collection, Sequence
from typing import Any

from msgspec.structs import replace

from kg.actions.plans.drafting import open_plans
from kg.actions.verification import ledger
from kg.actions.verification.judging import cleaned
from kg.answers.plans.gates import policy_name
from kg.model.caller import caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.evidence import Complaint, Complaints, Evidence, Kind, Result, new_evidence_id
from kg.model.plans import ROLES, Job, Lease, Plan, Role, Submission, as_id, capability_of, holder_named
from kg.model.record import now
from kg.store.records import Records

_CAPABILITIES = {name: role for role in ROLES for name in (role, capability_of(role))}
_MAX_PROSE_BYTES = 24_000  # so that one reply can show it whole
_NO_PLAN = "There is no plan for this revision. `kg plan` (verification_plan) makes one."


def plan_named(records: Records, id: str) -> Plan:
    if plan := records.get(Plan, as_id("VP", id)):
        return plan
    raise NotFound(f"There is no plan {id[:80]!r}.", records.ids_in_order(Plan)[:-6:-1])


def plan_meant(records: Records, revision: str, id: str | None) -> Plan:
    """With no id and no plan of this revision, the newest, whose status then says that it is stale."""
    if id is None and (present := open_plans(records, revision)):
        return present[0]
    if id is None and not (id := next(reversed(records.ids_in_order(Plan)), None)):
        raise NotFound(_NO_PLAN)
    return plan_named(records, id)


def require_open(plan: Plan, revision: str) -> Plan:
    if plan.closed:
        raise Refused(f"{plan.id} was closed at {plan.closed}. `kg plan` makes a new one.")
    if plan.group != revision:
        raise Refused(
            f"{plan.id} is stale: the files have changed since it was made. `kg plan` makes a new one."
        )
    return plan


def claim(
    records: Records,
    revision: str,
    plan_id: str | None,
    reviewer: str,
    capabilities: Collection[str],
    role: Role | None,
    seconds: int,
) -> tuple[Plan, Job]:
    """A job that the reviewer already holds comes first, with its lease renewed."""
    reviewer = holder_named(reviewer)
    names = {each.strip().lower() for each in capabilities}
    if unknown := sorted(names - _CAPABILITIES.keys()):
        raise BadInput(f"There is no capability {unknown[0][:80]!r}.", list(map(capability_of, ROLES)))
    able = {_CAPABILITIES[name] for name in names}
    if role and role not in able:
        raise BadInput(f"The role {role} needs the capability {capability_of(role)}.")
    with records.changing():
        plans = (
            [require_open(plan_named(records, plan_id), revision)]
            if plan_id
            else open_plans(records, revision)
        )
        if not plans:
            raise NotFound(_NO_PLAN)
        jobs = [(plan, job) for plan in plans for job in plan.jobs]
        fitting = [(plan, job) for plan, job in jobs if job.role in ({role} if role else able)]
        own = [
            (p, job)
            for p, job in fitting
            if job.state == "claimed" and job.lease and job.lease.is_of(reviewer)
        ]
        for plan, job in own or [(plan, job) for plan, job in fitting if job.state == "queued"]:
            job.lease = job.lease.renewed(seconds) if own and job.lease else Lease.taken_by(reviewer, seconds)
            records.put(plan)
            return plan, job
    others = [f"{job.id} needs {job.capability}, and is {job.state}" for _, job in jobs[:20]]
    raise NotFound("No queued job fits these capabilities.", others)


def submit(
    records: Records, files: Collection[str], revision: str, job_id: str, reviewer: str, given: Submission
) -> Plan:
    """A lease that ran out is still good if nobody else has taken the job. A reviewer may revise its own."""
    id, reviewer = as_id("VJ", job_id), holder_named(reviewer)
    with records.changing():
        plan = records.get(Plan, "VP" + id.removeprefix("VJ").rpartition("-")[0])
        job = next((each for each in plan.jobs if each.id == id), None) if plan else None
        if not (plan and job):
            raise NotFound(f"There is no job {job_id[:80]!r}.")
        require_open(plan, revision)
        if not (job.lease and job.lease.is_of(reviewer)):
            why = (
                "Claim it first"
                if job.state == "queued"
                else f"It is {job.state} by another reviewer or client"
            )
            raise Refused(f"{job.id} is not {reviewer}'s. {why}.")
        job.sealed = _checked(given, job.role, {*files, *plan.files})
        if all(each.state == "submitted" for each in plan.jobs):
            _unseal(records, plan)
        records.put(plan)
    return plan


def decide(records: Records, revision: str, id: str, result: Result, note: str) -> Plan:
    with records.changing():
        plan = require_open(plan_named(records, id), revision)
        summary = ("approved" if result == "pass" else "denied") + f": {note.strip()}" * bool(note.strip())
        decision = _evidence(plan, "approval", plan.id, caller().name, result, summary)
        ledger.keep(records, [replace(decision, basis="person", confidence="high")])
    return plan


def close(records: Records, id: str) -> Plan:
    """No job of it can be done after this, so what was submitted can be shown."""
    with records.changing():
        plan = plan_named(records, id)
        plan.closed = plan.closed or now()
        _unseal(records, plan)
        records.put(plan)
    return plan


def review_findings(records: Records, revision: str) -> list[tuple[Evidence, list[Complaint]]]:
    """Each review that counts at a revision, with its findings. A sealed one is not among them."""
    reviews = [each for each in counting(records, revision) if each.kind == "review"]
    return [(each, found.items) for each in reviews if (found := records.get(Complaints, each.id))]


def counting(records: Records, revision: str, also: str | None = None) -> list[Evidence]:
    """The evidence at a revision, but that of its closed plans other than `also`."""
    closed = {each.id for each in records.all(Plan, revision) if each.closed} - {also}
    return [each for each in ledger.standing(records, revision) if each.plan not in closed]


def _checked(given: Submission, role: Role, files: Collection[str]) -> Submission:
    if not given.summary.strip():
        raise BadInput("The summary is blank.")
    if len(_prose(given).encode()) > _MAX_PROSE_BYTES:
        raise BadInput(f"The summary, claims and risks are over {_MAX_PROSE_BYTES:,} bytes. Use findings.")
    if given.verdict == "pass" and any(each.severity == "error" for each in given.findings):
        raise BadInput("A review that passes cannot have a finding of severity error.")
    findings = []
    for each in given.findings:
        path = posixpath.normpath(each.path.replace("\\", "/")) if each.path else None
        if path and path not in files:
            raise BadInput(
                f"A finding names {path[:200]!r}, which is no file here. Give its path from the root."
            )
        if each.line and not path:
            raise BadInput("A finding with a line needs a path.")
        message, rule = cleaned(each.message, 2000), cleaned(each.rule, 100) or role
        findings.append(replace(each, path=path, message=message, rule=rule))
    return Submission(
        given.verdict,
        cleaned(given.summary, 4000),
        findings,
        [cleaned(each, 2000) for each in given.claims],
        [cleaned(each, 2000) for each in given.risks],
        given.model and cleaned(given.model, 200),
    )


def _prose(given: Submission) -> str:
    return "\n".join(
        [given.summary, *(f"claim: {e}" for e in given.claims), *(f"risk: {e}" for e in given.risks)]
    )


def _unseal(records: Records, plan: Plan) -> None:
    is_blind = not any(job.evidence for job in plan.jobs)
    for job in plan.jobs:
        if (given := job.sealed) and job.lease:
            items = [Complaint(e.path, e.line, e.rule, e.message, e.severity) for e in given.findings]
            details = (
                [] if is_blind else [f"not blind: submitted by {caller().name} after reviews were shown"]
            )
            review = _evidence(
                plan,
                "review",
                job.role,
                job.lease.holder,
                given.verdict,
                given.summary,
                model=given.model,
                details=details + [each.text() for each in items[:5]],
            )
            ledger.keep(records, [review], [Complaints(review.id, items, _prose(given))])
            job.sealed, job.evidence = None, review.id
    own = [each for each in ledger.standing(records, plan.group) if each.plan == plan.id]
    _note_disagreement(records, plan, own)


def _note_disagreement(records: Records, plan: Plan, own: Sequence[Evidence]) -> None:
    reviews = [each for each in own if each.kind == "review"]
    passing, failing = ({e.producer for e in reviews if e.result == result} for result in ("pass", "fail"))
    is_split = bool(passing and failing) and len(passing | failing) > 1
    earlier = next((each for each in own if each.kind == "disagreement"), None)
    verdicts = "; ".join(f"{each.producer} ({each.subject}): {each.result}" for each in reviews)
    if is_split or earlier:
        found = _evidence(plan, "disagreement", plan.id, "kg", "disagree" if is_split else "pass", verdicts)
        if not (earlier and earlier.summary == found.summary):
            ledger.keep(records, [found])


def _evidence(
    plan: Plan, kind: Kind, subject: str, producer: str, result: Result, summary: str, **more: Any
) -> Evidence:
    return Evidence(
        id=new_evidence_id(),
        kind=kind,
        subject=subject,
        producer=producer,
        basis="claim",
        result=result,
        policy=policy_name(plan),
        confidence="medium",
        digests=plan.digests,
        commit=plan.commit,
        summary=cleaned(summary, 500),
        plan=plan.id,
        **more,
    )
