"""One reply that leaves an agent ready to edit, within a budget."""

from typing import NamedTuple

from kg.answers.context.advisories import Uncommitted, advisories
from kg.answers.context.budget import BYTES_PER_TOKEN, Room, with_short_root
from kg.answers.context.problems import named_in, problems_near
from kg.answers.context.reply import Context, ContextFile, ContextSymbol
from kg.answers.context.surroundings import (
    DesignNote,
    design_items,
    likely_tests,
    sections_mentioning,
    tests_calling,
    verifications,
)
from kg.answers.providers import ProviderEdges, provenance_of
from kg.answers.ranking import Ranking
from kg.answers.replies import in_reading_order, size_of
from kg.answers.source import MAX_LINE, lines_of
from kg.model.graph import Edge, Node
from kg.model.text import counted
from kg.store.reader import GraphReader
from kg.store.screening.hashes import shown_hash

_NARROW_BUDGET, _BUDGET_PER_FILE, _WIDE_BUDGET = 1400, 250, 4000
_BESIDE_SOURCE = 2800  # bytes that an adaptive budget leaves for all but the first symbol's source
_RESERVED_BYTES = 340  # for what is written last: readiness and next actions
_SURE_FILES, _MIN_EXCERPT, _FILE_EXCERPT = 5, 3, 60  # the excerpts in lines
_LEAD = 3  # lines before the one that an excerpt is for


class _Target(NamedTuple):
    node: Node  # a symbol, or a file
    first: int
    lines: list[str]  # none without source
    focus: int  # among `lines`

    def sizes(self) -> list[int]:
        """Each line's, as JSON or with its number, whichever is more."""
        return [size_of(line) + len(str(self.first + at)) for at, line in enumerate(self.lines)]


