"""Reads the names, types and declarators of C and C++."""

import re
from typing import ClassVar, NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Handler, Reader, always
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.c import terms
from kg.ingest.syntax.languages.c.terms import pointer

TEMPLATES = ("template_type", "template_function", "template_method")
_QUALIFIED = ("qualified_identifier", "nested_namespace_specifier")
_TYPE_NAMES = ("type_identifier", "qualified_identifier", "template_type", "identifier")
_WRAPPERS = ("parenthesized", "reference", "attributed", "variadic", "init")
# What each kind of declarator does to the type before it.
_DECLARATORS = {
    f"{prefix}{kind}_declarator": kind
    for prefix in ("", "abstract_")
    for kind in ("pointer", "array", "function", *_WRAPPERS)
}
_NOT_DECLARATORS = ("ms_call_modifier", "attribute_declaration")
_SAME_NUMBERS = {
    "size_t": "unsigned long",
    "uint64_t": "unsigned long",
    "int64_t": "long",
    "long int": "long",
    "uint32_t": "unsigned",
    "unsigned int": "unsigned",
    "int32_t": "int",
    "uint8_t": "unsigned char",
}
_NOT_SPELLED = re.compile(r"\b\w+\s*::|::|\b(?:struct|class|enum|typename)\b|\s")
AUTO: Expr = box("auto")


class Declarator(NamedTuple):
    name: Node | None
    type: Expr  # of a function, its result
    function: Node | None  # the node with its parameters, if it declares a function
    marks: str  # `*`, `&` and `(`, for each pointer, reference and function on the way to the name


