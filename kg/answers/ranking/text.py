"""Scores files by the word index alone."""

import math
from collections import defaultdict
from typing import NamedTuple

from kg.answers.ranking.goal import Goal, forms_of
from kg.store.reader import GraphReader

_K1, _B = 2.0, 0.75  # BM25's; code repeats its words more than prose does


class TextScores(NamedTuple):
    """By path, but for `weights`."""

    words: dict[str, float]  # BM25
    joined: dict[str, float]
    phrases: dict[str, float]
    in_path: dict[str, float]
    weights: dict[str, float]  # the worth of each word that some file has
    path_weights: dict[str, float]  # the worth of each term as a part of a path
    counts: dict[str, dict[str, int]]  # word to path to occurrences
    lengths: dict[str, int]
    tests: set[str]
    files: int  # outside tests


def rarity(having: int, files: int) -> float:
    return math.log(1 + (max(files - having, 0) + 0.5) / (having + 0.5))


def text_scores(reader: GraphReader, goal: Goal) -> TextScores:
    """Rarity is judged outside tests, which would make the names of features look common."""
    forms = {word: forms_of(word) for word in goal.words}
    index = reader.word_counts(
        {*(form for each in forms.values() for form in each), *goal.joined, *goal.phrases}
    )
    lengths, tests = index.lengths, index.tests
    files = max(len(lengths) - len(tests), 1)
    mean = (sum(lengths.values()) - sum(map(lengths.__getitem__, tests))) / files
    per_word = _K1 * _B / max(mean, 1) if mean else 0
    words, joined, phrases, in_path = (defaultdict[str, float](float) for _ in range(4))
    found = TextScores(words, joined, phrases, in_path, {}, {}, {}, lengths, tests, files)

    def worth(paths: dict[str, int] | set[str]) -> float:
        return rarity(max(len(paths) - len(tests.intersection(paths)), 1), files)

    for word, weight in goal.words.items():
        counts = found.counts[word] = _merged([index.counts[form] for form in forms[word]])
        if counts:
            value = found.weights[word] = weight * worth(counts)
            most = value * goal.repeats[word] * (_K1 + 1)
            for path, count in counts.items():
                words[path] += most * count / (count + _K1 * (1 - _B) + per_word * lengths[path])
    for pairs, scores in ((goal.joined, joined), (goal.phrases, phrases)):
        for pair, weight in pairs.items():
            value = weight * worth(index.counts[pair])
            for path in index.counts[pair]:
                scores[path] += value
    for term, weight in (goal.phrases | goal.joined | goal.words).items():
        for form in forms.get(term, [term]):
            value = found.path_weights[form] = weight * worth(index.in_path[form])
            for path in index.in_path[form]:
                in_path[path] += value
    return found


def _merged(counts: list[dict[str, int]]) -> dict[str, int]:
    first, *others = sorted(counts, key=len, reverse=True)
    return first | {path: first.get(path, 0) + count for other in others for path, count in other.items()}
