"""Where in a file the goal's words stand, and which of its symbols they point at."""

from bisect import bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from kg.answers.derived import per_revision
from kg.answers.ranking.goal import forms_of
from kg.answers.ranking.mentions import Mentions
from kg.answers.ranking.text import TextScores
from kg.model.graph import Node
from kg.model.words import count_words
from kg.store.reader import GraphReader

_MAX_WORDS, _MAX_HITS = 10, 200  # for one file; a word that is everywhere in it points nowhere
_WINDOW = 256  # characters; a passage is two
_KEPT_CHARACTERS = 8_000_000
_CALLABLE = ("function", "method", "constructor", "test")


class Ranked(NamedTuple):
    node: Node
    score: float


class Text:
    """A file's source, or none."""

    def __init__(self, source: str | None) -> None:
        self.source = source
        self.symbols: list[Node] | None = None  # each after those around it

    @cached_property
    def lines(self) -> list[str]:
        return self.source.removesuffix("\n").split("\n") if self.source else []

    @cached_property
    def lowered(self) -> bytes:
        return (self.source or "").encode().lower()

    @cached_property
    def line_ends(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self.lowered.split(b"\n")]))

    @cached_property
    def owners(self) -> list[str | None]:
        """By line, the id of the innermost symbol."""
        symbols = self.symbols or []
        owners: list[str | None] = [None] * (1 + max((node.end_line or 0 for node in symbols), default=0))
        for node in symbols:
            first, last = node.start_line or node.line or 0, node.end_line or 0
            owners[first : last + 1] = [node.id] * (last + 1 - first)
        return owners


class Passages:
    """The goal's words in one file."""

    def __init__(self, reader: GraphReader, file: Node, scores: TextScores) -> None:
        self.file, self.text, self._weights = file, _kept_text(reader, file), scores.weights
        counted = [word for word in scores.weights if 0 < scores.counts[word].get(file.ref, 0) <= _MAX_HITS]
        words = sorted(counted, key=lambda word: -scores.weights[word])[:_MAX_WORDS]
        self._hits = {word: _find_all(self.text.lowered, _root(word)) for word in words}

    def best(self) -> float:
        """The most that the distinct words of one passage are worth."""
        worth: dict[int, float] = defaultdict(float)
        for word, offsets in self._hits.items():
            windows = {offset // _WINDOW for offset in offsets}
            for window in windows.union([window - 1 for window in windows]):
                worth[window] += self._weights[word]
        return max(worth.values(), default=0)

    @cached_property
    def _words_by_line(self) -> dict[int, set[str]]:
        found = defaultdict(set)
        for word, offsets in self._hits.items():
            for offset in offsets:
                found[bisect_right(self.text.line_ends, offset) + 1].add(word)
        return found

    def focus(self, node: Node, named: Mentions) -> int:
        """The line of a symbol or file that has most to do with the goal."""
        first, last = node.start_line or 1, node.end_line or len(self.text.lines)
        framed = [line for line in named.lines.get(self.file.ref, ()) if first <= line <= last]
        inside = sorted(line for line in self._words_by_line if first <= line <= last)
        if framed:
            return framed[0]
        if node.label == "File":
            inside = self._outside(inside) or inside
        return max(inside, key=lambda line: self._worth(self._words_by_line[line]), default=first)

    def is_outside_symbols(self, named: Mentions, symbols: list[Ranked]) -> bool:
        """Whether the goal points at the file's top level, as at a setting or an import."""
        if framed := named.lines.get(self.file.ref):
            return bool(self._outside(framed[:1])) and framed[0] <= len(self.text.lines)
        lines = self._outside(list(self._words_by_line))
        best = max((self._worth(self._words_by_line[line]) for line in lines), default=0)
        return not symbols or best / (sum(self._weights.values()) or 1) > 1.5 * symbols[0].score

    def _outside(self, lines: list[int]) -> list[int]:
        owners = self.text.owners
        return [line for line in lines if line >= len(owners) or not owners[line]]

    def symbols(self, named: Mentions) -> list[Ranked]:
        """Best first. A line counts for the innermost symbol that has it."""
        symbols, whole = self.text.symbols or [], sum(self._weights.values()) or 1
        owners = self.text.owners
        words: dict[str | None, set[str]] = defaultdict(set)
        for line, found in self._words_by_line.items():
            if line < len(owners) and owners[line]:
                words[owners[line]] |= found
        framed: dict[str | None, float] = {}
        for depth, line in enumerate(named.lines.get(self.file.ref, ())):
            framed.setdefault(owners[line] if line < len(owners) else None, 4 / (1 + depth))
        forms = {form: weight for word, weight in self._weights.items() for form in forms_of(word)}
        ranked = []
        for node in symbols:
            name = _name_words(node.name)
            shared = [forms[word] for word in name if word in forms]
            if not (shared or node.id in words or node.id in named.symbols or node.id in framed):
                if self.text.source or not node.doc:
                    continue
                words[node.id] = self._weights.keys() & _name_words(node.doc)
            length = (node.end_line or 0) - (node.line or 0)
            score = sum(shared) * (0.5 + 0.5 * len(shared) / max(len(name), 1))
            score += self._worth(words.get(node.id, set())) / (1 + length / 150)
            score *= 1 if node.kind in _CALLABLE else 0.7
            score = score / whole + 2 * min(named.symbols.get(node.id, 0), 1) + framed.get(node.id, 0)
            ranked.append(Ranked(node, score))
        return sorted((each for each in ranked if each.score), key=lambda each: (-each.score, each.node.id))

    def _worth(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in sorted(words))


def _kept_text(reader: GraphReader, file: Node) -> Text:
    kept = _texts(reader)
    if file.ref not in kept:
        if sum(len(text.source or "") + 2000 for text in kept.values()) > _KEPT_CHARACTERS:
            kept.clear()
        kept[file.ref] = Text(reader.source(file))
    return kept[file.ref]


def load_symbols(reader: GraphReader, passages: list[Passages]) -> None:
    missing: dict[str | None, list[Node]] = {
        each.file.ref: [] for each in passages if each.text.symbols is None
    }
    for node in reader.nodes_in([path for path in missing if path]) if missing else ():
        if node.label == "Symbol":
            missing[node.path].append(node)
    for each in passages:
        if each.file.ref in missing:
            each.text.symbols = sorted(
                missing[each.file.ref],
                key=lambda node: (node.start_line or 0, -(node.end_line or 0), node.id),
            )


@per_revision
def _texts(reader: GraphReader) -> dict[str, Text]:
    return {}


@lru_cache(maxsize=50_000)
def _name_words(name: str) -> tuple[str, ...]:
    return tuple(count_words(name.encode()))


def _root(word: str) -> bytes:
    """What all its forms start with."""
    shortest = min(forms_of(word), key=len)
    return (shortest if word.startswith(shortest) else shortest[:-1]).encode()


def _find_all(text: bytes, word: bytes) -> list[int]:
    found: list[int] = []
    at = text.find(word)
    while at >= 0 and len(found) < 2 * _MAX_HITS:
        found.append(at)
        at = text.find(word, at + len(word))
    return found
