"""Which files can see each other, by the layout that Maven and Gradle share: `module/src/SET/java/`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kg.ingest.syntax.resolve.rules import folder_of, folders_up
from kg.model.testfiles import is_test_path

_SOURCE_SET = re.compile(r"(.*?(?:^|/)src/)([\w-]+)/(?:java|kotlin)[\w-]*/")
_TEST_SET = re.compile(r"^test|^it$|Test|-test")


def visible(paths: Sequence[str], folder: str) -> list[list[str]]:
    """Those that code in `folder` may use, in groups that are equally near, the nearest first."""
    root, name, in_test = _source_set(folder)
    if len(paths) == 1:
        return [list(paths)] if in_test or not _source_set(folder_of(paths[0]))[2] else []
    platform = name.removesuffix("Test").removesuffix("Main")
    groups: dict[tuple[int, bool, bool, bool, bool], list[str]] = {}
    for path in sorted(paths):
        other_root, other, is_test = _source_set(folder_of(path))
        if in_test or not is_test:
            shared = sum([other_root.startswith(around) for around in folders_up(root)])
            same_module = root == other_root
            rank = (
                -shared,
                not (same_module and other == name),
                other != platform + "Main",
                other not in ("main", "commonMain"),
                is_test,
            )
            groups.setdefault(rank, []).append(path)
    return [groups[rank] for rank in sorted(groups)]


@lru_cache(4096)
def _source_set(folder: str) -> tuple[str, str, bool]:
    """The folder that holds the set, the set's name, and whether it is for tests."""
    if match := _SOURCE_SET.match(folder):  # below it, a folder named `test` is only a package
        return match[1], match[2], _TEST_SET.search(match[2]) is not None
    return folder, "", is_test_path(folder)
