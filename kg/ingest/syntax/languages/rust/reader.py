"""Reads Rust's items."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node
from xxhash import xxh3_64_hexdigest

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Parameter, Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, bounded, box
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.macros import MacroReader
from kg.ingest.syntax.languages.rust.terms import TYPES, VALUES
from kg.ingest.syntax.languages.rust.types import held_by

_ITEMS = frozenset(
    """function_item function_signature_item struct_item union_item enum_item trait_item impl_item type_item
    associated_type const_item static_item mod_item foreign_mod_item use_declaration extern_crate_declaration
    macro_definition""".split()
)
_TEST = re.compile(r"#\[\s*(\w+::)*(\w*_test|test|test_case|rstest|bench|quickcheck)\s*[\](]")
_ONLY_IN_TESTS = re.compile(r"#\[\s*cfg\s*\(\s*(all\s*\(([^()]*,)?\s*)?test\s*[,)]")
_GATED = re.compile(r"#\[\s*cfg\s*\(")
_PATH = re.compile(r'\bpath\s*=\s*"([^"\t]*)"')
_ROUTE = re.compile(r'#\[\s*(?:\w+::)*(get|post|put|patch|delete|head|options)\s*\(\s*"(/[^"]*)"')
_UNNAMED_TYPES = {"array_type": "slice", "tuple_type": "tuple", "pointer_type": "pointer"}
_SELF = facts.SELF + TYPES


class _Holder(NamedTuple):
    """The impl or trait whose members are being read."""

    key: str
    type_name: str  # as written; "" in a trait
    has_trait: bool = False
    held: str = terms.OWNED  # an impl may be for a reference


class RustReader(MacroReader):
    LAYOUT = """
        [(line_comment) (block_comment)] @comment
        [(string_literal) (raw_string_literal) (char_literal)] @text
        (parenthesized_expression) @parens
        [(binary_expression) (unary_expression) (reference_expression) (type_cast_expression)
         (range_expression) (closure_expression)] @group
        (match_arm value: (_) @block)
        (match_arm "," @omit)
        (match_arm value: (block "{" @omit . (_) . "}" @omit))
        (closure_expression body: (block "{" @omit . (_) . "}" @omit))
        (where_clause "," @omit .)
    """
    IGNORED = ("line_comment", "block_comment", "attribute_item", "inner_attribute_item", "label", "lifetime")
    EXPORTS_ALL = False
    OVERLOADS = True
    POSITION = (*Reader.POSITION, "module", "_holder", "_folder")

    _holder: _Holder | None = None
    _folder = ""  # what the inline modules around add to the path of a `mod name;`

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        return source.replace(b"static ref ", b"static     ")  # `lazy_static!`

    def read_file(self, root: Node) -> None:
        self.source = b" " * root.start_byte + (root.text or b"") + b";"
        self._attributes: list[Node] = []
        self._members: list[tuple[_Holder, str, Expr, bool]] = []
        self._trait_impls: list[tuple[str, str]] = []
        self._aliases: dict[str, str] = {}
        self._scopes = {"": None}
        self._read_items(root.named_children)

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return signature.startswith("pub ") or self.symbols[symbol.parent].kind == "trait"

    def finish(self) -> None:
        for holder, name, expr, takes_self in self._members:
            for type_name in self._spellings(holder.type_name):
                self.append(terms.impl_member_key(type_name, name), (holder.key, expr, takes_self))
        for written, impl in self._trait_impls:
            for type_name in self._spellings(written):
                self.append(terms.trait_impls_key(type_name), impl)
        self.interface[terms.MODULES] = tuple(self._scopes)

    def _spellings(self, type_name: str) -> list[str]:
        """Impls are filed under their type's own name, which an alias in this file may hide."""
        return list(dict.fromkeys((type_name, self._aliases.get(type_name, type_name))))

    # Lists of items

    def _read_items(self, nodes: list[Node], *, in_block: bool = False) -> Expr:
        """Returns the value of the last, for a block."""
        value, attributes = None, []
        for node in nodes:
            if node.is_extra and not node.is_error:
                continue
            if node.type == "attribute_item":
                attributes.append(node)
            else:
                self._attributes, attributes = attributes, []
                value = self.visit(node) if in_block else self.read_statement(node, self._read_item)
        return value

    def _read_item(self, node: Node) -> None:
        inner = node.child(0) if node.type == "expression_statement" else node
        if inner.type != "macro_invocation":
            self.visit(node)
        elif tokens := self.call_macro(inner)[1]:
            self._read_wrapped(tokens)

    def _read_wrapped(self, group: Node) -> None:
        tokens = [each for each in group.children[1:-1] if not each.is_extra]
        if tokens and tokens[0].type == "if":  # `cfg_if!`
            for branch in tokens:
                if branch.type == "token_tree" and branch.children[0].type == "{":
                    self._read_wrapped(branch)
        elif tokens:
            root = self.reparse(tokens[0], tokens[-1], as_expression=False)
            nodes = root.named_children
            if any(each.type in _ITEMS or each.type == "macro_invocation" for each in nodes):
                kept = (*_ITEMS, "attribute_item", "macro_invocation")
                self._read_items([each for each in nodes if each.type in kept or not root.has_error])
            else:
                self.read_tokens(group)

    def on_block(self, node: Node) -> Expr:
        statements, outer, module, holder = node.named_children, self.enter_block(), self.module, self._holder
        if not _ITEMS.isdisjoint([each.type for each in statements]):
            self._enter_scope(self.anonymous_key(), is_block=True)
            self._holder = None
        value = self._read_items(statements, in_block=True)
        self.scope, self.module, self._holder = outer, module, holder
        return value

    def _enter_scope(self, key: str, *, is_block: bool = False, macro_use: bool = False) -> None:
        self.interface[terms.scope_key(key)] = self.module, is_block, macro_use
        self.module = key
        self._scopes[key] = None

    def _attribute_text(self) -> str:
        return "".join(map(self.text, self._attributes))

    def _define(self, kind: str, node: Node, body: Node | None) -> Symbol:
        name, holder = node.child_by_field_name("name") or node.children[0], self._holder
        prefix = holder.type_name.replace(terms.BLANKET, "_") + "." if holder and holder.type_name else ""
        symbol = self.define(kind, prefix + self.name_of(name), name, node, body)
        if self._attributes and self._attributes[0].start_byte < node.start_byte:
            symbol.start_at(self._attributes[0])
        return symbol

    def _add_item(self, node: Node, marked: str, expr: Expr, *, takes_self: bool = False) -> None:
        holder = self._holder
        if holder and holder.type_name:
            self._members.append((holder, marked, bounded(expr), takes_self))
        elif expr := bounded(expr):
            self.append(
                terms.item_key(holder.key if holder else self.module, marked), (_is_public(node), expr)
            )

    def _within(self, symbol: Symbol, read: Callable[[], object], *, has_body: bool = False) -> None:
        """An item sees the type parameters of its impl or trait, and no locals."""
        state = self.scope, self.owner, self._holder
        frame = Frame(symbol.key) if has_body else self.scope.frame
        self.scope, self.owner = Scope(self.scope if self._holder else None, frame), symbol
        read()
        self.scope, self.owner, self._holder = state

    # Modules and imports

    def on_mod_item(self, node: Node) -> None:
        name, body = self.name_of(node.child_by_field_name("name")), node.child_by_field_name("body")
        attributes = self._attribute_text()
        explicit, macro_use = tuple(_PATH.findall(attributes)), "macro_use" in attributes
        if body is None:
            self.append(terms.FILES, (self.module, macro_use, self._folder, name, explicit))
            self._add_item(node, name + TYPES, facts.hook(terms.FILE, self._folder, name, explicit))
            self._import((name,), node)
            return
        symbol = self._define("suite" if _ONLY_IN_TESTS.search(attributes) else "module", node, body)
        self._add_item(node, name + TYPES, (facts.RECORD, symbol.key))
        outer = self.module, self._folder
        self._enter_scope(symbol.key, macro_use=macro_use)
        self._folder += (explicit[0] if explicit else name) + "/"
        self._within(symbol, lambda: self._read_items(body.named_children))
        self.module, self._folder = outer

    def on_foreign_mod_item(self, node: Node) -> None:
        self._read_items(parts(node.child_by_field_name("body")))

    def _import(self, segments: tuple[str, ...], node: Node) -> None:
        self.add_import(f"{self.module}\t{''.join('::'.join(segments).split())}", node)

    def on_use_declaration(self, node: Node) -> None:
        for name, segments, leaf in self._use_tree(node.child_by_field_name("argument"), ()):
            if segments:
                self.append(terms.use_key(self.module, name), (_is_public(node), segments))
                self._import(segments, leaf)
                if _GATED.search(self._attribute_text()):
                    self.interface[terms.gated_key(self.module, name)] = True
                if name != segments[-1]:
                    self._aliases[name] = segments[-1]

    def _use_tree(
        self, node: Node | None, prefix: tuple[str, ...]
    ) -> Iterator[tuple[str, tuple[str, ...], Node]]:
        if node is None or node.is_error:
            return
        kind = node.type
        if kind == "use_list":
            for each in parts(node):
                yield from self._use_tree(each, prefix)
            return
        is_compound = kind in ("scoped_use_list", "use_as_clause", "use_wildcard")
        path = node.children[0] if is_compound else node
        segments = (*prefix, *self.split_path(path)[1]) if path.is_named else prefix
        if len(segments) > 1 and segments[-1] == "self":
            segments = segments[:-1]
        if kind == "scoped_use_list":
            yield from self._use_tree(node.child_by_field_name("list"), segments)
        elif segments:
            name = "*" if kind == "use_wildcard" else self.name_of(node.child_by_field_name("alias"))
            yield name or segments[-1], segments, node

    def on_extern_crate_declaration(self, node: Node) -> None:
        name = self.field_text(node, "name")
        alias = self.field_text(node, "alias") or name
        self.interface[terms.crate_key(alias)] = name
        if name != "self":
            self.append(terms.use_key(self.module, alias), (_is_public(node), ("", name)))
            self._import(("", name), node)
        if "macro_use" in self._attribute_text():
            self.append(terms.MACRO_CRATES, alias)

    def on_macro_definition(self, node: Node) -> None:
        symbol = self._define("macro", node, node.child(2))
        self.append(
            terms.macro_key(symbol.name), (self.module, symbol.key, "macro_export" in self._attribute_text())
        )
        self._within(symbol, lambda: self.read_template(node), has_body=True)

    # Types

    def _define_type(self, kind: str, node: Node, read: Callable[[Symbol, Node | None], object]) -> Symbol:
        body = node.child_by_field_name("body")
        symbol = self._define(kind, node, body)
        self._add_item(node, symbol.name + TYPES, (facts.CLASS, symbol.key))

        def read_type() -> None:
            names = self.declare_generics(node)
            self.add_shape(symbol.key, (), names)
            this = facts.instance((facts.CLASS, symbol.key), [self.local(name + TYPES) for name in names])
            self.declare(_SELF, facts.variable(facts.SELF, this) if kind == "trait" else this)
            read(symbol, body)

        self._within(symbol, read_type)
        return symbol

    def on_struct_item(self, node: Node) -> None:
        symbol = self._define_type(
            "struct", node, lambda owner, body: self._read_fields(owner.key, ".", body)
        )
        body = node.child_by_field_name("body")
        if body is None or body.type != "field_declaration_list":
            self._add_item(node, symbol.name + VALUES, (facts.CLASS, symbol.key))

    on_union_item = on_struct_item

    def _read_fields(self, owner: str, prefix: str, body: Node | None) -> None:
        positional = enumerate(body.children_by_field_name("type") if body else ())
        fields = [(str(position), node) for position, node in positional] or [
            (self.name_of(each.child_by_field_name("name")), each.child_by_field_name("type") or each)
            for each in parts(body)
            if each.type == "field_declaration"
        ]
        for name, written in fields:
            self.interface[terms.field_key(owner, prefix + name)] = (
                bounded(self.type_of(written)) or facts.UNKNOWN
            )

    def on_enum_item(self, node: Node) -> None:
        def read(symbol: Symbol, body: Node | None) -> None:
            for variant in parts(body):
                if name := self.name_of(variant.child_by_field_name("name")):
                    for mark in (TYPES, VALUES):
                        self.append(
                            terms.item_key(symbol.key, name + mark), (True, (facts.CLASS, symbol.key))
                        )
                    self._read_fields(symbol.key, f".{name}.", variant.child_by_field_name("body"))
                    self.visit_field(variant, "value")

        self._define_type("enum", node, read)

    def on_trait_item(self, node: Node) -> None:
        def read(symbol: Symbol, body: Node | None) -> None:
            supertraits = bounded(self.type_of(node.child_by_field_name("bounds")))
            self.interface[terms.supertraits_key(symbol.key)] = supertraits or facts.UNKNOWN
            self._holder = _Holder(symbol.key, "")
            self._read_items(body.named_children if body else [])

        self._define_type("trait", node, read)

    def on_associated_type(self, node: Node) -> None:
        name = self.field_text(node, "name") + TYPES
        self._add_item(node, name, facts.variable(name, self.type_of(node.child_by_field_name("bounds"))))

    def on_type_item(self, node: Node) -> None:
        written = node.child_by_field_name("type")
        if self._holder:
            self._add_item(node, self.field_text(node, "name") + TYPES, self.type_of(written))
            return
        symbol = self._define("type", node, written)
        self._add_item(node, symbol.name + TYPES, (facts.TYPE, symbol.key))
        self._aliases[symbol.name] = self._type_name(written)

        def read() -> None:
            self.add_shape(symbol.key, (), self.declare_generics(node))
            self.add_value(facts.value_key(symbol.key), self.type_of(written))

        self._within(symbol, read)

    def _type_name(self, node: Node | None) -> str:
        while (
            node
            and node.type != "pointer_type"
            and (inner := next(filter(None, map(node.child_by_field_name, ("type", "trait", "name"))), None))
        ):
            node = inner
        if node is not None and node.type in ("type_identifier", "primitive_type"):
            return self.name_of(node)
        return _UNNAMED_TYPES.get(node.type if node else "", "_")

    def on_impl_item(self, node: Node) -> None:
        written, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        outer = self.scope, self._holder
        self.scope = Scope(None, self.scope.frame)
        parameters, type_name = self.declare_generics(node), self._type_name(written)
        # Named for its header, so that adding an impl renames no other.
        key = f"{self.module} impl {self.text(trait)} for {self.text(written)}"
        repeat = self._repeats[key] = self._repeats.get(key, 0) + 1
        key = xxh3_64_hexdigest(f"{key} {repeat}".encode())
        self.interface[facts.value_key(key)] = bounded(self.type_of(written))
        self.declare(_SELF, facts.hook(terms.STORED, key))
        self.interface[terms.impl_key(key)] = bounded(self.type_of(trait)), tuple(parameters)
        filed_under = type_name
        if type_name in parameters:  # an impl for `&T` only passes calls on
            is_blanket = written is not None and written.type == "type_identifier"
            type_name = terms.BLANKET if is_blanket else "_"
            filed_under = type_name + self._type_name(trait)
        if trait is not None and not child_of(node, "!"):
            self._trait_impls.append((filed_under, key))
        self._holder = _Holder(key, type_name, trait is not None, self.held_by_type(written) or terms.OWNED)
        self._read_items(parts(node.child_by_field_name("body")))
        self.scope, self._holder = outer

    # Functions and constants

    def on_function_item(self, node: Node) -> None:
        holder, attributes, body = self._holder, self._attribute_text(), node.child_by_field_name("body")
        symbol = self._define(
            "test" if _TEST.search(attributes) else "method" if holder else "function", node, body
        )
        function = (facts.FUNCTION, symbol.key)
        given = [
            each for each in parts(node.child_by_field_name("parameters")) if each.type.endswith("parameter")
        ]
        takes_self = bool(given) and (
            given[0].type == "self_parameter" or self.field_text(given[0], "pattern") == "self"
        )
        self._add_item(node, symbol.name, function, takes_self=takes_self)
        held = self._held_as_self(given[0]) if takes_self else None
        if holder and _GATED.search(attributes):
            self.interface[terms.gated_key("", symbol.key)] = True
        if holder and holder.has_trait:
            if held:
                self.interface[terms.receiver_key(symbol.key)] = held
            self.interface[terms.impl_of_key(symbol.key)] = holder.key
            own = (f"{before}{symbol.name}(".encode() for before in ("self.", holder.type_name + "::"))
            if body and any(each in (body.text or b"") for each in own):
                self.interface[terms.forwards_key(symbol.key)] = True
        elif holder and not holder.type_name:
            self.append(terms.trait_method_key(symbol.name), holder.key)
        for method, url in _ROUTE.findall(attributes):
            self.add_route(method.upper(), url, function, node)

        def read() -> None:
            if names := self.declare_generics(node, inline_closures=True):
                self.add_shape(symbol.key, (), names)
            types = [self._parameter(each) for each in given]
            result = self.type_of(node.child_by_field_name("return_type"))
            if any(
                each.type == "function_modifiers" and "async" in self.text(each) for each in node.children[:3]
            ):
                result = box("Future", result)
            self.add_signature(symbol.key, [Parameter(each) for each in types[takes_self:]], result)
            self.visit(body)

        self._within(symbol, read, has_body=True)

    on_function_signature_item = on_function_item

    def _held_as_self(self, node: Node) -> str | None:
        if node.type != "self_parameter":
            return None
        return held_by(node) + (self._holder.held if self._holder else terms.OWNED)

    def _parameter(self, node: Node) -> Expr:
        if node.type == "self_parameter":
            self.bind_name("self", self.local(_SELF), self._held_as_self(node))
            return None
        declared = self.type_of(written := node.child_by_field_name("type"))
        self.bind(node.child_by_field_name("pattern"), declared, self.held_by_type(written))
        return declared

    def on_const_item(self, node: Node) -> None:
        value = node.child_by_field_name("value")
        if self.field_text(node, "name") == "_":
            self.visit(value)
            return
        symbol = self._define("constant" if node.type == "const_item" else "variable", node, value)
        self._add_item(node, symbol.name, (facts.VARIABLE, symbol.key))

        def read() -> None:
            self.add_value(facts.value_key(symbol.key), self.type_of(node.child_by_field_name("type")))
            self.visit(value)

        self._within(symbol, read)

    on_static_item = on_const_item


def _is_public(node: Node) -> bool:
    return node.children[0].type == "visibility_modifier"


READER = RustReader
