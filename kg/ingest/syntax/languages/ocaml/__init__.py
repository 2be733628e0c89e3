"""OCaml, with its interface files."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("ocaml", (".ml",), "tree_sitter_ocaml:language_ocaml"),
    Dialect("ocaml-interface", (".mli",), "tree_sitter_ocaml:language_ocaml_interface"),
    Dialect("dune", ("dune",), None),
]
