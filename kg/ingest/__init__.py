"""Facts in: from the files of a snapshot to a stored revision."""
