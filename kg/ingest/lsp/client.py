"""One running language server for one work tree. One thread uses it at a time."""

import math
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from pygls.uris import from_fs_path, to_fs_path

from kg.ingest.lsp.connection import Connection, Failure, Request, ServerFailed
from kg.ingest.lsp.inbox import Inbox
from kg.ingest.lsp.protocol import CAPABILITIES, Diagnostic, Document, Location, Place, Position, Symbol
from kg.ingest.lsp.registry import Server, language_of, protocol_language_of, servers_for
from kg.model.errors import BadInput, KgError, NotFound, Refused
from kg.repo.environment import is_inside
from kg.repo.runner import Permit, start

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 10_000_000
MAX_OPEN = 64
LOADING_PATIENCE = 5  # times that for one answer
_ATTEMPTS = 5
_ASK_AGAIN = (-32800, -32801, -32802)  # cancelled, or its view of the files changed meanwhile
_QUIET_SECONDS = 0.4  # for a server to announce its loading, or to add to its diagnostics
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_PROVIDERS = {
    "textDocument/prepareCallHierarchy": "callHierarchyProvider",
    "textDocument/formatting": "documentFormattingProvider",
    "workspace/symbol": "workspaceSymbolProvider",
}


def patience() -> float:
    """The seconds that a server may take over one answer."""
    text = os.environ.get("KG_SERVER_TIMEOUT") or "120"
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise BadInput(f"KG_SERVER_TIMEOUT must be a number of seconds, not {text[:80]!r}.")


