"""What lies behind one arrow of the diagram: the imports and calls by which a component uses another."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.architecture.diagram import Arrow
from kg.answers.architecture.structure import structure_of
from kg.answers.design.dependencies import Crossing
from kg.answers.design.findings import strongest_first
from kg.answers.replies import Answer, Page, Window, lines_text, provenance_text
from kg.model.graph import ref_of
from kg.store.reader import GraphReader

_MAX_SITES = 50


class EdgeSite(Struct):
    edge: str
    source: str
    target: str
    lines: list[int]
    provider: str
    precision: str

    def text(self) -> str:
        note = provenance_text(self.provider, self.precision)
        return f"{self.source}:{lines_text(self.lines)} {self.edge} {self.target}{note}"


class FileCrossing(Struct):
    path: str
    target: str
    sites: list[EdgeSite]  # the first 50
    total_sites: int

    def text(self) -> str:
        more = [f"… {self.total_sites - len(self.sites):,} more"] * (self.total_sites > len(self.sites))
        return "\n  ".join([f"{self.path} → {self.target}", *map(EdgeSite.text, self.sites), *more])


class DependencySites(Answer):
    dependency: Arrow | None  # none where it is neither declared nor seen
    files: Page[FileCrossing]

    def lines(self) -> Iterator[str]:
        yield self.dependency.text() if self.dependency else "No such dependency is declared or seen."
        yield from self.files.lines(FileCrossing.text, "Pairs of files")


def dependency_sites(reader: GraphReader, source: str, target: str, window: Window) -> DependencySites:
    structure = structure_of(reader)
    for id in (source, target):
        structure.part(id)
    judged = structure.dependencies.get((source, target))
    by_files: dict[tuple[str, str], list[Crossing]] = defaultdict(list)
    for crossing in sorted(judged.crossings if judged else (), key=strongest_first):
        by_files[crossing.path, crossing.target].append(crossing)

    def listed(files: tuple[str, str]) -> FileCrossing:
        edges = [edge for crossing in by_files[files] for edge in crossing.edges(reader)]
        sites = [
            EdgeSite(e.label, ref_of(e.source), ref_of(e.target), [*e.lines[:20]], e.provider, e.precision)
            for e in edges[:_MAX_SITES]
        ]
        return FileCrossing(*files, sites, len(edges))

    arrow = judged and Arrow.of((source, target), judged)
    return DependencySites(reader.revision, arrow, window.page(list(by_files), listed))
