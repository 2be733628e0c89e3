"""The list of problems, and the replies of the commands that change it."""

from bisect import insort
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from kg.answers.derived import file_at, per_revision, text_of
from kg.answers.replies import Answer, Page, Window
from kg.model.errors import NotFound
from kg.model.evidence import SEVERITIES, TextEdit
from kg.model.graph import Node
from kg.model.problems import Suppression, problem_id
from kg.model.text import counted, gist, shorten
from kg.store.reader import GraphReader

_MAX_PRODUCERS = 30
NOTHING_PUBLISHED = "`kg verify --full`, `kg problems refresh` and `kg problems import` look for more."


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
        counts = Counter(map(_standing, nodes))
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
        yield from [f"In {self.symbol}"] * bool(self.symbol) + [f"{each.line}| {self.code}"] * bool(self.code)
        yield f"From {each.provenance} ({each.basis}), at {each.revision}" + f", {each.time}" * bool(
            each.time
        )
        yield from [f"Rule: {each.url}"] * bool(each.url)
        yield from [f"Fix: {each.fix}. `kg problems stage {each.id}` proposes it."] * bool(each.fix)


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


class Filter(NamedTuple):
    paths: Collection[str] | None = None
    source: str | None = None
    producer: str | None = None
    rule: str | None = None
    severity: str | None = None  # and worse

    def admits(self, node: Node) -> bool:
        named = (("source", self.source), ("producer", self.producer), ("rule", self.rule))
        return (
            (self.paths is None or node.path in self.paths)
            and all(
                not value or value.strip().casefold() == node.get(name).casefold() for name, value in named
            )
            and (not self.severity or _rank(node.get("severity")) <= _rank(self.severity))
        )


@per_revision
def problems_of(reader: GraphReader) -> list[Node]:
    """Those that were published, in any state, the most pressing first."""
    return in_order(reader.nodes_labelled(["Problem"]))


def in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=_order)


def with_drift(reader: GraphReader, drift: Iterable[Node]) -> list[Node]:
    """Drift as it is now, in place of what was last recorded of it."""
    nodes = [node for node in problems_of(reader) if node.get("source") != "drift"]
    for node in drift:
        insort(nodes, node, key=_order)
    return nodes


def problems(
    reader: GraphReader,
    nodes: Sequence[Node],
    wanted: Filter,
    state: str,
    window: Window,
    notes: Sequence[str] = (),
) -> Problems:
    matching = list(filter(wanted.admits, nodes))
    shown = [node for node in matching if _is_in(node, state)]
    counts = ProblemCounts.of(matching)
    by_producer = Counter(
        (node.get("source"), node.get("producer")) for node in matching if _is_in(node, "open")
    )
    producers = [ProducerCount(*key, count) for key, count in by_producer.most_common(_MAX_PRODUCERS)]
    notes = [*notes, *[NOTHING_PUBLISHED] * (not notes and not problems_of(reader))]
    if counts.stale:
        notes.append("A stale problem was found in code that has changed since. Run its producer again.")
    return Problems(reader.revision, window.page(shown, ProblemItem.of), counts, producers, notes)


def problems_matching(reader: GraphReader, text: str, scope: Collection[str] | None) -> list[Node]:
    """By id or rule, and then the open ones with every word in their rule, message or producer."""
    folded = text.strip().casefold()

    def has_words(node: Node) -> bool:
        said = f"{node.get('rule')} {node.get('message')} {node.get('producer')}".casefold()
        return all(word in said for word in folded.split())

    found = [
        node
        for node in problems_of(reader)
        if node.ref.casefold() == folded or (node.get("state") == "open" and has_words(node))
    ]
    found = [node for node in found if scope is None or node.path in scope]
    return sorted(found, key=lambda node: not is_named(node, text))


def problems_named(reader: GraphReader, text: str) -> list[Node]:
    """The one with this id, or the open ones of this rule."""
    of_rule = [
        node for node in reader.nodes_named([text]) if node.label == "Problem" and node.get("state") == "open"
    ]
    return in_order(of_rule or reader.nodes([problem_id(text)]).values())


def is_named(node: Node, text: str) -> bool:
    return text.strip().casefold() in (node.ref.casefold(), node.get("rule").casefold())


def find_problem(nodes: Iterable[Node], id: str) -> Node:
    wanted = "P-" + id.strip().lower().removeprefix("problem:").removeprefix("p-")
    if found := next((node for node in nodes if node.ref == wanted), None):
        return found
    raise NotFound(f"There is no problem {id[:80]!r} at this revision. `kg problems` lists them.")


def problem_details(reader: GraphReader, node: Node) -> ProblemDetails:
    lines = text_of(reader, file_at(reader, node.path)).split("\n") if node.line else []
    code = "".join(lines[(node.line or 1) - 1 : node.line]).strip()
    around = [
        each.ref for _, each in reader.neighbours([node.id], "out", ["FOUND_IN"]) if each.label == "Symbol"
    ]
    return ProblemDetails(
        reader.revision, ProblemItem.of(node), next(iter(around), None), shorten(code, 300) or None
    )


def suppressions(
    reader: GraphReader, nodes: Iterable[Node], ids: Collection[str] | None, window: Window
) -> Suppressions:
    counts = Counter(node.get("suppression") for node in nodes)
    found = [
        Suppression.of(node)
        for node in reader.nodes_labelled(["Suppression"])
        if ids is None or node.ref in ids
    ]
    found.sort(key=lambda each: (("proposed", "active", "lifted").index(each.status), each.id))

    def item(each: Suppression) -> SuppressionItem:
        fields = {name: getattr(each, name) for name in each.__struct_fields__}
        return SuppressionItem(**fields, problems=counts[each.id])

    return Suppressions(reader.revision, window.page(found, item))


def _standing(node: Node) -> str:
    standing: str = node.get("state")
    return standing if standing != "open" else node.get("severity") if node.get("current") else "stale"


def _is_in(node: Node, state: str) -> bool:
    standing = _standing(node)
    return state in ("all", standing, node.get("state")) or (state == "current" and standing in SEVERITIES)


def _rank(severity: str) -> int:
    return SEVERITIES.index(severity)


def _order(node: Node) -> tuple[object, ...]:
    urgency = node.get("state") != "open", not node.get("current"), _rank(node.get("severity"))
    return *urgency, node.path or "", node.line or 0, node.get("column") or 0, node.id
