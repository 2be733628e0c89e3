"""The replies of `kg reconcile`."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.plans.gates import Gate
from kg.answers.plans.replies import PlanSummary
from kg.answers.replies import Answer, Page
from kg.model.reconciliation import Event, Intent
from kg.model.text import counted


class ReconciliationTask(Struct):
    id: str
    kind: str  # design, implementation, verification or approval
    state: str  # waiting, runnable, claimed, failed, done or resolved
    title: str
    step: str
    required: bool  # if not, its worker's word is enough
    depends_on: list[str]
    intents: list[Intent] = []
    finding: str | None = None  # its id in `kg drift`
    worker: str | None = None
    lease_ends: str | None = None
    attempts: int = 0
    summary: str = ""
    evidence: str | None = None

    def text(self) -> str:
        state = f"claimed by {self.worker} until {self.lease_ends}" if self.lease_ends else self.state
        heading = f"{self.id} {state}: {self.kind}{', advisory' * (not self.required)}: {self.title}"
        lines = [heading, *[f"{self.worker}: {self.summary}"] * bool(self.summary)]
        if self.state not in ("done", "resolved"):
            more = f" and {len(self.depends_on) - 5} more" * (len(self.depends_on) > 5)
            lines += [f"after {', '.join(self.depends_on[:5])}{more}"] * (self.state == "waiting")
            lines += [*map(Intent.text, self.intents), self.step]
        return "\n  ".join(lines)


class ReconciliationSummary(Struct):
    id: str
    state: str  # working, verifying or complete
    base: str
    revision: str  # that its tasks were last held against
    risk: str
    tasks: int
    finished: int
    time: str

    def text(self) -> str:
        state = f"complete at {self.revision}" if self.state == "complete" else self.state
        tasks = f"{self.finished} of {counted(self.tasks, 'task')} finished"
        return f"{self.id} {state}: {tasks}, risk since {self.base[:10]}: {self.risk} [{self.time}]"


class ReconciliationStatus(Answer):
    reconciliation: ReconciliationSummary
    complete: bool
    affected: int  # the dependents of the change
    design: Page[str]  # the items that it affects
    tasks: Page[ReconciliationTask]
    plan: PlanSummary | None
    blockers: Page[Gate]  # of that plan, once the work is done
    events: Page[Event]  # newest first
    notes: list[str]

    def lines(self) -> Iterator[str]:
        yield self.reconciliation.text()
        if self.affected or self.design.total:
            more = ", …" * (self.design.next_offset is not None)
            design = f"; in the design, {', '.join(self.design.items)}{more}" * bool(self.design.items)
            yield f"The change affects {counted(self.affected, 'dependent')}{design}."
        yield from self.tasks.lines(ReconciliationTask.text, "Tasks")
        if self.plan:
            yield "Plan " + self.plan.text()
        yield from self.blockers.lines(Gate.text)
        yield from self.events.lines(Event.text, "History")
        yield from self.notes


class ClaimedTask(Answer):
    reconciliation: str
    task: ReconciliationTask

    def lines(self) -> Iterator[str]:
        yield self.task.text()
        yield "Edit the files, then use `kg reconcile submit` (reconciliation_submit)."


class Reconciliations(Answer):
    reconciliations: Page[ReconciliationSummary]  # newest first

    def lines(self) -> Iterator[str]:
        yield from self.reconciliations.lines(
            ReconciliationSummary.text,
            "Reconciliations",
            empty="There is no reconciliation. `kg reconcile` makes one.",
        )
