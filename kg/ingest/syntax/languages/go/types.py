"""Reads Go's types and their declarations."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Parameter, Reader, Symbol
from kg.ingest.syntax.facts import Expr, box, member, union
from kg.ingest.syntax.languages.go.rules import interfaces_key, method_key, methods_key

_QUALIFIER = re.compile(r"\b\w+\.|\s")


class TypeReader(Reader):
    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind in ("type_identifier", "identifier", "qualified_type", "selector_expression"):
            return self.refer_to_type(self.type_name(node), node)
        if kind == "generic_type":
            arguments = map(self.type_of, parts(node.child_by_field_name("type_arguments")))
            return self.refer_to_type(self.type_name(parts(node)[0]), node, arguments)
        if kind in ("slice_type", "array_type", "implicit_length_array_type"):
            self.visit_field(node, "length")
            return box("dict", facts.PLAIN, self.type_of(node.child_by_field_name("element")))
        if kind == "map_type":
            return box("dict", *map(self.type_of, parts(node)))
        if kind == "channel_type":
            return box("list", self.type_of(node.child_by_field_name("value")))
        if kind == "function_type":
            parameters = self.parameters(node.child_by_field_name("parameters"))
            return (facts.LAMBDA, tuple(parameter.type for _, parameter in parameters), self.result(node)[0])
        if kind in ("struct_type", "interface_type"):
            key = self.anonymous_key()
            self._read_members(key, node, None)
            return facts.instance((facts.TYPE, key))
        return union(*map(self.type_of, parts(node)))

    on_type_identifier = on_qualified_type = on_generic_type = type_of

    def type_name(self, node: Node) -> Expr:
        first, *rest = parts(node) or [node]
        return (
            member(self.lookup(self.text(first)), self.text(rest[0]))
            if rest
            else self.lookup(self.text(first))
        )

    def parameters(self, node: Node | None) -> list[tuple[str, Parameter]]:
        found = []
        for declaration in parts(node):
            repeats = declaration.type == "variadic_parameter_declaration"
            parameter = Parameter(self.type_of(declaration.child_by_field_name("type")), repeats=repeats)
            names = declaration.children_by_field_name("name")
            found += [(self.text(name), parameter) for name in names] or [("_", parameter)]
        return found

    def result(self, node: Node) -> tuple[Expr, list[tuple[str, Parameter]]]:
        result = node.child_by_field_name("result")
        if result is None or result.type != "parameter_list":
            return self.type_of(result), []
        named = self.parameters(result)
        types = [parameter.type for _, parameter in named]
        return types[0] if len(types) == 1 else box("tuple", *types), named

    def declare_type_parameters(self, node: Node | None) -> list[str]:
        names = []
        for name, parameter in self.parameters(node):
            self.declare(name, facts.variable(name, parameter.type))
            names.append(name)
        return names

    def on_type_declaration(self, node: Node) -> None:
        specs = parts(node)
        for spec in specs:
            name, body = spec.child_by_field_name("name") or spec, spec.child_by_field_name("type")
            kind = {"struct_type": "struct", "interface_type": "interface"}.get(
                body.type if body else "", "type"
            )
            whole = spec if node.child(1).type == "(" else node
            members = body.child(1) if body and kind != "type" else None
            symbol = self.define(kind, self.text(name), name, whole, members)
            is_alias = spec.type == "type_alias"
            self.declare(symbol.name, (facts.TYPE if is_alias else facts.CLASS, symbol.key))
            if is_alias:  # a conversion names it as a value
                self.declare(
                    symbol.name,
                    union((facts.TYPE, symbol.key), (facts.META, facts.instance((facts.TYPE, symbol.key)))),
                )
            outer, owner, self.owner = self.enter_block(), self.owner, symbol
            variables = self.declare_type_parameters(spec.child_by_field_name("type_parameters"))
            if is_alias:
                self.add_value(facts.value_key(symbol.key), self.type_of(body))
            elif body and members:
                self._read_members(symbol.key, body, symbol)
            else:
                self.add_shape(symbol.key, [self.type_of(body)])
            self.add_shape(symbol.key, (), variables)
            self.scope, self.owner = outer, owner

    def _read_members(self, key: str, node: Node, symbol: Symbol | None) -> None:
        is_struct = node.type == "struct_type"
        for item in parts(node.child(1) if is_struct else node):
            names = item.children_by_field_name("name")
            if item.type == "method_elem":
                self._interface_method(key, item, names[0], named=symbol is not None)
                continue
            type_node = item.child_by_field_name("type") if is_struct else item
            declared = self.type_of(type_node)
            for name in names:
                self.add_member(key, self.text(name), declared)
            if not names and declared and declared[0] == facts.INSTANCE:  # embedded
                self.add_shape(key, [declared])
                if is_struct:
                    self.add_member(key, self.text(type_node).partition("[")[0].rpartition(".")[2], declared)
                if symbol:
                    self.inherit("INHERITS", symbol, declared, item)

    def _interface_method(self, owner: str, node: Node, name: Node, *, named: bool) -> None:
        outer = self.owner
        if named:
            self.owner = self.define("method", self.text(name), name, node, None)
            key = self.owner.key
            self.append(interfaces_key(self.owner.name), owner)
        else:
            key = self.anonymous_key()
        self.note_method(owner, self.text(name), node)
        self.add_member(owner, self.text(name), (facts.FUNCTION if named else facts.CLOSURE, key))
        self.add_signature(
            key, [p for _, p in self.parameters(node.child_by_field_name("parameters"))], self.result(node)[0]
        )
        self.owner = outer

    def note_method(self, owner: str, name: str, node: Node) -> None:
        """What an interface compares: the method's types as written, without their packages."""
        lists = []
        for field in ("parameters", "result"):
            given = node.child_by_field_name(field)
            if given and given.type == "parameter_list":
                types = [
                    ("..." if each.type.startswith("variadic") else "") + self.field_text(each, "type")
                    for each in parts(given)
                    for _ in each.children_by_field_name("name") or [each]
                ]
            else:
                types = [self.text(given)]
            lists.append(_QUALIFIER.sub("", ",".join(types)).replace("interface{}", "any"))
        self.interface[method_key(owner, name)] = ":".join(lists)
        self.append(methods_key(owner), name)