class Client:
    def __init__(self, server: Server, permit: Permit, scratch: str, at_most: float = math.inf) -> None:
        """Starts the server, and greets it. Raises Unavailable or ServerFailed."""
        self.name, self.root, self.server = server.name, permit.root, server
        self._seconds = min(patience(), at_most)
        self._documents: dict[str, Document] = {}  # the last used comes last
        self._proposed: dict[str, str] = {}
        self._files: Mapping[str, str] | None = None
        self._version = 0
        self._most_open = MAX_OPEN
        self._path_of = lru_cache(20_000)(self._locate)
        uri = from_fs_path(self.root)
        folders = [{"uri": uri, "name": os.path.basename(self.root)}]
        self._inbox = Inbox(server, folders)
        self._connection = Connection(self.name, start(permit, scratch=scratch), self._inbox.handle)
        greeting = {
            "processId": os.getpid(),
            "clientInfo": {"name": "kg"},
            "capabilities": CAPABILITIES,
            "rootUri": uri,
            "workspaceFolders": folders,
            "initializationOptions": server.options,
        }
        try:
            [reply] = self._connection.ask([("initialize", greeting)], self._seconds)
            reply = self.decoded(self._accepted("initialize", reply), dict[str, Any])
            self.capabilities = self.decoded(reply.get("capabilities"), dict[str, Any])
            about = self.decoded(reply.get("serverInfo") or {}, dict[str, Any])
        except BaseException:
            self._connection.close()
            raise
        version = re.search(
            r"(?<![\w.])v?(\d+(?:\.\d+)+)", str(about.get("version")).rpartition('"Version"')[2]
        )
        self.version = version[1] if version else ""  # gopls gives all that is known of its build, as JSON
        self._connection.notify("initialized", {})
        # With no signal of its own, it must have had the time to say that it is loading.
        is_silent = server.ready is None and server.background != ".*"
        self._grace = _QUIET_SECONDS * is_silent

    @property
    def is_running(self) -> bool:
        return self._connection.is_open

    @property
    def complaints(self) -> list[str]:
        return list(self._inbox.complaints)

    def close(self, *, at_once: bool = False) -> None:
        """With `at_once`, any thread may call it."""
        if self.is_running and not at_once:
            with suppress(KgError):  # some save their index now
                self._connection.ask([("shutdown", None)], 1)
                self._connection.notify("exit", {})
                self._connection.wait(lambda: not self.is_running, 0.2)
        self._connection.close()

    def supports(self, method: str) -> bool:
        provider = self.capabilities.get(_PROVIDERS.get(method) or method.rpartition("/")[2] + "Provider")
        return provider not in (None, False) or method in self._inbox.registered

    # Documents

    def follow(self, files: Mapping[str, str]) -> None:
        """Tells it what changed on disk since the last call. `files` has each path's hash."""
        known, self._files = files if self._files is None else self._files, files
        changed = sorted({path for path, _ in files.items() ^ known.items()})
        changes = [
            {
                "uri": from_fs_path(os.path.join(self.root, path)),
                "type": _DELETED if path not in files else _CHANGED if path in known else _CREATED,
            }
            for path in changed
        ]
        for path in changed:
            if path not in files or len(changed) > MAX_OPEN:
                self._close(path)
        if changes:
            self._connection.notify("workspace/didChangeWatchedFiles", {"changes": changes})
        # A server takes in the text of an open document at once, and news of the disk when it likes.
        for path in changed if len(changed) <= MAX_OPEN else ():
            if path in self._documents or (path in files and self._serves(path)):
                try:
                    self.open(path)
                except (NotFound, Refused):
                    self._close(path)

    def open(self, path: str) -> Document:
        """The file as it is on disk now, or as it is proposed. Refuses one outside the root."""
        path = self._inside(path)
        text = self._proposed[path] if path in self._proposed else self._read(path)
        known = self._documents.pop(path, None)
        if known and known.text == text:
            self._documents[path] = known
            return known
        self._version += 1
        uri = from_fs_path(os.path.join(self.root, path))
        document = self._documents[path] = Document(path, uri, self._version, text)
        named = {"uri": uri, "version": document.version}
        if known:
            changes = [{"text": text}]
            self._connection.notify(
                "textDocument/didChange", {"textDocument": named, "contentChanges": changes}
            )
        else:
            named |= {"languageId": protocol_language_of(path), "text": text}
            self._connection.notify("textDocument/didOpen", {"textDocument": named})
        for old in [each for each in self._documents if each not in self._proposed][: -self._most_open]:
            self._close(old)
        return document

    @contextmanager
    def proposing(self, texts: Mapping[str, str]) -> Iterator[None]:
        """Inside, the server sees these texts in place of the files, which need not exist."""
        self._proposed = {self._inside(path): text.removeprefix("\ufeff") for path, text in texts.items()}
        try:
            for path in self._proposed:
                self.open(path)
            yield
        finally:
            proposed, self._proposed = self._proposed, {}
            for path in proposed:
                try:
                    self.open(path)
                except (NotFound, Refused):
                    self._close(path)

    @contextmanager
    def seeing_uses(self, document: Document, position: Position) -> Iterator[None]:
        """Inside, the server knows each file that has this name in it, as references and a rename need."""
        name, paths = document.word_at(position), []
        for path in filter(self._serves, self._files or ()) if self.server.lazy and name else ():
            with suppress(NotFound, Refused):
                if name in self._read(self._inside(path)):
                    paths.append(path)
        self._most_open = MAX_OPEN + len(paths)
        try:
            for path in paths:
                self.open(path)
            yield
        finally:
            self._most_open = MAX_OPEN

    def place(self, uri: str, position: Position) -> Place:
        return Place(*self._path_of(uri), position)

    def _locate(self, uri: str) -> tuple[str, bool]:
        if not (path := to_fs_path(uri)) or "\0" in path:
            return uri, False
        real = os.path.realpath(path)
        return (os.path.relpath(real, self.root), True) if is_inside(self.root, real) else (real, False)

    def _inside(self, path: str) -> str:
        real = "\0" not in path and os.path.realpath(os.path.join(self.root, path))
        if not (real and is_inside(self.root, real)):
            raise Refused(f"{path[:200]!r} is outside the repository.")
        return os.path.relpath(real, self.root)

    def _serves(self, path: str) -> bool:
        language = language_of(path)
        return language is not None and any(each.name == self.name for each in servers_for(language))

    def _read(self, path: str) -> str:
        whole = os.path.join(self.root, path)
        if not os.path.isfile(whole):
            raise NotFound(f"There is no file {path[:200]!r}.")
        try:
            with open(whole, "rb") as file:
                data = file.read(MAX_DOCUMENT_BYTES + 1)
        except OSError as error:
            raise Refused(f"Cannot read {path!r}: {error.strerror}.") from None
        if len(data) > MAX_DOCUMENT_BYTES:
            raise Refused(f"{path!r} is over {MAX_DOCUMENT_BYTES:,} bytes.")
        return data.decode("utf-8-sig", "replace")

    def _close(self, path: str) -> None:
        if document := self._documents.pop(path, None):
            self._connection.notify("textDocument/didClose", document.named())

    # Questions

    def ask_all(self, requests: Sequence[Request]) -> list[Any]:
        """A result or a Failure for each. One that was given while the server loaded is asked again."""
        replies: dict[int, Any] = {}
        for attempt in range(_ATTEMPTS):
            if not (left := [at for at in range(len(requests)) if at not in replies]):
                break
            self._connection.wait(lambda: False, 0.1 * attempt)
            loads = self._loaded()
            answers = self._connection.ask([requests[at] for at in left], self._seconds)
            if self._loaded() == loads:
                replies.update(
                    (at, answer)
                    for at, answer in zip(left, answers, strict=True)
                    if not (isinstance(answer, Failure) and answer.code in _ASK_AGAIN)
                )
        if len(replies) < len(requests):
            raise ServerFailed(f"{self.name} keeps reloading, so its answers may be incomplete.")
        return [replies[at] for at in range(len(requests))]

    def ask(self, method: str, parameters: Any) -> Any:
        """The plain JSON of the result of any request."""
        return self._accepted(method, self.ask_all([(method, parameters)])[0])

    def require(self, method: str) -> None:
        if not self.supports(method):
            self._loaded()  # it may register the method by then
        if not self.supports(method):
            raise Refused(f"{self.name} does not offer {method}.")

    def decoded(self, value: Any, kind: type[T]) -> T:
        try:
            return msgspec.convert(value, kind)
        except (msgspec.ValidationError, RecursionError) as error:
            raise ServerFailed(f"{self.name} gave a malformed reply: {error}.") from None

    def places(self, reply: Any) -> list[Place]:
        """Of a reply that holds a location, several or none."""
        found = self.decoded([reply] if isinstance(reply, dict) else reply or [], list[Location])
        spans = [(each.uri or each.target_uri, each.range or each.target_selection_range) for each in found]
        return sorted({self.place(uri, span.start) for uri, span in spans if span})

    def hover(self, document: Document, position: Position) -> str:
        reply = self.decoded(self._offered("textDocument/hover", document.at(position)) or {}, dict[str, Any])
        contents = reply.get("contents") or []
        parts = contents if isinstance(contents, list) else [contents]
        return "\n\n".join(str(each.get("value", "") if isinstance(each, dict) else each) for each in parts)

    def definition(self, document: Document, position: Position) -> list[Place]:
        return self.places(self._offered("textDocument/definition", document.at(position)))

    def references(self, document: Document, position: Position) -> list[Place]:
        asked = document.at(position) | {"context": {"includeDeclaration": False}}
        with self.seeing_uses(document, position):
            return self.places(self._offered("textDocument/references", asked))

    def workspace_symbols(self, query: str) -> list[Symbol]:
        return self.decoded(self._offered("workspace/symbol", {"query": query}) or [], list[Symbol])

    def diagnostics(self, path: str) -> list[Diagnostic]:
        """Of the file's present or proposed text, and never of an earlier one."""
        document = self.open(path)
        self._loaded()
        if self.supports("textDocument/diagnostic"):
            reply = self.decoded(self.ask("textDocument/diagnostic", document.named()), dict[str, Any])
            return self.decoded(reply.get("items") or [], list[Diagnostic])
        for _ in range(_ATTEMPTS):
            loads, items = self._loaded(), self._published(document)
            if self._loaded() == loads:
                return self.decoded(items, list[Diagnostic])
        raise ServerFailed(f"{self.name} keeps reloading, so its diagnostics may be incomplete.")

    def _published(self, document: Document) -> Any:
        """Opening it anew makes a server publish, though only another file has changed."""
        self._close(document.path)
        # Closing brings an empty list, which may have no version to tell it by. It comes before this reply.
        self._connection.ask([("$/kg/barrier", {})], self._seconds)
        whole, published = os.path.join(self.root, document.path), self._inbox.published
        published[whole] = None
        try:
            version = self.open(document.path).version

            def is_final() -> bool:
                last = published[whole]
                is_current = last is not None and last.version in (None, version)
                return bool(last and is_current and time.monotonic() - last.time > _QUIET_SECONDS)

            if not self._connection.wait(is_final, self._seconds):
                raise ServerFailed(f"{self.name} published no diagnostics within {self._seconds:g} s.")
            return (published[whole] or (None, []))[1]
        finally:
            del published[whole]

    def _offered(self, method: str, parameters: Any) -> Any:
        self.require(method)
        return self.ask(method, parameters)

    def _accepted(self, method: str, reply: Any) -> Any:
        if isinstance(reply, Failure):
            raise ServerFailed(f"{self.name} could not answer {method}: {reply.message}")
        return reply

    def _loaded(self) -> int:
        """Waits while it loads. The result differs after each time that it does."""
        inbox, seconds = self._inbox, LOADING_PATIENCE * self._seconds
        self._connection.wait(inbox.loading, self._grace)
        self._grace = 0
        if not self._connection.wait(lambda: not inbox.loading(), seconds):
            raise ServerFailed(
                f"{self.name} is still loading after {seconds:g} s ({inbox.loading()}).", self.complaints
            )
        return inbox.loads
