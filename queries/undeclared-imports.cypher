// The imports between components that the design does not declare, each with its line.
MATCH (a:Component)-[:MAPS_TO]->(f:File {is_test: false})-[i:IMPORTS]->(g:File)<-[:MAPS_TO]-(b:Component)
WHERE a <> b AND NOT EXISTS { (a)-[:DEPENDS_ON]->(b) } AND NOT EXISTS { (a)-[:MAPS_TO]->(g) }
RETURN DISTINCT a.design_id AS component, b.design_id AS uses, f.path AS path, i.line AS line, g.path AS imported
ORDER BY component, uses, path, line, imported
