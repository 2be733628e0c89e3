"""Reads Lua."""

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import GLOBAL, MEMBER, RECORD, VARIABLE, Expr, union
from kg.ingest.syntax.languages.lua.rules import REQUIRED, RETURNED, global_key, shared_key
from kg.ingest.syntax.languages.lua.tables import TableReader

_TESTS = {
    "describe": "suite",
    "context": "suite",
    "insulate": "suite",
    "it": "test",
    "spec": "test",
    "test": "test",
}
_FIELDS = ("dot_index_expression", "method_index_expression", "bracket_index_expression")


class LuaReader(TableReader):
    LAYOUT = """
        (comment) @comment
        (string) @string
        [(parenthesized_expression) (arguments)] @parens
        [(binary_expression) (unary_expression) (arguments) (field)] @group
        (table_constructor "," @omit)
    """
    IGNORED = ("comment", "nil", "label_statement", "goto_statement")
    LITERALS = ("string", "number", "true", "false")
    EXPORTS_ALL = False

    def _literal(self, node: Node | None) -> str:
        return self.field_text(node, "content") if node and node.type == "string" else ""

    # Tables

    def on_table_constructor(self, node: Node) -> Expr:
        table = self.new_table()
        for field in parts(node):
            at, source = field.child_by_field_name("name"), field.child_by_field_name("value")
            if at and field.child(0).type == "[":
                name = self._literal(at)
                self.visit(at)
            else:
                name = self.text(at)
            if at and name and source and source.type == "function_definition":
                self.set_field(table, name, self._function(name, at, field, source, (RECORD, table)))
            elif (value := self.visit(source)) != facts.PLAIN and name:
                self.set_field(table, name, value)
        return (RECORD, table)

    def _field(self, node: Node) -> tuple[Expr, str, Node]:
        """The table, the field's name or "", and the node of that."""
        owner, at = self.visit(node.child(0)), parts(node)[-1]
        if node.type == "bracket_index_expression":
            self.visit(at)
            return owner, self._literal(at), at
        return owner, self.text(at), at

    def _member(self, owner: Expr, name: str) -> Expr:
        return (GLOBAL, name) if owner == (GLOBAL, "_G") else (MEMBER, owner, name)

    def on_dot_index_expression(self, node: Node) -> Expr:
        owner, name, at = self._field(node)
        return self.refer(self._member(owner, name), at) if owner and name else None

    on_bracket_index_expression = on_dot_index_expression

    # Variables

    on_identifier = Reader.visit_name

    def _declare_local(self, name: str, value: Expr) -> None:
        """Each opens a scope, so that a function above it does not see it."""
        self.enter_block()
        self.declare(name, value)

    def on_variable_declaration(self, node: Node) -> None:
        for inner in parts(node):
            if inner.type == "assignment_statement":
                for target, value in self._assigned(inner, node, is_local=True):
                    self._declare_local(self.text(target), value)
            else:
                for name in inner.children_by_field_name("name"):
                    self._declare_local(self.text(name), None)

    def on_assignment_statement(self, node: Node) -> None:
        for target, value in self._assigned(node, node, is_local=False):
            self._bind(target, value)

    def _assigned(self, node: Node, whole: Node, *, is_local: bool) -> list[tuple[Node, Expr]]:
        targets, sources = node.child(0).children_by_field_name("name"), parts(parts(node)[-1])
        if len(targets) > 1 and len(sources) == 1 and (module := self._protected_require(sources[0])):
            return list(zip(targets, [None, module, *[None] * len(targets)], strict=False))
        values = [
            self._value(target, source, whole if len(targets) == 1 else source, is_local)
            for target, source in zip(targets, sources, strict=False)
        ]
        for extra in sources[len(targets) :]:
            self.visit(extra)
        return list(zip(targets, [*values, *[None] * len(targets)], strict=False))

    def _value(self, target: Node, source: Node, whole: Node, is_local: bool) -> Expr:
        """What is assigned, as a symbol where it deserves one."""
        is_name = target.type == "identifier"
        if source.type == "function_definition" and (is_name or target.type == "dot_index_expression"):
            owner = None if is_name else self.visit(target.child(0))
            return self._function(self.text(target), target, whole, source, owner)
        name = self.text(target) if is_name else ""
        is_new = is_local or not (self.scope.holding(name) or global_key(name) in self.interface)
        if not (
            name and is_new and self.owner is self.file and self.scope.frame is self.top.frame
        ) or self._is_alias(source):
            return self.visit(source)
        symbol = self.owner = self.define(
            "constant" if name.isupper() and len(name) > 1 else "variable", name, target, whole, source
        )
        self.variables[symbol.key] = symbol
        value = self.visit(source)
        self.owner = self.file
        if not is_local and value and value[:2] == (facts.UNION, (GLOBAL, name)):
            self.interface[shared_key(name)] = True
            value = union(*value[2:])
        self.add_value(facts.value_key(symbol.key), value)
        return (VARIABLE, symbol.key)

    def _is_alias(self, node: Node) -> bool:
        """Whether it only gives something a short name, as `local insert = table.insert` does."""
        while node.type == "dot_index_expression":
            node = node.child(0)
        return node.type == "identifier" or (
            node.type == "function_call" and node.child(0).text == b"require"
        )

    def _bind(self, target: Node, value: Expr) -> None:
        if target.type in _FIELDS:
            owner, name, _ = self._field(target)
            if owner == (GLOBAL, "_G") and name:
                self.add_value(global_key(name), value)
            elif name:
                self.bind_field(target.child(0), owner, name, value)
        elif (scope := self.scope.holding(name := self.text(target))) is None:
            self.add_value(global_key(name), value)
        elif (
            (held := scope.names[name])
            and held[0] == VARIABLE
            and held[1] in self.variables
            and self.variables[held[1]].name == name
        ):
            self.add_value(facts.value_key(held[1]), value)
        else:
            self.reassign(name, value)

    # Functions

    def on_function_declaration(self, node: Node) -> None:
        at = node.child_by_field_name("name") or node.child(0)
        name = self.text(at)
        if node.child(0).type == "local":
            self._declare_local(name, None)
            self.declare(name, self._function(name, at, node, node, None))
        elif at.type in _FIELDS:
            owner = self.visit(at.child(0))
            self._bind(at, self._function(name, at, node, node, owner))
        else:
            self._bind(at, self._function(name, at, node, node, None))

    def _function(self, name: str, at: Node, whole: Node, node: Node, table: Expr) -> Expr:
        parameters = [self.text(each) for each in parts(node.child_by_field_name("parameters"))]
        if at.type == "method_index_expression":
            parameters.insert(0, "self")
        is_method = parameters[:1] == ["self"] and (table is not None or at.type in _FIELDS)
        body = node.child_by_field_name("body") or node.child(node.child_count - 1)
        name = "".join(name.replace(":", ".").split()) or "function"
        symbol = self.define(
            "method" if is_method else "function",
            name,
            parts(at)[-1] if at.type in _FIELDS else at,
            whole,
            body,
        )
        if parameter_list := node.child_by_field_name("parameters"):  # comments may stand before the body
            symbol.signature = whole.start_byte, parameter_list.end_byte
        self._read_later(symbol, symbol.key, node, parameters, table if is_method else None)
        return (facts.FUNCTION, symbol.key)

    def on_function_definition(self, node: Node) -> Expr:
        parameters = [self.text(each) for each in parts(node.child_by_field_name("parameters"))]
        self._read_later(self.owner, key := self.anonymous_key(), node, parameters, None)
        return (facts.CLOSURE, key)

    def _read_later(self, owner: Symbol, key: str, node: Node, parameters: list[str], table: Expr) -> None:
        def read() -> None:
            scope.names.update(dict.fromkeys(parameters))
            if table:
                scope.names["self"] = facts.variable(facts.SELF, table)
            self.visit_field(node, "body")
            if scope.frame.returns:
                self.add_signature(key, (), scope.frame.returns)

        scope = Scope(self.scope, Frame(key))
        self.later(scope, owner, node, read)

    def on_return_statement(self, node: Node) -> None:
        values = [self.visit(each) for listed in parts(node) for each in parts(listed)]
        if values and self.scope.frame is self.top.frame:
            self.add_value(RETURNED, values[0])
        elif values:
            self.add_return(values[0])

    # Calls

    def on_function_call(self, node: Node) -> Expr:
        target, arguments = node.child(0), parts(node.child_by_field_name("arguments"))
        if target.type in _FIELDS:
            owner, name, target = self._field(target)
            callee = self._member(owner, name) if name else None
        elif target.type == "identifier":
            callee = self.lookup(name := self.text(target))
        else:
            callee, name = self.visit(target), ""
        if callee and callee[0] == GLOBAL and arguments:
            if callee[1] == "require" and (module := self._require(arguments[0])):
                return module
            if callee[1] == "setmetatable" and len(arguments) > 1:
                return self.set_metatable(arguments)
            if callee[1] in _TESTS and arguments[-1].type == "function_definition" and len(arguments) == 2:
                self._test(_TESTS[callee[1]], node, *arguments)
                return None
        values = [self.visit(argument) for argument in arguments]
        return self.call(callee, name, target, values[:1] if callee == (GLOBAL, "assert") else ())

    def _require(self, argument: Node) -> Expr:
        if specifier := self._literal(argument):
            self.add_import(specifier, argument)
            return facts.hook(REQUIRED, specifier)
        return None

    def _protected_require(self, node: Node) -> Expr:
        """The module in `ok, module = pcall(require, "name")`."""
        arguments = parts(node.child_by_field_name("arguments"))
        if len(arguments) == 2 and node.child(0).text == b"pcall" and arguments[0].text == b"require":
            return self._require(arguments[1])
        return None

    def _test(self, kind: str, node: Node, at: Node, function: Node) -> None:
        symbol = self.define_titled(kind, self._literal(at) or self.text(at), at, node, function)
        self.visit(at)
        self._read_later(symbol, symbol.key, function, [], None)

    def on_binary_expression(self, node: Node) -> Expr:
        operator = self.field_text(node, "operator")
        if operator not in ("and", "or"):
            pending = [node]
            while pending:  # long concatenations nest deeply
                if (each := pending.pop()).type == "binary_expression":
                    pending += each.named_children
                else:
                    self.visit(each)
            return facts.PLAIN if operator == ".." else None
        left, right = self.visit(node.child(0)), self.visit_field(node, "right")
        return union(left, right) if operator == "or" else right

    on_parenthesized_expression = Reader.visit_last

    # Control flow

    on_block = Reader.visit_in_block

    def on_if_statement(self, node: Node) -> None:
        clauses, fork = [node, *node.children_by_field_name("alternative")], self.start_fork()
        for clause in clauses:
            self.visit_field(clause, "condition")
            self.visit_field(clause, "body" if clause.type == "else_statement" else "consequence")
            fork.end_arm()
        if clauses[-1].type != "else_statement":
            fork.end_arm()
        self.end_fork(fork)

    def on_for_statement(self, node: Node) -> None:
        names, *sources = parts(node.child_by_field_name("clause")) or [node.child(0)]
        for source in sources:
            self.visit(source)
        outer = self.enter_block()
        for name in parts(names) or [names]:
            self.declare(self.text(name), None)
        self.visit_field(node, "body")
        self.scope = outer

    def on_repeat_statement(self, node: Node) -> None:
        outer = self.enter_block()  # the condition sees the body's locals
        for statement in parts(node.child_by_field_name("body")):
            self.visit(statement)
        self.visit_field(node, "condition")
        self.scope = outer


READER = LuaReader
