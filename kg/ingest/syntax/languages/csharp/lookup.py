"""C#'s namespaces, partial types and overrides."""

from collections.abc import Iterable

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, INSTANCE, META, PROPERTY, Definition, Interface
from kg.ingest.syntax.languages.csharp import library
from kg.ingest.syntax.languages.csharp.binding import Binder
from kg.ingest.syntax.languages.csharp.conversions import Conversions
from kg.ingest.syntax.languages.csharp.names import Names
from kg.ingest.syntax.languages.csharp.terms import (
    GLOBAL_USINGS,
    NAMESPACES,
    PROJECT_REFERENCES,
    Method,
    extensions_key,
    joined,
    overrider_key,
)
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import Rules, folder_of
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, SOMETHING_FOREIGN, Value, Values, merge

_TYPE_KINDS = ("class", "struct", "interface", "suite")


class LookupRules(Rules):
    NAME, ECOSYSTEM = "csharp", "nuget"
    OVERLOADS = EXTENSIONS = True
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.PROPERTIES
    COMMON_METHODS = library.COMMON_METHODS

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.names = Names(evaluator)
        self.conversions = Conversions(evaluator, self.names)
        self.binder = Binder(evaluator, self.names, self.conversions)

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
                if found := self.names.namespace(full_name) or self.names.type_named(folder, full_name):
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
            self.names.type_named("", full_name)
            or self.names.namespace(full_name)
            or ((EXTERNAL, full_name),)
        )

    # Types

    def _other_parts(self, path: str, key: str) -> list[tuple[str, str]]:
        return [part for part in self.names.parts(path, key) if part != (path, key)]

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

    def all_bases(self, path: str, key: str) -> list[Value]:
        return [base for part in self.names.parts(path, key) for base in self.evaluator.members.bases(*part)]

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
                    implements = self.is_interface(base) and definition.kind != "interface"
                    yield "IMPLEMENTS" if implements else "INHERITS", base[1], base[2]
        elif definition.kind in ("method", "property", "test"):
            yield from (("OVERRIDES", *each) for each in self._overridden(path, definition))

    def is_interface(self, value: Value) -> bool:
        return self.names.body(value[1], value[2]).kind == "interface"

    def _overridden(self, path: str, definition: Definition) -> Iterable[tuple[str, str]]:
        if not (known := self.program.read(path, overrider_key(definition.key))):
            return
        owner, entry, named = known
        method = Method(*entry)
        own = self.binder.overload(path, method, {}) if definition.kind != "property" else None
        bases = self.evaluator.values(path, named) or self.all_bases(path, owner)
        for base in bases:
            if base[0] != INSTANCE or not (method.overrides or self.is_interface(base)):
                continue
            for ancestor in self.evaluator.members.lineage(base):
                if own:
                    declared = self.binder.declared(ancestor, definition.name)
                    found = [(each.path, each.method.key) for each in declared if own.has_parameters_of(each)]
                elif ancestor[0] == INSTANCE:
                    members = self.evaluator.members.declared(ancestor[1], ancestor[2], definition.name)
                    found = [each[1:3] for each in members if each[0] == PROPERTY]
                else:
                    continue
                if found:
                    yield found[0]
                    break
