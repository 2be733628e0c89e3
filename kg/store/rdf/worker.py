"""The process that answers one SPARQL query, unable to open any file or socket."""

import gc
import os
import resource
import signal
import sys

import msgspec

from kg.model.errors import KgError, Refused
from kg.store.cypher import limits
from kg.store.rdf.engine import Outcome, Question
from kg.store.rdf.evaluation import answer
from kg.store.rdf.graphs import FetchedGraph, Piece, Wanted
from kg.store.rdf.view import View
from kg.store.workers import Watchdog, receive, send


def main(parent: int) -> None:
    watchdog = Watchdog(parent)
    watchdog.start()
    question: Question = receive(sys.stdin.buffer, Question)

    def fetch(wanted: Wanted) -> Piece:
        """The graph counts toward neither the query's time nor its memory."""
        left, _ = signal.setitimer(signal.ITIMER_REAL, 0)
        send(sys.stdout.buffer, wanted)
        with watchdog.uncounted():
            piece: Piece = receive(sys.stdin.buffer, Piece)
        gc.freeze()
        signal.setitimer(signal.ITIMER_REAL, left)
        return piece

    view = View(FetchedGraph(fetch))
    sys.setrecursionlimit(3000)  # the parser takes dozens of frames for each bracket
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    watchdog.allow(limits.QUERY_MEMORY_BYTES)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # it ends the process, even within a regular expression
    signal.setitimer(signal.ITIMER_REAL, question.timeout)
    try:
        outcome = Outcome(msgspec.json.encode(answer(view, question.query, question.max_rows)))
    except KgError as error:
        outcome = Outcome(error=error.message, is_refusal=isinstance(error, Refused))
    except RecursionError:
        outcome = Outcome(error="The query nests too deeply, or has too many parts.")
    except Exception as error:  # rdflib raises all kinds
        outcome = Outcome(error=f"The query could not be run: {str(error)[:500] or type(error).__name__}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    send(sys.stdout.buffer, outcome)
    os._exit(0)  # freeing the graph object by object takes long
