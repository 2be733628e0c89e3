"""Reads git's history: which files each commit changed."""

from collections.abc import Iterator

from kg.model.revision import Ancestry, Commit, FileChange, Log
from kg.model.text import shorten
from kg.repo.commits import parents_of
from kg.repo.git import Git

# Each option keeps a setting of the repository from running a program or changing the output.
_LOG = (
    *("--literal-pathspecs", "log", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-notes"),
    *("--no-color", "--no-relative", "--encoding=UTF-8", "-z", "--format=%x01%H%x02%P%x02%cI%x02%an%x02%s"),
)
_WITH_FILES = ("--no-merges", "--root", "--raw", "--no-abbrev")


def read_log(git: Git, tip: str, most: int, following: str | None = None) -> Log:
    """With `following`, only that file's commits, through its renames."""
    options = ("--follow", "-M", tip, "--", following) if following else ("--no-renames", tip, "--")
    fields = _fields(git, most, *_WITH_FILES, *options)
    log: Log = []
    is_known = True
    for field in fields:
        if field.startswith("\1"):
            commit, parents = _commit(field)
            log.append((commit, []))
            # Git shows a shallow clone's last commit as if it had added every file.
            is_known = bool(parents or following or not parents_of(git, commit.id))
        elif field.strip() and (change := _change(field, fields)) and is_known:
            log[-1][1].append(change)
    return log


def read_ancestry(git: Git, tip: str, most: int) -> Ancestry:
    listed = (_commit(field) for field in _fields(git, most, "--date-order", tip, "--") if field)
    return [(commit, parents or parents_of(git, commit.id)) for commit, parents in listed]


def _fields(git: Git, most: int, *options: str) -> Iterator[str]:
    return iter(git.run(*_LOG, f"--max-count={most}", *options).decode(errors="replace").split("\0"))


def _commit(field: str) -> tuple[Commit, list[str]]:
    id, parents, time, author, subject = field[1:].split("\2", 4)
    return Commit(id, time, shorten(author, 100), shorten(subject, 200)), parents.split()


def _change(header: str, fields: Iterator[str]) -> FileChange:
    _, _, old, new, status = header.split()
    path = next(fields)
    if status[0] in "RC":
        path = next(fields)
    return FileChange(path, old if old.strip("0") else None, new if new.strip("0") else None)
