"""Reads C#'s namespaces and types."""

import re

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol
from kg.ingest.syntax.facts import Expr
from kg.ingest.syntax.languages.csharp import terms
from kg.ingest.syntax.languages.csharp.members import MemberReader
from kg.ingest.syntax.languages.csharp.preprocessor import optional_edges, without_conditions
from kg.ingest.syntax.languages.csharp.terms import FILE, ROOT, Body, Call, Method, Using, joined

_SUITES = ("TestFixture", "TestClass")
_PUBLIC = re.compile(r"(?!private )(\w+ )*?(public|protected) ")
_SUMMARY = re.compile(r"<summary>(.*?)(?:</summary>|$)", re.DOTALL)
_TAG = re.compile(r"""<\w+ \w+=["'](?:\w:)?([^"']*)["'] */>|<[^<>]*>""")


class CSharpReader(MemberReader):
    LAYOUT = """
        [(comment) (documentation_comment)] @comment
        [(preproc_region) (preproc_endregion)] @omit
        [(string_literal) (verbatim_string_literal) (character_literal) (string_content)] @text
        (raw_string_content) @text
        (parenthesized_expression) @parens
        [(binary_expression) (prefix_unary_expression) (conditional_expression) (cast_expression)
         (await_expression) (as_expression) (is_pattern_expression) (assignment_expression)] @group
        [(if_statement) (for_statement) (foreach_statement) (while_statement)] @block
    """
    IGNORED = (
        "comment",
        "documentation_comment",
        "goto_statement",
        "preproc_pragma",
        "preproc_define",
        "preproc_undef",
        "discard",
    )
    EXPORTS_ALL = False
    OVERLOADS = True
    POSITION = (*Reader.POSITION, "context", "this")

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._imports: list[tuple[str, Node]] = []

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return without_conditions(source)

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        if symbol.kind == "namespace" or self.symbols[symbol.parent].kind == "interface":
            return super().is_public(symbol, signature)
        is_positional = (
            symbol.name in self._bodies.get(self.symbols[symbol.parent].key, self._bodies[FILE]).positions
        )
        return is_positional or _PUBLIC.match(signature) is not None

    def read_file(self, root: Node) -> None:
        self.optional_edges = optional_edges(root.text or b"", root.start_byte)
        self._hoist(
            inner for each in root.named_children if each.type == "global_statement" for inner in parts(each)
        )
        self._note_docs(root)
        super().read_file(root)

    def finish(self) -> None:
        for context, body in self._bodies.items():
            self.interface[terms.body_key(context)] = tuple(body)
        self.interface.setdefault(terms.NAMESPACES, ())
        names = tuple(sorted(filter(None, self.used_names)))
        for specifier, node in self._imports:
            self.add_import(specifier, node, names)

    # Namespaces

    def on_using_directive(self, node: Node) -> None:
        words, context = {child.type for child in node.children}, self.context
        alias, target = self.field_text(node, "name"), (parts(node) or [node])[-1]
        body = self._bodies[context]
        self.context = ROOT if context == FILE else context + "bare"  # usings do not see each other
        self._bodies.setdefault(self.context, body._replace(usings=()))
        named, arguments = self.type_name(target)
        if arguments or named is None:
            named = (facts.META, self.type_of(target))
        self.context = context
        using: Using = alias or (terms.OPENS_TYPE if "static" in words else terms.OPENS_NAMESPACE), named
        if "global" in words:
            self.append(terms.GLOBAL_USINGS, using)
        else:
            self._bodies[context] = body._replace(usings=(*body.usings, using))
        name = "".join(self.text(target).split()).removeprefix("global::").partition("<")[0]
        if target.type.endswith(("name", "identifier")):
            arity = f"`{len(arguments)}" if arguments else ""
            self._imports.append((f"{body.full_name} {name}{arity}", node))

    def on_namespace_declaration(self, node: Node) -> None:
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        outer, written = self.context, "".join(self.text(name).split())[:200]
        for word in written.split("."):
            full_name = joined(self._bodies[self.context].full_name, word)
            self._bodies[context := f"{{{full_name} {len(self._imports)}}}"] = Body(
                "namespace", full_name, self.context
            )
            self.context = context
        self.append(terms.NAMESPACES, full_name)
        self._members(body or node, after=name.end_byte)
        self.context = outer
        # It owns no symbols, and comes last so that a type of the same name has the plain key.
        self.define("namespace", written, name, node, body or name.next_sibling)

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def _members(self, node: Node | None, after: int = 0) -> None:
        for each in self._note_docs(node):
            if each.start_byte >= after:
                self.read_statement(each)

    def _note_docs(self, node: Node | None) -> list[Node]:
        """Returns the declarations."""
        lines, found = [], []
        for each in node.named_children if node else ():
            if each.type.endswith("comment"):
                lines.append(self.text(each).replace("///", ""))
            elif not each.is_extra:
                if lines and (summary := _SUMMARY.search(" ".join(lines))):
                    self._docs[each.id] = _TAG.sub(lambda tag: tag[1] or "", summary[1])
                lines = []
                found.append(each)
        return found

    # Types

    def _publish(self, symbol: Symbol, node: Node, arity: int, value: Expr) -> str:
        """Makes a type known in the type or namespace around it, and returns its full name."""
        outer, name = self._bodies[self.context], f"{symbol.name}`{arity}" if arity else symbol.name
        full_name = joined(outer.full_name, name)
        key = facts.member_key(*(("", full_name) if outer.kind == "namespace" else (self.context, name)))
        if key not in self.interface or not self.is_optional(node):
            self.interface[key] = value
        return full_name

    def on_class_declaration(self, node: Node) -> None:
        head, name = self._head(node), node.child_by_field_name("name") or node
        body, kind = node.child_by_field_name("body"), node.type.removesuffix("_declaration")
        if is_record := kind == "record":
            kind = "struct" if child_of(node, "struct") else "class"
        is_suite = any(attribute in _SUITES for attribute, _ in head.attributes)
        symbol = self._define("suite" if is_suite else kind, self.text(name), name, node, body, head)
        state = self.enter_block(), self.owner, self.context, self.this, self._route_prefix
        if self._bodies[self.context].kind == "namespace":  # top-level statements keep their variables
            self.scope.parent = None
        self.owner, key, partial = symbol, symbol.key, "partial" in head.modifiers
        itself = facts.hook(terms.WHOLE, key) if partial else (facts.CLASS, key)
        variables = self._type_parameters(node, head)
        full_name = self._publish(symbol, node, len(variables), itself)
        if partial:
            self.append(terms.parts_key(full_name), key)
        self._attributes(head)
        bases = [each for each in parts(head.children.get("base_list")) if kind != "enum"]
        written = [each for each in bases if each.type != "argument_list"]
        self.add_shape(key, [self.type_of(_base_name(each)) for each in written], variables)
        self._bodies[key] = Body(kind, full_name, self.context, (), partial, self.is_optional(node))
        self.context, self.this = key, facts.instance(itself, map(self.lookup, variables))
        self._route_prefix = next((self._path(each) for word, each in head.attributes if word == "Route"), "")
        self._route_prefix = self._route_prefix.replace(
            "[controller]", symbol.name.removesuffix("Controller")
        )
        if given := head.children.get("parameter_list"):
            self._primary_constructor(given, bases, is_record=is_record)
        self._members(body)
        self.scope, self.owner, self.context, self.this, self._route_prefix = state

    on_struct_declaration = on_interface_declaration = on_class_declaration
    on_record_declaration = on_enum_declaration = on_class_declaration

    def _primary_constructor(self, given: Node, bases: list[Node], *, is_record: bool) -> None:
        outer, key = self.enter_block(), self.context
        parameters = self._parameters(given)
        labels = tuple([each.label for each in parameters])
        self.add_signature(key, [each.declared for each in parameters], None)
        self.append(terms.overloads_key(key, terms.CONSTRUCTOR), tuple(Method(key, labels, (), False)))
        for node in (*bases, *parts(bases[0] if bases else None)):
            if node.type == "argument_list":
                self.invoke(Call("new", facts.hook(terms.BASE_CLASS, key), key, ""), node, node)
        self.scope = outer
        for each in parameters:
            if is_record:
                symbol = self.define("property", each.label, each.name, each.name.parent or each.name, None)
                self.add_signature(symbol.key, (), each.declared.type)
                self.add_member(key, each.label, (facts.PROPERTY, symbol.key))
                self._may_override(symbol, Method(symbol.key, (), (), False), None)
            else:
                self.declare(each.label, each.declared.type)
        if is_record:
            self._bodies[key] = self._bodies[key]._replace(positions=labels)

    def on_enum_member_declaration(self, node: Node) -> None:
        self.add_member(self.context, self.field_text(node, "name"), self.this)
        self.visit_field(node, "value")

    def on_delegate_declaration(self, node: Node) -> None:
        head, name = self._head(node), node.child_by_field_name("name") or node
        outer, owner = self.enter_block(), self.owner
        symbol = self.owner = self._define("type", self.text(name), name, node, None, head)
        variables = self._type_parameters(node, head)
        self._publish(symbol, node, len(variables), (facts.TYPE, symbol.key))
        types = [each.declared.type for each in self._parameters(node.child_by_field_name("parameters"))]
        self.add_shape(symbol.key, (), variables)
        self.add_value(facts.value_key(symbol.key), facts.function(self.field_type(node), *types))
        self.scope, self.owner = outer, owner

    def on_extension_declaration(self, node: Node) -> None:
        head, outer = self._head(node), self.enter_block()
        self._type_parameters(node, head)
        if receiver := head.children.get("receiver_parameter"):
            self._extended = self._parameter(receiver, {"this"})
        self._members(head.children.get("extension_body"))
        self.scope, self._extended = outer, None


def _base_name(node: Node) -> Node | None:
    return node.child_by_field_name("type") if node.type == "primary_constructor_base_type" else node


READER = CSharpReader
