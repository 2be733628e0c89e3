"""Reads Go."""

import re
from typing import Any

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, first_part, parts
from kg.ingest.syntax.extract.reader import Parameter, Reader, Symbol
from kg.ingest.syntax.extract.routes import ANY_METHOD, METHODS, unwrapped
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, member, union
from kg.ingest.syntax.languages.go.rules import IMPORTED, interfaces_key, method_key, methods_key

_ROUTING = frozenset({*map(str.upper, METHODS), "Any", "Group", "Handle", "HandleFunc"})
_URL = re.compile(r'["`](?:([A-Z]+) )?(/[^"`]*|)["`]')
_QUALIFIER = re.compile(r"\b\w+\.|\s")


class GoReader(Reader):
    LAYOUT = """
        (comment) @comment
        ((comment) @text (#match? @text "^//go:"))
        [(interpreted_string_literal) (raw_string_literal) (rune_literal)] @text
        (parenthesized_expression) @parens
        [(binary_expression) (unary_expression)] @group
    """
    IGNORED = ("comment", "nil", "label_name")
    LITERALS = (
        "interpreted_string_literal",
        "raw_string_literal",
        "int_literal",
        "float_literal",
        "true",
        "false",
    )

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return symbol.name[:1].isupper()

    def on_package_clause(self, node: Node) -> None:
        self.interface[facts.NAMESPACE] = self.text(parts(node)[0])

    def on_import_spec(self, node: Node) -> None:
        specifier, alias = self.field_text(node, "path").strip('"`'), self.field_text(node, "name")
        module = self.add_import(specifier, node)
        if alias == ".":
            self.add_star(module)
        elif alias and alias != "_":
            self.interface[f"{IMPORTED} {alias}"] = module
        elif not alias:  # only the package itself knows its name
            self.append(IMPORTED, specifier)

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind in ("type_identifier", "identifier", "qualified_type", "selector_expression"):
            return self.refer_to_type(self._type_name(node), node)
        if kind == "generic_type":
            arguments = map(self.type_of, parts(node.child_by_field_name("type_arguments")))
            return self.refer_to_type(self._type_name(parts(node)[0]), node, arguments)
        if kind in ("slice_type", "array_type", "implicit_length_array_type"):
            self.visit_field(node, "length")
            return box("dict", facts.PLAIN, self.type_of(node.child_by_field_name("element")))
        if kind == "map_type":
            return box("dict", *map(self.type_of, parts(node)))
        if kind == "channel_type":
            return box("list", self.type_of(node.child_by_field_name("value")))
        if kind == "function_type":
            parameters = self._parameters(node.child_by_field_name("parameters"))
            return (facts.LAMBDA, tuple(parameter.type for _, parameter in parameters), self._result(node)[0])
        if kind in ("struct_type", "interface_type"):
            key = self.anonymous_key()
            self._read_members(key, node, None)
            return facts.instance((facts.TYPE, key))
        return union(*map(self.type_of, parts(node)))

    def _type_name(self, node: Node) -> Expr:
        first, *rest = parts(node) or [node]
        return (
            member(self.lookup(self.text(first)), self.text(rest[0]))
            if rest
            else self.lookup(self.text(first))
        )

    def _parameters(self, node: Node | None) -> list[tuple[str, Parameter]]:
        found = []
        for declaration in parts(node):
            repeats = declaration.type == "variadic_parameter_declaration"
            parameter = Parameter(self.type_of(declaration.child_by_field_name("type")), repeats=repeats)
            names = declaration.children_by_field_name("name")
            found += [(self.text(name), parameter) for name in names] or [("_", parameter)]
        return found

    def _result(self, node: Node) -> tuple[Expr, list[tuple[str, Parameter]]]:
        result = node.child_by_field_name("result")
        if result is None or result.type != "parameter_list":
            return self.type_of(result), []
        named = self._parameters(result)
        types = [parameter.type for _, parameter in named]
        return types[0] if len(types) == 1 else box("tuple", *types), named

    def _declare_type_parameters(self, node: Node | None) -> list[str]:
        names = []
        for name, parameter in self._parameters(node):
            self.declare(name, facts.variable(name, parameter.type))
            names.append(name)
        return names

    def on_type_declaration(self, node: Node) -> None:
        specs = parts(node)
        for spec in specs:
            name, body = spec.child_by_field_name("name") or spec, spec.child_by_field_name("type")
            kind = {"struct_type": "struct", "interface_type": "interface"}.get(
                body.type if body else "", "type"
            )
            whole = spec if node.child(1).type == "(" else node
            members = body.child(1) if body and kind != "type" else None
            symbol = self.define(kind, self.text(name), name, whole, members)
            is_alias = spec.type == "type_alias"
            self.declare(symbol.name, (facts.TYPE if is_alias else facts.CLASS, symbol.key))
            if is_alias:  # a conversion names it as a value
                self.declare(
                    symbol.name,
                    union((facts.TYPE, symbol.key), (facts.META, facts.instance((facts.TYPE, symbol.key)))),
                )
            outer, owner, self.owner = self.enter_block(), self.owner, symbol
            variables = self._declare_type_parameters(spec.child_by_field_name("type_parameters"))
            if is_alias:
                self.add_value(facts.value_key(symbol.key), self.type_of(body))
            elif body and members:
                self._read_members(symbol.key, body, symbol)
            else:
                self.add_shape(symbol.key, [self.type_of(body)])
            self.add_shape(symbol.key, (), variables)
            self.scope, self.owner = outer, owner

    def _read_members(self, key: str, node: Node, symbol: Symbol | None) -> None:
        is_struct = node.type == "struct_type"
        for item in parts(node.child(1) if is_struct else node):
            names = item.children_by_field_name("name")
            if item.type == "method_elem":
                self._interface_method(key, item, names[0], named=symbol is not None)
                continue
            type_node = item.child_by_field_name("type") if is_struct else item
            declared = self.type_of(type_node)
            for name in names:
                self.add_member(key, self.text(name), declared)
            if not names and declared and declared[0] == facts.INSTANCE:  # embedded
                self.add_shape(key, [declared])
                if is_struct:
                    self.add_member(key, self.text(type_node).partition("[")[0].rpartition(".")[2], declared)
                if symbol:
                    self.inherit("INHERITS", symbol, declared, item)

    def _interface_method(self, owner: str, node: Node, name: Node, *, named: bool) -> None:
        outer = self.owner
        if named:
            self.owner = self.define("method", self.text(name), name, node, None)
            key = self.owner.key
            self.append(interfaces_key(self.owner.name), owner)
        else:
            key = self.anonymous_key()
        self._note_method(owner, self.text(name), node)
        self.add_member(owner, self.text(name), (facts.FUNCTION if named else facts.CLOSURE, key))
        self.add_signature(
            key,
            [p for _, p in self._parameters(node.child_by_field_name("parameters"))],
            self._result(node)[0],
        )
        self.owner = outer

    def _note_method(self, owner: str, name: str, node: Node) -> None:
        """What an interface compares: the method's types as written, without their packages."""
        lists = []
        for field in ("parameters", "result"):
            given = node.child_by_field_name(field)
            if given and given.type == "parameter_list":
                types = [
                    ("..." if each.type.startswith("variadic") else "") + self.field_text(each, "type")
                    for each in parts(given)
                    for _ in each.children_by_field_name("name") or [each]
                ]
            else:
                types = [self.text(given)]
            lists.append(_QUALIFIER.sub("", ",".join(types)).replace("interface{}", "any"))
        self.interface[method_key(owner, name)] = ":".join(lists)
        self.append(methods_key(owner), name)

    # Functions

    def on_function_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        symbol = self.define("function", self.text(name), name, node, node.child_by_field_name("body"))
        if symbol.name not in ("init", "_"):
            self.declare(symbol.name, (facts.FUNCTION, symbol.key))
        self._function(node, symbol, symbol.key)

    def on_method_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        receiver = first_part(node.child_by_field_name("receiver")) or node
        owner, *variables = re.findall(r"\w+", self.field_text(receiver, "type")) or ["_"]
        symbol = self.define(
            "method", f"{owner}.{self.text(name)}", name, node, node.child_by_field_name("body")
        )
        self.add_member(owner, symbol.name, (facts.FUNCTION, symbol.key))
        self._note_method(owner, symbol.name, node)
        scope = self._function(node, symbol, symbol.key)
        scope.names.update({variable: facts.variable(variable) for variable in variables})

    def on_func_literal(self, node: Node) -> Expr:
        self._function(node, self.owner, key := self.anonymous_key())
        return (facts.CLOSURE, key)

    def _function(self, node: Node, owner: Symbol, key: str) -> Scope:
        def read() -> None:
            self._declare_type_parameters(node.child_by_field_name("type_parameters"))
            receiver = self._parameters(node.child_by_field_name("receiver"))
            parameters = self._parameters(node.child_by_field_name("parameters"))
            result, named_results = self._result(node)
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

    # Variables

    def on_var_declaration(self, node: Node) -> None:
        specs = [
            inner
            for spec in parts(node)
            for inner in (parts(spec) if spec.type == "var_spec_list" else [spec])
        ]
        earlier: Expr = None
        counting = ""  # the expression that a constant with no value repeats
        for position, spec in enumerate(specs):
            names = [name for name in spec.children_by_field_name("name") if name.is_named]
            source, owner = spec.child_by_field_name("value"), self.owner
            symbols = []
            if self.scope is self.top:
                kind = "constant" if node.type == "const_declaration" else "variable"
                whole = spec if node.child(1).type in ("(", "var_spec_list") else node
                symbols = [
                    self.define(kind, self.text(name), name, whole, source)
                    for name in names
                    if self.text(name) != "_"
                ]
                self.owner = symbols[0] if symbols else owner
            if node.type == "const_declaration" and (source is None or "iota" in self.text(source)):
                counting = self.text(source) or counting
                for symbol in symbols:
                    symbol.salt = f"{position} {counting.replace(' ', '')}".encode()
            declared = self.type_of(spec.child_by_field_name("type"))
            values = self._spread(source, len(names))
            earlier = declared = declared or (None if source else earlier)  # constants repeat the line above
            self.owner = owner
            for name, value in zip(map(self.text, names), values, strict=True):
                if key := next((each.key for each in symbols if each.name == name), None):
                    self.add_value(facts.value_key(key), declared or value)
                    self.declare(name, (facts.VARIABLE, key))
                elif name != "_":
                    self.declare(name, declared or value)

    on_const_declaration = on_var_declaration

    def _spread(self, source: Node | None, count: int) -> list[Expr]:
        """The value for each of `count` names."""
        nodes = parts(source) if source and source.type == "expression_list" else [source]
        values = [self.visit(node) for node in nodes]
        if len(values) == 1 and count > 1 and values[0] and nodes[0] and nodes[0].type == "call_expression":
            return [(facts.INDEX, values[0], position) for position in range(count)]
        return [*values, *[None] * count][:count]

    def on_short_var_declaration(self, node: Node) -> None:
        targets = parts(node.child_by_field_name("left"))
        for target, value in zip(
            targets, self._spread(node.child_by_field_name("right"), len(targets)), strict=True
        ):
            if not self.scope.names.get(name := self.text(target)):  # a name used again keeps its type
                self.declare(name, value)

    def on_receive_statement(self, node: Node) -> None:
        if child_of(node, ":="):
            self.on_short_var_declaration(node)
        else:
            self.descend(node)

    def on_range_clause(self, node: Node) -> None:
        source = self.visit_field(node, "right")
        if child_of(node, ":="):
            values = (facts.item(source), facts.index(source))
            for target, value in zip(parts(node.child_by_field_name("left")), values, strict=False):
                self.declare(self.text(target), value)

    def on_type_switch_statement(self, node: Node) -> None:
        outer = self.enter_block()
        self.visit_field(node, "initializer")
        value, alias = self.visit_field(node, "value"), self.field_text(node, "alias")
        for case in parts(node):
            if case.type in ("type_case", "default_case"):
                inner = self.enter_block()
                types = [self.type_of(each) for each in case.children_by_field_name("type") if each.is_named]
                self.declare(alias, types[0] if len(types) == 1 else value)
                for body in parts(case)[len(types) :]:
                    self.visit(body)
                self.scope = inner
        self.scope = outer

    on_block = on_if_statement = on_for_statement = on_expression_switch_statement = Reader.visit_in_block
    on_expression_case = on_default_case = on_communication_case = Reader.visit_in_block

    # Expressions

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
        self._function(node, symbol, symbol.key)
        return self.refer((facts.FUNCTION, symbol.key), node)

    def on_type_conversion_expression(self, node: Node) -> Expr:
        target, operand = parts(node)[0], self.visit_field(node, "operand")
        if target.type != "generic_type":
            return self.type_of(target)
        # `f[T](x)` reads as a conversion, and is more often a call.
        for argument in parts(target.child_by_field_name("type_arguments")):
            self.type_of(argument)
        name = parts(target)[0]
        return self.call(self._type_name(name), self.text(name).rpartition(".")[2], name, [operand])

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
        return [self.visit(part) for part in parts(node)][0]  # noqa: RUF015

    on_parenthesized_expression = Reader.visit_last
    on_type_identifier = on_qualified_type = on_generic_type = type_of


READER = GoReader
