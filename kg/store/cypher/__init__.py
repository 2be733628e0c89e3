"""Read-only Cypher on the embedded store.

`guard` decides what any back end may run, `dialect` rewrites that for kglite, and `engine` hands it to a
`worker` process, which holds a `projection` of one revision. Only the worker imports kglite.
"""

from kg.store.cypher.engine import CypherEngine, Rows

__all__ = ["CypherEngine", "Rows"]
