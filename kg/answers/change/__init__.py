"""What changed between two revisions, and what follows from it."""
