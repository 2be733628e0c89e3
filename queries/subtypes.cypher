// The types that extend or implement those named $name, at any depth up to ten.
MATCH (:Symbol {name: $name})<-[:INHERITS|IMPLEMENTS*1..10]-(t:Symbol)
RETURN DISTINCT t.path AS path, t.qualified_name AS subtype
ORDER BY path, subtype
