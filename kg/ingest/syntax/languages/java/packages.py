"""Packages and imports, which Java and Kotlin files share."""

from collections.abc import Iterable, Iterator

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import INSTANCE, META, MODULE, NAMESPACE, TYPE, Interface, member_key
from kg.ingest.syntax.languages.java import terms
from kg.ingest.syntax.languages.java.descriptions import Function
from kg.ingest.syntax.languages.java.relations import Types, erasure
from kg.ingest.syntax.languages.java.sources import visible
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import Rules, folder_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    external_member,
    instance_of,
)

Tier = tuple[tuple[Value, str], ...]  # packages or classes, each with the name to look for in it
_SCRIPT = ".kts"  # its names are its own
_DOMAINS = ("com", "org", "net", "io", "dev", "edu")


class PackageRules(Rules):
    ECOSYSTEM = "maven"

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.types = Types(evaluator)

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if path.endswith(_SCRIPT):
            return
        package = interface.get(NAMESPACE, "")
        yield f"jvm:{package}"
        yield from (f"jvm:{package}:{key[1:]}" for key in interface if key.startswith("\0"))
        if terms.FACADE in interface:
            stem = path.rpartition("/")[2].rpartition(".")[0]
            yield f"jvm:{package}:{interface[terms.FACADE] or stem[:1].upper() + stem[1:] + 'Kt'}"

    # Imports

    def module(self, folder: str, specifier: str) -> Values:
        owner_name, _, name = specifier.rpartition(".")
        paths: list[str] = []
        for owner in self.program.remember(self._qualified, folder, owner_name):
            if owner[0] == PACKAGE and name == "*":
                groups = visible(self.program.providers(f"jvm:{owner[1]}"), folder)
                paths += [path for group in groups for path in group]
            elif owner[0] == PACKAGE:
                for member in (name, terms.method_name(name), terms.extension_name(name)):
                    groups = self._declaring(folder, owner[1], member)
                    if groups and member == name and len(groups[0]) > 1:
                        return ()
                    paths += groups[0] if groups else ()
                    if paths:
                        break
            elif owner[0] in (META, MODULE):
                paths.append(instance_of(owner)[1])
        return self.modules(paths) or ((EXTERNAL, specifier),)

    def published_as(self, path: str) -> str | None:
        package = self.program.read(path, NAMESPACE)
        return self.package_name(package + ".*") if package else None

    def package_name(self, specifier: str) -> str:
        """An import does not name its artifact, but the start of its package comes close."""
        *owners, last = specifier.split(".")
        words = [word for word in owners if word[:1].islower()] or [last]
        return ".".join(words[: 3 if words[0] in _DOMAINS else 2])

    def tiers(self, path: str, name: str) -> Iterator[Tier]:
        """Where a name that no enclosing declaration has is looked for, in order."""
        if imported := self.program.read(path, terms.import_key(name)):
            split = [specifier.rpartition(".") for specifier in imported]
            yield tuple([(each, last) for owner, _, last in split for each in self._owners(path, owner)])
        if path.endswith(_SCRIPT):
            yield (((MODULE, path, self.NAME), name),)
        yield ((self.package(self.program.read(path, NAMESPACE) or ""), name),)
        yield tuple([(owner, name) for owner in self.program.remember(self._wildcards, path)])

    def _wildcards(self, path: str) -> Values:
        names = self.program.read(path, terms.WILDCARDS) or ()
        return tuple([owner for name in names for owner in self._owners(path, name)])

    def _owners(self, path: str, name: str) -> Values:
        return self.program.remember(self._qualified, folder_of(path), name)

    def _qualified(self, folder: str, name: str) -> Values:
        """A package or class. Whatever has no capital and is no class is taken for a package."""
        found: Values = (self.package(""),)
        for word in name.split(".") if name else ():
            found = tuple([value for owner in found for value in self.nested_type(folder, owner, word)])
        return found

    # Members of packages

    def nested_type(self, folder: str, owner: Value, name: str) -> Values:
        if owner[0] == PACKAGE:
            return only_types(self.top_level(folder, owner[1], name)) or self.undeclared(owner[1], name)
        if owner[0] == EXTERNAL:
            return external_member(owner, name)
        if owner[0] != META:
            return ()
        return only_types(self.types.field(owner[1], name)) or (
            ((EXTERNAL, name),) if self.types.is_open(owner[1]) else ()
        )

    def undeclared(self, package: str, name: str) -> Values:
        """What a name is that no file of the package declares."""
        qualified = f"{package}.{name}"[-200:] if package else name
        if name[:1].islower() or self.program.providers(f"jvm:{qualified}"):
            return (self.package(qualified),)
        return ((EXTERNAL, qualified),)

    def top_level(self, folder: str, package: str, name: str) -> Values:
        """A class or variable. Where the nearest are several, it is not known which is meant."""
        groups = self._declaring(folder, package, name)
        if not groups:
            return ()
        found = self.evaluator.entries(groups[0], member_key("", name))
        if not found:
            return self.modules(groups[0])  # the facade of Kotlin files
        return found if len(groups[0]) == 1 else SOMETHING_FOREIGN

    def top_level_functions(self, folder: str, package: str, member: str) -> tuple[Function, ...]:
        found: list[Function] = []
        for group in self._declaring(folder, package, member):
            declared = [each for path in group for each in self.types.declared(file_type(path), member)]
            nearer = {erasure(each) for each in found if not each.traits.private}
            found += [each for each in declared if erasure(each) not in nearer]
        return tuple(found)

    def _declaring(self, folder: str, package: str, member: str) -> list[list[str]]:
        paths = self.program.providers(f"jvm:{package}:{member}")
        return visible(paths, folder) if paths else []

    def aliased(self, value: Value) -> Values:
        """The class that an alias stands for."""
        if value[0] != TYPE:
            return (value,)
        return self.evaluator.values(value[1], (META, facts.instance((TYPE, value[2]))))


def file_type(path: str) -> Value:
    """A file's top level, as if it were a class."""
    return (INSTANCE, path, "", ())


def only_types(values: Values) -> Values:
    """SOMETHING_FOREIGN stays, because it may be a class that cannot be told from its twin."""
    if values == SOMETHING_FOREIGN:
        return values
    return tuple([value for value in values if value[0] in (META, TYPE, MODULE, EXTERNAL)])
