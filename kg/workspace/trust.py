"""Approvals: what other operations ask for, and how a person decides."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from kg.answers.trust import TrustRequest, TrustRequests
from kg.model.operation import operation
from kg.workspace.arguments import Limit, Offset
from kg.workspace.revisions import Revisions

if TYPE_CHECKING:
    from kg.actions.trust import Trust
    from kg.repo.runner import Command, Permit

_MAX_IDS = 200
Ids = Annotated[list[str], Meta(description="as `kg trust` shows them", min_length=1, max_length=_MAX_IDS)]


class TrustOperations(Revisions):
    @operation(tool="authorization_status", example="kg trust", needs="checkout")
    def trust(self, *, limit: Limit = 20, offset: Offset = 0) -> TrustRequests:
        """The operations that wait for a person's approval, and those that were approved or denied."""
        return self._trust_reply(lambda trust: trust.requests(), limit, offset)

    @operation(tool=None, example="kg trust approve ID", effect="records", operator=True)
    def trust_approve(self, ids: Ids) -> TrustRequests:
        """Allow exactly these operations. A program that is allowed can do all that you can."""
        return self._trust_reply(lambda trust: trust.decide(ids, "approved"))

    @operation(tool=None, example="kg trust deny ID", effect="records", operator=True)
    def trust_deny(self, ids: Ids) -> TrustRequests:
        """Refuse these operations from now on, even with --allow-risky-exec."""
        return self._trust_reply(lambda trust: trust.decide(ids, "denied"))

    @operation(tool=None, example="kg trust revoke ID", effect="records", operator=True)
    def trust_revoke(self, ids: Ids) -> TrustRequests:
        """Forget an approval or a denial, so that the operation must ask again."""
        return self._trust_reply(lambda trust: trust.revoke(ids))

    def _permit(self, commands: Sequence["Command"]) -> list["Permit"]:
        """What the runner needs for each. Or it files a request for all that lack approval, and refuses."""
        return self._trust().permit(commands)

    def _is_permitted(self, command: "Command") -> bool:
        return self._trust().is_permitted(command)

    def _permit_once(self, purpose: str, details: dict[str, str]) -> None:
        """Returns once for each approval of exactly these details, such as a path and its hash."""
        self._trust().permit_once(purpose, details)

    def _trust(self) -> "Trust":
        from kg.actions.trust import Trust

        with self._lock:
            self._follow_location()
            return Trust(self._records, self.root, self._allow_risky_exec, self._location.birthmark)

    def _trust_reply(
        self, act: Callable[["Trust"], list[TrustRequest]], limit: int = _MAX_IDS, offset: int = 0
    ) -> TrustRequests:
        revision = self._revision()
        return TrustRequests(revision, self._window(limit, offset).cut(act(self._trust())))
