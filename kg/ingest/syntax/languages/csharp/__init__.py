"""C#."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("csharp", (".cs", ".csx"), "tree_sitter_c_sharp:language"),
    Dialect("csproj", (".csproj",), None),
]
