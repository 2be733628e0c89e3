"""A pure function from the bytes of one file to its facts, run in worker processes."""
