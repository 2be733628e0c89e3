"""Finds the commits that changed one symbol, by reading each version of its file."""

from collections.abc import Iterator

from kg.ingest.syntax.extract.packed import unpack
from kg.ingest.syntax.facts import Definition
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.workers.pool import Job, Pool
from kg.model.revision import Commit, Log
from kg.repo.git import Git
from kg.repo.snapshot import MAX_FILE_BYTES

Version = dict[str, Definition]


def symbol_changes(git: Git, pool: Pool, log: Log, path: str, key: str) -> Iterator[tuple[Commit, str]]:
    """Newest first, with what each did. Comments and layout are no change."""
    dialect = dialect_of(path)
    assert dialect
    changes = [(commit, files[0]) for commit, files in log if files]
    blobs = list({blob for _, file in changes for blob in file[1:] if blob})
    sized = zip(blobs, git.sizes(blobs), strict=True)
    blobs = [blob for blob, size in sized if not size.isdigit() or int(size) <= MAX_FILE_BYTES]
    jobs = (Job(blob, dialect.name, data) for blob, data in zip(blobs, git.blobs(blobs), strict=True))
    versions: dict[str | None, Version] = {
        job.key: {each[0]: Definition(*each) for each in unpack(packed.outline)[0]}
        for job, packed in pool.extract(jobs)
    }
    for commit, file in changes:
        old, new = versions.get(file.old_blob, {}), versions.get(file.new_blob, {})
        if key not in new:
            continue
        if key not in old:
            earlier = [other for other in old.keys() - new.keys() if _whole(old, other) == _whole(new, key)]
            if len(earlier) != 1:
                yield commit, "added"
                return
            yield commit, f"renamed from {(key := earlier[0])}"
        elif _whole(old, key) != _whole(new, key):
            yield (
                commit,
                "signature changed" if old[key].signature_hash != new[key].signature_hash else "body changed",
            )


def _whole(version: Version, key: str) -> set[tuple[str, str, str]]:
    """A symbol with those inside it."""
    inside = (each for each in version.values() if each.key == key or each.key.startswith(key + "."))
    return {(each.key[len(key) :], each.signature_hash, each.body_hash) for each in inside}
