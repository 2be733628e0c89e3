"""Edits a file as its reader saw it, and keeps what they did not see: line ends, stray bytes and secrets."""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from kg.model.edits import Edit
from kg.model.errors import BadInput, Refused
from kg.model.secrets import REDACTED, redact
from kg.model.text import is_binary, shorten
from kg.repo.tree import MAX_BYTES

MAX_LINES = MAX_REPLACEMENTS = 2_000_000  # each takes some 200 bytes here
_STRAY = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")  # bytes that are not UTF-8


class _Line(NamedTuple):
    seen: str  # with `\n`, if it has an end
    real: str
    has_secret: bool = False


class EditedText:
    """With `screened`, edits are matched against the redacted text, so no guess at a secret ever matches."""

    def __init__(self, path: str, data: bytes, *, screened: bool) -> None:
        if is_binary(data):
            raise Refused(f"{path} is binary, or in UTF-16. kg reads and edits only other text.")
        self._path, self._screened = path, screened
        self._mark = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
        real = data[len(self._mark) :].decode(errors="surrogateescape")
        self._is_cr = "\r" in real and "\n" not in real  # a lone CR then ends a line, as for parsers
        real = real.replace("\r", "\n") if self._is_cr else real
        self._check_size(0, real.count("\n"))
        self._is_utf8 = real.isascii() or real.translate(_STRAY) == real
        self._end = "\r\n" if 2 * real.count("\r\n") > real.count("\n") else "\n"
        self._lines = self._read(real)
        self.has_secrets = any(line.has_secret for line in self._lines)
        self.adds_marker = False  # it writes the word that stands for a secret

    @property
    def text(self) -> str:
        return self._seen if self._is_utf8 else self._seen.translate(_STRAY)

    @property
    def data(self) -> bytes:
        data = "".join(line.real for line in self._lines).encode(errors="surrogateescape")
        return self._mark + (data.replace(b"\n", b"\r") if self._is_cr else data)

    def edit(self, edits: Sequence[Edit]) -> None:
        """Each works on the result of the one before."""
        for number, edit in enumerate(edits, 1):
            old, text = _with_plain_ends(edit.old), self.text
            which = f"Edit {number} of {self._path}" if len(edits) > 1 else self._path
            if not old and text:
                raise BadInput(f"{which}: `old` is empty. To insert, give the text beside the place.")
            count = text.count(old)
            if edit.all and count > MAX_REPLACEMENTS:
                raise Refused(f"{which}: `old` occurs over {MAX_REPLACEMENTS:,} times, which is the limit.")
            starts = list(islice(_occurrences(text, old, overlapping=not edit.all), None if edit.all else 9))
            if not starts:
                raise BadInput(
                    f"{which}: `old` is not in the file. Nothing was written.", _nearest(text, old)
                )
            if len(starts) > 1 and not edit.all:
                lines = ", ".join(str(text.count("\n", 0, start) + 1) for start in starts[:8])
                more = ", …" * (len(starts) > 8)
                raise BadInput(
                    f"{which}: `old` occurs {max(count, len(starts)):,} times, at lines {lines}{more}."
                    " Give more of the text around it, or set `all`. Nothing was written."
                )
            self._splice([(start, start + len(old)) for start in starts], edit.new)

    def replace(self, text: str, first_line: int = 1, last_line: int | None = None) -> None:
        start, end = (sum(len(line.seen) for line in self._lines[:n]) for n in (first_line - 1, last_line))
        self._splice([(start, end)], text.removeprefix("\ufeff") if self._mark else text)

    def replace_unscreened(self, text: str) -> None:
        """With what a program made of the real text."""
        if not self._is_utf8:
            raise Refused(f"{self._path} is not UTF-8, so a language server cannot edit it safely.")
        earlier = self._lines
        if self._is_cr:
            text = _with_plain_ends(text).replace("\r", "\n")
        unscreened = [line._replace(seen=_with_plain_ends(line.real)) for line in earlier]
        merged = self._merged(unscreened, _split(_with_plain_ends(text)))
        if len({line.real for line in merged if line.has_secret}) < len(
            {e.real for e in earlier if e.has_secret}
        ):
            raise self._secret_touched()
        shown = {line.real: line for line in earlier if line.has_secret}
        self._take([shown.get(line.real, line) if line.has_secret else line for line in merged])

    @property
    def _seen(self) -> str:
        return "".join(line.seen for line in self._lines)

    def _check_size(self, characters: int, lines: int) -> None:
        if characters > MAX_BYTES:
            raise Refused(f"{self._path} would be over the limit of {MAX_BYTES:,} bytes.")
        if lines > MAX_LINES:
            raise Refused(f"{self._path} has, or would have, over {MAX_LINES:,} lines, which is the limit.")

    def _read(self, real: str) -> list[_Line]:
        plain = _with_plain_ends(real)
        lines = zip(
            _split(redact(plain) if self._screened else plain), _split(real), _split(plain), strict=True
        )
        return [_Line(seen, line, seen != whole) for seen, line, whole in lines]

    def _splice(self, spans: list[tuple[int, int]], new: str) -> None:
        if not (self._is_utf8 or new.isascii()):
            raise Refused(f"{self._path} is not UTF-8, so only ASCII can be added and its encoding kept.")
        if "\0" in new:
            raise BadInput(f"The new text of {self._path} holds a NUL character.")
        seen, lines = self._seen, self._lines
        if lines:  # a new file is written as it is given
            new = _with_plain_ends(new)
        self._check_size(
            len(seen) + sum(len(new) - end + start for start, end in spans),
            seen.count("\n") + len(spans) * (new.count("\n") - seen.count("\n", *spans[0])),
        )
        pieces = [seen[end:start] for (_, end), (start, _) in pairwise(spans)]
        start, end = spans[0][0], spans[-1][1]
        first, last = seen.count("\n", 0, start), seen.count("\n", 0, end) + 1
        around = seen[seen.rfind("\n", 0, start) + 1 : start], seen[end : seen.find("\n", end) + 1 or None]
        merged = self._merged(lines[first:last], _split(new.join([around[0], *pieces, around[1]])))
        self.adds_marker |= sum(line.seen.count(REDACTED) for line in merged if not line.has_secret) > sum(
            line.seen.count(REDACTED) for line in lines[first:last] if not line.has_secret
        )
        if self.adds_marker and self.has_secrets:
            raise self._secret_touched()
        self._take([*lines[:first], *merged, *lines[last:]])

    def _merged(self, old: list[_Line], new: list[str]) -> list[_Line]:
        """A line that stays keeps its real text."""
        most = min(len(old), len(new))
        head = next((n for n in range(most) if old[n].seen != new[n]), most)
        tail = next((n for n in range(most - head) if old[-1 - n].seen != new[-1 - n]), most - head)
        known = defaultdict(list)
        for line in reversed(old[head : len(old) - tail]):
            known[line.seen].append(line)
        middle = []
        for seen in new[head : len(new) - tail]:
            alike = known.get(seen)
            # Of secrets that look alike, nothing tells which one is meant.
            if alike and not (alike[-1].has_secret and len(set(alike)) > 1):
                middle.append(alike.pop())
            else:
                middle.append(_Line(seen, seen.replace("\n", self._end)))
        return [*old[:head], *middle, *old[len(old) - tail :]]

    def _take(self, lines: list[_Line]) -> None:
        if self.has_secrets:
            # A secret is told by its surroundings. Were they free to change, a refusal would tell its shape.
            anew = self._read("".join(line.real for line in lines))
            if not set(_with_context(lines)) <= set(_with_context(self._lines)) or any(
                line.has_secret and line != again for line, again in zip(lines, anew, strict=True)
            ):
                raise self._secret_touched()
        self._lines = lines

    def _secret_touched(self) -> Refused:
        return Refused(
            f"{self._path} holds a secret, shown as {REDACTED}. Its line, and the name before it,"
            " can be kept or removed, but not changed. Nothing was written."
        )


