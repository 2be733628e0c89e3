"""Rust's rules: the hooks that the reader emits, imports, and the edges that impls imply."""

from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, FUNCTION, INSTANCE, LAMBDA, RECORD, VAR, Definition, Expr, Interface
from kg.ingest.syntax.languages.rust import library, terms
from kg.ingest.syntax.languages.rust.crates import DECLARER, module_files
from kg.ingest.syntax.languages.rust.impls import Impls
from kg.ingest.syntax.languages.rust.paths import Paths
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of
from kg.ingest.syntax.resolve.values import EXTERNAL, Value, Values, instance_of, merge, substitute


class RustRules(Rules):
    NAME = ECOSYSTEM = "rust"
    CLASSES_ARE_CALLED = False
    OVERLOADS = True  # several impls of one trait, such as `From`
    # Every member is looked up as an extension: which impl applies depends on type arguments and imports.
    ONLY_EXTENSIONS = True
    GENERICS = library.GENERICS
    COMMON_METHODS = library.COMMON_METHODS

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self._impls = Impls(evaluator, lambda path, name: self._paths.traits_in_scope(path, name))
        self._paths: Paths = Paths(evaluator, self._impls.on_type)

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.PATH: self._path,
            terms.ASSOCIATED: self._associated,
            terms.STORED: lambda path, key: self.evaluator.values(
                path, self.program.read(path, facts.value_key(key))
            ),
            terms.ARGUMENT: self._argument,
            terms.COMPLETED: lambda path, *exprs: _completed(*self.evaluator.each(path, exprs)),
            terms.SPECIALISED: self._specialised,
            terms.DISPATCHED: self._dispatched,
            terms.CONVERTED: self._converted,
            terms.FILE: self._paths.crates.declared,
        }

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from ("rust:" + key for key in interface if key.startswith(terms.PROVIDED))
        declared = [module_files(path, *each[2:]) for each in interface.get(terms.FILES, ())]
        yield from sorted({DECLARER + file for each in declared for places in each for file in places})

    # Imports

    def imported(self, path: str, specifier: str) -> Values:
        """The specifier is the scope and the path, with a tab between."""
        scope, written = specifier.split("\t")
        return self._imported(path, scope, tuple(written.split("::")))

    def _imported(self, path: str, scope: str, segments: tuple[str, ...]) -> Values:
        """The files that define what a path names, or else the last module on it; or an external crate."""
        start = 1 + (not segments[0])
        head = self._paths.imported(path, scope, segments[:start], terms.TYPES)
        if head and head[0][0] == EXTERNAL:
            return (
                head if self._paths.crates.named(path, segments[start - 1]) or "." not in head[0][1] else ()
            )
        for size in range(len(segments), 0, -1):
            for mark in (terms.TYPES, terms.VALUES, terms.MACROS):
                named = self.program.remember(self._paths.imported, path, scope, segments[:size], mark)
                files = [instance_of(each)[1] for each in named if each[0] != EXTERNAL]
                if files:
                    return merge(self.modules(files))
        return ()

    def published_as(self, path: str) -> str | None:
        manifest = next(iter(self._paths.crates.manifests(folder_of(path))), None)
        library = manifest and self.program.read(manifest, terms.LIBRARY)
        return library[0] if library else None

    def package_name(self, specifier: str) -> str:
        return specifier.rpartition("\t")[2].removeprefix("::").partition("::")[0]

    # Names and members

    def box_kind(self, name: str) -> str:
        """Every type of another crate is a box, so that it keeps its type arguments."""
        return self.GENERICS.get(name, name)

    def are_variants(self, functions: list[Value]) -> bool:
        """Only `cfg` can give a module two functions of one name. Methods may be of different impls."""
        return all(
            key.rpartition(".")[0] == key.rpartition(".")[0].lower()
            or self.program.read(path, terms.gated_key("", key))
            for _, path, key, *_ in functions
        )

    def builtin(self, name: str) -> Values:
        return ((EXTERNAL, name),)

    def extension(self, path: str, owner: Value, name: str) -> Values:
        if owner[:2] == (BOX, terms.RUNS):
            return owner[2][0]  # type: ignore[no-any-return]
        name, is_known, held = name.partition(terms.HELD)
        found = self.program.remember(self._impls.on_value, path, owner, name)
        return self._impls.nearest_receiver(found, held) if is_known and len(found) > 1 else found

    def _path(self, path: str, scope: str, segments: tuple[str, ...], mark: str) -> Values:
        found = self._paths.resolve(path, scope, segments, mark)
        if found and found[0][0] == EXTERNAL:
            return (
                self.evaluator.values(path, library.FUNCTIONS.get(".".join(found[0][1].split(".")[-2:])))
                or found
            )
        # A module is no type, and a primitive type may share its name.
        return found if mark != terms.TYPES else tuple([each for each in found if each[0] != RECORD])

    def _associated(self, path: str, owner: Expr, name: str, trait: Expr) -> Values:
        owners, traits = self.evaluator.each(path, (owner, trait))
        if trait is None:
            return merge([value for each in owners for value in self._impls.on_type(path, each, name)])
        return merge(
            [
                value
                for each in owners or ((VAR, facts.SELF, traits),)
                for one in traits
                for value in self._impls.through_trait(path, each, one, name)
            ]
        )

    def _dispatched(self, path: str, trait: Expr, name: str, argument: Expr) -> Values:
        return merge(
            [
                method
                for each in self.evaluator.values(path, trait)
                for owner in self.evaluator.values(path, argument)
                for method in self._impls.in_impl_of(owner, each, name, needs_self=True)
            ]
        )

    def _converted(self, path: str, receiver: Expr, name: str, target: Expr) -> Values:
        receivers = self.evaluator.values(path, receiver)
        if any(value[0] == FUNCTION for each in receivers for value in self.extension(path, each, name)):
            return receivers
        trait, method = library.CONVERSIONS[name]
        found = [
            function
            for owner in (receivers if name == "to_string" else self.evaluator.values(path, target))
            for function in self._impls.converters(
                owner, trait, method, receivers if trait == "From" else None
            )
        ]
        return ((BOX, terms.RUNS, (tuple(found),)),) if len(found) == 1 else receivers

    def _argument(self, path: str, closure: Expr, position: int) -> Values:
        expected = list(self.evaluator.values(path, closure))
        for each in expected:
            if each[0] == LAMBDA:
                return each[1][position] if position < len(each[1]) else ()
            if each[0] == VAR or (each[0] == BOX and each[2]):
                expected += each[2] if each[0] == VAR else each[2][0]
        return ()

    def _specialised(self, path: str, function: Expr, types: tuple[Expr, ...]) -> Values:
        arguments = self.evaluator.each(path, types)
        found: list[Value] = []
        for each in self.evaluator.values(path, function):
            if each[0] == FUNCTION:
                found.append(self.evaluator.members.specialised(each, arguments))
            else:
                found += substitute((each,), {"any": arguments[0]} if arguments[0] else {})
        return tuple(found)

    # Inheritance

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        label = "IMPLEMENTS"
        traits: Values = ()
        if definition.kind in ("struct", "enum"):
            traits = self._impls.traits_of((INSTANCE, path, definition.key, ()))
        elif definition.kind == "trait":
            label, traits = "INHERITS", self._impls.supertraits(path, definition.key)
        elif definition.kind == "method" and (
            impl := self.program.read(path, terms.impl_of_key(definition.key))
        ):
            label, traits = "OVERRIDES", self._impls.trait_of(path, impl)
        for trait in traits:
            if trait[0] == INSTANCE and label != "OVERRIDES":
                yield label, trait[1], trait[2]
            elif trait[0] == INSTANCE:
                declared = self.program.read(trait[1], terms.item_key(trait[2], definition.name)) or ()
                yield from ((label, trait[1], expr[1]) for _, expr in declared if expr[0] == FUNCTION)


def _completed(declared: Values, actual: Values) -> Values:
    """Fills each `_` from the same position of the value, as in `let all: Vec<_> = items.collect()`."""
    if len(declared) != 1 or not actual or {declared[0][0], actual[0][0]} - {BOX, INSTANCE}:
        return declared or actual
    ours, theirs = declared[0], actual[0]
    if ours[:-1] != theirs[:-1] and theirs[:-1] not in ((BOX, "Vec"), (BOX, "Result"), (BOX, "Option")):
        return declared
    pairs = zip(ours[-1] or ((),) * len(theirs[-1]), (*theirs[-1], *[()] * len(ours[-1])), strict=False)
    return ((*ours[:-1], tuple([_completed(*pair) for pair in pairs])),)


RULES = RustRules
