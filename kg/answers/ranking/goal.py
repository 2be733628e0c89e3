"""What a goal says: its words, the identifiers and paths that it spells out, and its stack frames."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from kg.model.words import count_words, words_and_pairs

_MAX_WORDS, _MAX_PAIRS, _MAX_NAMES, _MAX_PLACES = 60, 40, 40, 60
_MAX_RUN = 500  # characters with no space: past that it is data, and slow to match
_BODY, _SYNONYM, _GENERAL = 0.5, 0.7, 0.3  # what a word counts for, where one of the first line counts 1
_FILLER = """
    an and are as at be but by can do does for from has have how if in into is it its no not of on or
    should so than that the their then there these they this to was we were what when where which will
    with would you
"""
# They say that something is to change, and nothing of where.
_TALK = """
    about add added adding after all allow also any avoid because been before being better both bug case
    change changed chore clean cleanup code correct correctly could didn doc doesn don drop each ensure etc
    feat fix fixed fixing handle implement improve improved instead isn issue just like longer make may might
    minor more must need new now only other our out perf previously properly refactor remove removed same
    simplify since small some still such support test them those unnecessary unused up update updated use used
    using via wasn why without work your
"""
STOP_WORDS, _GENERAL_WORDS = (frozenset(count_words(text.encode())) for text in (_FILLER, _TALK))

_NAME = re.compile(
    r"`([\w.$]+)[`(]|(?<![\w.$])(?:([\w.$]+)\(|((?=[\w.]*?(?:[a-z0-9][A-Z]|[A-Z]{2}[a-z]|\w_|_\w|\w\.\w))[\w.]*\w))"
)
_MEMBER_SIGN = re.compile(r"(?<=\w)(::|->|#|\)\.)(?=[A-Za-z_])")
_PLACE = re.compile(
    r"(?<![\w./@+-])(?P<path>[\w./@+-]+\.[A-Za-z]\w{0,6})(?![\w/])"
    r"""(?:(?:["']?,? (?:on )?line |:line |[:(]|\#L)(?P<line>\d{1,7})(?:, in (?P<function>\w+))?)?"""
)
# A JVM frame gives only the file's name, but its class gives the folders.
_JVM_FRAME = re.compile(r"\bat (?:\S*/)?((?:[a-z]\w*\.)+)([\w$]+)\.([\w$<>]+)\((\w+\.\w+:\d+)\)")
# Frames that name their function elsewhere than Python does. Each has the groups `function` and `place`.
_AT = r"(?P<place>[^\s()]+?:\d+)"
_NAMED_FRAMES = (
    rf"(?P<function>\w+)(?:\[\.\.\.\])?\([^()\n]*\)\n[ \t]+(?=\S+\.go:){_AT}",
    rf"\b(?P<function>\w+)\n[ \t]+at (?=\S+\.rs:){_AT}",
    rf"\bat (?:async |new )?(?:\S+\.)?(?P<function>\w+) (?:\[as \w+\] )?\({_AT}(?=:\d+\))",
    rf"(?<!\S){_AT}:in [`'](?:[^'\n]*[ #.])?(?P<function>\w+)[?!=]?'",
)
# Files that people call by a name with no extension.
_BARE_FILE = re.compile(
    r"(?<![\w/.])(?:README|CHANGELOG|CHANGES|CONTRIBUTING|LICENSE|[A-Z][a-z]+file)\b(?!\.\w)"
)
_TRACE_NOISE = re.compile(r"Traceback \(most recent call last\):|^[ \t]*File (?=\")", re.MULTILINE)
_ABSOLUTE_FOLDERS = re.compile(r"(?<![\w.])/(?:[\w.@+-]+/)+(?=[\w.@+-]+\.[A-Za-z])")


class Place(NamedTuple):
    path: str  # as written, which may be on another machine
    line: int | None
    weight: float
    function: str | None  # where the frame names it


class Goal(NamedTuple):
    """Each term has what it counts for."""

    words: dict[str, float]
    repeats: dict[str, float]  # at least 1 for each word
    joined: dict[str, float]  # the pairs of words in its identifiers
    phrases: dict[str, float]  # the pairs of words that an identifier could join
    names: dict[str, float]
    places: list[Place]  # the innermost frame first
    text: str

    @property
    def specific(self) -> list[str]:
        return [word for word in self.words if word not in _GENERAL_WORDS]


def read_goal(text: str, synonyms: Iterable[str] = ()) -> Goal:
    text = re.sub(rf"\S{{{_MAX_RUN},}}", lambda run: run[0][:_MAX_RUN], text.strip())
    text = _JVM_FRAME.sub(_as_path, re.sub(r"\\+(?=[\w.@])", "/", text))
    prose = _prose(text)
    first, _, rest = prose.partition("\n")
    goal = Goal({}, {}, {}, {}, {}, _places(text), text)
    for part, weight in ((first, 1.0), ("; ".join(synonyms), _SYNONYM), (rest, _BODY)):
        counts, pairs = words_and_pairs(part.encode())
        for word in counts:
            if word not in STOP_WORDS and len(goal.words) < _MAX_WORDS:
                goal.words.setdefault(word, weight * (_GENERAL if word in _GENERAL_WORDS else 1))
        _add(goal.joined, pairs, weight, _MAX_PAIRS)
        _add(goal.phrases, (pair for pair in _phrases(part) if pair not in goal.joined), weight, _MAX_PAIRS)
        _add(goal.names, ("".join(groups).strip(".") for groups in _NAME.findall(part)), weight, _MAX_NAMES)
    if re.fullmatch(r"[\w$]+", first):
        goal.names[first] = 1.0
    counts = count_words(prose.encode())
    goal.repeats.update({word: 1 + math.log(counts.get(word, 1)) for word in goal.words})
    return goal


def forms_of(word: str) -> list[str]:
    """People write `rounding` and `expired` where code has `round` and `expire`."""
    root = re.sub(r"(?<=[a-z]{3})(ing|ed|ie)$", "", word)
    if root == word or word in _GENERAL_WORDS:
        return [word]
    if word.endswith(("ie", "ied")):  # `entries` has lost its s already
        return [word, root.removesuffix("i") + "y"]
    return [word, root, root[:-1] if root[-1] == root[-2] else root + "e"]


def _add(to: dict[str, float], terms: Iterable[str], weight: float, most: int) -> None:
    for term in terms:
        if len(to) >= most:
            return
        if term:
            to.setdefault(term, weight)


def _phrases(text: str) -> Iterator[str]:
    runs = (list(count_words(run[0].encode())) for run in re.finditer(r"\w+|[;,]", text))
    for before, after in pairwise(islice(runs, 10 * _MAX_PAIRS)):
        if before and after and before[-1] not in STOP_WORDS and after[0] not in STOP_WORDS:
            yield before[-1] + after[0]


def _prose(text: str) -> str:
    """Without the places of frames, whose words would favour the outer ones as much as the inner."""
    if text.startswith("Traceback ("):  # its headline comes last
        frames, _, error = text.rpartition("\n")
        text = f"{error}\n{frames}"
    text = _PLACE.sub(lambda place: f" {place['function'] or ''}" if place["line"] else place[0], text)
    return _MEMBER_SIGN.sub(".", _ABSOLUTE_FOLDERS.sub(" ", _TRACE_NOISE.sub("", text))).strip()


def _as_path(frame: re.Match[str]) -> str:
    package, owner, method, place = frame.groups()
    return (
        f"at {owner.partition('$')[0]}.{method} /{package.replace('.', '/')}{place}, in {method.strip('<>')}"
    )


def _places(text: str) -> list[Place]:
    headline = len(text.partition("\n")[0])
    functions = {
        each["place"].rpartition("/")[2]: each["function"]
        for frame in _NAMED_FRAMES
        for each in re.finditer(rf"(?<!\w){frame}", text)
    }
    # The JVM prints the root cause last.
    causes = re.split(r"(?m)^(?=[ \t]*Caused by: )", text)
    found = [
        # Further down, a path with no line is often only an aside.
        Place(
            each["path"],
            int(each["line"] or 0) or None,
            1 if each["line"] or (part is causes[0] and each.start() < headline) else _BODY,
            each["function"] or functions.get(each[0].rpartition("/")[2]),
        )
        for part in reversed(causes)
        for each in _PLACE.finditer(part)
    ]
    if re.search(r'File "[^"\n]+", line \d', text):  # Python alone prints the innermost frame last
        found.reverse()
    bare = _BARE_FILE.findall(text[:headline])
    found += [Place(name + suffix, None, 1, None) for name in bare for suffix in ("", ".md", ".rst", ".txt")]
    # Most dotted names look like paths too, and must not crowd out the frames.
    return sorted(dict.fromkeys(found), key=lambda place: (not place.line, "/" not in place.path))[
        :_MAX_PLACES
    ]
