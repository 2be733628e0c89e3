"""Finds the files whose resolution read something that an edit has changed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from kg.ingest.manifest import Manifest
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.syntax.resolve.program import entry_read, existence_read, namesakes_read, providers_read
from kg.ingest.syntax.resolve.rules import rules_of
from kg.ingest.view import ANY_CHANGE_READ, PATHS_READ, View, implied_by, mention_read, outline_read
from kg.store.sqlite.writer import Writer

_FEW = 20  # up to so many changes, a search for each beats a pass over all that a file read


def changed_reads(paths: Iterable[str], before: View, after: View) -> set[int]:
    reads = {read for path in paths for read in _changes_in(path, before, after)}
    return reads and reads | {ANY_CHANGE_READ}


def _changes_in(path: str, before: View, after: View) -> Iterator[int]:
    if (path in before.paths) != (path in after.paths):
        yield PATHS_READ
        yield existence_read(path)
        yield mention_read(path.rpartition("/")[2])
        yield from (
            existence_read(each) for each in implied_by(path) if before.exists(each) != after.exists(each)
        )
    dialect = dialect_of(path)
    if dialect is None:
        return
    old, new = before.interface(path), after.interface(path)
    yield from (entry_read(path, key) for key in old.keys() | new.keys() if old.get(key) != new.get(key))
    rules = rules_of(dialect.folder)
    provided = [
        set(rules.provides(path, view.interface(path))) if view.has_facts(path) else set()
        for view in (before, after)
    ]
    yield from map(providers_read, provided[0] ^ provided[1])
    outlines = [
        {(each.key, each.name, each.kind) for each in view.definitions(path)} for view in (before, after)
    ]
    if names := {name for _, name, _ in outlines[0] ^ outlines[1]}:
        yield outline_read(path)
    for name in names:
        yield mention_read(name)
        if before.namesakes(dialect.folder, name) != after.namesakes(dialect.folder, name):
            yield namesakes_read(dialect.folder, name)


def readers_of(writer: Writer, base: Manifest, changed: set[int]) -> set[str]:
    if not changed:
        return set()
    paths = {part.id: path for path, part in base.links.items()}
    return {
        paths[part]
        for part, reads in writer.reads(base.membership())
        if _overlap(memoryview(reads).cast("I"), changed)
    }


def _overlap(reads: memoryview, changed: set[int]) -> bool:
    if len(changed) > _FEW:
        return not changed.isdisjoint(reads)
    size = len(reads)
    for read in changed:  # noqa: SIM110
        if (at := bisect_left(reads, read)) < size and reads[at] == read:
            return True
    return False
