"""Go."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("go", (".go",), "tree_sitter_go:language"), Dialect("go.mod", ("go.mod",), None)]
