"""Reads Python's type annotations."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import first_part, parts
from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.facts import Expr, member, union

_QUOTED_TOKEN = re.compile(r"[\w.]+|[\[\],|]")
_MAX_QUOTED = 300


class AnnotationReader(Reader):
    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        kind = node.type
        if kind in ("type", "parenthesized_expression"):
            return self.type_of(first_part(node))
        if kind in ("identifier", "attribute", "member_type"):
            return self._named_type(self._type_name(node), node, [])
        if kind == "generic_type":
            name, arguments = parts(node)[:2]
            return self._generic(name, parts(arguments))
        if kind == "subscript":
            return self._generic(parts(node)[0], node.children_by_field_name("subscript"))
        if kind in ("union_type", "binary_operator"):
            return union(*map(self.type_of, parts(node)))
        if kind == "list":  # the parameters of a Callable
            return (facts.LAMBDA, tuple(map(self.type_of, parts(node))), None)
        if kind == "string" and len(quoted := self.text(node)) < _MAX_QUOTED:
            return self._quoted(_QUOTED_TOKEN.findall(quoted)[::-1], node)
        self.visit(node)
        return None

    def _type_name(self, node: Node) -> Expr:
        if node.type == "identifier":
            return self.lookup(self.text(node))
        if node.type in ("attribute", "member_type", "type"):
            owner, *name = parts(node)
            return member(self._type_name(owner), self.text(name[-1])) if name else self._type_name(owner)
        return self.visit(node)

    def _generic(self, name: Node, arguments: list[Node]) -> Expr:
        if self.text(name).endswith("Literal"):  # its strings are not types
            return facts.PLAIN
        if self.text(name).endswith("Annotated") and arguments:
            for metadata in arguments[1:]:
                self.visit(metadata)
            return self.type_of(arguments[0])
        types = [self.type_of(argument) for argument in arguments]
        if arguments and self.text(arguments[-1]) == "..." and self.text(name).lower().endswith("tuple"):
            return facts.box("list", types[0])
        return self._named_type(self._type_name(name), name, types)

    def _named_type(self, name: Expr, node: Node, arguments: list[Expr]) -> Expr:
        last = name[-1] if name and name[0] in (facts.MEMBER, facts.GLOBAL) else ""
        if last == "Self":
            receiver = self.scope.frame.receiver
            return receiver[1] if receiver and receiver[0] == facts.META else receiver
        if last == "Callable":
            given, result = (*arguments, None, None)[:2]
            return (facts.LAMBDA, given[1] if given and given[0] == facts.LAMBDA else (), result)
        return self.refer_to_type(name, node, arguments)

    def _quoted(self, tokens: list[str], node: Node) -> Expr:
        """A forward reference. `tokens` are in reverse."""
        options = []
        while tokens and tokens[-1] not in "],":
            token = tokens.pop()
            if token == "[":
                options.append((facts.LAMBDA, tuple(self._quoted_list(tokens, node)), None))
            elif token != "|":
                arguments = self._quoted_list(tokens, node) if tokens[-1:] == ["["] and tokens.pop() else []
                first, *rest = token.split(".")
                name = self.lookup(first) if first.isidentifier() and first != "None" else None
                for part in rest:
                    name = member(name, part)
                options.append(self._named_type(name, node, arguments))  # type: ignore[arg-type]
        return union(*options)

    def _quoted_list(self, tokens: list[str], node: Node) -> list[Expr]:
        found = [self._quoted(tokens, node)]
        while tokens and tokens.pop() == ",":
            found.append(self._quoted(tokens, node))
        return found

    def declare_type_parameters(self, node: Node | None) -> list[str]:
        names = []
        for parameter in parts(node):
            inner = parts(parameter)[0]
            pieces = parts(inner) if inner.type == "constrained_type" else [inner]
            names.append(name := self.text(pieces[0]))
            self.declare(name, facts.variable(name, self.type_of(pieces[1]) if len(pieces) > 1 else None))
        return names
