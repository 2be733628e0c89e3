"""PHP."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("php", (".php", ".phtml"), "tree_sitter_php:language_php")]
