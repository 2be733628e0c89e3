"""Writes kg's own files in a repository, and nowhere else."""

import os
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer
from kg.model.errors import KgError, Refused
from kg.repo.location import write_atomically


class ProjectFile(Struct):
    path: str
    state: str  # written, proposed (where writing is off), or kept (it was there)
    content: str | None  # of one that is proposed


class Written(Answer):
    files: list[ProjectFile]
    summary: str

    def lines(self) -> Iterator[str]:
        for file in self.files:
            yield f"{file.state} {file.path}" + (f":\n{file.content}" if file.content else "")
        if any(file.state == "proposed" for file in self.files):
            yield "Nothing was written: save the proposed files, or start the server with --allow-write."
        yield self.summary


def put(root: str, path: str, content: str, *, writable: bool, replace: bool) -> ProjectFile:
    target = os.path.join(root, path)
    if os.path.lexists(target) and not replace:
        return ProjectFile(path, "kept", None)
    if not writable:
        return ProjectFile(path, "proposed", content)
    if os.path.realpath(target) != target:
        raise Refused(f"{path} is behind a symbolic link, which could lead out of the repository.")
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        if replace:
            write_atomically(target, content.encode())
        else:
            with open(target, "xb") as file:
                file.write(content.encode())
    except OSError as error:
        raise KgError(f"Cannot write {path}: {error.strerror}.") from None
    return ProjectFile(path, "written", None)
