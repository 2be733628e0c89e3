"""Reads C#'s expressions."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, operator_chain, parts
from kg.ingest.syntax.extract.reader import Parameter, always
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, bounded, box, member
from kg.ingest.syntax.languages.csharp import terms
from kg.ingest.syntax.languages.csharp.library import BOOL, INT, NULL, STRING
from kg.ingest.syntax.languages.csharp.terms import BY_REFERENCE, INVOKE, Call
from kg.ingest.syntax.languages.csharp.types import NAMES, TypeReader, with_arity

_FUNCTIONS = ("lambda_expression", "anonymous_method_expression")
_TESTS = frozenset(("==", "!=", "<", ">", "<=", ">=", "&&", "||"))
_SUFFIXES = {"u": "uint", "l": "long", "ul": "ulong", "lu": "ulong", "f": "float", "m": "decimal"}
_ROUTER = re.compile(r"Map(Get|Post|Put|Patch|Delete)")


class ExpressionReader(TypeReader):
    _accessed: Expr = None  # what stands before the nearest `?.`

    # Names

    def on_identifier(self, node: Node) -> Expr:
        name, arguments = self.simple_name(node)
        if scope := self.scope.holding(name):
            value = scope.names[name]
            return self.refer(value, node) if value and value[0] == facts.FUNCTION else value
        self.note_name(name := with_arity(name, arguments), node)
        return self._applied(self.refer(facts.hook(terms.NAME, self.context, name), node), arguments)

    on_generic_name = on_identifier

    def _applied(self, named: Expr, arguments: tuple[Expr, ...]) -> Expr:
        return (facts.META, facts.instance(named, arguments)) if arguments else named

    def on_alias_qualified_name(self, node: Node) -> Expr:
        return self.refer(self.type_name(node)[0], node)

    def _receiver(self, node: Node) -> Expr:
        """What stands before the dot."""
        if node.type == "member_binding_expression":
            return self._accessed
        return self._operand(node.child_by_field_name("expression"))

    def _operand(self, node: Node | None) -> Expr:
        if node and node.type == "base":
            return (facts.SUPER, self.context) if self.this else None
        return self.visit(node)

    def visit(self, node: Node | None) -> Expr:
        return self.this if node and node.type == "this" else super().visit(node)

    def on_member_access_expression(self, node: Node) -> Expr:
        owner, last = self._receiver(node), node.child_by_field_name("name") or node
        name, arguments = self.simple_name(last)
        return self._applied(self.refer(member(owner, with_arity(name, arguments)), last), arguments)

    on_member_binding_expression = on_member_access_expression

    def on_conditional_access_expression(self, node: Node) -> Expr:
        self._accessed = facts.unwrap(self.visit_field(node, "condition"), "nullable")
        return self.visit(parts(node)[-1])

    # Calls

    def on_invocation_expression(self, node: Node) -> Expr:
        function, given = node.child_by_field_name("function") or node, node.child_by_field_name("arguments")
        if function.type in ("member_access_expression", "member_binding_expression"):
            receiver, function = self._receiver(function), function.child_by_field_name("name") or function
            call = Call("member", receiver, self.context, *self.simple_name(function))
            self.note_name("." + call.name, function)
        elif function.type in NAMES:
            call = Call("name", None, self.context, *self.simple_name(function))
            if scope := self.scope.holding(call.name):
                call = call._replace(form="value", subject=scope.names[call.name])
            elif call.name == "nameof":
                self.visit(given)
                return STRING
        else:
            call = Call("value", self.visit(function) if function != node else None, self.context, "")
        call = self.invoke(call, function, given)
        if (verb := _ROUTER.fullmatch(call.name)) and len(call.arguments) == 2:
            self._route(verb[1].upper(), parts(given)[0], call.arguments[1])
        return facts.hook(terms.RESULT, tuple(call))

    def _route(self, verb: str, path: Node, handler: Expr) -> None:
        if (text := self.text(path)).startswith('"'):
            self.add_route(verb, "/" + text.strip('"').lstrip("/"), handler, path)

    def invoke(self, call: Call, at: Node, given: Node | None) -> Call:
        """Reads the arguments, and records the call."""
        call = self._with_arguments(call, given)
        callee = facts.hook(terms.CALLEE, tuple(call))
        if call.form == "member":  # as a member, a call on an unknown receiver is known for one
            callee = (facts.MEMBER, callee, INVOKE)
        self.call(callee, call.name, at, (None,) * len(call.arguments))
        return call

    def _with_arguments(self, call: Call, given: Node | None) -> Call:
        labels, values, waiting = [], [], []
        for position, argument in enumerate(parts(given)):
            node, name = last_child(argument), argument.child_by_field_name("name")
            by_reference = any(child.type in ("ref", "out") for child in argument.children[:3])
            labels.append(BY_REFERENCE * by_reference + self.text(name))
            if node.type in _FUNCTIONS:
                waiting.append((position, node))
                count = len(_lambda_parameters(node))
                values.append(facts.function(None, *[None] * count) if node.type == _FUNCTIONS[0] else None)
            elif node.type in ("implicit_object_creation_expression", "declaration_expression"):
                waiting.append((position, node))
                values.append(None)
            else:
                values.append(self.visit(node))
        call = _fitting(call._replace(labels=tuple(labels)), values)
        for position, node in waiting:  # these take their types from the method
            value = self.visit_expecting(node, facts.hook(terms.EXPECTED, tuple(call), position))
            if node.type == _FUNCTIONS[0]:
                values[position] = value
                call = _fitting(call, values)
        return call

    def visit_expecting(self, node: Node | None, expected: Expr) -> Expr:
        """Reads an expression where a type is expected."""
        kind = node.type if node else ""
        if node and kind in _FUNCTIONS:
            return self._lambda(node, expected)
        if node and kind == "implicit_object_creation_expression":
            return self._create(node, facts.unwrap(expected, "nullable"), "new")
        if node and kind == "declaration_expression":
            self.bind(node, expected)
            return None
        if node and kind in ("initializer_expression", "collection_expression"):
            return self._initialise(node, expected)
        if node and kind in ("arrow_expression_clause", "collection_element", "expression_element"):
            return self.visit_expecting(first_part(node), expected)
        return self.visit(node)

    def on_object_creation_expression(self, node: Node) -> Expr:
        written = node.child_by_field_name("type")
        name = self.text(written).partition("<")[0].rpartition(".")[2]
        return self._create(node, self.type_of(written), name)

    def _create(self, node: Node, made: Expr, name: str) -> Expr:
        children = {child.type: child for child in node.named_children}
        self.invoke(Call("new", made, self.context, name), node, children.get("argument_list"))
        self.visit_expecting(children.get("initializer_expression"), made)
        return made

    def _initialise(self, node: Node, made: Expr) -> Expr:
        for entry in parts(node):
            target = entry.child_by_field_name("left") if entry.type == "assignment_expression" else None
            if target is None:
                self.visit_expecting(entry, made and facts.hook(terms.ITEM, made))
            elif target.type == "identifier":
                expected = self.refer(member(made, self.text(target)), target)
                self.visit_expecting(entry.child_by_field_name("right"), expected)
            else:
                self.descend(target)
                self.visit_expecting(entry.child_by_field_name("right"), facts.index(made))
        return None

    def on_with_expression(self, node: Node) -> Expr:
        value = self.visit(node.child(0))
        for change in parts(node):
            if change.type == "with_initializer":
                name, *rest = parts(change)
                self.visit_expecting(
                    rest[0] if rest else None, self.refer(member(value, self.text(name)), name)
                )
        return value

    def on_anonymous_object_creation_expression(self, node: Node) -> Expr:
        key, name, children = self.anonymous_key(), "", node.children
        for child, following in zip(children, [*children[1:], node], strict=True):
            if following.type == "=":
                name = self.text(child)
            elif child.is_named and not child.is_extra:
                last = child if child.type == "identifier" else child.child_by_field_name("name")
                self.add_member(key, name or self.text(last), self.visit(child))
                name = ""
        return (facts.RECORD, key)

    def on_element_access_expression(self, node: Node) -> Expr:
        binds = node.type == "element_binding_expression"
        owner = self._accessed if binds else self._operand(node.child_by_field_name("expression"))
        given = node if binds else node.child_by_field_name("subscript")
        call = self._with_arguments(Call("member", owner, self.context, facts.INDEX_MEMBER), given)
        if any(inner.type == "range_expression" for each in parts(given) for inner in each.named_children):
            return owner
        return owner and facts.hook(terms.INDEXED, tuple(call))

    on_element_binding_expression = on_element_access_expression

    def _lambda(self, node: Node, expected: Expr = None) -> Expr:
        outer, key = self.scope, self.anonymous_key()
        self.scope = Scope(outer, Frame(key, expected=expected and (facts.CALL, expected, ())))
        parameters = _lambda_parameters(node)
        for position, each in enumerate(parameters):
            inferred = expected and (facts.PARAMETER, expected, position, ())
            self.declare(
                self.text(each.child_by_field_name("name") or each), self.field_type(each) or inferred
            )
        body = last_child(node)
        result = self.visit_expecting(body, self.scope.frame.expected) or self.scope.frame.returns
        if result and any(each.type == "modifier" and self.text(each) == "async" for each in parts(node)):
            result = box("task", result)
        self.scope = outer
        self.add_signature(key, [Parameter(None)] * len(parameters), result)
        return (facts.CLOSURE, key)

    on_lambda_expression = on_anonymous_method_expression = _lambda

    def bind(self, node: Node, value: Expr) -> None:
        """Declares the names in a variable, a designation or a deconstruction."""
        if node.type == "identifier":
            self.declare(self.text(node), value)
        elif node.type == "declaration_expression":
            self.bind(parts(node)[-1], self.field_type(node) or value)
        elif node.type in ("tuple_expression", "tuple_pattern", "parenthesized_variable_designation"):
            for position, each in enumerate(parts(node)):
                inner = (parts(each) or [each])[-1] if each.type == "argument" else each
                if each.type == "argument" and inner.type not in (
                    "declaration_expression",
                    "tuple_expression",
                ):
                    self.visit(inner)  # assigned, not declared
                else:
                    self.bind(inner, value and facts.hook(terms.ELEMENT, value, position))

    # Other expressions

    on_string_literal = on_verbatim_string_literal = on_raw_string_literal = always(STRING)

    def on_interpolated_string_expression(self, node: Node) -> Expr:
        return self.descend(node) or STRING

    on_character_literal = always(box("char"))
    on_boolean_literal = always(BOOL)
    on_null_literal = always(NULL)

    def on_integer_literal(self, node: Node) -> Expr:
        text = self.text(node).lower()
        suffix = text[len(text.rstrip("ul")) :]
        return box(_SUFFIXES.get(suffix, "int")) if suffix or len(text) < 10 else None

    def on_real_literal(self, node: Node) -> Expr:
        return box(_SUFFIXES.get(self.text(node)[-1:].lower(), "double"))

    def on_typeof_expression(self, node: Node) -> Expr:
        self.field_type(node)
        return box("Type")

    def on_cast_expression(self, node: Node) -> Expr:
        self.visit_expecting(node.child_by_field_name("value"), target := self.field_type(node))
        return target

    def on_as_expression(self, node: Node) -> Expr:
        self.visit_field(node, "left")
        return self.type_of(node.child_by_field_name("right"))

    def on_is_expression(self, node: Node) -> Expr:
        self.on_as_expression(node)
        return BOOL

    on_default_expression = TypeReader.field_type

    def on_array_creation_expression(self, node: Node) -> Expr:
        made = self.field_type(node)
        for initialiser in parts(node)[1:]:
            self.visit_expecting(initialiser, made)
        return made

    def on_implicit_array_creation_expression(self, node: Node) -> Expr:
        items = {self.visit(item) for initialiser in parts(node) for item in parts(initialiser)} - {NULL}
        return box("array", items.pop() if len(items) == 1 else None)

    def on_tuple_expression(self, node: Node) -> Expr:
        elements = [(each.child_by_field_name("name"), last_child(each)) for each in parts(node)]
        labels = [
            self.text(name or (value if value.type == "identifier" else None)) for name, value in elements
        ]
        return box("(" + ",".join(labels), *[self.visit(value) for _, value in elements])

    def on_await_expression(self, node: Node) -> Expr:
        return facts.unwrap(self.visit_last(node), "task")

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit_last(node) if node.named_child_count else self.this

    on_postfix_unary_expression = on_checked_expression = on_ref_expression = on_parenthesized_expression
    on_prefix_unary_expression = on_parenthesized_expression

    def on_conditional_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        return either([self.visit_field(node, "consequence"), self.visit_field(node, "alternative")])

    def on_binary_expression(self, node: Node) -> Expr:
        first, operations = operator_chain(node)
        value = self.visit(first)
        for each in operations:
            operator, right = self.field_text(each, "operator"), self.visit_field(each, "right")
            if operator in _TESTS:
                value = BOOL
            elif operator == "??":
                value = either([facts.unwrap(value, "nullable"), right])
            elif STRING in (value, right):
                value = STRING
            elif not value == right == INT:
                value = bounded(facts.hook(terms.ARITHMETIC, value, right))
        return value

    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left and left.type in ("declaration_expression", "tuple_expression"):
            self.bind(left, self.visit(right))
            return None
        self.visit_expecting(right, target := self.visit(left))
        return target


def last_child(node: Node) -> Node:
    """`this` is no named node, so `parts` would pass it over."""
    return next((child for child in reversed(node.children) if not child.is_extra), node)


def either(options: Iterable[Expr]) -> Expr:
    """Branches have one type between them, and the first that is known stands for it."""
    known = list(dict.fromkeys(each for each in options if each and each != NULL))
    return (facts.FIRST, *known[:3]) if len(known) > 1 else known[0] if known else None


def _lambda_parameters(node: Node) -> list[Node]:
    given = node.child_by_field_name("parameters")
    return [given] if given and given.type == "implicit_parameter" else parts(given)


def _fitting(call: Call, arguments: list[Expr]) -> Call:
    """A long chain of calls gives up its arguments, and keeps its receivers."""
    whole = call._replace(arguments=tuple(arguments))
    if bounded(expr := facts.hook(terms.CALLEE, tuple(whole))) is expr:
        return whole
    return call._replace(arguments=(None,) * len(arguments))
