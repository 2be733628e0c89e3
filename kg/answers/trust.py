"""Requests for approval, as a person sees them."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer, Page


class TrustRequest(Struct):
    id: str
    state: str  # pending, approved, denied, or revoked
    purpose: str
    covers: list[str]  # all that an approval allows, in printable ASCII
    once: bool  # an approval is used up by one retry
    asked_by: str
    asked_at: str
    decided_at: str | None

    def text(self) -> str:
        head = f"{self.id} {self.state}{' (for one use)' * self.once}: {self.purpose}"
        return "\n  ".join([head, *self.covers, f"asked by {self.asked_by} at {self.asked_at}"])


class TrustRequests(Answer):
    requests: Page[TrustRequest]

    def lines(self) -> Iterator[str]:
        yield from self.requests.lines(
            TrustRequest.text, "Operations", empty="Nothing has asked for approval."
        )
        if any(each.state == "pending" for each in self.requests.items):
            yield "A person decides with `kg trust approve ID` or `kg trust deny ID`."
