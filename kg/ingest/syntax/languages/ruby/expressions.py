"""Reads Ruby's expressions and control flow."""

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import operator_chain, parts
from kg.ingest.syntax.extract.reader import Handler, Reader
from kg.ingest.syntax.facts import GLOBAL, MEMBER, Expr, instance, member, union
from kg.ingest.syntax.languages.ruby.rules import INHERITED, OBJECT, method_key

_LEAVING = ("return", "next", "break")
# These run their block with another `self`.
_REBINDING = frozenset("instance_eval instance_exec class_eval class_exec module_eval module_exec".split())
_SENDING = ("send", "__send__", "public_send")


class Context(NamedTuple):
    """What `self` is, and where `def` puts a method."""

    receiver: Expr = None
    full_name: str = OBJECT  # "" if it is not known
    singleton: bool = False  # whether `def` makes a singleton method
    nesting: tuple[str, ...] = ()
    method: str = ""
    key: str = ""  # of the class's symbol
    private: bool = False  # whether what `def` makes here is

    @property
    def on_class(self) -> bool:
        return self.receiver is not None and self.receiver[0] == facts.META


class ExpressionReader(Reader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.context = Context()

    def literal(self, node: Node | None) -> str:
        """The text of a symbol, or of a string without interpolation."""
        if node is None:
            return ""
        if node.type == "simple_symbol":
            return self.text(node)[1:]
        pieces = node.named_children if node.type in ("string", "delimited_symbol") else ()
        return self.text(pieces[0]) if len(pieces) == 1 and pieces[0].type == "string_content" else ""

    # Names

    def on_self(self, node: Node) -> Expr:
        return self.context.receiver

    def on_identifier(self, node: Node) -> Expr:
        name = self.texts[node.text]
        if scope := self.scope.holding(name):
            return scope.names[name]
        return self.call(self.bare_callee(name), name, node)

    def bare_callee(self, name: str) -> Expr:
        """What a call without a receiver runs."""
        receiver, outside = self.context.receiver, (GLOBAL, name + "()")
        return (facts.FIRST, (MEMBER, receiver, name), outside) if receiver else outside

    def constant_path(self, node: Node | None) -> str:
        """`A::B` or `::A`; "" for anything else."""
        names = []
        while node and node.type == "scope_resolution":
            names.append(self.field_text(node, "name"))
            node = node.child_by_field_name("scope")
        if node and node.type != "constant":
            return ""
        return "::".join([self.text(node), *reversed(names)])

    def constant(self, written: str) -> Expr:
        if written.startswith("::"):
            return (GLOBAL, "|" + written[2:])
        return (GLOBAL, f"{' '.join(self.context.nesting)}|{written}")

    def on_constant(self, node: Node) -> Expr:
        if written := self.constant_path(node):
            return self.refer(self.constant(written), node)
        self.visit_field(node, "scope")
        return None

    on_scope_resolution = on_constant

    def on_instance_variable(self, node: Node) -> Expr:
        return member(self.context.receiver, self.text(node))

    def on_pair(self, node: Node) -> None:
        key, value = node.child(0), node.child_by_field_name("value")
        if value is None and key.type == "hash_key_symbol":  # `f(name:)`
            self.on_identifier(key)
        else:
            self.descend(node)

    # Assignments

    def on_assignment(self, node: Node) -> Expr:
        value = self.visit_field(node, "right")
        self.bind(node.child(0), value)
        return value

    def on_operator_assignment(self, node: Node) -> Expr:
        target, value = node.child(0), self.visit_field(node, "right")
        held = (
            self.visit(target)
            if target.type != "identifier" or self.scope.holding(self.text(target))
            else None
        )
        if self.field_text(node, "operator") not in ("||=", "&&="):
            value = None
        if target.type == "identifier":
            self.bind(target, union(held, value))
        elif target.type == "instance_variable":
            self.bind(target, value)
        return union(held, value)

    def bind(self, target: Node, value: Expr) -> None:
        kind, context = target.type, self.context
        if kind == "identifier":
            scope = self.scope.holding(name := self.text(target))
            if scope is None or scope is self.scope:
                self.assign(self.scope, name, value)
            else:  # a block may not run
                self.assign(scope, name, union(scope.names[name], value))
        elif kind == "instance_variable":
            if value and context.receiver and context.full_name:
                self.add_value(method_key(context.full_name, context.on_class, self.text(target)), value)
        elif kind == "call":
            method = target.child_by_field_name("method") or target
            name = self.text(method) + "="
            self.call((MEMBER, self.visit_field(target, "receiver"), name), name, method)
        elif kind in ("left_assignment_list", "destructured_left_assignment", "rest_assignment"):
            for inner in parts(target):
                self.bind(inner, None)
        else:
            self.descend(target)

    def declare_parameters(self, node: Node | None) -> None:
        for parameter in parts(node):
            if parameter.type == "destructured_parameter":
                self.declare_parameters(parameter)
            else:
                default = self.visit_field(parameter, "value")
                name = (
                    self.text(parameter)
                    if parameter.type == "identifier"
                    else self.field_text(parameter, "name")
                )
                # A default says little about the callers' values, unless it is a constant or a new object.
                self.declare(name, default if default and default[0] in (GLOBAL, facts.CALL) else None)

    # Calls

    def on_call(self, node: Node) -> Expr:
        target, method = node.child_by_field_name("receiver"), node.child_by_field_name("method")
        name = self.text(method) or "call"
        arguments = node.child_by_field_name("arguments")
        receiver = self.visit(target) if target else self.context.receiver
        if target:
            callee: Expr = (MEMBER, receiver, name)
        else:
            callee = self._inherited() if name == "super" else self.bare_callee(name)
        if arguments:
            self.descend(arguments)
            if (name in _SENDING or name == "method") and (
                sent := self.literal(arguments.named_child(0) if arguments.named_child_count else None)
            ):
                if name == "method":
                    self.refer(member(receiver, sent), arguments)
                else:
                    callee, name = (MEMBER, receiver, sent), sent
        if block := node.child_by_field_name("block"):
            context = self.context
            if name in _REBINDING or (
                name == "new" and self.constant_path(target) in ("Class", "Module", "Struct")
            ):
                self.context = Context(None, "", False, context.nesting)
            self.read_block(block, receiver if name in ("tap", "then") else None)
            self.context = context
        return self.call(callee, name, method or node)

    def _inherited(self) -> Expr:
        context = self.context
        return (
            facts.hook(INHERITED, context.receiver, context.method)
            if context.receiver and context.method
            else None
        )

    def on_super(self, node: Node) -> Expr:
        return self.call(self._inherited(), "super", node)

    def on_element_reference(self, node: Node) -> Expr:
        owner, *_ = [self.visit(part) for part in parts(node)]
        callee = self.refer(member(owner, "[]"), node)
        return callee and (facts.CALL, callee, ())

    def read_block(self, node: Node, first: Expr = None) -> Expr:
        outer = self.enter_block()
        self.declare_parameters(parameters := node.child_by_field_name("parameters"))
        if first and parameters and parameters.named_child_count == 1:
            self.declare(self.text(parameters.named_child(0)), first)
        value = self.visit_field(node, "body")
        self.scope = outer
        return value

    on_block = on_do_block = read_block

    def on_lambda(self, node: Node) -> None:
        frame = self.scope.frame
        returns = frame.returns  # `return` leaves only the lambda
        self.read_block(node)
        frame.returns = returns

    def on_string(self, node: Node) -> Expr:
        self.descend(node)
        return facts.PLAIN

    on_array = on_hash = on_regex = on_range = on_string

    # Control flow

    def on_body_statement(self, node: Node) -> Expr:
        value = None
        for statement in node.named_children:
            kind = statement.type
            if kind == "rescue":
                value = union(value, self._either((statement, None)))
            elif kind in ("ensure", "comment", "heredoc_body"):
                self.descend(statement)
            else:
                value = self.visit(statement)
        return value

    on_begin = on_then = on_else = on_block_body = on_parenthesized_statements = on_body_statement

    def _either(self, arms: Iterable[Node | None]) -> Expr:
        """Reads alternatives, of which None does nothing."""
        fork, values = self.start_fork(), []
        for arm in arms:
            values.append(self.visit(arm))
            last = (
                arm.named_children[-1]
                if arm and arm.type in ("then", "else") and arm.named_child_count
                else arm
            )
            fork.end_arm(goes_on=last is None or last.type not in _LEAVING)
        self.end_fork(fork)
        return union(*values)

    def on_if(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        return self._either(
            (node.child_by_field_name("consequence"), node.child_by_field_name("alternative"))
        )

    on_unless = on_elsif = on_conditional = on_if

    def on_if_modifier(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        return self._either((node.child(0), None))

    on_unless_modifier = on_if_modifier

    def on_case(self, node: Node) -> Expr:
        self.visit(subject := node.child_by_field_name("value"))
        return self._either([*parts(node)[subject is not None :], None])

    on_case_match = on_case
    on_when = Reader.visit_last

    def on_in_clause(self, node: Node) -> Expr:
        self.visit_field(node, "value")
        pending = node.children_by_field_name("pattern")
        while pending:
            pattern = pending.pop()
            if pattern.type == "identifier" or (
                pattern.type == "keyword_pattern" and pattern.named_child_count == 1
            ):
                self.assign(self.scope, self.text(pattern).rstrip(":"), None)
            elif pattern.type in ("constant", "scope_resolution", "expression_reference_pattern"):
                self.visit(pattern)
            elif pattern.type != "variable_reference_pattern":
                pending += pattern.named_children
        self.visit_field(node, "guard")
        return self.visit_field(node, "body")

    on_match_pattern = on_test_pattern = on_in_clause

    def on_rescue(self, node: Node) -> Expr:
        caught = union(
            *[instance(self.visit(each)) for each in parts(node.child_by_field_name("exceptions"))]
        )
        for target in parts(node.child_by_field_name("variable")):
            self.bind(target, caught)
        return self.visit_field(node, "body")

    def on_for(self, node: Node) -> None:
        for target in node.children_by_field_name("pattern"):
            self.bind(target, None)
        self.descend(node)

    def on_binary(self, node: Node) -> Expr:
        first, operations = operator_chain(node)
        value = self.visit(first)
        for link in operations:
            operator, right = self.field_text(link, "operator"), self.visit_field(link, "right")
            if operator in ("||", "or"):
                value = union(value, right)
            elif operator in ("&&", "and"):
                value = right
            else:  # an operator is a method, but too seldom one of ours to count as a call
                value = self.refer(member(value, operator), link) and None
        return value

    def on_return(self, node: Node) -> None:
        values = [self.visit(each) for arguments in parts(node) for each in parts(arguments)]
        if len(values) == 1:
            self.add_return(values[0])
