"""R."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("r", (".r",), "tree_sitter_language_pack:get_binding:r", extra="more-languages"),
    Dialect("r-description", ("DESCRIPTION",), None),
    Dialect("r-namespace", ("NAMESPACE",), None),
]
