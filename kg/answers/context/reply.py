"""The reply to a task."""

from collections.abc import Iterator

from msgspec import Struct, field

from kg.answers.context.surroundings import DesignNote, Verification
from kg.answers.providers import ProviderEdges, provenance_lines
from kg.answers.replies import Answer
from kg.answers.source import numbered


class ContextFile(Struct):
    path: str
    sha256: str | None


class ContextSymbol(Struct):
    """A symbol, or a file where what matters is in none of its symbols."""

    ref: str
    line: int
    end_line: int
    signature: str
    callers: list[str]  # one in the same file is given without its path
    total_callers: int
    callees: list[str]
    total_callees: int
    source: str | None = None
    first_line: int | None = None  # of `source`
    source_complete: bool = False

    def lines(self) -> Iterator[str]:
        yield f"\n{self.ref}, lines {self.line}-{self.end_line}"
        for word, shown, total in (
            ("callers", self.callers, self.total_callers),
            ("calls", self.callees, self.total_callees),
        ):
            if shown:
                yield f"  {word}: {', '.join(shown)}" + f" and {total - len(shown)} more" * (
                    total > len(shown)
                )
            elif total:
                yield f"  {word}: {total}"
        yield numbered(self.source, self.first_line or 1) if self.source else f"  {self.signature}"
        if self.source and not self.source_complete:
            yield "  (an excerpt)"


class Context(Answer):
    budget: int  # tokens, of four bytes of JSON
    files: list[ContextFile]  # best first
    matching_files: int
    symbols: list[ContextSymbol]
    tests: list[str]
    design: list[DesignNote]
    verification: list[Verification]  # what the acceptance criteria that apply name
    documents: list[str]  # sections that mention the code
    advisories: list[str]
    readiness: str  # to edit: needs_target, needs_source or ready
    verify_readiness: str  # needs_mapping, unresolved, partial or ready
    trimmed: bool
    next_actions: list[str]
    problems: list[str] = field(default_factory=list)  # open, in the code shown
    provenance: list[ProviderEdges] = field(default_factory=list)  # of the symbols' callers and callees

    def lines(self) -> Iterator[str]:
        yield f"Files, best first ({len(self.files)} of {self.matching_files:,} that match):"
        yield from (f"  {file.path} sha256 {file.sha256}" for file in self.files)
        for symbol in self.symbols:
            yield from symbol.lines()
        yield ""
        yield from provenance_lines(self.provenance)
        yield from (f"Problem: {problem}" for problem in self.problems)
        yield from (f"Test: {test}" for test in self.tests)
        yield from (note.text() for note in self.design)
        yield from (each.text() for each in self.verification)
        yield from (f"Doc: {section}" for section in self.documents)
        yield from (f"Note: {advisory}" for advisory in self.advisories)
        yield f"Readiness: {self.readiness}. To verify: {self.verify_readiness}."
        yield " ".join(self.next_actions)
