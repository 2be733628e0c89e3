"""Registered clients, and what the operator has granted them. Secrets are kept only as hashes."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from kg.model.errors import NotFound
from kg.model.record import Record, now
from kg.store.records import Records

Use = Literal["code", "access", "refresh"]

SECONDS: dict[Use, int] = {"code": 300, "access": 3600, "refresh": 30 * 24 * 3600}
MAX_UNAPPROVED, MAX_GRANTS = 100, 1000


class Client(Record):
    KIND: ClassVar[str] = "oauth-client"

    name: str  # its own word
    redirect_uris: list[str]
    grant_types: list[str]

    @property
    def short_id(self) -> str:
        return self.id.replace("-", "")[:12]


class Grant(Record):
    """One consent. Each of its secrets starts with its id, so one that is used twice gives itself away."""

    KIND: ClassVar[str] = "oauth-grant"

    client: str
    resource: str  # the audience
    challenge: str
    redirect_uri: str
    names_redirect: bool  # whether the request gave `redirect_uri`, which must then be repeated
    given: str
    live: dict[str, tuple[Use, float]]  # by hash, with the time of expiry
    powers: tuple[str, ...] = ()  # those that the operator was told of

    @property
    def group(self) -> str:
        return self.client

    @property
    def is_expired(self) -> bool:
        return all(expiry <= time.time() for _, expiry in self.live.values())

    def expiry(self, secret: str, use: Use) -> float | None:
        found, expiry = self.live.get(_hash(secret), (None, 0))
        return expiry if found == use else None

    def mint(self, use: Use) -> str:
        secret = f"{self.id}.{use}.{secrets.token_urlsafe(32)}"
        self.live[_hash(secret)] = use, time.time() + SECONDS[use]
        return secret


class Tokens(NamedTuple):
    access: str
    refresh: str | None


class Grants:
    def __init__(self, records: Records, powers: Sequence[str] = ()) -> None:
        """`powers` are the server's. A grant that was given for fewer does not hold."""
        self._records, self.powers = records, tuple(powers)

    def client(self, id: str) -> Client | None:
        return self._records.get(Client, id)

    def register(self, client: Client) -> None:
        """Anyone may register, so the oldest unapproved clients give way, and never an approved one."""
        with self._records.changing():
            self._records.add(client)
            approved = {grant.client for grant in self._pruned()}
            for waiting in [c for c in self._records.all(Client) if c.id not in approved][:-MAX_UNAPPROVED]:
                self._records.delete(Client, waiting.id)

    def consent(
        self, client: Client, resource: str, challenge: str, redirect_uri: str, names_redirect: bool
    ) -> str:
        """The authorization code."""
        id = secrets.token_hex(16)
        grant = Grant(
            id, client.id, resource, challenge, redirect_uri, names_redirect, now(), {}, self.powers
        )
        code = grant.mint("code")
        with self._records.changing():
            self._records.add(grant)
            self._pruned()
        return code

    def behind(self, secret: str) -> Grant | None:
        """The grant that a secret claims to be of. It proves nothing."""
        grant = self._records.get(Grant, secret.partition(".")[0]) if secret.isascii() else None
        return grant if grant and set(self.powers) <= set(grant.powers) else None

    def holder(self, token: str, resource: str) -> Client | None:
        """The client whose access token this is, if it is live and was issued for this resource."""
        grant = self.behind(token)
        if grant and grant.resource == resource and (grant.expiry(token, "access") or 0) > time.time():
            return self.client(grant.client)
        return None

    def exchange(self, secret: str, use: Use, *, refreshable: bool) -> Tokens | None:
        """Spends a code or a refresh token. One that is spent already may be stolen, and ends its grant."""
        with self._records.changing():
            grant = self.behind(secret)
            if not grant or (grant.expiry(secret, use) or 0) <= time.time():
                self.revoke(secret)
                return None
            # The last access token lives on, for requests that are under way.
            grant.live = dict([each for each in grant.live.items() if each[1][0] == "access"][-1:])
            tokens = Tokens(grant.mint("access"), grant.mint("refresh") if refreshable else None)
            self._records.put(grant)
            return tokens

    def revoke(self, secret: str) -> None:
        if grant := self.behind(secret):
            self._records.delete(Grant, grant.id)

    def approved(self) -> list[tuple[Client, Grant]]:
        grants = [grant for grant in self._records.all(Grant) if not grant.is_expired]
        return [(client, grant) for grant in grants if (client := self.client(grant.client))]

    def withdraw(self, id: str) -> None:
        """Ends all of a client's grants."""
        with self._records.changing():
            found = [grant for client, grant in self.approved() if id in (client.id, client.short_id)]
            if not found:
                raise NotFound(f"No approved client has the id {id[:80]!r}. `kg serve clients` lists them.")
            for grant in found:
                self._records.delete(Grant, grant.id)

    def _pruned(self) -> list[Grant]:
        grants = self._records.all(Grant)
        kept = [grant for grant in grants if not grant.is_expired][-MAX_GRANTS:]
        for id in {grant.id for grant in grants} - {grant.id for grant in kept}:
            self._records.delete(Grant, id)
        return kept


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
