"""Reads Rust's paths, types and generics. A reference is read as what it points at."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, box, union
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.terms import TYPES

PATHS = frozenset(("identifier", "type_identifier", "scoped_identifier", "scoped_type_identifier"))
_GENERIC = ("generic_type", "generic_type_with_turbofish")
_NO_METHODS = frozenset("Send Sync Sized Copy Unpin Debug Eq UnwindSafe RefUnwindSafe".split())


def held_by(node: Node) -> str:
    """What the `&` or `ref` that may start a type, pattern, expression or `self` makes of a value."""
    kinds = [child.type for child in node.children]
    if kinds[0] not in ("&", "ref"):
        return terms.OWNED
    return terms.MUTABLE if "mutable_specifier" in kinds or "mut_pattern" in kinds else terms.SHARED


class TypeReader(Reader):
    """Only locals and type parameters are in `self.scope`. Items have no order, so the rules look them up."""

    module = ""  # the innermost scope that holds items

    def name_of(self, node: Node | None) -> str:
        return self.texts[node.text].removeprefix("r#") if node else ""

    def store(self, value: Expr) -> Expr:
        """A short name for a value, so that its uses neither repeat it nor work it out again."""
        if value is None or value[0] in (facts.BOX, facts.VAR) or value[:2] == (facts.HOOK, terms.STORED):
            return facts.bounded(value)
        return facts.hook(terms.STORED, self.keep(facts.bounded(value)))

    # Paths

    def split_path(self, node: Node) -> tuple[Node | None, list[str]]:
        """The type that a path starts from if that is no plain name, and the names after it."""
        names = []
        while (kind := node.type) in ("scoped_identifier", "scoped_type_identifier"):
            names.append(self.name_of(node.child_by_field_name("name")))
            if (before := node.child_by_field_name("path")) is None:
                return None, ["", *reversed(names)]
            node = before
        if kind in _GENERIC or kind == "bracketed_type":
            return node, names[::-1]
        names.append(self.name_of(node))
        return None, names[::-1]

    def path(self, node: Node, mark: str) -> tuple[Expr, bool]:
        """What a path names, and whether it starts from a type, which makes a type it names an instance."""
        start, names = self.split_path(node)
        trait = None
        if start is not None:
            inner = first_part(start) or start
            if inner.type == "qualified_type":
                trait = self.type_of(inner.child_by_field_name("alias"))
                start = inner.child_by_field_name("type")
            owner = self.type_of(start)
        else:
            scope = self.scope.holding(names[0] + TYPES)
            if scope is None:
                if len(names) > 1 and names[-2][:1].isupper():
                    self.refer_to_type(facts.hook(terms.PATH, self.module, tuple(names[:-1]), TYPES), node)
                return (facts.HOOK, terms.PATH, self.module, tuple(names), mark), False
            owner = scope.names[names.pop(0) + TYPES]
            if not names and mark != TYPES:
                return (facts.META, owner), False
        for position, name in enumerate(names, 1):
            owner = facts.hook(
                terms.ASSOCIATED, owner, name + (mark if position == len(names) else TYPES), trait
            )
            trait = None
        return owner, True

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind in PATHS:
            return self._named_type(node, ())
        if kind == "pointer_type":
            return box("pointer", self.type_of(node.child_by_field_name("type")))
        if kind in ("reference_type", "higher_ranked_trait_bound", "type_binding"):
            return self.type_of(node.child_by_field_name("type"))
        if kind == "primitive_type":
            return box(self.text(node))
        if kind in _GENERIC:
            return self._named_type(
                node.child_by_field_name("type") or node.children[0], self.type_arguments(node)
            )
        if kind == "array_type":
            self.visit_field(node, "length")
            return box("slice", self.type_of(node.child_by_field_name("element")))
        if kind == "tuple_type":
            types = [self.type_of(each) for each in parts(node)]
            return types[0] if len(types) == 1 and node.child_count == 3 else box("tuple", *types)
        if kind == "function_type":
            given = parts(node.child_by_field_name("parameters"))
            types = [
                self.type_of(each.child_by_field_name("type") if each.type == "parameter" else each)
                for each in given
            ]
            return (facts.LAMBDA, tuple(types), self.type_of(node.child_by_field_name("return_type")))
        if kind in ("dynamic_type", "abstract_type", "bounded_type", "trait_bounds", "bracketed_type"):
            named = [
                each
                for each in parts(node)
                if each.type != "type_identifier" or self.text(each) not in _NO_METHODS
            ]
            return union(*map(self.type_of, named))
        if kind in ("block", "macro_invocation"):
            self.visit(node)
        return None

    def held_by_type(self, node: Node | None) -> str | None:
        """How a value of this type is held. `Self` may stand for a reference."""
        if node is not None and node.type == "reference_type":
            return held_by(node)
        return None if node is None or self.text(node) in ("Self", "_") else terms.OWNED

    def type_arguments(self, node: Node) -> tuple[Expr, ...]:
        given = parts(node.child_by_field_name("type_arguments"))
        return tuple([self.type_of(each) for each in given if each.type != "lifetime"])

    def _named_type(self, node: Node, arguments: tuple[Expr, ...]) -> Expr:
        if node.end_byte - node.start_byte == 1 and node.text == b"_":
            return None
        named, is_instance = self.path(node, TYPES)
        return named if is_instance else self.refer_to_type(named, node, arguments)

    def declare_generics(self, node: Node, *, inline_closures: bool = False) -> list[str]:
        """Returns the names of the item's type parameters."""
        names: list[str] = []
        bounds: list[tuple[str, Node | None]] = []
        for parameter in parts(node.child_by_field_name("type_parameters")):
            if parameter.type in ("type_parameter", "const_parameter"):
                names.append(name := self.field_text(parameter, "name"))
                self.scope.names[name + TYPES] = facts.variable(name)
                bounds.append((name, parameter.child_by_field_name("bounds")))
        for clause in node.named_children:
            for predicate in parts(clause) if clause.type == "where_clause" else ():
                bounds.append((self.field_text(predicate, "left"), predicate.child_by_field_name("bounds")))
        # Closure types go last: they mention the other parameters, whose bounds they should carry.
        for name, written in sorted(bounds, key=lambda bound: "(" in self.text(bound[1])):
            bound, held = self.type_of(written), self.local(name + TYPES)
            if bound and held and held[0] == facts.VAR:
                is_closure = inline_closures and bound[0] == facts.LAMBDA and name in names
                self.declare(
                    name + TYPES, bound if is_closure else facts.variable(name, union(held[2], bound))
                )
        return names

    def on_type_identifier(self, node: Node) -> None:
        self.type_of(node)

    on_generic_type = on_scoped_type_identifier = on_type_identifier
