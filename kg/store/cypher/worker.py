"""The process that holds one revision in kglite and answers queries on it, unable to open any file."""

import math
import os
import re
import resource
import sys
import zoneinfo  # noqa: F401  kglite imports it on demand, which is too late here
from contextlib import suppress
from typing import IO, Any

import kglite
import msgspec

from kg.model.errors import BadInput, KgError, Refused
from kg.model.vocabulary import EDGE_PROPERTIES, NODE_PROPERTIES
from kg.store.cypher import limits, messages, projection
from kg.store.cypher.cache import ProjectionFile
from kg.store.cypher.messages import Amend, Answer, Batch, Failure, NeedsGraph, Open, Query, Ready, receive
from kg.store.cypher.positions import as_typed
from kg.store.cypher.shortest import TOO_MANY_PATHS
from kg.store.cypher.values import Converter
from kg.store.workers import Watchdog, send

# These replace several clauses with one special operator. Two of them miscount: after OPTIONAL MATCH, and
# over two hops of which one is undirected. The general operators are fast enough to do without all of them.
_FUSING_PASSES = [name for name in kglite.cypher_pass_names() if name.startswith("fuse_")]


def main(parent: int) -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing kglite prints is read as a reply
    kglite.set_query_warning_policy("silent")
    watchdog = Watchdog(parent)
    watchdog.start()

    opening = receive(requests)
    assert isinstance(opening, Open)
    try:
        graph = _open_graph(opening, requests, replies)
    except kglite.KgError as error:
        send(replies, Failure(KgError.code, f"The graph could not be prepared for Cypher: {error}"))
        return
    graph.read_only(True)
    converter = Converter(graph)
    # kglite's LOAD CSV reads files even on a read-only graph. This also rules out sockets.
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    watchdog.allow(opening.query_memory)
    send(replies, Ready())

    while isinstance(query := receive(requests), Query | Amend):
        if isinstance(query, Amend):
            with watchdog.uncounted():
                graph.read_only(False)
                _run_batches(graph, requests)
                graph.read_only(True)
            converter = Converter(graph)
            send(replies, Ready())
            continue
        try:
            send(replies, _answer(graph, converter, query))
        except KgError as error:
            send(replies, Failure(error.code, error.message))
        except (kglite.KgError, ValueError, OverflowError) as error:
            send(replies, _failure(error, query))


def _open_graph(opening: Open, requests: IO[bytes], replies: IO[bytes]) -> kglite.KnowledgeGraph:
    key = (opening.revision, projection.FORMAT, kglite.__version__, NODE_PROPERTIES, EDGE_PROPERTIES)
    saved = ProjectionFile(opening.cache_dir, repr(key))
    if data := saved.read():
        with suppress(kglite.KgError):
            return kglite.from_bytes(data)
    send(replies, NeedsGraph())
    graph = kglite.KnowledgeGraph()
    _run_batches(graph, requests)
    saved.write(graph.to_bytes())
    return graph


def _run_batches(graph: kglite.KnowledgeGraph, requests: IO[bytes]) -> None:
    while isinstance(batch := receive(requests), Batch):
        graph.cypher(batch.statement, params={"rows": batch.rows})


def _answer(graph: kglite.KnowledgeGraph, converter: Converter, query: Query) -> Answer:
    def run(text: str) -> Any:
        return graph.cypher(
            text,
            params=query.parameters,
            timeout_ms=math.ceil(query.timeout * 1000),
            row_limit=query.max_rows + 1,
            disabled_passes=_FUSING_PASSES + query.statement.disabled_passes,
            hide_structural_keys=True,
        )

    result = run(query.statement.text)
    if isinstance(result, str):
        raise BadInput("Cypher syntax error: FORMAT CSV is not Cypher.")
    # The rewrite bounds every path. Should it miss one, the answer is incomplete.
    if any("default ceiling" in warning for warning in result.warnings):
        raise Refused("This path needs an upper bound, as in [:CALLS*1..20].")
    if any(run(probe) for probe in query.statement.probes):
        raise Refused(TOO_MANY_PATHS)
    columns = sorted(result.columns) if query.statement.sort_columns else result.columns
    rows = []
    size = 0
    for index in range(min(len(result), query.max_rows)):
        record = result[index]
        rows.append([converter.to_json(record[column]) for column in columns])
        size += len(msgspec.json.encode(rows[-1]))
        if size > limits.RESULT_BYTES:
            raise Refused(
                f"The result is larger than {limits.RESULT_BYTES // limits.MIB} MiB. "
                "Return fewer rows, or properties instead of whole nodes."
            )
    return Answer(columns, rows, len(result) > query.max_rows)


def _failure(error: Exception, query: Query) -> Failure:
    message = as_typed(str(error), query.statement.text, query.typed)
    if isinstance(error, kglite.CypherTimeoutError):
        return Failure(Refused.code, messages.timeout_message(query.timeout))
    if isinstance(error, kglite.ReadOnlyError):
        return Failure(Refused.code, "Cypher is read-only here.")
    if isinstance(error, kglite.InternalError):
        return Failure(KgError.code, f"The Cypher engine failed: {message}")
    summary = message.partition("\n")[0]
    if re.search(r"max_work_units|safety (limit|ceiling)", summary):
        return Failure(
            Refused.code, "The query holds too many rows or items: the limit is about ten million. Narrow it."
        )
    if re.search(r"nest\w* .*exceed|too deep", summary):
        return Failure(Refused.code, "The query's expressions nest too deeply.")
    # kglite's hints list its own fields among the properties.
    return Failure(BadInput.code, re.sub(r"\n *Valid properties:.*", "", message))
