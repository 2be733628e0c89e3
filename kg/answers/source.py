"""What is in a file, and the text of a symbol."""

from collections.abc import Collection, Iterator

from kg.answers.derived import file_at
from kg.answers.naming import find_file, find_one
from kg.answers.replies import Answer, Item, Page, Window, more_text
from kg.model.errors import NotFound
from kg.model.graph import Diagnostic, Node, file_id
from kg.model.text import is_document, shorten
from kg.store.reader import GraphReader
from kg.store.screening.hashes import shown_hash

MAX_LINE = 2000


class Outline(Answer):
    path: str
    language: str | None
    sha256: str | None
    symbols: Page[Item]
    diagnostics: list[Diagnostic]

    def lines(self) -> Iterator[str]:
        kind = self.language or ("document" if is_document(self.path) else "not parsed")
        yield f"{self.path} ({kind}) sha256 {self.sha256}"
        yield from (each.text() for each in self.diagnostics)
        yield from self.symbols.lines(
            lambda item: f"{item.line}-{item.end_line} {item.name}: {item.signature or item.ref}"
        )


class Source(Answer):
    symbol: Item
    doc: str | None
    sha256: str | None  # of the file
    first_line: int
    source: str
    total_lines: int
    next_offset: int | None

    def lines(self) -> Iterator[str]:
        yield f"{self.symbol.text()} sha256 {self.sha256}"
        yield numbered(self.source, self.first_line)
        if self.next_offset is not None:
            yield more_text(self.total_lines, self.next_offset)


def outline(reader: GraphReader, path: str, window: Window) -> Outline:
    file = find_file(reader, path)
    symbols = [node for node in reader.nodes_in([file.ref]) if node.label == "Symbol"]
    symbols += sections_in(reader, [file.ref])
    symbols.sort(key=lambda node: (node.line, node.id))
    problems = sorted(each for each in reader.diagnostics() if each.path == file.path)[:10]
    page = window.page(symbols, Item.of)
    return Outline(reader.revision, file.ref, file.get("language"), shown_hash(reader, file), page, problems)


def source(reader: GraphReader, symbol: str, window: Window) -> Source:
    node = find_one(reader, symbol)
    file = file_at(reader, node.path)
    text = reader.source(file) if file else None
    if (
        node.get("collection") and node.get("text") is not None
    ):  # an imported section has no file, and holds its own text
        text = "\n" * ((node.line or 1) - 1) + node.get("text")
    if text is None:
        raise NotFound(
            f"There is no source for {node.ref}: only text files of up to 2 MiB are kept,"
            " and in a team's store only if they were pushed with --source."
        )
    first, lines = lines_of(node, text.removesuffix("\n").split("\n"))
    page = window.page(lines, str)
    shown = "\n".join(page.items)
    return Source(
        reader.revision,
        Item.of(node),
        node.doc,
        shown_hash(reader, file) if file else None,
        first + window.offset,
        shown,
        page.total,
        page.next_offset,
    )


def sections_in(reader: GraphReader, paths: Collection[str]) -> list[Node]:
    """Those of the documents among these files."""
    ids = [file_id(path) for path in paths if is_document(path)]
    return [node for _, node in reader.neighbours(ids, "out", ["CONTAINS"])] if ids else []


def lines_of(node: Node, file_lines: list[str]) -> tuple[int, list[str]]:
    """The number of a node's first line, and its lines."""
    first = node.first_line
    return first, [shorten(line, MAX_LINE) for line in file_lines[first - 1 : node.end_line]]


def numbered(text: str, first: int) -> str:
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(text.split("\n"), first))
