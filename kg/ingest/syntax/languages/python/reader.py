"""Reads Python's imports, assignments and definitions."""

import re

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Parameter, Symbol, self_type
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import CALL, Expr, box, member, union
from kg.ingest.syntax.languages.python.routes import read_route_decorator
from kg.ingest.syntax.languages.python.rules import EXPORTED, FIXTURE, fixture_key
from kg.ingest.syntax.languages.python.statements import StatementReader

_TYPE_EXPRESSION = re.compile(r"([\w.]*\.)?([A-Z]\w*[a-z]\w*|list|dict|set|tuple|type|frozenset)\s*[\[|]")
_DOCSTRING = re.compile(r"[rRuU]?('''|\"\"\"|'|\")(.*)\1", re.DOTALL)


class PythonReader(StatementReader):
    LAYOUT = """
        (comment) @comment
        (string) @string
        (expression_statement . (string) .) @omit
        [(block) (return_statement) (raise_statement)] @block
        (subscript . (_) . (_) . "," @text . "]")
        [(parenthesized_expression) (tuple) (tuple_pattern)] @parens
        [(boolean_operator) (comparison_operator) (conditional_expression) (not_operator) (unary_operator)
         (await) (lambda) (tuple) (expression_list) (tuple_pattern ",") (pattern_list)] @group
        ; Not `|`, which binds least and is another node in an annotation.
        (binary_operator operator: ["+" "-" "*" "/" "//" "%" "**" "@" "&" "^" "<<" ">>"]) @group
        (import_from_statement ["(" ")"] @omit)
        (with_clause ["(" ")"] @omit)
    """
    IGNORED = ("comment", "none", "pass_statement", "future_import_statement", "string_content")
    LITERALS = ("integer", "float", "true", "false")

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._variables: dict[str, Symbol] = {}
        self._class_scopes: dict[Scope, Scope] = {}  # a class body to the scope that its methods see
        self._outer_names: dict[Scope, set[str]] = {}  # declared `global` or `nonlocal`
        self._properties: dict[str, Symbol] = {}
        self._overloaded: dict[str, Symbol] = {}

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        return not symbol.name.startswith("_") or symbol.name.endswith("__")

    # Imports

    def on_import_statement(self, node: Node) -> None:
        for item in node.children_by_field_name("name"):
            dotted = self._dotted(item.child_by_field_name("name") or item)
            module = self.add_import(dotted, node)
            if alias := self.field_text(item, "alias"):
                self._bind_import(alias, module)
            else:
                self._bind_import(first := dotted.partition(".")[0], (facts.MODULE, first))

    def on_import_from_statement(self, node: Node) -> None:
        items = node.children_by_field_name("name")
        names = [self._dotted(item.child_by_field_name("name") or item) for item in items]
        module = self.add_import(self._dotted(node.child_by_field_name("module_name")), node, names)
        for item, name in zip(items, names, strict=True):
            self._bind_import(self.field_text(item, "alias") or name, member(module, name))
        if not items:
            self.add_star(module)

    def _dotted(self, node: Node | None) -> str:
        return "".join(self.text(node).replace("\\", "").split())

    def _bind_import(self, name: str, value: Expr) -> None:
        if name in self._outer_names.get(self.scope, ()):
            self.top.names[name] = union(self.top.names.get(name), value)
        else:
            self.assign(self.scope, name, value)

    # Assignments

    def on_assignment(self, node: Node) -> Expr:
        target, source = node.child(0), node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        if target.type == "tuple_pattern" and target.child_count == 3:  # only in parentheses
            target = target.child(1)
        if self.scope is self.top and target.type == "identifier":
            return self._module_variable(node, target, annotation, source)
        declared = self.type_of(annotation) if annotation else None
        value = self.visit(source)
        self.bind(target, value, declared)
        return value

    def on_augmented_assignment(self, node: Node) -> None:
        if self.scope is self.top and self.text(node.child(0)) == "__all__":
            self._note_exports(node.child_by_field_name("right"), self.interface.get(EXPORTED, ()))
        self.descend(node)

    def bind_name(self, target: Node, value: Expr, declared: Expr) -> None:
        scope = self.scope
        if self._outer_names and self.text(target) in self._outer_names.get(scope, ()):
            self.refer(self.lookup(self.text(target)), target)
            self.reassign(self.text(target), value)
        else:
            super().bind_name(target, value, declared)

    def on_global_statement(self, node: Node) -> None:
        if self.scope is not self.top:
            self._outer_names.setdefault(self.scope, set()).update(map(self.text, parts(node)))

    on_nonlocal_statement = on_global_statement

    def _module_variable(
        self, node: Node, target: Node, annotation: Node | None, source: Node | None
    ) -> Expr:
        name = self.text(target)
        held = self.top.names.get(name)
        if name == "__all__":
            self._note_exports(source, ())
        if held and held[0] in (facts.FUNCTION, facts.CLASS):  # `f = decorate(f)`
            self.assign(self.top, name, union(held, value := self.visit(source)))
            return value
        if symbol := self._variables.get(name):
            self.add_span(symbol, target, node, source)
        else:
            symbol = self._variables[name] = self.define(
                "constant" if name.isupper() else "variable", name, target, node, source
            )
        outer, self.owner = self.owner, symbol
        entry = facts.value_key(symbol.key)
        is_alias = self.text(annotation).endswith("TypeAlias")
        declared = None if is_alias else self.type_of(annotation)
        if is_alias or (
            source
            and source.type in ("subscript", "binary_operator")
            and _TYPE_EXPRESSION.match(self.text(source))
        ):
            value = (facts.META, self.type_of(source))
        else:
            if source and source.type == "assignment":  # `a = b = 1` makes siblings
                self.owner = outer
            value = self.visit(source)
        self.owner = outer
        if declared:
            self.interface[entry] = facts.bounded((facts.NARROWED, value, declared))
            self.top.declared[name] = declared
        elif name not in self.top.declared:
            self.add_value(entry, value)
        self.assign(self.top, name, (facts.VARIABLE, symbol.key))
        return value

    def _note_exports(self, source: Node | None, earlier: tuple[str, ...] | None) -> None:
        """`__all__`, if it is made of plain strings. None lets a star import take every public name."""
        listed = parts(source) if source and source.type in ("list", "tuple") else None
        plain = listed is not None and earlier is not None and all(item.type == "string" for item in listed)
        self.interface[EXPORTED] = (
            (*(earlier or ()), *(self.text(item).strip("\"'") for item in listed or ())) if plain else None
        )

    def on_type_alias_statement(self, node: Node) -> None:
        left, right = parts(node)[0], node.child_by_field_name("right")
        name, *parameters = parts(head) if (head := parts(left)[0]).type == "generic_type" else [head]
        symbol = self.define("type", self.text(name), name, node, right)
        self.assign(self.scope, symbol.name, (facts.TYPE, symbol.key))

        def read_value() -> None:
            self.add_shape(symbol.key, (), self.declare_type_parameters(next(iter(parameters), None)))
            self.add_value(facts.value_key(symbol.key), self.type_of(right))

        self.later(Scope(self.scope, self.scope.frame), symbol, node, read_value)

    # Definitions

    def on_decorated_definition(self, node: Node) -> None:
        *decorators, definition = parts(node)
        if definition.type == "class_definition":
            self.on_class_definition(definition, node, decorators)
        elif definition.type == "function_definition":
            self.on_function_definition(definition, node, decorators)
        else:
            self.descend(node)

    def _docstring(self, body: Node | None) -> str | None:
        first = body.named_child(0) if body and body.named_child_count else None
        if first and first.type == "expression_statement" and first.child(0).type == "string":
            quoted = _DOCSTRING.fullmatch((first.text or b"").decode(errors="replace"))
            return quoted and quoted[2]
        return None

    def on_class_definition(
        self, node: Node, outer: Node | None = None, decorators: list[Node] | None = None
    ) -> None:
        name, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        symbol = self.define("class", self.text(name), name, node, body, outer)
        symbol.doc = self._docstring(body)
        around, owner, fork = self.scope, self.owner, self.fork
        self.owner, self.fork = symbol, None
        for decorator in decorators or ():
            self.descend(decorator)
        self.scope = Scope(around, around.frame)
        variables = self.declare_type_parameters(node.child_by_field_name("type_parameters"))
        seen_by_methods = Scope(self._class_scopes.get(around, around), around.frame)
        seen_by_methods.names.update(self.scope.names)
        self._read_bases(symbol, parts(node.child_by_field_name("superclasses")), variables)
        receiver = self_type(symbol.key, [facts.variable(name) for name in variables])
        self.scope = scope = Scope(self.scope, Frame(symbol.key, symbol.key, receiver))
        self._class_scopes[scope] = seen_by_methods
        if body:
            self.descend(body)
        for field, value in scope.names.items():
            self.add_field(symbol.key, field, value, scope.declared.get(field))
            if value and value[0] in (facts.FUNCTION, facts.PROPERTY):
                self.settled.add(facts.member_key(symbol.key, field))
        self.scope, self.owner, self.fork = around, owner, fork
        self.assign(around, symbol.name, (facts.CLASS, symbol.key))

    def _read_bases(self, symbol: Symbol, nodes: list[Node], variables: list[str]) -> None:
        bases = []
        for node in nodes:
            if node.type not in ("identifier", "attribute", "subscript"):
                if node.type == "call" and not self.visit(node):
                    bases.append(facts.instance((facts.GLOBAL, "")))  # a base that we cannot see into
                elif node.type != "call":
                    self.visit(node)
                continue
            if node.type == "subscript":
                names = [self.text(part) for part in node.children_by_field_name("subscript")]
                if self.text(node.child(0)).endswith(("Generic", "Protocol")):
                    variables[:] = names
                else:
                    variables += [
                        name for name in names if name not in variables and self._is_type_variable(name)
                    ]
            bases.append(base := self.type_of(node))
            self.inherit("INHERITS", symbol, base, node)
        if bases or variables:
            self.add_shape(symbol.key, bases, variables)

    def _is_type_variable(self, name: str) -> bool:
        held = self.interface.get(facts.value_key(name))
        if held is None:  # imported, so only its name can tell
            return re.fullmatch(r"_?([A-Z]|\w*[a-zKV_]T|T_\w+)(_co|_contra)?", name) is not None
        return bool(held[0] == facts.META and held[1] and held[1][0] == facts.VAR)

    def on_function_definition(
        self, node: Node, outer: Node | None = None, decorators: list[Node] | None = None
    ) -> None:
        name_node, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        name, around, owner = self.text(name_node), self.scope, self.owner
        marks = {
            self.text(decorator).partition("(")[0].strip().rpartition(".")[2].lstrip("@")
            for decorator in decorators or ()
        }
        is_method = around in self._class_scopes
        is_property = is_method and any(mark.lower().endswith("property") for mark in marks)
        is_accessor = is_method and bool(marks & {"setter", "deleter"})
        if symbol := self._properties.get(f"{owner.key}.{name}") if is_accessor else None:
            self.add_accessor(symbol, name_node, outer or node, body)
        elif symbol := self._overloaded.pop(f"{owner.key}.{name}", None):
            self.extend(symbol, name_node, node, body, outer)
        else:
            kind = "property" if is_property or is_accessor else "method" if is_method else "function"
            symbol = self.define(
                "constructor" if is_method and name in ("__init__", "__new__") else kind,
                name,
                name_node,
                node,
                body,
                outer,
            )
        if is_property:
            self._properties[f"{owner.key}.{name}"] = symbol
        if "overload" in marks:
            self._overloaded[f"{owner.key}.{name}"] = symbol
        symbol.doc = symbol.doc or self._docstring(body)
        self.owner = symbol
        for decorator in decorators or ():
            self.descend(decorator)
        frame = Frame(
            self.anonymous_key() if is_accessor else symbol.key, around.frame.type, around.frame.receiver
        )
        if is_method and (
            "classmethod" in marks or name in ("__new__", "__init_subclass__", "__class_getitem__")
        ):
            frame.receiver = (facts.META, frame.receiver)
        defaults = [
            self.visit_field(parameter, "value")
            for parameter in parts(node.child_by_field_name("parameters"))
        ]
        self.owner = owner
        value = (facts.PROPERTY if is_property else facts.FUNCTION, symbol.key)
        for decorator in decorators or ():
            read_route_decorator(self, decorator, value)
        if not is_accessor:
            self.assign(around, name, value)
        if "fixture" in marks:
            renamed = re.search(r"""\bname\s*=\s*["'](\w+)""", "".join(map(self.text, decorators or ())))
            self.add_value(
                fixture_key(owner.key if is_method else "", renamed[1] if renamed else name), value
            )
        takes_receiver = is_method and "staticmethod" not in marks
        takes_fixtures = "fixture" in marks or name.startswith("test")
        # Annotations may name what is defined further down, so they wait with the body.
        scope = Scope(self._class_scopes.get(around, around), frame)
        self.later(
            scope, symbol, node, lambda: self._read_function(node, defaults, takes_receiver, takes_fixtures)
        )

    def _read_function(
        self, node: Node, defaults: list[Expr], takes_receiver: bool, takes_fixtures: bool
    ) -> None:
        scope, frame = self.scope, self.scope.frame
        self.declare_type_parameters(node.child_by_field_name("type_parameters"))
        parameters, values = [], {}
        for parameter, default in zip(parts(node.child_by_field_name("parameters")), defaults, strict=True):
            kind = parameter.type
            if kind.endswith("separator"):
                continue
            target = parameter if kind == "identifier" or kind.endswith("pattern") else parameter.child(0)
            name = self.text(target).lstrip("* ")
            declared = None if kind == "identifier" else self.type_of(parameter.child_by_field_name("type"))
            repeats = target.type == "list_splat_pattern"
            if takes_receiver and not repeats:
                values[name], takes_receiver = frame.receiver, False
                continue
            if target.type == "dictionary_splat_pattern":
                values[name] = box("dict", facts.PLAIN, declared)
                continue
            parameters.append(Parameter(declared, "default" in kind, repeats))
            if repeats:
                values[name] = box("list", declared)
            elif declared:
                values[name] = scope.declared[name] = declared
            else:
                # A default says little about the callers' values, unless it is a class or a function.
                values[name] = default if default and default[0] not in (facts.BOX, facts.CLOSURE) else None
            if takes_fixtures and "default" not in kind and not repeats:
                fixture = self.refer(facts.hook(FIXTURE, name, frame.type, frame.key), target)
                values[name] = values[name] or (facts.UNWRAP, (CALL, fixture, ()), "generator")
        annotation = node.child_by_field_name("return_type")
        result = self.type_of(annotation)
        for name, value in values.items():
            self.declare(name, value)
        self.visit_field(node, "body")
        if annotation is None:
            result = box("generator", union(*frame.yields)) if frame.yields else frame.returns
        if result or any(parameter.type for parameter in parameters):
            self.add_signature(frame.key, parameters, result)


READER = PythonReader
