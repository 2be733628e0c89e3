"""Chooses among C++ overloads, with its default arguments, pointers and implicit conversions."""

from math import inf

from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, INSTANCE, LAMBDA, NATIVE, VAR, member
from kg.ingest.syntax.languages.c import library, terms
from kg.ingest.syntax.languages.c.definitions import Definitions
from kg.ingest.syntax.languages.c.terms import HANDLE, NULL, POINTER, Arguments, Const
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.overloads import EXACT, NEVER, UNKNOWN, Candidate, Cost, best, certain
from kg.ingest.syntax.resolve.values import FOREIGN, MAX_UNION, Value, Values, substitute_each

_DEDUCED, _DERIVED, _STANDARD, _CONVERTED = 1, 10, 30, 39  # what each kind of conversion costs
_PERHAPS, _ELLIPSIS = Cost(_DEDUCED + 1, inf), Cost(_DEDUCED, _CONVERTED + 1)
_LIBRARY = ("list", "dict", "tuple", "string", "string_view", HANDLE)
_NOT_NUMBERS = (*_LIBRARY, POINTER, NULL, "", "void")


class Overloads:
    def __init__(self, evaluator: Evaluator, definitions: Definitions) -> None:
        self._evaluator, self._definitions = evaluator, definitions

    def choose(self, path: str, declarations: list[Value], arguments: Arguments, const: Const) -> list[Value]:
        if len(declarations) >= MAX_UNION:  # the right one may have been cut off
            return []
        if arguments is not None:
            declarations = [each for each in declarations if self._takes(each, len(arguments))]
        if len(declarations) > 1 and arguments:
            given = self._evaluator.each(path, arguments)
            declarations = best(self._candidate(each, given) for each in declarations) or declarations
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

    def _candidate(self, declaration: Value, given: tuple[Values, ...]) -> Candidate[Value]:
        parameters = substitute_each(self._definitions.parameters(declaration), dict(declaration[3]))
        costs = list(map(self._cost, given, parameters)) + [_ELLIPSIS] * (len(given) - len(parameters))
        return Candidate(declaration, costs, costs)  # an argument of which nothing is known has no say

    def _cost(self, arguments: Values, parameters: Values) -> Cost:
        if len(arguments) != 1 or len(parameters) != 1 or (FOREIGN,) in (arguments[0], parameters[0]):
            return UNKNOWN
        argument, parameter = arguments[0], parameters[0]
        if argument[0] == VAR:
            return UNKNOWN
        if parameter[0] == VAR:
            return certain(_DEDUCED)
        if argument[0] == FOREIGN and (bases := library.STREAMS.get(argument[1])) and argument != parameter:
            if parameter[0] == BOX and parameter[1] not in ("", "bool"):
                return NEVER
            if parameter[0] == FOREIGN and parameter[1] in library.STREAMS:
                return certain(_DERIVED + bases.index(parameter[1])) if parameter[1] in bases else NEVER
        if argument[0] == FOREIGN or parameter[0] == FOREIGN:
            return EXACT if argument == parameter else _PERHAPS
        if argument[0] in (FUNCTION, LAMBDA, NATIVE):
            return EXACT if parameter[0] == LAMBDA else Cost(_STANDARD, inf)
        if parameter[0] == INSTANCE:
            return self._to_class(argument, parameter)
        if argument[0] == INSTANCE:  # an enumerator is a number, and a class may have a conversion operator
            return Cost(_CONVERTED if self._is_class(argument) else _STANDARD, inf)
        if argument[0] == parameter[0] == BOX:
            return self._between_boxes(argument, parameter)
        return _PERHAPS

    def _is_class(self, value: Value) -> bool:
        return bool(self._evaluator.program.read(value[1], terms.scope_key(value[2])))

    def _to_class(self, argument: Value, parameter: Value) -> Cost:
        for distance, ancestor in enumerate(self._evaluator.members.lineage(argument)):
            if ancestor[:3] == parameter[:3]:
                cost = min(_DERIVED + distance, _STANDARD) if distance else 0
                return self._with_arguments(cost, ancestor[3], parameter[3])
        converts = any(
            each[0] != CLOSURE or self._takes(each, 1)
            for each in self._evaluator.members.declared(parameter[1], parameter[2], terms.CONSTRUCTOR)
        )
        return Cost(_CONVERTED, inf) if converts or argument[0] == INSTANCE else NEVER

    def _with_arguments(self, base: int, ours: tuple[Values, ...], theirs: tuple[Values, ...]) -> Cost:
        costs = [certain(base), *map(self._cost, ours, theirs)]
        return Cost(max(cost.least for cost in costs), max(cost.most for cost in costs))

    def _between_boxes(self, argument: Value, parameter: Value) -> Cost:
        source, target = argument[1], parameter[1]
        if source == target == POINTER:
            if parameter[2][0] == ((BOX, "void", ()),) != argument[2][0]:
                return certain(_STANDARD)
            cost = self._cost(argument[2][0], parameter[2][0])
            return cost if cost.least < _STANDARD else NEVER
        if source == target:
            return self._with_arguments(0, argument[2], parameter[2])
        if "" in (source, target):
            return UNKNOWN
        if target in _LIBRARY:
            is_text = target.startswith("string") and source in (POINTER, "string")
            if is_text:  # were a second conversion possible, the call would not compile
                return certain(_CONVERTED - 1)
            return Cost(_CONVERTED, inf) if target == HANDLE else NEVER
        if target == POINTER:  # a literal 0 is a null pointer
            return {NULL: certain(_STANDARD), "int": Cost(_STANDARD, inf)}.get(source, NEVER)
        if source in _NOT_NUMBERS:
            return certain(_STANDARD + 1) if (source, target) == (POINTER, "bool") else NEVER
        return Cost(_DEDUCED + 1, _STANDARD)  # which numbers are the same depends on the platform
