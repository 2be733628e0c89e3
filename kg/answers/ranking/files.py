"""Weighs the signals, and gives the files and symbols in order."""

import math
from operator import mul
from typing import NamedTuple

from kg.answers.derived import files_of
from kg.answers.facts import expand
from kg.answers.ranking.goal import Goal, read_goal
from kg.answers.ranking.history import Activity
from kg.answers.ranking.mentions import Mentions, mentions
from kg.answers.ranking.passages import Passages, Ranked, load_symbols
from kg.answers.ranking.signals import Signals, candidates
from kg.answers.ranking.text import TextScores, text_scores
from kg.model.graph import Node
from kg.store.reader import GraphReader

# bench/ranking.py fits these, and shows what each is worth on a corpus that it was not fitted on.
WEIGHTS = Signals(
    words=0.29,
    lead=1.45,
    identifiers=1.04,
    phrases=1.29,
    name=1.38,
    short_name=1.15,
    folder=8.72,
    defines=1.31,
    named=4.00,
    neighbours=1.21,
    siblings=0.73,
    twin=0.91,
    tested=0.81,
    size=0.14,
    aside=-2.73,
    test=-4.00,
    design=3.00,
    activity=0.64,
    passage=1.00,
)
READ_FILES = 8  # the best candidates, whose source is searched for a passage
_OPENED_FILES = 3  # the best files, whose symbols are ranked


class Ranking(NamedTuple):
    files: list[Ranked]  # best first, which scores 1
    symbols: dict[str, list[Ranked]]  # by path for the best files, best first
    passages: dict[str, Passages]  # for the same files
    mentions: Mentions
    facts: list[Node]  # the confirmed ones that expanded the goal
    matching_files: int
    is_vague: bool  # nothing in the goal tells the best file from others


class Measured(NamedTuple):
    goal: Goal
    text: TextScores
    mentions: Mentions
    facts: list[Node]
    signals: dict[str, Signals]  # by path, without `passage`
    matching_files: int


def rank(
    reader: GraphReader,
    goal: str,
    scope: set[str] | None,
    activity: Activity | None = None,
    scope_names: str | None = None,
) -> Ranking:
    """`scope` holds the paths to choose from. `scope_names` chooses among the facts."""
    found, files = measure(reader, goal, scope, activity or {}, scope_names), files_of(reader)
    scores = {path: float(sum(map(mul, WEIGHTS, signals))) for path, signals in found.signals.items()}
    passages = {path: Passages(reader, files[path], found.text) for path in _in_order(scores)[:READ_FILES]}
    for path, each in passages.items():
        scores[path] += WEIGHTS.passage * passage_signal(each, found.text)
    order = _in_order(scores)
    opened = {path: passages[path] for path in order[:_OPENED_FILES]}
    load_symbols(reader, list(opened.values()))
    return Ranking(
        # A score is the logarithm of a chance. Its root spreads the files more evenly.
        [Ranked(files[path], math.exp((scores[path] - scores[order[0]]) / 2)) for path in order],
        {path: each.symbols(found.mentions) for path, each in opened.items()},
        opened,
        found.mentions,
        found.facts,
        found.matching_files,
        not order or _is_vague(found, order[0]),
    )


def measure(
    reader: GraphReader,
    words: str,
    scope: set[str] | None,
    activity: Activity,
    scope_names: str | None = None,
) -> Measured:
    expansion = expand(reader, words, scope_names)
    goal = read_goal(words, expansion.terms)
    text, named = text_scores(reader, goal), mentions(reader, goal, expansion.about)
    return Measured(
        goal, text, named, expansion.facts, *candidates(reader, goal, text, named, activity, scope)
    )


def passage_signal(passages: Passages, text: TextScores) -> float:
    return passages.best() / math.sqrt(max(sum(text.weights.values()), 0.1))


def _in_order(scores: dict[str, float]) -> list[str]:
    # Sums in another order differ in their last digits, which must not decide a tie.
    return sorted(scores, key=lambda path: (-round(scores[path], 9), path))


def _is_vague(found: Measured, path: str) -> bool:
    signals, specific = found.signals[path], found.goal.specific
    if signals.named or signals.defines or signals.design or found.facts:
        return False
    has = [word for word in specific if path in found.text.counts[word] or word in path.lower()]
    return len(has) * 4 < len(specific) or not has
