"""Reads Swift's types, statements and expressions."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Reader, always
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, bounded, box, member, union
from kg.ingest.syntax.languages.swift import library, terms
from kg.ingest.syntax.languages.swift.terms import UNLABELLED
from kg.ingest.syntax.resolve.overloads import TRAILING

# The grammar reads `a + b.f()` as `(a + b.f)()`, so a call belongs to the last operand of these.
_OPERATIONS = frozenset(
    f"{kind}_expression"
    for kind in """additive multiplicative comparison equality conjunction disjunction infix range prefix try
    await nil_coalescing ternary open_start_range""".split()
) | {"bitwise_operation"}
_TARGETS = {"target": "Sources", "executableTarget": "Sources", "macro": "Sources", "testTarget": "Tests"}


class ExpressionReader(Reader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.context = ""
        self.this: Expr = None
        self.used_names: set[str] = set()

    def name(self, name: str, labels: list[str] | None = None, wanted: str = terms.NAME) -> Expr:
        if scope := self.scope.holding(name):
            return scope.names[name]
        if name == "Self":
            return self.this and (facts.META, self.this)
        self.used_names.add(name if labels is None else terms.functions_name(name))
        return facts.hook(wanted, self.context, name if labels is None else terms.selector(name, labels))

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind, inner = node.type, parts(node)
        if kind == "user_type":
            return self._user_type(node, inner)
        if kind == "function_type" and inner:
            given = parts(inner[0]) if inner[0].type == "tuple_type" else inner[:1]
            return (facts.LAMBDA, tuple(map(self.type_of, given)), self.type_of(inner[-1]))
        types = [self.type_of(each) for each in inner if each.type.endswith(("type", "type_item"))]
        if kind in ("array_type", "dictionary_type") or (kind == "tuple_type" and len(types) > 1):
            return box({"array_type": "list", "dictionary_type": "dict"}.get(kind, "tuple"), *types)
        return (facts.META, union(*types)) if kind == "metatype" else union(*types)

    def type_name(self, names: list[str]) -> Expr:
        named = self.name(names[0], wanted=terms.TYPE_NAME)
        for name in names[1:]:
            named = member(named, name)
        return named

    def _user_type(self, node: Node, inner: list[Node]) -> Expr:
        names = [self.text(each) for each in inner if each.type == "type_identifier"] or [""]
        arguments = [
            self.type_of(each) for given in inner if given.type == "type_arguments" for each in parts(given)
        ]
        if is_meta := names[1:][-1:] == ["Type"]:
            names.pop()
        if names == ["Optional"] and arguments:
            return arguments[0]
        if len(names) == 1 and arguments and names[0] in library.BOXES:
            return box(library.BOXES[names[0]], *arguments)
        if names[0] in ("Any", "AnyObject", "Void"):
            return None
        named = self.type_name(names)
        found: Expr = (
            named[1] if named and named[0] == facts.META else self.refer_to_type(named, node, arguments)
        )
        return (facts.META, found) if is_meta else found

    on_user_type = on_type_annotation = type_of

    # Expressions

    def on_simple_identifier(self, node: Node) -> Expr:
        value = self.name(name := self.text(node))
        return (
            value
            if self.scope.holding(name) and not (value and value[0] == facts.FUNCTION)
            else self.refer(value, node)
        )

    def on_self_expression(self, node: Node) -> Expr:
        return self.this

    def on_super_expression(self, node: Node) -> Expr:
        shape = self.interface.get(facts.shape_key(self.context))
        return shape[0][0] if shape and shape[0] else None

    def on_navigation_expression(self, node: Node) -> Expr:
        owner, last = self._navigation(node)
        name = self.text(last)
        if name.isdigit() and len(name) < 3:
            return facts.index(owner, int(name))
        return owner if name == "self" else self.refer(member(owner, name), last)

    def _navigation(self, node: Node) -> tuple[Expr, Node]:
        target, last = parts(node)[0], (parts(node.child_by_field_name("suffix")) or [node])[-1]
        owner = self.visit(target)
        return (facts.META, owner) if target.type == "user_type" else owner, last

    def visit_expecting(self, node: Node | None, expected: Expr) -> Expr:
        """Reads an expression where a type is expected, which `.member` belongs to."""
        if node and node.type == "lambda_literal":
            return self.on_lambda_literal(node, expected)
        if node and node.type == "call_expression":
            return self.on_call_expression(node, expected)
        if node and _is_implicit(node):
            self.refer(member(expected, self.text(parts(node)[-1])), node)
            return expected
        if node and node.type == "array_literal":
            items = [self.visit_expecting(each, facts.item(expected)) for each in parts(node)]
            return box("list", items[0] if items and items.count(items[0]) == len(items) else None)
        return self.visit(node)

    def on_array_literal(self, node: Node) -> Expr:
        return self.visit_expecting(node, None)

    def on_prefix_expression(self, node: Node) -> Expr:
        return None if _is_implicit(node) else self.visit_last(node)

    def on_call_expression(self, node: Node, expected: Expr = None) -> Expr:
        function, given = parts(node)[0], parts(parts(node)[-1])
        while True:
            inner = parts(function)
            if function.type in _OPERATIONS and inner and not _is_implicit(function):
                for operand in inner[:-1]:
                    self.visit(operand)
                function = inner[-1]
            elif function.type == "call_expression" and given and given[0].type == "lambda_literal":
                function, given = inner[0], parts(inner[-1]) + given
            else:
                break
        labels, nodes = self._arguments(given)
        if given and given[0].type == "value_arguments" and given[0].child(0).type == "[":
            owner = self.visit(function)
            for each in nodes:
                self.visit(each)
            is_slice = any("range" in each.type for each in nodes)
            return owner if is_slice else facts.index(owner)
        callee, name, at = self._callee(function, labels, expected)
        if name in _TARGETS and labels[:1] == ["name"] and not self.owner.parent and _is_implicit(function):
            self._note_target(name, dict(zip(labels, nodes, strict=True)))
            return None
        values: list[Expr] = []
        for each in nodes:
            wanted = None
            if callee and (each.type in ("lambda_literal", "array_literal") or _starts_implicit(each)):
                earlier = tuple([value if value and value[0] != facts.CLOSURE else None for value in values])
                wanted = bounded(facts.hook(terms.EXPECTED, callee, tuple(labels), earlier))
            value = self.visit_expecting(each, wanted)
            values.append(None if _starts_implicit(each) else value)
        return self.call(callee, name, at, values)

    on_constructor_expression = on_call_expression

    def _arguments(self, given: list[Node]) -> tuple[list[str], list[Node]]:
        labels, nodes, label = [], [], TRAILING
        for each in given:
            if each.type == "value_arguments":
                for argument in parts(each):
                    labels.append(self.field_text(argument, "name").strip("`") or UNLABELLED)
                    nodes.append(argument.child_by_field_name("value") or argument)
            elif each.type == "simple_identifier":
                label = self.text(each)
            else:
                labels.append(label)
                nodes.append(each)
        return labels, nodes

    def _callee(self, node: Node, labels: list[str], expected: Expr) -> tuple[Expr, str, Node]:
        if node.type == "navigation_expression" or _is_implicit(node):
            if _is_implicit(node):
                owner, at = expected and (facts.META, expected), parts(node)[-1]
            else:
                owner, at = self._navigation(node)
            name = self.text(at)
            delegates = parts(node)[0].type in ("self_expression", "super_expression")
            if name == "init" and not delegates:
                return owner and facts.hook(terms.MADE, owner, tuple(labels)), name, at
            if not name[:1].isupper():
                return (facts.MEMBER, owner, terms.selector(name, labels)), name, at
            named = member(owner, name)
        elif node.type in ("simple_identifier", "user_type"):
            name, at = self.text(node).partition("<")[0].rpartition(".")[2], node
            if not name.lstrip("_")[:1].isupper():
                return self.name(name, labels), name, at
            named = (facts.META, self.type_of(node)) if node.type == "user_type" else self.name(name)
        else:
            value = self.visit(node)
            if node.type == "array_literal" and value and (item := value[2][0]):  # `[T]()`
                value = (facts.META, box("list", facts.instance(item)))
            return value, "", node
        return named and facts.hook(terms.MADE, named, tuple(labels)), name, at

    def _note_target(self, kind: str, arguments: dict[str, Node]) -> None:
        name = self.text(arguments["name"]).strip('"')
        folder = self.text(arguments.get("path")).strip('"') or f"{_TARGETS[kind]}/{name}"
        self.append(terms.TARGETS, (name, folder))

    def on_macro_invocation(self, node: Node) -> Expr:
        values = [self.visit(each) for each in self._arguments(parts(parts(node)[-1]))[1]]
        return values[0] if values and self.text(parts(node)[0]) == "require" else None

    def on_lambda_literal(self, node: Node, expected: Expr = None) -> Expr:
        outer, key = self.scope, self.anonymous_key()
        for capture in parts(node.child_by_field_name("captures")):
            if value := capture.child_by_field_name("value"):
                held = self.visit(value)
                self.enter_block()
                self.declare(self.field_text(capture, "name"), held)
        self.scope = Scope(self.scope, Frame(key))
        header = parts(node.child_by_field_name("type"))
        named = [each for given in header if given.type.endswith("parameters") for each in parts(given)]
        for position in range(len(named) or 3):
            inner = parts(named[position]) if named else []
            declared = self.type_of(inner[-1]) if len(inner) > 1 else None
            name = self.text(inner[0]) if inner else f"${position}"
            self.declare(name, declared or (expected and (facts.PARAMETER, expected, position, ())))
        declared = union(*[self.type_of(each) for each in header if each.type.endswith("_type")])
        result = self.body(node)
        self.add_signature(key, (), declared or result)
        self.scope = outer
        return (facts.CLOSURE, key)

    def body(self, node: Node | None) -> Expr:
        """What a function's statements return. A lone expression needs no `return`."""
        frame = self.scope.frame
        for statements in parts(node):
            if statements.type == "statements":
                if len(inner := parts(statements)) == 1:
                    self.add_return(self.visit_expecting(inner[0], frame.expected))
                else:
                    self.visit(statements)
        return frame.returns

    def on_control_transfer_statement(self, node: Node) -> None:
        if node.child(0).type == "return":
            self.add_return(
                self.visit_expecting(node.child_by_field_name("result"), self.scope.frame.expected)
            )
        else:
            self.descend(node)

    def on_assignment(self, node: Node) -> None:
        self.visit_expecting(node.child_by_field_name("result"), self.visit_field(node, "target"))

    def on_as_expression(self, node: Node) -> Expr:
        self.visit_field(node, "expr")
        return self.type_of(parts(node)[-1])

    def on_tuple_expression(self, node: Node) -> Expr:
        values = [self.visit(each) for each in node.children_by_field_name("value")]
        return values[0] if len(values) == 1 else box("tuple", *values)

    def on_postfix_expression(self, node: Node) -> Expr:
        return self.visit_field(node, "target")

    def on_nil_coalescing_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "value")
        otherwise = self.visit_expecting(node.child_by_field_name("if_nil"), value)
        return value or otherwise

    def on_ternary_expression(self, node: Node) -> Expr:
        return union(*[self.visit(each) for each in parts(node)][1:])

    def on_line_string_literal(self, node: Node) -> Expr:
        return self.descend(node) or box("String")

    on_integer_literal = always(box("Int"))
    on_real_literal = always(box("Double"))
    on_boolean_literal = always(box("Bool"))
    on_multi_line_string_literal = on_line_string_literal
    on_try_expression = on_await_expression = on_directly_assignable_expression = Reader.visit_last

    # Conditions and patterns

    on_statements = Reader.visit_in_block

    def on_guard_statement(self, node: Node) -> None:
        """The grammar leaves the parts of each condition side by side."""
        clause: list[Node] = []
        depth, outer = 0, self.scope
        for child in node.children[1:]:
            depth += (child.type == "(") - (child.type == ")")
            if child.type in ("{", "else") or (child.type == "," and not depth):
                self._condition(clause)
                clause = []
                if child.type == "else" and node.type != "guard_statement":
                    self.scope = outer.parent or outer
            elif child.type in ("statements", "if_statement"):
                self.visit(child)
            elif not child.is_extra:
                clause.append(child)

    def on_if_statement(self, node: Node) -> None:
        outer = self.enter_block()
        self.on_guard_statement(node)
        self.scope = outer

    on_while_statement = on_if_statement

    def _condition(self, clause: list[Node]) -> None:
        kinds = [each.type for each in clause]
        if "=" in kinds:
            at = kinds.index("=")
            values = [self.visit(each) for each in clause[at + 1 :] if each.is_named]
            self.bind(clause[:at], values[0] if values else None, binds=False)
        elif kinds[:1] == ["value_binding_pattern"]:  # `if let name`
            self.bind(clause, self.visit(clause[1]) if clause[1:] else None, binds=True)
        else:
            for each in clause:
                self.visit(each)

    def bind(self, pattern: list[Node], value: Expr, *, binds: bool) -> None:
        """Declares the names in a pattern. Outside `let` and `var`, a name is a value to compare with."""
        kinds = [each.type for each in pattern]
        binds = binds or "value_binding_pattern" in kinds
        if "as" in kinds or kinds[-1:] == ["type_annotation"]:
            value = self.type_of(pattern[-1])
            pattern = pattern[:-1]
        case, position, opened = None, 0, False
        for at, each in enumerate(pattern):
            if each.type == "simple_identifier" and kinds[at - 1] == ".":
                case = member(value, self.text(each)) or facts.UNKNOWN
            elif each.type in ("(", ","):
                opened, position = True, position + (each.type == ",")
            elif each.type == "pattern":
                inner = value
                if opened:
                    inner = (facts.PARAMETER, case, position, ()) if case else facts.index(value, position)
                self.bind(each.children, inner, binds=binds)
            elif each.type == "simple_identifier" and kinds[at + 1 : at + 2] in ([":"], ["."]):
                continue
            elif each.type == "simple_identifier" and binds:
                self.declare(self.text(each), value)
            elif each.is_named:
                self.visit(each)

    def on_for_statement(self, node: Node) -> None:
        source, outer = self.visit_field(node, "collection"), self.enter_block()
        self.bind(
            node.children_by_field_name("item"), source and facts.hook(terms.ELEMENT, source), binds=True
        )
        for each in parts(node):
            if each.type in ("where_clause", "statements"):
                self.visit(each)
        self.scope = outer

    def on_switch_statement(self, node: Node) -> None:
        value = self.visit_field(node, "expr")
        for entry in parts(node)[1:]:
            self.on_catch_block(entry, value)

    def on_catch_block(self, node: Node, value: Expr = None) -> None:
        outer = self.enter_block()
        if node.type == "catch_block":
            self.declare("error", None)
        for each in parts(node):
            if each.type in ("switch_pattern", "pattern"):
                self.bind(each.children, value, binds=False)
            else:
                self.visit(each)
        self.scope = outer


def _is_implicit(node: Node) -> bool:
    return node.type == "prefix_expression" and node.child(0).type == "." and node.named_child_count > 0


def _starts_implicit(node: Node) -> bool:
    return _is_implicit(node.child(0) if node.type == "call_expression" else node)
