"""One thing to run, whether a manifest or `executors.yaml` declares it."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from kg.actions.verification.catalogue import Reader
from kg.model.errors import NotFound
from kg.model.evidence import DIMENSIONS, STAGES, Depth, Dimension
from kg.repo.command import Command

DEFAULT_SECONDS = 3600
_NOT_OURS = re.compile(
    r"(^|/)(examples?|samples?|testdata|(__)?fixtures(__)?|vendor|third[-_]party|node_modules)/"
)


class Check(Struct, frozen=True):
    id: str  # its tool's name, with `:folder` below the root
    tool: str
    dimension: Dimension
    languages: tuple[str, ...]
    command: Command
    declared_by: str
    installed: bool
    reads: Reader = "status"
    reports: tuple[str, ...] = ()  # globs from the root, for JUnit reports that are not in the scratch folder
    selects: str | None = None
    only: tuple[str, ...] = ()  # the test files that it is about, where it is not about all
    roots: tuple[str, ...] = ()  # globs from its folder: where a full run looks for tests, if not everywhere
    survivors: str = ""
    leaves: str = ""
    builds: bool = False
    check_only: bool = True
    is_executor: bool = False
    timeout: int = DEFAULT_SECONDS
    depth: Depth = "full"

    @property
    def is_stage(self) -> bool:
        return self.dimension in STAGES

    @property
    def prefix(self) -> str:
        return prefix_of(self.command.folder)

    def covers(self, path: str) -> bool:
        """Whether a full run has this file. A runner would take any other too, if it were named."""
        inner = path.removeprefix(self.prefix)
        if not path.startswith(self.prefix):
            return False
        if self.roots:
            return any(root == "." or fnmatchcase(inner + "/", root + "/*") for root in self.roots)
        return is_own(inner)


def is_own(path: str) -> bool:
    """Whether a file is the project's, and no sample or copy. In Java, `example` is a common package."""
    return not _NOT_OURS.search(re.sub(r"src/\w+/(java|kotlin)/.*", "", path))


def prefix_of(folder: str) -> str:
    """What the paths below a folder start with."""
    return "" if folder in ("", ".") else folder + "/"


def named(checks: Sequence[Check], names: Collection[str]) -> list[Check]:
    """By id, tool or dimension. With no names, all."""
    wanted = {name.strip().casefold() for name in names}
    aliases = {each.id: {each.id.casefold(), each.tool.casefold(), each.dimension} for each in checks}
    if unknown := sorted(wanted.difference(*aliases.values())):
        what = "is declared for" if unknown[0] in DIMENSIONS else "that is declared here is named"
        raise NotFound(f"Nothing {what} {unknown[0][:80]!r}.", list(aliases)[:20])
    return [each for each in checks if not wanted or wanted & aliases[each.id]]
