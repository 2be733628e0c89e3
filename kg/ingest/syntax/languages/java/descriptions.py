"""Reads descriptions of library types: as much of them as our own types flow through.

A type is a line `Name<A,B> Base<A>`, or several that share a description as `One|Other<A>`. Its members
follow, indented, as `name other(parameters): result`. Without brackets they take anything, and every
parameter may be left out. Single letters are type variables, `Fn<A,R>` is a function type, `?` is
not known, and a star marks the method that a lambda implements.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.ingest.syntax.facts import BOX, LAMBDA, NATIVE, VAR
from kg.ingest.syntax.languages.java.terms import Traits
from kg.ingest.syntax.resolve.values import Bindings, Value, Values, merge, substitute, substitute_each

_MEMBER = re.compile(r"([\w *]+)(?:\((.*)\))?(?:: (.+))?")
_TOKEN = re.compile(r"[\w?\[\]]+<?|>")
_VARIABLE = re.compile(r"\b[A-Z]\b")


class Function(NamedTuple):
    """Something to call, with the type arguments of its owner filled in."""

    value: Value  # a FUNCTION; a CLOSURE if the compiler writes it; else one that holds its result
    parameters: tuple[Values, ...]
    traits: Traits
    receiver: Values | None = None  # of an extension
    bindings: Bindings = ()
    makes: Value | None = None  # of a constructor

    def bound(self, bindings: dict[str, Values]) -> "Function":
        if not bindings:
            return self
        parameters = substitute_each(self.parameters, bindings)
        receiver = self.receiver and substitute(self.receiver, bindings)
        both = bindings | {name: substitute(given, bindings) for name, given in self.bindings}
        return Function(self.value, parameters, self.traits, receiver, tuple(both.items()), self.makes)


def taking_anything(result: Values, variables: tuple[str, ...] = ()) -> Function:
    return Function((NATIVE, (), result), ((),), Traits(vararg=0, variables=variables))


class Entry(NamedTuple):
    variables: tuple[str, ...]
    bases: Values
    members: dict[str, list[Function]]


class Library:
    def __init__(self, description: str, *, extensions: bool = False) -> None:
        """With `extensions`, the members are functions whose receiver is the type, which may be `T`."""
        self.types: dict[str, Entry] = {}
        self.extensions: dict[str, list[Function]] = {}
        self.names: set[str] = set()
        for block in re.split(r"\n(?=\S)", description.strip()):
            header, *lines = block.split("\n")
            declared, *bases = header.split()
            kinds, bracket, parameters = declared.partition("<")
            variables = tuple(_VARIABLE.findall(parameters))
            members: dict[str, list[Function]] = {}
            for name, function in _members(lines, () if extensions else variables):
                members.setdefault(name, []).append(function)
            self.names.update(members)
            for kind in kinds.split("|"):
                if not extensions:
                    self.types[kind] = Entry(variables, sum(_types(",".join(bases)), ()), members)
                    continue
                for name, functions in members.items():
                    self.extensions.setdefault(name, []).extend(
                        _extension(each, kind + bracket + parameters) for each in functions
                    )

    def lineage(self, box: Value) -> Values:
        entry = self.types.get(box[1])
        if entry is None or not entry.bases:
            return (box,)
        bases = substitute(entry.bases, _bindings(entry, box))
        return merge([box, *(each for base in bases for each in self.lineage(base))])

    def members(self, box: Value, name: str) -> list[Function]:
        """Those that the type declares itself."""
        entry = self.types.get(box[1])
        if entry is None or name not in entry.members:
            return []
        return [each.bound(_bindings(entry, box)) for each in entry.members[name]]


def _bindings(entry: Entry, box: Value) -> dict[str, Values]:
    return dict.fromkeys(entry.variables, ()) | dict(zip(entry.variables, box[2], strict=False))


def _extension(function: Function, receiver: str) -> Function:
    variables = tuple(dict.fromkeys((*function.traits.variables, *_VARIABLE.findall(receiver))))
    return function._replace(
        receiver=_types(receiver)[0], traits=function.traits._replace(variables=variables)
    )


def _members(lines: list[str], of_type: tuple[str, ...]) -> Iterator[tuple[str, Function]]:
    for line in lines:
        match = _MEMBER.fullmatch(line.strip())
        assert match, line
        names, parameters, result = match.groups()
        letters = dict.fromkeys(_VARIABLE.findall(f"{parameters} {result}"))
        variables = tuple([each for each in letters if each not in of_type])
        function = taking_anything(_types(result or "?")[0], variables)
        if parameters is not None:
            types = _types(parameters)
            traits = Traits(vararg=len(types) - 1 if parameters.endswith("...") else -1, variables=variables)
            function = Function(function.value, types, traits)
        for name in names.split():
            yield name, function


def _types(text: str) -> tuple[Values, ...]:
    """Those in a list with commas."""
    stack: list[tuple[str, list[Values]]] = [("", [])]
    for token in _TOKEN.findall(text):
        if token.endswith("<"):
            stack.append((token[:-1], []))
            continue
        kind, arguments = stack.pop() if token == ">" else (token, [])
        value: Value = (VAR, kind, ()) if len(kind) == 1 else (BOX, kind, tuple(arguments))
        if kind == "Fn":
            value = (LAMBDA, tuple(arguments[:-1]), arguments[-1])
        stack[-1][1].append(() if kind == "?" else (value,))
    return tuple(stack[0][1])
