"""Reads Dart's declarations."""

import re
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.blanks import blank
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Parameter, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, member
from kg.ingest.syntax.languages.dart import rules
from kg.ingest.syntax.languages.dart.expressions import static
from kg.ingest.syntax.languages.dart.rules import STATIC, UNNAMED
from kg.ingest.syntax.languages.dart.statements import StatementReader

_KINDS = {"mixin_declaration": "trait", "enum_declaration": "enum"}
_VARIABLES = ("static_final_declaration_list", "initialized_identifier_list", "identifier_list")
# Abstract fields, and the labels of loops.
_UNPARSED = re.compile(
    rb"^[ \t]+(abstract(?= (?!class|base|final class|interface|mixin))|\w+:(?=\s+(for|while|do)\b))",
    re.MULTILINE,
)


class DartReader(StatementReader):
    LAYOUT = """
        [(comment) (documentation_comment)] @comment
        (string_literal) @string
    """
    IGNORED = (
        "comment",
        "documentation_comment",
        "label",
        "library_name",
        "part_of_directive",
        "symbol_literal",
    )
    EXPORTS_ALL = False

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return _UNPARSED.sub(lambda found: found[0] if found[1] == b"default:" else blank(found[0]), source)

    def read_file(self, root: Node) -> None:
        self._declarations(root.children, "")

    def on_import_specification(self, node: Node) -> None:
        shown, hidden, prefix, uri = None, list[str](), "", ""
        for each in parts(node):
            if each.type == "combinator":
                names = tuple(map(self.text, parts(each)))
                if each.child(0).type == "show":
                    shown = names
                else:
                    hidden += names
            elif each.type == "identifier":
                prefix = self.text(each)
            elif each.type.endswith("uri"):
                uri = "".join(self.text(each.child(0)).removeprefix("r").strip("'\"").split())
        self.add_import(uri, node)
        if node.type == "part_directive":
            self.append(rules.PARTS, uri)
        else:
            key = rules.EXPORTS if node.type == "library_export" else rules.IMPORTS
            self.append(key, (uri, prefix, shown, tuple(hidden)))

    on_library_export = on_part_directive = on_import_specification

    def _declarations(self, nodes: Sequence[Node], owner: str) -> None:
        """The pieces of a declaration are siblings: annotations, a type, a signature, a body."""
        nodes = [node for node in nodes if not node.is_extra and node.type not in ("{", "}", ";", ",")]
        first = 0
        for at, node in enumerate(nodes):
            inner = (
                node.children
                if node.type in ("declaration", "method_signature")
                else nodes[first : at + 1][-20:]
            )
            signature = next((each for each in inner if each.type.endswith("_signature")), None)
            variables = next((each for each in inner if each.type in _VARIABLES), None)
            if signature:
                body = next((each for each in nodes[at + 1 : at + 2] if each.type == "function_body"), None)
                symbol = self._function(signature, inner, body, owner)
                _stretch(symbol, nodes[first], body or node, body)
                symbol.signature = node.start_byte, signature.end_byte
            elif variables:
                self._variables(variables, inner, nodes[first], owner)
            elif node.type == "enum_constant":
                self._enum_constant(node, owner)
            elif node.type.endswith(
                ("_definition", "_declaration", "_directive", "_export", "_alias", "ERROR")
            ):
                self.visit(node)
            elif node.type not in ("function_body", "library_name"):
                continue
            first = at + 1

    def _publish(self, owner: str, name: str, value: Expr, *, is_static: bool = False) -> None:
        self.add_member(owner, name, value)
        if not owner:
            return
        in_class = self.scope.frame.type is not None
        self.declare(name, member(self.scope.frame.receiver, name) if in_class else value)
        if is_static:
            self.add_member(owner, STATIC + name, value)
        elif not in_class and owner not in self.interface.get(rules.extensions_key(name), ())[-1:]:
            self.append(rules.extensions_key(name), owner)

    # Types

    def _type_parameters(self, node: Node) -> list[str]:
        names = []
        for each in (
            each for given in parts(node) if given.type == "type_parameters" for each in parts(given)
        ):
            inner = {child.type: child for child in parts(each)}
            self.declare(name := self.text(inner.get("type_identifier")), facts.variable(name))
            if bound := inner.get("type_bound"):
                self.declare(name, facts.variable(name, self.type_in(bound.children)))
            names.append(name)
        return names

    def on_class_definition(self, node: Node) -> None:
        head = child_of(node, "mixin_application_class") or node
        children = {child.type: child for child in parts(head)}
        name, body = children.get("identifier", node), children.get("class_body") or children.get("enum_body")
        outer, owner = self.scope, self.owner
        symbol = self.owner = self.define(_KINDS.get(node.type, "class"), self.text(name), name, node, body)
        self.add_member("", symbol.name, (facts.CLASS, symbol.key))
        self.scope = Scope(outer, frame := Frame(symbol.key, symbol.key))
        variables = self._type_parameters(head)
        frame.receiver = facts.instance((facts.CLASS, symbol.key), map(self.lookup, variables))
        extends = children.get("superclass") or children.get("mixin_application") or head
        children |= {child.type: child for child in parts(extends)}
        mixins, interfaces = (
            self.types_in(children[kind].children) if kind in children else []
            for kind in ("mixins", "interfaces")
        )
        inherited = [*reversed(mixins), *self.types_in(extends.children)]  # the last mixin wins
        self.add_shape(symbol.key, [*inherited, *interfaces], variables)
        frame.expected = inherited[-1] if inherited else None
        for label, bases in (("INHERITS", inherited), ("IMPLEMENTS", interfaces)):
            for base in bases:
                self.inherit(label, symbol, base, name)
        if field := children.get("representation_declaration"):
            self._publish(symbol.key, self.field_text(field, "name"), self.type_in(field.children))
        if node.type == "enum_declaration":
            self._publish(symbol.key, "values", box("list", frame.receiver), is_static=True)
        self._declarations(body.children if body else (), symbol.key)
        self.scope, self.owner = outer, owner

    on_mixin_declaration = on_enum_declaration = on_extension_type_declaration = on_class_definition

    def on_extension_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        outer, owner = self.scope, self.owner
        if name:
            self.owner = self.define("class", self.text(name), name, node, body)
            self.add_member("", self.owner.name, (facts.CLASS, self.owner.key))
        key = self.owner.key if name else self.anonymous_key()
        self.scope = Scope(outer, frame := Frame(key))
        variables = self._type_parameters(node)
        frame.receiver = self.type_in(node.children)
        self.add_shape(key, (), variables)
        self.add_signature(key, [Parameter(frame.receiver)], box("tuple", *map(facts.variable, variables)))
        self._declarations(body.children if body else (), key)
        self.scope, self.owner = outer, owner

    def on_type_alias(self, node: Node) -> None:
        children = node.children
        at = next((at for at, each in enumerate(children) if each.type in ("=", "formal_parameter_list")), 0)
        name = next((each for each in reversed(children[:at]) if each.type == "type_identifier"), None)
        if name is None:
            return
        outer, owner = self.enter_block(), self.owner
        symbol = self.owner = self.define("type", self.text(name), name, node, None)
        self.add_member("", symbol.name, (facts.TYPE, symbol.key))
        self.add_shape(symbol.key, (), self._type_parameters(node))
        if children[at].type == "=":
            aliased = self.type_in(children[at:])
        else:
            aliased = self.function_type(children[at], self.type_in(children[: children.index(name)]))
        self.add_value(facts.value_key(symbol.key), aliased)
        self.scope, self.owner = outer, owner

    def _enum_constant(self, node: Node, owner: str) -> None:
        self._publish(owner, self.field_text(node, "name"), self.scope.frame.receiver, is_static=True)
        self.sibling_values([each for each in parts(node) if each.type.startswith("argument")])

    # Functions and variables

    def _function(self, node: Node, siblings: Sequence[Node], body: Node | None, owner: str | None) -> Symbol:
        """`owner` is None for a local function."""
        children = {child.type: child for child in parts(node)}
        names = [each for each in parts(node) if each.type == "identifier"]
        at = names[-1] if names else child_of(node, "operator") or node
        # The grammar takes any method without a result type for a constructor.
        is_constructor = "constructor" in node.type and bool(names) and self.text(names[0]) == self.owner.name
        name = self.text(at)
        kind = "method" if owner else "function"
        if is_constructor or node.type in ("getter_signature", "setter_signature"):
            kind = "constructor" if is_constructor else "property"
        elif node.type == "operator_signature":
            name += "".join(self.text(node).partition("operator")[2].partition("(")[0].split())
        symbol = self.define(kind, name + "=" * (node.type == "setter_signature"), at, node, None)
        value = (facts.PROPERTY if kind == "property" else facts.FUNCTION, symbol.key)
        holder = symbol.key
        if owner is None:
            self.declare(name, value)
        elif is_constructor:
            self.add_member(owner, STATIC + name if names[1:] else UNNAMED, value)
            holder = holder if names[1:] else owner
        else:
            name = facts.INDEX_MEMBER if name == "operator[]" else symbol.name
            self._publish(owner, name, value, is_static=any(each.type == "static" for each in siblings))
        around = self.scope.frame
        scope = Scope(self.scope, Frame(symbol.key, around.type, around.receiver))

        def read() -> None:
            if variables := self._type_parameters(node):
                self.add_shape(symbol.key, (), variables)
            positional, named = self.parameters(children.get("formal_parameter_list"))
            for label, declared in named.items():
                self.add_member(holder, rules.named_parameter(label), declared)
            result = around.receiver if is_constructor else self.type_in(node.children)
            self._initialisers(node, siblings, around)
            returned = self.body(body)
            self.add_signature(symbol.key, positional, result or (returned if owner is None else None))

        self.later(scope, symbol, node, read)
        return symbol

    def _initialisers(self, signature: Node, siblings: Sequence[Node], around: Frame) -> None:
        if signature.type.startswith("redirecting"):
            names = [each for each in parts(signature) if each.type == "type_identifier"]
            target = self.lookup_type(self.text(names[0])) if names else None
            for each in names[1:]:
                target = static(target, self.text(each))
            self.call(target, "", signature)
        entries = [each for group in siblings if group.type == "initializers" for each in parts(group)]
        for entry in (*entries, *(each for each in siblings if each.type == "redirection")):
            inner = parts(entry)
            if inner and inner[0].type in ("super", "this"):
                made = around.expected if inner[0].type == "super" else around.receiver
                name = self.text(inner[1]) if len(inner) > 2 else "new"
                self.invoke(member(made, STATIC + name), "", entry, inner)
            else:
                self.descend(entry)

    def on_field_initializer(self, node: Node) -> None:
        self.sibling_values([each for each in parts(node) if each.type != "this"][1:])

    def on_lambda_expression(self, node: Node) -> None:
        if signature := node.child_by_field_name("parameters"):
            body = node.child_by_field_name("body")
            _stretch(self._function(signature, (), body, None), node, node, body)

    def _variables(self, node: Node, siblings: Sequence[Node], first: Node, owner: str) -> None:
        words, declared = {each.type for each in siblings}, self.type_in(siblings)
        for each in parts(node):
            name, *source = parts(each) or [each]
            symbol, key = self.owner, facts.member_key(owner, self.text(name))
            if not owner or {"static", "const_builtin"} <= words:
                kind = "constant" if "const_builtin" in words else "variable"
                symbol = self.define(kind, self.text(name), name, each, source[0] if source else None)
                if node.named_child_count == 1:
                    _stretch(symbol, first, each, source[0] if source else None)
                    symbol.signature = first.start_byte, name.end_byte
                key = facts.value_key(symbol.key)
                self._publish(owner, symbol.name, (facts.VARIABLE, symbol.key), is_static=True)
            else:
                self._publish(owner, self.text(name), None)
            self.later(self.scope, symbol, each, partial(self._initialise, key, declared, source))

    def _initialise(self, key: str, declared: Expr, source: list[Node]) -> None:
        value = self.visit_siblings(source)
        self.add_value(key, declared or value)


def _stretch(symbol: Symbol, first: Node, last: Node, body: Node | None) -> None:
    """Makes a symbol cover all the siblings that it is written as."""
    end = last.end_byte
    symbol.start_at(first)
    symbol.spans[0] = symbol.spans[0]._replace(body=body.start_byte if body else end, end=end)
    symbol.end_line = last.end_point[0] + 1


READER = DartReader
