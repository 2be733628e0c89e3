"""Fits the weights of context ranking, and scores each corpus with weights fitted on the others alone.

python bench/ranking.py TREE TASKS [TREE TASKS ...]    needs numpy

TASKS has lines of {"goal", "files"}, newest first. Each task is asked twice: with no history, and with the older
tasks as the history. Then each signal is left out in turn, to show what it is worth.
"""

import json
import sys
from pathlib import Path

import numpy as np

from kg import Workspace
from kg.answers.derived import files_of
from kg.answers.ranking import activity_of
from kg.answers.ranking.files import READ_FILES, WEIGHTS, measure, passage_signal
from kg.answers.ranking.passages import Passages
from kg.answers.ranking.signals import CANDIDATES, Signals

NAMES = Signals._fields
# The tasks cannot tell these: they have no design files and no tests to change, and a named file must come first.
FIXED = [NAMES.index(name) for name in ("design", "test", "named")]
PASSAGE = NAMES.index("passage")
ABSENT = -1e4


def observe(tree, tasks):
    """For each asking: the candidates' signals, which are needed, which exist, and how many files are needed."""
    with Workspace.open(tree) as workspace, workspace._reading(None) as [reader]:
        for number, task in enumerate(tasks):
            activity = activity_of(each["files"] for each in tasks[number + 1 :])
            found = measure(reader, task["goal"], None, activity)
            signals, needed = np.zeros((CANDIDATES, len(NAMES))), np.zeros(CANDIDATES)
            for at, (path, each) in enumerate(found.signals.items()):
                passage = passage_signal(Passages(reader, files_of(reader)[path], found.text), found.text)
                signals[at], needed[at] = each._replace(passage=passage), path in task["files"]
            for own in (signals * (np.array(NAMES) != "activity"), signals):
                yield own, needed, np.arange(CANDIDATES) < len(found.signals), len(task["files"])


def fit(signals, needed, exists, start, without=(), steps=3):
    """Newton's method on the chance that each needed file beats all that are not needed."""
    free = [at for at in range(len(NAMES)) if at not in FIXED and at not in without]
    weights = np.array(start, float)
    weights[list(without)] = 0
    rows, columns = np.nonzero(needed)
    every, wanted = signals[rows], np.eye(CANDIDATES)[columns]
    barred = ABSENT * (~exists[rows] | (needed[rows] > wanted))
    own = every[:, :, free]
    flat = own.reshape(-1, len(free))
    ridge = np.diag(5 * (flat.var(0) + 0.001))
    for step in range(steps):
        scores = every @ weights + barred
        chance = np.exp(scores - scores.max(1, keepdims=True))
        chance /= chance.sum(1, keepdims=True)
        mean = (chance[:, None, :] @ own)[:, 0]
        curvature = (flat * chance.reshape(-1, 1)).T @ flat - mean.T @ mean + ridge
        slope = (chance - wanted).reshape(-1) @ flat + ridge @ weights[free]
        weights[free] -= np.linalg.solve(curvature, slope) * (0.3 if step < steps - 4 else 1)
    return weights


def judge(signals, needed, exists, count, weights):
    """In the order of `rank`: whether the top five have all, the reciprocal rank, and the log loss."""
    passage = signals[:, :, PASSAGE] * weights[PASSAGE]
    scores = signals @ weights - passage + ABSENT * ~exists
    scores += passage * (np.argsort(np.argsort(-scores, 1), 1) < READ_FILES)
    hits = np.take_along_axis(needed, np.argsort(-scores, 1), 1)
    odds = np.exp(scores - scores.max(1, keepdims=True)) + 1e-30
    loss = -(needed * np.log(odds / (odds + (odds * (1 - needed)).sum(1, keepdims=True)))).sum(1)
    return np.stack([hits[:, :5].sum(1) == count, hits[:, :10].any(1) / (hits.argmax(1) + 1), loss], 1)


def main(pairs):
    names, corpus, rows = [], [], []
    for tree, tasks in pairs:
        found = list(observe(tree, [json.loads(line) for line in Path(tasks).read_text().splitlines()]))
        corpus += [len(names)] * len(found)
        names.append(Path(tree).name)
        rows += found
    data, corpus = [np.array(column) for column in zip(*rows, strict=True)], np.array(corpus)
    start = [weight * (at in FIXED) for at, weight in enumerate(WEIGHTS)]
    weights = fit(*data[:3], start, steps=14)

    def held_out(without=()):
        results = np.zeros((len(rows), 3))
        for left in range(len(names)):
            fitted = fit(*(each[corpus != left] for each in data[:3]), weights, without, 3)
            results[corpus == left] = judge(*(each[corpus == left] for each in data), fitted)
        return results

    def show(label, results):
        print(
            f"{label:22}",
            *(f"{value:6.3f}" for each in (results[::2], results[1::2]) for value in each.mean(0)),
        )

    print("weights:", ", ".join(f"{name}={weight:.2f}" for name, weight in zip(NAMES, weights, strict=True)))
    print(f"{'held out':22}  all@5    MRR   loss  and with history")
    results = held_out()
    for at, name in enumerate(names):
        show(name, results[corpus == at])
    show("pooled", results)
    for at, name in enumerate(NAMES):
        if name not in ("design", "test"):
            show(f"without {name}", held_out([at]))


if __name__ == "__main__":
    if len(sys.argv) < 5 or len(sys.argv) % 2 == 0:
        sys.exit(__doc__)
    main(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
