"""What Java's calls and lambdas mean. Kotlin adds to these rules."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, LAMBDA, META, Definition, Expr
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.lookup import LookupRules
from kg.ingest.syntax.languages.java.overloads import Match, choose, inferred
from kg.ingest.syntax.languages.java.relations import (
    Erasure,
    erasure,
    is_ours,
    kind_of,
    promoted,
    split_receiver,
)
from kg.ingest.syntax.languages.java.terms import Invocation, method_name
from kg.ingest.syntax.resolve.rules import Hooks
from kg.ingest.syntax.resolve.values import EXTERNAL, SOMETHING_FOREIGN, Value, Values, merge, substitute

Call = tuple[Any, ...]  # an Invocation, as facts hold it
LANGUAGES = ("java", "kotlin")
_LIBRARY: Values = ((EXTERNAL, ""),)


class JavaRules(LookupRules):
    NAME = "java"
    OVERLOADS = True
    CALLEE_HOOKS = (terms.CALLEE,)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.NAME: self.value_named,
            terms.TYPE_NAME: self.type_named,
            terms.FIELD: self.selected_field,
            terms.NESTED_TYPE: self.selected_type,
            terms.CALLEE: self._callee,
            terms.RESULT: self._result,
            terms.EXPECTED: self._expected,
            terms.LAMBDA_PARAMETER: self._lambda_parameter,
            terms.LAMBDA_RECEIVER: self._lambda_receiver,
            terms.LAMBDA_RESULT: self._lambda_result,
            terms.REFERENCE: self._reference,
            terms.REFERENCE_RESULT: self._reference_result,
            terms.THIS: lambda path, receivers: next(self.receivers(path, receivers), ()),
            terms.COMMON: lambda path, *options: self.types.common(self._each(path, options)),
            terms.ARITHMETIC: self._arithmetic,
            terms.OPERATOR: self._operator,
            terms.SUPERCLASS: self._superclass,
            terms.STORED: self._stored,
        }

    def _stored(self, path: str, key: str) -> Values:
        expr = self.program.read(path, facts.value_key(key))
        return (
            self.hooks[expr[1]](path, *expr[2:])
            if expr[0] == facts.HOOK
            else self.evaluator.named(path, expr)
        )

    def _each(self, path: str, exprs: Iterable[Expr]) -> list[Values]:
        return [self.types.of(path, expr) for expr in exprs]

    def _arithmetic(self, path: str, *operands: Expr) -> Values:
        sides = self._each(path, operands)
        texts = [side for side in sides if side and kind_of(side[0]) == "String"]
        return texts[0] if texts else promoted(sum(sides, ())) if all(sides) else ()

    # Calls

    def matches(self, path: str, call: Invocation, arguments: Sequence[Values] | None = None) -> list[Match]:
        levels = self.levels(path, call)
        for level in levels:
            if not level.functions:
                continue
            if level.complete and len(level.functions) == 1:  # the arguments' types change nothing
                return choose(self.types, level, [()] * len(call.arguments), call.labels)
            arguments = self._each(path, call.arguments) if arguments is None else arguments
            if found := choose(self.types, level, arguments, call.labels):
                if all(arguments) or not is_ours(found[0].function):
                    return found
                # An argument of unknown type may not fit after all, and send the call further out.
                later = [each for rest in levels for each in choose(self.types, rest, arguments, call.labels)]
                return found + [each for each in later if _is_rival(each, found, arguments)]
        return []

    def _callee(self, path: str, invocation: Call) -> Values:
        call = Invocation(*invocation)
        found: list[Value] = []
        matches = self.matches(path, call)
        for function, _, _ in matches:
            if function.value[0] in (FUNCTION, LAMBDA):
                found.append(function.value)
            if function.makes and not (call.form == terms.DELEGATION and function.value[0] == FUNCTION):
                found.append((META, function.makes))
        if matches:
            return merge(found) or _LIBRARY
        if not any(self.program.namesakes(language, call.name) is not None for language in LANGUAGES):
            return _LIBRARY
        owners = self.owners(path, call.target) if call.form == terms.ON_OBJECT else ()
        return _LIBRARY if owners and owners[0][0] in (BOX, EXTERNAL) else ()

    def _operator(self, path: str, invocation: Call) -> Values:
        matches = self.matches(path, Invocation(*invocation))
        certain = len(matches) == 1 and (matches[0].receiver or matches[0].function.receiver is None)
        return (matches[0].function.value,) if certain and matches[0].function.value[0] == FUNCTION else ()

    def _superclass(self, path: str, key: str) -> Values:
        """Kotlin lists it among the interfaces, which have no constructors."""
        return tuple(
            [each for each in self._bases(path, key) if self.types.declared(each, terms.CONSTRUCTOR)]
        )

    def _result(self, path: str, invocation: Call) -> Values:
        call = Invocation(*invocation)
        return self._returned(path, call, self.matches(path, call), None)

    def _returned(
        self, path: str, call: Invocation, matches: list[Match], arguments: list[Values] | None
    ) -> Values:
        results = []
        for match in matches:
            result = self.types.result(match.function)
            if match.function.traits.variables:
                given = self._each(path, call.arguments) if arguments is None else arguments
                result = substitute(result, self._inferred(path, call, match, given))
            results.append(result)
        if len(results) > 1 and not is_ours(matches[0].function):
            return results[0]
        return results[0] if len(set(results)) == 1 else ()

    def _inferred(self, path: str, call: Invocation, match: Match, given: list[Values]) -> dict[str, Values]:
        variables = inferred(self.types, match, given, self.evaluator.each(path, call.types))
        collector = match.parameters[0] if call.name == "collect" and match.parameters else ()
        if collector and kind_of(collector[0]) == "Collector" and not is_ours(match.function):
            return {"R": _collected(variables["R"], collector[0][2][0])}
        return variables

    # Functions as values

    def _expected(self, path: str, invocation: Call, position: int) -> Values:
        call = Invocation(*invocation)
        found = []
        for match in self.matches(path, call):
            parameter = match.parameters[position]
            if match.function.traits.variables:
                parameter = substitute(
                    parameter, self._inferred(path, call, match, self._each(path, call.arguments))
                )
            found.append(self._function(parameter))
        agree = found and all(each and each[1] == found[0][1] for each in found if found[0])
        return (found[0],) if agree and found[0] else ()

    def _function(self, expected: Values) -> Value | None:
        return self.types.as_function(expected[0]) if expected else None

    def _lambda_parameter(self, path: str, expected: Expr, position: int, otherwise: Expr) -> Values:
        function = self._function(self.evaluator.values(path, expected))
        if function is None:
            return ()
        parameters = self.lambda_parameters(function)
        return parameters[position] if position < len(parameters) else self.evaluator.values(path, otherwise)

    def lambda_parameters(self, function: Value) -> tuple[Values, ...]:
        receiver, parameters = split_receiver(function)
        return parameters if receiver is None else (receiver, *parameters)

    def _lambda_result(self, path: str, expected: Expr) -> Values:
        function = self._function(self.evaluator.values(path, expected))
        return function[2] if function else ()

    def _lambda_receiver(self, path: str, expected: Expr) -> Values:
        function = self._function(self.evaluator.values(path, expected))
        receiver = split_receiver(function)[0] if function else None
        return () if receiver is None else receiver or SOMETHING_FOREIGN

    def _referred(self, path: str, call: Invocation, expected: Expr) -> list[Match]:
        """`Type::method` may take its receiver from the first argument."""
        on_type = call.form == terms.ON_OBJECT and any(
            each[0] in (META, EXTERNAL) for each in self.owners(path, call.target)
        )
        if function := self._function(self.evaluator.values(path, expected)):
            given = JavaRules.lambda_parameters(self, function)
            if on_type and given:
                unbound = call._replace(
                    target=facts.instance(call.target), arguments=(None,) * len(given[1:])
                )
                found = [m for m in self.matches(path, unbound, given[1:]) if not m.function.traits.static]
                if found:
                    return found
            return self.matches(path, call._replace(arguments=(None,) * len(given)), given)
        if on_type:
            call = call._replace(target=facts.instance(call.target))
        functions = next((level.functions for level in self.levels(path, call) if level.functions), ())
        return [Match(function, (), ()) for function in functions]

    def _reference(self, path: str, invocation: Call, expected: Expr) -> Values:
        call = Invocation(*invocation)
        functions = [match.function for match in self._referred(path, call, expected)]
        made = [(META, each.makes) for each in functions[:1] if each.makes]
        return (
            *made,
            *(each.value for each in functions if len(functions) == 1 and each.value[0] == FUNCTION),
        )

    def _reference_result(self, path: str, invocation: Call, expected: Expr) -> Values:
        call = Invocation(*invocation)
        matches = [each._replace(parameters=()) for each in self._referred(path, call, expected)]
        return self._returned(path, call, matches, [])

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        entry = definition.kind in ("method", "test") and self.program.read(
            path, terms.traits_key(definition.key)
        )
        if not entry or not entry[2]:
            return
        overridable = self.program.remember(self._overridable, path, entry[2], definition.name)
        for method in self.types.functions([(FUNCTION, path, definition.key, ())]) if overridable else ():
            erased = erasure(method)
            yield from (
                ("OVERRIDES", other[1], other[2]) for theirs, other in overridable if theirs == erased
            )

    def _overridable(self, path: str, key: str, name: str) -> tuple[tuple[Erasure, Value], ...]:
        return tuple(
            [
                (erasure(method), method.value)
                for base in self._bases(path, key)
                for method in self.types.methods(base, method_name(name))
                if method.value[0] == FUNCTION and not (method.traits.private or method.traits.static)
            ]
        )

    def _bases(self, path: str, key: str) -> Values:
        """Those that are ours."""
        bases = self.evaluator.members.bases(path, key)
        return tuple([each for each in bases if each[0] == INSTANCE and each[1:3] != (path, key)])


def _is_rival(match: Match, found: list[Match], arguments: Sequence[Values]) -> bool:
    unknown = [at for at, argument in enumerate(arguments) if not argument]
    return is_ours(match.function) and all(
        any(one.parameters[at] != match.parameters[at] for at in unknown)
        and one.function.value != match.function.value
        for one in found
    )


def _collected(result: Values, element: Values) -> Values:
    """A collector learns its element type from the stream, which its own call does not see."""
    if result and kind_of(result[0]) in ("List", "Set") and not any(result[0][2]):
        return ((BOX, result[0][1], (element,)),)
    return result


RULES = JavaRules
