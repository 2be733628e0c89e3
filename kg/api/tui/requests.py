"""What waits for a person, and the cursor among it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kg.answers.plans.replies import PlanStatus
from kg.answers.trust import TrustRequest
from kg.workspace import Workspace

Kind = Literal["program", "once", "plan"]

SETTLE_SECONDS = 0.5  # a key that comes sooner after a request appeared was not a reply to it
_SHOWN = 50


class Request(Struct, frozen=True):
    """Two are equal only if all that is shown of them is."""

    kind: Kind
    id: str
    title: str
    asked_by: str
    details: tuple[str, ...]


def program_requests(workspace: Workspace) -> list[Request]:
    return list(map(_of_trust, workspace.waiting_requests())) if workspace.has_checkout else []


def plan_requests(workspace: Workspace) -> list[Request]:
    plans = workspace.approvals(limit=_SHOWN).plans.items if workspace.has_checkout else []
    return [
        _of_plan(workspace.plan_status(each.id, limit=_SHOWN), workspace.plan_files(each.id))
        for each in plans
    ]


def _of_trust(asked: TrustRequest) -> Request:
    grant = (
        "Y allows this once."
        if asked.once
        else "Y allows this until it is revoked. The program can do all that you can."
    )
    details = (asked.purpose, *asked.covers, f"asked by: {asked.asked_by} at {asked.asked_at}", grant)
    return Request("once" if asked.once else "program", asked.id, asked.purpose, asked.asked_by, details)


def _of_plan(status: PlanStatus, files: Sequence[str]) -> Request:
    plan, title = status.plan, f"approve a change of {status.plan.risk} risk"
    others = [each.text() for each in status.blockers.items if each.kind != "approval"]
    pages = (status.reasons, status.blockers, status.findings)
    details = (
        title,
        f"revision: {plan.revision}, compared with {plan.base[:17]}",
        *[f"touches: {', '.join(plan.requirements)}"] * bool(plan.requirements),
        *(f"changes: {path}" for path in files[:_SHOWN]),
        *[f"… {len(files) - _SHOWN:,} more files: `kg review --base {plan.base[:17]}`"]
        * (len(files) > _SHOWN),
        *(f"risk: {each.text()}" for each in status.reasons.items),
        *(f"finding: {each.text()}" for each in status.findings.items),
        *(f"blocker: {each}" for each in others),
        *[f"`kg plan status {plan.id}` has more."] * any(each.next_offset for each in pages),
        f"asked by: {plan.made_by} at {plan.time}",
        "Y approves this revision only"
        + ", and lifts no other blocker" * bool(others)
        + ". N blocks the plan.",
    )
    return Request("plan", plan.id, title, plan.made_by, details)


class Waiting:
    """The cursor is on a request and not on a row. Only a key puts it on one."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.selected: Request | None = None

    def update(self, present: Sequence[Request]) -> None:
        """Those that stay keep their order, and new ones come last. One that changed loses the cursor."""
        places = {each.id: n for n, each in enumerate(self.requests)}
        self.requests = sorted(present, key=lambda each: places.get(each.id, len(places)))
        if self.selected not in self.requests:
            self.selected = None

    def move(self, step: int) -> None:
        if self.selected:
            place = self.requests.index(self.selected) + step
            self.selected = self.requests[min(max(place, 0), len(self.requests) - 1)]
        elif self.requests:
            self.selected = self.requests[0 if step > 0 else -1]
