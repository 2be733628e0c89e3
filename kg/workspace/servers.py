"""Running language servers, and the questions that go straight to one."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

from kg.answers.naming import find_file
from kg.answers.semantic import SemanticDiagnostics, SemanticHover, SemanticPlaces, ServerDiagnostic
from kg.model.errors import BadInput, KgError, Refused
from kg.model.operation import operation
from kg.model.revision import Revision
from kg.model.text import shorten
from kg.repo.environment import is_inside
from kg.store.screening.hashes import shown_hash
from kg.workspace.arguments import Limit, Offset, text
from kg.workspace.trust import TrustOperations

if TYPE_CHECKING:
    from kg.actions.semantic.lookups import Target
    from kg.ingest.lsp.client import Client
    from kg.ingest.lsp.pool import Pool
    from kg.ingest.lsp.protocol import Place
    from kg.ingest.lsp.registry import Found
    from kg.ingest.lsp.syntax import Syntax
    from kg.store.reader import GraphReader

T = TypeVar("T")

Where = Annotated[str, text("PATH:LINE:COLUMN, counted from 1, or a symbol")]
Language = Annotated[str, text("such as python, typescript or go")]
_About = tuple[Revision, str, str, list[str]]  # how a ServerAnswer begins
_ATTEMPTS = 3
_MAX_HOVER = 4000


class ServerQuestions(TrustOperations):
    @operation(tool="semantic_hover", example="kg semantic hover src/cart.py:12:9", effect="runs")
    def semantic_hover(self, place: Where) -> SemanticHover:
        """The type and documentation of a name, from its language server."""
        from kg.actions.semantic.lookups import Places
        from kg.model.secrets import redact_literal_types

        def ask(client: "Client", target: "Target") -> tuple[str, list["Place"]]:
            document = client.open(target.path)
            position = target.position(document)
            said = client.hover(document, position)
            may_be_hidden = self._thread.rules and client.supports("textDocument/definition")
            return said, client.definition(document, position) if may_be_hidden else []

        with self._asked(lambda reader: self._target(reader, place), ask) as (reader, about, (said, origins)):
            if not all(map(Places(reader).is_shown, origins)):
                raise Refused("It is defined in a file that .aiignore covers.")
            return SemanticHover(*about, shorten(redact_literal_types(said.strip()), _MAX_HOVER) or None)

    @operation(tool="semantic_definition", example="kg semantic definition src/cart.py:12:9", effect="runs")
    def semantic_definition(self, place: Where, *, limit: Limit = 50, offset: Offset = 0) -> SemanticPlaces:
        """Where a name is defined, from its language server."""
        return self._places(place, limit, offset, references=False)

    @operation(tool="semantic_references", example="kg semantic references Cart.total", effect="runs")
    def semantic_references(self, place: Where, *, limit: Limit = 50, offset: Offset = 0) -> SemanticPlaces:
        """Every use of a name, from its language server."""
        return self._places(place, limit, offset, references=True)

    @operation(tool="semantic_workspace_symbols", example="kg semantic symbols Cart", effect="runs")
    def semantic_symbols(
        self,
        query: Annotated[str, text("a name, or a part of one")],
        *,
        language: Annotated[str, text("default: the one with the most files")] | None = None,
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> SemanticPlaces:
        """Symbols by name, from a language server."""
        from kg.actions.semantic.lookups import Places, Target
        from kg.actions.semantic.refresh import sources_by_language
        from kg.ingest.lsp.protocol import SYMBOL_KINDS
        from kg.ingest.lsp.registry import language_named

        if not query.strip():
            raise BadInput("Give a name, or a part of one.")
        with self._reading_syntax() as syntax:
            sources, sizes = sources_by_language(syntax), syntax.reader.count_calls()
        chosen = (
            language_named(language)
            if language
            else max(sources, key=lambda each: len(sources[each]), default="")
        )
        if chosen not in sources:
            raise Refused(f"There are no {chosen or 'source'} files here.")
        # Some servers load a project only when one of its files is opened.
        typical = max(sources[chosen], key=lambda path: sizes[path].resolved)

        def ask(client: "Client", _: Target) -> list[tuple["Place", str, str | None]]:
            client.open(typical)
            return [
                (client.place(at.uri, at.range.start), shorten(each.name, 200), SYMBOL_KINDS.get(each.kind))
                for each in client.workspace_symbols(query.strip())
                if (at := each.location) and at.range
            ]

        with self._asked(lambda _: Target(typical, None), ask) as (reader, about, found):
            places = Places(reader)
            found = [each for each in found if places.is_shown(each[0])]
            found.sort(key=lambda each: (not each[0].inside, each[1] != query.strip(), each[0]))
            return SemanticPlaces(
                *about, self._window(limit, offset).page(found, lambda each: places.shown(*each))
            )

    @operation(tool="semantic_diagnostics", example="kg semantic diagnostics src/cart.py", effect="runs")
    def semantic_diagnostics(
        self, path: Annotated[str, text("a source file")], *, limit: Limit = 50, offset: Offset = 0
    ) -> SemanticDiagnostics:
        """A language server's errors and warnings for a file as it is now."""
        from kg.actions.semantic.lookups import Target, diagnostics_of, readable

        def target(reader: "GraphReader") -> Target:
            return Target(readable(reader, find_file(reader, self._document_named(path))), None)

        with self._asked(target, lambda client, at: (at.path, diagnostics_of(client, at.path))) as asked:
            reader, about, (found, diagnostics) = asked
            self._publish_diagnostics(reader, about[1], {found: diagnostics})
            page = self._window(limit, offset).cut(diagnostics)
            return SemanticDiagnostics(*about, found, shown_hash(reader, reader.files()[found]) or "", page)

    def close(self) -> None:
        if "_servers" in vars(self):
            self._servers.close()
        super().close()

    def _publish_diagnostics(
        self, reader: "GraphReader", server: str, by_path: Mapping[str, Sequence[ServerDiagnostic]]
    ) -> None:
        """They become the server's problems in those files, which must be as `reader` has them."""
        from kg.actions.problems.producers import publish_diagnostics
        from kg.store.screening.reader import unscreened

        publish_diagnostics(self._records, unscreened(reader), server, by_path)

    @contextmanager
    def _language_server(self, path: str) -> Iterator["Client"]:
        """The server for this file, running, told of every change on disk, and for this thread alone.

        Raises Unavailable, NeedsApproval or ServerFailed. Enter it outside `_reading`, as it may take long.
        """
        from kg.actions.semantic.lookups import none_installed
        from kg.ingest.lsp.registry import find, language_of
        from kg.repo.runner import Unavailable

        if not (language := language_of(path)):
            raise Refused(f"No language server reads {path[:200]!r}.")
        if not (found := find(self.root, language)):
            raise Unavailable(none_installed(language))
        with self._following(self._running(found)) as client:
            yield client

    @contextmanager
    def _following(self, running: AbstractContextManager["Client"]) -> Iterator["Client"]:
        with running as client:
            with self._reading_syntax() as syntax:
                hashes = syntax.hashes
            client.follow(hashes)
            yield client

    @contextmanager
    def _running(self, found: "Found") -> Iterator["Client"]:
        try:
            [permit] = self._permit([found.command()])
        except Refused:
            self._servers.stop(found)  # its approval was taken back, or its configuration changed
            raise
        with self._servers.using(found, permit) as client:
            yield client

    @property
    def _servers(self) -> "Pool":
        from kg.ingest.lsp.pool import Pool

        pool: Pool = vars(self).setdefault("_servers", Pool())
        return pool

    @contextmanager
    def _reading_syntax(self) -> Iterator["Syntax"]:
        """The work tree with no provider's facts over it, unscreened."""
        from kg.ingest.lsp.syntax import Syntax
        from kg.store.sqlite.writer import Writer

        with self._lock, self._checkout.reading_files(None) as (reader, membership):
            yield Syntax(reader, Writer(self._database), membership)

    @contextmanager
    def _asked(
        self, locate: Callable[["GraphReader"], "Target"], ask: Callable[["Client", "Target"], T]
    ) -> Iterator[tuple["GraphReader", _About, T]]:
        """An answer during which no file changed, with the reader of that revision."""
        for _ in range(_ATTEMPTS):
            with self._reading(None) as [reader]:
                revision, target = reader.revision, locate(reader)
            with self._language_server(target.path) as client:
                answer, about = ask(client, target), (revision, client.name, "semantic", client.complaints)
            with self._reading(None) as [reader]:
                if reader.revision.id == revision.id:
                    yield reader, about, answer
                    return
        raise KgError("The files keep changing while the language server answers. Try again.")

    def _places(self, place: str, limit: int, offset: int, *, references: bool) -> SemanticPlaces:
        from kg.actions.semantic.lookups import Places

        def ask(client: "Client", target: "Target") -> list["Place"]:
            document = client.open(target.path)
            return (client.references if references else client.definition)(
                document, target.position(document)
            )

        with self._asked(lambda reader: self._target(reader, place), ask) as (reader, about, found):
            places = Places(reader)
            shown = sorted(filter(places.is_shown, found), key=lambda each: not each.inside)
            return SemanticPlaces(*about, self._window(limit, offset).page(shown, places.shown))

    def _target(self, reader: "GraphReader", place: str) -> "Target":
        from kg.actions.semantic.lookups import split_place, target_of

        name, numbers = split_place(place)
        return target_of(reader, self._document_named(name), numbers)

    def _document_named(self, name: str) -> str:
        named = self._named(name)
        path = os.path.normpath(os.path.join(self.root, named.partition("::")[0]))
        if not is_inside(self.root, path if "\0" in path else os.path.realpath(path)):
            raise Refused(f"{name[:200]!r} is outside the repository.")
        return named