class TypeReader(Reader):
    IS_C: ClassVar[bool] = False

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.context = ""  # the scope in which names that are not local are looked up

    @property
    def in_function(self) -> bool:
        return self.scope.frame is not self.top.frame

    # Names

    def simple_name(self, name: str, role: int) -> Expr:
        local = "type " + name if role == terms.TYPE else name
        scope = self.scope.holding(local)
        return scope.names[local] if scope else (facts.HOOK, terms.NAME, self.context, name, role)

    def declare_type(self, name: str, value: Expr) -> None:
        """A local variable does not hide a type where only a type can stand."""
        self.declare(name, value)
        self.declare("type " + name, value)

    def name_parts(self, node: Node) -> list[Node | None]:
        """The parts of a qualified name. The first is None after a leading `::`."""
        found: list[Node | None] = []
        while node.type in _QUALIFIED and (inner := parts(node)):
            found.append(inner[0] if len(inner) > 1 else None)
            node = inner[-1]
        return [*found, parts(node)[0] if node.type == "dependent_name" and parts(node) else node]

    def plain_name(self, node: Node | None) -> str:
        """One part of a name, without its template arguments."""
        if node is None:
            return ""
        kind = node.type
        if kind in TEMPLATES:
            return self.plain_name(node.child_by_field_name("name"))
        if kind == "operator_cast":
            return "operator " + self.field_text(node, "type").replace("::", " ")
        return (
            "".join(self.text(node).split())
            if kind in ("operator_name", "destructor_name")
            else self.text(node)
        )

    def path(self, names: list[Node | None], role: int) -> Expr:
        """What a split name stands for. The template arguments of its last part are left to the caller."""
        found: Expr = None
        for position, node in enumerate(names, 1):
            wanted = role if position == len(names) else terms.TYPE
            if node is None:
                found = facts.hook(terms.NAMESPACE, "")
            elif position == 1:
                found = self.simple_name(self.plain_name(node), wanted)
            else:
                found = found and facts.hook(terms.QUALIFIED, found, self.plain_name(node), wanted)
            if node and position < len(names):
                self.refer(found, node)
                if node.type in TEMPLATES:
                    found = facts.instance(found, self.template_arguments(node))
        return found

    def template_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        if node is None or node.type not in TEMPLATES:
            return ()
        return tuple([self.visit(each) for each in parts(node.child_by_field_name("arguments"))])

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None or node.type not in _TYPE_NAMES:
            return self.visit(node)
        names = self.name_parts(node)
        named, arguments = self.path(names, terms.TYPE), self.template_arguments(names[-1])
        if named and named[0] == facts.META:
            return named[1]  # type: ignore[no-any-return]
        return facts.instance(self.refer(named, node), arguments)

    on_type_identifier = on_template_type = type_of

    def on_dependent_type(self, node: Node) -> Expr:
        return self.type_of(first_part(node))

    def on_primitive_type(self, node: Node) -> Expr:
        name = self.texts[node.text]
        return box(_SAME_NUMBERS.get(name, name))

    on_sized_type_specifier = on_primitive_type
    on_decltype = Reader.visit_last

    on_placeholder_type_specifier = always(AUTO)

    def on_type_descriptor(self, node: Node) -> Expr:
        declared = self.declarator(node.child_by_field_name("declarator"), self.declared_type(node))
        return self.value_type(declared)

    def declared_type(self, node: Node) -> Expr:
        return self.type_of(node.child_by_field_name("type"))

    def declarator(self, node: Node | None, declared: Expr) -> Declarator:
        function, marks = None, ""
        while node is not None and (kind := _DECLARATORS.get(node.type)):
            if function and kind in ("pointer", "reference", "array", "function"):
                self.visit_field(function, "parameters")
                declared, function, marks = (facts.LAMBDA, (), declared), None, marks + "("
            elif kind in ("pointer", "array"):
                declared, marks = declared if declared == AUTO else pointer(declared), marks + "*"
            elif kind == "reference":
                marks += self.text(node.child(0))
            if kind == "function":
                function = node
            elif kind == "array":
                self.visit_field(node, "size")
            inner = node.child_by_field_name("declarator")
            if inner is None and kind in _WRAPPERS:
                inner = next((each for each in parts(node) if each.type not in _NOT_DECLARATORS), None)
            node = inner
        return Declarator(node, declared, function, marks)

    def value_type(self, declared: Declarator) -> Expr:
        """Where no function can be declared, its declarator makes a function type."""
        if declared.function:
            self.visit_field(declared.function, "parameters")
            return (facts.LAMBDA, (), declared.type)
        return None if declared.type == AUTO else declared.type

    def on_parameter_declaration(self, node: Node) -> None:
        self.on_type_descriptor(node)

    def spelling(self, parameter: Node, declared: Declarator) -> str:
        """What is the same in a parameter's declaration and its definition, as a rule."""
        const = "const " if declared.marks and self.has_specifier(parameter, "const") else ""
        return const + _NOT_SPELLED.sub("", self.field_text(parameter, "type")) + declared.marks

    def specifiers(self, node: Node) -> list[str]:
        """The specifiers and qualifiers that are written directly in a node."""
        return [
            self.text(child)
            for child in node.children
            if child.type in ("storage_class_specifier", "type_qualifier", "virtual", "virtual_specifier")
        ]

    def has_specifier(self, node: Node, word: str) -> bool:
        return word in self.specifiers(node)

    def says_const(self, node: Node) -> bool:
        """Of what a declaration gives or points to, as in `shared_ptr<const T>` and `const_iterator`."""
        return self.has_specifier(node, "const") or "const" in self.field_text(node, "type").lower()

    def declare_template_parameters(self, node: Node | None) -> tuple[str, ...]:
        names = []
        for parameter in parts(node):
            if "type_parameter" in parameter.type or parameter.type.startswith("template"):
                inner = parts(parameter)[-1] if parameter.type.startswith("template") else parameter
                name = self.text(first_part(inner))
                self.declare_type(name, (facts.META, facts.variable(name)))
            else:
                name = self.text(self.declarator(parameter.child_by_field_name("declarator"), None).name)
                self.declare_type(name, None)  # with a concept before it, it is a type
            names.append(name)
        return tuple(names)
