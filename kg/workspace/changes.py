"""Change sets: proposed, previewed, decided on, applied and undone."""

from typing import Annotated, Literal

from msgspec import Meta

from kg.answers.changes import AppliedChanges, ChangePreview, ChangeSets
from kg.model.caller import caller
from kg.model.edits import FileRequest
from kg.model.errors import Refused
from kg.model.operation import operation
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.writing import LISTED, Writing

Id = Annotated[str, text("a change set's id")]
Files = Annotated[list[str], Meta(description="paths; default: the whole set", max_length=5000)]
Requests = Annotated[
    list[FileRequest], Meta(description="what to do to each file", min_length=1, max_length=5000)
]
Title = Annotated[str, text("what the change is for")]
State = Annotated[
    Literal["pending", "applied", "undone", "rejected"],
    Meta(description="pending, applied, undone or rejected"),
]


class ChangeOperations(Writing):
    @operation(tool="list_changes", example="kg changes\nkg changes --state pending", needs="checkout")
    def changes(self, *, state: State | None = None, limit: Limit = 20, offset: Offset = 0) -> ChangeSets:
        """The change sets of this work tree: those that wait, then the latest."""
        from kg.actions.changes.showing import summary

        with self._reading(None) as [reader]:
            found = [each for each in self._ledger().all() if state in (None, each.state)]
            return ChangeSets(reader.revision, self._window(limit, offset).page(found, summary))

    @operation(tool="preview_changes", example="kg changes show ID", needs="checkout")
    def changes_show(
        self,
        id: Id,
        *,
        file: Annotated[str, text("only this file's diff, which `offset` then pages through")] | None = None,
        limit: Limit = LISTED,
        offset: Offset = 0,
    ) -> ChangePreview:
        """A change set's diffs, and the callers that it would break, new drift, risk and tests to run."""
        return self._preview(self._ledger().named(id), file, limit, offset)

    @operation(
        tool="propose_changes",
        example="""kg changes propose '{"path": "FILE", "move_to": "lib/new.py"}' --title Tidy""",
        effect="records",
        needs="checkout",
    )
    def changes_propose(self, files: Requests, *, title: Title | None = None) -> ChangePreview:
        """A dry run of edits to several files: see what they would break, and keep them to apply later."""
        return self._propose(title or title_of("Change", files), lambda draft: draft.request(files))

    @operation(
        tool=None,
        example="kg changes accept ID --files FILE",
        effect="records",
        operator=True,
        needs="checkout",
    )
    def changes_accept(self, id: Id, *, files: Files | None = None) -> ChangePreview:
        """Accept a change set, or some of its files. Only those are then applied."""
        with self._lock:
            return self._preview(self._ledger().decide(id, files or (), "accepted"))

    @operation(tool="reject_changes", example="kg changes reject ID", effect="records", needs="checkout")
    def changes_reject(self, id: Id, *, files: Files | None = None) -> ChangePreview:
        """Reject a change set, or some of its files."""
        with self._lock:
            return self._preview(self._ledger().decide(id, files or (), "rejected"))

    @operation(tool="apply_changes", example="kg changes apply ID", effect="writes")
    def changes_apply(self, id: Id) -> AppliedChanges:
        """Write a change set, all or nothing: its accepted files, or else all that are not rejected."""
        from kg.actions.changes.ledger import to_apply

        with self._lock:
            (access, revision), ledger = self._access(), self._ledger()
            if not (files := to_apply(changes := ledger.named(id))):
                raise Refused(f"{changes.name} is {changes.state}, so there is nothing to apply.")
            for file in files:
                access.to_write(file.path)
            done = self._apply(ledger, changes, files)
        return self._feedback(revision, *done)

    @operation(tool="undo_changes", example="kg changes undo ID", effect="writes")
    def changes_undo(self, id: Id) -> AppliedChanges:
        """Undo an applied change set or edit, unless one of its files has changed since."""
        from kg.actions.changes.approvals import for_undoing

        with self._lock:
            (access, revision), ledger = self._access(), self._ledger()
            changes = ledger.named(id)
            if not (files := [file for file in changes.files if file.state == "applied"]):
                raise Refused(f"{changes.name} is {changes.state}, so there is nothing to undo.")
            for file in files:
                access.to_write(file.path)
            if not caller().is_operator:
                self._require_approval(for_undoing(ledger, files))
            done = ledger.undo(changes, files)
        return self._feedback(revision, *done)


def title_of(verb: str, files: list[FileRequest]) -> str:
    return f"{verb} {', '.join(dict.fromkeys(each.path for each in files))}"
