"""C#'s namespaces, partial types and overrides, and the hooks that its reader writes."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, META, PROPERTY, Definition, Expr, Interface
from kg.ingest.syntax.languages.csharp import library, terms
from kg.ingest.syntax.languages.csharp.binding import Binder, Target
from kg.ingest.syntax.languages.csharp.conversions import Conversions
from kg.ingest.syntax.languages.csharp.names import Names
from kg.ingest.syntax.languages.csharp.terms import (
    GLOBAL_USINGS,
    NAMESPACES,
    PROJECT_REFERENCES,
    Call,
    Method,
    extensions_key,
    joined,
    overrider_key,
)
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, SOMETHING_FOREIGN, Value, Values, merge

_TYPE_KINDS = ("class", "struct", "interface", "suite")


class CSharpRules(Rules):
    NAME, ECOSYSTEM = "csharp", "nuget"
    OVERLOADS = EXTENSIONS = True
    CALLEE_HOOKS = (terms.CALLEE,)
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.PROPERTIES
    COMMON_METHODS = library.COMMON_METHODS

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._names = Names(evaluator)
        self._conversions = Conversions(evaluator, self._names)
        self._binder = Binder(evaluator, self._names, self._conversions)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.NAME: partial(self._names.find, types_only=False),
            terms.TYPE_NAME: partial(self._names.find, types_only=True),
            terms.NAMESPACE: lambda path, name: self._names.namespace(name),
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

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if PROJECT_REFERENCES in interface:
            yield "csharp:project:" + folder_of(path)
        if GLOBAL_USINGS in interface:
            yield "csharp:usings"
        yield from ("csharp:" + key for key in interface if key[0] in "\0%+")
        declared = [name.split(".") for name in interface.get(NAMESPACES, ())]
        around = {".".join(words[: at + 1]) for words in declared for at in range(len(words))}
        yield from ("csharp:namespace:" + name for name in sorted(around))

    # Usings. A specifier is the namespace that the directive stands in, a space, and the name it gives.

    def module(self, folder: str, specifier: str) -> Values:
        around, name = specifier.split(" ")
        if name.partition(".")[0] != "System":  # which projects add to, for the sake of old runtimes
            for _ in range(around.count(".") + 2):
                full_name = joined(around, name)
                if found := self._names.namespace(full_name) or self._names.type_named(folder, full_name):
                    return found
                around = around.rpartition(".")[0]
        return ((EXTERNAL, name),)

    def published_as(self, path: str) -> str | None:
        declared = self.program.read(path, NAMESPACES)
        return self.package_name(" " + declared[0]) if declared and declared[0] else None

    def package_name(self, specifier: str) -> str:
        words = specifier.split(" ")[1].partition("`")[0].split(".")
        return ".".join(words[: {"System": 1, "Microsoft": 3}.get(words[0], 2)])

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        """Of a namespace, the files that declare a name that the importer uses."""
        if module[0] != PACKAGE:
            return [module[1][1]] if module[0] == META else [module[1]] if module[0] == facts.TYPE else []
        found = []
        for name in names:
            if name[0] == ".":
                paths = self.program.providers("csharp:" + extensions_key(name[1:]))
                found += [path for path in paths if module[1] in self.program.read(path, NAMESPACES)]
            else:
                found += self.program.providers("csharp:" + facts.member_key("", joined(module[1], name)))
        return found

    def package_member(self, namespace: str, name: str) -> Values:
        full_name = joined(namespace, name)
        return (
            self._names.type_named("", full_name)
            or self._names.namespace(full_name)
            or ((EXTERNAL, full_name),)
        )

    # Types

    def _other_parts(self, path: str, key: str) -> list[tuple[str, str]]:
        return [part for part in self._names.parts(path, key) if part != (path, key)]

    def members_elsewhere(self, path: str, key: str, name: str) -> Values:
        return merge(
            value
            for other, part in self._other_parts(path, key)
            for value in self.evaluator.entries([other], facts.member_key(part, name))
        )

    def bases_elsewhere(self, path: str, key: str) -> Values:
        return merge(
            base for part in self._other_parts(path, key) for base in self.evaluator.members.bases(*part)
        )

    def _all_bases(self, path: str, key: str) -> list[Value]:
        return [base for part in self._names.parts(path, key) for base in self.evaluator.members.bases(*part)]

    def extension(self, path: str, owner: Value, name: str) -> Values:
        """The elements of a tuple. Extension methods depend on the call, and the binder finds them."""
        if owner[0] == BOX and owner[1].startswith("("):
            for position, label in enumerate((owner[1][1:] + "," * 7).split(",")[: len(owner[2])]):
                if name in (label, f"Item{position + 1}"):
                    return tuple(owner[2][position])
        return SOMETHING_FOREIGN if owner[0] == BOX else ()

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        """A base list does not say which name is a class, so these edges wait for resolution."""
        if definition.kind in _TYPE_KINDS:
            for base in self.evaluator.members.bases(path, definition.key):
                if base[0] == INSTANCE and base[1:3] != (path, definition.key):
                    implements = self._is_interface(base) and definition.kind != "interface"
                    yield "IMPLEMENTS" if implements else "INHERITS", base[1], base[2]
        elif definition.kind in ("method", "property", "test"):
            yield from (("OVERRIDES", *each) for each in self._overridden(path, definition))

    def _is_interface(self, value: Value) -> bool:
        return self._names.body(value[1], value[2]).kind == "interface"

    def _overridden(self, path: str, definition: Definition) -> Iterable[tuple[str, str]]:
        if not (known := self.program.read(path, overrider_key(definition.key))):
            return
        owner, entry, named = known
        method = Method(*entry)
        own = self._binder.overload(path, method, {}) if definition.kind != "property" else None
        bases = self.evaluator.values(path, named) or self._all_bases(path, owner)
        for base in bases:
            if base[0] != INSTANCE or not (method.overrides or self._is_interface(base)):
                continue
            for ancestor in self.evaluator.members.lineage(base):
                if own:
                    declared = self._binder.declared(ancestor, definition.name)
                    found = [(each.path, each.method.key) for each in declared if own.has_parameters_of(each)]
                elif ancestor[0] == INSTANCE:
                    members = self.evaluator.members.declared(ancestor[1], ancestor[2], definition.name)
                    found = [each[1:3] for each in members if each[0] == PROPERTY]
                else:
                    continue
                if found:
                    yield found[0]
                    break

    # Hooks

    def _attribute(self, path: str, short: Expr, full: Expr) -> Values:
        found = self.evaluator.named(path, full)
        return found if found and found[0][0] == META else self.evaluator.named(path, short)

    def _whole(self, path: str, key: str) -> Values:
        """A partial type, under the one name that all its parts go by."""
        return ((META, (INSTANCE, *self._names.parts(path, key)[0], ())),)

    def _base_class(self, path: str, key: str) -> Values:
        """The base class."""
        ancestors = self._all_bases(path, key)
        return tuple([base for base in ancestors if base[0] == INSTANCE and not self._is_interface(base)][:1])

    def _nullable(self, path: str, inner: Expr) -> Values:
        values = self.evaluator.values(path, inner)
        return ((BOX, "nullable", (values,)),) if any(map(self._conversions.is_struct, values)) else values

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
            if not found and value[0] == INSTANCE and self._binder.overloads(value, "GetEnumerator"):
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
        if any(self._binder.overloads(value, facts.INDEX_MEMBER) for value in values):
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
                for name in self._names.body(value[1], value[2]).positions[position : position + 1]:
                    found += self.evaluator.held(self.evaluator.member(path, value, name))
        return merge(found)

    def _targets(self, path: str, call: tuple[Any, ...]) -> list[Target]:
        return self._binder.targets(path, Call(*call))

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
