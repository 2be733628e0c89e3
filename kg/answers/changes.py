"""Replies about change sets."""

from collections.abc import Iterator
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from kg.answers.change.effects import Effects
from kg.answers.replies import Answer, Page, Screen
from kg.model.text import counted

NO_PROOF = "Static checks do not replace tests."


class ChangeSummary(Struct):
    id: str
    title: str
    state: str  # pending, applied, undone or rejected
    author: str
    time: str
    files: int

    def text(self) -> str:
        about = f"{counted(self.files, 'file')}, by {self.author}, {self.time}"
        return f"{self.id} {self.state}: {self.title} ({about})"


class ChangeSets(Answer):
    sets: Page[ChangeSummary]

    def lines(self) -> Iterator[str]:
        yield from self.sets.lines(ChangeSummary.text, "Change sets", empty="No change sets.")


class FileDiff(Struct):
    path: str
    change: str  # created, edited, moved or deleted
    moved_from: str | None
    state: str  # pending, accepted, rejected, applied or undone
    base: str | None  # a SHA-256, `folder`, or None where nothing may be there
    sha256: str | None  # the same, of the result
    stale: bool  # the file on disk is no longer what it would be applied to, or undone from
    added: int
    removed: int
    diff: str  # unified hunks, or as much as fits
    next_offset: int | None  # ask for this file with this `offset` for the rest of its diff

    def text(self) -> str:
        name = f"{self.moved_from} → {self.path}" if self.moved_from else self.path
        notes = [self.state] * (self.state != "pending") + ["stale"] * self.stale
        head = f"{self.change} {name} +{self.added} -{self.removed}" + "".join(f" [{each}]" for each in notes)
        more = [f"… more: ask for this file with offset {self.next_offset}"] * (self.next_offset is not None)
        return "\n".join([head, *[self.diff] * bool(self.diff), *more])


class ChangePreview(Answer):
    change_set: ChangeSummary | None  # None where a refactor finds nothing to change
    files: Page[FileDiff]  # a move is one entry
    effects: Effects | None  # of what would be applied; None where that is nothing, or is stale
    next_step: str

    def screened(self, whole: Screen, secrets: Screen) -> Self:
        return replace(whole(replace(self, files=Page([], 0, None))), files=secrets(self.files))

    def lines(self) -> Iterator[str]:
        if self.change_set:
            yield f"Change set {self.change_set.text()}"
        yield from self.files.lines(FileDiff.text)
        if self.effects:
            yield from self.effects.lines()
        yield self.next_step


class WrittenFile(Struct):
    path: str
    change: str  # created, edited or deleted
    sha256: str | None  # for the next edit

    def text(self) -> str:
        return f"{self.change} {self.path}" + (f" sha256 {self.sha256}" if self.sha256 else "")


class Remark(Struct, frozen=True):
    """A diagnostic."""

    path: str
    line: int
    column: int
    severity: str
    code: str
    source: str
    message: str

    def text(self) -> str:
        place = f"{self.path}:{self.line}:{self.column}"
        return f"{place} {self.severity} {self.code}: {self.message}"


class Observation(Struct):
    """The diagnostics of a whole set."""

    checked_by: list[str]
    introduced: Page[Remark]
    resolved: Page[Remark]
    notes: list[str]

    def lines(self) -> Iterator[str]:
        yield from self.introduced.lines(Remark.text, "Diagnostics introduced")
        yield from self.resolved.lines(Remark.text, "Diagnostics resolved")
        if not self.introduced.total:
            by = (
                f"No new diagnostics ({', '.join(self.checked_by)})."
                if self.checked_by
                else "Nothing checks these files."
            )
            yield f"{by} {NO_PROOF}"
        yield from self.notes


class AppliedChanges(Answer):
    change_set: ChangeSummary
    files: Page[WrittenFile]
    observation: Observation
    effects: Effects | None  # None if the graph could not be read, as `observation.notes` then says

    def lines(self) -> Iterator[str]:
        done = "Undid" if self.change_set.state == "undone" else "Applied"
        yield f"{done} change set {self.change_set.id}:"
        yield from self.files.lines(WrittenFile.text)
        yield from self.observation.lines()
        if self.effects:
            yield from self.effects.lines()


class CodeAction(Struct):
    title: str
    kind: str
    server: str
    code: str | None  # of the diagnostic that it fixes
    line: int | None

    def text(self) -> str:
        about = f"line {self.line}, {self.code}" if self.line else self.kind
        return f"{self.title} ({about})"


class CodeActions(Answer):
    actions: Page[CodeAction]

    def lines(self) -> Iterator[str]:
        yield from self.actions.lines(CodeAction.text, "Actions", empty="No edit is offered here.")
