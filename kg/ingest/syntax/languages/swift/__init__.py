"""Swift. `Package.swift` is source too, and its reader notes the targets."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("swift", (".swift",), "tree_sitter_swift:language")]
