"""Names each finding so that it is the same one after lines have moved."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from kg.answers.derived import files_of
from kg.model.graph import symbols_by_line
from kg.model.problems import Origin, Placed, Reported, mark_of
from kg.model.secrets import REDACTED, redact, secret_spans
from kg.model.text import shorten
from kg.store.reader import GraphReader

_MAX_MESSAGE, _MAX_RULE, _MAX_LINE = 2000, 200, 2000
_NUMBER = re.compile(r"\d+")  # as in "redefined from line 12"


def placed(
    reader: GraphReader, origin: Origin, path: str | None, found: Sequence[Reported]
) -> Iterator[Placed]:
    """The findings of one file, which must be as it was when they were made."""
    file = files_of(reader).get(path or "")
    lines = (reader.source(file) or "").split("\n") if file else []
    around = symbols_by_line(reader.nodes_in([file.ref])) if file else {}
    seen = Counter[bytes]()
    for each in sorted(
        dict.fromkeys(found), key=lambda each: (each.line or 0, each.column or 0, each.message)
    ):
        text = lines[each.line - 1] if each.line and each.line <= len(lines) else None
        mark, symbol = None if text is None else mark_of(text), around.get(each.line or 0)
        traits = each.key or (symbol and symbol.qualified_name, mark, _NUMBER.sub("", each.message))
        name = msgspec.json.encode([origin.key, path, each.rule, each.symbol, traits])
        seen[name] += 1
        id = "P-" + xxh3_64_hexdigest(name + b"%d" % seen[name])[:12]
        about = f"symbol:{each.symbol}" if each.symbol else symbol and symbol.id
        yield Placed(id, _cleaned(each, (text or "")[:_MAX_LINE]), about or None, mark)


def _cleaned(found: Reported, line: str) -> Reported:
    """A scanner quotes the secret that it found, without the code by which one is recognised."""
    message = found.message[: 4 * _MAX_MESSAGE]
    for start, end in secret_spans(line):
        message = message.replace(line[start:end], REDACTED)
    message, rule = shorten(redact(message).strip(), _MAX_MESSAGE), shorten(found.rule, _MAX_RULE)
    return replace(found, message=message, rule=rule, key=None)
