"""What an answer may ask of a store. Calls are batched, so a traversal costs one round trip a level."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol, Self

from kg.model.graph import CallCounts, Dependencies, Diagnostic, Edge, Node, Site
from kg.model.revision import Revision, Totals

Direction = Literal["in", "out"]


class Subgraph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]


class WordCounts(NamedTuple):
    """What BM25 needs to know about the source files."""

    counts: dict[str, dict[str, int]]  # word to path to occurrences
    in_path: dict[str, set[str]]  # word to the paths that have it
    lengths: dict[str, int]  # words in each source file
    tests: set[str]


class GraphReader(Protocol):
    """One revision, which never changes. Results come in no particular order unless stated."""

    @property
    def revision(self) -> Revision: ...

    @property
    def build_id(self) -> str:
        """Hex digits that differ whenever the graph's content may."""

    def totals(self) -> Totals: ...

    def nodes(self, ids: Collection[str]) -> dict[str, Node]: ...

    def nodes_named(self, names: Collection[str]) -> list[Node]:
        """By `name`, ignoring ASCII case."""

    def nodes_labelled(self, labels: Collection[str]) -> list[Node]: ...

    def files(self) -> dict[str, Node]:
        """By path."""

    def design_version(self) -> Hashable:
        """Equal only for revisions with the same design nodes and edges."""

    def nodes_in(self, paths: Collection[str]) -> list[Node]:
        """The files themselves and their symbols, but no document's sections."""

    def nodes_containing(self, fragments: Sequence[str]) -> list[Node]:
        """Those with every fragment in their qualified name, path (files) or id and name (the rest)."""

    def names(self) -> list[str]:
        """The distinct names of all nodes but documents and facts."""

    def neighbours(
        self, ids: Collection[str], direction: Direction, labels: Collection[str]
    ) -> list[tuple[Edge, Node]]:
        """The edges into or out of these nodes, each with the node at its other end."""

    def dependencies(self) -> Dependencies:
        """What each source file imports and calls outside itself."""

    def edges_between(self, path: str, target: str) -> list[Edge]:
        """From a file and its symbols to another file and its symbols, or to a package."""

    def sites_named(self, names: Collection[str], *, external: bool = False) -> list[Site]:
        """Unresolved calls and reads, or else the calls that leave the repository."""

    def count_sites(self, names: Collection[str], but: Collection[str]) -> int:
        """The lines of `sites_named`, but for those in the nodes with these ids."""
        return sum(len(site.lines) for site in self.sites_named(names) if site.source not in but)

    def sites_from(self, ids: Collection[str]) -> list[Site]: ...

    def word_counts(self, words: Collection[str]) -> WordCounts: ...

    def source(self, file: Node) -> str | None:
        """The text of any text file, with `\\n` line ends and no byte order mark."""

    def sources(
        self, files: Sequence[Node], wanted: Callable[[bytes], object]
    ) -> Iterable[tuple[Node, bytes]]:
        """Each file whose `source`, in UTF-8, is `wanted`, with that text. They keep their order."""
        texts = ((file, (self.source(file) or "").encode()) for file in files)
        return ((file, text) for file, text in texts if text and wanted(text))

    def diagnostics(self) -> list[Diagnostic]: ...

    def count_edges(self) -> dict[str, int]: ...

    def count_provenance(self) -> dict[tuple[str, str], int]:
        """Edges, by provider and precision."""
        return Counter((edge.provider, edge.precision) for edge in self.all_edges())

    def count_symbols(self) -> dict[str, int]:
        """By path, for the files that have any."""
        return Counter(node.path or "" for node in self.nodes_labelled(["Symbol"]))

    def count_calls(self) -> dict[str, CallCounts]:
        """By path."""

    def all_nodes(self) -> Iterator[Node]: ...

    def all_edges(self, labels: Collection[str] | None = None) -> Iterator[Edge]: ...

    def apart_from(self, other: Self) -> Subgraph:
        """Every node and edge that is not the same in `other`, and perhaps some that are."""
