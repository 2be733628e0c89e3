"""The one way in for evidence. It keeps every record, and notes which ones count."""

from collections.abc import Sequence

from kg.model.caller import caller
from kg.model.errors import Refused
from kg.model.evidence import Complaint, Complaints, Evidence, Standing
from kg.model.record import Record
from kg.store.records import Records

MAX_CLAIMS = 1000  # at one revision
_MAX_NEWEST_TESTS, _MAX_NEWEST_OTHERS = 5000, 200


def keep(records: Records, evidence: Sequence[Evidence], attached: Sequence[Record] = ()) -> None:
    """Stores it all or none of it. A check goes before the evidence of its tests."""
    if not caller().is_operator and any(each.basis in ("import", "person") for each in evidence):
        raise Refused("Only a person can vouch for evidence. What a client submits is a claim.")
    counting = [each for each in evidence if not each.void]
    with records.changing():
        for record in (*evidence, *attached):
            if not records.add(record):
                raise Refused(f"Evidence {record.id} exists, and evidence never changes.")
        for revision in dict.fromkeys(each.group for each in counting):
            new = [each for each in counting if each.group == revision]
            records.put(Standing(revision, _superseded_by(new, standing(records, revision))))
        if counting:
            records.put(Standing(Standing.NEWEST, _newest([*standing(records, Standing.NEWEST), *counting])))


def standing(records: Records, revision: str) -> list[Evidence]:
    """Each producer's latest on each subject at a revision, oldest first."""
    found = records.get(Standing, revision)
    return found.evidence if found else []


def complaints(records: Records, revision: str) -> list[tuple[Evidence, list[Complaint]]]:
    """The failed tests and linters' findings behind each check and stage that counts at a revision."""
    checks = [each for each in standing(records, revision) if each.kind in ("check", "stage")]
    return [(each, found.items) for each in checks if (found := records.get(Complaints, each.id))]


def _superseded_by(new: list[Evidence], earlier: list[Evidence]) -> list[Evidence]:
    # A test that a later full run did not reach no longer has that producer's word.
    rerun = {each.producer for each in new if (each.kind, each.basis, each.depth) == ("check", "run", "full")}
    # What the operator brings from a producer settles what clients have said in its name.
    vouched = {(each.subject, each.producer) for each in new if each.basis == "import"}
    kept = [
        each
        for each in earlier
        if not (each.basis == "run" and each.producer in rerun and each.kind == "test")
        and not (each.client is not None and (each.subject, each.producer) in vouched)
    ]
    latest: dict[tuple[object, ...], Evidence] = {}
    for each in (*kept, *new):
        key = (*_source(each), each.plan)
        for replaced in {"quick", each.depth}:  # a full run replaces a quick one, never the reverse
            latest.pop((*key, replaced), None)
        latest[*key, each.depth] = each
    claims = sum(each.basis == "claim" for each in latest.values())
    if claims > MAX_CLAIMS:
        raise Refused(f"This revision has {MAX_CLAIMS:,} claims of different producers, which is the limit.")
    return list(latest.values())


def _newest(evidence: list[Evidence]) -> list[Evidence]:
    latest: dict[tuple[object, ...], Evidence] = {}
    for each in evidence:
        latest.pop(_source(each), None)
        latest[_source(each)] = each
    tests = [each for each in latest.values() if each.kind == "test"]
    others = [each for each in latest.values() if each.kind != "test"]
    return others[-_MAX_NEWEST_OTHERS:] + tests[-_MAX_NEWEST_TESTS:]


def _source(evidence: Evidence) -> tuple[object, ...]:
    """A claim cannot replace a run, or another client's claim, by taking its producer's name."""
    return evidence.kind, evidence.subject, evidence.producer, evidence.basis, evidence.client
