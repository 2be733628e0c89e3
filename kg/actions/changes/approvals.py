"""What a person must approve of a write: deletions, and changes that make git ignore less."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.actions.changes.ledger import Ledger
from kg.model.changes import PlannedFile
from kg.model.text import clean_source
from kg.repo.tree import FOLDER


class Asked(NamedTuple):
    """One approval covers it all. With no details, none is needed."""

    purpose: str
    details: dict[str, str]


def for_applying(ledger: Ledger, files: Sequence[PlannedFile]) -> Asked:
    """A person has seen the files that they accepted."""
    sources, own = {f.moved_from for f in files}, [f for f in files if f.state != "accepted"]
    deleted = [f for f in own if f.base and not f.result and f.path not in sources]
    opened = [(f.path, f.base, f.result) for f in own if f.result or f.path in sources]
    return _asked(ledger, deleted, _uncovering(ledger, opened))


def for_undoing(ledger: Ledger, files: Sequence[PlannedFile]) -> Asked:
    return _asked(ledger, [], _uncovering(ledger, [(f.path, f.result, f.base) for f in files]))


def for_deleting(ledger: Ledger, files: Sequence[PlannedFile]) -> Asked:
    return _asked(ledger, files, {})


def _asked(ledger: Ledger, deleted: Sequence[PlannedFile], uncovering: dict[str, str]) -> Asked:
    gone, purposes = {f"delete {file.path}": ledger.safe(file.base) or "" for file in deleted}, []
    if gone:
        kind = "an empty folder" if set(gone.values()) == {FOLDER} else "a file"
        purposes.append(f"delete {kind if len(gone) == 1 else f'{len(gone)} files'}")
    if uncovering:
        purposes.append("make git ignore less, which opens those files to models")
    return Asked(" and ".join(purposes), gone | uncovering)


def _uncovering(ledger: Ledger, writes: Sequence[tuple[str, str | None, str | None]]) -> dict[str, str]:
    """Of paths with the hashes that they go from and to, those that could open ignored files."""
    return {
        f"change {path}": new or old or ""
        for path, old, new in writes
        if path.rpartition("/")[2].casefold() == ".gitignore"
        and _uncovers(ledger.data(old), ledger.data(new))
    }


def _uncovers(before: bytes | None, after: bytes | None) -> bool:
    """Whether a change to a `.gitignore` does more than add to what is ignored."""
    old, new = (
        [line for line in clean_source(data or b"").split(b"\n") if line and not line.startswith(b"#")]
        for data in (before, after)
    )
    for line in new:
        if old[:1] == [line]:
            del old[0]
        elif line.startswith(b"!"):
            return True
    return bool(old)
