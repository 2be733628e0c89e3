// The files that the latest 20 commits changed, with their components.
MATCH (c:Commit)
WITH c ORDER BY c.time DESC, c.sha LIMIT 20
MATCH (c)-[:CHANGED]->(f:File)
OPTIONAL MATCH (f)<-[:MAPS_TO]-(owner:Component)
RETURN c.time AS time, c.name AS sha, c.subject AS subject, f.path AS path, owner.design_id AS component
ORDER BY time DESC, sha, path, component
