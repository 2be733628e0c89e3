"""Reads Rust's expressions and patterns."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts, positioned
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, box, member
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.library import CONSTRUCTORS, CONVERSIONS
from kg.ingest.syntax.languages.rust.terms import TYPES, VALUES
from kg.ingest.syntax.languages.rust.types import PATHS, TypeReader, held_by

_WRAPPERS = {"Some": "Option", "Ok": "Result"}
_LIBRARY_VARIANTS = ("Some", "Ok", "Err")
_FILLING = ("push", "push_back", "push_front")
_MAX_BRANCHES = 3


class ExpressionReader(TypeReader):
    # Patterns

    def bind_name(self, name: str, value: Expr, held: str | None) -> None:
        self.scope.names[name] = value
        self.scope.declared[name] = None if held is None else box(held)

    def _held(self, node: Node | None) -> str | None:
        """Whether an expression is a reference, where that shows. A reference may have its own impls."""
        kind = node and node.type
        if node and kind in ("identifier", "self"):
            scope = self.scope.holding(name := self.name_of(node))
            noted = scope and scope.declared.get(name)
            return noted[1] if noted else None
        if node and kind == "parenthesized_expression":
            return self._held(first_part(node))
        return held_by(node) if node and kind == "reference_expression" else None

    def bind(self, node: Node | None, value: Expr, held: str | None = None) -> None:
        if node is None:
            return
        kind = node.type
        if kind in ("identifier", "self", "shorthand_field_identifier"):
            name = self.name_of(node)
            if name[:1].isupper():  # a constant or a variant
                self.on_identifier(node)
            else:
                self.bind_name(name, self.store(value), held)
        elif kind in ("tuple_pattern", "tuple_struct_pattern", "struct_pattern"):
            self._bind_fields(node, value, held)
        elif kind == "slice_pattern":
            for each in parts(node):
                self.bind(each, value if each.type == "captured_pattern" else member(value, terms.ITEM))
        elif kind in ("ref_pattern", "mut_pattern", "reference_pattern", "captured_pattern", "or_pattern"):
            held = held_by(node) if kind == "ref_pattern" else None if kind == "reference_pattern" else held
            for each in parts(node):
                self.bind(each, value, held)
        else:
            self.visit(node)

    def _bind_fields(self, node: Node, value: Expr, held: str | None) -> None:
        prefix, named = ".", node.child_by_field_name("type")
        if named is not None:
            variant = self.text(named).rpartition(":")[2]
            prefix = f".{variant}."
            if variant not in _LIBRARY_VARIANTS or named.type != "identifier":
                value = (facts.NARROWED, self._constructed(named), value)
        if not held and (named is None or self.text(named) in _LIBRARY_VARIANTS):
            held = None  # these often own a reference
        is_counted = True  # positions after `..` count from the end
        for position, each in positioned(node)[named is not None :]:
            if each.type == "field_pattern":
                name = each.child_by_field_name("name")
                self.bind(
                    each.child_by_field_name("pattern") or name,
                    member(value, prefix + self.name_of(name)),
                    held,
                )
            elif each.type == "remaining_field_pattern":
                is_counted = False
            else:
                self.bind(each, member(value, f"{prefix}{position}") if is_counted else None, held)

    def _constructed(self, name: Node) -> Expr:
        """The type that a struct's or variant's name makes."""
        if name.type not in PATHS:
            return self.type_of(name)
        named, is_relative = self.path(name, TYPES)
        if is_relative and name.named_child_count == 0:
            return named
        return self.refer_to_type(named, name)

    # Statements

    def on_let_declaration(self, node: Node) -> None:
        written = node.child_by_field_name("type")
        declared = self.type_of(written)
        value = self.visit_expecting(source := node.child_by_field_name("value"), declared)
        self.visit_field(node, "alternative")
        if declared and value and "_" in self.text(written):
            declared = facts.hook(terms.COMPLETED, declared, value)
        held = self.held_by_type(written) if written else self._held(source)
        self.bind(node.child_by_field_name("pattern"), declared or value, held)

    on_let_condition = on_let_declaration

    def on_assignment_expression(self, node: Node) -> None:
        target, value = node.child(0), self.visit_field(node, "right")
        if target.type == "identifier":
            self._learn(self.name_of(target), value)
        self.visit(target)

    def _learn(self, name: str, value: Expr) -> None:
        """A local whose type was left open gets it from a later use."""
        scope = self.scope.holding(name)
        if scope and value:
            held = scope.names[name]
            if held is None or (
                held[0] == facts.BOX == value[0] and held[1] == value[1] and not any(held[2])
            ):
                scope.names[name] = self.store(value)

    def on_expression_statement(self, node: Node) -> Expr:
        value = self.visit(node.child(0))
        return value if node.child_count == 1 else None

    def on_if_expression(self, node: Node) -> Expr:
        outer = self.enter_block()
        self.visit_field(node, "condition")
        value = self.visit_field(node, "consequence")
        self.scope = outer
        return _first_known([value, self.visit_field(node, "alternative")])

    def on_match_expression(self, node: Node) -> Expr:
        subject, values = self.store(self.visit_field(node, "value")), []
        held = self._held(node.child_by_field_name("value"))
        for arm in parts(node.child_by_field_name("body")):
            outer = self.enter_block()
            if pattern := arm.child_by_field_name("pattern"):
                self.bind(pattern.child(0), subject, held)
                self.visit_field(pattern, "condition")
            values.append(self.visit_field(arm, "value") if pattern else self.visit(arm))
            self.scope = outer
        return _first_known(values)

    def on_for_expression(self, node: Node) -> None:
        items, outer = member(self.visit_field(node, "value"), terms.ITEM), self.enter_block()
        self.bind(node.child_by_field_name("pattern"), items)
        self.visit_field(node, "body")
        self.scope = outer

    on_while_expression = Reader.visit_in_block
    on_else_clause = on_unsafe_block = on_const_block = Reader.visit_last
    on_parenthesized_expression = on_reference_expression = Reader.visit_last

    # Values

    def on_identifier(self, node: Node) -> Expr:
        name = self.name_of(node)
        if scope := self.scope.holding(name):
            return scope.names[name]
        return box("Option") if name == "None" else self.on_scoped_identifier(node)

    def on_self(self, node: Node) -> Expr:
        return self.local("self")

    def on_scoped_identifier(self, node: Node) -> Expr:
        named, name = self.refer(self.path(node, VALUES)[0], node), self.text(node).rpartition(":")[2]
        is_unit = name[:1].isupper() and (len(name) == 1 or not name.isupper())
        return facts.instance(named) if is_unit else named

    def on_generic_function(self, node: Node) -> Expr:
        self.type_arguments(node)
        return self.visit_field(node, "function")

    def on_string_literal(self, node: Node) -> Expr:
        return box("slice", box("u8")) if self.text(node.child(0)).startswith("b") else box("str")

    def on_field_expression(self, node: Node) -> Expr:
        return member(self.visit(node.child(0)), "." + self.name_of(node.child_by_field_name("field")))

    def on_try_expression(self, node: Node) -> Expr:
        return member(self.visit(node.child(0)), ".?")

    def on_await_expression(self, node: Node) -> Expr:
        return member(self.visit(node.child(0)), terms.OUTPUT)

    def on_async_block(self, node: Node) -> Expr:
        return box("Future", self.visit_last(node))

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.visit_last(node)
        if node.child(0).type != "*":
            return value
        # One `*` mostly undoes a reference, which has left no trace. A field is seldom a reference.
        if value and node.children[-1].type in ("unary_expression", "field_expression"):
            value = self.store(value)
            return (facts.FIRST, member(value, terms.TARGET), member(value, terms.POINTEE))
        return member(value, terms.POINTEE)

    def on_index_expression(self, node: Node) -> Expr:
        container, index = self.visit(node.child(0)), parts(node)[-1]
        if index.start_byte > node.start_byte:
            self.visit(index)
        if container and index.type == "range_expression":
            container = self.store(container)
            return (facts.FIRST, member(container, terms.TARGET), container)
        return member(container, terms.ELEMENT)

    def on_range_expression(self, node: Node) -> Expr:
        return box("Iterator", self.visit_last(node))

    def on_tuple_expression(self, node: Node) -> Expr:
        return box("tuple", *[self.visit(each) for each in parts(node) if each.type != "attribute_item"])

    def on_array_expression(self, node: Node) -> Expr:
        values = [self.visit(each) for each in parts(node)]
        return box("slice", *values[:1])

    def on_type_cast_expression(self, node: Node) -> Expr:
        self.visit_field(node, "value")
        return self.type_of(node.child_by_field_name("type"))

    def on_struct_expression(self, node: Node) -> Expr:
        made = self._constructed(node.child(0))
        for field in parts(node.child_by_field_name("body")):
            expected = member(made, "." + self.field_text(field, "field"))
            self.visit_expecting(field.child_by_field_name("value") or field, expected)
        return made

    # Calls

    def on_call_expression(self, node: Node, target: Expr = None) -> Expr:
        function, given = node.child(0), parts(node.child_by_field_name("arguments"))
        types: tuple[Expr, ...] = ()
        if (kind := function.type) == "generic_function":
            types, function = self.type_arguments(function), function.child(0)
            kind = function.type
        receiver = None
        if kind == "field_expression":
            receiver, function = function.child(0), function.child_by_field_name("field") or function
            name = self.name_of(function)
            held = self._held(receiver)
            marked = "." + name if name.isdecimal() else name if held is None else name + terms.HELD + held
            callee: Expr = (facts.MEMBER, self.visit(receiver), marked)
            if name in CONVERSIONS and not given:
                return self._conversion(callee, name, function, types, target)
        elif kind in PATHS:
            name = self.name_of(last := function.child_by_field_name("name") or function)
            if name in _LIBRARY_VARIANTS and kind == "identifier":
                values = [self.visit(each) for each in given]
                return box(_WRAPPERS[name], *values[:1]) if name in _WRAPPERS else None
            scope = self.scope.holding(name) if kind == "identifier" else None
            callee = scope.names[name] if scope else self.path(function, VALUES)[0]
            if name == "new" and not given and self.text(function) == "Vec::new":
                self.call(callee, name, function)
                return box("Vec")
            function = last
        else:
            callee, name = self.visit(function), ""
        specialised = facts.hook(terms.SPECIALISED, callee, types) if types else callee
        arguments: list[Expr] = []
        for position, argument in enumerate(given):
            if argument.type == "closure_expression" or _is_into(argument):
                arguments.append(
                    self.visit_expecting(argument, (facts.PARAMETER, specialised, position, tuple(arguments)))
                )
            else:
                arguments.append(self.visit(argument))
        if receiver and name in _FILLING and receiver.type == "identifier":
            self._learn(self.name_of(receiver), box("Vec", *arguments[:1]))
        result = self.call(callee if receiver else _dispatched(callee, arguments), name, function, arguments)
        if result and types:
            collected = name == "collect"
            return (
                facts.hook(terms.COMPLETED, types[0], result)
                if collected
                else (facts.CALL, specialised, result[2])
            )
        return result

    def _conversion(self, callee: Expr, name: str, node: Node, types: tuple[Expr, ...], target: Expr) -> Expr:
        """`a.into()` runs one of our `From` impls, and so on, but has the library's result."""
        assert callee
        target = facts.bounded(types[0] if types else target)
        receiver = facts.hook(terms.CONVERTED, facts.bounded(callee[1]), name, target)
        self.call((facts.MEMBER, receiver, callee[2]), name, node)
        return facts.bounded(
            (facts.CALL, facts.hook(terms.SPECIALISED, callee, types) if types else callee, ())
        )

    def visit_expecting(self, node: Node | None, expected: Expr) -> Expr:
        """The value of an expression whose place tells what a closure receives, or what `into` makes."""
        if expected and node is not None and _is_into(node):
            return self.on_call_expression(node, expected)
        if node is not None and node.type == "closure_expression":
            return self.on_closure_expression(node, expected)
        return self.visit(node)

    def on_closure_expression(self, node: Node, expected: Expr = None) -> Expr:
        outer = self.enter_block()
        for position, parameter in positioned(node.child_by_field_name("parameters")):
            if parameter.type == "parameter":
                self.bind(
                    parameter.child_by_field_name("pattern"),
                    self.type_of(parameter.child_by_field_name("type")),
                )
            else:
                self.bind(parameter, expected and facts.hook(terms.ARGUMENT, expected, position))
        declared = self.type_of(node.child_by_field_name("return_type"))
        result = self.visit_field(node, "body")
        self.scope = outer
        return (facts.LAMBDA, (), declared or result)


def _dispatched(callee: Expr, arguments: list[Expr]) -> Expr:
    """`Trait::method(value)` runs the impl for the value's type."""
    if (
        callee
        and callee[:2] == (facts.HOOK, terms.PATH)
        and len(callee[3]) > 1
        and arguments
        and arguments[0]
    ):
        *before, name = callee[3]
        if before[-1][:1].isupper() and name[:1].islower() and name not in CONSTRUCTORS:
            trait = facts.instance(facts.hook(terms.PATH, callee[2], tuple(before), TYPES))
            return (facts.FIRST, facts.hook(terms.DISPATCHED, trait, name, arguments[0]), callee)
    return callee


def _is_into(node: Node) -> bool:
    if node.type != "call_expression":
        return False
    field = node.child(0).child_by_field_name("field")
    return field is not None and field.text == b"into"


def _first_known(values: list[Expr]) -> Expr:
    """Branches have one type, so any of them may tell it. An empty `None` or `Vec` tells least."""
    known = [value for value in values if value]
    known.sort(key=lambda value: value[0] == facts.BOX and not any(value[2]))
    return facts.bounded((facts.FIRST, *known[:_MAX_BRANCHES])) if len(known) > 1 else next(iter(known), None)
