"""HTML, and the templates that are written in it."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("html", (".html", ".htm"), "tree_sitter_html:language")]
