"""Python's modules and pytest fixtures."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import MODULE, Interface
from kg.ingest.syntax.languages.python import library
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, Value, Values
from kg.model.testfiles import is_test_path

EXPORTED = "__all__"  # an interface key
FIXTURE = "fixture"  # a hook: a parameter's name, the key of its class, and that of its function
_PACKAGE_FILES = ("/__init__.py", "/__init__.pyi")


def fixture_key(owner: str, name: str) -> str:
    return f"@{owner}\0{name}"


_NOT_PUBLISHED = frozenset("setup conftest manage noxfile docs examples scripts tools benchmarks".split())


class PythonRules(Rules):
    NAME = ECOSYSTEM = "python"
    CONSTRUCTORS = ("__init__", "__new__")
    CALL_METHOD = "__call__"
    ITERATION_METHODS = ("__iter__", "__aiter__")
    INDEX_METHOD = "__getitem__"
    BUILTINS = library.BUILTINS
    NATIVES = library.NATIVES
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.BOX_MEMBERS
    COMMON_METHODS = library.COMMON_METHODS

    @cached_property
    def hooks(self) -> Hooks:
        return {FIXTURE: self._fixture}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if path.endswith(_PACKAGE_FILES) and not is_test_path(path):
            yield "python:package:" + folder_of(path)[:-1].rpartition("/")[2]

    def module(self, folder: str, specifier: str) -> Values:
        dotted = specifier.lstrip(".")
        relative = dotted.replace(".", "/")
        if dotted != specifier:
            for _ in range(len(specifier) - len(dotted) - 1):
                folder = folder_of(folder)
            return self._module_at(folder + relative if relative else folder[:-1])
        first = dotted.partition(".")[0]
        namespace: Values = ()
        for root in self.program.remember(self._roots, folder):
            top = self._module_at(root + first)
            if top and not top[0][1].endswith("/"):
                return self._module_at(root + relative)
            if top and not namespace and first not in sys.stdlib_module_names:
                namespace = self._module_at(root + relative)
        if first not in sys.stdlib_module_names:
            # Another source root, as in a repository of several distributions.
            roots = {folder_of(folder_of(path)) for path in self.program.providers("python:package:" + first)}
            if other := nearest([root for root in sorted(roots) if not self._inside_package(root)], folder):
                return self._module_at(other + relative)
        if namespace and self._is_ours(namespace[0][1], dotted):
            return namespace
        return ((EXTERNAL, dotted),)

    def _is_ours(self, path: str, dotted: str) -> bool:
        """A folder with no `__init__.py` is a package only if nothing installed has its name."""
        return "." in dotted or not path.endswith("/") or self.program.exists(path + "*.py")

    def _roots(self, folder: str) -> tuple[str, ...]:
        """The folders that imports from `folder` may start at, nearest first."""
        outside = [around for around in folders_up(folder) if not self._is_package(around) or not around]
        # A script's own folder is a root, even deep inside a package; other folders there are not.
        roots = [root for root in outside if root == outside[0] or not self._inside_package(root)]
        sources = [
            root + name for root in roots for name in ("src/", "lib/") if self.program.exists(root + name)
        ]
        return (*roots, *(root for root in sources if root not in roots and not self._is_package(root)))

    def _is_package(self, folder: str) -> bool:
        return self.program.exists(folder + "__init__.py")

    def _inside_package(self, folder: str) -> bool:
        return any(around and self._is_package(around) for around in folders_up(folder))

    def _module_at(self, stem: str) -> Values:
        for ending in ("/__init__.py", ".py", "/__init__.pyi", ".pyi", "/"):
            if self.program.exists(path := (stem + ending).lstrip("/")):
                return self.modules([path or "/"])
        return ()

    def published_as(self, path: str) -> str | None:
        project = next((up for up in folders_up(folder_of(path)) if self._is_project(up)), None)
        if project is None:
            return None
        inside = re.sub(r"^(src|lib)/", "", path[len(project) :])
        first, slash, _ = inside.partition("/")
        is_package = self._is_package(path[: -len(inside)] + first + "/") or len(project + inside) < len(path)
        name = first if slash and is_package else "" if slash else first.rpartition(".")[0]
        return name if name.isidentifier() and name not in _NOT_PUBLISHED | sys.stdlib_module_names else None

    def _is_project(self, folder: str) -> bool:
        return any(self.program.exists(folder + name) for name in ("pyproject.toml", "setup.py", "setup.cfg"))

    def package_name(self, specifier: str) -> str:
        return specifier.partition(".")[0]

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        taken = [self.evaluator.member(module[1], module, name) for name in names]
        modules = [value for values in taken for value in values if value[0] == MODULE]
        paths = [
            value[1] for value in (modules if names and len(modules) == len(names) else [module, *modules])
        ]
        return [path for path in paths if not path.endswith("/")]

    def module_member(self, path: str, name: str) -> Values:
        if not path.endswith("/") and (found := self.evaluator.export(path, name)):
            return found
        is_package = ("/" + path).endswith(("/", *_PACKAGE_FILES))
        return self._module_at(path[: path.rfind("/") + 1] + name) if is_package else ()

    def takes_over(self, module: Value, name: str) -> bool:
        listed = self.program.read(module[1], EXPORTED)
        return not name.startswith("_") if listed is None else name in listed

    def global_name(self, path: str, name: str) -> Values:
        return self.evaluator.through_stars(path, name) or self.builtin(name)

    def _fixture(self, path: str, name: str, class_key: str | None, asker: str) -> Values:
        """The pytest fixture that a parameter asks for. One may ask for the outer one of its own name."""
        places = [(path, class_key)] if class_key else []
        places += [(path, ""), *((folder + "conftest.py", "") for folder in folders_up(folder_of(path)))]
        for place, owner in places:
            found = (
                self.evaluator.entries([place], fixture_key(owner, name))
                if self.program.exists(place)
                else ()
            )
            if found and found[0][1:3] != (path, asker):
                return found
        imported = self.evaluator.export(path, name)
        return tuple(
            [
                v
                for v in imported
                if v[0] == facts.FUNCTION and self.program.read(v[1], fixture_key("", name)) and v[1] != path
            ]
        )


RULES = PythonRules
