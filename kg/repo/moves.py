"""State is named after a repository's path. This makes it follow a repository that has been moved.

Each state folder holds a claim, which says how to know its repository again. A copy looks the same as the
original, so records pass to a new place only once the old one no longer has the repository.
"""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from kg.model.errors import KgError
from kg.model.record import RECORDS_FILE

_CLAIM, _CARRIED, _ORIGINAL = "claim-", "carried-", "original"
_AT_FDCWD, _STATX_BTIME, _BTIME_BYTES = -100, 0x800, slice(80, 92)


class Claim(NamedTuple):
    path: str  # git's common folder, or a root with no git
    identity: str  # a move within one disk keeps it, and no copy has it
    origin: str  # a hash of the reflog's first line, which parts two clones that were made in one instant


def birthmark(path: str) -> str:
    """The same after a move, and another for each clone. Empty where the system cannot tell."""
    if written := _written_once(path):  # also a move to another disk keeps its time
        return str(written.st_mtime_ns)
    with suppress(OSError):  # a deleted folder's inode is given out again, so that alone will not do
        status = os.stat(path)
        if born := getattr(status, "st_birthtime", None) or _linux_birth(path):
            return f"{status.st_ino}-{born}"
    return ""


def follow_move(state: str, path: str, mark: str) -> None:
    """Brings the records of the repository at `path` to `state`, if they are elsewhere."""
    own, claim = _claim_for(path), os.path.join(state, _CLAIM + mark)
    if _read(claim) == own and not _outlives_its_original(state, mark):
        return
    with _moving(state):
        left, original = _earlier_claims(state, own, mark) if mark else (None, None)
        if left:
            _take_over(state, own, left)
        with suppress(OSError):  # on a full disk, questions are still answered
            _write(claim, own)
            if original and not _has_records(state):
                _write(os.path.join(state, _ORIGINAL), original)
            else:
                os.unlink(os.path.join(state, _ORIGINAL))


def hand_over(earlier: str, state: str) -> None:
    """For a folder that has gained or lost its git, and so its state's name."""
    if _has_records(earlier) and not _has_records(state):
        with _moving(state):
            if _has_records(earlier):  # or another process has done it
                _put_in_place(earlier, state)


@contextmanager
def _moving(state: str) -> Iterator[None]:
    try:
        with open(os.path.join(os.path.dirname(state), "moves.lock"), "ab") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise KgError(f"Cannot bring this repository's records to {state}: {error.strerror}.") from None


def _outlives_its_original(state: str, mark: str) -> bool:
    """People move to another disk by making a copy, trying it, and only then deleting the original."""
    original = _read(os.path.join(state, _ORIGINAL))
    return original is not None and birthmark(original.path) != mark


def _earlier_claims(state: str, own: Claim, mark: str) -> tuple[str | None, Claim | None]:
    """The claim of the state that should replace `state`, and that of an original which is still in place."""
    if _has_records(state) and not _claims_in(state):  # of an earlier kg, at this very path
        return None, None
    home, found, original = os.path.dirname(state), [], None
    last_here = _read(os.path.join(state, _CLAIM + mark)) if _has_records(state) else None
    for folder in (os.path.join(home, name) for name in os.listdir(home)):
        old = _read(claim := os.path.join(folder, _CLAIM + mark))
        if not old or (old.identity != own.identity and old.origin != own.origin):
            continue
        is_renamed, has_records = old.identity == own.identity, _has_records(folder)
        if old.path != own.path and birthmark(old.path) == mark:
            original = old if has_records else original
            continue
        if has_records:
            fits = is_renamed or not last_here or os.path.exists(_carried(folder, last_here))
        else:  # a graph alone is worth bringing, but not at the cost of records
            fits = is_renamed and not _has_records(state)
        found += [(has_records, is_renamed, os.stat(claim).st_mtime_ns, claim)] * fits
    best = max(found)[-1] if found else None
    return best if best and os.path.dirname(best) != state else None, original


def _take_over(state: str, own: Claim, claim: str) -> None:
    earlier, old = os.path.dirname(claim), _read(claim)
    is_renamed = old is not None and old.identity == own.identity
    # Another repository may use that state by now, or the original of a copy be on a disk that is away.
    taken = earlier if is_renamed and len(_claims_in(earlier)) == 1 else _copy_of(earlier, state + ".new")
    if old and not is_renamed:
        _write(_carried(taken, old), old)
    _put_in_place(taken, state)
    if is_renamed and taken != earlier:
        os.unlink(claim)


def _carried(state: str, claim: Claim) -> str:
    """A file that says these records went on from that claim's, so they replace those on their way back."""
    return os.path.join(state, _CARRIED + xxh3_64_hexdigest(os.fsencode(claim.path + claim.identity)))


def _put_in_place(taken: str, state: str) -> None:
    if os.listdir(state):  # an earlier repository's at this path, which may still come for it
        os.rename(state, f"{state}-{os.urandom(4).hex()}")
    os.rename(taken, state)


def _copy_of(state: str, copy: str) -> str:
    """Only what cannot be rebuilt."""
    import shutil

    import apsw

    shutil.rmtree(copy, ignore_errors=True)
    os.mkdir(copy, 0o700)
    for name in os.listdir(state):
        if name.startswith(("tree-", "journal-", _CARRIED)):
            shutil.copy(os.path.join(state, name), copy)
    if _has_records(state):
        path = os.path.join(state, RECORDS_FILE)
        try:
            records, target = apsw.Connection(path), apsw.Connection(os.path.join(copy, RECORDS_FILE))
            records.set_busy_timeout(60_000)
            with target.backup("main", records, "main") as backup:
                backup.step()
            target.close()
            records.close()
        except apsw.Error as error:
            raise KgError(f"Cannot copy {path}, the records of this repository: {error}.") from None
    return copy


def _claim_for(path: str) -> Claim:
    first = b""
    with suppress(OSError), open(os.open(f"{path}/logs/HEAD", os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        first = file.readline(1000)
    status = _written_once(path)
    return Claim(path, f"{status.st_ino}-{status.st_ctime_ns}" if status else "", xxh3_64_hexdigest(first))


def _written_once(path: str) -> os.stat_result | None:
    """A file that git makes with a repository, and never touches again."""
    with suppress(OSError):
        return os.stat(f"{path}/description") if os.path.isdir(f"{path}/objects") else None
    return None


def _read(claim: str) -> Claim | None:
    with suppress(OSError, TypeError), open(claim, "rb") as file:
        return Claim(*os.fsdecode(file.read()).split("\0"))
    return None


def _write(path: str, claim: Claim) -> None:
    with open(path, "wb") as file:
        file.write(os.fsencode("\0".join(claim)))


def _claims_in(state: str) -> list[str]:
    return [name for name in os.listdir(state) if name.startswith(_CLAIM)]


def _has_records(state: str) -> bool:
    return os.path.exists(os.path.join(state, RECORDS_FILE))


def _linux_birth(path: str) -> str | None:
    """Only statx tells it, which Python does not wrap."""
    import ctypes

    found, statx = ctypes.create_string_buffer(256), getattr(ctypes.CDLL(None), "statx", None)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, found):
        return None
    return (
        found.raw[_BTIME_BYTES].hex() if int.from_bytes(found.raw[:4], sys.byteorder) & _STATX_BTIME else None
    )
