"""Stores each file's text and what it defines, extracting only content that was never seen."""

from collections.abc import Iterator, Sequence
from typing import Any

from xxhash import xxh3_128_digest

from kg.ingest.design.layout import design_paths
from kg.ingest.documents import MARKDOWN
from kg.ingest.documents.link import PROVIDER as DOCUMENTS
from kg.ingest.documents.sections import Section, section_node
from kg.ingest.syntax.extract.packed import Packed, pack, pack_source, unpack
from kg.ingest.syntax.facts import Outline
from kg.ingest.syntax.languages import Dialect, dialect_of
from kg.ingest.syntax.resolve.linker import PROVIDER
from kg.ingest.syntax.resolve.rules import rules_of
from kg.ingest.workers.pool import Job, Pool
from kg.model.graph import REPOSITORY_ID, Diagnostic, Edge, Node, definition_id, file_id
from kg.model.parts import Contents, Role
from kg.model.revision import BASELINE_PATH, DESIGN_FOLDERS, Progress, is_ai_ignore
from kg.model.testfiles import TEST_KINDS, is_test_path
from kg.model.text import is_binary, is_document
from kg.repo import snapshot as snapshots
from kg.repo.snapshot import Snapshot
from kg.store.sqlite.writer import Part, Writer

_VANISHED = snapshots.UNREADABLE + "it was removed while it was being indexed"


