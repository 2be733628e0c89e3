"""What every operation that writes shares: a draft becomes a change set, which is previewed or applied."""

import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from kg.answers.change.breakage import user_files
from kg.answers.change.comparison import Comparison, compare
from kg.answers.change.effects import Effects, effects
from kg.answers.changes import AppliedChanges, ChangePreview
from kg.answers.derived import files_of
from kg.answers.design.gate import all_issues, brought_by
from kg.answers.replies import Window
from kg.model.caller import Deadline, called_by, caller
from kg.model.changes import ChangeSet, PlannedFile
from kg.model.errors import Cancelled, KgError, Refused
from kg.model.operation import NEEDS_WRITING
from kg.model.revision import PROPOSAL, Revision
from kg.workspace.recovery import Recovering
from kg.workspace.servers import ServerQuestions

if TYPE_CHECKING:
    from kg.actions.changes.access import Access
    from kg.actions.changes.approvals import Asked
    from kg.actions.changes.diagnostics import Observer
    from kg.actions.changes.draft import Draft
    from kg.actions.changes.ledger import Ledger
    from kg.ingest.lsp.client import Client
    from kg.repo.journal import Write

LISTED = 20  # of each list in the reply to a write


class Writing(Recovering, ServerQuestions):
    _unapproved: tuple[str, ...] = ()  # the servers that a reply has told of

    def prepare(self) -> None:
        """A server that may write loads what its first edit would wait for."""
        super().prepare()
        if self._writable and self.has_checkout:
            for module in ("approvals", "diagnostics", "showing"):
                import_module("kg.actions.changes." + module)
            import_module("kg.ingest.lsp.client")

    def _access(self) -> tuple["Access", Revision]:
        from kg.actions.changes.access import Access
        from kg.store.screening.reader import ScreenedReader

        with self._reading(None) as [reader]:
            if isinstance(reader, ScreenedReader):
                return Access(self._location, files_of(reader.unscreened), reader.hides), reader.revision
            return Access(self._location, (), None), reader.revision

    def _planned(self, title: str, fill: Callable[["Draft"], object]) -> tuple["Ledger", ChangeSet, Revision]:
        from kg.actions.changes.draft import Draft

        access, revision = self._access()
        draft, ledger = Draft(access), self._ledger()
        fill(draft)
        return ledger, ledger.planned(title, draft.writes(), draft.moved_from), revision

    def _propose(self, title: str, fill: Callable[["Draft"], object]) -> ChangePreview:
        with self._lock:
            ledger, changes, _ = self._planned(title, fill)
            ledger.propose(changes)
            return self._preview(changes)

    def _write(self, title: str, fill: Callable[["Draft"], object]) -> AppliedChanges:
        """Applies what `fill` drafts, and reports what that did."""
        with self._lock:
            ledger, changes, revision = self._planned(title, fill)
            done = self._apply(ledger, changes, changes.files)
        return self._feedback(revision, *done)

    def _save(self, title: str, contents: dict[str, str]) -> None:
        """Writes files that kg makes, whatever they hold now, with no report."""
        from kg.actions.changes.draft import Draft

        with self._lock:
            draft, ledger = Draft(self._access()[0]), self._ledger()
            for path, content in contents.items():
                draft.overwrite(path, content)
            if writes := draft.writes():
                self._apply(ledger, changes := ledger.planned(title, writes, {}), changes.files)

    def _apply(
        self, ledger: "Ledger", changes: ChangeSet, files: Sequence[PlannedFile]
    ) -> tuple[ChangeSet, list["Write"]]:
        from kg.actions.changes import approvals

        if not self._writable:
            raise Refused(NEEDS_WRITING)
        if not caller().is_operator:
            self._require_approval(approvals.for_applying(ledger, files))
        return ledger.apply(changes, files)

    def _require_approval(self, asked: "Asked") -> None:
        if asked.details:
            self._permit_once(*asked)

    def _preview(
        self, changes: ChangeSet, path: str | None = None, limit: int = LISTED, offset: int = 0
    ) -> ChangePreview:
        from kg.actions.changes.ledger import to_apply
        from kg.actions.changes.showing import diffs, summary

        with self._lock:
            (access, revision), ledger, found = self._access(), self._ledger(), None
            window, files = self._window(limit, offset).shared_by(2), to_apply(changes)
            if stale := [file.path for file in files if ledger.is_stale(file)]:
                step = f"It cannot be applied: {', '.join(stale[:5])} changed since it was made."
            elif files:
                step = f"Nothing is written until it is applied: {_how('apply', changes, self._writable)}"
                if path is None:
                    contents = {file.path: ledger.data(file.result) for file in files}
                    with self._indexer.proposing(contents), self._reading(None, PROPOSAL) as readers:
                        found = self._effects(compare(readers[0], readers[1]), window)
            elif changes.state == "applied":
                step = f"To take it back: {_how('undo', changes, self._writable)}"
            else:
                step = "Nothing of it will be applied."
            shown = diffs(ledger, access, changes, path, window)
            return ChangePreview(revision, summary(changes), shown, found, step)

    def _effects(self, change: Comparison, window: Window, *, is_undo: bool = False) -> Effects:
        # To put a signature back is not to leave the design.
        issues = all_issues(change.after, None if is_undo else change, self._run_rule)
        return effects(change, brought_by(change, issues, self._run_rule), window)

    def _feedback(self, before: Revision, changes: ChangeSet, writes: list["Write"]) -> AppliedChanges:
        """The files are written, so whatever fails here is a note and no error."""
        from kg.actions.changes.diagnostics import Observer
        from kg.actions.changes.showing import summary, written

        window, found, revision = self._window(LISTED, 0).shared_by(2), None, before
        observer = Observer(writes, changes.moves)
        try:
            with self._reading(before.id, None) as [earlier, reader]:
                change, revision = compare(earlier, reader), reader.revision
                found = self._effects(change, window, is_undo=changes.state == "undone")
                observer.compare_graphs(earlier, reader, user_files(change))
            for language, paths in observer.by_language().items():
                self._diagnose(observer, language, paths, (before.id, revision.id))
        except KgError as error:
            observer.notes.append(f"The files are written, but could not be checked: {error.message}")
        key = self._source.secret if caller().is_model else None
        files = window._replace(limit=len(writes)).shared_by(4).page(writes, lambda each: written(each, key))
        return AppliedChanges(
            revision, summary(changes), files, observer.observation(window.shared_by(2)), found
        )

    def _diagnose(
        self, observer: "Observer", language: str, paths: list[str], revisions: tuple[str, str]
    ) -> None:
        """With the first checker that works. None is started that waits for a person's approval."""
        from kg.actions.changes.diagnostics import SERVER_SECONDS
        from kg.ingest.lsp.registry import find
        from kg.ingest.lsp.ruff import ruff

        def observe(client: "Client") -> None:
            before, after = observer.ask(client, paths, revisions[0])
            with called_by(who), self._reading(None) as [reader]:
                if reader.revision.id == revisions[1]:
                    self._publish_diagnostics(
                        reader, client.name, {path: after[path].found for path in after}
                    )
                    observer.add(client, revisions[1], before, after)
                else:
                    observer.notes.append(
                        f"Files changed while {client.name} ran, so its report is left out."
                    )

        who, servers = caller(), [find(self.root, language), *([ruff()] if language == "python" else [])]
        approved = [each for each in servers if each and self._is_permitted(each.command())]
        if (main := servers[0]) and main not in approved and main.program not in self._unapproved:
            self._unapproved += (main.program,)
            asks = f"semantic_diagnostics, or `kg semantic diagnostics {paths[0]}`, asks for that."
            observer.notes.append(f"{main.server.name} would check more, once it is approved: {asks}")
        for server in approved:
            hurried = who._replace(cancelled=Deadline(time.monotonic() + SERVER_SECONDS))
            try:
                with called_by(hurried), self._following(self._running(server)) as client:
                    observe(client)
                    return
            except KgError as error:
                why = f"It took over {SERVER_SECONDS} s." if isinstance(error, Cancelled) else error.message
                observer.notes.append(f"{server.server.name} could not check this. {why}")
        if language == "python":
            from kg.actions.trust import permit_unasked

            alone = ruff(isolated=True)
            with self._servers.using(alone, permit_unasked(self.root, alone.command())) as client:
                observe(client)


def _how(verb: str, changes: ChangeSet, writable: bool) -> str:
    command = f"`kg changes {verb} {changes.name}`"
    if not caller().is_model:
        return command
    return f"{verb}_changes(id={changes.name!r})" if writable else f"ask a person to run {command}"
