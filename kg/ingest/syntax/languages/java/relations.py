"""How JVM types relate: their ancestors and members, which fits which, and what generics infer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, INSTANCE, LAMBDA, META, SUPER, VAR
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.descriptions import Function
from kg.ingest.syntax.languages.java.library import JDK, WRAPPERS
from kg.ingest.syntax.languages.java.terms import ARRAY, FUNCTION_LITERAL, Traits
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.values import (
    FOREIGN,
    SOMETHING_FOREIGN,
    Value,
    Values,
    identity,
    merge,
    substitute,
)

Erasure = tuple[tuple[Value | None, ...], int]

OBJECT: Value = (BOX, "Object", ())
NUMBERS = [kind for kind in WRAPPERS if kind != "boolean"]
PRIMITIVES = {wrapper: kind for kind, wrapper in WRAPPERS.items()}
# The cost of passing an argument is the distance to the parameter's type, or one of these. A library
# type that may be an ancestor costs as much as Object, so that neither overload is taken for certain.
OPEN, _OTHER_ARGUMENTS, _BOXING = 30, 50, 100
_FINAL = frozenset((*WRAPPERS, *PRIMITIVES, ARRAY, "String", "StringBuilder", "Class", "Optional", "Object"))
_MARKERS = ("Serializable", "Cloneable", "Object")
_FULLY_DESCRIBED = (*_MARKERS, "Enum", "Comparable", "AutoCloseable", "Closeable", "Runnable")
_TYPES = (INSTANCE, BOX, VAR, LAMBDA, SUPER)


class Candidates(NamedTuple):
    ours: tuple[Function, ...]
    library: tuple[Function, ...]
    complete: bool  # whether the type can have no others than ours


class Types:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._program = evaluator.program

    def of(self, path: str, expr: facts.Expr) -> Values:
        """The type of an expression that is used as a value."""
        values = self._evaluator.values(path, expr)
        if len(values) == 1 and values[0][0] in _TYPES:
            return values
        found: list[Value] = []
        for value in values:
            if value[0] == META:
                found += self.singleton(value[1])
            elif value[0] in _TYPES or (value[0] == FOREIGN and len(value) > 1):
                found.append(value)
        return tuple(found)

    def singleton(self, of: Value) -> Values:
        key = of[0] == INSTANCE and self._program.read(of[1], terms.singleton_key(of[2]))
        return ((INSTANCE, of[1], key, ()),) if key else ()

    def lineage(self, value: Value) -> Values:
        if value[0] == BOX:
            return _library_lineage(value)
        return self._program.remember(self._lineage, value) if value[0] in _TYPES else (value,)

    def _lineage(self, value: Value) -> Values:
        inherited_only = value[0] == SUPER
        line = self._evaluator.members.lineage((INSTANCE, *value[1:], ()) if inherited_only else value)
        found: list[Value] = []
        for each in line[inherited_only:]:
            found += _library_lineage(each) if each[0] == BOX else (each,)
        return tuple(dict.fromkeys(found))

    def is_open(self, value: Value) -> bool:
        """Whether it may have members that we do not know."""
        return any(
            each[0] != INSTANCE and kind_of(each) not in _FULLY_DESCRIBED for each in self.lineage(value)
        )

    # Members

    def field(self, owner: Value, name: str) -> Values:
        """A field, property or nested type. One whose type is not known still hides those further out."""
        return self._program.remember(self._field, owner, name)

    def _field(self, owner: Value, name: str) -> Values:
        for each in self.lineage(owner):
            if each[0] == INSTANCE and (expr := self._program.read(each[1], facts.member_key(each[2], name))):
                found = self._evaluator.named(each[1], expr)
                return (substitute(found, self._bindings(each)) if each[3] else found) or SOMETHING_FOREIGN
        return ()

    def candidates(self, owner: Value, name: str) -> Candidates:
        """All that `owner.name(...)` may mean."""
        if owner[0] == BOX:
            return _library_candidates(owner, name)
        found = self._program.remember(self._candidates, owner, name)
        return found[0] if found else Candidates((), (), False)

    def _candidates(self, owner: Value, name: str) -> tuple[Candidates]:
        library = _library_methods(self.lineage(owner), name)
        return (
            Candidates(
                self.methods(owner, terms.method_name(name)), library, not library and not self.is_open(owner)
            ),
        )

    def methods(self, owner: Value, member: str) -> tuple[Function, ...]:
        """Our overloads under a member's name, without those that are overridden."""
        if owner[0] != INSTANCE or not owner[3]:
            return self._program.remember(self._methods, owner, member)
        found = self._program.remember(self._methods, (*owner[:3], ()), member)
        given = self._bindings(owner) if found else {}
        return tuple([each.bound(given) for each in found])

    def _methods(self, owner: Value, member: str) -> tuple[Function, ...]:
        found: list[Function] = []
        nearer: dict[Erasure, int] = {}
        for each in self.lineage(owner):
            own = {}
            for method in self.declared(each, member) if each[0] == INSTANCE else ():
                at = nearer.get(erased := erasure(method))
                if at is None:
                    own[erased] = len(found)
                    found.append(method)
                elif len(method.traits.required) < len(found[at].traits.required):  # inherited defaults
                    traits = found[at].traits._replace(required=method.traits.required)
                    found[at] = found[at]._replace(traits=traits)
            nearer |= own
        return tuple(found)

    def library_methods(self, owner: Value, name: str) -> tuple[Function, ...]:
        return _library_methods(self.lineage(owner), name) if name in JDK.names else ()

    def declared(self, owner: Value, member: str) -> list[Function]:
        """The functions that a type declares itself; with an empty key, those of a file."""
        expr = self._program.read(owner[1], facts.member_key(owner[2], member))
        if not expr:
            return []
        functions = self._program.remember(self._declared, owner[1], owner[2], member)
        given = self._bindings(owner) if owner[3] else {}
        return [each.bound(given) for each in functions]

    def _declared(self, path: str, key: str, member: str) -> tuple[Function, ...]:
        keys = self._program.read(path, facts.member_key(key, member))
        return tuple(self.functions([(kind, path, each, ()) for kind, each in keys]))

    def functions(self, values: Sequence[Value]) -> list[Function]:
        found = []
        for value in values:
            path, key = value[1:3]
            if entry := self._program.read(path, terms.traits_key(key)):
                traits = Traits(*entry[1])
                receiver = self._evaluator.values(path, traits.receiver) if traits.receiver else None
                found.append(Function(value, self._evaluator.each(path, entry[0]), traits, receiver))
        return found

    def result(self, function: Function) -> Values:
        """In terms of the function's own type variables."""
        value = function.value
        if function.makes:
            return (function.makes,)
        found = value[2] if len(value) == 3 else self._program.remember(self._result, value[1], value[2])
        return substitute(found, dict(function.bindings)) if function.bindings else found

    def _result(self, path: str, key: str) -> Values:
        signatures = self._program.read(path, facts.signatures_key(key))
        return self.of(path, signatures[0][3]) if signatures else ()

    def _bindings(self, instance: Value) -> dict[str, Values]:
        return self._evaluator.members.bindings(*instance[1:])

    def as_function(self, value: Value) -> Value | None:
        """A function type, or the one that a functional interface amounts to."""
        for each in self.lineage(value):
            if each[0] == LAMBDA:
                return each
            methods: Sequence[Function] = JDK.members(each, "*") if each[0] == BOX else ()
            if each[0] == INSTANCE and (entry := self._program.read(each[1], terms.abstract_key(each[2]))):
                given = self._bindings(each)
                methods = [one.bound(given) for one in self.functions([(FUNCTION, each[1], entry, ())])]
            for method in methods:
                receiver = () if method.receiver is None else (((BOX, terms.RECEIVER, (method.receiver,)),),)
                return (LAMBDA, (*receiver, *method.parameters), self.result(method))
        return None

    # Conversions

    def cost(self, argument: Values, parameter: Values) -> int | None:
        """None if the argument cannot be passed. One of unknown type favours no parameter."""
        if not argument:
            return 0
        return self._cost(argument[0], parameter[0]) if parameter else OPEN

    def _cost(self, argument: Value, parameter: Value) -> int | None:
        if argument == parameter:
            return 0
        if parameter[0] == VAR:
            return 0 if argument[:2] == parameter[:2] else self._cost(argument, (*parameter[2], OBJECT)[0])
        given, wanted = kind_of(argument), kind_of(parameter)
        if argument[0] == VAR and argument[2] and kind_of(argument[2][0]) in (*WRAPPERS, *PRIMITIVES):
            return self._cost(argument[2][0], parameter)
        if given in WRAPPERS or given == "number":
            if wanted in WRAPPERS:
                return _widening(given, wanted)
            return _plus(_BOXING, self._cost((BOX, WRAPPERS.get(given, "Integer"), ()), parameter))
        if wanted in WRAPPERS:
            return _plus(_BOXING, _widening(PRIMITIVES[given], wanted)) if given in PRIMITIVES else None
        if wanted == "Object":
            return OPEN
        if given == "null":
            return 0
        if given.startswith(FUNCTION_LITERAL) or argument[0] == LAMBDA:
            return self._function_cost(argument, parameter)
        return self._subtype_cost(argument, parameter)

    def _function_cost(self, argument: Value, parameter: Value) -> int | None:
        function = self.as_function(parameter)
        if function is None:
            return OPEN if any(each[0] == FOREIGN for each in self.lineage(parameter)) else None
        if argument[0] == LAMBDA:
            return int(parameter[0] != LAMBDA) if len(argument[1]) == len(function[1]) else None
        counts = argument[1].removeprefix(FUNCTION_LITERAL).split()
        fits = not counts or str(len(split_receiver(function)[1])) in counts
        return int(parameter[0] != LAMBDA) if fits else None

    def _subtype_cost(self, argument: Value, parameter: Value) -> int | None:
        line, wanted = self.lineage(argument), identity(parameter)
        size = len(wanted)
        for distance, each in enumerate(line):
            if each[:size] == wanted:
                inner: int | None = 0
                if each[0] in (INSTANCE, BOX) and each[-1] and parameter[-1]:
                    inner = self.cost(each[-1][0], parameter[-1][0])
                if kind_of(each) != ARRAY:  # variance is not known, so other arguments only count against it
                    return min(distance, OPEN - 1) + (_OTHER_ARGUMENTS if inner is None else 0)
                kinds = (
                    [kind_of(one) for side in (each, parameter) for one in side[2][0][:1]] if inner else []
                )
                return (
                    None if inner is None or any(kind in WRAPPERS for kind in kinds) else min(inner, OPEN - 1)
                )
        if parameter[0] == INSTANCE or kind_of(parameter) in _FINAL:
            return None
        if any(each[0] == FOREIGN for each in line):
            return OPEN
        described = line and line[0][0] == BOX and line[0][1] not in _FINAL
        return OPEN if parameter[0] == FOREIGN and described else None

    def is_subtype(self, value: Value, of: Value) -> bool:
        """Whether it is one for certain, and not only in name, as `List<A>` is of `List<B>`."""
        cost = self._cost(value, of)
        return cost is not None and cost < OPEN and identity(value) != identity(of)

    def common(self, options: Sequence[Values]) -> Values:
        """The nearest type that all have. Those that are not known are taken to agree."""
        known = merge([value for each in options for value in each if kind_of(value) != "null"])
        if len(known) < 2:
            return known
        if numeric := promoted(known):
            return numeric
        others = [set(map(identity, self.lineage(value))) for value in known[1:]]
        for each in self.lineage(known[0]):
            if kind_of(each) not in _MARKERS and all(identity(each) in other for other in others):
                return (each,)
        return ()

    def infer(self, pattern: Values, actual: Values, given: dict[str, Values]) -> None:
        """Learns from an argument what the variables that are keys of `given` stand for."""
        if not pattern or not actual:
            return
        wanted, value = pattern[0], actual[0]
        is_literal = kind_of(value).startswith(FUNCTION_LITERAL)
        if wanted[0] == VAR:
            if wanted[1] in given and not is_literal:
                given[wanted[1]] = self.common((given[wanted[1]], actual))
                self.infer(wanted[2], actual, given)
        elif is_literal or LAMBDA in (wanted[0], value[0]):
            function = self.as_function(wanted)
            passed = (LAMBDA, (), value[2][0]) if is_literal else self.as_function(value)
            if function and passed:
                self.infer(function[2], passed[2], given)
        elif wanted[0] in (INSTANCE, BOX) and wanted[-1]:
            for each in self.lineage(value):
                if each[:-1] == wanted[:-1]:
                    for inner, argument in zip(wanted[-1], each[-1], strict=False):
                        self.infer(inner, argument, given)
                    break


