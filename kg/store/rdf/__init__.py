"""A revision as RDF.

`view` shows nodes and edges as triples in the terms of `ontology`, and `writing` prints them. For SPARQL,
`engine` hands the graph to a `worker` process, which runs `evaluation`. `engine` alone imports no rdflib.
"""
