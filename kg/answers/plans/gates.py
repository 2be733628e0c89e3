"""Holds a plan against the evidence of its revision. What is not known to pass blocks it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from kg.answers.proof.rollup import EvidenceItem, aggregate
from kg.model.evidence import QUICK_POLICY
from kg.model.plans import Demand, Job, Plan
from kg.model.text import shorten

UNDECLARED = "the project declares none"


class Gate(Struct):
    kind: str  # check, stage, test, review, disagreement, approval, design or plan
    subject: str
    result: str  # pass, fail, disagree, inconclusive or missing; for the plan itself, stale or closed
    detail: str
    evidence: list[str] = []

    def text(self) -> str:
        ids = f" [{', '.join(self.evidence)}]" * bool(self.evidence)
        return f"{self.result}: {self.kind} {self.subject}{': ' * bool(self.detail)}{self.detail}{ids}"


def gates_of(plan: Plan, evidence: Sequence[EvidenceItem]) -> list[Gate]:
    """`evidence` is each producer's latest at the plan's revision."""
    about: dict[tuple[str, str], list[EvidenceItem]] = defaultdict(list)
    for each in evidence:
        if each.plan == plan.id or each.kind in ("check", "stage", "test"):
            about[each.kind, each.subject].append(each)
    gates = [Gate("design", "fault", "fail", fault) for fault in plan.faults]
    for demand in plan.demands:
        # There may be thousands of tests, so theirs is looked up and not searched for.
        candidates = about["test", demand.subject] if demand.kind == "test" else evidence
        gates.append(_demanded(plan, demand, candidates))
    gates += (_reviewed(job, about["review", job.role]) for job in plan.jobs)
    if found := about["disagreement", plan.id]:
        gates.append(_gate("disagreement", "of reviewers", found, ""))
    if plan.policy.human_approval or about["approval", plan.id]:
        step = f"a person decides with `kg plan approve {plan.id}`"
        gates.append(_gate("approval", "by a person", about["approval", plan.id], step))
    return [*gates, *_other_failures(plan, evidence, gates)]


def is_met(plan: Plan, demand: Demand, evidence: Sequence[EvidenceItem]) -> bool:
    return _demanded(plan, demand, evidence).result == "pass"


def _demanded(plan: Plan, demand: Demand, evidence: Sequence[EvidenceItem]) -> Gate:
    found = [each for each in evidence if _answers(each, demand)]
    counting = [each for each in found if each.result == "fail" or _is_deep_enough(each, demand, plan)]
    if not demand.subject:
        step = UNDECLARED
    elif any(each.basis == "claim" for each in counting):
        step = "it is only claimed to pass"
    else:
        step = "only a part of it has run" if found else "it has not run"
    name = demand.subject or demand.category or ""
    return _gate(demand.kind, name + f" (for {demand.criterion})" * bool(demand.criterion), counting, step)


def _answers(evidence: EvidenceItem, demand: Demand) -> bool:
    if evidence.kind not in (("test",) if demand.kind == "test" else ("check", "stage")):
        return False
    if not demand.subject:
        return evidence.category == demand.category
    # An outside system reports a stage as a whole, under the stage's own name.
    is_whole_stage = (
        demand.kind == "stage" and evidence.basis != "run" and evidence.subject == demand.category
    )
    return evidence.subject == demand.subject or is_whole_stage


def _is_deep_enough(evidence: EvidenceItem, demand: Demand, plan: Plan) -> bool:
    """A quick run counts only where it chose its tests for this plan's change."""
    if evidence.kind == "test" or evidence.depth == "full":
        return True
    is_since_base = (evidence.policy, evidence.commit) == (QUICK_POLICY, plan.base)
    return not demand.full and (is_since_base or evidence.policy == policy_name(plan))


def policy_name(plan: Plan) -> str:
    return f"plan/{plan.id}"


def _reviewed(job: Job, found: Sequence[EvidenceItem]) -> Gate:
    if job.sealed:
        return Gate(
            "review", job.role, "missing", f"{job.id} is submitted, and sealed until all reviews are in"
        )
    holder = f" by {job.lease.holder} until {job.lease.ends}" if job.lease and job.state == "claimed" else ""
    return _gate("review", job.role, found, f"{job.id} is {job.state}{holder}")


def _other_failures(plan: Plan, evidence: Sequence[EvidenceItem], gates: list[Gate]) -> Iterator[Gate]:
    """A failure counts whoever asked for the run, so a second plan is no way around one."""
    shown = {(gate.kind, gate.subject.partition(" (for ")[0]) for gate in gates if gate.result == "fail"}
    cited = {id for gate in gates for id in gate.evidence}
    # A later run of other tests may pass the check, and leave one that failed as it is.
    failed = {each.producer for each in evidence if each.result == "fail" and each.kind in ("check", "stage")}
    for each in evidence:
        is_run = each.kind in ("check", "stage") or (each.kind == "test" and each.producer not in failed)
        is_judgement = each.kind in ("review", "approval") and each.plan != plan.id
        is_new = each.id not in cited and (each.kind, each.subject) not in shown
        if each.result == "fail" and is_new and (is_judgement or is_run):
            yield _gate(each.kind, each.subject + f" (in {each.plan})" * is_judgement, [each], "")


def _gate(kind: str, subject: str, found: Sequence[EvidenceItem], if_missing: str) -> Gate:
    result = aggregate(found)
    if result is None:
        return Gate(kind, subject, "missing", if_missing)
    causes = [each for each in found if aggregate([each]) == result][:5]
    by = f" ({causes[0].producer})" * (kind != "disagreement" and causes[0].producer != causes[0].subject)
    return Gate(kind, subject, result, (shorten(causes[0].summary, 300) + by).strip(), [e.id for e in causes])
