"""The uses that a change leaves behind: of what is gone, and of what has a new signature."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kg.answers.change.comparison import Comparison, Pair
from kg.answers.change.signatures import keeps_calls
from kg.answers.change.targets import USES
from kg.answers.derived import file_at, text_of
from kg.answers.replies import in_reading_order
from kg.model.graph import Edge, Node, file_id
from kg.model.text import whole_word
from kg.model.words import ENTRY_FILES

_IMPORTING = re.compile(r"\b(import|from|require|use|using|include|source)")
_STATEMENT_LINES = 200


class Use(NamedTuple):
    user: Node
    line: int | None
    target: Node
    cause: str
    certain: bool


def uses_left_behind(change: Comparison) -> list[Use]:
    left = _UsesLeft(change)
    found = {
        (use.user.path, use.line, use.target.id): use
        for use in (*left.by_import(), *left.by_lost_edge(), *left.by_signature())
    }
    return sorted(found.values(), key=lambda use: (in_reading_order(use.user)[:2], use.line or 0, use.cause))


def user_files(change: Comparison) -> list[str]:
    """Those that use a symbol that is gone or has a new signature."""
    ids = [
        old.id
        for old, new, changed in change.nodes
        if old and (not new or new.id != old.id or "signature" in changed)
    ]
    users = [user for _, user in change.before.neighbours(ids, "in", (*USES, "IMPORTS"))]
    return list(dict.fromkeys(user.path for user in sorted(users, key=in_reading_order) if user.path))


class _UsesLeft:
    def __init__(self, change: Comparison) -> None:
        self._change, self._after = change, change.after
        self._fates = {pair.old.id: pair for pair in change.nodes if pair.old}
        self._edited = {pair.node.id for pair in change.nodes}
        self._lines = cache(self._read)

    def by_lost_edge(self) -> Iterator[Use]:
        """A user that lost its edge, and still has the name."""
        lost = [old for old, new in self._change.edges if old and not new and old.label in (*USES, "IMPORTS")]
        users = self._after.nodes({self._now(edge.source) for edge in lost})
        targets = self._change.before.nodes({edge.target for edge in lost})
        sites = {(site.source, site.name): site.lines[0] for site in self._after.sites_from(users)}
        # As when an override goes, and the call reaches the base class.
        rebound = {
            (edge.source, target.name)
            for edge, target in self._after.neighbours(users, "out", (*USES, "IMPORTS"))
            if edge.precision != "heuristic" and target.label != "Package"
        }
        for edge in lost:
            user, target = users.get(self._now(edge.source)), targets.get(edge.target)
            if not (user and target) or target.label == "Package":
                continue
            fate, is_edited = self._fates.get(target.id), user.id in self._edited
            is_gone = fate is not None and fate.change != "changed"
            is_rebound, is_guess = (user.id, target.name) in rebound, edge.precision == "heuristic"
            site = sites.get((user.id, target.name))
            line = site or self._line_naming(user, target, edge)
            if fate and is_gone and (line or not is_edited):
                is_open = is_rebound or is_guess or edge.label == "OVERRIDES"
                is_sure = bool(site) or not is_edited or edge.label == "IMPORTS"
                yield Use(user, line, target, _fate_text(fate), is_sure and not is_open)
            elif line and (site or not is_edited) and not (is_gone or is_rebound or is_guess):
                yield Use(user, line, target, f"this no longer leads to {target.ref}", False)

    def by_import(self) -> Iterator[Use]:
        """An import's edge is to a file, so it stays when a name that it takes from there goes."""
        gone = [
            pair
            for pair in self._fates.values()
            if pair.old and pair.old.qualified_name == pair.old.name and pair.change != "changed"
        ]
        files = {file_id(pair.old.path or "") for pair in gone if pair.old}
        for edge, importer in self._after.neighbours(files, "in", ["IMPORTS"]):
            for pair in gone:
                if (old := pair.old) and file_id(old.path or "") == edge.target:
                    word = whole_word(old.name)
                    found = (n for n, text in self._statements(importer, edge) if word.search(text))
                    if line := next(found, None):
                        # It may still be there, as an import or an alias.
                        is_named = any(map(word.search, self._lines(old.path)))
                        if not (is_named and self._is_still_bound(pair)):
                            yield Use(importer, line, old, _fate_text(pair), not is_named)

    def by_signature(self) -> Iterator[Use]:
        from kg.answers.change.python_calls import PythonCalls

        pairs = {p.new.id: p for p in self._change.nodes if p.new and p.old and "signature" in p.changed}
        constructors = [id for id, pair in pairs.items() if pair.node.name == "__init__"]
        for edge, holder in self._after.neighbours(constructors, "in", ["CONTAINS"]):
            pairs[holder.id] = pairs[edge.target]  # a call may end at the class
        calls = PythonCalls(self._change)
        found = self._after.neighbours(pairs, "in", ("CALLS", "OVERRIDES"))
        safe = {id for id, pair in pairs.items() if keeps_calls(self._change, pair)}
        for edge, user in sorted(found, key=lambda each: in_reading_order(each[1])):
            if edge.label == "CALLS" and edge.target in safe:
                continue
            pair = pairs[edge.target]
            name = pair.node.qualified_name
            for line in edge.lines or (user.line,):
                fault = calls.fault(pair, user, line) if line and edge.label == "CALLS" else None
                if fault:
                    yield Use(user, line, pair.node, f"the call does not fit {name}: {fault}", True)
                elif fault is None and user.id not in self._edited:
                    yield Use(user, line, pair.node, f"{name} has a new signature", False)

    def _now(self, id: str) -> str:
        fate = self._fates.get(id)
        return fate.new.id if fate and fate.new else id

    def _is_still_bound(self, pair: Pair) -> bool:
        """Whether the file that had it now takes it from where it went."""
        old, new, _ = pair
        return bool(
            old and new and old.name == new.name and self._after.edges_between(old.path or "", new.path or "")
        )

    def _read(self, path: str | None) -> list[str]:
        return text_of(self._after, file_at(self._after, path)).split("\n")

    def _statements(self, importer: Node, edge: Edge) -> Iterator[tuple[int, str]]:
        """The lines of its imports, without the names of modules."""
        lines = self._lines(importer.path)
        for first in edge.lines:
            depth = 0
            for number, line in enumerate(lines[first - 1 : first + _STATEMENT_LINES], first):
                yield number, re.sub(r"""#.*|//.*|\bfrom\s+\S+|\bas\s+\w+|["'].*""", "", line)
                depth += sum(map(line.count, "({")) - sum(map(line.count, ")}"))
                if depth <= 0 and not line.endswith("\\"):
                    break

    def _line_naming(self, user: Node, target: Node, edge: Edge) -> int | None:
        """Where the user still has the name: the nearest to where it had it."""
        name, is_import = target.name, edge.label == "IMPORTS"
        if target.label == "File":
            *folders, name = (target.path or "").rpartition(".")[0].split("/")
            name = folders[-1] if folders and name in ENTRY_FILES else name
        word, first = whole_word(name), user.first_line
        found = [
            number
            for number, line in enumerate(self._lines(user.path)[first - 1 : user.end_line], first)
            if word.search(line) and (not is_import or _IMPORTING.search(line))
        ]
        return min(found, key=lambda number: abs(number - min(edge.lines, default=first)), default=None)


def _fate_text(pair: Pair) -> str:
    old, new, _ = pair
    assert old
    if new is None:
        fate = "removed"
    else:
        fate = f"renamed to {new.qualified_name}" if new.path == old.path else f"moved to {new.path}"
    return f"{old.qualified_name or old.path} was {fate}"
