"""Turtle and N-Triples, a subject at a time.

rdflib's serializers order a whole graph in memory first, and its Turtle misquotes text of several
lines that ends with a backslash and a quote.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

import msgspec
from rdflib import Literal
from rdflib.term import Identifier

from kg.model.errors import BadInput
from kg.store.rdf.graphs import Graph
from kg.store.rdf.ontology import PREFIXES
from kg.store.rdf.view import View
from kg.store.snapshot import Snapshot


def turtle(snapshot: Snapshot, base: str | None) -> Iterator[bytes]:
    view = View(Graph(snapshot), _checked(base))
    yield "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items()).encode()
    for subject, pairs in view.descriptions():
        about = " ;\n  ".join([f"{_short(predicate)} {_short(value)}" for predicate, value in pairs])
        yield f"\n{subject.n3()}\n  {about} .\n".encode()


def n_triples(snapshot: Snapshot, base: str | None) -> Iterator[bytes]:
    for subject, pairs in View(Graph(snapshot), _checked(base)).descriptions():
        start = subject.n3()
        yield "".join(
            [f"{start} {_long(predicate)} {_long(value)} .\n" for predicate, value in pairs]
        ).encode()


@lru_cache(maxsize=200_000)
def _long(term: Identifier) -> str:
    if not isinstance(term, Literal):
        return term.n3()
    quoted = msgspec.json.encode(str(term)).decode()  # JSON's escapes are among RDF's
    return f"{quoted}^^{term.datatype.n3()}" if term.datatype else quoted


@lru_cache(maxsize=200_000)
def _short(term: Identifier) -> str:
    if isinstance(term, Literal):
        return str(term) if isinstance(term.value, int) else _long(term)  # booleans too
    for prefix, iri in PREFIXES.items():
        if term.startswith(iri) and (name := term.removeprefix(iri)).isidentifier():
            return f"{prefix}:{name}"
    return _long(term)


def _checked(base: str | None) -> str | None:
    if base is not None and not (
        re.fullmatch(r'[A-Za-z][A-Za-z0-9+.-]*:[^ <>"{}|^`\\]*[/:#]', base) and base.isprintable()
    ):
        raise BadInput("The base must be an IRI that ends with /, : or #, such as https://example.com/shop/.")
    return base
