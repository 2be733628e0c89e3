"""One reply that leaves an agent ready to edit, within a budget."""

from collections.abc import Iterator
from typing import TypeVar

from msgspec import Struct

from kg.answers.design.ownership import Owners
from kg.answers.ranking import Ranked, Ranking, rank
from kg.answers.replies import Answer, in_reading_order, size_of
from kg.answers.source import lines_of, numbered
from kg.model.errors import BadInput
from kg.model.graph import Node, file_id
from kg.model.testfiles import is_test_case
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader

BYTES_PER_TOKEN = 4
_NARROW_BUDGET, _BUDGET_PER_FILE, _WIDE_BUDGET = 1400, 400, 4000
_RESERVED_BYTES = 420  # for what is written last: readiness and next actions
_MAX_FILES, _SURE_FILES, _MAX_SYMBOLS, _MAX_NEIGHBOURS, _MAX_TESTS = 10, 5, 6, 4, 6
_MIN_EXCERPT = 5  # lines

T = TypeVar("T")


class ContextFile(Struct):
    path: str
    sha256: str | None


class ContextSymbol(Struct):
    ref: str
    line: int
    end_line: int
    signature: str
    callers: list[str]
    total_callers: int
    callees: list[str]
    total_callees: int
    source: str | None = None
    first_line: int | None = None  # of `source`
    source_complete: bool = False


class DesignNote(Struct):
    id: str
    kind: str
    summary: str


class Context(Answer):
    budget: int  # tokens, of four bytes of JSON
    files: list[ContextFile]  # best first
    matching_files: int
    symbols: list[ContextSymbol]
    tests: list[str]
    design: list[DesignNote]
    advisories: list[str]
    readiness: str  # needs_target, needs_source or ready
    trimmed: bool
    next_actions: list[str]

    def lines(self) -> Iterator[str]:
        yield f"Files, best first ({len(self.files)} of {self.matching_files:,} that match):"
        yield from (f"  {file.path} sha256 {file.sha256}" for file in self.files)
        for symbol in self.symbols:
            yield f"\n{symbol.ref}, lines {symbol.line}-{symbol.end_line}"
            for word, shown, total in (
                ("callers", symbol.callers, symbol.total_callers),
                ("calls", symbol.callees, symbol.total_callees),
            ):
                if shown:
                    more = f" and {total - len(shown)} more" if total > len(shown) else ""
                    yield f"  {word}: {', '.join(shown)}{more}"
            yield (
                numbered(symbol.source, symbol.first_line or 1) if symbol.source else f"  {symbol.signature}"
            )
            if symbol.source and not symbol.source_complete:
                yield "  (an excerpt)"
        yield ""
        yield from (f"Test: {test}" for test in self.tests)
        yield from (f"Design: {note.kind} {note.id}: {note.summary}" for note in self.design)
        yield from (f"Note: {advisory}" for advisory in self.advisories)
        yield f"Readiness: {self.readiness}. {' '.join(self.next_actions)}"


class _Packer:
    """Adds to a reply while its JSON fits. The text form is always the shorter."""

    def __init__(self, reply: Context) -> None:
        self._reply = reply
        self.room = reply.budget * BYTES_PER_TOKEN - size_of(reply) - _RESERVED_BYTES

    def add(self, to: list[T], item: T, keep_free: int = 0) -> bool:
        size = size_of(item) + 1
        if size > self.room - keep_free:
            self._reply.trimmed = True
            return False
        to.append(item)
        self.room -= size
        return True

    def add_source(
        self, symbol: ContextSymbol, first: int, lines: list[str], focus: int, allowance: int
    ) -> None:
        """As many lines as fit, around the line at `focus`."""
        sizes = [size_of(line) + len(str(first + at)) for at, line in enumerate(lines)]
        start = end = 0 if sum(sizes[: focus + _MIN_EXCERPT]) <= allowance else max(focus - 3, 0)
        used = 0
        while end < len(lines) and used + sizes[end] <= min(allowance, self.room - 8):
            used, end = used + sizes[end], end + 1
        complete = end - start == len(lines)
        self._reply.trimmed |= not complete
        if complete or end - start >= _MIN_EXCERPT:
            symbol.source, symbol.first_line, symbol.source_complete = (
                "\n".join(lines[start:end]),
                first + start,
                complete,
            )
            self.room -= used + 8


