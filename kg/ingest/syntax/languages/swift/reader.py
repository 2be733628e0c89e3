"""Reads Swift's declarations."""

import re

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.blanks import blank
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Parameter, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, union
from kg.ingest.syntax.languages.swift import terms
from kg.ingest.syntax.languages.swift.expressions import ExpressionReader
from kg.ingest.syntax.languages.swift.terms import PRIVATE, Slot

_KINDS = {"actor": "class", "protocol": "interface"}
_UNNAMED = {"init": "constructor", "deinit": "method", "subscript": "property"}
_ACCESS = re.compile(r"(?<![\w@])((file)?private|internal|package|public|open)\b(?!\()")
_UNPARSED = re.compile(
    rb"""^[ \t]*\#(if|elseif|else|endif)\b.* | nonisolated\(unsafe\) | @_\w+(?=[ ]) | (?<=\[)~
    | (?<=[:>][ ])sending(?=[ ][@\w(]) | (?<=switch[ ])consume(?=[ ]\w)""",
    re.MULTILINE | re.VERBOSE,
)
_NOT_CLOSURES = re.compile(r"(\[.*\]|String|Int|Double|Bool)\??")


class SwiftReader(ExpressionReader):
    LAYOUT = """
        [(comment) (multiline_comment)] @comment
        [(line_str_text) (multi_line_str_text) (raw_string_literal) (str_escaped_char)] @text
    """
    IGNORED = ("comment", "multiline_comment", "value_argument_label", "key_path_expression", "attribute")
    EXPORTS_ALL = False
    OVERLOADS = True

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._imports: list[tuple[str, Node]] = []
        self._extended = ""  # the type's name, directly inside an extension
        self._access = ""  # what an extension gives its members
        self._members: Scope = self.top  # where a declaration is no local one

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        """The grammar lacks some newer modifiers, and knows `#if` only in places. Every branch is read."""
        return _UNPARSED.sub(lambda found: blank(found[0]), source)

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return symbol.is_public

    def finish(self) -> None:
        names = tuple(sorted(self.used_names))
        for module, node in self._imports:
            self.add_import(module, node, names)

    def on_import_declaration(self, node: Node) -> None:
        module = "".join(self.text((parts(node) or [node])[-1]).partition(".")[0].split())
        self._imports.append((module, node))
        self.append(terms.IMPORTS, module)
        if terms.TESTABLE in self._modifiers(node):
            self.append(terms.IMPORTS, terms.TESTABLE)

    def _modifiers(self, node: Node) -> str:
        first = node.child(0)
        return self.text(first) if first and first.type in ("modifiers", "attribute") else ""

    def _define(self, kind: str, name: str, at: Node, node: Node, body: Node | None) -> Symbol:
        """An extension is no symbol: its members are named after the type."""
        is_added = self._extended and self.scope is self._members
        symbol = self.define(kind, f"{self._extended}.{name}" if is_added else name, at, node, body)
        inherited = self._access if is_added else "public" * (self.symbols[symbol.parent].kind == "interface")
        symbol.is_public = (self._access_of(node) or inherited) in ("public", "open")
        return symbol

    def _access_of(self, node: Node) -> str:
        found = _ACCESS.search(self._modifiers(node))
        return found[0] if found else ""

    def _publish(self, name: str, value: Expr, node: Node) -> None:
        if self.scope is not self._members:
            self.declare(name.removesuffix("()"), value)
            return
        if (self._extended or not self.context) and (self._access_of(node) or self._access).endswith(
            "private"
        ):
            name = PRIVATE + name
        self.add_member(self.context, name, value)
        self._note_extension(name)

    def _note_extension(self, member: str) -> None:
        key = terms.extensions_key(self._extended.rpartition(".")[2], member)
        if self._extended and self.context not in self.interface.get(key, ())[-1:]:
            self.append(key, self.context)

    # Types

    def _type_parameters(self, node: Node) -> list[str]:
        """Declares them, with the bounds that a `where` clause gives."""
        names = []
        for group in parts(node):
            if group.type not in ("type_parameters", "type_constraints"):
                continue
            for each in parts(group):
                inner = parts(parts(each)[0]) if each.type == "type_constraint" else parts(each)
                if not inner or not (name := self.text(inner[0])).isidentifier():
                    continue
                names += [name] * (each.type == "type_parameter")
                known = self.this if name == "Self" else (self.scope.names.get(name) or (None, None))[1]
                bound = union(known and known[2], self.type_of(inner[-1]) if inner[1:] else None)
                if name == "Self":
                    self.this = facts.variable(name, bound)
                else:
                    self.declare(name, (facts.META, facts.variable(name, bound)))
        return names

    def on_class_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        kind = self.field_text(node, "declaration_kind")
        state = self.scope, self.owner, self.context, self.this, self._extended, self._access, self._members
        if kind == "extension":
            key, itself = self.anonymous_key(), self.type_of(name)
            extended = {"array_type": "Array", "dictionary_type": "Dictionary"}.get(name.type)
            self._extended = extended or self.text(name).partition("<")[0]
            self._access = self._access_of(node)
        else:
            is_suite = "@Suite" in self._modifiers(node)
            symbol = self._define(
                "suite" if is_suite else _KINDS.get(kind, kind or "class"), self.text(name), name, node, body
            )
            self._publish(symbol.name, (facts.CLASS, key := symbol.key), node)
            self.owner, self._extended, self._access = symbol, "", ""
            itself = facts.instance((facts.CLASS, key))
        self.enter_block()
        self._members, self.this = self.scope, facts.variable(facts.SELF, itself)
        variables = self._type_parameters(node)
        bases = [each for each in parts(node) if each.type == "inheritance_specifier"]
        self.add_shape(key, [self.type_of(each) for each in bases], variables)
        for variable in variables:  # for its extensions
            self.add_member(key, variable, self.scope.names[variable])
        if kind == "protocol":
            self.interface[terms.protocol_key(key)] = True
        elif kind != "extension" and any(self.text(each) == "XCTestCase" for each in bases):
            self.owner.kind = "suite"
        self.interface[terms.context_key(key)] = self.this, self.context
        self.context = key
        if bases:
            self._note_extension("")
        for each in parts(body):
            self.visit(each)
        self.scope, self.owner, self.context, self.this, self._extended, self._access, self._members = state

    on_protocol_declaration = on_class_declaration

    def on_typealias_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        symbol = self._define("type", self.text(name), name, node, None)
        self._publish(symbol.name, (facts.TYPE, symbol.key), node)
        outer, owner, self.owner = self.enter_block(), self.owner, symbol
        self.add_shape(symbol.key, (), self._type_parameters(node))
        self.add_value(facts.value_key(symbol.key), self.type_of(parts(node)[-1]))
        self.scope, self.owner = outer, owner

    def on_associatedtype_declaration(self, node: Node) -> None:
        name, *bounds = node.children_by_field_name("name") or [node]
        bound = self.type_of(bounds[0]) if bounds else None
        self._publish(self.text(name), (facts.META, facts.variable(self.text(name), bound)), node)

    def on_enum_entry(self, node: Node) -> None:
        inner = parts(node)
        for each, following in zip(inner, [*inner[1:], node], strict=True):
            if each.type == "simple_identifier":
                value = self.this
                if following.type == "enum_type_parameters":
                    types = [self.type_of(given) for given in parts(following) if given.type.endswith("type")]
                    value = facts.native(self.this, *types)
                self._publish(self.text(each), value, node)

    # Functions

    def on_function_declaration(self, node: Node) -> None:
        children = {child.type: child for child in node.children}
        word = node.type.removesuffix("_declaration")
        at = (children.get(word) if word in _UNNAMED else node.child_by_field_name("name")) or node
        name = self.text(at).strip("`")
        body = children.get("function_body") or children.get("computed_property")
        is_member = bool(self.context) and self.scope is self._members
        kind = _UNNAMED.get(word, "method" if is_member else "function")
        in_suite = is_member and self.owner.kind == "suite"
        is_xctest = in_suite and name.startswith("test") and "parameter" not in children
        if is_xctest or re.search(r"@Test\b", self._modifiers(node)):
            kind = "test"
        symbol = self._define(kind, name, at, node, body)
        self._publish(
            facts.INDEX_MEMBER if word == "subscript" else terms.functions_name(name),
            (facts.FUNCTION, symbol.key),
            node,
        )
        if is_member and kind == "method":
            self.interface[terms.owner_key(symbol.key)] = self.context
        state = self.scope, self.owner, self.this
        self.scope, self.owner = Scope(self.scope, frame := Frame(symbol.key)), symbol
        self._type_parameters(node)
        parameters, slots = self._parameters(node)
        if arrow := children.get("->"):
            results = [
                each
                for each in parts(node)
                if each.start_byte > arrow.start_byte and each.type.endswith("type")
            ]
            frame.expected = self.type_of(results[0]) if results else None
        self.add_signature(symbol.key, parameters, frame.expected)
        self.interface[terms.slots_key(symbol.key)] = slots
        self._accessors(body)
        self.scope, self.owner, self.this = state

    on_protocol_function_declaration = on_init_declaration = on_function_declaration
    on_deinit_declaration = on_subscript_declaration = on_function_declaration

    def _parameters(self, node: Node) -> tuple[list[Parameter], tuple[Slot, ...]]:
        parameters, slots = [], []
        children = [child for child in node.children if not child.is_extra]
        for at, each in enumerate(children):
            if each.type != "parameter":
                continue
            names = [
                self.text(inner).strip("`") for inner in parts(each) if inner.type == "simple_identifier"
            ] or [""]
            written = next((inner for inner in parts(each) if inner.type.endswith("type")), None)
            declared, repeats = self.type_of(written), each.children[-1].type == "..."
            default = (
                children[at + 2 : at + 3] if children[at + 1 :][:1] and children[at + 1].type == "=" else []
            )
            for value in default:
                self.visit_expecting(value, declared)
            self.declare(names[-1], box("list", declared) if repeats else declared)
            parameters.append(Parameter(declared, bool(default), repeats))
            slots.append(
                (names[0], bool(default) or repeats, repeats, not _NOT_CLOSURES.fullmatch(self.text(written)))
            )
        return parameters, tuple(slots)

    def _accessors(self, body: Node | None) -> None:
        self.body(body)
        for accessor in parts(body):
            if accessor.type != "statements":
                own = [self.text(each) for each in parts(accessor) if each.type == "simple_identifier"]
                for name in own or ("newValue", "oldValue"):
                    self.declare(name, self.scope.frame.expected)
                self.body(accessor)

    # Variables

    def on_property_declaration(self, node: Node) -> None:
        bindings: list[list[Node]] = []
        for each in parts(node):
            if each.type == "pattern":
                bindings.append([each])
            elif bindings:
                bindings[-1].append(each)
        for pattern, *rest in bindings:
            self._variable(
                node if len(bindings) == 1 else pattern, pattern, {each.type: each for each in rest}
            )

    on_protocol_property_declaration = on_property_declaration

    def _variable(self, node: Node, pattern: Node, rest: dict[str, Node]) -> None:
        annotation, observers = rest.pop("type_annotation", None), rest.pop("willset_didset_block", None)
        computed = rest.pop("computed_property", None) or rest.pop("protocol_property_requirements", None)
        source, at = next(iter(rest.values()), None), pattern.child_by_field_name("bound_identifier")
        outer, owner, symbol = self.scope, self.owner, None
        if at and outer is self._members and (computed or not self.context):
            constant = any(
                self.text(each) == "let" for each in parts(node)[:2] if each.type == "value_binding_pattern"
            )
            kind = "property" if computed else "constant" if constant else "variable"
            symbol = self.owner = self._define(kind, self.text(at), at, node, computed or source)
        declared = self.type_of(annotation)
        value = self.visit_expecting(source, declared)
        held = declared or value
        if computed or observers:
            self.scope = Scope(outer, Frame("", expected=held))
            self._accessors(computed or observers)
        self.scope, self.owner = outer, owner
        if symbol and computed:
            self.add_signature(symbol.key, (), held)
            self.interface[terms.owner_key(symbol.key)] = self.context
            held = (facts.PROPERTY, symbol.key)
        elif symbol:
            self.add_value(facts.value_key(symbol.key), held)
            held = (facts.VARIABLE, symbol.key)
        if at:
            self._publish(self.text(at), held, node)
        else:
            self.bind(pattern.children, held, binds=True)


READER = SwiftReader
