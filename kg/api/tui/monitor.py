"""Follows a workspace in threads, and reports what changes."""

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from kg.api.tui.panels import TOPICS, Panel
from kg.api.tui.requests import Request, plan_requests, program_requests
from kg.model.caller import Caller, called_by
from kg.model.faults import explained
from kg.model.revision import Revision
from kg.workspace import Workspace

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0
_PAUSE_PER_LOOK = 50  # so looking for changes takes 2% of a core at most, where the system reports none
_PROGRESS_SECONDS = 0.1
_STOP_SECONDS = 1


class State(Struct, frozen=True):
    """All that is shown."""

    revision: Revision | None = None
    work: str | None = "Reading the files"  # None when all is up to date
    error: str | None = None
    panels: dict[str, Panel] = {}
    outdated: frozenset[str] = frozenset()  # the panels that are of an earlier state
    programs: list[Request] = []
    plans: list[Request] = []
    requests_error: str | None = None


class Monitor:
    """Requests to run programs have their own thread and workspace, so that no build holds them up."""

    def __init__(self, opened: Callable[[], Workspace]) -> None:
        self._graph, self._desk = opened(), opened()
        self.root = self._graph.root
        self.state = State()
        self._report: Callable[[], object] = lambda: None
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._seen: dict[str, Hashable] = {}
        self._retries, self._progress_at = 0, 0.0
        self._threads = [
            threading.Thread(target=self._follow, args=each, daemon=True)
            for each in ((self._graph, self._look_at_graph), (self._desk, self._look_at_requests))
        ]

    def start(self, report: Callable[[], object]) -> None:
        """`report` is called in another thread after each change of `state`."""
        self._report = report
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """It does not wait long for a build, which is safe to abandon."""
        self._stopped.set()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(_STOP_SECONDS)

    def retry(self) -> None:
        self._retries += 1

    def decide(self, request: Request, *, approve: bool) -> None:
        """A plan's decision waits for the graph, and is refused if the files have changed."""
        if request.kind != "plan":
            self._desk.decide_request(request.id, approve=approve)
        else:
            self._graph.decide_plan(request.id, approve=approve)

    def _follow(self, workspace: Workspace, look: Callable[[], bool]) -> None:
        who = Caller(progress=self._progress, cancelled=self._stopped)
        with workspace, called_by(who):
            while not self._stopped.is_set():
                began = time.monotonic()
                cost = 0 if look() else time.monotonic() - began
                self._stopped.wait(min(max(_PAUSE_PER_LOOK * cost, _SHORTEST_PAUSE), _LONGEST_PAUSE))

    def _look_at_requests(self) -> bool:
        try:
            if has_changed := self._differs("requests", (self._desk.records_version(), self._retries)):
                self._set(programs=program_requests(self._desk), requests_error=None)
        except Exception as error:
            self._seen.pop("requests", None)
            self._set(programs=[], requests_error=str(explained(error)))
            return False
        return has_changed

    def _look_at_graph(self) -> bool:
        workspace = self._graph
        try:
            if "prepared" not in self._seen:
                workspace.prepare()
                self._seen["prepared"] = True
            records, (build, revision) = workspace.records_version(), workspace.graph_version()
        except Exception as error:
            self._seen.pop("graph", None)
            self._set(error=str(explained(error)), work=None, plans=[], outdated=frozenset(self.state.panels))
            return False
        is_new = self._differs("graph", (build, revision, self._retries))
        if not (self._differs("records", records) or is_new):
            self._set(work=None, outdated=frozenset())
            return False
        topics = [each for each in TOPICS if is_new or each.follows_records]
        outdated = frozenset(each.name for each in topics if is_new)
        self._set(revision=revision, work="Updating", error=None, outdated=outdated)
        plans = []
        with suppress(Exception):  # the panel of verification reads the same, and reports it
            plans = plan_requests(workspace)
        self._set(plans=plans)
        for topic in topics:
            if self._stopped.is_set():
                break
            panels, outdated = (
                self.state.panels | {topic.name: topic.panel(workspace)},
                outdated - {topic.name},
            )
            self._set(panels=panels, outdated=outdated, work="Updating")
        self._set(work=None, outdated=frozenset())
        return True

    def _differs(self, name: str, version: Hashable) -> bool:
        is_same = name in self._seen and self._seen[name] == version
        self._seen[name] = version
        return not is_same

    def _progress(self, stage: str, done: int, total: int) -> None:
        if (now := time.monotonic()) - self._progress_at > _PROGRESS_SECONDS:
            self._progress_at = now
            outdated = self.state.outdated or frozenset(self.state.panels)
            self._set(work=f"{stage} {done:,} of {total:,}", outdated=outdated)

    def _set(self, **changes: object) -> None:
        with self._lock:
            earlier, self.state = self.state, replace(self.state, **changes)
            has_changed = self.state != earlier
        if has_changed and not self._stopped.is_set():
            self._report()
