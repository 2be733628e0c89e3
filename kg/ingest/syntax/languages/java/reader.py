"""Reads Java's declarations."""

from collections.abc import Iterable

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Symbol
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import annotations, terms
from kg.ingest.syntax.languages.java.base import NO_MODIFIERS, ClassScope, Modifiers
from kg.ingest.syntax.languages.java.expressions import JavaExpressions
from kg.ingest.syntax.languages.java.terms import Invocation, Traits, method_name, this_of

_KINDS = {
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
_HERITAGE = {"superclass": "INHERITS", "extends_interfaces": "INHERITS", "super_interfaces": "IMPLEMENTS"}
_FIELDS = ("field_declaration", "constant_declaration")
_OF_OBJECT = ("equals", "hashCode", "toString")


class JavaReader(JavaExpressions):
    LAYOUT = """
        [(line_comment) (block_comment)] @comment
        [(string_literal) (character_literal)] @text
    """
    IGNORED = (*JavaExpressions.IGNORED, "break_statement", "continue_statement", "module_declaration")

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        words = signature.partition("(")[0].split() if signature[:1] != "@" else signature.split()
        in_interface = self.symbols[symbol.parent].kind == "interface" and "private" not in words
        return in_interface or "public" in words or "protected" in words

    def on_package_declaration(self, node: Node) -> None:
        self.interface[facts.NAMESPACE] = self._dotted(node)

    def on_import_declaration(self, node: Node) -> None:
        if name := self._dotted(node):
            self.read_import(name + ".*" * bool(child_of(node, "asterisk")), node)

    def _dotted(self, node: Node) -> str:
        return "".join(self.text(child_of(node, "scoped_identifier", "identifier")).split())

    def _modifiers(self, node: Node) -> Modifiers:
        first = node.child(0)
        if first is None or first.type != "modifiers":
            return NO_MODIFIERS
        given = first.children
        named = {self.field_text(each, "name").rpartition(".")[2]: each for each in given if each.is_named}
        return Modifiers(frozenset([each.type for each in given]), named)

    def elements(self, annotation: Node) -> Iterable[tuple[str, Node]]:
        for each in parts(annotation.child_by_field_name("arguments")):
            value = each.child_by_field_name("value") or each
            for one in parts(value) if value.type == "element_value_array_initializer" else [value]:
                yield self.field_text(each, "key") or "value", one

    def _define(self, kind: str, name: Node, node: Node, body: Node | None) -> Symbol:
        """Its signature, as shown, starts after its annotations."""
        symbol = self.define(kind, self.text(name), name, node, body)
        first = node.child(0)
        if first and first.type == "modifiers":
            start = next((each for each in first.children if not each.is_named), node.child(1) or node)
            symbol.signature = start.start_byte, symbol.signature[1]
        return symbol

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or name.is_missing:
            return
        modifiers = self._modifiers(node)
        kind = "suite" if annotations.is_suite(modifiers.nodes) else _KINDS.get(node.type, "class")
        symbol = self._define(kind, name, node, body)
        self.declare_class(symbol)
        scope = self.open_class(symbol, modifiers, inherits=bool(child_of(node, *_HERITAGE)))
        if kind == "enum":
            self.make_enum(symbol.key)
        self.later(scope, symbol, node, lambda: self._header(node, scope))
        self._members(body, scope)

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def anonymous_class(self, node: Node, body: Node, base: Expr, name: str) -> Expr:
        symbol = self.define("class", f"anonymous {name}", child_of(node, "new") or node, node, body)
        self._subclass(symbol, body, base, node)
        self.add_reference((facts.CLASS, symbol.key), node)
        return this_of(symbol.key)

    def _subclass(self, symbol: Symbol, body: Node, base: Expr, node: Node) -> None:
        scope = self.open_class(symbol, NO_MODIFIERS, inherits=True)
        self.add_base("INHERITS", symbol, base, node)
        self._members(body, scope)

    def _header(self, node: Node, scope: ClassScope) -> None:
        symbol = scope.symbol
        # What the class inherits is not in scope here, and looking for it would go round in a circle.
        inherits, scope.inherits = scope.inherits, False
        self.add_shape(symbol.key, (), self._type_parameters(node))
        for part in node.named_children:
            if part.type in _HERITAGE:
                for each in parts(child_of(part, "type_list") or part):
                    self.add_base(_HERITAGE[part.type], symbol, base := self.type_of(each), each)
                    if part.type == "superclass":
                        scope.names["<superclass>"] = base
            elif part.type in ("modifiers", "permits"):
                self.descend(part)
        scope.inherits = inherits
        if components := node.child_by_field_name("parameters"):
            self._record(node, components, symbol.key)

    def _record(self, node: Node, components: Node, key: str) -> None:
        types, traits = self._parameters(components)
        for position, name in enumerate(traits.names, 1):
            self.add_member(key, name, held := self.scope.names[name])
            self.generate(key, method_name(f"component{position}"), held)
            if not self._declares(key, method_name(name), 0, node):
                self.generate(key, method_name(name), held)
        if compact := self.scope.names.get("<compact>"):
            self.describe(compact[1], types, traits)
        elif not self._declares(key, terms.CONSTRUCTOR, len(types), node):
            self.generate(key, terms.CONSTRUCTOR, None, types, traits)

    def _declares(self, key: str, member: str, count: int, node: Node) -> bool:
        """Whether a record spells out the member that it would be given."""
        return facts.member_key(key, member) in self.interface and any(
            len(parts(each.child_by_field_name("parameters"))) == count
            and member
            == (
                terms.CONSTRUCTOR
                if each.type == "constructor_declaration"
                else method_name(self.field_text(each, "name"))
            )
            for each in parts(node.child_by_field_name("body"))
        )

    def _type_parameters(self, node: Node) -> tuple[str, ...]:
        given = parts(node.child_by_field_name("type_parameters"))
        names = [self.text(child_of(each, "type_identifier")) for each in given]
        variables = self.declare_variables(names)
        for name, each in zip(names, given, strict=True):
            self.bound_variable(name, [self.type_of(bound) for bound in parts(child_of(each, "type_bound"))])
        return variables

    def _members(self, body: Node | None, scope: ClassScope) -> None:
        """Defines them now, and reads them when all names are known: the types of fields first."""
        outer, owner = self.scope, self.owner
        self.scope, self.owner = scope, scope.symbol
        members = [*parts(body), *parts(child_of(body, "enum_body_declarations"))]
        fields = [each for each in members if each.type in _FIELDS]
        held = [(each, self._constants(each)) for each in fields]
        self.later(scope, scope.symbol, body, lambda: self._fields(held, scope))
        for member in members:
            if member.type in ("block", "static_initializer"):
                self._read_later(member, scope.symbol, None)
            elif member.type not in (*_FIELDS, "enum_body_declarations"):
                self.visit(member)
        self.scope, self.owner = outer, owner

    def _read_later(self, node: Node | None, owner: Symbol, expected: Expr) -> None:
        if node:
            self.later(self.inner_scope(owner.key), owner, node, lambda: self.visit_expecting(node, expected))

    def _constants(self, node: Node) -> dict[str, Symbol]:
        if node.type == "field_declaration" and not {"static", "final"} <= self._modifiers(node).words:
            return {}
        found, declarators = {}, node.children_by_field_name("declarator")
        for each in declarators:
            name, value = each.child_by_field_name("name") or each, each.child_by_field_name("value")
            found[self.text(name)] = self._define("constant", name, each if declarators[1:] else node, value)
            self.note_constant(self.text(name), value)
        return found

    def _fields(self, fields: list[tuple[Node, dict[str, Symbol]]], scope: ClassScope) -> None:
        for node, constants in fields:
            self.owner = next(iter(constants.values()), scope.symbol)
            self.visit(child_of(node, "modifiers"))
            declared = self.type_of(node.child_by_field_name("type"))
            for each in node.children_by_field_name("declarator"):
                name, held = self.field_text(each, "name"), self.with_dimensions(declared, each)
                self._add_field(name, held, constants.get(name))
                self._read_later(each.child_by_field_name("value"), constants.get(name, scope.symbol), held)

    def _add_field(self, name: str, held: Expr, constant: Symbol | None) -> None:
        if constant:
            self.add_value(facts.value_key(constant.key), held)
            held = (facts.VARIABLE, constant.key)
        self.declare(name, held)
        self.add_member(self.scope.frame.key, name, held)

    def on_enum_constant(self, node: Node) -> None:
        if not self.owner_key():  # a syntax error has taken its enum away
            return
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        enum, given = self.owner, node.child_by_field_name("arguments")
        symbol = self._define("constant", name, node, given or body)
        self._add_field(symbol.name, this_of(enum.key), symbol)
        if given or facts.member_key(enum.key, terms.CONSTRUCTOR) in self.interface:
            call = Invocation(terms.DELEGATION, this_of(enum.key), enum.name)
            self.later(
                self.inner_scope(symbol.key), symbol, node, lambda: self.invoke(call, name, parts(given))
            )
        if body:
            self._subclass(symbol, body, this_of(enum.key), name)

    # Methods

    def on_method_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None:
            return
        modifiers, owner = self._modifiers(node), self.owner_key()
        is_constructor = node.type.endswith("constructor_declaration")
        kind = (
            "constructor"
            if is_constructor
            else self.method_kind(modifiers, public="public" in modifiers.words)
        )
        symbol = self._define(kind, name, node, body)
        if owner is not None:
            self.add_function(
                owner, terms.CONSTRUCTOR if is_constructor else method_name(symbol.name), symbol.key
            )
        if owner and not body and self.owner.kind == "interface" and symbol.name not in _OF_OBJECT:
            self.interface.setdefault(terms.abstract_key(owner), symbol.key)
        if node.type == "compact_constructor_declaration":
            self.scope.names["<compact>"] = (facts.FUNCTION, symbol.key)
            self._read_later(body, symbol, None)
            return

        def read() -> None:
            variables = self._type_parameters(node)
            types, traits = self._parameters(node.child_by_field_name("parameters"))
            static, private = "static" in modifiers.words, "private" in modifiers.words
            traits = Traits(*traits[:3], variables, None, private, static)
            self.describe(symbol.key, types, traits, None if static or private else owner)
            result = self.with_dimensions(self.type_of(node.child_by_field_name("type")), node)
            self.add_result(symbol.key, result)
            self.scope.frame.expected = result
            for part in (*modifiers.nodes.values(), child_of(node, "throws"), body):
                self.visit(part)
            self.add_routes(modifiers, name)

        self.later(self.inner_scope(symbol.key), symbol, node, read)

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def _parameters(self, node: Node | None) -> tuple[list[Expr], Traits]:
        """Declares them too."""
        types: list[Expr] = []
        names, vararg = [], -1
        for each in parts(node):
            if each.type == "formal_parameter":
                name = self.field_text(each, "name")
                held = declared = self.with_dimensions(self.type_of(each.child_by_field_name("type")), each)
            elif each.type == "spread_parameter":
                name, vararg = self.text(child_of(each, "variable_declarator")), len(types)
                declared = next(filter(None, map(self.type_of, parts(each))), None)
                held = box(terms.ARRAY, declared)
            else:
                continue
            if (first := each.child(0)) and first.type == "modifiers":
                self.descend(first)
            self.declare(name, held)
            names.append(name)
            types.append(declared)
        return types, Traits(tuple(names), tuple([at for at in range(len(types)) if at != vararg]), vararg)


READER = JavaReader
