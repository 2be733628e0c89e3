// The 25 longest functions and methods outside tests.
MATCH (s:Symbol {is_test: false})
WHERE s.kind IN ['function', 'method', 'constructor']
RETURN s.path AS path, s.qualified_name AS symbol, s.end_line - s.line + 1 AS lines
ORDER BY lines DESC, path, symbol LIMIT 25
