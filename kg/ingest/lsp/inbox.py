"""What a server tells and asks of its own accord."""

import os
import re
import time
from typing import Any, NamedTuple

import msgspec

from kg.ingest.lsp.connection import METHOD_NOT_FOUND, Failure
from kg.ingest.lsp.registry import Server
from kg.model.text import shorten

_MAX_COMPLAINTS = 5


class Published(NamedTuple):
    version: int | None
    items: Any
    time: float


class Inbox:
    def __init__(self, server: Server, folders: list[dict[str, str]]) -> None:
        self._server, self._folders = server, folders
        self._is_ready = server.ready is None
        self._progress: dict[int | str, str] = {}
        self.loads = 0  # how often it began to load
        self.registered: set[str] = set()  # methods
        self.published: dict[str, Published | None] = {}  # for the files that are waited for
        self.complaints: list[str] = []  # what an editor would have shown, such as a missing toolchain

    def loading(self) -> str | None:
        """What it is busy with, while its answers may be incomplete."""
        return next(iter(list(self._progress.values())), None if self._is_ready else "its start")

    def handle(self, method: str, parameters: Any) -> Any:
        self._note_readiness(method, parameters)
        match method:
            case "$/progress":
                self._note_progress(parameters["token"], parameters.get("value"))
            case "window/workDoneProgress/create":
                pass
            case "textDocument/publishDiagnostics":
                from pygls.uris import to_fs_path

                path = to_fs_path(parameters["uri"]) or ""
                if (name := os.path.basename(path)) in self._server.configuration:
                    errors = [each for each in parameters["diagnostics"] if each.get("severity") == 1]
                    self._complain(errors and f"{name}: {errors[0].get('message')}")
                if path in self.published:
                    version, items = parameters.get("version"), parameters["diagnostics"]
                    self.published[path] = Published(version, items, time.monotonic())
            case "client/registerCapability":
                self.registered.update(each["method"] for each in parameters["registrations"])
            case "workspace/configuration":
                return [self._setting(each.get("section")) for each in parameters["items"]]
            case "workspace/workspaceFolders":
                return self._folders
            case "workspace/applyEdit":
                return {"applied": False, "failureReason": "kg lets no language server edit files."}
            case "window/showMessage" | "window/showMessageRequest":
                if parameters.get("type") in (1, 2):
                    self._complain(parameters.get("message"))
            case "experimental/serverStatus":
                if parameters.get("health") != "ok":
                    self._complain(parameters.get("message"))
            case _ if method != "client/unregisterCapability" and not method.endswith("/refresh"):
                return Failure(METHOD_NOT_FOUND, f"kg does not handle {method}.")
        return None

    def _complain(self, message: object) -> None:
        text = shorten(" ".join(str(message or "").split()), 300)
        if text and text not in self.complaints and len(self.complaints) < _MAX_COMPLAINTS:
            self.complaints.append(text)

    def _note_readiness(self, method: str, parameters: Any) -> None:
        if (ready := self._server.ready) and method == ready.method:
            text = msgspec.json.encode(parameters).decode()
            if re.search(ready.when, text):
                self._is_ready = True
            elif ready.until and re.search(ready.until, text):
                self._is_ready = False
                self.loads += 1

    def _note_progress(self, token: int | str, value: Any) -> None:
        kind = value.get("kind") if isinstance(value, dict) else None
        if kind == "end":
            self._progress.pop(token, None)
        elif kind == "begin":
            title, background = str(value.get("title") or "work"), self._server.background
            if not (background and re.fullmatch(background, title)):
                self._progress[token] = shorten(title, 80)
                self.loads += 1

    def _setting(self, section: str | None) -> Any:
        found: Any = self._server.settings
        for name in section.split(".") if section else ():
            found = found.get(name) if isinstance(found, dict) else None
        return found
