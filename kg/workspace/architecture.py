"""Questions about the code base as a whole, and its history."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from kg.answers.architecture.churn import (
    Couplings,
    Hotspots,
    SymbolHistory,
    changing_together,
    hotspots,
    symbol_history,
)
from kg.answers.architecture.component import ComponentDetails, component_details
from kg.answers.architecture.cycles import Cycles, cycles
from kg.answers.architecture.dependency import DependencySites, dependency_sites
from kg.answers.architecture.diagram import Architecture, architecture
from kg.answers.architecture.inference import IGNORED
from kg.answers.architecture.overview import Overview, overview
from kg.answers.architecture.unused import Unused, unused
from kg.answers.commits import CommitList, commit_list
from kg.answers.naming import find_file, find_one
from kg.model.errors import BadInput
from kg.model.graph import Node
from kg.model.operation import operation
from kg.model.revision import Commit, Revision
from kg.workspace.arguments import At, Base, Limit, Offset, Symbol, text
from kg.workspace.revisions import Revisions

Commits = Annotated[int, Meta(description="most commits to read", ge=1, le=100_000)]
Component = Annotated[str, text("a component's id, as `kg architecture` shows it")]


class ArchitectureQuestions(Revisions):
    @operation(tool="architecture_overview", example="kg overview")
    def overview(self, *, at: At | None = None, limit: Limit = 40, offset: Offset = 0) -> Overview:
        """The components, declared or inferred, with their sizes and dependencies."""
        with self._reading(at) as [reader]:
            return overview(reader, self._window(limit, offset))

    @operation(tool="architecture_map", example="kg architecture\nkg architecture --base v1.0")
    def architecture(
        self,
        *,
        base: Annotated[str, text("mark what differs from this revision, or in A..B")] | None = None,
        at: At | None = None,
        limit: Limit = 100,
        offset: Offset = 0,
    ) -> Architecture:
        """Each component and each dependency between two: aligned, undeclared or unobserved."""
        if base is None:
            with self._reading(at) as [reader]:
                return architecture(reader, None, self._window(limit, offset))
        with self._comparing(base, at, since_fork=False) as change:
            return architecture(change.after, change, self._window(limit, offset))

    @operation(tool="component_details", example="kg component cart")
    def component(
        self,
        id: Component,
        *,
        base: Base | None = None,
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> ComponentDetails:
        """A component's responsibilities, files, changed paths, scopes, requirements and problems."""
        with self._comparing(base, at) as change:
            return component_details(change, id, self._window(limit, offset))

    @operation(tool="dependency_sites", example="kg dependency cart pricing")
    def dependency(
        self,
        source: Component,
        target: Component,
        *,
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> DependencySites:
        """The imports and calls by which one component depends on another."""
        with self._reading(at) as [reader]:
            return dependency_sites(reader, source, target, self._window(limit, offset))

    @operation(tool=None, example="kg commits")
    def commits(self, *, at: At | None = None, limit: Limit = 20, offset: Offset = 0) -> CommitList:
        """The commits that lead to a revision, and which of them can be asked about."""
        with self._reading(at) as [reader]:
            tip = reader.revision.commit
            ancestry = self._source.ancestry(tip, offset + limit + 1) if tip else []
            readable = self._source.readable([commit.id for commit, _ in ancestry[offset:]])
            return commit_list(reader.revision, ancestry, readable, self._window(limit, offset))

    @operation(tool="find_cycles", example="kg cycles --level file")
    def cycles(
        self,
        *,
        level: Annotated[
            Literal["component", "folder", "file"],
            Meta(description="component (the default with a design), folder or file"),
        ]
        | None = None,
        at: At | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Cycles:
        """Groups that depend on each other, apart from tests and type-only imports."""
        with self._reading(at) as [reader]:
            return cycles(reader, level, IGNORED, self._window(limit, offset))

    @operation(tool="find_hotspots", example="kg hotspots")
    def hotspots(
        self, *, commits: Commits = 1000, at: At | None = None, limit: Limit = 15, offset: Offset = 0
    ) -> Hotspots:
        """The files that change most and that most others depend on."""
        with self._reading(at) as [reader]:
            return hotspots(
                reader, self._changed_paths(reader.revision, commits), self._window(limit, offset)
            )

    @operation(tool="files_changing_together", example="kg cochange shop/cart.py")
    def cochange(
        self,
        path: Annotated[str, text("one file; default: all")] | None = None,
        *,
        commits: Commits = 1000,
        at: At | None = None,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> Couplings:
        """Files that tend to change in the same commit."""
        with self._reading(at) as [reader]:
            file = find_file(reader, self._named(path)) if path else None
            return changing_together(
                reader, self._changed_paths(reader.revision, commits), file, self._window(limit, offset)
            )

    @operation(tool="symbol_history", example="kg log Cart.total", needs="checkout")
    def log(
        self,
        symbol: Symbol,
        *,
        commits: Commits = 100,
        at: At | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> SymbolHistory:
        """The commits that changed a symbol, through renames and without reformatting."""
        with self._reading(at) as [reader]:
            node = find_one(reader, self._named(symbol))
            if node.label != "Symbol":
                raise BadInput(f"{symbol!r} is not a symbol. For a file, use `git log`.")
            changes = self._symbol_changes(reader.revision, node, commits)
            return symbol_history(reader, node, changes, self._window(limit, offset))

    @operation(tool="dead_code_candidates", example="kg unused")
    def unused(self, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0) -> Unused:
        """Symbols with no known use, each with the reasons why it may be used after all."""
        with self._reading(at) as [reader]:
            return unused(reader, self._window(limit, offset))

    def _symbol_changes(self, revision: Revision, node: Node, commits: int) -> Iterable[tuple[Commit, str]]:
        from kg.ingest.history import symbol_changes

        path = node.path or ""
        key = node.ref.removeprefix(path + "::")
        log = self._log(revision, commits, path)
        return symbol_changes(self._location.git, self._indexer.workers(), log, path, key)

    def _changed_paths(self, revision: Revision, commits: int) -> list[list[str]]:
        return [[file.path for file in files] for _, files in self._log(revision, commits)]
