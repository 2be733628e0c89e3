// What calls the symbols named $name, within three steps, the nearest first.
MATCH path = (:Symbol {name: $name})<-[:CALLS*1..3]-(caller)
WITH caller, min(length(path)) AS steps
RETURN caller.path AS path, coalesce(caller.qualified_name, caller.name) AS caller, steps
ORDER BY steps, path, caller
