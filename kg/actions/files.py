"""kg's own files in a repository. They are proposed here, and written as a change set."""

import os
from collections.abc import Iterator

from msgspec import Struct

from kg.answers.replies import Answer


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


def proposal(root: str, path: str, content: str, *, replace: bool) -> ProjectFile:
    if os.path.lexists(os.path.join(root, path)) and not replace:
        return ProjectFile(path, "kept", None)
    return ProjectFile(path, "proposed", content)
