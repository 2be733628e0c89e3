"""Reads the expressions of C and C++, and the bodies of macros."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import line_of, operator_chain, parts
from kg.ingest.syntax.extract.reader import Reader, always
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.c import terms
from kg.ingest.syntax.languages.c.terms import Arguments, Const, pointer
from kg.ingest.syntax.languages.c.types import TypeReader

_NAMES = ("identifier", "qualified_identifier", "template_function", "type_identifier")
_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")
_MAKERS = ("make_unique", "make_shared", "make_optional")
_HANDLE_CASTS = ("static_pointer_cast", "dynamic_pointer_cast")
_COMPARISONS = frozenset("== != < > <= >= && || !".split())
_MAX_ARGUMENT_BYTES = 400  # an argument is repeated in the callee and the result of each call around it
_MACRO_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\d\w*|(?:#+|\.|->)[\s\\]*\w+|\w++[\s\\]*##[\s\\]*\w*"""
    r"|((?:::)?[A-Za-z_]\w*+(?:::\w++)*+)(?=([\s\\]*\()?)|[^\s\\]",
    re.DOTALL,
)
_BEFORE_EXPRESSION = frozenset("return else do case throw new sizeof".split())
KEYWORDS = _BEFORE_EXPRESSION | frozenset(
    """
    if while for switch catch void int char short long unsigned signed float double bool const volatile static
    struct union enum class typeof __typeof__ decltype alignof noexcept defined asm __asm__ __attribute__
    __declspec _Pragma __VA_ARGS__ static_assert operator break continue goto inline extern typedef
    """.split()
)


