"""How JavaScript and TypeScript find modules."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import MODULE, Interface
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.syntax.languages.javascript import library
from kg.ingest.syntax.resolve.rules import Hooks, Rules, folder_of, folders_up, nearest
from kg.ingest.syntax.resolve.values import EXTERNAL, Value, Values, merge

UNEXPORTED = "^"  # the owner of all top-level names, exported or not
WHOLE_EXPORT = "module.exports"  # an interface key
REQUIRED = "required"  # a hook: the specifier

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_COMPILED = re.compile(r"(\.d)?\.([cm]?)[jt]sx?$")
_OUTPUT_FOLDER = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|es|types|src)/)?")


class JavaScriptRules(Rules):
    NAME, ECOSYSTEM = "javascript", "npm"
    CONSTRUCTORS = ("constructor",)
    STATICS_APART = True
    BUILTINS = library.BUILTINS
    NATIVES = library.NATIVES
    GENERICS = library.GENERICS
    BOX_MEMBERS = library.BOX_MEMBERS
    COMMON_METHODS = library.COMMON_METHODS

    @cached_property
    def hooks(self) -> Hooks:
        return {REQUIRED: self._required}

    @classmethod
    def provides(cls, path: str, interface: Interface) -> Iterable[str]:
        if "entries" in interface and interface["name"]:
            yield "npm:" + interface["name"]

    def module(self, folder: str, specifier: str) -> Values:
        relative = specifier.startswith(("./", "../")) or specifier in (".", "..")
        places = [folder + specifier] if relative else self._places(folder, specifier)
        for place in places:
            if path := self._file(_normal(place.partition("?")[0])):
                return self.modules([path])
        is_package = re.match(r"(@[\w.-]+/)?\w", specifier) and not self.program.providers(
            "npm:" + self.package_name(specifier)
        )
        return ((EXTERNAL, specifier),) if is_package else ()

    def _places(self, folder: str, specifier: str) -> Iterator[str]:
        for paths, base, base_url in self.program.remember(self._aliases, folder):
            yield from (base + target for target in _matching(paths, specifier))
            if base_url is not None:
                yield base_url + specifier
        name = self.package_name(specifier)
        if specifier.startswith("#"):
            manifest = self.first_existing(each + "package.json" for each in folders_up(folder))
        else:
            manifest = nearest(self.program.providers("npm:" + name), folder)
        if manifest:
            yield from self._entries(
                manifest, specifier if specifier.startswith("#") else "." + specifier[len(name) :]
            )

    def _entries(self, manifest: str, subpath: str) -> Iterator[str]:
        root = folder_of(manifest)
        for target in (*_matching(self.program.read(manifest, "entries") or {}, subpath), subpath):
            # Build output is seldom committed, and its source is what the graph should point at.
            yield root + _COMPILED.sub("", _OUTPUT_FOLDER.sub("src/", target))
            yield root + target
            yield f"{root}src/{_COMPILED.sub('', target)}"

    def _aliases(self, folder: str) -> tuple[tuple[dict[str, list[str]], str, str | None], ...]:
        """The `paths` that apply in a folder, the folder that they start at, and `baseUrl`."""
        config = self.first_existing((folder + "tsconfig.json", folder + "jsconfig.json"))
        if config is None:
            return self.program.remember(self._aliases, folder_of(folder)) if folder else ()
        referenced = (_normal(folder + each) for each in self.program.read(config, "references") or ())
        found = []
        for each in (config, *(path for path in referenced if path.endswith(".json"))):
            chain = self.program.remember(self._config_chain, each)
            urls = [(folder_of(path), self.program.read(path, "baseUrl")) for path in chain]
            base_url = next((f"{where}{url}/" for where, url in urls if url is not None), None)
            holder = next((path for path in chain if self.program.read(path, "paths") is not None), each)
            found.append((self.program.read(holder, "paths") or {}, base_url or folder_of(holder), base_url))
        return tuple(found)

    def _config_chain(self, config: str) -> tuple[str, ...]:
        """A configuration and those that it extends, strongest first."""
        chain = [config]
        for base in reversed(self.program.read(config, "extends") or ()):
            name = self.package_name(base)
            if base.startswith("."):
                path = _normal(folder_of(config) + base)
            elif manifest := nearest(self.program.providers("npm:" + name), folder_of(config)):
                path = folder_of(manifest) + (base[len(name) + 1 :] or "tsconfig.json")
            else:
                continue
            chain += self.program.remember(
                self._config_chain, path if path.endswith(".json") else path + ".json"
            )
        return tuple(dict.fromkeys(chain))

    def _file(self, place: str) -> str | None:
        written = _COMPILED.search(place)
        # TypeScript imports `./a.js` and means `a.ts`.
        sources = (
            [place[: written.start()] + suffix for suffix in (f".{written[2]}ts", ".tsx")] if written else []
        )
        declarations = [f"{place[: written.start()]}.d.{written[2]}ts"] if written else []
        index = posixpath.join(place, "index")
        for path in (
            *sources,
            place,
            *(stem + suffix for stem in (place, index) for suffix in _SUFFIXES),
            *declarations,
        ):
            if path and self.program.exists(path):
                return path
        manifest = posixpath.join(place, "package.json")
        mains = (self.program.read(manifest, "entries") or {}).get(".", ())
        inside = (
            target for main in mains if len(target := _normal(posixpath.join(place, main))) > len(place)
        )
        return next(filter(None, map(self._file, inside)), None)

    def published_as(self, path: str) -> str | None:
        name: str | None = self.read_nearest(path, "package.json", "name")
        return name

    def package_name(self, specifier: str) -> str:
        return "/".join(specifier.removeprefix("node:").split("/")[: 2 if specifier.startswith("@") else 1])

    def module_member(self, path: str, name: str) -> Values:
        dialect = dialect_of(path)
        if dialect is None or dialect.folder != self.NAME:  # a style sheet, an image
            return ()
        if found := self.evaluator.export(path, name):
            return found
        whole = self.evaluator.named(path, self.program.read(path, WHOLE_EXPORT))
        if name == "default":  # of a CommonJS module
            return merge((*whole, (MODULE, path, self.NAME)))
        return self.evaluator.member_of_any(path, self.evaluator.held(whole), name)

    def takes_over(self, module: Value, name: str) -> bool:
        return name != "default"

    def global_name(self, path: str, name: str) -> Values:
        return self.evaluator.entries([path], facts.member_key(UNEXPORTED, name)) or self.builtin(name)

    def _required(self, path: str, specifier: str) -> Values:
        """What `require` returns."""
        modules = self.evaluator.module(path, specifier)
        return merge(
            (
                *self.evaluator.entries([each[1] for each in modules if each[0] == MODULE], WHOLE_EXPORT),
                *modules,
            )
        )


def _normal(path: str) -> str:
    normal = posixpath.normpath(path)
    return "" if normal == "." else normal


def _matching(patterns: dict[str, list[str]], specifier: str) -> list[str]:
    """The targets of the exact key, or else of the `*` pattern with the longest prefix."""
    if specifier in patterns:
        return patterns[specifier]
    for pattern in sorted(patterns, key=lambda each: -each.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            return [
                target.replace("*", specifier[len(before) : len(specifier) - len(after)])
                for target in patterns[pattern]
            ]
    return []


RULES = JavaScriptRules
