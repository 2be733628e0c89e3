"""Rust."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("rust", (".rs",), "tree_sitter_rust:language"),
    Dialect("Cargo.toml", ("Cargo.toml",), None),
]
