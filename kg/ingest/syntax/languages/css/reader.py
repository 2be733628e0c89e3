"""Reads a style sheet's selectors, custom properties, animations and linked files."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader

_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_BARE_URL = re.compile(rb"""url\(([^()'"\n\\]*)\)""")
_CLASS_OR_ID = re.compile(r"[.#](?:[\w-]|\\.)+")


class CssReader(Reader):
    LAYOUT = """
        (comment) @comment
        (js_comment) @comment
        (string_value) @string
        (descendant_selector (_) @group)
    """
    EXPORTS_ALL = False

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        """The grammar fails on most unquoted URLs. `u("x")` is as long as `url(x)`."""
        return _BARE_URL.sub(rb'u("\1")', source)

    def on_rule_set(self, node: Node) -> None:
        selectors, block = parts(node)[0], parts(node)[-1]
        title = re.sub(
            r"\s*([>+~,])\s*", lambda mark: ", " if mark[1] == "," else f" {mark[1]} ", self.text(selectors)
        )
        owner, self.owner = self.owner, self.define_titled("selector", title, selectors, node, block)
        for selector in _ARGUMENTS.sub("", title).split(","):
            # The last part is the element that the rule styles.
            for name in _CLASS_OR_ID.findall(selector.rpartition(" ")[2]):
                self.add_member("", name.replace("\\", ""), (facts.VARIABLE, self.owner.key))
        self.descend(block)
        self.owner = owner

    def on_keyframes_statement(self, node: Node) -> None:
        name, block = parts(node)[0], parts(node)[-1]
        owner, self.owner = self.owner, self.define_titled("keyframes", self.text(name), name, node, block)
        self.add_member("", "@" + self.owner.name, (facts.VARIABLE, self.owner.key))
        self.descend(block)
        self.owner = owner

    def on_declaration(self, node: Node) -> None:
        name, *values = parts(node)
        owner, property = self.owner, self.text(name)
        if property.startswith("--"):
            self.owner = self.define_titled("variable", property, name, node, next(iter(values), None))
            self.add_member("", property, (facts.VARIABLE, self.owner.key))
        for value in values:
            if property in ("animation", "animation-name") and value.type == "plain_value":
                self.refer((facts.GLOBAL, "@" + self.text(value)), value)
            self.visit(value)
        self.owner = owner

    def on_import_statement(self, node: Node) -> None:
        target = parts(node)[0]
        given = parts(parts(target)[-1]) if target.type == "call_expression" else [target]
        for url in given[:1]:
            self.add_star(self.add_import(self.text(url).strip("\"'"), node))

    def on_call_expression(self, node: Node) -> None:
        function, arguments = self.text(parts(node)[0]).lower(), parts(node)[-1]
        if function in ("url", "u"):
            if not (url := self.text(arguments).strip("()\"' ")).startswith("data:"):
                self.add_import(url, node)
            return
        if function == "var" and (given := parts(arguments)):
            self.refer((facts.GLOBAL, self.text(given[0])), node)
        self.descend(arguments)


READER = CssReader
