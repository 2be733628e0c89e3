"""Reads Go's imports, functions, variables and statements."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, first_part, parts
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.facts import Expr
from kg.ingest.syntax.languages.go.expressions import ExpressionReader
from kg.ingest.syntax.languages.go.rules import IMPORTED


class GoReader(ExpressionReader):
    LAYOUT = """
        (comment) @comment
        ((comment) @text (#match? @text "^//go:"))
        [(interpreted_string_literal) (raw_string_literal) (rune_literal)] @text
        (parenthesized_expression) @parens
        [(binary_expression) (unary_expression)] @group
    """
    IGNORED = ("comment", "nil", "label_name")
    LITERALS = (
        "interpreted_string_literal",
        "raw_string_literal",
        "int_literal",
        "float_literal",
        "true",
        "false",
    )

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return symbol.name[:1].isupper()

    def on_package_clause(self, node: Node) -> None:
        self.interface[facts.NAMESPACE] = self.text(parts(node)[0])

    def on_import_spec(self, node: Node) -> None:
        specifier, alias = self.field_text(node, "path").strip('"`'), self.field_text(node, "name")
        module = self.add_import(specifier, node)
        if alias == ".":
            self.add_star(module)
        elif alias and alias != "_":
            self.interface[f"{IMPORTED} {alias}"] = module
        elif not alias:  # only the package itself knows its name
            self.append(IMPORTED, specifier)

    # Functions

    def on_function_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        symbol = self.define("function", self.text(name), name, node, node.child_by_field_name("body"))
        if symbol.name not in ("init", "_"):
            self.declare(symbol.name, (facts.FUNCTION, symbol.key))
        self.read_function(node, symbol, symbol.key)

    def on_method_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node
        receiver = first_part(node.child_by_field_name("receiver")) or node
        owner, *variables = re.findall(r"\w+", self.field_text(receiver, "type")) or ["_"]
        symbol = self.define(
            "method", f"{owner}.{self.text(name)}", name, node, node.child_by_field_name("body")
        )
        self.add_member(owner, symbol.name, (facts.FUNCTION, symbol.key))
        self.note_method(owner, symbol.name, node)
        scope = self.read_function(node, symbol, symbol.key)
        scope.names.update({variable: facts.variable(variable) for variable in variables})

    # Variables

    def on_var_declaration(self, node: Node) -> None:
        specs = [
            inner
            for spec in parts(node)
            for inner in (parts(spec) if spec.type == "var_spec_list" else [spec])
        ]
        earlier: Expr = None
        counting = ""  # the expression that a constant with no value repeats
        for position, spec in enumerate(specs):
            names = [name for name in spec.children_by_field_name("name") if name.is_named]
            source, owner = spec.child_by_field_name("value"), self.owner
            symbols = []
            if self.scope is self.top:
                kind = "constant" if node.type == "const_declaration" else "variable"
                whole = spec if node.child(1).type in ("(", "var_spec_list") else node
                symbols = [
                    self.define(kind, self.text(name), name, whole, source)
                    for name in names
                    if self.text(name) != "_"
                ]
                self.owner = symbols[0] if symbols else owner
            if node.type == "const_declaration" and (source is None or "iota" in self.text(source)):
                counting = self.text(source) or counting
                for symbol in symbols:
                    symbol.salt = f"{position} {counting.replace(' ', '')}".encode()
            declared = self.type_of(spec.child_by_field_name("type"))
            values = self._spread(source, len(names))
            earlier = declared = declared or (None if source else earlier)  # constants repeat the line above
            self.owner = owner
            for name, value in zip(map(self.text, names), values, strict=True):
                if key := next((each.key for each in symbols if each.name == name), None):
                    self.add_value(facts.value_key(key), declared or value)
                    self.declare(name, (facts.VARIABLE, key))
                elif name != "_":
                    self.declare(name, declared or value)

    on_const_declaration = on_var_declaration

    def _spread(self, source: Node | None, count: int) -> list[Expr]:
        """The value for each of `count` names."""
        nodes = parts(source) if source and source.type == "expression_list" else [source]
        values = [self.visit(node) for node in nodes]
        if len(values) == 1 and count > 1 and values[0] and nodes[0] and nodes[0].type == "call_expression":
            return [(facts.INDEX, values[0], position) for position in range(count)]
        return [*values, *[None] * count][:count]

    def on_short_var_declaration(self, node: Node) -> None:
        targets = parts(node.child_by_field_name("left"))
        for target, value in zip(
            targets, self._spread(node.child_by_field_name("right"), len(targets)), strict=True
        ):
            if not self.scope.names.get(name := self.text(target)):  # a name used again keeps its type
                self.declare(name, value)

    def on_receive_statement(self, node: Node) -> None:
        if child_of(node, ":="):
            self.on_short_var_declaration(node)
        else:
            self.descend(node)

    def on_range_clause(self, node: Node) -> None:
        source = self.visit_field(node, "right")
        if child_of(node, ":="):
            values = (facts.item(source), facts.index(source))
            for target, value in zip(parts(node.child_by_field_name("left")), values, strict=False):
                self.declare(self.text(target), value)

    def on_type_switch_statement(self, node: Node) -> None:
        outer = self.enter_block()
        self.visit_field(node, "initializer")
        value, alias = self.visit_field(node, "value"), self.field_text(node, "alias")
        for case in parts(node):
            if case.type in ("type_case", "default_case"):
                inner = self.enter_block()
                types = [self.type_of(each) for each in case.children_by_field_name("type") if each.is_named]
                self.declare(alias, types[0] if len(types) == 1 else value)
                for body in parts(case)[len(types) :]:
                    self.visit(body)
                self.scope = inner
        self.scope = outer

    on_block = on_if_statement = on_for_statement = on_expression_switch_statement = Reader.visit_in_block
    on_expression_case = on_default_case = on_communication_case = Reader.visit_in_block


READER = GoReader
