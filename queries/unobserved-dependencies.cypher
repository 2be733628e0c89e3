// Declared dependencies that no import between the two components' files bears out.
MATCH (a:Component)-[:DEPENDS_ON]->(b:Component)
WHERE NOT EXISTS { (a)-[:MAPS_TO]->(:File)-[:IMPORTS]->(:File)<-[:MAPS_TO]-(b) }
RETURN a.design_id AS component, b.design_id AS declared
ORDER BY component, declared
