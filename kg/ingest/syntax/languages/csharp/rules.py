"""What the hooks of the C# reader mean: names, calls and the types of operations."""

from functools import cached_property, partial
from typing import Any

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, META, Expr
from kg.ingest.syntax.languages.csharp import library, terms
from kg.ingest.syntax.languages.csharp.binding import Target
from kg.ingest.syntax.languages.csharp.lookup import LookupRules
from kg.ingest.syntax.languages.csharp.terms import Call
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD
from kg.ingest.syntax.resolve.rules import Hooks
from kg.ingest.syntax.resolve.values import SOMETHING_FOREIGN, Value, Values, merge


class CSharpRules(LookupRules):
    CALLEE_HOOKS = (terms.CALLEE,)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.NAME: partial(self.names.find, types_only=False),
            terms.TYPE_NAME: partial(self.names.find, types_only=True),
            terms.NAMESPACE: lambda path, name: self.names.namespace(name),
            terms.ATTRIBUTE: self._attribute,
            terms.WHOLE: self._whole,
            terms.BASE_CLASS: self._base_class,
            terms.NULLABLE: self._nullable,
            terms.ARITHMETIC: self._arithmetic,
            terms.ITEM: self._item,
            terms.SEQUENCE: self._sequence,
            terms.INDEXED: self._indexed,
            terms.ELEMENT: self._element,
            terms.CALLEE: self._callee,
            terms.RESULT: self._result,
            terms.EXPECTED: self._expected,
        }

    def _attribute(self, path: str, short: Expr, full: Expr) -> Values:
        found = self.evaluator.named(path, full)
        return found if found and found[0][0] == META else self.evaluator.named(path, short)

    def _whole(self, path: str, key: str) -> Values:
        """A partial type, under the one name that all its parts go by."""
        return ((META, (INSTANCE, *self.names.parts(path, key)[0], ())),)

    def _base_class(self, path: str, key: str) -> Values:
        """The base class."""
        ancestors = self.all_bases(path, key)
        return tuple([base for base in ancestors if base[0] == INSTANCE and not self.is_interface(base)][:1])

    def _nullable(self, path: str, inner: Expr) -> Values:
        values = self.evaluator.values(path, inner)
        return ((BOX, "nullable", (values,)),) if any(map(self.conversions.is_struct, values)) else values

    def _arithmetic(self, path: str, left: Expr, right: Expr) -> Values:
        sides = self.evaluator.each(path, (left, right))
        kinds = [side[0][1] if len(side) == 1 and side[0][0] == BOX else None for side in sides]
        if "string" in kinds:
            return ((BOX, "string", ()),)
        if all(kind in library.WIDER for kind in kinds):
            widest = ("decimal", "double", "float", "ulong", "long", "uint")
            return ((BOX, next((kind for kind in widest if kind in kinds), "int"), ()),)
        return sides[0] if sides[0] == sides[1] and kinds[0] in (None, "bool") else ()

    def _item(self, path: str, sequence: Expr) -> Values:
        found: list[Value] = []
        for value in self.evaluator.values(path, sequence):
            for _, kind, arguments in self.evaluator.boxes((value,))[:1]:
                if kind == "dict":
                    found.append((BOX, "pair", arguments))
                elif kind == "string":
                    found.append((BOX, "char", ()))
                elif arguments and (kind in library.SEQUENCES or kind == "group"):
                    found += arguments[-1]
            if not found and value[0] == INSTANCE and self.binder.overloads(value, "GetEnumerator"):
                enumerator = facts.hook(terms.RESULT, tuple(Call("member", sequence, "", "GetEnumerator")))
                found += self.evaluator.values(path, facts.member(enumerator, "Current"))
        return merge(found) or self._foreign(path, sequence)

    def _foreign(self, path: str, source: Expr) -> Values:
        """What comes out of a library's object is a library's, as far as we know."""
        values = self.evaluator.values(path, source)
        return SOMETHING_FOREIGN if values and values[0][0] not in (INSTANCE, facts.VAR, BOX) else ()

    def _sequence(self, path: str, sequence: Expr) -> Values:
        return ((BOX, "list", (self.evaluator.values(path, facts.hook(terms.ITEM, sequence)),)),)

    def _indexed(self, path: str, call: tuple[Any, ...]) -> Values:
        subject = Call(*call).subject
        values = self.evaluator.values(path, subject)
        if any(self.binder.overloads(value, facts.INDEX_MEMBER) for value in values):
            return self._result(path, call)
        if any(box[1] == "dict" for box in self.evaluator.boxes(values)):
            return self.evaluator.values(path, (facts.INDEX, subject, None))
        return self.evaluator.values(path, facts.hook(terms.ITEM, subject))

    def _element(self, path: str, whole: Expr, position: int) -> Values:
        """One of the things that a value deconstructs to."""
        found: list[Value] = []
        for value in self.evaluator.values(path, whole):
            if value[0] == BOX and position < len(value[2]):
                found += value[2][position]
            elif value[0] == INSTANCE:
                for name in self.names.body(value[1], value[2]).positions[position : position + 1]:
                    found += self.evaluator.held(self.evaluator.member(path, value, name))
        return merge(found)

    def _targets(self, path: str, call: tuple[Any, ...]) -> list[Target]:
        return self.binder.targets(path, Call(*call))

    def _callee(self, path: str, call: tuple[Any, ...]) -> Values:
        callees = [target.callee for target in self._targets(path, call)]
        # A primary constructor is no symbol of its own: the edge to its type says it all.
        if call[0] == "new":
            callees = [each for each in callees if each[0] != FUNCTION or not self._is_primary(each)]
        return merge(callees) or (BUILT_IN_METHOD if call[0] == "new" and not call[3] else ())

    def _is_primary(self, constructor: Value) -> bool:
        return self.program.read(constructor[1], facts.shape_key(constructor[2])) is not None

    def _result(self, path: str, call: tuple[Any, ...]) -> Values:
        results = [
            self.evaluator.calls.result(path, callee, _in_order(target, Call(*call).arguments))
            for target in self._targets(path, call)
            for callee in self.evaluator.held((target.callee,))
        ]
        # Overloads that could not be told apart say nothing, unless they agree.
        return results[0] if results and all(each == results[0] for each in results) else ()

    def _expected(self, path: str, call: tuple[Any, ...], position: int) -> Values:
        """The type of the parameter that an argument goes to."""
        found: list[Value] = []
        for target in self._targets(path, call):
            if target.callee[0] != META:
                place = position + len(target.receiver)
                place = target.places[place] if target.places else place
                given = _in_order(target, Call(*call).arguments)
                found += self.evaluator.values(
                    path, (facts.PARAMETER, (facts.KNOWN, target.callee), place, given)
                )
        return merge(found)


def _in_order(target: Target, arguments: tuple[Expr, ...]) -> tuple[Expr, ...]:
    given = (*target.receiver, *arguments)
    if not target.places:
        return given
    by_place = dict(zip(target.places, given, strict=True))
    return tuple([by_place.get(place) for place in range(max(by_place) + 1)])


RULES = CSharpRules
