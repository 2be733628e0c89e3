"""Reads OCaml's definitions, structures and signatures."""

import re
from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.blanks import blank
from kg.ingest.syntax.extract.nodes import child_of, parts
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, bounded
from kg.ingest.syntax.languages.ocaml import rules
from kg.ingest.syntax.languages.ocaml.expressions import ExpressionReader

_DIRECTIVE = re.compile(rb"#[ \t]*(if|ifn?def|elif|else|endif|define|undef|include)\b")
_NAMES = ("value_name", "parenthesized_operator")
_FUNCTIONS = ("fun_expression", "function_expression")
_TESTS = {"test": "test", "test_unit": "test", "expect_test": "test", "bench": "test", "test_module": "suite"}


class _Structure:
    """What a structure or signature has exported so far."""

    def __init__(self, key: str, *, has_symbols: bool) -> None:
        self.key, self.has_symbols = key, has_symbols
        self.members: dict[str, tuple[Expr, int]] = {}  # with the number of includes before it
        self.includes: list[Expr] = []


class OcamlReader(ExpressionReader):
    # White space is all that separates a function from its arguments, so names are groups too.
    LAYOUT = """
        (comment) @comment
        [(string) (quoted_string) (character)] @text
        [(parenthesized_expression) (parenthesized_pattern) (parenthesized_type)] @parens
        (parenthesized_expression ["begin" "end"] @omit)
        [(application_expression) (infix_expression) (tuple_expression) (sequence_expression) (if_expression)
         (let_expression) (fun_expression) (match_case) (match_expression) (tuple_pattern) (or_pattern)
         (function_type) (tuple_type) (constructor_declaration)] @group
        [(value_name) (value_pattern) (constructor_name) (number)] @block
        (match_expression "|" @omit)
        (function_expression "|" @omit)
        (try_expression "|" @omit)
        (variant_declaration "|" @omit)
    """
    IGNORED = ("comment", "attribute", "item_attribute", "floating_attribute", "string", "quoted_string")
    EXPORTS_ALL = False
    POSITION = (*Reader.POSITION, "_within")

    @classmethod
    def for_dialect(cls, name: str) -> type[Reader]:
        return InterfaceReader if name == "ocaml-interface" else cls

    @classmethod
    def repair(cls, source: bytes) -> bytes:
        """Blanks cppo's directives, and all but the first branch of each condition."""
        lines, skipping = source.split(b"\n"), []
        for number, line in enumerate(lines):
            word = directive[1] if (directive := _DIRECTIVE.match(line)) else b""
            if word.startswith(b"if"):
                skipping.append(False)
            elif word in (b"elif", b"else", b"endif"):
                skipping[-1:] = [] if word == b"endif" else [True]
            if word or any(skipping):
                lines[number] = blank(line)
        return b"\n".join(lines)

    def read_file(self, root: Node) -> None:
        self.imported = set()
        self._structure: _Structure | None = None  # None inside an expression
        self._within: tuple[str, ...] = ()  # the modules and module types around
        self._read_structure(root, "", has_symbols=not isinstance(self, InterfaceReader))

    def _read_structure(self, node: Node, key: str, *, has_symbols: bool) -> Expr:
        outer = self.enter_block()
        around = self._structure
        structure = _Structure(key, has_symbols=has_symbols)
        for item in node.named_children:
            self._structure = structure
            self.read_statement(item)
        self.scope, self._structure = outer, around
        includes = tuple(structure.includes)
        if includes:
            self.interface[rules.includes_key(key)] = includes[::-1]
        for name, (value, before) in structure.members.items():
            later = includes[before:][::-1]
            exported = facts.hook(rules.OPENED, later, name, value or facts.UNKNOWN) if later else value
            self.interface[facts.member_key(key, name)] = bounded(exported) or facts.UNKNOWN
        return (facts.RECORD, key)

    def _bind(self, name: str, value: Expr) -> None:
        self.declare(name, value)
        if self._structure:
            self._structure.members[name] = value, len(self._structure.includes)

    def _inside(self, owner: Symbol | None, read: Callable[[], Expr], *, is_function: bool = False) -> Expr:
        """Reads a part of a definition, whose own bindings are neither exported nor seen after it."""
        state = self.scope, self.owner, self._structure
        self.owner, self._structure = owner or self.owner, None
        self.scope = Scope(self.scope, Frame(self.owner.key) if is_function else self.scope.frame)
        value = read()
        self.scope, self.owner, self._structure = state
        return value

    def _define(
        self, kind: str, name: Node, node: Node, body: Node | None, outer: Node | None = None
    ) -> Symbol:
        symbol = self.define(kind, self.name_of(name), name, node, body, outer)
        symbol.name = self.name_of(name)  # an operator may hold a dot
        return symbol

    def _declared(
        self, kind: str, operator: int, prefix: str, name: Node, node: Node, body: Node | None
    ) -> Symbol | None:
        """Binds a name that a signature may repeat. There it only refers to the definition."""
        marked = prefix + self.name_of(name)
        if self._structure and not self._structure.has_symbols:
            self._bind(marked, self.refer(self._implementation(marked), name))
            return None
        symbol = self._define(kind, name, node, body)
        self._bind(marked, (operator, symbol.key))
        return symbol

    def _implementation(self, name: str) -> Expr:
        return None

    def on_expression_item(self, node: Node) -> None:
        self._inside(None, lambda: self.descend(node))

    # Values

    def on_value_definition(self, node: Node) -> None:
        children = parts(node)
        bindings = [each for each in children if each.type == "let_binding"]
        extension = next((self.text(each) for each in children if each.type == "attribute_id"), "")
        for operator in children:
            if operator.type in ("let_operator", "let_and_operator"):
                self.call_operator(operator)
        if extension in _TESTS:
            for binding in bindings:
                self._read_test(_TESTS[extension], binding, node)
            return
        symbols = [self._value_symbol(each, node if len(bindings) == 1 else None) for each in bindings]
        is_recursive = any(child.type == "rec" for child in node.children[:4])
        for symbol in symbols if is_recursive else ():
            self._bind_symbol(symbol)
        values = [self._read_binding(*pair) for pair in zip(bindings, symbols, strict=True)]
        for binding, symbol, value in zip(bindings, symbols, values, strict=True):
            pattern = binding.children[0]
            if symbol:
                self._bind_symbol(symbol)
                if value and symbol.kind == "variable":
                    self.add_value(facts.value_key(symbol.key), value)
            elif pattern.type in _NAMES:
                self.declare(
                    self.name_of(pattern), None if extension or children[0] != bindings[0] else value
                )
            else:
                self._bind_pattern(pattern, binding)

    def _value_symbol(self, binding: Node, whole: Node | None) -> Symbol | None:
        name, body = binding.children[0], binding.child_by_field_name("body")
        if name.type not in _NAMES:
            return None
        result = body
        while self._structure and result and result.type == "let_expression":
            result = result.children[-1]
        is_function = (result and result.type in _FUNCTIONS) or child_of(binding, "parameter")
        if not (is_function or self._structure):
            return None
        return self._define("function" if is_function else "variable", name, whole or binding, body)

    def _bind_symbol(self, symbol: Symbol | None) -> None:
        if symbol:
            self._bind(
                symbol.name, (facts.FUNCTION if symbol.kind == "function" else facts.VARIABLE, symbol.key)
            )

    def _read_binding(self, binding: Node, symbol: Symbol | None) -> Expr:
        def read() -> Expr:
            values = [self.visit(each) for each in parts(binding)[1:] if each.type != "item_attribute"]
            return values[-1] if values else None

        return self._inside(symbol, read, is_function=symbol is not None and symbol.kind != "variable")

    def _bind_pattern(self, pattern: Node, binding: Node) -> None:
        if self._structure is None:
            self.visit(pattern)
            return
        self._inside(None, lambda: self.visit(pattern))
        pending = [pattern]
        for each in pending:
            if each.type in _NAMES:
                self._bind_symbol(
                    self._define("variable", each, binding, binding.child_by_field_name("body"))
                )
            else:
                pending += each.named_children

    def _read_test(self, kind: str, binding: Node, whole: Node) -> None:
        title = binding.children[0]
        name = self.text(title).strip('"_')
        self._read_binding(
            binding, self.define_titled(kind, name, title, whole, binding.child_by_field_name("body"))
        )

    def on_value_specification(self, node: Node) -> None:
        if name := child_of(node, *_NAMES):
            written = node.child_by_field_name("type")
            is_function = written is not None and written.type == "function_type"
            kind, operator = ("function", facts.FUNCTION) if is_function else ("variable", facts.VARIABLE)
            self._inside(self._declared(kind, operator, "", name, node, None), lambda: self.visit(written))

    on_external = on_value_specification

    # Types

    def on_type_definition(self, node: Node) -> None:
        bindings = [each for each in parts(node) if each.type == "type_binding"]
        is_recursive = not any(child.type == "nonrec" for child in node.children[:4])
        earlier, defined = Scope(self.scope, self.scope.frame), []
        for binding in bindings:
            name = binding.child_by_field_name("name") or binding
            marked, symbol = rules.TYPE_NAME + self.text(name), None
            if not is_recursive:
                earlier.names[marked] = self.lookup(marked)
            if name.type == "type_constructor":  # otherwise it extends a type from elsewhere
                body = binding.child_by_field_name("body")
                kind = {"record_declaration": "struct", "variant_declaration": "enum"}.get(
                    body.type if body else "", "type"
                )
                symbol = self._declared(
                    kind, facts.TYPE, rules.TYPE_NAME, name, node if len(bindings) == 1 else binding, body
                )
            defined.append((binding, symbol, self.scope.names.get(marked)))
        for binding, symbol, value in defined:
            outer, self.scope = self.scope, earlier
            self._inside(symbol, partial(self.descend, binding))
            self.scope = outer
            for variant in (
                each for part in parts(binding) if part.type == "variant_declaration" for each in parts(part)
            ):
                self._bind(rules.CONSTRUCTOR_NAME + self.text(variant.child(0)), value)

    def on_exception_definition(self, node: Node) -> None:
        for declaration in parts(node):
            if declaration.type == "constructor_declaration":
                symbol = self._declared(
                    "type", facts.TYPE, rules.CONSTRUCTOR_NAME, declaration.children[0], node, None
                )
                self._inside(symbol, partial(self.descend, declaration))

    # Modules

    def on_module_definition(self, node: Node) -> None:
        bindings = [each for each in parts(node) if each.type == "module_binding"]
        is_test = any(each.type == "attribute_id" and self.text(each) == "test" for each in parts(node))
        has_symbols = self._structure is None or self._structure.has_symbols
        symbols: list[Symbol | None] = []
        for binding in bindings:
            body = binding.child_by_field_name("body")
            is_symbol = has_symbols and not (body and body.type == "module_path")  # an alias is an import
            whole = node if len(bindings) == 1 else binding
            symbols.append(
                self._define("suite" if is_test else "module", binding.children[0], whole, body)
                if is_symbol
                else None
            )
        keys = [symbol.key + " module" if symbol else self.anonymous_key() for symbol in symbols]
        if any(child.type == "rec" for child in node.children[:4]):
            for binding, key in zip(bindings, keys, strict=True):
                self.declare(self.text(binding.children[0]), facts.hook(rules.STORED, key))
        for binding, symbol, key in zip(bindings, symbols, keys, strict=True):
            name = self.text(binding.children[0])
            self.interface[facts.value_key(key)] = bounded(self._read_module(name, binding, symbol))
            self._bind(name, facts.hook(rules.STORED, key))

    def _read_module(self, name: str, binding: Node, symbol: Symbol | None) -> Expr:
        def read() -> Expr:
            for parameter in parts(binding):
                if parameter.type == "module_parameter":
                    self.visit(parameter)
            written, body = binding.child_by_field_name("module_type"), binding.child_by_field_name("body")
            signature, module = self.visit(written), self.visit(body)
            if symbol and signature:
                self.interface[rules.signature_key(symbol.key)] = bounded(signature)
            return (
                facts.hook(rules.CONSTRAINED, module, signature)
                if module and signature
                else module or signature
            )

        outer, self._within = self._within, (*self._within, name)
        module = self._inside(symbol, read)
        self._within = outer
        return module

    def on_module_type_definition(self, node: Node) -> None:
        name = child_of(node, "module_type_name") or node
        body = node.child_by_field_name("body")
        marked, symbol = rules.SIGNATURE_NAME + self.text(name), None
        if self._structure is None or self._structure.has_symbols:
            symbol = self._define("interface", name, node, body)
            self.add_shape(symbol.key, ())
        outer, self._within = self._within, (*self._within, marked)
        if symbol and body and body.type == "signature":
            signature = self._inside(symbol, lambda: self._read_structure(body, symbol.key, has_symbols=True))
        else:
            signature = self._inside(symbol, lambda: self.visit(body))
        self._within = outer
        self._bind(marked, self.store(signature))

    def on_structure(self, node: Node) -> Expr:
        return self._read_structure(node, self.anonymous_key(), has_symbols=True)

    def on_signature(self, node: Node) -> Expr:
        return self._read_structure(node, self.anonymous_key(), has_symbols=False)

    on_module_parameter = ExpressionReader.on_package_pattern
    on_functor = on_functor_type = Reader.visit_last_in_block
    on_parenthesized_module_expression = on_parenthesized_module_type = on_module_type_of = Reader.visit_last

    def on_module_application(self, node: Node) -> Expr:
        """Also `S with type ...`: the first part gives the names."""
        values = [self._inside(None, partial(self.visit, each)) for each in parts(node)]
        return values[0] if values else None

    on_module_type_constraint = on_module_application

    def on_typed_module_expression(self, node: Node) -> Expr:
        return facts.hook(
            rules.CONSTRAINED, self.visit_field(node, "module"), self.visit_field(node, "module_type")
        )

    def on_packed_module(self, node: Node) -> Expr:
        self.visit_field(node, "expression")
        return self.visit_field(node, "module_type")

    def on_open_module(self, node: Node) -> Expr:
        written = node.child_by_field_name("module") or node.child_by_field_name("module_type")
        return self.open(written, self._inside(None, lambda: self.visit(written)))

    def on_include_module(self, node: Node) -> None:
        module = self.on_open_module(node)
        if self._structure:
            self._structure.includes.append(module)

    on_open_module_signature = on_open_module
    on_include_module_type = on_include_module

    # Classes

    def on_class_binding(self, node: Node) -> None:
        if name := child_of(node, "class_name"):
            symbol = self._declared(
                "class", facts.CLASS, rules.CLASS_NAME, name, node, node.child_by_field_name("body")
            )
            self._inside(symbol, lambda: self.descend(node), is_function=True)

    def on_object_expression(self, node: Node) -> Expr:
        owner, outer = self.owner, self.enter_block()
        key = owner.key if owner.kind == "class" else self.anonymous_key()
        this = facts.instance((facts.CLASS, key)) if owner.kind == "class" else (facts.RECORD, key)
        itself = node.child_by_field_name("self")
        for part in parts(node):
            name = child_of(part, "method_name", "instance_variable_name")
            if part == itself:
                self.declare(self.text(part).strip("( ").partition(":")[0].strip(" )"), this)
            elif part.type == "method_definition" and name:
                method = self._define("method", name, part, part.child_by_field_name("body"))
                self.add_member(key, method.name, (facts.FUNCTION, method.key))
                self._inside(method, partial(self.descend, part), is_function=True)
            elif part.type == "inheritance_definition":
                self._inherit(part, key)
            else:
                self.visit(part)
                if name:
                    self.declare(self.text(name), None)
        self.scope = outer
        return this

    def _inherit(self, node: Node, key: str) -> None:
        base = facts.instance(self.visit_field(node, "class"))
        if key == self.owner.key:
            self.add_shape(key, [base])
            self.inherit("INHERITS", self.owner, base, node)
        if (alias := node.children[-1]).type == "value_pattern":
            self.declare(self.text(alias), base)

    on_class_application = on_module_application

    on_instantiated_class = on_parenthesized_class_expression = Reader.visit_last


class InterfaceReader(OcamlReader):
    """An `.mli` file defines no symbols. It limits what others see of its `.ml` file, and refers to it."""

    def _implementation(self, name: str) -> Expr:
        return facts.hook(rules.IMPLEMENTED, (*self._within, name))


READER = OcamlReader
