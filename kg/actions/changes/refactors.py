"""Asks a language server for edits, and drafts them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct, to_builtins
from pygls.uris import to_fs_path

from kg.actions.changes.access import data_of
from kg.actions.changes.draft import Draft
from kg.actions.semantic.lookups import outside_secrets
from kg.ingest.lsp.client import Client
from kg.ingest.lsp.connection import ServerFailed
from kg.ingest.lsp.protocol import Diagnostic, Document, Position, Range, Text
from kg.model.errors import BadInput, KgError, Refused

_ACTIONS = "textDocument/codeAction"
_MAX_DIAGNOSTICS = 200


class TextEdit(Struct, rename="camel"):
    range: Range
    new_text: str


class _Named(Struct):
    uri: str


class _Step(Struct, rename="camel"):
    """A TextDocumentEdit, CreateFile, RenameFile or DeleteFile."""

    kind: str = "edit"
    text_document: _Named | None = None
    edits: list[TextEdit] = []
    uri: str = ""
    old_uri: str = ""
    new_uri: str = ""


class WorkspaceEdit(Struct, rename="camel"):
    changes: dict[str, list[TextEdit]] | None = None
    document_changes: list[_Step] | None = None

    def steps(self) -> list[_Step]:
        """Each with its file in `uri`. As the protocol says, `document_changes` wins."""
        for step in self.document_changes or ():
            step.uri = step.text_document.uri if step.text_document else step.uri or step.old_uri
        plain = [_Step(uri=uri, edits=edits) for uri, edits in (self.changes or {}).items()]
        return [step for step in self.document_changes or plain if step.edits or step.kind != "edit"]


class Action(Struct):
    title: str
    kind: str
    is_preferred: bool
    fixes: Diagnostic | None
    raw: dict[str, Any]  # as it is sent back to be resolved


def formatted(client: Client, document: Document) -> list[WorkspaceEdit]:
    client.require("textDocument/formatting")
    reply = client.ask("textDocument/formatting", document.named() | {"options": _indentation(document)})
    return [WorkspaceEdit({document.uri: client.decoded(reply or [], list[TextEdit])})]


def actions(
    client: Client, document: Document, span: Range, only: str | None = None, fixing: Diagnostic | None = None
) -> list[Action]:
    """Those that are edits. One that is a command would have the server do as it likes."""
    client.require(_ACTIONS)
    context = {"diagnostics": [to_builtins(fixing)] if fixing else []} | ({"only": [only]} if only else {})
    reply = client.ask(_ACTIONS, document.named() | {"range": span, "context": context})
    found = [
        Action(
            str(each.get("title")), str(each.get("kind") or ""), bool(each.get("isPreferred")), fixing, each
        )
        for each in client.decoded(reply or [], list[dict[str, Any]])
        if not each.get("disabled") and (each.get("edit") or each.get("data") is not None)
    ]
    return [each for each in found if each.kind.startswith(only or "")]


def offered(client: Client, path: str, lines: tuple[int, int] | None, code: str | None) -> list[Action]:
    """For a file, or from a first to a last line. With `code`, only the fixes of such diagnostics."""
    document = client.open(path)
    span = _span_of(document, *lines) if lines else whole(document)
    found = [
        each
        for each in outside_secrets(client, path)
        if each.range.start.line <= span.end.line and span.start.line <= each.range.end.line
        if code is None or _plain_code(each.code) == _plain_code(code)
    ]
    fixes = [fix for each in found[:_MAX_DIAGNOSTICS] for fix in _quick_fixes(client, document, each)]
    if code is not None:
        return fixes
    titles = {each.title for each in fixes}
    return fixes + [each for each in actions(client, document, span) if each.title not in titles]


def silences(action: Action) -> bool:
    """It hides a diagnostic, and mends nothing."""
    return any(word in action.title.lower() for word in ("disable", "ignore", "suppress", "noqa"))


def edit_of(client: Client, action: Action) -> WorkspaceEdit:
    raw = action.raw
    if not raw.get("edit"):
        raw = client.decoded(client.ask("codeAction/resolve", raw) or {}, dict[str, Any])
    return client.decoded(raw.get("edit") or {}, WorkspaceEdit)


def whole(document: Document) -> Range:
    return Range(Position(0, 0), document.position(len(document.lines) - 1, len(document.lines[-1])))


def together(edits: Sequence[WorkspaceEdit]) -> tuple[WorkspaceEdit, int]:
    """Edits of one version of the files, as one, and how many were left out because they overlap others."""
    merged: dict[str, list[TextEdit]] = {}
    left_out = 0
    for edit in edits:
        steps = edit.steps()
        new = [
            (step.uri, each) for step in steps for each in step.edits if each not in merged.get(step.uri, ())
        ]
        if any(step.kind != "edit" for step in steps) or any(
            each.range.start < other.range.end and other.range.start < each.range.end
            for uri, each in new
            for other in merged.get(uri, ())
        ):
            left_out += 1
            continue
        for uri, each in new:
            merged.setdefault(uri, []).append(each)
    return WorkspaceEdit(merged), left_out


def draft_edits(draft: Draft, edits: Sequence[WorkspaceEdit]) -> None:
    """One file that may not be written refuses the whole."""
    for step in (step for edit in edits for step in edit.steps()):
        path = _path(draft, step.uri)
        if step.kind == "edit":
            real = data_of(path, draft.present(path)[1]).decode("utf-8-sig", "replace")
            with draft.editing(path, None) as text:
                text.replace_unscreened(edited(real, step.edits))
        elif step.kind == "create":
            draft.create(path, "")
        elif step.kind == "rename":
            draft.move(path, _path(draft, step.new_uri), None)
        else:
            draft.delete(path, None)


def edited(text: str, edits: Sequence[TextEdit]) -> str:
    """All positions are in `text`. Insertions at one place keep their order."""
    positions, pieces, done = Text(text), [], 0
    for edit in sorted(edits, key=lambda each: each.range):
        start, end = positions.offset(edit.range.start), positions.offset(edit.range.end)
        if not done <= start <= end:
            raise ServerFailed("The language server gave edits that overlap.")
        pieces += [text[done:start], edit.new_text]
        done = end
    return "".join([*pieces, text[done:]])


def _quick_fixes(client: Client, document: Document, diagnostic: Diagnostic) -> list[Action]:
    """The best first."""
    found = actions(client, document, diagnostic.range, "quickfix", diagnostic)
    return sorted(found, key=lambda action: (silences(action), not action.is_preferred))


def _span_of(document: Document, first: int, last: int) -> Range:
    if not 1 <= first <= last <= len(document.lines):
        raise BadInput(f"{document.path} has lines 1 to {len(document.lines):,}.")
    start, end = document.line(first - 1), document.line(last - 1)
    return Range(Position(first - 1, len(start) - len(start.lstrip())), document.position(last - 1, len(end)))


def _plain_code(code: object) -> str:
    """The compiler prints 2304 as TS2304."""
    return re.sub(r"^ts(?=\d)", "", str(code).strip().lower())


def _path(draft: Draft, uri: str) -> str:
    root, path = os.path.join(draft.access.tree.root, ""), to_fs_path(uri) or ""
    if not path.startswith(root):
        raise Refused(f"That would change {(path or uri)[:200]}, which is outside the repository.")
    path = draft.access.tree.checked(path.removeprefix(root))
    try:
        draft.present(path)
    except KgError as error:
        raise Refused(f"That would change a file that kg may not write. {error.message}") from None
    return path


def _indentation(document: Document) -> dict[str, Any]:
    """The protocol has the client say how to indent, so it is as the file does."""

    lines = [line for line in document.lines if line.strip() and not line.lstrip().startswith("*")]
    depths = [len(line) - len(line.lstrip(" ")) for line in lines]
    steps = Counter(b - a for a, b in pairwise(depths) if b > a)
    tabs = sum(line.startswith("\t") for line in lines) > sum(map(bool, depths))
    return {"tabSize": max(steps, key=steps.__getitem__, default=4), "insertSpaces": not tabs}
