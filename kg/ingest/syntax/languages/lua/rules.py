"""Lua's modules, globals and metatables.

A table is a RECORD. Its fields are filed where the shared lookup does not see them, so that
`extension` can follow `__index` and tell a method which table it was called on.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import FUNCTION, MODULE, RECORD, SELF, Definition, Interface, native
from kg.ingest.syntax.resolve.rules import ANY, Hooks, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    SOMETHING_FOREIGN,
    Value,
    Values,
    bounds_of,
    merge,
    substitute,
)
from kg.model.testfiles import is_test_path

REQUIRED = "required"  # a hook: the specifier
# Interface keys.
RETURNED = "returned"  # the value of the file
ROCK_MODULES = "modules"  # a rockspec's files, by module name
# Fields that have no name in the source.
METATABLE = "<metatable>"
ORIGIN = "<origin>"  # for a table that a call gave us and that we add to, the call's result
SYMBOL = "<symbol>"  # set if the table's key is that of a symbol

_SOURCE_ROOT = re.compile(r"(?:^|(?<=/))(?:lua|src|lib)/")
_LIBRARIES = frozenset("bit bit32 coroutine debug ffi io jit math os package string table utf8".split())
_FUNCTIONS = """
    _G _VERSION arg assert collectgarbage dofile error getfenv getmetatable ipairs load loadfile loadstring
    module next pairs pcall print rawequal rawget rawlen rawset require select setfenv setmetatable tonumber
    tostring type unpack xpcall
"""
_METHODS = (
    "byte close find flush format gmatch gsub len lines lower match read rep reverse seek sub upper write"
)


def field_key(table: str, name: str) -> str:
    return f"&{table}\0{name}"


def global_key(name: str) -> str:
    return "!" + name


def shared_key(name: str) -> str:
    """Set for `Name = Name or {}`, with which several files make one table."""
    return "~" + name


def additions_key(name: str) -> str:
    """(table, value) for each field of this name that the file gives another file's table."""
    return "+" + name


