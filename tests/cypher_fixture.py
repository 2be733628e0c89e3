"""A small graph for the Cypher tests."""

from itertools import pairwise

from kg.model.graph import Edge, Node

AWKWARD_TEXT = ' He said "no", then\r\n\\n left; it\'s ünï 🙂\t\x00 '
CHAIN = 15  # longer than the 10 hops at which kglite stops by default


def symbol(name, line, kind="function", **fields):
    return Node(f"symbol:{name}", "Symbol", name, f"src/{name}.py", kind=kind, line=line, **fields)


def edge(label, source, target, *lines):
    return Edge(label, source.id, target.id, "test", "syntax", lines)


def load():
    a = symbol("a", 1, doc=AWKWARD_TEXT, signature="12")
    b = symbol("b", 2, doc="", signature="true")
    c = symbol("c", 3, signature="2020-01-02")
    d = symbol("d", 4, is_test=True, signature="[1]")
    k = symbol("K", 6, "class")
    file = Node("file:f", "File", "f", "src/f.py", end_line=5, extra={"language": "python"})
    requirement = Node(
        "design:R",
        "Requirement",
        "R",
        extra={"title": "Log in", "risk": ["a,b", 'c"', ""], "priority": "high"},
    )
    untitled = Node("design:U", "Requirement", "U", extra={"risk": []})
    decision = Node("design:D", "Decision", "D", extra={"title": "Use SQLite", "status": "007"})
    chain = [Node(f"design:c{i}", "Component", f"c{i}") for i in range(CHAIN)]
    x, y, z = (symbol(name, 7, "method") for name in "xyz")
    edges = [
        edge("CALLS", a, b, 99, 100),
        edge("CALLS", b, c, 99),
        edge("CALLS", c, d, 99),
        edge("CALLS", a, c, 2),
        edge("CALLS", b, d, 99),
        edge("CONTAINS", file, a),
        edge("CONTAINS", file, b),
        *(edge("MAY_CALL", *pair, 1) for pair in [(x, y), (y, z), (z, x), (y, x), (z, z)]),
        *(edge("DEPENDS_ON", *pair) for pair in pairwise(chain)),
        edge("REFERENCES", x, y, 8),
        edge("AFFECTS", decision, requirement),
    ]
    return [a, b, c, d, k, x, y, z, file, requirement, untitled, decision, *chain], edges
