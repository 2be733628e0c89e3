"""The diagnostics that a change set introduced and resolved."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from kg.actions.semantic.lookups import diagnostics_of
from kg.answers.changes import Observation, Remark
from kg.answers.replies import Window
from kg.answers.semantic import ServerDiagnostic
from kg.ingest.lsp.registry import language_of
from kg.model.graph import file_id
from kg.model.text import counted, shorten
from kg.repo.journal import Write
from kg.store.reader import GraphReader
from kg.store.screening.reader import is_hidden

if TYPE_CHECKING:
    from kg.ingest.lsp.client import Client

MAX_CHANGED, MAX_USERS = 50, 20  # files that a server is asked about
SERVER_SECONDS = 30  # the files are written by then, and a client must not give up on the reply
PARSER = "parser"
_NO_DIGITS = dict.fromkeys(b"0123456789")


class _Seen(NamedTuple):
    remark: Remark
    text: str  # of its line


class Said(NamedTuple):
    found: list[ServerDiagnostic]
    lines: list[str]


# What a server said after one edit is its baseline for the next.
_last_said: "WeakKeyDictionary[Client, tuple[str, dict[str, Said]]]" = WeakKeyDictionary()


class Observer:
    def __init__(self, writes: Sequence[Write], moves: Mapping[str, str]) -> None:
        self._earlier = {
            write.path: write.before.data
            for write in writes
            if write.before and write.before.data is not None
        }
        self._written = [write.path for write in writes if write.after and write.after.data is not None]
        self._gone = {write.path for write in writes if not write.after}
        self._went = moves
        self._paths: list[str] = []
        self._checkers: dict[str, None] = {}
        self._checked: set[str] = set()  # by a server
        self._before: list[_Seen] = []
        self._after: list[_Seen] = []
        self.notes: list[str] = []

    def compare_graphs(self, before: GraphReader, after: GraphReader, users: Sequence[str]) -> None:
        """Takes in what parsers say, and chooses the files that servers are asked about."""
        files = after.nodes([file_id(path) for path in (*self._written, *users)])
        shown = {
            file.ref for file in files.values() if file.get("language") and not is_hidden(after, file.path)
        }
        written = [path for path in self._written if path in shown]
        others = [path for path in users if path in shown and path not in written]
        self._paths = written[:MAX_CHANGED] + others[:MAX_USERS]
        if left := len(written) + len(others) - len(self._paths):
            self.notes.append(f"{counted(left, 'more file')} changed or affected got only a syntax check.")
        for reader, seen in ((before, self._before), (after, self._after)):
            seen += [
                _Seen(Remark(each.path, each.line, 1, each.severity, each.code, PARSER, each.message), "")
                for each in reader.diagnostics()
            ]
        if written:
            self._checkers[PARSER] = None

    def by_language(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            if language := language_of(path):
                found[language].append(path)
        return found

    def ask(
        self, client: "Client", paths: list[str], earlier_revision: str
    ) -> tuple[dict[str, Said], dict[str, Said]]:
        """Of the earlier texts, and of the present ones."""

        def said(path: str) -> Said:
            return Said(diagnostics_of(client, path), client.open(path).lines)

        after, end = {}, time.monotonic() + SERVER_SECONDS / 3
        for path in paths:
            after[path] = said(path)
            if time.monotonic() > end and (left := len(paths) - len(after)):
                self.notes.append(
                    f"{client.name} is slow, so it was not asked about {counted(left, 'more file')}."
                )
                break
        language = language_of(paths[0])
        texts = {
            path: data.decode(errors="replace")
            for path, data in self._earlier.items()
            if language_of(path) == language
        }
        earlier = [path for path in after if path in texts or path not in self._written]
        earlier += [path for path in texts if path in self._gone and self._went.get(path) in after]
        revision, known = _last_said.get(client, ("", {}))
        before = {path: known[path] for path in earlier if revision == earlier_revision and path in known}
        if missing := [path for path in earlier if path not in before]:
            with client.proposing(texts):
                before |= {path: said(path) for path in missing}
        return before, after

    def add(self, client: "Client", revision: str, before: dict[str, Said], after: dict[str, Said]) -> None:
        """Once it is known that no file changed meanwhile."""
        _last_said[client] = revision, after
        self._add(client.name, before, after)

    def _add(self, checker: str, before: Mapping[str, Said], after: Mapping[str, Said]) -> None:
        self._checkers[checker] = None
        self._checked.update(before, after)
        for by_path, seen in ((before, self._before), (after, self._after)):
            seen += [
                _Seen(_remark(each, checker), "".join(lines[each.line - 1 : each.line]).strip())
                for found, lines in by_path.values()
                for each in found
                if each.severity != "hint"
            ]

    def observation(self, window: Window) -> Observation:
        before, after = (
            [each for each in seen if each.remark.source != PARSER or each.remark.path not in self._checked]
            for seen in (self._before, self._after)
        )

        def what(seen: _Seen) -> Hashable:
            return self._went.get(seen.remark.path, seen.remark.path), seen.remark.code, seen.remark.source

        # One that only moved is neither. A message may name a line, and so differ when that moves.
        keys: list[Callable[[_Seen], Hashable]] = [
            lambda seen: (what(seen), seen.remark.message, seen.text),
            lambda seen: (what(seen), seen.remark.message),
            lambda seen: (what(seen), seen.text, seen.remark.message.translate(_NO_DIGITS)),
        ]
        for key in keys:
            before, after = _without(before, after, key), _without(after, before, key)
        introduced, resolved = (
            window.shared_by(2).page(sorted(seen, key=_worst_first), lambda each: each.remark)
            for seen in (after, before)
        )
        checkers = [
            each for each in self._checkers if each != PARSER or not self._checked >= set(self._paths)
        ]
        return Observation(checkers, introduced, resolved, self.notes)


def _remark(found: ServerDiagnostic, checker: str) -> Remark:
    message = shorten(" ".join(found.message.partition("\n")[0].split()), 300)
    return Remark(
        found.path, found.line, found.column, found.severity, found.code or "syntax", checker, message
    )


def _without(seen: list[_Seen], others: list[_Seen], key: Callable[[_Seen], Hashable]) -> list[_Seen]:
    left, kept = Counter(map(key, others)), []
    for each in seen:
        left[found := key(each)] -= 1
        if left[found] < 0:
            kept.append(each)
    return kept


def _worst_first(seen: _Seen) -> tuple[bool, str, int, int]:
    return seen.remark.severity != "error", seen.remark.path, seen.remark.line, seen.remark.column
