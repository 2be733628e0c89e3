"""Plain questions, and the packs of context behind the MCP prompts."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import replace

from kg.answers.ask.claims import Explanation, Recipe, Replayed
from kg.answers.change.comparison import Comparison, compare
from kg.answers.context import BYTES_PER_TOKEN
from kg.answers.handles import read_handle
from kg.answers.packs.parts import Action, Pack, PackRequest, PackStatus
from kg.model.caller import called_by, caller
from kg.model.errors import Ambiguous, BadInput, KgError, NotFound
from kg.model.operation import operation
from kg.model.revision import EMPTY, STAGED, WORK_TREE, Commit, Revision
from kg.model.scenarios import Intent
from kg.store.reader import GraphReader
from kg.workspace.architecture import ArchitectureQuestions
from kg.workspace.arguments import At, Base, Target, text

if TYPE_CHECKING:
    from kg.answers.ask.routing import Route

Handle = Annotated[str, Meta(description="as it was given", max_length=20_000)]

_STYLE_COMMITS, _MAX_COMMITS, _SYMBOL_COMMITS = 10, 100, 100


class Asking(ArchitectureQuestions):
    @operation(tool="ask_question", example='kg ask "what breaks if I change Cart.total?" --trace')
    def ask(
        self,
        question: Annotated[str, text("in plain English")],
        *,
        intent: Annotated[
            Intent, Meta(description="locate, understand, impact, refactor, security, history or verify")
        ]
        | None = None,
        trace: Annotated[bool, Meta(description="show the route and the queries")] = False,
        at: At | None = None,
        limit: Annotated[int, Meta(description="most items in a list", ge=1, le=1000)] = 8,
    ) -> Explanation:
        """Answer a plain question about the code, with the support for each claim."""
        from kg.answers.ask.routing import route

        found, base = route(question, intent), None
        compares = found.form == "changes" or (found.form == "impact" and not found.subject)
        if found.form == "changes":
            base, at = (None, at or "HEAD") if found.verb else (found.other or None, at)
        with self._reading_or_comparing(compares, base, at) as (reader, change):
            now, before = reader.revision, change and change.before.revision
            base = None if before is None else EMPTY if before.origin == "empty" else before.id
            recipe = Recipe(
                question, intent, limit, now.id, now.commit, base, before.commit if before else None
            )
            answer = self._explained(reader, change, found, recipe)
            return answer if trace else replace(answer, trace=None)

    @operation(tool="replay_trace", example="kg replay TRACE")
    def replay(self, trace: Handle) -> Replayed:
        """Ask a traced question again at its revision, and tell whether the answer is the same."""
        from kg.answers.ask.routing import FORMS, route

        recipe = read_handle(trace, Recipe, "a trace from `kg ask --trace`")
        if recipe.intent not in (None, *FORMS):
            raise BadInput(f"The trace has an intent that this version lacks: {recipe.intent!r:.40}.")
        names = [self._kept(recipe.revision, recipe.commit)]
        names += [self._kept(recipe.base, recipe.base_commit)] if recipe.base else []
        with self._reading(*names) as [reader, *before]:
            change = compare(before[0], reader) if before else None
            answer = self._explained(reader, change, route(recipe.question, recipe.intent), recipe)
            return Replayed(
                reader.revision, answer.trace is not None and answer.trace.digest == recipe.digest, answer
            )

    @operation(tool="context_pack", example="kg pack explain Cart.total\nkg pack pull_request --base v1.0")
    def pack(
        self,
        action: Annotated[
            Action,
            Meta(description="explain, review, tests, commit_message, pull_request or resolve_conflict"),
        ],
        target: Target | None = None,
        *,
        base: Base | None = None,
        budget: Annotated[int, Meta(description="tokens", ge=1000, le=10**6)] = 8000,
        at: At | None = None,
    ) -> Pack:
        """The context for one action, with each part's hash and origin, and a digest."""
        max_bytes = min(budget * BYTES_PER_TOKEN, self._window(1, 0).max_bytes)
        return self._packed(
            PackRequest(action, target and self._named(target), base, at, max_bytes, caller().is_model)
        )

    @operation(tool="pack_status", example="kg pack status HANDLE")
    def pack_status(self, handle: Handle) -> PackStatus:
        """Whether a context pack has gone stale, and which of its parts changed."""
        from kg.answers.packs.building import pack_status

        request = read_handle(handle, PackRequest, "the handle of a pack")
        try:
            # A person who checks a model's pack must compare it with what the model would see.
            with called_by(caller()._replace(is_model=caller().is_model or request.for_model)):
                return pack_status(request, self._packed(request))
        except (NotFound, Ambiguous) as error:
            with self._reading(request.at) as [reader]:
                return PackStatus(reader.revision, True, None, [], f"The pack is stale. {error}")

    def _explained(
        self, reader: GraphReader, change: Comparison | None, route: "Route", recipe: Recipe
    ) -> Explanation:
        from kg.answers.ask.answering import answer
        from kg.answers.ask.inquiry import Surroundings

        revision = replace(reader.revision, commit=recipe.commit)

        def commits(most: int, path: str | None) -> list[tuple[Commit, list[str]]]:
            log = self._log(revision, most, path) if revision.commit else []
            return [(commit, [file.path for file in files]) for commit, files in log]

        around = Surroundings(
            commits,
            lambda node: self._symbol_changes(revision, node, _SYMBOL_COMMITS),
            self._run_rule,
            change,
        )
        return answer(reader, route, around, self._window(recipe.limit, 0), recipe)

    def _kept(self, revision: str, commit: str | None) -> str:
        """A name that still leads to this very content."""
        for name in filter(None, (revision, commit, WORK_TREE)):
            with suppress(KgError), self._reading(name) as [reader]:
                if name == EMPTY or reader.revision.id == revision:
                    return name
        raise NotFound(
            f"The trace's revision {revision[:40]} is not kept here, and no commit is known to have its"
            " files."
        )

    def _packed(self, request: PackRequest) -> Pack:
        from kg.answers.packs.building import is_about_a_change, pack

        at = request.at
        if request.action == "commit_message" and at is None and self._source.has_staged_change():
            at = STAGED
        with self._reading_or_comparing(is_about_a_change(request), request.base, at) as (reader, change):
            commits = (
                self._commits_for(request.action, change.before.revision, reader.revision) if change else []
            )
            return pack(reader, change, commits, request)

    def _commits_for(self, action: Action, base: Revision, head: Revision) -> list[Commit]:
        if action == "commit_message" and base.commit:
            return [commit for commit, _ in self._log(base, _STYLE_COMMITS)]
        if not (base.commit and head.commit) or base.commit == head.commit:
            return []
        earlier = {commit.id for commit, _ in self._log(base, _MAX_COMMITS)}
        return [commit for commit, _ in self._log(head, _MAX_COMMITS) if commit.id not in earlier][
            :_MAX_COMMITS
        ]
