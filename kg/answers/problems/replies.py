"""The replies of `kg problems`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from kg.answers.replies import Answer, Page
from kg.model.evidence import SEVERITIES, TextEdit
from kg.model.graph import Node
from kg.model.text import counted, gist


class ProblemItem(Struct):
    id: str  # the same after lines have moved
    source: str  # lsp, lint, sarif, test, drift or review
    producer: str
    severity: str  # error, warning or note
    rule: str
    message: str
    path: str | None
    line: int | None
    column: int | None
    current: bool  # what it was found in is unchanged
    state: str  # open, dismissed or suppressed
    note: str | None  # who hid it or proposes to, and why
    suppression: str | None
    fix: str | None  # its title
    url: str | None
    basis: str  # run, import, person or claim
    client: str | None  # who made a claim
    provenance: str
    revision: str  # where it was found
    time: str | None

    @staticmethod
    def of(node: Node) -> "ProblemItem":
        return ProblemItem(node.ref, *map(node.get, ProblemItem.__struct_fields__[1:]))

    def text(self, *, whole: bool = False) -> str:
        place = "".join(f"{each}:" for each in (self.path, self.line, self.line and self.column) if each)
        message = self.message if whole else gist(self.message)
        marks = [
            self.id,
            f"{self.source} {self.producer}",
            *[f"claimed by {self.client}"] * bool(self.client),
        ]
        marks += ["fix"] * bool(self.fix) + [self.state] * (self.state != "open")
        heading = f"{place} {'stale ' * (not self.current)}{self.severity} {self.rule}".strip()
        return f"{heading}: {message} [{', '.join(marks)}]" + f"\n  {self.note}" * bool(self.note)


class ProblemCounts(Struct):
    """The first three are open and current."""

    errors: int
    warnings: int
    notes: int
    stale: int  # open, and found in code that has changed since
    dismissed: int
    suppressed: int
    proposed: int  # open, and a client proposes to hide them

    @staticmethod
    def of(nodes: Sequence[Node]) -> "ProblemCounts":
        counts = Counter(map(standing_of, nodes))
        proposed = sum(node.get("state") == "open" and bool(node.get("suppression")) for node in nodes)
        errors, warnings, notes = (counts[each] for each in SEVERITIES)
        hidden = counts["dismissed"], counts["suppressed"]
        return ProblemCounts(errors, warnings, notes, counts["stale"], *hidden, proposed)

    def text(self) -> str:
        current = {"error": self.errors, "warning": self.warnings, "note": self.notes}
        others = {"stale": self.stale, "dismissed": self.dismissed, "suppressed": self.suppressed}
        others["that a client proposes to hide"] = self.proposed
        parts = [counted(count, noun) for noun, count in current.items() if count] or ["No current problem"]
        return ", ".join([*parts, *(f"{count:,} {word}" for word, count in others.items() if count)]) + "."


class ProducerCount(Struct):
    source: str
    producer: str
    open: int


class Problems(Answer):
    problems: Page[ProblemItem]
    counts: ProblemCounts  # of all that match, whatever their state
    producers: list[ProducerCount]  # those with the most
    notes: list[str]

    def lines(self) -> Iterator[str]:
        yield from self.problems.lines(ProblemItem.text, "Problems")
        yield self.counts.text()
        if len(self.producers) > 1:
            yield "Open, by producer: " + ", ".join(
                f"{each.producer} {each.open:,}" for each in self.producers
            )
        yield from self.notes


class ProblemDetails(Answer):
    problem: ProblemItem
    symbol: str | None
    code: str | None  # its line, as it is now

    def lines(self) -> Iterator[str]:
        each = self.problem
        yield each.text(whole=True)
        if self.symbol:
            yield f"In {self.symbol}"
        if self.code:
            yield f"{each.line}| {self.code}"
        when = f", {each.time}" if each.time else ""
        yield f"From {each.provenance} ({each.basis}), at {each.revision}{when}"
        if each.url:
            yield f"Rule: {each.url}"
        if each.fix:
            yield f"Fix: {each.fix}. `kg problems stage {each.id}` proposes it."


class ProblemFix(Answer):
    id: str
    title: str
    safe: bool  # its tool holds that it keeps the meaning
    path: str
    sha256: str  # of the file that the edits fit
    edits: list[TextEdit]

    def lines(self) -> Iterator[str]:
        yield self.title + " (it may change the meaning)" * (not self.safe)
        yield f"In {self.path}, with sha256 {self.sha256}:"
        for each in self.edits:
            yield f"  {each.line}:{each.column}-{each.end_line}:{each.end_column} becomes {each.text!r}"


class SuppressionItem(Struct):
    id: str
    status: str  # proposed, active or lifted
    problem: str | None
    rule: str | None
    producer: str | None
    pattern: str | None
    reason: str
    by: str
    history: list[str]
    problems: int  # how many it bears on now

    def text(self) -> str:
        what = self.problem or f"rule {self.rule}"
        what += f" of {self.producer}" * bool(self.producer) + f" in {self.pattern}" * bool(self.pattern)
        heading = f"{self.id} {self.status}: {what} ({counted(self.problems, 'problem')})"
        return "\n  ".join([heading, *self.history[-3:]])


class Suppressions(Answer):
    suppressions: Page[SuppressionItem]

    def lines(self) -> Iterator[str]:
        yield from self.suppressions.lines(
            SuppressionItem.text, "Suppressions", empty="Nothing is dismissed or suppressed."
        )
        if any(each.status == "proposed" for each in self.suppressions.items):
            yield "A proposal hides nothing until a person runs `kg problems accept` with its id."


def standing_of(node: Node) -> str:
    """Its severity if it is open and current. Otherwise stale, dismissed or suppressed."""
    standing: str = node.get("state")
    return standing if standing != "open" else node.get("severity") if node.get("current") else "stale"
