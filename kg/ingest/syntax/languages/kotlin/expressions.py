"""Reads Kotlin's expressions."""

import re

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Handler, Reader, always
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.base import ClassScope
from kg.ingest.syntax.languages.java.terms import BOOLEAN, INT, STRING, Invocation
from kg.ingest.syntax.languages.kotlin.repairs import RESPELLED
from kg.ingest.syntax.languages.kotlin.statements import KotlinStatements
from kg.ingest.syntax.resolve.overloads import TRAILING

_WORDS: dict[str, Expr] = {
    "true": BOOLEAN,
    "false": BOOLEAN,
    "null": terms.NULL,
    "break": None,
    "continue": None,
}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "div", "%": "rem"}
_ASSERTIONS = ("require", "check", "assertTrue")
_WORD = re.compile(r"[A-Za-z_]\w*")


class KotlinExpressions(KotlinStatements):
    FUNCTION_LITERALS = ("lambda_literal", "callable_reference", "navigation_expression")
    HAS_TEMPLATES = True

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.texts.update(RESPELLED.items())
        # Calls with type arguments that were parsed as comparisons, by the id of their argument's node.
        self._misread: dict[int, tuple[Node, Expr]] = {}

    # Names

    def on_identifier(self, node: Node) -> Expr:
        name = self.name(node)
        return _WORDS[name] if name in _WORDS else self._use(name, node)

    def _use(self, name: str, node: Node) -> Expr:
        if scope := self.scope.holding(name):
            return scope.names[name]
        return self._local_class(name) or self.refer(self.variable(name), node)

    def _local_class(self, name: str) -> Expr:
        scope = self.scope.holding("<" + name)
        if scope is None or scope is self.top or isinstance(scope, ClassScope):
            return None
        found = scope.names["<" + name]
        return found if found and found[0] == facts.CLASS else None

    def on_this_expression(self, node: Node) -> Expr:
        label = child_of(node, "identifier")
        return self.local("this@" + self.name(label)) if label else self.this()

    def on_super_expression(self, node: Node) -> Expr:
        label, around = child_of(node, "identifier"), self.enclosing_class()
        outer = (
            self.local("this@" + self.name(label)) if label else around and terms.this_of(around.symbol.key)
        )
        is_class = outer and outer[0] == facts.INSTANCE and outer[1][0] == facts.CLASS
        return self.type_in(node) or ((facts.SUPER, outer[1][1]) if outer and is_class else None)

    def on_navigation_expression(self, node: Node) -> Expr:
        if self.literal_shape(node):
            return self.visit_expecting(node, None)
        last = node.children[-1]
        owner, name = self.visit(node.child(0)), self.name(last)
        if name == "class":
            return box("KClass", facts.instance(owner))
        value = self.refer(self.store(facts.hook(terms.FIELD, owner, name, self.receivers())), last)
        return (self.has_cast_paths and self.local(self.text(node))) or value

    # Calls

    def on_call_expression(self, node: Node) -> Expr:
        callee, *rest = parts(node)
        only_lambda = len(rest) == 1 and rest[0].type == "annotated_lambda"
        if only_lambda and callee.type == "call_expression" and not child_of(callee, "annotated_lambda"):
            callee, *rest = *parts(callee), rest[0]  # `f(x) { }` is parsed as two calls
        given: list[Node] = []
        labels: list[str] = []
        types = []
        for part in rest:
            if part.type == "type_arguments":
                types = self.type_arguments(part)
            elif part.type == "value_arguments":
                given, labels = self.arguments(part)
            elif literal := child_of(part, "lambda_literal"):
                given.append(literal)
                labels.append(TRAILING)
        return self._call(callee, given, labels, types)

    def arguments(self, node: Node | None) -> tuple[list[Node], list[str]]:
        given, labels = [], []
        for argument in parts(node):
            if inner := parts(argument):
                given.append(inner[-1])
                spread = terms.SPREAD if inner[-1].type == "spread_expression" else ""
                labels.append(self.name(inner[-2]) if len(inner) > 1 and child_of(argument, "=") else spread)
        return given, labels

    def _call(self, callee: Node, given: list[Node], labels: list[str], types: list[Expr]) -> Expr:
        # `!f(x)` is parsed as `(!f)(x)`.
        while callee.type in ("unary_expression", "annotated_expression") and (inner := parts(callee)):
            callee = inner[-1]
        form, target, name = terms.BARE, None, self.name(callee) if callee.type == "identifier" else "invoke"
        if callee.type == "navigation_expression":
            form, target = terms.ON_OBJECT, self.visit(callee.child(0))
            name = self.name(callee := callee.children[-1])
        elif callee.type != "identifier":
            form, target = terms.ON_OBJECT, self.visit(callee)
        call = self._invocation(form, target, name)
        result = self.invoke(
            call._replace(labels=tuple(labels) * any(labels), types=tuple(types)), callee, given
        )
        if name in _ASSERTIONS and given and form == terms.BARE:
            self.apply_casts(self.casts(given[0], True))
        return result

    def _invocation(self, form: int, target: Expr, name: str) -> Invocation:
        local = self.local(terms.method_name(name))
        if form == terms.BARE:
            local = local or self._local_class(name) or self.local(name)
        return Invocation(form, target, name, receivers=self.receivers(), local=local)

    def on_infix_expression(self, node: Node) -> Expr:
        inner = parts(node)
        if len(inner) != 3:
            return self.descend(node)
        call = self._invocation(terms.ON_OBJECT, self.visit(inner[0]), self.name(inner[1]))
        return self.invoke(call, inner[1], inner[2:])

    def operate(self, target: Expr, name: str, node: Node, *arguments: Expr) -> Expr:
        """An operator refers to its function, as a property does, and is not counted as a call."""
        if target is None:
            return None
        call = tuple(self._invocation(terms.ON_OBJECT, target, name)._replace(arguments=arguments))
        if target[0] != facts.BOX:
            self.add_reference(self.store(facts.hook(terms.OPERATOR, call)), node)
        return self.store(facts.hook(terms.RESULT, call))

    # Lambdas

    def literal_shape(self, node: Node) -> str | None:
        if node.type == "lambda_literal":
            given = child_of(node, "lambda_parameters")
            return terms.FUNCTION_LITERAL + (str(len(parts(given))) if given else "0 1")
        is_reference = child_of(node, "::") and self.text(node.children[-1]) != "class"
        return terms.FUNCTION_LITERAL if is_reference else None

    def read_literal(self, node: Node, expected: Expr) -> Expr:
        if node.type != "lambda_literal":
            return self._callable_reference(node, expected)
        outer, given = self.enter_block(), child_of(node, "lambda_parameters")
        if expected:
            self.add_receiver(
                self.store(facts.hook(terms.LAMBDA_RECEIVER, expected), always=True), self.label
            )
        for position, each in enumerate(parts(given)):
            self.bind(each, self.lambda_parameter(expected, position))
        if given is None:
            self.declare("it", self.lambda_parameter(expected, 0, self.local("it")))
        value = None
        for statement in parts(node)[given is not None :]:
            value = self.visit(statement)
        self.scope = outer
        return value

    def _callable_reference(self, node: Node, expected: Expr) -> Expr:
        first, last = node.children[0], node.children[-1]
        target = self.visit(first) if first.is_named else None
        if first.type == "user_type":
            target = (facts.META, target)
        name = self.name(last)
        call = self._invocation(terms.ON_OBJECT if first.is_named else terms.BARE, target, name)
        held = (
            facts.hook(terms.FIELD, target, name, call.receivers) if first.is_named else self.variable(name)
        )
        return self.store((facts.FIRST, self.read_reference(call, last, expected), self.refer(held, last)))

    def on_lambda_literal(self, node: Node) -> Expr:
        if node.id in self._misread:
            return self._recovered(node, [node], [TRAILING])
        return self.visit_expecting(node, None)

    def on_callable_reference(self, node: Node) -> Expr:
        return (
            self.visit_expecting(node, None)
            if self.literal_shape(node)
            else box("KClass", self.type_in(node))
        )

    # Operators

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = self.field_text(node, "operator")
        if operator == ">" and left and right and self._is_generic_call(left, right):
            return self.visit(right)
        first = self.visit(left)
        if operator in ("&&", "||"):
            self.visit_knowing(self.casts(left, operator == "&&"), right)
            return BOOLEAN
        second = self.visit(right)
        if operator == "?:":
            return self.common((first, second))
        if operator not in _OPERATORS:
            return BOOLEAN
        if first == STRING or first == second == INT:
            return first
        result = self.operate(first, _OPERATORS[operator], node, second)
        return first and self.store((facts.FIRST, facts.hook(terms.ARITHMETIC, first, second), result))

    def _is_generic_call(self, left: Node, right: Node) -> bool:
        """`f<T>(x)` and `f<T> { }` may be parsed as two comparisons, which Kotlin would not allow."""
        if left.type != "binary_expression" or self.field_text(left, "operator") != "<":
            return False
        callee, named = left.child_by_field_name("left"), left.child_by_field_name("right")
        while right.type not in ("parenthesized_expression", "lambda_literal") and right.child_count:
            right = right.children[0]
        if callee is None or named is None or not right.child_count:
            return False
        while callee.type in ("binary_expression", "infix_expression"):
            *before, callee = parts(callee)
            self.visit(before[0])
        name = self.type_name(self.name(named)) if named.type == "identifier" else self.visit(named)
        self._misread[right.id] = callee, self.refer_to_type(name, named)
        return True

    def _recovered(self, node: Node, given: list[Node], labels: list[str]) -> Expr:
        callee, argument = self._misread.pop(node.id)
        return self._call(callee, given, labels, [argument])

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self._recovered(node, parts(node), []) if node.id in self._misread else self.visit_last(node)

    # A prefix operator is parsed as if it bound tighter than a dot, so it must pass its operand on.
    on_unary_expression = on_spread_expression = Reader.visit_last
    on_annotated_expression = on_labeled_expression = Reader.visit_last

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = _OPERATORS.get(self.field_text(node, "operator")[:1])
        if left and left.type == "index_expression" and not operator:
            target, *indexes = [self.visit(each) for each in parts(left)]
            self.operate(target, "set", node, *indexes, self.visit(right))
            return
        target = self.visit(left)
        value = self.visit_expecting(right, target)
        for name in (operator + "Assign", operator) if operator else ():
            self.operate(target, name, node, value)

    def on_index_expression(self, node: Node) -> Expr:
        target, *indexes = [self.visit(each) for each in parts(node)]
        return self.operate(target, "get", node, *indexes)

    def on_in_expression(self, node: Node) -> Expr:
        *given, container = [self.visit(each) for each in parts(node)]
        self.operate(container, "contains", node, *given)
        return BOOLEAN

    def on_range_expression(self, node: Node) -> Expr:
        start, *end = [self.visit(each) for each in parts(node)]
        return self.operate(start, "rangeTo", node, *end)

    def on_is_expression(self, node: Node) -> Expr:
        self.descend(node)
        return BOOLEAN

    def on_as_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        self.visit(left)
        if left and right and child_of(node, "as"):
            self.apply_casts([(left, right)])
        return self.type_of(right)

    def on_value_argument(self, node: Node) -> Expr:
        """Of an annotation."""
        return self.visit((None, *parts(node))[-1])

    # Literals

    def on_string_literal(self, node: Node) -> Expr:
        after_dollar = False
        for part in node.named_children if node.child_count > 3 else ():
            if part.type != "string_content":
                self.descend(part)
            elif after_dollar and (
                word := _WORD.match(self.text(part))
            ):  # the grammar leaves `$name` as text
                self._use(word[0], part)
            after_dollar = part.end_byte - part.start_byte == 1 and part.text == b"$"
        return STRING

    on_multiline_string_literal = on_string_literal

    def on_number_literal(self, node: Node) -> Expr:
        return box("long") if self.text(node).endswith("L") else INT

    on_float_literal = KotlinStatements.visit_float
    on_character_literal = always(box("char"))
