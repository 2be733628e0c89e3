"""Reads the code in Rust's macro arguments and bodies, which the grammar leaves as tokens."""

from functools import cached_property
from itertools import groupby

from tree_sitter import Node, Parser, Range

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.nodes import parts
from kg.ingest.syntax.facts import Expr, box, member
from kg.ingest.syntax.languages.rust import terms
from kg.ingest.syntax.languages.rust.expressions import ExpressionReader

# Their arguments are not run here.
QUOTING = frozenset("quote quote_spanned parse_quote parse_quote_spanned stringify cfg".split())
_SEPARATORS = frozenset(", ; => = : % @ if else in".split())
_GROUPS = ("token_tree", "token_repetition")


class MacroReader(ExpressionReader):
    source = b""  # ends in a `;` that completes any expression

    @cached_property
    def _token_parser(self) -> Parser:
        return Parser(self.parser.language)

    def reparse(self, first: Node, last: Node, *, as_expression: bool) -> Node:
        """Parses a run of tokens where it stands, so that every position is the file's."""
        ranges = [Range(first.start_point, last.end_point, first.start_byte, last.end_byte)]
        if as_expression:
            ranges.append(Range(last.end_point, last.end_point, len(self.source) - 1, len(self.source)))
        self._token_parser.included_ranges = ranges
        return self._token_parser.parse(self.source).root_node

    def call_macro(self, node: Node) -> tuple[str, Node | None]:
        """Returns its name, and its arguments if they may hold code."""
        path, tokens = node.children[0], node.children[-1]
        name = self.name_of(path.child_by_field_name("name") or path)
        self.call(self.path(path, terms.MACROS)[0], name, path)
        return name, tokens if tokens.type == "token_tree" and name not in QUOTING else None

    def on_macro_invocation(self, node: Node) -> Expr:
        name, tokens = self.call_macro(node)
        value = tokens and self.read_tokens(tokens)
        if name == "vec":
            return box("Vec", *value[2][:1]) if value and value[0] == facts.BOX else box("Vec")
        if name in ("ready", "try", "tri"):
            return member(value, ".Ready.0" if name == "ready" else ".?")
        return box("String") if name == "format" else value if name in ("dbg", "pin") else None

    def read_tokens(self, group: Node) -> Expr:
        """As a tuple, array or block if it is one, and otherwise each piece that is an expression."""
        if all(each.type.endswith("literal") for each in group.named_children):
            return None
        root = self.reparse(group, group, as_expression=True)
        if not root.has_error:
            return self._read_statement(root)
        tokens = [each for each in group.children[1:-1] if not each.is_extra]
        for is_separator, run in groupby(tokens, lambda token: token.type in _SEPARATORS):
            piece = list(run)
            groups = [] if is_separator else [each for each in piece if each.type == "token_tree"]
            if len(piece) > 1 and groups:
                root = self.reparse(piece[0], piece[-1], as_expression=True)
                if not root.has_error and root.children[0].type == "expression_statement":
                    self._read_statement(root)
                    continue
            if groups and not any(self.text(each) in QUOTING for each in piece if each.type == "identifier"):
                for each in groups:
                    self.read_tokens(each)
        return None

    def _read_statement(self, root: Node) -> Expr:
        statement = root.children[0]
        return self.visit(statement.children[0] if statement.type == "expression_statement" else statement)

    def read_template(self, definition: Node) -> None:
        """Only `$crate` paths and macros mean the same wherever it is used. Other calls are kept by name."""
        groups = [body for rule in parts(definition) if (body := rule.child_by_field_name("right"))]
        for group in groups:
            tokens = group.children
            for position, token in enumerate(tokens):
                if token.type in _GROUPS and tokens[position - 1].type != "#":
                    groups.append(token)
                elif token.type == "identifier" and position + 1 < len(tokens):
                    self._template_name(tokens, position)

    def _template_name(self, tokens: list[Node], position: int) -> None:
        node, after = tokens[position], tokens[position + 1]
        is_macro, names = after.type == "!", [self.name_of(node)]
        is_call = after.type == "token_tree" and after.children[0].type == "("
        if not (is_macro or is_call):
            return
        while position > 1 and tokens[position - 1].type == "::":
            position -= 2
            names.insert(0, self.name_of(tokens[position]).replace("$crate", "crate"))
        is_known = names[0] == "crate" or (is_macro and len(names) == 1)
        mark = terms.MACROS if is_macro else terms.VALUES
        if is_known or (tokens[position - 1].type != "fn" and names[-1][:1].islower()):
            self.call(
                facts.hook(terms.PATH, self.module, tuple(names), mark) if is_known else None, names[-1], node
            )
