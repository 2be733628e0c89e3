"""What a call runs, expects and returns."""

from typing import TYPE_CHECKING, Any, NamedTuple

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import (
    BOX,
    CLOSURE,
    FUNCTION,
    INSTANCE,
    LAMBDA,
    META,
    NATIVE,
    RECORD,
    SELF,
    VAR,
    Expr,
)
from kg.ingest.syntax.resolve.overloads import fit, same_types
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    SOMETHING_FOREIGN,
    Value,
    Values,
    bounds_of,
    has_variable,
    merge,
    substitute,
)

if TYPE_CHECKING:
    from kg.ingest.syntax.resolve.evaluator import Evaluator

Arguments = tuple[Expr, ...]


class Signature(NamedTuple):
    parameters: tuple[Values, ...]
    required: int
    repeats: bool
    result: Values

    def takes(self, count: int) -> bool:
        return self.required <= count and (self.repeats or count <= len(self.parameters))

    def parameter(self, position: int) -> Values:
        if position < len(self.parameters):
            return self.parameters[position]
        return self.parameters[-1] if self.repeats else ()


class Calls:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._program = evaluator.program

    def evaluate(self, path: str, expr: tuple[Any, ...]) -> Values:
        callees = self.choose(path, self._evaluator.values(path, expr[1]), expr[2])
        if len(callees) == 1:
            return self.result(path, callees[0], expr[2])
        return merge([value for callee in callees for value in self.result(path, callee, expr[2])])

    def choose(self, path: str, callees: Values, arguments: Arguments) -> Values:
        """Of functions that overload a name, those that fit the arguments best."""
        if len(callees) < 2 or not self._evaluator.rules(path).OVERLOADS:
            return callees
        functions = [callee for callee in callees if callee[0] == FUNCTION]
        counted = [(each, s) for each in functions for s in self._signatures(each) if s.takes(len(arguments))]
        if len(counted) > 1:
            given = self._evaluator.each(path, arguments)
            fits = [fit(self._evaluator.members, s.parameter, given) - s.repeats / 2 for _, s in counted]
            counted = [each for each, score in zip(counted, fits, strict=True) if score == max(fits)]
        others = [callee for callee in callees if callee[0] != FUNCTION]
        return merge([*others, *([each for each, _ in counted] or functions)])

    def overrides(self, method: Value, base: Value) -> bool:
        """Whether two methods of one name have the same parameters, as far as can be told."""
        ours, theirs = self._signatures(method)[:1], self._signatures(base)[:1]
        if not ours or not theirs:
            return True
        given = dict(base[3])
        return same_types(ours[0].parameters, [substitute(each, given) for each in theirs[0].parameters])

    def runs(self, path: str, callee: Value) -> Values:
        """The functions behind something callable: a class's constructors, an object's call method."""
        kind, evaluator = callee[0], self._evaluator
        if kind == META:
            made = bounds_of(callee[1])
            return tuple(
                [
                    each
                    for one in made
                    if one[0] == INSTANCE
                    for each in evaluator.rules(one[1]).constructors(one)
                ]
            )
        if kind in (INSTANCE, VAR, RECORD):
            methods = evaluator.member(path, callee, evaluator.rules(path).CALL_METHOD)
            own = [value for value in evaluator.held(methods) if value[0] in (FUNCTION, CLOSURE, LAMBDA)]
            return tuple(
                own or [base for base in evaluator.members.lineage(callee) if base[0] in (LAMBDA, FOREIGN)]
            )
        if kind == EXTERNAL:
            return evaluator.values(path, evaluator.rules(path).NATIVES.get(callee[1])) or (callee,)
        return (callee,)

    def result(self, path: str, callee: Value, arguments: Arguments) -> Values:
        if callee[0] == META:
            return self._constructed(path, callee, arguments)
        if callee[0] == VAR and any(bound[0] == META for bound in callee[2]):
            return merge([value for bound in callee[2] for value in self.result(path, bound, arguments)])
        found: list[Value] = []
        for function in self.runs(path, callee):
            if function[0] in (EXTERNAL, FOREIGN):
                found += SOMETHING_FOREIGN
                continue
            given = dict(function[3]) if function[0] in (FUNCTION, CLOSURE) else {}
            for signature in self._overloads(path, function, arguments):
                if arguments and has_variable(signature.result):
                    given = self._inferred(path, signature, arguments) | {n: v for n, v in given.items() if v}
                found += substitute(signature.result, given) if given else signature.result
        return merge(found) if len(found) > 1 else tuple(found)

    def _constructed(self, path: str, callee: Value, arguments: Arguments) -> Values:
        made = callee[1]
        if made[0] == INSTANCE and not made[3] and any(arguments):
            shape = self._program.read(made[1], facts.shape_key(made[2]))
            for constructor in self.runs(path, callee) if shape and shape[1] else ():
                for signature in self._overloads(path, constructor, arguments):
                    if given := self._inferred(path, signature, arguments):
                        return substitute(
                            ((*made[:3], tuple([given.get(name, ()) for name in shape[1]])),), {}
                        )
        return (made,)

    def expected(self, path: str, expr: tuple[Any, ...]) -> Values:
        """The type of one parameter, which tells what a callback passed there will receive."""
        _, callable_expr, position, earlier = expr
        found: list[Value] = []
        for callee in self._evaluator.values(path, callable_expr):
            for function in self.runs(path, callee):
                given = dict(function[3]) if function[0] in (FUNCTION, CLOSURE) else {}
                for signature in self._signatures(function):
                    parameter = signature.parameter(position)
                    inferred = (
                        self._inferred(path, signature, earlier)
                        if earlier and has_variable(parameter)
                        else {}
                    )
                    found += substitute(parameter, inferred | {n: v for n, v in given.items() if v})
        return merge(found)

    def _signatures(self, function: Value) -> tuple[Signature, ...]:
        if function[0] in (FUNCTION, CLOSURE):
            return self._program.remember(self._declared, function[1], function[2])
        if function[0] in (LAMBDA, NATIVE):
            return (Signature(function[1], 0, False, function[2]),)
        return ()

    def _declared(self, path: str, key: str) -> tuple[Signature, ...]:
        evaluator = self._evaluator
        declared = self._program.read(path, facts.signatures_key(key)) or ()
        return tuple(
            [
                Signature(
                    evaluator.each(path, types),
                    required,
                    repeats,
                    substitute(evaluator.values(path, result), {}),
                )
                for types, required, repeats, result in declared
            ]
        )

    def _overloads(self, path: str, function: Value, arguments: Arguments) -> tuple[Signature, ...]:
        """Of several overloads, the first that the arguments do not rule out, unless that is a guess."""
        signatures = self._signatures(function)
        if len(signatures) < 2:
            return signatures
        fitting = [signature for signature in signatures if signature.takes(len(arguments))]
        if _disagree(fitting):  # as where a literal's value decides
            given = self._evaluator.each(path, arguments)
            fits = [fit(self._evaluator.members, signature.parameter, given) for signature in fitting]
            fitting = [each for each, score in zip(fitting, fits, strict=True) if score == max(fits)]
            if _disagree(fitting):
                return ()
        return tuple(fitting[:1]) or signatures[-1:]

    def _inferred(self, path: str, signature: Signature, arguments: Arguments) -> dict[str, Values]:
        given: dict[str, Values] = {}
        for position, argument in enumerate(arguments):
            if argument and has_variable(parameter := signature.parameter(position)):
                self._unify(path, parameter, self._evaluator.values(path, argument), given)
        return given

    def _unify(self, path: str, declared: Values, actual: Values, given: dict[str, Values]) -> None:
        """Learns type variables from an argument."""
        for pattern in declared if actual else ():
            kind = pattern[0]
            if kind == VAR and pattern[1] != SELF:
                given.setdefault(pattern[1], actual)
            elif kind == META:
                self._unify(
                    path, pattern[1:], tuple([value[1] for value in actual if value[0] == META]), given
                )
            elif kind == BOX and pattern[1] == "list" and pattern[2]:
                self._unify(path, pattern[2][0], self._evaluator.items(path, actual), given)
            elif kind in (BOX, INSTANCE):
                for base in (base for value in actual for base in self._evaluator.members.lineage(value)):
                    if base[:-1] == pattern[:-1]:
                        for inner, argument in zip(pattern[-1], base[-1], strict=False):
                            self._unify(path, inner, argument, given)
            elif kind == LAMBDA and has_variable(pattern[2]):
                results = merge([result for value in actual for result in self.result(path, value, ())])
                self._unify(path, pattern[2], results, given)


def _disagree(signatures: list[Signature]) -> bool:
    """Whether they return different classes of ours."""
    results = (frozenset(value[1:3] for value in each.result if value[0] == INSTANCE) for each in signatures)
    return len(set(filter(None, results))) > 1
