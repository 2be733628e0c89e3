"""Lays fresh facts over what syntax found, redoing only the files that differ from the last time."""

import msgspec
from msgspec import Struct

from kg.ingest.overlays import Overlay
from kg.ingest.semantic.facts import FileFacts, fresh_among, subject_of
from kg.ingest.semantic.merge import CALL_LABELS, merged
from kg.ingest.semantic.reach import Reach
from kg.ingest.version import builder_version
from kg.store.sqlite.reader import SqliteReader

_MEMO = "file-facts-2"  # numbered by its form


class _Done(Struct, array_like=True, gc=False):
    """How one file came out, and from what."""

    syntax: int  # its links part
    records: str  # their ids
    needs: str  # the paths that decide their freshness, one a line
    reaches: list[tuple[str, str, bool]]  # each record's paths, their digest then, and whether it is so still
    result: int  # a part


class _Memo(Struct, array_like=True):
    builder: str = ""
    files: dict[str, int] = {}  # every file's part
    done: dict[str, _Done] = {}


def apply(overlay: Overlay) -> None:
    manifest, saved = overlay.manifest, overlay.writer.recall(_MEMO)
    last = msgspec.msgpack.decode(saved, type=_Memo) if saved else _Memo()
    memo = _Memo(builder_version(), {path: part.id for path, part in manifest.files.items()}, {})
    changed = {path for path, _ in memo.files.items() ^ last.files.items()}
    known = last.done if last.builder == memo.builder else {}
    results = overlay.writer.parts_among([done.result for done in known.values()])
    reader = overlay.reader()
    reach = Reach(reader)
    for path, ids in _versions(overlay).items():
        syntax, records, done = manifest.links[path].id, "\n".join(ids), known.get(path)
        if (
            done
            and (done.syntax, done.records) == (syntax, records)
            and done.result in results  # or it was pruned
            and changed.isdisjoint(done.needs.split("\n"))
            and all((reach.digest(paths.split("\n")) == then) == held for paths, then, held in done.reaches)
        ):
            manifest.set_links(results[done.result])
        else:
            versions = _redo(overlay, reader, path, ids, reach)
            needs = "\n".join({each for facts in versions for each in facts.paths()})
            reaches = [
                ("\n".join(facts.paths()), facts.reach, not facts.within(reach).is_partial)
                for facts in versions
                if facts.reach
            ]
            done = _Done(syntax, records, needs, reaches, manifest.links[path].id)
        memo.done[path] = done
    overlay.writer.remember(_MEMO, msgspec.msgpack.encode(memo))


def _versions(overlay: Overlay) -> dict[str, list[str]]:
    """The ids of the records about each source file as it is in this revision, the oldest first."""
    found: dict[str, list[str]] = {}
    contents, links = overlay.manifest.contents, overlay.manifest.links
    for id in overlay.records.ids_in_order(FileFacts):
        path, sha256 = subject_of(id)
        if contents.get(path) == sha256 and path in links:
            found.setdefault(path, []).append(id)
    return found


def _redo(overlay: Overlay, reader: SqliteReader, path: str, ids: list[str], reach: Reach) -> list[FileFacts]:
    """Returns the records that the result depends on."""
    versions = [facts for id in ids if (facts := overlay.records.get(FileFacts, id))]
    syntax = reader.contents(overlay.manifest.links[path].id)
    if fresh := fresh_among(versions, reader, syntax, reach):
        targets = reader.nodes({edge.target for edge in syntax.edges if edge.label in CALL_LABELS})
        overlay.set_links(path, merged(syntax, fresh, targets))
    return versions
