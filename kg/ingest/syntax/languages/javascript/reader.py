"""The readers of JavaScript, TypeScript and their JSX dialects: layout, and repairs of grammar gaps."""

import re

from kg.ingest.syntax.extract.reader import Reader
from kg.ingest.syntax.languages.javascript.modules import ModuleReader

_VARIANCE = re.compile(rb"([<,]\s*(?:(?:/\*.{0,200}?\*/|//.*\n)\s*){0,3})(?:in out|out|in) (?=[A-Z])")
_UNSEPARATED_MEMBER = re.compile(
    rb"""([\w>\])}'"][ \t]*\n(?>\s*(?:/\*.{0,3000}?\*/|//[^\n]*)){0,9}\s*)[ \t]"""
    rb"(?=in\??:|\[\w+:|<\s*[A-Z][^/(]{0,200}>\()",
    re.DOTALL,
)
_JSX_LAYOUT = """(jsx_text) @prose ((jsx_expression) @omit (#any-of? @omit "{\\" \\"}" "{' '}"))"""


class JavaScriptReader(ModuleReader):
    LAYOUT = """
        (comment) @comment
        (string) @string
        (template_string (string_fragment) @text)
        (regex) @text
        (return_statement) @block
        (if_statement consequence: (empty_statement) @text)
        (for_statement body: (empty_statement) @text)
        (while_statement body: (empty_statement) @text)
        (parenthesized_expression) @parens
        (arrow_function parameters: (formal_parameters) @parens)
        (new_expression arguments: (arguments) @parens)
        [(binary_expression) (ternary_expression) (unary_expression) (await_expression) (new_expression)
         (assignment_expression) (sequence_expression)] @group
    """
    IGNORED = ("comment", "null", "undefined", "jsx_closing_element", "jsx_text", "property_identifier")
    LITERALS = ("string", "number", "true", "false", "regex")

    @classmethod
    def for_dialect(cls, name: str) -> type[Reader]:
        return {"typescript": TypeScriptReader, "tsx": TsxReader}.get(name, JsxReader)


class TypeScriptReader(JavaScriptReader):
    DECLARES_TYPES = True
    LAYOUT = f"""{JavaScriptReader.LAYOUT}
        (interface_body "," @omit)
        (object_type "," @omit)
        (union_type "|" @omit)
        (parenthesized_type) @parens
        [(function_type) (intersection_type) (as_expression)] @group
        (array_type (_) @group)
    """

    @classmethod
    def repair(cls, source: bytes) -> bytes:
        """The grammar lacks `interface A<in T, out U>`, and needs a `;` before some members."""
        source = _VARIANCE.sub(lambda match: match[1].ljust(len(match[0])), source)
        return _UNSEPARATED_MEMBER.sub(rb"\1;", source)


class JsxReader(JavaScriptReader):
    LAYOUT = JavaScriptReader.LAYOUT + _JSX_LAYOUT


class TsxReader(TypeScriptReader):
    LAYOUT = TypeScriptReader.LAYOUT + _JSX_LAYOUT


READER = JavaScriptReader
