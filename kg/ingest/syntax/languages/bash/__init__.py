"""Bash and POSIX shell scripts, and bats tests."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("bash", (".sh", ".bash", ".bats"), "tree_sitter_bash:language")]
