"""How things look. Text is only ever put in as `Text`, so none of it is read as markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from kg.api.tui.monitor import State
from kg.api.tui.panels import Panel
from kg.api.tui.requests import Request

# A mark as well as a colour, for those who see none.
_TONES = {"good": ("✓", "green"), "warn": ("!", "yellow"), "bad": ("✗", "red"), "none": ("·", "")}
_STYLES = {
    r"^(?:\S+: )?(?:blocking|critical|high|error|fail|failing)\b": "red",
    r"^(?:\S+: )?(?:advisory|medium|warning|stale|missing|inconclusive|unproven)\b": "yellow",
    r"^(?:pass|proven)\b": "green",
    r"^[A-Z][\w ,']* \([\d,]+\):$": "bold",
    r"`kg [^`]*`": "cyan",
}
_LABEL = re.compile(r"^[a-z ]+:")


def plain(text: str, style: str = "") -> Text:
    """One line, in which an escape, a line break or a change of direction is spelt out."""
    if not text.isprintable():
        text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return Text(text, style)


@dataclass
class Lines:
    """Wraps with a hanging indent, so that the rest of a line cannot pass for a line of its own."""

    lines: Sequence[Text]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.lines:
            spaces = len(line) - len(line.plain.lstrip(" "))
            indent, rest = " " * min(spaces, 8), line[spaces:]
            if len(indent) + rest.cell_len <= options.max_width:
                yield Text(indent) + rest
                continue
            end = 0
            for n, piece in enumerate(rest.wrap(console, max(options.max_width - len(indent) - 5, 8))):
                piece.rstrip()
                end = rest.plain.find(piece.plain, end) + len(piece)
                is_cut = bool(rest.plain[end : end + 1].strip())  # one argument must not look like two
                yield Text.assemble(indent + "    " * bool(n), piece, ("↩" * is_cut, "dim"))


def details(blocks: Iterable[str]) -> Lines:
    lines = []
    for line in (line for block in blocks for line in block.split("\n")):
        text = plain(line.lstrip(" "))
        for pattern, style in _STYLES.items():
            text.highlight_regex(pattern, style)
        lines.append(Text(" " * (len(line) - len(line.lstrip(" ")))) + text)
    return Lines(lines)


def request_details(request: Request) -> Lines:
    first, *middle, last = map(plain, request.details)
    for line in middle:
        line.highlight_regex(_LABEL, "cyan")
    first.stylize("bold")
    last.stylize("yellow")
    return Lines([first, *middle, last])


def card(panel: Panel | None) -> Text:
    if panel is None:
        return Text("…", "dim")
    mark, colour = _TONES[panel.tone]
    return Text("\n").join([plain(f"{mark} {panel.headline}", f"bold {colour}"), plain(panel.note, "dim")])


def heading(name: str, state: State) -> Table:
    if state.error:
        status = Text("✗ Cannot index", "bold red")
    elif state.work:
        status = plain(f"◌ {state.work}", "yellow")
    else:
        status = Text("● live", "green")
    revision = state.revision
    place = (
        f"  {revision.id}" + f" on {(revision.commit or '')[:7]}" * bool(revision.commit) if revision else ""
    )
    grid = Table.grid(expand=True, padding=(0, 1))
    grid.add_column(ratio=1, no_wrap=True)
    grid.add_column(justify="right", no_wrap=True)
    grid.add_row(Text.assemble(("kg watch  ", "bold cyan"), plain(name, "bold"), (place, "dim")), status)
    return grid


def request_rows(requests: Sequence[Request], selected: Request | None, rows: int) -> Table:
    """As many as fit, around the selected one."""
    place = requests.index(selected) if selected else 0
    first = max(min(place - rows // 2, len(requests) - rows), 0)
    grid = Table.grid(expand=True, padding=(0, 1))
    for options in ({"width": 10}, {"ratio": 1}, {"max_width": 18}, {"width": 16}):
        grid.add_column(no_wrap=True, **options)  # type: ignore[arg-type]
    for each in requests[first : first + rows]:
        grid.add_row(
            Text(f"{'▶' if each == selected else ' '} {each.kind}"),
            plain(each.title),
            plain(each.asked_by),
            plain(each.id),
            style="reverse" if each == selected else "",
        )
    return grid


def keys(*pairs: tuple[str, str]) -> Text:
    return Text("  ").join(Text.assemble((key, "bold cyan"), f" {meaning}") for key, meaning in pairs)
