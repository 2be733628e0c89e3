"""Reads JavaScript's variables, and the assignments that define things."""

import re
from typing import ClassVar

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import self_type
from kg.ingest.syntax.facts import Expr, union
from kg.ingest.syntax.languages.javascript.declarations import DeclarationReader
from kg.ingest.syntax.languages.javascript.expressions import FUNCTIONS
from kg.ingest.syntax.languages.javascript.rules import WHOLE_EXPORT

_DOTTED = re.compile(r"[\w$]+(\.[\w$]+)+")
_REQUIRE = re.compile(r"""require\s*\(\s*['"][^'"]*['"]\s*\)(\.[\w$]+)*""")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")


class VariableReader(DeclarationReader):
    DECLARES_TYPES: ClassVar[bool] = False

    def on_lexical_declaration(self, node: Node) -> None:
        declarators, outer = parts(node), self._take_outer()
        block = self.scope
        for declarator in declarators:
            target, source = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
            annotation = declarator.child_by_field_name("type")
            whole = declarator if len(declarators) > 1 else outer or node
            is_symbol = block in self._module_scopes or (source and source.type in (*FUNCTIONS, "class"))
            if (
                target
                and target.type == "identifier"
                and is_symbol
                and not (
                    source
                    and source.type in ("call_expression", "member_expression")
                    and _REQUIRE.fullmatch(self.text(source))
                )
            ):
                self._introduce(
                    name := self.text(target), self._define_value(name, target, whole, annotation, source)
                )
            else:
                declared = self.type_of(annotation)
                if target and source and (target.type, source.type) == ("array_pattern", "array"):
                    value = facts.box("tuple", *map(self.visit, parts(source)))
                else:
                    value = self.visit_expecting(source, declared)
                self.bind(target, declared if annotation else value, annotation is not None)
            if node.type == "variable_declaration" and target and (name := self.text(target)) in block.names:
                function = block
                while (
                    function.parent
                    and function.parent.frame is block.frame
                    and function not in self._module_scopes
                ):
                    function = function.parent
                if function is not block:  # `var` belongs to the function
                    function.names[name] = union(function.names.get(name), block.names.pop(name))

    on_variable_declaration = on_lexical_declaration

    def _define_value(
        self, name: str, name_node: Node, node: Node, annotation: Node | None, source: Node | None
    ) -> Expr:
        """A named function, class or variable."""
        function = source
        while function and function.type in _WRAPPERS:
            function = parts(function)[0]
        if function and function.type == "class":
            return self.on_class(function, name, name_node, node)
        is_function = function is not None and function.type in FUNCTIONS
        kind = "function" if is_function else "constant" if name.isupper() else "variable"
        body = function.child_by_field_name("body") if function and is_function else source
        owner, symbol = self.owner, self.define(kind, name, name_node, node, body)
        self.owner = symbol
        declared = self.type_of(annotation)
        if function and is_function:
            scope = self.read_function(function, symbol, symbol.key, expected=declared)
            if own_name := self.field_text(function, "name"):
                scope.names[own_name] = (facts.FUNCTION, symbol.key)
        else:
            value = self.visit_expecting(source, declared)
            self.add_value(facts.value_key(symbol.key), declared if annotation else value)
            if annotation and function and function.type == "object":
                self.inherit("IMPLEMENTS", symbol, declared, annotation)
        if annotation:
            self.scope.declared[name] = declared
        self.owner = owner
        return (facts.FUNCTION if is_function else facts.VARIABLE, symbol.key)

    def on_assignment_expression(self, node: Node) -> Expr:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or source is None:
            return self.descend(node)
        if target.type == "identifier":
            name = self.text(target)
            holder = self.scope.holding(name)
            if holder is self.top:
                self.on_identifier(target)
            self.reassign(
                name, value := self.visit_expecting(source, holder.declared.get(name) if holder else None)
            )
            return value
        if target.type == "member_expression" and _DOTTED.fullmatch(dotted := self.text(target)):
            return self._assign_member(node, target, source, dotted.split("."))
        return self.visit_expecting(source, self.visit(target))

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        if self.field_text(node, "operator") in ("??=", "||="):
            return union(self.on_assignment_expression(node), self.visit_field(node, "left"))
        return self.descend(node)

    def _assign_member(self, node: Node, target: Node, source: Node, path: list[str]) -> Expr:
        """The ways in which JavaScript without classes or `export` defines things."""
        name_node, name, frame = target.child_by_field_name("property") or target, path[-1], self.scope.frame
        defines = source.type in (*FUNCTIONS, "class")
        if path == ["module", "exports"]:
            own_name = self.field_text(source, "name") if defines else ""
            value = (
                self._define_value(
                    own_name or "default", source.child_by_field_name("name") or name_node, node, None, source
                )
                if defines
                else self.visit(source)
            )
            self.add_value(WHOLE_EXPORT, value)
            return value
        if path[:-1] in (["exports"], ["module", "exports"]) and not self.scope.holding("exports"):
            value = self._define_value(name, name_node, node, None, source) if defines else self.visit(source)
            self.add_member("", name, value)
            return value
        owner = self._key_of(frame.receiver if path[0] == "this" else self.lookup(path[0]))
        on_prototype = path[1:-1] == ["prototype"]
        if owner is None and len(path) == 2 and source.type in FUNCTIONS:
            owner = self._as_record(self.lookup(path[0]))
        if owner is None or (len(path) > 2 and not on_prototype):
            return self.visit_expecting(source, self.visit(target))
        if source.type in FUNCTIONS and path[0] != "this":
            this = self_type(owner) if on_prototype else (facts.RECORD, owner)
            value = self.read_method(
                f"{path[0]}.{name}", name_node, node, source, this, owner if on_prototype else None
            )
            if on_prototype and self.lookup(path[0]) == (facts.FUNCTION, owner):
                self.interface[facts.signatures_key(owner)] = (
                    ((), 0, True, facts.instance((facts.CLASS, owner))),
                )
        else:
            value = self.visit_expecting(source, self.visit(target))
        # In a subclass the member may be inherited, with a type that says more than this value.
        inherits = self.interface.get(facts.shape_key(owner), ((),))[0]
        if facts.member_key(owner, name) not in self._settled and not (inherits and self.DECLARES_TYPES):
            self.add_member(owner, name, value)
        return value

    def _as_record(self, variable: Expr) -> str | None:
        """Lets a variable of this file have methods, whatever made its value: `res = Object.create(base)`."""
        if not variable or variable[0] != facts.VARIABLE:
            return None
        key = facts.value_key(variable[1])
        self.interface[key] = union((facts.RECORD, variable[1]), self.interface.get(key))
        return str(variable[1])

    def _key_of(self, value: Expr) -> str | None:
        """The key under which a thing defined in this file keeps its members."""
        if value and value[0] == facts.VARIABLE:
            value = self.interface.get(facts.value_key(value[1]))
        if value and value[0] == facts.VAR and value[1] == facts.SELF:
            value = value[2][1]
        if value and value[0] == facts.UNION:
            value = next((option for option in value[1:] if option[0] in (facts.FUNCTION, facts.CLASS)), None)
        return value[1] if value and value[0] in (facts.CLASS, facts.FUNCTION, facts.RECORD) else None
