"""Lua."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("lua", (".lua",), "tree_sitter_lua:language"), Dialect("rockspec", (".rockspec",), None)]
