"""Elixir."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("elixir", (".ex", ".exs"), "tree_sitter_elixir:language")]
