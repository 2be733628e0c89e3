"""kglite reports a syntax error in the rewritten query. This finds the place in the one that was typed."""

import re
from difflib import SequenceMatcher

_REPORT = re.compile(r"(.*?at line )(\d+), col (\d+)(.*?)(?:\n[^\n]*\n *\^)?", re.DOTALL)
_PIECE = re.compile(r"\w+|\S")
_SHOWN = 100  # characters on either side of the place


def as_typed(message: str, rewritten: str, typed: str) -> str:
    if not (report := _REPORT.fullmatch(message)):
        return message
    earlier_lines = rewritten.split("\n")[: int(report[2]) - 1]
    at = _origin(sum(len(line) + 1 for line in earlier_lines) + int(report[3]) - 1, rewritten, typed)
    *above, before = typed[:at].split("\n")
    after = typed[at:].partition("\n")[0].rstrip()
    quoted = (before[-_SHOWN:] + after[:_SHOWN]).replace("\t", " ")
    place = f"{len(above) + 1}, column {len(before) + 1}"
    return f"{report[1]}{place}{report[4]}\n   {quoted}\n   {' ' * len(before[-_SHOWN:])}^"


def _origin(offset: int, rewritten: str, typed: str) -> int:
    """The first piece from there on that the rewrite has kept, or else the end."""
    ours, theirs = list(_PIECE.finditer(rewritten)), list(_PIECE.finditer(typed))
    matcher = SequenceMatcher(None, [piece[0] for piece in ours], [piece[0] for piece in theirs])
    kept = (
        theirs[block.b + index].start()
        for block in matcher.get_matching_blocks()
        for index in range(block.size)
        if ours[block.a + index].end() > offset
    )
    return next(kept, len(typed.rstrip()))
