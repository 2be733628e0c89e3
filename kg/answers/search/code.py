"""Literal, regular-expression and structural search, with each hit tied to the symbol around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from kg.answers.derived import files_of, per_revision, tree_of
from kg.answers.replies import Answer, Item, Page, Window
from kg.answers.search.scan import Place, Scan, first_of
from kg.answers.source import sections_in
from kg.model.caller import caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.graph import Node
from kg.model.text import counted
from kg.store.matching.patterns import GRAMMARS, SyntaxPattern, TextPattern
from kg.store.reader import GraphReader

NO_SOURCE = "No text was searched: this store has no source. Push with source, or search a checkout."
_COUNTED = 10_000
_BEFORE, _SHOWN = 80, 240  # characters of a long line
_ALIASES = {"py": "python", "js": "javascript", "jsx": "javascript", "ts": "typescript", "rs": "rust"} | {
    "c++": "cpp",
    "c#": "csharp",
    "golang": "go",
}
_FAMILIES = {"typescript": ("tsx",), "c": ("c-header",), "cpp": ("c-header",)}


class Hit(Struct):
    path: str
    line: int
    end_line: int
    column: int  # in characters, from 1
    code: str  # its first line, or of a long one the part around the match
    symbol: Item | None  # the innermost symbol or section around it

    def text(self) -> str:
        lines = f"{self.line}-{self.end_line}" if self.end_line > self.line else self.line
        return f"{self.path}:{lines}{f' in {self.symbol.name}' if self.symbol else ''}: {self.code}"


class Hits(Answer):
    hits: Page[Hit]
    files: int  # with a hit
    complete: bool  # if not, the counts are lower bounds, and a note says why
    notes: list[str]

    @property
    def exit_code(self) -> int:
        return 0 if self.hits.total else 1

    def lines(self) -> Iterator[str]:
        if self.hits.total:
            yield from self.hits.lines(Hit.text, f"Matches in {counted(self.files, 'file')}")
        else:
            yield "Nothing matches." if self.complete else "Nothing matches so far."
        yield from self.notes


def search_text(
    reader: GraphReader, pattern: TextPattern, files: list[Node], seconds: float, window: Window
) -> Hits:
    scan = scan_for(reader, pattern, files, seconds, window)
    text, is_regex, *_ = pattern.arguments
    if not scan.places and not is_regex and re.search(r"\\[bdsw.(]|\.[*+]|\w\|\w|^\^|\[.-.\]", text):
        scan.notes.append("The pattern was taken literally. Set `regex` if it is a regular expression.")
    return _answer(reader, scan, files, window)


def search_syntax(
    reader: GraphReader,
    pattern: SyntaxPattern,
    language: str | None,
    files: list[Node],
    seconds: float,
    window: Window,
) -> Hits:
    if language is not None:
        name = _ALIASES.get(language.strip().lower(), language.strip().lower())
        if name not in GRAMMARS:
            raise BadInput(f"There is no structural search for {language!r}. There is for:", sorted(GRAMMARS))
        files = [file for file in files if file.get("language") in (name, *_FAMILIES.get(name, ()))]
    others = Counter(file.get("language") for file in files if file.get("language") not in (None, *GRAMMARS))
    files = [file for file in files if file.get("language") in GRAMMARS]
    if not files:
        raise NotFound(f"There is no {language or 'source'} file here that ast-grep can parse.")
    scan = scan_for(reader, pattern, files, seconds, window)
    scan.notes += [
        f"Not searched, as ast-grep has no {each}: {counted(n, 'file')}."
        for each, n in sorted(others.items())
    ]
    if not scan.places:
        scan.notes.append("A pattern must be valid code, with $A for one node and $$$A for any number.")
    return _answer(reader, scan, files, window)


def files_to_search(reader: GraphReader, globs: Sequence[str], scope: Collection[str] | None) -> list[Node]:
    """In order of path, tests last. A glob with no slash matches at any depth."""
    files = _in_order(reader)
    if globs:
        paths = {path for glob in globs for path in _matching(reader, glob)}
        files = [file for file in files if file.path in paths]
    return files if scope is None else [file for file in files if file.path in scope]


def scan_for(
    reader: GraphReader,
    pattern: TextPattern | SyntaxPattern,
    files: list[Node],
    seconds: float,
    window: Window,
) -> Scan:
    if lacks_source(reader):
        raise Refused(NO_SOURCE)
    return Scan(reader, files, max(_COUNTED, window.offset + window.limit + 1), seconds).run(pattern)


@per_revision
def lacks_source(reader: GraphReader) -> bool:
    """A store has the text of all files or of none, apart from the design's. So one that has text tells."""
    files = files_of(reader)
    parsed = (file for file in files.values() if file.get("language") and file.end_line)
    known = next((file for file in parsed if not _hidden_among(reader, [file])), None)
    if known is None:
        headed = {node.path for node in reader.nodes_labelled(["Document"])}
        known = next(
            (files[path] for path in files.keys() & headed if not _hidden_among(reader, [files[path]])), None
        )
    return known is not None and reader.source(known) is None


