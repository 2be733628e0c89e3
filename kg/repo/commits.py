"""Reads a commit, or what is staged, from git's objects, with no checkout."""

import re
from collections.abc import Iterator, Mapping, Sequence

from kg.model.errors import BadInput, KgError, Refused
from kg.repo import snapshot, submodules
from kg.repo.git import EXECUTABLE_MODE, Git, finish, split
from kg.repo.settings import SETTINGS_PATH, check_size, select
from kg.repo.snapshot import Snapshot

DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or in GitHub Actions set `fetch-depth: 0`."
_LINK_MODE, _DELETED_MODE = "120000", "000000"
_Entries = dict[str, tuple[str, str, str]]  # by path: the mode, the object and its size


def uncommitted_deletions(git: Git) -> list[str]:
    deleted = split(git.run("ls-files", "-z", "--deleted"))
    staged = staged_changes(git, head_commit(git))
    return [*deleted, *(path for path, (mode, _) in staged.items() if mode == _DELETED_MODE)]


def tracked_paths(git: Git) -> set[str]:
    return set(split(git.run("ls-files", "-z", "--cached")))


def resolve_commit(git: Git, name: str) -> str:
    try:
        commit = name.isprintable() and finish(git.start_resolving(name)).decode().strip()
    except Refused:
        raise
    except KgError:  # git dies on some forms, such as an upstream that is not set
        commit = None
    if not commit or not commit.isalnum():
        advice = DEEPEN if is_shallow(git) else "Give a commit, branch, tag or an id from `kg history`."
        raise BadInput(f"Unknown revision {name!r}. {advice}")
    return commit


def is_shallow(git: Git) -> bool:
    return git.run("rev-parse", "--is-shallow-repository").strip() == b"true"


def parents_of(git: Git, commit: str) -> list[str]:
    """A shallow clone's last commit has parents too, which are then not found."""
    header = git.run("cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
    return [line[7:].decode() for line in header if line.startswith(b"parent ")]


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.run("merge-base", one, other).decode().strip() or None


def branches(git: Git) -> dict[str, str]:
    """Local and remote ones, each with its commit."""
    listed = git.run(
        "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    rows = (line.split(" ") for line in listed.decode(errors="replace").split("\n") if line)
    return {name: commit for name, commit, pointer in rows if not pointer}


def present_branch(git: Git) -> str | None:
    return git.run("branch", "--show-current").decode(errors="replace").strip() or None


def name_at_origin(git: Git) -> str | None:
    """Such as `acme/shop`, which every clone agrees on."""
    url = git.run("config", "--get", "remote.origin.url").decode(errors="replace").strip()
    hosted = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:(?!//))/*(.+?)(?:\.git)?/*", url)
    return hosted[1] if hosted else None


def head_commit(git: Git) -> str | None:
    return finish(git.start_resolving("HEAD")).decode().strip() or None


def staged_changes(git: Git, head: str | None) -> dict[str, tuple[str, str]]:
    """By path, the new mode and object. Not a conflict, or a file that is only meant to be added."""
    base = head or git.run("hash-object", "-t", "tree", "--stdin").decode().strip()
    listed = split(git.run("diff-index", "--cached", "-z", "--no-renames", "--ita-invisible-in-index", base))
    rows = zip(map(str.split, listed[::2]), listed[1::2], strict=True)
    return {path: (mode, object_id) for (_, mode, _, object_id, status), path in rows if status != "U"}


def read_staged(git: Git, known: Mapping[str, str]) -> tuple[Snapshot, dict[str, str]]:
    """As `read_commit`, for the commit that would be made now."""
    head = head_commit(git)
    entries, changes = _entries_of(git, head) if head else {}, staged_changes(git, head)
    sizes = git.sizes([object_id for _, object_id in changes.values()])
    entries |= {path: (*change, size) for (path, change), size in zip(changes.items(), sizes, strict=True)}
    kept = {path: entry for path, entry in entries.items() if entry[0] != _DELETED_MODE}
    return _read_entries(git, kept, head, "what is staged", known)


def read_commit(git: Git, commit: str, known: Mapping[str, str]) -> tuple[Snapshot, dict[str, str]]:
    """The commit's files, and the SHA-256 of each blob that `known` lacked."""
    return _read_entries(git, _entries_of(git, commit), commit, f"commit {commit[:10]}", known)


def _entries_of(git: Git, commit: str) -> _Entries:
    entries = {}
    for line in split(git.run("ls-tree", "-r", "-z", "-l", "--full-tree", commit)):
        details, _, path = line.partition("\t")
        mode, _, object_id, size = details.split()
        entries[path] = mode, object_id, size
    return entries


def _read_entries(
    git: Git, entries: _Entries, commit: str | None, name: str, known: Mapping[str, str]
) -> tuple[Snapshot, dict[str, str]]:
    def read(paths: Sequence[str]) -> Iterator[bytes]:
        return git.blobs([entries[path][1] for path in paths])

    def not_read(path: str) -> str | None:
        mode, object_id, size = entries[path]
        if mode == submodules.MODE:
            return snapshot.NESTED + object_id * (submodules.LIST in entries)
        if not size.isdigit():
            raise KgError(f"{path} of {name} is not in this partial clone. Fetch it first.")
        return snapshot.name_large(size) if int(size) > snapshot.MAX_HASHED_BYTES else None

    has_settings = SETTINGS_PATH in entries and entries[SETTINGS_PATH][0] != _LINK_MODE
    try:
        if has_settings and (size := entries[SETTINGS_PATH][2]).isdigit():
            check_size(int(size))
        settings = b"".join(read([SETTINGS_PATH])) if has_settings and not not_read(SETTINGS_PATH) else None
        paths = select(list(entries), settings)
    except BadInput as error:
        raise BadInput(f"In {name}, {error.message}") from None
    files = {path: reason for path in paths if (reason := not_read(path))}
    wanted = [path for path in paths if path not in files]
    missing = list({entries[path][1] for path in wanted} - known.keys())
    learnt = {
        blob: snapshot.name_content(data) for blob, data in zip(missing, git.blobs(missing), strict=True)
    }
    for path in wanted:
        mode, blob, size = entries[path]
        content = (snapshot.LINK if mode == _LINK_MODE else "") + (learnt.get(blob) or known[blob])
        files[path] = content if int(size) <= snapshot.MAX_FILE_BYTES else snapshot.name_large(size, content)
    executables = frozenset(path for path in paths if entries[path][0] == EXECUTABLE_MODE)
    return Snapshot(snapshot.set_aside_bad_names(files), commit, read, executables), learnt
