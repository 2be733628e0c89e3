"""For a live view: whether anything has changed, and the requests, which must not wait for a build."""

from collections.abc import Hashable

from kg.answers.trust import TrustRequest
from kg.model.caller import caller
from kg.model.errors import Refused
from kg.model.revision import Revision
from kg.workspace.plans import PlanOperations


class Watching(PlanOperations):
    def graph_version(self) -> tuple[str, Revision]:
        """Brings the graph up to date. It differs whenever the graph does."""
        with self._reading(None) as [reader]:
            return reader.build_id, reader.revision

    def records_version(self) -> Hashable:
        """It differs whenever a record does, such as a request or a plan. It indexes nothing."""
        with self._lock:
            if not self.has_checkout:
                return None
            self._follow_location()
            return self._records.version()

    def waiting_requests(self) -> list[TrustRequest]:
        """The oldest first. It indexes nothing."""
        return [each for each in reversed(self._trust().requests()) if each.state == "pending"]

    def decide_request(self, id: str, *, approve: bool) -> None:
        """Only while it waits, so that a decision made elsewhere is not overturned unseen."""
        if not caller().is_operator:
            raise Refused("Only a person can decide a request.")
        trust = self._trust()
        with self._records.changing():
            if not any(each.id == id and each.state == "pending" for each in trust.requests()):
                raise Refused(f"{id} no longer waits. `kg trust` shows what became of it.")
            trust.decide([id], "approved" if approve else "denied")

    def decide_plan(self, id: str, *, approve: bool) -> None:
        """Likewise only while it waits."""
        with self._lock:
            plan = self.plan_status(id, limit=1).plan
            if plan.approval != "pending":
                raise Refused(f"{id} no longer waits. `kg plan status {id}` shows what became of it.")
            (self.plan_approve if approve else self.plan_deny)(id)

    def plan_files(self, id: str) -> list[str]:
        """The changed files that a plan is about."""
        from kg.actions.plans.reviews import plan_named

        return plan_named(self._records, id).files
