"""A pack, the request for one, and its status."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from kg.answers.replies import Answer
from kg.model.revision import Revision
from kg.model.text import counted

Action = Literal["explain", "review", "tests", "commit_message", "pull_request", "resolve_conflict"]


class PackRequest(Struct, array_like=True):
    action: Action
    target: str | None
    base: str | None
    at: str | None
    max_bytes: int
    for_model: bool
    digest: str = ""
    marks: bytes = b""


class PackPart(Struct):
    kind: str  # source, diff, conflict, instructions, commits, design, or the name of a question
    title: str
    provenance: str  # file, git, design or graph
    text: str
    path: str | None = None
    file_sha256: str | None = None
    sha256: str = ""  # of `text`
    complete: bool = True

    def heading(self) -> str:
        origin = f"file {self.path} sha256 {self.file_sha256}" if self.file_sha256 else self.provenance
        return f"{self.kind}: {self.title}{' (cut short)' * (not self.complete)} [from {origin}]"

    def fenced(self) -> str:
        """With a fence that its text cannot close."""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.text))])
        return f"## {' '.join(self.heading().split())}\n{fence}\n{self.text}\n{fence}"


class Pack(Answer):
    action: str
    base: Revision | None
    parts: list[PackPart]
    left_out: int  # parts; the digest covers them too
    left_out_titles: list[str]  # the first few
    digest: str
    handle: str  # give this to `pack_status`

    def lines(self) -> Iterator[str]:
        yield f"Context pack for {self.action}, {counted(len(self.parts), 'part')}, digest {self.digest}"
        yield from (part.fenced() for part in self.parts)
        if self.left_out:
            yield (
                f"Left out, for a greater budget or a narrower target: {counted(self.left_out, 'part')},"
                f" as {'; '.join(self.left_out_titles)}"
            )
        yield f"Handle, for pack_status: {self.handle}"


class PackStatus(Answer):
    stale: bool
    digest: str | None  # of the pack as it would be now
    changed: list[str]  # its parts that are new or different
    reason: str

    @property
    def exit_code(self) -> int:
        return int(self.stale)

    def lines(self) -> Iterator[str]:
        yield self.reason
        yield from (f"  {each}" for each in self.changed)
