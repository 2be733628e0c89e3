"""The two kinds of pattern: text, on RE2, and syntax, on ast-grep."""

import re
from collections.abc import Iterator
from typing import Any

from kg.model.errors import BadInput

Span = tuple[int, int]  # in bytes

# A File's `language` to ast-grep's. It has no grammar for the others.
GRAMMARS = {"c-header": "cpp"} | {
    name: name
    for name in "bash c cpp csharp css dart elixir go html java javascript kotlin lua php python ruby rust"
    " swift tsx typescript".split()
}
# RE2 takes at worst the program's size times the text's. Up to this, that is seconds for the largest file.
_QUICK_PROGRAM = 120
# On its own, `f(x)` is a conversion in Go and a declaration in C.
_CALL_CONTEXTS = {"go": "func f() { _ = %s }", "c": "void f() { x = %s; }", "cpp": "void f() { x = %s; }"}
_CASELESS = ("php", "html", "css")


class TextPattern:
    """Each line that it matches, once. It crosses lines only if it has a line break or `\\n`."""

    def __init__(self, pattern: str, is_regex: bool, ignore_case: bool, whole_word: bool) -> None:
        import re2

        self.arguments = pattern, is_regex, ignore_case, whole_word
        pattern = pattern.replace("\r\n", "\n")
        spans_lines = "\n" in pattern or (is_regex and "\\n" in pattern.replace("\\\\", ""))
        options = re2.Options()
        options.log_errors, options.never_capture = False, True
        options.case_sensitive, options.never_nl = not ignore_case, not spans_lines
        expression = pattern if is_regex else re2.escape(pattern)
        try:
            re2.compile(expression.encode(), options)  # so that an error quotes only what was typed
            if whole_word:
                expression = rf"\b(?:{expression})\b" if is_regex else _as_word(pattern, expression)
            compiled = re2.compile(f"(?m){expression}".encode(), options)
        except re2.error as error:
            raise BadInput(
                f"Bad regular expression: {error.args[0].decode(errors='replace')[:200]}."
                " The syntax is RE2's, which has no back-references or look-around."
            ) from None
        self.may_match = compiled.search
        self.is_quick = compiled.programsize <= _QUICK_PROGRAM and not (spans_lines and is_regex)

    def spans(self, text: bytes, language: str | None = None) -> Iterator[Span]:
        at, size = 0, len(text)
        while at < size and (found := self.may_match(text, at)):
            start, end = found.span()
            if start < size or not text.endswith(b"\n"):
                yield start, end
            at = text.find(b"\n", max(start, end - 1)) + 1 or size


class SyntaxPattern:
    """Code in which `$A` stands for one node, and `$$$A` for any number."""

    is_quick = False

    def __init__(self, pattern: str, selector: str | None) -> None:
        self.arguments = pattern, selector
        self._pattern, self._selector = pattern.replace("\r\n", "\n").strip(), selector

    def required_words(self, language: str) -> list[bytes]:
        """A file that lacks one of these cannot match, and need not be parsed."""
        if self._selector or language in _CASELESS:
            return []
        words = set(re.findall(rb"(?<![\w$])[A-Za-z_]\w*", self._pattern.encode()))
        return sorted(words, key=len, reverse=True)

    def spans(self, text: bytes, language: str) -> Iterator[Span]:
        from ast_grep_py import SgRoot

        grammar, source = GRAMMARS[language], text.decode(errors="surrogateescape")
        # One character for each byte that is not UTF-8, so that positions hold.
        root = SgRoot(source.encode(errors="replace").decode(), grammar).root()
        try:
            ranges = [node.range() for node in root.find_all(self._config(grammar))]
        except RuntimeError as error:
            causes = re.findall(r"^ {4}\d+: (.*)", str(error).partition("Stack backtrace")[0], re.MULTILINE)
            cause = (causes or [str(error)])[-1].partition(" Please check")[0].replace("µ", "$")
            raise BadInput(f"The pattern is not one piece of {language}: {cause[:200]}") from None
        characters = size = 0
        for start, end in sorted((each.start.index, each.end.index) for each in ranges):
            size += len(source[characters:start].encode(errors="surrogateescape"))
            characters = start
            yield size, size + len(source[start:end].encode(errors="surrogateescape"))

    def _config(self, grammar: str) -> Any:
        if self._selector:
            return {"rule": {"pattern": {"context": self._pattern, "selector": self._selector}}}
        if grammar in _CALL_CONTEXTS and _is_call(self._pattern):
            call = {"context": _CALL_CONTEXTS[grammar] % self._pattern, "selector": "call_expression"}
            return {"rule": {"pattern": call}}
        return {"rule": {"pattern": self._pattern}}


def _is_call(pattern: str) -> bool:
    """As `a.f(x).g(y)` is, and `f(x) + g(y)` is not."""
    outside = re.sub(r'"(?:[^"\\]|\\.)*"', "", pattern)
    while (shorter := re.sub(r"\([^()]*\)", "\0", outside)) != outside:
        outside = shorter
    return bool(re.fullmatch(r"(?!(?:sizeof|return|func)\0)(?:[\w$.\0]|::|->)+\0", outside))


def _as_word(literal: str, expression: str) -> str:
    """No letter, digit or underscore may touch it."""
    before, after = (
        r"\b" if re.match(r"\w", each, re.ASCII) else r"\B" for each in (literal[0], literal[-1])
    )
    return before + expression + after
