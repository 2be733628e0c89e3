"""Replies about files on disk, commands, and several calls made together."""

from collections.abc import Iterator
from typing import Any, Self

from msgspec import Struct

from kg.answers.replies import Answer, Screen, more_text
from kg.answers.source import numbered
from kg.model.text import counted


class FileText(Struct):
    path: str
    error: str | None = None  # why this one of several was not read
    sha256: str | None = None
    first_line: int = 1
    content: str = ""
    total_lines: int = 0
    next_offset: int | None = None

    def lines(self) -> Iterator[str]:
        if self.error:
            yield f"{self.path}: {self.error}"
            return
        yield f"{self.path} sha256 {self.sha256}"
        if self.first_line <= self.total_lines:
            yield numbered(self.content, self.first_line)
        else:
            yield f"It has {counted(self.total_lines, 'line')}."
        if self.next_offset is not None:
            yield more_text(self.total_lines, self.next_offset)


class FileTexts(Answer):
    files: list[FileText]

    def screened(self, whole: Screen, secrets: Screen) -> Self:
        return secrets(self)

    def lines(self) -> Iterator[str]:
        return (line for file in self.files for line in file.lines())


class PathInfo(Struct):
    path: str
    kind: str  # file, folder, symlink, other, absent or refused
    size: int | None = None
    mode: str | None = None
    sha256: str | None = None
    format: str | None = None  # binary, or the encoding and line ends
    entries: list[str] = []  # the first in a folder
    note: str | None = None

    def text(self) -> str:
        size = (
            None if self.size is None else f"{self.size:,} {'entries' if self.kind == 'folder' else 'bytes'}"
        )
        facts = (
            self.kind,
            size,
            self.mode and f"mode {self.mode}",
            self.format,
            self.sha256 and f"sha256 {self.sha256}",
        )
        more = [self.note, "  ".join(self.entries) + "  …" * (0 < len(self.entries) < (self.size or 0))]
        return "\n  ".join([f"{self.path}: {', '.join(filter(None, facts))}", *filter(None, more)])


class PathInfos(Answer):
    paths: list[PathInfo]

    def lines(self) -> Iterator[str]:
        return map(PathInfo.text, self.paths)


class Media(Answer):
    path: str
    mime_type: str
    size: int
    sha256: str
    width: int | None
    height: int | None
    seconds: float | None
    content: str | None  # in base64

    def screened(self, whole: Screen, secrets: Screen) -> Self:
        return self  # base64 can look like a token, and would be damaged

    def lines(self) -> Iterator[str]:
        picture, sound = self.width and f"{self.width}x{self.height}", self.seconds and f"{self.seconds} s"
        what = ", ".join(each for each in (self.mime_type, picture, sound) if each)
        yield f"{self.path}: {what}, {self.size:,} bytes, sha256 {self.sha256}"


class CommandResult(Answer):
    status: int | None  # None if it timed out
    output: str
    seconds: float

    @property
    def exit_code(self) -> int:
        return int(self.status != 0)

    def lines(self) -> Iterator[str]:
        if self.output:
            yield self.output.rstrip("\n")
        end = "Timed out" if self.status is None else f"Exit status {self.status}"
        yield f"{end} after {self.seconds} s."


class ToolCall(Struct, forbid_unknown_fields=True):
    tool: str
    arguments: dict[str, Any] = {}


class CallResult(Struct):
    tool: str
    state: str  # done, failed, or skipped because a write that it waited for failed
    text: str


class CallResults(Answer):
    results: list[CallResult]

    def screened(self, whole: Screen, secrets: Screen) -> Self:
        return secrets(self)  # each call's own answer was screened

    @property
    def exit_code(self) -> int:
        return int(any(each.state != "done" for each in self.results))

    def lines(self) -> Iterator[str]:
        for number, each in enumerate(self.results, 1):
            yield f"[{number}] {each.tool}{'' if each.state == 'done' else ' ' + each.state}:\n{each.text}"
