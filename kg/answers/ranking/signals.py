"""Chooses the candidate files, and measures what speaks for each."""

import heapq
import math
import re
from collections import defaultdict
from typing import NamedTuple

from kg.answers.derived import dependencies_of, files_of
from kg.answers.ranking.goal import Goal
from kg.answers.ranking.history import Activity
from kg.answers.ranking.mentions import Mentions
from kg.answers.ranking.text import TextScores, rarity
from kg.model.graph import GUESS
from kg.model.words import path_words
from kg.store.reader import GraphReader

CANDIDATES = 40
_TEST_SHARE = 0.3  # of its score, in choosing candidates
_SEEDS = 10  # the candidates whose neighbours gain
_ASIDE = re.compile(
    r"(^|/)(examples?|samples?|demos?|docs?|bench\w*|scripts?|vendor|third_party|fixtures?|dist)/|\.(css|html?)$"
)
_VERSION = re.compile(r"\b[a-z]\d+\b")  # as in `v2`, which is too short to be a word


class Signals(NamedTuple):
    """What speaks for a file. The weights have the same shape, and a score is the sum of the products."""

    words: float  # BM25
    lead: float  # its place by the rough score, which keeps the best ahead where all scores are small
    identifiers: float  # it has the goal's identifiers
    phrases: float  # it has those, or identifiers that join the goal's words
    name: float  # the goal's words are in its name
    short_name: float  # its name abbreviates a word of the goal
    folder: float
    defines: float  # a symbol that the goal spells out
    named: float  # as a path or in a stack frame
    neighbours: float  # it imports or calls other good candidates, or they it
    siblings: float  # its folder has other good candidates
    twin: float  # another good candidate has its name, as a header has
    tested: float  # a test file with its name matches the goal well
    size: float
    aside: float  # it is an example, a page or a copy of other people's code
    test: float
    design: float  # it implements a design item that the goal names or matches
    activity: float  # recent commits changed it
    passage: float = 0  # the goal's words stand close together in it; needs source


def candidates(
    reader: GraphReader,
    goal: Goal,
    text: TextScores,
    named: Mentions,
    activity: Activity,
    scope: set[str] | None,
) -> tuple[dict[str, Signals], int]:
    """The best by a rough score, with their signals; and how many files match at all."""
    rough = _rough_scores(text, named, scope)
    best = heapq.nsmallest(CANDIDATES, rough, key=lambda path: (-rough[path], path))
    if not best:
        return {}, 0
    # What a candidate lends to those near it falls off quickly with its score. It lends to itself too,
    # or its own loan would put a neighbour ahead of it.
    lent = {path: math.exp(6 * (rough[path] / rough[best[0]] - 1)) for path in best if path not in text.tests}
    near, by_folder, by_stem = _near(reader, best, lent), defaultdict[str, float](float), defaultdict(list)
    for path, share in lent.items():
        by_folder[path_words(path).folder] += share
        by_stem[path_words(path).stem].append(path)
    whole, rarest = max(sum(text.weights.values()), 0.1), rarity(1, max(text.files, 10))
    top = max(*(text.words.get(path, 0) for path in best), 1)
    paired = {path: text.joined.get(path, 0) + text.phrases.get(path, 0) for path in best}
    most_paired, versions = max(*paired.values(), 1), set(_VERSION.findall(goal.text.lower()))
    files, found = files_of(reader), {}
    tested = _best_tests(text)
    for place, path in enumerate(best):
        folder, stem, in_name, in_folders = path_words(path)
        in_version = bool(versions and versions.intersection(folder.split("/")))
        found[path] = Signals(
            words=text.words.get(path, 0) / whole**0.5,
            lead=1 / (place + 2),
            identifiers=text.joined.get(path, 0) / whole**0.5,
            phrases=paired[path] / most_paired,
            name=sum(text.path_weights.get(word, 0) for word in in_name) / rarest,
            short_name=_abbreviates(in_name, goal),
            folder=(sum(text.path_weights.get(word, 0) for word in in_folders) + in_version) / top,
            defines=min(named.definers.get(path, 0), 1.5),
            named=named.paths.get(path, 0),
            neighbours=math.log1p(near[path] + lent.get(path, 0)),
            siblings=math.log1p(by_folder[folder]),
            twin=max((lent[other] for other in by_stem[stem] if other != path), default=0),
            tested=next(
                (1 / at for at, name in enumerate(tested, 1) if in_name and name.issuperset(in_name)), 0
            )
            * (path not in text.tests),
            size=math.log(text.lengths.get(path, 500) / 500),
            aside=bool(_ASIDE.search(path)) and path not in named.paths,
            test=files[path].is_test,
            design=named.designed.get(path, 0),
            activity=math.log1p(activity.get(path, 0)),
        )
    return found, len(rough)


def _rough_scores(text: TextScores, named: Mentions, scope: set[str] | None) -> dict[str, float]:
    scores = defaultdict(float, text.words)
    for others, weight in ((text.joined, 1.0), (text.phrases, 0.7), (text.in_path, 0.8)):
        for path, score in others.items():
            scores[path] += weight * score
    for path in text.tests.intersection(scores):
        scores[path] *= _TEST_SHARE
    top = max(scores.values(), default=1.0)
    for others, weight in ((named.paths, 1.0), (named.definers, 0.5), (named.designed, 1.0)):
        for path, share in others.items():
            scores[path] += weight * top * share
    lengths = text.lengths
    return {
        path: score + 0.05 * top * math.log(lengths.get(path, 500))
        for path, score in scores.items()
        if scope is None or path in scope
    }


def _near(reader: GraphReader, best: list[str], lent: dict[str, float]) -> dict[str, float]:
    dependencies, seeds = dependencies_of(reader), list(lent)[:_SEEDS]
    uses = {path: {to for to, how, _ in dependencies.get(path, ()) if how != GUESS} for path in best}
    return {
        path: sum(lent[seed] for seed in seeds if seed in uses[path] or path in uses[seed]) for path in best
    }


def _best_tests(text: TextScores) -> list[set[str]]:
    """The words in their names. Tests speak of behaviour, as a goal does."""
    best = heapq.nsmallest(5, text.tests.intersection(text.words), key=lambda path: (-text.words[path], path))
    return [set(path_words(path).in_name) for path in best]


def _abbreviates(in_name: tuple[str, ...], goal: Goal) -> float:
    longer = (
        weight
        for word, weight in goal.words.items()
        if word.startswith(in_name) and word not in in_name and len(word) > 3
    )
    return max(longer, default=0)
