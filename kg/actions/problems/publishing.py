"""The one way in for problems. A producer that publishes again replaces its own, and no one else's."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

import msgspec
from msgspec.structs import asdict, replace

from kg.answers.derived import dependencies_of, files_of
from kg.answers.problems.identity import placed
from kg.model.caller import caller
from kg.model.errors import NotFound, Refused
from kg.model.evidence import Complaint
from kg.model.problems import ANY, Origin, Placed, Published, Reported, Source, Version
from kg.model.record import now
from kg.store.reader import GraphReader
from kg.store.records import Records

# What a finding depends on: its file, also the files that it imports and calls, or every file.
Reach = Literal["file", "imports", "revision"]
MAX_FINDINGS = 100_000  # in one publication
MAX_CLAIMED_PLACES = 20_000
_KEPT_VERSIONS = 4
_KEPT_ABSENT = (
    1000  # a producer's places in files that are gone, which a revert or another branch may bring back
)


def brought(source: Source, producer: str) -> Origin:
    """Of findings that kg did not see made. A client's are its claim."""
    who = caller()
    if who.is_operator:
        return Origin(source, producer, "person" if source == "review" else "import")
    return Origin(source, producer, "claim", who.name)


def publish(
    records: Records,
    reader: GraphReader,
    origin: Origin,
    found: Iterable[Complaint],
    *,
    provenance: str,
    places: Collection[str] | None = None,
    reach: Reach = "file",
    outdated: Collection[str] = (),
    settings: Collection[str] = (),
) -> None:
    """`reader` is of the revision that the producer looked at. It is unscreened for what kg ran. For what a
    model hands in it is screened, or the outcome would confirm a guess at withheld text.

    `places` are the paths and tests' refs that it looked at, with "" for what is in no file. By default it
    looked at everything. Its findings in the `outdated` files are about some other version of them. All of
    them also depend on the files of its `settings`.
    """
    files, revision = files_of(reader), reader.revision.id
    by_path: dict[str | None, list[Reported]] = defaultdict(list)
    for count, each in enumerate(found):
        if count == MAX_FINDINGS:
            raise Refused(f"{origin.producer} has over {MAX_FINDINGS:,} findings, which is the limit.")
        reported = each if isinstance(each, Reported) else Reported(**asdict(each))
        if reported.path not in files:
            reported = replace(reported, path=None, line=None, column=None, symbol=None, fix=None)
        by_path[reported.path].append(reported)
    new: dict[tuple[str | None, str | None], list[Placed]] = defaultdict(list)
    for path, reports in by_path.items():
        for item in placed(reader, origin, path, reports):
            new[path, item.found.symbol].append(replace(item, mark=None) if path in outdated else item)

    def needs(path: str | None) -> dict[str, str]:
        if path not in files or path in outdated:
            return {path: ""} if path else {ANY: revision}
        used = [each[0] for each in dependencies_of(reader).get(path, ())] if reach == "imports" else []
        hashes = {each: files[each].get("sha256") or "" for each in (path, *used, *settings) if each in files}
        return hashes | ({ANY: revision} if reach == "revision" else {})

    with records.changing():
        earlier = {(each.path, each.test): each for each in records.all(Published, origin.key)}
        looked_at = [
            (path, test) for path, test in earlier if places is None or (test or path or "") in places
        ]
        for path, test in dict.fromkeys([*new, *looked_at]):
            items = msgspec.Raw(msgspec.json.encode(new.get((path, test), [])))
            kind = "claim" if origin.basis == "claim" else "found"
            record = earlier.get((path, test)) or Published(
                f"{kind}:{origin.key}:{test or path or ''}", origin, path, test, []
            )
            _add(records, record, Version(needs(path), revision, now(), provenance, items))
        if reader.revision.origin == "worktree":
            absent = [each for each in earlier.values() if each.path and each.path not in files]
            for old in sorted(absent, key=lambda each: each.versions[-1].time)[:-_KEPT_ABSENT]:
                records.delete(Published, old.id)
        if origin.basis == "claim" and (
            sum(id.startswith("claim:") for id in records.ids(Published)) > MAX_CLAIMED_PLACES
        ):
            raise Refused(
                f"Clients have claimed problems in {MAX_CLAIMED_PLACES:,} places, which is the limit. "
                "A person can remove some with `kg problems forget`."
            )


def forget(records: Records, producer: str) -> None:
    with records.changing():
        published = records.all(Published)
        own = [each for each in published if each.origin.producer.casefold() == producer.strip().casefold()]
        if not own:
            names = sorted({each.origin.producer for each in published})
            raise NotFound(f"No problem is kept from {producer[:80]!r}.", names[:30])
        for each in own:
            records.delete(Published, each.id)


def _add(records: Records, record: Published, version: Version) -> None:
    if any((last.needs, last.items) == (version.needs, version.items) for last in record.versions[-1:]):
        return  # nothing new, so the graph need not change
    versions = [*(each for each in record.versions if each.needs != version.needs), version][-_KEPT_VERSIONS:]
    if any(bytes(each.items) != b"[]" for each in versions):
        records.put(replace(record, versions=versions))
    else:
        records.delete(Published, record.id)
