"""Scores the calls that syntax found against a server's. A call is a pair of caller and callee."""

from collections import Counter
from collections.abc import Iterator, Mapping

from kg.answers.semantic import Audit, Miss, MissKind
from kg.ingest.lsp.judging import UNANSWERED, owner_of
from kg.ingest.lsp.syntax import Syntax
from kg.ingest.semantic.facts import FileFacts
from kg.ingest.semantic.merge import CALL_LABELS, is_named_by, merged
from kg.model.graph import Edge, Node

_Pair = tuple[str, str]
_NAMES = 8
_UNJUDGED = "unjudged: "


def audit(
    syntax: Syntax, provider: str, facts: Mapping[str, FileFacts], hidden: set[str]
) -> tuple[Audit, list[Miss]]:
    counts: Counter[str] = Counter()
    misses: list[Miss] = []
    for path in sorted(facts):
        misses += _compared(syntax, facts[path], counts)
    misses = [each for each in misses if hidden.isdisjoint([each.path, each.callee.partition("::")[0]])]
    right, wrong, missed = counts["right"], counts["wrong"], counts["missed"]
    by_kind: dict[str, list[Miss]] = {}
    for miss in misses:
        by_kind.setdefault(miss.kind, []).append(miss)
    largest = sorted(
        by_kind.items(), key=lambda each: (each[0].startswith(_UNJUDGED), -len(each[1]), each[0])
    )
    kinds = [
        MissKind(
            kind,
            len(found),
            [f"{name} ({n})" for name, n in Counter(m.name for m in found).most_common(_NAMES)],
        )
        for kind, found in largest
    ]
    scores = _share(right, right + wrong), _share(right, right + missed)
    f1 = _share(2 * right, 2 * right + wrong + missed)
    outside = counts["unjudged"], counts["unsettled"]
    summary = Audit(provider, len(facts), *scores, f1, right, wrong, missed, *outside, kinds)
    return summary, [miss for _, found in largest for miss in found]


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _compared(syntax: Syntax, facts: FileFacts, counts: Counter[str]) -> Iterator[Miss]:
    links = syntax.links(facts.path)
    nodes = syntax.reader.nodes(
        {edge.target for edge in links.edges if edge.label in CALL_LABELS} | facts.ends()
    )
    settled = merged(links, [facts], nodes)
    ours, after = (
        {(edge.source, edge.target): edge for edge in each.edges if edge.label == "CALLS"}
        for each in (links, settled)
    )
    theirs = {pair for pair, edge in after.items() if edge.provider == facts.provider}
    truth = {_whole(pair, nodes) for pair in theirs}
    judged = {pair for pair in ours if pair in theirs or pair not in after}
    # One side may name a class, and the other its constructor.
    implied = {_whole(pair, nodes) for pair in ours if pair in after} & truth
    right = _once((judged & theirs) | {pair for pair in theirs if _whole(pair, nodes) in implied}, nodes)
    missed = {pair for pair in theirs - set(ours) if _whole(pair, nodes) not in implied}
    wrong = judged - theirs
    unjudged = {pair for pair in ours.keys() - judged if _whole(pair, nodes) not in implied}
    unjudged = _once(unjudged, nodes)
    unsettled = {(site.source, site.name) for site in settled.sites if site.is_call and not site.external}
    counts.update(right=len(right), wrong=len(wrong), missed=len(missed))
    counts.update(unjudged=len(unjudged), unsettled=len(unsettled))

    guessed = {(edge.source, edge.target) for edge in links.edges if edge.label == "MAY_CALL"}
    sites = {(line, site.name): site.external for site in links.sites if site.is_call for line in site.lines}
    written = {(call.line, target): call.name for call in facts.calls for target in call.targets}
    replaced = {(line, nodes[pair[1]].name) for pair in ours for line in ours[pair].lines}
    external = {(call.line, call.name) for call in facts.calls if not call.targets}

    def miss(why: str, edge: Edge) -> Miss:
        target = nodes[edge.target]
        source = edge.source.partition(":")[2]
        return Miss(f"{why} ({target.kind})", facts.path, edge.lines[0], target.name, source, target.ref)

    for edge in map(after.__getitem__, sorted(missed)):
        place = edge.lines[0], written.get((edge.lines[0], edge.target), nodes[edge.target].name)
        if (edge.source, edge.target) in guessed:
            yield miss("missed: only guessed", edge)
        elif place in sites:
            yield miss("missed: taken as external" if sites[place] else "missed: unresolved", edge)
        else:
            yield miss("missed: bound to a namesake" if place in replaced else "missed: no call seen", edge)
    for edge in map(ours.__getitem__, sorted(wrong)):
        leaves = (edge.lines[0], nodes[edge.target].name) in external
        yield miss("wrong: it is external" if leaves else "wrong: it is a namesake", edge)
    macros = {node.id for node in syntax.symbols(facts.path) if node.kind == "macro"}
    for edge in map(ours.__getitem__, sorted(unjudged)):
        where = "file" if UNANSWERED in facts.basis else "macro's body" if edge.source in macros else "call"
        yield miss(f"{_UNJUDGED}no answer for the {where}", edge)


def _once(pairs: set[_Pair], nodes: Mapping[str, Node]) -> set[_Pair]:
    """Without the constructors whose class is there too."""
    return {pair for pair in pairs if _whole(pair, nodes) == pair or _whole(pair, nodes) not in pairs}


def _whole(pair: _Pair, nodes: Mapping[str, Node]) -> _Pair:
    """With the class in place of its constructor."""
    source, target = pair
    owner = owner_of(target)
    is_constructor = nodes[target].kind == "constructor" or (
        owner in nodes and is_named_by(nodes[owner].name, target, [owner], nodes)
    )
    return (source, owner) if is_constructor else pair
