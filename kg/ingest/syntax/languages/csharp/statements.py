"""Reads C#'s variables, patterns and queries."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, bounded, box, member
from kg.ingest.syntax.languages.csharp import terms
from kg.ingest.syntax.languages.csharp.expressions import ExpressionReader, either, last_child
from kg.ingest.syntax.languages.csharp.library import BOOL

_TYPED_PATTERNS = ("declaration_pattern", "recursive_pattern", "var_pattern", "type_pattern", "list_pattern")


class StatementReader(ExpressionReader):
    def on_variable_declaration(self, node: Node) -> None:
        declared = self.field_type(node)
        for declarator in parts(node)[1:]:
            if inner := parts(declarator):
                value = self.visit_expecting(initial_value(declarator), declared)
                self.bind(inner[0], declared or value)

    def on_declaration_expression(self, node: Node) -> None:
        self.bind(node, None)

    def on_catch_declaration(self, node: Node) -> None:
        self.declare(self.field_text(node, "name"), self.field_type(node))

    def on_foreach_statement(self, node: Node) -> None:
        source, outer = self.visit_field(node, "right"), self.enter_block()
        if target := node.child_by_field_name("left"):
            self.bind(target, self.field_type(node) or (source and facts.hook(terms.ITEM, source)))
        self.visit_field(node, "body")
        self.scope = outer

    on_for_statement = on_using_statement = on_catch_clause = on_fixed_statement = Reader.visit_in_block

    def on_return_statement(self, node: Node) -> None:
        for value in parts(node):
            result = self.visit_expecting(value, self.scope.frame.expected)
            self.scope.frame.returns = bounded(either([self.scope.frame.returns, result]))

    def on_is_pattern_expression(self, node: Node) -> Expr:
        self._match(node.child_by_field_name("pattern") or node, self.visit_field(node, "expression"))
        return BOOL

    def _match(self, pattern: Node, value: Expr) -> None:
        kind = pattern.type
        if kind in _TYPED_PATTERNS:
            written = pattern.child_by_field_name("type")
            value = self.type_of(written) or value
            for inner in parts(pattern)[written is not None :]:
                if inner.type in ("identifier", "parenthesized_variable_designation"):
                    self.bind(inner, value)
                else:
                    self._match(
                        inner, value and facts.hook(terms.ITEM, value) if kind == "list_pattern" else value
                    )
        elif kind.endswith("_pattern_clause"):
            for position, (*label, inner) in enumerate(filter(None, map(parts, parts(pattern)))):
                found = value if label else value and facts.hook(terms.ELEMENT, value, position)
                for name in self.text(label[0]).split(".") if label else ():
                    found = self.refer(member(found, name), label[0])
                self._match(inner, found)
        elif kind.endswith("_pattern"):
            for inner in parts(pattern):
                self._match(inner, value)
        elif kind != "is_pattern_expression":
            self.visit(pattern)

    def on_switch_statement(self, node: Node) -> None:
        value, outer = self.visit_field(node, "value"), self.enter_block()
        for section in parts(node.child_by_field_name("body")):
            for inner in parts(section):
                self._match(inner, value)
        self.scope = outer

    def on_switch_expression(self, node: Node) -> Expr:
        value, results = self.visit(node.child(0)), []
        for arm in parts(node):
            if arm.type == "switch_expression_arm" and (inner := parts(arm)):
                outer = self.enter_block()
                for each in inner[:-1]:
                    self._match(each, value)
                results.append(self.visit(last_child(arm)))
                self.scope = outer
        return either(results)

    def on_query_expression(self, node: Node) -> Expr:
        outer, item = self.enter_block(), None
        for clause in parts(node):
            name, inner = clause.child_by_field_name("name"), parts(clause)
            if clause.type == "identifier":  # `into`
                self.declare(self.text(clause), item)
            elif name and name in inner[:-1]:
                value, *rest = inner[inner.index(name) + 1 :]
                held = self.visit(value)
                if clause.type != "let_clause":
                    held = self.field_type(clause) or (held and facts.hook(terms.ITEM, held))
                self.declare(self.text(name), held)
                for each in rest:
                    if each.type == "join_into_clause":
                        self.declare(self.field_text(each, "name"), box("list", held))
                    else:
                        self.visit(each)
            else:
                values = [self.visit(each) for each in inner]
                if clause.type == "group_clause":
                    item = box("group", *reversed(values))
                elif clause.type == "select_clause" and values:
                    item = values[0]
        self.scope = outer
        return box("list", item)

    on_labeled_statement = Reader.visit_after_label


def initial_value(node: Node) -> Node | None:
    """What follows `=`."""
    children = [child for child in node.children if not child.is_extra]
    return next((children[at + 1] for at, each in enumerate(children[:-1]) if each.type == "="), None)
