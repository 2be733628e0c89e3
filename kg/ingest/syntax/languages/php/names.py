"""Reads PHP's namespaces, imports and types, those in docblocks too."""

import re

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Handler, Reader
from kg.ingest.syntax.facts import GLOBAL, Expr, box, instance, union
from kg.ingest.syntax.languages.php.rules import CLASSES, CONSTANTS, NAMESPACES, global_key

NAMES = ("name", "qualified_name", "relative_name", "relative_scope")
_TAG = re.compile(
    r"@(?:psalm-|phpstan-)?(param|return|var|template\S*|property\S*|dataProvider|test)\b *(.*)"
)
_TYPE_TOKEN = re.compile(r"\$this|[\w\\-]+|\[\]|\S")
_COLLECTIONS = frozenset(
    "array list iterable non-empty-array non-empty-list Traversable Iterator Generator".split()
)
_SCALARS = frozenset("int integer float double string bool boolean".split())
_NO_CLASS = frozenset("mixed null void never object callable resource true false scalar numeric".split())
_MAX_TYPE = 300


class Docblock:
    """The tags of a `/** */` comment that say something about types and tests."""

    def __init__(self, text: str = "") -> None:
        self.tags: list[tuple[str, str]] = _TAG.findall(text)

    def values(self, tag: str) -> list[str]:
        return [value for name, value in self.tags if name.startswith(tag)]

    def typed_names(self, tag: str) -> dict[str, str]:
        """From `TYPE $name`. A type without a name is under ""."""
        found = {}
        for value in self.values(tag):
            written, name = _split_type(value)
            named = re.match(r"[&.]*(\$\w+)", name)
            found[named[1] if named and tag != "return" else ""] = written
        return found


def _split_type(text: str) -> tuple[str, str]:
    """A type ends at the first space outside brackets."""
    depth = 0
    for at, character in enumerate(text[:_MAX_TYPE]):
        depth += (character in "<({") - (character in ">)}")
        if character in " \t\r*" and depth <= 0:
            return text[:at], text[at:].lstrip()
    return text[:_MAX_TYPE], ""


class NameReader(Reader):
    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self.namespace = ""  # with its closing backslash
        self.imported: dict[str, str] = {}  # by the global_key of the alias
        self.parents: dict[str | None, Expr] = {}  # by class key
        self.templates: set[str] = set()

    def on_namespace_definition(self, node: Node) -> None:
        name = self.field_text(node, "name")
        self.namespace, self.imported = name and name + "\\", {}
        self.interface[global_key(NAMESPACES, name)] = True
        if body := node.child_by_field_name("body"):
            self.descend(body)

    def on_namespace_use_declaration(self, node: Node) -> None:
        group = node.child_by_field_name("body")
        prefix = self.text(parts(node)[0]) + "\\" if group else ""
        table = CLASSES
        for clause in parts(group or node):
            if clause.type == "namespace_use_clause" and (pieces := parts(clause)):
                marked = (self.field_text(clause, "type") or self.field_text(node, "type")).lower()
                table = marked or (CLASSES if group else table)
                name = (prefix + self.text(pieces[0])).lstrip("\\")
                alias = self.field_text(clause, "alias") or name.rpartition("\\")[2]
                self.imported[global_key(table, alias)] = name
                self.add_import(f"{table} {name}", clause)

    def publish(self, table: str, name: str, value: Expr) -> None:
        self.add_value(global_key(table, self.namespace + name), value)

    def expand(self, table: str, name: str) -> Expr:
        first, separator, rest = name.partition("\\")
        if not first:
            full = rest
        elif first.lower() == "namespace":
            full = self.namespace + rest
        elif imported := self.imported.get(global_key(CLASSES if separator else table, first)):
            full = imported + separator + rest
        elif table == CLASSES or separator or not self.namespace:
            full = self.namespace + name
        else:  # functions and constants fall back to the global namespace
            full = f"{self.namespace}{name} {name}"
        return (GLOBAL, f"{table} {full}")

    def class_named(self, name: str) -> Expr:
        frame = self.scope.frame
        match name.lower():
            case "static" | "$this":
                return frame.receiver and (facts.META, frame.receiver)
            case "self":
                return (facts.CLASS, frame.type) if frame.receiver else None
            case "parent":
                return self.parents.get(frame.type)
        return self.expand(CLASSES, name)

    def on_name(self, node: Node) -> Expr:
        return self.refer(self.expand(CONSTANTS, self.text(node)), node)

    on_qualified_name = on_relative_name = on_name

    def class_of(self, node: Node | None) -> Expr:
        """What stands before `::` or after `new`: a class's name, or an expression."""
        if node is None or node.type not in NAMES:
            return self.visit(node)
        named = self.class_named(name := self.text(node))
        return named if name in ("self", "parent") else self.refer(named, node)

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return None
        if node.type in NAMES:
            return instance(self.class_of(node))
        if node.type == "primitive_type":
            return facts.PLAIN if self.text(node) in _SCALARS else None
        return union(*map(self.type_of, parts(node)))

    def documented(self, written: str | None) -> Expr:
        """A docblock's type."""
        return self._alternatives(_TYPE_TOKEN.findall(written)[::-1]) if written else None

    def _alternatives(self, tokens: list[str]) -> Expr:
        found = self._single(tokens)
        while tokens and tokens[-1] in "|&":
            tokens.pop()
            found = union(found, self._single(tokens))
        return found

    def _single(self, tokens: list[str]) -> Expr:
        name = tokens.pop() if tokens else ""
        if name == "?":
            return self._single(tokens)
        arguments = []
        if tokens and tokens[-1] == "<":
            while tokens and tokens.pop() in "<,":
                arguments.append(self._alternatives(tokens))
        if name == "(":
            found = self._alternatives(tokens)
            del tokens[-1:]
        elif name.lstrip("\\") in _COLLECTIONS:
            found = box("dict", None, arguments[:2][-1]) if arguments else None
        elif name in _SCALARS:
            found = facts.PLAIN
        elif name in _NO_CLASS or name in self.templates or not re.fullmatch(r"\$this|[\w\\]+", name):
            found = None
        else:
            found = instance(self.class_named(name))
        while tokens and tokens[-1] == "[]":
            tokens.pop()
            found = box("dict", None, found)
        return found
