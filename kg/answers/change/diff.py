"""What changed between two revisions, with no noise from comments, layout or line shifts."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.change.comparison import Comparison, Pair
from kg.answers.replies import Answer, Item, Page, Window, in_reading_order, provenance_text
from kg.model.graph import Edge, Node, ref_of
from kg.model.revision import Revision

_MARKS = {"added": "+", "removed": "-", "changed": "~", "moved": ">", "renamed": ">"}


class NodeChange(Struct):
    change: str  # added, removed, changed, moved or renamed
    item: Item  # as it is now, or as it was if removed
    was: str | None  # its ref before a move or rename
    changed: list[str]  # signature, body, or a design item's properties
    old_signature: str | None

    @staticmethod
    def of(pair: Pair) -> "NodeChange":
        old = pair.old if pair.new else None
        was = old.ref if old and pair.change != "changed" else None
        signature = old.signature if old and "signature" in pair.changed else None
        return NodeChange(pair.change, Item.of(pair.node), was, list(pair.changed), signature)

    def text(self) -> str:
        notes = [f"{self.change} from {self.was}"] * bool(self.was)
        notes += [f"{' and '.join(self.changed)} changed"] * bool(self.changed)
        line = f"{_MARKS[self.change]} {self.item.text()} {', '.join(notes)}".rstrip()
        differs = self.old_signature and self.old_signature != self.item.signature
        return f"{line}\n    was {self.old_signature}\n    now {self.item.signature}" if differs else line


class Provenance(Struct):
    edge: str  # a guess that is confirmed goes from MAY_CALL to CALLS
    provider: str
    precision: str


class EdgeChange(Struct):
    change: str  # added, removed, or changed in provider or precision
    edge: str
    source: str
    target: str
    precision: str
    provider: str
    was: Provenance | None  # if it changed

    def text(self) -> str:
        line = f"{_MARKS[self.change]} {self.source} {self.edge} {self.target}"
        if was := self.was:
            label = f"{was.edge}, " * (was.edge != self.edge)
            return f"{line} [{self.precision}: {self.provider}] was [{label}{was.precision}: {was.provider}]"
        return line + provenance_text(self.provider, self.precision)


class Count(Struct):
    change: str
    count: int


class Diff(Answer):
    base: Revision
    symbol_counts: list[Count]
    symbols: Page[NodeChange]
    files: Page[NodeChange]  # a source file's body is what lies outside its symbols
    others: Page[NodeChange]  # design items and external packages
    edges: Page[EdgeChange]
    unread: list[str]  # changed files that are not fully parsed, whose symbols may only seem to come and go

    def lines(self) -> Iterator[str]:
        yield f"Since {self.base.text()}:"
        if not (self.symbols.total or self.files.total or self.others.total or self.edges.total):
            yield "No changes" + (
                ", apart from comments, layout or file modes." if self.base.id != self.revision.id else "."
            )
        if self.unread:
            yield f"Not fully parsed, so symbols may only seem to come and go: {', '.join(self.unread)}"
        counts = ", ".join(f"{each.count:,} {each.change}" for each in self.symbol_counts)
        yield from self.symbols.lines(NodeChange.text, f"Symbols: {counts}")
        yield from self.files.lines(NodeChange.text, "Files")
        yield from self.others.lines(NodeChange.text, "Design and packages")
        yield from self.edges.lines(EdgeChange.text, "Edges")


def diff(comparison: Comparison, window: Window) -> Diff:
    window = window.shared_by(4)
    pairs = sorted(comparison.nodes, key=lambda pair: (in_reading_order(pair.node), pair.change))
    symbols = [pair for pair in pairs if pair.node.label == "Symbol"]
    counts = Counter(pair.change for pair in symbols)
    return Diff(
        comparison.after.revision,
        comparison.before.revision,
        [Count(change, counts[change]) for change in _MARKS if counts[change]],
        window.page(symbols, NodeChange.of),
        window.page([pair for pair in pairs if pair.node.label == "File"], NodeChange.of),
        window.page([pair for pair in pairs if pair.node.label not in ("Symbol", "File")], NodeChange.of),
        window.page(comparison.edges, _edge_change),
        sorted({file.ref for pair in comparison.files for file in pair[:2] if file and is_unread(file)})[:10],
    )


def is_unread(file: Node) -> bool:
    return file.get("language") is not None and file.get("status") != "parsed"


def _edge_change(pair: tuple[Edge | None, Edge | None]) -> EdgeChange:
    old, new = pair
    edge = new or old
    assert edge
    change = "changed" if old and new else "added" if new else "removed"
    source, target = ref_of(edge.source), ref_of(edge.target)
    was = Provenance(old.label, old.provider, old.precision) if old and new else None
    return EdgeChange(change, edge.label, source, target, edge.precision, edge.provider, was)
