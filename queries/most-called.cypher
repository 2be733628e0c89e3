// The 25 symbols with the most callers outside tests.
MATCH (s:Symbol)<-[:CALLS]-(caller {is_test: false})
RETURN s.path AS path, s.qualified_name AS symbol, count(DISTINCT caller) AS callers
ORDER BY callers DESC, path, symbol LIMIT 25
