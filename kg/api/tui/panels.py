"""Each answer that the view shows, cut down to two short lines and the details."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from kg.answers.design.drift import NO_DESIGN
from kg.model.faults import explained
from kg.model.text import counted
from kg.workspace import Workspace

Tone = Literal["good", "warn", "bad", "none"]

_SHOWN = 100
_NO_PLAN = "No plan covers this revision. `kg plan` says what the change must show."
_RISK_TONES: dict[str, Tone] = {"none": "good", "low": "good", "medium": "warn"}


class Panel(Struct, frozen=True):
    tone: Tone
    headline: str
    note: str
    details: list[str]


class Topic(NamedTuple):
    name: str
    command: str  # which gives all of it
    read: Callable[[Workspace], Panel]
    follows_records: bool = False  # it can change while the graph does not

    def panel(self, workspace: Workspace) -> Panel:
        try:
            return self.read(workspace)
        except Exception as error:  # one answer's fault must not end the view
            advice = f"`{self.command}` asks the same. The view asks again after a change, or on R."
            return Panel("bad", "Unavailable", "see the details", [str(explained(error)), "", advice])


def _index(workspace: Workspace) -> Panel:
    status = workspace.status(limit=_SHOWN)
    totals = status.totals
    if not totals.files:
        return Panel(
            "none",
            "No files",
            "",
            ["There is no file here. Add one, or name a folder with `kg -C DIR watch`."],
        )
    files, details = counted(totals.files, "file"), list(status.lines())
    if totals.diagnostics:
        return Panel("warn", files, counted(totals.diagnostics, "diagnostic"), details)
    return Panel("good", files, counted(totals.symbols, "symbol"), details)


def _drift(workspace: Workspace) -> Panel:
    drift = workspace.drift(limit=_SHOWN)
    details, advisory = list(drift.lines()), drift.findings.total - drift.blocking
    if drift.design_errors:
        details.insert(1, "`kg design status` lists them, with file and line.")
        return Panel(
            "bad", counted(drift.design_errors, "design error"), f"{drift.blocking:,} blocking", details
        )
    if not drift.design_items:
        return Panel("none", "No design", "kg design init --infer", details)
    if drift.blocking:
        return Panel("bad", f"{drift.blocking:,} blocking", f"{advisory:,} advisory", details)
    if advisory:
        return Panel("warn", f"{advisory:,} advisory", "none blocking", details)
    return Panel("good", "No drift", counted(drift.design_items, "design item"), details)


def _coverage(workspace: Workspace) -> Panel:
    if workspace.design_status(limit=1).state == "missing":
        return Panel("none", "No design", "kg design init --infer", [NO_DESIGN])
    trace = workspace.trace(limit=_SHOWN)
    covered, total = sum(e.covered for e in trace.coverage), sum(e.total for e in trace.coverage)
    if not total:
        return Panel("none", "Nothing to cover", "", ["Declare components and requirements in .kg/design."])
    details = [each.text().capitalize() for each in trace.coverage]
    requirements = trace.requirements
    requirements.items.sort(key=lambda each: each.trace == "complete")
    details += ["", *requirements.lines(lambda each: each.text(), "Requirements")]
    gaps = counted(total - covered, "gap") if covered < total else "No gap"
    return Panel("warn" if covered < total else "good", gaps, f"{covered:,} of {total:,} links", details)


def _risk(workspace: Workspace) -> Panel:
    risk = workspace.risk(limit=_SHOWN)
    if risk.level == "none":
        details = [
            f"Nothing has changed since {risk.base.text()}.",
            "`kg risk --base main` judges a whole branch.",
        ]
        return Panel("good", "No change", "", details)
    details = [*risk.lines(), "", "`kg review` gives the changed files and the tests to run."]
    tone = _RISK_TONES.get(risk.level, "bad")
    return Panel(tone, risk.level.capitalize(), counted(risk.reasons.total, "reason"), details)


def _verification(workspace: Workspace) -> Panel:
    proof = workspace.evidence(limit=_SHOWN)
    has_plan = workspace.has_checkout and workspace.plans(limit=1).plans.total
    current = [each for each in proof.evidence.items if each.current]
    counts, tone = proof.counts, _tone(each.result for each in current)
    if counts:
        total = counts.failing + counts.inconclusive + counts.unproven + counts.stale + counts.proven
        headline = (
            f"{counts.failing:,} failing" if counts.failing else f"{counts.proven:,} of {total:,} proven"
        )
        tone = "bad" if counts.failing or tone == "bad" else "good" if counts.proven == total else "warn"
    elif current:
        headline = {"bad": "Failing", "good": "Evidence passes"}.get(tone, "Inconclusive")
        if tone == "good" and all(each.basis == "claim" or each.kind == "approval" for each in current):
            headline, tone = "No check has run", "none"
    else:
        headline, tone = ("Evidence is stale", "warn") if proof.evidence.total else ("No evidence", "none")
    note, planned = "no plan", [_NO_PLAN]
    status = workspace.plan_status(limit=_SHOWN) if has_plan else None
    if status and status.plan.state in ("ready", "blocked"):
        note = "plan is ready" if status.ready else f"plan: {counted(status.blockers.total, 'blocker')}"
        planned, tone = list(status.lines()), "warn" if tone != "bad" and not status.ready else tone
    elif status:
        note = f"plan is {status.plan.state}"
    return Panel(tone, headline, note, [*planned, "", *proof.lines()])


def _tone(results: Iterable[str]) -> Tone:
    found = set(results)
    return "bad" if "fail" in found else "good" if found == {"pass"} else "warn"


def _problems(workspace: Workspace) -> Panel:
    found = workspace.problems(limit=_SHOWN)
    counts, details = found.counts, list(found.lines())
    tallies = {"error": counts.errors, "warning": counts.warnings, "note": counts.notes}
    parts = [counted(count, noun) for noun, count in tallies.items() if count] or ["None known"]
    parts += [f"{counts.stale:,} stale"] * bool(counts.stale)
    tone: Tone = "bad" if counts.errors else "warn" if counts.warnings or counts.stale else "none"
    return Panel(tone, parts[0], ", ".join(parts[1:]), details)


TOPICS = (
    Topic("Index", "kg status", _index),
    Topic("Drift", "kg drift", _drift),
    Topic("Coverage", "kg trace", _coverage),
    Topic("Risk", "kg risk", _risk),
    Topic("Verification", "kg evidence", _verification, follows_records=True),
    Topic("Problems", "kg problems", _problems, follows_records=True),
)
