"""Reads JavaScript's expressions and functions."""

import re
from typing import Any

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, first_part, parts, positioned
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.extract.routes import ANY_METHOD, METHODS, unwrapped
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import MEMBER, PARAMETER, Expr, box, member, union
from kg.ingest.syntax.languages.javascript.rules import REQUIRED
from kg.ingest.syntax.languages.javascript.types import TypeReader, parameter_nodes

FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_ROUTING = frozenset({*METHODS, "all", "route"})
_ROUTER_NAME = re.compile(r"(this\.)?(app|\w*[rR]outer)\s*\.\w+")
_TEST_BLOCK = re.compile(r"(describe|suite|context|it|test)(\.\w+)*(\(|`|$)")


class ExpressionReader(TypeReader):
    on_identifier = Reader.visit_name

    def on_this(self, node: Node) -> Expr:
        return self.scope.frame.receiver

    def on_super(self, node: Node) -> Expr:
        return (facts.SUPER, key) if (key := self.scope.frame.type) else None

    def _access(self, node: Node) -> tuple[Expr, Node]:
        name = node.child_by_field_name("property") or node
        return self.visit(node.child(0)), name

    def on_member_expression(self, node: Node) -> Expr:
        owner, name = self._access(node)
        return owner if self.text(name) == "prototype" else self.read_member(owner, self.text(name), name)

    def on_subscript_expression(self, node: Node) -> Expr:
        owner, index = self.visit(node.child(0)), node.child_by_field_name("index")
        self.visit(index)
        key = self.text(index) if index and index.type in ("string", "number") else ""
        if key[:1] in ("'", '"'):
            return self.refer(member(owner, key[1:-1]), node)
        return facts.index(owner, int(key) if key.isdigit() and len(key) < 4 else None)

    def on_call_expression(self, node: Node) -> Expr:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor") or node
        given = node.child_by_field_name("arguments")
        nodes = parts(given) if given and given.type == "arguments" else [given] if given else []
        kind = function.type
        if kind == "await_expression" and function.named_child_count == 1:  # `await f<T>()` parses so
            return (facts.UNWRAP, self._call(node, function.named_children[0], nodes), "promise")
        titled = (
            len(nodes) > 1 and nodes[0].type in ("string", "template_string") and nodes[-1].type in FUNCTIONS
        )
        if titled and (block := _TEST_BLOCK.match(self.text(function)[:80])):
            return self._test_block(node, function, nodes, "test" if block[1] in ("it", "test") else "suite")
        if (
            nodes
            and nodes[0].type == "string"
            and (kind == "import" or (kind == "identifier" and self.text(function) == "require"))
        ):
            module = self.add_import(specifier := self.text(nodes[0])[1:-1], node)
            return box("promise", module) if kind == "import" else facts.hook(REQUIRED, specifier)
        return self._call(node, function, nodes)

    on_new_expression = on_call_expression

    def _call(self, node: Node, function: Node, nodes: list[Node]) -> Expr:
        callee: Expr
        if function.type == "member_expression":
            owner, function = self._access(function)
            callee = (MEMBER, owner, name := self.text(function))
            if name in _ROUTING and nodes and self._is_router(owner, node):
                return self._routing_call(callee, function, nodes)
        elif function.type == "identifier":
            callee = self.lookup(name := self.text(function))
        elif function.type == "super":
            callee, name = member(self.on_super(function), "constructor"), ""
        else:
            callee, name = self.visit(function) if function is not node else None, ""
        known = None if callee and callee[0] == MEMBER and callee[1] is None else callee
        arguments: list[Expr] = []
        for position, argument in enumerate(nodes):
            if known and argument.type in _TAKES_CONTEXT:
                arguments.append(
                    self.visit_expecting(
                        argument, facts.bounded((PARAMETER, known, position, tuple(arguments[:3])))
                    )
                )
            else:
                arguments.append(self.visit(argument))
        types = self.type_arguments(node)
        result = self.call(callee, name, function, arguments)
        if types and node.type == "new_expression":
            return (facts.FIRST, facts.instance(known, types), result) if known else None
        return known and result

    def _is_router(self, owner: Expr, call: Node) -> bool:
        """HTTP clients have the same methods, so it must come from Express or be named like a router."""
        if self.routers.prefix(owner) is not None:
            return True
        if owner and owner[0] == facts.VARIABLE:
            owner = self.interface.get(facts.value_key(owner[1]))
        while owner and owner[0] in (facts.CALL, MEMBER, facts.INSTANCE):
            owner = owner[1]
        from_express = owner in ((facts.MODULE, "express"), facts.hook(REQUIRED, "express"))
        function = call.child(0)
        return from_express or (
            function.end_byte - function.start_byte < 80 and bool(_ROUTER_NAME.fullmatch(self.text(function)))
        )

    def _routing_call(self, callee: tuple[Any, ...], name: Node, nodes: list[Node]) -> Expr:
        _, router, verb = callee
        path = self.text(nodes[0])[1:-1] if nodes[0].type in ("string", "template_string") else None
        url, method = self.routers.url(router, path or ""), ANY_METHOD if verb == "all" else verb.upper()
        # `app.get("name")` reads a setting, and `app.route("/a").get(handler)` has its path already.
        declares = (
            path[:1] in ("/", "*") and len(nodes) > 1
            if path is not None
            else self.routers.prefix(router) is not None
        )
        values = [self._handler(f"{method} {url}", each) if declares else self.visit(each) for each in nodes]
        result = self.call(callee, verb, name, values)
        if declares and verb != "route":
            self.add_route(method, url, union(*map(unwrapped, values[path is not None :])), name)
        chained = verb == "route" or (declares and path is None)
        return self.routers.add(result, url) if chained else result

    def _handler(self, route: str, node: Node) -> Expr:
        if node.type not in FUNCTIONS:
            return self.visit(node)
        symbol = self.define_titled("function", route, None, node, node.child_by_field_name("body"))
        self.read_function(node, symbol, symbol.key)
        return self.refer((facts.FUNCTION, symbol.key), node)

    def _test_block(self, node: Node, function: Node, nodes: list[Node], kind: str) -> Expr:
        """`test("title", () => ...)` is a symbol, so that answers can name the test."""
        owner, title = self.owner, self.text(nodes[0])[1:-1]
        self.owner = self.define_titled(kind, title, nodes[0], node, nodes[-1].child_by_field_name("body"))
        self._call(node, function, nodes)
        self.owner = owner
        return None

    def visit_expecting(self, node: Node | None, expected: Expr, prefix: str = "") -> Expr:
        """Visits a value whose declared type tells the parameters of the functions in it."""
        kind = node.type if node else ""
        if node and kind in FUNCTIONS:
            return self.on_arrow_function(node, expected)
        if node and kind == "object":
            return self.on_object(node, expected, prefix)
        if kind == "parenthesized_expression" and len(inner := parts(node)) == 1:
            return self.visit_expecting(inner[0], expected, prefix)
        if node and kind == "ternary_expression":
            return self.on_ternary_expression(node, expected)
        return self.visit(node)

    def on_ternary_expression(self, node: Node, expected: Expr = None) -> Expr:
        self.visit_field(node, "condition")
        return union(
            *(
                self.visit_expecting(node.child_by_field_name(arm), expected)
                for arm in ("consequence", "alternative")
            )
        )

    def on_binary_expression(self, node: Node) -> Expr:
        if self.field_text(node, "operator") in ("||", "??"):
            return union(self.visit_field(node, "left"), self.visit_field(node, "right"))
        self.visit_field(node, "left")
        right = self.visit_field(node, "right")
        return right if self.field_text(node, "operator") == "&&" else None

    def on_await_expression(self, node: Node) -> Expr:
        return facts.unwrap(self.visit_last(node), "promise")

    def on_as_expression(self, node: Node) -> Expr:
        value, *target = parts(node)
        declared = self.type_of(target[0]) if target else None
        found = self.visit_expecting(value, declared)
        return declared if target and node.type == "as_expression" else found

    on_satisfies_expression = on_as_expression

    def on_type_assertion(self, node: Node) -> Expr:
        self.visit(parts(node)[-1])
        return union(*map(self.type_of, parts(parts(node)[0])))

    on_parenthesized_expression = on_non_null_expression = on_sequence_expression = Reader.visit_last

    def on_instantiation_expression(self, node: Node) -> Expr:
        self.type_arguments(node)
        return self.visit(node.child(0))

    def on_template_string(self, node: Node) -> Expr:
        self.descend(node)
        return facts.PLAIN

    def on_array(self, node: Node) -> Expr:
        return box("list", union(*[self.visit(element) for element in parts(node)][:8]))

    def on_spread_element(self, node: Node) -> Expr:
        return facts.item(self.visit_last(node))

    def on_object(self, node: Node, expected: Expr = None, prefix: str = "") -> Expr:
        key, spread = self.anonymous_key(), []
        this = expected or (facts.RECORD, key)
        for item in parts(node):
            kind = item.type
            name_node = item.child_by_field_name("key") or item.child_by_field_name("name")
            if kind == "spread_element":
                spread.append(self.visit_last(item))
            elif kind == "shorthand_property_identifier":
                self.add_member(key, self.text(item), self.on_identifier(item))
            elif name_node is not None:
                name, function = self.property_name(name_node), item.child_by_field_name("value") or item
                if function is item or function.type in FUNCTIONS:
                    value = self.read_method(
                        prefix + name, name_node, item, function, this, None, member(expected, name)
                    )
                    if self.owner.kind not in ("variable", "constant"):
                        self.add_reference(value, item)  # no name leads to it, but its maker depends on it
                else:
                    value = self.visit_expecting(function, member(expected, name), f"{prefix}{name}."[-200:])
                if value and value != facts.PLAIN:
                    self.add_member(key, name, value)
        return union((facts.RECORD, key), *spread)

    def on_jsx_opening_element(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        text = self.text(name)
        component = self.dotted(name) if name and (not text[0].islower() or "." in text) else None
        if name and component:
            if text.startswith("this."):
                component = member(self.scope.frame.receiver, text[5:])
            self.call(component, text.rpartition(".")[2], name)
        for attribute in node.children_by_field_name("attribute"):
            self.descend(attribute)

    on_jsx_self_closing_element = on_jsx_opening_element

    # Functions

    def on_arrow_function(self, node: Node, expected: Expr = None) -> Expr:
        key = self.anonymous_key()
        scope = self.read_function(node, self.owner, key, expected=expected)
        if name := self.field_text(node, "name"):
            scope.names[name] = (facts.CLOSURE, key)
        return (facts.CLOSURE, key)

    on_function_expression = on_generator_function = on_arrow_function

    def read_method(
        self,
        name: str,
        name_node: Node,
        node: Node,
        function: Node,
        this: Expr,
        class_key: str | None,
        expected: Expr = None,
    ) -> Expr:
        accessor = next((word for word in ("get", "set") if child_of(node, word)), None)
        kind = "property" if accessor else "constructor" if name == "constructor" and class_key else "method"
        symbol = self.symbols[-1]
        if accessor and (symbol.kind, symbol.parent, symbol.name) == (kind, self.owner.index, name):
            self.add_accessor(symbol, name_node, node, function.child_by_field_name("body"))
        else:
            symbol = self.define_function(kind, name, name_node, node, function)
        key = self.anonymous_key() if accessor == "set" else symbol.key
        scope = self.read_function(function, symbol, key, expected=expected)
        if function.type != "arrow_function" or class_key:
            scope.frame.receiver, scope.frame.type = this, class_key
        return (facts.PROPERTY if accessor else facts.FUNCTION, symbol.key)

    def define_function(
        self, kind: str, name: str, name_node: Node, node: Node, function: Node, outer: Node | None = None
    ) -> Symbol:
        """Overload signatures and the implementation after them are one symbol."""
        body, last = function.child_by_field_name("body"), self.symbols[-1]
        overloaded = last.spans and last.spans[-1].body == last.spans[-1].end
        if overloaded and (last.parent, last.name, last.kind) == (self.owner.index, name, kind):
            self.extend(last, name_node, node, body, outer)
            return last
        return self.define(kind, name, name_node, node, body, outer)

    def read_function(self, node: Node, owner: Symbol, key: str, *, expected: Expr = None) -> Scope:
        around = self.scope.frame
        frame = Frame(key, around.type, around.receiver) if node.type == "arrow_function" else Frame(key)
        scope = Scope(self.scope, frame)
        self.later(scope, owner, node, lambda: self._read_body(node, expected))
        return scope

    def _read_body(self, node: Node, expected: Expr) -> None:
        frame = self.scope.frame
        parameters, declared = self.read_signature(node)
        frame.expected = facts.bounded(declared or (expected and (facts.CALL, expected, ())))
        for position, (piece, parameter) in enumerate(zip(parameter_nodes(node), parameters, strict=False)):
            for decorator in piece.children_by_field_name("decorator"):
                self.descend(decorator)
            annotated = piece.child_by_field_name("type") is not None
            value = parameter.type if annotated else expected and (PARAMETER, expected, position, ())
            default = self.visit_expecting(piece.child_by_field_name("value"), value)
            target = piece.child_by_field_name("pattern") or piece
            self.bind(target, value if annotated else value or default, annotated)
            if frame.type and child_of(piece, "accessibility_modifier", "readonly"):
                self.add_member(frame.type, self.text(target), value or default)
        body = node.child_by_field_name("body")
        if body and body.type == "statement_block":
            self.read_statements(body)
        else:
            self.add_return(self.visit_expecting(body, frame.expected))
        if node.child_by_field_name("return_type") is None:
            declared = box("list", union(*frame.yields)) if frame.yields else frame.returns
            if declared and child_of(node, "async") and not frame.yields:
                declared = box("promise", (facts.UNWRAP, declared, "promise"))
        if declared or body is None or any(parameter.type for parameter in parameters):
            self.add_signature(frame.key, parameters, declared)

    def read_statements(self, block: Node) -> None:
        """Function declarations and the names of `var` come first, because they are hoisted."""
        statements = block.named_children
        for declarator in (
            each
            for statement in statements
            if statement.type == "variable_declaration"
            for each in parts(statement)
        ):
            self.scope.names.setdefault(self.field_text(declarator, "name"), None)
        for statement in sorted(statements, key=lambda each: each.type not in _HOISTED):
            self.visit(statement)

    def on_return_statement(self, node: Node) -> None:
        self.add_return(self.visit_expecting(first_part(node), self.scope.frame.expected))

    def on_yield_expression(self, node: Node) -> None:
        value = self.visit_last(node)
        self.scope.frame.yields.append(facts.item(value) if child_of(node, "*") else value)

    def bind(self, target: Node | None, value: Expr, declared: bool = False) -> None:
        """Declares the names of a pattern."""
        if target is None:
            return
        kind = target.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            self.declare(name := self.text(target), value)
            if declared:
                self.scope.declared[name] = value
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            default = self.visit_expecting(target.child_by_field_name("right"), value)
            self.bind(target.child_by_field_name("left"), union(value, default))
        elif kind == "rest_pattern":
            self.bind(parts(target)[0], box("list", value))
        elif kind == "array_pattern":
            for position, child in positioned(target):
                self.bind(child, facts.index(value, position))
        elif kind == "object_pattern":
            for item in parts(target):
                if item.type == "rest_pattern":
                    self.bind(parts(item)[0], value)
                else:
                    key = item.child_by_field_name("key") or item.child_by_field_name("left") or item
                    self.bind(
                        item.child_by_field_name("value") or item, member(value, self.property_name(key))
                    )


_HOISTED = ("function_declaration", "generator_function_declaration", "function_signature")
_TAKES_CONTEXT = FUNCTIONS | {"object", "parenthesized_expression", "ternary_expression"}