def context(
    reader: GraphReader, ranking: Ranking, budget: int | None, uncommitted: Uncommitted, goal: str
) -> Context:
    # A large budget buys more of everything.
    scale = min(max((budget or 0) // _WIDE_BUDGET, 1), 4)
    targets = _targets(ranking, 6 * scale)
    budget = budget or _adaptive_budget(ranking, targets)
    revision = with_short_root(reader.revision)
    reply = Context(revision, budget, [], ranking.matching_files, [], [], [], [], [], [], "", "", False, [])
    room = Room(reply, budget, _RESERVED_BYTES)
    files = [ContextFile(file.ref, shown_hash(reader, file)) for file, _ in ranking.files[: 10 * scale]]
    nodes = [target.node for target in targets]
    subjects = [*nodes, *(each.file for each in ranking.passages.values())]
    items = design_items(reader, nodes[:3], list(ranking.mentions.design)[:2])
    criteria = verifications(items)
    calling = tests_calling(reader, nodes[0]) if nodes else []
    tests = calling or (likely_tests(reader, next(iter(nodes), None), files[0].path) if files else [])
    calls = _Calls(reader, nodes, 4 * scale)

    # In order of worth, so that source is the last to go.
    room.add_all(reply.files, files[:1])
    room.add_all(reply.files, files[1:_SURE_FILES] if reply.files else (), share=0.4)
    room.add_all(reply.advisories, advisories(reader, ranking, uncommitted), share=0.2)
    for target in targets[:1]:
        calls.add_symbol(reply, room, target, 1 if sum(target.sizes()) < room.left - 400 else 0.6)
    room.add_all(reply.provenance, calls.provenance(nodes))
    problems = problems_near(reader, named_in(reader, goal), nodes[:3])
    room.add_all(reply.problems, problems[: 5 * scale], share=0.3)
    room.add_all(reply.design, map(DesignNote.of, [*items[: 8 * scale], *ranking.facts[:3]]), share=0.45)
    room.add_all(reply.tests, tests[: 5 * scale], share=0.25)
    room.add_all(reply.verification, criteria[: 6 * scale], share=0.3)
    room.add_all(reply.files, files[len(reply.files) :] if reply.files else ())
    room.add_all(reply.documents, sections_mentioning(reader, subjects[:4])[: 3 * scale], share=0.2)
    for target in targets[1:]:
        calls.add_symbol(reply, room, target, 0.7)

    if reply.provenance:  # it was charged for all the symbols, of which some may have found no room
        shown = {symbol.ref for symbol in reply.symbols}
        reply.provenance = calls.provenance([node for node in nodes if node.ref in shown])[
            : len(reply.provenance)
        ]
    reply.trimmed = room.trimmed
    reply.readiness = _readiness(reply, ranking, targets)
    reply.verify_readiness = _verify_readiness(reply, len(criteria), bool(calling))
    reply.next_actions = _next_actions(reply, targets)
    return reply


def _targets(ranking: Ranking, most: int) -> list[_Target]:
    """The best file's best symbol, then the best of all the opened files, with fewer of any one."""
    scored: list[tuple[float, Node]] = []
    for file, weight in ranking.files[: len(ranking.passages)]:
        symbols = ranking.symbols[file.ref]
        if ranking.passages[file.ref].is_outside_symbols(ranking.mentions, symbols):
            scored.append((weight * (symbols[0].score * 1.01 if symbols else 1), file))
        scored += [(weight * score * 0.8**at, node) for at, (node, score) in enumerate(symbols[:most])]
    scored.sort(key=lambda each: (-each[0], each[1].id))
    if not scored:
        return []
    first = next((each for each in scored if each[1].path == ranking.files[0].node.path), scored[0])
    chosen = [first[1]]
    for score, node in scored:
        if len(chosen) < most and score > first[0] / 4 and not any(_overlap(node, each) for each in chosen):
            chosen.append(node)
    return [_target(ranking, node) for node in chosen]


def _overlap(one: Node, other: Node) -> bool:
    if one.path != other.path or (one.label != other.label):
        return False
    return (one.line or 0) <= (other.end_line or 0) and (other.line or 0) <= (one.end_line or 0)


def _target(ranking: Ranking, node: Node) -> _Target:
    passages = ranking.passages[node.path or ""]
    (first, lines), focus = lines_of(node, passages.text.lines), passages.focus(node, ranking.mentions)
    if node.label == "File" and len(lines) > _FILE_EXCERPT:
        first = max(focus - _FILE_EXCERPT // 6, 1)
        lines = lines[first - 1 : first - 1 + _FILE_EXCERPT // 2]
    return _Target(node, first, lines, min(max(focus - first, 0), max(len(lines) - 1, 0)))


def _adaptive_budget(ranking: Ranking, targets: list[_Target]) -> int:
    """It grows with the files that are nearly as good as the best, and to hold the first symbol whole."""
    rivals = sum(score > 0.6 for _, score in ranking.files[1:5])
    for_source = (sum(targets[0].sizes()) + _BESIDE_SOURCE) // BYTES_PER_TOKEN if targets else 0
    return min(
        max(_NARROW_BUDGET + _BUDGET_PER_FILE * rivals, for_source * (for_source <= _WIDE_BUDGET)),
        _WIDE_BUDGET,
    )


class _Calls:
    def __init__(self, reader: GraphReader, nodes: list[Node], most: int) -> None:
        ids, self._most = [node.id for node in nodes], most
        self._incoming: list[tuple[Edge, Node]] = reader.neighbours(ids, "in", ["CALLS"])
        self._outgoing: list[tuple[Edge, Node]] = reader.neighbours(ids, "out", ["CALLS"])

    def provenance(self, nodes: list[Node]) -> list[ProviderEdges]:
        ids = {node.id for node in nodes}
        into = [edge for edge, _ in self._incoming if edge.target in ids and edge.source not in ids]
        return provenance_of([*into, *(edge for edge, _ in self._outgoing if edge.source in ids)])

    def add_symbol(self, reply: Context, room: Room, target: _Target, share: float) -> None:
        """With source in at most that share of the room, then its callers and callees."""
        node = target.node
        callers = [other for edge, other in self._incoming if edge.target == node.id]
        span = (target.first, target.first + len(target.lines) - 1) if node.label == "File" else None
        line, end_line = span if span and target.lines else (node.line or 1, node.end_line or 1)
        callees = [
            other
            for edge, other in self._outgoing
            if edge.source == node.id and (not span or any(line <= each <= end_line for each in edge.lines))
        ]
        symbol = ContextSymbol(
            node.ref, line, end_line, node.signature or "", [], len(callers), [], len(callees)
        )
        # Its file's hash is what an edit needs.
        if any(file.path == node.path for file in reply.files) and room.add(reply.symbols, symbol):
            _add_source(symbol, room, target, int(room.left * share) - 12)
            for names, others in ((symbol.callers, callers), (symbol.callees, callees)):
                shown = sorted(others, key=in_reading_order)[: self._most]
                room.add_all(names, (other.ref.removeprefix(f"{node.path}::") for other in shown), share=0.2)


def _add_source(symbol: ContextSymbol, room: Room, target: _Target, allowance: int) -> None:
    """As many lines as fit: from the top if that reaches the focus, and else from just before the focus."""
    if not target.lines:
        return
    sizes = target.sizes()
    start = end = 0 if sum(sizes[: target.focus + 2 * _LEAD]) <= allowance else max(target.focus - _LEAD, 0)
    used = 0
    while end < len(sizes) and used + sizes[end] <= allowance:
        used, end = used + sizes[end], end + 1
    while start and used + sizes[start - 1] <= allowance:
        used, start = used + sizes[start - 1], start - 1
    is_whole = end - start == len(sizes)
    room.trimmed |= not is_whole
    if is_whole or end - start >= _MIN_EXCERPT:
        symbol.source, symbol.first_line = "\n".join(target.lines[start:end]), target.first + start
        symbol.source_complete = is_whole and all(len(line) < MAX_LINE for line in target.lines)
        room.left -= used + 12


def _readiness(reply: Context, ranking: Ranking, targets: list[_Target]) -> str:
    if not reply.files or ranking.is_vague:
        return "needs_target"
    has_first = reply.symbols and reply.symbols[0].ref == targets[0].node.ref
    return "ready" if has_first and reply.symbols[0].source_complete else "needs_source"


def _verify_readiness(reply: Context, declared: int, tests_call_it: bool) -> str:
    """Of what the reply shows. Criteria decide where some apply, and else the tests that reach the code."""
    named = [each for each in reply.verification if each.by]
    if not named and not reply.tests:
        return "needs_mapping"
    if named and not any(each.resolved for each in named):
        return "unresolved"
    is_whole = sum(each.resolved for each in named) == declared if declared else tests_call_it
    return "ready" if is_whole else "partial"


def _next_actions(reply: Context, targets: list[_Target]) -> list[str]:
    if reply.readiness == "needs_target":
        actions = ["Name a symbol or file in the goal, or search for one."]
    elif reply.readiness == "ready":
        actions = ["Edit, then ask for the impact of the change."]
    elif targets and targets[0].lines:
        actions = ["Ask for the source of the first symbol."]
    else:
        actions = ["There is no source here: read the first file in a checkout."]
    if reply.readiness != "needs_target":
        actions.append(
            {
                "needs_mapping": "No test is known for this code: add or find one.",
                "unresolved": "Mend the criteria whose tests are not found.",
                "partial": "The tests shown may not cover it: select tests after editing.",
                "ready": "Then run the tests shown.",
            }[reply.verify_readiness]
        )
    return actions + [f"A budget over {counted(reply.budget, 'token')} shows more."] * reply.trimmed
