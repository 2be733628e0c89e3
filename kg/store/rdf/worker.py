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
from kg.store.rdf.view import View
from kg.store.workers import Watchdog


def main(parent: int) -> None:
    watchdog = Watchdog(parent)
    watchdog.start()
    question = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Question)
    view = View(question.snapshot)
    gc.freeze()
    sys.setrecursionlimit(3000)  # the parser takes dozens of frames for each bracket
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    watchdog.allow(limits.QUERY_MEMORY_BYTES)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # it ends the process, even within a regular expression
    signal.setitimer(signal.ITIMER_REAL, question.timeout)
    try:
        outcome = Outcome(answer(view, question.query, question.max_rows))
    except KgError as error:
        outcome = Outcome(error=error.message, is_refusal=isinstance(error, Refused))
    except RecursionError:
        outcome = Outcome(error="The query nests too deeply, or has too many parts.")
    except Exception as error:  # rdflib raises all kinds
        outcome = Outcome(error=f"The query could not be run: {str(error)[:500] or type(error).__name__}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    sys.stdout.buffer.write(msgspec.json.encode(outcome))
    sys.stdout.flush()
    os._exit(0)  # freeing the graph object by object takes long
