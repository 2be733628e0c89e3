"""The tests, design items and documents that bear on some code."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from kg.answers.design.state import Design, design_of
from kg.model.graph import Node, file_id
from kg.model.testfiles import is_test_case
from kg.model.text import shorten
from kg.model.words import path_words
from kg.store.reader import GraphReader

_TEST_DEPTH, _MAX_FRONTIER = 3, 30
# What binds an edit comes first.
_KINDS = ("Constraint", "Requirement", "Component", "Acceptance", "Decision")
_SUMMARIES = ("statement", "intent", "decision", "meaning")


class DesignNote(Struct):
    id: str
    kind: str
    summary: str

    @staticmethod
    def of(node: Node) -> "DesignNote":
        summary = next(filter(None, map(node.get, _SUMMARIES)), node.name)
        if duties := node.get("responsibilities"):
            summary = f"{node.name}: {'; '.join(duties)}"
        return DesignNote(node.ref, node.label.lower(), shorten(" ".join(summary.split()), 240))

    def text(self) -> str:
        return f"Design: {self.kind} {self.id}: {self.summary}"


class Verification(Struct):
    criterion: str
    by: str | None  # a test or a check; absent where the criterion names none
    resolved: bool

    def text(self) -> str:
        return f"Verify {self.criterion}: {self.by or 'no test'}" + " (not found)" * bool(
            self.by and not self.resolved
        )


def tests_calling(reader: GraphReader, node: Node, edge: str = "CALLS") -> list[str]:
    """The nearest test cases, through a few calls. Those in a file named after its own come first."""
    found = {node.ref} if node.is_test and is_test_case(node.kind, node.name) else set()
    seen, frontier = {node.id}, [node.id]
    for _ in range(_TEST_DEPTH):
        if found or not frontier:
            break
        callers = {other.id: other for _, other in reader.neighbours(frontier, "in", [edge])}
        # Where tests are closures, as in Jest, the file itself makes the call.
        found = {
            each.ref
            for each in callers.values()
            if each.is_test and (each.label == "File" or is_test_case(each.kind, each.name))
        }
        frontier = sorted(callers.keys() - seen)[:_MAX_FRONTIER]
        seen.update(frontier)
    return _by_likeness(found, node.path or "")


def likely_tests(reader: GraphReader, node: Node | None, path: str) -> list[str]:
    """For code that no test is known to call: those that may, or else the test files that import it."""
    return (node and tests_calling(reader, node, "MAY_CALL")) or _test_files_importing(reader, path)


def _test_files_importing(reader: GraphReader, path: str) -> list[str]:
    importers = reader.neighbours([file_id(path)], "in", ["IMPORTS"])
    return _by_likeness({node.ref for _, node in importers if node.is_test}, path)


def design_items(reader: GraphReader, nodes: Sequence[Node], named: Iterable[str] = ()) -> list[Node]:
    """The `named` ones, then those that apply to each node in turn."""
    design = design_of(reader)
    if not design.items:
        return []
    found = dict.fromkeys(named)
    above = {*found, *design.sources(found, "ACCEPTED_BY")}
    found.update(dict.fromkeys(design.targets(above, "IMPLEMENTED_BY")))
    for start in (sorted(above), *(design.components_of([node.id]) for node in nodes)):
        found.update(dict.fromkeys(_applying(design, start)))
    items = [design.items[id] for id in found if id in design.items]
    return [item for item in items if item.get("status") not in ("superseded", "rejected")]


def verifications(items: Iterable[Node]) -> list[Verification]:
    found = []
    for item in items:
        if item.label == "Acceptance":
            broken = {each[0] for each in item.get("broken") or ()}
            entries = [
                Verification(item.ref, shorten(entry, 300), entry not in broken)
                for entry in item.get("verification") or ()
            ]
            found += entries or [Verification(item.ref, None, False)]
    return found


def sections_mentioning(reader: GraphReader, nodes: Sequence[Node]) -> list[str]:
    """Those that mention most, and the first nodes, first."""
    worth, scores = {node.id: 1 / at for at, node in enumerate(nodes, 1)}, Counter[str]()
    for edge, section in reader.neighbours(worth, "in", ["MENTIONS"]):
        if section.label == "Document":
            scores[section.ref] += round(100 * worth[edge.target])
    return sorted(scores, key=lambda ref: (-scores[ref], ref))


def _applying(design: Design, start: list[str]) -> list[str]:
    holders = [*start, *design.sources(start, "IMPLEMENTED_BY")]
    ids = {
        *holders,
        *design.targets(holders, "CONSTRAINED_BY", "ACCEPTED_BY"),
        *design.sources(holders, "AFFECTS"),
    }
    known = [id for id in ids if id in design.items and design.items[id].label in _KINDS]
    return sorted(known, key=lambda id: (_KINDS.index(design.items[id].label), id))


def _by_likeness(tests: set[str], path: str) -> list[str]:
    own = set(path_words(path).in_name)
    return sorted(tests, key=lambda ref: (own.isdisjoint(path_words(ref.partition("::")[0]).in_name), ref))