def context(reader: GraphReader, goal: str, budget: int | None, scope: set[str] | None) -> Context:
    if not goal.strip():
        raise BadInput("Describe the task, as in: fix the rounding of discounts in checkout")
    ranking = rank(reader, goal.strip(), scope)
    files = ranking.files[:_MAX_FILES]
    breadth = sum(file.score > 0.8 * files[0].score for file in files)
    budget = budget or min(_NARROW_BUDGET + _BUDGET_PER_FILE * max(breadth - 1, 0), _WIDE_BUDGET)
    reply = Context(reader.revision, budget, [], ranking.matching_files, [], [], [], [], "", False, [])
    packer = _Packer(reply)
    texts = {file.ref: (reader.source(file) or "").split("\n") for file, _ in files[:3]}
    chosen = _choose_symbols(reader, ranking, texts)
    incoming = reader.neighbours([node.id for node, _ in chosen], "in", ["CALLS"])
    outgoing = reader.neighbours([node.id for node, _ in chosen], "out", ["CALLS"])

    def add_symbol(node: Node, focus: int, share: float) -> None:
        callers = sorted((other for edge, other in incoming if edge.target == node.id), key=in_reading_order)
        callees = sorted((other for edge, other in outgoing if edge.source == node.id), key=in_reading_order)
        symbol = ContextSymbol(
            node.ref,
            node.line or 0,
            node.end_line or 0,
            node.signature or "",
            [],
            len(callers),
            [],
            len(callees),
        )
        if packer.add(reply.symbols, symbol):
            packer.add_source(
                symbol, *lines_of(node, texts[node.path or ""]), focus, int(packer.room * share)
            )
            for names, others in ((symbol.callers, callers), (symbol.callees, callees)):
                for other in others[:_MAX_NEIGHBOURS]:
                    packer.add(names, other.ref.removeprefix(f"{node.path}::"), keep_free=900)

    # In order of worth, so that what is left out matters least.
    for file, _ in files[:_SURE_FILES]:
        packer.add(reply.files, ContextFile(file.ref, file.get("sha256")))
    for node, focus in chosen[:1]:
        add_symbol(node, focus, 0.55)
    for note in _design_notes(reader, [file for file, _ in files[:3]] + [node for node, _ in chosen]):
        packer.add(reply.design, note, keep_free=packer.room // 2 if reply.design else 0)
    for file, _ in files[_SURE_FILES:] if len(reply.files) == _SURE_FILES else ():
        if not packer.add(reply.files, ContextFile(file.ref, file.get("sha256"))):
            break
    tests = {other.ref for _, other in incoming if other.is_test and is_test_case(other.kind, other.name)}
    for test in (sorted(tests) or _test_files(reader, files[:1]))[:_MAX_TESTS]:
        packer.add(reply.tests, test, keep_free=packer.room * 3 // 4 if reply.tests else 0)
    for file, _ in files[:_SURE_FILES]:
        if file.get("status") in ("partial", "skipped"):
            packer.add(reply.advisories, f"{file.ref} is not fully parsed, so facts about it may be missing.")
    for node, focus in chosen[1:]:
        add_symbol(node, focus, 0.6)
    return _with_readiness(reply)


def _with_readiness(reply: Context) -> Context:
    if not reply.files:
        reply.readiness = "needs_target"
        reply.next_actions = ["Name a symbol or file in the goal, or search for one."]
    elif reply.symbols and reply.symbols[0].source_complete:
        reply.readiness = "ready"
        reply.next_actions = ["Edit, then ask for the impact of the change."]
    else:
        reply.readiness = "needs_source"
        reply.next_actions = [
            f"Ask for the {'source of the first symbol' if reply.symbols else 'outline of the first file'}."
        ]
    if reply.trimmed:
        reply.next_actions.append(f"A budget over {counted(reply.budget, 'token')} shows more.")
    return reply


def _choose_symbols(
    reader: GraphReader, ranking: Ranking, texts: dict[str, list[str]]
) -> list[tuple[Node, int]]:
    """The symbols to show, each with the position of its line that has most to do with the goal."""
    scored = []
    named = {each.node.id: each.score for ranked in ranking.symbols.values() for each in ranked}
    file_scores = {file.ref: score for file, score in ranking.files}
    nodes = [node for node in reader.nodes_in(texts) if node.label == "Symbol"]
    holders = {(node.path, (node.qualified_name or "").rpartition(".")[0]) for node in nodes}
    lowered = {path: "\n".join(lines).lower().split("\n") for path, lines in texts.items()}
    for node in nodes:
        lines = lowered[node.path or ""][(node.start_line or 1) - 1 : node.end_line]
        # A class is shown for its own name. Its members speak for its body.
        is_holder = (node.path, node.qualified_name) in holders and node.kind not in ("function", "method")
        body = "" if is_holder else "\n".join(lines)
        in_body = sum(weight for word, weight in ranking.weights.items() if word in body) / (
            1 + len(lines) / 150
        )
        if score := named.get(node.id, 0) + in_body:
            scored.append((score * file_scores[node.path or ""] ** 2, node, lines))
    scored.sort(key=lambda each: (-each[0], each[1].id))
    chosen: list[tuple[Node, int]] = []
    for score, node, lines in scored[:_MAX_SYMBOLS]:
        if score > scored[0][0] / 4:
            worth = [
                sum(weight for word, weight in ranking.weights.items() if word in line)
                for line in lines[:400]
            ]
            chosen.append((node, worth.index(max(worth)) if worth else 0))
    return chosen


def _test_files(reader: GraphReader, files: list[Ranked]) -> list[str]:
    importers = reader.neighbours([file.id for file, _ in files], "in", ["IMPORTS"])
    return sorted({node.ref for _, node in importers if node.is_test})


def _design_notes(reader: GraphReader, nodes: list[Node]) -> list[DesignNote]:
    ids = {id for node in nodes for id in (node.id, node.id.rpartition(".")[0], file_id(node.path or ""))}
    mappings = reader.neighbours(ids, "in", ["MAPS_TO"])
    owners, known = (
        Owners(edge for edge, _ in mappings),
        {component.id: component for _, component in mappings},
    )
    components = {id: known[id] for node in nodes if (id := owners.of(node.id))}
    if not components:
        return []
    above = {node.id: node for _, node in reader.neighbours(components, "in", ["IMPLEMENTED_BY", "AFFECTS"])}
    rules = {node.id: node for _, node in reader.neighbours([*components, *above], "out", ["CONSTRAINED_BY"])}
    ordered = [*components.values(), *(group[id] for group in (rules, above) for id in sorted(group))]
    return [
        DesignNote(
            node.ref,
            node.label.lower(),
            shorten(node.get("statement") or node.get("intent") or node.get("decision") or node.name, 240),
        )
        for node in ordered
    ]
