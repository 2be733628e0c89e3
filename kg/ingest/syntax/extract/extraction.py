"""One file's bytes to its packed facts."""

import re
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from kg.ingest.syntax import facts
from kg.ingest.syntax.extract.fingerprint import fingerprints
from kg.ingest.syntax.extract.nodes import line_of
from kg.ingest.syntax.extract.packed import Packed, pack, skipped
from kg.ingest.syntax.extract.reader import Handler, Reader, Symbol
from kg.ingest.syntax.facts import Outline, Uses
from kg.ingest.syntax.languages import Dialect, dialects
from kg.model.text import clean_source, is_binary, shorten
from kg.model.words import indexed_terms

_MINIFIED_BYTES, _MINIFIED_LINE = 20_000, 500
_MAX_SIGNATURE, _MAX_DOC = 240, 240
_HIDING = ("function", "method", "constructor", "property", "test", "suite")  # what is defined inside them
_COMMENT_MARKS = re.compile(r"^[ \t]*(/\*+|\*+/|//+!?|#+|--+|\(\*+|\*)|(\*+[/)])[ \t]*$", re.MULTILINE)


def extract(dialect_name: str, data: bytes) -> Packed:
    dialect, source = dialects()[dialect_name], clean_source(data)
    if is_binary(data):
        return skipped("binary", "Not parsed: it is binary, or text that is not saved as UTF-8.")
    if dialect.grammar is None:
        return _read_manifest(dialect, source, data)
    lines = source.count(b"\n") + (source[-1:] not in (b"\n", b""))
    if len(source) > _MINIFIED_BYTES and len(source) > lines * _MINIFIED_LINE:
        return skipped("minified", f"Not parsed: its lines average over {_MINIFIED_LINE} bytes.")
    if dialect.extra and not find_spec(dialect.grammar.partition(":")[0]):
        return skipped("no-grammar", f"Not parsed: install kg with its `{dialect.extra}` extra.")
    parser, layout, reader_class, handlers = _tools(dialect)
    root = _parse(parser, reader_class, source)
    reader = reader_class(handlers, parser)
    reader.read(root)
    captures = QueryCursor(layout).captures(root)
    hashes = fingerprints(source, captures, reader.symbols)
    comments = {node.end_point[0] + bool(node.end_point[1]): node for node in captures.get("comment", ())}
    definitions = [
        _definition(reader, symbol, source, comments, hashes[symbol.index]) for symbol in reader.symbols[1:]
    ]
    problems = [
        (line, "too-deep", "Nested too deeply: the rest of this definition is not read.")
        for line in reader.too_deep[:1]
    ]
    if root.has_error:
        problems.append((_first_error(root), "syntax-error", "Syntax error: facts near it may be missing."))
    status = "partial" if problems else "parsed"
    outline = Outline(definitions, lines, hashes[0][1], status, problems, *indexed_terms(source))
    return pack(reader.interface, outline, _bounded_uses(reader.uses), data)


@cache
def _tools(dialect: Dialect) -> tuple[Parser, Query, type[Reader], dict[int, Handler]]:
    module, function, *arguments = (dialect.grammar or "").split(":")
    language = Language(getattr(import_module(module), function)(*arguments))
    reader: type[Reader] = _module(dialect, "reader").READER.for_dialect(dialect.name)
    return Parser(language), Query(language, reader.LAYOUT), reader, reader.handlers_for(language)


def _parse(parser: Parser, reader: type[Reader], source: bytes) -> Node:
    root = parser.parse(source := reader.prepare(source)).root_node
    if root.has_error and (repaired := reader.repair(source)) != source:
        second = parser.parse(repaired).root_node
        if not second.has_error or _first_error(second) > _first_error(root):
            return second
    return root


def _module(dialect: Dialect, name: str) -> Any:
    return import_module(f"kg.ingest.syntax.languages.{dialect.folder}.{name}")


def _read_manifest(dialect: Dialect, source: bytes, data: bytes) -> Packed:
    try:
        interface = _module(dialect, "manifests").read_manifest(dialect.name, source.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        return skipped("bad-manifest", f"Not used to resolve imports: {shorten(str(error), 200)}")
    return pack(interface, Outline([], 0, None, "parsed", [], "", 0), None, data)


def _definition(
    reader: Reader, symbol: Symbol, source: bytes, comments: dict[int, Node], hashes: tuple[str, str]
) -> tuple[Any, ...]:
    start, end = symbol.signature
    signature = " ".join(
        source[start : min(end, start + 4 * _MAX_SIGNATURE)].decode(errors="replace").split()
    )
    doc = symbol.doc or (
        symbol.start_line - 1 in comments and _comment_above(symbol.start_line, source, comments)
    )
    parent = reader.symbols[symbol.parent]
    symbol.is_public = parent.is_public and parent.kind not in _HIDING and reader.is_public(symbol, signature)
    summary = " ".join(doc.strip()[: 4 * _MAX_DOC].partition("\n\n")[0].split()) if doc else ""
    return (
        *(symbol.key, symbol.name, symbol.qualified_name, symbol.kind, symbol.parent),
        *(symbol.line, symbol.start_line, symbol.end_line),
        shorten(_tidy(signature), _MAX_SIGNATURE),
        shorten(summary, _MAX_DOC) or None,
        symbol.is_public,
        *hashes,
    )


def _tidy(signature: str) -> str:
    """A signature that was wrapped over lines reads as one that was not."""
    return (
        signature.removesuffix("=>").rstrip(" :={;").replace("( ", "(").replace(", )", ")").replace(" )", ")")
    )


def _comment_above(line: int, source: bytes, comments: dict[int, Node]) -> str:
    texts: list[str] = []
    while node := comments.get(line - 1):
        start, end = node.byte_range
        if source[start - node.start_point[1] : start].strip():  # it follows code
            break
        texts.append(source[start:end].decode(errors="replace").rstrip())
        line = line_of(node)
    unmarked = _COMMENT_MARKS.sub("", "\n".join(reversed(texts))[: 8 * _MAX_DOC])
    return "\n".join(map(str.strip, unmarked.splitlines()))


def _first_error(node: Node) -> int:
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return line_of(node)


def _bounded_uses(uses: Uses) -> Uses:
    calls: dict[facts.Call, list[int]] = {}
    references: dict[facts.Expr, list[int]] = {}
    for (callee, name, arguments), places in uses.calls.items():
        calls.setdefault((facts.bounded(callee), name, tuple(map(facts.bounded, arguments))), []).extend(
            places
        )
    for value, places in uses.references.items():
        references.setdefault(facts.bounded(value), []).extend(places)
    routes = [(owner, facts.bounded(handler)) for owner, handler in uses.routes]
    return uses._replace(routes=routes, calls=calls, references=references)
