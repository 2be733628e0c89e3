"""What a revision holds, what could not be read, and which revisions there are."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from kg.answers.derived import files_of
from kg.answers.replies import Answer, Page, Window
from kg.model.graph import CallCounts, Diagnostic, Node
from kg.model.revision import HistoryEntry, Totals, Work
from kg.model.text import counted
from kg.model.vocabulary import DESIGN_LABELS
from kg.store.reader import GraphReader


def _totals_text(totals: Totals) -> str:
    return ", ".join(map(counted, (totals.files, totals.symbols, totals.edges), ("file", "symbol", "edge")))


class Indexed(Answer):
    totals: Totals
    work: Work
    seconds: float

    def lines(self) -> Iterator[str]:
        work = self.work
        done = f"{counted(work.changed, 'file')} changed, {work.parsed:,} parsed, {work.resolved:,} resolved"
        done = done if work.changed else "already indexed"
        yield f"{_totals_text(self.totals)} ({done}; {self.seconds:.2f} s)"
        if self.totals.diagnostics:
            yield f"{counted(self.totals.diagnostics, 'diagnostic')}: the status lists them."


class LanguageStatus(Struct):
    language: str
    parsed: int
    partial: int  # parsed around a syntax error
    skipped: int
    calls: CallCounts

    def text(self) -> str:
        files = [
            f"{self.parsed:,} parsed",
            *(f"{n:,} {word}" for n, word in ((self.partial, "partial"), (self.skipped, "skipped")) if n),
        ]
        calls = self.calls
        total = calls.resolved + calls.external + calls.unresolved
        shares = ", ".join(f"{count / (total or 1):.0%} {word}" for word, count in asdict(calls).items())
        return f"{self.language}: {', '.join(files)}" + (
            f"; {counted(total, 'call')}: {shares}" if total else ""
        )


class Tally(Struct):
    label: str
    count: int


class Status(Answer):
    totals: Totals
    languages: list[LanguageStatus]
    other_files: list[Tally]  # the commonest endings that no language reads
    edges: list[Tally]
    design: list[Tally]
    diagnostics: Page[Diagnostic]

    def lines(self) -> Iterator[str]:
        yield _totals_text(self.totals)
        yield from (f"  {language.text()}" for language in self.languages)
        for heading, tallies in (
            ("Not code", self.other_files),
            ("Edges", self.edges),
            ("Design", self.design),
        ):
            yield f"{heading}: {', '.join(f'{each.count:,} {each.label}' for each in tallies) or 'none'}"
        yield from self.diagnostics.lines(Diagnostic.text, "Diagnostics")


class History(Answer):
    revisions: Page[HistoryEntry]  # the most recently seen first

    def lines(self) -> Iterator[str]:
        def show(entry: HistoryEntry) -> str:
            origin = "commit" if entry.origin == "commit" else "work tree on" if entry.commit else "work tree"
            now = "  (now)" if entry.id == self.revision.id else ""
            place = f"{origin} {(entry.commit or '')[:10]}"
            return f"{entry.id}  {entry.time}  {place:<23}  {_totals_text(entry.totals)}{now}"

        yield from self.revisions.lines(show, "Revisions")


def status(reader: GraphReader, window: Window) -> Status:
    by_language: dict[str, list[Node]] = defaultdict(list)
    others: Counter[str] = Counter()
    for _, file in sorted(files_of(reader).items()):
        if language := file.get("language"):
            by_language[language].append(file)
        elif file.get("status") != "parsed" and "." in file.name[1:]:
            others["." + file.name.rpartition(".")[2]] += 1
    calls = reader.count_calls()
    design = Counter(node.label for node in reader.nodes_labelled(DESIGN_LABELS))
    diagnostics = sorted(reader.diagnostics(), key=lambda each: (each.severity != "error", each))
    return Status(
        reader.revision,
        reader.totals(),
        [_language(language, files, calls) for language, files in sorted(by_language.items())],
        [Tally(*each) for each in others.most_common(8)],
        [Tally(*each) for each in sorted(reader.count_edges().items())],
        [Tally(*each) for each in sorted(design.items())],
        window.cut(diagnostics),
    )


def _language(language: str, files: list[Node], calls: dict[str, CallCounts]) -> LanguageStatus:
    states = Counter(file.get("status") for file in files)
    counts = [calls[file.ref] for file in files if file.ref in calls]
    total = CallCounts(
        *(sum(getattr(each, field) for each in counts) for field in CallCounts.__struct_fields__)
    )
    return LanguageStatus(language, states["parsed"], states["partial"], states["skipped"], total)
