"""Ruby's constant lookup, method lookup and load path.

Any file may reopen a class, and a class has two sets of methods. So the reader files everything
under the class's full name, where the shared lookup finds nothing, and `extension` does the search.

A GLOBAL is `A::B A|C::D`, the modules around a constant (innermost first) and the constant as
written, or `name()` for a call that `self` does not answer. A closing `|` leaves the ancestors out of
a constant's search, for one that itself says what the ancestors are.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax.facts import (
    FUNCTION,
    INSTANCE,
    META,
    MODULE,
    NATIVE,
    SELF,
    VAR,
    Definition,
    Expr,
    Interface,
)
from kg.ingest.syntax.languages.ruby.library import CORE_CLASSES, CORE_METHODS, KERNEL, SAME_OBJECT
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, nearest, reachable
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    SOMETHING_FOREIGN,
    Value,
    Values,
    bounds_of,
    merge,
    substitute,
)

OBJECT = "Object"  # owns the methods that are defined outside every class
# How a class is tied to another. GIVES names what a module extends its includers with.
SUPERCLASS, INCLUDE, PREPEND, EXTEND, GIVES = "superclass", "include", "prepend", "extend", "gives"
LOCAL = "<"  # starts the full name of a class that has no constant, and that no other file can reopen
INHERITED = "inherited"  # a hook: the receiver, and the method's name
EXAMPLES = "RSpec.configure"  # stands for the class that all example groups inherit from

_LOAD_PATH = re.compile(r"(?:^|/)(?:lib|test|spec)/")
_LIBRARY = re.compile(r"(?:^|/)(?:lib|app)/")
Step = tuple[str, str, bool]  # of a method search: a file that opens a class, its full name, singleton or not
_FOREIGN: Step = ("", "", False)


def constant_key(full_name: str) -> str:
    return "!" + full_name


def method_key(full_name: str, singleton: bool, name: str) -> str:
    """Also of an instance variable, whose name has its `@`."""
    return f"&{full_name}{'.' if singleton else '#'}{name}"


def relation_key(full_name: str, relation: str) -> str:
    """Expressions for the other classes, in the order of the source."""
    return f"^{full_name} {relation}"


def full_name_key(key: str) -> str:
    """The full name of a class symbol."""
    return "%" + key


class RubyRules(Rules):
    NAME = ECOSYSTEM = "ruby"
    CONSTRUCTORS = ("initialize",)
    EXTENSIONS = True
    BUILTINS = KERNEL
    COMMON_METHODS = CORE_METHODS

    @cached_property
    def hooks(self) -> Hooks:
        return {INHERITED: self._inherited}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        stem = path.removesuffix(".rb")
        found = {"ruby:file:" + stem[root.end() :] for root in _LOAD_PATH.finditer(stem)}
        own_name = stem.rpartition("/")[2].replace("_", "")
        for key in interface:
            if key[0] in "!&^" and key[1:2] != LOCAL:
                found.add("ruby:" + key)
                outer, _, name = key[1:].rpartition("::")
                if key[0] == "!" and name.replace("_", "").lower() == own_name:
                    found.add("ruby:home:" + key)
                while key[0] == "!" and outer and constant_key(outer) not in interface:
                    found.add("ruby:implied:" + outer)  # `class A::B`, where an autoloader makes `A`
                    outer = outer.rpartition("::")[0]
        return sorted(found)

    # Files

    def module(self, folder: str, specifier: str) -> Values:
        stem = specifier.removesuffix(".rb")
        if stem.startswith("."):
            path = posixpath.normpath(folder + stem) + ".rb"
            return self.modules([path]) if self.program.exists(path) else ()
        if paths := self.program.providers("ruby:file:" + stem):
            return self.nearest_module(paths, folder)
        return ((EXTERNAL, specifier),)

    def package_name(self, specifier: str) -> str:
        return specifier.partition("/")[0]

    def _required(self, path: str) -> tuple[str, ...]:
        """This file, and all that it loads."""
        return reachable([path], self._loaded_by)

    def _loaded_by(self, path: str) -> list[str]:
        return [module[1] for module in self.starred(path) if module[0] == MODULE]

    def _visible(self, path: str, key: str) -> list[str]:
        return self.providers_for(path, "ruby:" + key)

    def _one(self, path: str, paths: list[str]) -> list[str]:
        """Of several files that define the same thing, the one that counts for `path`, if one does."""
        if len(paths) < 2:
            return paths
        chosen = path if path in paths else nearest(paths, folder_of(path))
        return [chosen] if chosen else []

    # Constants

    def global_name(self, path: str, name: str) -> Values:
        if name.endswith("()"):
            key = method_key(OBJECT, False, name[:-2])
            if paths := self.program.providers("ruby:" + key):
                loaded = [each for each in self.program.remember(self._required, path) if each in paths]
                if loaded:
                    return self.evaluator.entries(loaded[:1], key)
            return self.builtin(name[:-2]) if name[:-2] in KERNEL else ()
        around, written, *lexical_only = name.split("|")
        first, *rest = written.split("::")
        full = self._lexical(path, around.split(), first, not lexical_only)
        for inner in rest:
            full = full and self._inside(path, self._unaliased(path, full), inner)
        if not full or full in CORE_CLASSES:
            return ((EXTERNAL, written),)
        return self._constant(path, full)

    def _exists(self, path: str, full: str) -> bool:
        key = constant_key(full)
        return bool(
            self._visible(path, "home:" + key)
            or self._visible(path, key)
            or self._visible(path, "implied:" + full)
        )

    def _lexical(self, path: str, around: list[str], name: str, inherits: bool) -> str:
        for outer in around:
            if self._exists(path, f"{outer}::{name}"):
                return f"{outer}::{name}"
        inherited = inherits and around and self._inside(path, around[0], name)
        return inherited or (name if self._exists(path, name) else "")

    def _inside(self, path: str, outer: str, name: str) -> str:
        if self._exists(path, f"{outer}::{name}"):
            return f"{outer}::{name}"
        for _, ancestor, _ in self.program.remember(self._search_order, path, outer, False):
            if ancestor and self._exists(path, f"{ancestor}::{name}"):
                return f"{ancestor}::{name}"
        return ""

    def _unaliased(self, path: str, full: str) -> str:
        held = self.evaluator.held(self._constant(path, full))
        return (
            self._full_name(held[0][1]) if held and held[0][0] == META and held[0][1][0] == INSTANCE else full
        )

    def _constant(self, path: str, full: str) -> Values:
        """A class that many files open is the one in the file named for it."""
        key = constant_key(full)
        paths = self._visible(path, "home:" + key) or self._visible(path, key)
        if self.program.read(path, key) and not any(map(_LIBRARY.search, paths)):
            paths = [path]  # two scripts that use one name are not run together
        if chosen := self._one(path, paths):
            return self.evaluator.entries(chosen, key)
        # Any opening stands for a class, but two assignments to one constant are two things.
        return tuple([value for value in self.evaluator.entries(paths[:1], key) if value[0] == META])

    def _full_name(self, value: Value) -> str:
        return self.program.read(value[1], full_name_key(value[2])) or ""

    # Methods

    def _related(self, path: str, full: str, relation: str) -> list[Step]:
        """The nearest comes first, which is the last that was named."""
        key = relation_key(full, relation)
        paths = [path] if full.startswith(LOCAL) else self._visible(path, key)
        found: list[Step] = []
        for each in self._one(path, paths) if relation == SUPERCLASS else paths:
            for expr in self.program.read(each, key) or ():
                values = self.evaluator.values(each, expr)
                ours = [v[1] for v in values if v[0] == META and v[1][0] == INSTANCE]
                found.append((ours[0][1], self._full_name(ours[0]), False) if len(ours) == 1 else _FOREIGN)
        return found[::-1]

    def _search_order(self, path: str, full: str, singleton: bool) -> tuple[Step, ...]:
        def expanded(steps: Iterable[Step], singleton: bool = False) -> list[Step]:
            search = self._search_order
            return [
                each
                for step in steps
                for each in (self.program.remember(search, *step[:2], singleton) if step[0] else (step,))
            ]

        mixed_in = expanded(self._related(path, full, INCLUDE))
        if singleton:
            given = [each for step in mixed_in if step[0] for each in self._related(*step[:2], GIVES)]
            order = [(path, full, True), *expanded([*self._related(path, full, EXTEND), *given])]
            order += [_FOREIGN] * (_FOREIGN in mixed_in)
        else:
            order = [*expanded(self._related(path, full, PREPEND)), (path, full, False), *mixed_in]
        order += expanded(self._related(path, full, SUPERCLASS)[:1], singleton)
        if full.startswith(LOCAL):
            order += expanded(self._related(path, EXAMPLES, EXTEND if singleton else INCLUDE))
        # A module that an ancestor has already is not included again.
        return tuple(dict.fromkeys(reversed(order)))[::-1]

    def _search(self, path: str, full: str, singleton: bool, name: str, inherited: bool) -> Values:
        order = self.program.remember(self._search_order, path, full, singleton)
        own = path, full, singleton
        for step in order[order.index(own) + 1 :] if inherited and own in order else order:
            if step[0]:
                key = method_key(*step[1:], name)
                if self.program.read(step[0], key):
                    return self.evaluator.entries(step[:1], key)
                if not step[1].startswith(LOCAL) and (paths := self._visible(step[0], key)):
                    return self.evaluator.entries(self._one(step[0], paths), key)
        return SOMETHING_FOREIGN if _FOREIGN in order else ()

    def extension(self, path: str, owner: Value, name: str) -> Values:
        return self._send(owner, name, False)

    def _send(self, owner: Value, name: str, inherited: bool) -> Values:
        singleton = owner[0] == META
        receiver = owner[1] if singleton else owner
        found: list[Value] = []
        for each in bounds_of(receiver):
            if each[0] == INSTANCE:
                methods = self.program.remember(
                    self._search, each[1], self._full_name(each), singleton, name, inherited
                )
                found += substitute(methods, {SELF: (receiver,)})
        ours = tuple([value for value in found if (value,) != SOMETHING_FOREIGN])
        if singleton and name == "new":
            return (*ours, owner)
        if ours or receiver[0] not in (VAR, INSTANCE):
            return merge(ours)
        if name in SAME_OBJECT:
            return ((NATIVE, (), (owner,)),)
        if name == "class" and not singleton:
            return ((NATIVE, (), ((META, owner),)),)
        return BUILT_IN_METHOD if name in KERNEL else merge(found)

    def _inherited(self, path: str, receiver: Expr, name: str) -> Values:
        """What `super` calls."""
        return merge(
            [v for owner in self.evaluator.values(path, receiver) for v in self._send(owner, name, True)]
        )

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        """The overrides that the class's own `<` and `include` do not show: those of singleton methods."""
        if definition.kind == "function":
            owner = definition.qualified_name.rpartition(".")[0]
            for found in self._send((META, (INSTANCE, path, owner, ())), definition.name, True):
                if found[0] == FUNCTION and found[1:3] != (path, definition.key):
                    yield "OVERRIDES", found[1], found[2]


RULES = RubyRules
