"""Finds what a C# name means: in the types around it, then in namespaces and their usings."""

import posixpath
from collections.abc import Iterable

from kg.ingest.syntax.facts import INSTANCE, META, SELF, TYPE, VAR, member_key
from kg.ingest.syntax.languages.csharp.terms import (
    FILE,
    GLOBAL_USINGS,
    OPENS_NAMESPACE,
    OPENS_TYPE,
    PROJECT_REFERENCES,
    Body,
    Using,
    body_key,
    joined,
    optional_key,
    parts_key,
)
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import folder_of, folders_up, nearest, reachable
from kg.ingest.syntax.resolve.values import EXTERNAL, FOREIGN, PACKAGE, Value, Values, merge

Part = tuple[str, str]  # path, key
Level = tuple[str, tuple[tuple[str, Value], ...]]  # a namespace, and what its usings name


class Names:
    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._program = evaluator, evaluator.program

    def body(self, path: str, context: str) -> Body:
        return Body(*self._program.read(path, body_key(context)) or ("class", "", None))

    def find(self, path: str, context: str, name: str, *, types_only: bool) -> Values:
        types, namespace = self.around(path, context)
        for this in types:
            found = self._evaluator.members.of(path, this, name, (VAR, SELF, (this,)))
            if types_only:
                found = tuple([value for value in found if value[0] in (META, TYPE)])
            if found and found != ((FOREIGN,),):
                return found
        return self._program.remember(self._outside_types, path, namespace, name, types_only)

    def around(self, path: str, context: str) -> tuple[Values, str]:
        """The types around a context, innermost first, and the context of their namespace."""
        return (self._program.remember(self._around, path, context) or (((), FILE),))[0]

    def _around(self, path: str, context: str) -> tuple[tuple[Values, str]]:
        types = []
        while (body := self.body(path, context)).kind != "namespace" and body.outer is not None:
            types.append((INSTANCE, *self.parts(path, context)[0], ()))
            context = body.outer
        return ((tuple(types), context),)

    def _outside_types(self, path: str, context: str, name: str, types_only: bool) -> Values:
        for namespace, usings in self.levels(path, context):
            full_name = joined(namespace, name)
            if found := self._visible(path, namespace, name) or self.namespace(full_name):
                return found
            opened: list[Value] = []
            for alias, value in usings:
                if alias == name:
                    return (value,)
                if alias == OPENS_NAMESPACE and value[0] == PACKAGE:
                    opened += self._visible(path, value[1], name)
                elif alias == OPENS_TYPE and value[0] == META:
                    members = self._evaluator.members.of(path, value, name, value)
                    kinds = (META, TYPE) if types_only else {each[0] for each in members} - {FOREIGN}
                    opened += [each for each in members if each[0] in kinds]
            if opened:
                return merge(opened)
        return ((EXTERNAL, name),)

    def _visible(self, path: str, namespace: str, name: str) -> Values:
        found = self.type_named(path, joined(namespace, name))
        if (
            found
            and found[0][0] == META
            and all(self.body(*part).optional for part in self.parts(*found[0][1][1:3]))
        ):
            return found if self._program.read(path, optional_key(name)) else ()
        return found

    def levels(self, path: str, context: str) -> tuple[Level, ...]:
        """The namespaces around a namespace's context, innermost first."""
        return self._program.remember(self._levels, path, context)

    def _levels(self, path: str, context: str) -> tuple[Level, ...]:
        body = self.body(path, context)
        usings = self._usings(path, body.usings)
        if context == FILE:
            usings += self._program.remember(self._global_usings, self.project(path))
        outer = () if body.outer is None else self.levels(path, body.outer)
        return ((body.full_name, usings), *outer)

    def _usings(self, path: str, usings: Iterable[Using]) -> tuple[tuple[str, Value], ...]:
        return tuple(
            [(alias, value) for alias, expr in usings for value in self._evaluator.named(path, expr)]
        )

    def _global_usings(self, project: str | None) -> tuple[tuple[str, Value], ...]:
        paths = [path for path in self._program.providers("csharp:usings") if self.project(path) == project]
        return tuple(
            [using for path in paths for using in self._usings(path, self._program.read(path, GLOBAL_USINGS))]
        )

    def namespace(self, name: str) -> Values:
        return self._program.remember(self._namespace, name)

    def _namespace(self, name: str) -> Values:
        return ((PACKAGE, name, "csharp"),) if self._program.providers("csharp:namespace:" + name) else ()

    def type_named(self, path: str, full_name: str) -> Values:
        """Separate programs may each have a type of one name. `path` picks among them."""
        key = member_key("", full_name)
        paths = self._program.providers("csharp:" + key)
        if len(paths) > 1:
            return self._program.remember(self._closest_type, folder_of(path), full_name)
        return self._evaluator.named(paths[0], self._program.read(paths[0], key)) if paths else ()

    def _closest_type(self, folder: str, full_name: str) -> Values:
        key = member_key("", full_name)
        paths = self.closest(folder, self._program.providers("csharp:" + key))
        wholes = merge(self._evaluator.entries(paths, key))
        if len(wholes) > 1:
            path = nearest(paths, folder)
            return self._evaluator.entries([path], key) if path else ((FOREIGN,),)
        return wholes

    def parts(self, path: str, key: str) -> tuple[Part, ...]:
        """All the declarations of a type. The first stands for the whole."""
        return self._program.remember(self._parts, path, key) or ((path, key),)

    def _parts(self, path: str, key: str) -> tuple[Part, ...]:
        body = self.body(path, key)
        if not body.partial:
            return ()
        entry, project = parts_key(body.full_name), self.project(path)
        paths = [each for each in self._program.providers("csharp:" + entry) if self.project(each) == project]
        paths.sort(key=lambda each: (len(each), each))  # `Form.cs` before `Form.Designer.cs`
        return tuple([(each, part) for each in paths for part in self._program.read(each, entry)])

    # Projects

    def project(self, path: str) -> str | None:
        """The folder of the project that a file or folder is in."""
        folder = path[: path.rfind("/") + 1]
        return next(iter(self._program.remember(self._project, folder)), None)

    def _project(self, folder: str) -> tuple[str, ...]:
        return next(((each,) for each in folders_up(folder) if self._manifests(each)), ())

    def _manifests(self, folder: str) -> list[str]:
        return self._program.providers("csharp:project:" + folder)

    def closest(self, folder: str, paths: list[str]) -> list[str]:
        """Those in the folder's project, or else in the projects that it refers to, or else all."""
        own = self.project(folder)
        referred = () if own is None else self._program.remember(self._referred, own)
        return (
            [path for path in paths if self.project(path) == own]
            or [path for path in paths if self.project(path) in referred]
            or paths
        )

    def _referred(self, project: str) -> tuple[str, ...]:
        return reachable([project], self._references)

    def _references(self, project: str) -> list[str]:
        return [
            folder_of(posixpath.normpath(project + reference))
            for manifest in self._manifests(project)
            for reference in self._program.read(manifest, PROJECT_REFERENCES)
        ]
