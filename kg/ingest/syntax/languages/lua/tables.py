"""Keeps track of the tables that a Lua file makes, and of their fields."""

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol
from kg.ingest.syntax.facts import GLOBAL, MEMBER, RECORD, VARIABLE, Expr, union
from kg.ingest.syntax.languages.lua.rules import (
    METATABLE,
    ORIGIN,
    SYMBOL,
    additions_key,
    field_key,
    global_key,
)


class TableReader(Reader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.variables: dict[str, Symbol] = {}  # by key
        self._fields: dict[str, list[str]] = {}  # by table
        self._instances: list[tuple[str, str]] = []  # a table that a function makes, and its metatable

    def finish(self) -> None:
        """A method's `self` is its class, so the class gets the fields that its constructor sets."""
        gained: dict[str, Expr] = {}
        for table, metatable in self._instances:
            for name in self._fields.get(table, ()):
                if (key := field_key(metatable, name)) not in self.interface and name[:1] not in ("<", ""):
                    gained[key] = union(gained.get(key), self.interface[field_key(table, name)])
        for key, value in gained.items():
            self.add_value(key, value)

    def _table_of(self, value: Expr, depth: int = 8) -> str | None:
        """The key of the table, if this file makes it."""
        if value is None or not depth:
            return None
        if value[0] == RECORD:
            return str(value[1])
        held = None
        if value[0] == facts.VAR:
            held = value[2]
        elif value[0] == VARIABLE:
            held = self.interface.get(facts.value_key(value[1]))
        elif value[0] == GLOBAL:
            held = self.interface.get(global_key(value[1]))
        elif value[0] == MEMBER and (owner := self._table_of(value[1], depth - 1)):
            held = self.interface.get(field_key(owner, value[2]))
        elif value[0] == facts.UNION:  # `given or {}`
            held = next((option for option in value[1:] if option[0] == RECORD), None)
        return self._table_of(held, depth - 1)

    def set_field(self, table: str, name: str, value: Expr) -> None:
        if field_key(table, name) not in self.interface:
            self._fields.setdefault(table, []).append(name)
        self.add_value(field_key(table, name), value)

    def new_table(self) -> str:
        """The first table in a variable's value takes the variable's key."""
        owner = self.owner
        if (
            owner.key in self.variables
            and self.scope.frame is self.top.frame
            and owner.key not in self._fields
        ):
            self.set_field(owner.key, SYMBOL, facts.PLAIN)
            return owner.key
        return self.anonymous_key()

    def _adopt(self, target: Node, value: Expr) -> str | None:
        """Makes a table for a name whose value came from a call, as with `Class = Base:extend()`."""
        if target.type != "identifier":
            return None
        held = self.interface.get(global_key(value[1])) if value and value[0] == GLOBAL else value
        if held and held[0] == VARIABLE:
            table, entry = held[1], facts.value_key(held[1])
            self.set_field(table, SYMBOL, facts.PLAIN)
            self.set_field(table, ORIGIN, self.interface.get(entry))
            self.interface[entry] = (RECORD, table)
            return str(table)
        if (scope := self.scope.holding(self.text(target))) and (held is None or held[0] == facts.CALL):
            self.set_field(table := self.anonymous_key(), ORIGIN, held)
            self.assign(scope, self.text(target), (RECORD, table))
            return str(table)
        return None

    def set_metatable(self, arguments: list[Node]) -> Expr:
        value, metatable, *_ = [self.visit(argument) for argument in arguments]
        table = self._table_of(value) or self._adopt(arguments[0], value) or self.anonymous_key()
        self.set_field(table, METATABLE, metatable)
        if self.scope.frame is not self.top.frame and (owner := self._table_of(metatable)):
            self._instances.append((table, owner))
        return (RECORD, table)

    def bind_field(self, target: Node, owner: Expr, name: str, value: Expr) -> None:
        is_function = value is not None and value[0] == facts.FUNCTION
        table = self._table_of(owner) or (
            self._adopt(target, owner) if is_function or name == "__index" else None
        )
        if table is None:
            if owner and value and self.owner is self.file and self.scope.frame is self.top.frame:
                self.append(additions_key(name), (facts.bounded(owner), facts.bounded(value)))
        elif value and value != facts.PLAIN:
            self.set_field(table, name, value)
            is_method = is_function and target.next_sibling is not None and target.next_sibling.type == ":"
            if table in self.variables and (name == "__index" or (is_method and self._has_parent(table))):
                self.variables[table].kind = "class"

    def _has_parent(self, table: str) -> bool:
        return any(field_key(table, link) in self.interface for link in (METATABLE, ORIGIN))
