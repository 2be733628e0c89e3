"""One Markdown text to its sections, and the names that each may mention. It knows no path."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast
from urllib.parse import unquote

import pyromark

from kg.ingest.documents.sections import LINK, NAME, WORD, Mention, Section
from kg.ingest.syntax.extract.packed import Packed, pack, skipped
from kg.ingest.syntax.facts import Outline
from kg.model.text import clean_source, is_binary, shorten

Event = tuple[str, str, Any, int]  # "Start", "End" or ""; what it is; its details; the line where it starts

_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
# The library's own option takes any two rules for front matter, wherever they are.
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?:#.*\n)*+\w.*\n(?:.*\n)*?\1[ \t]*$", re.MULTILINE)
_JOINED_WORD = re.compile(r"\bhttps?://\S+|\b([A-Za-z]\w*+(?:[-.:]\w++)++)")
_CODE_NAME = re.compile(r"[*&@]?([\w$./][\w$./:#@+-]*?(?:\(\))?)(?::\d+)?")
_ARGUMENTS = re.compile(r"(?<=\w)\(.+\)$")
_OWN_ANCHOR = re.compile(r"\{#([\w-]+)\}\s*$")
_STATUS = re.compile(r"^[-*#\s]{0,9}status[*:=\s\"']{1,12}([a-z]+)", re.IGNORECASE | re.MULTILINE)
_STATUSES = ("draft", "proposed", "accepted", "approved", "rejected", "deprecated", "superseded")
_INLINE = ("Emphasis", "Strong", "Link", "Image")
_MAX_NAME, _MAX_SUMMARY, _MAX_CODE = 200, 240, 300


def extract_document(data: bytes) -> Packed:
    if is_binary(data):
        return skipped("binary", "Not parsed: it is binary, or text that is not saved as UTF-8.")
    sections = [tuple(section) for section in parse_document(data)]
    return pack({"sections": sections}, Outline([], 0, None, "parsed", [], "", 0), None, data)


def parse_document(data: bytes) -> list[Section]:
    """A section runs to the next heading. Text before the first heading is one too, with no name."""
    text = clean_source(data).decode(errors="replace").replace("\r", " ")  # a lone CR starts no line
    stated = (match[1].lower() for match in _STATUS.finditer(text[:3000]))
    status = next((each for each in stated if each in _STATUSES), None)
    sections: list[Section] = []
    above: list[tuple[int, str]] = []
    anchors: dict[str, int] = {}
    for events, next_line in _by_heading(text):
        _, what, details, line = events[0]
        level, paragraphs = int(details["level"][1]) if what == "Heading" else 0, _paragraphs(events)
        heading = next(paragraphs) if level else ""
        own = _OWN_ANCHOR.search(heading)
        name = shorten(heading[: own.start()].strip() if own else heading, _MAX_NAME)
        above = [*(each for each in above if 0 < each[0] < level), (level, name)]
        sections.append(
            Section(
                _anchor(own[1] if own else name, anchors),
                name,
                " > ".join(each for _, each in above),
                level,
                line,
                next_line - 1,
                next((shorten(each, _MAX_SUMMARY) for each in paragraphs if each), None),
                None if sections else status,
                list(dict.fromkeys(_mentions(events))),
            )
        )
    return sections


def unsupported_parts(text: str) -> list[str]:
    """What a document says by other means than its text."""
    counts: Counter[str] = Counter()
    for step, what, details, _ in _events(text):
        if (step, what) == ("Start", "Image"):
            counts["images are not read"] += 1
        elif (step, what) == ("Start", "HtmlBlock"):
            counts["HTML blocks are kept as text, and link to nothing"] += 1
        elif (step, what) == ("Start", "CodeBlock") and re.search("mermaid|plantuml|graphviz", str(details)):
            counts["diagrams are kept as text"] += 1
    counts["includes and wiki links are not followed"] = len(
        re.findall(r"\{%-? ?include\b|--8<--|\[\[\w[^][\n]{0,200}\]\]", text)
    )
    return [f"{what} ({count:,})" for what, count in counts.items() if count]


def _events(text: str) -> Iterator[Event]:
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    data, line, counted = text.encode(), 1, 0
    for event, span in cast(Any, pyromark.events_with_range(text, options=_OPTIONS)):
        step, (what, details) = "", _named(event)
        if what in ("Start", "End"):
            step, (what, details) = what, _named(details)
        if span["start"] > counted:
            line, counted = line + data.count(b"\n", counted, span["start"]), span["start"]
        yield step, what, details, line


def _named(value: str | dict[str, Any]) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else value.popitem()


def _by_heading(text: str) -> Iterator[tuple[list[Event], int]]:
    """Each section's events, and the line after it. A heading in a quote or a list starts none."""
    events: list[Event] = []
    depth = 0
    for event in _events(text):
        step, what, _, line = event
        if events and not depth and what == "Heading":
            yield events, line
            events = []
        depth += (step == "Start") - (step == "End")
        events.append(event)
    if events:
        yield events, text.rstrip().count("\n") + 2


def _paragraphs(events: list[Event]) -> Iterator[str]:
    """The plain text of each block but code."""
    pieces: list[str] = []
    for step, what, details, _ in events:
        if what in ("Text", "Code", "SoftBreak", "HardBreak"):
            pieces.append(details or " ")
        elif step == "End" and what not in _INLINE:
            yield "" if what == "CodeBlock" else " ".join("".join(pieces).split())
            pieces = []


def _anchor(heading: str, taken: dict[str, int]) -> str:
    """As GitHub makes them. `taken` counts the repeats of each."""
    anchor = plain = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    while anchor in taken:
        taken[plain] += 1
        anchor = f"{plain}-{taken[plain]}"
    taken[anchor] = 0
    return anchor


def _mentions(events: list[Event]) -> Iterator[Mention]:
    in_code = False
    for step, what, details, line in events:
        if what == "CodeBlock":
            in_code = step == "Start"
        elif what == "Text" and not in_code:
            yield from ((WORD, word, line) for word in _JOINED_WORD.findall(details) if word)
        elif what == "Code" and len(details) <= _MAX_CODE:
            if name := _CODE_NAME.fullmatch(_ARGUMENTS.sub("()", details.strip())):
                yield NAME, name[1], line
        elif step == "Start" and what in ("Link", "Image"):
            path = unquote(re.split(r"[#?]", details["dest_url"])[0])
            if path and ":" not in path and not path.startswith("//"):
                yield LINK, path, line
