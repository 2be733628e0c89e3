// Each pair of components of which one imports the other, and whether the design declares that.
MATCH (a:Component)-[:MAPS_TO]->(:File {is_test: false})-[i:IMPORTS]->(:File)<-[:MAPS_TO]-(b:Component)
WHERE a <> b
WITH a, b, count(DISTINCT i) AS imports
RETURN a.design_id AS component, b.design_id AS uses, imports, EXISTS { (a)-[:DEPENDS_ON]->(b) } AS declared
ORDER BY declared, component, uses
