"""One repository's blobs on the server. They never change, so what was loaded is kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Literal, TypeVar

from kg.model.errors import KgError, Refused
from kg.store.neo4j.format import Blob, Keys, unpack
from kg.store.neo4j.server import Server, Transaction

T = TypeVar("T")
Section = Literal["data", "summary", "words"]

_TERMS_A_QUERY = 1000  # Lucene takes 1,024
_KEYS_A_QUERY = 5000
_BATCH_BYTES = 2_000_000
_KEPT_BYTES = 24_000_000  # as stored; about ten times as much once decoded


class Swept(Refused):
    """What a push had found on the server may be gone."""


class _Kept(dict[tuple[Section, str], Any]):
    size = 0


class Blobs:
    def __init__(self, server: Server, repository: str, kept: _Kept | None = None) -> None:
        self.server, self.keys = server, Keys(repository)
        self._kept = _Kept() if kept is None else kept
        self._swept: str | None = None  # the mark of the last sweep before this push

    def of(self, repository: str) -> "Blobs":
        """Another repository's, within the same bound on memory."""
        return Blobs(self.server, repository, self._kept)

    def one(self, key: str, kind: type[T]) -> T:
        return self.load([key], kind)[0]

    def load(self, keys: Sequence[str], kind: type[T], section: Section = "data") -> list[T]:
        found = self.present(keys, kind, section)
        if len(found) < len(set(keys)):
            raise KgError(f"Data of {self.keys.repository} is missing from the store. Was it just removed?")
        return [found[key] for key in keys]

    def present(self, keys: Iterable[str], kind: type[T], section: Section = "data") -> dict[str, T]:
        if self._kept.size > _KEPT_BYTES:
            self._kept.clear()
            self._kept.size = 0
        found = {key: self._kept.get((section, key)) for key in keys}
        for key, data in self.raw([key for key, value in found.items() if value is None], section):
            found[key] = self._kept[section, key] = unpack(data, kind)
            self._kept.size += len(data)
        return {key: value for key, value in found.items() if value is not None}

    def raw(self, keys: Iterable[str], section: Section) -> Iterator[tuple[str, bytes]]:
        # One record, because the driver takes longer over a record than over what is in it.
        query = f"UNWIND $keys AS key MATCH (b:KgBlob {{key: key}}) RETURN collect([key, b.{section}])"
        for batch in batches(keys, _KEYS_A_QUERY):
            yield from (row for row in self.server.read(query, keys=batch)[0][0] if row[1] is not None)

    def having(self, terms: Collection[str]) -> list[str]:
        """The parts, of any revision, with any of these terms."""
        if not terms:
            return []
        found: list[str] = self.server.read(
            "UNWIND $queries AS query CALL db.index.fulltext.queryNodes('kg_terms', query) YIELD node"
            " RETURN collect(DISTINCT node.key)",
            queries=[" ".join(batch) for batch in batches(terms, _TERMS_A_QUERY)],
        )[0][0]
        return found

    def lacking(self, keys: Iterable[str]) -> set[str]:
        query = "UNWIND $keys AS key WITH key WHERE NOT EXISTS { (:KgBlob {key: key}) } RETURN collect(key)"
        return {
            key for batch in batches(keys, _KEYS_A_QUERY) for key in self.server.read(query, keys=batch)[0][0]
        }

    def begin_push(self) -> None:
        self._swept = self.server.writing(self._last_sweep)

    def hold(self, transaction: Transaction) -> None:
        """Keeps sweeps out until the transaction ends. Raises Swept if there has been one in this push."""
        if self._last_sweep(transaction) != self._swept:
            raise Swept(f"{self.keys.repository} was pruned meanwhile.")

    def _last_sweep(self, transaction: Transaction) -> str | None:
        query = "MATCH (r:KgRepository {owner: $name}) SET r.turns = r.turns + 1 RETURN r.swept"
        return next(iter(transaction.run(query, name=self.keys.repository).value()), None)

    def add(self, blobs: Iterable[Blob]) -> int:
        """Stores them in this order, and gives their size. Storing one twice changes nothing."""
        total = 0
        for batch, size in _by_size(blobs):
            self.server.writing(partial(self._store, batch))
            total += size
        return total

    def _store(self, batch: list[Blob], transaction: Transaction) -> None:
        self.hold(transaction)
        transaction.run(
            "UNWIND $rows AS row MERGE (b:KgBlob {key: row[0]}) ON CREATE SET b.owner = $owner,"
            " b.data = row[1], b.summary = row[2], b.words = row[3], b.terms = row[4]",
            rows=sorted(map(list, batch), key=lambda row: str(row[0])),  # so two pushes lock in one order
            owner=self.keys.repository,
        ).consume()


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def _by_size(blobs: Iterable[Blob]) -> Iterator[tuple[list[Blob], int]]:
    batch, size = [], 0
    for blob in blobs:
        batch.append(blob)
        size += sum(len(field) for field in blob if field)
        if size >= _BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size
