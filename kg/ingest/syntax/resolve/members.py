"""Finds a member of a type, through its ancestors."""

from typing import TYPE_CHECKING

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, META, NATIVE, PROPERTY, RECORD, SELF, SUPER, VAR
from kg.ingest.syntax.resolve.values import (
    FOREIGN,
    SOMETHING_FOREIGN,
    Value,
    Values,
    box_bindings,
    merge,
    substitute,
)

if TYPE_CHECKING:
    from kg.ingest.syntax.resolve.evaluator import Evaluator

_MAX_ANCESTORS = 100
BUILT_IN_METHOD: Values = ((NATIVE, (), SOMETHING_FOREIGN),)


class Members:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._program = evaluator.program

    def of(self, path: str, owner: Value, name: str, receiver: Value) -> Values:
        """The member, with its type variables filled in for `receiver`."""
        kind = owner[0]
        if kind == INSTANCE:
            found = self._program.remember(self._find, owner[1], owner[2], name, False)
            return self._bound(found, owner, receiver)
        if kind == VAR:
            if len(owner[2]) == 1:
                return self.of(path, owner[2][0], name, receiver)
            return merge([value for bound in owner[2] for value in self.of(path, bound, name, receiver)])
        if kind == META:
            if owner[1][0] in (INSTANCE, VAR) and self._evaluator.rules(path).STATICS_APART:
                apart = self.of(path, owner[1], facts.STATIC + name, owner[1])
                if apart and apart != SOMETHING_FOREIGN:
                    return apart
            return self.of(path, owner[1], name, owner[1])
        if kind == SUPER:
            this = (INSTANCE, owner[1], owner[2], ())
            found = self._program.remember(self._find, owner[1], owner[2], name, True)
            return self._bound(found, this, (VAR, SELF, (this,)))
        if kind == RECORD:
            values = self._program.remember(self._own, owner[1], owner[2], name)
            return substitute(values, dict(owner[3])) if owner[3] else values
        if kind == BOX:
            return self._of_box(path, owner, name)
        if kind == FOREIGN:
            return SOMETHING_FOREIGN
        rules = self._evaluator.rules(path)
        if (own := rules.BOX_MEMBERS.get("function", {}).get(name)) is not None:
            return substitute(self._evaluator.values(path, own), {"0": (owner,)})
        return self._program.remember(self._own, owner[1], owner[2], name) if kind == FUNCTION else ()

    def _bound(self, found: Values, owner: Value, receiver: Value) -> Values:
        if not found:
            return found
        given = self.bindings(owner[1], owner[2], owner[3]) if owner[3] else {}
        if len(found) == 1 and not given and found[0][0] in (FUNCTION, PROPERTY) and not found[0][3]:
            return ((*found[0][:3], ((SELF, (receiver,)),)),)  # by far the commonest case
        given[SELF] = (receiver,)
        return substitute(found, given)

    def bindings(self, path: str, key: str, arguments: tuple[Values, ...]) -> dict[str, Values]:
        shape = self._program.read(path, facts.shape_key(key))
        return dict(zip(shape[1], arguments, strict=False)) if shape else {}

    def specialised(self, function: Value, arguments: tuple[Values, ...]) -> Value:
        """A generic function with the type arguments that are written after its name."""
        given = dict(function[3]) | self.bindings(function[1], function[2], arguments)
        return (*function[:3], tuple(given.items()))

    def _own(self, path: str, key: str, name: str) -> Values:
        return self._evaluator.named(path, self._program.read(path, facts.member_key(key, name)))

    def _find(self, path: str, key: str, name: str, inherited_only: bool) -> Values:
        """In terms of the type's own type variables."""
        rules, calls = self._evaluator.rules(path), self._evaluator.calls
        gathers = rules.OVERLOADS and name not in rules.CONSTRUCTORS
        found = () if inherited_only else self.declared(path, key, name)
        if found and not gathers:
            return found
        foreign: Values = ()
        for base in self.ancestors(path, key):
            if found and not (gathers and found[0][0] == FUNCTION):
                break
            if base[0] == INSTANCE:
                inherited = self.declared(base[1], base[2], name)
                if inherited and base[3]:
                    inherited = substitute(inherited, self.bindings(*base[1:]))
                if found:  # only the overloads that nothing nearer overrides
                    inherited = tuple(
                        [
                            each
                            for each in inherited
                            if each[0] == FUNCTION and not any(calls.overrides(own, each) for own in found)
                        ]
                    )
                found += inherited
            elif not found and (found := self.of(path, base, name, base)) in (
                SOMETHING_FOREIGN,
                BUILT_IN_METHOD,
            ):
                found, foreign = (), SOMETHING_FOREIGN
        return found or foreign

    def declared(self, path: str, key: str, name: str) -> Values:
        """A member that the type declares itself."""
        expr, rules = self._program.read(path, facts.member_key(key, name)), self._evaluator.rules(path)
        if not expr:
            return rules.members_elsewhere(path, key, name)
        own = self._evaluator.named(path, expr)
        return merge((*own, *rules.members_elsewhere(path, key, name))) if rules.OVERLOADS else own

    def _of_box(self, path: str, box: Value, name: str) -> Values:
        members = self._evaluator.rules(path).BOX_MEMBERS.get(box[1], {})
        template = members.get(name) or members.get("*")
        if template is None:
            return BUILT_IN_METHOD
        return substitute(
            self._program.remember(self._evaluator.values, path, template), box_bindings(box[2])
        )

    def lineage(self, value: Value) -> Values:
        """A value's type and then its ancestors, with their type arguments."""
        if value[0] == VAR:
            return tuple([each for bound in value[2] for each in self.lineage(bound)])
        if value[0] != INSTANCE:
            return (value,)
        ancestors = self.ancestors(value[1], value[2])
        if ancestors and value[3]:
            given = self.bindings(*value[1:])
            ancestors = tuple([each for ancestor in ancestors for each in substitute((ancestor,), given)])
        return (value, *ancestors)

    def bases(self, path: str, key: str) -> Values:
        """What this declaration of a type says that it extends or implements."""
        shape = self._program.read(path, facts.shape_key(key))
        return tuple(
            [base for expr in shape[0] for base in self._evaluator.values(path, expr)] if shape else ()
        )

    def ancestors(self, path: str, key: str) -> Values:
        return self._program.remember(self._linearise, path, key)

    def _linearise(self, path: str, key: str) -> Values:
        bases = (*self.bases(path, key), *self._evaluator.rules(path).bases_elsewhere(path, key))
        lines = [self.lineage(base) for base in bases]
        if len(lines) == 1:
            ordered = list(lines[0])
        elif self._evaluator.rules(path).NEAREST_BASE_WINS:
            ordered = [line[step] for step in range(_MAX_ANCESTORS) for line in lines if step < len(line)]
        else:  # a shared ancestor comes after all that extend it
            everyone = [each for line in lines for each in line]
            last = {each[:3]: position for position, each in enumerate(everyone)}
            ordered = [each for position, each in enumerate(everyone) if last[each[:3]] == position]
        return tuple([each for each in ordered[:_MAX_ANCESTORS] if each[:3] != (INSTANCE, path, key)])
