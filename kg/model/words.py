"""How text is cut into words for ranking. Files and questions must be cut alike."""

import re
from collections import Counter
from functools import lru_cache
from operator import add
from typing import NamedTuple

_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[\x80-\xff]+")
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() or byte == 95 else 32 for byte in range(256))
MAX_WORD_BYTES = 40
_MAX_REMEMBERED = 60_000
ENTRY_FILES = ("__init__", "index", "mod")  # named by their folder

_Cut = tuple[tuple[str, ...], tuple[str, ...]]


def count_words(text: bytes) -> dict[str, int]:
    """Lower-case words with their counts; `parseHTTPDate` and `parse_http_date` give the same three."""
    return words_and_pairs(text)[0]


def words_and_pairs(text: bytes) -> tuple[dict[str, int], list[str]]:
    """Also each two words that are neighbours in an identifier, joined: `parsehttp` and `httpdate`."""
    counts: dict[str, int] = {}
    pairs: list[str] = []
    for name, count in Counter(text.translate(_SEPARATORS).split()).items():
        words, joined = _cuts[name]
        pairs += joined
        for word in words:
            counts[word] = counts.get(word, 0) + count
    return counts, pairs


def indexed_terms(text: bytes) -> tuple[str, int]:
    """What the word index holds of a file, as `term~count` with spaces between, and its length in words.

    A pair counts once, so that a file which has an identifier stands out from those that only have its words.
    """
    counts, pairs = words_and_pairs(text)
    terms = [f"{word}~{count}" for word, count in counts.items()]
    if others := [pair for pair in dict.fromkeys(pairs) if pair not in counts]:
        terms.append("~1 ".join(others) + "~1")
    return " ".join(terms), sum(counts.values())


class _Cuts(dict[bytes, _Cut]):
    def __missing__(self, name: bytes) -> _Cut:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        words = tuple([word for run in name.split(b"_") for word in _split(run)])
        cut = self[name] = words, tuple(map(add, words, words[1:]))
        return cut


_cuts = _Cuts()


@lru_cache(maxsize=_MAX_REMEMBERED)
def _split(run: bytes) -> tuple[str, ...]:
    return tuple([_singular(word) for word in _WORD.findall(run) if 1 < len(word) <= MAX_WORD_BYTES])


@lru_cache(maxsize=_MAX_REMEMBERED)
def _singular(written: bytes) -> str:
    word = written.decode(errors="replace").lower()
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "sui" else word


class PathWords(NamedTuple):
    folder: str
    stem: str
    in_name: tuple[str, ...]
    in_folders: tuple[str, ...]  # and not in the name


@lru_cache(maxsize=20_000)
def path_words(path: str) -> PathWords:
    folder, _, name = path.rpartition("/")
    above, stem = folder, name.rpartition(".")[0] or name
    if stem in ENTRY_FILES and folder:
        above, _, stem = folder.rpartition("/")
    in_name, in_folders = (tuple(count_words(part.encode())) for part in (stem, above))
    return PathWords(folder, stem, in_name, tuple(word for word in in_folders if word not in in_name))
