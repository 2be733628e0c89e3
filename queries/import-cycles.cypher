// Pairs of files that import each other, directly or through one more. `kg cycles` finds longer cycles too.
MATCH (a:File)-[:IMPORTS {type_only: false}]->(b:File)-[:IMPORTS*1..2 {type_only: false}]->(a)
RETURN DISTINCT a.path AS file, b.path AS imports
ORDER BY file, imports
