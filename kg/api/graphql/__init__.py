"""GraphQL: a field for each operation, and the graph itself to walk."""
