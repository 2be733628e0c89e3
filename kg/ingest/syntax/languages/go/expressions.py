"""Reads Go's expressions, and the routes that they declare."""

import re
from typing import Any

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.extract.routes import ANY_METHOD, METHODS, unwrapped
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, union
from kg.ingest.syntax.languages.go.types import TypeReader

_ROUTING = frozenset({*map(str.upper, METHODS), "Any", "Group", "Handle", "HandleFunc"})
_URL = re.compile(r'["`](?:([A-Z]+) )?(/[^"`]*|)["`]')


class ExpressionReader(TypeReader):
    on_identifier = Reader.visit_name

    def on_selector_expression(self, node: Node) -> Expr:
        field = node.child_by_field_name("field") or node
        return self.read_member(self.visit(node.child(0)), self.text(field), field)

    def on_call_expression(self, node: Node) -> Expr:
        function, given = node.child(0), parts(node.child_by_field_name("arguments"))
        for argument in parts(node.child_by_field_name("type_arguments")):
            self.type_of(argument)
        if function.type == "index_expression" and self._may_be_generic(function.child(0)):
            self.visit_field(function, "index")
            function = function.child(0)
        if function.type == "selector_expression":
            owner, function = self.visit(function.child(0)), function.child_by_field_name("field") or function
            callee: Expr = (facts.MEMBER, owner, name := self.text(function))
        elif function.type == "identifier":
            callee = self.lookup(name := self.text(function))
            if given and callee in ((facts.GLOBAL, "new"), (facts.GLOBAL, "make")):
                for size in given[1:]:
                    self.visit(size)
                return self.type_of(given[0])
        else:
            callee, name = self.visit(function), ""
        if (
            name in _ROUTING
            and given
            and callee
            and callee[0] == facts.MEMBER
            and (path := _URL.fullmatch(self.text(given[0])))
        ):
            return self._routing_call(callee, function, given, path)
        return self.call(callee, name, function, [self.visit(argument) for argument in given])

    def _may_be_generic(self, node: Node) -> bool:
        """`f[T](x)` and `handlers[i](x)` look alike. A local variable or a field is never generic."""
        first, dot, last = self.text(node).partition(".")
        value = self.lookup(first)
        is_known_function = value is not None and value[0] == facts.FUNCTION
        return is_known_function or (bool(dot) and value == (facts.GLOBAL, first) and last.isidentifier())

    def _routing_call(
        self, callee: tuple[Any, ...], name: Node, given: list[Node], path: re.Match[str]
    ) -> Expr:
        """Routes as Gin and net/http declare them."""
        _, router, verb = callee
        url = self.routers.url(router, path[2])
        method = path[1] or (verb if verb.isupper() else ANY_METHOD)
        values = [facts.PLAIN, *(self._handler(f"{method} {url}", each, verb) for each in given[1:])]
        result = self.call(callee, verb, name, values)
        if verb == "Group":
            return self.routers.add(result, url)
        if len(values) > 1 and values[-1] != facts.PLAIN:
            self.add_route(method, url, union(*map(unwrapped, values[1:])), name)
        return result

    def _handler(self, route: str, node: Node, verb: str) -> Expr:
        if node.type != "func_literal" or verb == "Group":
            return self.visit(node)
        symbol = self.define_titled("function", route, None, node, node.child_by_field_name("body"))
        self.read_function(node, symbol, symbol.key)
        return self.refer((facts.FUNCTION, symbol.key), node)

    def on_type_conversion_expression(self, node: Node) -> Expr:
        target, operand = parts(node)[0], self.visit_field(node, "operand")
        if target.type != "generic_type":
            return self.type_of(target)
        # `f[T](x)` reads as a conversion, and is more often a call.
        for argument in parts(target.child_by_field_name("type_arguments")):
            self.type_of(argument)
        name = parts(target)[0]
        return self.call(self.type_name(name), self.text(name).rpartition(".")[2], name, [operand])

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.visit_field(node, "operand")
        return self.type_of(node.child_by_field_name("type"))

    def on_composite_literal(self, node: Node) -> Expr:
        type_node = node.child_by_field_name("type")
        if type_node and type_node.type == "map_type":
            for element in parts(node.child_by_field_name("body")):
                self.descend(element)
        else:
            self.visit_field(node, "body")
        return self.type_of(type_node)

    def on_keyed_element(self, node: Node) -> None:
        if self.field_text(node, "key").isidentifier():  # a field's name
            self.visit_field(node, "value")
        else:
            self.descend(node)

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "operand")
        return facts.item(value) if node.child(0).type == "<-" else value

    def on_index_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "operand")
        self.visit_field(node, "index")
        return facts.index(value)

    def on_slice_expression(self, node: Node) -> Expr:
        sliced, *_ = [self.visit(part) for part in parts(node)]
        return sliced

    on_parenthesized_expression = Reader.visit_last

    def on_func_literal(self, node: Node) -> Expr:
        self.read_function(node, self.owner, key := self.anonymous_key())
        return (facts.CLOSURE, key)

    def read_function(self, node: Node, owner: Symbol, key: str) -> Scope:
        def read() -> None:
            self.declare_type_parameters(node.child_by_field_name("type_parameters"))
            receiver = self.parameters(node.child_by_field_name("receiver"))
            parameters = self.parameters(node.child_by_field_name("parameters"))
            result, named_results = self.result(node)
            if result:
                self.add_signature(key, [parameter for _, parameter in parameters], result)
            for name, parameter in (*receiver, *parameters, *named_results):
                self.declare(
                    name, box("dict", facts.PLAIN, parameter.type) if parameter.repeats else parameter.type
                )
            self.visit_field(node, "body")

        # Go has no hoisting inside a function: a literal sees the names as they are here.
        around = self.scope
        if around is not self.top:
            around = Scope(around.parent, around.frame)
            around.names.update(self.scope.names)
        scope = Scope(around, Frame(key))
        self.later(scope, owner, node, read)
        return scope
