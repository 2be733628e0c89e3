"""What earlier commits say of where a change goes: where the last ones went."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

Activity = Mapping[str, float]  # by path

_MAX_FILES = 20  # a commit with more is an import, a reformat or a release
_HALF_LIFE = 50  # commits


def activity_of(commits: Iterable[Sequence[str]]) -> Activity:
    """From each commit's paths, newest first."""
    found: dict[str, float] = defaultdict(float)
    for age, paths in enumerate(paths for paths in commits if 0 < len(paths) <= _MAX_FILES):
        for path in paths:
            found[path] += 0.5 ** (age / _HALF_LIFE) / len(paths) ** 0.5
    return dict(found)
