"""Finds `patterns` in source text. What could be slow runs in a `worker`, which `process` can end."""
