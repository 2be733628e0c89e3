"""Dart's libraries, parts and extensions."""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import BOX, CLOSURE, FUNCTION, INSTANCE, MODULE, VAR, Expr, Interface, member_key
from kg.ingest.syntax.languages.dart import library
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, nearest
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    Value,
    Values,
    bounds_of,
    identity,
    merge,
    substitute,
)

SPECIALISED = "specialised"  # a hook: a function, its name, type arguments
# Interface keys.
PACKAGE_NAME, PARTS = "<package>", "<parts>"
IMPORTS, EXPORTS = "<imports>", "<exports>"  # each is (URI, prefix, names shown or None, names hidden)
# Constructors and static members are also kept under this and their name, which an instance member may share.
STATIC = "."
UNNAMED = STATIC + "new"

Filter = tuple[tuple[str, ...] | None, tuple[str, ...]]  # shown, hidden
Reach = dict[str, list[Filter]]  # by file


def extensions_key(member: str) -> str:
    """The keys of the extensions that declare it. The signature of each takes its receiver."""
    return "+" + member


def named_parameter(name: str) -> str:
    """Its type is a member of the function or, for an unnamed constructor, of the class."""
    return name + ":"


class DartRules(Rules):
    NAME, ECOSYSTEM = "dart", "pub"
    CALL_METHOD = "call"
    EXTENSIONS = True
    BUILTINS = frozenset((*library.GENERICS, "print", "identical"))
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.MEMBERS
    COMMON_METHODS = library.COMMON_METHODS

    @cached_property
    def hooks(self) -> Hooks:
        return {SPECIALISED: self._specialised}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if PACKAGE_NAME in interface:
            yield "dart:package:" + interface[PACKAGE_NAME]
        yield from (
            "dart:part:" + posixpath.normpath(folder_of(path) + uri) for uri in interface.get(PARTS, ())
        )
        yield from ("dart:" + key for key in interface if key[0] in "\0+")

    def module(self, folder: str, specifier: str) -> Values:
        if specifier.startswith("package:"):
            name, _, inside = specifier.removeprefix("package:").partition("/")
            if not (manifests := self.program.providers("dart:package:" + name)):
                return ((EXTERNAL, specifier),)
            path = f"{folder_of(nearest(manifests, folder) or manifests[0])}lib/{inside}"
        elif ":" in specifier:
            return ((EXTERNAL, specifier),)
        else:
            path = folder + specifier
        path = posixpath.normpath(path)
        return self.modules([path]) if path.endswith(".dart") and self.program.exists(path) else ()

    def published_as(self, path: str) -> str | None:
        name: str | None = self.read_nearest(path, "pubspec.yaml", PACKAGE_NAME)
        return name

    def package_name(self, specifier: str) -> str:
        return specifier.removeprefix("package:").partition("/")[0]

    def _library(self, path: str) -> str:
        return next(iter(self.program.providers("dart:part:" + path)), path)

    def _files(self, path: str, uris: Iterable[str]) -> list[str]:
        return [
            module[1] for uri in uris for module in self.evaluator.module(path, uri) if module[0] == MODULE
        ]

    def _with_parts(self, path: str) -> tuple[str, ...]:
        return (path, *self._files(path, self.program.read(path, PARTS) or ()))

    def _reach(self, path: str, prefix: str) -> tuple[Reach]:
        """The files whose names a library imports under a prefix, through any number of exports."""
        reach: Reach = {}
        waiting: list[tuple[str, str, Filter]] = [(path, IMPORTS, (None, ()))]
        for source, directives, (shown, hidden) in waiting:
            for uri, own_prefix, show, hide in self.program.read(source, directives) or ():
                if directives == IMPORTS and own_prefix != prefix:
                    continue
                both = (
                    shown
                    if show is None
                    else tuple([name for name in show if shown is None or name in shown])
                )
                passed = both, tuple(sorted({*hidden, *hide}))
                for target in self._files(source, [uri]):
                    if not any(_covers(earlier, passed) for earlier in reach.get(target, ())):
                        waiting.append((target, EXPORTS, passed))
                        for file in self.program.remember(self._with_parts, target):
                            reach.setdefault(file, []).append(passed)
        return (reach,)

    def _imports(self, path: str, prefix: str, file: str, name: str) -> bool:
        """Whether a library imports a name that a file declares."""
        filters = [
            each for reach in self.program.remember(self._reach, path, prefix) for each in reach.get(file, ())
        ]
        return not name.startswith("_") and any(_covers(each, ((name,), ())) for each in filters)

    def _imported(self, path: str, prefix: str, name: str) -> Values:
        key = member_key("", name)
        files = [
            file for file in self.program.providers("dart:" + key) if self._imports(path, prefix, file, name)
        ]
        return self.evaluator.entries(files, key)

    def global_name(self, path: str, name: str) -> Values:
        path, key = self._library(path), member_key("", name)
        own = self.program.remember(self._with_parts, path)
        if files := [file for file in own if self.program.read(file, key)]:
            return self.evaluator.entries(files[:1], key)
        if any(directive[1] == name for directive in self.program.read(path, IMPORTS) or ()):
            return (self.package(f"{path}\0{name}"),)
        return self._imported(path, "", name) or (
            ((EXTERNAL, name),) if name[:1].isupper() else self.builtin(name)
        )

    def package_member(self, namespace: str, name: str) -> Values:
        path, prefix = namespace.split("\0")
        return self._imported(path, prefix, name) or ((EXTERNAL, name),)

    def constructors(self, made: Value) -> Values:
        return self.evaluator.members.declared(made[1], made[2], UNNAMED)

    def extension(self, path: str, owner: Value, name: str) -> Values:
        if owner[0] not in (INSTANCE, BOX, FOREIGN, VAR) or owner == (FOREIGN,):
            return ()
        found: list[tuple[int, Values]] = []
        for file in self.program.providers("dart:" + extensions_key(name)):
            for key in self.program.read(file, extensions_key(name)):
                home = self._library(path)
                if home == self._library(file) or (
                    not key.startswith("<") and self._imports(home, "", file, key)
                ):
                    found += self._applied(file, key, owner, name)
        closest = min((distance for distance, _ in found), default=0)
        return merge(value for distance, values in found if distance == closest for value in values)

    def _applied(self, path: str, key: str, owner: Value, name: str) -> list[tuple[int, Values]]:
        """An extension's member if it applies, with how far up the owner's ancestors it does."""
        [(types, *_)] = self.program.read(path, facts.signatures_key(key))
        lineage = [identity(each) for each in self.evaluator.members.lineage(owner)]
        targets = [each for on in self.evaluator.values(path, types[0]) for each in bounds_of(on)]
        distances = [lineage.index(identity(each)) for each in targets if identity(each) in lineage]
        if targets and not distances:
            return []
        inferred = self.evaluator.calls.result(path, (CLOSURE, path, key, ()), ((facts.KNOWN, owner),))
        given = self.evaluator.members.bindings(path, key, inferred[0][2] if inferred else ())
        return [
            (
                min(distances, default=len(lineage)),
                substitute(self.evaluator.members.declared(path, key, name), given),
            )
        ]

    def _specialised(self, path: str, callee: Expr, name: str, types: tuple[Expr, ...]) -> Values:
        given, found = self.evaluator.each(path, types), []
        for value in self.evaluator.values(path, callee):
            if value[0] == FUNCTION:
                value = self.evaluator.members.specialised(value, given)
            elif value[0] != INSTANCE and name in library.LOOKUPS:
                value = (facts.NATIVE, (), given[0])
            elif name in ("cast", "whereType"):
                value = (facts.NATIVE, (), ((BOX, "list" if len(given) == 1 else "dict", given),))
            found.append(value)
        return tuple(found)


def _covers(wide: Filter, narrow: Filter) -> bool:
    """Whether every name that passes the second passes the first."""
    if narrow[0] is None:
        return wide[0] is None and set(wide[1]) <= set(narrow[1])
    return all((wide[0] is None or name in wide[0]) and name not in wide[1] for name in narrow[0])


RULES = DartRules
