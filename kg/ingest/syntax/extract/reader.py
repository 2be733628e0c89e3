"""The language-neutral half of reading a syntax tree.

A language subclasses Reader with a method `on_TYPE` for each node type that matters. It returns the
node's value as an expression. Other nodes are passed through without recursion.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Language, Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import line_of, parts
from kg.ingest.syntax.extract.routes import Routers
from kg.ingest.syntax.extract.scopes import Fork, Frame, Scope
from kg.ingest.syntax.facts import Expr, Interface, Uses, bounded, union

Handler = Callable[[Any, Node], Expr]
MAX_NAME = 200
_PRIVATE = re.compile(r"(?:[\w@.]+ )*?(?:private|fileprivate|internal|defp|defmacrop|local) ")
_MAX_ARGUMENTS = 8  # later ones are only counted
_NAMING = frozenset(
    {
        facts.CLASS,
        facts.FUNCTION,
        facts.VARIABLE,
        facts.TYPE,
        facts.GLOBAL,
        facts.MEMBER,
        facts.UNION,
        facts.FIRST,
        facts.HOOK,
    }
)


class Span(NamedTuple):
    """Byte offsets. The signature runs from `start` to `body`."""

    start: int
    name_start: int
    name_end: int
    body: int
    end: int


class Symbol:
    """A definition, or the file itself. Overloads and later assignments add spans to one symbol."""

    def __init__(self, index: int, key: str, name: str, qualified_name: str, kind: str, parent: int) -> None:
        self.index, self.key, self.name, self.qualified_name = index, key, name, qualified_name
        self.kind, self.parent = kind, parent
        self.spans: list[Span] = []
        self.line = self.start_line = self.end_line = self.anonymous = 0
        self.signature = (0, 0)
        self.doc: str | None = None
        self.is_public = not index
        self.salt = b""  # what its meaning depends on besides its text

    def start_at(self, node: Node) -> None:
        """Where a grammar leaves its annotations or its type beside it."""
        self.start_line = line_of(node)
        self.spans[0] = self.spans[0]._replace(start=node.start_byte)


class Parameter(NamedTuple):
    type: Expr
    optional: bool = False
    repeats: bool = False


class _Texts(dict[bytes | None, str]):
    """Decodes each name once. Equal names are then one object, which marshal stores once."""

    def __missing__(self, data: bytes | None) -> str:
        text = self[data] = (data or b"").decode(errors="replace")
        return text


class Reader:
    # A tree-sitter query that tells layout from code; see `fingerprint`.
    LAYOUT: ClassVar[str]
    # Node types that hold nothing of interest, and those that are built-in values.
    IGNORED: ClassVar[tuple[str, ...]] = ("comment",)
    LITERALS: ClassVar[tuple[str, ...]] = ()
    # Whether the top-level names are what other files see. If not, the reader calls `add_member("", ...)`.
    EXPORTS_ALL: ClassVar[bool] = True
    # Whether functions of one name are separate symbols, which a call's arguments tell apart.
    OVERLOADS: ClassVar[bool] = False
    # The attributes that say where the reader is, which are put back when it gives up on a statement.
    POSITION: ClassVar[tuple[str, ...]] = ("scope", "owner", "fork")

    @classmethod
    def for_dialect(cls, name: str) -> type["Reader"]:
        """Where the dialects of a folder need different readers or LAYOUT queries."""
        return cls

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        """May blank out what the grammar cannot parse. Every byte and line must keep its position."""
        return source

    @classmethod
    def repair(cls, source: bytes) -> bytes:
        """As `prepare`, for changes that can do harm: tried after a syntax error, and kept if it helps."""
        return source

    @classmethod
    def handlers_for(cls, language: Language) -> dict[int, Handler]:
        handlers: dict[int, Handler] = {}
        fixed = dict.fromkeys(cls.LITERALS, always(facts.PLAIN)) | dict.fromkeys(cls.IGNORED, always(None))
        for kind in range(language.node_kind_count):
            name = language.node_kind_for_id(kind)
            handler = getattr(cls, f"on_{name}", fixed.get(name or ""))
            if handler and language.node_kind_is_named(kind):
                handlers[kind] = handler
        return handlers

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        self._handlers = handlers
        self.parser = parser  # for code that the grammar leaves as tokens
        self.texts = _Texts()
        self.interface: Interface = {}
        self.uses = Uses.empty()
        self.file = self.owner = Symbol(0, "", "", "", "file", 0)
        self.symbols = [self.file]
        self.top = self.scope = Scope(None, Frame(""))
        self.fork: Fork | None = None
        self.for_types_only = False  # whether imports here are followed only by a type checker
        self.too_deep: list[int] = []  # lines
        self.routers = Routers(self.interface)
        self._routes: dict[str, Symbol] = {}
        self._repeats: dict[str, int] = {}
        self._later: deque[tuple[Scope, Symbol, Node | None, Callable[[], object]]] = deque()

    def read(self, root: Node) -> None:
        self.later(self.top, self.file, root, lambda: self.read_file(root))
        while self._later:
            self.scope, self.owner, node, job = self._later.popleft()
            self.fork = None
            try:
                job()
            except RecursionError:
                self.too_deep.append(line_of(node or root))
        if self.EXPORTS_ALL:
            for name, value in self.top.names.items():
                self.interface[facts.member_key("", name)] = value or facts.UNKNOWN
        self.finish()

    def read_file(self, root: Node) -> None:
        for statement in root.named_children:
            self.read_statement(statement)

    def read_statement(self, statement: Node, read: Callable[[Node], Expr] | None = None) -> Expr:
        """A declaration or a function's body, which costs no other if it is nested too deeply."""
        position = {name: getattr(self, name) for name in self.POSITION}
        try:
            return (read or self.visit)(statement)
        except RecursionError:
            self.too_deep.append(line_of(statement))
            vars(self).update(position)
            return None

    def finish(self) -> None:
        """Runs when everything has been read."""

    def is_public(self, symbol: Symbol, signature: str) -> bool:
        """Whether other packages may use a symbol whose owner they may use."""
        return not symbol.name.startswith(("_", "#")) and _PRIVATE.match(signature) is None

    # Walking

    def visit(self, node: Node | None) -> Expr:
        if node is None:
            return None
        handler = self._handlers.get(node.kind_id)
        return handler(self, node) if handler else self.descend(node)

    def visit_field(self, node: Node, field: str) -> Expr:
        return self.visit(node.child_by_field_name(field))

    def descend(self, node: Node) -> Expr:
        stack, handlers = node.named_children[::-1], self._handlers
        while stack:
            child = stack.pop()
            if handler := handlers.get(child.kind_id):
                handler(self, child)
            else:
                stack += child.named_children[::-1]
        return None

    def visit_last(self, node: Node) -> Expr:
        """Visits every child, and has the value of the last."""
        value = None
        for child in parts(node):
            value = self.visit(child)
        return value

    def visit_in_block(self, node: Node) -> Expr:
        outer = self.enter_block()
        self.descend(node)
        self.scope = outer
        return None

    def visit_last_in_block(self, node: Node) -> Expr:
        outer = self.enter_block()
        value = self.visit_last(node)
        self.scope = outer
        return value

    def visit_after_label(self, node: Node) -> None:
        for statement in parts(node)[1:]:
            self.visit(statement)

    def visit_name(self, node: Node) -> Expr:
        return self.refer(self.lookup(self.texts[node.text]), node)

    def enter_block(self) -> Scope:
        """Returns the scope to go back to."""
        outer = self.scope
        self.scope = Scope(outer, outer.frame)
        return outer

    def later(self, scope: Scope, owner: Symbol, node: Node | None, job: Callable[[], object]) -> None:
        """A function's body runs after the code around it, and sees the names bound further down."""
        self._later.append((scope, owner, node, job))

    def text(self, node: Node | None) -> str:
        return self.texts[node.text] if node else ""

    def field_text(self, node: Node, field: str) -> str:
        return self.text(node.child_by_field_name(field))

    # Names

    def lookup(self, name: str) -> Expr:
        scope: Scope | None = self.scope
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return (facts.GLOBAL, name)

    def local(self, name: str) -> Expr:
        """Where the rules look up all that is not in a scope."""
        scope = self.scope.holding(name)
        return scope.names[name] if scope else None

    def declare(self, name: str, value: Expr) -> None:
        self.scope.names[name] = bounded(value)

    def assign(self, scope: Scope, name: str, value: Expr) -> None:
        if self.fork:
            self.fork.assign(scope, name, bounded(value))
        else:
            scope.names[name] = bounded(value)

    def reassign(self, name: str, value: Expr) -> None:
        """Assigns to a name where it was declared."""
        scope = self.scope.holding(name)
        if scope is None or name in scope.declared:
            return
        held = scope.names[name]
        if held and held[0] == facts.VARIABLE and scope is self.top:
            self.add_value(facts.value_key(held[1]), value)
        elif scope.frame is self.scope.frame:
            self.assign(scope, name, value)
        else:  # another function's variable, which may be read before or after
            scope.names[name] = bounded(union(held, value))

    def start_fork(self) -> Fork:
        self.fork = Fork(self.fork)
        return self.fork

    def end_fork(self, fork: Fork) -> None:
        self.fork = fork.outer
        fork.join()

    def narrow(self, name: str, value: Expr) -> None:
        scope = self.scope.holding(name)
        if scope and scope is not self.top and value:
            if self.fork:
                self.fork.narrow(scope, name, bounded(value))
            else:
                scope.names[name] = bounded(value)

    # Definitions

    def define(
        self,
        kind: str,
        name: str,
        name_node: Node | None,
        node: Node,
        body: Node | None,
        outer: Node | None = None,
    ) -> Symbol:
        """A symbol inside the present owner. `outer` is `node` with its decorators or modifiers."""
        owner, name = self.owner, name[:MAX_NAME]
        qualified = f"{owner.qualified_name[-5 * MAX_NAME :]}.{name}" if owner.index else name
        repeat = self._repeats[qualified] = self._repeats.get(qualified, 0) + 1
        key = qualified if repeat == 1 else f"{qualified}#{repeat}"
        symbol = Symbol(len(self.symbols), key, name.rpartition(".")[2] or name, qualified, kind, owner.index)
        self.symbols.append(symbol)
        symbol.start_line = line_of(outer or node)
        self.extend(symbol, name_node, node, body, outer)
        return symbol

    def define_titled(
        self, kind: str, title: str, name_node: Node | None, node: Node, body: Node | None
    ) -> Symbol:
        """A symbol whose name is free text, in which a dot separates nothing."""
        symbol = self.define(kind, title := " ".join(title.split())[:MAX_NAME] or kind, name_node, node, body)
        symbol.name = title
        return symbol

    def extend(
        self, symbol: Symbol, name: Node | None, node: Node, body: Node | None, outer: Node | None = None
    ) -> None:
        """Makes this the symbol's main definition, as an implementation is after its overloads."""
        self.add_span(symbol, name, outer or node, body)
        symbol.line, symbol.end_line = line_of(name or node), _last_line(outer or node)
        symbol.signature = node.start_byte, body.start_byte if body else node.end_byte

    def add_accessor(self, symbol: Symbol, name: Node, whole: Node, body: Node | None) -> None:
        """A property's getter and setter are one symbol."""
        self.add_span(symbol, name, whole, body)
        if symbol is self.symbols[-1]:
            symbol.end_line = _last_line(whole)

    def add_span(self, symbol: Symbol, name: Node | None, whole: Node, body: Node | None) -> None:
        start, end = whole.byte_range
        named = name.byte_range if name else (start, start)
        symbol.spans.append(Span(start, *named, body.start_byte if body else end, end))

    def anonymous_key(self) -> str:
        self.owner.anonymous += 1
        return f"{self.owner.key}<{self.owner.anonymous}{facts.ANONYMOUS}"

    def keep(self, value: Expr) -> str:
        """Puts a value in the interface, so that what is built on it need only hold the key returned."""
        self.interface[facts.value_key(key := self.anonymous_key())] = value
        return key

    def append(self, key: str, item: object) -> None:
        """One more item of an interface entry that is a sequence."""
        held = self.interface.get(key, ())
        if not isinstance(held, list):
            held = self.interface[key] = list(held)
        held.append(item)

    def add_value(self, key: str, value: Expr) -> None:
        """One more thing that an interface entry may hold."""
        held = self.interface.get(key)
        self.interface[key] = bounded(union(None if held == facts.UNKNOWN else held, value)) or facts.UNKNOWN

    def add_member(self, owner: str, name: str, value: Expr) -> None:
        self.add_value(facts.member_key(owner, name), value)

    def add_shape(self, key: str, bases: Iterable[Expr], type_parameters: Iterable[str] = ()) -> None:
        known, _ = self.interface.get(facts.shape_key(key), ((), ()))
        self.interface[facts.shape_key(key)] = (*known, *map(bounded, bases)), tuple(type_parameters)

    def add_signature(self, key: str, parameters: Sequence[Parameter], result: Expr) -> None:
        types = tuple([bounded(parameter.type) for parameter in parameters])
        required = sum([not (parameter.optional or parameter.repeats) for parameter in parameters])
        signature = types, required, any(parameter.repeats for parameter in parameters), bounded(result)
        self.append(facts.signatures_key(key), signature)

    def add_return(self, value: Expr) -> None:
        frame = self.scope.frame
        frame.returns = bounded(union(frame.returns, value))

    # Uses

    def refer(self, value: Expr, node: Node) -> Expr:
        """Records that the owner uses whatever `value` names."""
        if value is not None and value[0] in _NAMING:
            self.add_reference(value, node)
        return value

    def read_member(self, owner: Expr, name: str, node: Node) -> Expr:
        """Recorded also where the owner is not known, since it may be a property or a method."""
        self.add_reference(value := (facts.MEMBER, owner, name), node)
        return owner and value

    def refer_to_type(self, name: Expr, node: Node, arguments: Iterable[Expr] = ()) -> Expr:
        if name is None or name[0] == facts.VAR:
            return name
        if name[0] in _NAMING:
            self.add_reference((facts.INSTANCE, name, ()), node)
        return (facts.INSTANCE, name, tuple(arguments))

    def add_reference(self, value: Expr, node: Node) -> None:
        self.uses.references.setdefault(value, []).extend((self.owner.index, node.start_point[0] + 1))

    def call(self, callee: Expr, name: str, node: Node, arguments: Sequence[Expr] = ()) -> Expr:
        """Records a call whose name is at `node`, and returns its result."""
        caller, given = self.owner, tuple(arguments)
        if len(given) > _MAX_ARGUMENTS:
            given = given[:_MAX_ARGUMENTS] + (None,) * (len(given) - _MAX_ARGUMENTS)
        if caller.kind in ("variable", "constant") and self.scope.frame is self.top.frame:
            self.refer(callee, node)  # the file makes the call, and the variable depends on it
            caller = self.file
        if name or callee:
            site = callee, name, given if self.OVERLOADS else ()
            self.uses.calls.setdefault(site, []).extend((caller.index, node.start_point[0] + 1))
        return callee and (facts.CALL, callee, given)

    def inherit(self, label: str, symbol: Symbol, base: Expr, node: Node) -> None:
        if base := bounded(base):
            self.uses.heritage.append((label, symbol.index, base, line_of(node)))

    def add_route(self, method: str, path: str, handler: Expr, node: Node) -> None:
        """An HTTP route that is declared at `node`. `method` is upper case, or `ANY`."""
        name = f"{method} {path}"[:MAX_NAME]
        if name not in self._routes:
            route = self._routes[name] = Symbol(len(self.symbols), name, name, name, "route", 0)
            route.line = route.start_line = route.end_line = line_of(node)
            self.symbols.append(route)
        self.uses.routes.append((self._routes[name].index, handler))

    def add_import(self, specifier: str, node: Node, names: Iterable[str] = ()) -> Expr:
        self.uses.imports.append((specifier, tuple(names), line_of(node), self.for_types_only))
        return (facts.MODULE, specifier)

    def add_star(self, module: Expr) -> None:
        self.append(facts.STARS, module)


def always(value: Expr) -> Handler:
    """A handler for nodes whose type tells their value."""
    return lambda reader, node: value


def self_type(class_key: str, type_parameters: Iterable[Expr] = ()) -> Expr:
    return facts.variable(facts.SELF, facts.instance((facts.CLASS, class_key), type_parameters))


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else max(row, 1)
