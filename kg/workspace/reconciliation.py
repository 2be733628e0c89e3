"""Reconciliation: from drift, impact and risk to tasks, and on until the result is proven."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from kg.answers.plans.tasks import ClaimedTask, Reconciliations, ReconciliationStatus
from kg.model.errors import Refused
from kg.model.operation import operation
from kg.model.reconciliation import Event, Reconciliation, WorkKind
from kg.model.revision import Digests
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.plans import Holder, LeaseSeconds, PlanOperations, Since

if TYPE_CHECKING:
    from kg.answers.plans.survey import Survey

Which = Annotated[str, text("a reconciliation's id; default: the newest")]
TaskId = Annotated[str, text("a task's id")]
_SHOWN = 20


class ReconciliationOperations(PlanOperations):
    @operation(tool="reconciliation_plan", example="kg reconcile\nkg reconcile --base main", effect="records")
    def reconcile(self, *, base: Since | None = None, limit: Limit = _SHOWN) -> ReconciliationStatus:
        """Turn drift, impact, risk and failing evidence into dependent tasks with a verification plan."""
        from kg.actions.plans.progress import ongoing
        from kg.actions.plans.reconciling import follow

        found, digests, since = self._survey(base)
        with self._reading(None) as [reader], self._records.changing():
            job = ongoing(self._records, reader, self._location.key, since, digests.id)
            follow(job, found, digests.id)
            self._records.put(job)
        self._link_plan(job)
        return self._progress_reply(job.id, limit)

    @operation(tool="reconciliation_status", example="kg reconcile status ID", needs="checkout")
    def reconcile_status(
        self, plan_id: Which | None = None, *, limit: Limit = _SHOWN, offset: Offset = 0
    ) -> ReconciliationStatus:
        """A reconciliation's tasks, its verification plan and all that has happened to it."""
        return self._progress_reply(plan_id, limit, offset, with_events=True)

    @operation(tool="reconciliation_execution_status", example="kg reconcile sync ID", effect="records")
    def reconcile_sync(
        self, plan_id: Which | None = None, *, limit: Limit = _SHOWN, offset: Offset = 0
    ) -> ReconciliationStatus:
        """Hold the tasks against the present files and evidence, and renew a stale verification plan."""
        return self._progress_reply(self._advance(plan_id), limit, offset)

    @operation(tool="reconciliation_history", example="kg reconcile history", needs="checkout")
    def reconcile_history(self, *, limit: Limit = _SHOWN, offset: Offset = 0) -> Reconciliations:
        """The reconciliations of this work tree, newest first."""
        from kg.actions.plans.progress import Progress

        with self._reading(None) as [reader]:
            page = self._window(limit, offset).page(
                self._records.all(Reconciliation, self._location.key)[::-1],
                lambda job: Progress(self._records, reader, job).summary(),
            )
            return Reconciliations(reader.revision, page)

    @operation(
        tool="reconciliation_claim", example="kg reconcile claim agent-1 --plan-id ID", effect="records"
    )
    def reconcile_claim(
        self,
        worker: Holder,
        *,
        task_id: Annotated[str, text("default: the first that is runnable")] | None = None,
        kind: Annotated[WorkKind, Meta(description="only design, or only implementation")] | None = None,
        plan_id: Which | None = None,
        lease_seconds: LeaseSeconds = 1800,
    ) -> ClaimedTask:
        """Take a task whose dependencies are finished, or renew the lease on yours."""
        from kg.actions.plans.progress import Progress
        from kg.actions.plans.reconciling import claim, holder_of

        id = self._advance(plan_id or (task_id and holder_of(task_id)) or None)
        with self._reading(None) as [reader], self._records.changing():
            job = self._reconciliation(id)
            work = claim(job, worker, task_id, [kind] if kind else [], lease_seconds)
            self._records.put(job)
            return ClaimedTask(reader.revision, id, Progress(self._records, reader, job).task(work))

    @operation(
        tool="reconciliation_submit",
        example="kg reconcile submit ID agent-1 done 'Removed the import.'",
        effect="records",
    )
    def reconcile_submit(
        self,
        task_id: TaskId,
        worker: Holder,
        result: Annotated[Literal["done", "failed"], Meta(description="done or failed")],
        summary: Annotated[str, text("what you did, or what stopped you")],
    ) -> ReconciliationStatus:
        """Hand in a task that you claimed. It is refused as done while its finding still shows."""
        from kg.actions.plans.reconciling import holder_of, submit

        def hand_in(job: Reconciliation, found: "Survey", digests: Digests) -> None:
            submit(
                self._records, job, found, digests, task_id, worker, is_done=result == "done", summary=summary
            )

        return self._progress_reply(self._advance(holder_of(task_id), hand_in))

    @operation(tool="reconciliation_retry", example="kg reconcile retry ID", effect="records")
    def reconcile_retry(self, task_id: TaskId) -> ReconciliationStatus:
        """Queue a failed task again."""
        from kg.actions.plans.reconciling import holder_of, retry

        return self._progress_reply(self._advance(holder_of(task_id), lambda job, *_: retry(job, task_id)))

    def _reconciliation(self, id: str | None) -> Reconciliation:
        from kg.actions.plans.reconciling import reconciliation_named

        return reconciliation_named(self._records, self._location.key, id)

    def _survey(self, base: str | None) -> tuple["Survey", Digests, str]:
        """With the revision that it saw, and a lasting name for its base."""
        from kg.actions.plans.drafting import pinned
        from kg.actions.plans.reviews import review_findings
        from kg.actions.verification.ledger import complaints
        from kg.answers.plans.survey import survey

        with self._whole_change(base) as (change, digests):
            judged = [*complaints(self._records, digests.id), *review_findings(self._records, digests.id)]
            return survey(change, judged, self._run_rule), digests, pinned(change.before.revision)

    def _advance(
        self, id: str | None, act: Callable[[Reconciliation, "Survey", Digests], None] = lambda *_: None
    ) -> str:
        """Acts on it and follows the files, in one transaction. A complete one stays as it ended.

        Gives its id.
        """
        from kg.actions.plans.progress import Progress
        from kg.actions.plans.reconciling import follow

        with self._reading(None):
            job = self._reconciliation(id)
        found, digests, _ = self._survey(job.base)
        with self._reading(None) as [reader], self._records.changing():
            if reader.revision.id != digests.id:
                raise Refused("The files changed while they were being read. Try again.")
            job = self._reconciliation(job.id)
            has_ended = Progress(self._records, reader, job).is_complete
            act(job, found, digests)
            if has_ended:
                return job.id
            follow(job, found, digests.id)
            self._records.put(job)
        self._link_plan(job)
        return job.id

    def _link_plan(self, job: Reconciliation) -> None:
        """At the start, to show what will be asked, and then only once no edit is left to make it stale."""
        if job.plan is None or job.is_worked_off:
            plan = self._make_plan(job.base, "low", [], job.criteria)
            with self._records.changing():
                job = self._reconciliation(job.id)
                if job.plan != plan.id:
                    job.plan = plan.id
                    job.events.append(Event(f"its verification plan is {plan.id}, at {plan.group}"))
                    self._records.put(job)

    def _progress_reply(
        self, id: str | None, limit: int = _SHOWN, offset: int = 0, *, with_events: bool = False
    ) -> ReconciliationStatus:
        from kg.actions.plans.progress import Progress

        with self._reading(None) as [reader]:
            job = self._reconciliation(id)
            return Progress(self._records, reader, job).status(
                self._window(limit, offset), with_events=with_events
            )
