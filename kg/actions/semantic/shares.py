"""Divides a work tree's files among its language servers, and refreshes the facts of each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from kg.actions.semantic.machine import one_line
from kg.actions.semantic.refresh import Refresh, Standing
from kg.answers.semantic import Refreshed
from kg.ingest.lsp import registry
from kg.ingest.lsp.registry import Found, hint_for, servers_for
from kg.ingest.lsp.syntax import Syntax
from kg.model.errors import Cancelled, KgError
from kg.model.revision import Progress
from kg.repo.command import Command
from kg.store.records import Records

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client


class Share(NamedTuple):
    """The files that one server is for."""

    found: Found | None
    languages: list[str]
    paths: list[str]


def shares_of(root: str, sources: Mapping[str, Sequence[str]], only: str | None) -> list[Share]:
    """`sources` are by language. Languages with one server share their projects, so they go together."""
    shares: dict[str, Share] = {}
    for name in sorted(sources, key=lambda each: -len(sources[each])):
        if not only or servers_for(name) == servers_for(only):
            found = registry.find(root, name)
            share = shares.setdefault(
                found.stamp() if found else servers_for(name)[0].name, Share(found, [], [])
            )
            share.languages.append(name)
            share.paths.extend(sources[name])
    return list(shares.values())


class Refresher(NamedTuple):
    reading_syntax: Callable[[], AbstractContextManager[Syntax]]
    records: Records
    progress: Progress
    permit: Callable[[Sequence[Command]], object]
    running: Callable[[Found], AbstractContextManager["Client"]]

    def refresh(self, shares: list[Share], *, force: bool) -> tuple[list[Refreshed], dict[str, str]]:
        """What each server did, and by path why one gave no answer."""
        standings = [found and self._standing(found, paths) for found, _, paths in shares]
        needed = [
            each.found for each, now in zip(shares, standings, strict=True) if now and (force or now.due)
        ]
        if needed:  # one refusal names all that a person must approve
            self.permit([found.command() for found in needed if found])
        results: list[Refreshed] = []
        unanswered: dict[str, str] = {}
        for (found, languages, paths), standing in zip(shares, standings, strict=True):
            if not (found and standing):
                name, hint = servers_for(languages[0])[0].name, f"to install: {hint_for(languages[0])}"
                results.append(Refreshed(name, languages, "missing", len(paths), problem=hint))
                continue
            result = Refreshed(found.server.name, languages, "current", len(paths))
            if due := paths if force else standing.due:
                refresh = Refresh(self.reading_syntax, self.records, found, self.progress)
                try:
                    self.progress(f"Starting {result.server}", 0, len(due))
                    with self.running(found) as client:
                        try:
                            has_worked = bool(standing.settled or standing.partial) and not force
                            refresh.run(client, due, force=force, has_worked=has_worked)
                        finally:
                            result.state, result.warnings = "refreshed", client.complaints
                except Cancelled:
                    raise
                except KgError as error:
                    result.state, result.problem = "failed", one_line(error)
                result.asked, standing = len(refresh.asked), self._standing(found, paths)
            result.fresh, result.settled, result.calls = len(standing.fresh), standing.settled, standing.calls
            unanswered |= standing.unanswered
            results.append(result)
        return results, unanswered

    def _standing(self, found: Found, paths: list[str]) -> Standing:
        with self.reading_syntax() as syntax:
            return Standing.of(syntax, self.records, found, list(filter(syntax.is_parsed, paths)))
