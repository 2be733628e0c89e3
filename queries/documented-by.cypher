// The sections of documents that mention the symbols named $name.
MATCH (d:Document)-[:MENTIONS]->(s:Symbol {name: $name})
RETURN d.path AS path, d.line AS line, d.name AS section, s.qualified_name AS symbol
ORDER BY path, line, symbol
