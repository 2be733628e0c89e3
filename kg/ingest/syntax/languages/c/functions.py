"""Reads the functions, lambdas, tests and macros of C and C++."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import MAX_NAME, Handler, Parameter, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr
from kg.ingest.syntax.languages.c import terms
from kg.ingest.syntax.languages.c.expressions import KEYWORDS, ExpressionReader
from kg.ingest.syntax.languages.c.terms import Function
from kg.ingest.syntax.languages.c.types import AUTO, TEMPLATES, Declarator

_GROUPS = ("condition_clause", "parenthesized_expression", "comma_expression")


class Template(NamedTuple):
    node: Node  # with its `template <...>`
    inner: Node
    parameters: tuple[str, ...]


class Parameters(NamedTuple):
    types: list[Expr]
    spelling: tuple[str, ...]
    required: int
    variadic: bool


class FunctionReader(ExpressionReader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.namespace = ""  # the innermost one
        self.class_key: str | None = None  # of the class whose body is being read
        self.is_anonymous = False  # whether an anonymous namespace is open
        self.template: Template | None = None
        self._symbols: dict[tuple[Any, ...], Symbol] = {}
        self._declarations: dict[str, int] = {}
        self._static: set[str] = set()

    @contextmanager
    def inside(self, owner: Symbol, context: str, frame: Frame | None = None) -> Iterator[None]:
        before = self.owner, self.context, self.scope, self.class_key, self.namespace, self.is_anonymous
        self.owner, self.context, self.scope = owner, context, Scope(self.scope, frame or self.scope.frame)
        try:
            yield
        finally:
            self.owner, self.context, self.scope, self.class_key, self.namespace, self.is_anonymous = before

    # Definitions

    def define_once(
        self, kind: str, name: str, name_node: Node, node: Node, body: Node | None, overload: object = None
    ) -> tuple[Symbol, bool]:
        """What several branches of an `#if` define is one symbol. Also says whether it is new."""
        identity, outer = (self.owner.index, kind, name, overload), self.template_around(node)
        if symbol := self._symbols.get(identity):
            self.add_span(symbol, name_node, outer.node if outer else node, body)
            return symbol, False
        symbol = self._symbols[identity] = self.define(
            kind, name, name_node, node, body, outer and outer.node
        )
        return symbol, True

    def template_around(self, node: Node) -> Template | None:
        return self.template if self.template and self.template.inner == node else None

    def bind(self, name: str, value: Expr) -> None:
        """Gives a name to the class or namespace being read."""
        if self.class_key is None:
            self.append(terms.name_key(self.namespace, name), value)
        else:
            key = facts.member_key(self.class_key, name)
            self.interface[key] = facts.union(self.interface.get(key), value)

    def scope_of(self, names: list[Node | None]) -> str:
        """The scope that a definition is in, given the parts before its own name."""
        if not any(names):
            return self.context
        key = terms.scope_key(f"{self.context}{'::'.join(map(self.text, names))}::")
        owner = self.path(names, terms.TYPE)
        self.interface.setdefault(key, (owner, self.context, self.plain_name(names[-1])))
        return key

    def bind_in(self, scope: str, name: str, value: Expr) -> None:
        if scope == self.context:
            self.bind(name, value)
        else:
            self.append(terms.outside_key(self.interface[scope][2], name), (value, scope))

    def dotted(self, names: list[Node | None]) -> str:
        return ".".join([self.plain_name(name) for name in names if name])

    def note_linkage(self, key: str, name: str, words: list[str]) -> None:
        if "static" in words and self.class_key is None:
            self._static.add(self.namespace + name)
        if self.is_anonymous or (self.class_key is None and self.namespace + name in self._static):
            self.interface[terms.internal_key(key)] = True

    # Functions

    def on_function_definition(self, node: Node) -> None:
        written = node.child_by_field_name("declarator")
        declared = self.function_declarator(written, None)
        name = self.plain_name(self.name_parts(declared.name)[-1]) if declared.name else ""
        untyped = node.child_by_field_name("type") is None
        is_macro = untyped and self.class_key is None and declared.name and declared.name.type == "identifier"
        if declared.name is None or not name or name in KEYWORDS or not declared.function:
            self._unnamed_block(node, node.child_by_field_name("body"))
        elif is_macro and self.in_function:
            self.call_name(declared.name, None)
            self.visit_field(node, "body")
        elif is_macro and name.isupper():
            self._unnamed_block(node, node.child_by_field_name("body"))
        else:
            self.read_function(node, written, declared)

    def _unnamed_block(self, head: Node, body: Node | None) -> None:
        """A body whose head a macro makes."""
        if body and self.in_function:
            self.visit(body)
        elif body:
            name = " ".join(
                (head.text or b"")[: body.start_byte - head.start_byte].decode(errors="replace").split()
            )
            symbol = self.define("function", name.replace(".", " "), head.children[0], head, body)
            self.read_block(symbol, self.context, body)

    def read_block(self, symbol: Symbol, context: str, body: Node) -> None:
        with self.inside(symbol, context, Frame(symbol.key, None, self._this(context), facts.PLAIN)):
            self.class_key = None
            self.visit(body)

    def function_declarator(self, node: Node | None, result: Expr) -> Declarator:
        declared = self.declarator(node, result)
        if declared.name and not declared.function and declared.name.type != "identifier":
            last = self.name_parts(declared.name)[-1]
            if last and last.type == "operator_cast":
                return declared._replace(
                    function=self.declarator(last.child_by_field_name("declarator"), None).function
                )
        return declared

    def read_function(self, node: Node, written: Node | None, declared: Declarator) -> None:
        """A definition or a prototype."""
        assert declared.name and declared.function
        names, words = self.name_parts(declared.name), self.specifiers(node)
        name, kinds = self.plain_name(names[-1]), [child.type for child in node.named_children]
        trailing = [] if self.IS_C else self.specifiers(declared.function)
        body = node.child_by_field_name("body") or (
            node.named_children[-1] if "try_statement" in kinds else None
        )
        is_pure = "pure_virtual_clause" in kinds or node.child_by_field_name("default_value") is not None
        holder = (
            self.plain_name(names[-2])
            if len(names) > 1
            else self.class_key and self.interface[self.context][2]
        )
        if name == holder and (self.class_key or node.child_by_field_name("type") is None):
            kind, member = "constructor", terms.CONSTRUCTOR
        else:
            is_free = not holder or terms.namespace_key(f"{self.namespace}{holder}::") in self.interface
            kind, member = "function" if is_free else "method", name
        owner, is_new, parameters = self.owner, True, declared.function.child_by_field_name("parameters")
        if defined := body is not None or is_pure:
            overload = None if self.IS_C else self._overload(node, declared)
            owner, is_new = self.define_once(
                kind, self.dotted(names), names[-1] or node, node, body, overload
            )
            key = owner.key
        else:
            key = self._declaration_key(name)
        with self.inside(owner, self.context):
            scope = self.scope_of(names[:-1])
            result = self.declarator(written, self.declared_type(node)).type
        frame = Frame(key, None, self._this(scope), None if result == AUTO else facts.PLAIN)
        with self.inside(owner, scope, frame):
            self.class_key = None
            self.declare("this", None)
            self.note_const("this", "const" in trailing)
            taken = self.read_parameters(parameters)
            result = self._trailing_result(declared.function) or result
            for child, child_kind in zip(node.named_children, kinds, strict=True):
                if child_kind in ("field_initializer_list", "declaration"):
                    self.visit(child)
            self.visit(body)
        if not is_new:
            return
        gives_const = None if self.IS_C or self.field_text(node, "type") == "auto" else self.says_const(node)
        virtual = is_pure or "virtual" in words or "override" in trailing or "final" in trailing
        self.interface[terms.function_key(key)] = tuple(
            Function(member, scope, *taken[1:], "const" in trailing, virtual, defined, gives_const)
        )
        self._add_types(key, taken.types, frame.returns if result == AUTO else result)
        if template := self.template_around(node):
            self.add_shape(key, (), template.parameters)
        self.note_linkage(key, name, words)
        if not (names[-1] and names[-1].type in TEMPLATES):  # calls go to the template, not a specialisation
            self.bind_in(scope, member, (facts.CLOSURE, key))

    def _overload(self, node: Node, declared: Declarator) -> bytes:
        """What tells a function from others of its name."""
        assert declared.name and declared.function
        template = self.template_around(node)
        head = template and template.node.child_by_field_name("parameters")
        result = template and node.child_by_field_name("type")
        pieces = [head, result, declared.name, *parts(declared.function)[1:]]
        return b"".join([b"".join((piece.text or b"").split()) for piece in pieces if piece])

    def _declaration_key(self, name: str) -> str:
        stem = f"{self.owner.key}.{name[:MAX_NAME]}"
        count = self._declarations[stem] = self._declarations.get(stem, 0) + 1
        return f"{stem};{count}"

    def _this(self, scope: str) -> Expr:
        if terms.is_namespace(scope):
            return None
        owner: Expr = self.interface[scope][0]
        return owner if owner and owner[0] in (facts.INSTANCE, facts.RECORD) else facts.instance(owner)

    def _add_types(self, key: str, parameters: list[Expr], result: Expr) -> None:
        """All are optional here: the rules choose among overloads, and what they leave tied must stay so."""
        types = [] if self.IS_C else [Parameter(each, optional=True) for each in parameters]
        self.add_signature(key, types, None if self.IS_C else result)

    def _trailing_result(self, declarator: Node | None) -> Expr:
        found = [each for each in parts(declarator) if each.type == "trailing_return_type"]
        return self.visit_last(found[0]) if found else None

    def read_parameters(self, node: Node | None) -> Parameters:
        types: list[Expr] = []
        spelling, required, variadic = [], 0, False
        for parameter in node.children if node else ():
            kind = parameter.type
            variadic = variadic or kind.startswith(("...", "variadic"))
            if kind == "identifier":  # its type follows the list, in the old style
                self.declare(self.text(parameter), None)
            if not kind.endswith("parameter_declaration"):
                continue
            declared = self.declarator(
                parameter.child_by_field_name("declarator"), self.declared_type(parameter)
            )
            value = self.value_type(declared)
            self.visit_field(parameter, "default_value")
            if declared.name:
                self.declare(name := self.text(declared.name), None if variadic else value)
                if not self.IS_C:
                    self.note_const(name, self.has_specifier(parameter, "const"))
            if not variadic and value != facts.box("void"):
                types.append(value)
                spelling.append("" if self.IS_C else self.spelling(parameter, declared))
                required += kind == "parameter_declaration"
        return Parameters(types, tuple(spelling), required, variadic)

    def on_lambda_expression(self, node: Node) -> Expr:
        declarator = node.child_by_field_name("declarator")
        frame = Frame(self.scope.frame.key, None, self.scope.frame.receiver)
        with self.inside(self.owner, self.context, frame):
            self.class_key = None
            self.visit_field(node, "captures")
            self.declare_template_parameters(node.child_by_field_name("template_parameters"))
            self.read_parameters(declarator and declarator.child_by_field_name("parameters"))
            self.visit_field(node, "body")
            return facts.native(self._trailing_result(declarator) or frame.returns)

    def on_lambda_capture_initializer(self, node: Node) -> None:
        self.declare(self.field_text(node, "left"), self.visit_field(node, "right"))

    # Tests, as `preprocess` leaves them

    def on_if_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        body = node.child_by_field_name("consequence") or node.child_by_field_name("body")
        if self.in_function or not (condition and body):
            self.visit_in_block(node)
            return
        leaves, stack = [], [condition]
        while stack:
            if (each := stack.pop()).type in _GROUPS:
                stack += parts(each)[::-1]
            else:
                leaves.append(each)
        titles = [each for each in leaves if each.type == "string_literal"]
        names = [each for each in leaves[:2] if each.type in ("identifier", "qualified_identifier")]
        # The room that the macro's name took tells a test from a statement that lost its function.
        was_macro = (node.text or b"").startswith((b"if  ", b"while "))
        if not was_macro or not (titles or names):
            return
        title = self.text(titles[0]).strip('"') if titles else ".".join(map(self.text, names))
        symbol = self.define("test", title or "test", (titles or names[::-1])[0], node, body)
        if titles:
            symbol.name = title[:MAX_NAME] or symbol.name
        context = self.context
        # Some frameworks have no TEST_F, and make every test derive from the class that names its suite.
        suite = self.text(names[0]) if names else ""
        has_class = suite.endswith("Test") and terms.name_key(self.namespace, suite) in self.interface
        if names and (node.type == "while_statement" or has_class):
            with self.inside(symbol, context):
                context = self.scope_of(self.name_parts(names[0]))
                self.refer(self.interface[context][0], node)
        self.read_block(symbol, context, body)

    on_while_statement = on_if_statement

    # Macros

    def on_preproc_def(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("value")
        parameters = node.child_by_field_name("parameters")
        if name is None or not (body or parameters):
            return
        with self.inside(self.file, ""):  # macros know no scopes
            kind = "macro" if parameters else "constant"
            self.owner, is_new = self.define_once(kind, self.text(name), name, node, body)
            key = self.owner.key
            value = body and self.read_macro_body(body, set(map(self.text, parts(parameters))))
            if not parameters:
                self.add_value(facts.value_key(key), value)
            if is_new:
                self.append(
                    terms.name_key("", self.text(name)),
                    (facts.FUNCTION if parameters else facts.VARIABLE, key),
                )
                self.interface[terms.internal_key(key)] = True
                if parameters:
                    self._add_types(key, [], None)

    on_preproc_function_def = on_preproc_def
