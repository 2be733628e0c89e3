"""Reads JavaScript's and TypeScript's imports, exports and namespaces."""

import re
from functools import cached_property

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Handler, Symbol
from kg.ingest.syntax.extract.scopes import Scope
from kg.ingest.syntax.facts import Expr, member
from kg.ingest.syntax.languages.javascript.rules import REQUIRED, UNEXPORTED, WHOLE_EXPORT
from kg.ingest.syntax.languages.javascript.variables import VariableReader

_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern", "nested_identifier")
_NAME_FIELDS = {"pair_pattern": "value", "assignment_pattern": "left", "object_assignment_pattern": "left"}
_TYPES_ONLY = re.compile(r"\w+\s+type\s*(?!from\b)[\w{*]|\w+\s*\{(\s*type\s[^,}]+,?)+\s*\}")


class ModuleReader(VariableReader):
    EXPORTS_ALL = False

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._exports: list[tuple[str, str, Scope, str]] = []  # owner, exported name, scope, local name
        self._namespace = ""  # the key of the namespace whose body is being read

    def finish(self) -> None:
        for owner, exported, scope, local in self._exports:
            holder = scope.holding(local)
            self.add_member(owner, exported, holder.names[local] if holder else None)
        for name, value in self.top.names.items():
            self.interface[facts.member_key(UNEXPORTED, name)] = value or facts.UNKNOWN

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return (
            super().is_public(symbol, signature)
            if symbol.parent
            else symbol.key.partition(".")[0] in self._exported_keys
        )

    @cached_property
    def _exported_keys(self) -> set[str]:
        exported = [value for key, value in self.interface.items() if key[0] == "\0" or key == WHOLE_EXPORT]
        records = {value[1] for value in exported if value[0] == facts.RECORD}
        exported += [
            value
            for key, value in self.interface.items()
            if "\0" in key and key.partition("\0")[0] in records
        ]
        options = [
            option for value in exported for option in (value[1:] if value[0] == facts.UNION else [value])
        ]
        return {option[1] for option in options if len(option) == 2 and isinstance(option[1], str)}

    def _source(self, node: Node) -> Expr:
        source = node.child_by_field_name("source")
        if source is None:
            return None
        self.for_types_only = _TYPES_ONLY.match(self.text(node)) is not None
        module = self.add_import(self.text(source)[1:-1], node)
        self.for_types_only = False
        return module

    def on_import_statement(self, node: Node) -> None:
        module = self._source(node)
        for clause in parts(node):
            if clause.type == "import_require_clause" and (required := self._source(clause)):
                self.declare(self.text(parts(clause)[0]), facts.hook(REQUIRED, required[1]))
            for item in parts(clause) if clause.type == "import_clause" else ():
                if item.type == "identifier":
                    self._introduce(self.text(item), member(module, "default"))
                elif item.type == "namespace_import":
                    self._introduce(self.text(parts(item)[0]), module)
                else:
                    for name, alias in self._specifiers(item):
                        self._introduce(alias, member(module, name))

    def _specifiers(self, node: Node) -> list[tuple[str, str]]:
        names = [
            (self.field_text(each, "name").strip("\"'"), self.field_text(each, "alias").strip("\"'"))
            for each in parts(node)
        ]
        return [(name, alias or name) for name, alias in names]

    def on_export_statement(self, node: Node) -> None:
        module, owner = self._source(node), self._namespace
        declaration, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        if declaration:
            self._outer = node
            self.visit(declaration)
            self._outer = None
            for name in self._declared_names(declaration):
                self._exports.append(
                    (owner, "default" if child_of(node, "default") else name, self.scope, name)
                )
        elif value and value.type == "identifier":
            self._exports.append((owner, "default", self.scope, self.text(value)))
        elif value:
            keyword = child_of(node, "default") or node
            self.add_member(owner, "default", self._define_value("default", keyword, node, None, value))
        elif child_of(node, "="):
            self.add_value(WHOLE_EXPORT, self.visit_last(node))
        elif module and child_of(node, "*"):
            self.add_star(module)
        for clause in parts(node):
            if clause.type == "namespace_export":
                self.add_member(owner, self.text(parts(clause)[0]), module)
            for name, alias in self._specifiers(clause) if clause.type == "export_clause" else ():
                if module:
                    self.add_member(owner, alias, member(module, name))
                else:
                    self._exports.append((owner, alias, self.scope, name))

    def _declared_names(self, node: Node) -> list[str]:
        names, pending = [], [node]
        while pending:
            node = pending.pop()
            if node.type in _NAMES:
                names.append(self.text(node).partition(".")[0])
            else:
                named = node.child_by_field_name(_NAME_FIELDS.get(node.type, "name"))
                pending += [named] if named else parts(node)
        return names

    def on_internal_module(self, node: Node) -> None:
        name = node.child_by_field_name("name")
        body = node.child_by_field_name("body")
        outer = self._take_outer()
        if name is None or body is None:
            return
        symbol = self._define_merged("namespace", self.text(name).strip("\"'"), name, node, body, outer)
        value: Expr = (facts.RECORD, symbol.key)
        first, *inner = self.text(name).split(".") if name.type != "string" else [""]
        for part in reversed(inner):
            self.add_member(key := self.anonymous_key(), part, value)
            value = (facts.RECORD, key)
        self._introduce(first, value)
        around = self.enter_block(), self.owner, self._namespace
        self.owner, self._namespace = symbol, symbol.key
        self._module_scopes.add(self.scope)
        self.read_statements(body)
        self.scope, self.owner, self._namespace = around

    on_module = on_internal_module
