"""Finds, filters and orders problems."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kg.answers.derived import file_at, per_revision, text_of
from kg.answers.problems.replies import (
    ProblemCounts,
    ProblemDetails,
    ProblemItem,
    Problems,
    ProducerCount,
    SuppressionItem,
    Suppressions,
    standing_of,
)
from kg.answers.replies import Window
from kg.model.errors import NotFound
from kg.model.evidence import SEVERITIES
from kg.model.graph import Node
from kg.model.problems import Suppression, problem_id
from kg.model.text import shorten
from kg.store.reader import GraphReader

_MAX_PRODUCERS = 30
NOTHING_PUBLISHED = "`kg verify --full`, `kg problems refresh` and `kg problems import` look for more."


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
    """In any state, the most pressing first."""
    return in_order(reader.nodes_labelled(["Problem"]))


def in_order(nodes: Iterable[Node]) -> list[Node]:
    return sorted(nodes, key=_order)


def published(reader: GraphReader) -> list[Node]:
    """All but drift, which is worked out."""
    return [node for node in problems_of(reader) if node.get("source") != "drift"]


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
    notes = [*notes, *[NOTHING_PUBLISHED] * (not notes and not published(reader))]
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


def _is_in(node: Node, state: str) -> bool:
    standing = standing_of(node)
    return state in ("all", standing, node.get("state")) or (state == "current" and standing in SEVERITIES)


def _rank(severity: str) -> int:
    return SEVERITIES.index(severity)


def _order(node: Node) -> tuple[object, ...]:
    urgency = node.get("state") != "open", not node.get("current"), _rank(node.get("severity"))
    return *urgency, node.path or "", node.line or 0, node.get("column") or 0, node.id
