"""Reads C#'s fields, properties and functions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, first_part, parts
from kg.ingest.syntax.extract.reader import Handler, Parameter, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.languages.csharp import terms
from kg.ingest.syntax.languages.csharp.statements import StatementReader, initial_value
from kg.ingest.syntax.languages.csharp.terms import FILE, ROOT, Body, Call, Method

_TEST = re.compile(r"\w*(Fact|Theory)|Test|TestCase(Source)?|(Data)?TestMethod|UnityTest")
_VERB = re.compile(r"Http(Get|Post|Put|Patch|Delete|Head|Options)")


class _Head(NamedTuple):
    """What stands before a declaration's name, and its children by type."""

    modifiers: set[str]
    attributes: list[tuple[str, Node]]
    children: dict[str, Node]
    start: int  # of its signature


class _Parameter(NamedTuple):
    label: str
    name: Node
    declared: Parameter
    is_receiver: bool = False


class MemberReader(StatementReader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._bodies = {ROOT: Body("namespace", "", None), FILE: Body("namespace", "", None)}
        self._docs: dict[int, str] = {}  # by the id of the declaration below
        self._hoisted: dict[int, Symbol] = {}
        self._route_prefix = ""
        self._extended: _Parameter | None = None  # inside an `extension` block

    # What declarations share

    def _head(self, node: Node) -> _Head:
        modifiers, attributes, children = set(), [], dict[str, Node]()
        for child in parts(node):
            if child.type == "attribute_list":
                named = [(self.field_text(each, "name"), each) for each in parts(child)]
                attributes += [
                    (name.rpartition(".")[2].removesuffix("Attribute"), each) for name, each in named
                ]
                continue
            if child.type == "modifier":
                modifiers.add(self.text(child))
            children.setdefault(child.type, child)
        first = next(
            (each for each in node.children if each.type != "attribute_list" and not each.is_extra), node
        )
        return _Head(modifiers, attributes, children, first.start_byte)

    def _define(self, kind: str, name: str, at: Node, node: Node, body: Node | None, head: _Head) -> Symbol:
        symbol = self.define(kind, name, at, node, body)
        symbol.signature, symbol.doc = (head.start, symbol.signature[1]), self._docs.get(node.id)
        return symbol

    def _attributes(self, head: _Head) -> None:
        for _, attribute in head.attributes:
            self.visit(attribute)

    def on_attribute(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.refer(
                facts.hook(terms.ATTRIBUTE, self.type_name(name)[0], self.type_name(name, "Attribute")[0]),
                name,
            )
        for argument in (each for given in parts(node)[1:] for each in parts(given)):
            value = (parts(argument) or [argument])[-1]
            self.visit(value.child_by_field_name("right") if value.type == "assignment_expression" else value)

    def _type_parameters(self, node: Node, head: _Head) -> tuple[str, ...]:
        names = tuple(
            [self.field_text(each, "name") for each in parts(head.children.get("type_parameter_list"))]
        )
        for name in names:
            self.declare(name, facts.variable(name))
        for clause in parts(node) if names else ():
            if clause.type == "type_parameter_constraints_clause" and (inner := parts(clause)):
                name = self.text(inner[0])
                self.declare(name, facts.variable(name, facts.union(*map(self.field_type, inner[1:]))))
        return names

    def _parameters(self, node: Node | None) -> list[_Parameter]:
        found = []
        for each in parts(node):
            if each.type == "parameter":
                words = {self.text(child) for child in each.children if child.type == "modifier"}
                found.append(self._parameter(each, words))
        if node and node.child_by_field_name("name"):  # the grammar leaves `params` in the list itself
            found.append(self._parameter(node, {"params"}))
        return found

    def _parameter(self, node: Node, words: set[str]) -> _Parameter:
        name, default = node.child_by_field_name("name") or node, initial_value(node)
        declared = Parameter(self.field_type(node), default is not None, "params" in words)
        self.visit_expecting(default, declared.type)
        for attributes in parts(node):
            if attributes.type == "attribute_list":
                self.visit(attributes)
        by_reference = not words.isdisjoint(("ref", "out")) and "this" not in words
        self.declare(self.text(name), declared.type)
        return _Parameter(
            terms.BY_REFERENCE * by_reference + self.text(name), name, declared, "this" in words
        )

    # Members

    def on_field_declaration(self, node: Node) -> None:
        head = self._head(node)
        declaration = head.children.get("variable_declaration") or node
        declared, owner, declarators = self.field_type(declaration), self.owner, parts(declaration)[1:]
        self._attributes(head)
        for declarator in declarators:
            name, value = declarator.child_by_field_name("name") or declarator, initial_value(declarator)
            held = declared
            if "const" in head.modifiers:
                whole = node if len(declarators) == 1 else declarator
                self.owner = self._define("constant", self.text(name), name, whole, value, head)
                self.add_value(facts.value_key(self.owner.key), declared)
                held = (facts.VARIABLE, self.owner.key)
            self.add_member(self.context, self.text(name), held)
            self.visit_expecting(value, declared)
            self.owner = owner

    on_event_field_declaration = on_field_declaration

    def on_property_declaration(self, node: Node) -> None:
        head, name = self._head(node), node.child_by_field_name("name") or node
        accessors, value = node.child_by_field_name("accessors"), node.child_by_field_name("value")
        outer, owner = self.scope, self.owner
        symbol = self.owner = self._define("property", self.text(name), name, node, accessors or value, head)
        self.scope = Scope(outer, Frame(symbol.key, expected=self.field_type(node)))
        self.add_signature(symbol.key, (), self.scope.frame.expected)
        if "explicit_interface_specifier" not in head.children and not self._extended:
            self.add_member(self.context, symbol.name, (facts.PROPERTY, symbol.key))
        self._may_override(symbol, Method(symbol.key, (), (), "override" in head.modifiers), head)
        self._attributes(head)
        self._accessors(node)
        self.scope, self.owner = outer, owner

    on_event_declaration = on_property_declaration

    def _accessors(self, node: Node) -> None:
        declared = self.scope.frame.expected
        self.visit_expecting(node.child_by_field_name("value"), declared)
        for accessor in parts(node.child_by_field_name("accessors")):
            outer = self.enter_block()
            if self.field_text(accessor, "name") != "get":
                self.declare("value", declared)
            self.visit_expecting(accessor.child_by_field_name("body"), declared)
            self.scope = outer

    def _may_override(self, symbol: Symbol, method: Method, head: _Head | None) -> None:
        specifier = parts(head.children.get("explicit_interface_specifier")) if head else []
        named = self.type_of(specifier[0]) if specifier else None
        self.interface[terms.overrider_key(symbol.key)] = self.context, tuple(method), named

    def on_method_declaration(self, node: Node) -> None:
        head, (kind, name, at) = self._head(node), self._method_name(node)
        if any(_TEST.fullmatch(attribute) for attribute, _ in head.attributes):
            kind = "test"
            self.owner.kind = "suite" if self.owner.index else self.owner.kind
        body = next(filter(None, map(node.child_by_field_name, ("body", "accessors", "value"))), None)
        symbol = self._define(kind, name, at, node, body, head)
        method, extends = self._function(node, symbol, head)
        if kind == "constructor":
            name = "" if "static" in head.modifiers else terms.CONSTRUCTOR
        elif node.type == "indexer_declaration":
            name = facts.INDEX_MEMBER
        elif name.startswith("implicit "):
            name = terms.CONVERSION
        else:
            self._may_override(symbol, method, head)
            self._routes_of(symbol, head)
        if "explicit_interface_specifier" in head.children:
            return
        entry = terms.overloads_key(self.context, name)
        if "partial" in head.modifiers and body is None:  # calls go to the part that has the body, if any has
            entry = terms.overloads_key(self.context, terms.PROMISED + name)
        self.append(entry, tuple(method))
        if node.type == "method_declaration":
            self.add_member(self.context, name, (facts.FUNCTION, symbol.key))
        if extends:
            self.append(terms.extensions_key(name), (self.context, tuple(method)))

    on_constructor_declaration = on_destructor_declaration = on_indexer_declaration = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration

    def _method_name(self, node: Node) -> tuple[str, str, Node]:
        """Its kind, its name, and where that stands."""
        if name := node.child_by_field_name("name"):
            prefix = "~" * (node.type == "destructor_declaration")
            return (
                "constructor" if node.type == "constructor_declaration" else "method",
                prefix + self.text(name),
                name,
            )
        words = {child.type: child for child in node.children}
        if "this" in words:
            return "property", "this[]", words["this"]
        if operator := node.child_by_field_name("operator"):
            return "method", "operator" + self.text(operator), operator
        target = self.field_text(node, "type").partition("<")[0].rpartition(".")[2]
        return (
            "method",
            f"{'implicit' if 'implicit' in words else 'explicit'} {target}",
            words.get("operator", node),
        )

    def _function(self, node: Node, symbol: Symbol, head: _Head) -> tuple[Method, bool]:
        """Also says whether it is an extension method."""
        outer, owner, self.owner = self.scope, self.owner, symbol
        self.scope = Scope(outer, frame := Frame(symbol.key))
        variables = self._type_parameters(node, head)
        self._attributes(head)
        parameters = self._parameters(node.child_by_field_name("parameters"))
        if self._extended and symbol.kind == "method" and "static" not in head.modifiers:
            parameters.insert(0, self._extended)
        result = self.type_of(node.child_by_field_name("returns") or node.child_by_field_name("type"))
        self.add_signature(symbol.key, [each.declared for each in parameters], result)
        frame.expected = facts.unwrap(result, "task") if "async" in head.modifiers else result
        if initialiser := head.children.get("constructor_initializer"):
            made = self.this if child_of(initialiser, "this") else None
            call = Call("new", made or facts.hook(terms.BASE_CLASS, self.context), self.context, "")
            self.invoke(call, initialiser, first_part(initialiser))
        self.visit_expecting(node.child_by_field_name("body"), frame.expected)
        self._accessors(node)
        self.scope, self.owner = outer, owner
        labels = tuple([each.label for each in parameters])
        hidden = (
            head.modifiers & {"private", "protected"} == {"private"}
            and not self._bodies[self.context].partial
        )
        method = Method(
            symbol.key, labels, variables, "override" in head.modifiers, self.is_optional(node), hidden
        )
        return method, bool(parameters) and parameters[0].is_receiver

    def _routes_of(self, symbol: Symbol, head: _Head) -> None:
        own = next((self._path(each) for word, each in head.attributes if word == "Route"), "")
        for word, attribute in head.attributes:
            if verb := _VERB.fullmatch(word):
                path = (self._path(attribute) or own).lstrip("~")
                if not path.startswith("/"):
                    path = "/" + f"{self._route_prefix}/{path}".strip("/")
                path = path.replace("[action]", symbol.name)
                self.add_route(verb[1].upper(), path, (facts.FUNCTION, symbol.key), attribute)

    def _path(self, attribute: Node) -> str:
        found = re.search(r'\(\s*"([^"]*)"', self.text(attribute))
        return found[1] if found else ""

    # Local functions, which the whole block sees

    def on_block(self, node: Node) -> None:
        outer, statements = self.enter_block(), node.named_children
        self._hoist(statements)
        for statement in statements:
            self.visit(statement)
        self.scope = outer

    def _hoist(self, statements: Iterable[Node]) -> None:
        for node in statements:
            if node.type == "local_function_statement":
                name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
                symbol = self._hoisted[node.id] = self.define("function", self.text(name), name, node, body)
                self.declare(symbol.name, (facts.FUNCTION, symbol.key))

    def on_local_function_statement(self, node: Node) -> None:
        if node.id not in self._hoisted:
            self._hoist([node])
        self._function(node, self._hoisted[node.id], self._head(node))