class FileParts:
    def __init__(self, writer: Writer, pool: Pool, version: str, progress: Progress) -> None:
        self._writer, self._pool, self._version, self._progress = writer, pool, version, progress
        self._parts: list[Part] = []
        self._waiting: dict[str, list[tuple[str, str]]] = {}  # a facts key to its paths and contents
        self.parsed = 0

    def add(self, paths: Sequence[str], snapshot: Snapshot) -> list[Part]:
        """A file that was written again since the snapshot is stored as it is now, under its new content."""
        unread = []
        for path in paths:
            content = snapshot.files[path]
            if known := self._writer.find_part(self._digest(path, content)):
                self._parts.append(known)
            elif not snapshots.was_read(content):
                self._add(path, content)
            elif not self._add_cached(path, content):
                unread.append(path)
        parsed = sum(1 for path in unread if _parser_of(path))
        self._pool.warm(min(parsed // 20 + bool(parsed), self._pool.size))
        for job, packed in self._pool.extract(self._jobs(unread, snapshot)):
            self._add_extracted(job.key, packed, job.data)
            self._progress("Parsing", len(self._parts), len(paths))
        return self._parts

    def _jobs(self, paths: list[str], snapshot: Snapshot) -> Iterator[Job]:
        """The files that need no worker are stored on the way, while the workers are busy."""
        for path, data in zip(paths, snapshot.read(paths), strict=True):
            if data is None:
                self._add(path, _VANISHED)
                continue
            content = snapshots.name_content(data)
            if _is_plain(path):
                self._writer.add_source(content, _packed_text(data))
                self._add(path, content)
            elif (key := self._facts_key(path, content)) in self._waiting:
                self._waiting[key].append((path, content))
            elif not self._add_cached(path, content):
                self._waiting[key] = [(path, content)]
                if parser := _parser_of(path):
                    yield Job(key, parser, data)
                else:
                    self._add_extracted(key, _extract_design(path, data), data)

    def _digest(self, path: str, content: str) -> bytes:
        return xxh3_128_digest(f"{self._version}\0{path}\0{content}".encode())

    def _facts_key(self, path: str, content: str) -> str:
        return xxh3_128_digest(f"{self._version}\0{_parser_of(path) or path}\0{content}".encode()).hex()

    def _add_cached(self, path: str, content: str) -> bool:
        if _is_plain(path):
            if is_known := self._writer.knows_source(content):
                self._add(path, content)
            return is_known
        key = self._facts_key(path, content)
        outline = self._writer.facts(key, "outline")
        if outline is not None:
            self._add(
                path, content, key, Packed(self._writer.facts(key, "interface") or b"", outline, b"", None)
            )
        return outline is not None

    def _add_extracted(self, key: str, packed: Packed, data: bytes) -> None:
        self.parsed += 1
        self._writer.add_facts(key, packed.interface, packed.outline, packed.uses)
        for path, content in self._waiting.pop(key):
            self._writer.add_source(content, packed.source or _packed_text(data))
            self._add(path, content, key, packed)

    def _add(self, path: str, content: str, key: str | None = None, packed: Packed | None = None) -> None:
        digest, dialect = self._digest(path, content), dialect_of(path)
        if known := self._writer.find_part(digest):
            self._parts.append(known)
            return
        outline = Outline(*unpack(packed.outline)) if packed else None
        if packed and outline and is_document(path):
            contents = _document_contents(
                path, content, outline, unpack(packed.interface).get("sections", ())
            )
        else:
            contents = _contents(path, content, dialect, outline)
        if packed and dialect:
            contents.provides = list(rules_of(dialect.folder).provides(path, unpack(packed.interface)))
        self._parts.append(
            part := self._writer.add_part(Role.FILE, path, digest, contents, content=content, facts=key)
        )
        if outline and outline.length:
            self._writer.add_words(part, outline.words, outline.length, contents.nodes[0].is_test)


def _parser_of(path: str) -> str | None:
    dialect = dialect_of(path)
    return dialect.name if dialect else MARKDOWN if is_document(path) else None


def _is_plain(path: str) -> bool:
    """Nothing is extracted from such a file, but its text is searched."""
    return not (_parser_of(path) or _is_design(path))


def _packed_text(data: bytes) -> bytes | None:
    return None if is_binary(data) else pack_source(data)


def _is_design(path: str) -> bool:
    return _is_kept_as_text(path) or (path.startswith(DESIGN_FOLDERS) and bool(design_paths([path])))


def _is_kept_as_text(path: str) -> bool:
    return path == BASELINE_PATH or is_ai_ignore(path)


def _extract_design(path: str, data: bytes) -> Packed:
    outline = Outline([], 0, None, "parsed", [], "", 0)
    if _is_kept_as_text(path):
        return pack({}, outline, None, data)
    from kg.ingest.design.parse import parse_design_file

    return pack(dict(parse_design_file(path, data)), outline, None, data)


def _document_contents(path: str, content: str, outline: Outline, sections: Sequence[Any]) -> Contents:
    """To the answers about code, its File stays one that is not parsed."""
    plain = _contents(path, content, None, None)
    nodes = [section_node(path, Section._make(section)) for section in sections]
    edges = [Edge("CONTAINS", file_id(path), node.id, DOCUMENTS, "syntax") for node in nodes]
    problems = [Diagnostic(path, *problem, "warning") for problem in outline.problems]
    return Contents([*plain.nodes, *nodes], [*plain.edges, *edges], diagnostics=problems)


def _contents(path: str, content: str, dialect: Dialect | None, outline: Outline | None) -> Contents:
    is_test, language = is_test_path(path), dialect.name if dialect and dialect.grammar else None
    was_read = snapshots.was_read(content)
    extra = {"language": language, "sha256": content if was_read else None}
    file = Node(file_id(path), "File", path.rpartition("/")[2], path, is_test=is_test, extra=extra)
    problems, definitions = (outline.problems, outline.definitions) if outline else ([], [])
    if outline:
        extra["status"], file.end_line = outline.status, outline.lines or None
    elif not was_read:
        extra["status"] = "skipped"
        # Only where facts may be missing: a large image is no problem.
        if not _is_plain(path) or content.startswith((snapshots.NESTED, snapshots.UNREADABLE)):
            problems = [(0, *snapshots.why_not_read(content))]
    file.body_hash = (outline and outline.body_hash) or xxh3_128_digest(content.encode()).hex()[:16]
    nodes, edges = [file], [Edge("CONTAINS", REPOSITORY_ID, file.id, "files", "syntax")]
    for key, name, qualified, kind, parent, line, start, end, signature, doc, *details in definitions:
        id, in_test = definition_id(path, kind, key), nodes[parent].is_test or kind in TEST_KINDS
        if kind == "route":
            method, _, url = name.partition(" ")
            node = Node(
                id, "Route", name, path, line=line, is_test=in_test, extra={"method": method, "url": url}
            )
        else:
            node = Node(
                id, "Symbol", name, path, qualified, kind, line, start, end, signature, doc, in_test, *details
            )
        nodes.append(node)
        edges.append(Edge("CONTAINS", nodes[parent].id, id, PROVIDER, "syntax"))
    return Contents(nodes, edges, diagnostics=[Diagnostic(path, *problem, "warning") for problem in problems])
