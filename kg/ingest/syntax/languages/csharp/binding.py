"""Binds a C# call to a method: gathers the overloads in reach, and keeps the best."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import (
    BOX,
    FUNCTION,
    INSTANCE,
    LAMBDA,
    META,
    NATIVE,
    SUPER,
    VAR,
    Expr,
    signatures_key,
)
from kg.ingest.syntax.languages.csharp import library, terms
from kg.ingest.syntax.languages.csharp.conversions import Conversions
from kg.ingest.syntax.languages.csharp.names import Names
from kg.ingest.syntax.languages.csharp.terms import (
    BY_REFERENCE,
    CONSTRUCTOR,
    INVOKE,
    OPENS_NAMESPACE,
    OPENS_TYPE,
    PROMISED,
    Call,
    Method,
    extensions_key,
    optional_key,
    overloads_key,
)
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.overloads import NEVER, Candidate, best, places
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    PACKAGE,
    Value,
    Values,
    instance_of,
    substitute,
    substitute_each,
)


class Overload(NamedTuple):
    path: str
    method: Method
    parameters: tuple[Values, ...]
    required: int
    repeats: bool
    bindings: tuple[tuple[str, Values], ...] = ()
    level: int = 0  # how far up the ancestors it was first declared

    def has_parameters_of(self, other: "Overload") -> bool:
        mine, theirs = self.method.type_parameters, other.method.type_parameters
        if len(self.parameters) != len(other.parameters) or len(mine) != len(theirs):
            return False
        return self._erased() == other._erased()

    def _erased(self) -> list[tuple[bool, Values]]:
        numbered = {name: ((VAR, at, ()),) for at, name in enumerate(self.method.type_parameters)}
        return [
            (label.startswith(BY_REFERENCE), substitute(each, dict(numbered)))
            for label, each in zip(self.method.labels, self.parameters, strict=True)
        ]


class Target(NamedTuple):
    """What a call runs."""

    callee: Value
    receiver: tuple[Expr, ...] = ()  # where it is the first argument
    places: tuple[int, ...] | None = None  # the parameter of each argument, if they may be out of order


_SOMETHING = Target((FOREIGN,))
_BUILT_IN = Target((NATIVE, (), ((FOREIGN,),)))


class Binder:
    def __init__(self, evaluator: Evaluator, names: Names, conversions: Conversions) -> None:
        self._evaluator, self._program = evaluator, evaluator.program
        self._names, self._conversions = names, conversions

    def targets(self, path: str, call: Call) -> list[Target]:
        if call.form == "name":
            return self._by_name(path, call)
        subjects = self._evaluator.values(path, call.subject)
        if call.form == "value":
            return [Target(each) for each in subjects]
        bind = self._constructors if call.form == "new" else self._on_receiver
        return [target for subject in subjects for target in bind(path, call, subject)]

    def _constructors(self, path: str, call: Call, made: Value) -> list[Target]:
        if made[0] != INSTANCE:
            return [_BUILT_IN]
        chosen = self._best(path, call, self.overloads(made, CONSTRUCTOR))
        return [Target((META, made)), *chosen] if call.name else chosen

    def _by_name(self, path: str, call: Call) -> list[Target]:
        types, namespace = self._names.around(path, call.context)
        for this in types:
            if overloads := self.overloads(this, call.name):
                if chosen := self._best(path, call, overloads):
                    return chosen
                break
        else:
            for _, usings in self._names.levels(path, namespace):
                opened = [value[1] for alias, value in usings if alias == OPENS_TYPE and value[0] == META]
                overloads = tuple([each for owner in opened for each in self.overloads(owner, call.name)])
                if chosen := self._best(path, call, overloads):
                    return chosen
        held = self._names.find(path, call.context, call.name, types_only=False)
        return [Target(each) for each in held if each[0] not in (FUNCTION, META, PACKAGE, EXTERNAL)] or [
            self._library(path, call, types[0] if types else (FOREIGN,)) or _BUILT_IN
        ]

    def _on_receiver(self, path: str, call: Call, receiver: Value) -> list[Target]:
        if receiver[0] == LAMBDA and call.name == INVOKE:
            return [Target(receiver)]
        overloads = self.overloads(receiver, call.name)
        if chosen := self._best(path, call, overloads):
            return chosen
        if not overloads and receiver[0] not in (EXTERNAL, FOREIGN, BOX):
            held = self._evaluator.held(self._evaluator.members.of(path, receiver, call.name, receiver))
            if delegates := [Target(each) for each in held if each[0] == LAMBDA or _is_named(each)]:
                return delegates
        # `Console.Out` is a value, but `Console` is a type.
        is_value = receiver[0] not in (META, SUPER, EXTERNAL) or (
            receiver[0] == EXTERNAL and "." in receiver[1]
        )
        if is_value and (chosen := self._extensions(path, call, receiver)):
            return chosen
        if known := self._library(path, call, receiver):
            return [known]
        if receiver[0] == FOREIGN and not _is_named(receiver):
            return [_SOMETHING]
        is_ours = all(each[0] == INSTANCE for each in self._lineage(receiver))
        return [_SOMETHING if is_ours else _BUILT_IN]

    def _lineage(self, value: Value) -> Values:
        if value[0] == SUPER:
            return self._evaluator.members.ancestors(value[1], value[2])
        return self._evaluator.members.lineage(instance_of(value))

    # Gathering

    def overloads(self, owner: Value, name: str) -> tuple[Overload, ...]:
        """The methods of a type and its ancestors, without those that a nearer one replaces."""
        if owner[0] not in (INSTANCE, META, SUPER, VAR):
            return ()
        return self._program.remember(self._gather, owner, name)

    def _gather(self, owner: Value, name: str) -> tuple[Overload, ...]:
        found: list[Overload] = []
        for level, ancestor in enumerate(self._lineage(owner)):
            for overload in self.declared(ancestor, name):
                for at, nearer in enumerate(found):
                    if nearer.has_parameters_of(overload):
                        if nearer.method.overrides:
                            found[at] = nearer._replace(
                                level=level,
                                method=nearer.method._replace(overrides=overload.method.overrides),
                            )
                        break
                else:
                    found.append(overload._replace(level=level))
            if name == CONSTRUCTOR:
                break
        return tuple(found)

    def declared(self, owner: Value, name: str) -> list[Overload]:
        if owner[0] != INSTANCE:
            return []
        return [
            self.overload(path, Method(*method), self._evaluator.members.bindings(path, key, owner[3]))
            for prefix in ("", PROMISED)
            for path, key in self._names.parts(owner[1], owner[2])
            for method in self._program.read(path, overloads_key(key, prefix + name)) or ()
        ]

    def overload(self, path: str, method: Method, given: dict[str, Values]) -> Overload:
        types, required, repeats, _ = self._program.read(path, signatures_key(method.key))[0]
        given = {name: value for name, value in given.items() if name not in method.type_parameters}
        parameters = substitute_each(self._evaluator.each(path, types), given)
        return Overload(path, method, parameters, required, repeats, tuple(given.items()))

    def _extensions(self, path: str, call: Call, receiver: Value) -> list[Target]:
        everywhere = self._program.remember(self._extensions_named, call.name)
        if not everywhere:
            return []
        extended = call._replace(labels=("", *call.labels), arguments=(call.subject, *call.arguments))
        for namespace, usings in self._names.levels(path, self._names.around(path, call.context)[1]):
            opened = {value[1] for alias, value in usings if alias == OPENS_NAMESPACE and value[0] == PACKAGE}
            opened |= {
                self._names.body(*value[1][1:3]).full_name
                for alias, value in usings
                if alias == OPENS_TYPE and value[0] == META and value[1][0] == INSTANCE
            }
            for reach in ({namespace}, opened):
                overloads = [
                    overload
                    for holder, overload in everywhere
                    if (holder in reach or holder.rpartition(".")[0] in reach)
                    and (
                        not overload.method.optional
                        or self._program.read(path, optional_key("." + call.name))
                    )
                    and self._extends(overload, receiver, call.name)
                ]
                near = self._names.closest(path, [each.path for each in overloads]) if overloads else []
                chosen = self._best(path, extended, [each for each in overloads if each.path in near])
                if chosen := chosen or self._best(path, extended, overloads):
                    return [each._replace(receiver=(call.subject,)) for each in chosen]
        return []

    def _extensions_named(self, name: str) -> tuple[tuple[str, Overload], ...]:
        return tuple(
            [
                (self._names.body(path, holder).full_name, self.overload(path, Method(*method), {}))
                for path in self._program.providers("csharp:" + extensions_key(name))
                for holder, method in self._program.read(path, extensions_key(name))
            ]
        )

    def _extends(self, overload: Overload, receiver: Value, name: str) -> bool:
        """A library's type may have a method of this name itself, but hardly unless the name is common."""
        cost = self._conversions.cost((receiver,), overload.parameters[0], overload.method.type_parameters)
        return cost.most < inf or (cost != NEVER and name not in library.COMMON_METHODS)

    def _library(self, path: str, call: Call, receiver: Value) -> Target | None:
        name, this = call.name, call.subject
        template = library.OBJECT_METHODS.get(name)
        if len(call.type_arguments) == 1:
            template = template or library.FACTORIES.get(name)
        if receiver[0] in (EXTERNAL, BOX) and (static := library.STATIC_METHODS.get(f"{receiver[1]}.{name}")):
            return Target(self._evaluator.values(path, static)[0])
        boxes = [each for each in self._lineage(receiver) if each[0] == BOX]
        for each in boxes:
            template = template or library.BOX_METHODS.get(each[1], {}).get(name)
        if not template and (boxes or call.type_arguments):
            longer = library.LONGER_SEQUENCE_METHODS.get(name) if len(call.arguments) > 1 else None
            template, this = longer or library.SEQUENCE_METHODS.get(name), facts.hook(terms.SEQUENCE, this)
        if template is None:
            return None
        method = self._program.remember(self._evaluator.values, path, template)
        if call.type_arguments:
            method = substitute(
                method, {library.EXPLICIT: self._evaluator.values(path, call.type_arguments[-1])}
            )
        return Target(method[0], (this,))

    # Choosing

    def _best(self, path: str, call: Call, overloads: Iterable[Overload]) -> list[Target]:
        count = len(call.type_arguments)
        placed = [
            (overload, order)
            for overload in overloads
            if count in (0, len(overload.method.type_parameters))
            and (overload.path == path or not overload.method.hidden)
            and (order := _places(overload, call.labels)) is not None
        ]
        if not placed:
            return []
        explicit = self._evaluator.each(path, call.type_arguments)
        given = self._evaluator.each(path, call.arguments)
        candidates = [self._candidate(overload, order, given, explicit) for overload, order in placed]
        if len(candidates) > 1:  # a method that fits hides all those of the ancestors
            level = min((each.rank[-1] for each in candidates if each.surely_fits), default=inf)
            candidates = [each for each in candidates if each.rank[-1] <= level]
        return best(candidates)

    def _candidate(
        self,
        overload: Overload,
        order: tuple[int, ...],
        given: tuple[Values, ...],
        explicit: tuple[Values, ...],
    ) -> Candidate[Target]:
        free = overload.method.type_parameters
        types = [overload.parameters[place] for place in order]
        if explicit:
            types = [substitute(each, dict(zip(free, explicit, strict=True))) for each in types]
            free = ()
        last, spread = len(overload.parameters) - 1, overload.repeats
        if spread and order.count(last) == 1 and order[-1] == last:
            spread = self._conversions.cost(given[-1], types[-1], free).most == inf
        if spread:
            items = self._evaluator.items(overload.path, overload.parameters[last])
            types = [items if place == last else each for place, each in zip(order, types, strict=True)]
        costs = [self._conversions.cost(*pair, free) for pair in zip(given, types, strict=True)]
        if not explicit and not all(_mentions(overload.parameters, name) for name in free):
            costs.append(NEVER)  # nothing could tell its type arguments
        method, uses_defaults = overload.method, len(order) < len(overload.parameters)
        bindings = (*overload.bindings, *zip(method.type_parameters, explicit, strict=False))
        target = Target((FUNCTION, overload.path, method.key, bindings), places=order)
        return Candidate(
            target, costs, types, (bool(method.type_parameters), spread, uses_defaults, overload.level)
        )


