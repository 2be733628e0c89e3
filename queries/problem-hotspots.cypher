// The functions and classes with open, current problems, the most called first.
MATCH (p:Problem {state: 'open', current: true})-[:FOUND_IN]->(s:Symbol)
WITH s, count(p) AS problems
OPTIONAL MATCH (caller)-[:CALLS]->(s)
RETURN s.path AS path, s.qualified_name AS symbol, problems, count(caller) AS callers
ORDER BY callers DESC, problems DESC, path, symbol LIMIT 50
