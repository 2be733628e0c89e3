"""Syntax facts: extracted from each file alone, then resolved across files."""
