"""Nodes and edges as a read-only rdflib store.

It makes only the triples that are asked for. Django has two million, and copying them into rdflib's own store
would take far longer than most queries do.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from rdflib import RDF, RDFS, XSD, Literal, URIRef
from rdflib.store import Store
from rdflib.term import Identifier
from xxhash import xxh3_64_hexdigest

from kg.model.graph import REPOSITORY_ID, Edge, Node
from kg.model.vocabulary import EDGE_PROPERTIES, STORED_EDGES, STORED_NODES
from kg.store.rdf.graphs import Graph, Lookup
from kg.store.rdf.ontology import KG, PROPERTY_NAMES
from kg.store.snapshot import Snapshot

Pair = tuple[URIRef, Identifier]

_TERMS = {name: KG[name] for name in (*STORED_NODES, *STORED_EDGES, *PROPERTY_NAMES, "Edge", "Snapshot")}
_NAMES = {term: name for name, term in _TERMS.items()}
_TYPE, _LABEL = RDF.type, RDFS.label
_STATEMENT = _SUBJECT, _PREDICATE, _OBJECT = RDF.subject, RDF.predicate, RDF.object
_PREDICATES = [_TYPE, _LABEL, *_STATEMENT, *(_TERMS[name] for name in (*STORED_EDGES, *PROPERTY_NAMES))]
_LOOKUPS: dict[URIRef, Lookup] = {_TERMS["id"]: "id", _TERMS["name"]: "name"}
_literal: Callable[[Any], Literal] = lru_cache(maxsize=100_000, typed=True)(Literal)


class View(Store):
    def __init__(self, graph: Graph, base: str | None = None) -> None:
        """Each resource's IRI starts with `base`."""
        super().__init__()
        self._graph = graph
        name = next((node.name for node in graph.having("id", REPOSITORY_ID) or ()), REPOSITORY_ID)
        self._base = base or f"urn:codekg:graph:{quote(name, safe='')}:"
        self._resources: dict[Identifier, Node | Edge | Snapshot] = {}  # those whose IRI was given out
        self._node_iri = cache(self._name_node)
        self._subjects_by_value = cache(self._index)
        self._typed = cache(self._of_type)

    def descriptions(self) -> Iterator[tuple[URIRef, list[Pair]]]:
        """Every triple, by subject."""
        snapshot = self._graph.whole()
        for resources in ([snapshot], snapshot.nodes, snapshot.edges):
            for resource in resources:
                yield self._iri(resource), list(self._about(resource, None))

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        subject, predicate, value = triple_pattern
        if subject is not None:
            value, resource = _plain(value), self._resource(subject)
            for each, found in self._about(resource, predicate) if resource else ():
                if value is None or value == found:
                    yield (subject, each, found), ()
            return
        for each in _PREDICATES if predicate is None else [predicate]:
            if value is None:
                yield from (((iri, each, found), ()) for iri, found in self._pairs(each))
            else:
                yield from (((iri, each, value), ()) for iri in self.subjects(each, value))

    def subjects(self, predicate: URIRef, value: Identifier) -> Sequence[URIRef]:
        """Quick for any value, once one was asked for."""
        name = _NAMES.get(predicate)
        if predicate == _TYPE and (label := _NAMES.get(value)):  # type: ignore[call-overload]
            return self._typed(label)
        if name in STORED_EDGES or predicate in (_OBJECT, _SUBJECT):
            if not isinstance(node := self._resource(value), Node):
                return ()
            edges = self._graph.edges(node.id, "out" if predicate == _SUBJECT else "in")
            if name:
                return [self._node_iri(edge.source) for edge in edges if edge.label == name]
            return [self._iri(edge) for edge in edges]
        if isinstance(value, Literal) == (predicate in (_TYPE, _PREDICATE)):
            return ()
        value = _plain(value)
        if (by := _LOOKUPS.get(predicate)) and (nodes := self._graph.having(by, str(value))) is not None:
            return [self._iri(node) for node in nodes if (predicate, value) in self._about(node, predicate)]
        return self._subjects_by_value(predicate).get(value, ())

    def _of_type(self, label: str) -> list[URIRef]:
        graph = self._graph
        if label in ("Edge", "Snapshot"):
            return list(map(self._iri, graph.whole().edges if label == "Edge" else [graph.head]))
        nodes = graph.having("label", label)
        return [self._iri(n) for n in (graph.whole().nodes if nodes is None else nodes) if n.label == label]

    def _index(self, predicate: URIRef) -> dict[Identifier, list[URIRef]]:
        index = defaultdict(list)
        for iri, value in self._pairs(predicate):
            index[value].append(iri)
        return index

    def _pairs(self, predicate: URIRef) -> Iterator[Pair]:
        """The subject and object of each triple with this predicate."""
        snapshot, name = self._graph.whole(), _NAMES.get(predicate)
        if name in STORED_EDGES:
            iri = self._node_iri
            yield from ((iri(edge.source), iri(edge.target)) for edge in snapshot.edges if edge.label == name)
            return
        of_edges = name in EDGE_PROPERTIES or predicate in (_TYPE, *_STATEMENT)
        for resources in ([snapshot], snapshot.nodes, snapshot.edges if of_edges else []):
            for resource in resources:
                for _, value in self._about(resource, predicate):
                    yield self._iri(resource), value

    def _about(self, resource: Any, only: URIRef | None) -> Iterator[Pair]:
        """The predicate and object of each triple with this subject. This is the whole mapping."""
        name = _NAMES.get(only) if only is not None else None
        values: dict[str, Any]
        if isinstance(resource, Node):
            links: list[Pair] = [(_TYPE, _TERMS[resource.label])]
            if name is None:
                links.append((_LABEL, _literal(resource.qualified_name or resource.name)))
            if only is None or name in STORED_EDGES:
                for edge in self._graph.edges(resource.id, "out"):
                    if only is None or edge.label == name:
                        yield _TERMS[edge.label], self._node_iri(edge.target)
            values = {"id": resource.id, **resource.properties()}
        elif isinstance(resource, Edge):
            source, target = self._node_iri(resource.source), self._node_iri(resource.target)
            terms = _TERMS["Edge"], source, _TERMS[resource.label], target
            links, values = list(zip((_TYPE, *_STATEMENT), terms, strict=True)), resource.properties()
        else:
            links = [(_TYPE, _TERMS["Snapshot"])]
            values = {"revision": resource.revision, "commit": resource.commit or []}
        if name is None:
            yield from (pair for pair in links if only is None or pair[0] == only)
        for key in values if only is None else [name] if name in values else ():
            value = values[key]
            for each in dict.fromkeys(value) if isinstance(value, list | tuple) else [value]:
                yield _TERMS[key], _literal(each)

    def _name_node(self, id: str) -> URIRef:
        iri = URIRef(self._base + quote(id, safe="/:@"))
        self._resources[iri] = self._graph.nodes[id]
        return iri

    def _iri(self, resource: Any) -> URIRef:
        if isinstance(resource, Node):
            return self._node_iri(resource.id)
        if isinstance(resource, Edge):
            key = f"{resource.source}\0{resource.label}\0{resource.target}"
            iri = URIRef(f"{self._base}edge:{xxh3_64_hexdigest(key.encode())}")
        else:
            iri = URIRef(f"{self._base}snapshot:{resource.revision}")
        self._resources[iri] = resource
        return iri

    def _resource(self, term: Identifier) -> Node | Edge | Snapshot | None:
        if term not in self._resources and isinstance(term, URIRef) and term.startswith(self._base):
            # A query has spelt it out.
            kind = term.removeprefix(self._base).partition(":")[0]
            for label in ["Edge"] if kind == "edge" else ["Snapshot", *STORED_NODES]:
                self._typed(label)
        return self._resources.get(term)


def _plain(term: Any) -> Any:
    """In RDF 1.1 "a" and "a"^^xsd:string are one term. To rdflib they are two."""
    return Literal(str(term)) if isinstance(term, Literal) and term.datatype == XSD.string else term
