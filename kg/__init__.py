"""A versioned knowledge graph of a code base."""
