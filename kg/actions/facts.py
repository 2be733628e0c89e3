"""Records facts, and moves them from candidate to confirmed or retired."""

import hashlib
from collections.abc import Iterable

from kg.model.caller import caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.facts import Fact, FactEvent, FactStatus
from kg.model.record import now
from kg.store.records import Records

MAX_FACTS = 2000  # that are not retired


def record_fact(
    records: Records,
    term: str,
    aliases: list[str],
    meaning: str | None,
    about: list[str],
    scopes: list[str],
    source: str | None,
) -> Fact:
    """The same fact again is the one that is there, whatever has become of it."""
    term, meaning = " ".join(term.split()), " ".join((meaning or "").split()) or None
    aliases = [alias for alias in _distinct(aliases) if alias != term]
    about, scopes = sorted(set(about)), _distinct(scopes)
    if not any(map(str.isalnum, term)):
        raise BadInput("A fact needs a term: a word or a phrase.")
    if not (aliases or meaning or about):
        raise BadInput("A fact needs an alias, a meaning, or something that it is about.")
    id = "F-" + hashlib.sha256(repr((term, aliases, meaning, about, scopes)).encode()).hexdigest()[:10]
    with records.changing():
        if known := records.get(Fact, id):
            return known
        if sum(fact.status != "retired" for fact in records.all(Fact)) >= MAX_FACTS:
            raise Refused(f"There are {MAX_FACTS:,} facts already. Retire some first.")
        fact = Fact(id, term, aliases, meaning, about, scopes, source, [_event("candidate", None)])
        records.put(fact)
        return fact


def set_status(records: Records, id: str, status: FactStatus, note: str | None) -> Fact:
    with records.changing():
        fact = records.get(Fact, "F-" + id.strip().lower().removeprefix("fact:").removeprefix("f-"))
        if fact is None:
            raise NotFound(f"There is no fact {id!r}. See `kg facts`.")
        if fact.status == "confirmed" and not caller().is_operator:
            raise Refused(f"A person confirmed {fact.id}, so only a person can retire it: `kg facts retire`.")
        if fact.status != status:
            fact.history.append(_event(status, note))
            records.put(fact)
        return fact


def _event(status: FactStatus, note: str | None) -> FactEvent:
    return FactEvent(status, caller().name, now(), note and " ".join(note.split()))


def _distinct(texts: Iterable[str]) -> list[str]:
    return sorted({" ".join(text.split()) for text in texts} - {""})
