"""Reads a page's ids, the classes that it uses and the files that it links to."""

import re

from tree_sitter import Node

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.extract.reader import Reader

_TEMPLATE_TAG = re.compile(rb"\{%[^%]{0,2000}%\}|\{\{[^{}]{0,2000}\}\}|\{#[^#\n]{0,2000}#\}|<%[^%]{0,2000}%>")
_BARE_MARK = re.compile(rb"&(?!#?\w+;)|<(?=[\s=\d])")
_FILLED_IN = "\x7f"  # stands for a template tag


class HtmlReader(Reader):
    LAYOUT = """
        (comment) @comment
        (quoted_attribute_value) @string
    """
    IGNORED = ("comment", "text", "end_tag", "raw_text")
    EXPORTS_ALL = False

    @classmethod
    def prepare(cls, source: bytes) -> bytes:
        """Browsers and template engines accept what the grammar does not."""
        filled = _TEMPLATE_TAG.sub(lambda tag: re.sub(rb"[^\n]", _FILLED_IN.encode(), tag[0]), source)
        return _BARE_MARK.sub(b"_", filled)

    def on_start_tag(self, node: Node) -> None:
        tag = self.text(node.named_child(0)).lower()
        for attribute in parts(node)[1:]:
            name, *given = parts(attribute) or [attribute]
            value = self.text(given[0]).strip("\"' ") if given else ""
            match self.text(name).lower():
                case "class":
                    for each in value.split():
                        self.refer((facts.GLOBAL, "." + each), attribute)
                case _ if not value or _FILLED_IN in value:
                    pass
                case "id":
                    self.define_titled("id", "#" + value, given[0], node, None)
                    self.refer((facts.GLOBAL, "#" + value), attribute)
                case "href" | "src" | "poster" if not value.startswith("data:"):
                    linked = self.add_import(value, attribute)
                    if tag == "link":
                        self.add_star(linked)

    on_self_closing_tag = on_start_tag


READER = HtmlReader
