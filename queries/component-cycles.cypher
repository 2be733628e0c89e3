// Components whose files import each other's.
MATCH (a:Component)-[:MAPS_TO]->(:File {is_test: false})-[:IMPORTS]->(:File)<-[:MAPS_TO]-(b:Component)
WHERE a.design_id < b.design_id
WITH DISTINCT a, b
WHERE EXISTS { (b)-[:MAPS_TO]->(:File {is_test: false})-[:IMPORTS]->(:File)<-[:MAPS_TO]-(a) }
RETURN a.design_id AS one, b.design_id AS other
ORDER BY one, other
