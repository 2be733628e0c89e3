"""The one facade: bring the graph up to date, then answer from it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, Self

from msgspec import Meta

from kg.answers.calls import Callees, Callers, callees, callers
from kg.answers.context import BYTES_PER_TOKEN, Context, context
from kg.answers.cypher import Table, table
from kg.answers.diff import Diff, diff
from kg.answers.drift import Drift, drift
from kg.answers.export import json_lines
from kg.answers.impact import Impact, impact_of, impact_of_change
from kg.answers.replies import Answer, Window
from kg.answers.search import Found, search
from kg.answers.source import Outline, Source, outline, source
from kg.answers.status import History, Indexed, Status, status
from kg.ingest.indexer import Indexer
from kg.model.errors import BadInput
from kg.model.operation import operation
from kg.model.revision import Progress
from kg.repo.location import Location
from kg.store.sqlite.database import Database
from kg.store.sqlite.reader import SqliteReader

if TYPE_CHECKING:
    from kg.store.cypher import CypherEngine

MAX_REPLY_BYTES = 8_000_000
_ENVELOPE_BYTES = 6000  # what a reply holds besides its lists


def _name(description: str) -> Meta:
    return Meta(description=description, max_length=2000)


Symbol = Annotated[str, _name("name, Class.name or path::Class.name")]
At = Annotated[str, _name("a commit, or an id from the history; default: the work tree")]
Base = Annotated[str, _name("revision to compare with; default: HEAD")]
Limit = Annotated[int, Meta(description="most items in a list", ge=1, le=100_000)]
Offset = Annotated[int, Meta(description="items to skip", ge=0, le=10**9)]


class Workspace:
    """A work tree and its revisions. Every answer reflects the files on disk when it was asked.

    Threads may share one; they take turns.
    """

    def __init__(self, location: Location, progress: Progress, max_reply_bytes: int) -> None:
        self._location, self._max_reply_bytes = location, max_reply_bytes
        self._database = Database(location.state)
        self._indexer = Indexer(location, self._database, progress)
        self._lock = threading.RLock()
        self._reader: SqliteReader | None = None  # the last one, with what it has loaded
        self._cypher: CypherEngine | None = None

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        *,
        progress: Progress | None = None,
        max_reply_bytes: int = MAX_REPLY_BYTES,
    ) -> Self:
        """Opens the repository or folder around `path`. Nothing is indexed until it is asked."""
        return cls(Location(os.fspath(path)), progress or (lambda *_: None), max_reply_bytes)

    @property
    def root(self) -> str:
        return self._location.root

    def close(self) -> None:
        with self._lock:
            self._indexer.close()
            self._database.close()
            if self._cypher:
                self._cypher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def prepare(self) -> None:
        """For a process that will ask many times: follow change events in place of scanning the files."""
        with self._lock:
            self._indexer.prepare()

    def ask(self, name: str, arguments: dict[str, Any]) -> Answer:
        """Runs an operation by name, with arguments from outside."""
        answer: Answer = getattr(self, name)(**arguments)
        return answer

    @operation(tool=None, example="kg index")
    def index(self, *, at: At | None = None) -> Indexed:
        """Bring the graph up to date. Every other question does so too."""
        started = time.perf_counter()
        with self._reading(at) as [reader]:
            return Indexed(
                reader.revision, reader.totals(), self._indexer.work, round(time.perf_counter() - started, 3)
            )

    @operation(tool="graph_status", example="kg status")
    def status(self, *, at: At | None = None, limit: Limit = 20, offset: Offset = 0) -> Status:
        """What is indexed, by language, and the problems with files and design."""
        with self._reading(at) as [reader]:
            return status(reader, self._window(limit, offset))

    @operation(tool="agent_context", example='kg context "reject expired coupons at checkout"')
    def context(
        self,
        goal: Annotated[str, Meta(description="the task, in plain words", max_length=100_000)],
        *,
        budget: Annotated[int, Meta(description="tokens; adapts if left out", ge=1000, le=10**6)]
        | None = None,
        at: At | None = None,
    ) -> Context:
        """Start here: the files, source, callers, tests and design rules that a task needs."""
        with self._reading(at) as [reader]:
            return context(reader, goal, budget and min(budget, self._max_reply_bytes // BYTES_PER_TOKEN))

    @operation(tool="find_symbol", example="kg search cart total --kind method")
    def search(
        self,
        text: Annotated[str, _name("a name, or parts of one")],
        *,
        kind: Annotated[str, _name("such as class, function or file")] | None = None,
        at: At | None = None,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> Found:
        """Find symbols, files and design items by name, exact matches first."""
        with self._reading(at) as [reader]:
            return search(reader, text, kind, self._window(limit, offset))

    @operation(tool="file_outline", example="kg outline shop/cart.py")
    def outline(
        self,
        path: Annotated[str, _name("a file's path")],
        *,
        at: At | None = None,
        limit: Limit = 150,
        offset: Offset = 0,
    ) -> Outline:
        """The symbols of a file, with their signatures and lines."""
        with self._reading(at) as [reader]:
            return outline(reader, path, self._window(limit, offset))

    @operation(tool="symbol_context", example="kg source Cart.total --at HEAD~1")
    def source(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 300, offset: Offset = 0
    ) -> Source:
        """The source of a symbol or file."""
        with self._reading(at) as [reader]:
            return source(reader, symbol, self._window(limit, offset))

    @operation(tool="find_callers", example="kg callers Cart.total")
    def callers(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0
    ) -> Callers:
        """Who calls or uses a symbol, and the unresolved calls with its name."""
        with self._reading(at) as [reader]:
            return callers(reader, symbol, self._window(limit, offset))

    @operation(tool="find_callees", example="kg callees shop/cart.py::Cart.total")
    def callees(
        self, symbol: Symbol, *, at: At | None = None, limit: Limit = 30, offset: Offset = 0
    ) -> Callees:
        """What a symbol calls."""
        with self._reading(at) as [reader]:
            return callees(reader, symbol, self._window(limit, offset))

    @operation(tool="impact_analysis", example="kg impact Cart.total\nkg impact --base main")
    def impact(
        self,
        target: Annotated[str, _name("a symbol or file; default: the present change")] | None = None,
        *,
        base: Base | None = None,
        depth: Annotated[int, Meta(description="edges to follow", ge=1, le=50)] = 3,
        at: At | None = None,
        limit: Limit = 25,
        offset: Offset = 0,
    ) -> Impact:
        """What a symbol, a file or the present change affects, why, and the tests reached."""
        window = self._window(limit, offset)
        if target is None:
            with self._reading(self._base(base, at), at) as [before, after]:
                return impact_of_change(before, after, depth, window)
        if base is not None:
            raise BadInput(
                "Give a target or a base, not both. To ask about a target in another revision, use `at`."
            )
        with self._reading(at) as [reader]:
            return impact_of(reader, target, depth, window)

    @operation(tool="drift_status", example="kg drift")
    def drift(self, *, at: At | None = None, limit: Limit = 20, offset: Offset = 0) -> Drift:
        """Where the code has left its design: broken mappings and undeclared dependencies."""
        with self._reading(at) as [reader]:
            return drift(reader, self._window(limit, offset))

    @operation(tool="graph_diff", example="kg diff\nkg diff v1.0 v2.0")
    def diff(
        self, base: Base | None = None, at: At | None = None, *, limit: Limit = 40, offset: Offset = 0
    ) -> Diff:
        """Symbols and edges added, removed, moved and changed between two revisions."""
        with self._reading(self._base(base, at), at) as [before, after]:
            return diff(before, after, self._window(limit, offset))

    @operation(tool="graph_history", example="kg history")
    def history(self, *, limit: Limit = 20, offset: Offset = 0) -> History:
        """The revisions that are kept, the most recently seen first."""
        with self._reading(None) as [reader]:
            entries = self._database.history(self.root)
            return History(reader.revision, self._window(limit, offset).page(entries, lambda entry: entry))

    @operation(
        tool="graph_cypher", example="kg cypher 'MATCH (s:Symbol {name: $n}) RETURN s.path' --param n=total"
    )
    def cypher(
        self,
        query: Annotated[str, Meta(description="read-only Cypher")],
        *,
        parameters: Annotated[dict[str, Any], Meta(description="values for the query's $names")]
        | None = None,
        timeout: Annotated[float, Meta(description="seconds", gt=0, le=600)] = 10,
        at: At | None = None,
        limit: Limit = 200,
    ) -> Table:
        """Run Cypher, as in: MATCH (a:Symbol)-[:CALLS]->(b:Symbol {name: 'f'}) RETURN a.path, a.name"""
        from kg.store.cypher import CypherEngine

        with self._reading(at) as [reader]:
            engine = self._cypher = self._cypher or CypherEngine(self._location.state)
            found = engine.run(
                reader.build_id,
                lambda: (reader.all_nodes(), reader.all_edges()),
                query,
                parameters or {},
                timeout=timeout,
                max_rows=limit,
            )
            return table(reader.revision, found, self._window(limit, 0))

    def export(self, *, at: str | None = None) -> list[bytes]:
        """The whole graph as JSON lines. A list, so that a slow consumer holds no transaction open."""
        with self._reading(at) as [reader]:
            return list(json_lines(reader))

    def _window(self, limit: int, offset: int) -> Window:
        return Window(limit, offset, self._max_reply_bytes - _ENVELOPE_BYTES)

    def _base(self, given: str | None, at: str | None) -> str:
        """What a change is measured from: a commit's parent, HEAD, or without git the revision before."""
        if given is not None:
            return given
        with self._reading(at) as [reader]:
            revision = reader.revision
            if revision.commit:
                return revision.commit + "^" * (revision.origin == "commit")
            ids = [entry.id for entry in self._database.history(self.root)]
            return next(iter(ids[ids.index(revision.id) + 1 :]), revision.id)

    @contextmanager
    def _reading(self, *names: str | None) -> Iterator[list[SqliteReader]]:
        with self._lock:
            while True:
                found = [self._indexer.sync(name) for name in names]
                with self._database.reading():
                    # Another process may have pruned one since.
                    if all(self._database.holds(stored) for stored, _ in found):
                        readers = [
                            self._reader
                            if self._reader and self._reader.reads(*each)
                            else SqliteReader(self._database, *each)
                            for each in found
                        ]
                        self._reader = readers[-1]
                        yield readers
                        return
                self._indexer.forget()
