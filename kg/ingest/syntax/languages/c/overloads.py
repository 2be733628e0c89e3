"""Chooses among C++ overloads, with its default arguments, pointers and implicit conversions."""

from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, INSTANCE, LAMBDA, NATIVE, VAR, Expr, member
from kg.ingest.syntax.languages.c import library, terms
from kg.ingest.syntax.languages.c.definitions import Definitions
from kg.ingest.syntax.languages.c.terms import HANDLE, NULL, POINTER, Const
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.values import FOREIGN, MAX_UNION, Value, Values, substitute_each

# A fit is the worst and the best rank that a conversion may have. Only a sure loser is dropped.
Fit = tuple[int, int]
_NEVER, _CONVERTED, _STANDARD, _DERIVED, _DEDUCED, _EXACT = -1000, 1, 10, 30, 39, 40
_UNKNOWN: Fit = (_NEVER, _EXACT)
_PERHAPS: Fit = (_NEVER, _DEDUCED - 1)
_LIBRARY = ("list", "dict", "tuple", "string", "string_view", HANDLE)
_NOT_NUMBERS = (*_LIBRARY, POINTER, NULL, "", "void")


class Overloads:
    def __init__(self, evaluator: Evaluator, definitions: Definitions) -> None:
        self._evaluator, self._definitions = evaluator, definitions

    def choose(
        self, path: str, declarations: list[Value], arguments: tuple[Expr, ...] | None, const: Const
    ) -> list[Value]:
        if len(declarations) >= MAX_UNION:  # the right one may have been cut off
            return []
        if arguments is not None:
            declarations = [each for each in declarations if self._takes(each, len(arguments))]
        if len(declarations) > 1 and arguments:
            given = self._evaluator.each(path, arguments)
            fits = [self._fits(each, given) for each in declarations]
            viable = [fit for fit in fits if all(best > _NEVER for _, best in fit)]
            declarations = [
                each
                for each, fit in zip(declarations, fits, strict=True)
                if not viable or (fit in viable and not any(_beats(other, fit) for other in viable))
            ]
        if len(declarations) > 1 and (const := self._is_const(path, const)) is not None:
            functions = [self._definitions.function(each) for each in declarations]
            twins = {function.spelling for function in functions if function.const == const}
            declarations = [
                each
                for each, function in zip(declarations, functions, strict=True)
                if function.const == const or function.spelling not in twins
            ]
        return declarations

    def _is_const(self, path: str, const: Const) -> bool | None:
        if not isinstance(const, tuple):
            return const
        if const[0] == terms.RESULT:
            callees = [each for each in self._evaluator.named(path, const[1]) if each[0] == CLOSURE]
            if any(each[0] == VAR for one in callees for each in self._declared_result(one)):
                return None  # a template's argument may bring a `const`
            said = {self._definitions.function(each).gives_const for each in callees}
            return said.pop() if len(said) == 1 else None
        _, owner, name, inherited = const
        for mark in self._evaluator.named(path, member(owner, terms.const_member(name))):
            if mark[0] == BOX:
                return bool(mark[1] == "const")
        is_field = any(
            each[0] in (INSTANCE, BOX) for each in self._evaluator.named(path, member(owner, name))
        )
        return inherited if is_field else None

    def _declared_result(self, function: Value) -> Values:
        return self._evaluator.calls.result(function[1], (*function[:3], ()), ())

    def _takes(self, declaration: Value, count: int) -> bool:
        function = self._definitions.function(declaration)
        return function.required <= count and (function.variadic or count <= len(function.spelling))

    def _fits(self, declaration: Value, given: tuple[Values, ...]) -> list[Fit]:
        parameters = substitute_each(self._definitions.parameters(declaration), dict(declaration[3]))
        return [
            self.fit(argument, parameters[position]) if position < len(parameters) else (0, _DEDUCED)
            for position, argument in enumerate(given)
        ]

    def fit(self, arguments: Values, parameters: Values) -> Fit:
        if len(arguments) != 1 or len(parameters) != 1 or (FOREIGN,) in (arguments[0], parameters[0]):
            return _UNKNOWN
        argument, parameter = arguments[0], parameters[0]
        if argument[0] == VAR:
            return _UNKNOWN
        if parameter[0] == VAR:
            return _DEDUCED, _DEDUCED
        if argument[0] == FOREIGN and (bases := library.STREAMS.get(argument[1])) and argument != parameter:
            if parameter[0] == BOX and parameter[1] not in ("", "bool"):
                return _sure(_NEVER)
            if parameter[0] == FOREIGN and parameter[1] in library.STREAMS:
                return _sure(_DERIVED - bases.index(parameter[1]) if parameter[1] in bases else _NEVER)
        if argument[0] == FOREIGN or parameter[0] == FOREIGN:
            return (_EXACT, _EXACT) if argument == parameter else _PERHAPS
        if argument[0] in (FUNCTION, LAMBDA, NATIVE):
            return _sure(_EXACT) if parameter[0] == LAMBDA else (_NEVER, _STANDARD)
        if parameter[0] == INSTANCE:
            return self._to_class(argument, parameter)
        if argument[0] == INSTANCE:  # an enumerator is a number, and a class may have a conversion operator
            return _NEVER, _CONVERTED if self._is_class(argument) else _STANDARD
        if argument[0] == parameter[0] == BOX:
            return self._between_boxes(argument, parameter)
        return _PERHAPS

    def _is_class(self, value: Value) -> bool:
        return bool(self._evaluator.program.read(value[1], terms.scope_key(value[2])))

    def _to_class(self, argument: Value, parameter: Value) -> Fit:
        for distance, ancestor in enumerate(self._evaluator.members.lineage(argument)):
            if ancestor[:3] == parameter[:3]:
                rank = max(_DERIVED - distance, _STANDARD) if distance else _EXACT
                return self._with_arguments(rank, ancestor[3], parameter[3])
        converts = any(
            each[0] != CLOSURE or self._takes(each, 1)
            for each in self._evaluator.members.declared(parameter[1], parameter[2], terms.CONSTRUCTOR)
        )
        return _NEVER, _CONVERTED if converts or argument[0] == INSTANCE else _NEVER

    def _with_arguments(self, rank: int, ours: tuple[Values, ...], theirs: tuple[Values, ...]) -> Fit:
        fits = list(map(self.fit, ours, theirs))
        return min([rank, *(worst for worst, _ in fits)]), min([rank, *(best for _, best in fits)])

    def _between_boxes(self, argument: Value, parameter: Value) -> Fit:
        source, target = argument[1], parameter[1]
        if source == target == POINTER:
            if parameter[2][0] == ((BOX, "void", ()),) != argument[2][0]:
                return _sure(_STANDARD)
            worst, best = self.fit(argument[2][0], parameter[2][0])
            return (worst, best) if best > _STANDARD else _sure(_NEVER)
        if source == target:
            return self._with_arguments(_EXACT, argument[2], parameter[2])
        if "" in (source, target):
            return _UNKNOWN
        if target in _LIBRARY:
            is_text = target.startswith("string") and source in (POINTER, "string")
            if is_text:  # were a second conversion possible, the call would not compile
                return _sure(_CONVERTED + 1)
            return (_NEVER, _CONVERTED if target == HANDLE else _NEVER)
        if target == POINTER:  # a literal 0 is a null pointer
            return _sure(_STANDARD) if source == NULL else (_NEVER, _STANDARD if source == "int" else _NEVER)
        if source in _NOT_NUMBERS:
            return _sure(_STANDARD - 1 if (source, target) == (POINTER, "bool") else _NEVER)
        return _STANDARD, _DEDUCED - 1  # which numbers are the same depends on the platform


def _sure(rank: int) -> Fit:
    return rank, rank


def _beats(ours: list[Fit], theirs: list[Fit]) -> bool:
    """Surely better for one argument, and for none possibly worse, where anything is known."""
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return bool(pairs) and all(a[0] >= b[1] for a, b in pairs) and any(a[0] > b[1] for a, b in pairs)
