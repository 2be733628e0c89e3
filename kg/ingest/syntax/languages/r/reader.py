"""Reads R."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import line_of
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import FUNCTION, MEMBER, Expr, instance, union
from kg.ingest.syntax.languages.r.rules import generic_key

Argument = tuple[str, Node | None, Node]  # name, value, the whole
_TESTS = {"test_that": "test", "it": "test", "describe": "suite"}
_QUOTING = ("quote", "bquote", "substitute", "expression")
_PIPES = ("|>", "%>%", "%<>%", "%T>%")
_ASSIGNMENTS = ("<-", "=", "<<-", "->", "->>")


class RReader(Reader):
    LAYOUT = """
        (comment) @comment
        (string) @string
        (parenthesized_expression) @parens
        [(binary_operator) (unary_operator) (argument)] @group
        (call) @block
    """
    IGNORED = ("null",)
    LITERALS = ("string", "float", "integer", "true", "false")

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._variables: dict[str, Symbol] = {}
        self._roxygen: dict[int, str] = {}  # by line

    def on_comment(self, node: Node) -> None:
        text = (node.text or b"").decode(errors="replace")
        if text.startswith("#'"):
            self._roxygen[line_of(node)] = text[2:].strip()

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return not symbol.name.startswith(".")

    def _name(self, node: Node | None) -> str:
        """A name may be written in backticks or quotes."""
        if node is None or node.type not in ("identifier", "string"):
            return ""
        return self.text(node).strip("`\"'")

    def _called(self, node: Node | None) -> str:
        """The name of the function that this calls, without its package."""
        function = node.child(0) if node and node.type == "call" else None
        if function and function.type == "namespace_operator":
            function = function.child_by_field_name("rhs")
        return self._name(function)

    def _arguments(self, node: Node | None) -> list[Argument]:
        listed = node.child_by_field_name("arguments") if node else None
        return [
            (self._name(each.child_by_field_name("name")), each.child_by_field_name("value"), each)
            for each in (listed.children_by_field_name("argument") if listed else ())
        ]

    def _define(self, kind: str, name: str, at: Node, whole: Node, body: Node | None) -> Symbol:
        symbol = self.define_titled(kind, name, at, whole, body)  # a dot is part of a name
        lines: list[str] = []
        while (above := self._roxygen.pop(symbol.start_line - len(lines) - 1, None)) is not None:
            lines.append(above)
        if lines:  # a blank doc keeps a block of nothing but tags from being taken for a comment
            symbol.doc = ("\n" + "\n".join(reversed(lines))).partition("\n@")[0] or " "
        return symbol

    # Names

    def on_identifier(self, node: Node) -> Expr:
        return self.refer(self.lookup(self._name(node)), node)

    def _qualified(self, node: Node) -> tuple[Expr, str, Node]:
        """For `a$b` and `a::b`: what it names, `b`, and the node of that."""
        at = node.child_by_field_name("rhs") or node
        name = self._name(at)
        if node.type == "namespace_operator":
            owner = self.add_import(self._name(node.child(0)) or "base", node, (name,))
        else:
            owner = self.visit(node.child(0))
        return (MEMBER, owner, name), name, at

    def on_extract_operator(self, node: Node) -> Expr:
        value, _, at = self._qualified(node)
        return self.refer(value, at) if value and value[1] else None

    on_namespace_operator = on_extract_operator

    def on_argument(self, node: Node) -> Expr:
        return self.visit_field(node, "value")

    # Operators

    def on_binary_operator(self, node: Node) -> Expr:
        operator = self.field_text(node, "operator")
        if operator in _ASSIGNMENTS:
            target, source = node.child(0), node.child_by_field_name("rhs")
            if source and operator[0] == "-":
                target, source = source, target
            return self._assignment(node, target, source, outward=len(operator) == 3)
        chain = []
        while node.type == "binary_operator" and self.field_text(node, "operator") not in _ASSIGNMENTS:
            chain.append(node)  # pipelines nest to the left
            node = node.child(0)
        value = self.visit(node)
        for link in reversed(chain):
            operator, right = self.field_text(link, "operator"), link.child_by_field_name("rhs")
            if operator[:1] == "%":
                self.call(self.lookup(operator), operator, link.child_by_field_name("operator") or link)
            if operator in _PIPES and right and right.type in ("identifier", "namespace_operator"):
                value = self.call(*self._callee(right))
            else:
                other = self.visit(right)
                value = other if operator in _PIPES else union(value, other) if operator == "%||%" else None
        return value

    def _assignment(self, node: Node, target: Node, source: Node | None, *, outward: bool) -> Expr:
        name = self._name(target)
        if name and source and source.type == "function_definition":
            value = self._function("function", name, target, node, source)
        elif name and source and self._called(source) == "R6Class":
            value = self._class(name, target, node, source)
        elif name and self.scope is self.top and self.owner is self.file:
            value = self._variable(name, target, node, source)
        else:
            value = self.visit(source)
        if not name:
            self._replace(target, value)
        elif not outward:
            self.assign(self.scope, name, value)
        elif scope := (self.scope.parent or self.top).holding(name):
            around, self.scope = self.scope, Scope(scope, self.scope.frame)
            self.reassign(name, value)
            self.scope = around
        return value

    def _variable(self, name: str, at: Node, node: Node, source: Node | None) -> Expr:
        if symbol := self._variables.get(name):
            self.add_span(symbol, at, node, source)
        else:
            symbol = self._variables[name] = self._define(
                "constant" if name.isupper() else "variable", name, at, node, source
            )
        self.owner = symbol
        self.add_value(facts.value_key(symbol.key), self.visit(source))
        self.owner = self.file
        return (facts.VARIABLE, symbol.key)

    def _replace(self, target: Node, value: Expr) -> None:
        """Assigns to a part of something."""
        if target.type == "call":  # `f(x) <- v` calls `f<-`
            name = self._called(target) + "<-"
            self.call(self.lookup(name) if target.child(0).type == "identifier" else None, name, target)
            self.visit_field(target, "arguments")
        elif target.type == "extract_operator":
            owner = self.visit(target.child(0))
            name = self._name(target.child_by_field_name("rhs"))
            frame = self.scope.frame
            if value and frame.type and owner == frame.receiver:
                self.add_member(frame.type, name, value)
        else:
            self.visit(target)

    # Functions and classes

    def _function(self, kind: str, name: str, at: Node, whole: Node, node: Node) -> Expr:
        symbol = self._define(kind, name, at, whole, node.child_by_field_name("body"))
        self._read_later(symbol, symbol.key, node)
        return (facts.PROPERTY if kind == "property" else FUNCTION, symbol.key)

    def on_function_definition(self, node: Node) -> Expr:
        self._read_later(self.owner, key := self.anonymous_key(), node)
        return (facts.CLOSURE, key)

    def _read_later(self, owner: Symbol, key: str, node: Node) -> None:
        def read() -> None:
            listed = node.child_by_field_name("parameters")
            parameters = listed.children_by_field_name("parameter") if listed else []
            for parameter in parameters:
                self.declare(self._name(parameter.child(0)), None)
            for parameter in parameters:
                self.visit_field(parameter, "default")
            if result := union(self.visit_field(node, "body"), frame.returns):
                self.add_signature(key, (), result)

        frame = Frame(key, self.scope.frame.type, self.scope.frame.receiver)
        self.later(Scope(self.scope, frame), owner, node, read)

    def _class(self, name: str, at: Node, whole: Node, call: Node) -> Expr:
        symbol = self._define("class", name, at, whole, call.child_by_field_name("arguments"))
        key, around = symbol.key, (self.owner, self.scope)
        self.owner, self.scope = symbol, Scope(self.scope, Frame(key, key, receiver := self_type(key)))
        self.scope.names.update({"self": receiver, "private": receiver, "super": (facts.SUPER, key)})
        self.add_member(key, "new", (facts.META, receiver))
        for section, value, _ in self._arguments(call):
            if section == "inherit" and value:
                self.add_shape(key, [base := instance(self.visit(value))])
                self.inherit("INHERITS", symbol, base, value)
            elif section in ("public", "private", "active", "") and self._called(value) == "list":
                for field, source, item in self._arguments(value):
                    if field and source and source.type == "function_definition":
                        kind = "constructor" if field == "initialize" else "method"
                        kind = "property" if section == "active" else kind
                        self.add_member(key, field, self._function(kind, field, item.child(0), item, source))
                    elif (held := self.visit(source)) and field:
                        self.add_member(key, field, held)
            else:
                self.visit(value)
        self.owner, self.scope = around
        return (facts.CLASS, key)

    def _s4(self, function: str, node: Node, arguments: list[Argument], at: Node) -> bool:
        """Reads `setGeneric` or `setMethod`. A method is named as in S3, `generic.Class`."""
        name = self._name(at)
        body = next(
            (value for _, value, _ in arguments if value and value.type == "function_definition"), None
        )
        if body is None or not name:
            return False
        if function == "setGeneric":
            self.declare(name, self._function("function", name, at, node, body))
            self.interface[generic_key(self.symbols[-1].key)] = True
        else:
            signature = arguments[1][1] if len(arguments) > 1 else None
            first = next((value for _, value, _ in self._arguments(signature)), signature)
            self._function("method", f"{name}.{self._name(first) or 'ANY'}", at, node, body)
        return True

    # Calls

    def _callee(self, node: Node) -> tuple[Expr, str, Node]:
        if node.type in ("extract_operator", "namespace_operator"):
            return self._qualified(node)
        if not (name := self._name(node)):
            return self.visit(node), "", node
        scope = self.scope.holding(name)
        while scope and scope.names[name] == facts.PLAIN:  # a call passes over what is no function
            scope = scope.parent.holding(name) if scope.parent else None
        return scope.names[name] if scope else (facts.GLOBAL, name), name, node

    def on_call(self, node: Node) -> Expr:
        arguments = self._arguments(node)
        function, first = self._called(node), arguments[0][1] if arguments else None
        if first and not self.scope.holding(function):
            if function == "return":
                self.add_return(self.visit(first))
                return None
            if (
                function in _TESTS
                and first.type == "string"
                and len(arguments) == 2
                and self.owner.kind in ("file", "suite")
            ):
                self._test(_TESTS[function], node, first, arguments[1][1])
                return None
            if function in ("setGeneric", "setMethod") and self._s4(function, node, arguments, first):
                return None
            if function in ("library", "require", "source", "sys.source"):
                self._load(function, node, first, arguments)
                return None
            if function == "UseMethod":
                self.interface[generic_key(self.scope.frame.key)] = True
            elif function == "do.call" and first.type in ("identifier", "string", "namespace_operator"):
                self.call(*self._callee(first))
        callee, name, at = self._callee(node.child(0))
        if function in _QUOTING:
            return self.call(callee, name, at)
        outer = self.scope
        if function == "local":
            self.scope = Scope(outer, outer.frame)
        values = [self.visit(value) for _, value, _ in arguments]
        self.scope = outer
        result = self.call(callee, name, at, values[:1] if function in ("invisible", "structure") else ())
        if function == "list":
            return self._record(arguments, values)
        return values[0] if function == "local" and values else result

    def _record(self, arguments: list[Argument], values: list[Expr]) -> Expr:
        """A list that may hold functions, as a module or an object does."""
        fields = [
            (name, value)
            for (name, _, _), value in zip(arguments, values, strict=True)
            if name and value and value != facts.PLAIN
        ]
        if not fields:
            return None
        key = self.anonymous_key()
        for name, value in fields:
            self.add_member(key, name, value)
        return (facts.RECORD, key)

    def _load(self, function: str, node: Node, first: Node, arguments: list[Argument]) -> None:
        if function.endswith("source"):
            pieces = (
                [value for _, value, _ in self._arguments(first)]
                if self._called(first) in ("here", "file.path")
                else [first]
            )
            known = pieces and all(piece and piece.type == "string" for piece in pieces)
            specifier = "./" + "/".join(map(self._name, pieces)) if known else ""
        else:
            computed = first.type != "string" and any(name == "character.only" for name, _, _ in arguments)
            specifier = "" if computed else self._name(first)
        if specifier:
            self.add_star(self.add_import(specifier, node))
        else:
            self.visit(first)

    def _test(self, kind: str, node: Node, at: Node, body: Node | None) -> None:
        around = self.owner, self.scope
        self.owner = self._define(kind, self._name(at), at, node, body)
        self.scope = Scope(self.scope, Frame(self.owner.key))
        self.visit(body)
        self.owner, self.scope = around

    # Control flow

    on_braced_expression = on_parenthesized_expression = Reader.visit_last

    def on_if_statement(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        fork, value = self.start_fork(), None
        for arm in ("consequence", "alternative"):
            value = union(value, self.visit_field(node, arm))
            fork.end_arm()
        self.end_fork(fork)
        return value

    def on_for_statement(self, node: Node) -> None:
        self.visit_field(node, "sequence")
        self.assign(self.scope, self._name(node.child_by_field_name("variable")), None)
        self.visit_field(node, "body")


READER = RReader
