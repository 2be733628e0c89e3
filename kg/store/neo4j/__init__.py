"""The team store: many repositories in one Neo4j database.

Answers come from immutable `blobs`, which a `reader` loads as it needs them. The `catalog` says which blobs
make up each branch. One branch of each repository is also `shown` as plain nodes and relationships.
"""
