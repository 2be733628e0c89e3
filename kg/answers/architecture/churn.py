"""What history says: hotspots, files that change together, and the life of one symbol."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from kg.answers.architecture.overview import fan_in
from kg.answers.derived import dependencies_of, files_of, sources_of
from kg.answers.replies import Answer, Item, Page, Window
from kg.model.graph import Node
from kg.model.revision import Commit
from kg.model.text import counted
from kg.store.reader import GraphReader

ChangedPaths = Sequence[Sequence[str]]  # of each commit

_SWEEP = 30  # a commit with more files is a reformat or an import, and says nothing of any one
_LEAST_COMMITS = 2  # one may be only the commit that added a file


class Hotspot(Struct):
    path: str
    commits: int
    dependents: int  # files outside tests
    lines: int

    def text(self) -> str:
        figures = map(counted, (self.commits, self.dependents, self.lines), ("commit", "dependent", "line"))
        return f"{self.path}: {', '.join(figures)}"


class Hotspots(Answer):
    commits_read: int
    hotspots: Page[Hotspot]

    def lines(self) -> Iterator[str]:
        yield f"Changed often and depended on widely, in the last {counted(self.commits_read, 'commit')}:"
        yield from self.hotspots.lines(Hotspot.text, empty="  nothing")


class Coupling(Struct):
    path: str
    other: str
    together: int
    share: float  # of the commits that changed `path`
    linked: bool  # one imports or calls the other

    def text(self) -> str:
        hidden = "" if self.linked else ", with no edge between"
        return (
            f"{self.path} with {self.other}: {self.together} times, {self.share:.0%} of its changes{hidden}"
        )


class Couplings(Answer):
    commits_read: int
    pairs: Page[Coupling]

    def lines(self) -> Iterator[str]:
        yield f"Changed together more than once, in the last {counted(self.commits_read, 'commit')}:"
        yield from self.pairs.lines(Coupling.text, empty="  nothing")


class SymbolChange(Struct):
    commit: Commit
    change: str


class SymbolHistory(Answer):
    symbol: Item
    changes: Page[SymbolChange]  # newest first
    complete: bool  # it reaches the commit that put the symbol in this file

    def lines(self) -> Iterator[str]:
        yield self.symbol.text()
        yield from self.changes.lines(
            lambda each: f"{each.commit.id[:10]} {each.commit.time[:10]} {each.change}: {each.commit.subject}"
        )
        if not self.changes.total:
            yield "No commit that was read changed it. It may be new in the work tree."
        elif not self.complete:
            yield "Older commits were not read: raise `commits` for them."


def hotspots(reader: GraphReader, commits: ChangedPaths, window: Window) -> Hotspots:
    sources, users = sources_of(reader), fan_in(reader)
    churn = Counter(
        path
        for paths in commits
        if len(paths) <= _SWEEP
        for path in paths
        if path in sources and not sources[path].is_test
    )
    changed = (path for path, count in churn.items() if count >= _LEAST_COMMITS)
    ranked = sorted(changed, key=lambda path: (-churn[path] * math.log(2 + users[path]), path))
    page = window.page(
        ranked, lambda path: Hotspot(path, churn[path], users[path], sources[path].end_line or 0)
    )
    return Hotspots(reader.revision, len(commits), page)


def changing_together(
    reader: GraphReader, commits: ChangedPaths, file: Node | None, window: Window
) -> Couplings:
    known = files_of(reader) if file else sources_of(reader)
    groups = [sorted(path for path in paths if path in known) for paths in commits if len(paths) <= _SWEEP]
    alone = Counter(path for paths in groups for path in paths)
    if file:
        pairs = Counter(
            (file.ref, other) for paths in groups if file.ref in paths for other in paths if other != file.ref
        )
    else:
        pairs = Counter(pair for paths in groups for pair in combinations(paths, 2))
    # Of all that either file changes, how much is together: a file that every commit touches ranks low.
    strength = {
        pair: count * count / (alone[pair[0]] + alone[pair[1]] - count)
        for pair, count in pairs.items()
        if count >= _LEAST_COMMITS
    }
    dependencies = dependencies_of(reader)

    def describe(pair: tuple[str, str]) -> Coupling:
        linked = any(
            each[0] == to for start, to in (pair, pair[::-1]) for each in dependencies.get(start, ())
        )
        return Coupling(*pair, pairs[pair], round(pairs[pair] / alone[pair[0]], 2), linked)

    return Couplings(
        reader.revision,
        len(commits),
        window.page(sorted(strength, key=lambda pair: (-strength[pair], pair)), describe),
    )


def symbol_history(
    reader: GraphReader, symbol: Node, changes: Iterable[tuple[Commit, str]], window: Window
) -> SymbolHistory:
    found = [SymbolChange(*each) for each in changes]
    complete = bool(found) and found[-1].change == "added"
    return SymbolHistory(reader.revision, Item.of(symbol), window.cut(found), complete)
