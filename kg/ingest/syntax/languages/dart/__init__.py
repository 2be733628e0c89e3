"""Dart."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("dart", (".dart",), "tree_sitter_language_pack:get_binding:dart", extra="more-languages"),
    Dialect("pubspec.yaml", ("pubspec.yaml",), None),
]
