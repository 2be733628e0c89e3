"""The screen and its keys."""

import asyncio
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from kg.api.tui import drawing
from kg.api.tui.monitor import Monitor
from kg.api.tui.observatory import Observatory
from kg.api.tui.panels import TOPICS
from kg.api.tui.requests import SETTLE_SECONDS, Request, Waiting
from kg.model.faults import explained

_TALL, _WIDE = 32, 156
_NOTHING_WAITS = "Nothing waits. Requests to run programs and to approve plans appear here."
_FIRST_BUILD = "The first index of a large repository takes a while. Requests can be decided meanwhile."
_RETRYING = "Put that right, and the view goes on by itself. `kg status` tries the same."


class Changed(Message):
    """The monitor's state."""


class Card(Static):
    def on_click(self) -> None:
        assert isinstance(self.app, WatchApp) and self.name
        self.app.action_topic(int(self.name))


class WatchApp(App[None]):
    TITLE = "kg watch"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("left", "step(-1)"),
        Binding("right", "step(1)"),
        *(Binding(str(n + 1), f"topic({n})") for n in range(len(TOPICS))),
        Binding("escape", "step(0)"),
        Binding("pageup,b", "page(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("o,O,w,W", "observatory"),
        Binding("l,L", "link"),
        Binding("r,R", "retry"),
        Binding("q,Q,ctrl+c", "quit"),
    ]

    def __init__(self, monitor: Monitor, observatory: Observatory) -> None:
        super().__init__()
        self._monitor, self._observatory = monitor, observatory
        self.waiting = Waiting()
        self._topic = 0
        self._link: str | None = None  # while it is shown
        self._deciding: set[Request] = set()  # answered, and still in the monitor's state
        self._subject: object = None  # what the details are about
        self._subject_since = math.inf  # when that reached the screen
        self._drawn: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        with Grid(id="cards"):
            for n, topic in enumerate(TOPICS):
                card = Card(id=topic.name.lower(), name=str(n))
                card.border_title = topic.name
                yield card
        yield Static(id="requests")
        with VerticalScroll(id="pane", can_focus=False):
            yield Static(id="details")
        yield Static(id="notice")
        yield Static(id="keys")

    def on_mount(self) -> None:
        if not self.is_headless:  # so that the terminal is left as it was found
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)
        self._monitor.start(lambda: self.post_message(Changed()))
        self._draw()

    def on_unmount(self) -> None:
        self._monitor.stop()
        self._observatory.close()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_changed(self) -> None:
        state, earlier = self._monitor.state, self.waiting.selected
        present = [*state.programs, *state.plans]
        self._deciding &= set(present)
        self.waiting.update([each for each in present if each not in self._deciding])
        if earlier and not self.waiting.selected:
            self._say(f"{earlier.id} has changed or no longer waits, so nothing is selected.")
        self._draw()

    def on_key(self, event: events.Key) -> None:
        self._say("")
        if event.key.lower() in ("y", "n"):  # no binding, as that would not tell when the key was pressed
            self._decide(event.key.lower() == "y", event.time)

    def action_move(self, step: int) -> None:
        if not self.waiting.requests:
            return self._pane.scroll_relative(y=step, animate=False)
        self.waiting.move(step)
        self._link = None
        return self._draw()

    def action_step(self, step: int) -> None:
        is_away = self.waiting.selected or self._link
        self.action_topic((self._topic + (0 if is_away else step)) % len(TOPICS))

    def action_topic(self, number: int) -> None:
        self._topic, self._link, self.waiting.selected = number, None, None
        self._draw()

    def action_page(self, step: int) -> None:
        self._pane.scroll_relative(y=step * max(self._pane.size.height - 1, 1), animate=False, immediate=True)

    def action_retry(self) -> None:
        self._monitor.retry()

    def action_observatory(self) -> None:
        def opened() -> Callable[[], None]:
            if self._observatory.open():
                return partial(
                    self._say, "The Observatory is opening in your browser. If not, L shows its link."
                )
            return partial(self._say, "No browser was found. L shows the link, and BROWSER names a browser.")

        self._apart(opened)

    def action_link(self) -> None:
        def show(link: str) -> None:
            self._link, self.waiting.selected = link, None
            self._draw()

        self._apart(lambda: partial(show, self._observatory.link()))

    @property
    def _pane(self) -> VerticalScroll:
        return self.query_one("#pane", VerticalScroll)

    def _decide(self, approve: bool, pressed: float) -> None:
        request, pane = self.waiting.selected, self._pane
        if request is None:
            return self._say(
                "Select a request with ↑ or ↓ first." if self.waiting.requests else "Nothing waits."
            )
        if pressed < self._subject_since + SETTLE_SECONDS:
            return self._prompt("Too soon. Read it, then press Y or N.")
        if approve and not (pane.size.area and self.screen.region.contains_region(pane.content_region)):
            return self._prompt("The terminal is too small to show it.")
        if approve and pane.scroll_y < pane.max_scroll_y:
            self.action_page(1)
            self._subject_since = time.monotonic()
            return self._prompt("Here is the rest. Y approves at its end.")

        def decided() -> Callable[[], None]:
            self._monitor.decide(request, approve=approve)
            retry = " Whoever asked can now try again." * (approve and request.kind != "plan")
            return partial(self._say, f"{'Approved' if approve else 'Denied'} {request.id}.{retry}")

        def restore() -> None:
            self._deciding.discard(request)
            self.on_changed()

        self._deciding.add(request)
        self.waiting.selected = None
        self.on_changed()
        return self._apart(decided, restore)

    def _apart(self, work: Callable[[], Callable[[], None]], undo: Callable[[], None] = lambda: None) -> None:
        """Works in a thread that quitting does not wait for, and then calls here what it returns."""

        def run() -> None:
            try:
                self.call_later(work())
            except Exception as error:
                self.call_later(undo)
                self.call_later(self._say, str(explained(error)), True)

        threading.Thread(target=run, daemon=True).start()

    def _say(self, text: str, is_error: bool = False) -> None:
        """It has a place of its own until the next key, and so covers nothing."""
        for notice in self.query("#notice").results(Static) if self.is_running else ():
            notice.display = bool(text)
            notice.update(drawing.plain(text, "bold red" if is_error else "bold"), layout=bool(text))

    def _prompt(self, text: str) -> None:
        """On the frame of a request, so that the request does not move."""
        self._pane.border_subtitle = drawing.plain(text, "bold yellow")

    def _draw(self) -> None:
        if not self.is_running:  # a thread reported while the screen was taken down
            return
        state, selected = self._monitor.state, self.waiting.selected
        self.screen.set_class(bool(selected), "-deciding")
        name = os.path.basename(self._monitor.root)
        self._put("heading", (state.revision, state.work, state.error), lambda: drawing.heading(name, state))
        for n, topic in enumerate(TOPICS):
            panel = state.panels.get(topic.name)
            card = self._put(topic.name.lower(), panel, partial(drawing.card, panel))
            card.set_class(n == self._topic and not (selected or self._link), "-current")
            card.set_class(topic.name in state.outdated, "-outdated")
        self._draw_requests()
        self._draw_details()
        choice = [("↑↓", "requests" if self.waiting.requests else "scroll")]
        keys = (
            [("Y", "approve"), ("N", "deny"), *choice, ("PgUp PgDn", "scroll"), ("Esc", "back")]
            if selected
            else [("←→", "panels"), *choice, ("PgDn", "more"), ("O", "Observatory"), ("L", "link")]
        )
        self._put("keys", keys, lambda: drawing.keys(*keys, ("Q", "quit")))

    def _draw_requests(self) -> None:
        requests, selected = self.waiting.requests, self.waiting.selected
        error, rows = self._monitor.state.requests_error, 6 if self.size.height >= _TALL else 3

        def drawn() -> RenderableType:
            if requests:
                return drawing.request_rows(requests, selected, rows)
            return drawing.plain(error, "red") if error else Text(_NOTHING_WAITS, "dim")

        box = self._put("requests", (requests, selected, rows, error), drawn)
        box.set_class(bool(requests), "-waiting")
        place = f"{requests.index(selected) + 1} of " if selected else ""
        title = f"Waiting for you: {place}{len(requests)}" if requests else "Requests"
        if box.border_title != title:
            box.border_title = title

    def _draw_details(self) -> None:
        state, selected, topic = self._monitor.state, self.waiting.selected, TOPICS[self._topic]
        if selected:
            title, subtitle, blocks = f"Request {selected.id}", "", []
        elif self._link:
            title, subtitle, blocks = "Observatory", "Esc hides it", _link_lines(self._link)
        elif state.error:
            title, subtitle, blocks = "Cannot index", "", [state.error, "", _RETRYING]
        else:
            panel = state.panels.get(topic.name)
            title, subtitle, blocks = topic.name, topic.command, panel.details if panel else [_FIRST_BUILD]
        self._put(
            "details",
            selected or blocks,
            lambda: drawing.request_details(selected) if selected else drawing.details(blocks),
        )
        if (subject := selected or title) != self._subject:
            self._subject, self._subject_since, pane = subject, math.inf, self._pane
            pane.border_title, pane.border_subtitle = drawing.plain(title), drawing.plain(subtitle)
            pane.scroll_home(animate=False, immediate=True)
            self.call_after_refresh(self._note_shown, subject)

    def _note_shown(self, subject: object) -> None:
        if subject == self._subject:
            self._subject_since = time.monotonic()

    def _put(self, id: str, content: object, draw: Callable[[], RenderableType]) -> Static:
        """Draws again only if the content differs."""
        widget = self.query_one(f"#{id}", Static)
        if id not in self._drawn or self._drawn[id] != content:
            self._drawn[id] = content
            widget.update(draw(), layout=id in ("requests", "details"))
        return widget


def _link_lines(link: str) -> list[str]:
    port = link.partition("/#")[0].rpartition(":")[2]
    return [
        link,
        "",
        "Whoever has this link can approve requests, until you quit.",
        f"From another machine, forward the port: ssh -L {port}:127.0.0.1:{port} HOST",
    ]
