"""Finds what a name means in Java, and which functions a call may mean."""

from collections.abc import Iterable, Iterator, Sequence

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, META, MODULE, PROPERTY, VAR, Expr
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.descriptions import Function, taking_anything
from kg.ingest.syntax.languages.java.library import JDK
from kg.ingest.syntax.languages.java.overloads import Level
from kg.ingest.syntax.languages.java.packages import PackageRules, file_type, only_types
from kg.ingest.syntax.languages.java.terms import Invocation, Traits
from kg.ingest.syntax.resolve.rules import folder_of
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, Value, Values, merge


class LookupRules(PackageRules):
    GENERICS = {name: name for name in JDK.types}  # noqa: RUF012

    def receivers(self, path: str, exprs: Iterable[Expr]) -> Iterator[Values]:
        """A lambda that turns out to have no receiver is left out."""
        for expr in exprs:
            if (
                expr and expr[0] == INSTANCE and not expr[2] and expr[1][0] == facts.CLASS
            ):  # nearly all are `this`
                yield ((INSTANCE, path, expr[1][1], ()),)
            elif values := self.evaluator.values(path, expr):
                yield values

    def global_name(self, path: str, name: str) -> Values:
        """A type."""
        return only_types(self._imported(path, name)) or self.undeclared("", name)

    def _imported(self, path: str, name: str) -> Values:
        """A name from the file's imports or its package."""
        imported = self.program.read(path, terms.import_key(name))
        if not imported and (own := self.types.field(file_type(path), name)):
            return own
        for tier in self.tiers(path, name):
            for owner, original in tier:
                if owner[0] == PACKAGE:
                    found = self.top_level(folder_of(path), owner[1], original)
                else:
                    found = self.field_of(path, owner, original) if owner[0] != EXTERNAL else ()
                if found:
                    return found
            if imported:
                return ((EXTERNAL, imported[0]),)
        return ()

    def type_named(self, path: str, name: str, classes: tuple[str, ...]) -> Values:
        for key in classes:
            found = self.types.field((INSTANCE, path, key, ()), name)
            if found and found[0][0] == META:
                return found
        return self.evaluator.named(path, (facts.GLOBAL, name))

    def selected_type(self, path: str, owner: Expr, name: str) -> Values:
        owners = [each for value in self.evaluator.named(path, owner) for each in self.aliased(value)]
        return merge([value for each in owners for value in self.nested_type(folder_of(path), each, name)])

    def value_named(self, path: str, name: str, receivers: tuple[Expr, ...]) -> Values:
        return self.implicit_field(path, name, receivers) or self.program.remember(self._global, path, name)

    def _global(self, path: str, name: str) -> Values:
        return self._imported(path, name) or self.undeclared("", name)

    def implicit_field(self, path: str, name: str, receivers: tuple[Expr, ...]) -> Values:
        for receiver in self.receivers(path, receivers):
            if found := self.types.field(receiver[0], name):
                return found
        return ()

    def selected_field(self, path: str, owner: Expr, name: str, receivers: tuple[Expr, ...]) -> Values:
        found: list[Value] = []
        for each in self.owners(path, owner):
            found += self.field_of(path, each, name) or self.extension_field(path, each, name, receivers)
        return tuple(found)

    def owners(self, path: str, expr: Expr) -> Values:
        """What stands before a dot."""
        named = self.evaluator.named(path, expr)
        if len(named) == 1 and named[0][0] in (INSTANCE, BOX):
            return named
        return self.evaluator.held(self.aliased(named[0]) if len(named) == 1 else named)

    def field_of(self, path: str, owner: Value, name: str) -> Values:
        kind = owner[0]
        if kind == PACKAGE:
            return self.top_level(folder_of(path), owner[1], name) or self.undeclared(owner[1], name)
        if kind == MODULE:
            return self.types.field(file_type(owner[1]), name)
        if kind == META:
            found = (self.types.field(each, name) for each in (*self.types.singleton(owner[1]), owner[1]))
            return next(filter(None, found), ())
        if kind == EXTERNAL:
            known = self.library_field(self.library_class(owner), name) if name.isupper() else ()
            return known or self.nested_type("", owner, name)
        return self.library_field(owner, name) if kind == BOX else self.types.field(owner, name)

    def extension_field(self, path: str, owner: Value, name: str, receivers: tuple[Expr, ...]) -> Values:
        return ()

    def library_field(self, owner: Value, name: str) -> Values:
        return next(map(self.types.result, self.types.library_methods(owner, name)), ())

    def library_class(self, external: Value) -> Value:
        name = external[1].rpartition(".")[2]
        return (BOX, self.GENERICS.get(name, name), ())

    # Candidates for a call

    def levels(self, path: str, call: Invocation) -> Iterator[Level]:
        if call.form == terms.ON_OBJECT:
            for owner in self.owners(path, call.target):
                yield from self.member_levels(path, owner, call.name)
        elif call.form == terms.BARE:
            for receiver in self.receivers(path, call.receivers):
                if levels := list(self.member_levels(path, receiver[0], call.name)):
                    yield from levels
                    return  # the innermost class with a method of the name hides all others
            for tier in self.tiers(path, call.name):
                found = [each for owner, name in tier for each in self.member_levels(path, owner, name)]
                yield Level([function for level in found for function in level.functions])
                if self.program.read(path, terms.import_key(call.name)):
                    return
        else:
            for made in self.evaluator.values(path, call.target):
                yield Level(self.constructors_of(made), complete=True)

    def member_levels(self, path: str, owner: Value, name: str) -> Iterator[Level]:
        kind = owner[0]
        if kind == META:
            for each in dict.fromkeys((*self.types.singleton(owner[1]), owner[1])):
                yield from self.member_levels(path, each, name)
        elif kind == MODULE:
            yield from self.member_levels(path, file_type(owner[1]), name)
        elif kind == EXTERNAL:
            yield from self.member_levels(path, self.library_class(owner), name)
        elif kind != PACKAGE:
            methods, library, complete = self.types.candidates(owner, name)
            if ours := kind != BOX and self.usable(path, owner, name, methods):
                yield Level(ours, (), complete)
            if library:
                yield Level(library)

    def usable(self, path: str, owner: Value, name: str, methods: Sequence[Function]) -> Sequence[Function]:
        """A type's methods of one name, as this file can call them."""
        found = accessible(path, methods)
        # Java passes the receiver of a Kotlin extension as the first argument.
        return [each if each.receiver is None else _as_static(each) for each in found] or self._getter(
            owner, name
        )

    def _getter(self, owner: Value, name: str) -> list[Function]:
        """The accessor that Kotlin or Lombok writes for a property or field."""
        if name[:3] not in ("get", "set") and name[:2] != "is":
            return []
        plain = name if name[0] == "i" else name[3:4].lower() + name[4:]
        found = self.types.field(owner, plain)
        if not found:
            return []
        value: Value = (facts.NATIVE, (), () if name[0] == "s" else self.evaluator.held(found))
        if found[0][0] == PROPERTY:
            value = (FUNCTION, *found[0][1:3], ())
        bindings = found[0][3] if found[0][0] == PROPERTY else ()
        count = int(name[0] == "s")
        return [Function(value, ((),) * count, Traits(required=(0,) * count), bindings=bindings)]

    def constructors_of(self, made: Value) -> list[Function]:
        if made[0] != INSTANCE:
            function = self.types.as_function(made)
            if function:  # Kotlin's `Runnable { }`
                return [Function((facts.NATIVE, (), (made,)), ((function,),), Traits())]
            if made[0] == BOX and not made[2] and any(each[1] == "Collection" for each in JDK.lineage(made)):
                element = ((VAR, "E", ()),)
                copy = (facts.NATIVE, (), ((BOX, made[1], (element,)),))
                return [Function(copy, (((BOX, "Iterable", (element,)),),), Traits(variables=("E",)))]
            return [taking_anything((made,))]
        shape = self.program.read(made[1], facts.shape_key(made[2]))
        variables = shape[1] if shape and not made[3] else ()
        found = self.types.declared(made, terms.CONSTRUCTOR)
        if variables:
            made = (*made[:3], tuple([((VAR, name, ()),) for name in variables]))
        if not found and self.program.read(made[1], terms.abstract_key(made[2])):
            found = [Function((facts.NATIVE, (), ()), ((made,),), Traits())]
        elif not found and made[1].endswith(".java"):  # the default one, or one that Lombok writes
            found = [taking_anything(())]
        return [
            each._replace(
                makes=made, traits=each.traits._replace(variables=variables + each.traits.variables)
            )
            for each in found
        ]


def accessible(path: str, functions: Iterable[Function]) -> list[Function]:
    return [each for each in functions if not each.traits.private or each.value[1] == path]


def _as_static(extension: Function) -> Function:
    traits = extension.traits
    traits = traits._replace(
        required=(0, *(at + 1 for at in traits.required)), vararg=traits.vararg + (traits.vararg >= 0)
    )
    parameters = (extension.receiver or (), *extension.parameters)
    return extension._replace(parameters=parameters, traits=traits, receiver=None)
