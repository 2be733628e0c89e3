"""One search over names, documents, facts, problems, text, commits and branches.

Each is a group of its own in `Everything`. To add one, give it a field, a line in `groups` and a kind.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from kg.answers.facts import FactView, expand, facts_matching
from kg.answers.naming import matches, suggestions
from kg.answers.problems.listing import is_named, problems_matching
from kg.answers.problems.replies import ProblemItem
from kg.answers.replies import Item, Page, Window, in_reading_order
from kg.answers.search.code import NO_SOURCE, Hit, files_to_search, hits_page, lacks_source, scan_for
from kg.answers.search.documents import Passage, sections_for
from kg.answers.search.names import Found, fragments_of, named, of_kind
from kg.answers.search.scan import Place
from kg.model.graph import Node
from kg.model.revision import Commit
from kg.model.vocabulary import DESIGN_LABELS, PROSE_LABELS
from kg.store.matching.patterns import TextPattern
from kg.store.reader import GraphReader

# The kinds that choose a group. Any other is a kind of name.
_KINDS = {"document": "documents", "section": "documents", "adr": "documents", "fact": "facts"} | {
    "problem": "problems",
    "text": "occurrences",
    "commit": "commits",
    "branch": "branches",
}
_RECENT_COMMITS, _ALL_COMMITS = 2000, 200_000
_NAMED = ("Symbol", "File", "Route", "Package", *DESIGN_LABELS)
_SECONDS = 10
_WORD_BYTES = frozenset(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) == "_")


class Branch(Struct):
    name: str
    commit: str | None

    def text(self) -> str:
        return f"{self.name} at {self.commit[:10]}" if self.commit else self.name


class History(NamedTuple):
    """Read only if it is searched."""

    commits: Callable[[int], list[Commit]]  # so many of the newest
    branches: Callable[[], dict[str, str | None]]  # each with its commit


class Everything(Found):
    """`results` holds the symbols, files and design items."""

    documents: Page[Passage]
    facts: Page[FactView]
    problems: Page[ProblemItem]
    occurrences: Page[Hit]  # lines of any text file
    commits: Page[Commit]
    branches: Page[Branch]
    exact: list[str]  # the groups that start with an exact match
    notes: list[str]

    def groups(self) -> dict[str, Iterator[str]]:
        return {
            "results": self.name_lines(),
            "documents": self.documents.lines(Passage.text, "Documents"),
            "facts": self.facts.lines(lambda fact: fact.text().partition("\n")[0], "Facts"),
            "problems": self.problems.lines(ProblemItem.text, "Problems"),
            "branches": self.branches.lines(Branch.text, "Branches"),
            "commits": self.commits.lines(_commit_text, "Commits"),
            "occurrences": self.occurrences.lines(Hit.text, "Text"),
        }

    def lines(self) -> Iterator[str]:
        groups = self.groups()
        lines = [
            line for name in sorted(groups, key=lambda name: name not in self.exact) for line in groups[name]
        ]
        yield from lines or self.nothing_lines()
        yield from self.notes


def search_everywhere(
    reader: GraphReader, history: History, text: str, kind: str | None, scope: set[str] | None, window: Window
) -> Everything:
    text, words = text.strip(), [each.lower() for each in fragments_of(text)]
    kind = kind and kind.strip().lower()
    only = _KINDS.get(kind, "results") if kind else None
    notes: list[str] = []

    def wanted(*groups: str) -> bool:
        return only is None or only in groups

    nodes = named(reader, text, scope) if wanted("results", "documents") else []
    names = [node for node in nodes if node.label not in PROSE_LABELS]
    if wanted("results"):
        names += _by_other_names(reader, text, scope, {node.id for node in names}, notes)
    names = of_kind(names, kind or None, text) if wanted("results") else []
    # Not one that only lies under a heading with the words.
    headed = [
        node
        for node in nodes
        if node.label == "Document" and (node.ref == text or any(word in node.name.lower() for word in words))
    ]
    sections = sections_for(reader, text, headed, scope) if wanted("documents") else []
    sections = [node for node in sections if kind != "adr" or node.kind == kind]
    facts = facts_matching(reader, text, None) if wanted("facts") else []
    problems = problems_matching(reader, text, scope) if wanted("problems") else []
    places = _occurrences(reader, text, scope, window, notes) if wanted("occurrences") else []
    # A scope is a set of files, so no commit or branch is in one.
    most = _ALL_COMMITS if only else _RECENT_COMMITS
    log = history.commits(most) if wanted("commits") and scope is None else []
    if len(log) == most:
        notes.append(
            f"Only the last {most:,} commits were searched." + " Kind `commit` searches all." * (not only)
        )
    commits = _commits(log, text.lower(), words)
    branches = (
        _branches(history.branches(), text.lower(), words) if wanted("branches") and scope is None else []
    )
    leaders = {
        "results": names and (names[0].name.lower() == text.lower() or names[0] in matches(reader, text)),
        "documents": sections and text.lower() in (sections[0].name.lower(), sections[0].ref.lower()),
        "facts": facts and text.lower() in map(str.lower, (facts[0].name, *facts[0].get("aliases"))),
        "problems": problems and is_named(problems[0], text),
        "branches": branches and _is_branch(branches[0], text.lower()),
        "commits": commits and _is_commit(commits[0], text.lower()),
        "occurrences": places and _is_exact(places[0], text.encode()),
    }
    found = sum(map(bool, (names, sections, facts, problems, places, commits, branches)))
    window = window.shared_by(found or 1)
    return Everything(
        reader.revision,
        window.page(names, Item.of),
        suggestions(reader, text) if wanted("results") and not names and scope is None else [],
        window.page(sections, Passage.of),
        window.page(facts, FactView.of),
        window.page(problems, ProblemItem.of),
        hits_page(reader, places, window),
        window.cut(commits),
        window.cut(branches),
        [group for group, is_exact in leaders.items() if is_exact],
        notes,
    )


def _by_other_names(
    reader: GraphReader, text: str, scope: set[str] | None, known: set[str], notes: list[str]
) -> list[Node]:
    """What the confirmed facts in the text are about, and what has exactly one of their other names."""
    expansion = expand(reader, text)
    nodes = {node.id: node for node in (*expansion.about, *reader.nodes_named(expansion.terms))}
    found = [
        node
        for id, node in nodes.items()
        if id not in known and node.label in _NAMED and (scope is None or node.path in scope)
    ]
    if found:
        notes.append("Widened by the confirmed facts " + ", ".join(fact.ref for fact in expansion.facts[:10]))
    return sorted(found, key=lambda node: (node not in expansion.about, in_reading_order(node)))


def _occurrences(
    reader: GraphReader, text: str, scope: set[str] | None, window: Window, notes: list[str]
) -> list[Place]:
    """The text in any letter case. As a whole word and as it was typed comes first."""
    files, typed = files_to_search(reader, (), scope), text.encode()
    if lacks_source(reader):
        notes.append(NO_SOURCE)
        return []
    scan = scan_for(reader, TextPattern(text, False, True, False), files, _SECONDS, window)
    notes += scan.notes
    return sorted(scan.places, key=lambda place: not _is_exact(place, typed))


def _is_exact(place: Place, typed: bytes) -> bool:
    _, text, start, end = place
    beside = text[max(start - 1, 0) : start] + text[end : end + 1]
    return text[start:end] == typed and _WORD_BYTES.isdisjoint(beside)


def _commits(log: list[Commit], text: str, words: list[str]) -> list[Commit]:
    def has_words(commit: Commit) -> bool:
        said = f"{commit.subject} {commit.author}".lower()
        return all(word in said for word in words)

    found = [commit for commit in log if _is_commit(commit, text) or has_words(commit)]
    return sorted(found, key=lambda each: (not _is_commit(each, text), text not in each.subject.lower()))


def _is_commit(commit: Commit, text: str) -> bool:
    return (len(text) >= 6 and commit.id.startswith(text)) or commit.subject.lower() == text


def _branches(branches: dict[str, str | None], text: str, words: list[str]) -> list[Branch]:
    found = [Branch(*each) for each in branches.items() if all(word in each[0].lower() for word in words)]
    return sorted(found, key=lambda each: (not _is_branch(each, text), len(each.name), each.name))


def _is_branch(branch: Branch, text: str) -> bool:
    return f"/{branch.name.lower()}".endswith("/" + text)


def _commit_text(commit: Commit) -> str:
    return f"{commit.id[:10]} {commit.time[:10]} {commit.author}: {commit.subject}"
