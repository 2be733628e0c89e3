"""Questions about code, and about how it changed."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from msgspec import Meta

from kg.answers.calls import Callees, Callers, callees, callers
from kg.answers.change.commands import Tests, test_run
from kg.answers.change.diff import Diff, diff
from kg.answers.change.impact import Impact, impact
from kg.answers.change.selection import select
from kg.answers.change.targets import Targets, targets_changed, targets_named
from kg.answers.source import Outline, Source, outline, source
from kg.answers.status import History, Indexed, Status, status
from kg.model.errors import BadInput
from kg.model.operation import operation
from kg.model.revision import Work
from kg.workspace.arguments import At, Base, Limit, Offset, Symbol, Target, text
from kg.workspace.revisions import Revisions


class CodeQuestions(Revisions):
    @operation(tool="index_repository", example="kg index", slow=True)
    def index(self, *, at: At | None = None) -> Indexed:
        """Bring the graph up to date. Every other question does so too."""
        started = time.perf_counter()
        with self._reading(at) as [reader]:
            work = self._indexer.work if self.has_checkout else Work()
            return Indexed(reader.revision, reader.totals(), work, round(time.perf_counter() - started, 3))

    @operation(tool="graph_status", example="kg status")
    def status(self, *, at: At | None = None, limit: Limit = 20, offset: Offset = 0) -> Status:
        """What is indexed, by language, and the problems with files and design."""
        with self._reading(at) as [reader]:
            return status(reader, self._window(limit, offset))

    @operation(tool="file_outline", example="kg outline shop/cart.py")
    def outline(
        self,
        path: Annotated[str, text("a file's path")],
        *,
        at: At | None = None,
        limit: Limit = 150,
        offset: Offset = 0,
    ) -> Outline:
        """The symbols of a file, with their signatures and lines."""
        with self._reading(at) as [reader]:
            return outline(reader, self._named(path), self._window(limit, offset))

    @operation(tool=None, example="kg source Cart.total --at HEAD~1")
    def source(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 300, offset: Offset = 0
    ) -> Source:
        """The source of a symbol or file."""
        with self._reading(at) as [reader]:
            return source(reader, self._named(symbol), self._window(limit, offset))

    @operation(tool="find_callers", example="kg callers Cart.total")
    def callers(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0
    ) -> Callers:
        """Who calls, imports or references a symbol or file, and the unresolved calls with its name."""
        with self._reading(at) as [reader]:
            return callers(reader, self._named(symbol), self._window(limit, offset))

    @operation(tool="find_callees", example="kg callees shop/cart.py::Cart.total")
    def callees(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0
    ) -> Callees:
        """What a symbol calls."""
        with self._reading(at) as [reader]:
            return callees(reader, self._named(symbol), self._window(limit, offset))

    @operation(tool="impact_analysis", example="kg impact Cart.total\nkg impact --base main")
    def impact(
        self,
        target: Target | None = None,
        *,
        base: Base | None = None,
        depth: Annotated[int, Meta(description="edges to follow", ge=1, le=50)] = 3,
        at: At | None = None,
        limit: Limit = 25,
        offset: Offset = 0,
    ) -> Impact:
        """What a symbol, a file or the present change affects, why, and the tests reached."""
        with self._targets(target, base, at) as targets:
            return impact(targets, depth, self._window(limit, offset), self._dependents)

    @operation(tool="select_tests", example="kg tests --base main")
    def tests(self, target: Target | None = None, *, base: Base | None = None, at: At | None = None) -> Tests:
        """Commands that run every test that a symbol, a file or the present change may break."""
        with self._targets(target, base, at) as targets:
            selection, reader = select(targets, sys.maxsize), targets.reader
            return Tests(reader.revision, test_run(reader, selection, self._window(1, 0).max_bytes))

    @operation(tool="graph_diff", example="kg diff\nkg diff v1.0 v2.0")
    def diff(
        self, base: Base | None = None, at: At | None = None, *, limit: Limit = 40, offset: Offset = 0
    ) -> Diff:
        """Symbols and edges added, removed, moved and changed between two revisions."""
        with self._comparing(base, at, since_fork=False) as change:
            return diff(change, self._window(limit, offset))

    @operation(tool="graph_history", example="kg history")
    def history(self, *, limit: Limit = 20, offset: Offset = 0) -> History:
        """The revisions that are kept, the most recently seen first."""
        with self._reading(None) as [reader]:
            entries = self._source.history()
            return History(reader.revision, self._window(limit, offset).page(entries, lambda entry: entry))

    @contextmanager
    def _targets(self, target: str | None, base: str | None, at: str | None) -> Iterator[Targets]:
        if target is None:
            with self._comparing(base, at) as change:
                yield targets_changed(change)
        elif base is None:
            with self._reading(at) as [reader]:
                yield targets_named(reader, self._named(target))
        else:
            raise BadInput(
                "Give a target or a base, not both. To ask about a target in another revision, use `at`."
            )
