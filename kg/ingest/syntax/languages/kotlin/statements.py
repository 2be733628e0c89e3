"""Reads Kotlin's types and control flow, with the smart casts that it brings."""

from collections.abc import Iterable

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.base import RECEIVERS, JvmReader
from kg.ingest.syntax.languages.java.library import WRAPPERS
from kg.ingest.syntax.languages.kotlin.library import PRIMITIVES

TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
Casts = list[tuple[Node, Node]]  # what is tested, and the type that it has

# So common, and so seldom redefined, that they are not looked up.
_BUILT_IN = {
    **{name: box(kind) for name, kind in PRIMITIVES.items()},
    **{name + "Array": box(terms.ARRAY, box(kind)) for name, kind in PRIMITIVES.items()},
    "String": terms.STRING,
}
_NULLABLE = {box(kind): box(wrapper) for kind, wrapper in WRAPPERS.items()}
_JUMPS = ("return_expression", "throw_expression")
_MAX_CONDITION_DEPTH = 8


class KotlinStatements(JvmReader):
    has_cast_paths = False  # whether a scope may hold a name such as `a.b`

    def name(self, node: Node | None) -> str:
        return self.text(node).strip("`")

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind == "user_type":
            return self._user_type(node)
        if kind == "function_type":
            given = child_of(node, "function_type_parameters")
            parameters = [self.type_of(each) for each in parts(given)]
            last = [node, *parts(node)][-1]
            if child_of(node, "."):
                parameters.insert(0, box(terms.RECEIVER, self.type_in(node)))
            return (
                facts.LAMBDA,
                tuple(parameters),
                self.type_of(last) if last.type in TYPES and last != node else None,
            )
        inner = self.type_in(node)
        return _NULLABLE.get(inner, inner) if kind == "nullable_type" else inner

    def type_in(self, node: Node | None) -> Expr:
        return self.type_of(child_of(node, *TYPES))

    def _user_type(self, node: Node) -> Expr:
        name: Expr = None
        arguments: list[Expr] = []
        for part in node.named_children:
            if part.type == "type_arguments":
                arguments = self.type_arguments(part)
            elif part.type == "identifier":
                word = self.name(part)
                if word in _BUILT_IN and node.child_count == 1 and not self._is_redefined(word):
                    return _BUILT_IN[word]
                name = facts.hook(terms.NESTED_TYPE, name, word) if name else self.type_name(word)
        return self.refer_to_type(name, node, arguments)

    def _is_redefined(self, name: str) -> bool:
        return terms.import_key(name) in self.interface or self.local("<" + name) is not None

    def type_arguments(self, node: Node | None) -> list[Expr]:
        return [self.type_in(each) for each in parts(node)]

    on_user_type = on_function_type = type_of

    # Variables

    def bind(self, node: Node | None, value: Expr) -> None:
        """Declares a variable, or several that take a value apart."""
        if node is not None and node.type == "multi_variable_declaration":
            for position, each in enumerate(parts(node), 1):
                self.bind(each, self.result_of(value, f"component{position}"))
        elif node is not None:
            self.declare(self.name(child_of(node, "identifier")), self.type_in(node) or value)

    def variable(self, name: str) -> Expr:
        if scope := self.scope.holding(name):
            return scope.names[name]
        return self.store(facts.hook(terms.NAME, name, self.receivers()))

    def this(self) -> Expr:
        receivers = self.receivers()
        if receivers and receivers[0] and receivers[0][0] != facts.HOOK:
            return receivers[0]
        return self.store(facts.hook(terms.THIS, receivers))

    # Smart casts

    def casts(self, node: Node | None, truth: bool, depth: int = _MAX_CONDITION_DEPTH) -> Casts:
        """What is known where a condition has turned out so."""
        if node is None or not depth or not (inner := parts(node)):
            return []
        kind = node.type
        if kind == "is_expression":
            return [(inner[0], inner[-1])] if (child_of(node, "is") is not None) == truth else []
        operator = self.field_text(node, "operator")
        if kind == "parenthesized_expression" or (kind == "unary_expression" and operator == "!"):
            return self.casts(inner[0], truth != (operator == "!"), depth - 1)
        if kind == "binary_expression" and operator == ("&&" if truth else "||"):
            return [cast for side in inner for cast in self.casts(side, truth, depth - 1)]
        return []

    def apply_casts(self, casts: Iterable[tuple[Node, Node]]) -> None:
        """For the rest of the present scope. The value keeps the type that it had as well."""
        for subject, tested in casts if self.scope is not self.top else ():
            if subject.type == "this_expression" and subject.child_count == 1:
                both = facts.variable("", facts.union(self.type_of(tested), self.this()))
                self.scope.names[RECEIVERS] = (self.store(both), *self.receivers())
            elif subject.type in ("identifier", "navigation_expression"):
                name = self.name(subject)
                held = self.variable(name) if subject.type == "identifier" else self.local(name)
                both = facts.variable("", facts.union(self.type_of(tested), held))
                self.scope.names[name] = self.store(both)
                if subject.type != "identifier":
                    self.has_cast_paths = True

    def visit_knowing(self, casts: Casts, node: Node | None) -> Expr:
        outer = self.enter_block()
        self.apply_casts(casts)
        value = self.visit(node)
        self.scope = outer
        return value

    # Control flow

    on_block = Reader.visit_last_in_block

    def on_if_expression(self, node: Node) -> Expr:
        condition = node.child_by_field_name("condition")
        self.visit(condition)
        values, truth = [], True
        leaves = []
        for part in node.children:
            if part.type == "else":
                truth = False
            elif part.is_named and not part.is_extra and part != condition:
                values.append(self.visit_knowing(self.casts(condition, truth), part))
                if self._jumps(part):
                    leaves.append(truth)
        if len(leaves) == 1:
            self.apply_casts(self.casts(condition, not leaves[0]))
        return None if truth else self.common(values)

    def _jumps(self, node: Node) -> bool:
        last = (node, *parts(node))[-1] if node.type == "block" else node
        if last.type == "call_expression":
            return self.text(child_of(last, "identifier")) in ("error", "fail")
        return last.type in _JUMPS or (last.type == "identifier" and self.text(last) in ("continue", "break"))

    def on_when_expression(self, node: Node) -> Expr:
        outer = self.enter_block()
        subject, values = None, []
        if given := parts(child_of(node, "when_subject")):
            subject, value = given[-1], self.visit(given[-1])
            if declared := next((each for each in given if each.type == "variable_declaration"), None):
                self.bind(declared, value)
                subject = child_of(declared, "identifier")
        for entry in node.named_children:
            if entry.type == "when_entry" and (inner := parts(entry)):
                conditions = [each for each in entry.children_by_field_name("condition") if each.is_named]
                for condition in conditions:
                    self.visit(condition)
                casts = self._entry_casts(subject, conditions[0]) if len(conditions) == 1 else []
                values.append(self.visit_knowing(casts, inner[-1]))
        self.scope = outer
        return self.common(values)

    def _entry_casts(self, subject: Node | None, condition: Node) -> Casts:
        if subject is None:
            return self.casts(condition, True)
        tested = (
            child_of(condition, *TYPES)
            if condition.type == "type_test" and child_of(condition, "is")
            else None
        )
        return [(subject, tested)] if tested else []

    def on_for_statement(self, node: Node) -> None:
        declared = child_of(node, "variable_declaration", "multi_variable_declaration")
        rest = [each for each in parts(node) if each != declared and each.type != "label"]
        element = self.element_of(self.visit(rest[0])) if rest else None
        outer = self.enter_block()
        self.bind(declared, element)
        for each in rest[1:]:
            self.visit(each)
        self.scope = outer

    def on_while_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        for part in parts(node):
            self.visit_knowing([] if part == condition else self.casts(condition, True), part)

    def on_try_expression(self, node: Node) -> Expr:
        values = [(part.type, self.visit(part)) for part in parts(node)]
        return self.common([value for kind, value in values if kind != "finally_block"])

    def on_catch_block(self, node: Node) -> Expr:
        outer = self.enter_block()
        self.bind(node, None)
        value = self.visit(child_of(node, "block"))
        self.scope = outer
        return value

    def on_return_expression(self, node: Node) -> None:
        label = node.child_by_field_name("label")
        for value in parts(node):
            if value != label:
                self.visit_expecting(value, None if label else self.scope.frame.expected)
