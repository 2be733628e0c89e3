"""What is wrong with the code, whoever says so, and what people have decided about it."""

from collections.abc import Iterable, Mapping
from typing import ClassVar, Literal, NamedTuple

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from kg.model.evidence import Basis, Complaint
from kg.model.globs import FileTree
from kg.model.graph import Node
from kg.model.record import Record

Source = Literal["lsp", "lint", "sarif", "test", "drift", "review"]
State = Literal["open", "dismissed", "suppressed"]
SuppressionStatus = Literal["proposed", "active", "lifted"]
ANY = "*"  # as a key of `Version.needs`, the whole revision


class Origin(Struct, frozen=True):
    """Whose findings they are. With the basis in it, a client cannot replace a tool's by taking its name."""

    source: Source
    producer: str
    basis: Basis = "run"
    client: str | None = None  # who made a claim

    @property
    def key(self) -> str:
        return xxh3_64_hexdigest(msgspec.json.encode([self.source, self.producer, self.basis, self.client]))


class Reported(Complaint, frozen=True, omit_defaults=True):
    """A complaint, with what only some producers know."""

    key: str | None = None  # tells it from the rule's others in the file, in place of its text and message
    url: str | None = None  # where the rule is explained
    waiver: str | None = None  # why its own producer does not count it


class Placed(Struct, omit_defaults=True):
    id: str
    found: Reported
    about: str | None = None  # the id of the symbol around it
    mark: str | None = None  # of its line's text, by which the line is found after an edit


class Version(Struct):
    """What a producer found in one place, at one time."""

    needs: dict[str, str]  # the hash of each file that must be unchanged for it to be current
    revision: str
    time: str
    provenance: str  # such as an evidence id, or a report's name
    items: msgspec.Raw  # a list of Placed, decoded only where the graph does not have them yet

    def placed(self) -> list[Placed]:
        return msgspec.json.decode(self.items, type=list[Placed])

    def holds(self, hashes: Mapping[str, str]) -> bool:
        return all(hashes.get(path) == hash for path, hash in self.needs.items())


class Published(Record):
    """One producer's findings in a file or a test. Store it with `kg.actions.problems.publishing`."""

    KIND: ClassVar[str] = "problems"
    IN_GRAPH: ClassVar[bool] = True

    origin: Origin
    path: str | None
    test: str | None  # its ref
    versions: list[Version]  # oldest first; several, so that a revert or another work tree finds its own

    @property
    def group(self) -> str:
        return self.origin.key

    def version_for(self, hashes: Mapping[str, str]) -> Version:
        """The newest that is current, or else of this very file, or else of any."""

        def fit(version: Version) -> tuple[bool, bool]:
            is_this_file = self.path is not None and version.needs.get(self.path) == hashes.get(self.path)
            return version.holds(hashes), is_this_file

        return max(reversed(self.versions), key=fit)


class Suppression(Record, kw_only=True):
    """A decision to leave one problem, or a rule's problems, out of the list. No gate reads it."""

    KIND: ClassVar[str] = "suppression"
    IN_GRAPH: ClassVar[bool] = True

    status: SuppressionStatus
    reason: str
    by: str
    history: list[str]  # oldest first
    problem: str | None = None
    rule: str | None = None
    producer: str | None = None
    pattern: str | None = None  # a file, folder or glob

    def node(self) -> Node:
        extra = {name: getattr(self, name) for name in self.__struct_fields__ if name != "id"}
        return Node(f"suppression:{self.id}", "Suppression", self.id, extra=extra)

    @staticmethod
    def of(node: Node) -> "Suppression":
        return Suppression(id=node.ref, **(node.extra or {}))

    def covers(self, id: str, found: Reported, origin: Origin) -> bool:
        if self.problem:
            return self.problem == id
        return (
            (self.rule or "").casefold() == found.rule.casefold()
            and (self.producer or origin.producer).casefold() == origin.producer.casefold()
            and (not self.pattern or bool(found.path and FileTree([found.path]).match(self.pattern)))
        )


class Decisions:
    def __init__(self, suppressions: Iterable[Suppression]) -> None:
        self._by_subject: dict[str, list[Suppression]] = {}
        for each in sorted(suppressions, key=lambda each: each.id):
            if each.status != "lifted":
                self._by_subject.setdefault(each.problem or (each.rule or "").casefold(), []).append(each)

    def on(self, id: str, found: Reported, origin: Origin) -> Suppression | None:
        """One that is in force, or else one that is proposed."""
        near = (*self._by_subject.get(id, ()), *self._by_subject.get(found.rule.casefold(), ()))
        covering = (each for each in near if each.covers(id, found, origin))
        return min(covering, key=lambda each: each.status != "active", default=None)


class Sighting(NamedTuple):
    """What the findings of one version share."""

    origin: Origin
    revision: str
    time: str | None
    provenance: str
    is_current: bool

    def node(self, placed: Placed, decisions: Decisions) -> Node:
        found, origin = placed.found, self.origin
        decision = decisions.on(placed.id, found, origin)
        state: State = "suppressed" if found.waiver else "open"
        note = found.waiver
        if decision and decision.status == "active":
            state, note = (
                "dismissed" if decision.problem else "suppressed",
                f"{decision.by}: {decision.reason}",
            )
        elif decision and not note:
            note = f"{decision.by} proposes to hide it: {decision.reason}"
        extra = {
            **{name: getattr(origin, name) for name in origin.__struct_fields__},
            **{name: getattr(found, name) for name in ("severity", "rule", "message", "column", "url")},
            **{name: getattr(self, name) for name in ("revision", "time", "provenance")},
            "current": self.is_current,
            "state": state,
            "note": note,
            "suppression": decision and decision.id,
            "fix": found.fix.title if found.fix and self.is_current else None,
        }
        extra = {name: value for name, value in extra.items() if value is not None}
        return Node(problem_id(placed.id), "Problem", found.rule, found.path, line=found.line, extra=extra)


def problem_id(id: str) -> str:
    return f"problem:{id}"


def mark_of(line: str) -> str:
    """The same however it is indented or spaced."""
    return xxh3_64_hexdigest("".join(line.split()).encode())[:10]
