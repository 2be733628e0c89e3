"""Read-only SPARQL on rdflib. Importing this changes rdflib, so only the worker does."""

import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import msgspec
import rdflib.plugins.stores.memory  # noqa: F401  rdflib imports it on demand, which is too late in the worker
from pyparsing import ParseBaseException
from rdflib import RDF, BNode, Graph, Literal, URIRef, Variable
from rdflib.paths import MulPath, eval_path
from rdflib.plugins.sparql import CUSTOM_EVALS
from rdflib.plugins.sparql.algebra import translateQuery, traverse
from rdflib.plugins.sparql.evaluate import evalBGP, evalQuery
from rdflib.plugins.sparql.parser import Query, parseQuery
from rdflib.plugins.sparql.parserutils import CompValue

from kg.model.errors import BadInput, Refused
from kg.store.cypher import Rows, limits
from kg.store.rdf.ontology import KG, NAMES, PREFIXES
from kg.store.rdf.view import View

_REFUSED = {"ServiceGraphPattern": "SERVICE", "DatasetClause": "FROM", "GraphGraphPattern": "GRAPH"}
_UPDATE = re.compile(r"(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY|WITH)\b", re.IGNORECASE)


def answer(view: View, text: str, max_rows: int) -> Rows:
    try:
        parsed = parseQuery(text.removeprefix("\ufeff"))
    except ParseBaseException as error:
        if _UPDATE.match(error.pstr, error.loc):
            raise Refused("SPARQL is read-only here.") from None
        raise BadInput(
            f"SPARQL syntax error at line {error.lineno}: {error.line[error.col - 1 :][:60]!r}."
        ) from None
    parts: list[Any] = []
    traverse(parsed[1], parts.append)
    for part in parts:
        if isinstance(part, CompValue) and part.name in _REFUSED:
            raise Refused(
                f"{_REFUSED[part.name]} is not allowed: a query reads this graph, and nothing else."
            )
    query = translateQuery(parsed, initNs=PREFIXES)
    main = query.algebra
    if main.name == "ConstructQuery" and not main.template:  # rdflib misses it under LIMIT or ORDER BY
        pattern = main.p
        while pattern.name != "BGP":
            pattern = pattern.p
        main["template"] = pattern.triples
    result = evalQuery(Graph(view, bind_namespaces="none"), query)
    rows: Iterable[Iterable[Any]]
    if result["type_"] == "SELECT":
        columns = result["vars_"]
        if not parsed[1].projection:  # rdflib leaves those of `SELECT *` in no order
            columns = sorted(columns, key=lambda each: parts.index(each) if each in parts else len(parts))
        rows = ([row.get(column) for column in columns] for row in result["bindings"])
    elif result["type_"] == "ASK":
        columns, rows = ["answer"], [[Literal(result["askAnswer"])]]
    else:
        columns, rows = ["subject", "predicate", "object"], sorted(result["graph"], key=repr)
    found = list(_bounded(islice(rows, max_rows + 1)))
    return Rows(
        list(map(str, columns)), found[:max_rows], len(found) > max_rows, _unknown_names(parts, query)
    )


def _unknown_names(parts: list[Any], query: Any) -> list[str]:
    named = (part for part in parts if isinstance(part, CompValue) and part.name == "pname")
    iris = {*map(query.prologue.absolutize, named), *(part for part in parts if isinstance(part, URIRef))}
    unknown = {iri.removeprefix(KG) for iri in iris if iri.startswith(KG)} - NAMES
    return [f"kg:{name[:80]} is not in the ontology, and matches nothing." for name in sorted(unknown)[:10]]


def _bounded(rows: Iterable[Iterable[Any]]) -> Iterator[list[Any]]:
    size = 0
    for row in rows:
        values = list(map(_as_json, row))
        size += len(msgspec.json.encode(values))
        if size > limits.RESULT_BYTES:
            raise Refused(f"The result is larger than {limits.RESULT_BYTES // limits.MIB} MiB. Select less.")
        yield values


def _as_json(term: Any) -> Any:
    if isinstance(term, Literal):
        if isinstance(term.value, int):  # booleans too
            return term.value
        if isinstance(term.value, float | Decimal) and math.isfinite(term.value):
            return float(term.value)
    return term.n3() if isinstance(term, BNode) else None if term is None else str(term)


def _match(context: Any, part: CompValue) -> Iterator[Any]:
    """Takes next a pattern that is tied to what is known. rdflib's own order may pair all symbols."""
    if part.name != "BGP":
        raise NotImplementedError  # rdflib's way of passing
    waiting, ordered = list(part.triples), []
    known: set[Any] = set()

    def is_known(term: Any) -> bool:
        return term in known or not isinstance(term, Variable | BNode) or context[term] is not None

    def cost(pattern: Any) -> tuple[int, float]:
        subject, predicate, value = pattern
        if is_known(subject):
            return 0, not is_known(value)
        if not is_known(value):
            return 3, 0
        if isinstance(value, Variable | BNode) or not isinstance(predicate, URIRef):
            return 1, 0
        if predicate == RDF.type and value in (KG.Symbol, KG.Edge):  # too many to be worth counting
            return 2, math.inf
        return 2, len(context.graph.store.subjects(predicate, value))

    while waiting:
        ordered.append(best := min(waiting, key=cost) if len(waiting) > 1 else waiting[0])
        waiting.remove(best)
        known.update(term for term in best if isinstance(term, Variable | BNode))
    return evalBGP(context, ordered)


def _repeat(
    path: MulPath, graph: Graph, subj: Any = None, obj: Any = None, first: bool = True
) -> Iterator[Any]:
    """`*`, `+` and `?`, breadth first. rdflib's recurses, and so fails on long chains of calls."""
    if subj is None and obj is None:
        pairs = graph.subject_objects() if path.zero else eval_path(graph, (None, path.path, None))
        for start in dict.fromkeys(term for pair in pairs for term in pair):
            yield from _repeat(path, graph, start)
        return
    forwards = subj is not None
    start = subj if forwards else obj

    def reached() -> Iterator[Any]:
        seen = {start} if path.zero else set()
        yield from seen
        queue = [start]
        for here in queue:
            for pair in eval_path(graph, (here, path.path, None) if forwards else (None, path.path, here)):
                if (there := pair[forwards]) not in seen:
                    seen.add(there)
                    queue += [there] * path.more
                    yield there

    if not forwards or obj is None:
        yield from ((start, end) if forwards else (end, start) for end in reached())
    elif obj in reached():
        yield subj, obj


Query.parse_with_tabs()  # or a tab in a string would become spaces
CUSTOM_EVALS["kg"] = _match
MulPath.eval = _repeat  # type: ignore[method-assign,assignment]
