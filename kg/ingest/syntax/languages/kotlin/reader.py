"""Reads Kotlin's files and classes."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Symbol
from kg.ingest.syntax.extract.scopes import Scope
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import annotations, terms
from kg.ingest.syntax.languages.java.base import NO_MODIFIERS, RECEIVERS, ClassScope, Modifiers
from kg.ingest.syntax.languages.java.terms import Invocation, Traits, method_name, this_of
from kg.ingest.syntax.languages.kotlin.members import KotlinMembers
from kg.ingest.syntax.languages.kotlin.repairs import ANNOTATION_MARK, repair
from kg.ingest.syntax.languages.kotlin.statements import TYPES

_BODIES = ("class_body", "enum_class_body")


class KotlinReader(KotlinMembers):
    LAYOUT = """
        [(line_comment) (block_comment)] @comment
        [(string_content) (escape_sequence) (character_literal)] @text
    """

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return repair(source)

    def read_file(self, root: Node) -> None:
        self.interface[terms.FACADE] = ""
        waiting: list[Node] = []
        for statement in parts(root):
            if self._is_detached(statement):
                waiting.append(statement)
                continue
            self.detached[statement.id], waiting = waiting, []
            self.read_statement(statement)

    def _is_detached(self, node: Node) -> bool:
        if node.type not in ("identifier", "call_expression", "navigation_expression"):
            return False
        return self.text(node).startswith(ANNOTATION_MARK) and self.annotation_name(node)[:1].isupper()

    def on_package_header(self, node: Node) -> None:
        self.interface[facts.NAMESPACE] = self._dotted(node)

    def on_import(self, node: Node) -> None:
        if name := self._dotted(node):
            alias = self.name(node.children[-1]) if child_of(node, "as") else ""
            self.read_import(name + ".*" * bool(child_of(node, "*")), node, alias)

    def _dotted(self, node: Node) -> str:
        return ".".join(map(self.name, parts(child_of(node, "qualified_identifier"))))

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or child_of(node, "object")
        if name is None or not self.name(name):
            return
        modifiers, body, owner = self.modifiers(node), child_of(node, *_BODIES), self.owner_key()
        kind = (
            "interface" if child_of(node, "interface") else "enum" if "enum" in modifiers.words else "class"
        )
        kind = "suite" if annotations.is_suite(modifiers.nodes) else kind
        symbol = self.add_symbol(kind, self.name(name) if name.is_named else "Companion", name, node, body)
        key = symbol.key
        self.declare_class(symbol)
        if node.type != "class_declaration":
            self.interface[terms.singleton_key(key)] = key
            self.add_member(key, "INSTANCE", this_of(key))
        if node.type == "companion_object" and owner:
            self.interface[terms.singleton_key(owner)] = key
        self._read_class(symbol, node, modifiers, is_inner=owner is None or "inner" in modifiers.words)

    on_object_declaration = on_companion_object = on_class_declaration

    def on_object_literal(self, node: Node) -> Expr:
        base = self.text(child_of(child_of(node, "delegation_specifiers"), "delegation_specifier"))
        name = base.partition("(")[0].partition("<")[0].partition(" ")[0].rpartition(".")[2] or "object"
        symbol = self.define("class", f"anonymous {name}", node.children[0], node, child_of(node, *_BODIES))
        self.add_reference((facts.CLASS, symbol.key), node)
        self._read_class(symbol, node, NO_MODIFIERS, is_inner=True)
        return this_of(symbol.key)

    def _read_class(self, symbol: Symbol, node: Node, modifiers: Modifiers, *, is_inner: bool) -> None:
        inherits = symbol.kind == "constant" or child_of(node, "delegation_specifiers") is not None
        scope = self.open_class(symbol, modifiers, inherits=inherits)
        around = tuple([each for each in self.receivers() if is_inner or (each and each[0] == facts.CLASS)])
        statics = () if node.type == "object_literal" else ((facts.CLASS, symbol.key),)
        scope.names[RECEIVERS] = (this_of(symbol.key), *statics, *around)
        if symbol.kind == "enum":
            self.make_enum(symbol.key)
            self.add_member(symbol.key, "entries", box("List", this_of(symbol.key)))
        self.initializers[symbol.key] = Scope(scope, scope.frame)
        self.later(scope, symbol, node, lambda: self._header(node, scope, (*statics, *around)))
        outer, owner = self.scope, self.owner
        self.scope, self.owner = scope, symbol
        for member in parts(child_of(node, *_BODIES)):
            self.visit(member)
        self.scope, self.owner = outer, owner

    def _header(self, node: Node, scope: ClassScope, receivers: tuple[Expr, ...]) -> None:
        """Neither the instance nor what it inherits is in scope here."""
        symbol, inherits, scope.inherits = scope.symbol, scope.inherits, False
        self.add_shape(symbol.key, (), self.type_parameters(node))
        self.use_annotations(scope.modifiers)
        bases = [(each, self._base(each)) for each in parts(child_of(node, "delegation_specifiers"))]
        scope.inherits = inherits
        self.enter_block()
        self.scope.names[RECEIVERS] = receivers
        if node.type == "class_declaration" and symbol.kind != "interface":
            self._primary_constructor(child_of(node, "primary_constructor"), scope)
        for specifier, base in bases:
            if call := child_of(specifier, "constructor_invocation"):
                self._delegate(
                    base, self.text(child_of(call, *TYPES)).partition("<")[0].rpartition(".")[2], call, call
                )
            for delegate in parts(child_of(specifier, "explicit_delegation"))[1:]:
                self.visit(delegate)

    def _base(self, specifier: Node) -> Expr:
        call = child_of(specifier, "constructor_invocation")
        base = self.type_in(call or child_of(specifier, "explicit_delegation") or specifier)
        symbol = self.owner
        self.add_base(
            "INHERITS" if call or symbol.kind == "interface" else "IMPLEMENTS", symbol, base, specifier
        )
        return base

    def _delegate(self, made: Expr, name: str, place: Node, holder: Node) -> None:
        given, labels = self.arguments(child_of(holder, "value_arguments"))
        self.invoke(
            Invocation(terms.DELEGATION, made, name, labels=tuple(labels) * any(labels)), place, given
        )

    def _primary_constructor(self, node: Node | None, scope: ClassScope) -> None:
        key = scope.symbol.key
        if node is None and facts.member_key(key, terms.CONSTRUCTOR) in self.interface:
            return
        given = child_of(node, "class_parameters")
        types, traits = self.parameters(given)
        self.generate(key, terms.CONSTRUCTOR, None, types, traits)
        declarations = [each for each in parts(given) if each.type == "class_parameter"]
        for position, (each, name) in enumerate(zip(declarations, traits.names, strict=False), 1):
            held = self.initializers[key].names[name] = self.scope.names[name]
            if child_of(each, "val", "var"):
                self.add_member(key, name, held)
            if "data" in scope.modifiers.words:
                self.generate(key, method_name(f"component{position}"), held)
        if "data" in scope.modifiers.words:
            copy = facts.instance(
                (facts.CLASS, key), map(facts.variable, self.interface[facts.shape_key(key)][1])
            )
            self.generate(key, method_name("copy"), copy, types, Traits(traits.names))

    def on_secondary_constructor(self, node: Node) -> None:
        if not self.owner_key():  # a syntax error has taken its class away
            return
        body, around = child_of(node, "block"), self.owner
        symbol = self.add_symbol(
            "constructor", "constructor", child_of(node, "constructor") or node, node, body
        )
        self.add_function(around.key, terms.CONSTRUCTOR, symbol.key)

        def read() -> None:
            self.use_annotations(self.modifiers(node))
            self.describe(symbol.key, *self.parameters(child_of(node, "function_value_parameters")))
            if call := child_of(node, "constructor_delegation_call"):
                if child_of(call, "this"):
                    self._delegate(this_of(around.key), "this", call, call)
                else:
                    self._delegate(facts.hook(terms.SUPERCLASS, around.key), "super", call, call)
            self.visit(body)

        self.later(self.inner_scope(symbol.key), symbol, node, read)

    def on_anonymous_initializer(self, node: Node) -> None:
        self.later(self.initializer_scope(), self.owner, node, lambda: self.descend(node))

    def on_enum_entry(self, node: Node) -> None:
        if not self.owner_key():
            return
        name, enum = child_of(node, "identifier") or node, self.owner
        symbol = self.add_symbol(
            "constant", self.name(name), name, node, child_of(node, "value_arguments", *_BODIES)
        )
        self.add_value(facts.value_key(symbol.key), this_of(enum.key))
        self.add_member(enum.key, symbol.name, (facts.VARIABLE, symbol.key))
        if child_of(node, "value_arguments"):
            scope = self.inner_scope(symbol.key)
            self.later(scope, symbol, node, lambda: self._delegate(this_of(enum.key), enum.name, name, node))
        if child_of(node, *_BODIES):
            self._read_class(symbol, node, NO_MODIFIERS, is_inner=False)
            self.add_base("INHERITS", symbol, this_of(enum.key), name)

    def on_type_alias(self, node: Node) -> None:
        name = child_of(node, "identifier") or node
        symbol = self.add_symbol("type", self.name(name), name, node, None)
        self.add_member("", symbol.name, (facts.TYPE, symbol.key))

        def read() -> None:
            self.add_shape(symbol.key, (), self.type_parameters(node))
            self.add_value(facts.value_key(symbol.key), self.type_in(node))

        self.later(self.inner_scope(symbol.key), symbol, node, read)


READER = KotlinReader
