"""Runs a SPARQL query in a process of its own, as nothing else stops rdflib in time."""

import select
import signal
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import IO

import msgspec
from msgspec import Struct

from kg.model.errors import BadInput, KgError, Refused
from kg.model.graph import Edge, Node
from kg.model.revision import Revision
from kg.model.vocabulary import STORED_EDGES
from kg.store.cypher import Rows, limits
from kg.store.rdf.graphs import Piece, Wanted
from kg.store.reader import GraphReader
from kg.store.screening.reader import as_copied, copies_in_pieces
from kg.store.snapshot import Snapshot
from kg.store.workers import OUT_OF_MEMORY, receive, send, start_query_worker

# The store is held open while a query asks for pieces. Past these, it is given the whole instead.
_PIECES_SECONDS = 3
_EDGES_FOR_A_PIECE = 200  # copying so many costs a few times as much as one request
_FREE_PIECES = 20


class Question(Struct):
    query: str
    timeout: float
    max_rows: int


class Outcome(Struct, tag=True):
    rows: bytes | None = None  # JSON, as a number may be too large for MessagePack
    error: str = ""
    is_refusal: bool = False


_Reply = Wanted | Outcome


def run_sparql(reading: AbstractContextManager[GraphReader], question: Question) -> tuple[Revision, Rows]:
    """Handing the graph over is outside of the timeout."""
    with start_query_worker("kg.store.rdf.worker", "SPARQL") as worker:
        assert worker.stdin and worker.stdout
        try:
            with suppress(EOFError, BrokenPipeError):
                return _converse(worker.stdin, worker.stdout, reading, question)
            worker.wait()
        finally:
            worker.kill()
            with suppress(BrokenPipeError):
                worker.stdin.close()
    if worker.returncode == -signal.SIGALRM:
        raise Refused(f"The query did not finish in {question.timeout:g} s. Narrow it, or raise the timeout.")
    if worker.returncode == OUT_OF_MEMORY:
        megabytes = limits.QUERY_MEMORY_BYTES // limits.MIB
        raise Refused(f"The query needs more than {megabytes:,} MiB of memory. Narrow it.")
    raise KgError(f"The SPARQL worker stopped unexpectedly (status {worker.returncode}).")


def _converse(
    requests: IO[bytes], replies: IO[bytes], reading: AbstractContextManager[GraphReader], question: Question
) -> tuple[Revision, Rows]:
    send(requests, question)
    message = None
    with reading as reader:
        end = time.monotonic() + _PIECES_SECONDS
        pieces = _FREE_PIECES + reader.totals().edges // _EDGES_FOR_A_PIECE
        for _ in range(pieces if copies_in_pieces(reader) else 0):
            if (left := end - time.monotonic()) < 0 or not select.select([replies], [], [], left)[0]:
                break
            if isinstance(message := receive(replies, _Reply), Outcome):
                return reader.revision, _rows(message)
            if message.by == "whole":
                break
            send(requests, Piece(_piece(reader, message), is_whole=False))
            message = None
        revision, whole = reader.revision, Snapshot.of(reader)
    if isinstance(message := message or receive(replies, _Reply), Wanted):
        send(requests, Piece(whole, is_whole=True))
        del whole
        message = receive(replies, _Reply)
    assert isinstance(message, Outcome)
    return revision, _rows(message)


def _piece(reader: GraphReader, wanted: Wanted) -> Snapshot:
    nodes: Iterable[Node]
    edges: Iterable[Edge] = ()
    match wanted.by:
        case "in" | "out":
            found = reader.neighbours([wanted.key], wanted.by, STORED_EDGES)
            nodes, edges = (node for _, node in found), (edge for edge, _ in found)
        case "id":
            nodes = reader.nodes([wanted.key]).values()
        case by:
            nodes = (reader.nodes_named if by == "name" else reader.nodes_labelled)([wanted.key])
    return Snapshot.part_of(reader, as_copied(reader, nodes), edges)


def _rows(outcome: Outcome) -> Rows:
    if outcome.rows is None:
        raise (Refused if outcome.is_refusal else BadInput)(outcome.error)
    return msgspec.json.decode(outcome.rows, type=Rows)
