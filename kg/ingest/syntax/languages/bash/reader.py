"""Reads shell scripts."""

import re
from itertools import pairwise

from tree_sitter import Node, Parser

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import line_of, parts
from kg.ingest.syntax.extract.reader import MAX_NAME, Handler, Reader, Symbol
from kg.ingest.syntax.extract.scopes import Frame, Scope
from kg.ingest.syntax.languages.bash.paths import Paths
from kg.ingest.syntax.languages.bash.rules import HERE, SOURCES, UNKNOWN, sourced_before_key

_BATS_TEST = re.compile(rb"^([ \t]*@test[ \t].*)[ \t](?=\{(?:\s|$))", re.MULTILINE)
_SHELLCHECK_SOURCE = re.compile(r"#\s*shellcheck\s.*\bsource=(\S+)")
_COMMAND_IN_TEXT = re.compile(r"(?:^['\"]?|[;&|\n])\s*([A-Za-z_][\w:.-]*)(?=[\s;'\"]|$)")
_RUNS_ITS_ARGUMENTS = ("run", "time", "eval", "coproc")


class BashReader(Reader):
    # White space separates words and commands here, so their extents count.
    LAYOUT = """
        (comment) @comment
        [(string) (raw_string) (ansi_c_string) (heredoc_body)] @text
        [(command) (word)] @group
    """
    EXPORTS_ALL = False

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        """`@test "title" {` is no shell syntax, but `@test "title"|{` is."""
        return _BATS_TEST.sub(rb"\1|", source) if b"@test" in source else source

    def __init__(self, handlers: dict[int, Handler], parser: Parser) -> None:
        super().__init__(handlers, parser)
        self._paths = Paths()
        self._defined: dict[str, Symbol] = {}
        self._source_hint = 0, ""

    def on_comment(self, node: Node) -> None:
        if (hint := _SHELLCHECK_SOURCE.match(self.text(node))) and hint[1] != "/dev/null":
            self._source_hint = line_of(node) + 1, hint[1].replace("SCRIPTDIR", HERE)

    # Definitions

    def on_function_definition(self, node: Node) -> None:
        name_node, body = node.child_by_field_name("name") or node, node.child_by_field_name("body")
        name = self.text(name_node)
        symbol = self._define("function", name, name_node, node, body, name)
        self.add_member("", name, (facts.FUNCTION, symbol.key))  # even a nested function is global
        if sources := self.interface.get(SOURCES):
            self.interface[sourced_before_key(name)] = len(sources)
        self._read_body(symbol, body)

    def on_pipeline(self, node: Node) -> None:
        head, *rest = parts(node)
        title = head.child_by_field_name("argument")
        if title and rest and self.field_text(head, "name") == "@test":
            name = self.text(title).strip("\"'")[:MAX_NAME] or "test"
            symbol = self.define("test", name, title, node, rest[0])
            symbol.name = name
            self._read_body(symbol, rest[0])
        else:
            self.descend(node)

    def _define(
        self, kind: str, name: str, name_node: Node, node: Node, body: Node | None, known_as: str
    ) -> Symbol:
        if symbol := self._defined.get(known_as):
            self.add_span(symbol, name_node, node, body)
        else:
            symbol = self._defined[known_as] = self.define(kind, name, name_node, node, body)
            symbol.name = name[:MAX_NAME]  # dots and all
        return symbol

    def _read_body(self, symbol: Symbol, body: Node | None) -> None:
        self.later(Scope(self.scope, Frame(symbol.key)), symbol, body, lambda: self.visit(body))

    # Variables

    def on_declaration_command(self, node: Node) -> None:
        keyword = node.children[0].type
        flags = "".join([self.text(each) for each in parts(node) if each.type == "word"])
        is_local = (
            self.scope is not self.top and keyword in ("local", "declare", "typeset") and "g" not in flags
        )
        for each in parts(node):
            name = each.child_by_field_name("name") or each
            if "f" in flags and each.type == "variable_name":
                self.add_reference((facts.GLOBAL, self.text(each)), each)
                continue
            if is_local and name.type == "variable_name":
                self.declare(self.text(name), None)
            if each.type == "variable_assignment":
                self.on_variable_assignment(
                    each, "constant" if keyword == "readonly" or "r" in flags else "variable"
                )

    def on_variable_assignment(self, node: Node, kind: str = "variable") -> None:
        target, value = node.child_by_field_name("name") or node, node.child_by_field_name("value")
        name, owner = self.text(target), self.owner
        if target.type == "variable_name" and owner is self.file:
            self.owner = self._define(kind, name, target, node, value, "$" + name)
            self.add_member("", "$" + name, (facts.VARIABLE, self.owner.key))
        else:
            self.visit(target)
        self.visit(value)
        self.owner = owner
        self._paths.assign(name, value)

    def on_for_statement(self, node: Node) -> None:
        self._paths.assign(name := self.field_text(node, "variable"), None)
        if self.scope is not self.top:
            self.declare(name, None)
        self.descend(node)

    def on_variable_name(self, node: Node) -> None:
        name = self.texts[node.text]
        if not name.isdigit() and not self.scope.holding(name):
            self.add_reference((facts.GLOBAL, "$" + name), node)

    # Commands

    def on_command(self, node: Node) -> None:
        for child in node.named_children:  # an assignment before a command lasts only for that command
            self.visit(child.child_by_field_name("value") if child.type == "variable_assignment" else child)
        name = node.child_by_field_name("name")
        if name and (word := name.named_child(0)):
            self._run([word, *node.children_by_field_name("argument")])

    def _run(self, words: list[Node]) -> None:
        name, given = self.text(words[0]).strip("\"'"), words[1:]
        if given and name in ("source", "."):
            self._source(given[0], self._paths.of(given[0]))
            return
        if not name or any(mark in name for mark in "$`/\\ \n"):
            self.call(None, "" if "$" in name else name.rpartition("/")[2][:MAX_NAME], words[0])
            return
        self.call((facts.GLOBAL, name), name, words[0])
        if not given or name in self._defined:
            return
        if name == "load":
            path = self._paths.of(given[0])
            self._source(given[0], path if path[:1] in (HERE, UNKNOWN, "/", "~") else f"{HERE}/{path}")
        elif name in _RUNS_ITS_ARGUMENTS:
            first = next((at for at, word in enumerate(given) if self.text(word)[:1] not in "-!"), None)
            if first is not None and given[first].type == "word" and "=" not in self.text(given[first]):
                self._run(given[first:])
        elif name == "trap":
            for handler in _COMMAND_IN_TEXT.findall(self.text(given[0])):
                self.add_reference((facts.GLOBAL, handler), given[0])
        elif name in ("complete", "compgen"):
            for flag, word in pairwise(given):
                if self.text(flag) == "-F":
                    self.add_reference((facts.GLOBAL, self.text(word)), word)

    def _source(self, node: Node, path: str) -> None:
        line, hint = self._source_hint
        if UNKNOWN in path and line == line_of(node):
            path = hint
        if path:
            self.add_import(path, node)
            self.append(SOURCES, path)


READER = BashReader