def _with_context(lines: list[_Line]) -> Iterator[tuple[str, str]]:
    """Each line with a secret, and the one before it unless it can be told by itself."""
    previous = ""
    for line in lines:
        if line.has_secret:
            yield line.real, "" if redact(line.real) != line.real else previous
        previous = line.seen if line.seen.strip() else previous


def _with_plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n")


def _split(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + [last] * bool(last)


def _occurrences(text: str, old: str, *, overlapping: bool) -> Iterator[int]:
    at = text.find(old)
    while at >= 0:
        yield at
        at = text.find(old, at + (1 if overlapping else len(old) or 1))


def _nearest(text: str, old: str) -> list[str]:
    """The first line of `old` that the file lacks, and what it has in its place."""
    from rapidfuzz import fuzz, process

    lines = text.split("\n")
    whole = set(lines)
    wanted = next((line for line in old.split("\n") if line not in whole and line not in text), None)
    if wanted is None:
        return ["Each of its lines is there, but not in this order or with this spacing."]
    found = process.extractOne(wanted[:500], lines, scorer=fuzz.ratio, score_cutoff=60)
    nearest = f"Nearest is line {found[2] + 1}: {shorten(found[0], 200)!r}" if found else "No line is near."
    return [f"It has no {shorten(wanted, 200)!r}", nearest]