class LuaRules(Rules):
    NAME = ECOSYSTEM = "lua"
    EXTENSIONS = True
    BUILTINS = _LIBRARIES | frozenset(_FUNCTIONS.split())
    NATIVES = {"assert": native(ANY, ANY)}  # noqa: RUF012
    COMMON_METHODS = frozenset(_METHODS.split())

    @cached_property
    def hooks(self) -> Hooks:
        return {REQUIRED: self._required}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        yield from ("lua:" + key for key in interface if key[0] in "!~+")
        yield from ("lua:rock:" + name for name in interface.get(ROCK_MODULES, ()))
        if path.endswith(".lua"):
            stem = path.removesuffix(".lua").removesuffix("/init")
            yield from ("lua:module:" + stem[root.end() :] for root in _SOURCE_ROOT.finditer(stem))

    def module(self, folder: str, specifier: str) -> Values:
        if specifier in _LIBRARIES:
            return ((EXTERNAL, specifier),)
        stem = specifier.replace(".", "/")
        # A folder below a source root is a package, whose files are required by their full names.
        bases = [base for base in folders_up(folder) if not _SOURCE_ROOT.search(base[:-1])]
        candidates = [base + stem + ending for base in bases for ending in (".lua", "/init.lua")]
        if rockspec := nearest(self.program.providers("lua:rock:" + specifier), folder):
            listed = self.program.read(rockspec, ROCK_MODULES)[specifier]
            candidates.append(posixpath.normpath(folder_of(rockspec) + listed))
        if found := self.first_existing(candidates):
            return self.modules([found])
        paths = self.program.providers("lua:module:" + stem)
        return self.nearest_module(paths, folder) if paths else ((EXTERNAL, specifier),)

    def package_name(self, specifier: str) -> str:
        return re.split(r"[./]", specifier)[0] or specifier

    def _required(self, path: str, specifier: str) -> Values:
        """What `require` returns."""
        modules = self.evaluator.module(path, specifier)
        if modules and modules[0][0] == MODULE:
            return self.evaluator.held(self.evaluator.entries((modules[0][1],), RETURNED))
        return modules

    def _others(self, path: str, key: str) -> list[str]:
        return self.providers_for(path, "lua:" + key)

    def global_name(self, path: str, name: str) -> Values:
        key = global_key(name)
        defined_here = self.program.read(path, key) and not self.program.read(path, shared_key(name))
        if name in self.BUILTINS and not defined_here:
            return self.builtin(name)
        paths = [path] if defined_here else self._others(path, shared_key(name))
        if not paths:
            if not (paths := self._others(path, key)):
                return SOMETHING_FOREIGN
            # Each test file sets up its own globals, unless it is a helper that the runner loads.
            paths = [each for each in paths if not is_test_path(each) or "helper" in each]
            paths = [chosen] if (chosen := nearest(paths, folder_of(path))) else []
        return self.evaluator.entries(paths, key)

    def extension(self, path: str, owner: Value, name: str) -> Values:
        tables = bounds_of(owner)
        found = [
            v
            for table in tables
            if table[0] == RECORD
            for v in self.program.remember(self._index, table, name)
        ]
        return substitute(tuple(found), {SELF: (owner,)})

    def _raw(self, table: Value, name: str) -> Values:
        return self.evaluator.entries((table[1],), field_key(table[2], name))

    def _linked(self, table: Value, link: str) -> Values:
        """The table's metatable or origin, which may depend on the `self` that it was made with."""
        values = substitute(self.evaluator.held(self._raw(table, link)), dict(table[3]))
        return merge([each for value in values for each in bounds_of(value)])

    def _metafield(self, table: Value, name: str) -> Values:
        # Class libraries copy a parent's metamethods, and set `self.__index = self` for each subclass.
        found = [v for meta in self._linked(table, METATABLE) for v in self.extension(table[1], meta, name)]
        return self.evaluator.held(tuple(found))

    def _parents(self, table: Value) -> Values:
        parents = (*self._metafield(table, "__index"), *self._linked(table, ORIGIN))
        return merge([each for value in parents for each in bounds_of(value)])

    def _index(self, table: Value, name: str) -> Values:
        if name == facts.CALL_MEMBER:
            return self._metafield(table, "__call")
        if self.program.read(table[1], field_key(table[2], name)):
            return self._raw(table, name)
        return self._added(table, name) or self._inherited(table, name)

    def _added(self, table: Value, name: str) -> Values:
        found: list[Value] = []
        for path in self._others(table[1], additions_key(name)):
            for owner, value in self.program.read(path, additions_key(name)):
                if any(each[:3] == table[:3] for each in self.evaluator.values(path, owner)):
                    found += self.evaluator.named(path, value)
        return merge(found)

    def _inherited(self, table: Value, name: str) -> Values:
        found: list[Value] = []
        for parent in self.program.remember(self._parents, table):
            if parent[0] == RECORD:
                found += self.program.remember(self._index, parent, name)
            elif parent[0] in (EXTERNAL, FOREIGN):
                found += SOMETHING_FOREIGN
        return merge(found)

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        if definition.kind == "class":
            tables: list[Value] = [(RECORD, path, definition.key, ())]
            seen = {tables[0][:3]}
            for table in tables:
                for parent in self.program.remember(self._parents, table):
                    if parent[0] == RECORD and parent[:3] not in seen:
                        seen.add(parent[:3])
                        if self.program.read(parent[1], field_key(parent[2], SYMBOL)):
                            yield "INHERITS", parent[1], parent[2]
                        else:  # an anonymous table stands for its own parents
                            tables.append(parent)
        elif definition.kind == "method":
            table = (RECORD, path, definition.qualified_name.rpartition(".")[0], ())
            for found in self._inherited(table, definition.name):
                if found[0] == FUNCTION and found[1:3] != (path, definition.key):
                    yield "OVERRIDES", found[1], found[2]


RULES = LuaRules
