// Source files, apart from tests, of which no component maps any part.
MATCH (f:File {is_test: false})
WHERE f.language IS NOT NULL AND NOT EXISTS { (f)<-[:MAPS_TO]-(:Component) }
  AND NOT EXISTS { (f)-[:CONTAINS*1..4]->(:Symbol)<-[:MAPS_TO]-(:Component) }
RETURN f.path AS path, f.end_line AS lines
ORDER BY path
