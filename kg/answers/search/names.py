"""Finds symbols, files and design items by name."""

import re
from collections.abc import Iterator

from kg.answers.naming import matches, suggestions
from kg.answers.problems.listing import problems_matching, problems_named
from kg.answers.replies import Answer, Item, Page, Window
from kg.model.errors import BadInput, NotFound
from kg.model.graph import Node
from kg.model.vocabulary import PROSE_LABELS
from kg.store.reader import GraphReader

_MAX_FRAGMENTS = 12


class Found(Answer):
    results: Page[Item]
    suggestions: list[str]  # where nothing matches

    def lines(self) -> Iterator[str]:
        yield from self.name_lines() if self.results.total else self.nothing_lines()

    def name_lines(self) -> Iterator[str]:
        return self.results.lines(lambda item: f"{item.text()}  {item.signature or ''}".rstrip(), "Matches")

    def nothing_lines(self) -> Iterator[str]:
        yield "Nothing matches." + (" Similar names:" if self.suggestions else "")
        yield from (f"  {each}" for each in self.suggestions)


def search(reader: GraphReader, text: str, kind: str | None, scope: set[str] | None, window: Window) -> Found:
    nodes = [node for node in named(reader, text, scope) if node.label not in PROSE_LABELS]
    nodes += _problems(reader, text, kind, scope)
    page = window.page(of_kind(nodes, kind, text), Item.of)
    return Found(
        reader.revision, page, [] if nodes or scope is not None else suggestions(reader, text.strip())
    )


def _problems(reader: GraphReader, text: str, kind: str | None, scope: set[str] | None) -> list[Node]:
    """By their id or rule and, where they are the kind asked for, by their words."""
    if (kind or "").lower() == "problem":
        return problems_matching(reader, text, scope)
    return [node for node in problems_named(reader, text.strip()) if scope is None or node.path in scope]


def named(reader: GraphReader, text: str, scope: set[str] | None) -> list[Node]:
    """Exact names first, then names that start with the text, then those that have all its words."""
    text, fragments = text.strip(), fragments_of(text)
    exact = matches(reader, text)
    nodes = {
        node.id: node
        for node in (*reader.nodes_containing(fragments), *exact)
        if node.label not in ("Repository", "Evidence") and (scope is None or node.path in scope)
    }
    exact_ids, folded = {node.id for node in exact}, text.lower()

    def rank(node: Node) -> tuple[object, ...]:
        name = node.name.lower()
        closeness = (
            node.id in exact_ids,
            name == folded,
            name.startswith(folded),
            fragments[-1].lower() in name,
        )
        return [not each for each in closeness], node.is_test, len(node.qualified_name or name), node.id

    return sorted(nodes.values(), key=rank)


def fragments_of(text: str) -> list[str]:
    fragments = re.split(r"\s+|::", text.strip())
    if not text.strip() or len(fragments) > _MAX_FRAGMENTS:
        raise BadInput(
            f"Search for 1 to {_MAX_FRAGMENTS} words. For a whole task, ask for its context;"
            " for a longer text, search the code."
        )
    return fragments if any(fragments) else [text.strip()]  # an empty one is in every name


def of_kind(nodes: list[Node], kind: str | None, text: str) -> list[Node]:
    wanted = [node for node in nodes if kind is None or kind.lower() in (node.kind, node.label.lower())]
    if nodes and not wanted:
        kinds = sorted({node.kind or node.label.lower() for node in nodes})
        raise NotFound(f"No {kind} matches {text.strip()!r}. The matches are of these kinds:", kinds)
    return wanted
