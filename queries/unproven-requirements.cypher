// Requirements with no criterion, or one whose test or check has not passed at this revision.
MATCH (r:Requirement)
OPTIONAL MATCH (r)-[:ACCEPTED_BY]->(a:Acceptance)
OPTIONAL MATCH (a)-[:VERIFIED_BY|CHECKED_BY]->(subject)
OPTIONAL MATCH (subject)<-[:ABOUT]-(e:Evidence {current: true})
WITH r, a, subject,
  sum(CASE WHEN e.result = 'pass' AND e.basis IN ['run', 'import'] AND (e.kind = 'test' OR e.depth = 'full') THEN 1 ELSE 0 END) AS passes,
  sum(CASE WHEN e.result <> 'pass' THEN 1 ELSE 0 END) AS others
WITH r, a, sum(CASE WHEN passes > 0 AND others = 0 THEN 1 ELSE 0 END) AS proven
WITH r, a, proven, size(coalesce(a.verification, [])) AS needed
WHERE proven = 0 OR proven < needed
RETURN r.design_id AS requirement, r.title AS title, a.design_id AS criterion, proven, needed
ORDER BY requirement, criterion
