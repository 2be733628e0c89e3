"""Reads JavaScript's and TypeScript's declarations, imports and exports."""

import re
from functools import cached_property

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol, parts, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, member, union
from kg.ingest.syntax.languages.javascript.expressions import FUNCTIONS
from kg.ingest.syntax.languages.javascript.manifests import read_manifest
from kg.ingest.syntax.languages.javascript.rules import UNEXPORTED, WHOLE_EXPORT
from kg.ingest.syntax.languages.javascript.statements import StatementReader
from kg.ingest.syntax.languages.javascript.types import has_keyword

__all__ = ["READER", "read_manifest"]

_DOTTED = re.compile(r"[\w$]+(\.[\w$]+)+")
_REQUIRE = re.compile(r"""require\s*\(\s*['"][^'"]*['"]\s*\)(\.[\w$]+)*""")
_VARIANCE = re.compile(rb"([<,]\s*(?:(?:/\*.{0,200}?\*/|//.*\n)\s*){0,3})(?:in out|out|in) (?=[A-Z])")
_UNSEPARATED_MEMBER = re.compile(
    rb"""([\w>\])}'"][ \t]*\n(?>\s*(?:/\*.{0,3000}?\*/|//[^\n]*)){0,9}\s*)[ \t]"""
    rb"(?=in\??:|\[\w+:|<\s*[A-Z][^/(]{0,200}>\()",
    re.DOTALL,
)
_TYPES_ONLY = re.compile(r"\w+\s+type\s*(?!from\b)[\w{*]|\w+\s*\{(\s*type\s[^,}]+,?)+\s*\}")
_JSX_LAYOUT = """(jsx_text) @prose ((jsx_expression) @omit (#any-of? @omit "{\\" \\"}" "{' '}"))"""
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")


