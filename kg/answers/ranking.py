"""Ranks files and symbols by how much they have to do with a goal."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from kg.model.graph import Node
from kg.model.words import count_words
from kg.store.reader import GraphReader, WordCounts

_K1, _B = 1.2, 0.75  # BM25's usual constants
_MAX_WORDS, _MAX_NAMES = 60, 40
_CANDIDATE_FILES = 15
_TEST_WEIGHT = 0.3
_PATH_WEIGHT, _NAMED_WEIGHT, _SYMBOL_WEIGHT = 1.0, 1.5, 0.5
_FILLER = """
    an and are as at be but by can do doe for from has have how if in into is it its no not of on or
    should so than that the their then there these they this to was we were what when where which will
    with would you
"""
_STOP_WORDS = frozenset(_FILLER.split())
_CODE_NAME = re.compile(
    r"`([\w.$]+)[`(]|([\w$]+)\(|\b(\w*(?:[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|\w\.\w)[\w.]*\w)"
)
_PATH = re.compile(r"[\w./@-]+\.[A-Za-z]\w{0,5}\b")


class Ranked(NamedTuple):
    node: Node
    score: float


class Ranking(NamedTuple):
    files: list[Ranked]  # best first
    symbols: dict[str, list[Ranked]]  # by path, best first
    weights: dict[str, float]  # of the goal's words
    matching_files: int


def rank(reader: GraphReader, goal: str, scope: set[str] | None) -> Ranking:
    words = [word for word in count_words(goal.encode()) if word not in _STOP_WORDS][:_MAX_WORDS]
    counts = reader.word_counts(words)
    weights = {
        word: _rarity(len(found), len(counts.lengths))
        for word, found in counts.counts.items()
        if found or counts.in_path[word]
    }
    scores = _text_scores(counts, weights)
    top = max(scores.values(), default=1.0)
    named = _named(reader, goal)
    for node, share in named:
        scores[node.path or ""] += share * (
            2 * top if node.label == "File" else _NAMED_WEIGHT * _rarity(1, len(counts.lengths))
        )
    named_paths = {node.path for node, _ in named if node.label == "File"}
    for path in counts.tests.intersection(scores) - named_paths:
        scores[path] *= _TEST_WEIGHT
    if scope is not None:
        scores = {path: score for path, score in scores.items() if path in scope}
    best = sorted(scores, key=lambda path: (-scores[path], path))[:_CANDIDATE_FILES]
    files, symbols = [], defaultdict(list)
    named_ids = {node.id for node, _ in named}
    for node in reader.nodes_in(best):
        if node.label == "File":
            files.append(node)
        elif score := _symbol_score(node, weights) + (top if node.id in named_ids else 0):
            symbols[node.path or ""].append(Ranked(node, score))
    for ranked in symbols.values():
        ranked.sort(key=lambda each: (-each.score, each.node.id))
    for file in files:
        own = [_symbol_score(each.node, weights) for each in symbols.get(file.ref, ())[:3]]
        scores[file.ref] += _SYMBOL_WEIGHT * max(own, default=0) * (_TEST_WEIGHT if file.is_test else 1)
    ranked_files = sorted(
        (Ranked(file, scores[file.ref]) for file in files), key=lambda each: (-each.score, each.node.id)
    )
    return Ranking(ranked_files, symbols, weights, len(scores))


def _rarity(having: int, files: int) -> float:
    return math.log(1 + (max(files - having, 0) + 0.5) / (having + 0.5))


def _text_scores(counts: WordCounts, weights: dict[str, float]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    lengths = counts.lengths
    per_word = _K1 * _B * len(lengths) / max(sum(lengths.values()), 1)
    for word, weight in weights.items():
        for path, count in counts.counts[word].items():
            scores[path] += weight * count * (_K1 + 1) / (count + _K1 * (1 - _B) + per_word * lengths[path])
        bonus = _PATH_WEIGHT * _rarity(len(counts.in_path[word]), len(lengths))
        for path in counts.in_path[word]:
            scores[path] += bonus
    return scores


def _named(reader: GraphReader, goal: str) -> list[tuple[Node, float]]:
    """The files and symbols that the goal spells out, each with its share of that mention."""
    paths = list(dict.fromkeys(path.removeprefix("./") for path in _PATH.findall(goal)))[:_MAX_NAMES]
    names = list(dict.fromkeys("".join(groups).strip(".") for groups in _CODE_NAME.findall(goal)))[
        :_MAX_NAMES
    ]
    if re.fullmatch(r"\w+", goal):
        names = [goal]
    nodes = reader.nodes_named(
        {*(path.rpartition("/")[2] for path in paths), *(name.rpartition(".")[2] for name in names)}
    )
    nodes.sort(key=lambda node: node.id)
    groups = [
        [
            node
            for node in nodes
            if node.label == "File"
            and (f"/{node.path}".endswith("/" + path) or path.endswith(f"/{node.path}"))
        ]
        for path in paths
    ]
    for name in names:
        same = [node for node in nodes if node.label == "Symbol" and node.name == name.rpartition(".")[2]]
        same = [node for node in same if f".{node.qualified_name}".endswith("." + name)] or same
        groups.append([node for node in same if not node.is_test] or same)
    return [(node, 1 / len(group)) for group in groups for node in group]


def _symbol_score(node: Node, weights: dict[str, float]) -> float:
    name = count_words(node.name.encode())
    shared = [weights[word] for word in name if word in weights]
    around = f"{node.qualified_name} {node.doc or ''}".lower()
    others = sum(weight for word, weight in weights.items() if word in around and word not in name)
    return sum(shared) * (0.5 + 0.5 * len(shared) / max(len(name), 1)) + 0.3 * others
