"""Serves the Observatory from this process, and hands its link to a browser."""

import html
import os
import secrets
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from kg.api.session import Session
from kg.repo.processes import open_in_browser

if TYPE_CHECKING:
    from uvicorn import Server

_PAGE = """<!doctype html><meta charset="utf-8"><title>kg</title><meta name="referrer" content="no-referrer">
<meta http-equiv="refresh" content="0;url={0}"><a href="{0}">Open the Observatory</a>
"""


class Observatory:
    """Nothing listens until it is first asked for."""

    def __init__(self, session: Session, root: str, port: int = 0) -> None:
        self._session, self._root, self._port = session, root, port
        self._lock = threading.Lock()
        self._server: Server | None = None
        self._folder: TemporaryDirectory[str] | None = None
        self._link = ""

    def link(self) -> str:
        """It holds the operator token."""
        with self._lock:
            if not self._server:
                from kg.api.guard import Credentials
                from kg.api.http import build_app, http_server, listen

                credentials = Credentials(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
                listener, url = listen("127.0.0.1", self._port)
                self._server = http_server(build_app(self._session, credentials))
                threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()
                self._link = f"{url}/#token={credentials.operator_token}"
            return self._link

    def open(self) -> bool:
        """Other users can read a command line, so the browser is given a private file that leads on."""
        link = self.link()
        with self._lock:
            self._folder = self._folder or TemporaryDirectory(prefix="kg-watch-")
            page = Path(self._folder.name, "observatory.html")
            with open(page, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(_PAGE.format(html.escape(link)))
        return open_in_browser(self._root, page.as_uri())

    def close(self) -> None:
        if self._server:
            self._server.should_exit = True
        if self._folder:
            self._folder.cleanup()
