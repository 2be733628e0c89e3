"""Leads from a declaration to its definition, as a linker would."""

from collections.abc import Iterable

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import CLOSURE, FUNCTION, INSTANCE, META, TYPE, VARIABLE, Expr
from kg.ingest.syntax.languages.c import terms
from kg.ingest.syntax.languages.c.includes import Includes
from kg.ingest.syntax.languages.c.terms import Function
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import folder_of, nearest
from kg.ingest.syntax.resolve.values import PACKAGE, Value, Values, instance_of, merge
from kg.model.testfiles import is_test_path

_DEFINING = (facts.CLASS, CLOSURE, FUNCTION, TYPE, VARIABLE)


def provider(key: str) -> str:
    """Finds the files that have this interface entry."""
    return "c:" + key


def namespace(scope: str) -> Value:
    return (PACKAGE, scope, "c")


def place_of(value: Value) -> tuple[str, str]:
    """The path and key of a definition."""
    return instance_of(value)[1:3]


class Definitions:
    def __init__(self, evaluator: Evaluator, includes: Includes) -> None:
        self._evaluator, self._program, self._includes = evaluator, evaluator.program, includes

    def function(self, value: Value) -> Function:
        return Function._make(self._program.read(value[1], terms.function_key(value[2])))

    def parameters(self, value: Value) -> tuple[Values, ...]:
        return self._program.remember(self._parameters, value[1], value[2])

    def _parameters(self, path: str, key: str) -> tuple[Values, ...]:
        return self._evaluator.each(path, self._program.read(path, facts.signatures_key(key))[0][0])

    def owners(self, path: str, expr: Expr) -> Values:
        """The namespaces and instances that the name before a `::` stands for."""
        found = self._evaluator.named(path, expr)
        if any(value[0] == TYPE for value in found):
            return self._evaluator.values(path, facts.instance(expr))
        return tuple([instance_of(value) for value in found])

    def owners_of_scope(self, path: str, scope: str) -> Values:
        if terms.is_namespace(scope):
            return (namespace(scope),)
        return self.owners(path, self._program.read(path, scope)[0])

    def of_function(self, path: str, declaration: Value) -> Values:
        """What runs when `path` calls a function through this declaration."""
        if self.function(declaration).defined:
            return ((FUNCTION, *declaration[1:3], ()),)
        found = self._program.remember(self._matching, *declaration[1:3])
        if self.is_internal(declaration):
            found = tuple([each for each in found if self._includes.sees(path, each[1])])
        return tuple([(FUNCTION, *each[1:]) for each in self.linked(path, declaration[1], found)])

    def without_dispatch(self, callee: Value) -> Values:
        """`Base::f()` runs the body that even a pure virtual method may have."""
        if callee[0] == CLOSURE and (function := self.function(callee)).virtual and function.defined:
            return self._program.remember(self._matching, *callee[1:3]) or (callee,)
        return (callee,)

    def of_declared(self, path: str, scope: str, name: str, role: int) -> Values:
        """The class or variable that a declaration in `path` promises."""
        kind = META if role == terms.TYPE else VARIABLE
        found = self.linked(path, path, [each for each in self._named(path, scope, name) if each[0] == kind])
        return found if len(found) == 1 else ()

    def _named(self, path: str, scope: str, name: str) -> list[Value]:
        """All that any file defines under a name that `path` declares in `scope`."""
        found: list[Value] = []
        if terms.is_namespace(scope):
            found += self.everywhere(terms.name_key(scope, name))
            last = scope[:-2].rpartition(":")[2]
        else:
            last = self._program.read(path, scope)[2]
        if last:
            owners = [each[:3] for each in self.owners_of_scope(path, scope)]
            key = terms.outside_key(last, name)
            for other in self._program.providers(provider(key)):
                for expr, written in self._program.read(other, key):
                    if any(each[:3] in owners for each in self.owners_of_scope(other, written)):
                        found += self._evaluator.named(other, expr)
        return found

    def everywhere(self, key: str) -> list[Value]:
        """The definitions among the entries under a key."""
        found = [
            value
            for path in self._program.providers(provider(key))
            for expr in self._program.read(path, key)
            if expr and expr[0] in _DEFINING
            for value in self._evaluator.named(path, expr)
        ]
        return [value for value in found if value[0] != CLOSURE or self.function(value).defined]

    def _matching(self, path: str, key: str) -> Values:
        declaration = (CLOSURE, path, key, ())
        wanted = self.function(declaration)
        found = [each for each in self._named(path, wanted.scope, wanted.name) if each[0] == CLOSURE]
        found = [each for each in found if self.function(each).defined]
        exact = [each for each in found if each[1].endswith(".c") or self._is_spelled(each, wanted)]
        return tuple(
            exact
            or [each for each in found if path.endswith(".c") or self.have_same_types(declaration, each)]
        )

    def _is_spelled(self, value: Value, wanted: Function) -> bool:
        function = self.function(value)
        return (function.spelling, function.const) == (wanted.spelling, wanted.const)

    def have_same_types(self, first: Value, second: Value) -> bool:
        ours, theirs = self.function(first), self.function(second)
        if (len(ours.spelling), ours.const) != (len(theirs.spelling), theirs.const):
            return False
        return ours.spelling == theirs.spelling or all(
            map(_is_same, self.parameters(first), self.parameters(second))
        )

    def linked(self, path: str, header: str, candidates: Iterable[Value]) -> Values:
        """Of definitions of one thing, those that a program with `path` in it may have."""
        files: dict[str, list[Value]] = {}
        for value in candidates:
            files.setdefault(place_of(value)[0], []).append(value)
        if path in files:
            return tuple(files[path])
        paths = [each for each in sorted(files) if self._can_link(path, each, files[each][0])]
        if len(paths) != 1 or len(files) > 1:
            seen = [each for each in sorted(files) if self._includes.sees(path, each)]
            paths = seen or [each for each in paths if self._includes.sees(each, header)] or paths
        if len(paths) > 1 and (best := nearest(paths, folder_of(path))):
            # A test may be linked with a double, or with the real thing.
            is_double = is_test_path(best) and not all(map(is_test_path, paths))
            paths = paths if is_double else [best]
        return merge([value for each in paths for value in files[each]])

    def _can_link(self, path: str, other: str, value: Value) -> bool:
        if self.is_internal(value) or (is_test_path(other) and not is_test_path(path)):
            return False
        main = terms.name_key("", "main")
        return not (self._program.read(other, main) and self._program.read(path, main))

    def is_internal(self, value: Value) -> bool:
        path, key = place_of(value)
        return bool(self._program.read(path, terms.internal_key(key)))


def _is_same(ours: Values, theirs: Values) -> bool:
    """A type variable, or a type that is not known, matches any."""
    if not ours or not theirs or facts.VAR in (ours[0][0], theirs[0][0]):
        return True
    first, second = ours[0], theirs[0]
    if first[0] == second[0] and first[0] in (facts.BOX, INSTANCE):
        return first[:-1] == second[:-1] and all(map(_is_same, first[-1], second[-1]))
    return first == second or first[0] == second[0] == facts.LAMBDA
