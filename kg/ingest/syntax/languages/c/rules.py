"""What the names, calls and operators of C and C++ lead to."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, CLOSURE, INSTANCE, META, TYPE, VARIABLE, Definition, Expr, Interface
from kg.ingest.syntax.languages.c import library, terms
from kg.ingest.syntax.languages.c.definitions import Definitions, namespace, provider
from kg.ingest.syntax.languages.c.includes import Includes, file_provider, is_header
from kg.ingest.syntax.languages.c.names import Names
from kg.ingest.syntax.languages.c.overloads import Overloads
from kg.ingest.syntax.languages.c.terms import HANDLE, POINTER, Arguments, Const
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import Hooks, Rules
from kg.ingest.syntax.resolve.values import EXTERNAL, FOREIGN, SOMETHING_FOREIGN, Value, Values, merge

_BUILT_IN: Values = ((BOX, "", ()),)
_MAX_ARROWS = 4


class CRules(Rules):
    NAME = ECOSYSTEM = "c"
    OVERLOADS = True
    CALLEE_HOOKS = (terms.RUN, terms.RUN_ON, terms.INITIALISED)
    CALL_METHOD = "operator()"
    NATIVES = library.NATIVES
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.BOX_MEMBERS
    COMMON_METHODS = library.COMMON_METHODS

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._includes = Includes(self.program)
        self._definitions = Definitions(evaluator, self._includes)
        self._names = Names(evaluator, self._includes, self._definitions)
        self._overloads = Overloads(evaluator, self._definitions)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.NAME: self._names.unqualified,
            terms.QUALIFIED: self._names.qualified,
            terms.NAMESPACE: lambda path, scope: (namespace(scope),),
            terms.DECLARED: self._declared,
            terms.SPECIALISED: self._specialised,
            terms.CHOSEN: self._chosen,
            terms.RUN: self._run,
            terms.RUN_ON: self._run_on,
            terms.INITIALISED: self._initialised,
            terms.OPERATED: self._operated,
        }

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        yield file_provider(path)
        shared = "@!%+" if is_header(path) else "@!%"
        yield from (provider(key) for key in interface if key[0] in shared)

    def module(self, folder: str, specifier: str) -> Values:
        files = self.program.remember(self._includes.candidates, folder, specifier)
        if not files:
            return ((EXTERNAL, specifier),)
        return self.modules([files[0]]) if len(files) == 1 else ()

    def package_name(self, specifier: str) -> str:
        names = [name for name in specifier[1:].split("/") if name.strip(".")]
        return posixpath.splitext(names[0])[0] if names else specifier[1:]

    def _declared(self, path: str, scope: str, name: str, role: int, declared: Expr) -> Values:
        found = self._definitions.of_declared(path, scope, name, role)
        if role == terms.TYPE:
            return found or ((EXTERNAL, name),)
        return found or self.evaluator.values(path, declared) or _BUILT_IN

    def _specialised(self, path: str, template: Expr, types: tuple[Expr, ...]) -> Values:
        found: list[Value] = []
        for value in self.evaluator.named(path, template):
            if value[0] == CLOSURE:
                members, arguments = self.evaluator.members, self.evaluator.each(path, types)
                if members.bindings(value[1], value[2], arguments):  # an overload that is no template is out
                    found.append(members.specialised(value, arguments))
            elif value[0] in (META, TYPE):
                found += [
                    (META, each) for each in self.evaluator.values(path, facts.instance(template, types))
                ]
            else:
                found.append(value)
        return merge(found)

    # Calls

    def _callees(self, path: str, callee: Expr, arguments: Arguments) -> Values:
        found = self.evaluator.named(path, callee)
        if any(value[0] == TYPE for value in found):
            return tuple([(META, each) for each in self.evaluator.values(path, facts.instance(callee))])
        if found == SOMETHING_FOREIGN and arguments and callee and callee[:2] == (facts.HOOK, terms.NAME):
            classes = [
                each
                for given in self.evaluator.each(path, arguments)
                for each in given
                if each[0] == INSTANCE
            ]
            return (
                merge([v for each in classes for v in self._names.in_namespace_of(path, each, callee[3])])
                or found
            )
        return found

    def _choose(self, path: str, callees: Values, arguments: Arguments, const: Const) -> Values:
        declarations, others = [], []
        for callee in callees:
            if callee[0] == CLOSURE:
                declarations.append(callee)
                continue
            held = self.evaluator.held((callee,)) if callee[0] == VARIABLE else (callee,)
            objects = tuple([each for each in held if each[0] == INSTANCE])
            operators = self.evaluator.member_of_any(path, objects, self.CALL_METHOD)
            declarations += [each for each in operators if each[0] == CLOSURE]
            if callee[0] != INSTANCE:
                others.append(callee)
        return (*self._overloads.choose(path, declarations, arguments, const), *others)

    def _chosen(self, path: str, callee: Expr, arguments: Arguments, const: Const) -> Values:
        return self._choose(path, self._callees(path, callee, arguments), arguments, const)

    def _run(self, path: str, callee: Expr, arguments: Arguments, const: Const) -> Values:
        chosen = self._chosen(path, callee, arguments, const)
        if callee and callee[:2] == (facts.HOOK, terms.QUALIFIED):
            chosen = merge([each for value in chosen for each in self._definitions.without_dispatch(value)])
        return self._defined(path, chosen, arguments)

    def _run_on(self, path: str, receiver: Expr, name: str, arguments: Arguments, const: Const) -> Values:
        """The linker takes the member of this, and so still sees when a receiver is not known."""
        receivers = tuple([each for each in self.evaluator.values(path, receiver) if each[0] != facts.VAR])
        if not receivers:
            return ()
        chosen = self._choose(path, self.evaluator.member_of_any(path, receivers, name), arguments, const)
        return ((BOX, terms.SELECTION, (self._defined(path, chosen, arguments),)),)

    def _defined(self, path: str, chosen: Values, arguments: Arguments) -> Values:
        declarations = [value for value in chosen if value[0] == CLOSURE]
        definitions = [self._definitions.of_function(path, value) for value in declarations]
        # If an overload without a definition may be the one, the others are not certain.
        is_certain = (
            all(definitions) or len({self._definitions.function(v).spelling for v in declarations}) < 2
        )
        found = [value for each in definitions for value in each] if is_certain else []
        for value in chosen:
            if value[0] == META and value[1][0] == INSTANCE:
                is_class = self.program.read(value[1][1], terms.scope_key(value[1][2]))
                found += (value, *self._constructors(path, value[1], arguments)) if is_class else _BUILT_IN
            elif value[0] == META:
                found += _BUILT_IN if value[1][0] in (BOX, FOREIGN) else ()
            elif value[0] != CLOSURE:
                found.append(value)
        return merge(found)

    def _constructors(self, path: str, made: Value, arguments: Arguments) -> Values:
        declared = self.evaluator.members.declared(made[1], made[2], terms.CONSTRUCTOR)
        declarations = [each for each in declared if each[0] == CLOSURE]
        if arguments and arguments[0] == terms.BRACES:
            spelled = {each: "".join(self._definitions.function(each).spelling[:1]) for each in declarations}
            if listed := [each for each in declarations if "initializer_list" in spelled[each]]:
                declarations, arguments = listed, (None,)
            else:
                arguments = arguments[1:]
        if arguments and len(arguments) == 1 and self._is_copy(path, made, arguments[0]):
            # The compiler writes the copy constructor if the class does not.
            declarations = [
                each
                for each in declarations
                if any(
                    value[:3] == made[:3]
                    for first in self._definitions.parameters(each)[:1]
                    for value in first
                )
            ]
        return self._defined(path, tuple(self._overloads.choose(path, declarations, arguments, None)), None)

    def _is_copy(self, path: str, made: Value, argument: Expr) -> bool:
        values = self.evaluator.values(path, argument)
        return any(base[:3] == made[:3] for each in values for base in self.evaluator.members.lineage(each))

    def _initialised(self, path: str, target: Expr, arguments: Arguments) -> Values:
        found: list[Value] = []
        is_field = any(value[0] == INSTANCE for value in self.evaluator.named(path, target))
        for made in self._definitions.owners(path, target):
            if made[0] != INSTANCE:
                continue
            # The field may be a reference, which is bound and not constructed.
            given = [each for each in arguments or () if each != terms.BRACES]
            first = given[0] if is_field and len(given) == 1 else facts.PLAIN
            if self.evaluator.values(path, first) and not self._is_copy(path, made, first):
                found += self._constructors(path, made, arguments)
        return merge(found) or _BUILT_IN

    # Operators

    def _operated(self, path: str, operand: Expr, operator: str) -> Values:
        values = self.evaluator.values(path, operand)
        return merge(
            [result for value in values for result in self._operate(path, value, operator, _MAX_ARROWS)]
        )

    def _operate(self, path: str, value: Value, operator: str, arrows: int) -> Values:
        if value[0] == INSTANCE and arrows:
            method = "begin" if operator == ":" else "operator" + operator
            declarations = [each for each in self.evaluator.member(path, value, method) if each[0] == CLOSURE]
            results = merge([v for each in declarations for v in self.evaluator.calls.result(path, each, ())])
            if declarations and operator in ("*", "[]", "<<"):
                return results
            if declarations:
                then = "*" if operator == ":" else operator
                return merge([v for each in results for v in self._operate(path, each, then, arrows - 1)])
        if operator == "<<":
            return ()
        for _, kind, types in self.evaluator.boxes((value,)):
            first, second = (*types, (), ())[:2]
            if kind in (POINTER, HANDLE, "list"):
                return first
            if kind == "dict":
                return ((BOX, "tuple", (first, second)),) if operator == ":" else second
        return SOMETHING_FOREIGN if value[0] == FOREIGN else (value,) if value[0] == facts.LAMBDA else ()

    # Overrides

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        if definition.kind != "method" or not self.program.read(path, terms.function_key(definition.key)):
            return
        method = (CLOSURE, path, definition.key, ())
        for owner in self._definitions.owners_of_scope(path, self._definitions.function(method).scope):
            if owner[0] != INSTANCE:
                continue
            ancestors = [
                each for each in self.evaluator.members.ancestors(*owner[1:3]) if each[0] == INSTANCE
            ]
            overridden = {each[1:3]: found for each in ancestors if (found := self._same_in(each, method))}
            hidden: set[Value] = set()
            for place, base in overridden.items():
                above = [
                    each[1:3] for each in self.evaluator.members.ancestors(*place) if each[0] == INSTANCE
                ]
                line = [overridden[each] for each in (place, *above) if each in overridden]
                if place not in hidden and any(self._definitions.function(each).virtual for each in line):
                    targets = self._definitions.of_function(path, base)
                    yield from (("OVERRIDES", each[1], each[2]) for each in targets)
                    hidden.update(above if targets else ())

    def _same_in(self, base: Value, method: Value) -> Value | None:
        declared = self.evaluator.members.declared(base[1], base[2], self._definitions.function(method).name)
        same = (v for v in declared if v[0] == CLOSURE and self._definitions.have_same_types(method, v))
        return next(same, None)


RULES = CRules
