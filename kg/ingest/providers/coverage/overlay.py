"""Coverage in the graph: of each report, what still holds at this revision."""

from collections.abc import Callable, Iterable
from functools import partial

from kg.ingest.overlays import Overlay
from kg.ingest.providers.coverage.runs import (
    CoverageRun,
    code_digest,
    digest_of,
    frame_of,
    hash_of,
    unpacked,
)
from kg.ingest.providers.places import outlines_of, sources_in
from kg.model.graph import Edge, Node, file_id, path_of
from kg.model.parts import Contents, Role


def apply(overlay: Overlay) -> None:
    runs = overlay.records.all(CoverageRun)[::-1]
    layer = _Layer(overlay, runs)
    # The newest comes first, unless another was made on this very code.
    for run in sorted(runs, key=lambda run: run.code != layer.code):
        layer.add(run)


class _Layer:
    def __init__(self, overlay: Overlay, runs: list[CoverageRun]) -> None:
        self._overlay, self._contents, reader = overlay, overlay.manifest.contents, overlay.reader()
        self.code = code_digest({path: file.get("sha256") for path, file in sources_in(reader).items()})
        outlines = outlines_of(reader, set().union(*map(self._edited, runs)))
        self._frames = {path: frame_of(outline) for path, outline in outlines.items()}
        self._hashes = {node.id: hash_of(node) for outline in outlines.values() for node in outline.symbols}
        self._tests: set[str] = set()  # those that a report has spoken for
        self._files: set[tuple[str, str]] = set()  # the same for files, with the report's name

    def _edited(self, run: CoverageRun) -> set[str]:
        return {path for path, source in run.sources.items() if self._contents.get(path) != source.sha256}

    def add(self, run: CoverageRun) -> None:
        edited = self._edited(run)
        reframed = {path for path in edited if self._frames.get(path) != run.sources[path].frame}
        changed = {
            number
            for number, (id, known) in enumerate(run.functions)
            if path_of(id) in edited and self._hashes.get(id) != known
        }
        mask = sum(1 << number for number in changed)
        tests = {
            path: [id for id, ran in suite.tests.items() if not (int(ran, 16) & mask or id in self._tests)]
            for path, suite in run.suites.items()
            if reframed.isdisjoint(suite.needs)
        }
        files = [
            path
            for path, measured in run.measured.items()
            if path not in reframed and changed.isdisjoint(measured.ran)
        ]
        if not any(tests.values()) and self._files.issuperset((run.name, path) for path in files):
            return
        self._files.update((run.name, path) for path in files)
        is_current = run.code == self.code
        self._set(run, "", (files, is_current), partial(_report, run, files, is_current))
        for path, ids in tests.items():
            if ids:
                self._tests.update(ids)
                self._set(run, path, ids, partial(_suite, run, path, ids))

    def _set(self, run: CoverageRun, path: str, choice: object, make: Callable[[], Contents]) -> None:
        """Named by what it is made from, so that an edit writes only the parts that it alters."""
        writer, name = self._overlay.writer, f"/coverage/{run.id}/{path}"
        digest = f"{name} {digest_of(choice)}".encode()
        part = writer.find_part(digest) or writer.add_part(Role.SHARED, name, digest, make())
        self._overlay.manifest.set_links(part)


def _report(run: CoverageRun, paths: list[str], is_current: bool) -> Contents:
    node = Node(_id(run), "Coverage", run.name, extra={"provider": run.provider, "current": is_current})
    ran = (run.functions[number][0] for path in paths for number in run.measured[path].ran)
    missed = (id for path in paths if is_current for id in run.measured[path].missed)
    ends = {"MEASURES": map(file_id, paths), "COVERS": ran, "MISSES": missed}
    return Contents(
        [node], [edge for label, ids in ends.items() for edge in _edges(run, label, node.id, ids)]
    )


def _suite(run: CoverageRun, path: str, tests: list[str]) -> Contents:
    edges = _edges(run, "MEASURES", _id(run), tests)
    for test in tests:
        ran = (run.functions[number][0] for number in unpacked(run.suites[path].tests[test]))
        edges += _edges(run, "COVERS", test, (id for id in ran if id != test))
    return Contents(edges=edges)


def _id(run: CoverageRun) -> str:
    return "coverage:" + run.id


def _edges(run: CoverageRun, label: str, source: str, targets: Iterable[str]) -> list[Edge]:
    return [Edge(label, source, target, run.provider, "runtime") for target in targets]
