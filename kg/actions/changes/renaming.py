"""Renames a symbol by its language server, also in the files that the server's settings leave out."""

import re
from collections.abc import Iterator, Sequence

from kg.actions.changes.refactors import TextEdit, WorkspaceEdit
from kg.answers.change.targets import USES
from kg.answers.derived import sources_of
from kg.ingest.lsp.client import Client
from kg.ingest.lsp.connection import Failure
from kg.ingest.lsp.protocol import Document, Position, Range
from kg.ingest.lsp.registry import language_of
from kg.store.reader import GraphReader

_MAX_OPENED, _MAX_ASKED = 300, 3000
_DEFINITION, _RENAME = "textDocument/definition", "textDocument/rename"
_WORD = re.compile(r"[\w$]+")


def word_at(document: Document, position: Position) -> str:
    column, words = document.column(position), _WORD.finditer(document.line(position.line))
    return next((each[0] for each in words if each.start() <= column <= each.end()), "")


def files_naming(reader: GraphReader, word: str, language: str | None) -> list[str]:
    """Known users of a symbol with that name come first."""
    files = [file for path, file in sources_of(reader).items() if language_of(path) == language]
    namesakes = [node.id for node in reader.nodes_named([word]) if node.name == word]
    users = {user.path for _, user in reader.neighbours(namesakes, "in", USES)}
    found = reader.sources(files, re.compile(rb"\b%s\b" % re.escape(word.encode())).search) if word else ()
    return sorted((file.ref for file, _ in found), key=lambda path: path not in users)[:_MAX_OPENED]


def rename(
    client: Client, document: Document, position: Position, name: str, others: Sequence[str]
) -> WorkspaceEdit:
    """`others` are the files that have the old name."""
    client.require(_RENAME)
    word = word_at(document, position)
    # At a use, TypeScript would only give the import an alias.
    for place in client.definition(document, position)[:1] if client.supports(_DEFINITION) else ():
        if place.inside and word_at(defining := client.open(place.path), place.start) == word:
            document, position = defining, place.start
    with client.proposing({path: client.open(path).text for path in others}):  # it knows what is open
        edit = client.decoded(
            client.ask(_RENAME, document.at(position) | {"newName": name}) or {}, WorkspaceEdit
        )
        steps = edit.steps()
        # Pyright still skips a file outside its `include`. In Python, each use is renamed just by its word.
        if language_of(document.path) != "python" or any(step.kind != "edit" for step in steps):
            return edit
        renamed = {client.place(step.uri, each.range.start) for step in steps for each in step.edits}
        covered = {place.path for place in renamed}
        skipped = [client.open(path) for path in others if path not in covered and renamed]
        uses = [(each, span) for each in skipped for span in _spans(each, word)][:_MAX_ASKED]
        replies = client.ask_all([(_DEFINITION, each.at(span.start)) for each, span in uses])
    changes: dict[str, list[TextEdit]] = {}
    for step in steps:
        changes.setdefault(step.uri, []).extend(step.edits)
    for (each, span), reply in zip(uses, replies, strict=True):
        if not isinstance(reply, Failure) and not renamed.isdisjoint(client.places(reply)):
            changes.setdefault(each.uri, []).append(TextEdit(span, name))
    return WorkspaceEdit(changes)


def _spans(document: Document, word: str) -> Iterator[Range]:
    for number, line in enumerate(document.lines):
        for found in _WORD.finditer(line) if word in line else ():
            if found[0] == word:
                yield Range(document.position(number, found.start()), document.position(number, found.end()))
