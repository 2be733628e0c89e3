// The 25 files that the latest 200 commits changed most, with the number of files that import each.
MATCH (:Commit)-[:CHANGED]->(f:File)
WITH f, count(*) AS commits
RETURN f.path AS path, commits, COUNT { (f)<-[:IMPORTS]-(:File) } AS importers
ORDER BY commits DESC, importers DESC, path LIMIT 25
