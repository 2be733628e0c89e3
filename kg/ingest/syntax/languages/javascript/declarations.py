"""Reads JavaScript's and TypeScript's functions, classes, interfaces, aliases and enums."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Handler, Symbol, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, union
from kg.ingest.syntax.languages.javascript.expressions import FUNCTIONS
from kg.ingest.syntax.languages.javascript.statements import StatementReader


class DeclarationReader(StatementReader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._outer: Node | None = None  # the `export` statement around the next declaration
        self._module_scopes = {self.top}  # where a variable is a symbol
        self._types: dict[str, Symbol] = {}  # interfaces and namespaces, which later declarations add to
        self._settled: set[str] = set()  # members that assignments add nothing to

    def _introduce(self, name: str, value: Expr) -> None:
        """A type and a value may share a name, so a declaration adds to what is there."""
        self.declare(name, union(self.scope.names.get(name), value))

    def _take_outer(self) -> Node | None:
        outer, self._outer = self._outer, None
        return outer

    def _define_merged(
        self, kind: str, name: str, name_node: Node, node: Node, body: Node | None, outer: Node | None
    ) -> Symbol:
        key = f"{kind} {self.owner.key} {name}"
        if key in self._types and self.scope in self._module_scopes:
            self.add_span(self._types[key], name_node, outer or node, body)
        else:
            self._types[key] = self.define(kind, name, name_node, node, body, outer)
        return self._types[key]

    def on_function_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        symbol = self.define_function("function", self.text(name), name, node, node, self._take_outer())
        self._introduce(symbol.name, (facts.FUNCTION, symbol.key))
        scope = self.read_function(node, symbol, symbol.key)
        if symbol.name[0].isupper():  # perhaps a constructor
            scope.frame.receiver = self_type(symbol.key)

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def on_class_declaration(self, node: Node) -> None:
        self._introduce(self.field_text(node, "name"), self.on_class(node, outer=self._take_outer()))

    on_abstract_class_declaration = on_class_declaration

    def on_class(
        self, node: Node, name: str = "", name_node: Node | None = None, outer: Node | None = None
    ) -> Expr:
        own_name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        name_node = name_node or own_name or node.child(0)
        symbol = self.define("class", name or self.text(own_name) or "class", name_node, node, body, outer)
        around, owner, self.owner = self.scope, self.owner, symbol
        self.scope = Scope(around, Frame(symbol.key, symbol.key))
        self.declare(self.text(own_name), (facts.CLASS, symbol.key))
        for decorated in (outer, node):
            for decorator in decorated.children_by_field_name("decorator") if decorated else ():
                self.descend(decorator)
        self._read_header(symbol, node, parts(child_of(node, "class_heritage")))
        on_instances = {self.field_text(item, "name") for item in parts(body) if not child_of(item, "static")}
        for item in parts(body):
            self._class_member(symbol.key, item, on_instances)
        self.scope, self.owner = around, owner
        return (facts.CLASS, symbol.key)

    def _read_header(self, symbol: Symbol, node: Node, clauses: list[Node]) -> None:
        variables = self.declare_type_parameters(node)
        self.scope.frame.receiver = facts.bounded(self_type(symbol.key, variables)) or self_type(symbol.key)
        bases: list[Expr] = []
        for clause in clauses:
            if clause.type in ("implements_clause", "extends_type_clause"):
                found = [self.type_of(each) for each in parts(clause)]
            else:
                found = [
                    facts.instance(
                        self.visit(clause.child_by_field_name("value") or clause), self.type_arguments(clause)
                    )
                ]
            for base in found:
                self.inherit(
                    "IMPLEMENTS" if clause.type == "implements_clause" else "INHERITS", symbol, base, clause
                )
            bases += found if clause.type != "implements_clause" else ()
        if bases or variables:
            self.add_shape(symbol.key, bases, [variable[1] for variable in variables if variable])

    def _class_member(self, key: str, item: Node, on_instances: set[str]) -> None:
        name_node = item.child_by_field_name("name") or item.child_by_field_name("property")
        if name_node is None or item.type == "index_signature":
            self.visit(item)
            return
        name, source = self.property_name(name_node), item.child_by_field_name("value")
        annotation = item.child_by_field_name("type")
        declared = self.type_of(annotation)
        for decorator in item.children_by_field_name("decorator"):
            self.descend(decorator)
        this = (facts.META, self_type(key)) if child_of(item, "static") else self.scope.frame.receiver
        is_method = "method" in item.type or (source is not None and source.type in FUNCTIONS)
        if is_method:
            value = self.read_method(name, name_node, item, source or item, this, key, declared)
        else:
            value = self.visit_expecting(source, declared, name + ".")
            value = declared if annotation else value
        if name in on_instances and child_of(item, "static"):
            name = facts.STATIC + name
        if value or not is_method:
            self.add_member(key, name, value)
        if annotation or is_method:
            self._settled.add(facts.member_key(key, name))

    def on_interface_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        symbol = self._define_merged("interface", self.text(name), name, node, body, self._take_outer())
        self._introduce(symbol.name, (facts.TYPE, symbol.key))

        def read() -> None:
            self._read_header(
                symbol, node, [each for each in parts(node) if each.type == "extends_type_clause"]
            )
            self.read_type_members(symbol.key, body or node)

        self.later(Scope(self.scope, Frame(symbol.key)), symbol, node, read)

    def on_type_alias_declaration(self, node: Node) -> None:
        name, value = node.child_by_field_name("name") or node, node.child_by_field_name("value")
        symbol = self.define("type", self.text(name), name, node, value, self._take_outer())
        self._introduce(symbol.name, (facts.TYPE, symbol.key))

        def read() -> None:
            self._read_header(symbol, node, [])
            self.add_value(facts.value_key(symbol.key), self.type_of(value))

        self.later(Scope(self.scope, Frame(symbol.key)), symbol, node, read)

    def on_enum_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        owner = self.owner
        self.owner = self.define("enum", self.text(name), name, node, body, self._take_outer())
        self._introduce(self.owner.name, (facts.CLASS, self.owner.key))
        self.visit(body)
        self.owner = owner
