"""GraphReader over a revision's blobs. A look-up asks the index which parts matter, and loads those."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Self

from kg.model.caller import stop_if_cancelled
from kg.model.graph import CallCounts, Dependencies, Diagnostic, Edge, Node, Site, path_of, place_of
from kg.model.parts import DESIGN, Contents, Role
from kg.model.revision import Revision, Totals
from kg.model.vocabulary import PROSE_LABELS
from kg.store.neo4j.blobs import Blobs, batches
from kg.store.neo4j.catalog import Push
from kg.store.neo4j.format import WORD, Build, Entry, Summary, is_always_sent, word_hash
from kg.store.reader import Direction, GraphReader, Subgraph, WordCounts

_PARTS_AT_ONCE = 2000
_KEPT_LOOKUPS = 2000


class Neo4jReader:
    def __init__(self, blobs: Blobs, push: Push, revision: Revision) -> None:
        self._blobs, self.push, self._revision = blobs, push, revision
        self.build_id = push.empty if revision.origin == "empty" else push.build
        self.build = blobs.one(self.build_id, Build)
        self._lookups: dict[frozenset[str], list[str]] = {}

    @property
    def revision(self) -> Revision:
        return self._revision

    def totals(self) -> Totals:
        return self.build.totals

    def published(self) -> dict[str, list[str]]:
        """The files of each package that other repositories can import."""
        return self._blobs.one(self.push.publishes, dict[str, list[str]])

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        buckets = self._blobs.load(self.build.buckets, list[Entry])
        return {entry.key: entry for bucket in buckets for entry in bucket}

    @cached_property
    def _keys(self) -> dict[tuple[str, Role], str]:
        return {(entry.path, entry.role): key for key, entry in self._entries.items()}

    def _at(self, paths: Iterable[str], *roles: Role) -> list[str]:
        return [key for path in set(paths) for role in roles if (key := self._keys.get((path, role)))]

    def _with(self, kind: str, texts: Iterable[str]) -> list[str]:
        terms = frozenset(self._blobs.keys.term(kind, text) for text in texts)
        if terms not in self._lookups:
            if len(self._lookups) >= _KEPT_LOOKUPS:
                self._lookups.clear()
            self._lookups[terms] = [key for key in self._blobs.having(terms) if key in self._entries]
        return self._lookups[terms]

    def _parts(self, keys: Iterable[str]) -> Iterator[Contents]:
        for batch in batches(dict.fromkeys(keys), _PARTS_AT_ONCE):
            stop_if_cancelled()
            yield from self._blobs.load(batch, Contents)

    def _nodes(self, keys: Iterable[str]) -> Iterator[Node]:
        return (node for part in self._parts(keys) for node in part.nodes)

    @cached_property
    def _summaries(self) -> list[tuple[Entry, Summary]]:
        found = self._blobs.load(list(self._entries), Summary, "summary")
        return list(zip(self._entries.values(), found, strict=True))

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        wanted = set(ids)
        near = self._at(map(path_of, wanted), Role.FILE)
        found = {node.id: node for node in self._nodes(near) if node.id in wanted}
        if rest := wanted - found.keys():
            elsewhere = [*self._at(map(path_of, rest), Role.LINKS), *self._with("node", rest)]
            found |= {node.id: node for node in self._nodes(elsewhere) if node.id in rest}
        return found

    def nodes_named(self, names: Collection[str]) -> list[Node]:
        folded = {name.encode().lower() for name in names}
        return [
            node for node in self._nodes(self._with("name", names)) if node.name.encode().lower() in folded
        ]

    def nodes_labelled(self, labels: Collection[str]) -> list[Node]:
        return [node for node in self._nodes(self._with("label", labels)) if node.label in labels]

    def files(self) -> dict[str, Node]:
        return {entry.path: summary.file for entry, summary in self._summaries if summary.file}

    def design_version(self) -> Hashable:
        return self._keys.get((DESIGN, Role.SHARED))

    def nodes_in(self, paths: Collection[str]) -> list[Node]:
        return [node for node in self._nodes(self._at(paths, Role.FILE)) if node.label != "Document"]

    def nodes_containing(self, fragments: Sequence[str]) -> list[Node]:
        found = self._searched
        for fragment in fragments:
            folded = fragment.encode().lower()
            found = [each for each in found if folded in each[0]]
        return [node for _, node in found]

    @cached_property
    def _searched(self) -> list[tuple[bytes, Node]]:
        def text(node: Node) -> str:
            return node.qualified_name or (node.ref if node.label == "File" else f"{node.id} {node.name}")

        return [(text(node).encode().lower(), node) for node in self.all_nodes()]

    def names(self) -> list[str]:
        return list({node.name for _, node in self._searched if node.label not in PROSE_LABELS})

    def neighbours(
        self, ids: Collection[str], direction: Direction, labels: Collection[str]
    ) -> list[tuple[Edge, Node]]:
        wanted, kinds = set(ids), set(labels)
        keys = [*self._at(map(path_of, wanted), Role.FILE, Role.LINKS), *self._with(direction, wanted)]
        lists = (part.edges for part in self._parts(keys))
        if direction == "in":
            found = [
                (e, e.source) for edges in lists for e in edges if e.target in wanted and e.label in kinds
            ]
        else:
            found = [
                (e, e.target) for edges in lists for e in edges if e.source in wanted and e.label in kinds
            ]
        far = self.nodes({id for _, id in found})
        return [(edge, far[id]) for edge, id in found if id in far]

    def dependencies(self) -> Dependencies:
        return {entry.path: summary.dependencies for entry, summary in self._summaries if summary.calls}

    def edges_between(self, path: str, target: str) -> list[Edge]:
        parts = self._parts(self._at([path], Role.FILE, Role.LINKS))
        return [edge for part in parts for edge in part.edges if place_of(edge.target) == target]

    def sites_named(self, names: Collection[str], *, external: bool = False) -> list[Site]:
        wanted, parts = set(names), self._parts(self._with("external" if external else "site", names))
        return [
            site for part in parts for site in part.sites if site.name in wanted and site.external == external
        ]

    count_sites = GraphReader.count_sites
    count_symbols = GraphReader.count_symbols
    count_provenance = GraphReader.count_provenance

    def sites_from(self, ids: Collection[str]) -> list[Site]:
        nodes = self.nodes(ids)
        parts = self._parts(self._at((node.path or "" for node in nodes.values()), Role.LINKS))
        return [site for part in parts for site in part.sites if site.source in nodes]

    def word_counts(self, words: Collection[str]) -> WordCounts:
        table, paths, ends = self._words
        found = WordCounts({word: {} for word in words}, {word: set() for word in words}, *self._lengths)
        for word in found.counts:
            needle, at = WORD.pack(word_hash(word), 0)[:8], -1
            while (at := table.find(needle, at + 1)) >= 0:
                path, count = paths[bisect_right(ends, at)], WORD.unpack_from(table, at)[1]
                if count:
                    found.counts[word][path] = count
                else:
                    found.in_path[word].add(path)
        return found

    @cached_property
    def _lengths(self) -> tuple[dict[str, int], set[str]]:
        files = [(entry.path, summary) for entry, summary in self._summaries if summary.length]
        tests = {path for path, summary in files if summary.file and summary.file.is_test}
        return {path: summary.length for path, summary in files}, tests

    @cached_property
    def _words(self) -> tuple[bytes, list[str], list[int]]:
        """The words of all files in one table, with each file's path and where its words end."""
        rows = list(self._blobs.raw(self._at(self._lengths[0], Role.FILE), "words"))
        ends = list(accumulate(len(data) for _, data in rows))
        return b"".join(data for _, data in rows), [self._entries[key].path for key, _ in rows], ends

    def source(self, file: Node) -> str | None:
        return next((text.decode(errors="replace") for _, text in self._texts([file])), None)

    def sources(self, files: Sequence[Node], wanted: Callable[[bytes], object]) -> list[tuple[Node, bytes]]:
        return [(file, text) for file, text in self._texts(files) if text and wanted(text)]

    def _texts(self, files: Iterable[Node]) -> Iterator[tuple[Node, bytes]]:
        # Text that only another push has sent is no part of this revision.
        sent = (file for file in files if self.build.has_source or is_always_sent(file.ref))
        for batch in batches(sent, _PARTS_AT_ONCE):
            stop_if_cancelled()
            keys = [self._blobs.keys.source(file.get("sha256") or "") for file in batch]
            texts = self._blobs.present(keys, bytes)
            yield from ((file, texts[key]) for file, key in zip(batch, keys, strict=True) if key in texts)

    def diagnostics(self) -> list[Diagnostic]:
        return [each for _, summary in self._summaries for each in summary.diagnostics]

    def count_edges(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for _, summary in self._summaries:
            counts.update(summary.edges)
        return dict(counts)

    def count_calls(self) -> dict[str, CallCounts]:
        return {entry.path: summary.calls for entry, summary in self._summaries if summary.calls}

    def all_nodes(self) -> Iterator[Node]:
        return self._nodes(key for key, entry in self._entries.items() if entry.role != Role.LINKS)

    def all_edges(self, labels: Collection[str] | None = None) -> Iterator[Edge]:
        edges = (edge for part in self._parts(self._entries) for edge in part.edges)
        return (edge for edge in edges if labels is None or edge.label in labels)

    def apart_from(self, other: Self) -> Subgraph:
        return graph_apart(self._blobs, self.build, other.build)


def graph_apart(blobs: Blobs, build: Build, other: Build | None) -> Subgraph:
    """The rows of the parts that `other` lacks. Buckets that they share are not read."""
    theirs = other.buckets if other else []
    own, others = (
        {entry.key for bucket in blobs.load(list(keys), list[Entry]) for entry in bucket}
        for keys in ({*build.buckets} - {*theirs}, {*theirs} - {*build.buckets})
    )
    parts = blobs.load(sorted(own - others), Contents)
    return Subgraph(
        [node for part in parts for node in part.nodes], [edge for part in parts for edge in part.edges]
    )
