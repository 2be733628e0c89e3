"""A change set in the making: each step works on the result of the steps before it, and none on the disk."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kg.actions.changes.access import Access, data_of
from kg.actions.changes.text import EditedText
from kg.model.edits import FileRequest
from kg.model.errors import BadInput, NotFound, Refused, StaleBase
from kg.model.secrets import REDACTED
from kg.repo.journal import Write
from kg.repo.tree import MAX_BYTES, Entry, folders_above

MAX_FILES, MAX_SET_BYTES = 5000, 256 * 1024 * 1024
_BYTECODE = "__pycache__"
_HASH = re.compile(r"[0-9a-f]{12,64}")


class Draft:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.moved_from: dict[str, str] = {}
        self._before: dict[str, Entry | None] = {}
        self._after: dict[str, Entry | None] = {}
        self._deleted: set[str] = set()
        self._bytes = 0
        self._has_secrets = self._adds_marker = False

    def writes(self) -> list[Write]:
        if self._has_secrets and self._adds_marker:
            raise Refused(f"{REDACTED} stands for a secret, so it cannot be copied to another file.")
        changed = [path for path in sorted(self._after) if self._after[path] != self._before[path]]
        files = {path for path, entry in self._after.items() if entry and entry.data is not None}
        for path in changed:
            if clash := next(filter(files.__contains__, folders_above(path)), None):
                raise BadInput(f"{clash} cannot be both a file and the folder of {path}.")
        return [Write(path, self._before[path], self._after[path]) for path in changed]

    def request(self, requests: Sequence[FileRequest]) -> None:
        for each in requests:
            changes_text = bool(each.edits) + (each.content is not None)
            if changes_text > 1 or bool(changes_text or each.move_to) == each.delete:
                raise BadInput(f"For {each.path[:200]!r}, give `edits`, `content`, `move_to` or `delete`.")
            if each.content is not None and each.sha256 is None:
                self.create(each.path, each.content)
            elif changes_text:
                with self.editing(each.path, each.sha256 or "") as text:
                    if each.content is None:
                        text.edit(each.edits)
                    else:
                        text.replace(each.content)
            if each.move_to:
                self.move(each.path, each.move_to, each.sha256)
            if each.delete:
                self.delete(each.path, each.sha256)

    @contextmanager
    def editing(self, path: str, sha256: str | None) -> Iterator[EditedText]:
        """With None, the file is taken as it is."""
        path, entry = self._existing(path, sha256)
        text = EditedText(path, data_of(path, entry), screened=self.access.is_screened)
        if entry.mode is not None and not entry.mode & 0o222:
            raise Refused(f"{path} is read-only.")
        yield text
        self._has_secrets |= text.has_secrets
        self._adds_marker |= text.adds_marker
        self._set(path, entry._replace(data=text.data))

    def create(self, path: str, content: str) -> None:
        self._adds_marker |= REDACTED in content
        self._set(self._free(path), Entry(content.encode()))

    def overwrite(self, path: str, content: str) -> None:
        """With exactly this text, as for a generated file."""
        path, entry = self.present(path)
        if entry:
            data_of(path, entry)
        self._set(path, Entry(content.encode(), entry.mode if entry else None))

    def create_folder(self, path: str) -> None:
        self._set(self._free(path), Entry(None))

    def move(self, path: str, to: str, sha256: str | None) -> None:
        path, entry = self._existing(path, sha256)
        if entry.data is None:
            if (self.access.tree.checked(to) + "/").startswith(path + "/"):
                raise BadInput(f"{path} cannot be moved into itself.")
            self._free(to)
            names = self.access.tree.names_in(path)
            for name in names:
                if name != _BYTECODE:
                    self.move(f"{path}/{name}", f"{to}/{name}", None)
            if names:
                return  # a folder that moves leave empty goes when they are applied
            self.create_folder(to)
        else:
            self._set(to := self._free(to), entry)
            self.moved_from[to] = self.moved_from.pop(path, path)
        self._set(path, None)

    def delete(self, path: str, sha256: str | None) -> None:
        path, entry = self._existing(path, sha256)
        if entry.data is None and self.access.tree.names_in(path):
            raise Refused(f"{path} is not empty. Only one file or an empty folder can be deleted.")
        self._deleted |= {path, self.moved_from.get(path, path)}
        self._set(path, None)

    def present(self, path: str) -> tuple[str, Entry | None]:
        if (path := self.access.tree.checked(path)) not in self._after:
            if len(self._after) >= MAX_FILES:
                raise Refused(f"A change set holds at most {MAX_FILES:,} files.")
            self._before[path] = self.access.tree.get(self.access.to_write(path))
            self._set(path, self._before[path])
        return path, self._after[path]

    def _existing(self, path: str, sha256: str | None) -> tuple[str, Entry]:
        path, entry = self.present(path)
        if entry is None:
            raise NotFound(f"There is no file {path}. Paths are from the repository's root.")
        if sha256 is not None and entry.data is not None:
            if not _HASH.fullmatch(sha256 := sha256.strip().lower()):
                raise BadInput(
                    f"Give the sha256 of {path} as you read it, or at least its first 12 digits."
                    " Tools that show source give it."
                )
            base = self._before[self.moved_from.get(path, path)]
            if not base or base.data is None or not self.access.hash_of(path, base.data).startswith(sha256):
                raise StaleBase([path])
        return path, entry

    def _free(self, path: str) -> str:
        path, entry = self.present(path)
        if entry:
            raise StaleBase([path], exists=True)
        if path in self._deleted:  # it would pass for an edit, with no base and no approval
            raise BadInput(
                f"{path} cannot be deleted and made again in one set. Edit it, or delete it first."
            )
        return path

    def _set(self, path: str, entry: Entry | None) -> None:
        sizes = [len(each.data or b"") if each else 0 for each in (entry, self._after.get(path))]
        self._bytes += sizes[0] - sizes[1]
        if sizes[0] > MAX_BYTES or self._bytes > MAX_SET_BYTES:
            raise Refused(f"A file may have {MAX_BYTES:,} bytes, and a change set {MAX_SET_BYTES:,}.")
        self._after[path] = entry
