"""What a change set does to the rest of the code, before or after it is applied."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from kg.answers.change.commands import TestRun
from kg.answers.change.comparison import Comparison
from kg.answers.change.risk import Reason, review
from kg.answers.change.targets import USES, targets_changed
from kg.answers.design.findings import Finding, Issue
from kg.answers.replies import Page, Window, in_reading_order
from kg.model.graph import Node, file_id
from kg.model.revision import Revision


class Breakage(Struct):
    user: str
    path: str
    line: int | None
    target: str
    cause: str
    certain: bool  # if not, it is a call to check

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
        clean = ["no known use breaks"] * (not self.broken.total and not self.to_check.total)
        yield "; ".join([f"Risk: {self.risk}", *clean]) + "."
        if self.risk != "low":
            yield from self.reasons.lines(Reason.text)
        if self.risk != "none":
            yield from self.run.lines()


class _Use(NamedTuple):
    user: Node
    line: int | None
    target: Node
    cause: str
    certain: bool

    def shown(self) -> Breakage:
        return Breakage(
            self.user.ref, self.user.path or "", self.line, self.target.ref, self.cause, self.certain
        )


def effects(change: Comparison, new_drift: list[Issue], window: Window) -> Effects:
    uses = sorted(
        [*_of_what_is_gone(change), *_of_new_signatures(change)],
        key=lambda use: (in_reading_order(use.user), use.line or 0, use.cause),
    )
    reviewed, window = review(change, new_drift, window), window.shared_by(5)
    return Effects(
        change.before.revision,
        change.after.revision,
        window.page([use for use in uses if use.certain], _Use.shown),
        window.page([use for use in uses if not use.certain], _Use.shown),
        reviewed.drift,
        reviewed.level,
        reviewed.reasons,
        reviewed.run,
    )


def _of_what_is_gone(change: Comparison) -> Iterator[_Use]:
    """A user that lost its edge, and still has the name."""
    orphans, after = targets_changed(change).orphans, change.after
    lost = {(old.source, old.target) for old, new in change.edges if old and not new}
    fates = {pair.old.id: pair for pair in change.nodes if pair.old}
    orphans = [each for each in orphans if (each.node.id, each.gone.id) in lost]
    files = after.nodes({file_id(each.node.path or "") for each in orphans})
    texts = {file.path: (after.source(file) or "").split("\n") for file in files.values()}
    sites = {(site.source, site.name): site for site in after.sites_from({each.node.id for each in orphans})}
    # As when an override goes, and the call reaches the base class.
    rebound = {
        (edge.source, target.name)
        for edge, target in after.neighbours({each.node.id for each in orphans}, "out", (*USES, "IMPORTS"))
        if edge.precision != "heuristic" and target.label != "Package"
    }
    starts = {id: pair.old.line for id, pair in fates.items() if pair.old}
    for user, edge, gone in orphans:
        new = fates[gone.id].new
        fate = (
            "removed"
            if new is None
            else f"renamed to {new.name}"
            if new.path == gone.path
            else f"moved to {new.path}"
        )
        site = sites.get((user.id, gone.name))
        line = site.lines[0] if site else _line_naming(texts.get(user.path, []), user, gone, edge.lines)
        if site or line or user.id not in starts:
            is_open = (user.id, gone.name) in rebound or edge.label == "OVERRIDES"
            certain = (
                not is_open
                and edge.precision != "heuristic"
                and (site is not None or user.id not in starts or edge.label == "IMPORTS")
            )
            yield _Use(user, line, gone, f"{gone.qualified_name or gone.path} was {fate}", certain)


def _line_naming(lines: list[str], user: Node, gone: Node, earlier: Sequence[int]) -> int | None:
    """Where the user still has the name: the nearest to where it had it."""
    name = gone.name if gone.label != "File" else gone.name.partition(".")[0]
    word, first = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])"), user.start_line or user.line or 1
    found = [n for n, line in enumerate(lines[first - 1 : user.end_line], first) if word.search(line)]
    return min(found, key=lambda n: abs(n - min(earlier, default=first)), default=None)


def _of_new_signatures(change: Comparison) -> Iterator[_Use]:
    changed = {pair.new.id: pair.new for pair in change.nodes if pair.new and "signature" in pair.changed}
    edited = {pair.node.id for pair in change.nodes}
    for edge, user in change.after.neighbours(changed, "in", ("CALLS", "OVERRIDES")):
        if user.id not in edited:
            target = changed[edge.target]
            cause = f"{target.qualified_name} has a new signature"
            yield _Use(user, min(edge.lines, default=user.line), target, cause, False)
