"""Reads Java's types, statements and expressions."""

from abc import abstractmethod

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import child_of, operator_chain, parts
from kg.ingest.syntax.extract.reader import Reader, always
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.base import ClassScope, JvmReader
from kg.ingest.syntax.languages.java.terms import ARRAY, BOOLEAN, INT, STRING, Invocation, this_of

_PRIMITIVES = ("integral_type", "floating_point_type", "boolean_type")
_TESTS = frozenset(("==", "!=", "<", ">", "<=", ">=", "&&", "||"))
_YIELDED = "<yielded>"


class JavaExpressions(JvmReader):
    FUNCTION_LITERALS = ("lambda_expression", "method_reference")

    @abstractmethod
    def anonymous_class(self, node: Node, body: Node, base: Expr, name: str) -> Expr:
        """Reads the body of `new Base() {...}`, and has an instance of it."""

    # Types

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind == "type_identifier":
            name = self.texts[node.text]
            return None if name == "var" else self.refer_to_type(self.type_name(name), node)
        if kind in _PRIMITIVES:
            return box(self.text(node))
        if kind == "generic_type":
            arguments = [self.type_of(each) for each in parts(child_of(node, "type_arguments"))]
            return self.refer_to_type(self._named_type(node), node, arguments)
        if kind == "scoped_type_identifier":
            return self.refer_to_type(self._named_type(node), node)
        if kind == "array_type":
            return self.with_dimensions(self.type_of(node.child_by_field_name("element")), node)
        if kind in ("wildcard", "annotated_type"):
            return [None, *map(self.type_of, parts(node))][-1]
        if kind in ("annotation", "marker_annotation"):
            self.visit(node)
        return None

    def _named_type(self, node: Node) -> Expr:
        inner = parts(node)
        if not inner:
            return self.type_name(self.text(node))
        owner = self._named_type(inner[0])
        return (
            owner
            if node.type == "generic_type"
            else facts.hook(terms.NESTED_TYPE, owner, self.text(inner[-1]))
        )

    def with_dimensions(self, element: Expr, node: Node) -> Expr:
        for dimensions in node.children_by_field_name("dimensions"):
            for _ in range(min(sum([each.type == "[" for each in dimensions.children]), 4)):
                element = box(ARRAY, element)
        return element

    on_type_identifier = on_generic_type = on_scoped_type_identifier = on_array_type = type_of

    def on_annotation(self, node: Node) -> None:
        if name := node.child_by_field_name("name"):
            self.refer_to_type(self._named_type(name), name)
        self.visit_field(node, "arguments")

    on_marker_annotation = on_annotation

    def on_element_value_pair(self, node: Node) -> None:
        self.visit_field(node, "value")

    # Statements

    def on_local_variable_declaration(self, node: Node) -> None:
        declared = self.type_of(node.child_by_field_name("type"))
        for declarator in node.children_by_field_name("declarator"):
            self._declare_local(declarator, declared)

    def _declare_local(self, node: Node, declared: Expr) -> None:
        name = self.field_text(node, "name")
        if declared:
            self.scope.names[name] = declared = self.store(self.with_dimensions(declared, node))
        value = self.visit_expecting(node.child_by_field_name("value"), declared)
        self.scope.names[name] = declared or value

    def on_resource(self, node: Node) -> None:
        if declared := node.child_by_field_name("type"):
            self._declare_local(node, self.type_of(declared))
        else:
            self.descend(node)

    def on_enhanced_for_statement(self, node: Node) -> None:
        source = self.visit_field(node, "value")
        outer = self.enter_block()
        declared = self.type_of(node.child_by_field_name("type"))
        self.declare(
            self.field_text(node, "name"), self.with_dimensions(declared, node) or self.element_of(source)
        )
        self.visit_field(node, "body")
        self.scope = outer

    def on_catch_formal_parameter(self, node: Node) -> None:
        caught = self.common([self.type_of(each) for each in parts(child_of(node, "catch_type"))])
        self.declare(self.field_text(node, "name"), caught)

    on_block = on_for_statement = on_catch_clause = on_try_with_resources_statement = Reader.visit_in_block

    on_labeled_statement = Reader.visit_after_label

    def on_return_statement(self, node: Node) -> None:
        frame = self.scope.frame
        for value in parts(node):
            frame.yields.append(self.visit_expecting(value, frame.expected))

    def on_switch_expression(self, node: Node) -> Expr:
        subject = self.visit_field(node, "condition")
        outer = self.enter_block()
        switch = self.scope
        switch.names[_YIELDED] = ()
        for case in parts(node.child_by_field_name("body")):
            self.scope = Scope(switch, switch.frame) if case.type == "switch_rule" else switch
            for part in parts(case):
                if part.type == "switch_label":
                    self._label(part, subject)
                elif case.type == "switch_rule" and part.type == "expression_statement":
                    self.on_yield_statement(part)
                else:
                    self.visit(part)
        self.scope = outer
        return self.common(switch.names[_YIELDED] or ())

    def _label(self, node: Node, subject: Expr) -> None:
        for label in parts(node):
            if label.type == "identifier" and subject:  # an enum's constants need no qualifier
                constant = facts.hook(terms.FIELD, subject, self.text(label), ())
                self.refer((facts.FIRST, constant, self._variable(self.text(label))), label)
            else:
                self.visit(label)

    def on_yield_statement(self, node: Node) -> None:
        value = self.visit_last(node)
        if switch := self.scope.holding(_YIELDED):
            switch.names[_YIELDED] = (*(switch.names[_YIELDED] or ())[-8:], value)

    # Patterns

    def on_instanceof_expression(self, node: Node) -> Expr:
        self.visit_field(node, "left")
        tested = self.type_of(node.child_by_field_name("right"))
        if name := self.field_text(node, "name"):
            self.declare(name, tested)
        self.visit_field(node, "pattern")
        return BOOLEAN

    def on_type_pattern(self, node: Node, otherwise: Expr = None) -> None:
        if len(inner := parts(node)) > 1:
            self.declare(self.text(inner[-1]), self.type_of(inner[-2]) or otherwise)

    def on_record_pattern(self, node: Node) -> None:
        first = parts(node)[0]
        record = self.refer_to_type(self._named_type(first), first)
        for position, component in enumerate(parts(child_of(node, "record_pattern_body")), 1):
            if component.type == "record_pattern":
                self.visit(component)
            else:
                self.on_type_pattern(component, self.result_of(record, f"component{position}"))

    # Names

    def _variable(self, name: str) -> Expr:
        scope: Scope | None = self.scope
        may_inherit = False
        while scope is not None:
            if name in scope.names:
                if may_inherit and isinstance(scope, ClassScope):
                    break
                return scope.names[name]
            may_inherit = may_inherit or (isinstance(scope, ClassScope) and scope.inherits)
            scope = scope.parent
        return (
            self.type_name(name) if self.local("<" + name) else facts.hook(terms.NAME, name, self.receivers())
        )

    def on_identifier(self, node: Node) -> Expr:
        name = self.texts[node.text]
        value = self._variable(name)
        if value and (
            value[0] in (facts.VARIABLE, facts.CLASS)
            or (value[0] == facts.HOOK and value[1] <= terms.TYPE_NAME)
        ):
            self.add_reference(value, node)
        return value

    def on_this(self, node: Node) -> Expr:
        return (*self.receivers(), None)[0]

    def on_super(self, node: Node) -> Expr:
        around = self.enclosing_class()
        return (facts.SUPER, around.symbol.key) if around else None

    def on_field_access(self, node: Node) -> Expr:
        owner, field = node.child_by_field_name("object"), node.child_by_field_name("field") or node
        if field.type == "this":
            return self.local("this@" + self.text(owner).rpartition(".")[2])
        target = self._receiver(node)
        return target and self.refer(self.store(facts.hook(terms.FIELD, target, self.text(field), ())), field)

    def _receiver(self, node: Node) -> Expr:
        owner = node.child_by_field_name("object")
        if node.child_count > 4 and owner and (third := node.child(2)) and third.type == "super":
            outer = self.local("this@" + self.text(owner))  # or else an interface, whose default is meant
            return (facts.SUPER, outer[1][1]) if outer else facts.instance(self.visit(owner))
        return self.visit(owner)

    # Calls

    def on_method_invocation(self, node: Node) -> Expr:
        name = node.child_by_field_name("name") or node
        word = self.texts[name.text]
        if name.start_byte == node.start_byte:
            call = Invocation(terms.BARE, None, word, (), (), (), self.receivers())
        else:
            explicit = node.child_by_field_name("type_arguments") if node.child_count > 4 else None
            types = tuple(map(self.type_of, parts(explicit))) if explicit else ()
            call = Invocation(terms.ON_OBJECT, self._receiver(node), word, (), (), types)
        return self.invoke(call, name, parts(node.child_by_field_name("arguments")))

    def on_object_creation_expression(self, node: Node) -> Expr:
        named, first = node.child_by_field_name("type") or node, node.child(0)
        name = self.text(named).partition("<")[0].rpartition(".")[2]
        if first and first.is_named and (outer := self.visit(first)):
            made = self.refer_to_type(facts.hook(terms.NESTED_TYPE, (facts.META, outer), name), named)
        else:
            made = self.type_of(named)
        given = parts(node.child_by_field_name("arguments"))
        if body := child_of(node, "class_body"):
            self.invoke(Invocation(terms.DELEGATION, made, name), named, given)
            return self.anonymous_class(node, body, made, name)
        result = self.invoke(Invocation(terms.NEW, made, name), named, given)
        return result if named.type == "generic_type" and made and not made[2] else made

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        keyword, around = node.child_by_field_name("constructor"), self.enclosing_class()
        self.visit_field(node, "object")
        if keyword and around:
            made = this_of(around.symbol.key) if keyword.type == "this" else around.names.get("<superclass>")
            call = Invocation(terms.DELEGATION, made or box("Object"), keyword.type)
            self.invoke(call, keyword, parts(node.child_by_field_name("arguments")))

    def literal_shape(self, node: Node) -> str:
        given = node.child_by_field_name("parameters")
        if given is None:
            return terms.FUNCTION_LITERAL
        return f"{terms.FUNCTION_LITERAL}{1 if given.type == 'identifier' else len(parts(given))}"

    def read_literal(self, node: Node, expected: Expr) -> Expr:
        if node.type == "method_reference":
            return self._method_reference(node, expected)
        outer, given = self.scope, node.child_by_field_name("parameters")
        frame = Frame("", expected=expected and facts.hook(terms.LAMBDA_RESULT, expected))
        self.scope = Scope(outer, frame)
        for position, each in enumerate([given] if given and given.type == "identifier" else parts(given)):
            declared = self.type_of(each.child_by_field_name("type"))
            name = self.text(each.child_by_field_name("name") or each)
            self.declare(name, declared or self.lambda_parameter(expected, position))
        value = self.visit_expecting(node.child_by_field_name("body"), frame.expected)
        self.scope = outer
        return value or self.common(frame.yields)

    def _method_reference(self, node: Node, expected: Expr) -> Expr:
        first, last = node.children[0], node.children[-1]
        target = self.visit(first)
        is_type = first.type.endswith(("_type", "type_identifier"))
        if last.type == "new":
            call = Invocation(terms.NEW, target if is_type else facts.instance(target), "")
        else:
            call = Invocation(terms.ON_OBJECT, (facts.META, target) if is_type else target, self.text(last))
        return self.read_reference(call, last, expected)

    def on_lambda_expression(self, node: Node) -> Expr:
        return self.visit_expecting(node, None)

    on_method_reference = on_lambda_expression

    # Operators

    def on_assignment_expression(self, node: Node) -> Expr:
        target = self.visit_field(node, "left")
        self.visit_expecting(node.child_by_field_name("right"), target)
        return target

    def on_cast_expression(self, node: Node) -> Expr:
        types = [self.type_of(each) for each in node.children_by_field_name("type")]
        target = types[0] if len(types) == 1 else facts.variable("", facts.union(*types))
        self.visit_expecting(node.child_by_field_name("value"), target)
        return target

    def on_ternary_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        return self.common([self.visit_field(node, "consequence"), self.visit_field(node, "alternative")])

    def on_binary_expression(self, node: Node) -> Expr:
        first, operations = operator_chain(node)
        value = self.visit(first)
        for each in operations:
            operator, right = self.field_text(each, "operator"), self.visit_field(each, "right")
            if operator in _TESTS:
                value = BOOLEAN
            elif STRING in (value, right):
                value = STRING
            elif operator not in ("<<", ">>", ">>>") and not (value == right and value in (INT, BOOLEAN)):
                value = facts.hook(terms.ARITHMETIC, value, right)
                value = self.store((facts.FIRST, value, terms.NUMBER) if operator in "-*/%" else value)
        return value

    def on_unary_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "operand")
        return BOOLEAN if self.field_text(node, "operator") == "!" else value

    on_parenthesized_expression = on_update_expression = Reader.visit_last

    def on_array_access(self, node: Node) -> Expr:
        array = self.visit_field(node, "array")
        self.visit_field(node, "index")
        return facts.index(array)

    def on_array_creation_expression(self, node: Node) -> Expr:
        for part in (*node.children_by_field_name("dimensions"), node.child_by_field_name("value")):
            self.visit(part)
        return self.with_dimensions(self.type_of(node.child_by_field_name("type")), node)

    def on_class_literal(self, node: Node) -> Expr:
        return box("Class", self.type_of(node.child(0)))

    # Literals

    def on_decimal_integer_literal(self, node: Node) -> Expr:
        return box("long") if self.text(node)[-1:] in ("l", "L") else INT

    on_hex_integer_literal = on_octal_integer_literal = on_binary_integer_literal = on_decimal_integer_literal

    on_decimal_floating_point_literal = JvmReader.visit_float
    on_string_literal = always(STRING)
    on_character_literal = always(box("char"))
    on_true = on_false = always(BOOLEAN)
    on_null_literal = always(terms.NULL)
