"""What a change's plan asks for, and how a draft joins the plan that is open."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import cast

from msgspec.structs import replace

from kg.actions.verification.checks import Check
from kg.answers.change.comparison import Comparison
from kg.answers.change.risk import LEVELS, risk
from kg.answers.design.baseline import read_baseline, without
from kg.answers.design.gate import all_issues, brought_by
from kg.answers.design.rules import RunCypher
from kg.answers.design.state import Design, design_errors, design_of
from kg.answers.design.trace import touched_requirements
from kg.answers.plans.policy import policy_at, strictest
from kg.answers.replies import ALL
from kg.ingest.design.layout import EXECUTORS
from kg.model.graph import design_id, ref_of
from kg.model.plans import Demand, Job, Plan, Policy, RiskLevel, Role, new_id
from kg.model.revision import EMPTY, Digests, Revision
from kg.model.text import shorten
from kg.store.records import Records

_ON_REQUEST = ("static_analysis", "security")  # a full plan leaves them out unless its policy names them
_MAX_FAULTS = 200
_NO_CHANGE = "Nothing differs from the base. For a change that is committed, name its base."
_LOOSER = "This change loosens the verification policy. The base's policy holds until the change is in it."
_OTHER_CHECKS = "This change edits the executors, which decide what is checked, so a person must approve it."


def pinned(base: Revision) -> str:
    """A name that stays right when branches move."""
    return (
        EMPTY
        if base.origin == "empty"
        else base.commit
        if base.origin == "commit" and base.commit
        else base.id
    )


def draft(
    change: Comparison, digests: Digests, run_rule: RunCypher, least: RiskLevel, roles: Sequence[Role]
) -> Plan:
    """With no demands yet, since those depend on its policy."""
    reader, assessed = change.after, risk(change, ALL)
    level = cast(RiskLevel, max(assessed.level, least, key=LEVELS.index))
    own = policy_at(reader, level)
    policy = strictest(own, policy_at(change.before, level))
    edits_checks = any(pair.node.ref in EXECUTORS for pair in change.files)
    blocking = without((i for i in all_issues(reader, change, run_rule) if i.blocking), read_baseline(reader))
    faults = [
        *(each.text() for each in design_errors(reader)),
        *(f"{each.kind}: {each.message}" for each in brought_by(change, blocking, run_rule)),
    ]
    return Plan(
        id=new_id("VP"),
        digests=digests,
        commit=reader.revision.commit,
        base=pinned(change.before.revision),
        risk=level,
        reasons=assessed.reasons.items,
        policy=strictest(policy, replace(policy, reviewers=tuple(roles), human_approval=edits_checks)),
        demands=[],
        faults=[shorten(each, 500) for each in faults[:_MAX_FAULTS]],
        files=sorted(pair.node.ref for pair in change.files),
        requirements=sorted(map(ref_of, touched_requirements(design_of(reader), change))),
        notes=[
            *[_LOOSER] * (policy != strictest(own)),
            *[_OTHER_CHECKS] * edits_checks,
            *[_NO_CHANGE] * (not change.files),
        ],
    )


def criteria_demands(design: Design, plan: Plan, also: Collection[str]) -> list[Demand]:
    """A full plan needs the own tests of the requirements that it touches. `also` names more criteria."""
    touched = map(design_id, plan.requirements if plan.policy.depth == "full" else ())
    ids = {*design.targets(touched, "ACCEPTED_BY"), *map(design_id, also)} & design.items.keys()
    found = []
    for id in sorted(ids):
        entries = design.items[id].get("verification") or ()
        found += [
            Demand("test" if each.startswith("symbol:") else "check", ref_of(each), criterion=ref_of(id))
            for each in (*design.targets([id], "VERIFIED_BY"), *entries)
            if each.startswith(("symbol:", "check:"))
        ]
    return found


def check_demands(
    policy: Policy, declared: Sequence[Check], quick: Sequence[Check] | None
) -> Iterator[Demand]:
    """`quick` is what the change reaches, or None where every test must run."""
    reached = {each.id for each in declared if quick is None} | {each.id for each in quick or ()}
    for each in declared:
        if each.is_stage:
            is_wanted = each.dimension in policy.stages
        elif each.dimension == "test" or each.builds:
            is_wanted = each.id in reached
        else:
            is_usual = policy.depth == "full" and each.dimension not in _ON_REQUEST
            is_wanted = is_usual or each.dimension in policy.checks
        if is_wanted:
            is_full = quick is None or each.dimension != "test"
            yield Demand("stage" if each.is_stage else "check", each.id, each.dimension, is_full)
    covered = {each.dimension for each in declared}
    yield from (Demand("check", "", each) for each in policy.checks if each not in covered)
    yield from (Demand("stage", "", each) for each in policy.stages if each not in covered)


def open_plans(records: Records, revision: str) -> list[Plan]:
    """The riskiest first, so that a plan against a nearer base cannot stand in for it."""
    found = [each for each in reversed(records.all(Plan, revision)) if not each.closed]
    return sorted(found, key=lambda each: -LEVELS.index(each.risk))


def keep_plan(records: Records, new: Plan) -> Plan:
    """Asking again gives the same plan, so it is no way to a second opinion."""
    with records.changing():
        plan = next((each for each in open_plans(records, new.group) if each.base == new.base), new)
        if LEVELS.index(new.risk) > LEVELS.index(plan.risk):
            plan.risk, plan.reasons = new.risk, new.reasons
        plan.policy = strictest(plan.policy, new.policy)
        plan.demands = _merged([*plan.demands, *new.demands])
        for role in plan.policy.reviewers[len(plan.jobs) :]:
            plan.jobs.append(Job(f"VJ{plan.id.removeprefix('VP')}-{len(plan.jobs) + 1}", role))
        records.put(plan)
    return plan


def _merged(demands: Iterable[Demand]) -> list[Demand]:
    """Each subject once, at the greater depth."""
    found: dict[tuple[bool, str | None], Demand] = {}
    for each in demands:
        first = found.setdefault(key := (each.kind == "test", each.subject or f"/{each.category}"), each)
        found[key] = replace(first, full=first.full or each.full)
    return list(found.values())
