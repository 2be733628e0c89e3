"""Reads Python's control flow and patterns."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.facts import CALL, Expr, member, union
from kg.ingest.syntax.languages.python.expressions import ExpressionReader

_LEAVING = ("return_statement", "raise_statement", "continue_statement", "break_statement")
_TYPE_CHECKING = re.compile(rb"(\w+\.)?TYPE_CHECKING")


class StatementReader(ExpressionReader):
    def on_return_statement(self, node: Node) -> None:
        self.add_return(self.visit_last(node))

    def on_assert_statement(self, node: Node) -> None:
        self.descend(node)
        self.assume(first_part(node), holds=True)

    def _arm(self, block: Node | None) -> None:
        assert self.fork
        statements = parts(block)
        for statement in statements:
            self.visit(statement)
        self.fork.end_arm(goes_on=not statements or statements[-1].type not in _LEAVING)

    def on_if_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        self.visit(condition)
        fork = self.start_fork()
        failed: list[Node] = []
        for clause in (node, *node.children_by_field_name("alternative")):
            for earlier in failed[-3:]:
                self.assume(earlier, holds=False)
            if clause is not node:
                self.visit(condition := clause.child_by_field_name("condition"))
            if condition and b"isinstance" in (condition.text or b""):
                self.assume(condition, holds=True)
                failed.append(condition)
            outer = self.for_types_only
            self.for_types_only |= (
                condition is not None and _TYPE_CHECKING.fullmatch(condition.text or b"") is not None
            )
            self._arm(clause.child_by_field_name("consequence" if condition else "body"))
            self.for_types_only = outer
        if condition:  # no `else`
            for earlier in failed[-3:]:
                self.assume(earlier, holds=False)
            fork.end_arm()
        self.end_fork(fork)

    def on_for_statement(self, node: Node) -> None:
        source = self.visit_field(node, "right")
        self.visit(condition := node.child_by_field_name("condition"))
        fork = self.start_fork()
        self.assume(condition, holds=True)
        self.bind(node.child_by_field_name("left"), facts.item(source))
        self.visit_field(node, "body")
        fork.end_arm()
        fork.end_arm()
        self.end_fork(fork)
        self.visit_field(node, "alternative")

    on_while_statement = on_for_statement

    def on_try_statement(self, node: Node) -> None:
        body, *clauses = parts(node)
        self.visit(body)  # a handler may run after any part of it
        fork = self.start_fork()
        for clause in clauses:
            if clause.type in ("except_clause", "except_group_clause"):
                for piece in parts(clause)[:-1]:
                    if piece.type == "as_pattern":
                        caught = parts(piece)[0]
                        classes = parts(caught) if caught.type == "tuple" else [caught]
                        self.bind(piece.child_by_field_name("alias"), union(*map(self.type_of, classes)))
                    else:
                        self.visit(piece)
                self._arm(parts(clause)[-1])
        self._arm(
            next(
                (clause.child_by_field_name("body") for clause in clauses if clause.type == "else_clause"),
                None,
            )
        )
        self.end_fork(fork)
        for clause in clauses:
            if clause.type not in ("except_clause", "except_group_clause", "else_clause"):
                self.descend(clause)

    def on_as_pattern(self, node: Node) -> None:
        manager = self.visit(parts(node)[0])
        enter = union(member(manager, "__enter__"), member(manager, "__aenter__"))
        self.bind(node.child_by_field_name("alias"), enter and (CALL, enter, ()))

    def on_match_statement(self, node: Node) -> None:
        subject = node.child_by_field_name("subject")
        self.visit(subject)
        fork = self.start_fork()
        for case in parts(node.child_by_field_name("body")):
            for piece in parts(case)[:-1]:
                if piece.type != "case_pattern":
                    self.visit(piece)
                elif matched := self._pattern(piece):
                    self.narrow(self.text(subject), matched)
            self._arm(case.child_by_field_name("consequence"))
        fork.end_arm()
        self.end_fork(fork)

    def _pattern(self, node: Node) -> Expr:
        """Binds a pattern's names, and returns the type that it matches."""
        kind, pieces = node.type, parts(node)
        if kind == "identifier" or (kind == "dotted_name" and len(pieces) == 1):
            self.assign(self.scope, self.text(node), None)
            return None
        if kind in ("dotted_name", "class_pattern") and pieces:
            first, *rest = pieces if kind == "dotted_name" else parts(pieces[0])
            value = self.refer(self.lookup(self.text(first)), node)
            for name in rest:
                value = self.refer(member(value, self.text(name)), node)
            for inner in pieces[1:] if kind == "class_pattern" else ():
                self._pattern(inner)
            return facts.instance(value) if kind == "class_pattern" else None
        matched = [self._pattern(piece) for piece in pieces[kind == "keyword_pattern" :]]
        if kind == "as_pattern" and matched:
            self.assign(self.scope, self.text(pieces[-1]), matched[0])
        return union(*matched) if kind in ("case_pattern", "union_pattern", "as_pattern") else None