_library_lineage = lru_cache(4096)(JDK.lineage)


def _library_methods(lineage: Values, name: str) -> tuple[Function, ...]:
    line = (*lineage, OBJECT) if name in JDK.names else ()
    return tuple([method for each in line if each[0] == BOX for method in JDK.members(each, name)])


@lru_cache(4096)
def _library_candidates(box: Value, name: str) -> Candidates:
    return Candidates((), _library_methods(_library_lineage(box), name), False)


def kind_of(value: Value) -> str:
    """The name of a type that the library describes, or else ""."""
    return value[1] if value[0] == BOX else ""


def is_ours(function: Function) -> bool:
    return function.value[0] in (FUNCTION, CLOSURE)


def erasure(function: Function) -> Erasure:
    """Equal for a method and the one that it overrides."""
    types = (function.receiver, *function.parameters)
    return tuple([each and _erased(each[0]) for each in types]), function.traits.vararg


def _erased(value: Value) -> Value:
    if value[0] == VAR:
        return _erased((*value[2], OBJECT)[0])
    if kind_of(value) == ARRAY and value[2] and value[2][0]:
        return (BOX, ARRAY, _erased(value[2][0][0]))
    # Kotlin's Int is either of `int` and Integer.
    return (BOX, PRIMITIVES.get(value[1], value[1])) if value[0] == BOX else identity(value)


def split_receiver(function: Value) -> tuple[Values | None, tuple[Values, ...]]:
    """The receiver of a function type, if it has one, and its parameters."""
    parameters = function[1]
    if parameters and parameters[0] and kind_of(parameters[0][0]) == terms.RECEIVER:
        return parameters[0][0][2][0], parameters[1:]
    return None, parameters


def promoted(operands: Values) -> Values:
    """The type of arithmetic on these, if all are numbers."""
    kinds = [PRIMITIVES.get(kind, kind) for kind in map(kind_of, operands)]
    if not all(kind in NUMBERS for kind in kinds):
        return ()
    return ((BOX, max("int", *kinds, key=NUMBERS.index), ()),)


def _widening(given: str, wanted: str) -> int | None:
    if given == wanted or (given == "number" and wanted in NUMBERS):
        return 0
    if given not in NUMBERS or wanted not in NUMBERS or wanted == "char":
        return None
    steps = NUMBERS.index(wanted) - NUMBERS.index(given)
    # Kotlin lets an integer literal stand for a Byte or a Short.
    return steps if steps > 0 else 2 * _BOXING if given == "int" else None


def _plus(penalty: int, cost: int | None) -> int | None:
    return None if cost is None else penalty + cost
