"""Resolves Rust paths through scopes, imports, globs and crates."""

from collections.abc import Callable, Iterator

from kg.ingest.syntax.facts import FUNCTION, GLOBAL, META, RECORD, TYPE, instance
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.crates import Crates, module_at
from kg.ingest.syntax.languages.rust.library import PRELUDE, PRIMITIVES
from kg.ingest.syntax.languages.rust.terms import MACROS, TYPES
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import folder_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    SOMETHING_FOREIGN,
    Value,
    Values,
    external_member,
    instance_of,
    merge,
)

Segments = tuple[str, ...]


class Paths:
    def __init__(self, evaluator: Evaluator, associated: Callable[[str, Value, str], Values]) -> None:
        self._evaluator, self._program, self._associated = evaluator, evaluator.program, associated
        self.crates = Crates(evaluator.program)

    def resolve(self, path: str, scope: str, segments: Segments, mark: str) -> Values:
        """A path in code."""
        head, alone = segments[0], len(segments) == 1
        found = self._start(path, scope, head, mark if alone else TYPES)
        if not found and alone and mark == MACROS:
            found = self._textual_macro(path, scope, head)
        if not found and head in PRELUDE:
            found = ((EXTERNAL, head),)
        for position, name in enumerate(segments[1:], 2):
            last = position == len(segments)
            found = merge(
                [v for each in found for v in self._step(path, each, name, mark if last else TYPES)]
            )
        return found or (SOMETHING_FOREIGN if alone else ())

    def imported(self, path: str, scope: str, segments: Segments, mark: str) -> Values:
        """A path in a `use`."""
        head, alone = segments[0], len(segments) == 1
        wanted = mark if alone else TYPES
        # In `use log::log`, the first `log` is not what this very line imports.
        found = self._start(path, scope, head, wanted, imports=head != segments[-1])
        if not found and wanted == MACROS:
            return self._textual_macro(path, scope, head)
        if not found and module_at(path, scope) != (root := self.crates.root(path)):
            found = self._own(root[1], "", head, wanted, private=True, imports=False)  # the 2015 edition
        if not found and wanted == TYPES and not self.crates.manifests(folder_of(path)):
            found = ((EXTERNAL, head),) if head.islower() and head != "super" else ()
        for position, name in enumerate(segments[1:], 2):
            wanted = mark if position == len(segments) else TYPES
            found = merge([value for each in found for value in self._inside(each, name, wanted)])
        return found

    def _start(self, path: str, scope: str, name: str, mark: str, *, imports: bool = True) -> Values:
        if name in ("crate", "self", "super", ""):
            modules = self.crates.modules_up(path, scope) if mark == TYPES else ()
            if not name:  # `::name` is a crate or, in the 2015 edition, an item of the root
                return ((EXTERNAL, "", path),)
            return modules[-1:] if name == "crate" else modules[name == "super" :][:1]
        while True:
            if found := self._own(path, scope, name, mark, private=True, imports=imports):
                # Where a `cfg` leaves an import out, a glob may bring the name.
                if self._program.read(path, terms.gated_key(scope, name)):
                    return merge(found + self._through_globs(path, scope, name, mark))
                return found
            is_block = self.crates.is_block(path, scope)
            # Crates come before globs, so that resolving a glob seldom needs the other globs.
            if not is_block and mark == TYPES and not name[0].isupper():
                found = self.crates.named(path, name)
            found = found or self._through_globs(path, scope, name, mark)
            if found or not is_block:
                return found
            scope = self._program.read(path, terms.scope_key(scope))[0]

    def _step(self, path: str, owner: Value, name: str, mark: str) -> Values:
        types: Values = ()
        if owner[0] == META:
            types = owner[1:]
        elif owner[0] == TYPE:
            types = self._evaluator.values(owner[1], instance((TYPE, owner[2])))
        elif owner[0] == EXTERNAL and mark == terms.VALUES:
            last = owner[1].rpartition(".")[2]
            if last[:1].isupper() or last in PRIMITIVES:
                types = self._evaluator.values(path, instance((GLOBAL, last)))
        if types:
            return merge([value for each in types for value in self._associated(path, each, name + mark)])
        return self._inside(owner, name, mark)

    def _inside(self, owner: Value, name: str, mark: str) -> Values:
        if owner[0] == EXTERNAL and not owner[1]:
            return self.crates.named(owner[2], name) or self._inside(self.crates.root(owner[2]), name, mark)
        if owner[0] == EXTERNAL:
            return external_member(owner, name)
        if owner[0] == META:
            return self._own(owner[1][1], owner[1][2], name, mark, private=True)
        if owner[0] != RECORD:
            return ()
        if name == "super":
            return self.crates.modules_up(owner[1], owner[2])[1:2] if mark == TYPES else ()
        return self._program.remember(self._member, owner[1], owner[2], name, mark)

    def _member(self, path: str, scope: str, name: str, mark: str) -> Values:
        found = self._own(path, scope, name, mark, private=True) or self._through_globs(
            path, scope, name, mark
        )
        return found or (self._exported_macro(module_at(path, scope), name) if mark == MACROS else ())

    def _own(
        self, path: str, scope: str, name: str, mark: str, *, private: bool, imports: bool = True
    ) -> Values:
        """What the scope defines or imports by name."""
        read = self._program.read
        if items := read(path, terms.item_key(scope, name + mark)):
            visible = [expr for public, expr in items if public or private]
            return merge([value for expr in visible for value in self._evaluator.named(path, expr)])
        found: list[Value] = []
        for public, segments in (imports and read(path, terms.use_key(scope, name))) or ():
            if public or private:
                found += self._program.remember(self.imported, path, scope, segments, mark)
        return merge(found)

    def _through_globs(self, path: str, scope: str, name: str, mark: str) -> Values:
        """Globs often form cycles, so this is a search and not a recursion."""
        if not self._program.read(path, terms.use_key(scope, "*")):
            return ()
        queue, seen = [(path, scope, True)], {(path, scope)}
        for importer, inner, sees_private in queue:
            around = [module[1:3] for module, _ in self.crates.lineage(importer, inner)]
            for source in self._globs(importer, inner, private=sees_private):
                if source not in seen:
                    seen.add(source)
                    private = sees_private and source in around
                    if found := self._own(*source, name, mark, private=private):
                        return found
                    if self._program.read(source[0], terms.use_key(source[1], "*")):
                        queue.append((*source, private))
        return ()

    def _globs(self, path: str, scope: str, *, private: bool) -> Iterator[tuple[str, str]]:
        for public, segments in self._program.read(path, terms.use_key(scope, "*")):
            if public or private:
                for source in self._program.remember(self.imported, path, scope, segments, TYPES):
                    if source[0] in (RECORD, META):
                        yield instance_of(source)[1:3]

    # Macros

    def _macros(self, name: str) -> Iterator[tuple[str, str, str, bool]]:
        for path in self._program.providers("rust:" + terms.macro_key(name)):
            for scope, key, exported in self._program.read(path, terms.macro_key(name)):
                yield path, scope, key, exported

    def _exported_macro(self, root: Value, name: str) -> Values:
        return tuple(
            [
                (FUNCTION, path, key, ())
                for path, _, key, exported in self._macros(name)
                if exported and self.crates.root(path) == root
            ]
        )

    def _textual_macro(self, path: str, scope: str, name: str) -> Values:
        """`macro_rules!` reaches the modules below it, and those above as far as `#[macro_use]` lifts it."""
        around = [module for module, _ in self.crates.lineage(path, scope)]
        by_distance: dict[int, list[Value]] = {}
        for file, inner, key, _ in self._macros(name):
            reach = next((module for module, lifted in self.crates.lineage(file, inner) if not lifted), None)
            if reach in around:
                by_distance.setdefault(around.index(reach), []).append((FUNCTION, file, key, ()))
        if by_distance:
            return tuple(by_distance[min(by_distance)])
        root = around[-1]
        crates = self._program.read(root[1], terms.MACRO_CRATES) or ()
        roots = [root, *(each for crate in crates for each in self.crates.named(path, crate))]
        return merge([macro for each in roots for macro in self._exported_macro(each, name)])

    # Traits

    def traits_in_scope(self, path: str, name: str) -> Values:
        """Those that some scope of the file knows by this name, or imports under another."""
        found: list[Value] = []
        for scope in self._program.read(path, terms.MODULES) or ():
            found += self._start(path, scope, name, TYPES) + self._start(path, scope, "_", TYPES)
        return tuple([value[1][:3] for value in found if value[0] == META])
