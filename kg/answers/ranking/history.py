"""What earlier commits say of where a change goes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from kg.answers.ranking.goal import Goal
from kg.answers.ranking.text import rarity
from kg.model.words import count_words

_MAX_FILES = 20  # a commit with more is an import, a reformat or a release
_HALF_LIFE = 50  # commits


class Past:
    def __init__(self, commits: Iterable[tuple[str, Sequence[str]]] = ()) -> None:
        """Each commit's subject and paths, newest first."""
        kept = [(subject, paths) for subject, paths in commits if 0 < len(paths) <= _MAX_FILES]
        self._paths = [paths for _, paths in kept]
        self._having: dict[str, list[int]] = defaultdict(list)
        self.activity: dict[str, float] = defaultdict(float)  # by path: its commits, the recent counting most
        for age, (subject, paths) in enumerate(kept):
            for word in count_words(subject.encode()):
                self._having[word].append(age)
            for path in paths:
                self.activity[path] += 0.5 ** (age / _HALF_LIFE) / len(paths) ** 0.5

    def alike(self, goal: Goal) -> dict[str, float]:
        """By path: how much the subjects of its commits are like the goal."""
        shared: dict[int, float] = defaultdict(float)
        whole = 0.0
        for word, weight in goal.words.items():
            ages = self._having.get(word, ())
            whole += (worth := weight * rarity(len(ages) or 1, len(self._paths)))
            for age in ages:
                shared[age] += worth
        found: dict[str, float] = defaultdict(float)
        for age, worth in shared.items():
            for path in self._paths[age]:
                found[path] += (worth / whole) ** 2 / len(self._paths[age]) ** 0.5
        return found
