// The tests from which calls lead to the symbols named $name, within six steps.
MATCH (:Symbol {name: $name})<-[:CALLS*1..6]-(test:Symbol {is_test: true})
RETURN DISTINCT test.path AS path, test.qualified_name AS test
ORDER BY path, test
