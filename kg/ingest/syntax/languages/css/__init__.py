"""CSS."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("css", (".css",), "tree_sitter_css:language")]
