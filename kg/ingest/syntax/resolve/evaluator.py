"""Works out what an expression may be, following it through other files."""

from collections.abc import Callable, Iterable
from typing import Any

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import (
    BOX,
    CLOSURE,
    FUNCTION,
    INSTANCE,
    LAMBDA,
    META,
    MODULE,
    NATIVE,
    PROPERTY,
    RECORD,
    TYPE,
    VAR,
    VARIABLE,
    Expr,
)
from kg.ingest.syntax.languages import dialect_of
from kg.ingest.syntax.resolve.calls import Calls
from kg.ingest.syntax.resolve.members import BUILT_IN_METHOD, Members
from kg.ingest.syntax.resolve.program import Program
from kg.ingest.syntax.resolve.rules import Rules, folder_of, rules_of
from kg.ingest.syntax.resolve.values import (
    EXTERNAL,
    FOREIGN,
    PACKAGE,
    SOMETHING_FOREIGN,
    Value,
    Values,
    external_member,
    merge,
    substitute,
)

_NAMES_ONLY = (VARIABLE, PROPERTY, TYPE)
Tuple = tuple[Any, ...]


class Evaluator:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.members = Members(self)
        self.calls = Calls(self)
        self._languages: dict[str, Rules] = {}
        self._rules: dict[str, Rules] = {}
        self._operators: dict[int, Callable[[str, Tuple], Values]] = {
            facts.CLASS: lambda path, expr: ((META, (INSTANCE, path, expr[1], ())),),
            **dict.fromkeys(
                (FUNCTION, PROPERTY, CLOSURE, RECORD), lambda path, expr: ((expr[0], path, expr[1], ()),)
            ),
            **dict.fromkeys((VARIABLE, TYPE), lambda path, expr: ((expr[0], path, expr[1]),)),
            facts.GLOBAL: lambda path, expr: program.remember(self.rules(path).global_name, path, expr[1]),
            MODULE: lambda path, expr: self.module(path, expr[1]),
            facts.HOOK: self._hook,
            facts.SUPER: self._super,
            facts.MEMBER: self._member,
            facts.CALL: self.calls.evaluate,
            facts.ITEM: lambda path, expr: self.items(path, self.values(path, expr[1])),
            facts.INDEX: self._index,
            facts.UNWRAP: self._unwrap,
            facts.PARAMETER: self.calls.expected,
            facts.UNION: lambda path, expr: merge(
                [v for option in expr[1:] for v in self.named(path, option)]
            ),
            facts.FIRST: self._first,
            facts.NARROWED: self._narrowed,
            INSTANCE: self._instance,
            META: lambda path, expr: tuple([(META, value) for value in self.values(path, expr[1])]),
            VAR: lambda path, expr: ((VAR, expr[1], self.values(path, expr[2])),),
            BOX: lambda path, expr: ((BOX, expr[1], self.each(path, expr[2])),),
            **dict.fromkeys(
                (LAMBDA, NATIVE),
                lambda path, expr: ((expr[0], self.each(path, expr[1]), self.values(path, expr[2])),),
            ),
            facts.NOTHING: lambda path, expr: (),
            facts.KNOWN: lambda path, expr: expr[1:],
        }

    def rules(self, path: str) -> Rules:
        if (rules := self._rules.get(path)) is None:
            dialect = dialect_of(path)
            assert dialect, path
            rules = self._rules[path] = self.language(dialect.folder)
        return rules

    def language(self, name: str) -> Rules:
        if name not in self._languages:
            self._languages[name] = rules_of(name)(self)
        return self._languages[name]

    def named(self, path: str, expr: Expr) -> Values:
        """What the expression names. A variable stays a variable."""
        return self._operators[expr[0]](path, expr) if expr else ()

    def values(self, path: str, expr: Expr) -> Values:
        """What the expression holds."""
        if not expr:
            return ()
        found = self._operators[expr[0]](path, expr)
        for value in found:
            if value[0] in _NAMES_ONLY:
                return self.held(found)
        return found

    def each(self, path: str, exprs: Iterable[Expr]) -> tuple[Values, ...]:
        return tuple([self.values(path, expr) for expr in exprs])

    def held(self, named: Values) -> Values:
        found: list[Value] = []
        for value in named:
            if value[0] == VARIABLE:
                found += self.program.remember(self._variable, value[1], value[2])
            elif value[0] == PROPERTY:
                found += self.calls.result(value[1], (FUNCTION, *value[1:]), ())
            elif value[0] != TYPE:
                found.append(value)
        return merge(found)

    def _variable(self, path: str, key: str) -> Values:
        return substitute(self.values(path, self.program.read(path, facts.value_key(key))), {})

    # Modules

    def module(self, path: str, specifier: str) -> Values:
        return self.program.remember(self.rules(path).module, folder_of(path), specifier)

    def export(self, path: str, name: str) -> Values:
        """A top-level name of a file, its own or one that it takes over."""
        expr = self.program.read(path, facts.member_key("", name))
        return self.named(path, expr) if expr else self.through_stars(path, name)

    def through_stars(self, path: str, name: str) -> Values:
        rules = self.rules(path)
        for star in reversed(self.program.read(path, facts.STARS) or ()):
            for module in self.values(path, star):
                inside = module[0] not in (EXTERNAL, FOREIGN) and rules.takes_over(module, name)
                if inside and (found := self.member(path, module, name)):
                    return found
        return ()

    def entries(self, paths: Iterable[str], key: str) -> Values:
        return merge([value for path in paths for value in self.named(path, self.program.read(path, key))])

    # Operations

    def _hook(self, path: str, expr: Tuple) -> Values:
        rules = self.rules(path)
        if expr[1] in rules.CALLEE_HOOKS:
            return rules.hooks[expr[1]](path, *expr[2:])
        return self.program.remember(rules.hooks[expr[1]], path, *expr[2:])

    def _super(self, path: str, expr: Tuple) -> Values:
        classes = self.values(
            path, facts.instance((facts.CLASS, expr[1]) if isinstance(expr[1], str) else expr[1])
        )
        return tuple([(facts.SUPER, *each[1:3]) if each[0] == INSTANCE else (FOREIGN,) for each in classes])

    def _member(self, path: str, expr: Tuple) -> Values:
        return self.member_of_any(path, self.values(path, expr[1]), expr[2])

    def member_of_any(self, path: str, owners: Values, name: str) -> Values:
        if len(owners) == 1:
            return self.member(path, owners[0], name)
        return merge([value for owner in owners for value in self.member(path, owner, name)])

    def member(self, path: str, owner: Value, name: str) -> Values:
        kind = owner[0]
        if kind == MODULE:
            return self.program.remember(self.language(owner[2]).module_member, owner[1], name)
        if kind == PACKAGE:
            return self.program.remember(self.language(owner[2]).package_member, owner[1], name)
        if kind == EXTERNAL:
            return external_member(owner, name)
        rules = self.rules(path)
        if rules.ONLY_EXTENSIONS:
            return rules.extension(path, owner, name)
        found = self.members.of(path, owner, name, owner)
        if rules.EXTENSIONS and found in ((), SOMETHING_FOREIGN, BUILT_IN_METHOD):
            return rules.extension(path, owner, name) or found
        return found

    def boxes(self, values: Values) -> list[Value]:
        """The built-in containers that these are, or extend."""
        return [base for value in values for base in self.members.lineage(value) if base[0] == BOX]

    def items(self, path: str, iterables: Values) -> Values:
        for method in self.rules(path).ITERATION_METHODS:
            iterables = merge([v for each in iterables for v in self._through(path, each, method) or (each,)])
        found: list[Value] = []
        for _, kind, arguments in self.boxes(iterables):
            found += [
                value for argument in (arguments if kind == "tuple" else arguments[:1]) for value in argument
            ]
        return merge(found)

    def _through(self, path: str, value: Value, method: str) -> Values:
        """The result of one of our own methods."""
        if value[0] not in (INSTANCE, VAR, RECORD):
            return ()
        found = self.held(self.member(path, value, method))
        return merge(
            [v for each in found if each[0] in (FUNCTION, LAMBDA) for v in self.calls.result(path, each, ())]
        )

    def _index(self, path: str, expr: Tuple) -> Values:
        found: list[Value] = []
        for value in self.values(path, expr[1]):
            if value[0] in (META, EXTERNAL, FUNCTION):  # something generic, with its type arguments
                found.append(value)
            elif own := self._through(path, value, self.rules(path).INDEX_METHOD):
                found += own
            else:
                for _, kind, arguments in self.boxes((value,)):
                    if kind == "tuple" and expr[2] is not None:
                        arguments = arguments[expr[2] :][:1]
                    found += [each for argument in arguments[kind == "dict" :] for each in argument]
        return merge(found)

    def _unwrap(self, path: str, expr: Tuple) -> Values:
        found: list[Value] = []
        for value in self.values(path, expr[1]):
            wrapped = value[0] == BOX and value[1] == expr[2]
            found += (value[2][0] if value[2] else ()) if wrapped else (value,)
        return merge(found)

    def _first(self, path: str, expr: Tuple) -> Values:
        found: Values = ()
        for option in expr[1:]:
            values = self.named(path, option)
            if values and values != SOMETHING_FOREIGN:
                return values
            found = found or values
        return found

    def _narrowed(self, path: str, expr: Tuple) -> Values:
        assigned = self.values(path, expr[1])
        if assigned and all(value[0] == INSTANCE for value in assigned):
            declared = self.values(path, expr[2])  # which may have the type arguments
            return tuple([next((d for d in declared if d[:3] == value[:3]), value) for value in assigned])
        return self.values(path, expr[2]) or assigned

    # Types

    def types_named(self, path: str, expr: Expr) -> Values:
        """Where a type and a value share a name, the type."""
        named = self.named(path, expr)
        return (tuple([v for v in named if v[0] in (TYPE, META)]) or named) if len(named) > 1 else named

    def _instance(self, path: str, expr: Tuple) -> Values:
        arguments = self.each(path, expr[2]) if expr[2] else ()
        names = self.types_named(path, expr[1])
        if not arguments and len(names) == 1 and names[0][0] == META:  # by far the commonest case
            return names[0][1:]
        found: list[Value] = []
        for name in names:
            if name[0] == TYPE:
                found += self._declared_type(name[1], name[2], arguments)
                continue
            for value in self.held((name,)) if name[0] in _NAMES_ONLY else (name,):
                if value[0] == META:
                    bare = arguments and value[1][0] == INSTANCE and not value[1][3]
                    found.append((*value[1][:3], arguments) if bare else value[1])
                elif value[0] == EXTERNAL:
                    found += self._external_type(path, value[1], arguments)
                elif value[0] == FOREIGN:
                    found.append(value)
        return merge(found) if len(found) > 1 else tuple(found)

    def _declared_type(self, path: str, key: str, arguments: tuple[Values, ...]) -> Values:
        if self.program.read(path, facts.value_key(key)) is None:
            return ((INSTANCE, path, key, arguments),)
        aliased = self.program.remember(self._variable, path, key)
        return substitute(aliased, self.members.bindings(path, key, arguments)) if arguments else aliased

    def _external_type(self, path: str, name: str, arguments: tuple[Values, ...]) -> Values:
        first = arguments[0] if arguments else ()
        match self.rules(path).box_kind(name.rpartition(".")[2]):
            case None:
                return ((FOREIGN, name.rpartition(".")[2]),)
            case "unknown":
                return ()
            case "first":
                return first
            case "union":
                return merge([value for argument in arguments for value in argument])
            case "class":
                return tuple([(META, value) for value in first])
            case "result":
                return merge([value for each in first for value in self.calls.result(path, each, ())])
            case kind:
                return ((BOX, kind, arguments),)
