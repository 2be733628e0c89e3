"""Nodes, edges and the other records of one revision."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from kg.model.vocabulary import NODE_PROPERTIES

REPOSITORY_ID = "repository"
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "c-header": "c", "kotlin": "java"}
FUNCTIONS = ("function", "method", "constructor", "property", "test")  # the kinds of symbol that run


def file_id(path: str) -> str:
    return f"file:{path}"


def symbol_id(path: str, key: str) -> str:
    """`key` is the qualified name, with `#2`, `#3`... where a file defines it again."""
    return f"symbol:{path}::{key}"


def definition_id(path: str, kind: str, key: str) -> str:
    return f"route:{path}::{key}" if kind == "route" else symbol_id(path, key)


def package_id(ecosystem: str, name: str) -> str:
    return f"package:{ecosystem}:{name}"


def design_id(item: str) -> str:
    return f"design:{item}"


def document_id(path: str, anchor: str) -> str:
    return f"document:{path}#{anchor}"


def ref_of(id: str) -> str:
    """An id without its label: a design item's own id, a path, or `path::name`."""
    return id.partition(":")[2]


def path_of(id: str) -> str:
    """The path in a file's or symbol's id."""
    label, _, rest = id.partition(":")
    return rest.partition("::")[0] if label in ("symbol", "route") else rest


class Node(Struct, gc=False):
    """The properties of symbols are fields, because most nodes are symbols. The rest are in `extra`."""

    id: str
    label: str
    name: str
    path: str | None = None
    qualified_name: str | None = None
    kind: str | None = None
    line: int | None = None
    start_line: int | None = None  # before `line` where there are decorators or overloads
    end_line: int | None = None
    signature: str | None = None
    doc: str | None = None
    is_test: bool = False
    is_public: bool = False  # by its language's rules or conventions
    signature_hash: str | None = None
    body_hash: str | None = None
    extra: dict[str, Any] | None = None

    @property
    def ref(self) -> str:
        """The name by which a user asks for exactly this node."""
        return self.id.partition(":")[2] or self.id

    @property
    def first_line(self) -> int:
        """With its decorators."""
        return self.start_line or self.line or 1

    @property
    def last_line(self) -> int:
        return self.end_line or self.first_line

    def get(self, name: str) -> Any:
        if self.extra and name in self.extra:
            return self.extra[name]
        return getattr(self, name, None)

    def properties(self) -> dict[str, Any]:
        return {name: value for name in NODE_PROPERTIES[self.label] if (value := self.get(name)) is not None}


def is_code(file: Node) -> bool:
    """Whether it is in a programming language. Pages and style sheets are parsed too, and do not run."""
    return file.get("language") not in (None, "html", "css")


def family_of(file: Node) -> str | None:
    """One name for the languages that call each other directly."""
    language: str | None = file.get("language")
    return _FAMILIES.get(language or "", language)


def outermost_first(node: Node) -> tuple[int, int, str]:
    return node.first_line, -node.last_line, node.id


def symbols_by_line(nodes: Iterable[Node]) -> dict[int, Node]:
    """The innermost symbol around each line of one file."""
    around: dict[int, Node] = {}
    for node in sorted((node for node in nodes if node.label == "Symbol"), key=outermost_first):
        around.update(dict.fromkeys(range(node.first_line, node.last_line + 1), node))
    return around


class Edge(Struct, gc=False):
    """At most one edge of a label joins two nodes; `lines` lists its sites."""

    label: str
    source: str
    target: str
    provider: str
    precision: str
    lines: tuple[int, ...] = ()
    mapping: str | None = None
    type_only: bool = False

    def properties(self) -> dict[str, Any]:
        found: dict[str, Any] = {"provider": self.provider, "precision": self.precision}
        if self.lines:
            found.update(line=self.lines[0], count=len(self.lines))
        if self.label == "IMPORTS":
            found["type_only"] = self.type_only
        if self.mapping is not None:
            found["mapping"] = self.mapping
        return found


# How one file depends on another, strongest first.
IMPORT, CALL, TYPE_IMPORT, GUESS = "import", "call", "type-only", "guess"
Dependencies = dict[str, list[tuple[str, str, int]]]  # path to (path or package id, how, edges)


def dependence_of(edge: Edge) -> str | None:
    if edge.label == "IMPORTS":
        return TYPE_IMPORT if edge.type_only else IMPORT
    # A Go type implements an interface without knowing of it.
    extends = edge.label == "INHERITS" or (edge.label == "IMPLEMENTS" and ".go::" not in edge.source)
    return CALL if extends or edge.label == "CALLS" else GUESS if edge.label == "MAY_CALL" else None


def place_of(id: str) -> str:
    """The path of a file or symbol, or the id of a package."""
    return id if id.startswith("package:") else path_of(id)


class Site(Struct, gc=False):
    """Calls of one name, from one caller, with no known target in the repository."""

    source: str
    name: str
    lines: tuple[int, ...]
    external: bool  # it certainly leaves the repository
    is_call: bool = True  # if not, a member that may be ours is read, or something external is named


class CallCounts(Struct, frozen=True):
    """Call sites, by where they were found to lead."""

    resolved: int = 0
    external: int = 0
    unresolved: int = 0


class Diagnostic(Struct, frozen=True, order=True):
    """Something wrong with a file. It never fails a run."""

    path: str
    line: int  # 0 for the whole file
    code: str
    message: str
    severity: str = "error"

    def text(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.severity} {self.code}: {self.message}"
