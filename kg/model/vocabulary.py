"""The labels, edge types and properties of the graph. Stores, exports and `schema/` derive from these."""

PRECISIONS = ("runtime", "semantic", "syntax", "declared", "heuristic")  # strongest first

# Every node also has `id`. A property that does not apply is absent. A `list` holds strings.
_DESIGN: dict[str, type] = {"name": str, "design_id": str, "path": str, "line": int}
NODE_PROPERTIES: dict[str, dict[str, type]] = {
    "Repository": {"name": str, "description": str},
    "File": {
        "name": str,
        "path": str,
        "language": str,
        "sha256": str,
        "is_test": bool,
        "end_line": int,
        "status": str,
        "body_hash": str,
    },
    "Symbol": {
        "name": str,
        "qualified_name": str,
        "kind": str,
        "path": str,
        "line": int,
        "start_line": int,
        "end_line": int,
        "signature": str,
        "doc": str,
        "is_test": bool,
        "is_public": bool,
        "signature_hash": str,
        "body_hash": str,
    },
    "Route": {"name": str, "method": str, "url": str, "path": str, "line": int},
    "Package": {"name": str, "ecosystem": str},
    "Product": {**_DESIGN, "vision": str, "principles": list},
    "Requirement": {**_DESIGN, "title": str, "intent": str, "priority": str, "risk": list},
    "Component": {**_DESIGN, "responsibilities": list, "implementation": list},
    "Constraint": {**_DESIGN, "title": str, "statement": str, "rule": str},
    "Decision": {**_DESIGN, "title": str, "decision": str, "status": str, "rationale": str},
    "Acceptance": {**_DESIGN, "title": str, "statement": str, "verification": list},
    "Revision": {"name": str, "commit": str},
    "Commit": dict.fromkeys(("name", "sha", "time", "author", "subject"), str),
    "Check": {"name": str},
    "Coverage": {"name": str, "provider": str, "current": bool},
    "Evidence": {
        **dict.fromkeys(("name", "kind", "subject", "producer", "basis", "result", "policy"), str),
        **dict.fromkeys(("confidence", "time", "revision", "code_digest", "design_digest", "commit"), str),
        **dict.fromkeys(("depth", "category", "plan", "model", "summary"), str),
        "details": list,
        "current": bool,
    },
    "Problem": {
        **dict.fromkeys(("name", "source", "producer", "severity", "rule", "message", "path"), str),
        **dict.fromkeys(("line", "column"), int),
        **dict.fromkeys(("state", "note", "suppression", "fix", "url", "basis", "client"), str),
        **dict.fromkeys(("provenance", "revision", "time"), str),
        "current": bool,
    },
    "Suppression": {
        **dict.fromkeys(("name", "status", "problem", "rule", "producer", "pattern", "reason", "by"), str),
        "history": list,
    },
    "Document": {
        **dict.fromkeys(
            ("name", "qualified_name", "kind", "path", "doc", "status", "collection", "text"), str
        ),
        **dict.fromkeys(("line", "end_line", "level"), int),
    },
    "Fact": {
        **dict.fromkeys(("name", "status", "meaning", "source"), str),
        **dict.fromkeys(("aliases", "about", "scopes", "history"), list),
    },
}
PROSE_LABELS = ("Document", "Fact", "Problem", "Suppression")  # they speak of the code, and are no part of it
DESIGN_LABELS = tuple(label for label, fields in NODE_PROPERTIES.items() if "design_id" in fields)
PROOF_LABELS = ("Check", "Coverage", "Evidence")  # about the code, and so no part of a change to it

EDGE_TYPES = {
    "CONTAINS": "The repository holds a file, a file or symbol holds a symbol, or a file holds a section",
    "IMPORTS": "A file imports a file or an external package",
    "CALLS": "A call whose target is established through scope, imports or types",
    "MAY_CALL": "A call on a receiver of unknown type, guessed from the method's name",
    "REFERENCES": "A symbol is used without being called: passed, annotated with, or read",
    "INHERITS": "A type extends or embeds another",
    "IMPLEMENTS": "A type implements an interface",
    "OVERRIDES": "A method replaces or implements one of a base type or interface",
    "HANDLES": "A function or class handles an HTTP route",
    "PUBLISHED_BY": "In a team's store, a package is published by another repository",
    "PARENT": "A revision stands on a commit, or a commit on another",
    "CHANGED": "A commit changed a file",
    "IMPLEMENTED_BY": "A requirement is implemented by a component",
    "MAPS_TO": "A component owns a file or symbol",
    "DEPENDS_ON": "A component declares that it depends on another",
    "CONSTRAINED_BY": "A design item is bound by a constraint",
    "ACCEPTED_BY": "A requirement has an acceptance criterion",
    "VERIFIED_BY": "An acceptance criterion is verified by a test",
    "AFFECTS": "A decision affects a design item",
    "CHECKED_BY": "An acceptance criterion is verified by a check that has evidence",
    "COVERS": "A test ran a function. From a coverage report: it ran, with no test named",
    "MEASURES": "A coverage report measured a file, or tells what a test ran",
    "MISSES": "A coverage report of this very code shows that a function never ran",
    "ABOUT": "Evidence is about a test, a check, a design item or the repository",
    "FOUND_IN": "A problem was found in a symbol, a file or the repository",
    "MENTIONS": "A document's section or a fact names a symbol, a file or a design item",
}
# Only Cypher sees these. The rest is what a revision holds, and so what is walked and exported.
_CYPHER_ONLY = ("Revision", "Commit", "PARENT", "CHANGED", "PUBLISHED_BY")
STORED_NODES = {label: each for label, each in NODE_PROPERTIES.items() if label not in _CYPHER_ONLY}
STORED_EDGES = {label: each for label, each in EDGE_TYPES.items() if label not in _CYPHER_ONLY}
EDGE_PROPERTIES: dict[str, type] = {
    "provider": str,
    "precision": str,
    "line": int,  # the first site, in the file that declares the edge
    "count": int,  # how many lines have such a site
    "type_only": bool,  # an import that only a type checker follows
    "mapping": str,  # the design entry behind a MAPS_TO or VERIFIED_BY edge
}

# The sizes that a project is warned of, unless it sets its own.
CONVENTIONS = {"max_file_lines": 2000, "max_function_lines": 200, "max_folder_files": 100}
