"""Reads C#'s declarations, and project files."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.reader import Handler, Parameter, Symbol, line_of, parts
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, Interface
from kg.ingest.syntax.languages.csharp import entries
from kg.ingest.syntax.languages.csharp.entries import FILE, ROOT, Body, Call, Method, Using, hook, joined
from kg.ingest.syntax.languages.csharp.expressions import Expressions, initial_value
from kg.ingest.syntax.languages.csharp.library import function
from kg.ingest.syntax.languages.csharp.preprocessor import optional_edges, without_conditions

_TEST = re.compile(r"\w*(Fact|Theory)|Test|TestCase(Source)?|(Data)?TestMethod|UnityTest")
_SUITES = ("TestFixture", "TestClass")
_VERB = re.compile(r"Http(Get|Post|Put|Patch|Delete|Head|Options)")
_SUMMARY = re.compile(r"<summary>(.*?)(?:</summary>|$)", re.DOTALL)
_TAG = re.compile(r"""<\w+ \w+=["'](?:\w:)?([^"']*)["'] */>|<[^<>]*>""")


class _Head(NamedTuple):
    """What stands before a declaration's name, and its children by type."""

    modifiers: set[str]
    attributes: list[tuple[str, Node]]
    children: dict[str, Node]
    start: int  # of its signature


class _Parameter(NamedTuple):
    label: str
    name: Node
    declared: Parameter
    is_receiver: bool = False


