"""How well an argument converts to a parameter's type, as far as the source tells."""

import re
from math import inf

from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, INSTANCE, LAMBDA, VAR, signatures_key
from kg.ingest.syntax.languages.csharp.library import (
    BASES,
    CONSTANTS,
    GENERICS,
    SEALED,
    SEQUENCES,
    STRUCTS,
    WIDER,
)
from kg.ingest.syntax.languages.csharp.names import Names
from kg.ingest.syntax.languages.csharp.terms import CONVERSION, overloads_key
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.overloads import EXACT, NEVER, UNKNOWN, Cost, certain
from kg.ingest.syntax.resolve.values import EXTERNAL, FOREIGN, Value, Values, identity

_PERHAPS = Cost(1, inf)  # a library's types are related in ways that we cannot see
_INFERRED, _DERIVED, _LIFTED, _LIBRARY_BASE, _USER_DEFINED, _TO_OBJECT = 0.1, 0.3, 0.5, 0.9, 150, 200
_TYPES = (INSTANCE, BOX, VAR, LAMBDA, FUNCTION, CLOSURE)
_INTERFACE = re.compile("I[A-Z]")
_OBJECT = (BOX, "object", ())


class Conversions:
    def __init__(self, evaluator: Evaluator, names: Names) -> None:
        self._evaluator, self._program, self._names = evaluator, evaluator.program, names

    def cost(self, argument: Values, parameter: Values, free: tuple[str, ...]) -> Cost:
        """`free` names the type variables that the call may set."""
        if len(argument) == 1 and argument[0][0] == EXTERNAL:
            owner, _, name = argument[0][1].rpartition(".")
            if name in CONSTANTS and owner in GENERICS:
                argument = ((BOX, GENERICS[owner], ()),)
        if len(argument) != 1 or len(parameter) != 1 or not _is_known(argument[0]):
            takes_all = parameter == (_OBJECT,)
            return Cost(0, _TO_OBJECT) if takes_all else UNKNOWN
        return self._cost(argument[0], parameter[0], free) if _is_known(parameter[0]) else UNKNOWN

    def is_struct(self, value: Value) -> bool:
        if value[0] == INSTANCE:
            return self._names.body(value[1], value[2]).kind in ("struct", "enum")
        return value[0] == BOX and value[1] in STRUCTS

    def _cost(self, given: Value, wanted: Value, free: tuple[str, ...]) -> Cost:
        if wanted[0] == VAR and wanted[1] in free:
            bounds = [self.cost((given,), (bound,), free) for bound in wanted[2]]
            if NEVER in bounds:
                return NEVER
            return Cost(_INFERRED, inf if any(each.most == inf for each in bounds) else _INFERRED)
        if given == wanted:
            return EXACT
        if wanted == _OBJECT:
            return certain(_TO_OBJECT)
        if given[:2] == (BOX, "null"):
            if self.is_struct(wanted):
                converts = wanted[0] == INSTANCE and self._program.read(
                    wanted[1], overloads_key(wanted[2], CONVERSION)
                )
                return Cost(_USER_DEFINED, inf) if converts else NEVER
            return _PERHAPS if wanted[0] in (FOREIGN, VAR) else Cost(1, _USER_DEFINED)
        if given[0] in (FUNCTION, CLOSURE, LAMBDA):
            return self._function_cost(given, wanted)
        if wanted[:2] == (BOX, "nullable") and wanted[2]:
            inner = given[2][0] if given[:2] == (BOX, "nullable") and given[2] else (given,)
            cost = self.cost(inner, wanted[2][0], free)
            return Cost(cost.least + _LIFTED, cost.most + _LIFTED)
        lineage = self._evaluator.members.lineage(given)
        for distance, ancestor in enumerate(lineage):
            if _identity(ancestor) == _identity(wanted):
                steps = distance + (given[0] == VAR)
                return self._with_arguments(steps and _DERIVED + steps / 1000, ancestor, wanted, free)
        if wanted[0] == VAR:
            return UNKNOWN if given[0] != VAR else _PERHAPS
        costs = [self._library_cost(each, wanted, free) for each in lineage if each[0] != INSTANCE]
        return min([*costs, self._user_defined(given, wanted)])

    def _with_arguments(self, base: float, given: Value, wanted: Value, free: tuple[str, ...]) -> Cost:
        """Of two types that differ at most in their type arguments."""
        least = most = base
        for have, want in zip(given[-1], wanted[-1], strict=False) if given[0] != FOREIGN else ():
            cost = self.cost(have, want, free)
            if cost.least > _INFERRED and len(have) == 1 and self.is_struct(have[0]):  # only references vary
                return NEVER
            least, most = least + cost.least / 10, most + cost.most / 10
        return Cost(least, most)

    def _library_cost(self, given: Value, wanted: Value, free: tuple[str, ...]) -> Cost:
        if wanted[0] not in (BOX, FOREIGN) or given == _OBJECT:
            return NEVER
        have, want = given[1] if len(given) > 1 else "", wanted[1]
        if have in WIDER and want in WIDER:
            if want in WIDER[have]:
                return certain(1 + WIDER[have].index(want))
            return Cost(20, inf) if have == "int" and want != "char" else NEVER  # a constant may be small
        if have in SEQUENCES and want in SEQUENCES and given[0] == wanted[0] == BOX:
            if want == "list":
                return self._with_arguments(3, given, wanted, free)
            if have != "list" and (want[0] == "I" or "Span" in want):
                cost = self._with_arguments(2, given, wanted, free)
                return cost if have in ("List", "array") else Cost(cost.least, inf)
            return _PERHAPS if have != "list" and want.endswith("Collection") else NEVER
        is_interface = _INTERFACE.match(want)
        if BASES.get(have) == want or (want in ("Stream", "Exception", "EventArgs") and have.endswith(want)):
            return certain(_LIBRARY_BASE)
        if given[0] == FOREIGN and _INTERFACE.match(have) and not is_interface and wanted[0] == FOREIGN:
            return NEVER
        if want in SEALED or want == "array":
            return _PERHAPS if given[0] == FOREIGN and want == "Type" else NEVER
        if have in SEALED or have == "nullable":  # it converts to its interfaces, and little else
            is_text = have == "string" and (want in ("list", "XName") or "Span" in want or "String" in want)
            is_base = want in ("ValueType", "BigInteger")
            return _PERHAPS if is_interface or is_text or is_base else NEVER
        return _PERHAPS

    def _function_cost(self, given: Value, wanted: Value) -> Cost:
        if wanted[0] != LAMBDA:
            return _PERHAPS if wanted[0] in (FOREIGN, VAR) else NEVER
        if given[0] == LAMBDA:
            count, results = len(given[1]), given[2]
        elif signatures := self._program.read(given[1], signatures_key(given[2])):
            count, results = len(signatures[0][0]), self._evaluator.values(given[1], signatures[0][3])
        else:
            return UNKNOWN
        if count != len(wanted[1]):
            return NEVER
        # A function that gives a value is better taken as one.
        return certain(0 if wanted[2] else 1) if any(map(_is_known, results)) else Cost(0, 1)

    def _user_defined(self, given: Value, wanted: Value) -> Cost:
        for owner in (given, wanted):
            for path, key in self._names.parts(owner[1], owner[2]) if owner[0] == INSTANCE else ():
                for method in self._program.read(path, overloads_key(key, CONVERSION)) or ():
                    types, _, _, result = self._program.read(path, signatures_key(method[0]))[0]
                    sources = self._evaluator.values(path, types[0]) if types else ()
                    targets = map(_identity, self._evaluator.values(path, result))
                    lineage = [_identity(each) for each in self._evaluator.members.lineage(given)]
                    if _identity(wanted) in targets and any(
                        each[0] == VAR or _identity(each) in lineage for each in sources
                    ):
                        return certain(_USER_DEFINED)
        return NEVER


def _is_known(value: Value) -> bool:
    return value[0] in _TYPES or (value[0] == FOREIGN and len(value) > 1)


def _identity(value: Value) -> Value:
    if value[0] == BOX and value[1].startswith("("):  # a tuple's names are no part of its type
        return (BOX, "(", len(value[2]))
    return identity(value)
