"""Reads C#'s types, and keeps track of where names are looked up."""

from bisect import bisect

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Reader
from kg.ingest.syntax.facts import Expr, box, member
from kg.ingest.syntax.languages.csharp import library, terms
from kg.ingest.syntax.languages.csharp.terms import FILE, ROOT, optional_key

NAMES = ("identifier", "generic_name")


class TypeReader(Reader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.context = FILE
        self.this: Expr = None
        self.used_names: set[str] = set()  # those of methods start with a dot
        self.optional_edges: list[int] = []

    def is_optional(self, node: Node) -> bool:
        return bisect(self.optional_edges, node.start_byte) % 2 == 1

    def note_name(self, name: str, node: Node) -> None:
        self.used_names.add(name)
        if self.optional_edges and self.is_optional(node):
            self.interface[optional_key(name)] = True

    def simple_name(self, node: Node) -> tuple[str, tuple[Expr, ...]]:
        """A name, and its type arguments."""
        if node.type != "generic_name":
            return self.text(node), ()
        name, *rest = parts(node)
        given = [self.type_of(each) for each in parts(rest[0])] if rest else []
        return self.text(name), tuple(given or [None] * (self.text(node).count(",") + 1))

    def type_name(self, node: Node, suffix: str = "") -> tuple[Expr, tuple[Expr, ...]]:
        """A type or namespace, and its type arguments."""
        last = node if node.type in NAMES else node.child_by_field_name("name")
        if last is None:
            return None, ()
        name, arguments = self.simple_name(last)
        name = with_arity(name + suffix, arguments)
        if node.type == "alias_qualified_name":
            return facts.hook(terms.TYPE_NAME, ROOT, name), arguments
        if node.type not in NAMES:
            return member(self.type_name(parts(node)[0])[0], name), arguments
        value = self.local(name)
        if value and value[:2] == (facts.VAR, name):
            return value, ()
        self.note_name(name, node)
        return facts.hook(terms.TYPE_NAME, self.context, name), arguments

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind == "predefined_type":
            return None if (name := self.text(node)) == "void" else box(name)
        if kind in (*NAMES, "qualified_name", "alias_qualified_name", "member_access_expression"):
            named, arguments = self.type_name(node)
            if named is None or named[0] == facts.VAR:
                return named
            delegate = library.delegate(named[-1].partition("`")[0], arguments)
            return delegate or self.refer_to_type(named, node, arguments)
        if kind == "tuple_type":
            elements = parts(node)
            labels = ",".join(self.field_text(each, "name") for each in elements)
            return box("(" + labels, *[self.type_of(each.child_by_field_name("type")) for each in elements])
        inner = self.type_of(node.child_by_field_name("type"))
        if kind == "array_type":
            self.visit_field(node, "rank")
            return box("array", inner)
        return inner and facts.hook(terms.NULLABLE, inner) if kind == "nullable_type" else inner

    def field_type(self, node: Node) -> Expr:
        return self.type_of(node.child_by_field_name("type"))

    on_qualified_name = on_array_type = on_nullable_type = on_tuple_type = on_predefined_type = type_of


def with_arity(name: str, arguments: tuple[Expr, ...]) -> str:
    return f"{name}`{len(arguments)}" if arguments else name
