"""Edits that are applied at once. Each is a change set, so it can be undone."""

import os
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from kg.answers.changes import AppliedChanges
from kg.answers.naming import find_one
from kg.model.caller import caller
from kg.model.edits import MAX_EDITS, Edit, FileRequest, Hash, Move, NewFile, Path
from kg.model.operation import operation
from kg.workspace.arguments import Symbol
from kg.workspace.changes import Requests, Title, title_of
from kg.workspace.writing import Writing

if TYPE_CHECKING:
    from kg.actions.changes.draft import Draft

Content = Annotated[str, Meta(description="the whole text")]
Edits = Annotated[
    list[Edit],
    Meta(description="in order; `old` must occur once, unless `all`", min_length=1, max_length=MAX_EDITS),
]


class EditOperations(Writing):
    @operation(
        tool="apply_edits",
        example="""kg file edit FILE SHA256 '{"old": "= 2", "new": "= 3"}'""",
        effect="writes",
    )
    def file_edit(self, path: Path, sha256: Hash, edits: Edits) -> AppliedChanges:
        """Replace exact text in a file. Reports what broke, new diagnostics and the tests to run."""
        return self._requested("Edit", [FileRequest(self._named(path), sha256, edits)])

    @operation(
        tool="apply_file_edits",
        example="""kg files edit '{"path": "FILE", "sha256": "…", "edits": [{"old": "2", "new": "3"}]}'""",
        effect="writes",
    )
    def files_edit(self, files: Requests, *, title: Title | None = None) -> AppliedChanges:
        """Edit, create and move several files as one change, all or nothing."""
        return self._write(title or title_of("Change", files), lambda draft: draft.request(files))

    @operation(tool="write_file", example='kg file write FILE SHA256 "$(cat draft)"', effect="writes")
    def file_write(self, path: Path, sha256: Hash, content: Content) -> AppliedChanges:
        """Replace the whole text of a file that exists."""
        return self._requested("Write", [FileRequest(self._named(path), sha256, content=content)])

    @operation(
        tool="replace_symbol",
        example="kg symbol replace FILE::rate SHA256 'def rate(): return 3'",
        effect="writes",
    )
    def symbol_replace(
        self,
        symbol: Symbol,
        sha256: Hash,
        source: Annotated[
            str,
            Meta(description="the new definition, signature included; decorators stay unless it has some"),
        ],
    ) -> AppliedChanges:
        """Replace a function, method or class: its signature and body."""
        from kg.actions.changes.symbols import replace_symbol

        def fill(draft: "Draft") -> None:
            with self._reading(None) as [reader]:
                replace_symbol(draft, reader, find_one(reader, self._named(symbol)), sha256, source)

        return self._write(f"Replace {symbol}", fill)

    @operation(tool="create_file", example="kg file create FILE 'RATE = 2'", effect="writes")
    def file_create(self, path: Path, content: Content) -> AppliedChanges:
        """Create a new file, and the folders above it."""
        return self._requested("Create", [FileRequest(self._new(path), content=content)])

    @operation(
        tool="create_files", example="""kg files create '{"path": "FILE", "content": ""}'""", effect="writes"
    )
    def files_create(
        self,
        files: Annotated[list[NewFile], Meta(description="the new files", min_length=1, max_length=5000)],
    ) -> AppliedChanges:
        """Create several new files, all or nothing."""
        return self._requested("Create", [FileRequest(each.path, content=each.content) for each in files])

    @operation(tool="create_directory", example="kg folder create FOLDER", effect="writes")
    def folder_create(self, path: Path) -> AppliedChanges:
        """Create an empty folder."""
        return self._write(f"Create {path}", lambda draft: draft.create_folder(self._new(path)))

    @operation(tool="move_path", example="kg file move FILE lib/new.py", effect="writes")
    def file_move(
        self,
        path: Path,
        to: Annotated[str, Meta(description="the new path, where nothing is yet", min_length=1)],
        *,
        sha256: Hash | None = None,
    ) -> AppliedChanges:
        """Move or rename a file or folder. Imports are not rewritten: the reply lists those that broke."""
        return self._requested("Move", [FileRequest(self._named(path), sha256, move_to=self._new(to))])

    @operation(
        tool="move_paths", example="""kg files move '{"path": "FILE", "to": "lib/new.py"}'""", effect="writes"
    )
    def files_move(
        self, moves: Annotated[list[Move], Meta(description="in order", min_length=1, max_length=5000)]
    ) -> AppliedChanges:
        """Move several files or folders, all or nothing."""
        return self._requested(
            "Move", [FileRequest(each.path, each.sha256, move_to=each.to) for each in moves]
        )

    @operation(tool="delete_path", example="kg file delete FILE --sha256 SHA256", effect="writes")
    def file_delete(self, path: Path, *, sha256: Hash | None = None) -> AppliedChanges:
        """Delete one file or an empty folder. A person must approve each deletion."""
        from kg.actions.changes.approvals import for_deleting

        with self._lock:
            ledger, changes, revision = self._planned(
                f"Delete {path}", lambda draft: draft.delete(self._named(path), sha256)
            )
            if caller().is_operator:  # `_apply` asks for every other caller
                self._require_approval(for_deleting(ledger, changes.files))
            done = self._apply(ledger, changes, changes.files)
        return self._feedback(revision, *done)

    def _new(self, path: str) -> str:
        """For a person in a subfolder, a path whose folder exists from there means that place."""
        whole = os.path.normpath(os.path.join(start := self._location.start, path))
        if start == self.root or not caller().is_operator or os.path.isabs(path):
            return path
        return os.path.relpath(whole, self.root) if os.path.isdir(os.path.dirname(whole)) else path

    def _requested(self, verb: str, files: list[FileRequest]) -> AppliedChanges:
        return self._write(title_of(verb, files), lambda draft: draft.request(files))
