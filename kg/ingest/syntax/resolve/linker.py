"""Turns the uses in one file into edges and unresolved sites."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kg.ingest.syntax.facts import (
    ANONYMOUS,
    BOX,
    FUNCTION,
    INSTANCE,
    MEMBER,
    META,
    MODULE,
    NATIVE,
    PROPERTY,
    TYPE,
    VARIABLE,
    Definition,
    Expr,
    Uses,
)
from kg.ingest.syntax.resolve.evaluator import Evaluator
from kg.ingest.syntax.resolve.values import EXTERNAL, FOREIGN, Value, Values, bounds_of, instance_of
from kg.model.graph import CallCounts, Edge, Site, definition_id, file_id, package_id, symbol_id

PROVIDER = "tree-sitter"
_HIDDEN = re.compile(r"#|__(?!.*__$)")  # a member that each class has for itself
_SYMBOLS = (FUNCTION, VARIABLE, PROPERTY, TYPE)
# An edge of one of these labels says all that a reference between the same two nodes would.
_STRONGER = ("CALLS", "INHERITS", "IMPLEMENTS")


class Links(NamedTuple):
    edges: list[Edge]
    sites: list[Site]
    calls: CallCounts


def link_file(evaluator: Evaluator, path: str, definitions: list[Definition], uses: Uses) -> Links:
    return _Linker(evaluator, path, definitions).link(uses)


class _Linker:
    def __init__(self, evaluator: Evaluator, path: str, definitions: list[Definition]) -> None:
        self._evaluator, self._path, self._definitions = evaluator, path, definitions
        self._rules = evaluator.rules(path)
        self._ids = [
            file_id(path),
            *(definition_id(path, definition.kind, definition.key) for definition in definitions),
        ]
        self._edges: dict[tuple[str, int, str], list[int]] = {}
        self._sites: dict[tuple[int, str, bool, bool], list[int]] = {}
        self._counts = dict.fromkeys(CallCounts.__struct_fields__, 0)
        self._receivers: dict[Expr, Values] = {}

    def link(self, uses: Uses) -> Links:
        at_run_time = set()
        for specifier, names, line, for_types_only in uses.imports:
            for target in self._imported(specifier, names):
                self._add("IMPORTS", target, [0, line])
                if not for_types_only:
                    at_run_time.add(target)
        self._heritage(uses.heritage)
        for call, places in uses.calls.items():
            self._counts[self._call(*call, places)] += len(places) // 2
        for expr, places in uses.references.items():
            self._reference(expr, places)
        for owner, definition in enumerate(self._definitions, 1):
            for label, path, key in self._rules.implied_edges(self._path, definition):
                self._add(label, symbol_id(path, key), [owner, definition.line])
        ids, found = self._ids, self._edges
        edges = [
            Edge(
                label,
                ids[owner],
                target,
                PROVIDER,
                "heuristic" if label == "MAY_CALL" else "syntax",
                _ordered(lines),
                type_only=label == "IMPORTS" and target not in at_run_time,
            )
            for (label, owner, target), lines in found.items()
            if label != "REFERENCES"
            or not (target == ids[owner] or any((stronger, owner, target) in found for stronger in _STRONGER))
        ]
        edges += self._handlers(uses.routes)
        sites = [
            Site(ids[owner], name, _ordered(lines), *details)
            for (owner, name, *details), lines in self._sites.items()
        ]
        return Links(edges, sites, CallCounts(**self._counts))

    def _add(self, label: str, target: str, places: list[int]) -> None:
        if ANONYMOUS in target:  # such as the struct that an alias stands for
            return
        edges = self._edges
        for at in range(0, len(places), 2):
            edges.setdefault((label, places[at], target), []).append(places[at + 1])

    def _imported(self, specifier: str, names: tuple[str, ...]) -> Iterable[str]:
        for module in self._rules.imported(self._path, specifier):
            if module[0] == EXTERNAL:
                name = " ".join(self._rules.package_name(specifier).split())
                yield package_id(self._rules.ECOSYSTEM, name[:200])
            else:
                for path in self._rules.imported_files(module, names):
                    if path != self._path:
                        yield file_id(path)

    def _heritage(self, heritage: list[tuple[str, int, Expr, int]]) -> None:
        bases: dict[int, list[Value]] = {}
        for label, owner, expr, line in heritage:
            if expr and expr[0] == INSTANCE:
                self._refer_outside(self._evaluator.types_named(self._path, expr[1]), [owner, line])
            for base in self._evaluator.values(self._path, expr):
                if base[0] == INSTANCE and (target := symbol_id(base[1], base[2])) != self._ids[owner]:
                    self._add(label, target, [owner, line])
                    bases.setdefault(owner, []).append(base)
        for owner, definition in enumerate(self._definitions, 1):
            if definition.kind in ("method", "property") and not _HIDDEN.match(definition.name):
                for base in bases.get(definition.parent, ()):
                    for found in self._evaluator.member(self._path, base, definition.name):
                        if found[0] in (FUNCTION, PROPERTY) and (
                            not self._rules.OVERLOADS
                            or self._evaluator.calls.overrides(
                                (FUNCTION, self._path, definition.key, ()), found
                            )
                        ):
                            self._add("OVERRIDES", symbol_id(found[1], found[2]), [owner, definition.line])

    def _handlers(self, routes: list[tuple[int, Expr]]) -> list[Edge]:
        pairs = set()
        for route, expr in routes:
            for handler in self._evaluator.named(self._path, expr):
                named = instance_of(handler)
                if named[0] in (FUNCTION, VARIABLE) or (named[0] == INSTANCE and handler[0] == META):
                    pairs.add((symbol_id(named[1], named[2]), self._ids[route]))
        return [Edge("HANDLES", handler, route, PROVIDER, "syntax") for handler, route in sorted(pairs)]

    def _named(self, expr: Expr) -> tuple[Values, Values]:
        """What an expression names and, for a member, its receivers, which many uses share."""
        if expr is None or expr[0] != MEMBER:
            return self._evaluator.named(self._path, expr), ()
        receivers = self._receivers.get(expr[1])
        if receivers is None:
            receivers = self._receivers[expr[1]] = self._evaluator.values(self._path, expr[1])
        return self._evaluator.member_of_any(self._path, receivers, expr[2]), receivers

    def _reference(self, expr: Expr, places: list[int]) -> None:
        if expr and expr[0] == INSTANCE:
            named = self._evaluator.types_named(self._path, expr[1])
        else:
            named, receivers = self._named(expr)
            unknown = expr and expr[0] == MEMBER and all(receiver[0] == FOREIGN for receiver in receivers)
            if expr and unknown and self._evaluator.program.namesakes(self._rules.NAME, expr[2]) is not None:
                self._add_site(expr[2], places, external=False, is_call=False)
            if len(named) > 1:
                named = tuple([value for value in named if value[0] != TYPE]) or named
        self._refer(named, places)
        self._refer_outside(named, places)

    def _refer_outside(self, named: Values, places: list[int]) -> None:
        """By these, a change to a package finds its subclasses and other users in this repository."""
        for value in named:
            if value[0] == EXTERNAL and value[1] not in self._rules.BUILTINS:
                name = value[1].rpartition(".")[2]
                if name.isidentifier():
                    self._add_site(name, places, external=True, is_call=False)

    def _refer(self, named: Iterable[Value], places: list[int]) -> None:
        for value in named:
            if value[0] in _SYMBOLS:
                self._add("REFERENCES", symbol_id(value[1], value[2]), places)
            elif value[0] == META and value[1][0] == INSTANCE:
                self._add("REFERENCES", symbol_id(value[1][1], value[1][2]), places)

    def _call(self, expr: Expr, name: str, arguments: tuple[Expr, ...], places: list[int]) -> str:
        """Returns which of the call counts it adds to."""
        callees, receivers = self._named(expr)
        if holders := [value for value in callees if value[0] in (VARIABLE, PROPERTY)]:
            self._refer(holders, places)
            callees = self._evaluator.held(callees)
        targets: list[Value] = []
        for callee in callees:
            if callee[0] == META and not self._rules.CLASSES_ARE_CALLED:
                self._refer((callee,), places)
                return "resolved"
            if callee[0] == META:
                targets += bounds_of(callee[1])
            targets += self._evaluator.calls.runs(self._path, callee)
        ours = [target for target in targets if target[0] in (FUNCTION, INSTANCE)]
        undecided = False
        if self._rules.OVERLOADS:
            ours = list(self._evaluator.calls.choose(self._path, tuple(ours), arguments))
            undecided = len({target[1:3] for target in ours if target[0] == FUNCTION}) > 1
            undecided = undecided and not self._rules.are_variants(ours)
        for target in ours:
            label = "MAY_CALL" if undecided and target[0] == FUNCTION else "CALLS"
            self._add(label, symbol_id(target[1], target[2]), places)
        if not ours and (variables := [value for value in holders if value[0] == VARIABLE]):
            for variable in variables:  # such as a function that a factory made
                self._add("CALLS", symbol_id(variable[1], variable[2]), places)
        elif not ours:
            on_object = expr is not None and expr[0] == MEMBER
            if expr and on_object and expr[1] and expr[1][0] == MODULE:  # an import, which may be renamed
                on_object, name = False, expr[2] if expr[2].isidentifier() and expr[2] != "default" else name
            return self._unresolved(
                name, places, {target[0] for target in targets}, unknown_receiver=on_object and not receivers
            )
        return "resolved"

    def _unresolved(self, name: str, places: list[int], kinds: set[int], *, unknown_receiver: bool) -> str:
        external = bool(kinds) and kinds <= {EXTERNAL, NATIVE, BOX}
        if not external and (unknown_receiver or FOREIGN in kinds):
            guesses = self._evaluator.program.namesakes(self._rules.NAME, name)
            external = guesses is None and (FOREIGN in kinds or name in self._rules.COMMON_METHODS)
            if guesses and unknown_receiver and name not in self._rules.COMMON_METHODS:
                for guess in guesses:
                    self._add("MAY_CALL", guess, places)
        if name:
            self._add_site(name, places, external=external, is_call=True)
        return "external" if external else "unresolved"

    def _add_site(self, name: str, places: list[int], *, external: bool, is_call: bool) -> None:
        for at in range(0, len(places), 2):
            self._sites.setdefault((places[at], name, external, is_call), []).append(places[at + 1])


def _ordered(lines: list[int]) -> tuple[int, ...]:
    return tuple(lines if len(lines) == 1 else sorted(set(lines)))
