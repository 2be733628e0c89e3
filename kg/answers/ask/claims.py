"""What an answer to a plain question is made of."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from kg.answers.replies import Answer

Support = Literal["certified", "source-bound", "inference", "conjecture", "contradicted"]


class Citation(Struct, frozen=True):
    """Lines of a file with that file's hash, a commit, or a piece of evidence."""

    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    sha256: str | None = None
    commit: str | None = None
    evidence: str | None = None

    def text(self) -> str:
        if not self.path:
            return self.evidence or f"commit {(self.commit or '')[:10]}"
        return f"{self.path}{':' * bool(self.line)}{self.lines()}{self.version()}"

    def lines(self) -> str:
        return f"{self.line or ''}" + f"-{self.end_line}" * (self.end_line != self.line)

    def version(self) -> str:
        return f" @{self.sha256[:8]}" if self.sha256 else ""


class Claim(Struct):
    statement: str
    support: str  # certified, source-bound, inference, conjecture or contradicted
    citations: list[Citation]
    is_detail: bool  # of the last claim that is none

    def text(self) -> str:
        paths = [each.path for each in self.citations]
        if len(paths) > 1 and len(set(paths)) == 1 and all(each.line for each in self.citations):
            first = self.citations[0]
            cited = f"{first.path}:{','.join(each.lines() for each in self.citations)}{first.version()}"
        else:
            cited = ", ".join(each.text() for each in self.citations)
        return f"{'  - ' * self.is_detail}{self.statement} [{self.support}{': ' * bool(cited)}{cited}]"


class Lookup(Struct):
    """One query of the graph."""

    query: str
    argument: str
    results: int
    is_wider: bool


class QuestionTrace(Struct):
    form: str
    rule: str
    subjects: list[str]  # the words that were taken for names
    queries: list[Lookup]
    digest: str  # of the queries and the claims
    replay: str  # give this to `replay`

    def lines(self, intent: str) -> Iterator[str]:
        about = "".join(f", about {each!r}" for each in self.subjects)
        yield f"Route: {intent}/{self.form}, by {self.rule}{about}"
        for number, each in enumerate(self.queries, 1):
            query = f"{'wider search: ' * each.is_wider}{each.query} {each.argument}".rstrip()
            yield f"  {number}. {query} → {each.results:,}"
        yield f"Replay: kg replay {self.replay}"


class Explanation(Answer):
    intent: str
    verdict: str | None  # for a question of yes or no: yes, no or unknown
    claims: list[Claim]  # the core facts first
    not_established: list[str]
    more: list[str]  # what was left out, and how to get it
    trace: QuestionTrace | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.claims or self.verdict else 1

    def lines(self) -> Iterator[str]:
        yield from (claim.text() for claim in self.claims)
        yield from (f"Not established: {each}" for each in self.not_established)
        yield from self.more
        if self.trace:
            yield from self.trace.lines(self.intent)


class Replayed(Answer):
    same: bool  # the queries and the claims are those of the trace
    answer: Explanation

    @property
    def exit_code(self) -> int:
        return 0 if self.same else 1

    def lines(self) -> Iterator[str]:
        yield from self.answer.lines()
        yield (
            "The replay gave the same queries and the same answer."
            if self.same
            else "The replay differs, on the same files: the evidence, what is hidden, or kg has changed."
        )


class Recipe(Struct, array_like=True):
    """All that a replay needs."""

    question: str
    intent: str | None
    limit: int
    revision: str
    commit: str | None  # whose history was read
    base: str | None  # the revision that a change was counted from
    base_commit: str | None
    digest: str = ""
