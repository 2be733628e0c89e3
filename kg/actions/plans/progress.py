"""How far a reconciliation is. Its last two tasks are stored nowhere: they are read from evidence."""

from msgspec.structs import replace

from kg.actions.plans.reconciling import task_id
from kg.actions.plans.status import Judged, veiled
from kg.answers.plans.gates import Gate
from kg.answers.plans.tasks import ReconciliationStatus, ReconciliationSummary, ReconciliationTask
from kg.answers.replies import Window
from kg.model.plans import Plan, new_id
from kg.model.reconciliation import Event, Intent, Reconciliation, Work
from kg.model.text import counted
from kg.store.reader import GraphReader
from kg.store.records import Records
from kg.store.screening.reader import is_hidden
from kg.store.screening.reply import HIDDEN

_MAX_DEPENDENCIES = 200


def ongoing(records: Records, reader: GraphReader, root: str, base: str, revision: str) -> Reconciliation:
    """A work tree's last one against this base, or a new one if that was completed at another revision."""
    for job in [each for each in records.all(Reconciliation, root) if each.base == base][-1:]:
        if job.surveyed == revision or not Progress(records, reader, job).is_complete:
            return job
    return Reconciliation(id=new_id("RP"), root=root, base=base, events=[Event("it was made")])


class Progress:
    def __init__(self, records: Records, reader: GraphReader, job: Reconciliation) -> None:
        self.job, self._reader = job, reader
        plan = records.get(Plan, job.plan) if job.plan else None
        self._judged = judged = Judged(records, reader, plan) if plan else None
        # The plan must be about the very revision at which no work was left.
        self._is_verifying = bool(
            job.is_worked_off and plan and plan.group == job.surveyed and not plan.closed
        )
        self.is_complete = bool(self._is_verifying and judged and not judged.unmet)
        self._last = self._last_tasks()

    def summary(self) -> ReconciliationSummary:
        job = self.job
        return ReconciliationSummary(
            job.id,
            "complete" if self.is_complete else "verifying" if job.is_worked_off else "working",
            job.base,
            job.surveyed,
            job.risk,
            len(job.work) + len(self._last),
            sum(each.is_finished for each in job.work) + sum(each.state == "done" for each in self._last),
            job.time,
        )

    def status(self, window: Window, *, with_events: bool) -> ReconciliationStatus:
        job, judged, small = self.job, self._judged, window.shared_by(6)
        work = sorted(job.work, key=lambda each: each.is_finished)
        tasks: list[Work | ReconciliationTask] = [*work, *self._last]
        blockers = [judged.shown(e) for e in judged.unmet] if judged and self._is_verifying else []
        notes = [f"{counted(job.left_out, 'more task')} will be added as these are finished."] * bool(
            job.left_out
        )
        if not self.is_complete and job.surveyed != self._reader.revision.id:
            notes.append(
                "The files have changed. `kg reconcile sync` (reconciliation_execution_status) follows."
            )
        return ReconciliationStatus(
            self._reader.revision,
            self.summary(),
            self.is_complete,
            job.affected,
            small.page(job.design, str),
            window.shared_by(2).page(tasks, lambda each: self.task(each) if isinstance(each, Work) else each),
            judged.summary() if judged else None,
            small.cut(blockers),
            small.cut(job.events[::-1] if with_events else []),
            notes,
        )

    def task(self, work: Work) -> ReconciliationTask:
        need, lease = work.need, work.lease if work.is_claimed or work.state != "open" else None
        return ReconciliationTask(
            work.id,
            need.kind,
            self.job.state_of(work),
            veiled(self._reader, need.title),
            veiled(self._reader, need.step),
            need.required,
            [each.id for each in self.job.work if work.waits_for(each)][-_MAX_DEPENDENCIES:],
            list(map(self._intent, need.intents)),
            need.finding,
            lease.holder if lease else None,
            lease.ends if lease and work.is_claimed else None,
            work.attempts,
            work.summary,
            work.evidence,
        )

    def _intent(self, intent: Intent) -> Intent:
        if is_hidden(self._reader, intent.path) or is_hidden(self._reader, intent.detail.partition(":")[0]):
            return Intent(intent.action, intent.path, None, None, HIDDEN)
        return replace(intent, detail=veiled(self._reader, intent.detail))

    def _last_tasks(self) -> list[ReconciliationTask]:
        job, judged = self.job, self._judged
        unmet, id = judged.unmet if judged else [], job.plan if self._is_verifying else "ID"
        criteria = ", ".join(job.criteria[:5]) + f" and {len(job.criteria) - 5:,} more" * (
            len(job.criteria) > 5
        )
        verify = ReconciliationTask(
            task_id(job, "verify"),
            "verification",
            self._state([each for each in unmet if each.kind != "approval"], is_next=self._is_verifying),
            "Pass the verification plan" + f", and prove {criteria}" * bool(criteria),
            f"`kg plan run {id}` (verification_run) runs its checks, and reviewers claim its jobs.",
            True,
            [each.id for each in job.work][-_MAX_DEPENDENCIES:],
        )
        decisions = [each for each in unmet if each.kind == "approval"]
        if not judged or (judged.approval == "not_required" and not decisions):
            return [verify]
        state = self._state(decisions, is_next=verify.state == "done")
        step = f"A person decides with `kg plan approve {id}`."
        return [
            verify,
            ReconciliationTask(
                task_id(job, "approve"), "approval", state, "Get a person's approval", step, True, [verify.id]
            ),
        ]

    def _state(self, unmet: list[Gate], *, is_next: bool) -> str:
        if not is_next:
            return "waiting"
        return (
            "failed" if any(each.result != "missing" for each in unmet) else "runnable" if unmet else "done"
        )
