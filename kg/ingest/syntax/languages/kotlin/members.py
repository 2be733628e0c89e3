"""Reads Kotlin's functions and properties, and the modifiers that all declarations have."""

from collections.abc import Iterable

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Handler, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.base import NO_MODIFIERS, Modifiers
from kg.ingest.syntax.languages.java.terms import Traits, method_name
from kg.ingest.syntax.languages.kotlin.expressions import KotlinExpressions
from kg.ingest.syntax.languages.kotlin.repairs import ANNOTATION_MARK
from kg.ingest.syntax.languages.kotlin.statements import TYPES

_OVERRIDABLE = frozenset(("abstract", "open", "override"))


class KotlinMembers(KotlinExpressions):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.detached: dict[int, list[Node]] = {}  # top-level annotations, by the id of their declaration
        self.initializers: dict[str, Scope] = {}  # by class: where its constructor's parameters are known

    # Annotations

    def on_file_annotation(self, node: Node) -> None:
        given = self.values_of(Modifiers(frozenset(), {self.annotation_name(node): node}))
        for name in given.get("JvmName", {}).get("value", ()):
            self.interface[terms.FACADE] = name[1:]

    def annotation_name(self, node: Node) -> str:
        return (
            self.text(node)
            .partition("(")[0]
            .lstrip(ANNOTATION_MARK + "@")
            .replace(":", ".")
            .rpartition(".")[2]
        )

    def modifiers(self, node: Node) -> Modifiers:
        given = [*self.detached.get(node.id, ()), *parts(child_of(node, "modifiers"))]
        words = frozenset([self.text(each) for each in given if each.type.endswith("_modifier")])
        named = {self.annotation_name(each): each for each in given if not each.type.endswith("_modifier")}
        return Modifiers(words, named) if given else NO_MODIFIERS

    def elements(self, annotation: Node) -> Iterable[tuple[str, Node]]:
        call = child_of(annotation, "constructor_invocation") or annotation
        for value, label in zip(*self.arguments(child_of(call, "value_arguments")), strict=True):
            values = parts(value) if value.type == "collection_literal" else [value]
            if value.type == "call_expression":  # arrayOf
                values = self.arguments(child_of(value, "value_arguments"))[0]
            yield from ((label or "value", each) for each in values)

    def use_annotations(self, modifiers: Modifiers) -> None:
        for name, node in modifiers.nodes.items():
            if node.type != "annotation":
                self.refer_to_type(self.type_name(name), node)
                node = child_of(node, "value_arguments") or node
            self.descend(node)

    def add_symbol(self, kind: str, name: str, name_node: Node, node: Node, body: Node | None) -> Symbol:
        """Its annotations belong to it, but not to the signature that is shown."""
        symbol = self.define(kind, name, name_node, node, body)
        if detached := self.detached.get(node.id):
            symbol.start_at(detached[0])
        if (first := node.child(0)) and first.type == "modifiers":
            start = next((each for each in parts(first) if each.type != "annotation"), node.child(1) or node)
            symbol.signature = start.start_byte, symbol.signature[1]
        return symbol

    def type_parameters(self, node: Node) -> tuple[str, ...]:
        given = parts(child_of(node, "type_parameters"))
        if not given:
            return ()
        variables = self.declare_variables([self.name(child_of(each, "identifier")) for each in given])
        for each in (*given, *parts(child_of(node, "type_constraints"))):
            self.bound_variable(self.name(child_of(each, "identifier")), [self.type_in(each)])
        return variables

    # Functions

    def on_function_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), child_of(node, "function_body")
        if name is None:
            return
        modifiers, owner = self.modifiers(node), self.owner_key()
        private = "private" in modifiers.words
        symbol = self.add_symbol(
            self.method_kind(modifiers, public=not private), self.name(name), name, node, body
        )
        member = method_name(symbol.name)
        if owner is None:
            self.scope.names[member] = facts.union(self.scope.names.get(member), (facts.FUNCTION, symbol.key))
        else:
            self.add_function(owner, member, symbol.key)
        if owner and not body and self.owner.kind == "interface":
            self.interface.setdefault(terms.abstract_key(owner), symbol.key)

        def read() -> None:
            variables = self.type_parameters(node)
            self.use_annotations(modifiers)
            receiver, result = self._receiver_and_result(node, symbol.name)
            types, traits = self.parameters(child_of(node, "function_value_parameters"))
            traits = traits._replace(variables=variables, receiver=receiver, private=private)
            self.describe(symbol.key, types, traits, owner if "override" in modifiers.words else None)
            self.add_result(symbol.key, self._body(body, result))
            self.add_routes(modifiers, name)

        self.later(self.inner_scope(symbol.key), symbol, node, read)

    def on_anonymous_function(self, node: Node) -> Expr:
        outer, self.scope = self.scope, self.inner_scope("")
        _, result = self._receiver_and_result(node, "")
        types, _ = self.parameters(child_of(node, "function_value_parameters"))
        result = self._body(child_of(node, "function_body"), result)
        self.scope = outer
        return (facts.LAMBDA, tuple(types), result)

    def _receiver_and_result(self, node: Node, label: str) -> tuple[Expr, Expr]:
        """Brings the receiver into scope."""
        receiver = last = None
        for part in node.children:
            if part.type in TYPES:
                last = self.type_of(part)
            elif part.type in (".", "function_value_parameters", "variable_declaration") and last:
                receiver, last = last, None
        if receiver:
            self.add_receiver(receiver, label)
        return receiver, last

    def _body(self, node: Node | None, declared: Expr) -> Expr:
        """The result."""
        self.scope.frame.expected = declared
        values = [self.visit_expecting(each, declared) for each in parts(node)]
        return declared or (values[-1] if values and child_of(node, "=") else None)

    def parameters(self, node: Node | None) -> tuple[list[Expr], Traits]:
        """Declares them too, and reads their defaults."""
        types: list[Expr] = []
        required: list[int] = []
        names, vararg = [], -1
        # In a function, modifiers and defaults stand beside the parameter; in a class, inside it.
        flat = [
            one
            for each in (node.children if node else ())
            for one in (each.children if each.type in ("parameter", "class_parameter") else (each,))
        ]
        previous = ""
        for part in (each for each in flat if not each.is_extra):
            if previous == "=" and types:
                required = [at for at in required if at != len(types) - 1]
                self.visit_expecting(part, types[-1])
            elif part.type.endswith("modifiers"):
                vararg = len(types) if "vararg" in map(self.text, parts(part)) else vararg
                self.descend(part)
            elif part.type == "identifier":
                required += [len(types)] * (vararg != len(types))
                names.append(self.name(part))
                types.append(None)
                self.declare(names[-1], None)
            elif part.type in TYPES and types:
                types[-1] = self.type_of(part)
                self.declare(
                    names[-1], box(terms.ARRAY, types[-1]) if vararg == len(types) - 1 else types[-1]
                )
            previous = part.type
        return types, Traits(tuple(names), tuple(required), vararg)

    # Properties

    def initializer_scope(self) -> Scope:
        around = self.initializers.get(self.owner.key, self.scope)
        return Scope(around, around.frame)

    def on_property_declaration(self, node: Node) -> None:
        declared = child_of(node, "variable_declaration", "multi_variable_declaration")
        owner, name = self.owner_key(), child_of(declared, "identifier")
        if owner is None or name is None:
            self.bind(declared, self._initial_value(node, self.type_in(declared)))
            return
        modifiers, word = self.modifiers(node), self.name(name)
        kind, symbol = self._property_kind(node, modifiers, owner), self.owner
        scope = self.initializer_scope()
        if kind:
            body = child_of(node, "=", "getter", "setter", "property_delegate")
            symbol = self.add_symbol(kind, word, name, node, body)
        if kind == "constant":
            self.note_constant(word, _initializer(node))

        def read() -> None:
            variables = self.type_parameters(node)
            self.use_annotations(modifiers)
            receiver, held = self._receiver_and_result(node, word)[0], self.type_in(declared)
            held = self._accessors(node, self._initial_value(node, held))
            if kind == "property":
                self.add_result(symbol.key, held)
                held = (facts.PROPERTY, symbol.key)
            elif kind:
                self.add_value(facts.value_key(symbol.key), held)
                held = (facts.VARIABLE, symbol.key)
            if receiver:
                self.add_function(owner, terms.extension_name(word), symbol.key)
                traits = Traits(variables=variables, receiver=receiver, private="private" in modifiers.words)
                self.describe(symbol.key, (), traits)
            else:
                self.add_member(owner, word, held)

        self.later(scope, symbol, node, read)

    def _property_kind(self, node: Node, modifiers: Modifiers, owner: str) -> str | None:
        """A property that only stores a value is a field, and no symbol."""
        if "const" in modifiers.words:
            return "constant"
        has_code = any(
            child_of(each, "function_body") for each in parts(node) if each.type in ("getter", "setter")
        )
        if has_code or child_of(node, ".", "property_delegate"):
            return "property"
        if not owner:
            return "variable"
        return "property" if self.owner.kind == "interface" or modifiers.words & _OVERRIDABLE else None

    def _initial_value(self, node: Node, declared: Expr) -> Expr:
        value = self.visit_expecting(_initializer(node), declared)
        if delegate := child_of(node, "property_delegate"):
            value = self.operate(self.visit_last(delegate), "getValue", delegate, None, None)
        return declared or value

    def _accessors(self, node: Node, held: Expr) -> Expr:
        """The property's type. What is inferred is only a type, whatever the expression names."""
        for accessor in parts(node):
            if accessor.type in ("getter", "setter"):
                # The constructor's parameters are not in scope here.
                outer, self.scope = self.scope, Scope(self.enclosing_class() or self.top, Frame(""))
                self.scope.names.update(outer.names)
                self.declare("field", held)
                self.declare(self.name(child_of(accessor, "identifier")), held)
                result = self._body(child_of(accessor, "function_body"), held)
                held, self.scope = held or (result if accessor.type == "getter" else None), outer
        return (
            held if held is None or held[0] in (facts.INSTANCE, facts.BOX) else facts.hook(terms.COMMON, held)
        )


def _initializer(node: Node) -> Node | None:
    equals = child_of(node, "=")
    return equals and next((each for each in parts(node) if each.start_byte >= equals.end_byte), None)
