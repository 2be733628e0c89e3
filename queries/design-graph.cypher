// Requirements, components, criteria, constraints and decisions, as a graph to look at.
MATCH (a)-[r:IMPLEMENTED_BY|DEPENDS_ON|ACCEPTED_BY|CONSTRAINED_BY|AFFECTS]->(b)
RETURN a, r, b
ORDER BY a.id, type(r), b.id
