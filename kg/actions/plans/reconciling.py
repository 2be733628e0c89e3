"""The changes to a reconciliation's tasks. The caller reads and stores it in one transaction."""

from collections.abc import Collection

from kg.actions.verification import ledger
from kg.actions.verification.judging import cleaned
from kg.answers.plans.survey import Survey
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.evidence import Evidence, new_evidence_id
from kg.model.plans import Lease, as_id, holder_named
from kg.model.reconciliation import Event, Reconciliation, Work
from kg.model.revision import Digests
from kg.store.records import Records

MAX_OPEN_TASKS = 200
_FROM_EVIDENCE = ("verify", "approve")  # what the ids of the last two tasks end in


def reconciliation_named(records: Records, root: str, id: str | None) -> Reconciliation:
    """By default the newest of this work tree."""
    if id is not None and (found := records.get(Reconciliation, as_id("RP", id))):
        if found.root != root:
            raise Refused(f"{found.id} belongs to the work tree {found.root}.")
        return found
    own = records.all(Reconciliation, root)
    if id is not None:
        raise NotFound(f"There is no reconciliation {id[:80]!r}.", [each.id for each in own[:-6:-1]])
    if not own:
        raise NotFound("There is no reconciliation. `kg reconcile` (reconciliation_plan) makes one.")
    return own[-1]


def holder_of(task_id: str) -> str:
    """The id of a task's reconciliation."""
    if holder := as_id("RT", task_id).removeprefix("RT").rpartition("-")[0]:
        return "RP" + holder
    raise NotFound(f"There is no task {task_id[:80]!r}. `kg reconcile status` lists them.")


def task_id(job: Reconciliation, ending: object) -> str:
    return f"RT{job.id.removeprefix('RP')}-{ending}"


def follow(job: Reconciliation, found: Survey, revision: str) -> None:
    """Adds tasks for what is new, opens again what has come back, and resolves what went away."""
    needs = {each.key: each for each in found.needs}
    for work in job.work:
        if need := needs.pop(work.need.key, None):
            work.need = need
            if work.state == "resolved" or (work.state == "done" and need.required):
                work.state, work.lease, work.summary = "open", None, ""
                job.events.append(Event(f"{work.id} is open again at {revision}"))
        elif not (work.is_finished or work.is_claimed) and (
            work.need.source != "evidence" or work.need.key in found.passing
        ):
            work.state, work.lease, work.summary = "resolved", None, ""
            job.events.append(Event(f"{work.id} no longer shows at {revision}"))
    room = max(MAX_OPEN_TASKS - sum(not each.is_finished for each in job.work), 0)
    new = list(needs.values())[:room]
    job.work += [Work(task_id(job, n), need) for n, need in enumerate(new, len(job.work) + 1)]
    if new:
        job.events.append(Event(f"tasks were added at {revision}: {len(new)}"))
    job.left_out, job.surveyed = len(needs) - len(new), revision
    job.risk, job.affected, job.design = found.risk, found.affected, found.design
    job.criteria = sorted({*job.criteria, *found.criteria})


def claim(job: Reconciliation, worker: str, id: str | None, kinds: Collection[str], seconds: int) -> Work:
    """A task that the worker already holds comes first, with its lease renewed."""
    worker = holder_named(worker)
    fitting = [_task(job, id)] if id else [each for each in job.work if not kinds or each.need.kind in kinds]
    for work in fitting:
        if work.is_claimed and work.lease and work.lease.is_of(worker):
            work.lease = work.lease.renewed(seconds)
            return work
    for work in fitting:
        if job.state_of(work) == "runnable":
            work.lease, work.attempts, work.summary = Lease.taken_by(worker, seconds), work.attempts + 1, ""
            job.events.append(Event(f"{worker} claimed {work.id}"))
            return work
    left = [
        f"{each.id} is {job.state_of(each)}"
        for each in (fitting if id else job.work)
        if id or not each.is_finished
    ]
    done = " The work is done: `kg plan run` and `kg plan claim` verify it." * job.is_worked_off
    raise NotFound(f"No task is runnable.{done}", left[:20])


def submit(
    records: Records,
    job: Reconciliation,
    found: Survey,
    digests: Digests,
    id: str,
    worker: str,
    *,
    is_done: bool,
    summary: str,
) -> None:
    """A lease that ran out is still good if nobody else has taken the task."""
    work, worker, summary = _task(job, id), holder_named(worker), cleaned(summary, 500)
    if not summary:
        raise BadInput("The summary is blank.")
    if work.state != "open":
        raise Refused(f"{work.id} is {work.state} already." + " Retry it first." * (work.state == "failed"))
    if not (work.lease and work.lease.is_of(worker)):
        why = "It is claimed by another worker or client" if work.is_claimed else "Claim it first"
        raise Refused(f"{work.id} is not {worker}'s. {why}.")
    if is_done and any(each.key == work.need.key and each.required for each in found.needs):
        step = "Fix it, or run it again" if work.need.source == "evidence" else "Edit the files first"
        raise Refused(f"{work.id} is not done: what it is about still shows at this revision. {step}.")
    evidence = Evidence(
        id=new_evidence_id(),
        kind="task",
        subject=work.id,
        producer=worker,
        basis="claim",
        result="pass" if is_done else "fail",
        policy=f"reconciliation/{job.id}",
        confidence="high" if work.need.required and work.need.source != "evidence" else "low",
        digests=digests,
        summary=summary,
        plan=job.id,
    )
    ledger.keep(records, [evidence])
    work.state, work.summary, work.evidence = "done" if is_done else "failed", summary, evidence.id
    job.events.append(Event(f"{worker} submitted {work.id} as {work.state}: {summary}"))


def retry(job: Reconciliation, id: str) -> None:
    work = _task(job, id)
    if work.state != "failed":
        raise Refused(f"Only a failed task can be retried, and {work.id} is {job.state_of(work)}.")
    work.state, work.lease, work.summary = "open", None, ""
    job.events.append(Event(f"{work.id} was queued again"))


def _task(job: Reconciliation, typed: str) -> Work:
    id = as_id("RT", typed)
    if id in (task_id(job, each) for each in _FROM_EVIDENCE):
        raise Refused(f"{id} completes only from evidence. `kg plan status` says what is missing.")
    if work := next((each for each in job.work if each.id == id), None):
        return work
    raise NotFound(f"There is no task {typed[:80]!r} in {job.id}.")
