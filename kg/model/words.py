"""How text is cut into words for ranking. Files and questions must be cut alike."""

import re
from collections import Counter
from functools import lru_cache

_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[\x80-\xff]+")
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
MAX_WORD_BYTES = 40


def count_words(text: bytes) -> dict[str, int]:
    """Lower-case words with their counts; `parseHTTPDate` and `parse_http_date` give the same three."""
    counts: dict[str, int] = {}
    for run, count in Counter(text.translate(_SEPARATORS).split()).items():
        for word in _split(run):
            counts[word] = counts.get(word, 0) + count
    return counts


@lru_cache(maxsize=50_000)
def _split(run: bytes) -> tuple[str, ...]:
    words = (word for word in _WORD.findall(run) if 1 < len(word) <= MAX_WORD_BYTES)
    return tuple(_singular(word.decode(errors="replace").lower()) for word in words)


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] not in "sui" else word
