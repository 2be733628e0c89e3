"""The replies about language servers, and from them."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer, Page
from kg.model.text import counted


class Provider(Struct):
    language: str
    files: int
    # missing; installed, and not probed; working; or broken
    state: str
    server: str  # where none is installed, the one to install
    version: str | None = None
    program: str | None = None
    approved: bool = False
    fresh_files: int = 0  # with semantic facts now
    unanswered_files: int = 0
    problem: str | None = None
    hint: str | None = None

    def text(self) -> str:
        name = f"{self.server} {self.version or ''}".strip()
        parts = [f"{self.language}: {name} is {self.state}"]
        if self.files:
            parts.append(f"facts for {self.fresh_files:,} of {counted(self.files, 'file')}")
        if self.unanswered_files:
            parts.append(f"{self.unanswered_files:,} unanswered")
        if self.files and self.state in ("working", "installed"):
            parts.append("approved" if self.approved else "not approved")
        notes = [self.problem, self.hint and f"to install: {self.hint}"]
        return "\n    ".join(["; ".join(parts), *filter(None, notes)])


class SemanticStatus(Answer):
    providers: list[Provider]

    def lines(self) -> Iterator[str]:
        here = [each for each in self.providers if each.files or len(self.providers) == 1]
        yield from (each.text() for each in here)
        for state in ("working", "broken", "installed", "missing"):
            if names := [
                each.language for each in self.providers if each not in here and each.state == state
            ]:
                yield f"No files here, server {state}: {', '.join(names)}"


class Refreshed(Struct):
    server: str
    languages: list[str]
    state: str  # current, refreshed, failed or missing
    files: int
    asked: int = 0
    fresh: int = 0
    settled: int = 0  # of the calls; the rest are as syntax found them
    calls: int = 0
    problem: str | None = None
    warnings: list[str] = []  # the server's own, such as of a project that it could not load

    def text(self) -> str:
        head = f"{', '.join(self.languages)}: {self.server} {'is ' * (self.state in ('current', 'missing'))}"
        counts = f"{self.state}; asked about {self.asked:,}, facts for {self.fresh:,} of "
        notes = filter(None, [self.problem, *(f"it warned: {each}" for each in self.warnings)])
        calls = f", which settle {self.settled:,} of {counted(self.calls, 'call')}" if self.fresh else ""
        return "\n  ".join([head + counts + counted(self.files, "file") + calls, *notes])


class Unanswered(Struct):
    path: str
    reason: str


class SemanticRefresh(Answer):
    servers: list[Refreshed]
    unanswered: Page[Unanswered]  # these keep syntax precision

    @property
    def exit_code(self) -> int:
        states = {each.state for each in self.servers}
        return int("failed" in states or states == {"missing"})

    def lines(self) -> Iterator[str]:
        yield from (each.text() for each in self.servers)
        if not self.servers:
            yield "There are no source files to ask about."
        yield from self.unanswered.lines(
            lambda each: f"{each.path}: {each.reason}",
            "Left to syntax, until they change or a refresh is forced",
        )


class MissKind(Struct):
    kind: str
    count: int
    names: list[str]  # the commonest callees


class Miss(Struct):
    kind: str
    path: str
    line: int
    name: str
    caller: str
    callee: str  # the server's for a missed call, and otherwise syntax's

    def text(self) -> str:
        return f"{self.path}:{self.line} {self.kind}: {self.callee}"


class Audit(Struct):
    server: str
    files: int
    precision: float | None
    recall: float | None
    f1: float | None
    right: int
    wrong: int
    missed: int
    unjudged: int  # syntax's calls of which the server said nothing
    unsettled: int  # calls for which neither has a target, so that each may be a miss
    kinds: list[MissKind]  # the largest first, and those that are unjudged last


class SemanticAudit(Answer):
    audits: list[Audit]
    misses: Page[Miss]  # in the order of their kinds
    servers: list[Refreshed]

    @property
    def exit_code(self) -> int:
        return int(not self.audits or any(each.state == "failed" for each in self.servers))

    def lines(self) -> Iterator[str]:
        yield from (each.text() for each in self.servers)
        if not self.servers:
            yield "There are no source files to ask about."
        for each in self.audits:
            scores = {"precision": each.precision, "recall": each.recall, "F1": each.f1}
            shown = ", ".join(f"{name} {'none' if n is None else f'{n:.3f}'}" for name, n in scores.items())
            yield f"Syntax against {each.server}, in {counted(each.files, 'file')}: {shown}"
            counts = ("right", "wrong", "missed", "unjudged", "unsettled")
            yield "  " + ", ".join(f"{getattr(each, name):,} {name}" for name in counts)
            yield from (f"  {kind.count:,} {kind.kind}: {', '.join(kind.names)}" for kind in each.kinds)
        yield from self.misses.lines(Miss.text, "Differences")


class SemanticInstall(Answer):
    language: str
    server: str
    packages: list[str]
    folder: str
    state: str  # unconfirmed, installed or present

    @property
    def exit_code(self) -> int:
        return int(self.state == "unconfirmed")

    def lines(self) -> Iterator[str]:
        what = f"{' '.join(self.packages)} in {self.folder}"
        yield {
            "unconfirmed": f"This would install {what}.\nTo confirm, repeat the command with --yes.",
            "installed": f"Installed {what}.",
            "present": f"Already installed: {what}.",
        }[self.state]


class ServerPlace(Struct):
    path: str
    line: int
    column: int
    external: bool  # in a library, and not in the graph
    source: str | None
    name: str | None = None
    kind: str | None = None

    def text(self) -> str:
        what = f"{self.name} ({self.kind})" if self.name else self.source or ""
        return f"{self.path}:{self.line}:{self.column}{' (external)' * self.external} {what}".rstrip()


class ServerAnswer(Answer):
    provider: str
    precision: str
    warnings: list[str]  # the server's own

    def text(self) -> str:
        notes = [f"{self.provider} warned: {each}" for each in self.warnings]
        return "\n".join([*notes, f"{super().text()}, by {self.provider} ({self.precision})"])


class SemanticHover(ServerAnswer):
    contents: str | None  # Markdown

    @property
    def exit_code(self) -> int:
        return int(not self.contents)

    def lines(self) -> Iterator[str]:
        yield self.contents or "The server says nothing of this place."


class SemanticPlaces(ServerAnswer):
    places: Page[ServerPlace]

    @property
    def exit_code(self) -> int:
        return int(not self.places.total)

    def lines(self) -> Iterator[str]:
        yield from self.places.lines(ServerPlace.text, "Places", empty="The server found none.")


class ServerDiagnostic(Struct):
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    severity: str  # error, warning, info or hint
    code: str | None
    source: str
    message: str

    def text(self) -> str:
        label = f"{self.severity} {self.code or ''}".strip()
        return f"{self.path}:{self.line}:{self.column}: {label}: {self.message}"


class SemanticDiagnostics(ServerAnswer):
    path: str
    sha256: str  # of the version that they are about
    diagnostics: Page[ServerDiagnostic]

    def lines(self) -> Iterator[str]:
        yield from self.diagnostics.lines(
            ServerDiagnostic.text,
            "Diagnostics",
            empty=f"No diagnostics in {self.path}. That does not replace tests.",
        )
