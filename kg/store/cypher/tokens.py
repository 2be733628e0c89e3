"""Cypher text as tokens nested by their brackets, split where Neo4j splits it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, cast

from msgspec import Struct

from kg.model.errors import BadInput, Refused
from kg.store.cypher import limits

Kind = Literal["word", "quoted", "string", "number", "parameter", "mark", "(", "[", "{", "edge"]


class Token(Struct, frozen=True):
    """A bracketed group is one token, whose kind is its opening bracket."""

    kind: Kind
    text: str  # as written; for a group, with all that is in it
    space: str = ""  # the white space before it; comments count as white space
    inner: Sequence["Token"] = ()

    @property
    def word(self) -> str:
        """The keyword that this token may be."""
        return self.text.upper() if self.kind == "word" else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")

    @property
    def name(self) -> str:
        """A name or parameter without its dollar sign and backticks."""
        text = self.text.removeprefix("$")
        return text[1:-1].replace("``", "`") if text.startswith("`") else text


EDGE = Token("edge", "")  # stands before the first token of a group and after its last


def tokenize(query: str) -> list[Token]:
    text = _decode_unicode_escapes(query)
    tokens: list[Token] = []
    outer: list[tuple[re.Match[str], str, list[Token]]] = []
    space = ""
    for match in _TOKEN.finditer(text):
        kind, found = match.lastgroup, match[0]
        if kind in ("space", "comment"):
            space += found if kind == "space" else "\n" * found.count("\n") or " "
            continue
        if kind == "open":
            if len(outer) == limits.NESTING:
                raise Refused(f"The query nests brackets more than {limits.NESTING} deep.")
            outer.append((match, space, tokens))
            tokens = []
        elif kind == "close":
            if not outer or CLOSERS[outer[-1][0][0]] != found:
                raise _syntax_error(f"unexpected {found}", match)
            inner = tokens
            opener, space, tokens = outer.pop()
            tokens.append(Token(cast(Kind, opener[0]), text[opener.start() : match.end()], space, inner))
        elif kind == "unclosed":
            raise _syntax_error(f"{found} is never closed", match)
        elif kind == "stray":
            raise _syntax_error(f"unexpected {found!r}", match)
        else:
            tokens.append(Token(cast(Kind, kind), found, space))
        space = ""
    if outer:
        raise _syntax_error(f"{outer[-1][0][0]} is never closed", outer[-1][0])
    return tokens


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else EDGE


def walk(tokens: Sequence[Token], kind: Kind = "{") -> Iterator[tuple[Kind, Sequence[Token], int]]:
    """Every token at any depth, as its group's kind, its group and its index. A query counts as `{`."""
    for index, token in enumerate(tokens):
        yield kind, tokens, index
        yield from walk(token.inner, token.kind)


def keyword(tokens: Sequence[Token], index: int) -> str:
    """The word at `index` in upper case, unless it stands where a property, label or map key does."""
    before, after = at(tokens, index - 1), at(tokens, index + 1)
    return "" if before.text in (".", ":") or after.text == ":" else at(tokens, index).word


def split(tokens: Sequence[Token]) -> list[list[Token]]:
    """The parts between commas."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts if tokens else []


def source(tokens: Sequence[Token]) -> str:
    return "".join(token.space + token.text for token in tokens).strip()


def regroup(group: Token, inner: Sequence[Token]) -> Token:
    return Token(group.kind, f"{group.kind}{source(inner)}{CLOSERS[group.kind]}", group.space, inner)


def kinds(tokens: Sequence[Token]) -> list[Kind]:
    return [token.kind for token in tokens]


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def dotted_name(tokens: Sequence[Token], index: int) -> str:
    """The name such as `duration.between` that ends at `index`."""
    start = index
    while at(tokens, start - 1).text == "." and at(tokens, start - 2).is_name:
        start -= 2
    return ".".join(token.name for token in tokens[start : index + 1 : 2])


def is_relationship(tokens: Sequence[Token], index: int) -> bool:
    """Whether this is the `[...]` of `(a)-[...]-(b)`, with or without arrowheads."""
    if at(tokens, index).kind != "[" or not at(tokens, index - 1).text == at(tokens, index + 1).text == "-":
        return False
    left = index - (3 if at(tokens, index - 2).text == "<" else 2)
    return at(tokens, left).kind == "("


CLOSERS = {"(": ")", "[": "]", "{": "}"}

_TOKEN = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<comment>//[^\r\n]* | /\*.*?\*/)
    | (?P<string>'(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+")
    | (?P<quoted>(?:`[^`]*`)+)
    | (?P<parameter>\$(?:\w+ | (?:`[^`]*`)+))
    | (?P<number>(?:\d+\.\d+ | \.\d+ | \d+) (?:[eE][+-]\d+)? \w*)
    | (?P<word>\w+)
    | (?P<open>[(\[{])
    | (?P<close>[)\]}])
    | (?P<unclosed>['"`] | /\*)
    | (?P<mark>\.\. | :: | <> | <= | >= | != | =~ | \|\| | [-+*/%^=<>.,:;|&!$])
    | (?P<stray>.)
    """,
    re.VERBOSE | re.DOTALL,
)


def _decode_unicode_escapes(query: str) -> str:
    """Neo4j does this before it looks for strings, so an escaped quote can end one."""
    text = re.sub(r"\\\\|\\u([0-9a-fA-F]{4})", lambda m: chr(int(m[1], 16)) if m[1] else m[0], query)
    try:
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise BadInput("The query is not valid Unicode.") from None


def _syntax_error(problem: str, match: re.Match[str]) -> BadInput:
    before = match.string[: match.start()]
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    return BadInput(f"Cypher syntax error at line {line}, column {column}: {problem}.")
