"""What a change set does to the rest of the code, before or after it is applied."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.change.breakage import Use, uses_left_behind
from kg.answers.change.commands import TestRun
from kg.answers.change.comparison import Comparison
from kg.answers.change.impact import QUICK_SELECTION
from kg.answers.change.risk import review
from kg.answers.design.findings import Finding, Issue
from kg.answers.replies import Page, Window
from kg.model.plans import Reason
from kg.model.revision import Revision
from kg.model.text import counted

_SHOWN_TESTS = 500  # characters


class Breakage(Struct):
    user: str
    path: str
    line: int | None
    target: str
    cause: str

    @staticmethod
    def of(use: Use) -> "Breakage":
        return Breakage(use.user.ref, use.user.path or "", use.line, use.target.ref, use.cause)

    def text(self) -> str:
        inside = self.user.partition("::")[2]
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}{f' in {inside}' if inside else ''}: {self.cause}"


class Effects(Struct):
    before: Revision
    after: Revision
    broken: Page[Breakage]
    to_check: Page[Breakage]
    drift: Page[Finding]  # that the change brings
    risk: str
    reasons: Page[Reason]
    run: TestRun

    def lines(self) -> Iterator[str]:
        yield from self.broken.lines(Breakage.text, "Broken uses")
        yield from self.to_check.lines(Breakage.text, "Uses to check")
        yield from self.drift.lines(Finding.text, "New drift")
        if not (self.broken.total or self.to_check.total):
            yield "The graph shows no broken use."
        yield f"Risk: {self.risk}"
        if self.risk != "low":
            yield from self.reasons.lines(Reason.text)
        if sum(map(len, tests := list(self.run.lines()))) > _SHOWN_TESTS and not self.run.whole_suite:
            # It would be repeated after each edit of a long task.
            files = counted(self.run.test_files, "file")
            tests = [f"Tests to run, in {files}: select_tests, or `kg tests`, gives the commands."]
        if any(reason.code != "cosmetic" for reason in self.reasons.items):
            yield from tests


def effects(change: Comparison, new_drift: list[Issue], window: Window) -> Effects:
    uses = uses_left_behind(change)
    reviewed = review(change, new_drift, window, QUICK_SELECTION)
    window = window.shared_by(5)
    return Effects(
        change.before.revision,
        change.after.revision,
        window.page([use for use in uses if use.certain], Breakage.of),
        window.page([use for use in uses if not use.certain], Breakage.of),
        reviewed.drift,
        reviewed.level,
        reviewed.reasons,
        reviewed.run,
    )
