"""Reads Ruby's definitions, and the calls that define things."""

import re
from collections.abc import Callable

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Handler, Symbol, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import META, Expr, instance, member, union
from kg.ingest.syntax.languages.ruby.expressions import Context, ExpressionReader
from kg.ingest.syntax.languages.ruby.rules import (
    EXAMPLES,
    EXTEND,
    GIVES,
    INCLUDE,
    INHERITED,
    LOCAL,
    OBJECT,
    PREPEND,
    SUPERCLASS,
    constant_key,
    full_name_key,
    method_key,
    relation_key,
)

_CLASS_MAKERS = {
    "Class.new": "class",
    "Struct.new": "struct",
    "Data.define": "struct",
    "Module.new": "module",
}
_SUITES = "describe context feature shared_examples shared_examples_for shared_context".split()
_TESTS = "it specify example scenario test should".split()
_CALLBACKS = re.compile(r"(before|after|around)_\w+|validate|helper_method")  # they take the names of methods
_INCLUDER: Expr = (facts.NOTHING, "includer")  # the parameter of `self.included`


class RubyReader(ExpressionReader):
    LAYOUT = r"""
        (comment) @comment
        [(string_content) (escape_sequence) (heredoc_content) (character) (uninterpreted)] @text
        (string "\"" @omit)
        (block ["{" "}"] @omit)
        (do_block ["do" "end"] @omit)
        (then "then" @omit)
        [(argument_list) (method_parameters) (parenthesized_statements)] @parens
        [(string) (bare_string) (bare_symbol) (escape_sequence) (block) (do_block) (binary) (unary)
         (conditional) (range) (assignment)] @group
        (call) @group
        (call method: (_) @block)
        (argument_list "," @omit . ")")
    """
    IGNORED = ("comment", "nil", "undef", "string_content")
    LITERALS = ("integer", "float", "true", "false", "simple_symbol", "heredoc_beginning")
    EXPORTS_ALL = False

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._private: set[str] = set()  # keys

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return symbol.key not in self._private

    def _inside(self, symbol: Symbol, scope: Scope, context: Context, read: Callable[[], Expr]) -> Expr:
        around = self.owner, self.scope, self.context, self.fork
        self.owner, self.scope, self.context, self.fork = symbol, scope, context, None
        try:
            return read()
        finally:
            self.owner, self.scope, self.context, self.fork = around

    # Classes

    def _full_name(self, written: str) -> str:
        """Of a constant that is being defined. In `A::B`, `A` may be one of the modules around it."""
        nesting, (first, separator, _) = self.context.nesting, written.partition("::")
        if not first:
            return written[2:]
        for outer in nesting if separator else ():
            if constant_key(f"{outer}::{first}") in self.interface:
                return f"{outer}::{written}"
            if outer.rpartition("::")[2] == first:
                return outer.removesuffix(first) + written
        return f"{nesting[0]}::{written}" if nesting else written

    def on_class(self, node: Node) -> None:
        name, body = node.child_by_field_name("name") or node.child(0), node.child_by_field_name("body")
        parent = first_part(node.child_by_field_name("superclass"))
        symbol, context = self._open(node.type, name, node, body, parent)
        context = context._replace(nesting=(context.full_name, *context.nesting))
        self._inside(symbol, Scope(None, Frame(symbol.key)), context, lambda: self.visit(body))

    on_module = on_class

    def _open(
        self, kind: str, name: Node, node: Node, body: Node | None, parent: Node | None
    ) -> tuple[Symbol, Context]:
        written = self.constant_path(name) or self.field_text(name, "name") or "?"
        full = self._full_name(written)
        symbol = self.define(kind, written.lstrip(":").replace("::", "."), name, node, body)
        self.interface.setdefault(constant_key(full), (facts.CLASS, symbol.key))
        context = self._class_context(symbol, full)
        if parent:
            base = self._inside(symbol, self.scope, self.context, lambda: self.visit(parent))
            if base and self.constant_path(parent) == written and self.context.nesting:
                # `class Error < Error` cannot mean itself.
                base = (facts.GLOBAL, f"{' '.join(self.context.nesting[1:])}|{written}")
            self._relate(full, SUPERCLASS, base)
            self.inherit("INHERITS", symbol, instance(base), parent)
        return symbol, context

    def _class_context(self, symbol: Symbol, full: str) -> Context:
        self.interface[full_name_key(symbol.key)] = full
        return Context((META, self_type(symbol.key)), full, False, self.context.nesting, "", symbol.key)

    def _relate(self, full: str, relation: str, other: Expr) -> None:
        self.append(relation_key(full, relation), facts.bounded(other))

    def on_singleton_class(self, node: Node) -> None:
        context = self._singleton_context(node.child_by_field_name("value"))
        self._inside(
            self.owner, Scope(None, self.scope.frame), context, lambda: self.visit_field(node, "body")
        )

    def _singleton_context(self, target: Node | None) -> Context:
        context, written = self.context, self.text(target)
        if context.on_class and written in ("self", context.full_name.rpartition("::")[2], context.full_name):
            return context._replace(singleton=True, private=False)
        self.visit(target)
        return Context(None, "", True, context.nesting)

    def on_assignment(self, node: Node) -> Expr:
        target, source = node.child(0), node.child_by_field_name("right")
        if not (written := self.constant_path(target)):
            return super().on_assignment(node)
        if source and source.type == "call":
            maker = self.constant_path(source.child_by_field_name("receiver")).lstrip(":")
            if kind := _CLASS_MAKERS.get(f"{maker}.{self.field_text(source, 'method')}"):
                self._made_class(kind, target, node, source)
                return None
        owner = self.owner
        symbol = self.owner = self.define(
            "constant", written.lstrip(":").replace("::", "."), target, node, source
        )
        self.add_value(facts.value_key(symbol.key), value := self.visit(source))
        self.owner = owner
        self.add_value(constant_key(self._full_name(written)), (facts.VARIABLE, symbol.key))
        return value

    def _made_class(self, kind: str, name: Node, node: Node, call: Node) -> None:
        arguments, block = parts(call.child_by_field_name("arguments")), call.child_by_field_name("block")
        symbol, context = self._open(
            kind, name, node, block, arguments[0] if arguments and kind == "class" else None
        )
        if kind == "struct":
            self._relate(context.full_name, SUPERCLASS, None)
            self._inside(symbol, self.scope, context, lambda: self._attributes("attr_accessor", arguments))
        if block:
            self._inside(symbol, self.scope, context, lambda: self.read_block(block))

    # Methods

    def on_method(self, node: Node) -> None:
        context, name = self.context, node.child_by_field_name("name") or node.child(0)
        if node.type == "singleton_method":
            context = self._singleton_context(node.child_by_field_name("object"))
        symbol, context = self._method(self.text(name), name, node, node.child_by_field_name("body"), context)
        self._read_method(symbol, Scope(None, Frame(symbol.key)), context, node)

    on_singleton_method = on_method

    def _method(
        self, name: str, at: Node, node: Node, body: Node | None, context: Context, kind: str = ""
    ) -> tuple[Symbol, Context]:
        """Returns the symbol, and the context of its body."""
        if not kind:
            on_instances = not context.singleton and context.full_name != OBJECT
            kind = ("constructor" if name == "initialize" else "method") if on_instances else "function"
        symbol = self.define(kind, name or "?", at, node, body)
        if context.private:
            self._private.add(symbol.key)
        if context.full_name:
            self.add_value(
                method_key(context.full_name, context.singleton, name), (facts.FUNCTION, symbol.key)
            )
        receiver = self_type(context.key) if context.key else None
        return symbol, context._replace(
            receiver=(META, receiver) if context.singleton and receiver else receiver, method=name
        )

    def _read_method(self, symbol: Symbol, scope: Scope, context: Context, node: Node) -> None:
        def read() -> None:
            self.context = context
            self.declare_parameters(parameters := node.child_by_field_name("parameters"))
            if context.singleton and context.method in ("included", "prepended") and parts(parameters):
                self.declare(self.text(parts(parameters)[0]), _INCLUDER)
            if result := union(self.visit_field(node, "body"), scope.frame.returns):
                self.add_signature(symbol.key, (), result)

        self.later(scope, symbol, node, read)

    def on_alias(self, node: Node) -> None:
        self._alias([self.literal(each) or self.text(each) for each in parts(node)])

    def _alias(self, names: list[str]) -> None:
        context = self.context
        if len(names) == 2 and all(names) and context.key:
            new, old = (method_key(context.full_name, context.singleton, name) for name in names)
            receiver = context.receiver if context.singleton else self_type(context.key)
            self.interface[new] = self.interface.get(old) or facts.hook(INHERITED, receiver, names[1])

    def _attributes(self, macro: str, arguments: list[Node]) -> None:
        for argument in arguments:
            if name := self.literal(argument):
                first = name + "=" if macro == "attr_writer" else name
                symbol, context = self._method(first, argument, argument, None, self.context, "property")
                if macro == "attr_accessor":
                    self.add_value(
                        method_key(context.full_name, context.singleton, name + "="),
                        (facts.FUNCTION, symbol.key),
                    )
                self.add_signature(symbol.key, (), member(context.receiver, "@" + name))

    # Calls that declare

    def on_call(self, node: Node) -> Expr:
        name, target = self.field_text(node, "method"), node.child_by_field_name("receiver")
        context = self.context
        if target is None or (name in _SUITES and self.constant_path(target).lstrip(":") == "RSpec"):
            if name in ("require", "require_relative", "autoload", "load"):
                self._require(name, node)
            elif not context.method and self._declares(name, node):
                return None
        elif name == "extend" and target.type == "identifier" and self.lookup(self.text(target)) == _INCLUDER:
            for argument in parts(node.child_by_field_name("arguments")):
                self._relate(context.full_name, GIVES, self.visit(argument))
        elif (
            name in (INCLUDE, PREPEND, EXTEND)
            and not context.method
            and (written := self.constant_path(target))
        ):
            for argument in parts(node.child_by_field_name("arguments")) if not context.nesting else ():
                self._relate(written.lstrip(":"), name, self.visit(argument))
        elif name == "configure" and self.constant_path(target).lstrip(":") == "RSpec":
            self._configure_examples(node.child_by_field_name("block"))
        return super().on_call(node)

    def _configure_examples(self, block: Node | None) -> None:
        """`config.include Helpers`, unless a filter limits it to some groups."""
        for call in parts(block.child_by_field_name("body")) if block else ():
            relation = self.field_text(call, "method")
            arguments = parts(call.child_by_field_name("arguments"))
            if (
                relation in (INCLUDE, EXTEND)
                and len(arguments) == 1
                and (written := self.constant_path(arguments[0]))
            ):
                self._relate(EXAMPLES, relation, self.constant(written))

    def on_identifier(self, node: Node) -> Expr:
        if node.text == b"module_function" and self.context.on_class:
            self._relate(self.context.full_name, EXTEND, (facts.CLASS, self.context.key))
            return None
        if node.text in (b"private", b"protected", b"public") and not self.context.method:
            self.context = self.context._replace(private=node.text == b"private")
            return None
        return super().on_identifier(node)

    def _require(self, name: str, node: Node) -> None:
        for argument in parts(node.child_by_field_name("arguments"))[-1:]:
            if path := self.literal(argument):
                self.add_star(self.add_import("./" + path if name == "require_relative" else path, node))

    def _declares(self, name: str, node: Node) -> bool:
        """Reads a call outside any method if it is a declaration, and says whether it was."""
        context, block = self.context, node.child_by_field_name("block")
        arguments = parts(node.child_by_field_name("arguments"))
        if block and (name in _SUITES or name in _TESTS) and self._test(name, node, arguments, block):
            return True
        if not context.on_class:
            return False
        first = self.literal(arguments[0]) if arguments else ""
        if name in (INCLUDE, PREPEND, EXTEND):
            self._mix_in(EXTEND if context.singleton else name, arguments)
        elif name in ("attr", "attr_reader", "attr_writer", "attr_accessor"):
            self._attributes(name, arguments)
        elif name == "private" and arguments:  # `private def f`, or `private :f`
            self.context = context._replace(private=True)
            for argument in arguments:
                self.visit(argument)
                named = self.interface.get(
                    method_key(context.full_name, context.singleton, self.literal(argument))
                )
                if named and named[0] == facts.FUNCTION:
                    self._private.add(named[1])
            self.context = context
        elif name == "alias_method":
            self._alias([self.literal(each) for each in arguments])
        elif name == "module_function":
            self._relate(context.full_name, EXTEND, (facts.CLASS, context.key))
            return False
        elif block and name == "class_methods":
            self._class_methods(node, block)
        elif block and (first or name == "subject") and (name == "define_method" or self._is_helper(name)):
            at = arguments[0] if arguments else node.child(0)
            symbol, inner = self._method(
                first or name, at, node, block, context, "" if name == "define_method" else "property"
            )
            if first and name.startswith("subject"):
                self.add_value(method_key(context.full_name, False, "subject"), (facts.FUNCTION, symbol.key))
            self._read_method(symbol, Scope(self.scope, Frame(symbol.key)), inner, block)
        elif block and (
            name in ("before", "after", "around", "setup", "teardown", "define_method")
            or _CALLBACKS.fullmatch(name)
        ):
            self._inside(self.owner, self.scope, self._instance_context(name), lambda: self.read_block(block))
        else:
            for argument in arguments if _CALLBACKS.fullmatch(name) else ():
                if argument.type == "simple_symbol":
                    self.refer(member(self_type(context.key), self.literal(argument)), argument)
            return False
        return True

    def _mix_in(self, relation: str, arguments: list[Node]) -> None:
        context = self.context
        for argument in reversed(arguments):
            other = (facts.CLASS, context.key) if argument.type == "self" else self.visit(argument)
            if other and other[0] == facts.GLOBAL and self.constant_path(argument):
                other = (facts.GLOBAL, other[1] + "|")
            self._relate(context.full_name, relation, other)
            if relation == INCLUDE and self.owner.key == context.key:
                self.inherit("INHERITS", self.owner, instance(other), argument)
            if relation == EXTEND and self.constant_path(argument).endswith("Concern"):
                self._relate(context.full_name, GIVES, self.constant(f"::{context.full_name}::ClassMethods"))

    def _class_methods(self, node: Node, block: Node) -> None:
        """A concern's `class_methods do` defines its module `ClassMethods`."""
        full = self.context.full_name + "::ClassMethods"
        symbol = self.define("module", "ClassMethods", node.child(0), node, block)
        self.interface.setdefault(constant_key(full), (facts.CLASS, symbol.key))
        self._inside(symbol, self.scope, self._class_context(symbol, full), lambda: self.read_block(block))

    # Tests

    def _is_helper(self, name: str) -> bool:
        return name.rstrip("!") in ("let", "subject") and self.owner.kind == "suite"

    def _instance_context(self, block_name: str) -> Context:
        """For a block that a framework runs on an instance of the class."""
        return self.context._replace(receiver=self_type(self.context.key), method=LOCAL + block_name)

    def _test(self, name: str, node: Node, arguments: list[Node], block: Node) -> bool:
        """A group of examples is a subclass of the group or test class around it."""
        context, owner = self.context, self.owner
        nested = context.on_class and (
            owner.kind == "suite" or owner.name.endswith(("Test", "Spec")) or owner.name.startswith("Test")
        )
        starts = (
            name in _SUITES and name != "context" and owner.kind in ("file", "module") and bool(arguments)
        )
        if not (nested or starts):
            return False
        at = arguments[0] if arguments else node.child(0)
        title = self.text(at).strip("\"':").replace("::", ".")
        symbol = self.define_titled("suite" if name in _SUITES else "test", title, at, node, block)
        described = self._inside(symbol, self.scope, context, lambda: [*map(self.visit, arguments), None][0])
        if symbol.kind == "test":
            inner = self._instance_context(name)
        else:
            inner = self._class_context(symbol, LOCAL + symbol.key)
            self._relate(inner.full_name, SUPERCLASS, (facts.CLASS, context.key) if nested else None)
        scope = Scope(self.scope, Frame(symbol.key))
        if symbol.kind == "suite" and described and described[0] == facts.GLOBAL:
            scope.names["described_class"] = described
        self._inside(symbol, scope, inner, lambda: self.read_block(block))
        return True


READER = RubyReader
