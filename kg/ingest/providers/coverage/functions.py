"""Which functions ran, from the lines that did. Defining a function is not running it."""

import ast
import warnings
from collections.abc import Iterable

from kg.ingest.providers.coverage.formats import Hits
from kg.ingest.providers.places import Outline
from kg.model.graph import FUNCTIONS, Node


class Bodies:
    """The lines of one file that run only when a function is called."""

    def __init__(self, outline: Outline, text: str, provider: str) -> None:
        """Raises SyntaxError for Python that this interpreter cannot read."""
        functions = [node for node in outline.symbols if node.kind in FUNCTIONS]
        self._owners: dict[int, str] = {}
        self._starts: dict[int, list[str]] = {}
        if outline.file.get("language") == "python":
            spans = list(_python_bodies(outline, text))
        elif provider == "go-cover":  # a block is always inside a function, and starts at its brace
            spans = [(node, node.first_line, node.last_line) for node in functions]
        else:
            spans = [(node, (node.line or 1) + 1, node.last_line - 1) for node in functions]
            for node in functions:
                for line in range(node.first_line, (node.line or 1) + 1):
                    self._starts.setdefault(line, []).append(node.id)
        for node, first, last in sorted(spans, key=lambda span: (span[1], -span[2])):
            self._owners.update(dict.fromkeys(range(first, last + 1), node.id))
        self._with_lines = set(self._owners.values())

    def ran(self, hits: Hits) -> set[str]:
        """A report's own count of a function's calls is surer than its lines."""
        called = self._called(hits)
        by_line = {self._owners[line] for line in hits.lines & self._owners.keys()}
        return by_line.difference(called).union(id for id in called if called[id])

    def visible(self, hits: Iterable[Hits]) -> set[str]:
        """Those of which a report can tell whether they ran."""
        return self._with_lines.union(*map(self._called, hits))

    def _called(self, hits: Hits) -> dict[str, bool]:
        starts = ((self._starts.get(line, ()), called) for line, called in hits.functions.items())
        return {ids[0]: called for ids, called in sorted(starts, key=lambda each: each[1]) if len(ids) == 1}


def _python_bodies(outline: Outline, text: str) -> Iterable[tuple[Node, int, int]]:
    """A signature and decorators run with the definition, and so does a body on the same line."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    lines = text.split("\n")
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            body = [each for each in node.body if not _is_idle(each)]
            owner = outline.around(node.lineno)
            if body and owner.kind in FUNCTIONS:
                has_own_line = not lines[body[0].lineno - 1].encode()[: body[0].col_offset].strip()
                first = min(each.lineno for each in (body[0], *getattr(body[0], "decorator_list", ())))
                if has_own_line:
                    yield owner, first, node.end_lineno or first


def _is_idle(statement: ast.stmt) -> bool:
    """A docstring or `...`, which may compile to nothing."""
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
