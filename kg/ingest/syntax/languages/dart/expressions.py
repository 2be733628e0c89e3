"""Reads Dart's types and expressions.

The grammar has no node for a type or a call. It leaves a type's name, its arguments and each selector of
`a.b(c)` side by side, so most methods here take a run of siblings.
"""

from collections.abc import Sequence

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Parameter, Reader, Symbol, always
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, member, union
from kg.ingest.syntax.languages.dart.rules import SPECIALISED, STATIC, named_parameter

_MEMBERS = ("unconditional_assignable_selector", "conditional_assignable_selector", "cascade_selector")
_SELECTORS = frozenset((*_MEMBERS, "selector", "argument_part", "index_selector"))
_TESTS = {"test": "test", "testWidgets": "test", "blocTest": "test", "group": "suite"}


class ExpressionReader(Reader):
    # Types

    def type_in(self, nodes: Sequence[Node]) -> Expr:
        """The first type among these siblings."""
        return next(iter(self.types_in(nodes)), None)

    def types_in(self, nodes: Sequence[Node]) -> list[Expr]:
        found: list[Expr] = []
        named: Expr = None
        for at, node in enumerate(nodes):
            following = nodes[at + 1 : at + 3]
            if node.type == "type_identifier":
                named = member(named, self.text(node)) if named else self.lookup_type(self.text(node))
                if [each.type for each in following] != [".", "type_identifier"]:
                    given = (
                        following[0].children if following and following[0].type == "type_arguments" else ()
                    )
                    found.append(self.refer_to_type(named, node, self.types_in(given)))
                    named = None
            elif node.type == "function_type":
                lists = [each for each in parts(node) if each.type == "parameter_type_list"][-1:]
                types = [self._inner_type(each) for given in lists for each in parts(given)]
                found.append((facts.LAMBDA, tuple(types), self.type_in(node.children)))
            elif node.type == "record_type":
                found.append(box("tuple", *map(self._inner_type, parts(node))))
            elif node.type == "void_type":
                found.append(None)
        return found

    def lookup_type(self, name: str) -> Expr:
        value = self.lookup(name)
        return value if value and value[0] == facts.VAR else (facts.GLOBAL, name)

    def _inner_type(self, node: Node) -> Expr:
        inner = parts(node)
        return self.type_in((inner[0] if inner and inner[0].type == "typed_identifier" else node).children)

    def on_type_identifier(self, node: Node) -> Expr:
        return self.type_in([node])

    # Names and selectors

    def name(self, name: str) -> Expr:
        """The library's names come before those that the class inherits."""
        value, this = self.lookup(name), self.scope.frame.receiver
        if this and value == (facts.GLOBAL, name) and not _is_type_name(name):
            return (facts.FIRST, value, member(this, name))
        return value

    def on_identifier(self, node: Node) -> Expr:
        return self.sibling_values([node])[0]

    on_identifier_dollar_escaped = on_identifier

    def on_this(self, node: Node) -> Expr:
        return self.scope.frame.receiver

    def on_super(self, node: Node) -> Expr:
        return (facts.SUPER, self.scope.frame.type) if self.scope.frame.type else None

    def descend(self, node: Node) -> Expr:
        self.sibling_values(parts(node))
        return None

    def value_of(self, node: Node) -> Expr:
        return self.visit_siblings(parts(node))

    def visit_siblings(self, nodes: Sequence[Node]) -> Expr:
        return (self.sibling_values(nodes) or [None])[-1]

    def sibling_values(self, nodes: Sequence[Node]) -> list[Expr]:
        """The value of each expression among these siblings."""
        values: list[Expr] = []
        at = 0
        while at < len(nodes):
            node, end = nodes[at], at + 1
            while end < len(nodes) and nodes[end].type in _SELECTORS:
                end += 1
            if node.type == "cascade_section":
                self._cascade(values[-1] if values else None, parts(node))
            elif node.type.startswith("identifier"):
                values.append(self._select(self.name(self.text(node)), node, nodes[at + 1 : end]))
            elif node.is_named and not node.is_extra:
                values.append(self._select(self.visit(node), None, nodes[at + 1 : end]))
            at = end
        return values

    def _cascade(self, target: Expr, nodes: list[Node]) -> None:
        end = next((at for at, each in enumerate(nodes) if each.type not in _SELECTORS), len(nodes))
        self._select(target, None, nodes[:end])
        self.sibling_values(nodes[end:])

    def _select(self, value: Expr, at: Node | None, selectors: Sequence[Node]) -> Expr:
        """`at` is the name that gave `value`: a reference, unless it is called."""
        name = self.text(at)
        for node in selectors:
            inner = (parts(node) or [node])[0] if node.type == "selector" else node
            if inner.type == "argument_part":
                value, at, name = self.invoke(value, name, at or node, parts(inner)), None, ""
            elif inner.type in (*_MEMBERS, "index_selector"):
                if at:
                    self.refer(value, at)
                at = (parts(inner) or [inner])[0]
                if at.type == "identifier" and inner.type != "index_selector":
                    own = self.text(at)
                    value = static(value, own) if _is_type_name(name) else (facts.MEMBER, value, own)
                    name = own
                else:
                    self.descend(inner)
                    value, at, name = facts.index(value), None, ""
        return self.refer(value, at) if at else value

    def invoke(self, callee: Expr, name: str, at: Node, given: list[Node]) -> Expr:
        types = [
            each for node in given if node.type == "type_arguments" for each in self.types_in(node.children)
        ]
        arguments = [each for node in given if node.type == "arguments" for each in parts(node)]
        applied = callee
        if types and callee:
            is_class = _is_type_name(name)
            applied = (
                (facts.META, facts.instance(callee, types))
                if is_class
                else facts.hook(SPECIALISED, callee, name, tuple(types))
            )
        owner, values = self.owner, list[Expr]()
        self.owner = self._test(callee, name, at, arguments) or owner
        for argument in arguments:
            inner, expected = parts(argument), None
            is_named = argument.type == "named_argument"
            if applied and inner and inner[-1].type == "function_expression":
                label = named_parameter(self.text(inner[0]).rstrip(": "))
                expected = (
                    member(applied, label)
                    if is_named
                    else (facts.PARAMETER, applied, len(values), tuple(values))
                )
            value = (
                self.on_function_expression(inner[-1], expected)
                if expected
                else self.visit_siblings(inner[is_named:])
            )
            values += [] if is_named else [facts.bounded(value)]
        self.owner = owner
        self.call(callee, name, at, values)
        return applied and (facts.CALL, applied, tuple(values))

    def _test(self, callee: Expr, name: str, at: Node, arguments: list[Node]) -> Symbol | None:
        if name not in _TESTS or callee != (facts.GLOBAL, name) or len(arguments) < 2:
            return None
        title, body = parts(arguments[0]), arguments[-1] if name == "blocTest" else arguments[1]
        if (
            not title
            or title[0].type != "string_literal"
            or not any(each.type == "function_expression" for each in parts(body))
        ):
            return None
        text = self.text(title[0]).removeprefix("r").strip("'\"")
        symbol = self.define_titled(_TESTS[name], text, title[0], arguments[0].parent or at, body)
        symbol.signature = at.start_byte, title[0].end_byte
        return symbol

    def on_new_expression(self, node: Node) -> Expr:
        names = [each for each in parts(node) if each.type in ("type_identifier", "identifier")] or [node]
        given = [each for each in parts(node) if each.type.endswith("arguments")]
        callee, name = self.lookup_type(self.text(names[0])), self.text(names[0])
        for each in names[1:]:
            owner, own = callee, self.text(each)
            callee, name = static(owner, own) if _is_type_name(name) else member(owner, own), own
            if not _is_type_name(name):  # a named constructor
                types = [self.types_in(each.children) for each in given if each.type == "type_arguments"]
                self.invoke(callee, name, each, given[-1:])
                return self.refer_to_type(owner, node, types[0] if types else ())
        return self.invoke(callee, name, names[-1], given)

    on_const_object_expression = on_constructor_invocation = on_new_expression

    # Functions

    def parameters(self, node: Node | None, expected: Expr = None) -> tuple[list[Parameter], dict[str, Expr]]:
        """Declares them, and returns the positional and the named ones."""
        positional: list[Parameter] = []
        named: dict[str, Expr] = {}
        for group in parts(node):
            optional = group.type == "optional_formal_parameters"
            inner = parts(group) if optional else [group]
            self.sibling_values([each for each in inner if each.type != "formal_parameter"])
            for each in inner:
                if each.type == "formal_parameter":
                    name, declared = self._parameter(each)
                    self.declare(
                        name, declared or (expected and (facts.PARAMETER, expected, len(positional), ()))
                    )
                    if optional and group.child(0).type == "{":
                        named[name] = declared
                    else:
                        positional.append(Parameter(declared, optional))
        return positional, named

    def _parameter(self, node: Node) -> tuple[str, Expr]:
        field = child_of(node, "constructor_param", "super_formal_parameter")
        inner = {each.type: each for each in parts(field or node)}
        name, declared = self.text(inner.get("identifier")), self.type_in((field or node).children)
        if own := inner.get("formal_parameter_list"):
            declared = self.function_type(own, declared)
        return name, declared or (member(self.scope.frame.receiver, name) if field else None)

    def function_type(self, parameters: Node, result: Expr) -> Expr:
        outer = self.enter_block()
        types = tuple([each.type for each in self.parameters(parameters)[0]])
        self.scope = outer
        return (facts.LAMBDA, types, result)

    def body(self, node: Node | None) -> Expr:
        """What it returns."""
        value = self.value_of(node) if node else None
        value = value or self.scope.frame.returns
        return box("future", value) if value and node and node.child(0).type == "async" else value

    def on_function_expression(self, node: Node, expected: Expr = None) -> Expr:
        outer, key = self.scope, self.anonymous_key()
        self.scope = Scope(outer, Frame(key, outer.frame.type, outer.frame.receiver))
        positional, _ = self.parameters(node.child_by_field_name("parameters"), expected)
        self.add_signature(key, positional, self.body(node.child_by_field_name("body")))
        self.scope = outer
        return (facts.CLOSURE, key)

    def on_return_statement(self, node: Node) -> None:
        self.add_return(self.value_of(node))

    # Other expressions

    on_parenthesized_expression = on_unary_expression = on_assignable_expression = value_of
    on_postfix_expression = on_assignment_expression = on_assignment_expression_without_cascade = value_of

    def on_await_expression(self, node: Node) -> Expr:
        return facts.unwrap(self.value_of(node), "future")

    def on_type_cast_expression(self, node: Node) -> Expr:
        self.sibling_values(parts(node)[:-1])
        return self.type_in(parts(node)[-1].children)

    def on_if_null_expression(self, node: Node) -> Expr:
        return next(filter(None, self.sibling_values(parts(node))), None)

    def on_string_literal(self, node: Node) -> Expr:
        return self.descend(node) or box("String")

    on_decimal_integer_literal = always(box("int"))

    def on_record_literal(self, node: Node) -> Expr:
        return box("tuple", *self.sibling_values(parts(node)))

    on_record_field = value_of

    def on_list_literal(self, node: Node) -> Expr:
        inner = parts(node)
        types = [
            each
            for given in inner
            if given.type == "type_arguments"
            for each in self.types_in(given.children)
        ]
        items = self.sibling_values(
            [each for each in inner if each.type not in ("type_arguments", "const_builtin")]
        )
        if node.type == "list_literal":
            return box("list", *(types or [union(*items[:4])]))
        return box("list" if len(types) == 1 else "dict", *types)

    on_set_or_map_literal = on_list_literal


def static(owner: Expr, name: str) -> Expr:
    """A member of what looks like a class."""
    return owner and (facts.FIRST, member(owner, STATIC + name), member(owner, name))


def _is_type_name(name: str) -> bool:
    return name.lstrip("_$")[:1].isupper()
