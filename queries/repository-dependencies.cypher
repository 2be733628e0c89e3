// Which repository imports a package that another publishes. It needs a team's store, and --everywhere.
MATCH (f:File)-[:IMPORTS]->(p:Package)-[:PUBLISHED_BY]->(r:Repository)
RETURN f.repository AS importer, r.repository AS publisher, p.name AS package, count(f) AS files
ORDER BY importer, publisher, package
