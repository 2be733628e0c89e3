"""Looks names up through classes and namespaces, among what a file includes."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import CLOSURE, FUNCTION, INSTANCE, META, TYPE, VAR, VARIABLE, Expr
from kg.ingest.syntax.languages.c import library, terms
from kg.ingest.syntax.languages.c.definitions import Definitions, namespace, place_of, provider
from kg.ingest.syntax.languages.c.includes import Includes, is_header
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.rules import folder_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    merge,
)

_TYPES = (META, TYPE, PACKAGE)
_MAX_NESTING = 20


class Names:
    def __init__(self, evaluator: Evaluator, includes: Includes, definitions: Definitions) -> None:
        self._evaluator, self._program = evaluator, evaluator.program
        self._includes, self._definitions = includes, definitions

    def unqualified(self, path: str, scope: str, name: str, role: int) -> Values:
        owners, may_inherit = self._program.remember(self._enclosing, path, scope), False
        for owner in owners:
            found = self._inside(path, owner, name, role)
            if found == SOMETHING_FOREIGN:
                may_inherit = True
            elif found and not (owner == namespace("") and self._is_shim(path, name, found)):
                return self._as_used(path, found, role)
        if name in library.FUNCTIONS and role != terms.TYPE:
            return ((EXTERNAL, name),)
        for owner in () if may_inherit else owners:
            if owner[0] == PACKAGE and (found := self._undeclared(path, owner[1], name, role)):
                return self._as_used(path, found, role)
        return ((EXTERNAL, name),) if role == terms.TYPE else SOMETHING_FOREIGN

    def _is_shim(self, path: str, name: str, found: Values) -> bool:
        """A header's macro with the name of a library function is as a rule for one platform only."""
        return name in library.FUNCTIONS and all(
            value[0] in (FUNCTION, VARIABLE) and value[1] != path and self._definitions.is_internal(value)
            for value in found
        )

    def qualified(self, path: str, expr: Expr, name: str, role: int) -> Values:
        found: list[Value] = []
        for owner in self._definitions.owners(path, expr):
            if owner[0] == PACKAGE:
                nominated = self._program.remember(self._nominated, path, owner[1])
                inside = (self._inside(path, each, name, role) for each in (owner, *nominated))
                found += (
                    next(filter(None, inside), ())
                    or self._undeclared(path, owner[1], name, role)
                    or ((EXTERNAL, owner[1].replace("::", ".") + name),)
                )
            elif owner[0] != VAR:
                found += self._evaluator.member(path, owner, name)
        return self._as_used(path, merge(found), role)

    def in_namespace_of(self, path: str, argument: Value, name: str) -> Values:
        """The functions in the namespace of an argument's class."""
        owners = self._program.remember(self._around_class, argument[1], argument[2])
        home = next((each for each in owners if each[0] == PACKAGE), None)
        return self._inside(path, home, name, terms.CALLEE) if home else ()

    def _as_used(self, path: str, found: Values, role: int) -> Values:
        """A function that is passed as a value is its definition, if it has no overloads."""
        if role != terms.VALUE or all(value[0] != CLOSURE for value in found):
            return found
        functions = merge(
            [
                each
                for value in found
                if value[0] == CLOSURE
                for each in self._definitions.of_function(path, value)
            ]
        )
        return functions if len(functions) == 1 else ()

    # Scopes

    def _enclosing(self, path: str, scope: str) -> Values:
        """The classes and namespaces to look in, innermost first."""
        found: list[Value] = []
        for owner in self._around(path, scope):
            found.append(owner)
            if owner[0] == PACKAGE:
                found += self._program.remember(self._nominated, path, owner[1])
        return tuple(dict.fromkeys(found))

    def _around(self, path: str, scope: str) -> Values:
        if terms.is_namespace(scope):
            return tuple(map(namespace, _outwards(scope)))
        found: list[Value] = []
        expr, outer, _ = self._program.read(path, scope)
        for owner in self._definitions.owners(path, expr):
            if owner[0] == PACKAGE:
                found += self._around(path, owner[1])[:-1]
            else:
                found.append(owner)
                if owner[0] == INSTANCE and scope != terms.scope_key(owner[2]):
                    found += self._program.remember(self._around_class, owner[1], owner[2])[:-1]
        return (*found, *self._program.remember(self._around, path, outer))

    def _around_class(self, path: str, key: str) -> Values:
        entry = self._program.read(path, terms.scope_key(key))
        return self._around(path, entry[1]) if entry else ()

    def _nominated(self, path: str, scope: str) -> Values:
        """The namespaces that a `using namespace` in `scope` brings in."""
        key, found = terms.usings_key(scope), list[str]()
        headers = [each for each in self._program.providers(provider(key)) if self._includes.sees(path, each)]
        for file in dict.fromkeys((*headers, path)):
            for written in self._program.read(file, key) or ():
                bases = [""] if written.startswith("::") else [*_outwards(scope), *found[:_MAX_NESTING]]
                options = (f"{base}{written.removeprefix('::')}::" for base in bases)
                if (target := next(filter(self._is_ours, options), None)) and target not in found:
                    found.append(target)
        return tuple(map(namespace, found))

    def _is_ours(self, scope: str) -> bool:
        """Projects open `std` only to specialise its templates."""
        return scope != "std::" and bool(self._program.providers(provider(terms.namespace_key(scope))))

    # Names in one scope

    def _inside(self, path: str, owner: Value, name: str, role: int) -> Values:
        if owner[0] == PACKAGE:
            found = self._in_namespace(path, owner[1], name, role)
        elif owner[0] in (EXTERNAL, FOREIGN):
            return SOMETHING_FOREIGN
        else:
            found = self._evaluator.member(path, owner, name)
            if found == SOMETHING_FOREIGN or owner[0] == VAR:
                return SOMETHING_FOREIGN
        return _in_role(found, role)

    def _in_namespace(self, path: str, scope: str, name: str, role: int) -> Values:
        key = terms.name_key(scope, name)
        own = self._program.read(path, key) or ()
        if role != terms.TYPE and path.endswith(".c"):  # without overloads, no other file can add to these
            values = [
                each for expr in own if expr[0] != facts.HOOK for each in self._evaluator.named(path, expr)
            ]
            if any(each[0] in (FUNCTION, VARIABLE) or self._is_defined(each) for each in values):
                return merge(values)
        files = [each for each in self._program.providers(provider(key)) if self._includes.sees(path, each)]
        listed = [(file, expr) for file in files for expr in self._program.read(file, key) if expr]
        defined = {_ROLES.get(expr[0]) for _, expr in listed}
        found = [
            value
            for file, expr in listed
            if expr[:2] != (facts.HOOK, terms.DECLARED) or expr[4] not in defined
            for value in self._evaluator.named(file, expr)
        ]
        if role == terms.TYPE and not _in_role(merge(found), role) and self._is_ours(f"{scope}{name}::"):
            return (namespace(f"{scope}{name}::"),)
        return merge(found)

    def _is_defined(self, value: Value) -> bool:
        return value[0] == CLOSURE and self._definitions.function(value).defined

    def _undeclared(self, path: str, scope: str, name: str, role: int) -> Values:
        """A header may rely on what is included before it, and C may call what it has not declared."""
        found = _in_role(tuple(self._definitions.everywhere(terms.name_key(scope, name))), role)
        if not found:
            return ()
        files = {place_of(value)[0] for value in found}
        if is_header(path) and len(files) == 1 and is_header(other := min(files)):
            return found if self._may_rely_on(path, other) else ()
        functions = [value for value in found if value[0] == CLOSURE and not is_header(value[1])]
        linked = self._definitions.linked(path, path, functions)
        return tuple([value for value in linked if self._may_rely_on(path, value[1])])

    def _may_rely_on(self, path: str, other: str) -> bool:
        """Not if the name could as well come from a library."""
        return folder_of(path) == folder_of(other) or self._includes.sees_everything(path)


_ROLES = {facts.CLASS: terms.TYPE, VARIABLE: terms.VALUE}


def _outwards(scope: str) -> list[str]:
    names = scope.split("::")[:-1]
    return ["".join([f"{name}::" for name in names[:count]]) for count in range(len(names), -1, -1)]


def _in_role(found: Values, role: int) -> Values:
    """A struct may share its name with a function or a variable."""
    if role == terms.TYPE:
        return tuple([value for value in found if value[0] in (*_TYPES, EXTERNAL)])
    return tuple([value for value in found if value[0] not in _TYPES]) or found
