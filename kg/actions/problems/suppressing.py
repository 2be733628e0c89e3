"""Dismissing and suppressing. Only a person hides a problem: what a client asks for is a proposal."""

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from kg.model.caller import caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.problems import Suppression, SuppressionStatus
from kg.model.record import now
from kg.store.records import Records

MAX_OF_CLIENTS = 1000  # that no person has decided on
_MAX_HISTORY = 100


def suppress(
    records: Records,
    reason: str,
    *,
    problem: str | None = None,
    rule: str | None = None,
    producer: str | None = None,
    pattern: str | None = None,
) -> str:
    """Returns its id, which is the same for the same subject."""
    if not (reason := " ".join(reason.split())):
        raise BadInput("Give a reason, for whoever wonders later why it is hidden.")
    subject = [problem, *(each and each.casefold() for each in (rule, producer)), pattern]
    id, who = "S-" + xxh3_64_hexdigest(msgspec.json.encode(subject))[:10], caller()
    with records.changing():
        earlier = records.get(Suppression, id)
        if not who.is_operator:
            if earlier and earlier.status == "active":
                return id
            if (
                not earlier
                and sum(each.status != "active" for each in records.all(Suppression)) >= MAX_OF_CLIENTS
            ):
                raise Refused(f"{MAX_OF_CLIENTS:,} proposals were not accepted, which is the limit.")
        new = Suppression(
            id=id,
            status="proposed",
            reason=reason,
            by=who.name,
            history=earlier.history if earlier else [],
            problem=problem,
            rule=rule,
            producer=producer,
            pattern=pattern,
        )
        _change(records, new, "active" if who.is_operator else "proposed", reason)
    return id


def accept(records: Records, id: str) -> str:
    with records.changing():
        found = _found(records, id)
        if found.status != "active":
            _change(records, replace(found, by=caller().name), "active", found.reason)
    return found.id


def lift(records: Records, id: str) -> str:
    """A client may withdraw only what it proposed."""
    who = caller()
    with records.changing():
        found = _found(records, id)
        if not who.is_operator and (found.status == "active" or found.by != who.name):
            raise Refused(f"Only a person can undo {found.id}, with `kg problems restore`.")
        if found.status != "lifted":
            _change(records, found, "lifted", "")
    return found.id


def _found(records: Records, id: str) -> Suppression:
    if found := records.get(Suppression, "S-" + id.strip().lower().removeprefix("s-")):
        return found
    raise NotFound(f"There is no suppression {id[:80]!r}. `kg problems suppressions` lists them.")


def _change(records: Records, record: Suppression, status: SuppressionStatus, reason: str) -> None:
    if len(record.history) >= _MAX_HISTORY and not caller().is_operator:
        raise Refused(f"{record.id} has changed {_MAX_HISTORY} times. Only a person can change it again.")
    event = f"{now()} {status} by {caller().name}" + f": {reason}" * bool(reason)
    records.put(replace(record, status=status, history=[*record.history, event]))
