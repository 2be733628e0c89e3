"""The project's vocabulary, and how its confirmed part widens a query."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.derived import per_revision
from kg.answers.design.scopes import scope_ids
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Node, ref_of
from kg.model.words import count_words
from kg.store.reader import GraphReader

_STATUSES = ("confirmed", "candidate", "retired")


class FactView(Struct):
    id: str
    status: str  # candidate, confirmed or retired
    term: str
    aliases: list[str]
    meaning: str | None
    about: list[str]
    scopes: list[str]
    source: str | None
    history: list[str]  # the first and the latest changes

    @staticmethod
    def of(node: Node) -> "FactView":
        get, history = node.get, node.get("history")
        about = [ref_of(id) for id in get("about")]
        said = (node.name, get("aliases"), get("meaning"), about, get("scopes"), get("source"))
        return FactView(node.ref, get("status"), *said, history[:1] + history[1:][-9:])

    def text(self) -> str:
        head = f"{self.id} ({self.status}) {' = '.join([self.term, *self.aliases])}"
        details = {"about": ", ".join(self.about), "in": ", ".join(self.scopes), "source": self.source}
        rest = [self.meaning, *(f"{name} {value}" for name, value in details.items() if value), *self.history]
        return "\n  ".join([head, *filter(None, rest)])


class Facts(Answer):
    confirmed: int
    candidates: int
    retired: int
    facts: Page[FactView]

    def lines(self) -> Iterator[str]:
        yield f"{self.confirmed:,} confirmed, {self.candidates:,} candidate, {self.retired:,} retired"
        yield from self.facts.lines(FactView.text)


class FactMatches(Answer):
    expansion: list[str]  # what the confirmed ones add to the query
    facts: Page[FactView]

    def lines(self) -> Iterator[str]:
        if self.expansion:
            yield "Expands to: " + ", ".join(self.expansion)
        yield from self.facts.lines(FactView.text, "Facts", empty="No fact matches.")


class FactChanged(Answer):
    fact: FactView

    def lines(self) -> Iterator[str]:
        yield self.fact.text()
        if self.fact.status == "candidate":
            yield f"It expands no query until a person runs `kg facts confirm {self.fact.id}`."


class Expansion(NamedTuple):
    terms: list[str]  # other names for what the query names
    about: list[Node]  # the symbols, files and design items that those facts are about
    facts: list[Node]


def expand(reader: GraphReader, query: str, scope: str | None = None) -> Expansion:
    """By the confirmed facts whose term or alias is in the query. What they add expands no further."""
    confirmed = [fact for fact in facts_in(reader, scope) if fact.get("status") == "confirmed"]
    if not confirmed:
        return Expansion([], [], [])
    words = _words(query)
    facts = [fact for fact in confirmed if _is_named(fact, words)]
    terms = dict.fromkeys(name for fact in facts for name in _names(fact) if _words(name) not in words)
    linked = reader.neighbours([fact.id for fact in facts], "out", ["MENTIONS"])
    about = {node.id: node for _, node in linked}
    return Expansion(list(terms), [about[id] for id in sorted(about)], facts)


def facts_in(reader: GraphReader, scope: str | None) -> list[Node]:
    """A fact with no scope is in all."""
    facts = _facts(reader)
    if not facts or not (wanted := set(scope_ids(reader, scope))):
        return facts
    return [
        fact
        for fact in facts
        if not fact.get("scopes") or wanted.intersection(scope_ids(reader, ",".join(fact.get("scopes"))))
    ]


def facts_matching(reader: GraphReader, query: str, scope: str | None) -> list[Node]:
    """Those that the query names, then those that have all its words. None is retired."""
    words = _words(query)
    live = [fact for fact in facts_in(reader, scope) if fact.get("status") != "retired"]

    def has_words(fact: Node) -> bool:
        own = _words(" ".join([fact.ref, *_names(fact), fact.get("meaning") or ""])).split()
        return bool(words.strip()) and set(words.split()) <= set(own)

    named = [fact for fact in live if _is_named(fact, words)]
    return named + [fact for fact in live if not _is_named(fact, words) and has_words(fact)]


def fact_status(reader: GraphReader, status: str | None, scope: str | None, window: Window) -> Facts:
    facts = facts_in(reader, scope)
    counts = Counter(fact.get("status") for fact in facts)
    shown = [fact for fact in facts if status in (None, fact.get("status"))]
    confirmed, candidates, retired = (counts[each] for each in _STATUSES)
    return Facts(reader.revision, confirmed, candidates, retired, window.page(shown, FactView.of))


def fact_query(reader: GraphReader, query: str, scope: str | None, window: Window) -> FactMatches:
    page = window.page(facts_matching(reader, query, scope), FactView.of)
    return FactMatches(reader.revision, expand(reader, query, scope).terms[:20], page)


@per_revision
def _facts(reader: GraphReader) -> list[Node]:
    return sorted(
        reader.nodes_labelled(["Fact"]),
        key=lambda fact: (_STATUSES.index(fact.get("status")), fact.name.lower(), fact.id),
    )


def _names(fact: Node) -> list[str]:
    return [fact.name, *fact.get("aliases")]


def _is_named(fact: Node, words: str) -> bool:
    return any((own := _words(name)).strip() and own in words for name in _names(fact))


def _words(text: str) -> str:
    """In order and with a space around each, so that a phrase is found only as whole words."""
    runs = re.findall(r"[^\W_]+", text)
    return f" {' '.join(word for run in runs for word in count_words(run.encode()) or [run.lower()])} "