def hits_page(reader: GraphReader, places: Sequence[Place], window: Window) -> Page[Hit]:
    paths = {file.ref for file, *_ in places[window.offset : window.offset + window.limit]}
    inside: dict[str | None, list[Node]] = defaultdict(list)
    for node in (*reader.nodes_in(paths), *sections_in(reader, paths)):
        if node.label in ("Symbol", "Document"):
            inside[node.path].append(node)
    reached: dict[str, tuple[int, int]] = {}  # of each file, a byte and its line

    def hit(place: Place) -> Hit:
        file, text, start, end = place
        at, line = reached.get(file.id, (0, 1))
        line += text.count(b"\n", at, start) - text.count(b"\n", start, at)
        reached[file.id] = start, line
        last = line + text.count(b"\n", start, max(start, end - 1))
        around = [
            node for node in inside[file.path] if _first_line(node) <= line and last <= (node.end_line or 0)
        ]
        symbol = max(
            around, key=lambda node: (_first_line(node), -(node.end_line or 0), node.id), default=None
        )
        return Hit(file.ref, line, last, *_excerpt(text, start), Item.of(symbol) if symbol else None)

    return window.page(places, hit)


def _answer(reader: GraphReader, scan: Scan, files: list[Node], window: Window) -> Hits:
    hidden = _hidden_among(reader, files)
    unread = [file for file in files if not (file.extra and file.extra.get("sha256"))]
    if hidden:
        scan.notes.append(f"Not searched, as .aiignore covers them: {counted(hidden, 'file')}.")
    if unread:
        scan.notes.append(f"Not searched, as links or over 2 MiB: {first_of(unread)}.")
    found = len({file.id for file, *_ in scan.places})
    return Hits(reader.revision, hits_page(reader, scan.places, window), found, scan.is_complete, scan.notes)


def _hidden_among(reader: GraphReader, files: list[Node]) -> int:
    if not caller().is_model:
        return 0
    from kg.store.screening.reader import ScreenedReader

    if not (isinstance(reader, ScreenedReader) and reader.rules):
        return 0
    return sum(reader.hides(file.path) for file in files)


@per_revision
def _in_order(reader: GraphReader) -> list[Node]:
    files = files_of(reader)
    return sorted(map(files.__getitem__, sorted(files)), key=lambda file: file.is_test)


def _matching(reader: GraphReader, glob: str) -> list[str]:
    anchored = f"{glob}/".removeprefix(reader.revision.root + "/").removeprefix("./").strip("/")
    anchored = "**" if anchored in ("", ".") else anchored if "/" in glob.rstrip("/") else f"**/{anchored}"
    if not (paths := tree_of(reader).match(anchored)):
        raise NotFound(f"No file matches the path {glob!r}.")
    return paths


def _first_line(node: Node) -> int:
    return node.start_line or node.line or 0


def _excerpt(text: bytes, start: int) -> tuple[int, str]:
    """The column of a byte, and the line around it."""
    before = text[text.rfind(b"\n", 0, start) + 1 : start].decode(errors="replace")
    after = text[start : start + 4 * _SHOWN + 4].partition(b"\n")[0].decode(errors="replace")
    head = before.lstrip()
    if len(head) + len(after) > _SHOWN and len(head) > _BEFORE:
        head = "…" + head[-_BEFORE:]
    line = (head + after).strip()
    return len(before) + 1, line if len(line) <= _SHOWN else line[: _SHOWN - 1] + "…"
