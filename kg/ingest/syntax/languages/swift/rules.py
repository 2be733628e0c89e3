"""Swift's modules, extensions and argument labels."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import (
    BOX,
    FUNCTION,
    INSTANCE,
    META,
    PROPERTY,
    TYPE,
    Definition,
    Expr,
    Interface,
    member_key,
)
from kg.ingest.syntax.languages.swift import library, terms
from kg.ingest.syntax.languages.swift.terms import PRIVATE, UNLABELLED, Slot, functions_name
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD
from kg.ingest.syntax.resolve.overloads import TRAILING
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    bounds_of,
    box_bindings,
    instance_of,
    merge,
    substitute,
)

_CONVENTIONAL = re.compile(r"(?:^|/)Sources/([^/]+)/")
_NOT_OURS = ((), SOMETHING_FOREIGN, BUILT_IN_METHOD)


class SwiftRules(Rules):
    NAME = ECOSYSTEM = "swift"
    OVERLOADS = EXTENSIONS = True
    COMMON_METHODS = library.COMMON_METHODS

    @cached_property
    def hooks(self) -> Hooks:
        return {
            terms.NAME: partial(self._name, types_only=False),
            terms.TYPE_NAME: partial(self._name, types_only=True),
            terms.MADE: self._make,
            terms.EXPECTED: self._parameter,
            terms.ELEMENT: self._element,
        }

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from ("swift:" + key for key in interface if key[0] in "\0+" and key[1:2] != PRIVATE)
        modules = [name for name, _ in interface.get(terms.TARGETS, ())] + _CONVENTIONAL.findall(path)
        yield from ("swift:module:" + name for name in sorted(set(modules)))

    # Modules

    def module(self, folder: str, specifier: str) -> Values:
        is_ours = self.program.providers("swift:module:" + specifier)
        return (self.package(specifier),) if is_ours else ((EXTERNAL, specifier),)

    def _target(self, path: str) -> tuple[str, ...]:
        """The name and folder of the file's SwiftPM target. Files in none are taken for one module."""
        return self.program.remember(self._target_of, folder_of(path))

    def _target_of(self, folder: str) -> tuple[str, ...]:
        for root in folders_up(folder):
            if self.program.exists(manifest := root + "Package.swift"):
                for name, inside in self.program.read(manifest, terms.TARGETS) or ():
                    if folder.startswith(top := (posixpath.normpath(root + inside) + "/").removeprefix("./")):
                        return name, top
        return ()

    def _in_module(self, module: str, name: str) -> list[str]:
        return [
            path
            for path in self.program.providers("swift:" + member_key("", name))
            if module in (self._target(path)[:1] or _CONVENTIONAL.findall(path))
        ]

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        return [path for name in names for path in self._in_module(module[1], name)]

    def package_member(self, namespace: str, name: str) -> Values:
        return self._select(
            name, lambda own: self.evaluator.entries(self._in_module(namespace, own), member_key("", own))
        )

    def _visible(self, path: str, paths: list[str]) -> Iterable[list[str]]:
        """Those in the file's module, and then those that it imports."""
        if paths:
            own, imports = self._target(path), self.program.read(path, terms.IMPORTS) or ()
            yield [each for each in paths if self._target(each) == own]
            yield [each for each in paths if (self._target(each) or (terms.TESTABLE,))[0] in imports]

    def global_name(self, path: str, name: str) -> Values:
        def in_file(own: str) -> Values:
            return merge(
                v
                for prefix in (PRIVATE, "")
                for v in self.evaluator.entries([path], member_key("", prefix + own))
            )

        def in_modules(own: str) -> Values:
            key = member_key("", own)
            paths = next(filter(None, self._visible(path, self.program.providers("swift:" + key))), [])
            if len(paths) > 1 and not own.endswith(")"):  # separate programs, which nothing tells apart
                paths = [closest] if (closest := nearest(paths, folder_of(path))) else []
            return self.evaluator.entries(paths, key)

        if found := self._select(name, lambda own: in_file(own) or in_modules(own)) or self._select(
            name, in_modules
        ):
            return found
        if name in (self.program.read(path, terms.IMPORTS) or ()):
            return self.evaluator.module(path, name)
        if name[:1].isupper():  # a library's type, which may have extensions of ours
            kind = library.BOXES.get(name)
            return ((META, (BOX, kind, ()) if kind else (FOREIGN, name)),)
        return ((EXTERNAL, name),)

    # Members

    def _select(self, name: str, find: Callable[[str], Values]) -> Values:
        """What a name or a selector means among the members that `find` gives by name."""
        base, is_call, written = name.partition("(")
        if not is_call:
            return find(base) or find(functions_name(base))
        labels = written.split(",") if written else []
        if fitting := [each for each in find(functions_name(base)) if self._places(each, labels) is not None]:
            return tuple(fitting)
        is_labelled = not set(labels) <= {UNLABELLED, TRAILING}
        return tuple([each for each in find(base) if each[0] == facts.NATIVE or not is_labelled])

    def _slots(self, function: Value) -> Sequence[Slot]:
        return self.program.read(function[1], terms.slots_key(function[2])) or ()

    def _places(self, function: Value, labels: Sequence[str]) -> list[int] | None:
        """The parameter that each argument goes to, if the labels fit."""
        places: list[int] = []
        slots = self._slots(function)
        for place, (label, optional, repeats, takes_closure) in enumerate(slots):
            given = labels[len(places)] if len(places) < len(labels) else None
            needed_later = len(places) == len(labels) - 1 and any(not each[1] for each in slots[place + 1 :])
            if given == label or (given == TRAILING and takes_closure and not (optional and needed_later)):
                places.append(place)
                while repeats and UNLABELLED in labels[len(places) : len(places) + 1]:
                    places.append(place)
            elif not optional:
                return None
        return places if len(places) == len(labels) else None

    def _extensions(self, type_name: str, member: str, paths: Iterable[str]) -> list[tuple[str, str, Values]]:
        """Each one's path and context, and the type that it extends."""
        return [
            (path, context, self._extended(path, context))
            for path in paths
            for context in self.program.read(path, terms.extensions_key(type_name, member)) or ()
        ]

    def _extended(self, path: str, context: str) -> Values:
        return self.evaluator.values(path, self.program.read(path, terms.context_key(context))[0][2])[:1]

    def _extensions_of(self, path: str, key: str, member: str) -> list[tuple[str, str]]:
        name = facts.last_name(key)
        found = self._extensions(
            name, member, self.program.providers("swift:" + terms.extensions_key(name, member))
        )
        return [(other, context) for other, context, types in found if types and types[0][1:3] == (path, key)]

    def members_elsewhere(self, path: str, key: str, name: str) -> Values:
        def find(own: str) -> Values:
            declared = self.evaluator.entries([path], member_key(key, own))
            added = [
                value
                for other, context in self._extensions_of(path, key, own)
                for value in self.evaluator.entries([other], member_key(context, own))
            ]
            # A protocol's requirement stands for its default implementation.
            if declared and self.program.read(path, terms.protocol_key(key)):
                added = [each for each in added if not any(self._same(each, other) for other in declared)]
            return merge((*declared, *added))

        return self._select(name, find)

    def _same(self, one: Value, other: Value) -> bool:
        if FUNCTION not in (one[0], other[0]):
            return True
        labels = [[slot[0] for slot in self._slots(each)] for each in (one, other) if each[0] == FUNCTION]
        return labels[1:] == labels[:1] and self.evaluator.calls.overrides(one, other)

    def bases_elsewhere(self, path: str, key: str) -> Values:
        return merge(
            base
            for part in self._extensions_of(path, key, "")
            for base in self.evaluator.members.bases(*part)
        )

    def _all_bases(self, path: str, key: str) -> Values:
        return (*self.evaluator.members.bases(path, key), *self.bases_elsewhere(path, key))

    def extension(self, path: str, owner: Value, name: str) -> Values:
        """The file's private extensions, extensions of a library's types, and the library's own members."""
        receiver = instance_of(owner)
        for each in self.evaluator.members.lineage(receiver):
            if each[0] not in (INSTANCE, BOX, FOREIGN) or len(each) == 1:
                continue
            given: dict[str, Values] = {facts.SELF: (receiver,)}
            if each[0] == BOX:
                given |= box_bindings(each[2])
                if known := library.MEMBERS.get(each[1], {}).get("".join(name.partition("(")[:2])):
                    return substitute(self.evaluator.values(path, known), given)
            if found := self._select(name, partial(self._added, path, each)):
                return substitute(found, given)
        return ()

    def _added(self, path: str, owner: Value, member: str) -> Values:
        names = (
            facts.last_name(owner[2])
            if owner[0] == INSTANCE
            else library.EXTENDED.get(owner[1], str(owner[1]))
        )
        for name in names.split():
            found = [
                (path, context, PRIVATE) for _, context, _ in self._extensions(name, PRIVATE + member, [path])
            ]
            if owner[0] != INSTANCE:
                paths = self.program.providers("swift:" + terms.extensions_key(name, member))
                visible = [each for tier in self._visible(path, paths) for each in tier]
                found += [
                    (other, context, "")
                    for other, context, types in self._extensions(name, member, visible)
                    if not (types and types[0][0] == INSTANCE)
                ]
            if found:
                return merge(
                    value
                    for other, context, prefix in found
                    for value in self.evaluator.entries([other], member_key(context, prefix + member))
                )
        return ()

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        """A list of bases does not say which is a class, and extensions add to it."""
        key = definition.key
        if definition.kind in ("class", "struct", "enum", "interface", "suite"):
            for base in self._all_bases(path, key):
                if base[0] == INSTANCE and base[1:3] != (path, key):
                    conforms = definition.kind != "interface" and self.program.read(
                        base[1], terms.protocol_key(base[2])
                    )
                    yield "IMPLEMENTS" if conforms else "INHERITS", base[1], base[2]
        elif context := self.program.read(path, terms.owner_key(key)):
            is_method = definition.kind != "property"
            own = (FUNCTION if is_method else PROPERTY, path, key, ())
            name = (
                terms.selector(definition.name, [slot[0] for slot in self._slots(own)])
                if is_method
                else definition.name
            )
            for _, owner, owner_key, _ in (
                each for each in self._extended(path, context) if each[0] == INSTANCE
            ):
                for base in self._all_bases(owner, owner_key):
                    for found in self.evaluator.members.of(path, base, name, base):
                        if found[0] == own[0] and found[1:3] != own[1:3] and self._same(own, found):
                            yield "OVERRIDES", found[1], found[2]

    # Hooks

    def _element(self, path: str, sequence: Expr) -> Values:
        values = self.evaluator.values(path, sequence)
        pairs = [(BOX, "tuple", each[2]) for each in values if each[:2] == (BOX, "dict")]
        return tuple(pairs) or self.evaluator.items(path, values)

    def _name(self, path: str, context: str, name: str, *, types_only: bool) -> Values:
        while context:
            this, context = self.program.read(path, terms.context_key(context))
            found = self.evaluator.member_of_any(path, self.evaluator.values(path, this), name)
            if types_only:
                found = tuple([value for value in found if value[0] in (META, TYPE)])
            if found not in _NOT_OURS:
                return found
        return self.evaluator.named(path, (facts.GLOBAL, name))

    def _make(self, path: str, named: Expr, labels: tuple[str, ...]) -> Values:
        """A call of what may be a type: the type, and the initialisers that the labels fit."""
        found: list[Value] = []
        for value in self.evaluator.named(path, named):
            if value[0] == TYPE:
                made = self.evaluator.values(path, facts.instance(named))
            elif value[0] == META:
                made = bounds_of(value[1])
            else:
                made = ()
                if value[0] != PACKAGE and (value[0] != FUNCTION or self._places(value, labels) is not None):
                    found.append(value)
            for each in made:
                # Without labels, nothing tells an initialiser that we add from the library's own.
                is_ours = each[0] == INSTANCE or not set(labels) <= {UNLABELLED}
                inits = (
                    self.evaluator.member(path, each, terms.selector("init", list(labels))) if is_ours else ()
                )
                found += [(META, each), *[init for init in inits if init[0] == FUNCTION]]
        return merge(found)

    def _parameter(
        self, path: str, callee: Expr, labels: tuple[str, ...], earlier: tuple[Expr, ...]
    ) -> Values:
        """The type that is expected of the argument after `earlier`."""
        found: list[Value] = []
        for value in self.evaluator.values(path, callee):
            places = (value[0] == FUNCTION and self._places(value, labels)) or range(len(labels))
            known = (facts.KNOWN, value)
            found += self.evaluator.values(path, (facts.PARAMETER, known, places[len(earlier)], earlier))
        return merge(found)


RULES = SwiftRules
