"""The vocabulary as RDF terms, under the names that it has everywhere else."""

from collections import defaultdict

from rdflib import OWL, RDF, RDFS, XSD, Graph, Literal, Namespace, URIRef
from rdflib.term import Node as Term

from kg.model.vocabulary import EDGE_PROPERTIES, PRECISIONS, STORED_EDGES, STORED_NODES

KG = Namespace("urn:codekg:ontology#")
PREFIXES = {"kg": str(KG), "rdf": str(RDF), "rdfs": str(RDFS), "xsd": str(XSD)}

_CLASSES = {
    "Node": "Any node of the graph.",
    "Edge": "The statement that an edge makes, with how it is known.",
    "Snapshot": "The revision that the other resources were read from.",
}
_PROPERTIES: dict[str, dict[str, type]] = {
    **STORED_NODES,
    "Node": {"id": str},
    "Edge": EDGE_PROPERTIES,
    "Snapshot": {"revision": str, "commit": str},
}
PROPERTY_NAMES = sorted(set().union(*_PROPERTIES.values()))
NAMES = {*_PROPERTIES, *PROPERTY_NAMES, *STORED_EDGES}
_RANGES = {str: XSD.string, list: XSD.string, int: XSD.integer, bool: XSD.boolean, float: XSD.double}
_NOTES = {
    "provider": " What produced the edge.",
    "precision": f" Strongest first: {', '.join(PRECISIONS)}.",
}


def ontology() -> str:
    """In Turtle."""
    graph, itself = Graph(), URIRef(KG.removesuffix("#"))
    graph.bind("kg", KG)
    graph.add((itself, RDF.type, OWL.Ontology))

    def declare(name: str, kind: URIRef, comment: str, *more: tuple[URIRef, Term]) -> None:
        about = [(RDF.type, kind), (RDFS.label, Literal(name)), (RDFS.comment, Literal(comment)), *more]
        graph.addN((KG[name], predicate, value, graph) for predicate, value in about)

    for name, comment in _CLASSES.items():
        declare(name, OWL.Class, comment)
    graph.add((KG.Edge, RDFS.subClassOf, RDF.Statement))
    for label in STORED_NODES:
        declare(label, OWL.Class, f"A node with the label {label}.", (RDFS.subClassOf, KG.Node))
    for label, meaning in STORED_EDGES.items():
        declare(label, OWL.ObjectProperty, f"{meaning}.", (RDFS.domain, KG.Node), (RDFS.range, KG.Node))
    holders: dict[str, dict[str, type]] = defaultdict(dict)
    for label, properties in _PROPERTIES.items():
        for name, kind in properties.items():
            holders[name][label] = kind
    for name, kinds in holders.items():
        declare(name, OWL.DatatypeProperty, f"Of: {', '.join(kinds)}.{_NOTES.get(name, '')}")
        # Two domains or ranges would mean that both hold at once.
        for predicate, terms in (
            (RDFS.domain, {KG[label] for label in kinds}),
            (RDFS.range, {_RANGES[kind] for kind in kinds.values()}),
        ):
            if len(terms) == 1:
                graph.add((KG[name], predicate, terms.pop()))
    return graph.serialize(format="turtle").rstrip() + "\n"