class ExpressionReader(TypeReader):
    def on_identifier(self, node: Node) -> Expr:
        name = self.texts[node.text]
        if scope := self.scope.holding(name):
            return scope.names[name]
        self.add_reference(value := (facts.HOOK, terms.NAME, self.context, name, terms.VALUE), node)
        return value

    def on_qualified_identifier(self, node: Node) -> Expr:
        names = self.name_parts(node)
        self.template_arguments(names[-1])
        return self.refer(self.path(names, terms.VALUE), node)

    on_template_function = on_qualified_identifier

    def on_this(self, node: Node) -> Expr:
        return pointer(self.scope.frame.receiver)

    def on_number_literal(self, node: Node) -> Expr:
        text = self.texts[node.text].lower()
        if not text.startswith("0x") and ("." in text or "e" in text):
            return box("float" if text.endswith("f") else "double")
        return box(" ".join(["unsigned"] * ("u" in text) + ["long"] * text.count("l")) or "int")

    on_string_literal = on_raw_string_literal = on_concatenated_string = always(pointer(box("char")))
    on_char_literal = always(box("char"))
    on_true = on_false = always(box("bool"))
    on_null = always(box(terms.NULL))
    on_parenthesized_expression = on_comma_expression = on_update_expression = Reader.visit_last

    def on_binary_expression(self, node: Node) -> Expr:
        left, operations = operator_chain(node)
        operator, first = self.field_text(node, "operator"), self.visit(left)
        operands = [self.visit_field(each, "right") for each in operations]
        if operator in _COMPARISONS:
            return box("bool")
        if operator == "<<" and first and first[0] == facts.CALL:  # such as `(Message() << 1).text()`
            return self.operate(first, operator)
        is_built_in = first and first[0] == facts.BOX
        moves_pointer = is_built_in and first and first[1] == terms.POINTER and operator == "+"
        return first if moves_pointer or (is_built_in and set(operands) <= {first, box("int")}) else None

    def on_conditional_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        first, second = self.visit_field(node, "consequence"), self.visit_field(node, "alternative")
        return second if first in (None, box(terms.NULL)) else first

    def on_assignment_expression(self, node: Node) -> Expr:
        self.visit_field(node, "right")
        return self.visit_field(node, "left")

    def on_cast_expression(self, node: Node) -> Expr:
        self.visit_field(node, "value")
        return self.declared_type(node)

    def on_pointer_expression(self, node: Node) -> Expr:
        value = self.visit_field(node, "argument")
        return self.operate(value, "*") if self.field_text(node, "operator") == "*" else pointer(value)

    def on_subscript_expression(self, node: Node) -> Expr:
        return self.operate(next(iter([self.visit(part) for part in parts(node)]), None), "[]")

    def operate(self, operand: Expr, operator: str) -> Expr:
        if operand is None or self.IS_C:
            return None
        if operand[:2] == (facts.BOX, terms.POINTER):
            return operand[2][0]  # type: ignore[no-any-return]
        return facts.hook(terms.OPERATED, operand, operator)

    def on_field_expression(self, node: Node) -> Expr:
        return facts.member(self._receiver(node), self.field_text(node, "field"))

    def _receiver(self, node: Node) -> Expr:
        value = self.visit_field(node, "argument")
        if self.IS_C:  # it has no methods, so no type leads to a call
            return None
        return value if self.field_text(node, "operator") == "." else self.operate(value, "->")

    def on_return_statement(self, node: Node) -> None:
        value = self.visit_last(node)
        if self.scope.frame.expected is None and not self.IS_C:
            self.add_return(value)

    # Calls

    def arguments(self, node: Node | None) -> Arguments:
        given = parts(node)
        values = [self.visit(each) for each in given]
        if self.IS_C or any(each.type in ("parameter_pack_expansion", "ERROR") for each in given):
            return None
        is_list = node is not None and node.type == "initializer_list" and bool(given)
        return (terms.BRACES,) * is_list + tuple([_small(value) for value in values])

    def on_call_expression(self, node: Node) -> Expr:
        function = node.child_by_field_name("function") or node.children[0]
        arguments = self.arguments(node.child_by_field_name("arguments"))
        while function.type in ("parenthesized_expression", "pointer_expression") and (
            inner := parts(function)
        ):
            if function.type == "pointer_expression" and not self.IS_C:
                break
            function = inner[-1]
        if function.type == "field_expression":
            return self._call_member(function, arguments)
        if function.type in _NAMES:
            return self.call_name(function, arguments)
        callee = self.visit(function)
        return callee if function.type == "primitive_type" else self._run(callee, "", function, arguments)

    def call_name(self, node: Node, arguments: Arguments) -> Expr:
        names = self.name_parts(node)
        name, types = self.plain_name(names[-1]), self.template_arguments(names[-1])
        if name in KEYWORDS or (self.owner.kind not in ("variable", "constant") and self._is_misread(name)):
            return None
        if types and name in _CASTS:
            return types[0]
        if types and name in _MAKERS:
            self.construct(types[0], "", node, arguments)
        callee = self.path(names, terms.CALLEE)
        if callee and callee[0] == facts.NATIVE:  # a local lambda, whose calls are already the owner's
            return callee[2]  # type: ignore[no-any-return]
        if types and callee:
            callee = facts.hook(terms.SPECIALISED, callee, types)
        result = self._run(callee, name, names[-1] or node, arguments, self._is_const("this"))
        return box(terms.HANDLE, types[0]) if types and name in (*_MAKERS, *_HANDLE_CASTS) else result

    def _is_misread(self, name: str) -> bool:
        """Outside a function, what reads as a call is a macro, or a declaration after a syntax error."""
        return not self.in_function and not name.isupper()

    def _call_member(self, node: Node, arguments: Arguments) -> Expr:
        field = node.child_by_field_name("field") or node
        receiver, names = self._receiver(node), self.name_parts(field)
        name, types = self.plain_name(names[-1]), self.template_arguments(names[-1])
        if self.IS_C:
            return self.call(None, name, field)
        if len(names) > 1:
            return self._run(self.path(names, terms.CALLEE), name, field, arguments)
        const = self._constness(node, receiver)
        receiver = facts.bounded(receiver)
        self.call(
            (facts.MEMBER, receiver and facts.hook(terms.RUN_ON, receiver, name, arguments, const), name),
            name,
            field,
        )
        callee = facts.member(receiver, name)
        return _result(
            (callee and types and facts.hook(terms.SPECIALISED, callee, types)) or callee, arguments, const
        )

    def _constness(self, access: Node, receiver: Expr) -> Const:
        holder, is_arrow = access.child_by_field_name("argument") or access, False
        if receiver and self.field_text(access, "operator") != ".":
            is_arrow = True
            if receiver[:2] == (facts.HOOK, terms.OPERATED):
                receiver = receiver[2]
                if self.scope.holding(self.text(holder)):
                    return None  # what is known is of the smart pointer
        if holder.type in ("identifier", "this"):
            name, this = self.text(holder), self._is_const("this")
            if self.scope.holding(name) or this is None:
                return self._is_const(name)
            return terms.FIELD, self.scope.frame.receiver, name, this and not is_arrow
        if holder.type != "call_expression":
            return None
        function = holder.child_by_field_name("function") or holder
        if function.type == "template_function" and self.plain_name(function) in _CASTS:
            return any(map(self.says_const, parts(function.child_by_field_name("arguments"))))
        is_call = receiver and receiver[0] == facts.CALL
        return _small((terms.RESULT, receiver[1])) if receiver and is_call else None

    def _is_const(self, name: str) -> bool | None:
        scope = self.scope.holding(name)
        return scope.declared[name] is not None if scope and name in scope.declared else None

    def note_const(self, name: str, const: bool) -> None:
        """Methods may be overloaded on whether their object is const."""
        self.scope.declared[name] = facts.PLAIN if const else None

    def _run(
        self, callee: Expr, name: str, node: Node, arguments: Arguments, const: bool | None = None
    ) -> Expr:
        self.call(callee and facts.hook(terms.RUN, callee, arguments, const), name, node)
        return None if self.IS_C else _result(callee, arguments, const)

    def construct(self, made: Expr, name: str, node: Node, arguments: Arguments) -> None:
        if made and made[0] == facts.INSTANCE and not self.IS_C:
            self._run((facts.META, made), name, node, arguments)

    def type_name(self, node: Node | None) -> str:
        return (
            self.plain_name(self.name_parts(node)[-1])
            if node and node.type in (*_NAMES, "template_type")
            else ""
        )

    def on_new_expression(self, node: Node) -> Expr:
        return pointer(self._made(node, "arguments"))

    def on_compound_literal_expression(self, node: Node) -> Expr:
        return self._made(node, "value")

    def _made(self, node: Node, field: str) -> Expr:
        made, named = self.declared_type(node), node.child_by_field_name("type")
        self.visit_field(node, "placement")
        self.visit_field(node, "declarator")
        self.construct(
            made, self.type_name(named), named or node, self.arguments(node.child_by_field_name(field))
        )
        return made

    def on_field_initializer(self, node: Node) -> None:
        if len(inner := parts(node)) > 1:
            target, given = inner[0], inner[-1]
            named, arguments = self.path(self.name_parts(target), terms.TYPE), self.arguments(given)
            field = facts.member(self.scope.frame.receiver, self.plain_name(target))
            self.call(facts.hook(terms.INITIALISED, (facts.FIRST, field, named), arguments), "", target)

    def read_macro_body(self, body: Node, parameters: set[str]) -> Expr:
        """A macro's body is only tokens. It has a value if it is just one name."""
        text, line, done, previous = self.text(body), line_of(body), 0, ""
        for token in _MACRO_TOKEN.finditer(text):
            name = token[1]
            declares = (
                previous[-1:].isalnum() or previous[-1:] == "_"
            ) and previous not in _BEFORE_EXPRESSION
            follows_scope = previous in (":", "~") or (previous == ">" and token[0][0] == ":")
            previous = token[0]
            if (
                not name
                or name in KEYWORDS
                or name.partition("::")[0] in parameters
                or name == self.owner.name
            ):
                continue
            line, done = line + text.count("\n", done, token.start()), token.start()
            if (declares and not name.isupper()) or (follows_scope and not token[2]):
                continue
            value = _spelled_name(name, terms.CALLEE if token[2] else terms.VALUE)
            if token[2]:
                site = facts.hook(terms.RUN, value, None, None), name.rpartition(":")[2], ()
                self.uses.calls.setdefault(site, []).extend((self.owner.index, line))
            else:
                self.uses.references.setdefault(value, []).extend((self.owner.index, line))
                if name == text.strip():
                    return value
        return None


def _spelled_name(text: str, role: int) -> Expr:
    found: Expr = None
    names = text.removeprefix("::").split("::")
    for position, name in enumerate(names, 1):
        wanted = role if position == len(names) else terms.TYPE
        found = (
            facts.hook(terms.QUALIFIED, found, name, wanted)
            if found
            else facts.hook(terms.NAME, "", name, wanted)
        )
    return found


def _result(callee: Expr, arguments: Arguments, const: Const) -> Expr:
    return callee and (facts.CALL, facts.hook(terms.CHOSEN, callee, arguments, const), (arguments or ())[:2])


def _small(value: Expr) -> Expr:
    value = facts.bounded(value) if value and value[0] in (facts.CALL, facts.MEMBER) else value
    return value if value and facts.size_of(value) <= _MAX_ARGUMENT_BYTES else None
