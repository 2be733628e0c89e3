"""Facts from language servers: which servers work, installing one, and asking them about the graph."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from kg.answers.semantic import (
    Provider,
    Refreshed,
    SemanticAudit,
    SemanticInstall,
    SemanticRefresh,
    SemanticStatus,
    Unanswered,
)
from kg.model.errors import Refused
from kg.model.operation import operation
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.servers import Language, ServerQuestions

if TYPE_CHECKING:
    from kg.actions.semantic.shares import Share

Only = Annotated[str, text("such as python, typescript or go; default: all that are here")]


class SemanticOperations(ServerQuestions):
    @operation(tool="semantic_provider_status", example="kg semantic status", effect="runs")
    def semantic_status(self, language: Only | None = None) -> SemanticStatus:
        """For each language: whether its server is installed and works, and how many files have its facts."""
        from kg.actions.semantic.machine import probed
        from kg.actions.semantic.refresh import Standing, sources_by_language
        from kg.ingest.lsp import registry

        names = [registry.language_named(language)] if language else registry.languages()
        servers = {name: registry.find(self.root, name) for name in names}
        with self._reading_syntax() as syntax:
            revision, sources = syntax.reader.revision, sources_by_language(syntax)
            standings = {
                name: Standing.of(syntax, self._records, found, sources.get(name, ()))
                for name, found in servers.items()
                if found
            }
        providers = []
        probes: dict[str, tuple[str, str | None, str | None]] = {}
        for name, found in servers.items():
            files = len(sources.get(name, ()))
            provider = Provider(name, files, "missing", registry.servers_for(name)[0].name)
            if found:
                provider.server, provider.program = found.server.name, found.program
                provider.state, provider.approved = "installed", self._is_permitted(found.command())
                provider.fresh_files = len(standings[name].fresh)
                provider.unanswered_files = len(standings[name].unanswered)
                if files or language:
                    probes[found.stamp()] = probes.get(found.stamp()) or probed(
                        found, self.root, approved=provider.approved
                    )
                    provider.state, provider.version, provider.problem = probes[found.stamp()]
            if provider.state in ("missing", "broken"):
                provider.hint = registry.hint_for(name)
            providers.append(provider)
        return SemanticStatus(revision, sorted(providers, key=lambda each: -each.files))

    @operation(tool="semantic_provider_refresh", example="kg semantic refresh", effect="runs", slow=True)
    def semantic_refresh(
        self,
        language: Only | None = None,
        *,
        force: Annotated[bool, Meta(description="ask about every file, changed or not")] = False,
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> SemanticRefresh:
        """Have language servers confirm and correct the graph's calls, for the files that changed."""
        servers, unanswered = self._refreshed(self._shares(language), force=force)
        page = self._window(limit, offset).page(sorted(unanswered.items()), lambda each: Unanswered(*each))
        return SemanticRefresh(self._revision(), servers, page)

    @operation(tool="semantic_audit", example="kg semantic audit rust --limit 100", effect="runs", slow=True)
    def semantic_audit(
        self, language: Only | None = None, *, limit: Limit = 20, offset: Offset = 0
    ) -> SemanticAudit:
        """Refresh, then score the calls that syntax found against the language server's."""
        from kg.actions.semantic.audit import audit
        from kg.actions.semantic.refresh import Standing, fresh_facts
        from kg.store.screening.reader import is_hidden

        shares = self._shares(language)
        servers, _ = self._refreshed(shares, force=False)
        audits, misses = [], []
        with self._reading(None) as [screened]:
            hidden = {path for path in screened.files() if is_hidden(screened, path)}
        with self._reading_syntax() as syntax:
            for (found, _, paths), server in zip(shares, servers, strict=True):
                if found and server.state != "failed":
                    here = list(filter(syntax.is_parsed, paths))
                    standing = Standing.of(syntax, self._records, found, here)
                    asked = [*standing.fresh, *standing.unanswered]
                    facts = fresh_facts(syntax, self._records, found.server.name, asked)
                    scored, differences = audit(syntax, server.server, facts, hidden)
                    audits.append(scored)
                    misses += differences
            page = self._window(limit, offset).cut(misses)
            return SemanticAudit(syntax.reader.revision, audits, page, servers)

    @operation(tool=None, example="kg semantic install python --yes", effect="runs", operator=True)
    def semantic_install(
        self, language: Language, *, yes: Annotated[bool, Meta(description="confirm the download")] = False
    ) -> SemanticInstall:
        """Install a pinned language server in your cache folder."""
        from kg.actions.semantic.machine import install, probed
        from kg.ingest.lsp.registry import Found, language_named, servers_for

        name = language_named(language)
        server = servers_for(name)[0]
        if not server.install:
            raise Refused(f"kg does not install {server.name}, which goes with its toolchain: {server.hint}.")
        there = Found(server, server.program_in(server.folder), server.command[1:])
        state = (
            "present"
            if probed(there, self.root, approved=False)[0] == "working"
            else "installed"
            if yes
            else "unconfirmed"
        )
        if state == "installed":
            self._progress(f"Installing {server.name}", 0, 1)
            install(server, self.root)
        packages = list(server.install.packages)
        return SemanticInstall(self._revision(), name, server.name, packages, server.folder, state)

    def _shares(self, language: str | None) -> "list[Share]":
        from kg.actions.semantic.refresh import sources_by_language
        from kg.actions.semantic.shares import shares_of
        from kg.ingest.lsp.registry import language_named

        only = language and language_named(language)
        with self._reading_syntax() as syntax:
            sources = sources_by_language(syntax)
        return shares_of(self.root, sources, only)

    def _refreshed(self, shares: "list[Share]", *, force: bool) -> tuple[list[Refreshed], dict[str, str]]:
        from kg.actions.semantic.shares import Refresher

        refresher = Refresher(
            self._reading_syntax, self._records, self._progress, self._permit, self._running
        )
        return refresher.refresh(shares, force=force)
