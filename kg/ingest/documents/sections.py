"""A parsed document, and the nodes that it becomes."""

import re
from typing import NamedTuple

from kg.model.graph import Node, document_id

# How something is mentioned: as a link's destination, in backticks, or as a joined word such as REQ-7.
LINK, NAME, WORD = "link", "name", "word"
Mention = tuple[str, str, int]  # how, the text, its line

_DECISION_RECORD = re.compile(
    r"(^|/)(adrs?|decisions|decision-records)/[^/]*\d|(^|/)adr[-_]?\d", re.IGNORECASE
)


class Section(NamedTuple):
    anchor: str
    name: str
    trail: str  # the headings above it, and its own
    level: int
    line: int
    end_line: int
    summary: str | None
    status: str | None  # in the first section, that of the whole document if it is a decision record
    mentions: list[Mention]


def section_node(path: str, section: Section) -> Node:
    is_decision, name = bool(_DECISION_RECORD.search(path)), section.name or path.rpartition("/")[2]
    return Node(
        document_id(path, section.anchor),
        "Document",
        name,
        path,
        section.trail or name,
        "adr" if is_decision else "section",
        section.line,
        end_line=section.end_line,
        doc=section.summary,
        extra={"level": section.level, "status": section.status if is_decision else None},
    )
