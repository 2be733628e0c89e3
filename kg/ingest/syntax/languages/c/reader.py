"""Reads C and C++: namespaces, classes, aliases and variables."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.facts import Expr
from kg.ingest.syntax.languages.c import terms
from kg.ingest.syntax.languages.c.functions import FunctionReader, Template
from kg.ingest.syntax.languages.c.preprocess import preprocess
from kg.ingest.syntax.languages.c.terms import Arguments
from kg.ingest.syntax.languages.c.types import AUTO, TEMPLATES, Declarator

_KINDS = {
    "struct_specifier": "struct",
    "union_specifier": "struct",
    "class_specifier": "class",
    "enum_specifier": "enum",
}
_LISTS = ("argument_list", "initializer_list")
_NAMES = ("type_identifier", "qualified_identifier", "template_type")
# Semicolons do not count, so the groups tell `if (a); b();` from `if (a) b();`.
_LAYOUT = """
    (comment) @comment
    [(string_literal) (char_literal)] @text
    (if_statement consequence: (expression_statement) @group)
    (while_statement body: (expression_statement) @group)
    (for_statement body: (expression_statement) @group)
"""


class CppReader(FunctionReader):
    LAYOUT = _LAYOUT + "(raw_string_literal) @text"
    EXPORTS_ALL = False

    @classmethod
    def for_dialect(cls, name: str) -> type[Reader]:
        return CReader if name == "c" else cls

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return preprocess(source, may_be_cpp=not cls.IS_C)

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return bool(symbol.parent) or not signature.startswith("static ")

    def on_preproc_include(self, node: Node) -> None:
        written = self.field_text(node, "path")
        if written.startswith(('"', "<")) and len(written) > 2:
            self.add_import(specifier := written[:-1].replace("\\", "/"), node)
            self.append(terms.INCLUDES, specifier)

    on_compound_statement = on_for_statement = on_switch_statement = Reader.visit_in_block

    # Namespaces

    def on_namespace_definition(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        names = [self.plain_name(each) for each in self.name_parts(name)] if name else []
        with self.inside(self.owner, self.context):
            if name is None:
                self.is_anonymous = True
            elif node.children[0].type == "inline":  # its names are those of the namespace around it
                self.bind(names[-1], facts.hook(terms.NAMESPACE, self.namespace))
            else:
                self.owner, _ = self.define_once("namespace", ".".join(names), name, node, body)
                for each in names:
                    self.context = self.namespace = f"{self.namespace}{each}::"
                    self.interface[terms.namespace_key(self.namespace)] = True
            self.class_key = None
            for statement in parts(body):
                self.visit(statement)

    def on_namespace_alias_definition(self, node: Node) -> None:
        self._bind_type(
            self.field_text(node, "name"), self.path(self.name_parts(parts(node)[-1]), terms.TYPE)
        )

    def on_using_declaration(self, node: Node) -> None:
        names = self.name_parts(parts(node)[-1]) if parts(node) else []
        name = self.plain_name(names[-1]) if names else ""
        if child_of(node, "namespace"):
            self.append(terms.usings_key(self.namespace), "::".join(map(self.plain_name, names)))
        elif len(names) > 1 and self.class_key and name == self.plain_name(names[-2]):
            base = self.path(names[:-1], terms.TYPE)
            self.bind(terms.CONSTRUCTOR, facts.hook(terms.QUALIFIED, base, terms.CONSTRUCTOR, terms.CALLEE))
        elif len(names) > 1:
            self._bind_type(name, self.path(names, terms.CALLEE))

    def _bind_type(self, name: str, value: Expr) -> None:
        if self.in_function and self.class_key is None:
            self.declare_type(name, value)
        else:
            self.bind(name, value)

    def on_template_declaration(self, node: Node) -> None:
        outer, before = self.enter_block(), self.template
        names = self.declare_template_parameters(node.child_by_field_name("parameters"))
        inner = parts(node)[-1]
        self.template = Template((self.template_around(node) or (node,))[0], inner, names)
        if inner.type != "concept_definition":
            self.visit(inner)
        self.scope, self.template = outer, before

    def on_template_instantiation(self, node: Node) -> None:
        self.declared_type(node)

    # Classes

    def on_struct_specifier(self, node: Node, alias: Node | None = None, whole: Node | None = None) -> Expr:
        """`alias` is the name that a typedef, `whole`, gives it."""
        name, body = node.child_by_field_name("name") or alias, node.child_by_field_name("body")
        if body is None:
            if name and name.type == "type_identifier" and self._stands_alone(node):
                self._declare_elsewhere(self.text(name), terms.TYPE, None)
                return None
            return self.type_of(name)
        names = self.name_parts(name) if name else []
        last, template = self.plain_name(names[-1]) if names else "", self.template_around(node)
        owner, scope, is_new = self.owner, self.scope_of(names[:-1]), True
        is_special = bool(names and names[-1] and names[-1].type in TEMPLATES)
        if name:
            overload = self.text(name) if is_special else None
            owner, is_new = self.define_once(
                _KINDS[node.type], self.dotted(names), name, whole or node, body, overload
            )
            key = owner.key
            if is_new and self.is_anonymous:
                self.interface[terms.internal_key(key)] = True
            if self.in_function and self.class_key is None:
                self.declare_type(last, (facts.CLASS, key))
            elif is_new and not is_special:
                self.bind_in(scope, last, (facts.CLASS, key))
        elif node.type == "enum_specifier":
            self._read_enumerators(node, body, None)
            return facts.box("int")
        elif self.class_key and self._stands_alone(node):  # its members are those of the class around it
            self.descend(body)
            return None
        else:
            key = self.anonymous_key()
        variables = template.parameters if template else ()
        this = facts.instance((facts.CLASS, key), map(facts.variable, variables)) if name else None
        with self.inside(owner, scope):
            if node.type == "enum_specifier":
                self._read_enumerators(node, body, key)
                return this
            self.add_shape(key, self._bases(node) if name else (), variables)
            self.context, self.class_key = terms.scope_key(key), key
            if name:
                self.interface[self.context] = this, scope, last
                if not is_special:
                    self.bind(last, (facts.META, this))
            else:  # it is no symbol, so nothing may take it for a class
                this = (facts.RECORD, key)
                self.interface[self.context] = this, scope, ""
            for member in parts(body):
                self.visit(member)
        return this

    on_union_specifier = on_class_specifier = on_enum_specifier = on_struct_specifier

    def _stands_alone(self, node: Node) -> bool:
        following = node.next_sibling
        return following is not None and following.type == ";"

    def _declare_elsewhere(self, name: str, role: int, declared: Expr) -> None:
        if not self.in_function:
            self.bind(name, facts.hook(terms.DECLARED, self.context, name, role, declared))

    def _bases(self, node: Node) -> list[Expr]:
        clause = child_of(node, "base_class_clause")
        bases = [(each, self.type_of(each)) for each in parts(clause) if each.type in _NAMES]
        for each, base in bases:
            self.inherit("INHERITS", self.owner, base, each)
        return [base for _, base in bases]

    def _read_enumerators(self, node: Node, body: Node, key: str | None) -> None:
        is_scoped = child_of(node, "class", "struct")
        for enumerator in parts(body):
            if enumerator.type != "enumerator" or not (name := enumerator.child_by_field_name("name")):
                continue
            value = enumerator.child_by_field_name("value")
            symbol, is_new = self.define_once("constant", self.text(name), name, enumerator, value)
            with self.inside(symbol, self.context):
                self.visit(value)
            if is_new:
                held = facts.instance((facts.CLASS, key)) if key else facts.box("int")
                self.interface[facts.value_key(symbol.key)] = held
                self.interface[terms.internal_key(symbol.key)] = True
                if key and not self.IS_C:
                    self.interface[facts.member_key(key, symbol.name)] = (facts.VARIABLE, symbol.key)
                if not is_scoped:
                    self.bind(symbol.name, (facts.VARIABLE, symbol.key))

    def on_friend_declaration(self, node: Node) -> None:
        """A friend that is defined in the class belongs to the namespace around it."""
        for inner in parts(node):
            if inner.type == "function_definition":
                with self.inside(self.owner, self.context):
                    self.class_key = None
                    self.visit(inner)

    # Aliases

    def on_type_definition(self, node: Node) -> None:
        specifier, written = node.child_by_field_name("type"), node.children_by_field_name("declarator")
        tag, known = "", None
        if specifier and specifier.type in _KINDS:
            alias = next((each for each in written if each.type == "type_identifier"), None)
            tag = self.field_text(specifier, "name") or self.text(alias)
            if specifier.child_by_field_name("body"):
                known = self.on_struct_specifier(specifier, alias, node if tag == self.text(alias) else None)
            elif self.class_key is None:
                self._declare_elsewhere(tag, terms.TYPE, None)
        for each in written:
            name = self.declarator(each, None).name
            if name and self.text(name) not in (tag, ""):  # `typedef struct A A` adds nothing to the struct
                self._alias(name, node, known, specifier, each)

    def on_alias_declaration(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self._alias(name, node, None, node.child_by_field_name("type"), None)

    def _alias(
        self, name: Node, node: Node, known: Expr, specifier: Node | None, written: Node | None
    ) -> None:
        owner, is_new = self.owner, False
        if not self.in_function or self.class_key:
            owner, is_new = self.define_once("type", self.text(name), name, node, None)
        with self.inside(owner, self.context):
            value = self.value_type(self.declarator(written, known or self.type_of(specifier)))
        if owner is self.owner:
            self.declare_type(self.text(name), value and (facts.META, value))
            return
        self.add_value(facts.value_key(owner.key), value)
        if is_new:
            self.bind(self.text(name), (facts.TYPE, owner.key))
            if template := self.template_around(node):
                self.add_shape(owner.key, (), template.parameters)

    # Variables

    def on_declaration(self, node: Node) -> None:
        specifier, written = node.child_by_field_name("type"), node.children_by_field_name("declarator")
        is_local = self.in_function and self.class_key is None
        # The type of a variable that is a symbol is that symbol's reference, unless it is defined right here.
        is_read = (
            is_local or self.class_key or not written or (specifier and specifier.child_by_field_name("body"))
        )
        base = self.type_of(specifier) if is_read else None
        for each in written:
            declared = self.function_declarator(each, base)
            if declared.name is None or declared.name.is_missing:
                continue
            if declared.function and is_local and self._is_construction(node, declared):
                self._misread_variable(node, declared)
            elif declared.function:
                self.read_function(node, each, declared)
            elif is_local:
                self._local(node, each, declared)
            elif self.class_key:
                self._field(node, each, declared)
            else:
                self._variable(node, each, declared, base)

    on_field_declaration = on_declaration

    def _initialise(self, node: Node, written: Node, declared: Declarator) -> Expr:
        """Reads a variable's initial value, and returns its type."""
        value = written.child_by_field_name("value") or node.child_by_field_name("value")
        specifier = node.child_by_field_name("type") or node
        made = None if declared.marks else declared.type
        if value and value.type in _LISTS:
            self.construct(made, self.type_name(specifier), specifier, self.arguments(value))
        elif value:
            held = self.visit(value)
            if declared.type == AUTO:
                return held
        elif made and specifier.type in _NAMES and not self.IS_C:
            self.call(facts.hook(terms.INITIALISED, made, ()), "", specifier)
        return self.value_type(declared)

    def _local(self, node: Node, written: Node, declared: Declarator) -> None:
        assert declared.name
        self._declare_local(node, declared.name, self._initialise(node, written, declared))

    def _declare_local(self, node: Node, name: Node, value: Expr) -> None:
        if name.type == "structured_binding_declarator":
            for position, each in enumerate(parts(name)):
                self.declare(self.text(each), facts.index(value, position))
            return
        self.declare(self.text(name), value)
        if not self.IS_C and value:
            const, is_deduced = self.has_specifier(node, "const"), self.field_text(node, "type") == "auto"
            if const or not is_deduced:
                self.note_const(self.text(name), const)

    def _field(self, node: Node, written: Node, declared: Declarator) -> None:
        if self.IS_C:
            return
        name, value = self.text(declared.name), self.value_type(declared) or facts.PLAIN
        if self.has_specifier(node, "static"):
            self._declare_elsewhere(name, terms.VALUE, value)
        else:
            self.bind(name, value)
            if (const := self.says_const(node)) or declared.marks or self.has_specifier(node, "mutable"):
                self.bind(terms.const_member(name), facts.box("const" if const else "mutable"))
        if initial := node.child_by_field_name("default_value") or written.child_by_field_name("value"):
            self.read_block(self.owner, self.context, initial)

    def _variable(self, node: Node, written: Node, declared: Declarator, base: Expr) -> None:
        assert declared.name
        names, words = self.name_parts(declared.name), self.specifiers(node)
        name, value = self.plain_name(names[-1]), written.child_by_field_name("value")
        if "extern" in words and not value:
            held = self.declarator(written, base or self.declared_type(node)).type
            self._declare_elsewhere(name, terms.VALUE, held)
            return
        if declared.name.type == "structured_binding_declarator":
            return
        kind = "constant" if "const" in words or "constexpr" in words else "variable"
        symbol, is_new = self.define_once(kind, self.dotted(names), names[-1] or node, node, value)
        with self.inside(symbol, self.context):
            self.context = scope = self.scope_of(names[:-1])
            held = self._initialise(node, written, self.declarator(written, base or self.declared_type(node)))
        self.add_value(facts.value_key(symbol.key), None if self.IS_C else held)
        if is_new:
            self.note_linkage(symbol.key, name, words)
            self.bind_in(scope, name, (facts.VARIABLE, symbol.key))

    def _is_construction(self, node: Node, declared: Declarator) -> bool:
        """`Lock guard(mutex);` reads as a prototype, but its parameters have no names."""
        given = parts(declared.function and declared.function.child_by_field_name("parameters"))
        if self.IS_C or not given or declared.type == facts.box("void") or self.has_specifier(node, "extern"):
            return False
        return all(self._is_argument(each) for each in given)

    def _is_argument(self, parameter: Node) -> bool:
        specifier = parameter.child_by_field_name("type")
        return (
            specifier is not None and specifier.type in _NAMES and not self.has_specifier(parameter, "const")
        )

    def _misread_variable(self, node: Node, declared: Declarator) -> None:
        assert declared.name and declared.function
        specifier = node.child_by_field_name("type") or node
        arguments = self._misread_arguments(declared.function)
        self.construct(
            None if declared.marks else declared.type, self.type_name(specifier), specifier, arguments
        )
        self._declare_local(node, declared.name, None if declared.type == AUTO else declared.type)

    def _misread_arguments(self, function: Node) -> Arguments:
        values: list[Expr] = []
        for each in parts(function.child_by_field_name("parameters")):
            name, rest = each.child_by_field_name("type"), each.child_by_field_name("declarator")
            if name is None or name.type not in _NAMES:
                values.append(None)
            elif rest and rest.type == "abstract_function_declarator":
                values.append(self.call_name(name, self._misread_arguments(rest)))
            elif rest and rest.type == "parenthesized_declarator":
                values.append(self.call_name(name, (None,)))
            else:
                value = (
                    self.on_identifier(name) if name.type == _NAMES[0] else self.on_qualified_identifier(name)
                )
                values.append(None if rest else value)
        return tuple(values)

    def on_for_range_loop(self, node: Node) -> None:
        outer = self.enter_block()
        self.visit_field(node, "initializer")
        element = self.operate(self.visit_field(node, "right"), ":")
        declared = self.declarator(node.child_by_field_name("declarator"), self.declared_type(node))
        if declared.name:
            self._declare_local(node, declared.name, element if declared.type == AUTO else declared.type)
        self.visit_field(node, "body")
        self.scope = outer

    def on_catch_clause(self, node: Node) -> None:
        outer = self.enter_block()
        self.read_parameters(node.child_by_field_name("parameters"))
        self.visit_field(node, "body")
        self.scope = outer


class CReader(CppReader):
    LAYOUT = _LAYOUT
    IS_C = True


READER = CppReader
