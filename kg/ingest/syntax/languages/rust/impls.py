"""Finds the fields, methods and associated items of a Rust type, through impls, traits and `Deref`."""

from collections.abc import Callable, Iterator

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, LAMBDA, META, NATIVE, SELF, VAR
from kg.ingest.syntax.languages.rust import library, terms
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    SOMETHING_FOREIGN,
    Value,
    Values,
    box_bindings,
    identity,
    instance_of,
    merge,
    substitute,
)

Bindings = dict[str, Values]
_MAX_DEREFS = 8
_BORROWS = (terms.OWNED, terms.SHARED, terms.MUTABLE)
_ANY: Values = ((VAR, "any", ()),)


class Impls:
    def __init__(self, evaluator: Evaluator, traits_in_scope: Callable[[str, str], Values]) -> None:
        self._evaluator, self._program = evaluator, evaluator.program
        self._traits_in_scope = traits_in_scope

    def on_value(self, path: str, owner: Value, name: str) -> Values:
        """`owner.name` as written in `path`: a method, a field or a type that an operator gives."""
        steps = [instance_of(owner)]
        if name == terms.POINTEE:
            return owner[2][0] if owner[:2] == (BOX, "pointer") and owner[2] else (owner,)
        is_method = name.isidentifier()
        for step in steps:
            if found := self._member(path, step, name, needs_self=is_method):
                return found
            if name in library.UNIVERSAL:
                return self._library(path, library.UNIVERSAL[name], step)
            if len(steps) < _MAX_DEREFS and name != terms.TARGET:
                steps += self._member(path, step, terms.TARGET)[:1]
        last = steps[-1]
        is_opaque = last[0] == BOX and last[1] not in library.MEMBERS
        if not is_method:
            return SOMETHING_FOREIGN if is_opaque or owner[0] == FOREIGN else ()
        for step in steps:
            if found := self._blanket(path, step, name):
                return found
        if (
            name in ("project", "project_ref") and name_of(owner) == "Pin"
        ):  # generated; it has the same fields
            return ((NATIVE, (), tuple(steps[1:2])),)
        # Another crate's type may be a pointer to one of ours.
        may_be_ours = is_opaque and any(
            each[0] != BOX and (each,) != _ANY for argument in last[2] for each in argument
        )
        is_theirs = last[0] == BOX and last[1] not in library.POINTERS and not may_be_ours
        return BUILT_IN_METHOD if is_theirs else SOMETHING_FOREIGN

    def on_type(self, path: str, owner: Value, name: str) -> Values:
        """`Owner::name`."""
        if owner[0] == INSTANCE and (variant := self._variant(owner, name)):
            return variant
        outside = owner[0] == BOX
        if outside and (function := library.FUNCTIONS.get(f"{name_of(owner)}.{name}")):
            return self._library(path, function, owner)
        if outside and name in library.CONSTRUCTORS:
            # One of our `From` impls for a library's type is among many that we cannot see.
            made = () if owner[1] in ("Default", "From") else (owner,)
            if name == "new" and not owner[2] and owner[1] not in library.MEMBERS:
                return ((NATIVE, (_ANY,), ((BOX, owner[1], (_ANY,)),)),)
            return ((NATIVE, (), made),)
        if name in library.MEMBERS.get(name_of(owner), ()) and outside and name.isidentifier():
            return BUILT_IN_METHOD
        found = self._member(path, owner, name)
        if found or not name.isidentifier():
            return found
        if name in ("default", "clone"):
            return ((NATIVE, (), (owner,)),)
        return self._blanket(path, owner, name) or (((EXTERNAL, name),) if outside else SOMETHING_FOREIGN)

    def through_trait(self, path: str, owner: Value, trait: Value, name: str) -> Values:
        """`<Owner as Trait>::name`."""
        found = self.in_impl_of(owner, trait, name, needs_self=False)
        if found or trait[0] != INSTANCE:
            return found or (((EXTERNAL, name),) if name.isidentifier() else ())
        return self._in_trait(path, trait, name, owner)

    def in_impl_of(self, owner: Value, trait: Value, name: str, *, needs_self: bool) -> Values:
        return merge(
            [
                member
                for implemented, member, takes_self in self._in_impls(owner, name)
                if takes_self or not needs_self
                if _is_among(trait, implemented, {})
            ]
        )

    def converters(self, owner: Value, trait: str, name: str, source: Values | None) -> Iterator[Value]:
        """The methods in `owner`'s impls of a library trait. With a source, only of `Trait<Source>`."""
        for traits, member, _ in self._in_impls(owner, name):
            for each in traits:
                if each[:2] == (BOX, trait) and (
                    source is None
                    or (
                        source
                        and each[2]
                        and source[0][0] in (INSTANCE, BOX)
                        and _bind(each[2][0], source, {})
                    )
                ):
                    yield member

    def nearest_receiver(self, methods: Values, held: str) -> Values:
        """Of the impls for a type and for its references, those that such a receiver tries first."""
        read = self._program.read
        if not all(each[0] == FUNCTION and read(each[1], terms.impl_of_key(each[2])) for each in methods):
            return methods
        takes = [read(each[1], terms.receiver_key(each[2])) or terms.OWNED for each in methods]
        tried = [borrow + step for step in (held, terms.OWNED) for borrow in _BORROWS]
        best = next((each for each in tried if each in takes), None)
        return tuple([each for each, taken in zip(methods, takes, strict=True) if taken == best]) or methods

    def _variant(self, owner: Value, name: str) -> Values:
        items = self._program.read(owner[1], terms.item_key(owner[2], name))
        return ((META, owner),) if items and items[0][1][0] == facts.CLASS and self._is_type(owner) else ()

    def _is_type(self, value: Value) -> bool:
        return self._program.read(value[1], terms.supertraits_key(value[2])) is None

    def _member(self, path: str, owner: Value, name: str, *, needs_self: bool = False) -> Values:
        """Without dereferencing."""
        kind = owner[0]
        if kind == VAR:
            found = [self._in_trait(path, bound, name, owner) for bound in owner[2]]
            return next(filter(None, found), ())
        if kind == INSTANCE:
            if name.startswith("."):
                return self._field(owner, name)
            own = self._program.remember(self._implemented, owner, name, needs_self)
            if len({value[1:3] for value in own}) > 1 and own[0][0] == FUNCTION:
                own = tuple([each for each in own if self._is_usable(path, each)]) or own
            return own or (() if self._is_type(owner) else self._in_trait(path, owner, name, owner))
        if kind == BOX and owner[1] == "tuple" and name[1:].isdecimal():
            return merge([value for each in owner[2][int(name[1:]) :][:1] for value in each])
        if name == "flatten" and kind == BOX and owner[1] in ("Iterator", "Iter", "Option") and owner[2]:
            inner = [item for each in owner[2][0] for item in self._member(path, each, terms.ITEM)]
            return ((NATIVE, (), ((BOX, owner[1], (merge(inner),)),)),)
        if kind == BOX and (template := library.MEMBERS.get(owner[1], {}).get(name)):
            return self._library(path, template, owner)
        # A library type's own methods come before those of our traits, and we know only the common ones.
        if name_of(owner) and name not in library.COMMON_METHODS and name_of(owner) not in library.POINTERS:
            ours = self._program.remember(self._implemented, owner, name, needs_self)
            return tuple([each for each in ours if each[0] != FUNCTION or self._extends(path, each)])
        return ()

    def _extends(self, path: str, method: Value) -> bool:
        return not self._program.read(method[1], terms.forwards_key(method[2])) and self._is_usable(
            path, method
        )

    def _library(self, path: str, template: facts.Expr, owner: Value) -> Values:
        given = box_bindings(owner[2] if owner[0] == BOX else ()) | {SELF: (owner,)}
        return _filled(self._program.remember(self._evaluator.values, path, template), given)

    def _field(self, owner: Value, name: str) -> Values:
        _, path, key, arguments = owner
        # A pattern does not show whether its name is a variant's or a struct's.
        expr = self._program.read(path, terms.field_key(key, name)) or self._program.read(
            path, terms.field_key(key, name[name.rfind(".") :])
        )
        if expr is None:
            return ()
        found = self._evaluator.values(path, expr)
        given = self._evaluator.members.bindings(path, key, arguments) if arguments else None
        return (substitute(found, given) if given else found) or SOMETHING_FOREIGN

    # Impls

    def _implemented(self, owner: Value, name: str, needs_self: bool) -> Values:
        members = [each for each in self._in_impls(owner, name) if each[2] or not needs_self]
        if members:
            inherent = [member for traits, member, _ in members if not traits]
            return merge(inherent or [member for _, member, _ in members])
        if name == terms.ELEMENT:
            indexes = any(name_of(trait) == "Index" for trait in self.traits_of(owner))
            return self._implemented(owner, terms.OUTPUT, needs_self) if indexes else ()
        found: list[Value] = []
        for trait in self.traits_of(owner) if name.isidentifier() else ():
            if trait[0] == INSTANCE:
                found += self._declared(trait, name, owner)
        adapts = (
            not found and name in library.MEMBERS["Iterator"] and name != terms.ITEM and owner[0] == INSTANCE
        )
        if adapts and any(name_of(trait) == "Iterator" for trait in self.traits_of(owner)):
            items = (BOX, "Iterator", (self._implemented(owner, terms.ITEM, False),))
            return self._member(owner[1], items, name)
        return merge(found)

    def _in_impls(self, owner: Value, name: str) -> Iterator[tuple[Values, Value, bool]]:
        """The trait if any, the member, and whether it takes `self`."""
        key = terms.impl_member_key(name_of(owner), name)
        for path in self._program.providers("rust:" + key):
            for impl, expr, takes_self in self._program.read(path, key):
                if (given := self._match(path, impl, owner)) is not None:
                    traits = self.trait_of(path, impl)
                    for member in _filled(self._evaluator.named(path, expr), given):
                        yield traits, member, takes_self

    def _match(self, path: str, impl: str, owner: Value) -> Bindings | None:
        """What the impl's type parameters are for `owner`, if the impl is for it."""
        given: Bindings = {}
        declared = self._evaluator.values(path, facts.hook(terms.STORED, impl))
        if not _is_among(owner, declared, given):
            return None
        return {name: given.get(name, ()) for name in self._program.read(path, terms.impl_key(impl))[1]}

    def trait_of(self, path: str, impl: str) -> Values:
        trait = self._program.read(path, terms.impl_key(impl))[0]
        return (
            (self._program.remember(self._evaluator.values, path, trait) or SOMETHING_FOREIGN)
            if trait
            else ()
        )

    def traits_of(self, owner: Value) -> Values:
        return self._program.remember(self._traits_of, owner)

    def _traits_of(self, owner: Value) -> Values:
        key = terms.trait_impls_key(name_of(owner))
        found: list[Value] = []
        for path in self._program.providers("rust:" + key):
            for impl in self._program.read(path, key):
                if (given := self._match(path, impl, owner)) is not None:
                    found += substitute(self.trait_of(path, impl), given)
        return tuple(dict.fromkeys(found))

    # Traits

    def supertraits(self, path: str, key: str) -> Values:
        return self._evaluator.values(path, self._program.read(path, terms.supertraits_key(key)))

    def _with_supertraits(self, trait: Value) -> Values:
        found = [trait]
        for each in found:
            if each[0] == INSTANCE:
                given = self._evaluator.members.bindings(*each[1:])
                above = substitute(self._program.remember(self.supertraits, each[1], each[2]), given)
                found += [one for one in above if identity(one) not in map(identity, found)]
        return tuple(found)

    def _in_trait(self, path: str, trait: Value, name: str, receiver: Value) -> Values:
        for each in self._program.remember(self._with_supertraits, trait):
            if each[0] == INSTANCE and (found := self._declared(each, name, receiver)):
                return found
            if each[0] == BOX and (template := library.MEMBERS.get(each[1], {}).get(name)):
                return self._library(path, template, each)
        return ()

    def _declared(self, trait: Value, name: str, receiver: Value) -> Values:
        items = self._program.read(trait[1], terms.item_key(trait[2], name))
        if not items:
            return ()
        given = self._evaluator.members.bindings(*trait[1:]) | {SELF: (receiver,)}
        return _filled(merge([v for _, expr in items for v in self._evaluator.named(trait[1], expr)]), given)

    def _is_usable(self, path: str, method: Value) -> bool:
        """A trait's method can be called only where the trait is in scope."""
        impl = self._program.read(method[1], terms.impl_of_key(method[2]))
        if impl is None:
            traits: Values = ((INSTANCE, method[1], method[2].rpartition(".")[0], ()),)
            if self._is_type(traits[0]):
                return True
        else:
            traits = self.trait_of(method[1], impl)
        return any(trait[0] != INSTANCE or self._is_in_scope(path, trait) for trait in traits)

    def _is_in_scope(self, path: str, trait: Value) -> bool:
        return trait[:3] in self._program.remember(self._traits_in_scope, path, name_of(trait))

    def _blanket(self, path: str, owner: Value, name: str) -> Values:
        """A method of an extension trait: `impl<T: Bound> Trait for T`."""
        if owner[0] == FOREIGN:
            return ()
        found: list[Value] = []
        for file in self._program.providers("rust:" + terms.trait_method_key(name)):
            for key in self._program.read(file, terms.trait_method_key(name)):
                trait = (INSTANCE, file, key, ())
                for impl_path, impl, bounds in self._program.remember(self._blanket_impls, trait):
                    ours = [bound for bound in bounds if bound[0] == INSTANCE]
                    fits = self._is_iterator(owner) if (BOX, "Iterator") in [b[:2] for b in bounds] else None
                    if fits is None:
                        fits = bool(ours) or name not in library.COMMON_METHODS
                    elif name in library.MEMBERS["Iterator"]:
                        fits = False
                    if (
                        fits
                        and all(self._satisfies(owner, bound) for bound in ours)
                        and self._is_in_scope(path, trait)
                    ):
                        members = (
                            self._program.read(impl_path, terms.impl_member_key(terms.BLANKET, name)) or ()
                        )
                        own = [expr for within, expr, _ in members if within == impl]
                        found += self._evaluator.named(impl_path, facts.union(*own))
                        found += () if own else self._declared(trait, name, owner)
        return merge(found)

    def _is_iterator(self, owner: Value) -> bool | None:
        """None if that is not known."""
        if owner[0] == BOX:
            return owner[1] in library.ITERATORS or (False if owner[1] in library.COLLECTIONS else None)
        traits = owner[2] if owner[0] == VAR else self.traits_of(owner)
        return any(name_of(trait) == "Iterator" for trait in traits) or None

    def _blanket_impls(self, trait: Value) -> tuple[tuple[str, str, Values], ...]:
        key = terms.trait_impls_key(terms.BLANKET + name_of(trait))
        return tuple(
            [
                (path, impl, variable[2])
                for path in self._program.providers("rust:" + key)
                for impl in self._program.read(path, key)
                if identity(trait) in map(identity, self.trait_of(path, impl))
                for variable in self._evaluator.values(path, facts.hook(terms.STORED, impl))
                if variable[0] == VAR
            ]
        )

    def _satisfies(self, owner: Value, trait: Value) -> bool:
        direct = owner[2] if owner[0] == VAR else (owner, *self.traits_of(owner))
        known = [each for one in direct for each in self._program.remember(self._with_supertraits, one)]
        return identity(trait) in map(identity, known) or bool(
            self._program.remember(self._blanket_impls, (*trait[:3], ()))
        )


def name_of(value: Value) -> str:
    """A type's name, under which its impls are filed."""
    if value[0] == INSTANCE:
        return facts.last_name(value[2])
    return value[1] if value[0] == BOX else ""


def _is_among(value: Value, patterns: Values, given: Bindings) -> bool:
    wanted = identity(value)
    return any(identity(each) == wanted and _bind((each,), (value,), given) for each in patterns)


def _bind(declared: Values, actual: Values, given: Bindings) -> bool:
    """Learns type parameters. False if the types are known to differ."""
    if not declared or not actual:
        return True
    pattern, value = declared[0], actual[0]
    if pattern[0] == VAR:
        given.setdefault(pattern[1], actual)
        return True
    if value[0] not in (INSTANCE, BOX) or pattern[0] in (FOREIGN, LAMBDA):
        return True
    if identity(value) not in map(identity, declared):
        return False
    return all(_bind(*pair, given) for pair in zip(pattern[-1], value[-1], strict=False))


def _filled(members: Values, given: Bindings) -> Values:
    if len(members) == 1 and members[0][0] == FUNCTION:
        return ((*members[0][:3], tuple(given.items())),)
    return substitute(members, given) if given else members
