"""Python."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("python", (".py", ".pyi"), "tree_sitter_python:language")]
