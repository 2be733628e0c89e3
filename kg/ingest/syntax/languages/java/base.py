"""What reading Java and reading Kotlin have in common: classes, scopes, calls and lambdas."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.facts import Expr, box
from kg.ingest.syntax.languages.java import annotations, terms
from kg.ingest.syntax.languages.java.annotations import Annotations
from kg.ingest.syntax.languages.java.terms import Invocation, Traits, this_of

RECEIVERS = "<receivers>"  # in a scope: the implicit receivers, innermost first
_MAX_INLINE_BYTES = 400
_MAX_CALLEE_BYTES = 2000  # nothing is built on a callee, so it need only fit `facts.bounded`
_MAX_BRANCHES = 8


class Modifiers(NamedTuple):
    words: frozenset[str]
    nodes: dict[str, Node]  # the annotations, by simple name


NO_MODIFIERS = Modifiers(frozenset(), {})


class ClassScope(Scope):
    __slots__ = ("inherits", "modifiers", "symbol")

    def __init__(self, parent: Scope, symbol: Symbol, modifiers: Modifiers, *, inherits: bool) -> None:
        super().__init__(parent, Frame(symbol.key, symbol.key))
        self.symbol, self.modifiers, self.inherits = symbol, modifiers, inherits


class JvmReader(Reader, ABC):
    IGNORED: ClassVar[tuple[str, ...]] = ("line_comment", "block_comment")
    EXPORTS_ALL = False
    OVERLOADS = True
    # The node types of lambdas and method references, which take their type from their place.
    FUNCTION_LITERALS: ClassVar[tuple[str, ...]]
    HAS_TEMPLATES: ClassVar[bool] = False  # whether `$` starts an expression in a string

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.strings: dict[str, Node | None] = {}  # the values of constants; None if several share the name
        self.label = ""  # the name of the function to which the lambda being read is passed

    @abstractmethod
    def literal_shape(self, node: Node) -> str | None:
        """The box kind of a function literal, which says how many parameters it may have."""

    @abstractmethod
    def read_literal(self, node: Node, expected: Expr) -> Expr:
        """Reads a function literal, and has the value that it returns."""

    @abstractmethod
    def elements(self, annotation: Node) -> Iterable[tuple[str, Node]]:
        """Each value that an annotation gives, with the name of its element."""

    # Imports

    def read_import(self, specifier: str, node: Node, alias: str = "") -> None:
        self.add_import(specifier, node)
        owner, _, name = specifier.rpartition(".")
        key = terms.WILDCARDS if name == "*" else terms.import_key(alias or name)
        self.append(key, owner if name == "*" else specifier)

    # Scopes. Types are declared as `<Name`, local functions as `name()`.

    def receivers(self) -> tuple[Expr, ...]:
        return self.local(RECEIVERS) or ()

    def add_receiver(self, receiver: Expr, label: str) -> None:
        self.scope.names[RECEIVERS] = (receiver, *self.receivers())
        self.scope.names["this@" + label] = receiver

    def enclosing_class(self) -> ClassScope | None:
        scope: Scope | None = self.scope
        while scope is not None and not isinstance(scope, ClassScope):
            scope = scope.parent
        return scope

    def type_name(self, name: str) -> Expr:
        key = "<" + name
        heirs: list[str] = []
        scope: Scope | None = self.scope
        while scope is not None:
            if key in scope.names:
                found = scope.names[key]
                if not heirs or not found or found[0] != facts.CLASS:
                    return found
                # A nested class that an inner one inherits hides that of the outer one.
                return (
                    facts.hook(terms.TYPE_NAME, name, (*heirs, scope.frame.key))
                    if isinstance(scope, ClassScope)
                    else found
                )
            if isinstance(scope, ClassScope) and scope.inherits:
                heirs.append(scope.symbol.key)
            scope = scope.parent
        return facts.hook(terms.TYPE_NAME, name, tuple(heirs)) if heirs else (facts.GLOBAL, name)

    def declare_variables(self, names: Iterable[str]) -> tuple[str, ...]:
        """Type variables, without bounds as yet. Named for their owner, none captures another."""
        unique = []
        for name in names:
            unique.append(f"{self.owner.key}.{name}")
            self.scope.names["<" + name] = facts.variable(unique[-1])
        return tuple(unique)

    def bound_variable(self, name: str, bounds: Iterable[Expr]) -> None:
        if (held := self.scope.names.get("<" + name)) and held[0] == facts.VAR:
            self.declare("<" + name, facts.variable(held[1], facts.union(held[2], *bounds)))

    def inner_scope(self, key: str) -> Scope:
        """For code that is read later, and must not see the locals that are declared after it."""
        return Scope(self._frozen_scope(), Frame(key))

    def _frozen_scope(self) -> Scope:
        chain, scope = [], self.scope
        while scope.parent and not isinstance(scope, ClassScope):
            chain.append(scope)
            scope = scope.parent
        if not chain:
            return scope
        frozen = Scope(scope, self.scope.frame)
        for each in reversed(chain):
            frozen.names.update(each.names)
        return frozen

    # Definitions

    def owner_key(self) -> str | None:
        """Of the class whose body is being read; "" at the top level; None inside a function."""
        if isinstance(self.scope, ClassScope):
            return self.scope.symbol.key
        return "" if self.scope is self.top else None

    def declare_class(self, symbol: Symbol) -> None:
        self.scope.names["<" + symbol.name] = (facts.CLASS, symbol.key)
        if (owner := self.owner_key()) is not None:
            self.add_member(owner, symbol.name, (facts.CLASS, symbol.key))

    def open_class(self, symbol: Symbol, modifiers: Modifiers, *, inherits: bool) -> ClassScope:
        scope = ClassScope(self._frozen_scope(), symbol, modifiers, inherits=inherits)
        scope.names[RECEIVERS] = (this_of(symbol.key), *self.receivers())
        scope.names["this@" + symbol.name] = this_of(symbol.key)
        self.add_shape(symbol.key, ())
        return scope

    def add_base(self, label: str, symbol: Symbol, base: Expr, node: Node) -> None:
        self.add_shape(symbol.key, [base], self.interface[facts.shape_key(symbol.key)][1])
        self.inherit(label, symbol, base, node)

    def add_function(self, owner: str, member: str, key: str, kind: int = facts.FUNCTION) -> None:
        """Overloads are listed, because a union would lose all but the first few."""
        self.append(facts.member_key(owner, member), (kind, key))

    def describe(self, key: str, types: Sequence[Expr], traits: Traits, owner: str | None = None) -> None:
        """The result is an entry of its own: where it is inferred, it changes with the body."""
        self.interface[terms.traits_key(key)] = tuple(map(facts.bounded, types)), tuple(traits), owner

    def add_result(self, key: str, result: Expr) -> None:
        """The signature takes anything, so that the linker keeps the choice that the rules have made."""
        self.append(facts.signatures_key(key), ((None,), 0, True, facts.bounded(result)))

    def generate(
        self, owner: str, member: str, result: Expr, types: Sequence[Expr] = (), traits: Traits | None = None
    ) -> None:
        """A function that the compiler writes."""
        key = f"{owner}<{member}>"
        self.add_function(owner, member, key, facts.CLOSURE)
        self.describe(key, types, traits or Traits(required=tuple(range(len(types)))))
        self.add_result(key, result)

    def make_enum(self, key: str) -> None:
        self.add_shape(key, [box("Enum")])
        self.generate(key, terms.method_name("values"), box(terms.ARRAY, this_of(key)))
        self.generate(key, terms.method_name("valueOf"), this_of(key), [terms.STRING])

    # Annotations

    def method_kind(self, modifiers: Modifiers, *, public: bool) -> str:
        around = self.scope.modifiers if isinstance(self.scope, ClassScope) else NO_MODIFIERS
        if annotations.is_test(around.nodes, modifiers.nodes, public=public):
            return "test"
        return "method" if isinstance(self.scope, ClassScope) else "function"

    def add_routes(self, modifiers: Modifiers, name: Node) -> None:
        """Those that the present owner handles."""
        if any(map(annotations.has_values_of_interest, modifiers.nodes)) and (
            around := self.enclosing_class()
        ):
            for verb, path in annotations.routes(self.values_of(around.modifiers), self.values_of(modifiers)):
                self.add_route(verb, path, (facts.FUNCTION, self.owner.key), name)

    def values_of(self, modifiers: Modifiers) -> Annotations:
        found: Annotations = {name: {} for name in modifiers.nodes}
        for name, annotation in modifiers.nodes.items():
            for element, value in (
                self.elements(annotation) if annotations.has_values_of_interest(name) else ()
            ):
                text = self._string(value, 5)
                given = self.text(value).rpartition(".")[2] if text is None else '"' + text
                found[name].setdefault(element, []).append(given)
        return found

    def note_constant(self, name: str, value: Node | None) -> None:
        self.strings[name] = None if name in self.strings else value

    def _string(self, node: Node | None, depth: int) -> str | None:
        if node is None or not depth:
            return None
        if node.type == "string_literal":
            text = self.text(node)[1:-1]
            is_template = self.HAS_TEMPLATES and re.search(r"(?<!\\)\$[{\w]", text)
            return None if is_template else re.sub(r"\\(.)", r"\1", text)
        if node.type == "binary_expression":
            sides = [self._string(side, depth - 1) for side in parts(node)]
            return None if None in sides else "".join(filter(None, sides))
        owner, _, name = self.text(node).rpartition(".")
        ours = not owner or "<" + owner in self.top.names or self.scope.holding("<" + owner)
        return self._string(self.strings.get(name), depth - 1) if ours else None

    # Expressions

    def store(self, expr: Expr, *, always: bool = False) -> Expr:
        """A large expression goes into the interface, so that those built on it stay small."""
        if expr is None or facts.size_of(expr) <= (0 if always else _MAX_INLINE_BYTES):
            return expr
        return facts.hook(terms.STORED, self.keep(expr))

    def visit_float(self, node: Node) -> Expr:
        return box("float" if self.text(node)[-1:] in ("f", "F") else "double")

    def common(self, options: Iterable[Expr]) -> Expr:
        """The value of an expression with several branches."""
        known = [each for each in dict.fromkeys(options) if each and each != terms.NULL]
        if len(known) > 1:
            return self.store(facts.hook(terms.COMMON, *known[:_MAX_BRANCHES], *known[_MAX_BRANCHES:][-1:]))
        return known[0] if known else None

    def result_of(self, target: Expr, name: str) -> Expr:
        """Of a call that the source does not spell out."""
        return target and self.store(
            facts.hook(terms.RESULT, tuple(Invocation(terms.ON_OBJECT, target, name)))
        )

    def element_of(self, iterable: Expr) -> Expr:
        return self.result_of(self.result_of(iterable, "iterator"), "next")

    def visit_expecting(self, node: Node | None, expected: Expr) -> Expr:
        if node is not None and node.type in self.FUNCTION_LITERALS and (shape := self.literal_shape(node)):
            return box(shape, self.read_literal(node, expected))
        return self.visit(node)

    def invoke(self, call: Invocation, name: Node, given: Sequence[Node]) -> Expr:
        """Reads the arguments, records the call, and has its result."""
        arguments: list[Expr] = []
        literals = []
        for node in given:
            if node.type in self.FUNCTION_LITERALS and (shape := self.literal_shape(node)):
                literals.append(len(arguments))
                arguments.append(box(shape, None))
            else:
                arguments.append(self.visit(node))
        before, after = call[:3], call[4:]
        whole = (*before, tuple(arguments), *after)
        callee = (facts.HOOK, terms.CALLEE, whole)
        size = facts.size_of(callee)
        self.call(callee if size <= _MAX_CALLEE_BYTES else self.store(callee), call.name, name)
        if size <= _MAX_INLINE_BYTES and not literals:
            return (facts.HOOK, terms.RESULT, whole)
        for position in literals:
            expected = self.store(facts.hook(terms.EXPECTED, whole, position))
            self.label = call.name
            arguments[position] = self.visit_expecting(given[position], expected)
            whole = (*before, tuple(arguments), *after)
        return self.store(facts.hook(terms.RESULT, whole))

    def read_reference(self, call: Invocation, name: Node, expected: Expr) -> Expr:
        self.add_reference(self.store(facts.hook(terms.REFERENCE, tuple(call), expected)), name)
        return self.store(facts.hook(terms.REFERENCE_RESULT, tuple(call), expected))

    def lambda_parameter(self, expected: Expr, position: int, otherwise: Expr = None) -> Expr:
        return expected and self.store(facts.hook(terms.LAMBDA_PARAMETER, expected, position, otherwise))
