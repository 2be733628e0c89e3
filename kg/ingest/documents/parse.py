"""One Markdown text to its sections, and the names that each may mention. It knows no path."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kg.ingest.documents.sections import LINK, NAME, WORD, Mention, Section
from kg.ingest.syntax.extract.packed import Packed, pack, skipped
from kg.ingest.syntax.facts import Outline
from kg.model.text import clean_source, is_binary, shorten

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?:[\w#].*\n)(?:.*\n)*?\1[ \t]*$", re.MULTILINE)
# The library's inline parser costs more than all the rest, and gives no lines.
_INLINE = re.compile(
    r"\\.|<!--(?s:.{0,2000}?)-->"
    r"|(?<!`)(?P<ticks>`++)(?P<code>(?s:.{1,300}?))(?<!`)(?P=ticks)(?!`)"
    r"|\]\((?:<(?P<spaced>[^>\n]{1,300})>|(?P<link>[^\s()]{1,300}))"
    r"|\[(?=(?P<label>[^][\n]{1,200})\](?!\())"
    r"|\b(?:https?://\S+|(?P<word>[A-Za-z]\w*+(?:[-.:]\w++)++))"
)
_CODE_NAME = re.compile(r"[*&@]?([\w$./][\w$./:#@+-]*?(?:\(\))?)(?::\d+)?")
_ARGUMENTS = re.compile(r"(?<=\w)\(.+\)$")
_MARKUP = re.compile(r"\]\([^()]*\)|</?\w[^<>]*>|\{#[\w-]+\}|[`*\[\]]")
_STATUS = re.compile(r"^[-*#\s]{0,9}status[*:=\s\"']{1,12}([a-z]+)", re.IGNORECASE | re.MULTILINE)
_UNSUPPORTED = {
    "images are not read": r"!\[[^][\n]{0,500}\][(\[]|<img\b",
    "diagrams are kept as text": r"^ {0,3}(?:```|~~~) ?(?:mermaid|plantuml|puml|dot|graphviz)\b",
    "HTML blocks and components are kept as text, and link to nothing": r"^<(?!img\b)[A-Za-z]\w*[\s>/]",
    "includes and wiki links are not followed": r"\{%-? ?include\b|^--8<--|\[\[\w[^][\n]{0,200}\]\]",
}
_STATUSES = ("draft", "proposed", "accepted", "approved", "rejected", "deprecated", "superseded")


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
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    found: dict[str, dict[str, dict[str, str]]] = {}
    tokens = _parser().parse(text, found)
    links = {label: reference["href"] for label, reference in found.get("references", {}).items()}
    starts = [n for n, token in enumerate(tokens) if token.type == "heading_open" and token.level == 0]
    bounds = sorted({0, *starts, len(tokens)})
    lines = text.rstrip().count("\n") + 1
    sections: list[Section] = []
    above: list[tuple[int, str]] = []
    anchors: dict[str, int] = {}
    for start, end in pairwise(bounds):
        inlines = [token for token in tokens[start:end] if token.type == "inline"]
        level = int(tokens[start].tag[1]) if tokens[start].type == "heading_open" else 0
        name = _plain(inlines[0].content, 200) if level else ""
        above = [*(each for each in above if 0 < each[0] < level), (level, name)]
        sections.append(
            Section(
                _anchor(name, anchors),
                name,
                " > ".join(each for _, each in above),
                level,
                _line(tokens[start]),
                _line(tokens[end]) - 1 if end < len(tokens) else lines,
                next((_plain(token.content, 240) for token in inlines[bool(level) :]), None),
                None if sections else status,
                list(dict.fromkeys(each for token in inlines for each in _mentions(token, links))),
            )
        )
    return sections


def unsupported_parts(text: str) -> list[str]:
    """What a document says by other means than its text."""
    counts = {what: len(re.findall(pattern, text, re.MULTILINE)) for what, pattern in _UNSUPPORTED.items()}
    return [f"{what} ({count:,})" for what, count in counts.items() if count]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1


def _plain(markdown: str, limit: int) -> str:
    return shorten(" ".join(_MARKUP.sub("", markdown[: 4 * limit]).split()), limit)


def _anchor(heading: str, taken: dict[str, int]) -> str:
    """As GitHub makes them. `taken` counts the repeats of each."""
    anchor = plain = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    while anchor in taken:
        taken[plain] += 1
        anchor = f"{plain}-{taken[plain]}"
    taken[anchor] = 0
    return anchor


def _mentions(token: Token, links: dict[str, str]) -> Iterator[Mention]:
    text, line, counted = token.content, _line(token), 0
    for match in _INLINE.finditer(text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if match["code"]:
            if name := _CODE_NAME.fullmatch(_ARGUMENTS.sub("()", match["code"].strip())):
                yield NAME, name[1], line
        elif match["word"]:
            yield WORD, match["word"], line
        elif link := match["link"] or match["spaced"] or links.get((match["label"] or "").upper()):
            path = unquote(re.split(r"[#?]", link)[0])
            if path and ":" not in path and not path.startswith("//"):
                yield LINK, path, line
