"""Brings one server's facts up to date, a few files at a time, and stores each batch as it is done."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import astuple

from kg.ingest.lsp import asking, judging
from kg.ingest.lsp.connection import ServerFailed
from kg.ingest.lsp.protocol import Place
from kg.ingest.lsp.registry import Found, language_of
from kg.ingest.lsp.syntax import HERITAGE, INTERFACES, Source, Syntax
from kg.ingest.semantic.facts import FileFacts, forget_absent, fresh_among, store
from kg.model.graph import Node, path_of
from kg.model.revision import Progress
from kg.store.records import Records

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client

Reading = Callable[[], AbstractContextManager[Syntax]]

_BATCH_FILES, _BATCH_SPOTS = 25, 2000
_MAX_RESTARTS = 5  # in a row, with nothing stored between them


def sources_by_language(syntax: Syntax) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in sorted(syntax.files):
        if (language := language_of(path)) and syntax.is_parsed(path):
            found.setdefault(language, []).append(path)
    return found


def fresh_facts(
    syntax: Syntax, records: Records, provider: str, paths: Collection[str]
) -> dict[str, FileFacts]:
    found = {}
    for path in paths:
        versions = [
            facts
            for facts in records.all(FileFacts, path)
            if facts.provider == provider and facts.files[path] == syntax.hashes[path]
        ]
        for facts in (
            fresh_among(versions, syntax.reader, syntax.links(path), syntax.reach) if versions else ()
        ):
            found[path] = facts
    return found


class Standing(NamedTuple):
    """How much of some files a server's facts cover."""

    fresh: list[str]
    unanswered: dict[str, str]  # with the reason
    due: list[str]  # never asked, changed since, or asked of another version of the server
    partial: dict[str, FileFacts]  # of those, the ones that lack only the calls that the server inferred
    settled: int  # calls
    calls: int

    @staticmethod
    def of(syntax: Syntax, records: Records, found: Found, paths: Collection[str]) -> "Standing":
        known, stamp = fresh_facts(syntax, records, found.server.name, paths), found.stamp()
        counts = syntax.reader.count_calls()
        settled = sum(call.count for facts in known.values() for call in facts.calls)
        standing = Standing([], {}, [], {}, settled, sum(sum(astuple(counts[path])) for path in paths))
        for path in paths:
            basis, unanswered, reason = (known[path].basis if path in known else "").partition(
                judging.UNANSWERED
            )
            if basis != stamp:
                standing.due.append(path)
            elif known[path].is_partial:
                standing.due.append(path)
                if not known[path].lacks_links:
                    standing.partial[path] = known[path]
            elif unanswered:
                standing.unanswered[path] = reason
            else:
                standing.fresh.append(path)
        return standing


class Refresh:
    def __init__(self, reading: Reading, records: Records, found: Found, progress: Progress) -> None:
        self._reading, self._records, self._found, self._progress = reading, records, found, progress
        self.asked: set[str] = set()  # the files whose facts are stored
        self._works = False  # it has named a definition
        self._held: list[FileFacts] = []  # until then
        self._reasons: list[str] = []  # for the files that it left unanswered

    def run(self, client: "Client", due: list[str], *, force: bool, has_worked: bool) -> None:
        """Raises ServerFailed. What was stored until then is whole, file by file."""
        client.require("textDocument/definition")
        self._works, restarts = has_worked, 0
        while not self._pass(client, due, before := len(self.asked), force=force):
            restarts = restarts + 1 if len(self.asked) == before else 0
            if restarts == _MAX_RESTARTS:
                raise ServerFailed("The files keep changing while it answers. Try again.")
        if self._reasons and not self._works:
            raise ServerFailed(f"{client.name} answered for no file: {self._reasons[0]}.")
        self._store()

    def _pass(self, client: "Client", due: list[str], done: int, *, force: bool) -> bool:
        """False if a file changed, so that the last answers may be about either version."""
        with self._reading() as syntax:
            revision, hashes, counts = syntax.reader.revision.id, syntax.hashes, syntax.reader.count_calls()
            paths = [path for path in due if path not in self.asked and path in counts]
            paths.sort(key=lambda path: -counts[path].unresolved)
            partial = {} if force else Standing.of(syntax, self._records, self._found, paths).partial
            whole = [path for path in paths if path not in partial]
            bases = self._bases(syntax, whole) if client.supports(asking.IMPLEMENTATION) else {}
        self._held, self._reasons = [], []
        forget_absent(self._records, hashes)
        client.follow(hashes)
        heard_of_bases: dict[str, list[Place]] = {}
        for at, (path, nodes) in enumerate(bases.items()):
            self._progress(f"Asking {client.name} about implementations", at, len(bases))
            heard_of_bases |= asking.implementations(client, path, nodes)
        implementers, total = None, done + len(paths)
        while paths:
            with self._reading() as syntax:
                if syntax.reader.revision.id != revision:
                    return False
                sources = list(_batch(syntax, paths))
            del paths[: len(sources)]
            heard = []
            for source in sources:
                self._progress(f"Asking {client.name}", done, total)
                only = set(partial[source.path].inferred) if source.path in partial else ()
                heard.append(asking.ask_about(client, source, only))
                done += 1
            with self._reading() as syntax:
                if syntax.reader.revision.id != revision:
                    return False
                if implementers is None:
                    implementers = judging.implementers(syntax, heard_of_bases)
                server, stamp = self._found.server, self._found.stamp()
                facts = []
                for source, each in zip(sources, heard, strict=True):
                    judge, path = judging.Judge(syntax, server, source, each), source.path
                    facts.append(
                        judge.renewed(partial[path])
                        if each.is_partial
                        else judge.facts(stamp, implementers.get(path, ()), partial.get(path))
                    )
            self._keep(facts, heard)
        return True

    def _keep(self, facts: list[FileFacts], heard: list[asking.Heard]) -> None:
        self._held += facts
        self._reasons += [each.reason for each in heard if not each.answered]
        self._works |= any(any(places) for each in heard for places in each.definitions.values())
        if self._works:
            self._store()

    def _store(self) -> None:
        store(self._records, self._held)
        self.asked.update(each.path for each in self._held)
        self._held = []

    def _bases(self, syntax: Syntax, paths: list[str]) -> dict[str, list[Node]]:
        """By file: the interfaces in these files, and what these files implement or once did."""
        ids = set()
        for path in paths:
            symbols = syntax.symbols(path)
            interfaces = {node.id for node in symbols if node.kind in INTERFACES}
            ids |= interfaces
            ids |= {
                node.id
                for node in symbols
                if node.kind == "method" and judging.owner_of(node.id) in interfaces
            }
            ids |= {edge.target for edge in syntax.links(path).edges if edge.label in HERITAGE}
            earlier = [
                each
                for each in self._records.all(FileFacts, path)
                if each.provider == self._found.server.name
            ]
            ids |= {link.target for facts in earlier for link in facts.links if link.label in HERITAGE}
        found: dict[str, list[Node]] = {}
        for id, node in sorted(syntax.reader.nodes(ids).items()):
            found.setdefault(path_of(id), []).append(node)
        return found


def _batch(syntax: Syntax, paths: list[str]) -> Iterator[Source]:
    spots = 0
    for path in paths[:_BATCH_FILES]:
        yield (source := syntax.source(path))
        if (spots := spots + len(source.spots)) >= _BATCH_SPOTS:
            return
