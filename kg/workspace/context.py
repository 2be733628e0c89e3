"""What an agent needs before it edits."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from kg.answers.context import BYTES_PER_TOKEN, Context
from kg.answers.context.problems import with_places
from kg.answers.context.software import Purpose, SoftwareContext, software_context
from kg.answers.context.symbol import SymbolContext, symbol_context
from kg.answers.design.scopes import files_in_scopes
from kg.model.errors import BadInput, KgError
from kg.model.graph import file_id
from kg.model.operation import operation
from kg.model.revision import Revision
from kg.model.text import PROBLEM_ID
from kg.store.reader import GraphReader
from kg.workspace.arguments import At, Limit, Offset, Scope, Symbol
from kg.workspace.revisions import Revisions

if TYPE_CHECKING:
    from kg.answers.ranking import Activity, Ranking
    from kg.repo.uncommitted import Committed

Goal = Annotated[str, Meta(description="the task, in plain words", max_length=100_000)]
Budget = Annotated[int, Meta(description="tokens; adapts if left out", ge=1000, le=10**6)]

_PAST_COMMITS = 300


class ContextQuestions(Revisions):
    # Of the last commit that was asked about.
    _activity: "tuple[str, Activity] | None" = None
    _committed: "Committed | None" = None

    @operation(tool="agent_context", example='kg context "reject expired coupons at checkout"')
    def context(
        self, goal: Goal, *, budget: Budget | None = None, scope: Scope | None = None, at: At | None = None
    ) -> Context:
        """Start here: the files, source, callers, tests and design rules that a task needs."""
        from kg.answers.context.task import context

        with self._reading_problems(at, wanted=bool(PROBLEM_ID.search(goal))) as reader:
            return context(
                reader,
                self._rank(reader, goal, scope),
                budget and self._affordable(budget),
                lambda paths: self._uncommitted(reader.revision, list(paths)),
                goal,
            )

    @operation(tool="software_context", example='kg software context "coupon expiry" --intent understand')
    def software_context(
        self,
        goal: Annotated[str, Meta(description="a behaviour, in plain words", max_length=100_000)],
        *,
        intent: Annotated[
            Purpose,
            Meta(description="modify, locate, understand, impact, refactor, security, history or verify"),
        ] = "modify",
        budget: Annotated[int, Meta(description="tokens", ge=1000, le=10**6)] = 3000,
        scope: Scope | None = None,
        at: At | None = None,
    ) -> SoftwareContext:
        """The design items, symbols, risks and graph around a behaviour, without source."""
        with self._reading(at) as [reader]:
            return software_context(reader, self._rank(reader, goal, scope), intent, self._affordable(budget))

    @operation(tool="symbol_context", example="kg symbol context Cart.total")
    def symbol_context(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 300, offset: Offset = 0
    ) -> SymbolContext:
        """The source of a symbol or file, with its callers, tests and design rules."""
        with self._reading(at) as [reader]:
            return symbol_context(reader, self._named(symbol), self._window(limit, offset))

    def _affordable(self, budget: int) -> int:
        return min(budget, self._max_reply_bytes // BYTES_PER_TOKEN)

    def _rank(self, reader: GraphReader, goal: str, scope: str | None) -> "Ranking":
        from kg.answers.ranking import rank

        if not goal.strip():
            raise BadInput("Describe the task, as in: fix the rounding of discounts in checkout")
        goal = with_places(reader, goal)
        return rank(reader, goal, files_in_scopes(reader, scope), self._activity_at(reader.revision), scope)

    def _activity_at(self, revision: Revision) -> "Activity":
        from kg.answers.ranking import activity_of

        if not revision.commit:
            return {}
        if not self._activity or self._activity[0] != revision.commit:
            log = []
            with suppress(KgError):  # a partial clone lacks the trees of earlier commits
                log = self._log(revision, _PAST_COMMITS)
            self._activity = revision.commit, activity_of([file.path for file in files] for _, files in log)
        return self._activity[1]

    def _uncommitted(self, revision: Revision, paths: list[str]) -> list[str]:
        from kg.repo.uncommitted import Committed

        if not (paths and revision.origin == "worktree" and revision.commit):
            return []
        if not self.has_checkout:
            with self._reading_unscreened(revision.id, revision.commit) as readers:
                return _differing(readers, paths)
        if not self._committed or self._committed.commit != revision.commit:
            self._committed = Committed(self._location.git, self.root, revision.commit)
        return self._committed.differing(paths)


def _differing(readers: list[GraphReader], paths: list[str]) -> list[str]:
    one, other = (
        {file.path: file.get("sha256") for file in each.nodes([*map(file_id, paths)]).values()}
        for each in readers
    )
    return [path for path in paths if one.get(path) != other.get(path)]
