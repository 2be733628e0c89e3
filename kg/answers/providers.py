"""What was imported from other tools, and how much of it holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from kg.answers.replies import Answer, Page, Window
from kg.model.graph import Edge
from kg.model.text import counted
from kg.store.reader import GraphReader


class SkippedInput(Struct):
    name: str  # a path, or a report's name for a test
    reason: str


class ProviderImport(Answer):
    provider: str
    precision: str
    files: int
    facts: int  # calls and edges, or the functions that ran
    tests: int | None  # of a coverage report: how many it tells apart
    skipped: Page[SkippedInput]

    def lines(self) -> Iterator[str]:
        what = counted(self.facts, "fact") if self.tests is None else f"{counted(self.facts, 'function')} run"
        yield f"Imported from {self.provider} ({self.precision}): {what} in {counted(self.files, 'file')}."
        if self.tests is not None:
            yield (
                f"It tells what each of {counted(self.tests, 'test')} ran."
                if self.tests
                else "It names no test, so it cannot narrow the selection of tests."
            )
        yield from self.skipped.lines(lambda each: f"{each.name}: {each.reason}", "Skipped")


class ProviderEdges(Struct):
    provider: str
    precision: str
    edges: int

    def text(self) -> str:
        return f"{self.provider} ({self.precision}): {counted(self.edges, 'edge')}"


class Providers(Answer):
    providers: Page[ProviderEdges]
    stale: list[str]  # those whose facts are kept, and give no edge at this revision

    def lines(self) -> Iterator[str]:
        yield from self.providers.lines(ProviderEdges.text, "Providers")
        if self.stale:
            yield f"Kept, with no edge at this revision: {', '.join(self.stale)}"


def provenance_of(edges: Iterable[Edge]) -> list[ProviderEdges]:
    return _listed(Counter((edge.provider, edge.precision) for edge in edges))


def _listed(counts: dict[tuple[str, str], int]) -> list[ProviderEdges]:
    return [ProviderEdges(*key, counts[key]) for key in sorted(counts)]


def provenance_lines(found: Sequence[ProviderEdges]) -> Iterator[str]:
    """Text leaves out the usual, which is syntax alone."""
    if any(each.precision != "syntax" for each in found):
        yield f"Calls are from {', '.join(each.text() for each in found)}"


def providers(reader: GraphReader, kept: set[str], window: Window) -> Providers:
    found = _listed(reader.count_provenance())
    return Providers(
        reader.revision,
        window.cut(found),
        sorted(kept - {each.provider for each in found})[: window.limit],
    )
