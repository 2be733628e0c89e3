"""Runs a pattern over the text of some files, within a time and a number of matches."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from kg.model.caller import caller, stop_if_cancelled
from kg.model.errors import BadInput
from kg.model.graph import Node
from kg.store.matching.patterns import SyntaxPattern, TextPattern
from kg.store.reader import GraphReader

Place = tuple[Node, bytes, int, int]  # a file, its text, and a match's first and last byte


class _OutOfTime(Exception):
    pass


class Scan:
    def __init__(self, reader: GraphReader, files: Sequence[Node], most: int, seconds: float) -> None:
        self._reader, self._files, self._most, self._seconds = reader, files, most, seconds
        self._deadline = time.monotonic() + seconds
        self.places: list[Place] = []  # in the order of the files
        self.notes: list[str] = []
        self.is_complete = True

    def run(self, pattern: TextPattern | SyntaxPattern) -> "Scan":
        with suppress(_OutOfTime):
            if isinstance(pattern, TextPattern) and pattern.is_quick:
                self._here(pattern)
            else:
                self._apart(pattern)
        if len(self.places) > self._most:
            del self.places[self._most :]
            self._cut(f"Counting stopped at {self._most:,} matches. A later offset goes on.")
        return self

    def _here(self, pattern: TextPattern) -> None:
        places = self.places
        for file, text in self._reader.sources(self._files, self._in_time(pattern.may_match)):
            spans = islice(pattern.spans(text), self._most + 1 - len(places))
            places += [(file, text, start, end) for start, end in spans]
            if len(places) > self._most:
                return

    def _apart(self, pattern: TextPattern | SyntaxPattern) -> None:
        from kg.store.matching.process import match_apart

        languages = {file.get("language") for file in self._files}
        texts: dict[str, bytes] = {}
        for language in languages:
            words = pattern.required_words(language) if isinstance(pattern, SyntaxPattern) else []
            own = [file for file in self._files if file.get("language") == language]
            found = self._reader.sources(own, self._in_time(_has_all(words)))
            texts |= {file.id: text for file, text in found}
        files = [file for file in self._files if file.id in texts]
        jobs = [(texts[file.id], file.get("language")) for file in files]
        results = match_apart(pattern, jobs, self._most + 1, self._deadline)
        for file, spans in zip(files, results, strict=True):
            if isinstance(spans, list):
                self.places += [(file, texts[file.id], *span) for span in spans]
        errors = sorted({each for each in results if isinstance(each, str)})
        if errors and all(isinstance(each, str) for each in results):
            raise BadInput(errors[0])
        self.notes += errors[:3]
        if missed := [file for file, each in zip(files, results, strict=True) if each is None]:
            why = self._late() if time.monotonic() >= self._deadline else "The parser failed."
            self._cut(f"{why} Not searched: {first_of(missed)}.")

    def _in_time(self, wanted: Callable[[bytes], object]) -> Callable[[bytes], object]:
        clock, deadline, cancelled = time.monotonic, self._deadline, caller().cancelled

        def checked(text: bytes) -> object:
            if cancelled and cancelled.is_set():
                stop_if_cancelled()
            if clock() > deadline:
                self._cut(f"{self._late()} Some files were not searched.")
                raise _OutOfTime
            return wanted(text)

        return checked

    def _late(self) -> str:
        return f"Stopped after {self._seconds:g} s: narrow the search, or raise its timeout."

    def _cut(self, note: str) -> None:
        self.is_complete = False
        self.notes.append(note)


def first_of(files: Sequence[Node]) -> str:
    return files[0].ref + f" and {len(files) - 1:,} more" * (len(files) > 1)


def _has_all(words: list[bytes]) -> Callable[[bytes], bool]:
    return lambda text: all(word in text for word in words)
