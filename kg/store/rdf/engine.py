"""Runs a SPARQL query in a process of its own, as nothing else stops rdflib in time."""

import signal

import msgspec
from msgspec import Struct

from kg.model.errors import BadInput, KgError, Refused
from kg.store.cypher import Rows, limits
from kg.store.snapshot import Snapshot
from kg.store.workers import OUT_OF_MEMORY, start_query_worker


class Question(Struct):
    snapshot: Snapshot
    query: str
    timeout: float
    max_rows: int


class Outcome(Struct):
    rows: Rows | None = None
    error: str = ""
    is_refusal: bool = False


def run_sparql(question: Question) -> Rows:
    """Handing the graph over is outside of the timeout."""
    with start_query_worker("kg.store.rdf.worker", "SPARQL") as worker:
        try:
            output, _ = worker.communicate(msgspec.msgpack.encode(question))
        finally:
            worker.kill()
    if worker.returncode == -signal.SIGALRM:
        raise Refused(f"The query did not finish in {question.timeout:g} s. Narrow it, or raise the timeout.")
    if worker.returncode == OUT_OF_MEMORY:
        megabytes = limits.QUERY_MEMORY_BYTES // limits.MIB
        raise Refused(f"The query needs more than {megabytes:,} MiB of memory. Narrow it.")
    if worker.returncode:
        raise KgError(f"The SPARQL worker stopped unexpectedly (status {worker.returncode}).")
    outcome = msgspec.json.decode(output, type=Outcome)
    if outcome.rows is None:
        raise (Refused if outcome.is_refusal else BadInput)(outcome.error)
    return outcome.rows