class CSharpReader(Expressions):
    LAYOUT = """
        (comment) @comment
        [(preproc_region) (preproc_endregion)] @omit
        [(string_literal) (verbatim_string_literal) (character_literal) (string_content)] @text
        (raw_string_content) @text
        (parenthesized_expression) @parens
        [(binary_expression) (prefix_unary_expression) (conditional_expression) (cast_expression)
         (await_expression) (as_expression) (is_pattern_expression) (assignment_expression)] @group
        [(if_statement) (for_statement) (foreach_statement) (while_statement)] @block
    """
    IGNORED = ("comment", "goto_statement", "preproc_pragma", "preproc_define", "preproc_undef", "discard")
    EXPORTS_ALL = False
    OVERLOADS = True

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._bodies = {ROOT: Body("namespace", "", None), FILE: Body("namespace", "", None)}
        self._imports: list[tuple[str, Node]] = []
        self._docs: dict[int, str] = {}  # by the id of the declaration below
        self._hoisted: dict[int, Symbol] = {}
        self._route_prefix = ""
        self._extended: _Parameter | None = None  # inside an `extension` block

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return without_conditions(source)

    def read_file(self, root: Node) -> None:
        self.optional_edges = optional_edges(root.text or b"", root.start_byte)
        self._hoist(
            inner for each in root.named_children if each.type == "global_statement" for inner in parts(each)
        )
        self._note_docs(root)
        super().read_file(root)

    def finish(self) -> None:
        for context, body in self._bodies.items():
            self.interface[entries.body_key(context)] = tuple(body)
        self.interface.setdefault(entries.NAMESPACES, ())
        names = tuple(sorted(filter(None, self.used_names)))
        for specifier, node in self._imports:
            self.add_import(specifier, node, names)

    def _append(self, key: str, entry: object) -> None:
        self.interface[key] = (*self.interface.get(key, ()), entry)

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
        using: Using = alias or (entries.OPENS_TYPE if "static" in words else entries.OPENS_NAMESPACE), named
        if "global" in words:
            self._append(entries.GLOBAL_USINGS, using)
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
        self._append(entries.NAMESPACES, full_name)
        self._members(body or node, after=name.end_byte)
        self.context = outer
        # It owns no symbols, and comes last so that a type of the same name has the plain key.
        self.define("namespace", written, name, node, body or name.next_sibling)

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def _members(self, node: Node | None, after: int = 0) -> None:
        for each in self._note_docs(node):
            if each.start_byte >= after:
                state = self.scope, self.owner, self.context, self.this
                try:
                    self.visit(each)
                except RecursionError:
                    self.too_deep.append(line_of(each))
                    self.scope, self.owner, self.context, self.this = state

    def _note_docs(self, node: Node | None) -> list[Node]:
        """Returns the declarations."""
        lines, found = [], []
        for each in node.named_children if node else ():
            if each.type == "comment":
                lines.append(self.text(each).lstrip("/"))
            elif not each.is_extra:
                if lines and (summary := _SUMMARY.search(" ".join(lines))):
                    self._docs[each.id] = _TAG.sub(lambda tag: tag[1] or "", summary[1])
                lines = []
                found.append(each)
        return found

    # What declarations share

    def _head(self, node: Node) -> _Head:
        modifiers, attributes, children, start = set(), [], {}, None
        for child in parts(node):
            if child.type == "attribute_list":
                named = [(self.field_text(each, "name"), each) for each in parts(child)]
                attributes += [
                    (name.rpartition(".")[2].removesuffix("Attribute"), each) for name, each in named
                ]
                continue
            start = child.start_byte if start is None else start
            if child.type == "modifier":
                modifiers.add(self.text(child))
            children.setdefault(child.type, child)
        if attributes:
            start = next((each.start_byte for each in node.children if each.type != "attribute_list"), start)
        return _Head(modifiers, attributes, children, start if attributes and start else node.start_byte)

    def _define(self, kind: str, name: str, at: Node, node: Node, body: Node | None, head: _Head) -> Symbol:
        symbol = self.define(kind, name, at, node, body)
        symbol.signature, symbol.doc = (head.start, symbol.signature[1]), self._docs.get(node.id)
        return symbol

    def _attributes(self, head: _Head) -> None:
        for _, attribute in head.attributes:
            self.visit(attribute)

    def on_attribute(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.refer(hook("attribute", self.type_name(name)[0], self.type_name(name, "Attribute")[0]), name)
        for argument in (each for given in parts(node)[1:] for each in parts(given)):
            value = (parts(argument) or [argument])[-1]
            self.visit(value.child_by_field_name("right") if value.type == "assignment_expression" else value)

    def _type_parameters(self, node: Node, head: _Head) -> tuple[str, ...]:
        names = tuple(
            [self.field_text(each, "name") for each in parts(head.children.get("type_parameter_list"))]
        )
        for name in names:
            self.declare(name, facts.variable(name))
        for clause in parts(node) if names else ():
            if clause.type == "type_parameter_constraints_clause" and (inner := parts(clause)):
                name = self.text(inner[0])
                self.declare(name, facts.variable(name, facts.union(*map(self.field_type, inner[1:]))))
        return names

    def _parameters(self, node: Node | None) -> list[_Parameter]:
        found = []
        for each in parts(node):
            if each.type == "parameter":
                words = {self.text(child) for child in each.children if child.type == "modifier"}
                found.append(self._parameter(each, words))
        if node and node.child_by_field_name("name"):  # the grammar leaves `params` in the list itself
            found.append(self._parameter(node, {"params"}))
        return found

    def _parameter(self, node: Node, words: set[str]) -> _Parameter:
        name, default = node.child_by_field_name("name") or node, initial_value(node)
        declared = Parameter(self.field_type(node), default is not None, "params" in words)
        self.visit_as(default, declared.type)
        for attributes in parts(node):
            if attributes.type == "attribute_list":
                self.visit(attributes)
        by_reference = not words.isdisjoint(("ref", "out")) and "this" not in words
        self.declare(self.text(name), declared.type)
        return _Parameter(
            entries.BY_REFERENCE * by_reference + self.text(name), name, declared, "this" in words
        )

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
            kind = "struct" if any(child.type == "struct" for child in node.children) else "class"
        is_suite = any(attribute in _SUITES for attribute, _ in head.attributes)
        symbol = self._define("suite" if is_suite else kind, self.text(name), name, node, body, head)
        state = self.enter_block(), self.owner, self.context, self.this, self._route_prefix
        self.owner, key, partial = symbol, symbol.key, "partial" in head.modifiers
        itself = hook("whole", key) if partial else (facts.CLASS, key)
        variables = self._type_parameters(node, head)
        full_name = self._publish(symbol, node, len(variables), itself)
        if partial:
            self._append(entries.parts_key(full_name), key)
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
        self._append(entries.overloads_key(key, entries.CONSTRUCTOR), tuple(Method(key, labels, (), False)))
        for each in (*bases, *parts(bases[0] if bases else None)):
            if each.type == "argument_list":
                self.invoke(Call("new", hook("base", key), key, ""), each, each)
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
        self.add_value(facts.value_key(symbol.key), function(self.field_type(node), *types))
        self.scope, self.owner = outer, owner

    def on_extension_declaration(self, node: Node) -> None:
        head, outer = self._head(node), self.enter_block()
        self._type_parameters(node, head)
        if receiver := head.children.get("receiver_parameter"):
            self._extended = self._parameter(receiver, {"this"})
        self._members(head.children.get("extension_body"))
        self.scope, self._extended = outer, None

    # Members

    def on_field_declaration(self, node: Node) -> None:
        head = self._head(node)
        declaration = head.children.get("variable_declaration") or node
        declared, owner, declarators = self.field_type(declaration), self.owner, parts(declaration)[1:]
        self._attributes(head)
        for declarator in declarators:
            name, value = declarator.child_by_field_name("name") or declarator, initial_value(declarator)
            held = declared
            if "const" in head.modifiers:
                whole = node if len(declarators) == 1 else declarator
                self.owner = self._define("constant", self.text(name), name, whole, value, head)
                self.add_value(facts.value_key(self.owner.key), declared)
                held = (facts.VARIABLE, self.owner.key)
            self.add_member(self.context, self.text(name), held)
            self.visit_as(value, declared)
            self.owner = owner

    on_event_field_declaration = on_field_declaration

    def on_property_declaration(self, node: Node) -> None:
        head, name = self._head(node), node.child_by_field_name("name") or node
        accessors, value = node.child_by_field_name("accessors"), node.child_by_field_name("value")
        outer, owner = self.scope, self.owner
        symbol = self.owner = self._define("property", self.text(name), name, node, accessors or value, head)
        self.scope = Scope(outer, Frame(symbol.key, expected=self.field_type(node)))
        self.add_signature(symbol.key, (), self.scope.frame.expected)
        if "explicit_interface_specifier" not in head.children and not self._extended:
            self.add_member(self.context, symbol.name, (facts.PROPERTY, symbol.key))
        self._may_override(symbol, Method(symbol.key, (), (), "override" in head.modifiers), head)
        self._attributes(head)
        self._accessors(node)
        self.scope, self.owner = outer, owner

    on_event_declaration = on_property_declaration

    def _accessors(self, node: Node) -> None:
        declared = self.scope.frame.expected
        self.visit_as(node.child_by_field_name("value"), declared)
        for accessor in parts(node.child_by_field_name("accessors")):
            outer = self.enter_block()
            if self.field_text(accessor, "name") != "get":
                self.declare("value", declared)
            self.visit_as(accessor.child_by_field_name("body"), declared)
            self.scope = outer

    def _may_override(self, symbol: Symbol, method: Method, head: _Head | None) -> None:
        specifier = parts(head.children.get("explicit_interface_specifier")) if head else []
        named = self.type_of(specifier[0]) if specifier else None
        self.interface[entries.overrider_key(symbol.key)] = self.context, tuple(method), named

    def on_method_declaration(self, node: Node) -> None:
        head, (kind, name, at) = self._head(node), self._method_name(node)
        if any(_TEST.fullmatch(attribute) for attribute, _ in head.attributes):
            kind = "test"
            self.owner.kind = "suite" if self.owner.index else self.owner.kind
        body = next(filter(None, map(node.child_by_field_name, ("body", "accessors", "value"))), None)
        symbol = self._define(kind, name, at, node, body, head)
        method, extends = self._function(node, symbol, head)
        if kind == "constructor":
            name = "" if "static" in head.modifiers else entries.CONSTRUCTOR
        elif node.type == "indexer_declaration":
            name = facts.INDEX_MEMBER
        elif name.startswith("implicit "):
            name = entries.CONVERSION
        else:
            self._may_override(symbol, method, head)
            self._routes_of(symbol, head)
        if "explicit_interface_specifier" in head.children:
            return
        entry = entries.overloads_key(self.context, name)
        if "partial" in head.modifiers and body is None:  # calls go to the part that has the body, if any has
            entry = entries.overloads_key(self.context, entries.PROMISED + name)
        self._append(entry, tuple(method))
        if node.type == "method_declaration":
            self.add_member(self.context, name, (facts.FUNCTION, symbol.key))
        if extends:
            self._append(entries.extensions_key(name), (self.context, tuple(method)))

    on_constructor_declaration = on_destructor_declaration = on_indexer_declaration = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration

    def _method_name(self, node: Node) -> tuple[str, str, Node]:
        """Its kind, its name, and where that stands."""
        if name := node.child_by_field_name("name"):
            prefix = "~" * (node.type == "destructor_declaration")
            return (
                "constructor" if node.type == "constructor_declaration" else "method",
                prefix + self.text(name),
                name,
            )
        words = {child.type: child for child in node.children}
        if "this" in words:
            return "property", "this[]", words["this"]
        if operator := node.child_by_field_name("operator"):
            return "method", "operator" + self.text(operator), operator
        target = self.field_text(node, "type").partition("<")[0].rpartition(".")[2]
        return (
            "method",
            f"{'implicit' if 'implicit' in words else 'explicit'} {target}",
            words.get("operator", node),
        )

    def _function(self, node: Node, symbol: Symbol, head: _Head) -> tuple[Method, bool]:
        """Also says whether it is an extension method."""
        outer, owner, self.owner = self.scope, self.owner, symbol
        self.scope = Scope(outer, frame := Frame(symbol.key))
        variables = self._type_parameters(node, head)
        self._attributes(head)
        parameters = self._parameters(node.child_by_field_name("parameters"))
        if self._extended and symbol.kind == "method" and "static" not in head.modifiers:
            parameters.insert(0, self._extended)
        result = self.type_of(node.child_by_field_name("returns") or node.child_by_field_name("type"))
        self.add_signature(symbol.key, [each.declared for each in parameters], result)
        frame.expected = result and (facts.UNWRAP, result, "task") if "async" in head.modifiers else result
        if initialiser := head.children.get("constructor_initializer"):
            made = self.this if any(each.type == "this" for each in initialiser.children) else None
            call = Call("new", made or hook("base", self.context), self.context, "")
            self.invoke(call, initialiser, next(iter(parts(initialiser)), None))
        self.visit_as(node.child_by_field_name("body"), frame.expected)
        self._accessors(node)
        self.scope, self.owner = outer, owner
        labels = tuple([each.label for each in parameters])
        hidden = (
            head.modifiers & {"private", "protected"} == {"private"}
            and not self._bodies[self.context].partial
        )
        method = Method(
            symbol.key, labels, variables, "override" in head.modifiers, self.is_optional(node), hidden
        )
        return method, bool(parameters) and parameters[0].is_receiver

    def _routes_of(self, symbol: Symbol, head: _Head) -> None:
        own = next((self._path(each) for word, each in head.attributes if word == "Route"), "")
        for word, attribute in head.attributes:
            if verb := _VERB.fullmatch(word):
                path = (self._path(attribute) or own).lstrip("~")
                if not path.startswith("/"):
                    path = "/" + f"{self._route_prefix}/{path}".strip("/")
                path = path.replace("[action]", symbol.name)
                self.add_route(verb[1].upper(), path, (facts.FUNCTION, symbol.key), attribute)

    def _path(self, attribute: Node) -> str:
        found = re.search(r'\(\s*"([^"]*)"', self.text(attribute))
        return found[1] if found else ""

    # Local functions, which the whole block sees

    def on_block(self, node: Node) -> None:
        outer, statements = self.enter_block(), node.named_children
        self._hoist(statements)
        for statement in statements:
            self.visit(statement)
        self.scope = outer

    def _hoist(self, statements: Iterable[Node]) -> None:
        for node in statements:
            if node.type == "local_function_statement":
                name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
                symbol = self._hoisted[node.id] = self.define("function", self.text(name), name, node, body)
                self.declare(symbol.name, (facts.FUNCTION, symbol.key))

    def on_local_function_statement(self, node: Node) -> None:
        if node.id not in self._hoisted:
            self._hoist([node])
        self._function(node, self._hoisted[node.id], self._head(node))


def _base_name(node: Node) -> Node | None:
    return node.child_by_field_name("type") if node.type == "primary_constructor_base_type" else node


def read_manifest(dialect: str, text: str) -> Interface:
    try:
        items = [(item.tag.rpartition("}")[2], item.attrib) for item in ElementTree.fromstring(text).iter()]
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from error
    references, usings = [], []
    for tag, item in items:
        if tag == "ProjectReference" and "Include" in item:
            references.append(item["Include"].replace("\\", "/"))
        elif tag == "Using" and "Include" in item:
            namespace, _, name = item["Include"].rpartition(".")
            opens = (
                entries.OPENS_TYPE if item.get("Static", "").lower() == "true" else entries.OPENS_NAMESPACE
            )
            named = facts.member(hook("namespace", namespace), name) if namespace else hook("namespace", name)
            usings.append((item.get("Alias", opens), named))
    interface: Interface = {entries.PROJECT_REFERENCES: tuple(references)}
    return interface | ({entries.GLOBAL_USINGS: tuple(usings)} if usings else {})


READER = CSharpReader
