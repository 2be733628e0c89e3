"""Reads JavaScript's blocks, loops and branches."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.languages.javascript.expressions import ExpressionReader

_LEAVING = ("return_statement", "throw_statement", "continue_statement", "break_statement")


class StatementReader(ExpressionReader):
    def on_statement_block(self, node: Node) -> None:
        outer = self.enter_block()
        self.read_statements(node)
        self.scope = outer

    on_for_statement = on_switch_body = Reader.visit_in_block

    def on_for_in_statement(self, node: Node) -> None:
        source, outer = self.visit_field(node, "right"), self.enter_block()
        item = facts.item(source) if self.field_text(node, "operator") == "of" else None
        self.bind(node.child_by_field_name("left"), item)
        self.visit_field(node, "body")
        self.scope = outer

    def on_catch_clause(self, node: Node) -> None:
        outer = self.enter_block()
        self.bind(node.child_by_field_name("parameter"), None)
        self.visit_field(node, "body")
        self.scope = outer

    def on_if_statement(self, node: Node) -> None:
        fork, clause = self.start_fork(), node
        while True:
            condition = clause.child_by_field_name("condition")
            self.visit(condition)
            self._assume(condition, holds=True)
            self._arm(clause.child_by_field_name("consequence"))
            self._assume(condition, holds=False)
            otherwise = first_part(clause.child_by_field_name("alternative"))
            if otherwise is None or otherwise.type != "if_statement":
                break
            clause = otherwise
        self._arm(otherwise)
        self.end_fork(fork)

    def _arm(self, statement: Node | None) -> None:
        self.visit(statement)
        last = (
            (parts(statement) or [statement])[-1]
            if statement and statement.type == "statement_block"
            else statement
        )
        assert self.fork
        self.fork.end_arm(goes_on=last is None or last.type not in _LEAVING)

    def _assume(self, condition: Node | None, *, holds: bool) -> None:
        if condition is None or b"instanceof" not in (condition.text or b""):
            return
        operator, sides = self.field_text(condition, "operator"), parts(condition)
        if condition.type == "parenthesized_expression" or operator == "!":
            self._assume(sides[-1], holds=holds != (operator == "!"))
        elif operator == ("&&" if holds else "||"):
            for side in sides:
                self._assume(side, holds=holds)
        elif operator == "instanceof" and holds and sides[0].type == "identifier":
            self.narrow(self.text(sides[0]), facts.instance(self.dotted(sides[1])))
