"""One question while it is being answered: what it may read, what it has asked, and what it has found."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence, Sized
from typing import NamedTuple, TypeVar

from kg.answers.ask.claims import Citation, Claim, Lookup, Support
from kg.answers.ask.routing import Route
from kg.answers.change.comparison import Comparison
from kg.answers.derived import files_of, sources_of, text_of
from kg.answers.design.rules import RunCypher
from kg.answers.replies import Item, Window, in_reading_order
from kg.model.graph import Edge, Node, path_of
from kg.model.revision import Commit
from kg.model.text import shorten
from kg.store.reader import Direction, GraphReader
from kg.store.screening.hashes import shown_hash

T = TypeVar("T")
Results = TypeVar("Results", bound=Sized)

MAX_COMMITS = 1000
_MAX_STATEMENT, _MAX_CITATIONS = 900, 3
_SAMPLE = re.compile(
    r"^(docs?|bench|benchmarks?|scripts)/|(^|/)_?(examples?|samples?|demos?|bench(es|marks)|vendor|third_party)/"
)


def is_sample(path: str | None) -> bool:
    """Whether it is an example, a tool or a copy of others' code, and so no part of the project itself."""
    return _SAMPLE.search(path or "") is not None


def core_first(node: Node | Item) -> tuple[bool, bool]:
    return node.is_test, is_sample(node.path)


class Surroundings(NamedTuple):
    """What a revision's graph does not hold."""

    commits: Callable[[int, str | None], list[tuple[Commit, list[str]]]]  # so many, of one file or of all
    symbol_changes: Callable[[Node], Iterable[tuple[Commit, str]]]
    run_cypher: RunCypher
    change: Comparison | None


class Inquiry:
    def __init__(self, reader: GraphReader, route: Route, around: Surroundings, window: Window) -> None:
        self.reader, self.route, self.around, self.window = reader, route, around, window
        self.claims: list[Claim] = []
        self.queries: list[Lookup] = []
        self.not_established: list[str] = []
        self.more: list[str] = []
        self.verdict: str | None = None
        self.is_wider = False
        # Set where support is weak. It runs once, after the form's own queries.
        self.wider_search: Callable[[], None] | None = None

    def ran(self, query: str, argument: str, results: Results) -> Results:
        self.counted(query, argument, len(results))
        return results

    def counted(self, query: str, argument: str, results: int) -> None:
        self.queries.append(Lookup(query, shorten(argument, 200), results, self.is_wider))

    def neighbours(
        self, nodes: Collection[Node], direction: Direction, *labels: str
    ) -> list[tuple[Edge, Node]]:
        """Code before tests, and otherwise in reading order."""
        found = self.reader.neighbours([node.id for node in nodes], direction, labels)
        about = next(iter(nodes)).ref if len(nodes) == 1 else f"{len(nodes):,} nodes"
        self.ran(f"{'|'.join(labels)} edges {'into' if direction == 'in' else 'out of'}", about, found)

        def order(pair: tuple[Edge, Node]) -> tuple[object, ...]:
            edge, node = pair
            return core_first(node), in_reading_order(node), repr(edge)

        return sorted(found, key=order)

    def say(self, statement: str, support: Support, *citations: Citation, is_detail: bool = False) -> None:
        text = shorten(" ".join(statement.split()), _MAX_STATEMENT)
        self.claims.append(Claim(text, support, list(dict.fromkeys(citations))[:_MAX_CITATIONS], is_detail))

    def detail(self, statement: str, support: Support, *citations: Citation) -> None:
        self.say(statement, support, *citations, is_detail=True)

    def doubt(self, statement: str) -> None:
        self.not_established.append(shorten(statement, _MAX_STATEMENT))

    def first(self, found: Sequence[T], what: str, command: str = "", *, share: int = 1) -> Sequence[T]:
        """As many as the limit allows. The answer tells of the rest."""
        shown = found[: max(self.window.limit // share, 1)]
        self.left_out(len(found) - len(shown), what, command)
        return shown

    def left_out(self, count: int, what: str, command: str = "") -> None:
        if count > 0:
            how = f"See `kg {command}`." if command else "A higher limit shows them."
            self.more.append(f"Left out: {count:,} of the {what}. {how}")

    def place(self, path: str | None, line: int | None = None, end_line: int | None = None) -> Citation:
        file = files_of(self.reader).get(path or "")
        return Citation(path, line, end_line or line, shown_hash(self.reader, file) if file else None)

    def cite(self, node: Node) -> Citation:
        return self.place(node.path, node.line, node.end_line if node.line else None)

    def site(self, edge: Edge) -> Citation:
        """Where the edge is written."""
        if edge.lines and edge.source.startswith(("file:", "symbol:")):
            return self.place(path_of(edge.source), edge.lines[0])
        return self.cite(self.reader.nodes([edge.source])[edge.source])

    def own_code(self) -> list[str]:
        """The paths of the source files, without tests and samples."""
        return [path for path, file in sources_of(self.reader).items() if not any(core_first(file))]

    def changed_paths(self) -> list[list[str]]:
        """Of each recent commit."""
        return [paths for _, paths in self.around.commits(MAX_COMMITS, None)]

    def source(self, path: str | None) -> str:
        return text_of(self.reader, files_of(self.reader).get(path or ""))
