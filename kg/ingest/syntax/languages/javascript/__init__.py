"""JavaScript and TypeScript, with and without JSX."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [
    Dialect("javascript", (".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript:language"),
    Dialect("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript:language_typescript"),
    Dialect("tsx", (".tsx",), "tree_sitter_typescript:language_tsx"),
    Dialect("package.json", ("package.json",), None),
    Dialect("tsconfig.json", ("tsconfig.json", "jsconfig.json"), None),
]
