"""Sends revisions to Neo4j: only the blobs that it lacks, and then the word that they are whole."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from kg.ingest.documents.imported import SECTIONS, without_text
from kg.ingest.manifest import Manifest
from kg.ingest.published import published_packages
from kg.ingest.view import View
from kg.model.errors import BadInput
from kg.model.parts import Role
from kg.model.record import now
from kg.model.revision import WORK_TREE, HistoryEntry, Progress
from kg.model.text import clean_source
from kg.repo import commits
from kg.repo.location import Location
from kg.store.neo4j.blobs import Blobs
from kg.store.neo4j.catalog import Push
from kg.store.neo4j.format import BUCKETS, Blob, Build, Entry, bucket_of, is_always_sent, pack
from kg.store.sqlite.database import Database
from kg.store.sqlite.reader import SqliteReader
from kg.store.sqlite.writer import Part, Writer

_ONLY_BRANCH = "main"  # of a folder without git


def repository_name(location: Location) -> str:
    return (location.has_git and commits.name_at_origin(location.git)) or os.path.basename(location.root)


def branch_of(location: Location, at: str | None, *, is_first: bool) -> str | None:
    """None for an earlier commit, which joins the store and moves no branch."""
    if not location.has_git:
        return _ONLY_BRANCH
    if at and at in commits.branches(location.git):
        return at.removeprefix("origin/")
    if at not in (None, WORK_TREE, "HEAD") and not is_first:
        return None
    if present := commits.present_branch(location.git):
        return present
    raise BadInput("Git is on no branch, as in many CI jobs. Name the one to move with --branch.")


class Upload:
    """Collects blobs while the graph file is open, to be sent after it is closed."""

    def __init__(self, blobs: Blobs, progress: Progress, *, with_source: bool) -> None:
        self._blobs, self._progress, self._with_source = blobs, progress, with_source
        self._keys = blobs.keys
        self._waiting: dict[str, Blob] = {}  # each after those that it lists
        self.parts = self.bytes = 0

    def add_push(self, database: Database, reader: SqliteReader, empty: str) -> Push:
        """`empty` is the key of the build with no files."""
        revision, digests = reader.revision, reader.stored.digests
        entry = HistoryEntry(
            revision.id,
            revision.origin,
            revision.commit,
            now(),
            digests.code,
            digests.design,
            reader.totals(),
        )
        return Push(entry, *self.add_revision(database, reader), None, empty)

    def add_revision(self, database: Database, reader: SqliteReader) -> tuple[str, str]:
        """The keys of its build, and of the packages that it publishes."""
        tables, stored = Writer(database), reader.stored
        manifest = Manifest.read(tables, stored.membership)
        view, digests = View(tables, manifest), tables.digests(stored.membership)
        buckets: list[dict[Entry, Part]] = [{} for _ in range(BUCKETS)]
        for part in (*manifest.files.values(), *manifest.links.values()):
            kind = "part without text" if self._withholds_text(part) else "part"
            entry = Entry(part.path, Role(part.role), self._keys.of(kind, digests[part.id]))
            buckets[bucket_of(part.path)][entry] = part
        kind = "bucket with source" if self._with_source else "bucket"
        listings = [self._keys.blob(kind, sorted(bucket)) for bucket in buckets]
        lacking = self._lacking(listing.key for listing in listings)
        new = {
            entry: part
            for listing, bucket in zip(listings, buckets, strict=True)
            if listing.key in lacking
            for entry, part in bucket.items()
        }
        self.parts += self._add_lacking(
            {entry.key: partial(self._part, reader, view, entry, part) for entry, part in new.items()}
        )
        self._add_sources(database, [part for part in new.values() if part.role == Role.FILE])
        self._waiting |= {listing.key: listing for listing in listings if listing.key in lacking}
        build = Build(stored.digests, stored.totals, [listing.key for listing in listings], self._with_source)
        key = self.add("build", build)
        return key, self.add_named("packages", key, lambda: published_packages(view))

    def add(self, kind: str, value: object) -> str:
        blob = self._keys.blob(kind, value)
        self._add_lacking({blob.key: lambda: blob})
        return blob.key

    def add_named(self, kind: str, name: str, make: Callable[[], object]) -> str:
        """For what a name decides, and what is only worth making if the server lacks it."""
        key = self._keys.of(kind, name.encode())
        self._add_lacking({key: lambda: Blob(key, pack(make()))})
        return key

    def send(self) -> None:
        """Sends what is waiting."""

        def reported() -> Iterator[Blob]:
            for done, blob in enumerate(self._waiting.values()):
                self._progress("Sending", done, len(self._waiting))
                yield blob

        self.bytes += self._blobs.add(reported())
        self._waiting.clear()

    def _lacking(self, keys: Iterable[str]) -> set[str]:
        return self._blobs.lacking({key for key in keys if key not in self._waiting})

    def _add_lacking(self, makers: dict[str, Callable[[], Blob]]) -> int:
        lacking = sorted(self._lacking(makers))
        for done, key in enumerate(lacking):
            self._progress("Packing", done, len(lacking))
            self._waiting[key] = makers[key]()
        return len(lacking)

    def _part(self, reader: SqliteReader, view: View, entry: Entry, part: Part) -> Blob:
        words, length = view.words(part.path) if part.role == Role.FILE else ([], 0)
        contents = reader.contents(part.id)
        if self._withholds_text(part):
            contents = replace(contents, nodes=list(map(without_text, contents.nodes)))
        return self._keys.part(entry, contents, words, length)

    def _withholds_text(self, part: Part) -> bool:
        """An imported document has no file, so its sections hold their text."""
        return not self._with_source and part.path == "/" + SECTIONS

    def _add_sources(self, database: Database, files: Sequence[Part]) -> None:
        wanted = {part.content for part in files if self._with_source or is_always_sent(part.path)}
        keys = {self._keys.source(sha256): sha256 for sha256 in wanted if sha256}
        for key in sorted(self._lacking(keys)):
            if (text := database.source(keys[key])) is not None:
                self._waiting[key] = Blob(key, pack(clean_source(text)))
