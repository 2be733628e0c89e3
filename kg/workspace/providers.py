"""Facts and coverage that other tools made."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from kg.answers.providers import ProviderImport, Providers, providers
from kg.model.caller import caller
from kg.model.errors import BadInput
from kg.model.graph import Node
from kg.model.operation import operation
from kg.workspace.arguments import At, Limit, Offset, text
from kg.workspace.revisions import Revisions

MadeAt = Annotated[str, text("the commit that it was made on; default: the work tree")]


class ProviderOperations(Revisions):
    @operation(tool="graph_provider_status", example="kg provider status")
    def provider_status(self, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0) -> Providers:
        """Where the graph's edges come from: each provider, with its precision."""
        from kg.actions.providers import kept_providers

        with self._reading(at) as [reader]:
            kept = kept_providers(self._records) if self.has_checkout else set()
            return providers(reader, kept, self._window(limit, offset))

    @operation(tool="graph_provider_import", example="kg provider import FILE", effect="records", slow=True)
    def provider_import(
        self,
        path: Annotated[str, text("a SCIP index, or JSON facts")] | None = None,
        *,
        facts: Annotated[
            dict[str, Any],
            Meta(
                description="in place of a path: {schema_version: 1, provider, precision, "
                "files: {path: sha256}, edges: [{type, source, target, line}]}, ends as path::name"
            ),
        ]
        | None = None,
        at: MadeAt | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> ProviderImport:
        """Import a SCIP index or any tool's JSON facts. They count while their files are unchanged."""
        from kg.actions.providers import Given, import_facts, read_given

        if (path is None) == (facts is None):
            raise BadInput("Give either a path or `facts`.")
        start = self._location.start
        given = (
            Given(msgspec.json.encode(facts), ".json") if path is None else read_given(self.root, start, path)
        )
        shown = self._keyed_hashes(at) if caller().is_model else None
        with self._lock, self._checkout.reading_files(at) as (reader, _):
            return import_facts(reader, self._records, given, self._window(limit, offset), shown)

    def _keyed_hashes(self, at: str | None) -> Callable[[Node], str | None]:
        """None for an ignored file, or an import would confirm guesses at its names."""
        from kg.model.secrets import keyed
        from kg.store.screening.reader import is_hidden

        with self._reading(at) as [reader]:
            hidden, key = {path for path in reader.files() if is_hidden(reader, path)}, self._source.secret
        return lambda file: None if file.path in hidden else keyed(file.get("sha256"), key)

    @operation(
        tool="coverage_import",
        example="kg coverage import FILE\nkg coverage import FILE --test TestTotal",
        effect="records",
        slow=True,
    )
    def coverage_import(
        self,
        path: Annotated[str, text("coverage.py's data or JSON, an LCOV file or a Go cover profile")],
        *,
        test: Annotated[str, text("the one test whose run it measured")] | None = None,
        at: MadeAt | None = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> ProviderImport:
        """Import a coverage report, so that tests are selected by what they ran."""
        from kg.actions.providers import import_coverage, read_given

        given = read_given(self.root, self._location.start, path)
        with self._lock, self._checkout.reading_files(at) as (reader, _):
            named = None if test is None else self._named(test)
            return import_coverage(reader, self._records, given, named, self._window(limit, offset))

    @operation(tool=None, example="kg provider forget ID", effect="records", operator=True)
    def provider_forget(
        self, provider: Annotated[str, text("as `kg provider status` names it")]
    ) -> Providers:
        """Remove all the facts or coverage that a provider gave."""
        from kg.actions.providers import forget_provider

        with self._lock:
            self._follow_location()
            forget_provider(self._records, provider)
            return self.provider_status()
