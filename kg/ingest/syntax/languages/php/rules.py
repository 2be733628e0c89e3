"""PHP's global tables of classes, functions and constants, and its included files.

The reader expands every name, so a GLOBAL is a table and the full names to try in it, with spaces
between: `function App\\f f`. An import's specifier has the same form, or is `file PATH`.
"""

import posixpath
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, Interface, box, native
from kg.ingest.syntax.resolve.rules import ANY, Hooks, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, Values, merge

CLASSES, FUNCTIONS, CONSTANTS, NAMESPACES, FILES = "class", "function", "const", "namespace", "file"
ELEMENT = "element"  # a hook: the container


def global_key(table: str, name: str) -> str:
    """What a file declares under a full name. Only constants are case-sensitive."""
    return f"!{table} {name if table == CONSTANTS else name.lower()}"


_ONE_ELEMENT = native(ANY, box("dict", None, ANY))
_SAME_ELEMENTS = "array_filter array_merge array_reverse array_slice array_unique array_values"


class PhpRules(Rules):
    NAME = ECOSYSTEM = "php"
    CONSTRUCTORS = ("__construct",)
    CALL_METHOD = "__invoke"
    INDEX_METHOD = "offsetGet"
    NATIVES = {  # noqa: RUF012
        **dict.fromkeys(_SAME_ELEMENTS.split(), native(ANY, ANY)),
        **dict.fromkeys(("array_pop", "array_shift", "current", "end", "reset"), _ONE_ELEMENT),
    }
    COMMON_METHODS = frozenset(("getMessage", "getCode", "getPrevious", "format", "count", "current"))

    @cached_property
    def hooks(self) -> Hooks:
        return {ELEMENT: self._element}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        return ["php:" + key for key in interface if key[0] == "!"]

    def module(self, folder: str, specifier: str) -> Values:
        table, _, name = specifier.partition(" ")
        if table == FILES:
            # A path that is not anchored to the file is tried from each folder that might be the entry's.
            bases = (folder,) if name.startswith(".") else folders_up(folder)
            found = self.first_existing(posixpath.normpath(base + name) for base in bases)
            return self.modules([found] if found else ())
        if paths := self.program.providers("php:" + global_key(table, name)):
            return self.nearest_module(paths, folder)
        if self.program.providers("php:" + global_key(NAMESPACES, name)):
            return ()
        return ((EXTERNAL, name),)

    def package_name(self, specifier: str) -> str:
        """The vendor's namespace. What is in none belongs to the language."""
        vendor, separator, _ = specifier.partition(" ")[2].partition("\\")
        return vendor if separator else "php"

    def global_name(self, path: str, name: str) -> Values:
        table, *candidates = name.split(" ")
        for candidate in candidates:
            key = global_key(table, candidate)
            paths = self.providers_for(path, "php:" + key)
            if path in paths:
                return self.evaluator.entries((path,), key)
            if paths:
                chosen = nearest(self._included(path, paths) or paths, folder_of(path))
                return self.evaluator.entries((chosen,) if chosen else (), key)
        return ((EXTERNAL, candidates[-1]),)

    def _element(self, path: str, container: Expr) -> Values:
        """What `foreach` takes from a container. An object's `offsetGet` has no part in that."""
        containers = self.evaluator.values(path, container)
        iterators = self.evaluator.member_of_any(path, containers, "getIterator")
        results = [
            v
            for each in iterators
            if each[0] == facts.FUNCTION
            for v in self.evaluator.calls.result(path, each, ())
        ]
        return merge(
            [v for each in (*containers, *results) if each[:2] == (facts.BOX, "dict") for v in each[2][1]]
        )

    def _included(self, path: str, paths: list[str]) -> list[str]:
        """Of several files that declare a name, those that this one includes."""
        return [each[1] for each in self.starred(path) if each[1] in paths] if len(paths) > 1 else []


RULES = PhpRules
