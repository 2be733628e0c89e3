"""C and C++, which share headers and call each other."""

from kg.ingest.syntax.languages import Dialect

CPP_HEADERS = (".hpp", ".hh", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc")

DIALECTS = [
    Dialect("c", (".c",), "tree_sitter_c:language"),
    Dialect("c-header", (".h",), "tree_sitter_cpp:language"),  # it may hold either language
    Dialect("cpp", (".cpp", ".cc", ".cxx", ".c++", *CPP_HEADERS), "tree_sitter_cpp:language"),
]
