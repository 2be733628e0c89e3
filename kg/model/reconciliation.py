"""The work that brings code, design and proof together again."""

from typing import ClassVar, Literal

from msgspec import Struct, field

from kg.model.caller import caller
from kg.model.plans import Lease
from kg.model.record import Record, now

WorkKind = Literal["design", "implementation"]
Action = Literal["edit_design", "edit_code", "remove_dependency", "update_use", "make_pass", "add_test"]


class Intent(Struct, frozen=True):
    """A place to change, and what for. Making the edit is the worker's job."""

    action: Action
    path: str | None
    line: int | None
    symbol: str | None
    detail: str

    def text(self) -> str:
        place = (self.symbol or self.path or "") + f":{self.line}" * bool(self.line)
        return f"{self.action} {place}".strip() + f": {self.detail}" * bool(self.detail)


class Need(Struct, frozen=True):
    """Something to do, as one revision shows it."""

    key: str  # the same at every revision
    source: Literal["design", "drift", "impact", "risk", "evidence"]
    kind: WorkKind
    phase: int  # it waits for the earlier phases of its components; all wait for phase 0
    required: bool  # it cannot be done while it still shows. Otherwise its worker's word is enough
    title: str
    step: str
    components: list[str]
    intents: list[Intent]
    finding: str | None = None  # the id that `kg drift` gives it


class Work(Struct):
    id: str
    need: Need
    state: Literal["open", "failed", "done", "resolved"] = "open"  # resolved: it went away with no submission
    lease: Lease | None = None
    attempts: int = 0
    summary: str = ""
    evidence: str | None = None

    @property
    def is_finished(self) -> bool:
        return self.state in ("done", "resolved")

    @property
    def is_claimed(self) -> bool:
        return self.state == "open" and self.lease is not None and self.lease.is_live

    def waits_for(self, other: "Work") -> bool:
        """Phases only rise, so there is no cycle. A failure in no component may come from any."""
        mine, theirs = self.need, other.need
        is_general = theirs.phase == 0 or (mine.source == "evidence" and not mine.components)
        is_related = is_general or not set(mine.components).isdisjoint(theirs.components)
        return theirs.phase < mine.phase and is_related


class Event(Struct, frozen=True):
    what: str
    by: str = field(default_factory=lambda: caller().name)
    time: str = field(default_factory=now)

    def text(self) -> str:
        return f"{self.time} {self.what} [{self.by}]"


class Reconciliation(Record, kw_only=True):
    """It follows its work tree through edits, while its base stays."""

    KIND: ClassVar[str] = "reconciliation"

    root: str
    base: str
    surveyed: str = ""  # the revision that its tasks were last held against
    risk: str = "none"
    affected: int = 0  # the dependents of the change
    design: list[str] = field(default_factory=list)  # the items that the change affects
    criteria: list[str] = field(default_factory=list)  # to be proven before it is complete
    work: list[Work] = field(default_factory=list)
    left_out: int = 0  # needs that become tasks once there is room
    plan: str | None = None
    events: list[Event] = field(default_factory=list)
    time: str = field(default_factory=now)

    @property
    def group(self) -> str:
        return self.root

    @property
    def is_worked_off(self) -> bool:
        return not self.left_out and all(each.is_finished for each in self.work)

    def state_of(self, work: Work) -> str:
        if work.state != "open":
            return work.state
        if work.is_claimed:
            return "claimed"
        return "waiting" if any(work.waits_for(e) and not e.is_finished for e in self.work) else "runnable"
