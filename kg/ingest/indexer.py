"""Makes sure that a revision is stored: the work tree as it is now, a commit, or one from the history."""

import gc
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xxhash import xxh3_64_hexdigest

from kg.ingest.version import builder_version
from kg.model.errors import BadInput
from kg.model.revision import EMPTY, PROPOSAL, STAGED, WORK_TREE, Digests, Origin, Progress, Revision, Work
from kg.repo.entering import EnteringWorkTree
from kg.repo.location import Location
from kg.repo.snapshot import Snapshot
from kg.store.records import Records
from kg.store.sqlite.database import Database, Stored

if TYPE_CHECKING:  # a request that finds nothing changed never imports these
    from kg.ingest.manifest import Manifest
    from kg.ingest.workers.pool import Pool

REVISION_ID = re.compile(r"r[0-9a-f]{16}")


class Indexer:
    def __init__(self, location: Location, database: Database, records: Records, progress: Progress) -> None:
        self._location, self._database, self._records, self._progress = location, database, records, progress
        self._version = builder_version()
        self._work_tree = EnteringWorkTree(location, self._keeps_proof)
        self.is_proving = False  # evidence or a plan is about to name a revision
        self._pool: Pool | None = None
        self._current: tuple[Snapshot, Stored] | None = None
        self._manifest: tuple[tuple[int, bytes], Manifest] | None = None  # the last one built
        self._overlaid: tuple[tuple[int, str], Stored] | None = None  # the last, by its base and builder
        self._proposal: Mapping[str, bytes | None] | None = None
        self.work = Work()

    def close(self) -> None:
        self._work_tree.close()
        if self._pool:
            self._pool.close()

    def prepare(self) -> None:
        """For a process that stays: makes the next edit quick to notice and to index."""
        self._work_tree.watch()
        self.workers().warm()
        self.sync(None)

    def _keeps_proof(self) -> bool:
        return self.is_proving or self._records.has_any("evidence", "verification-plan")

    def forget(self) -> None:
        """Call when a revision turns out to have been pruned by another process."""
        self._current = self._overlaid = None

    def sync(self, name: str | None) -> tuple[Stored, Revision]:
        stored, revision = self.sync_files(name)
        stamps = revision.origin != "empty" and self._records.stamps()
        return self._with_records(stored, revision, stamps) if stamps else stored, revision

    def sync_files(self, name: str | None) -> tuple[Stored, Revision]:
        """The revision as its files alone give it."""
        self.work = Work()
        if name is None or name == WORK_TREE:
            return self._sync_work_tree()
        if name == PROPOSAL and self._proposal is not None:
            return self._sync_proposal(self._proposal)
        if name == EMPTY:
            return self._sync_empty()
        if name == STAGED and self._location.has_git:
            return self._sync_staged()
        return self._sync_recorded(name) if REVISION_ID.fullmatch(name) else self._sync_commit(name)

    @contextmanager
    def proposing(self, contents: Mapping[str, bytes | None]) -> Iterator[None]:
        """Inside, `PROPOSAL` names the work tree with these contents. None stands for no file."""
        self._proposal = contents
        try:
            yield
        finally:
            self._proposal = None

    def _with_records(self, plain: Stored, revision: Revision, stamps: dict[str, str]) -> Stored:
        database, builder = self._database, self._version + xxh3_64_hexdigest(repr(stamps).encode())
        if self._overlaid and self._overlaid[0] == (plain.serial, builder):
            return self._overlaid[1]
        with database.reading():
            stored = database.revision(plain.id, builder)
        if stored is None:
            from kg.ingest.overlays import Overlay, apply_overlays

            with database.writing():
                if not database.holds(plain):  # it was pruned, which the caller finds too, and asks again
                    return plain
                overlay = Overlay(database, self._records, plain, revision, self._built(plain))
                apply_overlays(overlay, stamps)
                built = overlay.manifest
                stored = database.add_revision(builder, plain.digests, built.membership(), built.totals())
                self._prune()
        self._overlaid = (plain.serial, builder), stored
        return stored

    def _built(self, stored: Stored | None) -> "Manifest | None":
        if stored and self._manifest and self._manifest[0] == (stored.serial, stored.membership):
            return self._manifest[1]
        return None

    def _named(self, stored: Stored, origin: Origin, commit: str | None) -> tuple[Stored, Revision]:
        return stored, Revision(stored.id, origin, commit, self._location.root)

    def _sync_work_tree(self) -> tuple[Stored, Revision]:
        snapshot, database, root = self._work_tree.snapshot(), self._database, self._location.root
        if self._current and self._current[0] is snapshot:
            return self._named(self._current[1], "worktree", snapshot.commit)
        digests = snapshot.digests()
        with database.reading():
            stored = database.revision(digests.id, self._version)
            recorded = database.last_seen(root) == (digests.id, snapshot.commit)
        if stored is None or not recorded:
            with database.writing():
                stored = self._store(snapshot, digests)
                self._record(stored, "worktree", snapshot.commit)
        # If a file changed under the build, the revision is not this snapshot's.
        self._current = (snapshot, stored) if stored.id == digests.id else None
        return self._named(stored, "worktree", snapshot.commit)

    def _sync_proposal(self, contents: Mapping[str, bytes | None]) -> tuple[Stored, Revision]:
        """It enters no history, so the next pruning drops it."""
        from kg.repo.proposal import proposed

        snapshot, database = proposed(self._location, self._work_tree.snapshot(), contents), self._database
        digests = snapshot.digests()
        with database.reading():
            stored = database.revision(digests.id, self._version)
        if stored is None:
            with database.writing():
                self._prune()
                stored = self._store(snapshot, digests)
        return self._named(stored, "proposal", snapshot.commit)

    def _sync_empty(self) -> tuple[Stored, Revision]:
        digests = Digests.of({})
        with self._database.reading():
            stored = self._database.revision(digests.id, self._version)
        if stored is None:
            with self._database.writing():
                stored = self._store(Snapshot({}, None, lambda paths: iter(())), digests)
        return self._named(stored, "empty", None)

    def _sync_commit(self, name: str) -> tuple[Stored, Revision]:
        from kg.repo.commits import read_commit, resolve_commit

        if not self._location.has_git:
            raise BadInput(
                f"Unknown revision {name!r}: this folder has no git. Give an id from `kg history`."
            )
        database = self._database
        with database.reading():
            is_known = database.revision_of_commit(self._location.root, name) is not None
        commit = name if is_known else resolve_commit(self._location.git, name)
        with database.reading():
            known = database.revision_of_commit(self._location.root, commit)
            stored = database.revision(known, self._version) if known else None
            blobs = {} if stored else database.git_blobs()
        if stored is None:
            snapshot, learnt = read_commit(self._location.git, commit, blobs)
            with database.writing():
                database.add_git_blobs(learnt)
                stored = self._store(snapshot, snapshot.digests())
                self._record(stored, "commit", commit)
        return self._named(stored, "commit", commit)

    def _sync_staged(self) -> tuple[Stored, Revision]:
        """It is not entered in the history."""
        from kg.repo.commits import read_staged

        database = self._database
        with database.reading():
            blobs = database.git_blobs()
        snapshot, learnt = read_staged(self._location.git, blobs)
        with database.writing():
            self._prune()
            database.add_git_blobs(learnt)
            stored = self._store(snapshot, snapshot.digests())
        return self._named(stored, "staged", snapshot.commit)

    def _sync_recorded(self, id: str) -> tuple[Stored, Revision]:
        database = self._database
        with database.reading():
            entry = next((entry for entry in database.history(self._location.root) if entry.id == id), None)
            stored = database.revision(id, self._version)
        if entry and stored is None:
            with database.writing():
                stored = self._rebuild(id)
        if entry is None or stored is None:
            raise BadInput(f"Revision {id} is not in this work tree's history. See `kg history`.")
        return self._named(stored, entry.origin, entry.commit)

    def _rebuild(self, id: str) -> Stored | None:
        """Builds what another version of kg stored, from the source that it kept."""
        from kg.ingest.manifest import Manifest
        from kg.store.sqlite.writer import Writer

        if (old := self._database.revision(id)) is None:
            return None
        files = Manifest.read(Writer(self._database), old.membership).contents

        def read(paths: Sequence[str]) -> Iterator[bytes | None]:
            return (self._database.source(files[path]) for path in paths)

        return self._store(Snapshot(files, None, read), old.digests, keep_digests=True)

    def _record(self, stored: Stored, origin: Origin, commit: str | None) -> None:
        self._database.record(self._location.root, stored.id, origin, commit)
        self._prune()

    def _prune(self) -> None:
        from kg.store.sqlite.pruning import prune

        if prune(self._database):
            from kg.repo.leftovers import remove_leftovers

            remove_leftovers(self._location, self._database.path, self._database.roots())

    def workers(self) -> "Pool":
        if self._pool is None:
            from kg.ingest.workers.pool import Pool

            self._pool = Pool()
        return self._pool

    def _store(self, snapshot: Snapshot, digests: Digests, *, keep_digests: bool = False) -> Stored:
        database = self._database
        if stored := database.revision(digests.id, self._version):  # perhaps by the writer that we waited for
            return stored
        base = database.nearest_revision(self._location.root, self._version)
        pool = self.workers()
        pool.warm(1 if base else pool.size)  # they start while the rest is imported
        from kg.ingest.builder import Builder
        from kg.ingest.manifest import Manifest
        from kg.store.sqlite.writer import Writer

        writer = Writer(database)
        builder = Builder(writer, pool, self._version, self._progress)
        with _suited_to_building(builder.close):
            manifest = self._built(base) or (Manifest.read(writer, base.membership) if base else Manifest())
            manifest = builder.build(manifest, snapshot)
        pool.close(keep=1)  # for the next edit
        if not keep_digests and manifest.contents != snapshot.files:
            digests = Digests.of(manifest.contents, snapshot.executables)
        stored = database.add_revision(self._version, digests, manifest.membership(), manifest.totals())
        self._manifest, self.work = ((stored.serial, manifest.membership()), manifest), builder.work
        return stored


@contextmanager
def _suited_to_building(free: Callable[[], None]) -> Iterator[None]:
    """A build makes millions of tuples and frees few, so collecting them only costs time."""
    from kg.ingest.links import RECURSION_LIMIT

    collecting, limit, interval = gc.isenabled(), sys.getrecursionlimit(), sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # or a worker waits long for the thread that feeds it
    gc.disable()
    sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        sys.setswitchinterval(interval)
        if collecting:  # a command that has it off exits sooner than it frees
            free()
            gc.enable()
