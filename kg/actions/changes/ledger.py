"""Keeps a work tree's change sets, and applies and undoes them."""

import hashlib
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy

import msgspec

from kg.model.caller import caller
from kg.model.changes import WAITING, ChangeSet, Content, FileState, PlannedFile
from kg.model.errors import Ambiguous, BadInput, KgError, NotFound, NothingToChange, Refused, StaleBase
from kg.model.record import now, timestamp
from kg.model.secrets import shown_sha256
from kg.model.text import shorten
from kg.repo.journal import Journal, Write
from kg.repo.location import Location, short_digest, user_secret
from kg.repo.tree import FOLDER, Entry, Tree, folders_above, name_of
from kg.store.records import Records

MAX_PENDING = KEPT = 200
_SLACK = 20  # a sweep reads every set, so it is not done each time
_ORPHAN_SECONDS = 30 * 24 * 3600  # a removed work tree may be made again


class Ledger:
    def __init__(self, location: Location, records: Records) -> None:
        self._records, self._tree, self._group = records, Tree.of(location), short_digest(location.key)
        self._location = location
        self._state = location.state
        self._journal = Journal(location, self._is_confirmed)
        self._unsaved: dict[str, bytes] = {}  # the contents of sets that are not stored yet

    def recover(self) -> None:
        with self._journal.locked():
            pass

    def all(self) -> list[ChangeSet]:
        """Those that wait come first, and the latest first."""
        latest_first = self._records.all(ChangeSet, self._group)[::-1]
        return sorted(latest_first, key=lambda each: each.state != "pending")

    def named(self, name: str) -> ChangeSet:
        if len(name := name.strip().lower()) < 4:
            raise BadInput("Give a change set's id, or at least its first 4 characters.")
        ids = sorted(id for id in self._records.ids(ChangeSet) if id.startswith(f"{self._group}/{name}"))
        if len(ids) > 1:
            raise Ambiguous(f"Several change sets begin with {name}.", [id.partition("/")[2] for id in ids])
        if not (found := ids and self._records.get(ChangeSet, ids[0])):
            raise NotFound(f"There is no change set {name[:80]!r} in this work tree. See `kg changes`.")
        return found

    def safe(self, name: str | None) -> str | None:
        """A content's name for an id or a request, which anyone may read."""
        data = self.data(name)
        return name if data is None else shown_sha256(data, user_secret(self._state))

    def planned(self, title: str, writes: Sequence[Write], moved_from: dict[str, str]) -> ChangeSet:
        """It is stored when it is proposed or applied."""
        if not writes:
            raise NothingToChange("That would change nothing.")
        files, paths = [], {write.path for write in writes}
        for path, before, after in writes:
            names, source = (name_of(before), name_of(after)), moved_from.get(path)
            for name, entry in zip(names, (before, after), strict=True):
                if name and entry and entry.data is not None:
                    self._unsaved[name] = entry.data
            mode = (after or before or Entry(None)).mode
            files.append(PlannedFile(path, *names, mode, source if after and source in paths else None))
        content = msgspec.json.encode(
            [(f.path, self.safe(f.base), self.safe(f.result), f.moved_from) for f in files]
        )
        id = f"{self._group}/{hashlib.sha256(content).hexdigest()[:16]}"
        made = ChangeSet(id, shorten(" ".join(title.split()), 200), caller().name, now(), files)
        if known := self._records.get(ChangeSet, id):
            for file, earlier in zip(files, known.files, strict=True):
                if earlier.by_person and earlier.state == "rejected" and not caller().is_operator:
                    raise Refused(f"A person has rejected this very change to {file.path}, in {known.name}.")
                if earlier.state == "accepted":
                    file.state, file.by_person = earlier.state, earlier.by_person
        return made

    def propose(self, changes: ChangeSet) -> None:
        with self._records.changing():
            if sum(each.state == "pending" and each.id != changes.id for each in self.all()) >= MAX_PENDING:
                raise Refused(f"{MAX_PENDING} change sets are pending. Apply or reject some first.")
            self._save(changes)

    def decide(self, name: str, paths: Sequence[str], state: FileState) -> ChangeSet:
        """With no paths, on all that is not applied. The two ends of a move are decided together."""
        with self._journal.locked(), self._records.changing():
            changes = self.named(name)
            wanted = {file_in(changes, self._tree.checked(path)).path for path in paths}
            moves = [{file.path, file.moved_from} for file in changes.files if file.moved_from]
            while joined := [move for move in moves if move & wanted and not move <= wanted]:
                wanted.update(*joined)
            chosen = [file for file in changes.files if file.path in wanted or not paths]
            if not (chosen := [file for file in chosen if file.state != "applied"]):
                raise Refused(f"That is applied already. `kg changes undo {changes.name}` takes it back.")
            is_person = caller().is_operator
            for file in chosen:
                if file.state == "accepted" and not is_person:
                    raise Refused(f"A person has accepted {file.path}, so only a person can reject it.")
                file.state, file.by_person = state, is_person or (file.by_person and file.state == state)
            self._save(changes)
        return changes

    def apply(self, changes: ChangeSet, files: Sequence[PlannedFile]) -> tuple[ChangeSet, list[Write]]:
        return self._write(changes, files, "applied")

    def undo(self, changes: ChangeSet, files: Sequence[PlannedFile]) -> tuple[ChangeSet, list[Write]]:
        return self._write(changes, files, "undone")

    def data(self, name: str | None) -> bytes | None:
        if name in (None, FOLDER):
            return None
        if name in self._unsaved:
            return self._unsaved[name]
        if not (content := self._records.get(Content, name or "")):
            raise KgError("This change set is no longer kept.")
        return zlib.decompress(content.compressed)

    def is_stale(self, file: PlannedFile) -> bool:
        """Whether it could no longer be applied or, if it is applied, be undone."""
        with suppress(KgError):
            return name_of(self._tree.get(file.path)) != (
                file.result if file.state == "applied" else file.base
            )
        return True

    def _write(
        self, changes: ChangeSet, files: Sequence[PlannedFile], state: FileState
    ) -> tuple[ChangeSet, list[Write]]:
        with self._journal.locked():
            writes = self._writes(files, forward=state == "applied")
            stored = self._records.get(ChangeSet, changes.id)
            if not self._unsaved and stored and stored.files != changes.files:
                raise Refused(f"Somebody has just decided on {changes.name}. Look at it again.")
            changes, paths = deepcopy(changes), {file.path for file in files}
            missing = {folder for w in writes if w.after for folder in self._tree.missing_folders(w.path)}
            if state == "applied":
                emptied = {above for file in files for above in folders_above(file.moved_from or "")}
                changes.made_folders = tuple(sorted({*changes.made_folders, *missing}))
            else:
                emptied, changes.made_folders = set(changes.made_folders), ()
            writes += self._made(missing - paths, files)
            writes += self._emptied(emptied - paths, writes)
            # Nothing goes before all that replaces it is there.
            coming = sorted((write for write in writes if write.after), key=lambda write: write.path)
            going = sorted((write for write in writes if not write.after), key=lambda write: write.path)
            for file in changes.files:
                if file.path in paths:
                    file.state, file.by_person = state, False

            def confirm(token: str) -> None:
                changes.last_write = token
                self._save(changes)

            self._journal.write(changes.id, coming + going[::-1], confirm)
        return changes, writes

    def _writes(self, files: Sequence[PlannedFile], *, forward: bool) -> list[Write]:
        present = {file.path: self._tree.get(file.path) for file in files}
        if stale := [f.path for f in files if name_of(present[f.path]) != (f.base if forward else f.result)]:
            raise StaleBase(stale)
        went = {file.moved_from: file.path for file in files}
        writes = []
        for file in files:
            name, origin = (file.result, file.moved_from) if forward else (file.base, went.get(file.path))
            like = present.get(origin or "") or present[file.path]
            after = Entry(self.data(name), like.mode if like else file.mode) if name else None
            writes.append(Write(file.path, present[file.path], after))
        return writes

    def _made(self, folders: Iterable[str], files: Sequence[PlannedFile]) -> list[Write]:
        """A folder that files move to, or back to, has the mode of the one that they leave."""
        like: dict[str, str] = {}
        for file in files:
            ends = (reversed(folders_above(path)) for path in (file.path, file.moved_from or ""))
            for to, source in zip(*ends, strict=False):
                like |= {to: source, source: to}
        sources = {folder: self._tree.get(like[folder]) if folder in like else None for folder in folders}
        return [
            Write(folder, None, source if source and source.data is None else Entry(None))
            for folder, source in sources.items()
        ]

    def _emptied(self, folders: Iterable[str], writes: Sequence[Write]) -> list[Write]:
        """Removals of those that the writes leave empty."""
        gone, found = {write.path for write in writes if not write.after}, []
        needed = {above for write in writes if write.after for above in folders_above(write.path)}
        for folder in sorted(set(folders) - needed, reverse=True):
            with suppress(KgError):  # it is no folder any more
                if gone.issuperset(f"{folder}/{name}" for name in self._tree.names_in(folder)):
                    found.append(Write(folder, self._tree.get(folder), None))
                    gone.add(folder)
        return found

    def _save(self, changes: ChangeSet) -> None:
        changes.time = now()
        with self._records.changing():
            for name, data in self._unsaved.items():
                self._records.add(Content(name, zlib.compress(data, 1)))
            is_new = not self._records.delete(ChangeSet, changes.id)  # so that it comes last
            self._records.add(changes)
            if is_new and (count := len(self._records.ids(ChangeSet))) > KEPT and not count % _SLACK:
                self._forget_oldest()

    def _forget_oldest(self) -> None:
        for old in [each for each in self.all() if each.state != "pending"][KEPT:]:
            self._records.delete(ChangeSet, old.id)
        long_ago = timestamp(time.time() - _ORPHAN_SECONDS)
        groups = set(map(short_digest, self._location.keys()))
        for each in self._records.all(ChangeSet):
            if each.group not in groups and each.time < long_ago:
                self._records.delete(ChangeSet, each.id)
        files = (file for each in self._records.all(ChangeSet) for file in each.files)
        for name in self._records.ids(Content) - {
            name for file in files for name in (file.base, file.result)
        }:
            self._records.delete(Content, name)

    def _is_confirmed(self, id: str, token: str) -> bool:
        stored = self._records.get(ChangeSet, id)
        return stored is not None and stored.last_write == token


def to_apply(changes: ChangeSet) -> list[PlannedFile]:
    """The accepted files. Where there are none, the undecided ones, or else those that were undone."""
    for state in (*WAITING[::-1], "undone"):
        if files := [file for file in changes.files if file.state == state]:
            return files
    return []


def file_in(changes: ChangeSet, path: str) -> PlannedFile:
    for file in changes.files:
        if file.path == path:
            return file
    raise NotFound(
        f"{changes.name} does not change {path}. It changes:", [f.path for f in changes.files[:20]]
    )
