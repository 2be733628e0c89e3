"""Reads git's history: which files each commit changed."""

from collections.abc import Iterator
from typing import NamedTuple

from kg.model.revision import Commit
from kg.model.text import shorten
from kg.repo.git import Git

# Each option keeps a setting of the repository from running a program or changing the output.
_LOG = (
    *("--literal-pathspecs", "log", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-notes"),
    *(
        "--no-color",
        "--no-relative",
        "--encoding=UTF-8",
        "--no-merges",
        "--root",
        "-z",
        "--raw",
        "--no-abbrev",
    ),
    "--format=%x01%H%x02%cI%x02%an%x02%s",
)


class FileChange(NamedTuple):
    path: str
    old_blob: str | None
    new_blob: str | None


Log = list[tuple[Commit, list[FileChange]]]  # newest first


def read_log(git: Git, tip: str, most: int, following: str | None = None) -> Log:
    """With `following`, only that file's commits, through its renames."""
    options = ("--follow", "-M", tip, "--", following) if following else ("--no-renames", tip, "--")
    fields = iter(git.run(*_LOG, f"--max-count={most}", *options).decode(errors="replace").split("\0"))
    log: Log = []
    for field in fields:
        if field.startswith("\1"):
            id, time, author, subject = field[1:].split("\2", 3)
            log.append((Commit(id, time, shorten(author, 100), shorten(subject, 200)), []))
        elif field.strip():
            log[-1][1].append(_change(field, fields))
    return log


def _change(header: str, fields: Iterator[str]) -> FileChange:
    _, _, old, new, status = header.split()
    path = next(fields)
    if status[0] in "RC":
        path = next(fields)
    return FileChange(path, old if old.strip("0") else None, new if new.strip("0") else None)
