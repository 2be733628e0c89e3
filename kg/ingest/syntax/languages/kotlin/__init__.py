"""Kotlin, which shares its packages, types and most of its rules with Java."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("kotlin", (".kt", ".kts"), "tree_sitter_kotlin:language")]
