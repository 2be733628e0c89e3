"""Reads Python's expressions, and the names that they bind."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Handler, Parameter, Reader
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import MEMBER, Expr, box, member, union
from kg.ingest.syntax.languages.python.annotations import AnnotationReader
from kg.ingest.syntax.languages.python.routes import ROUTING_CALLS, read_routing_call

_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")
_MAX_ELEMENTS = 8


class ExpressionReader(AnnotationReader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.comprehensions: set[Scope] = set()  # scopes that `:=` looks past
        self.narrowed_members = False  # whether a scope has an entry such as `self.parent`
        self.settled: set[str] = set()  # entries whose type is declared, so that assignments add nothing

    on_identifier = Reader.visit_name

    def _attribute(self, node: Node) -> tuple[Expr, str, Node]:
        owner = self.visit(node.child(0))
        name_node = node.child_by_field_name("attribute") or node
        name = self.texts[name_node.text]
        if name == "__class__":
            return owner and (facts.META, owner), name, name_node
        value = (MEMBER, owner, name)
        if self.narrowed_members and (scope := self.scope.holding(key := self.text(node))):
            return scope.names[key] or value, name, name_node
        return value, name, name_node

    def on_attribute(self, node: Node) -> Expr:
        value, _, name_node = self._attribute(node)
        return self.read_member(value[1], value[2], name_node) if value and value[0] == MEMBER else value

    def on_call(self, node: Node) -> Expr:
        function, given = node.child(0), node.child_by_field_name("arguments")
        kind = function.type
        if kind == "attribute":
            callee, name, function = self._attribute(function)
        elif kind == "identifier":
            callee = self.lookup(name := self.texts[function.text])
            if name == "super" and (class_key := self.scope.frame.type):
                return self._super(class_key, parts(given))
        else:
            callee, name = self.visit(function), ""
        if given is None or given.type != "argument_list":
            return self.call(callee, name, function, [self.visit(given)])
        nodes = given.named_children
        if name == "cast" and len(nodes) == 2:
            self.visit(nodes[1])
            return self.type_of(nodes[0])
        if name == "TypeVar" and nodes:
            return (facts.META, self._type_variable(nodes))
        arguments, named = [], {}
        for argument in nodes:
            kind = argument.type
            if kind == "keyword_argument":
                value = self.visit(argument.child_by_field_name("value"))
                if name in ROUTING_CALLS:
                    named[self.field_text(argument, "name")] = value
            elif kind != "comment":
                arguments.append(self.visit(argument))
        if callee == (facts.GLOBAL, "type") and len(arguments) == 1:
            return arguments[0] and (facts.META, arguments[0])
        result = self.call(callee, name, function, arguments)
        if result and name in ROUTING_CALLS:
            read_routing_call(self, name, parts(given), result, named)
        return None if callee and callee[0] == MEMBER and callee[1] is None else result

    def _super(self, class_key: str, arguments: list[Node]) -> Expr:
        """`super(Other, self)` starts above `Other`."""
        start = self.visit(arguments[0]) if arguments else (facts.CLASS, class_key)
        return start and (facts.SUPER, start)

    def _type_variable(self, arguments: list[Node]) -> Expr:
        bounds = [
            self.type_of(argument.child_by_field_name("value") or argument)
            for argument in arguments[1:]
            if argument.type != "keyword_argument" or self.field_text(argument, "name") == "bound"
        ]
        return facts.variable(self.text(arguments[0]).strip("\"'"), union(*bounds))

    def on_keyword_argument(self, node: Node) -> Expr:
        return self.visit_field(node, "value")

    def on_string(self, node: Node) -> Expr:
        if node.named_child_count > 2 and b"{" in (node.text or b""):
            self.descend(node)
        return facts.PLAIN

    on_concatenated_string = on_parenthesized_expression = Reader.visit_last

    def on_await(self, node: Node) -> Expr:
        return facts.unwrap(self.visit_last(node), "promise")

    def on_subscript(self, node: Node) -> Expr:
        container, *keys = parts(node)
        value = self.visit(container)
        for key in keys:
            self.visit(key)
        if value is None or (keys and keys[0].type == "slice"):
            return value
        position = self.text(keys[0]) if keys and keys[0].type == "integer" else ""
        return (facts.INDEX, value, int(position) if position.isdigit() and len(position) < 4 else None)

    def _elements(self, node: Node) -> list[Expr]:
        return [self.visit(child) for child in node.named_children if child.type != "comment"][:_MAX_ELEMENTS]

    def on_list(self, node: Node) -> Expr:
        return box("list", union(*self._elements(node)))

    on_set = on_list

    def on_tuple(self, node: Node) -> Expr:
        return box("tuple", *self._elements(node))

    on_expression_list = on_pair = on_tuple

    def on_dictionary(self, node: Node) -> Expr:
        pairs = [pair[2] for pair in self._elements(node) if pair and len(pair[2]) == 2]
        return box("dict", union(*[pair[0] for pair in pairs]), union(*[pair[1] for pair in pairs]))

    def on_list_comprehension(self, node: Node) -> Expr:
        outer = self.scope
        self.scope = Scope(outer, outer.frame)
        self.comprehensions.add(self.scope)
        body, *clauses = parts(node)
        for clause in clauses:
            if clause.type == "for_in_clause":
                source = self.visit_field(clause, "right")
                self.bind(clause.child_by_field_name("left"), facts.item(source))
            else:
                self.descend(clause)
                self.assume(
                    clause.named_children[-1] if clause.named_child_count else None, holds=True, here=True
                )
        element = self.visit(body)
        self.scope = outer
        return box("dict", *element[2]) if element and body.type == "pair" else box("list", element)

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_named_expression(self, node: Node) -> Expr:
        value, scope = self.visit_field(node, "value"), self.scope
        while scope in self.comprehensions and scope.parent:
            scope = scope.parent
        self.assign(scope, self.field_text(node, "name"), value)
        return value

    def on_conditional_expression(self, node: Node) -> Expr:
        pieces = parts(node)
        if len(pieces) != 3:
            return self.descend(node)
        self.visit(pieces[1])
        return union(
            self._visit_assuming(pieces[0], pieces[1], True),
            self._visit_assuming(pieces[2], pieces[1], False),
        )

    def on_boolean_operator(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        both = self.field_text(node, "operator") == "and"
        first, second = self.visit(left), self._visit_assuming(right, left, both)
        return second if both else union(first, second)

    def _visit_assuming(self, node: Node | None, condition: Node | None, holds: bool) -> Expr:
        if condition is None or b"isinstance" not in (condition.text or b"")[-400:]:
            return self.visit(node)
        outer = self.enter_block()
        self.comprehensions.add(self.scope)
        self.assume(condition, holds=holds, here=True)
        value = self.visit(node)
        self.scope = outer
        return value

    def assume(self, condition: Node | None, *, holds: bool, here: bool = False) -> None:
        """Narrows what an `isinstance` test shows, in the flow or only in the present scope."""
        if condition is None:
            return
        kind = condition.type
        if kind in ("not_operator", "parenthesized_expression") and condition.named_child_count:
            self.assume(condition.named_children[-1], holds=holds != (kind == "not_operator"), here=here)
        elif kind == "boolean_operator" and holds == (self.field_text(condition, "operator") == "and"):
            for side in parts(condition):
                self.assume(side, holds=holds, here=here)
        elif kind == "call" and holds and self.field_text(condition, "function") == "isinstance":
            arguments = parts(condition.child_by_field_name("arguments"))
            if len(arguments) == 2 and arguments[0].type in ("identifier", "attribute"):
                classes = parts(arguments[1]) if arguments[1].type == "tuple" else arguments[1:]
                name, tested = self.text(arguments[0]), union(*map(self.type_of, classes))
                if arguments[0].type == "attribute" and self.scope is not self.top:
                    self.narrowed_members = True
                    self.scope.names.setdefault(name, None)
                if here:
                    self.declare(name, tested)
                else:
                    self.narrow(name, tested)

    def on_lambda(self, node: Node) -> Expr:
        frame = self.scope.frame
        scope = Scope(self.scope, Frame(self.anonymous_key(), frame.type, frame.receiver))
        for parameter in parts(node.child_by_field_name("parameters")):
            name = parameter.child_by_field_name("name") or first_part(parameter) or parameter
            scope.names[self.text(name)] = facts.bounded(self.visit_field(parameter, "value"))

        def read_body() -> None:
            if result := self.visit_field(node, "body"):
                self.add_signature(scope.frame.key, [Parameter(None, repeats=True)], result)

        self.later(scope, self.owner, node, read_body)
        return (facts.CLOSURE, scope.frame.key)

    def on_yield(self, node: Node) -> Expr:
        value = self.visit_last(node)
        delegates = node.child_count > 1 and node.children[1].type == "from"
        self.scope.frame.yields.append(facts.item(value) if delegates else value)
        return None

    def bind(self, target: Node | None, value: Expr, declared: Expr = None) -> None:
        if target is None:
            return
        kind = target.type
        if kind == "identifier":
            self.bind_name(target, value, declared)
        elif kind in _PATTERNS and (kind != "tuple_pattern" or target.child_count != 3):
            elements, after_star = parts(target), False
            for position, element in enumerate(elements):
                if element.type in ("list_splat_pattern", "list_splat"):
                    after_star = True
                    self.bind(first_part(element), box("list", facts.item(value)))
                elif value and value[:2] == (facts.BOX, "tuple") and len(value[2]) == len(elements):
                    self.bind(element, value[2][position])
                else:
                    self.bind(element, facts.index(value, None if after_star else position))
        elif kind in ("as_pattern_target", "parenthesized_expression", "tuple_pattern"):
            self.bind(first_part(target), value)
        elif kind == "attribute":
            self._bind_attribute(target, value, declared)
        else:
            self.visit(target)

    def bind_name(self, target: Node, value: Expr, declared: Expr) -> None:
        name, scope = self.texts[target.text], self.scope
        if declared:
            scope.declared[name] = declared
        elif scope.declared:
            declared = scope.declared.get(name)
        self.assign(
            scope, name, (facts.NARROWED, value, declared) if value and declared else value or declared
        )

    def _bind_attribute(self, target: Node, value: Expr, declared: Expr) -> None:
        owner, frame = self.visit(target.child(0)), self.scope.frame
        name = self.field_text(target, "attribute")
        self.refer(member(owner, name), target)  # a property's setter runs
        if frame.type and owner and owner == frame.receiver:
            self.add_field(frame.type, name, value, declared)
        if self.narrowed_members and (scope := self.scope.holding(self.text(target))):
            self.assign(scope, self.text(target), None)

    def add_field(self, class_key: str, name: str, value: Expr, declared: Expr) -> None:
        key = facts.member_key(class_key, name)
        if declared:
            self.interface[key] = facts.bounded(declared) or facts.UNKNOWN
            self.settled.add(key)
        elif key not in self.settled:
            self.add_value(key, value)
