"""Reads Dart's variables and patterns, and the tests that promote a variable's type."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, member, union
from kg.ingest.syntax.languages.dart.expressions import ExpressionReader

_TYPES = ("type_identifier", "function_type", "record_type")
_EXITS = ("return", "throw", "continue", "break")


class StatementReader(ExpressionReader):
    def on_initialized_variable_definition(self, node: Node) -> None:
        children = node.children
        first = next((at for at, each in enumerate(children) if each.type == "identifier"), 0)
        declared, inner = self.type_in(children[:first]), [each for each in children[first:] if each.is_named]
        others = [each for each in inner if each.type == "initialized_identifier"]
        for nodes in filter(None, (inner[: len(inner) - len(others)], *map(parts, others))):
            value = self.visit_siblings(nodes[1:])
            self.declare(self.text(nodes[0]), declared or value)

    def on_pattern_variable_declaration(self, node: Node) -> None:
        inner = parts(node)
        at = next((at for at, each in enumerate(inner) if each.type.endswith("pattern")), 0)
        self._match(inner[at], self.visit_siblings(inner[at + 1 :]), binds=True)

    def _match(self, node: Node, value: Expr, *, binds: bool = False) -> None:
        inner = parts(node)
        if inner and (node.type == "variable_pattern" or (binds and node.type == "constant_pattern")):
            self.declare(self.text(inner[-1]), self.type_in(node.children) or value)
        elif node.type == "constant_pattern":
            self.descend(node)
        else:
            value, label = self.type_in(node.children) or value, ""
            for position, each in enumerate(inner):
                if each.type == "identifier":
                    label = self.text(each)
                elif each.type.endswith("pattern"):
                    part = value
                    if node.type == "object_pattern":
                        part = member(value, label or self.text((parts(each) or [each])[-1]))
                    elif node.type in ("record_pattern", "list_pattern", "map_pattern"):
                        part = None if label else facts.index(value, position)
                    self._match(each, part, binds=binds)
                    label = ""

    def _guarded(self, nodes: list[Node], value: Expr) -> Expr:
        """Patterns, and the code that runs where they match."""
        for each in nodes:
            if each.type.endswith("pattern"):
                self._match(each, value)
        return self.visit_siblings([each for each in nodes if not each.type.endswith("pattern")])

    def on_switch_statement(self, node: Node) -> Expr:
        value, results = self.visit_field(node, "condition"), []
        for case in (
            parts(node)[1:] if node.type == "switch_expression" else parts(node.child_by_field_name("body"))
        ):
            outer = self.enter_block()
            results.append(self._guarded(parts(case), value))
            self.scope = outer
        return union(*results) if node.type == "switch_expression" else None

    on_switch_expression = on_switch_statement

    def _promote(self, test: Node, *, negated: bool) -> None:
        """Gives variables the types that they have where a test is true, or where it is false."""
        inner = parts(test)
        if test.type in (
            "parenthesized_expression",
            "logical_or_expression" if negated else "logical_and_expression",
        ):
            for each in inner:
                self._promote(each, negated=negated)
        elif test.type == "type_test_expression" and len(inner) == 2 and inner[0].type == "identifier":
            holds = ("!" in self.text(inner[1].child(0))) == negated
            if holds and (found := self.type_in(inner[1].children)):
                self.declare(self.text(inner[0]), found)

    def on_logical_and_expression(self, node: Node) -> None:
        outer, inner = self.enter_block(), parts(node)
        for each in inner:
            self._promote(each, negated=node.type == "logical_or_expression")
        self.sibling_values(inner)
        self.scope = outer

    on_logical_or_expression = on_logical_and_expression

    def on_if_statement(self, node: Node) -> Expr:
        children = node.children
        start = next((at for at in range(len(children)) if node.field_name_for_child(at) == "consequence"), 0)
        end = next((at for at, each in enumerate(children) if each.type in ("else", ":")), len(children))
        test = [each for each in children[:start] if each.is_named]
        case = next((at for at, each in enumerate(test) if each.type.endswith("pattern")), len(test))
        value, outer = self.visit_siblings(test[:case]), self.enter_block()
        self._guarded(test[case:], value)
        for each in test:
            self._promote(each, negated=False)
        taken, self.scope = self.visit_siblings(children[start:end]), outer
        if not self._leaves(children[start]):
            self.enter_block()
        for each in test:
            self._promote(each, negated=True)
        otherwise, self.scope = self.visit_siblings(children[end:]), outer
        return union(taken, otherwise)

    on_conditional_expression = on_if_element = on_if_statement

    def _leaves(self, statement: Node) -> bool:
        last = (parts(statement) or [statement])[-1] if statement.type == "block" else statement
        first = last.child(0) if last.type.endswith("statement") else None
        return first is not None and first.type.startswith(_EXITS)

    def on_for_loop_parts(self, node: Node) -> None:
        children = node.children
        at = next((at for at, each in enumerate(children) if each.type == "in"), 0)
        source = self.visit_siblings(children[at:])
        if at:
            item = self.type_in(children[:at]) or facts.item(source)
            if children[at - 1].type == "identifier":
                self.declare(self.text(children[at - 1]), item)
            else:
                self._match(children[at - 1], item, binds=True)

    def on_try_statement(self, node: Node) -> None:
        outer, caught = self.scope, None
        for each in parts(node):
            if each.type in _TYPES:
                caught = self.type_in([each])
            elif each.type == "catch_clause":
                self.enter_block()
                for position, name in enumerate(name for given in parts(each) for name in parts(given)):
                    self.declare(self.text(name), None if position else caught)
            else:
                self.visit(each)
                self.scope, caught = outer, None
        self.scope = outer

    on_block = on_for_statement = on_for_element = Reader.visit_in_block
