"""Reads Elixir's definitions."""

from collections.abc import Iterable
from textwrap import dedent

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Handler, Symbol
from kg.ingest.syntax.facts import GLOBAL, MEMBER, Expr
from kg.ingest.syntax.languages.elixir.expressions import Context, ExpressionReader
from kg.ingest.syntax.languages.elixir.rules import BEHAVIOUR, CALLBACK, PRIVATE, identity_key, module_key

_FUNCTIONS = {
    **dict.fromkeys(("def", "defp", "defdelegate"), "function"),
    **dict.fromkeys(("defmacro", "defmacrop", "defguard", "defguardp"), "macro"),
}
_TESTS = {"test": "test", "property": "test", "describe": "suite"}
# Attributes that instruct the compiler or ExUnit, and are no constants.
_RESERVED = frozenset(
    """
    after_compile before_compile compile deprecated derive describetag dialyzer enforce_keys external_resource
    fallback_to_any file impl moduletag on_definition on_load optional_callbacks tag vsn
    """.split()
)


class ElixirReader(ExpressionReader):
    LAYOUT = """
        (comment) @comment
        (unary_operator operator: "@" operand: (call target: (identifier) @name)
         (#any-of? @name "doc" "moduledoc" "typedoc")) @omit
        [(quoted_content) (escape_sequence) (char)] @text
        [(block) (arguments)] @parens
        (binary_operator) @group
        (unary_operator operator: ["!" "not" "-" "+" "^" "&"]) @group
        ((call target: (_) @block) @group (#not-match? @block "^(module|type)?doc$"))
    """
    IGNORED = ("comment", "identifier", "atom", "quoted_content")
    EXPORTS_ALL = False

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._functions: dict[str, Symbol] = {}  # by member key
        self._doc: str | None = None  # these two wait for the next definition
        self._specs: list[Node] = []

    def on_call(self, node: Node) -> None:
        target = node.child(0)
        name = self.text(target) if target.type == "identifier" else ""
        is_definition = (
            name in _FUNCTIONS or name in _TESTS or name in ("defmodule", "defprotocol", "defimpl")
        )
        arguments = self.arguments(node) if is_definition else []
        if name == "using" and self.owner.kind == "module" and self.context.uses:  # of a case template
            symbol = self.define("macro", name, target, node, self._body(node, []))
            self.add_member(self.context.home, "__using__/1", (facts.FUNCTION, symbol.key))
            self._read_inside(symbol, self._within(symbol), parts(node)[1:])
        elif not arguments:
            self.read_call(node)
        elif name in _FUNCTIONS:
            self._function(name, node, arguments)
        elif name not in _TESTS:
            self._module(name, node, arguments)
        elif arguments[0].type == "string" and self.owner.kind in ("module", "suite") and self.context.uses:
            title = self.text(arguments[0]).strip('"')
            symbol = self.define_titled(_TESTS[name], title, arguments[0], node, self._body(node, arguments))
            self._read_inside(symbol, self._within(symbol), [*arguments, *parts(node)[2:]])
        else:
            self.read_call(node)

    def _body(self, node: Node, arguments: list[Node]) -> Node | None:
        last = node.child(node.child_count - 1)
        if last.type == "do_block":
            return last
        return arguments[-1] if len(arguments) > 1 and arguments[-1].type == "keywords" else None

    def _within(self, symbol: Symbol) -> Context:
        return self.context._replace(around=(symbol.key, *self.context.around))

    def _read_inside(self, symbol: Symbol, context: Context, nodes: Iterable[Node | None]) -> None:
        around = self.owner, self.context, self.enter_block()
        self.owner, self.context = symbol, context
        try:
            for node in nodes:
                self.visit(node)
        finally:
            self.owner, self.context, self.scope = around

    # Modules

    def _module(self, macro: str, node: Node, arguments: list[Node]) -> None:
        name, body, outer = arguments[0], self._body(node, arguments), self.context
        written = self.text(name) if name.type in ("alias", "atom") else self.module_name(name)
        full, protocol = self.module_name(name), None
        if macro == "defimpl":
            protocol, subject = self.module_at(name), self.options(arguments).get("for")
            subject_name = self.module_name(subject) if subject else outer.module
            written = f"{full}.{subject_name}" if subject_name else full
            full = subject_name and written
        elif name.type == "alias" and outer.home and not written.startswith("Elixir."):
            first = written.partition(".")[0]
            full = outer.module and f"{outer.module}.{written}"
            self.declare(first, (GLOBAL, f"{outer.module}.{first}"))
        symbol = self.define(
            "interface" if macro == "defprotocol" else "module", written or "module", name, node, body
        )
        if full:
            self.add_value(module_key(full), (facts.CLASS, symbol.key))
        self.context = inner = Context(
            full, symbol.key, (symbol.key, *outer.around), outer.uses, outer.unquoted
        )
        if protocol:
            self.add_directive(BEHAVIOUR, protocol)
        self.context = outer
        self._read_inside(symbol, inner, [*arguments[1:], *parts(node)[2:]])

    # Functions

    def _head(self, head: Node) -> tuple[Node | None, list[Node], list[Node]]:
        """A function's name, unless a macro computes it, its parameters and its guards."""
        guards = []
        while head.type == "binary_operator" and self.field_text(head, "operator") in ("when", "::"):
            guards += head.children_by_field_name("right")
            head = head.child(0)
        if head.type in ("binary_operator", "unary_operator"):
            return head.child_by_field_name("operator"), parts(head), guards
        name = head.child(0) if head.type == "call" else head
        if name.type != "identifier" or name.text == b"unquote":
            return (
                None,
                [name, *self.arguments(head)] if name.type == "call" else self.arguments(head),
                guards,
            )
        return name, self.arguments(head), guards

    def _function(self, macro: str, node: Node, arguments: list[Node]) -> None:
        at, parameters, guards = self._head(arguments[0])
        code = [*parameters, *guards, *arguments[1:], *parts(node)[2:]]
        if at is None:
            self._read_inside(self.owner, self.context, code)
            return
        name, home, body = self.text(at), self.context.home, self._body(node, arguments)
        prefix = PRIVATE if macro.endswith("p") else ""
        defaults = sum(self.field_text(parameter, "operator") == "\\\\" for parameter in parameters)
        names = [f"{prefix}{name}/{len(parameters) - omitted}" for omitted in range(defaults + 1)]
        if symbol := self._functions.get(facts.member_key(home, names[0])):  # another clause
            self.add_span(symbol, at, node, body)
            symbol.end_line = node.end_point[0] + 1
        else:
            in_protocol = self.owner.kind == "interface"
            symbol = self.define_titled("method" if in_protocol else _FUNCTIONS[macro], name, at, node, body)
            if body and body.type == "keywords":  # without the comma
                symbol.signature = node.start_byte, arguments[0].end_byte
            self._functions[facts.member_key(home, names[0])] = symbol
            self.interface[identity_key(symbol.key)] = home, tuple(names)
            for each in [*names, CALLBACK + names[0]] if in_protocol else names:
                self.interface[facts.member_key(home, each)] = (facts.FUNCTION, symbol.key)
        symbol.doc, self._doc = symbol.doc or self._doc, None
        owner, self.owner = self.owner, symbol
        while self._specs:
            self.refer_to_modules(self._specs.pop())
        if macro == "defdelegate":
            options = self.options(arguments)
            name = self.text(options["as"])[1:] if "as" in options else name
            module = self.module_at(options.get("to")) or self.visit(options.get("to"))
            self.call((MEMBER, module, f"{name}/{len(parameters)}"), name, at)
            code = parameters
        self.owner = owner
        self._read_inside(symbol, self._within(symbol), code)

    # Attributes

    def on_unary_operator(self, node: Node) -> Expr:
        operator, operand = node.child(0).type, first_part(node)
        if operand is None:
            return None
        if operator == "&":
            return self.read_capture(operand)
        if operator == "@" and operand.type == "identifier":
            name = "@" + self.text(operand)
            return self.refer(self.lookup(name), node) if self.scope.holding(name) else None
        if operator == "@" and operand.type == "call" and (arguments := self.arguments(operand)):
            self._attribute(operand.child(0), node, arguments[0])
        else:
            self.visit(operand)
        return None

    def _attribute(self, at: Node, node: Node, value: Node) -> None:
        name = self.text(at)
        if name in ("doc", "typedoc", "moduledoc"):
            if value.type in ("string", "sigil"):
                text = dedent(
                    "".join([self.text(part) for part in parts(value) if part.type != "sigil_name"])
                )
                if name == "moduledoc":
                    self.owner.doc = text
                else:
                    self._doc = text
        elif name == "spec":
            self._specs.append(value)
        elif name in ("type", "typep", "opaque", "callback", "macrocallback"):
            self._declaration(name.endswith("callback"), node, value)
        elif name == "behaviour":
            if module := self.refer(self.module_at(value), value):
                self.add_directive(BEHAVIOUR, module)
        elif name in _RESERVED or self.owner.kind not in ("module", "interface", "suite"):
            self.visit(value)
        else:
            owner = self.owner
            symbol = self.owner = self.define("constant", "@" + name, at, node, value)
            held = self.visit(value)
            self.owner = owner
            self.add_value(facts.value_key(symbol.key), held)
            self.declare(symbol.name, (facts.VARIABLE, symbol.key))

    def _declaration(self, is_callback: bool, node: Node, value: Node) -> None:
        """A type or a callback."""
        at, parameters, results = self._head(value)
        if at is None:
            return
        owner, body = self.owner, None if is_callback else next(iter(results), None)
        symbol = self.owner = self.define("method" if is_callback else "type", self.text(at), at, node, body)
        symbol.doc, self._doc = self._doc, None
        if is_callback:
            self.add_member(
                self.context.home, f"{CALLBACK}{symbol.name}/{len(parameters)}", (facts.FUNCTION, symbol.key)
            )
        self.refer_to_modules(value)
        self.owner = owner


READER = ElixirReader
