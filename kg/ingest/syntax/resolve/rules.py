"""What a language tells the resolver. The defaults suit most languages."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Definition, Expr, Interface
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, SOMETHING_FOREIGN, Value, Values
from kg.model.testfiles import is_test_path

if TYPE_CHECKING:
    from kg.ingest.syntax.resolve.evaluator import Evaluator

# The type arguments of a box, and a free variable, for writing BOX_MEMBERS and NATIVES.
FIRST_ARGUMENT, SECOND_ARGUMENT, ANY = facts.variable("0"), facts.variable("1"), facts.variable("any")

Hooks = Mapping[Any, Callable[..., Values]]


class Rules:
    """Rules may look at other files only through `self.program`."""

    NAME: ClassVar[str]  # the language's folder
    ECOSYSTEM: ClassVar[str]  # of its external packages
    # The members that run when a class is called, and when an instance is called, looped over or indexed.
    CONSTRUCTORS: ClassVar[tuple[str, ...]] = ()
    CALL_METHOD: ClassVar[str] = facts.CALL_MEMBER
    ITERATION_METHODS: ClassVar[tuple[str, ...]] = ()
    INDEX_METHOD: ClassVar[str] = facts.INDEX_MEMBER
    CLASSES_ARE_CALLED: ClassVar[bool] = True  # if not, `T(x)` converts and calls nothing
    NEAREST_BASE_WINS: ClassVar[bool] = False  # breadth first, not the first base with all its ancestors
    OVERLOADS: ClassVar[bool] = False  # as the reader's; a base's overloads then count too
    STATICS_APART: ClassVar[bool] = False  # whether the reader uses facts.STATIC
    EXTENSIONS: ClassVar[bool] = False
    ONLY_EXTENSIONS: ClassVar[bool] = False  # `extension` finds all members, in place of the shared lookup
    # Hooks that stand only for what a call runs. The linker asks for each once, so none is remembered.
    CALLEE_HOOKS: ClassVar[tuple[Any, ...]] = ()
    BUILTINS: ClassVar[frozenset[str]] = frozenset()
    # Built-in and library names that types flow through, as expressions.
    NATIVES: ClassVar[Mapping[str, Expr]] = {}
    # External generic types, by last name: a box kind, or `union`, `first`, `class`, `result` or `unknown`.
    GENERICS: ClassVar[Mapping[str, str]] = {}
    # By box kind, or `function`, and then by name, or `*` for any.
    BOX_MEMBERS: ClassVar[Mapping[str, Mapping[str, Expr]]] = {}
    # Methods of built-in types. A call of one on an unknown receiver is not worth a guess.
    COMMON_METHODS: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, evaluator: "Evaluator") -> None:
        self.evaluator = evaluator
        self.program = evaluator.program

    @cached_property
    def hooks(self) -> Hooks:
        """What HOOK expressions mean. Each function takes the path, and then the expression's arguments."""
        return {}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        """The keys under which `program.providers` finds this file."""
        return ()

    def providers_for(self, path: str, key: str) -> list[str]:
        """The providers that `path` can see: what a test defines is not there for other code."""
        paths = self.program.providers(key)
        return (
            paths if not paths or is_test_path(path) else [each for each in paths if not is_test_path(each)]
        )

    def modules(self, paths: Iterable[str]) -> Values:
        return tuple([(facts.MODULE, path, self.NAME) for path in paths])

    def first_existing(self, paths: Iterable[str]) -> str | None:
        return next(filter(self.program.exists, paths), None)

    def nearest_module(self, paths: list[str], folder: str) -> Values:
        return self.modules([chosen] if (chosen := nearest(paths, folder)) else ())

    def read_nearest(self, path: str, manifest: str, key: str) -> Any:
        """An entry of the nearest manifest above a file that has it."""
        found = (self.program.read(folder + manifest, key) for folder in folders_up(folder_of(path)))
        return next(filter(None, found), None)

    def starred(self, path: str) -> list[Value]:
        """The modules whose names a file takes over."""
        stars = self.program.read(path, facts.STARS) or ()
        return [module for star in stars for module in self.evaluator.values(path, star)]

    def module(self, folder: str, specifier: str) -> Values:
        """What an import names, from a file in `folder` (which is "" or ends in `/`)."""
        return ((EXTERNAL, specifier),)

    def imported(self, path: str, specifier: str) -> Values:
        """The modules that an IMPORTS edge is for, where that takes more than the importer's folder."""
        return self.evaluator.module(path, specifier)

    def package_name(self, specifier: str) -> str:
        """The external package that an import belongs to."""
        return specifier

    def published_as(self, path: str) -> str | None:
        """The `package_name` under which another repository imports this file."""
        return None

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        return (module[1],) if module[0] == facts.MODULE else ()

    def module_member(self, path: str, name: str) -> Values:
        return self.evaluator.export(path, name)

    def constructors(self, made: Value) -> Values:
        """The functions that run when this instance is made."""
        found = (self.evaluator.member(made[1], made, name) for name in self.CONSTRUCTORS)
        return tuple([value for each in found for value in each if value[0] == facts.FUNCTION])

    def box_kind(self, name: str) -> str | None:
        return self.GENERICS.get(name)

    def are_variants(self, functions: list[Value]) -> bool:
        """Whether functions that a call fits equally are one function, defined for each configuration."""
        return False

    def takes_over(self, module: Value, name: str) -> bool:
        """Whether a star import of `module` brings in `name`."""
        return True

    def global_name(self, path: str, name: str) -> Values:
        """A name that the file does not bind."""
        return self.builtin(name)

    def builtin(self, name: str) -> Values:
        return ((EXTERNAL, name),) if name in self.BUILTINS else SOMETHING_FOREIGN

    def package_member(self, namespace: str, name: str) -> Values:
        key = facts.member_key("", name)
        return self.evaluator.entries(self.program.providers(f"{self.NAME}:{namespace}:{key}"), key)

    def package(self, namespace: str) -> Value:
        return (PACKAGE, namespace, self.NAME)

    def members_elsewhere(self, path: str, key: str, name: str) -> Values:
        """A member that another file or block gives the type at `path` and `key`."""
        return ()

    def bases_elsewhere(self, path: str, key: str) -> Values:
        """Instances of the types that another file or block makes this type extend or implement."""
        return ()

    def extension(self, path: str, owner: Value, name: str) -> Values:
        """What `owner.name` means in `path` when the owner has no such member of ours. Needs EXTENSIONS."""
        return ()

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        """Edges from a definition that its text does not spell out: label, target path, target key."""
        return ()


@cache
def rules_of(folder: str) -> type[Rules]:
    rules: type[Rules] = import_module(f"kg.ingest.syntax.languages.{folder}.rules").RULES
    return rules


def folder_of(path: str) -> str:
    """The folder around a file or folder, with its closing `/`; "" for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def folders_up(folder: str) -> Iterable[str]:
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def nearest(paths: Iterable[str], folder: str) -> str | None:
    """The one path that shares the most leading folders with `folder`. A tie has no winner."""
    for around in folders_up(folder):
        if inside := [path for path in paths if path.startswith(around)]:
            return inside[0] if len(inside) == 1 else None
    return None


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> tuple[str, ...]:
    """The starts and all that they lead to, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:
        for neighbour in neighbours(each):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return tuple(found)
