// The packages that the code imports, the most used first.
MATCH (p:Package)<-[:IMPORTS]-(f:File)
RETURN p.ecosystem AS ecosystem, p.name AS package, count(f) AS files
ORDER BY files DESC, ecosystem, package
