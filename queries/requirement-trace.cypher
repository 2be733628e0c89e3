// Each requirement with its components, and the tests that its criteria name.
MATCH (r:Requirement)
OPTIONAL MATCH (r)-[:IMPLEMENTED_BY]->(c:Component)
OPTIONAL MATCH (r)-[:ACCEPTED_BY]->(a:Acceptance)
OPTIONAL MATCH (a)-[:VERIFIED_BY]->(t:Symbol)
RETURN r.design_id AS requirement, r.title AS title, c.design_id AS component, a.design_id AS criterion,
  t.path + '::' + t.qualified_name AS test
ORDER BY requirement, component, criterion, test
