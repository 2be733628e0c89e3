"""Binds the names in extracted facts across files. Nothing here knows a language."""