class JavaScriptReader(StatementReader):
    LAYOUT = """
        (comment) @comment
        (string) @string
        (template_string (string_fragment) @text)
        (regex) @text
        (return_statement) @block
        (if_statement consequence: (empty_statement) @text)
        (for_statement body: (empty_statement) @text)
        (while_statement body: (empty_statement) @text)
        (parenthesized_expression) @parens
        (arrow_function parameters: (formal_parameters) @parens)
        (new_expression arguments: (arguments) @parens)
        [(binary_expression) (ternary_expression) (unary_expression) (await_expression) (new_expression)
         (assignment_expression) (sequence_expression)] @group
    """
    IGNORED = ("comment", "null", "undefined", "jsx_closing_element", "jsx_text", "property_identifier")
    LITERALS = ("string", "number", "true", "false", "regex")
    EXPORTS_ALL = False

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._exports: list[tuple[str, str, Scope, str]] = []  # owner, exported name, scope, local name
        self._outer: Node | None = None  # the `export` statement around the next declaration
        self._namespace = ""  # the key of the namespace whose body is being read
        self._module_scopes = {self.top}  # where a variable is a symbol
        self._types: dict[str, Symbol] = {}  # interfaces and namespaces, which later declarations add to
        self._settled: set[str] = set()  # members that assignments add nothing to

    @classmethod
    def for_dialect(cls, name: str) -> type[Reader]:
        return {"typescript": TypeScriptReader, "tsx": TsxReader}.get(name, JsxReader)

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

    def _introduce(self, name: str, value: Expr) -> None:
        """A type and a value may share a name, so a declaration adds to what is there."""
        self.declare(name, union(self.scope.names.get(name), value))

    def _take_outer(self) -> Node | None:
        outer, self._outer = self._outer, None
        return outer

    # Modules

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
                self.declare(self.text(parts(clause)[0]), (facts.HOOK, required[1]))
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
                    (owner, "default" if has_keyword(node, "default") else name, self.scope, name)
                )
        elif value and value.type == "identifier":
            self._exports.append((owner, "default", self.scope, self.text(value)))
        elif value:
            keyword = next(child for child in node.children if child.type == "default")
            self.add_member(owner, "default", self._define_value("default", keyword, node, None, value))
        elif has_keyword(node, "="):
            self.add_value(WHOLE_EXPORT, self.visit_last(node))
        elif module and has_keyword(node, "*"):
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
            if node.type in (
                "identifier",
                "type_identifier",
                "shorthand_property_identifier_pattern",
                "nested_identifier",
            ):
                names.append(self.text(node).partition(".")[0])
            else:
                field = {
                    "pair_pattern": "value",
                    "assignment_pattern": "left",
                    "object_assignment_pattern": "left",
                }
                named = node.child_by_field_name(field.get(node.type, "name"))
                pending += [named] if named else parts(node)
        return names

    def on_internal_module(self, node: Node) -> None:
        name, body, outer = (
            node.child_by_field_name("name"),
            node.child_by_field_name("body"),
            self._take_outer(),
        )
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

    def _define_merged(
        self, kind: str, name: str, name_node: Node, node: Node, body: Node | None, outer: Node | None
    ) -> Symbol:
        key = f"{kind} {self.owner.key} {name}"
        if key in self._types and self.scope in self._module_scopes:
            self.add_span(self._types[key], name_node, outer or node, body)
        else:
            self._types[key] = self.define(kind, name, name_node, node, body, outer)
        return self._types[key]

    # Variables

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
        if facts.member_key(owner, name) not in self._settled and not (
            inherits and isinstance(self, TypeScriptReader)
        ):
            self.add_member(owner, name, value)
        return value

    def _key_of(self, value: Expr) -> str | None:
        """The key under which a thing defined in this file keeps its members."""
        if value and value[0] == facts.VARIABLE:
            value = self.interface.get(facts.value_key(value[1]))
        if value and value[0] == facts.VAR and value[1] == facts.SELF:
            value = value[2][1]
        if value and value[0] == facts.UNION:
            value = next((option for option in value[1:] if option[0] in (facts.FUNCTION, facts.CLASS)), None)
        return value[1] if value and value[0] in (facts.CLASS, facts.FUNCTION, facts.RECORD) else None

    # Declarations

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
        self._read_header(
            symbol, node, next((parts(each) for each in parts(node) if each.type == "class_heritage"), [])
        )
        on_instances = {
            self.field_text(item, "name") for item in parts(body) if not has_keyword(item, "static")
        }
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
        this = (facts.META, self_type(key)) if has_keyword(item, "static") else self.scope.frame.receiver
        is_method = "method" in item.type or (source is not None and source.type in FUNCTIONS)
        if is_method:
            value = self.read_method(name, name_node, item, source or item, this, key, declared)
        else:
            value = self.visit_expecting(source, declared, name + ".")
            value = declared if annotation else value
        if name in on_instances and has_keyword(item, "static"):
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
        owner, self.owner = (
            self.owner,
            self.define("enum", self.text(name), name, node, body, self._take_outer()),
        )
        self._introduce(self.owner.name, (facts.CLASS, self.owner.key))
        self.visit(body)
        self.owner = owner


class TypeScriptReader(JavaScriptReader):
    LAYOUT = f"""{JavaScriptReader.LAYOUT}
        (interface_body "," @omit)
        (object_type "," @omit)
        (union_type "|" @omit)
        (parenthesized_type) @parens
        [(function_type) (intersection_type) (as_expression)] @group
        (array_type (_) @group)
    """

    @classmethod
    def repair(cls, source: bytes) -> bytes:
        """The grammar lacks `interface A<in T, out U>`, and needs a `;` before some members."""
        source = _VARIANCE.sub(lambda match: match[1].ljust(len(match[0])), source)
        return _UNSEPARATED_MEMBER.sub(rb"\1;", source)


class JsxReader(JavaScriptReader):
    LAYOUT = JavaScriptReader.LAYOUT + _JSX_LAYOUT


class TsxReader(TypeScriptReader):
    LAYOUT = TypeScriptReader.LAYOUT + _JSX_LAYOUT


READER = JavaScriptReader
