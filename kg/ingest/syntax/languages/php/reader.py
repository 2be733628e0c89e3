"""Reads PHP's definitions."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Symbol, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box, instance, member
from kg.ingest.syntax.languages.php.expressions import ExpressionReader
from kg.ingest.syntax.languages.php.names import NAMES, Docblock
from kg.ingest.syntax.languages.php.rules import CLASSES, CONSTANTS, FUNCTIONS, global_key

_PEST = {"test": "test", "it": "test", "describe": "suite"}
_CLOSURES = ("anonymous_function", "arrow_function")


class PhpReader(ExpressionReader):
    LAYOUT = r"""
        (comment) @comment
        [(string_content) (escape_sequence) (nowdoc_string) (text) (qualified_name)] @text
        (string "'" @omit)
        (encapsed_string "\"" @omit)
        (parenthesized_expression) @parens
        [(string) (encapsed_string) (escape_sequence) (binary_expression) (unary_op_expression)
         (conditional_expression) (cast_expression) (assignment_expression) (clone_expression)] @group
        (if_statement body: (_) @block)
        (empty_statement) @group
    """
    IGNORED = ("null", "text", "named_label_statement", "goto_statement", "declare_directive")
    LITERALS = ("string", "integer", "float", "boolean", "nowdoc")
    EXPORTS_ALL = False

    def _define(self, kind: str, name: Node, node: Node, body: Node | None) -> Symbol:
        symbol = self.define(kind, self.text(name), name, node, body)
        if (attributes := node.child_by_field_name("attributes")) is not None:
            symbol.signature = attributes.end_byte, symbol.signature[1]
        return symbol

    def on_attribute(self, node: Node) -> None:
        name = node.child(0)
        self.class_of(name)
        self.visit(arguments := node.child_by_field_name("parameters"))
        if self.text(name).endswith("DataProvider"):
            for argument in parts(arguments):
                self.refer(member(self.scope.frame.receiver, self.literal(argument)), argument)

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node.child(0)
        symbol = self._define(node.type.partition("_")[0], name, node, node.child_by_field_name("body"))
        self.publish(CLASSES, self.text(name), (facts.CLASS, symbol.key))
        self._read_class(symbol, node)

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def on_object_creation_expression(self, node: Node) -> Expr:
        target, name = (parts(node) or [node.child(0)])[0], ""
        made: Expr
        if target.type == "anonymous_class":
            keyword = child_of(target, "class") or target
            symbol = self.define("class", "class", keyword, target, target.child_by_field_name("body"))
            self._read_class(symbol, target)
            made, node = (facts.CLASS, symbol.key), target
        elif target.type in NAMES:
            made, name = self.class_named(self.text(target)), self.text(target).rpartition("\\")[2]
        else:  # only a class's name counts: an object would seem to be invoked
            made = (held := instance(self.visit(target))) and (facts.META, held)
        for arguments in parts(node):
            if arguments.type == "arguments":
                self.descend(arguments)
        self.call(made, name, target)
        return instance(made)

    def _read_class(self, symbol: Symbol, node: Node) -> None:
        doc, key, body = self.docblock(node), symbol.key, node.child_by_field_name("body")
        around = self.scope, self.owner, self.fork
        self.scope, self.owner, self.fork = Scope(None, Frame(key, key, self_type(key))), symbol, None
        self.visit_field(node, "attributes")
        # A trait's members come before the parent's, and those before an interface's.
        clauses = [each for each in parts(body) if each.type == "use_declaration"]
        clauses += [each for each in parts(node) if each.type in ("base_clause", "class_interface_clause")]
        for clause in clauses:
            for name in parts(clause):
                if name.type in NAMES:
                    base = self.class_named(self.text(name))
                    self.add_shape(key, [instance(base)])
                    label = "IMPLEMENTS" if clause.type == "class_interface_clause" else "INHERITS"
                    self.inherit(label, symbol, instance(base), name)
                    if clause.type == "base_clause":
                        self.parents[key] = base
        for field, written in doc.typed_names("property").items():
            self._property(field, self.documented(written))
        methods = []  # their bodies wait, since they may assign to a property that is declared below
        for item in body.named_children if body else ():
            if item.type == "method_declaration":
                methods.append(self._method(item, self.docblock(item)))
            else:
                self.visit(item)
        for method, scope, item, result in methods:
            self.owner = method
            self._read_body(scope, item, result)
        self.scope, self.owner, self.fork = around

    def on_use_declaration(self, node: Node) -> None:
        traits = [self.class_named(self.text(name)) for name in parts(node) if name.type in NAMES]
        for rule in parts(node.named_children[-1]) if node.named_child_count else ():
            if rule.type not in ("use_as_clause", "use_instead_of_clause") or len(pieces := parts(rule)) < 2:
                continue
            trait, _, name = self.text(pieces[0]).rpartition("::")
            owners = [self.class_named(trait)] if trait else traits
            if rule.type == "use_instead_of_clause" or pieces[-1].type == "name":
                alias = self.text(pieces[-1]) if rule.type == "use_as_clause" else name
                if (
                    rule.type == "use_as_clause"
                    or facts.member_key(self.owner.key, alias) not in self.interface
                ):
                    self.add_member(self.owner.key, alias, facts.union(*[member(o, name) for o in owners]))

    def on_property_declaration(self, node: Node) -> None:
        stated = next(iter(self.docblock(node).typed_names("var").values()), None)
        declared = self.type_of(node.child_by_field_name("type"))
        for item in parts(node):
            if item.type == "property_element":
                self._property(self.field_text(item, "name"), self.documented(stated) or declared)
                self.visit_field(item, "default_value")
            elif item.type in ("attribute_list", "property_hook_list"):
                self.descend(item)

    def on_property_hook(self, node: Node) -> None:
        self.visit_field(node, "body")

    def _property(self, name: str, declared: Expr) -> None:
        if key := self.scope.frame.type:
            self.untyped[facts.member_key(key, name)] = declared is None
            if declared:
                self.add_member(key, name, declared)

    def on_const_declaration(self, node: Node) -> None:
        elements = [each for each in parts(node) if each.type == "const_element"]
        for element in elements:
            name, *source = parts(element) or [element]
            self._constant(self.text(name), name, node if len(elements) == 1 else element, *source[:1])

    def on_enum_case(self, node: Node) -> None:
        name = node.child_by_field_name("name") or node.child(0)
        symbol = self._constant(self.text(name), name, node, node.child_by_field_name("value"))
        self.interface[facts.value_key(symbol.key)] = instance(self.class_named("self"))

    def _constant(self, name: str, at: Node, node: Node, source: Node | None = None) -> Symbol:
        owner = self.owner
        symbol = self.owner = self.define("constant", name.rpartition("\\")[2], at, node, source)
        self.add_value(facts.value_key(symbol.key), self.visit(source))
        self.owner, value = owner, (facts.VARIABLE, symbol.key)
        if at.type != "name":  # `define` takes a full name
            self.add_value(global_key(CONSTANTS, name.lstrip("\\")), value)
        elif key := self.scope.frame.type:
            self.add_member(key, "::" + name, value)
        else:
            self.publish(CONSTANTS, name, value)
        return symbol

    # Functions

    def _method(self, node: Node, doc: Docblock) -> tuple[Symbol, Scope, Node, Expr]:
        """Reads all but the body."""
        name = node.child_by_field_name("name") or node.child(0)
        attributes = node.child_by_field_name("attributes")
        marks = [self.text(each.child(0)) for group in parts(attributes) for each in parts(group)]
        kind = "constructor" if self.text(name) == "__construct" else "method"
        if doc.values("test") or any(mark.rpartition("\\")[2] == "Test" for mark in marks):
            kind = "test"
        owner, frame = self.owner, self.scope.frame
        symbol = self.owner = self._define(kind, name, node, node.child_by_field_name("body"))
        self.interface[facts.member_key(owner.key, self.text(name))] = (facts.FUNCTION, symbol.key)
        for provider in doc.values("dataProvider"):
            self.refer(member(frame.receiver, provider.partition(" ")[0].strip()), name)
        scope = Scope(None, Frame(symbol.key, frame.type, frame.receiver))
        result = self._read_head(scope, node, doc)
        self.owner = owner
        return symbol, scope, node, result

    def on_function_definition(self, node: Node) -> None:
        name, owner = node.child_by_field_name("name") or node.child(0), self.owner
        symbol = self.owner = self._define("function", name, node, node.child_by_field_name("body"))
        self.publish(FUNCTIONS, self.text(name), (facts.FUNCTION, symbol.key))
        scope = Scope(None, Frame(symbol.key))
        self._read_body(scope, node, self._read_head(scope, node, self.docblock(node)))
        self.owner = owner

    def on_anonymous_function(self, node: Node) -> Expr:
        around = self.scope
        scope = Scope(None, Frame(key := self.anonymous_key(), around.frame.type, around.frame.receiver))
        if node.type == "arrow_function":
            scope.parent = around
        for clause in parts(node):
            for captured in parts(clause) if clause.type == "anonymous_function_use_clause" else ():
                name = self.text(captured).lstrip("& ")
                scope.names[name] = self.local(name)
        self._read_body(scope, node, self._read_head(scope, node, self.docblock(node)))
        return (facts.CLOSURE, key)

    on_arrow_function = on_anonymous_function

    def _read_head(self, scope: Scope, node: Node, doc: Docblock) -> Expr:
        """Declares the parameters, and returns the stated result."""
        self.visit_field(node, "attributes")
        stated = doc.typed_names("param")
        for parameter in parts(node.child_by_field_name("parameters")):
            name = self.field_text(parameter, "name").lstrip("& ")
            declared = self.type_of(parameter.child_by_field_name("type"))
            declared = self.documented(stated.get(name)) or declared
            self.visit_field(parameter, "attributes")
            self.visit_field(parameter, "default_value")
            if parameter.type == "property_promotion_parameter":
                self._property(name, declared)
            scope.names[name] = (
                box("dict", None, declared) if parameter.type == "variadic_parameter" else declared
            )
        declared = self.type_of(node.child_by_field_name("return_type"))
        return self.documented(doc.typed_names("return").get("")) or declared

    def _read_body(self, scope: Scope, node: Node, result: Expr) -> None:
        around = self.scope, self.fork
        self.scope, self.fork = scope, None
        value = self.read_statement(node, lambda function: self.visit_field(function, "body"))
        self.scope, self.fork = around
        if result := result or scope.frame.returns or value:
            self.add_signature(scope.frame.key, (), result)

    def on_function_call_expression(self, node: Node) -> Expr:
        function = node.child(0)
        name = self.text(function) if function.type in NAMES else ""
        if name in _PEST or name in ("define", "\\define"):
            arguments = parts(node.child_by_field_name("arguments"))
            if len(arguments) == 2 and (title := self.literal(arguments[0])):
                if name not in _PEST:
                    self._constant(title, arguments[0], node, arguments[1])
                    return None
                if self.owner.kind in ("file", "suite") and arguments[1].child(0).type in _CLOSURES:
                    owner = self.owner
                    self.owner = self.define_titled(_PEST[name], title, arguments[0], node, arguments[1])
                    self.visit(arguments[1])
                    self.owner = owner
                    return None
        return super().on_function_call_expression(node)


READER = PhpReader
