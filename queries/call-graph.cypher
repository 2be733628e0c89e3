// The calls into and out of the symbols named $name, as a graph to look at.
MATCH (a)-[r:CALLS]->(b:Symbol {name: $name}) RETURN a, r, b
UNION
MATCH (a:Symbol {name: $name})-[r:CALLS]->(b) RETURN a, r, b
