"""What Kotlin adds to Java's rules: extensions, companions, properties and top-level functions."""

from collections.abc import Iterable, Iterator, Sequence

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import (
    BOX,
    FUNCTION,
    INSTANCE,
    LAMBDA,
    META,
    MODULE,
    PROPERTY,
    TYPE,
    VAR,
    VARIABLE,
    Expr,
)
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.descriptions import Function
from kg.ingest.syntax.languages.java.lookup import accessible
from kg.ingest.syntax.languages.java.overloads import Level, choose, inferred
from kg.ingest.syntax.languages.java.packages import file_type
from kg.ingest.syntax.languages.java.relations import OBJECT, OPEN, is_ours, split_receiver
from kg.ingest.syntax.languages.java.rules import LANGUAGES, JavaRules
from kg.ingest.syntax.languages.java.terms import Invocation, Traits, method_name
from kg.ingest.syntax.languages.kotlin.library import COMMON_NAMES, EXTENSIONS, FUNCTIONS, TYPE_NAMES
from kg.ingest.syntax.resolve.rules import folder_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    substitute,
)
from kg.model.graph import symbol_id

Functions = tuple[Function, ...]


class KotlinRules(JavaRules):
    NAME = "kotlin"
    GENERICS = TYPE_NAMES

    def lambda_parameters(self, function: Value) -> tuple[Values, ...]:
        return split_receiver(function)[1]

    def receivers(self, path: str, exprs: Iterable[Expr]) -> Iterator[Values]:
        """A class in scope brings its static members, and the companions of it and its ancestors."""
        for receiver in super().receivers(path, exprs):
            yield receiver
            if receiver[0][0] == META:
                yield from filter(None, map(self.types.singleton, self.types.lineage(receiver[0][1])))

    # Properties

    def implicit_field(self, path: str, name: str, receivers: tuple[Expr, ...]) -> Values:
        for receiver, *_ in self.receivers(path, receivers):
            if receiver[0] == META:
                found = self.types.field(receiver[1], name)
                if found and found[0][0] in (META, VARIABLE):
                    return found
            elif receiver[0] == FOREIGN and name in COMMON_NAMES:
                return SOMETHING_FOREIGN
            elif found := self.field_of(path, receiver, name) or self.extension_field(
                path, receiver, name, receivers
            ):
                return found
        return ()

    def field_of(self, path: str, owner: Value, name: str) -> Values:
        if owner[0] not in (INSTANCE, VAR, facts.SUPER):
            return super().field_of(path, owner, name)
        for getter in self.types.methods(owner, method_name(_getter_name(name))):
            if not getter.parameters and getter.value[0] == FUNCTION and getter.value[1].endswith(".java"):
                return ((PROPERTY, *getter.value[1:3], getter.bindings),)
        return self.types.field(owner, name) or self.library_field(owner, name)

    def library_field(self, owner: Value, name: str) -> Values:
        own = super().library_field(owner, name) if name in _PROPERTIES or name.isupper() else ()
        return own or super().library_field(owner, _getter_name(name))

    def extension_field(self, path: str, owner: Value, name: str, receivers: tuple[Expr, ...]) -> Values:
        visible = self._extensions(path, name, terms.extension_name(name), receivers)
        if name in _PROPERTIES:
            visible.append(EXTENSIONS.extensions.get(name, ()))
        for level in self._extension_levels(path, name, visible, self._as_receiver(owner)):
            if len(matches := choose(self.types, level, (), ())) == 1:
                function = matches[0].function
                given = inferred(self.types, matches[0], (), ())
                if not is_ours(function):
                    return substitute(self.types.result(function), given)
                return ((PROPERTY, *function.value[1:3], (*function.bindings, *given.items())),)
        return ()

    # Calls

    def levels(self, path: str, call: Invocation) -> Iterator[Level]:
        if call.form not in (terms.ON_OBJECT, terms.BARE):
            yield from super().levels(path, call)
            return
        levels = self._on_object(path, call) if call.form == terms.ON_OBJECT else self._bare(path, call)
        last_resort = []
        for level in levels:  # a member that does not fit gives way to an extension
            yield level._replace(complete=False) if level.complete else level
            if level.complete:
                last_resort.append(level)
        yield from last_resort

    def _on_object(self, path: str, call: Invocation) -> Iterator[Level]:
        owner = (*self.owners(path, call.target), *SOMETHING_FOREIGN)[0]
        if owner[0] == PACKAGE and (functions := self._declared_in(path, owner, method_name(call.name))):
            yield Level(functions)
        yield from self._members(path, owner, call)
        if owner[0] != PACKAGE or not call.name[:1].isupper():
            yield from self._extension_levels(
                path, call.name, self._callable_extensions(path, call), self._as_receiver(owner)
            )

    def _bare(self, path: str, call: Invocation) -> Iterator[Level]:
        name = call.name
        local = self.evaluator.values(path, call.local)
        yield Level(_plain(self.types.functions([each for each in local if each[0] == FUNCTION])))
        yield from self._invocations(path, local, call)
        extensions = self._callable_extensions(path, call) if call.receivers else []
        for receiver, *_ in self.receivers(path, call.receivers):
            for level in self._members(path, receiver, call):
                yield level._replace(complete=level.complete and name[:1].isupper())
            if receiver[0] != META:
                yield from self._extension_levels(path, name, extensions, self._as_receiver(receiver))
            if receiver[0] == FOREIGN and name in COMMON_NAMES:
                return
        held = self.evaluator.named(path, facts.hook(terms.NAME, name, ()))
        tiers = self.program.remember(self._imported_functions, path, name, method_name(name))
        # A class competes with the functions of its name, which often are its factories.
        ours = bool(held) and held[0][0] not in (EXTERNAL, PACKAGE)
        made = self._constructors(path, held, call) if ours else []
        for functions in tiers or ((),):
            yield Level([*_plain(functions), *made], complete=bool(made))
        if ours:
            yield from self._invocations(path, held, call)
        else:
            yield Level(FUNCTIONS.members.get(name) or self._constructors(path, held, call))

    def _members(self, path: str, owner: Value, call: Invocation) -> Iterator[Level]:
        if owner[0] != FOREIGN:
            yield from self.member_levels(path, owner, call.name)
        if owner[0] == LAMBDA and call.name == "invoke":
            yield from self._invocations(path, (owner,), call)
        elif owner[0] == META and call.form == terms.BARE:
            yield from self._invocations(path, self.types.field(owner[1], call.name), call)
        elif owner[0] not in (BOX, FOREIGN):
            yield from self._invocations(path, JavaRules.field_of(self, path, owner, call.name), call)

    def member_levels(self, path: str, owner: Value, name: str) -> Iterator[Level]:
        if owner[0] != META:
            yield from super().member_levels(path, owner, name)
            return
        for each in self.types.singleton(owner[1]):
            yield from super().member_levels(path, each, name)
        methods = self.usable(path, owner[1], name, self.types.methods(owner[1], method_name(name)))
        yield Level([each for each in methods if each.traits.static or each.value[0] != FUNCTION])

    def usable(self, path: str, owner: Value, name: str, methods: Sequence[Function]) -> Sequence[Function]:
        return _plain(accessible(path, methods))

    def _invocations(self, path: str, named: Values, call: Invocation) -> Iterator[Level]:
        """What calling a class, or a value, runs."""
        if not named:
            return
        if made := self._constructors(path, named, call):
            yield Level(made, complete=True)
        for value in self.evaluator.held(named):
            if value[0] == LAMBDA:
                receiver, parameters = split_receiver(value)
                if receiver is not None and len(call.arguments) > len(parameters):
                    parameters = (receiver, *parameters)
                yield Level([Function(value, parameters, Traits(required=tuple(range(len(parameters)))))])
            elif value[0] in (INSTANCE, META, VAR):
                yield from (Level(level.functions) for level in self.member_levels(path, value, "invoke"))

    def _constructors(self, path: str, named: Values, call: Invocation) -> list[Function]:
        if not named or named[0][0] not in (META, TYPE, EXTERNAL):
            return []
        if named[0][0] != EXTERNAL:
            return [each for one in self.aliased(named[0]) for each in self.constructors_of(one[1])]
        name = named[0][1].rpartition(".")[2]
        if not name[:1].isupper():
            return []
        kind = self.GENERICS.get(name)
        return self.constructors_of(
            (BOX, kind, self.evaluator.each(path, call.types)) if kind else (FOREIGN, name)
        )

    def _imported_functions(self, path: str, name: str, member: str) -> tuple[Functions, ...]:
        """For each tier of the file's scope that has any."""
        tiers = [
            [
                each
                for owner, original in tier
                for each in self._declared_in(path, owner, member.replace(name, original, 1))
            ]
            for tier in self.tiers(path, name)
        ]
        if not tiers[0] and self.program.read(path, terms.import_key(name)):  # a library's comes first
            tiers = [[each for each in functions if each.receiver is not None] for functions in tiers]
        return tuple([tuple(functions) for functions in tiers if functions])

    def _declared_in(self, path: str, owner: Value, member: str) -> list[Function]:
        found: Sequence[Function] = ()
        if owner[0] == PACKAGE:
            found = self.top_level_functions(folder_of(path), owner[1], member)
        elif owner[0] in (META, MODULE):
            found = self.types.methods(owner[1] if owner[0] == META else file_type(owner[1]), member)
        return accessible(path, found)

    # Extensions

    def _as_receiver(self, owner: Value) -> Values:
        if owner[0] == META:
            return self.types.singleton(owner[1])
        return () if owner[0] in (PACKAGE, EXTERNAL, MODULE) or owner == (FOREIGN,) else (owner,)

    def _callable_extensions(self, path: str, call: Invocation) -> list[Sequence[Function]]:
        local = [each for each in self.evaluator.named(path, call.local) if each[0] == FUNCTION]
        ours = self._extensions(path, call.name, method_name(call.name), call.receivers)
        return [self.types.functions(local), *ours, EXTENSIONS.extensions.get(call.name, ())]

    def _extensions(
        self, path: str, name: str, member: str, receivers: tuple[Expr, ...]
    ) -> list[Sequence[Function]]:
        """Our functions under a member's name, scope by scope."""
        found: list[Sequence[Function]] = [
            accessible(path, self.types.methods(receiver, member))
            for receiver, *_ in self.receivers(path, receivers)
            if receiver[0] in (INSTANCE, VAR)
        ]
        return [*found, *self.program.remember(self._imported_functions, path, name, member)]

    def _extension_levels(
        self, path: str, name: str, visible: Iterable[Sequence[Function]], receiver: Values
    ) -> Iterator[Level]:
        for functions in filter(None, visible):
            yield Level([each for each in functions if self._extends(each, name, receiver)], receiver)

    def _extends(self, function: Function, name: str, receiver: Values) -> bool:
        wanted = function.receiver
        if wanted is None:
            return False
        if wanted and (wanted[0] == OBJECT or (wanted[0][0] == VAR and wanted[0][2] in ((), (OBJECT,)))):
            return True
        cost = self.types.cost(receiver, wanted)
        if receiver and cost != OPEN:
            return cost is not None
        # The types do not tell. A name that is in scope still does, unless something else may have it.
        if name in COMMON_NAMES or not is_ours(function):
            return False
        itself = symbol_id(*function.value[1:3])
        methods = (id for each in LANGUAGES for id in self.program.namesakes(each, name) or ())
        return bool(receiver) or all(id == itself for id in methods)


_PROPERTIES = frozenset(
    "size length keys values entries name ordinal indices lastIndex javaClass code".split()
)


def _plain(functions: Iterable[Function]) -> list[Function]:
    return [each for each in functions if each.receiver is None]


def _getter_name(name: str) -> str:
    return name if name[:2] == "is" and name[2:3].isupper() else f"get{name[:1].upper()}{name[1:]}"


RULES = KotlinRules
