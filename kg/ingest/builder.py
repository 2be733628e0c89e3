"""Builds a snapshot into a revision, starting from any stored one and redoing only what can differ."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from kg.ingest.changes import changed_reads, readers_of
from kg.ingest.design.layout import design_paths
from kg.ingest.documents.link import DocumentLinker
from kg.ingest.files import FileParts
from kg.ingest.links import Linker
from kg.ingest.manifest import Manifest
from kg.ingest.view import DesignView, View, mention_read, pack_reads
from kg.ingest.workers.pool import Pool
from kg.model.graph import Node
from kg.model.parts import DESIGN, PACKAGES, Contents, Role
from kg.model.revision import Progress, Work
from kg.model.text import is_document
from kg.repo.snapshot import Snapshot
from kg.store.sqlite.writer import Part, Writer

SHARED_FROM_SYMBOLS = 1500  # fewer are resolved before a worker is ready to help
_decode = msgspec.msgpack.Decoder(Contents).decode


class Builder:
    """Lives for one write transaction."""

    def __init__(self, writer: Writer, pool: Pool, version: str, progress: Progress) -> None:
        self._writer, self._pool, self._version, self._progress = writer, pool, version, progress
        self._linker: Linker | None = None
        self.work = Work()

    def close(self) -> None:
        if self._linker:
            self._linker.close()

    def build(self, base: Manifest, snapshot: Snapshot) -> Manifest:
        stale = sorted(path for path, content in snapshot.files.items() if base.contents.get(path) != content)
        changed = [*stale, *(path for path in base.files if path not in snapshot.files)]
        file_parts = FileParts(self._writer, self._pool, self._version, self._progress)
        built = base.with_files(changed, file_parts.add(stale, snapshot))
        self._writer.index_for_lookups()
        before, after = View(self._writer, base), View(self._writer, built)
        dirty, documents = set(stale), DocumentLinker(after)
        if base.links:
            reads = changed_reads(changed, before, after)
            if design_paths(changed):
                reads.update(map(mention_read, DocumentLinker(before).design_ids ^ documents.design_ids))
            dirty |= readers_of(self._writer, base, reads)
        sources = sorted(path for path in dirty if path in built.files and after.is_source(path))
        for done, (path, contents) in enumerate(self._link_sources(sources, built, after)):
            self._progress("Resolving", done, len(sources))
            built.set_links(self._writer.part_with(Role.LINKS, path, contents))
        prose = sorted(path for path in dirty if is_document(path) and after.has_facts(path))
        for path in prose:
            built.set_links(self._writer.part_with(Role.LINKS, path, documents.link(path)))
        if DESIGN in dirty or DESIGN not in built.links or design_paths(changed):
            built.set_links(self._link_design(after))
        touched = dirty.union(changed)
        if PACKAGES not in built.links or base.packages_of(touched) != built.packages_of(touched):
            built.set_links(self._packages(built))
        self._writer.index_for_reading()
        self.work = Work(len(changed), file_parts.parsed, len(sources) + len(prose))
        return built

    def _link_sources(self, paths: list[str], built: Manifest, view: View) -> Iterator[tuple[str, Contents]]:
        linker = self._linker = Linker(view)
        waiting, unfinished = deque(paths), set(paths)
        if self._pool.size > 1 and sum(built.files[path].symbols for path in paths) >= SHARED_FROM_SYMBOLS:
            with self._pool.linking(waiting, (self._writer.publish(), built.membership())) as finished:
                while unfinished:
                    if finished:
                        path, packed = finished.popleft()
                        contents = _decode(packed)
                    else:  # at the end, sooner than wait for a worker that may have died
                        path = next(_taken(waiting), None) or min(unfinished)
                        contents = linker.link(path)
                    if path in unfinished:
                        unfinished.remove(path)
                        yield path, contents
        yield from ((path, linker.link(path)) for path in paths if path in unfinished)

    def _link_design(self, view: View) -> Part:
        from kg.ingest.design.link import link_design

        code = DesignView(view)
        design = link_design(
            {
                path: view.section(path, "interface")
                for path in design_paths(view.paths)
                if view.has_facts(path)
            },
            code,
        )
        contents = Contents(
            design.nodes, design.edges, diagnostics=design.diagnostics, reads=pack_reads(code.reads)
        )
        return self._writer.part_with(Role.SHARED, DESIGN, contents)

    def _packages(self, manifest: Manifest) -> Part:
        nodes = [
            Node(id, "Package", id.split(":", 2)[2], extra={"ecosystem": id.split(":")[1]})
            for id in sorted(manifest.packages_of(manifest.links))
        ]
        return self._writer.part_with(Role.SHARED, PACKAGES, Contents(nodes))


def _taken(waiting: deque[str]) -> Iterator[str]:
    with suppress(IndexError):  # a worker may take the last one at any moment
        yield waiting.popleft()
