"""Reads PHP's expressions and control flow."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, operator_chain, parts
from kg.ingest.syntax.extract.reader import Handler, Reader
from kg.ingest.syntax.facts import MEMBER, Expr, box, instance, member, union
from kg.ingest.syntax.languages.php.names import NAMES, Docblock, NameReader
from kg.ingest.syntax.languages.php.rules import CLASSES, ELEMENT, FILES, FUNCTIONS

_LEAVING = ("return_statement", "continue_statement", "break_statement", "exit_statement")
_STRINGS = ("string", "encapsed_string")
# Built-in functions, and the position at which they take a function that may be named by a string.
_CALLBACKS = {
    **dict.fromkeys("array_map call_user_func call_user_func_array spl_autoload_register".split(), 0),
    **dict.fromkeys("set_error_handler set_exception_handler register_shutdown_function".split(), 0),
    **dict.fromkeys("array_filter array_reduce array_walk usort uasort uksort".split(), 1),
    "preg_replace_callback": 1,
}


class ExpressionReader(NameReader):
    """Members are named as they are written after `::`, but a constant keeps the colons: `f`, `$p`, `::C`."""

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.untyped: dict[str, bool] = {}  # by member key, for the properties that are declared
        self._docblock = -2, Docblock()  # the last one, after the row that it ends on

    def on_comment(self, node: Node) -> None:
        text = node.text or b""
        if text.startswith(b"/**") and b"@" in text:
            doc = Docblock(text.decode(errors="replace"))
            self._docblock = node.end_point[0], doc
            self.templates.update(value.partition(" ")[0] for value in doc.values("template"))
            for name, written in doc.typed_names("var").items():
                if name in self.scope.names and (value := self.documented(written)):
                    self.assign(self.scope, name, value)

    def docblock(self, node: Node) -> Docblock:
        """The one directly above. It is given out once."""
        row, doc = self._docblock
        if not 0 <= node.start_point[0] - row <= 1:
            return Docblock()
        self._docblock = -2, Docblock()
        return doc

    def literal(self, node: Node | None) -> str:
        """The text of a string without substitutions, which may be wrapped as an argument or element."""
        if node and node.type in ("argument", "array_element_initializer") and node.named_child_count == 1:
            node = node.named_child(0)
        if node is None or node.type not in _STRINGS or node.end_byte - node.start_byte > 300:
            return ""
        text = self.text(node)[1:-1]
        return "" if "$" in text else text.replace("\\\\", "\\")

    # Variables

    def on_variable_name(self, node: Node) -> Expr:
        name = self.texts[node.text]
        return self.scope.frame.receiver if name == "$this" else self.local(name)

    def on_assignment_expression(self, node: Node) -> Expr:
        target = node.child(0)
        stated = self.docblock(node).typed_names("var")
        value = self.visit_field(node, "right")
        if stated:
            value = self.documented(stated.get(self.text(target)) or stated.get("")) or value
        self._bind(target, value)
        return value

    on_reference_assignment_expression = on_assignment_expression

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        value = union(self.visit(node.child(0)), assigned := self.visit_field(node, "right"))
        if self.field_text(node, "operator") != "??=":
            return None
        self._bind(node.child(0), value if node.child(0).type == "variable_name" else assigned)
        return value

    def _bind(self, target: Node, value: Expr) -> None:
        kind = target.type
        if kind == "variable_name":
            self.assign(self.scope, self.text(target), value)
        elif kind in ("list_literal", "by_ref"):
            for inner in parts(target):
                self._bind(inner, value if kind == "by_ref" else None)
        elif kind == "subscript_expression":
            self.descend(target)
            inner = target.child(0)
            if value and value[0] != facts.BOX:
                held = self.scope.names.get(self.text(inner)) if inner.type == "variable_name" else None
                if inner.type == "member_access_expression" or held == facts.PLAIN:
                    self._bind(inner, box("dict", None, value))
        elif (place := self.visit(target)) and value and place[0] == MEMBER:
            self._note_property(place[1], place[2], value)

    def _note_property(self, owner: Expr, name: str, value: Expr) -> None:
        """What a class assigns to a property that has no type."""
        frame = self.scope.frame
        if frame.type and owner in (frame.receiver, (facts.META, frame.receiver), (facts.CLASS, frame.type)):
            untyped = self.untyped.get(facts.member_key(frame.type, name))
            if untyped is None and (parent := self.parents.get(frame.type)):
                value = (facts.FIRST, member(parent, name), value)
            if untyped is not False:
                self.add_member(frame.type, name, value)

    def on_member_access_expression(self, node: Node) -> Expr:
        owner, name = self.visit(node.child(0)), node.child_by_field_name("name")
        if name and name.type == "name":
            return member(owner, "$" + self.text(name))
        self.visit(name)
        return None

    on_nullsafe_member_access_expression = on_member_access_expression

    def on_scoped_property_access_expression(self, node: Node) -> Expr:
        return member(self.class_of(node.child(0)), self.field_text(node, "name"))

    def on_class_constant_access_expression(self, node: Node) -> Expr:
        owner, name = self.class_of(node.child(0)), self.text(parts(node)[-1])
        return owner if name == "class" else self.refer(member(owner, "::" + name), node)

    def on_subscript_expression(self, node: Node) -> Expr:
        container, *_ = [self.visit(part) for part in parts(node)]
        return facts.index(container)

    def on_array_creation_expression(self, node: Node) -> Expr:
        elements = parts(node)
        values = [self.visit(element) for element in elements]
        if len(elements) == 2 and (name := self.literal(elements[1])).isidentifier():  # `[$object, 'method']`
            owner = values[0]
            if owner and owner[0] != facts.BOX and elements[0].named_child_count == 1:
                self.refer(member(owner, name), elements[1])
        held = union(*[value for value in values[:8] if value and value[0] != facts.BOX])
        return box("dict", None, held) if held else facts.PLAIN

    def on_binary_expression(self, node: Node) -> Expr:
        first, operations = operator_chain(node)
        value = self.visit(first)
        for link in operations:
            operator, right = self.field_text(link, "operator").lower(), link.child_by_field_name("right")
            if operator == "instanceof":
                self.class_of(right)
                value = None
            elif operator in ("&&", "||", "and", "or"):
                value = self._assuming(link.child(0), operator in ("&&", "and"), right) and None
            else:
                other = self.visit(right)
                value = union(value, other) if operator == "??" else None
        return value

    def on_conditional_expression(self, node: Node) -> Expr:
        condition, body = node.child(0), node.child_by_field_name("body")
        tested = self.visit(condition)
        chosen = self._assuming(condition, True, body) if body else tested
        return union(chosen, self.visit_field(node, "alternative"))

    def on_match_expression(self, node: Node) -> Expr:
        self.visit_field(node, "condition")
        return union(*map(self.visit_last, parts(node.child_by_field_name("body"))))

    def on_argument(self, node: Node) -> Expr:
        return self.visit(node.named_child(node.named_child_count - 1)) if node.named_child_count else None

    on_parenthesized_expression = on_array_element_initializer = on_clone_expression = Reader.visit_last

    # Calls

    def invoke(self, callee: Expr, name: Node, node: Node) -> Expr:
        arguments = parts(node.child_by_field_name("arguments"))
        if arguments and arguments[0].type == "variadic_placeholder":  # `f(...)` makes a closure
            return self.refer(callee, name)
        written = self.text(name).rpartition("\\")[2] if name.type in (*NAMES, "variable_name") else ""
        values = [self.visit(argument) for argument in arguments]
        # Only the built-in functions have results that depend on their arguments.
        return self.call(callee, written, name, values[:1] if callee and callee[0] == facts.GLOBAL else ())

    def on_function_call_expression(self, node: Node) -> Expr:
        function = node.child(0)
        if function.type not in NAMES:
            return self.invoke(self.visit(function), function, node)
        name = self.text(function)
        if (position := _CALLBACKS.get(name.lstrip("\\"))) is not None:
            for argument in parts(node.child_by_field_name("arguments"))[position : position + 1]:
                owner, _, called = self.literal(argument).lstrip("\\").rpartition("::")
                if owner:
                    self.refer(member(self.expand(CLASSES, "\\" + owner), called), argument)
                elif called:
                    self.refer(self.expand(FUNCTIONS, "\\" + called), argument)
        result = self.invoke(self.expand(FUNCTIONS, name), function, node)
        if name.lstrip("\\") == "assert":
            self._assume(first_part(node.child_by_field_name("arguments")), True)
        return result

    def on_member_call_expression(self, node: Node) -> Expr:
        return self._method_call(self.visit(node.child(0)), node)

    on_nullsafe_member_call_expression = on_member_call_expression

    def on_scoped_call_expression(self, node: Node) -> Expr:
        owner = self.class_of(node.child(0))
        if owner and self.text(node.child(0)) == "parent":  # the receiver is still `$this`
            owner = facts.variable(facts.SELF, instance(owner))
        return self._method_call(owner, node)

    def _method_call(self, owner: Expr, node: Node) -> Expr:
        name = node.child_by_field_name("name") or node.child(0)
        if name.type == "name":
            return self.invoke((MEMBER, owner, self.text(name)), name, node)
        self.visit(name)
        return self.invoke(None, name, node)

    def on_include_expression(self, node: Node) -> None:
        self.descend(node)
        if path := "".join(map(self._path, parts(node))):
            self.add_star(self.add_import(f"{FILES} {path}", node))

    on_include_once_expression = on_require_expression = on_require_once_expression = on_include_expression

    def _path(self, node: Node) -> str:
        """A constant path, where `.` is the file's folder; otherwise ""."""
        pieces = parts(node)
        if node.type in ("binary_expression", "parenthesized_expression"):
            texts = [self._path(piece) for piece in pieces]
            return "".join(texts) if all(texts) else ""
        if node.type == "function_call_expression" and self.text(pieces[0]).lstrip("\\") == "dirname":
            inner, *levels = [*map(self.text, parts(pieces[-1]))] or [""]
            start = self._path(parts(parts(pieces[-1])[0])[0]) if inner else ""
            count = levels[0] if levels else "1"
            return start + "/.." * int(count) if start and len(count) == 1 and count.isdecimal() else ""
        if node.type == "name":
            return {"__DIR__": ".", "__FILE__": "./file", "DIRECTORY_SEPARATOR": "/"}.get(self.text(node), "")
        return self.literal(node)

    # Control flow

    def _assume(self, condition: Node | None, holds: bool) -> None:
        """Narrows the variables that `instanceof` tests."""
        pending = [(condition, holds)]
        for _ in range(16):  # the nearest tests are enough, and keep a long condition linear
            if not pending:
                return
            node, holds = pending.pop()
            if node is None or not (pieces := parts(node)):
                continue
            operator = self.field_text(node, "operator").lower()
            if node.type in ("parenthesized_expression", "argument") or operator == "!":
                pending.append((pieces[0], holds != (operator == "!")))
            elif operator in (("&&", "and") if holds else ("||", "or")):
                pending += [(piece, holds) for piece in pieces]
            elif operator == "instanceof" and holds and pieces[-1].type in NAMES:
                self._narrow(pieces[0], instance(self.class_named(self.text(pieces[-1]))))

    def _narrow(self, variable: Node, tested: Expr) -> None:
        if variable.type == "variable_name":
            if self.fork:
                self.fork.narrow(self.scope, self.text(variable), tested)
            else:
                self.declare(self.text(variable), tested)

    def _assuming(self, condition: Node, holds: bool, node: Node | None) -> Expr:
        """Visits what runs only when the condition is so."""
        fork = self.start_fork()
        self._assume(condition, holds)
        value = self.visit(node)
        fork.end_arm()
        fork.end_arm()
        self.end_fork(fork)
        return value

    def on_if_statement(self, node: Node) -> None:
        self.visit(condition := node.child_by_field_name("condition"))
        fork, failed = self.start_fork(), None
        for clause in (node, *node.children_by_field_name("alternative")):
            self._assume(failed, False)
            if clause is not node:
                self.visit(condition := clause.child_by_field_name("condition"))
            self._assume(failed := condition, True)
            self.visit(body := clause.child_by_field_name("body"))
            fork.end_arm(goes_on=not _leaves(body))
        if condition:  # no `else`
            self._assume(condition, False)
            fork.end_arm()
        self.end_fork(fork)

    def on_switch_block(self, node: Node) -> None:
        fork = self.start_fork()
        for case in parts(node):
            self.descend(case)
            fork.end_arm()
        fork.end_arm()
        self.end_fork(fork)

    def on_foreach_statement(self, node: Node) -> None:
        stated = self.docblock(node).typed_names("var")
        source, *rest = parts(node) or [node.child(0)]
        container = self.visit(source)
        for target in rest[:1]:
            *keys, item = parts(target) if target.type == "pair" else [target]
            for key in keys:
                self._bind(key, None)
            declared = self.documented(stated.get(self.text(item)))
            self._bind(item, declared or (container and facts.hook(ELEMENT, container)))
        for statement in rest[1:]:
            self.visit(statement)

    def on_catch_clause(self, node: Node) -> None:
        fork = self.start_fork()
        caught = self.type_of(node.child_by_field_name("type"))
        self.assign(self.scope, self.field_text(node, "name"), caught)
        self.visit(body := node.child_by_field_name("body"))
        fork.end_arm(goes_on=not _leaves(body))
        fork.end_arm()
        self.end_fork(fork)

    def on_return_statement(self, node: Node) -> None:
        self.add_return(self.visit_last(node))


def _leaves(node: Node | None) -> bool:
    while node and node.type in ("compound_statement", "colon_block", "expression_statement"):
        node = next(reversed(parts(node)), None)
    return node is not None and (node.type in _LEAVING or node.type == "throw_expression")
