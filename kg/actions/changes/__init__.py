"""Change sets: the one way in which kg writes a repository's files."""
