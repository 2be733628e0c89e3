"""Java, and all that Kotlin shares with it."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("java", (".java",), "tree_sitter_java:language")]