def _places(overload: Overload, labels: tuple[str, ...]) -> tuple[int, ...] | None:
    """The parameter that each argument goes to, if they all have one and none is missing."""
    declared = overload.method.labels
    if len(labels) < overload.required or (len(labels) > len(declared) and not overload.repeats):
        return None
    given, names = ([label.lstrip(BY_REFERENCE) for label in each] for each in (labels, declared))
    vararg = len(names) - 1 if overload.repeats else -1
    order = places(given, len(names), names, range(overload.required), vararg)
    for label, at in zip(labels, order or (), strict=False):
        if label.startswith(BY_REFERENCE) != declared[at].startswith(BY_REFERENCE):
            return None
    return order


def _mentions(types: Iterable[Values], name: str) -> bool:
    """Whether a type variable may occur in these types. The arguments of most library types are not kept."""
    return any(
        not values
        or any(
            (each[0] == VAR and each[1] == name)
            or (_is_named(each) and "`" in each[1])
            or (each[0] in (INSTANCE, BOX) and _mentions(each[-1], name))
            or (each[0] == LAMBDA and _mentions((*each[1], each[2]), name))
            for each in values
        )
        for values in types
    )


def _is_named(value: Value) -> bool:
    """Whether it is of a library's type whose name is known."""
    return value[0] == FOREIGN and len(value) > 1
