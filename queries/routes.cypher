// The HTTP routes, with their handlers.
MATCH (r:Route)<-[:HANDLES]-(handler:Symbol)
RETURN r.url AS url, r.method AS method, handler.path AS path, handler.qualified_name AS handler
ORDER BY url, method, path, handler
