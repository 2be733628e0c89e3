"""R's packages, sourced files and generics.

An import's specifier is a package's name, or `./` and the path of a sourced file.
"""

import posixpath
import re
from collections.abc import Iterable

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import FUNCTION, MODULE, Definition, Interface, member_key, native
from kg.ingest.syntax.resolve.rules import ANY, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, PACKAGE, Value, Values

# Interface keys of DESCRIPTION and NAMESPACE.
PACKAGE_NAME = "package"
EXPORTS_ALL = "exports all"
IMPORTED_WHOLE = "imports"

_TEST_HELPER = re.compile(r"(^|/)tests/testthat/(helper|setup)[^/]*$")
_SHARED_FOLDER = re.compile(r"(^|/)R/$")
_BASE = """
    all any as.character as.integer as.list as.numeric c cat character class do.call file.path format
    function grepl gsub identical if inherits invisible is.character is.function is.list is.na is.null
    is.numeric lapply length list match.arg max message min missing names nchar paste paste0 print rep
    sapply seq seq_along seq_len sprintf stop stopifnot structure sub sum switch tryCatch unique unlist
    UseMethod vapply warning which
"""


def export_key(name: str) -> str:
    return "+" + name


def import_key(name: str) -> str:
    """The package that NAMESPACE takes a name from."""
    return "-" + name


def generic_key(key: str) -> str:
    """Set for a function that dispatches to methods."""
    return "?" + key


class RRules(Rules):
    NAME = ECOSYSTEM = "r"
    CONSTRUCTORS = ("initialize",)
    BUILTINS = frozenset(_BASE.split())
    NATIVES = dict.fromkeys(("invisible", "structure"), native(ANY, ANY))

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if PACKAGE_NAME in interface:
            yield "r:package:" + interface[PACKAGE_NAME]
        if _SHARED_FOLDER.search(folder_of(path)) or _TEST_HELPER.search(path):
            yield from (f"r:{folder_of(path)}:{key}" for key in interface if key[0] == "\0")

    def module(self, folder: str, specifier: str) -> Values:
        if specifier.startswith("./"):
            # The path starts at the working directory, which is the file's folder or one above it.
            paths = (posixpath.normpath(base + specifier) for base in folders_up(folder))
            found = self.first_existing(paths)
            return self.modules([found]) if found and found.lower().endswith(".r") else ()
        if description := nearest(self.program.providers("r:package:" + specifier), folder):
            return (self.package(folder_of(description) + "R/"),)
        return ((EXTERNAL, specifier),)

    def imported_files(self, module: Value, names: tuple[str, ...]) -> Iterable[str]:
        if module[0] == MODULE:
            return (module[1],)
        keys = [f"r:{module[1]}:{member_key('', name)}" for name in names]
        return [path for key in keys for path in self.program.providers(key)] or [
            folder_of(module[1]) + "DESCRIPTION"
        ]

    def takes_over(self, module: Value, name: str) -> bool:
        namespace = folder_of(module[1]) + "NAMESPACE"
        return bool(
            module[0] != PACKAGE
            or not self.program.exists(namespace)
            or self.program.read(namespace, export_key(name))
            or self.program.read(namespace, EXPORTS_ALL)
        )

    def global_name(self, path: str, name: str) -> Values:
        folder = folder_of(path)
        # A Shiny app loads its `R/` folder as a package does.
        roots = (
            each
            for each in folders_up(folder)
            if self.program.exists(each + "DESCRIPTION") or self.program.exists(each + "app.R")
        )
        root = next(roots, None)
        inside = root is not None and path.startswith((root + "R/", root + "tests/", root + "app.R"))
        if (
            inside
            and path.startswith(f"{root}tests/testthat/")
            and (found := self._in(f"{root}tests/testthat/", name))
        ):
            return found
        if inside and (
            found := self._in(f"{root}R/", name) or self._imported(path, f"{root}NAMESPACE", name)
        ):
            return found
        return self.evaluator.through_stars(path, name) or self.builtin(name)

    def _in(self, folder: str, name: str) -> Values:
        return self.program.remember(self.package_member, folder, name)

    def package_member(self, namespace: str, name: str) -> Values:
        """Files are loaded in alphabetical order, so the last definition stands."""
        key = member_key("", name)
        return self.evaluator.entries(sorted(self.program.providers(f"r:{namespace}:{key}"))[-1:], key)

    def _imported(self, path: str, namespace: str, name: str) -> Values:
        if package := self.program.read(namespace, import_key(name)):
            return self.evaluator.member_of_any(path, self.evaluator.module(path, package), name)
        for package in self.program.read(namespace, IMPORTED_WHOLE) or ():
            for module in self.evaluator.module(path, package):
                if (
                    module[0] == PACKAGE
                    and self.takes_over(module, name)
                    and (found := self._in(module[1], name))
                ):
                    return found
        return ()

    def implied_edges(self, path: str, definition: Definition) -> Iterable[tuple[str, str, str]]:
        """`generic.class` is a method of `generic`, if that is one of ours and dispatches."""
        name = (
            definition.qualified_name
            if definition.kind in ("function", "method") and not definition.parent
            else ""
        )
        while name := name.rpartition(".")[0]:
            own = self.program.read(path, member_key("", name))
            for found in self.evaluator.named(path, own or (facts.GLOBAL, name)):
                if found[0] == FUNCTION and self.program.read(found[1], generic_key(found[2])):
                    yield "OVERRIDES", found[1], found[2]
                    return


RULES = RRules
