"""Elixir's modules, imports and behaviours, and what `use` brings in.

A function is a member named with its arity, as `f/1`. A *context* is the key of a module or
function: directives are filed under the one that they stand in. Those in a `quote`, and the
functions defined there, are filed under `quoted(key)`, where a `use` finds them.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from kg.ingest.syntax.facts import FUNCTION, META, Definition, Expr, Interface, member_key
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, SOMETHING_FOREIGN, Values

# Directives, with the details that each has beside its module.
IMPORT = "import"  # the names in `only:` or None, and those in `except:`
USE = "use"  # an atom that it is given, or ""
ALIAS = "alias"  # the short name
BEHAVIOUR = "behaviour"
# Hooks, with their arguments.
FUNCTION_NAME = "function"  # the context that defines functions, all those around, name
MODULE_NAME = "module"  # the contexts around, name
# These go before a member's name.
PRIVATE, CALLBACK = "-", "@"
Place = tuple[str, str]  # path, context

_KERNEL = """
    abs apply binary_part bit_size byte_size div elem exit function_exported? get_in hd inspect is_atom
    is_binary is_boolean is_float is_function is_integer is_list is_map is_map_key is_nil is_number is_pid
    is_struct is_tuple length make_ref map_size match? max min node put_elem put_in raise rem reraise round
    self send spawn spawn_link struct struct! throw tl to_charlist to_string trunc tuple_size update_in
"""


def module_key(name: str) -> str:
    return "!" + name


def directives_key(context: str, directive: str) -> str:
    """A tuple of (module, details...)."""
    return f"^{directive} {context}"


def identity_key(key: str) -> str:
    """A function's context and member names."""
    return "%" + key


def quoted(key: str) -> str:
    return key + "<quote>"


class ElixirRules(Rules):
    NAME = ECOSYSTEM = "elixir"
    BUILTINS = frozenset(_KERNEL.split())

    @cached_property
    def hooks(self) -> Hooks:
        return {FUNCTION_NAME: self._function, MODULE_NAME: self._aliased}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        return ["elixir:" + key for key in interface if key[0] == "!"]

    def module(self, folder: str, specifier: str) -> Values:
        paths = self.program.providers("elixir:" + module_key(specifier))
        if not paths:
            return ((EXTERNAL, specifier),)
        return self.nearest_module(paths, folder)

    def package_name(self, specifier: str) -> str:
        return specifier.partition(".")[0]

    def global_name(self, path: str, name: str) -> Values:
        key = module_key(name)
        paths = self.providers_for(path, "elixir:" + key)
        if not paths:
            return ((EXTERNAL, name),)
        chosen = path if path in paths else nearest(paths, folder_of(path))
        return self.evaluator.entries((chosen,) if chosen else (), key)

    def _modules(self, path: str, expr: Expr) -> list[Place]:
        return [value[1][1:3] for value in self.evaluator.values(path, expr) if value[0] == META]

    def _injected(self, path: str, context: str) -> tuple[Place, ...]:
        """The quotes that the context's `use` directives expand to, the latest first."""
        found: list[Place] = []
        for module, atom in reversed(self.program.read(path, directives_key(context, USE)) or ()):
            for home, key in self._modules(path, module):
                # `use Web, :controller` expands, by convention, to what `Web.controller/0` quotes.
                for name in ("__using__/1", f"{atom}/0"):
                    if macro := self.program.read(home, member_key(key, name)):
                        place = home, quoted(macro[1])
                        found += (place, *self.program.remember(self._injected, *place))
        return tuple(dict.fromkeys(found))

    def _directives(self, path: str, context: str, directive: str) -> list[tuple[Any, ...]]:
        """Each is (the path that it is written in, module, details...)."""
        return [
            (home, *each)
            for home, key in ((path, context), *self.program.remember(self._injected, path, context))
            for each in reversed(self.program.read(home, directives_key(key, directive)) or ())
        ]

    def members_elsewhere(self, path: str, key: str, name: str) -> Values:
        for home, context in self.program.remember(self._injected, path, key):
            if found := self.evaluator.entries((home,), member_key(context, name)):
                return found
        return ()

    def _function(self, path: str, home: str, contexts: tuple[str, ...], name: str) -> Values:
        """One that is named without its module."""
        members = self.evaluator.members
        if found := members.declared(path, home, name) or members.declared(path, home, PRIVATE + name):
            return found
        for context in contexts:
            for written_in, module, only, excluded in self._directives(path, context, IMPORT):
                if (only is None or name in only) and name not in excluded:
                    for place in self._modules(written_in, module):
                        if found := members.declared(*place, name):
                            return found
                    if only is not None:
                        return ((EXTERNAL, name),)
        for kernel in self.program.remember(self.global_name, path, "Kernel"):
            if kernel[0] == META and (found := self.evaluator.member(path, kernel, name)):
                return found
        return ((EXTERNAL, name),) if name.rpartition("/")[0] in self.BUILTINS else SOMETHING_FOREIGN

    def _aliased(self, path: str, contexts: tuple[str, ...], name: str) -> Values:
        """A module whose first name may be an alias that a `use` has brought in."""
        first, dot, rest = name.partition(".")
        for context in contexts:
            for home, key in self.program.remember(self._injected, path, context):
                for full, short in self.program.read(home, directives_key(key, ALIAS)) or ():
                    if short == first:
                        return self.global_name(path, full + dot + rest)
        return self.global_name(path, name)

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        if definition.kind == "module":
            for home, module in self._directives(path, definition.key, BEHAVIOUR):
                yield from (("IMPLEMENTS", *place) for place in self._modules(home, module))
        elif identity := self.program.read(path, identity_key(definition.key)):
            context, names = identity
            behaviours = self._directives(path, context, BEHAVIOUR)
            places = [place for home, module in behaviours for place in self._modules(home, module)]
            for name in names:
                found = [
                    v for place in places for v in self.evaluator.members.declared(*place, CALLBACK + name)
                ]
                for value in (*found, *self.members_elsewhere(path, context, name)):
                    if value[0] == FUNCTION and value[1:3] != (path, definition.key):
                        yield "OVERRIDES", value[1], value[2]


RULES = ElixirRules
