"""The `kg watch` command. Textual is imported only when it runs."""

import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

from kg.api.console import Arguments, Command, Parser, opening, print_json
from kg.model.errors import BadInput

if TYPE_CHECKING:
    from kg.api.tui.monitor import Monitor


def _describe(command: Parser) -> None:
    command.add_argument("--port", type=int, default=0, help="for the Observatory (default: a free one)")
    command.set_defaults(run=_watch)


def _watch(arguments: Arguments) -> int | None:
    from kg.api.memory import settle
    from kg.api.tui.monitor import Monitor
    from kg.workspace import Workspace

    if not 0 <= arguments.port <= 65535:
        raise BadInput("The port must be from 0 to 65535.")
    if not (arguments.json or (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty())):
        raise BadInput("`kg watch` needs a terminal. `kg watch --json` prints a line for each change.")
    monitor = Monitor(partial(Workspace.open, arguments.folder, **opening(arguments)))
    settle()
    if arguments.json:
        _print_changes(monitor)
        return 0
    from kg.api.session import Session
    from kg.api.tui.app import WatchApp
    from kg.api.tui.observatory import Observatory

    app = WatchApp(
        monitor, Observatory(Session(arguments.folder, opening(arguments)), monitor.root, arguments.port)
    )
    app.run()
    return app.return_code


def _print_changes(monitor: "Monitor") -> None:
    changed, printed = threading.Event(), None
    monitor.start(changed.set)
    while changed.wait():
        changed.clear()
        state = monitor.state
        line = {
            "revision": state.revision,
            "error": state.error or state.requests_error,
            "panels": {name.lower(): panel for name, panel in state.panels.items() if not state.error},
            "requests": [*state.programs, *state.plans],
        }
        if not state.work and line != printed:
            print_json(printed := line)
            sys.stdout.flush()


COMMANDS: dict[str, Command] = {
    "watch": ("A live view in the terminal, where you decide what waits for approval.", "kg watch", _describe)
}
