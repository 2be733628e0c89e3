"""Rewrites what the grammar misreads, keeping every byte in its place."""

import re

from kg.ingest.syntax.extract.blanks import blank

_STRING = rb'"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*+"'
_BRACKETS = rb"\((?:%s|[^()\"]|\((?:%s|[^()\"]|\([^()]*+\))*+\))*+\)" % (_STRING, _STRING)
_ANNOTATION = re.compile(rb"@([\w.]++(?:%s)?+)(\s)(\s*+)" % _BRACKETS)
_ANNOTATIONS = re.compile(rb"\n(?:%s)++" % _ANNOTATION.pattern)
_DECLARATION = re.compile(
    rb"(?:(?!constructor)[a-z]+ ){0,5}(?:class|interface|object|fun|val|var|typealias)\b"
)
_ONE_LINE_BODY = re.compile(rb"(?:class|object|interface)(?<![:\w]class)(?<!\wobject) [^\n{]{0,300}+\{.*")
_CLOSING = re.compile(rb"%s|//.*|(?<=[^\s{;]) \}" % _STRING)
_SOFT_KEYWORDS = b"""
    abstract actual annotation const data enum expect external final get infix inline inner internal
    open operator override private protected public sealed set suspend value where
""".split()
_SOFT_KEYWORD = re.compile(
    rb"\n[ \t]*+(?:(?:%s)(?= [-+*/]?= |[.\[?!])|get(?=\([^)])|set(?=\([^():\n]*,))"
    % b"|".join(_SOFT_KEYWORDS)
)
_ACCESSOR_ANNOTATION = re.compile(rb"@\w++(?=\s++set\(\w+\) *[{=])")
_BRACKETED_CALLEE = re.compile(rb"\.\((\w++)\)\(")  # `receiver.(function)(x)`
# In `class A : B by b { }`, the body is read as a lambda that is passed to `b`.
_DELEGATE = re.compile(
    rb"((?: :|\):|,)\s++[\w.]++(?:<(?:[^<>\n]|<[^<>\n]*+>)*+>)?+)( by [\w.]++(?:\([^()\n]*+\))?+)(?= \{)"
)

ANNOTATION_MARK = "_"  # takes the place of the `@` of a top-level annotation
# A soft keyword that starts a statement, as it is rewritten, and its true spelling.
RESPELLED = {word[:-1] + word[-1:].upper(): word.decode() for word in _SOFT_KEYWORDS}


def repair(source: bytes) -> bytes:
    source = _ANNOTATIONS.sub(_as_statements, b"\n" + source)[1:]
    source = _ONE_LINE_BODY.sub(lambda line: _CLOSING.sub(_terminated, line[0]), source)
    source = _ACCESSOR_ANNOTATION.sub(lambda annotation: blank(annotation[0]), source)
    source = _BRACKETED_CALLEE.sub(rb". \1 (", source)
    if b" by " in source:
        source = _DELEGATE.sub(lambda base: base[1] + blank(base[2]), source)
    if not source.endswith(
        b"\n"
    ):  # the grammar's scanner never returns from an annotation that ends the file
        source += b"\n"
    return _SOFT_KEYWORD.sub(lambda word: word[0][:-1] + word[0][-1:].upper(), source)


def _as_statements(run: re.Match[bytes]) -> bytes:
    """At the top level, `@A(x)` may be read as an expression that swallows the declaration below it."""
    if not _DECLARATION.match(run.string, run.end()):
        return run[0]
    mark = ANNOTATION_MARK.encode()
    return _ANNOTATION.sub(lambda each: mark + each[1] + each[2].replace(b" ", b";") + each[3], run[0])


def _terminated(match: re.Match[bytes]) -> bytes:
    """A member needs a semicolon or a new line before the `}` of its class."""
    return b";}" if match[0] == b" }" else match[0]
