"""Go's packages, built-ins and implicit interfaces."""

import re
from collections.abc import Iterable

from kg.ingest.syntax.facts import (
    FUNCTION,
    INSTANCE,
    META,
    NAMESPACE,
    Definition,
    Interface,
    member_key,
    native,
)
from kg.ingest.syntax.resolve.rules import ANY, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, Value, Values

# Interface keys.
IMPORTED = "imported"  # the import paths that have no alias; followed by an alias, its module
MODULE_PATH = "module"


def method_key(owner: str, name: str) -> str:
    """A method's parameter and result types, as text."""
    return f"~{owner}\0{name}"


def methods_key(owner: str) -> str:
    """The names of the methods that this file gives a type."""
    return "+" + owner


def interfaces_key(method: str) -> str:
    """The interfaces in this file that declare a method."""
    return "?" + method


_PLAIN_TYPES = """
    bool string byte rune int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32
    float64 complex64 complex128
"""
_FUNCTIONS = (
    "append cap clear close complex copy delete imag len make max min new panic print println real recover"
)


class GoRules(Rules):
    NAME = ECOSYSTEM = "go"
    CLASSES_ARE_CALLED = False
    NEAREST_BASE_WINS = True
    BUILTINS = frozenset(f"{_PLAIN_TYPES} {_FUNCTIONS} any comparable error iota".split())
    NATIVES = dict.fromkeys(("append", "slices.Clone", "maps.Clone", "sync.OnceValue"), native(ANY, ANY))
    GENERICS = {**dict.fromkeys(_PLAIN_TYPES.split(), ""), "any": "unknown", "Seq": "list", "Seq2": "dict"}  # noqa: RUF012
    COMMON_METHODS = frozenset(("Error", "String", "Close", "Read", "Write", "Len", "Lock", "Unlock"))

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if MODULE_PATH in interface:
            yield "go:module:" + interface[MODULE_PATH]
        if NAMESPACE not in interface:
            return
        if not path.endswith("_test.go"):
            yield "go:folder:" + folder_of(path)
        namespace = folder_of(path) + interface[NAMESPACE]
        for key in interface:
            if key[0] == "?":
                yield "go:" + key
            elif key[0] == "+" or (
                "\0" in key and (key[0] == "\0" or method_key(*key.split("\0")) in interface)
            ):
                yield f"go:{namespace}:{key}"

    def _namespace(self, path: str) -> str:
        return folder_of(path) + (self.program.read(path, NAMESPACE) or "")

    def module(self, folder: str, specifier: str) -> Values:
        prefix = specifier
        while prefix:
            if manifests := self.program.providers("go:module:" + prefix):
                root = folder_of(nearest(manifests, folder) or manifests[0])
                if found := self._package_in(
                    f"{root}{specifier[len(prefix) + 1 :]}/".replace("//", "/").lstrip("/")
                ):
                    return found
            prefix = prefix.rpartition("/")[0]
        return ((EXTERNAL, specifier),)

    def published_as(self, path: str) -> str | None:
        for root in folders_up(folder := folder_of(path)):
            if module := self.program.read(root + "go.mod", MODULE_PATH):
                return f"{module}/{folder[len(root) :]}".rstrip("/")
        return None

    def _package_in(self, folder: str) -> Values:
        names = [self.program.read(path, NAMESPACE) for path in self.program.providers("go:folder:" + folder)]
        # A generator kept beside a package is `package main`, and cannot be imported.
        importable = sorted(name for name in names if name != "main")
        return (self.package(folder + max(importable, key=importable.count)),) if importable else ()

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        paths = self.program.providers("go:folder:" + folder_of(module[1]))
        return [path for path in paths if self._namespace(path) == module[1]]

    def global_name(self, path: str, name: str) -> Values:
        if aliased := self.program.read(path, f"{IMPORTED} {name}"):
            return self.evaluator.named(path, aliased)
        if found := self.evaluator.member(path, self.package(self._namespace(path)), name):
            return found
        for imported_name, module in self.program.remember(self._imports, path):
            if imported_name == name:
                return (module,)
        return self.evaluator.through_stars(path, name) or self.builtin(name)

    def _imports(self, path: str) -> tuple[tuple[str, Value], ...]:
        modules = [
            module
            for each in self.program.read(path, IMPORTED) or ()
            for module in self.evaluator.module(path, each)
        ]
        return tuple(
            [
                (module[1].rpartition("/")[2] if module[0] == PACKAGE else _usual_name(module[1]), module)
                for module in modules
            ]
        )

    def members_elsewhere(self, path: str, key: str, name: str) -> Values:
        return self.evaluator.entries(self._files_with(path, member_key(key, name)), member_key(key, name))

    def _files_with(self, path: str, member: str) -> Iterable[str]:
        return self.program.providers(f"go:{self._namespace(path)}:{member}")

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        if definition.parent or definition.kind not in ("method", "struct", "type"):
            return
        for owner in self.evaluator.member(
            path, self.package(self._namespace(path)), definition.qualified_name.partition(".")[0]
        ):
            if (
                owner[0] != META
                or owner[1][0] != INSTANCE
                or (definition.kind != "method" and owner[1][1] != path)
            ):
                continue
            for interface in self.program.remember(self._interfaces_of, owner[1]):
                if definition.kind != "method":
                    yield "IMPLEMENTS", interface[1], interface[2]
                else:
                    required = self.evaluator.member(path, interface, definition.name)
                    yield from (
                        ("OVERRIDES", method[1], method[2]) for method in required if method[0] == FUNCTION
                    )

    def _interfaces_of(self, concrete: Value) -> Values:
        methods = dict(self.program.remember(self._method_set, concrete))
        candidates = {
            (INSTANCE, path, key, ())
            for name in methods
            for path in self.program.providers("go:" + interfaces_key(name))
            for key in self.program.read(path, interfaces_key(name))
        }
        package = folder_of(concrete[1])
        return tuple(
            [
                interface
                for interface in sorted(candidates)
                if all(
                    methods.get(name) == types and (name[0].isupper() or folder_of(interface[1]) == package)
                    for name, types in self.program.remember(self._method_set, interface)
                )
            ]
        )

    def _method_set(self, value: Value) -> tuple[tuple[str, str], ...]:
        """Each method's name and types, those of embedded types included."""
        methods: dict[str, str] = {}
        for each in self.evaluator.members.lineage(value):
            if each[0] == INSTANCE:
                for path in self._files_with(each[1], methods_key(each[2])):
                    for name in self.program.read(path, methods_key(each[2])):
                        methods.setdefault(name, self.program.read(path, method_key(each[2], name)))
        return tuple(methods.items())


def _usual_name(import_path: str) -> str:
    """`gopkg.in/yaml.v3`, `github.com/goccy/go-yaml` and `example.com/yaml/v2` are all `yaml`."""
    last = re.sub(r"[/.]v\d+$", "", import_path).rpartition("/")[2]
    return last.removeprefix("go-").removesuffix("-go").removesuffix(".go").replace("-", "")


RULES = GoRules
