"""Brings one server's facts up to date, a few files at a time, and stores each batch as it is done."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from kg.ingest.lsp import asking, judging
from kg.ingest.lsp.connection import ServerFailed
from kg.ingest.lsp.protocol import Place
from kg.ingest.lsp.registry import Found, language_of
from kg.ingest.lsp.syntax import HERITAGE, INTERFACES, Source, Syntax
from kg.ingest.semantic.facts import FileFacts, fresh_among, store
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
        for facts in fresh_among(versions, syntax.reader, syntax.links(path)) if versions else ():
            found[path] = facts
    return found


class Standing(NamedTuple):
    """How much of some files a server's facts cover."""

    fresh: list[str]
    unanswered: dict[str, str]  # with the reason
    due: list[str]  # never asked, changed since, or asked of another version of the server

    @staticmethod
    def of(syntax: Syntax, records: Records, found: Found, paths: Collection[str]) -> "Standing":
        known, stamp = fresh_facts(syntax, records, found.server.name, paths), found.stamp()
        standing = Standing([], {}, [])
        for path in paths:
            basis, unanswered, reason = (known[path].basis if path in known else "").partition(
                judging.UNANSWERED
            )
            if basis != stamp:
                standing.due.append(path)
            elif unanswered:
                standing.unanswered[path] = reason
            else:
                standing.fresh.append(path)
        return standing


class Refresh:
    def __init__(self, reading: Reading, records: Records, found: Found, progress: Progress) -> None:
        self._reading, self._records, self._found, self._progress = reading, records, found, progress
        self.asked: set[str] = set()  # the files whose facts are stored
        self._has_answered = False
        self._unanswered: list[FileFacts] = []  # they are stored once it is known to work

    def run(self, client: "Client", due: list[str], *, has_worked: bool) -> None:
        """Raises ServerFailed. What was stored until then is whole, file by file."""
        client.require("textDocument/definition")
        self._has_answered, restarts = has_worked, 0
        while not self._pass(client, due, before := len(self.asked)):
            restarts = restarts + 1 if len(self.asked) == before else 0
            if restarts == _MAX_RESTARTS:
                raise ServerFailed("The files keep changing while it answers. Try again.")
        if self._unanswered:
            reasons = [facts.basis.partition(judging.UNANSWERED)[2] for facts in self._unanswered]
            raise ServerFailed(f"{client.name} answered for no file: {reasons[0]}", client.complaints)

    def _pass(self, client: "Client", due: list[str], done: int) -> bool:
        """False if a file changed, so that the last answers may be about either version."""
        with self._reading() as syntax:
            revision, hashes, counts = syntax.reader.revision.id, syntax.hashes, syntax.reader.count_calls()
            paths = [path for path in due if path not in self.asked and path in counts]
            paths.sort(key=lambda path: -counts[path].unresolved)
            bases = self._bases(syntax, paths) if client.supports(asking.IMPLEMENTATION) else {}
        self._unanswered.clear()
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
                heard.append(asking.ask_about(client, source))
                done += 1
            with self._reading() as syntax:
                if syntax.reader.revision.id != revision:
                    return False
                if implementers is None:
                    implementers = judging.implementers(syntax, heard_of_bases)
                about = client.name, self._found.stamp(), self._found.server.configuration
                facts = [
                    judging.Judge(syntax, source, each).facts(*about, implementers.get(source.path, ()))
                    for source, each in zip(sources, heard, strict=True)
                ]
            self._keep(facts, sources, heard)
        return True

    def _keep(self, facts: list[FileFacts], sources: list[Source], heard: list[asking.Heard]) -> None:
        # A file with nothing to ask about is no sign of life.
        self._has_answered |= any(
            each.answered and (source.symbols or each.definitions)
            for source, each in zip(sources, heard, strict=True)
        )
        if not self._has_answered and (self._unanswered or not all(each.answered for each in heard)):
            self._unanswered += [made for made, each in zip(facts, heard, strict=True) if not each.answered]
            return
        facts, self._unanswered = self._unanswered + facts, []
        store(self._records, facts)
        self.asked.update(each.path for each in facts)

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
